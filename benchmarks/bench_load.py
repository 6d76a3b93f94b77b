"""The HTTP server under load: the memory of concurrent greps, and the latency beside stalled connections.

The server is this benchmark's own process, on a loopback port.
"""

import json
import socket
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path

from bench_setup import TOKEN, format_request, read_memory_mb, start_server
from common import EYES, Row, create_isolated_env, create_temporary_directory, format_ms

GREP_COUNT = 12
MATCH_COUNT = 1_000_000
STALLED_CONNECTION_COUNT = 520
# The time for the server to drop a job's data after its reply.
IDLE_SECONDS = 1.5
HEADERS = {
    "Authorization": f"Bearer {TOKEN}",
    "Content-Type": "application/json",
    "Accept": "application/json, text/event-stream",
}


@contextmanager
def start_http_server(root: Path) -> Iterator[tuple[int, str, int]]:
    """Starts a server that reads `root`, and yields its process id, host and port."""
    env = create_isolated_env(CHEAP_EYES_HTTP_TOKEN=TOKEN)
    with start_server([EYES, "serve", "--http", "--port", "0", root], env) as (pid, url):
        host, port = url.removeprefix("http://").split("/")[0].split(":")
        yield pid, host, int(port)


def send_request(host: str, port: int, message: str) -> str:
    with closing(HTTPConnection(host, port)) as connection:
        connection.request("POST", "/mcp", message, HEADERS)
        response = connection.getresponse()
        body = response.read().decode()
        assert response.status == 200, body
        return body


def write_log(path: Path, stride: int) -> None:
    """Writes a log in which one line in `stride` matches `served`, `MATCH_COUNT` times in all."""
    with path.open("w") as log:
        for index in range(MATCH_COUNT * stride):
            log.write(f"{index} served /items/{index % 997} in {index % 89} ms\n" if index % stride == 0 else "idle\n")


def measure_concurrent_greps(path: Path, layout: str) -> Iterator[Row]:
    arguments = {"mode": "grep", "files": [str(path)], "grep": {"pattern": "served", "context": 0}}
    call = format_request("tools/call", {"name": "eyes_run", "arguments": arguments})
    with start_http_server(path.parent) as (pid, host, port), ThreadPoolExecutor(GREP_COUNT) as pool:
        idle_mb = read_memory_mb(pid, "VmRSS")
        for reply in pool.map(lambda _: send_request(host, port, call), range(GREP_COUNT)):
            assert not json.loads(reply)["result"].get("isError") and str(MATCH_COUNT) in reply, reply
        time.sleep(IDLE_SECONDS)
        peak_mb = read_memory_mb(pid, "VmHWM")
        retained_mb = read_memory_mb(pid, "VmRSS")
    output_mb = len(subprocess.check_output(["grep", "-n", "served", path])) * GREP_COUNT / 2**20
    case = f"{GREP_COUNT} concurrent greps, {MATCH_COUNT:,} {layout} matches each"
    yield Row(
        f"{case}: peak memory", f"{peak_mb:.0f} MB", f"grep prints {output_mb:.0f} MB", f"{peak_mb / output_mb:.2f}"
    )
    yield Row(f"{case}: memory afterwards", f"{retained_mb:.0f} MB", f"{idle_mb:.0f} MB before")


def measure_latency(host: str, port: int) -> float:
    start = time.perf_counter()
    assert "eyes_run" in send_request(host, port, format_request("tools/list", {}))
    return time.perf_counter() - start


def measure_stalled_connections(root: Path) -> Iterator[Row]:
    """Each stalled connection has sent a part of its headers, as a client does whose network has failed."""
    with start_http_server(root) as (_, host, port), ExitStack() as connections:
        idle_seconds = min(measure_latency(host, port) for _ in range(3))
        for _ in range(STALLED_CONNECTION_COUNT):
            connection = connections.enter_context(socket.create_connection((host, port)))
            connection.sendall(f"POST /mcp HTTP/1.1\r\nHost: {host}\r\n".encode())
        seconds = measure_latency(host, port)
    case = f"a request after {STALLED_CONNECTION_COUNT} half-sent ones"
    yield Row(case, format_ms(seconds), f"idle server {format_ms(idle_seconds)}")


def run() -> Iterator[Row]:
    directory = create_temporary_directory()
    for layout, stride in {"adjacent": 1, "separate": 2}.items():
        write_log(directory / "app.log", stride)
        yield from measure_concurrent_greps(directory / "app.log", layout)
    yield from measure_stalled_connections(directory)
