"""Runs a real agent client against a scripted model, with the settings that `init` and `hook install` wrote.

    check_agent.py PROGRAM NODE_MODULES CLIENT

The client runs in a network namespace that has only loopback, with a temporary home directory, a cleared environment
and a dummy key. It needs Linux, `unshare`, `ip` and Node.js.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from agent_clients import CLIENTS, AgentClient, write_json
from scripted_model import Json, ScriptedModel, ToolCall, serve_model

ERROR_LINE = "src/ledger.c:88:5: error: 'balance' undeclared (first use in this function)"
SECRET = "correct-horse-9"
BUILD_LINE_COUNT = 24_000
REPLY_LINE_COUNT = 150
CLIENT_TIMEOUT_S = 400
# OpenCode discards the output that it has not read when a command exits, so the script waits until all of it is saved.
BUILD_SCRIPT = """cat build.txt
echo "end of build $1"
saved=$HOME/.local/share/opencode
while [ -d "$saved" ] && ! grep -rqs "end of build $1" "$saved/tool-output"; do sleep 0.1; done
exit "$1"
"""


@dataclass
class Step:
    """A tool call, built from the earlier results, and the text that its own result must and must not contain."""

    build_call: Callable[[list[str]], ToolCall]
    expected: list[str]
    forbidden: list[str] = field(default_factory=list)


def enter_network_namespace() -> None:
    """Restarts this script in a new network namespace, and brings up loopback there."""
    if "RIG_IS_ISOLATED" not in os.environ:
        user_options = [] if os.geteuid() == 0 else ["--map-root-user"]
        command = ["unshare", "--net", *user_options, sys.executable, "-B", *sys.argv]
        os.execvpe("unshare", command, {"PATH": f"{os.environ['PATH']}:/usr/sbin:/sbin", "RIG_IS_ISOLATED": "1"})
    assert not Path("/proc/net/route").read_text().splitlines()[1:], "the namespace has a route"
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)


def write_inputs(project: Path, added_directory: Path) -> None:
    lines = [f"compiling object file build/module_{index}.o ok" for index in range(BUILD_LINE_COUNT)]
    lines[BUILD_LINE_COUNT // 2] = f"{ERROR_LINE} with password={SECRET}"
    files = {
        project / "build.txt": "\n".join(lines) + "\n",
        project / "build.sh": BUILD_SCRIPT,
        project / "app.log": "".join(f"request {index} took {index * 7} ms\n" for index in range(REPLY_LINE_COUNT)),
        project / "private/notes.txt": "confidential request\n",
        added_directory / "other.log": "request from the added directory\n",
    }
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    assert (project / "build.txt").stat().st_size > 1_000_000


def find_match(pattern: str, text: str) -> str:
    match = re.search(pattern, text)
    return match[1] if match else "missing"


def list_steps(client: AgentClient, program: Path, added_directory: Path) -> list[Step]:
    def call_grep(path: str | Path, pattern: str = "request") -> ToolCall:
        return client.call_mcp("eyes_run", mode="grep", files=[str(path)], grep={"pattern": pattern, "context": 0})

    def call_select(results: list[str]) -> ToolCall:
        return client.call_mcp("eyes_result", id=find_match(r"eyes_run result: (\S+)", results[-1]), select="L7")

    every_line = [f"L{index + 1}| request {index} took {index * 7} ms" for index in range(REPLY_LINE_COUNT)]
    steps = [Step(lambda _: call_grep("app.log"), every_line)]
    if client.name in ("claude-code", "gemini-cli"):
        steps.append(Step(lambda _: call_grep(added_directory / "other.log"), ["from the added directory"]))
    if client.name == "codex":
        return steps

    steps += [
        Step(lambda _: client.call_shell("head -n 200 build.txt"), ["module_0.o", "module_199.o"], ["cheap-eyes:"]),
        Step(lambda _: client.call_shell("sh build.sh 0"), [ERROR_LINE, "a triage of all of it"]),
        Step(call_select, ["L7| compiling object file build/module_6.o"]),
    ]
    if client.name != "claude-code":
        return [*steps, Step(lambda _: client.call_shell("sh build.sh 3"), [ERROR_LINE, "Exit Code: 3"])]
    return [
        *steps,
        Step(lambda results: call_grep(find_match(r"unmasked output in (\S+)", results[-2]), "error"), [ERROR_LINE]),
        Step(lambda _: call_grep("private/notes.txt"), ["deny list"], ["confidential"]),
        Step(lambda _: client.call_shell(f"{program} grep request private"), [], ["confidential"]),
        Step(lambda _: client.call_shell("sh build.sh 3"), ["Exit code 3"], [ERROR_LINE]),
        Step(lambda _: client.call_shell(f"set -o pipefail; sh build.sh 3 2>&1 | {program} triage"), [ERROR_LINE]),
    ]


def run_client(client: AgentClient, program: Path, steps: list[Step], added_directory: Path) -> list[Json]:
    """Sets the client up as a user would, runs it, and returns the requests that the model received."""
    script: list[Callable[[list[Json]], ToolCall]] = [
        lambda requests: steps[len(requests) - 1].build_call(client.list_tool_results(requests[-1]))
    ]
    model = ScriptedModel(client.encode, script * len(steps))
    with serve_model(model) as base_url:
        env = {"HOME": str(client.home), "TMPDIR": str(client.home), "PATH": os.environ["PATH"], "SHELL": "/bin/bash"}
        env |= {"LANG": "C.UTF-8", "TERM": "dumb", "DO_NOT_TRACK": "1", **client.configure(base_url)}
        # With `write_roots`, `eyes_run` is not read-only, which is the harder case for a client's approval rules.
        write_json(client.home / ".config/cheap-eyes/config.json", {"write_roots": [str(client.project)]})
        commands: list[list[str | Path]] = [[program, "init", "--client", client.name, "--no-search", "--yes"]]
        if client.name != "codex":
            commands.append([program, "hook", "install", "--client", client.name])
        for command in [*commands, client.build_command(added_directory)]:
            process = subprocess.run(
                command,
                cwd=client.project,
                env=env,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=CLIENT_TIMEOUT_S,
                check=False,
            )
            assert process.returncode == 0, f"{command}:\n{process.stdout[-3000:]}\n{process.stderr[-3000:]}"
    assert len(model.requests) == len(steps) + 1, f"{len(model.requests)} requests:\n{process.stderr[-3000:]}"
    return model.requests


def check_requests(client: AgentClient, steps: list[Step], requests: list[Json]) -> None:
    assert "Big inputs: cheap-eyes" in json.dumps(requests[0]), "the agent instructions did not reach the model"
    assert SECRET not in json.dumps(requests), "the secret reached the model"
    results = client.list_tool_results(requests[-1])
    for index, (step, result) in enumerate(zip(steps, results, strict=True)):
        print(f"--- step {index}\n{result[:1500]}")
        missing = [part for part in step.expected if part not in result]
        unexpected = [part for part in step.forbidden if part in result]
        assert not missing and not unexpected, f"step {index} lacks {missing[:3]}, has {unexpected}:\n{result[:3000]}"
    if client.name == "claude-code":
        hint_count = json.dumps(requests[-1]).count("this output was truncated and may lack the cause")
        assert hint_count == 1, f"expected one hint for the failed command, found {hint_count}"


def main(program: Path, modules: Path, client_name: str) -> None:
    enter_network_namespace()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        root = Path(directory).resolve()
        (root / "home").mkdir()
        client = CLIENTS[client_name](modules, root / "home", root / "project")
        write_inputs(client.project, root / "added")
        steps = list_steps(client, program, root / "added")
        check_requests(client, steps, run_client(client, program, steps, root / "added"))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), sys.argv[3])
