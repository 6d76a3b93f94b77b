"""The screen summary on X11: warm, cold, memory, idle CPU and tokens. Needs the x11 rig's packages and xdotool."""

import importlib
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

from common import EYES, ROOT, Row, build_comparison_row, format_ms, measure

RIGS = ROOT / "tests" / "rigs"
# dsh-whale-eyes runs on Windows alone, so its figures are its author's, not from this run.
ORIGINAL = "dsh-whale-eyes, as published:"
IDLE_SECONDS = 10
DESKTOP = [
    ("thunderbird", "Inbox - Mozilla Thunderbird"),
    ("terminal", "ana@laptop: ~/src/gateway"),
    ("files", "Downloads"),
    ("firefox", "Train times from Oslo to Bergen — Mozilla Firefox"),
]


def run() -> Iterator[Row]:
    rows = subprocess.check_output([RIGS / "desktop.sh", "x11", sys.executable, __file__], text=True)
    return (Row(**json.loads(row)) for row in rows.splitlines())


def measure_median_seconds(action: Callable[[], object], runs: int = 300) -> float:
    def measure_once() -> float:
        start = time.perf_counter()
        action()
        return time.perf_counter() - start

    return statistics.median(measure_once() for _ in range(runs))


def read_cpu_seconds(pid: int) -> float:
    return sum(int(task.read_text().split()[0]) for task in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def read_peak_mb(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


def measure_on_desktop() -> Iterator[Row]:
    sys.path.append(str(RIGS))
    rig = importlib.import_module("rig")
    with ExitStack() as stack:
        server = stack.enter_context(rig.start_process(EYES, "screen", "mcp"))
        server.initialize_session()

        def read_summary() -> str:
            return str(server.call_tool("screen_sight")["content"][0]["text"])

        def open_window(version: int, app: str, title: str) -> object:
            window = stack.enter_context(rig.open_gtk_window(version, title, app))
            rig.wait_for_text(read_summary, f"win: {title}", '"City"')
            return window

        for app, title in DESKTOP:
            open_window(3, app, title)
        tokens = json.loads(rig.capture_output_text([EYES, "screen", "--json"]))["tokens"]
        yield Row("tokens, four windows (upper estimate)", str(tokens), "a 1280×800 screenshot 1,365")
        yield Row(
            "warm summary through MCP, GTK 3",
            format_ms(measure_median_seconds(read_summary)),
            f"{ORIGINAL} 13 to 27 ms",
        )

        cold = measure([EYES, "screen"], 40, lambda: os.environ)
        title_alone = measure([EYES, "screen", "--budget", "25"], 40, lambda: os.environ)
        xdotool = measure(["xdotool", "getactivewindow", "getwindowname"], 40, lambda: os.environ)
        yield Row("cold summary, whole command, GTK 3", format_ms(cold.seconds), f"{ORIGINAL} 465 ms")
        yield build_comparison_row(
            "cold, app and title alone", title_alone.seconds, "xdotool (title alone)", xdotool.seconds
        )

        open_window(4, "settings", "Settings")
        yield Row("warm summary through MCP, GTK 4", format_ms(measure_median_seconds(read_summary)))
        yield Row(
            "cold summary, whole command, GTK 4", format_ms(measure([EYES, "screen"], 40, lambda: os.environ).seconds)
        )

        pid = server.process.pid
        yield Row("peak memory of `screen mcp`", f"{read_peak_mb(pid):.1f} MB", f"{ORIGINAL} 107 MB")
        before = read_cpu_seconds(pid)
        time.sleep(IDLE_SECONDS)
        share = max(read_cpu_seconds(pid) - before, 0) / IDLE_SECONDS
        yield Row("idle CPU of `screen mcp`", f"{share:.3%} of a core", f"{ORIGINAL} 0.24%")


if __name__ == "__main__":
    for row in measure_on_desktop():
        print(json.dumps(asdict(row)))
