"""Runs real jobs through a program that was built or installed some other way. The arguments start it:

    check_program.py tests/rigs/wine.sh target/x86_64-pc-windows-gnu/debug/cheap-eyes.exe      after build_windows.sh
    check_program.py qemu-aarch64 target/aarch64-unknown-linux-musl/debug/cheap-eyes           after build_aarch64.sh

With RIG_MOCK set to an eyes-mock program for this machine, a model job runs too.
"""

import gzip
import json
import lzma
import os
import shutil
import subprocess
import sys
from pathlib import Path

from product import (
    EXPECTED_LINE,
    LOG,
    ROOT,
    TASK,
    Command,
    assert_contains,
    check_stdio,
    enter_temporary_home,
    run_command,
    run_over_http,
    start_http_server,
)


def check_jobs(program: Command) -> None:
    Path("logs/größe 字.log.xz").write_bytes(lzma.compress(LOG.encode()))
    reply = run_command(*program, "grep", "ERROR", "logs/*")
    assert_contains(reply, f"app.log:{EXPECTED_LINE}", f"größe 字.log.xz:{EXPECTED_LINE}", "password=[token]")
    assert_contains(run_command(*program, "result", reply.split()[2]), EXPECTED_LINE)
    assert_contains(
        run_command(*program, "run", TASK, "logs/app.log", "--since", "2027-01-02T08:14", "--tz", "Asia/Tokyo"),
        EXPECTED_LINE,
    )
    assert_contains(run_command(*program, "grep", "ERROR", "-", stdin=LOG), EXPECTED_LINE)


def check_documents(program: Command) -> None:
    compressed = ROOT / "crates/eyes-formats/tests/fixtures/report.docx.gz"
    Path("report.docx").write_bytes(gzip.decompress(compressed.read_bytes()))
    shutil.copy(ROOT / "crates/eyes-formats/src/pdf/tests/owner-password.pdf", "page.pdf")
    assert_contains(run_command(*program, "grep", ".", "report.docx"), "L1| ", "(footnotes)| ")
    assert_contains(run_command(*program, "grep", ".", "page.pdf"), "L1 (p.1)| ")


def check_servers(program: Command) -> None:
    check_stdio(*program, "logs")
    # Wine does not turn the signal that stops the server into one that a Windows program can catch.
    with start_http_server([*program, "serve", "--http", "logs"], stops_cleanly=not is_windows(program)) as (
        address,
        _,
    ):
        assert_contains(run_over_http(address + run_command(*program, "token").split()[0]), EXPECTED_LINE)


def check_setup(program: Command) -> None:
    Path("logs/big.log").write_text(LOG * 500)
    run_command(*program, "set", "read_roots", "logs")
    assert_contains(run_command(*program, "hook", "install", "--project"), "Read|Bash")
    read_event = json.dumps({"session_id": "s", "tool_name": "Read", "tool_input": {"file_path": "logs/big.log"}})
    assert_contains(run_command(*program, "hook", stdin=read_event), '"deny"')
    assert run_command(*program, "hook", stdin=read_event) == ""


def check_model(program: Command, mock: Path) -> None:
    command: Command = [mock, "serve", "--flavor", "ollama", "--point", "ERROR", "--rough-tokens"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            url = server.stdout.readline().strip()
            # This mock only points at errors, so it fails the probe and must be configured explicitly.
            setup = run_command(*program, "init", "--client", "other", "--server", url, "--yes")
            assert_contains(setup, "failed the probe")
            run_command(*program, "set", "models.local", "mock/reader")
            run_command(*program, "set", "models.local.base_url", url)
            run_command(*program, "set", "defaults.extract", "local")
            assert_contains(
                run_command(*program, "run", TASK, "logs/app.log"), "alias local", "refs ok 1", EXPECTED_LINE
            )
        finally:
            server.kill()


def is_windows(program: Command) -> bool:
    return str(program[-1]).endswith(".exe")


def main() -> None:
    program = [Path(argument).resolve() if "/" in argument else argument for argument in sys.argv[1:]]
    mock = Path(os.environ["RIG_MOCK"]).resolve() if "RIG_MOCK" in os.environ else None
    with enter_temporary_home():
        check_jobs(program)
        if str(program[0]).startswith("qemu"):
            print("no documents: their decoder is a child process, which qemu's user mode cannot start")
        else:
            check_documents(program)
        check_servers(program)
        check_setup(program)
        if mock:
            check_model(program, mock)
    print("passed, with a model job" if mock else "passed, without a model job")


main()
