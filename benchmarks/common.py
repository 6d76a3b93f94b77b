"""Shared benchmark helpers: binary paths, temporary directories, timing and result rows."""

import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# Public data that is not in the repository; docs/performance.md lists it.
CORPORA = Path(os.environ.get("BENCH_CORPUS", ROOT.parent / "shared" / "corpus"))
# Generated inputs and installed peers, kept between runs.
WORK = Path(os.environ.get("BENCH_WORK", ROOT / "target" / "benchmarks"))
BIN = Path(os.environ.get("BENCH_BIN", ROOT / "target" / "release"))
EYES = BIN / "cheap-eyes"
MOCK = BIN / "eyes-mock"

Command = Sequence[str | Path]


@dataclass
class Row:
    """One line of the report: our figure, the peer's in the same run, and how they compare."""

    case: str
    ours: str
    peer: str = ""
    ratio: str = ""


@dataclass
class Timing:
    seconds: float
    cpu_seconds: float
    peak_mb: float


def create_temporary_directory() -> Path:
    """Creates a directory that the next benchmark run deletes."""
    parent = WORK / "scratch"
    parent.mkdir(parents=True, exist_ok=True)
    return Path(tempfile.mkdtemp(dir=parent))


def create_isolated_env(**extra: str) -> dict[str, str]:
    """Returns an environment with no key, no config and an empty state directory, so that every cache is cold."""
    home = create_temporary_directory()
    return {"PATH": os.environ["PATH"], "HOME": str(home), "CHEAP_EYES_STATE_DIR": str(home / "state"), **extra}


def run_once(command: Command, env: Mapping[str, str], stdin: Path | None = None) -> Timing:
    with open(stdin or os.devnull, "rb") as source:
        start = time.perf_counter()
        # Tools skip work when they write to the null device, so the output goes to a real file.
        with tempfile.TemporaryFile() as sink:
            child = subprocess.Popen(command, env=env, stdin=source, stdout=sink)
            _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode != 0:
        raise subprocess.CalledProcessError(child.returncode, command)
    return Timing(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def measure(command: Command, runs: int = 5, env: Callable[[], Mapping[str, str]] = create_isolated_env) -> Timing:
    """Returns the median times and the maximum peak memory of `runs` runs of `command`."""
    timings = [run_once(command, env()) for _ in range(runs)]
    return Timing(
        statistics.median(timing.seconds for timing in timings),
        statistics.median(timing.cpu_seconds for timing in timings),
        max(timing.peak_mb for timing in timings),
    )


def format_ms(seconds: float) -> str:
    return f"{seconds * 1000:,.1f} ms"


def build_comparison_row(case: str, ours: float, peer_name: str, peer: float) -> Row:
    return Row(case, format_ms(ours), f"{peer_name} {format_ms(peer)}", f"{ours / peer:.3g} of its time")


def create_venv(name: str, *packages: str) -> Path:
    """Creates a virtual environment with `packages`, if it is missing, and returns its interpreter."""
    home = WORK / f"venv-{name}"
    if not (home / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        subprocess.run([home / "bin" / "pip", "install", "--quiet", *packages], check=True)
        (home / "ready").touch()
    return home / "bin" / "python"


SOURCE_LOGS = ["openssh", "linux", "mac", "hdfs", "bgl", "hpc", "openstack", "access"]
# The start of a UUID, the end of an address, or a long number that is no year or time. Status codes stay.
VALUE = re.compile(
    r"\b(?P<hex>[0-9a-f]{8})(?=-[0-9a-f]{4}-)|\b(?P<net>(?:\d{1,3}\.){3})\d{1,3}\b(?!\.)"
    r"|(?<![\w.:/+-])(?!(?:19|20)\d\d\b)\d{4,}(?![\w.:/-])|(?<=blk_)\d+"
)
TIMESTAMP_BYTES = 15


def generate_large_log(megabytes: int) -> Path:
    """Returns a deterministic log of `megabytes` MB: runs of corpus lines with new ids, addresses and numbers."""
    path = WORK / f"big-{megabytes}mb.log"
    if path.exists():
        return path
    directory = CORPORA / "reading" / "files"
    logs = [
        [build_line_template(line) for line in (directory / f"{name}.log").read_text().splitlines()]
        for name in SOURCE_LOGS
    ]
    rng = random.Random(7)
    WORK.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("wb", dir=WORK, delete=False) as out:
        while out.tell() < megabytes * 1_000_000:
            log = rng.choice(logs)
            start = rng.randrange(len(log) - 50)
            for template, slots in log[start : start + 50]:
                out.write((template % tuple(low + int(rng.random() * span) for low, span in slots)).encode())
    Path(out.name).replace(path)
    return path


def build_line_template(line: str) -> tuple[str, list[tuple[int, int]]]:
    """Returns `line` as a `%` template, and the minimum and the range size of each slot."""
    slots = []

    def replace_with_slot(match: re.Match[str]) -> str:
        if match["hex"]:
            slots.append((0, 16**8))
            return "%08x"
        if match["net"]:
            slots.append((1, 254))
            return match["net"] + "%d"
        if match.start() < TIMESTAMP_BYTES:
            return match[0]
        low = 10 ** (len(match[0]) - 1)
        slots.append((low, 9 * low))
        return "%d"

    return VALUE.sub(replace_with_slot, line.replace("%", "%%")) + "\n", slots


def count_text_tokens(texts: Sequence[str]) -> list[int]:
    """The o200k token count of each text."""
    directory = create_temporary_directory()
    paths = [directory / str(index) for index in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text, encoding="utf-8")
    return [int(count) for count in subprocess.check_output([MOCK, "count", *paths]).split()]
