"""Documents other than PDF: the whole command with a cold cache, masking included, against markitdown."""

import json
import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from bench_pdf import create_env_without_ocr
from common import CORPORA, EYES, Row, build_comparison_row, create_venv, format_ms, measure, run_once

CORPUS = CORPORA / "formats"
PEER_FORMATS = {".docx", ".pptx", ".xlsx", ".xls", ".epub", ".html", ".msg"}
ONLY_OURS = {".doc", ".rtf", ".ppt", ".odt", ".odp", ".ods", ".fb2", ".eml"}
# markitdown as a library, so that Python starts and imports only once.
CONVERT_ALL = (
    "import sys, markitdown\nm = markitdown.MarkItDown()\nfor name in sys.argv[1:]: print(m.convert(name).markdown)"
)


def list_documents(formats: set[str]) -> list[Path]:
    cases = json.loads((CORPUS / "expected.json").read_text())
    paths = [CORPUS / case["file"] for case in cases if case["outcome"] == "text" and not case.get("encoding")]
    return [path for path in paths if path.suffix in formats]


def measure_product(*paths: Path) -> float:
    """The time to print every line, as markitdown does."""
    return measure([EYES, "grep", ".", *paths], 3, create_env_without_ocr).seconds


def run() -> Iterator[Row]:
    python = create_venv("markitdown", "markitdown[docx,pptx,xlsx,xls,outlook]")
    command = python.with_name("markitdown")
    shared = list_documents(PEER_FORMATS)
    # The first run compiles Python's bytecode and reads the libraries from disk.
    run_once([command, shared[0]], os.environ)
    by_format: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for path in shared:
        by_format[path.suffix].append((measure_product(path), run_once([command, path], os.environ).seconds))
    groups = {f"{suffix[1:].upper()}, {len(times)} files": times for suffix, times in by_format.items()}
    groups[f"All {len(shared)} files"] = [pair for times in by_format.values() for pair in times]
    for name, times in groups.items():
        our_total, peer_total = map(sum, zip(*times, strict=True))
        yield build_comparison_row(f"{name}, a command each", our_total, "markitdown", peer_total)
    in_one_process = run_once([python, "-c", CONVERT_ALL, *shared], os.environ).seconds
    yield build_comparison_row(
        f"All {len(shared)} files in one command", measure_product(*shared), "markitdown as a library", in_one_process
    )
    others = list_documents(ONLY_OURS)
    yield Row(
        f"{len(others)} files that markitdown cannot read, a command each", format_ms(sum(map(measure_product, others)))
    )
