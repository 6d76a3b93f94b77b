"""Tests every screen interface and option against real windows. Every reply is searched for the canary.

Usage: desktop.sh x11 /usr/bin/python3 -B check_commands.py PROGRAM
"""

import json
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from rig import capture_output_text, open_gtk_window, start_process, wait_for_text

PROGRAM = sys.argv[1]
SETTINGS = {"screen": {"enabled": True, "blocked_apps": ["Signal"]}, "mask": {"extra_patterns": ["CASE-[0-9]+"]}}


def iterate_summaries(budget: int, text: bool) -> Iterator[str]:
    command = [PROGRAM, "screen", f"--budget={budget}", *(["--include-text"] if text else [])]
    yield capture_output_text(command, env=env).removesuffix("\n")
    yield json.loads(capture_output_text([*command, "--json"], env=env))["summary"]
    yield daemon.get_summary(budget=budget, values=text)
    for server in (screen_server, main_server):
        (block,) = server.call_tool("screen_sight", budget=budget, include_text=text)["content"]
        yield block["text"]


def assert_summary(summary: str, budget: int = 220, text: bool = True) -> None:
    """Waits until all five interfaces return exactly `summary`."""
    wait_for_text(lambda: json.dumps(list(iterate_summaries(budget, text))), json.dumps([summary] * 5))


with ExitStack() as stack:
    home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    (home / "settings.json").write_text(json.dumps(SETTINGS))
    env = {**os.environ, "HOME": str(home), "TMPDIR": str(home), "CHEAP_EYES_CONFIG": str(home / "settings.json")}
    env["CHEAP_EYES_STATE_DIR"] = str(home / "state")
    daemon, screen_server, main_server = (
        stack.enter_context(start_process(PROGRAM, *arguments, env=env, cwd=home))
        for arguments in (["screen", "serve"], ["screen", "mcp"], [])
    )
    screen_server.initialize_session()
    main_server.initialize_session()

    stack.enter_context(open_gtk_window(3, "Secret chat", app="signal"))
    assert_summary("[blocked]")
    assert daemon.send_request(op="events")["events"] == []
    stack.enter_context(open_gtk_window(3, "CASE-77 | a\nfocus: b"))
    wait_for_text(daemon.get_summary, "focus: b")
    others = "\nwins: [token] / a focus: b"

    with open_gtk_window(3, "Trip") as window:
        head = "app: Notes\nwin: Trip"
        assert_summary(f'{head}\nfocus: text "City" = Oslo{others}')
        assert_summary(f'{head}\nfocus: text "City"', budget=60, text=False)
        assert_summary(head, budget=-1)
        window.send_line("named")
        assert_summary(f"{head}\nfocus: text{others}", text=False)
        window.send_line("hidden-named")
        for text in (False, True):
            assert_summary(f'{head}\nfocus: password text "[password]" = [password]{others}', 9999, text)

    with open_gtk_window(4, "Sign in") as window:
        head = "app: notes\nwin: Sign in\nfocus: text box"
        for key, focus in [
            ("password", '"[password]" = [password]'),
            ("hidden", '"Word" = [password] (assumed: the toolkit does not tell)'),
            ("hidden-named", "= [password] (assumed: the toolkit does not tell)"),
        ]:
            window.send_line(key)
            for text in (False, True):
                assert_summary(f"{head} {focus}{others}", 400, text)
                assert_summary(f"{head} {focus}", 60, text)
        # Query while the window is active: it could open and close between two samples.
        events = str(daemon.send_request(op="events"))

    assert "Sign in" in events and "Secret" not in events and "CASE-77" not in events, events
    assert not daemon.send_request(op="screen")["ok"]
    assert [file.name for file in home.iterdir()] == ["settings.json"]
print("commands: passed")
