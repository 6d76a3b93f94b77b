"""Mode grep on a 200 MB log, all of it masked first, beside ripgrep, which masks nothing."""

from collections.abc import Iterator

from common import EYES, Row, build_comparison_row, create_temporary_directory, generate_large_log, measure

PATTERNS = {"rare": "panic|segfault", "common": "error|failed"}


def measure_long_line() -> Iterator[Row]:
    """Measures the peak memory on a log with one line of 100 MB, which has ids to mask."""
    log = create_temporary_directory() / "long-line.log"
    item = '{"id":"96abccce-8d1f-4e07-b6d1-4b2ab87e23b4","note":"' + "lorem ipsum " * 78 + '"},'
    with log.open("w") as target:
        target.write("2026-12-05 10:00:00 INFO start\n" * 3000 + "2026-12-05 10:00:01 INFO dump [")
        target.writelines(item for _ in range(100_000_000 // len(item)))
        target.write("] needle\n2026-12-05 10:00:02 ERROR end\n")
    for arguments in [["grep", "absent"], ["grep", "needle"], ["outline"]]:
        peak_mb = measure([EYES, *arguments, log], runs=1).peak_mb
        yield Row(f"`{' '.join(arguments)}`, a 100 MB line", f"{peak_mb:.0f} MB")
    log.unlink()


def run() -> Iterator[Row]:
    log = generate_large_log(200)
    for kind, pattern in PATTERNS.items():
        ours = measure([EYES, "grep", "-i", "-C", "0", pattern, log], runs=11)
        peer = measure(["rg", "-ni", pattern, log], runs=11)
        yield build_comparison_row(f"`grep -i '{pattern}'` ({kind}), 200 MB", ours.seconds, "ripgrep", peer.seconds)
    yield from measure_long_line()
