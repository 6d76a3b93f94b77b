"""The time that the hook adds to a tool call: the whole process, against an empty Node.js script."""

import json
import statistics
from collections.abc import Iterator, Mapping
from pathlib import Path

from common import EYES, Command, Row, build_comparison_row, create_isolated_env, create_temporary_directory, run_once

RUN_COUNT = 50
OUTPUT_LINE = "compiling object file build/module.o ok\n"


def measure_median(command: Command, env: Mapping[str, str], event: Mapping[str, object], run_count: int) -> float:
    path = create_temporary_directory() / "event.json"
    seconds = []
    for session in range(run_count):
        path.write_text(json.dumps({"session_id": str(session), **event}))
        seconds.append(run_once(command, env, path).seconds)
    return statistics.median(seconds)


def build_event(name: str, tool: str, **members: object) -> dict[str, object]:
    return {"hook_event_name": name, "tool_name": tool, **members}


def run() -> Iterator[Row]:
    directory = create_temporary_directory()
    env = create_isolated_env(CLAUDE_PROJECT_DIR=str(directory))
    big_file = directory / "big.log"
    big_file.write_text(OUTPUT_LINE * 12_500 + "main.c:8:5: error: 'x' undeclared\n" + OUTPUT_LINE * 12_500)
    small_file = directory / "small.log"
    small_file.write_text(OUTPUT_LINE)
    output = OUTPUT_LINE * 725
    events = {
        "29 KB of output left unchanged, Claude Code": build_event(
            "PostToolUse", "Bash", tool_response={"stdout": output}
        ),
        "29 KB of output left unchanged, Gemini CLI": build_event(
            "AfterTool", "run_shell_command", tool_response={"llmContent": output, "returnDisplay": output}
        ),
        "A command that proceeds": build_event("PreToolUse", "Bash", tool_input={"command": "ls"}),
        "A small read that proceeds": build_event("PreToolUse", "Read", tool_input={"file_path": str(small_file)}),
        "A big read that is denied": build_event("PreToolUse", "Read", tool_input={"file_path": str(big_file)}),
    }
    node_seconds = measure_median(["node", "-e", ""], env, {}, 10)
    for case, event in events.items():
        yield build_comparison_row(
            case, measure_median([EYES, "hook"], env, event, RUN_COUNT), "empty Node", node_seconds
        )
    assert len(list(Path(env["CHEAP_EYES_STATE_DIR"], "hook").iterdir())) == RUN_COUNT, "each big read is denied"
    event = build_event("PostToolUse", "Bash", tool_response={"persistedOutputPath": str(big_file)})
    yield build_comparison_row(
        "Triage of 1 MB of output", measure_median([EYES, "hook"], env, event, 5), "empty Node", node_seconds
    )
