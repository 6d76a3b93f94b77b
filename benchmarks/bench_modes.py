"""Every mode through the command line, stdio and HTTP, and our own work on a 5 MB job in each model mode.

Three times in a row are those of the whole process, of one stdio call and of one HTTP call. A server is already running,
and its later calls can use a stored log index. Model answers are never cached, and the mock answers at once.

Prose does not fold, so every line of it is sent, and every chunk's answer has something to check. The wall time includes
the mock's work on the same cores; the CPU time is ours alone, summed over all threads.
"""

import json
import random
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from http.client import HTTPConnection
from pathlib import Path

from bench_setup import INITIALIZE_PARAMS, TOKEN, format_request, start_server
from common import (
    EYES,
    MOCK,
    Row,
    create_isolated_env,
    create_temporary_directory,
    format_ms,
    generate_large_log,
    measure,
)

# The arguments of `eyes_run`, without `files`.
Arguments = dict[str, str]

RUN_COUNT = 3
JOB_BYTES = 4_990_000
# Tiny, usual and ten times the usual.
LOG_SIZES = {"2 KB": 2000, "2 MB": 2_000_000, "20 MB": 20_000_000}
PROSE_SIZES = {"8 KB": 8000, "400 KB": 400_000, "4 MB": 4_000_000}
WORDS = "the board heard a report on roads schools and harbour then rose early after some debate about its budget for"
PATTERN = "refused|timeout"
KEYLESS_MODES: dict[str, Arguments] = {
    "grep": {"mode": "grep", "task": PATTERN},
    "outline": {"mode": "outline"},
    "keyless extract": {"mode": "extract", "task": "which connection was refused?"},
    "triage": {"mode": "triage"},
}
QUERY_ARGUMENTS = {"mode": "query", "sql": "SELECT level, count(*) FROM records GROUP BY 1"}
SCHEMA = json.dumps({"payments": [{"terms": "string", "due": "date"}]})
LEAF = '{"ref": "{label}", "quote": "{text}", "value": "%s"}'
# For each mode, what the mock writes for a line that matches. For `extract`, it follows the request's schema.
ANSWER_TEMPLATES = {
    "extract": None,
    "draft": "- {text} ({label})",
    "edits": '{"line": "{label}", "old": "fee", "new": "charge", "why": "house style"}',
    "schema": f'{{"payments": [{{"terms": {LEAF % "{text}"}, "due": {LEAF % "2026-11-27"}}}]}}',
}


def write_minutes() -> Path:
    rng = random.Random(5)
    words = WORDS.split()
    lines: list[str] = []
    size = 0
    while size < JOB_BYTES:
        fee = f"A fee of {rng.randrange(10**6):,} euros is due on 27 November 2026 at 10:{rng.randrange(60):02}.\n"
        lines.append(fee if len(lines) % 100 == 50 else " ".join(rng.choices(words, k=18)).capitalize() + ".\n")
        size += len(lines[-1])
    path = create_temporary_directory() / "minutes.txt"
    path.write_text("".join(lines))
    return path


def write_prefixes(source: Path, sizes: dict[str, int]) -> dict[str, Path]:
    """Writes the whole lines in the first bytes of `source`, once for each of `sizes`."""
    content = source.read_bytes()
    paths = {name: create_temporary_directory() / source.name for name in sizes}
    for name, size in sizes.items():
        paths[name].write_bytes(content[: content.rindex(b"\n", 0, size) + 1])
    return paths


@contextmanager
def start_mock_model(pattern: str, template: str | None) -> Iterator[str]:
    """Starts a model that selects what matches `pattern`, and yields the path of a config file that uses it."""
    command = [str(MOCK), "serve", "--flavor", "openai", "--rough-tokens", "--point", pattern]
    command += ["--write", template] if template else []
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as mock:
        try:
            assert mock.stdout
            alias = {"ids": ["mock/reader"], "base_url": mock.stdout.readline().strip()}
            config = create_temporary_directory() / "settings.json"
            config.write_text(json.dumps({"models": {"mock": alias}}))
            yield str(config)
        finally:
            mock.kill()


