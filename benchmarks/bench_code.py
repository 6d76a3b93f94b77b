"""Keyless questions about code: the file that a reply names first, reply and outline sizes, and cold query time.

The peer for quality is ripgrep, ranking files by their number of lines with a word of the question. Set
`BENCH_BASELINE` to another cheap-eyes binary to compare the time with it.
"""

import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bench_reading import iterate_first_replies
from common import (
    CORPORA,
    EYES,
    ROOT,
    WORK,
    Row,
    build_comparison_row,
    count_text_tokens,
    create_temporary_directory,
    measure,
)

SUITES = {
    "semble's questions": CORPORA / "code" / "queries.json",
    "our questions": ROOT / "benchmarks" / "code_queries.json",
}
PACKAGES = WORK / "code-packages"
TREE_FILE_COUNT = 5000
OUTLINE_SAMPLE_SIZE = 120
SOURCE_SUFFIXES = {".py", ".js", ".ts", ".rs", ".go", ".java", ".rb", ".php", ".h"}


def list_crate_directories() -> dict[str, Path]:
    """Returns the source directory of each dependency of the workspace."""
    metadata = json.loads(subprocess.check_output(["cargo", "metadata", "--format-version=1", "--locked"], cwd=ROOT))
    return {package["name"]: Path(package["manifest_path"]).parent for package in metadata["packages"]}


def download_package(client: str, name: str, target: Path) -> None:
    """Downloads the package `name` with `client`, and unpacks it into `target`."""
    downloads = create_temporary_directory()
    if client == "pip":
        subprocess.run([sys.executable, "-m", "pip", "download", "-q", "--no-deps", name], cwd=downloads, check=True)
        zipfile.ZipFile(next(downloads.iterdir())).extractall(target)
    elif client == "npm":
        subprocess.run(["npm", "pack", "--silent", name], cwd=downloads, check=True, stdout=subprocess.DEVNULL)
        with tarfile.open(next(downloads.iterdir())) as archive:
            archive.extractall(downloads, filter="data")
        shutil.move(downloads / "package", target)
    elif client == "apt":
        subprocess.run(["apt-get", "download", "-qq", name], cwd=downloads, check=True, stderr=subprocess.DEVNULL)
        subprocess.run(["dpkg", "-x", next(downloads.iterdir()), target], check=True)
    else:
        with zipfile.ZipFile(max(path for path in Path("/usr/lib/jvm").glob("*/lib/src.zip") if path.exists())) as jdk:
            jdk.extractall(target, [member for member in jdk.namelist() if f"/{name.replace('.', '/')}/" in member])


def locate_package(package: dict[str, Any], crates: dict[str, Path]) -> Path:
    """Returns the directory that the questions about `package` are asked of."""
    target = PACKAGES / re.sub(r"\W+", "-", package["package"])
    if not target.exists():
        PACKAGES.mkdir(parents=True, exist_ok=True)
        if package["client"] == "cargo":
            shutil.copytree(crates[package["package"].split()[0]], target)
        else:
            download_package(package["client"], package["package"], target)
    return next(target.glob(package["root"])) if package["root"] != "." else target


def rank_with_ripgrep(task: str, root: Path) -> str:
    """Returns the file with the most lines that contain one of the task's longer words."""
    words = re.findall(r"\w{5,}", task) or [task]
    command = ["rg", "--no-config", "--no-ignore", "-ciF", *(f"-e{word}" for word in words), "."]
    lines = subprocess.run(command, cwd=root, capture_output=True, encoding="utf-8", check=False).stdout.splitlines()
    counts = [(int(count), path.removeprefix("./")) for path, count in (line.rsplit(":", 1) for line in lines)]
    return max(counts, default=(0, ""))[1]


