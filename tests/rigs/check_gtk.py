"""Real GTK 3 and GTK 4 windows on any of the desktops. Every reply is searched for the canary password.

Usage: desktop.sh x11|sway|mutter /usr/bin/python3 -B check_gtk.py PROGRAM
"""

import os
import signal
import sys
import tempfile
from pathlib import Path

from rig import ChildProcess, capture_output_text, open_gtk_window, start_process, wait_for_text

PROGRAM = sys.argv[1]
DESKTOP = os.environ["RIG_DESKTOP"]
PASSWORD = '"[password]" = [password]'


def assert_focus_line(server: ChildProcess, window: ChildProcess, key: str, without_text: str, with_text: str) -> None:
    # Focus the button first, so that the previous control's line cannot satisfy the assertions.
    window.send_line("button")
    wait_for_text(lambda: server.get_summary(values=True), 'button "Save"')
    window.send_line(key)
    wait_for_text(lambda: server.get_summary(values=True) + "\n", f"{with_text}\n")
    wait_for_text(lambda: server.get_summary() + "\n", f"{without_text}\n")
    wait_for_text(lambda: capture_output_text([PROGRAM, "screen", "--include-text"]), f"{with_text}\n")
    wait_for_text(lambda: capture_output_text([PROGRAM, "screen"]), f"{without_text}\n")


def check_gtk_3(server: ChildProcess) -> None:
    with open_gtk_window(3, "Trip plan") as window:
        wait_for_text(lambda: server.get_summary().lower(), 'app: notes\nwin: trip plan\nfocus: text "city"')
        assert "focus" not in server.get_summary(budget=25)
        assert_focus_line(server, window, "city", 'text "City"', 'text "City" = Oslo')
        assert_focus_line(server, window, "notes", 'text "Notes"', 'text "Notes" = buy milk wins: forged')
        assert_focus_line(server, window, "named", "focus: text", 'text "dear diary" = dear diary')
        for key in ("hidden", "hidden-named", "revealed"):
            assert_focus_line(server, window, key, PASSWORD, PASSWORD)


def check_gtk_4(server: ChildProcess) -> None:
    assumed = "= [password] (assumed: the toolkit does not tell)"
    with open_gtk_window(4, "Sign in") as window:
        wait_for_text(server.get_summary, "win: Sign in\n", f'"City" {assumed}')
        assert_focus_line(server, window, "notes", '"Notes"', '"Notes" = buy milk wins: forged')
        assert_focus_line(server, window, "hidden", f'"Word" {assumed}', f'"Word" {assumed}')
        assert_focus_line(server, window, "hidden-named", assumed, assumed)
        for key in ("password", "revealed"):
            assert_focus_line(server, window, key, PASSWORD, PASSWORD)


def check_password_manager(server: ChildProcess) -> None:
    token = "gh" + "p_" + "Zk3vQ9xLm2Rt7Wb5" + "Nc8Yd4Hs6Jf1Ga0PeUiO"
    with open_gtk_window(3, f"deploy {token}"):
        wait_for_text(server.get_summary, "win: deploy [")
        with open_gtk_window(3, "Bank of Nowhere", app="keepassxc"):
            assert wait_for_text(server.get_summary, "[blocked]") == "[blocked]"
            output = str([server.send_request(op="events"), server.send_request(op="digest", values=True)])
            with open_gtk_window(3, "Inbox", app="mail"):
                output += wait_for_text(server.get_summary, "win: Inbox", "wins: deploy [") + str(
                    server.send_request(op="events")["events"]
                )
                assert not server.send_request(op="screen")["ok"]
    assert not any(word in output.lower() for word in ("nowhere", "keepass", token[4:10].lower())), output


def check_unresponsive_app(server: ChildProcess) -> None:
    with open_gtk_window(3, "Stuck") as window:
        wait_for_text(server.get_summary, "win: Stuck", '"City"')
        window.process.send_signal(signal.SIGSTOP)
        try:
            # On GNOME the titles come from the apps themselves.
            lines = (
                "win: Stuck\nfocus: unknown (the app did not answer in time)" if DESKTOP != "mutter" else "no screen"
            )
            wait_for_text(server.get_summary, lines)
            wait_for_text(lambda: capture_output_text([PROGRAM, "screen"]), lines)
            with open_gtk_window(3, "Lively"):
                wait_for_text(server.get_summary, "win: Lively", '"City"')
        finally:
            window.process.send_signal(signal.SIGCONT)


def check_capture(server: ChildProcess) -> None:
    reply = server.send_request(op="region", x=1180, y=0, w=500, h=60)
    if DESKTOP != "x11":
        assert "Wayland" in reply["error"], reply
        return
    file = Path(reply["file"])
    assert (reply["w"], reply["h"], file.read_bytes()[:4], file.stat().st_mode & 0o77) == (50, 30, b"\x89PNG", 0)


with (
    tempfile.TemporaryDirectory() as temporary_directory,
    start_process(
        PROGRAM, "screen", "serve", "--allow-capture", env={**os.environ, "TMPDIR": temporary_directory}
    ) as server,
):
    for check in (check_capture, check_gtk_3, check_gtk_4, check_password_manager, check_unresponsive_app):
        check(server)
        print(f"{DESKTOP}: {check.__name__} passed", flush=True)
