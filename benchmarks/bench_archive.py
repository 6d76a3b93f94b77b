"""Mode grep in a 200 MB tar.gz of logs, beside unpacking it and running ripgrep."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

from common import EYES, WORK, Row, build_comparison_row, create_temporary_directory, generate_large_log, measure

PATTERN = "panic|segfault"
MEMBER_COUNT = 10


def generate_archive() -> Path:
    archive = WORK / "logs-200mb.tar.gz"
    if not archive.exists():
        directory = create_temporary_directory()
        split = ["split", "--number", f"l/{MEMBER_COUNT}", "--additional-suffix", ".log"]
        subprocess.run([*split, generate_large_log(200), directory / "node-"], check=True)
        subprocess.run(["tar", "--use-compress-program", "gzip -1", "-cf", archive, "-C", directory, "."], check=True)
    return archive


def run() -> Iterator[Row]:
    archive = generate_archive()
    ours = measure([EYES, "grep", "-i", "-C", "0", PATTERN, archive], runs=3)
    script = 'tar -xzf "$0" -C "$1" && rg -ni "$2" "$1"'
    peer = measure(["sh", "-c", script, archive, create_temporary_directory(), PATTERN], runs=3)
    yield build_comparison_row("`grep` in a 200 MB tar.gz", ours.seconds, "tar and ripgrep", peer.seconds)