def measure_quality(name: str, suite: Path, crates: dict[str, Path]) -> Iterator[Row]:
    cases = []
    for package in json.loads(suite.read_text(encoding="utf-8"))["packages"]:
        root = locate_package(package, crates)
        cases += [(task, root, expected) for task, expected in package["queries"]]
    replies = list(iterate_first_replies([{"task": task, "files": [str(root)]} for task, root, _ in cases], PACKAGES))
    named_files = [re.findall(r"(?m)^# (\S+)$", reply) for reply in replies]
    outcomes = [(files[:1] == [case[2]], case[2] in files) for files, case in zip(named_files, cases, strict=True)]
    first_ratio, present_ratio = (statistics.mean(column) for column in zip(*outcomes, strict=True))
    peer_ratio = statistics.mean(rank_with_ripgrep(task, root) == expected for task, root, expected in cases)
    yield Row(
        f"{name} ({len(cases)}): labelled file first, anywhere; mean size",
        f"{first_ratio:.2f}, {present_ratio:.2f}; {statistics.mean(count_text_tokens(replies)):,.0f} tokens",
        f"ripgrep, first: {peer_ratio:.2f}",
    )


def measure_outlines(name: str, root: Path, paths: list[Path]) -> Row:
    sample = paths[:: max(len(paths) // OUTLINE_SAMPLE_SIZE, 1)]
    replies = list(iterate_first_replies([{"mode": "outline", "files": [str(path)]} for path in sample], root))
    file_tokens = count_text_tokens([path.read_text(encoding="utf-8", errors="replace") for path in sample])
    reply_tokens = count_text_tokens(replies)
    body_tokens = count_text_tokens([reply.partition(" ---\n")[2].rpartition("--- end")[0] for reply in replies])
    whole, body = (
        statistics.median(count / total for count, total in zip(counts, file_tokens, strict=True))
        for counts in (reply_tokens, body_tokens)
    )
    return Row(
        f"outline of {len(sample)} files of {name}: median share of the file's tokens",
        f"{whole:.3f} ({body:.3f} without the header)",
        f"the file, median {statistics.median(file_tokens):,.0f} tokens",
    )


def list_sources(root: Path) -> list[Path]:
    excluded = {"site-packages", "test", "tests", "idle_test"}
    paths = (path for path in root.rglob("*") if path.suffix in SOURCE_SUFFIXES and path.is_file())
    included = (path for path in paths if excluded.isdisjoint(path.relative_to(root).parts))
    return sorted(path for path in included if path.stat().st_size > 0)


def build_tree(crates: dict[str, Path]) -> Path:
    """Returns a directory of `TREE_FILE_COUNT` Rust files from the workspace's dependencies."""
    tree = WORK / "code-tree"
    if not tree.exists():
        third_party = sorted(path for name, path in crates.items() if not name.startswith(("eyes-", "cheap-", "win")))
        paths = [(path, crate.parent) for crate in third_party for path in sorted(crate.glob("src/**/*.rs"))]
        for path, base in paths[:TREE_FILE_COUNT]:
            target = tree / path.relative_to(base)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target)
    return tree


def measure_speed(crates: dict[str, Path]) -> Iterator[Row]:
    tree = build_tree(crates)
    for task in ["how are idle connections removed from the pool?", "Deserializer"]:
        case = f"cold question on {len(list(tree.rglob('*.rs'))):,} files: {task}"
        ours = measure([EYES, "run", task, tree], runs=3).seconds
        pattern = "|".join(re.findall(r"\w{4,}", task))
        peer = measure(["rg", "--no-config", "--no-ignore", "-ni", pattern, tree], runs=3).seconds
        yield build_comparison_row(case, ours, "ripgrep, unranked,", peer)
        if baseline := os.environ.get("BENCH_BASELINE"):
            yield build_comparison_row(case, ours, "baseline", measure([baseline, "run", task, tree], runs=3).seconds)


def run() -> Iterator[Row]:
    crates = list_crate_directories()
    for name, suite in SUITES.items():
        yield from measure_quality(name, suite, crates)
    standard_library = Path(sysconfig.get_path("stdlib"))
    yield measure_outlines("Python's standard library", standard_library, list_sources(standard_library))
    yield measure_outlines("the questions' packages", PACKAGES, list_sources(PACKAGES))
    yield from measure_speed(crates)
