"""Latency of server startup, and the HTTP server under load."""

import json
import re
import sqlite3
import statistics
import subprocess
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path

from common import (
    EYES,
    MOCK,
    Command,
    Row,
    build_comparison_row,
    create_isolated_env,
    create_temporary_directory,
    format_ms,
)

CLIENT_COUNT = 64
JOB_COUNT = 5000
BATCH_COUNT = 5
TOKEN = "benchmark-" * 4
INITIALIZE_PARAMS = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "benchmark", "version": "1"},
}


def format_request(method: str, params: Mapping[str, object]) -> str:
    return json.dumps({"jsonrpc": "2.0", "id": method, "method": method, "params": params})


def read_memory_mb(pid: int, field: str) -> float:
    (kilobytes,) = re.findall(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(kilobytes) / 1024


@contextmanager
def start_server(command: Command, env: Mapping[str, str]) -> Iterator[tuple[int, str]]:
    """Starts `command`, and yields its process id and the address in its first output line."""
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        try:
            assert server.stdout
            yield server.pid, re.findall(r"http://[\w.:/]+", server.stdout.readline())[0]
        finally:
            server.terminate()


def measure_time_to_tool_list(command: Command) -> tuple[float, float]:
    env = create_isolated_env()
    start = time.perf_counter()
    with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdin and server.stdout
        print(format_request("initialize", INITIALIZE_PARAMS), file=server.stdin, flush=True)
        server.stdout.readline()
        ready = json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"})
        print(ready, format_request("tools/list", {}), sep="\n", file=server.stdin, flush=True)
        assert "eyes_run" in server.stdout.readline()
        return time.perf_counter() - start, read_memory_mb(server.pid, "VmHWM")


def measure_startup() -> Iterator[Row]:
    # A lower bound for a Node server: it loads no library and answers each line with a constant.
    echo = "process.stdin.on('data', () => console.log('eyes_run'))"
    ours = [measure_time_to_tool_list([EYES]) for _ in range(30)]
    node = [measure_time_to_tool_list(["node", "-e", echo]) for _ in range(30)]
    (seconds, peak), (node_seconds, node_peak) = [
        map(statistics.median, zip(*runs, strict=True)) for runs in (ours, node)
    ]
    yield build_comparison_row("Start to `tools/list`", seconds, "empty Node", node_seconds)
    yield Row(
        "Peak memory by then", f"{peak:.1f} MB", f"empty Node {node_peak:.1f} MB", f"{peak / node_peak:.2g} of it"
    )


def run_jobs(address: str, jobs: range) -> list[str]:
    """Runs `jobs` and returns the replies. Each job has a distinct task, so none is answered from the cache."""
    headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
    headers["Accept"] = "application/json, text/event-stream"

    def run_client(number: int) -> list[str]:
        replies = []
        with closing(HTTPConnection(address.removeprefix("http://"), timeout=90)) as connection:
            for job in jobs[number::CLIENT_COUNT]:
                call = {"name": "eyes_run", "arguments": {"task": f"every error, for case {job}", "files": ["app.log"]}}
                connection.request("POST", "/mcp", format_request("tools/call", call), headers)
                replies.append(json.load(connection.getresponse())["result"]["content"][0]["text"])
        return replies

    with ThreadPoolExecutor(CLIENT_COUNT) as clients:
        return [reply for replies in clients.map(run_client, range(CLIENT_COUNT)) for reply in replies]


@contextmanager
def start_http_server(model_url: str, budget: float) -> Iterator[tuple[int, str, Path]]:
    directory = create_temporary_directory()
    levels = ["INFO"] * 19 + ["ERROR"]
    (directory / "app.log").write_text(
        "".join(f"2027-01-02 08:00:{n:02} {level} step {n}\n" for n, level in enumerate(levels))
    )
    settings = {
        "models": {"fast": {"ids": ["mock/reader"]}},
        "daily_budget_usd": budget,
        "read_roots": [str(directory)],
    }
    (directory / "settings.json").write_text(json.dumps(settings))
    env = create_isolated_env(
        CHEAP_EYES_CONFIG=str(directory / "settings.json"),
        CHEAP_EYES_HTTP_TOKEN=TOKEN,
        CHEAP_EYES_OPENROUTER_URL=model_url,
        CHEAP_EYES_OPENROUTER_KEY="a-key-for-the-mock",
    )
    with start_server([EYES, "serve", "--http", "--port", "0"], env) as (pid, address):
        yield pid, address, Path(env["CHEAP_EYES_STATE_DIR"])


def compute_billed_usd(replies: list[str]) -> float:
    """Returns the cost of the tokens that the mock reported for each job, at its prices."""
    counts = [count for reply in replies for count in re.findall(r"tokens in (\d+) / out (\d+)", reply)]
    return sum(int(tokens_in) * 0.1 + int(tokens_out) * 0.4 for tokens_in, tokens_out in counts) / 1e6


def read_ledger_usd(state: Path) -> float:
    with closing(sqlite3.connect(state / "ledger.db")) as ledger:
        return float(ledger.execute("SELECT total(nano_usd) / 1e9 FROM spend").fetchone()[0])


def measure_load(model_url: str) -> Iterator[Row]:
    with start_http_server(model_url, budget=100) as (pid, address, state):
        replies = []
        memory = []
        start = time.perf_counter()
        for batch in range(BATCH_COUNT):
            replies += run_jobs(address, range(batch, JOB_COUNT, BATCH_COUNT))
            memory.append(f"{read_memory_mb(pid, 'VmRSS'):.0f}")
        seconds = time.perf_counter() - start
        failed_replies = [reply for reply in replies if "L20| " not in reply]
        assert not failed_replies, f"{len(failed_replies)} errors, such as: {failed_replies[0]}"
        assert abs(read_ledger_usd(state) - compute_billed_usd(replies)) < 1e-9
        yield Row(
            f"{JOB_COUNT:,} model jobs from {CLIENT_COUNT} HTTP clients",
            f"{format_ms(seconds / JOB_COUNT)} a job, no error",
        )
        yield Row(f"Memory after each {JOB_COUNT // BATCH_COUNT:,} of them", f"{', '.join(memory)} MB")
        yield Row(
            "Spend in the ledger",
            f"${read_ledger_usd(state):.7f}",
            f"billed ${compute_billed_usd(replies):.7f}",
            "equal",
        )

    budget = 0.02
    with start_http_server(model_url, budget) as (_, address, state):
        replies = run_jobs(address, range(1000))
        refused = [reply for reply in replies if "L20| " not in reply]
        assert refused and all("budget" in reply for reply in refused), refused[:1]
        assert read_ledger_usd(state) <= budget and abs(read_ledger_usd(state) - compute_billed_usd(replies)) < 1e-9
        yield Row(
            f"1,000 such jobs on a budget of ${budget}", f"${read_ledger_usd(state):.7f} spent, {len(refused)} refused"
        )


def run() -> Iterator[Row]:
    yield from measure_startup()
    with start_server([MOCK, "serve", "--point", "ERROR", "--rough-tokens"], create_isolated_env()) as (_, model_url):
        yield from measure_load(model_url)
