"""The plugin in real DeepSeek Harness, with a mock model on loopback that calls the tool at a real window.

Usage, with Node 22 and pnpm 10 on PATH and DIRECTORY filled by install_dsh.sh:
    desktop.sh x11 /usr/bin/python3 -B check_dsh.py PROGRAM DIRECTORY
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import ClassVar

from rig import CANARY, RIGS, capture_output_text, open_gtk_window, wait_for_text

PROGRAM = Path(sys.argv[1]).resolve()
DSH = Path(sys.argv[2]).resolve() / "node_modules/.bin/dsh"
PLUGIN = RIGS.parent.parent / "packaging/dsh"
# Nothing but the mock may be contacted.
NO_WEB = [{"id": "web-search-deepseek", "disabled": True}, {"id": "tool-web", "disabled": True}]


class MockModel(BaseHTTPRequestHandler):
    """Requests the tool calls in `calls`, then records their results."""

    tool = ""
    calls: ClassVar[list[dict[str, object]]] = []
    results: ClassVar[list[str]] = []

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        results = [str(message["content"]) for message in request["messages"] if message["role"] == "tool"]
        tool_names = [tool["function"]["name"] for tool in request.get("tools", [])]
        delta: dict[str, object] = {"role": "assistant", "content": "done"}
        if results:
            MockModel.results = results
        elif self.tool in tool_names:
            functions = [{"name": self.tool, "arguments": json.dumps(call)} for call in self.calls]
            calls = [{"index": n, "id": f"call{n}", "type": "function", "function": f} for n, f in enumerate(functions)]
            delta = {"role": "assistant", "tool_calls": calls}
        choice = {"index": 0, "delta": delta, "finish_reason": "tool_calls" if "tool_calls" in delta else "stop"}
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(f"data: {json.dumps({'choices': [choice]})}\n\ndata: [DONE]\n\n".encode())


class Profile:
    """A new home for dsh, with these packages installed."""

    def __init__(self, *packages: str | Path) -> None:
        self.home = Path(tempfile.mkdtemp(dir=temporary_directory))
        mock = f"http://127.0.0.1:{model.server_port}"
        self.env = {name: os.environ[name] for name in ("PATH", "DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS")}
        self.env |= {"HOME": str(self.home), "DSH_HOME": str(self.home / "dsh"), "DSH_TELEMETRY_DISABLED": "1"}
        self.env |= {"DEEPSEEK_API_KEY": "none", "DEEPSEEK_BASE_URL": mock, "DEEPSEEK_SEARCH_BASE_URL": mock}
        self.env |= {"npm_config_update_notifier": "false"}
        for package in packages:
            self.run_dsh("plugin", "--profile", "headless", "add", "--offline", package)

    def run_dsh(self, *arguments: str | Path) -> None:
        completed = subprocess.run(
            [DSH, *arguments], env=self.env, cwd=self.home, check=False, capture_output=True, timeout=180
        )
        assert completed.returncode == 0, completed

    def call_screen_tool(self, *calls: dict[str, object], row: object = None, tool: str = "screen_sight") -> list[str]:
        MockModel.tool = tool
        MockModel.calls = list(calls)
        MockModel.results = []
        (self.home / "patch.yml").write_text(json.dumps([*NO_WEB, *([row] if row else [])]))
        self.run_dsh("--profile", "headless", "--patch", "patch.yml", "look at my screen")
        assert len(MockModel.results) == len(calls) and CANARY not in str(MockModel.results), MockModel.results
        return MockModel.results


def check_directory_install_with_configured_command() -> None:
    profile = Profile(PLUGIN)
    (missing,) = profile.call_screen_tool({})
    assert "cannot find cheap-eyes" in missing, missing
    row = {"id": "cheap-eyes-screen", "config": {"command": str(PROGRAM), "budget": 25}}
    calls: list[dict[str, object]] = [{}, {"budget": 9999}, {"budget": 60, "include_text": True}]
    short, full, text, unknown, mistyped = profile.call_screen_tool(
        *calls, {"zoom": 2}, {"include_text": "no"}, row=row
    )
    assert short == "app: Notes\nwin: Trip plan" and full == f'{short}\nfocus: text "City"', (short, full)
    assert text == f"{full} = Oslo" and "zoom" in unknown and "include_text" in mistyped, (text, unknown, mistyped)


def check_tarball_install_with_program_on_path() -> None:
    subprocess.run(
        ["pnpm", "pack", "--pack-destination", temporary_directory], cwd=PLUGIN, check=True, capture_output=True
    )
    profile = Profile(next(temporary_directory.glob("*.tgz")))
    profile.env["PATH"] += f":{PROGRAM.parent}"
    assert "win: Trip plan" in profile.call_screen_tool({})[0]


def check_git_install_with_npm_package() -> None:
    repository = temporary_directory / "repository"
    launcher = temporary_directory / "launcher"
    shutil.copytree(PLUGIN, repository / "packaging/dsh", ignore=shutil.ignore_patterns("node_modules"))
    for command in (["init"], ["add", "."], ["-c", "user.name=rig", "-c", "user.email=rig@invalid", "commit", "-m."]):
        subprocess.run(["git", *command], cwd=repository, check=True, capture_output=True)
    # A stub of the npm launcher. The plugin depends only on its name and its `bin` entry.
    launcher.mkdir()
    manifest = {"name": "cheap-eyes", "version": "1.0.0", "bin": {"cheap-eyes": "run.cjs"}}
    (launcher / "package.json").write_text(json.dumps(manifest))
    (launcher / "run.cjs").write_text(
        f"require('child_process').spawnSync({json.dumps(str(PROGRAM))}, process.argv.slice(2), {{stdio: 'inherit'}})"
    )
    for plugin in (f"git+{repository.as_uri()}#path:packaging/dsh", PLUGIN):
        assert "win: Trip plan" in Profile(launcher, plugin).call_screen_tool({})[0]


def check_mcp_without_plugin() -> None:
    config = {"serverName": "eyes", "transport": "stdio", "command": str(PROGRAM), "args": ["screen", "mcp"]}
    row = {"insert": [{"id": "screen", "name": "@deepseek-ai/dsh-mcp-client", "config": config}]}
    assert 'focus: text "City"' in Profile().call_screen_tool({}, row=row, tool="mcp__eyes__screen_sight")[0]


MockModel.log_message = lambda *_: None  # type: ignore[method-assign]
with (
    tempfile.TemporaryDirectory() as directory,
    ThreadingHTTPServer(("127.0.0.1", 0), MockModel) as model,
    open_gtk_window(3, "Trip plan"),
):
    temporary_directory = Path(directory)
    threading.Thread(target=model.serve_forever, daemon=True).start()
    wait_for_text(lambda: capture_output_text([PROGRAM, "screen"]), '"City"')
    for check in (
        check_directory_install_with_configured_command,
        check_tarball_install_with_program_on_path,
        check_git_install_with_npm_package,
        check_mcp_without_plugin,
    ):
        check()
        print(f"dsh: {check.__name__} passed", flush=True)