@contextmanager
def connect_stdio(env: dict[str, str], root: Path) -> Iterator[Callable[[str], str]]:
    with subprocess.Popen([EYES, root], env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:

        def send(message: str) -> str:
            assert server.stdin and server.stdout
            print(message, file=server.stdin, flush=True)
            return str(server.stdout.readline())

        send(format_request("initialize", INITIALIZE_PARAMS))
        yield send


@contextmanager
def connect_http(env: dict[str, str], root: Path) -> Iterator[Callable[[str], str]]:
    headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
    headers["Accept"] = "application/json, text/event-stream"
    with (
        start_server([EYES, "serve", "--http", "--port", "0", root], {**env, "CHEAP_EYES_HTTP_TOKEN": TOKEN}) as (
            _,
            url,
        ),
        closing(HTTPConnection(url.removeprefix("http://"))) as connection,
    ):

        def send(message: str) -> str:
            connection.request("POST", "/mcp", message, headers)
            return connection.getresponse().read().decode()

        yield send


def build_command(path: Path, arguments: Arguments) -> list[str | Path]:
    if "sql" in arguments:
        return [EYES, "query", arguments["sql"], path]
    options = [f"--{name}={value}" for name, value in arguments.items() if name != "task"]
    return [EYES, "run", arguments.get("task", ""), path, *options]


def measure_each_interface(path: Path, arguments: Arguments, **env: str) -> list[float]:
    """Returns the median seconds of one job through the command line, stdio and HTTP."""
    seconds = [measure(build_command(path, arguments), RUN_COUNT, partial(create_isolated_env, **env)).seconds]
    grep = {"grep": {"pattern": arguments["task"]}} if arguments["mode"] == "grep" else {}
    tool_arguments = {**arguments, **grep, "files": [str(path)], "fresh": True}
    call = format_request("tools/call", {"name": "eyes_run", "arguments": tool_arguments})
    for connect in (connect_stdio, connect_http):
        with connect(create_isolated_env(**env), path) as send:
            times = []
            for _ in range(RUN_COUNT):
                start = time.perf_counter()
                reply = send(call)
                times.append(time.perf_counter() - start)
                assert "eyes_run result: " in reply and not json.loads(reply)["result"].get("isError"), reply
            seconds.append(statistics.median(times))
    return seconds


def measure_sizes(name: str, paths: dict[str, Path], arguments: Arguments, **env: str) -> Iterator[Row]:
    for size, path in paths.items():
        yield Row(f"{name}, {size}", " / ".join(map(format_ms, measure_each_interface(path, arguments, **env))))


def measure_largest_job(path: Path, arguments: Arguments, config: str) -> Row:
    env = partial(create_isolated_env, CHEAP_EYES_CONFIG=config)
    command = build_command(path, arguments)
    result = json.loads(subprocess.run([*command, "--json"], env=env(), capture_output=True, check=True).stdout)
    items = result["check"]["items"]
    assert items and all(item["passed"] for item in items), result["check"]["summary"]
    timing = measure(command, runs=7, env=env)
    figure = f"{format_ms(timing.seconds)} ({format_ms(timing.cpu_seconds)} CPU)"
    return Row(f"{arguments['mode']} with a model, 5 MB of prose, command line", figure)


def run() -> Iterator[Row]:
    logs = write_prefixes(generate_large_log(20), LOG_SIZES)
    for name, arguments in {**KEYLESS_MODES, "query": QUERY_ARGUMENTS}.items():
        yield from measure_sizes(f"{name}, log", logs, arguments)
    with start_mock_model(PATTERN, None) as config:
        arguments = KEYLESS_MODES["keyless extract"]
        yield from measure_sizes("extract with a model, log", logs, arguments, CHEAP_EYES_CONFIG=config)

    minutes = write_minutes()
    texts = write_prefixes(minutes, PROSE_SIZES)
    for mode, template in ANSWER_TEMPLATES.items():
        arguments = {"mode": mode, "task": "the fees", **({"schema": SCHEMA} if mode == "schema" else {})}
        with start_mock_model("fee", template) as config:
            yield from measure_sizes(f"{mode} with a model, prose", texts, arguments, CHEAP_EYES_CONFIG=config)
            yield measure_largest_job(minutes, arguments, config)
