"""The log index: what each later job on a 200 MB log costs, as a fraction of the first `outline` in the same run.

Set BENCH_PREVIOUS to the binary of the previous release to compare the first `outline` with it.
"""

import os
import re
import shutil
import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path

from common import (
    EYES,
    Command,
    Row,
    Timing,
    create_isolated_env,
    create_temporary_directory,
    format_ms,
    generate_large_log,
    measure,
    run_once,
)

RUN_COUNT = 3
PAIR_COUNT = 15
TASK = "everything about the laptop's power management"


def compare_timings(case: str, timings: list[Timing], reference: Timing, reference_name: str = "first outline") -> Row:
    """Compare the median wall time and CPU time of `timings` with those of `reference`."""
    seconds = statistics.median(timing.seconds for timing in timings)
    cpu_ratio = statistics.median(timing.cpu_seconds for timing in timings) / reference.cpu_seconds
    ratio = f"{seconds / reference.seconds:.2f} of its time, {cpu_ratio:.2f} of its CPU time"
    return Row(case, format_ms(seconds), f"{reference_name} {format_ms(reference.seconds)}", ratio)


def repeat_command(command: Command, env: dict[str, str]) -> list[Timing]:
    return [run_once(command, env) for _ in range(RUN_COUNT)]


def run_outline(log: Path, env: dict[str, str]) -> tuple[str, list[tuple[int, str]]]:
    """Return the result's id, and the record count and label of each group in ascending order."""
    reply = subprocess.check_output([EYES, "outline", log], env=env, text=True)
    groups = sorted((int(count), label) for label, count in re.findall(r"(?m)^(G\d+) x(\d+) ", reply))
    return reply.partition("\n")[0].split()[-1], groups


def measure_selections(log: Path, first: Timing) -> Iterator[Row]:
    env = create_isolated_env()
    result_id, groups = run_outline(log, env)
    for name, index in [("median", len(groups) // 2), ("90th-percentile", len(groups) * 9 // 10), ("largest", -1)]:
        count, label = groups[index]
        timings = repeat_command([EYES, "result", result_id, "--select", label], env)
        yield compare_timings(f"select of the {name} group, printing its {count:,} records", timings, first)


def measure_appends(original: Path, first: Timing) -> Iterator[Row]:
    log = Path(shutil.copy(original, create_temporary_directory()))
    with original.open("rb") as source:
        one_percent = source.read(original.stat().st_size // 100).rpartition(b"\n")[0] + b"\n"
    env = create_isolated_env()
    outlines, increments = [], []
    for _ in range(RUN_COUNT):
        result_id, _ = run_outline(log, env)
        with log.open("ab") as target:
            target.write(one_percent)
        increments.append(run_once([EYES, "outline", log, "--after", result_id], env))
        outlines.append(run_once([EYES, "outline", log], env))
    log.unlink()
    yield compare_timings("outline after 1% was appended", outlines, first)
    yield compare_timings("outline with `after`, 1% new lines", increments, first)


def compare_releases(log: Path, previous: str) -> Row:
    """Alternate between the releases, because the machine's speed drifts by more than they differ."""
    pairs = [[measure([binary, "outline", log], runs=1) for binary in (EYES, previous)] for _ in range(PAIR_COUNT)]
    reference = sorted((pair[1] for pair in pairs), key=lambda timing: timing.seconds)[PAIR_COUNT // 2]
    return compare_timings("first outline", [pair[0] for pair in pairs], reference, "previous release")


def run() -> Iterator[Row]:
    log = generate_large_log(200)
    first = measure([EYES, "outline", log], runs=RUN_COUNT)
    if previous := os.environ.get("BENCH_PREVIOUS"):
        yield compare_releases(log, previous)
    yield compare_timings("first keyless extract", [measure([EYES, "run", TASK, log], runs=RUN_COUNT)], first)
    yield from measure_selections(log, first)
    yield from measure_appends(log, first)
