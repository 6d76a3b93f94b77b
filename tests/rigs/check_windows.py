"""The Windows build under Wine, looking at real Win32 windows. Every reply is searched for the canary password.

Usage: desktop.sh x11 /usr/bin/python3 -B check_windows.py PROGRAM.exe
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from rig import CANARY, RIGS, capture_output_text, start_process, wait_for_text

WINE = RIGS / "wine.sh"
PROGRAM = sys.argv[1]

with (
    tempfile.TemporaryDirectory() as temporary_directory,
    start_process(WINE, PROGRAM, "screen", "serve", "--allow-capture") as server,
):
    notes = Path(temporary_directory, "notes.exe")
    manager = Path(temporary_directory, "KeePass.exe")
    subprocess.run(["x86_64-w64-mingw32-gcc", "-o", notes, RIGS / "win32_window.c"], check=True)
    shutil.copy(notes, manager)

    with start_process(WINE, notes, "Trip plan", CANARY) as window:
        wait_for_text(lambda: server.get_summary(values=True), "app: notes\nwin: Trip plan\nfocus: Edit = Oslo")
        assert "Oslo" not in server.get_summary()
        window.send_line("button")
        wait_for_text(server.get_summary, 'focus: Button "Save"')
        window.send_line("hidden")
        wait_for_text(lambda: server.get_summary(values=True), 'focus: Edit "[password]" = [password]')
        wait_for_text(
            lambda: capture_output_text([WINE, PROGRAM, "screen", "--include-text"]), "win: Trip plan", "= [password]"
        )
        capture = server.send_request(op="region", x=50, y=50, w=400, h=200)
        assert (capture["w"], capture["h"]) == (200, 100), capture
        assert server.send_request(op="captures", prune=True, keep=0)["removed"] == 1

        with start_process(WINE, manager, "Bank of Nowhere", CANARY):
            assert wait_for_text(server.get_summary, "[blocked]") == "[blocked]"
            assert "blocked" in server.send_request(op="screen")["error"]
            assert "Nowhere" not in str(server.send_request(op="events"))
            with start_process(WINE, notes, "Inbox", CANARY):
                summary = wait_for_text(server.get_summary, "win: Inbox")
                assert summary.endswith("\nwins: Trip plan"), summary
print("wine: passed")
