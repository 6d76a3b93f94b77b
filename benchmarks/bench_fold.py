"""Folding: what it saves, what it loses, and how fast it is.

Tokens are o200k, as billed by the mock. The mock here knows the truth and picks the best groups, so these figures say
what the groups allow and what the requests cost, and nothing about how well any model chooses. It confirms the narrowest
condition that keeps every expected line, and opens no group.
"""

import json
import math
import random
import re
import statistics
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from common import (
    CORPORA,
    EYES,
    MOCK,
    ROOT,
    WORK,
    Row,
    build_comparison_row,
    count_text_tokens,
    create_isolated_env,
    create_temporary_directory,
    format_ms,
    generate_large_log,
    measure,
)

SUITE = CORPORA / "reading"
# Dollars per million tokens.
PRICE_IN, PRICE_OUT = 0.10, 0.40

Line = tuple[str, int]


@dataclass
class Case:
    name: str
    is_topic: bool
    task: str
    keywords: list[str]
    files: list[Path]
    expected: set[Line]
    allowed: set[Line]

    def format_numbered(self, only: set[Line] | None = None) -> str:
        """The text as the original's method sends it, or has it typed out again."""
        rows = []
        for path in self.files:
            name = f"{path.name}:" if len(self.files) > 1 else ""
            lines = path.read_bytes().decode(errors="replace").removesuffix("\n").split("\n")
            rows += [
                f"{name}L{n}| {text.rstrip()}" for n, text in enumerate(lines, 1) if not only or (path.name, n) in only
            ]
        return "\n".join(rows)


def read_case(case: dict[str, Any]) -> Case:
    files = [SUITE / name for name in case["files"]]

    def lines(kind: str) -> set[Line]:
        refs = (ref.rpartition(":") for ref in case["expect"].get(kind, []))
        return {(name or files[0].name, int(line[1:])) for name, _, line in refs}

    keywords = case.get("keywords", [])
    return Case(
        case["id"], case["kind"] == "log-topic", case["task"], keywords, files, lines("lines"), lines("allowed")
    )


def run_json(arguments: list[str | Path], env: dict[str, str]) -> Any:
    return json.loads(subprocess.check_output([EYES, *arguments, "--json"], env=env))


