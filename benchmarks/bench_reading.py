"""The built-in reader on documents: how much of the evidence its real first reply holds, and how fast it reads.

Only the first 2,000 o200k tokens of a reply count. The peer is what an agent would do with the same tokens: ripgrep
for the question's longer words, cut at the same size.
"""

import json
import re
import shutil
import statistics
import subprocess
import sysconfig
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from common import (
    CORPORA,
    EYES,
    Row,
    count_text_tokens,
    create_isolated_env,
    create_temporary_directory,
    format_ms,
    measure,
)

CORPUS = CORPORA / "reading"
REPLY_TOKENS = 2000
PROSE_BYTES = 200_000_000


def iterate_first_replies(jobs: Sequence[dict[str, Any]], root: Path = CORPUS) -> Iterator[str]:
    """Yields the first reply that an MCP client receives for each `eyes_run` call in `jobs`."""
    pipe = subprocess.PIPE
    with subprocess.Popen([EYES, root], env=create_isolated_env(), stdin=pipe, stdout=pipe, encoding="utf-8") as server:

        def send_request(method: str, params: dict[str, Any]) -> Any:
            assert server.stdout
            message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            print(json.dumps(message), file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())["result"]

        client = {"name": "benchmark", "version": "1"}
        send_request("initialize", {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client})
        print(json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}), file=server.stdin, flush=True)
        for job in jobs:
            yield send_request("tools/call", {"name": "eyes_run", "arguments": job})["content"][0]["text"]


def run_ripgrep(task: str, file: Path) -> str:
    words = re.findall(r"[\u4e00-\u9fff]{2}|[^\W\u4e00-\u9fff]{5,}", task) or [task]
    command = ["rg", "--no-config", "-niF", *(f"-e{word}" for word in words), str(file)]
    output = subprocess.run(command, capture_output=True, encoding="utf-8", check=False).stdout
    return re.sub(r"(?m)^(\d+):", r"L\1| ", output)


def compute_recall(reply: str, tokens: int, evidence: list[str]) -> float:
    """Returns the fraction of `evidence` in `reply`, which is truncated proportionally to `REPLY_TOKENS`."""
    prefix = reply[: len(reply) * REPLY_TOKENS // max(tokens, REPLY_TOKENS)]
    return len(set(re.findall(r"(?m)^(L\d+)\|.*\n", prefix)) & set(evidence)) / len(evidence)


def measure_quality() -> Iterator[Row]:
    cases = json.loads((CORPUS / "suite.json").read_text(encoding="utf-8"))["cases"]
    cases = [case for case in cases if case["kind"] == "doc-question"]
    ours = list(iterate_first_replies([{"task": case["task"], "files": case["files"]} for case in cases]))
    peers = [run_ripgrep(case["task"], CORPUS / case["files"][0]) for case in cases]
    tokens = count_text_tokens(ours + peers)
    by_file = defaultdict(list)
    for index, case in enumerate(cases):
        evidence = case["expect"]["lines"]
        own = compute_recall(ours[index], tokens[index], evidence)
        peer = compute_recall(peers[index], tokens[len(cases) + index], evidence)
        by_file[Path(case["files"][0]).stem].append((own, peer, tokens[index]))
    for name, scores in by_file.items():
        own_recalls, peer_recalls, sizes = zip(*scores, strict=True)
        yield Row(
            f"{name}: evidence found, {len(scores)} questions",
            f"{statistics.mean(own_recalls):.2f} (mean {statistics.mean(sizes):,.0f} tokens)",
            f"ripgrep {statistics.mean(peer_recalls):.2f}",
        )


def measure_speed() -> Iterator[Row]:
    prose = create_temporary_directory() / "prose.md"
    papers = b"".join(path.read_bytes() for path in sorted((CORPUS / "files").glob("*.txt")))
    # Written in chunks, because a child process inherits this process's peak memory.
    with prose.open("wb") as out:
        out.writelines([papers] * (PROSE_BYTES // len(papers)))
    code = create_temporary_directory() / "code"
    not_source = shutil.ignore_patterns("site-packages", "__pycache__", "config-*", "test", "*.so", "*.whl")
    shutil.copytree(sysconfig.get_path("stdlib"), code, ignore=not_source)
    inputs = [
        ("200 MB of prose", prose, "Why are adenovirus vectors most attractive?"),
        ("Python's standard library", code, "Where are redirect loops detected?"),
    ]
    for name, path, task in inputs:
        ours = measure([EYES, "run", task, path], runs=3)
        peer = measure(["rg", "--no-config", "-ni", "|".join(re.findall(r"\w{5,}", task)), path], runs=3)
        yield Row(
            f"{name}, masked and ranked",
            f"{format_ms(ours.seconds)}, {ours.peak_mb:.0f} MB",
            f"ripgrep, unranked, {format_ms(peer.seconds)}",
            f"{ours.seconds / peer.seconds:.3g} of its time",
        )
    prose.unlink()


def run() -> Iterator[Row]:
    yield from measure_quality()
    yield from measure_speed()
