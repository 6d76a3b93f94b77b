"""Assembles a release around this program, and starts it from each package as its users would. Needs npm.

check_packages.py PROGRAM
"""

import json
import os
import platform
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from product import (
    EXPECTED_LINE,
    ROOT,
    assert_contains,
    check_stdio,
    enter_temporary_home,
    run_command,
    run_over_http,
    start_http_server,
)

ARCH = {"arm64": "aarch64"}.get(platform.machine(), platform.machine())
HOST = f"{ARCH}-apple-darwin" if sys.platform == "darwin" else f"{ARCH}-unknown-linux-musl"


def assemble_packages(program: Path, home: Path) -> None:
    """Packages a script that starts `program`, to avoid compressing the large binary several times."""
    for file in [f"{HOST}/cheap-eyes", "x86_64-pc-windows-msvc/cheap-eyes.exe"]:
        (home / "programs" / file).parent.mkdir(parents=True)
        (home / "programs" / file).write_text(f'#!/bin/sh\nexec "{program}" "$@"\n')
    run_command(sys.executable, ROOT / "packaging/assemble.py", "programs", "dist")


def check_npm(home: Path) -> None:
    (launcher,) = home.glob("dist/npm/*.tgz")
    (platform_package,) = home.glob(f"dist/npm/platforms/cheap-eyes-{sys.platform}-*")
    install = ["npm", "install", "--offline", "--silent", "--cache", "npm-cache", "--prefix", "project"]
    command = home / "project/node_modules/.bin/cheap-eyes"
    run_command(*install, launcher)
    without_platform_package = subprocess.run([command, "hook"], capture_output=True, text=True, check=False)
    assert without_platform_package.returncode == 1 and "optional dependencies" in without_platform_package.stderr, (
        without_platform_package
    )

    run_command(*install, platform_package)
    check_stdio("npx", "--offline", "--prefix", "project", "-y", "cheap-eyes", "logs")
    assert subprocess.run([command, "grep"], capture_output=True, check=False).returncode == 2
    with start_http_server([command, "serve", "--http", "logs"]) as (address, _):
        assert_contains(run_over_http(address + run_command(command, "token").split()[0]), EXPECTED_LINE)

    large_file = home / "logs/big.log"
    large_file.write_text("a line\n" * 9000)
    os.environ["CLAUDE_PROJECT_DIR"] = str(large_file.parent)
    read_event = json.dumps({"session_id": "s", "tool_name": "Read", "tool_input": {"file_path": str(large_file)}})
    assert_contains(run_command(command, "hook", stdin=read_event), '"deny"')


def check_bundle(home: Path) -> None:
    """Sets only the directories option: Claude Desktop passes the other options as unexpanded placeholders."""
    (bundle,) = home.glob("dist/downloads/*windows*.mcpb")
    zipfile.ZipFile(bundle).extractall("bundle")
    server = json.loads(Path("bundle/manifest.json").read_text())["server"]
    Path("bundle", server["entry_point"]).chmod(0o755)
    start = server["mcp_config"]
    arguments = [start["command"], *start["args"]]
    arguments = [
        argument.replace("${__dirname}", "bundle").replace("${user_config.folders}", "logs") for argument in arguments
    ]
    check_stdio("env", *[f"{name}={value}" for name, value in start["env"].items()], *arguments)


def check_image_entry_point(program: Path, home: Path) -> None:
    """Runs the Dockerfile's command and environment, with its directories relocated to `home`."""
    instructions = dict(
        re.findall(r"^(ENV|ENTRYPOINT|CMD) (.*)$", (ROOT / "packaging/docker/Dockerfile").read_text(), re.MULTILINE)
    )
    for directory in ["usr/local/bin", "data"]:
        (home / directory).mkdir(parents=True)
    (home / "usr/local/bin/cheap-eyes").symlink_to(program)
    shutil.copytree(home / "logs", home / "input")
    start = [
        "env",
        "-i",
        *instructions["ENV"].replace("=/", f"={home}/").split(),
        *json.loads(instructions["ENTRYPOINT"]),
    ]
    *arguments, flag, host = json.loads(instructions["CMD"])
    assert (flag, host) == ("--host", "0.0.0.0")
    with start_http_server([*start, *arguments]) as (address, _):
        assert_contains(run_over_http(address + run_command(*start, "token").split()[0]), EXPECTED_LINE)


def check_versions(program: Path) -> None:
    version = run_command(program, "--version").split()[1]
    for file in ["npm/package.json", "mcpb/manifest.json", "home-assistant/config.yaml"]:
        assert re.search(rf'\bversion"?: "{version}"', (ROOT / "packaging" / file).read_text()), f"{file}: {version}"


def main(program: Path) -> None:
    with enter_temporary_home() as home:
        assemble_packages(program, home)
        check_npm(home)
        check_bundle(home)
        check_image_entry_point(program, home)
        check_versions(program)


main(Path(sys.argv[1]).resolve())
