"""Masking: speed on one core, and how many lines of our dependencies' sources it changes."""

import json
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

from common import CORPORA, ROOT, Row, generate_large_log, run_once

MEASURE = ROOT / "target" / "release" / "examples" / "measure"
# Ordinary traffic, a UUID or three on each line, a secret-like word on each line, and prose.
SAMPLES = ["access.log", "openstack.log", "openssh.log", "xquad-ru.md"]


def run_measure_example(mode: str, paths: list[Path]) -> list[str]:
    names = "\n".join(map(str, paths))
    return subprocess.run([MEASURE, mode], input=names, capture_output=True, text=True, check=True).stdout.split()


def list_dependency_sources() -> list[Path]:
    metadata = subprocess.run(["cargo", "metadata", "--format-version=1"], cwd=ROOT, capture_output=True, check=True)
    packages = [package for package in json.loads(metadata.stdout)["packages"] if package["source"]]
    return [path for package in packages for path in Path(package["manifest_path"]).parent.rglob("*.rs")]


def run() -> Iterator[Row]:
    subprocess.run(
        ["cargo", "build", "-q", "--release", "-p", "eyes-mask", "--example", "measure"], cwd=ROOT, check=True
    )
    log = generate_large_log(200)
    ours = float(run_measure_example("speed", [log])[0])
    # The peer only looks for five of the words, and masks nothing.
    search = ["rg", "-j1", "-ci", "pass|secret|token|key|auth", str(log)]
    peer = log.stat().st_size / 1e6 / min(run_once(search, os.environ).seconds for _ in range(3))
    yield Row(
        "Mask a 200 MB log, one core",
        f"{ours:,.0f} MB/s",
        f"ripgrep, 5 words: {peer:,.0f} MB/s",
        f"{ours / peer:.2f} of its speed",
    )
    for name in SAMPLES:
        speed = float(run_measure_example("speed", [CORPORA / "reading" / "files" / name])[0])
        yield Row(f"Mask {name}, one core", f"{speed:,.0f} MB/s")
    lines, changed = map(int, run_measure_example("changed", list_dependency_sources()))
    yield Row("Lines changed in our dependencies' Rust sources", f"{changed / lines:.3%} of {lines:,}")
