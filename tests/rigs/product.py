"""Helpers for testing installed, packaged and cross-built binaries: a temporary home, a log and MCP clients."""

import json
import os
import re
import ssl
import subprocess
import tempfile
import urllib.request
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rig import start_process

ROOT = Path(__file__).resolve().parents[2]
Command = Sequence[str | Path]

LOG = """2027-01-02 08:14:00 INFO [db] connecting with password=correct-horse-9
2027-01-02 08:14:09 ERROR [sync] upload failed: timeout after 30 s
2027-01-02 08:16:00 INFO [sync] retry 1/3
"""
TASK = "why did the upload fail?"
EXPECTED_LINE = "L2| 2027-01-02 08:14:09 ERROR [sync] upload failed"


@contextmanager
def enter_temporary_home() -> Iterator[Path]:
    """Changes to a temporary home that contains logs/app.log, and unsets the user's settings and key."""
    with tempfile.TemporaryDirectory() as directory:
        home = Path(directory).resolve()
        for name in [name for name in os.environ if name.startswith(("CHEAP_EYES_", "SUPERVISOR_", "CLAUDE_"))]:
            del os.environ[name]
        (home / "logs").mkdir()
        (home / "logs" / "app.log").write_text(LOG)
        (home / "settings.json").write_text("{}")
        os.environ["CHEAP_EYES_CONFIG"] = str(home / "settings.json")
        os.environ["CHEAP_EYES_STATE_DIR"] = str(home / "state")
        os.environ["CHEAP_EYES_OPENROUTER_URL"] = "http://127.0.0.1:0/api/v1"
        os.chdir(home)
        yield home


def run_command(*command: str | Path, stdin: str = "") -> str:
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout


def assert_contains(text: str, *parts: str) -> None:
    assert all(part in text for part in parts) and "horse" not in text, f"expected {parts} in:\n{text}"


def check_stdio(*command: str | Path) -> None:
    """Runs the main job on the stdio server that `command` starts with logs/ as a read root."""
    with start_process(*command) as server:
        server.initialize_session()
        assert_contains(server.call_tool("eyes_run", task=TASK, files=["app.log"])["content"][0]["text"], EXPECTED_LINE)


@contextmanager
def start_http_server(command: Command, stops_cleanly: bool = True, **variables: str) -> Iterator[tuple[str, str]]:
    """Starts `serve --http` on a free loopback port, and yields its address and its output so far."""
    command = [*command, "--host", "127.0.0.1", "--port", "0"]
    env = {**os.environ, **variables}
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        try:
            assert server.stdout
            output = ""
            while not (address := re.search(r"listening on (http://[\d.:]+)", output)):
                line = server.stdout.readline()
                if not line:
                    raise ChildProcessError(output)
                output += line
            yield address[1], output
        finally:
            server.terminate()
    assert server.returncode == 0 or not stops_cleanly, f"the server exited with code {server.returncode}"


def run_over_http(url: str, file: str = "app.log", tls: ssl.SSLContext | None = None, **headers: str) -> str:
    call = {"name": "eyes_run", "arguments": {"task": TASK, "files": [file]}}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}).encode()
    headers |= {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=tls))
    with opener.open(urllib.request.Request(url, body, headers), timeout=60) as response:
        return str(json.load(response)["result"]["content"][0]["text"])
