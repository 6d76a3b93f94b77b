"""Counts the calls and bytes that an agent spends on each job, with a shell or with cheap-eyes.

Give two agents the same jobs and a copy each of the data. One may run only `shell`, and the other only `list` and `call`:

    trial.py DATA_DIRECTORY shell 3 'grep -c ERROR app.log'
    trial.py DATA_DIRECTORY list
    trial.py DATA_DIRECTORY call 3 eyes_run '{"files": ["app.log"], "mode": "triage"}'
    trial.py DATA_DIRECTORY report

The calls and the server's state are kept in DATA_DIRECTORY.trial.
"""

import argparse
import json
import os
import subprocess
from collections import Counter
from pathlib import Path
from typing import Any

from common import EYES

# Agent clients cut a command's output at about this size.
MAX_SHELL_BYTES = 30_000


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data_directory", type=Path)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("list", help="print the server's instructions and tools")
    commands.add_parser("report", help="print the calls and bytes of each job")
    shell = commands.add_parser("shell", help="run a shell command")
    shell.add_argument("job", type=int)
    shell.add_argument("script")
    call = commands.add_parser("call", help="call an MCP tool")
    call.add_argument("job", type=int)
    call.add_argument("tool")
    call.add_argument("arguments", type=json.loads)
    return parser.parse_args()


def send_request(data_directory: Path, home: Path, method: str, params: dict[str, Any]) -> tuple[str, Any]:
    """Starts a server, and returns its instructions and the result of one request."""
    client = {"name": "trial", "version": "1"}
    start = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
    messages: list[dict[str, Any]] = [
        {"id": 1, "method": "initialize", "params": start},
        {"method": "notifications/initialized"},
        {"id": 2, "method": method, "params": params},
    ]
    environment = {"PATH": os.environ["PATH"], "HOME": str(home)}
    pipe = subprocess.PIPE
    with subprocess.Popen([EYES], cwd=data_directory, env=environment, stdin=pipe, stdout=pipe, text=True) as server:
        assert server.stdout
        results = []
        for message in messages:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            if "id" in message:
                results.append(json.loads(server.stdout.readline())["result"])
    return results[0]["instructions"], results[1]


def run_shell(data_directory: Path, script: str) -> str:
    command = ["bash", "-c", script]
    process = subprocess.run(command, cwd=data_directory, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    return process.stdout[:MAX_SHELL_BYTES].decode(errors="replace")


def record_call(call_log: Path, job: int, output: str) -> None:
    print(output)
    with call_log.open("a") as log:
        print(json.dumps({"job": job, "bytes": len(output.encode())}), file=log)


def print_report(call_log: Path) -> None:
    call_counts: Counter[int] = Counter()
    byte_counts: Counter[int] = Counter()
    for call in map(json.loads, call_log.read_text().splitlines()):
        call_counts[call["job"]] += 1
        byte_counts[call["job"]] += call["bytes"]
    print("| Job | Calls | Bytes |\n|---|---|---|")
    for job in sorted(call_counts):
        print(f"| {job} | {call_counts[job]} | {byte_counts[job]:,} |")
    print(f"| All | {call_counts.total()} | {byte_counts.total():,} |")


def main() -> None:
    options = parse_arguments()
    data_directory = options.data_directory.resolve()
    home = data_directory.with_name(f"{data_directory.name}.trial")
    home.mkdir(exist_ok=True)
    call_log = home / "calls.jsonl"
    if options.command == "shell":
        record_call(call_log, options.job, run_shell(data_directory, options.script))
    elif options.command == "call":
        params = {"name": options.tool, "arguments": options.arguments}
        _, result = send_request(data_directory, home, "tools/call", params)
        record_call(call_log, options.job, result["content"][0]["text"])
    elif options.command == "list":
        instructions, tools = send_request(data_directory, home, "tools/list", {})
        print(instructions, json.dumps(tools), sep="\n")
    else:
        print_report(call_log)


if __name__ == "__main__":
    main()
