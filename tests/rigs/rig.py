"""Test windows and child-process clients, for checks that run inside desktop.sh."""

import json
import secrets
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

RIGS = Path(__file__).resolve().parent
# Letters only, so that no mask rule matches it and only the password rules can hide it.
CANARY = "".join(secrets.choice("bcdfg") + secrets.choice("aeiou") for _ in range(6))


class ChildProcess:
    """A child process that reads lines from standard input and exits when it closes."""

    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self.process = process

    def send_line(self, line: str) -> None:
        assert self.process.stdin
        print(line, file=self.process.stdin, flush=True)

    def send_request(self, **request: object) -> Any:
        assert self.process.stdout
        self.send_line(json.dumps(request))
        line = self.process.stdout.readline()
        assert CANARY[:6] not in line, f"a password leaked: {line}"
        return json.loads(line)

    def get_summary(self, **options: object) -> str:
        """Returns the summary, or the error, from a `screen serve` process."""
        reply = self.send_request(op="digest", **options)
        return str(reply["summary" if reply["ok"] else "error"])

    def call_tool(self, name: str, **arguments: object) -> Any:
        """Calls the tool `name` of an MCP server and returns the result."""
        return self.send_request(
            jsonrpc="2.0", id=2, method="tools/call", params={"name": name, "arguments": arguments}
        )["result"]

    def initialize_session(self) -> None:
        """Performs the MCP handshake."""
        parameters = {
            "protocolVersion": "2025-11-25",
            "capabilities": {},
            "clientInfo": {"name": "rig", "version": "1"},
        }
        self.send_request(jsonrpc="2.0", id=1, method="initialize", params=parameters)
        self.send_line(json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}))


@contextmanager
def start_process(*command: str | Path, **options: Any) -> Iterator[ChildProcess]:
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield ChildProcess(process)
        finally:
            assert process.stdin
            process.stdin.close()
            try:
                process.wait(30)
            finally:
                process.kill()


@contextmanager
def open_gtk_window(version: int, title: str, app: str = "notes", labels: int = 0) -> Iterator[ChildProcess]:
    arguments = [str(version), app, title, CANARY, str(labels)]
    with start_process(
        "/usr/bin/python3", "-B", RIGS / "gtk_window.py", *arguments, stderr=subprocess.DEVNULL
    ) as window:
        yield window


def wait_for_text(read_summary: Callable[[], str], *expected: str) -> str:
    """Polls `read_summary` until its result contains every string in `expected`, and returns that result."""
    deadline = time.monotonic() + 60
    while not all(part in (summary := read_summary()) for part in expected):
        assert time.monotonic() < deadline, f"timed out waiting for {expected}; the last result was:\n{summary}"
        time.sleep(0.05)
    return summary


def capture_output_text(command: Sequence[str | Path], **options: Any) -> str:
    completed = subprocess.run(command, check=False, capture_output=True, text=True, timeout=60, **options)
    assert CANARY[:6] not in completed.stdout + completed.stderr, f"a password leaked: {completed}"
    return str(completed.stdout + completed.stderr)