def request_first_reply(case: Case, env: dict[str, str]) -> str:
    """What an agent gets over MCP."""
    arguments = {"task": case.task, "files": [str(path) for path in case.files], "keywords": case.keywords}
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
    messages: list[dict[str, Any]] = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "eyes_run", "arguments": arguments}},
    ]
    with subprocess.Popen([EYES, SUITE], env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdin and server.stdout
        server.stdin.writelines(json.dumps({"jsonrpc": "2.0", **message}) + "\n" for message in messages)
        server.stdin.flush()
        reply = next(message for message in map(json.loads, server.stdout) if message.get("id") == 2)
    return str(reply["result"]["content"][0]["text"])


def list_group_lines(case: Case) -> dict[str, set[Line]]:
    def lines(group: dict[str, Any]) -> set[Line]:
        ranges = ((Path(file["file"]).name, span[0], span[1]) for file in group["lines"] for span in file["ranges"])
        return {(name, line) for name, first, last in ranges for line in range(first, last + 1)}

    return {
        group["label"]: lines(group) for group in run_json(["outline", *case.files], create_isolated_env())["groups"]
    }


def collect_lines(result: Any) -> set[Line]:
    return {(Path(line["file"]).name, line["line"]) for line in result["lines"]}


@dataclass
class Oracle:
    """A model that knows the expected lines of `case`."""

    case: Case
    # The lines of each group that has an expected line.
    groups: dict[str, set[Line]]

    def answer_request(self, request: str) -> str:
        user, _, schema = request.partition("[user]")[2].partition("[schema]")
        properties = json.loads(schema)["properties"]
        answer: dict[str, object]
        if "P1" in properties:
            answer = {label: self.choose_condition(choices["enum"]) for label, choices in properties.items()}
        elif "lines" in properties:
            labels = re.findall(r"(?m)^L(\d+)\| ", user)
            lines = [f"L{line}" for line in labels if (self.case.files[0].name, int(line)) in self.case.expected]
            answer = {"lines": lines, "nothing": not lines}
        elif "groups" in properties:
            groups = [label for label in re.findall(r"(?m)^G\d+", user) if label in self.groups]
            answer = {"groups": groups, "nothing": not groups}
        else:
            answer = {label: "yes" if label in self.groups else "no" for label in properties}
        return json.dumps(answer)

    def choose_condition(self, choices: list[str]) -> str:
        env = create_isolated_env()
        job_id = run_json(["outline", *self.case.files], env)["id"]
        line_counts = {"none": math.inf}
        for condition in set(choices) - {"none"}:
            lines = collect_lines(run_json(["result", job_id, "--select", f"where {condition}"], env))
            # A masked id differs between state directories, so a condition on it selects nothing here.
            if lines >= self.case.expected or "[uuid:" in condition:
                line_counts[condition] = len(lines)
        return min(line_counts, key=line_counts.__getitem__)


@contextmanager
def serve_relayed_model(answer: Callable[[str], str]) -> Iterator[Path]:
    """A config file whose one model gives `answer` to each request."""
    directory, done = create_temporary_directory(), threading.Event()

    def respond() -> None:
        while not done.is_set():
            for request in directory.glob("*.request.txt"):
                reply = request.with_name(request.name.replace("request", "answer"))
                if not reply.exists():
                    reply.write_text(answer(request.read_text()))
            time.sleep(0.02)

    with subprocess.Popen([MOCK, "serve", "--flavor", "openai", "--relay", directory], stdout=subprocess.PIPE) as mock:
        responder = threading.Thread(target=respond)
        responder.start()
        try:
            assert mock.stdout
            alias = {"ids": ["mock/reader"], "base_url": mock.stdout.readline().decode().strip()}
            config = directory / "settings.json"
            config.write_text(json.dumps({"models": {"mock": alias}}))
            yield config
        finally:
            done.set()
            responder.join()
            mock.kill()


def measure_reading() -> Iterator[Row]:
    suite = json.loads((SUITE / "suite.json").read_text())["cases"]
    cases = [read_case(case) for case in suite if case["kind"].startswith("log-")]
    oracle = Oracle(cases[0], {})
    savings, precisions, coverages, menus = [], [], [], []
    full_texts = count_text_tokens([case.format_numbered() for case in cases])
    with serve_relayed_model(oracle.answer_request) as config:
        for case, full_text in zip(cases, full_texts, strict=True):
            groups = list_group_lines(case)
            oracle.case = case
            oracle.groups = {label: lines for label, lines in groups.items() if lines & case.expected}
            env = create_isolated_env(CHEAP_EYES_CONFIG=str(config))
            result = run_json(["run", case.task, *case.files], env)
            found = collect_lines(result)
            assert found >= case.expected, case.name
            savings.append(full_text / result["tokens_in"])
            if case.is_topic:
                precisions.append(len(case.expected) / len(found - (case.allowed - case.expected)))
            # A question about what failed is answered by triage, which has a benchmark of its own.
            if "\nmenu: " in (reply := request_first_reply(case, create_isolated_env())):
                menus.append(reply)
                on_menu = {line for label in re.findall(r"^G\d+", reply, re.MULTILINE) for line in groups[label]}
                coverages.append(len(on_menu & case.expected) / len(case.expected))
            if case.name == "archive-power":
                yield from measure_archive_case(
                    case, full_text, result, request_first_reply(case, env), list(oracle.groups.values())
                )

    yield Row(
        f"input tokens, median of {len(cases)} log cases",
        f"{statistics.median(savings):.0f} times fewer",
        "numbered full text",
    )
    yield Row(
        f"best choice of groups, {len(precisions)} topics",
        f"recall 1, mean precision {statistics.mean(precisions):.3f}",
    )
    menu_tokens = count_text_tokens(menus)
    sizes = f"a mean of {statistics.mean(menu_tokens):,.0f} tokens, at most {max(menu_tokens):,}"
    yield Row(f"keyless menu, {len(menus)} cases", f"covers {statistics.mean(coverages):.3f} in {sizes}")


def measure_archive_case(case: Case, full_text: int, result: Any, reply: str, groups: list[set[Line]]) -> Iterator[Row]:
    raw, folded = count_text_tokens([case.format_numbered(case.expected), reply])
    ours = (result["tokens_in"] * PRICE_IN + result["tokens_out"] * PRICE_OUT) / 1e6
    original = (full_text * PRICE_IN + raw * PRICE_OUT) / 1e6
    yield Row(
        f"{case.name}, cost",
        f"${ours:.5f}",
        f"the original's method ${original:.5f}",
        f"{original / ours:.0f} times cheaper",
    )
    sections = re.findall(r"(?ms)^# (\S+)\n(.*?)(?=^# |\Z)", reply)
    shown = {(name, int(line)) for name, rows in sections for line in re.findall(r"(?m)^L(\d+)\| ", rows)}
    covered = sum(bool(lines & shown) for lines in groups)
    yield Row(
        f"{case.name}, first reply",
        f"{folded:,} tokens, {covered} of {len(groups)} groups",
        f"raw lines {raw:,} tokens",
    )


def generate_unique_log(megabytes: int) -> Path:
    """A log in which no two lines have the same words."""
    path = WORK / f"unlike-{megabytes}.log"
    if not path.exists():
        rng, partial = random.Random(3), path.with_suffix(".part")
        # Random bytes become letters, with a space now and then.
        letters = bytes(32 if byte % 7 == 0 else 97 + byte % 26 for byte in range(256))
        with partial.open("wb") as log:
            for _ in range(megabytes):
                text = rng.randbytes(800_000).translate(letters)
                log.writelines(b"2026-12-05 10:00:00 " + text[at : at + 79] + b"\n" for at in range(0, len(text), 80))
        partial.rename(path)
    return path


def measure_speed() -> Iterator[Row]:
    peer = WORK / "logdrain"
    manifest = ROOT / "benchmarks" / "peers" / "logdrain" / "Cargo.toml"
    subprocess.run(
        ["cargo", "build", "--quiet", "--release", "--manifest-path", manifest, "--target-dir", peer], check=True
    )
    log = generate_large_log(200)
    ours, theirs = measure([EYES, "outline", log]), measure([peer / "release" / "logdrain-peer", log], runs=3)
    yield build_comparison_row(
        "outline, 200 MB log, masking included", ours.seconds, "logdrain 0.3.2, no masking", theirs.seconds
    )
    yield Row("the same, CPU time", format_ms(ours.cpu_seconds), f"logdrain {format_ms(theirs.cpu_seconds)}")
    for kind, make in [("log", generate_large_log), ("log with no two lines alike", generate_unique_log)]:
        small, large = measure([EYES, "outline", make(100)], runs=3), measure([EYES, "outline", make(1000)], runs=3)
        figure, ratio = (
            f"{format_ms(large.seconds)}, {large.peak_mb:.0f} MB",
            f"{large.seconds / small.seconds:.1f} times as long",
        )
        yield Row(f"outline, 1 GB {kind}", figure, f"100 MB of it {format_ms(small.seconds)}", ratio)


def run() -> Iterator[Row]:
    yield from measure_reading()
    yield from measure_speed()
