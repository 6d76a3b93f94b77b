"""Turns documents into seeds for the `document` and `package` targets: seed_documents.py FILE..."""

import gzip
import io
import sys
import zipfile
from pathlib import Path

CORPUS = Path(__file__).resolve().parent / "corpus"
MAX_SEED_BYTES = 100_000


def serialize_members(archive: bytes) -> bytes:
    with zipfile.ZipFile(io.BytesIO(archive)) as parts:
        contents = {name: parts.read(name) for name in parts.namelist() if "theme" not in name}
    return b"".join(name.encode() + b"\0" + text + b"\0" for name, text in contents.items() if b"\0" not in text)


def main() -> None:
    for path in map(Path, sys.argv[1:]):
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        target, seed = ("package", serialize_members(content)) if content.startswith(b"PK") else ("document", content)
        if len(seed) <= MAX_SEED_BYTES:
            (CORPUS / target).mkdir(parents=True, exist_ok=True)
            (CORPUS / target / path.name).write_bytes(seed)


if __name__ == "__main__":
    main()
