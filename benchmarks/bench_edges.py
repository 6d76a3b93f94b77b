"""The keyless modes through the command line, stdio and HTTP, on very large and unusual inputs.

The times are those of `bench_modes`. The peer is ripgrep on the same input, which is about the least that reading it costs.
"""

import gzip
import json
import random
from collections.abc import Iterator
from pathlib import Path

from bench_modes import KEYLESS_MODES, PATTERN, RUN_COUNT, measure_each_interface
from common import Row, create_temporary_directory, format_ms, generate_large_log, measure


def write_inputs(directory: Path) -> dict[str, Path]:
    rng = random.Random(3)
    log = generate_large_log(20).read_bytes()
    words = [f"{a}_{b}" for a in ("read", "open", "parse", "send") for b in ("block", "reply", "name", "connection")]
    for index in range(5000):
        path = directory / "tree" / f"part{index % 50}" / f"module{index}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        lines = [f"    {rng.choice(words)} = {rng.choice(words)}({rng.randrange(999)})\n" for _ in range(60)]
        path.write_text(f"def step_{index}():\n{''.join(lines)}    return {'refused' if index % 500 == 0 else 0!r}\n")
    items = [{"id": index, "step": rng.choice(words), "ok": True} for index in range(400_000)]
    (directory / "line.json").write_text(json.dumps([*items, "connection refused"]))
    (directory / "rotated").mkdir()
    compressed = gzip.compress(log[: log.rindex(b"\n", 0, 10_000_000) + 1], 6)
    for index in range(1, 11):
        (directory / "rotated" / f"app.log.{index}.gz").write_bytes(compressed)
    return {
        "200 MB log": generate_large_log(200),
        "5,000 files of code": directory / "tree",
        "one 20 MB line": directory / "line.json",
        "ten gzip logs, 100 MB": directory / "rotated",
    }


def run() -> Iterator[Row]:
    for name, path in write_inputs(create_temporary_directory()).items():
        peer = measure(["rg", "-nz", "-C3", PATTERN, path], RUN_COUNT).seconds
        for mode, arguments in KEYLESS_MODES.items():
            seconds = measure_each_interface(path, arguments)
            ratio = f"{seconds[0] / peer:.2g} of its time"
            yield Row(f"{mode}, {name}", " / ".join(map(format_ms, seconds)), f"ripgrep {format_ms(peer)}", ratio)
