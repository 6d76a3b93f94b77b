"""Mode `triage`: recall on labelled CI logs beside `tail` and `grep`, real runs of build tools, baselines and speed.

The weights were fitted on these CI logs, so `fit_triage.py` gives the cross-validated recall.
"""

import gzip
import json
import re
import statistics
import subprocess
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from common import (
    EYES,
    Row,
    build_comparison_row,
    count_text_tokens,
    create_isolated_env,
    create_temporary_directory,
    format_ms,
    generate_large_log,
    measure,
    run_once,
)
from failure_corpus import Case, format_score, load_cases, parse_line_numbers
from failure_runs import BUILDERS, record_failing_runs, record_passing_run

TASK = "why did the build fail?"
ERROR_WORDS = re.compile(r"error|fail|fatal|exception|panic", re.IGNORECASE)
GREP_CONTEXT_LINES = 2
PIPED_BYTES = 300_000
BIG_MEGABYTES = 200


def run_failure_query(cases: Sequence[Case], with_baseline: bool) -> list[str]:
    """The first reply that an MCP client gets for each case."""
    corpus = cases[0].log.parent
    pipe = subprocess.PIPE
    replies = []
    with subprocess.Popen(
        [EYES, corpus], env=create_isolated_env(), stdin=pipe, stdout=pipe, encoding="utf-8"
    ) as server:
        assert server.stdin and server.stdout
        client = {"name": "benchmark", "version": "1"}
        start = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
        print(json.dumps({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": start}), file=server.stdin)
        print(json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}), file=server.stdin, flush=True)
        server.stdout.readline()
        for case in cases:
            arguments = {"task": TASK, "files": [str(case.log)], "baseline": [str(case.baseline)] * with_baseline}
            call = {"name": "eyes_run", "arguments": arguments}
            message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
            print(json.dumps(message), file=server.stdin, flush=True)
            replies.append(json.loads(server.stdout.readline())["result"]["content"][0]["text"])
    return replies


def list_tail_lines(case: Case) -> Iterator[int]:
    return iter(range(len(case.lines), 0, -1))


def list_grep_lines(case: Case) -> Iterator[int]:
    """The matches of error words with their context, last first."""
    matches = (number for number in list_tail_lines(case) if ERROR_WORDS.search(case.lines[number - 1]))
    context = range(GREP_CONTEXT_LINES, -GREP_CONTEXT_LINES - 1, -1)
    numbers = dict.fromkeys(number + offset for number in matches for offset in context)
    return (number for number in numbers if 1 <= number <= len(case.lines))


def take_lines(case: Case, numbers: Sequence[int], max_bytes: int) -> list[int]:
    taken = []
    for number in numbers:
        max_bytes -= len(case.lines[number - 1]) + 1
        if max_bytes < 0:
            break
        taken.append(number)
    return taken


def score_peer(cases: Sequence[Case], list_lines: Callable[[Case], Iterator[int]], mean_tokens: float) -> str:
    """The score of a peer's output, cut at the byte count that gives about `mean_tokens`."""
    orders = [list(list_lines(case)) for case in cases]
    max_bytes = mean_tokens * 3
    for _ in range(3):
        shown = [take_lines(case, order, int(max_bytes)) for case, order in zip(cases, orders, strict=True)]
        pairs = list(zip(cases, shown, strict=True))
        token_counts = count_text_tokens(["\n".join(case.lines[n - 1] for n in numbers) for case, numbers in pairs])
        max_bytes *= mean_tokens / statistics.mean(token_counts)
    return format_score([case.compute_recall(numbers) for case, numbers in pairs], token_counts)


def compute_recalls(cases: Sequence[Case], replies: Sequence[str]) -> list[float]:
    return [case.compute_recall(parse_line_numbers(reply)) for case, reply in zip(cases, replies, strict=True)]


def measure_recall() -> Iterator[Row]:
    cases = load_cases()
    replies = run_failure_query(cases, with_baseline=False)
    recalls = compute_recalls(cases, replies)
    token_counts = count_text_tokens(replies)
    ours = format_score(recalls, token_counts)
    for name, list_lines in [("tail", list_tail_lines), ("grep", list_grep_lines)]:
        peer = score_peer(cases, list_lines, statistics.mean(token_counts))
        yield Row(f"Recall on {len(cases)} failed CI logs", ours, f"{name} {peer}")

    indexes = [index for index, case in enumerate(cases) if case.baseline]
    paired = [cases[index] for index in indexes]
    paired_replies = run_failure_query(paired, with_baseline=True)
    paired_recalls = compute_recalls(paired, paired_replies)
    lowered_count = sum(recall < recalls[index] for recall, index in zip(paired_recalls, indexes, strict=True))
    yield Row(
        f"Recall on {len(paired)} logs with a baseline",
        format_score(paired_recalls, count_text_tokens(paired_replies)),
        "without it " + format_score([recalls[i] for i in indexes], [token_counts[i] for i in indexes]),
        f"lower for {lowered_count} logs",
    )


def pipe_to_triage(output: Path) -> str:
    command = [str(EYES), "triage"]
    return subprocess.run(
        command, input=output.read_bytes(), env=create_isolated_env(), capture_output=True, check=True
    ).stdout.decode()


def measure_real_runs() -> Iterator[Row]:
    for tool in BUILDERS:
        runs = list(record_failing_runs(tool))
        replies = [pipe_to_triage(output) for output, _ in runs]
        expected = runs[0][1]
        found_count = sum(all(text in reply for text in expected) for reply in replies)
        tails = ["\n".join(output.read_text(encoding="utf-8").splitlines()[-50:]) for output, _ in runs]
        tail_count = sum(all(text in tail for text in expected) for tail in tails)
        yield Row(
            f"{tool}: error block found, at the start, middle and end",
            f"{found_count} of {len(runs)}, in at most {max(len(reply.encode()) for reply in replies):,} bytes",
            f"tail -50 {tail_count} of {len(runs)}, {max(len(tail.encode()) for tail in tails):,} bytes",
        )
        reply = pipe_to_triage(record_passing_run(tool))
        outcome = next(line for line in reply.splitlines() if line.startswith("result: "))
        yield Row(f"{tool}: passing run", f"{len(reply.encode())} bytes, `{outcome}`")


def measure_speed() -> Iterator[Row]:
    outputs = [gzip.decompress(case.log.read_bytes()) for case in load_cases()]
    piped = create_temporary_directory() / "piped.log"
    piped.write_bytes(min((output for output in outputs if len(output) >= PIPED_BYTES), key=len))
    # A hook runs many times on one state directory, so the first run, which creates it, is not timed.
    env = create_isolated_env()
    seconds = [run_once([EYES, "triage"], env, stdin=piped).seconds for _ in range(21)][1:]
    yield Row(f"{piped.stat().st_size // 1000} KB from standard input", format_ms(statistics.median(seconds)))

    build_log = create_temporary_directory() / "build.log"
    with build_log.open("wb") as target:
        while target.tell() < BIG_MEGABYTES * 1_000_000:
            target.writelines(outputs[: len(outputs) // 4])
    for name, log in [("service logs", generate_large_log(BIG_MEGABYTES)), ("CI logs", build_log)]:
        ours = measure([EYES, "triage", log], runs=2)
        peer = measure([EYES, "outline", log], runs=2)
        yield build_comparison_row(
            f"{BIG_MEGABYTES} MB of {name} ({ours.peak_mb:.0f} MB of memory)", ours.seconds, "outline", peer.seconds
        )
    build_log.unlink()


def run() -> Iterator[Row]:
    yield from measure_recall()
    yield from measure_real_runs()
    yield from measure_speed()
