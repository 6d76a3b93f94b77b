"""Turns built programs into what a release publishes: archives, Claude Desktop bundles and npm packages.

    assemble.py PROGRAMS OUT

PROGRAMS has one directory per Rust target, which contains the binary. Missing targets are skipped.
"""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PACKAGING = Path(__file__).resolve().parent
ROOT = PACKAGING.parent
VERSION: str = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]["version"]


@dataclass
class Platform:
    target: str
    # The values of Node's `process.platform` and `process.arch`.
    os: str
    cpus: list[str]

    @property
    def program(self) -> str:
        return "cheap-eyes.exe" if self.os == "win32" else "cheap-eyes"

    @property
    def package(self) -> str:
        return f"cheap-eyes-{self.os}-{self.cpus[0]}"


PLATFORMS = [
    Platform("x86_64-unknown-linux-musl", "linux", ["x64"]),
    Platform("aarch64-unknown-linux-musl", "linux", ["arm64"]),
    Platform("x86_64-apple-darwin", "darwin", ["x64"]),
    Platform("aarch64-apple-darwin", "darwin", ["arm64"]),
    Platform("x86_64-pc-windows-msvc", "win32", ["x64", "arm64"]),
]


def load_manifest(name: str) -> dict[str, Any]:
    return {**json.loads((PACKAGING / name).read_text()), "version": VERSION}


def stage_program(directory: Path, program: Path, subdirectory: str = "") -> Path:
    (directory / subdirectory).mkdir(parents=True)
    shutil.copy(ROOT / "LICENSE", directory)
    # CI artifact transfer drops the execute bit.
    Path(shutil.copy(program, directory / subdirectory)).chmod(0o755)
    return directory


def write_archive(platform: Platform, directory: Path, output_directory: Path) -> None:
    archive_format = "zip" if platform.os == "win32" else "gztar"
    shutil.make_archive(
        str(output_directory / f"cheap-eyes-{VERSION}-{platform.target}"),
        archive_format,
        directory.parent,
        directory.name,
    )


def write_bundle(platform: Platform, directory: Path, output_directory: Path) -> None:
    """Writes one bundle per architecture, since a manifest distinguishes only operating systems."""
    manifest = load_manifest("mcpb/manifest.json")
    manifest["server"]["entry_point"] = f"server/{platform.program}"
    manifest["server"]["mcp_config"]["command"] = f"${{__dirname}}/server/{platform.program}"
    manifest["compatibility"]["platforms"] = [platform.os]
    (directory / "manifest.json").write_text(json.dumps(manifest, indent=2))
    shutil.move(
        shutil.make_archive(str(directory), "zip", directory),
        output_directory / f"cheap-eyes-{VERSION}-{platform.target}.mcpb",
    )


def write_npm_package(directory: Path, package: dict[str, Any], output_directory: Path) -> None:
    output_directory.mkdir(parents=True, exist_ok=True)
    # With trusted publishing, npm rejects a package that does not name the repository that built it.
    if repository := os.environ.get("GITHUB_REPOSITORY"):
        package = {**package, "repository": {"type": "git", "url": f"git+https://github.com/{repository}.git"}}
    (directory / "package.json").write_text(json.dumps(package, indent=2))
    subprocess.run(["npm", "pack", "--silent", "--pack-destination", output_directory], cwd=directory, check=True)


def assemble_release(programs: Path, output_directory: Path, work_directory: Path) -> None:
    platforms = [platform for platform in PLATFORMS if (programs / platform.target / platform.program).exists()]
    if not platforms:
        sys.exit(f"{programs} holds no program, such as {PLATFORMS[0].target}/{PLATFORMS[0].program}")
    downloads = output_directory / "downloads"
    downloads.mkdir(parents=True)
    for platform in platforms:
        program = programs / platform.target / platform.program
        staging_directory = work_directory / platform.target
        write_archive(platform, stage_program(staging_directory / f"cheap-eyes-{VERSION}", program), downloads)
        if platform.os != "linux":
            write_bundle(platform, stage_program(staging_directory / "bundle", program, "server"), downloads)
        package = {
            "name": platform.package,
            "version": VERSION,
            "description": f"The cheap-eyes program for {platform.target}; install the package cheap-eyes",
            "license": "MIT",
            "os": [platform.os],
            "cpu": platform.cpus,
            "preferUnplugged": True,
        }
        write_npm_package(
            stage_program(staging_directory / "npm", program), package, output_directory / "npm" / "platforms"
        )

    launcher = shutil.copytree(PACKAGING / "npm", work_directory / "launcher")
    for file in [ROOT / "LICENSE", ROOT / "README.md"]:
        shutil.copy(file, launcher)
    optional = {platform.package: VERSION for platform in platforms}
    write_npm_package(
        launcher, {**load_manifest("npm/package.json"), "optionalDependencies": optional}, output_directory / "npm"
    )

    checksums = [
        f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.name}\n" for file in sorted(downloads.iterdir())
    ]
    (downloads / "SHA256SUMS").write_text("".join(checksums))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as temporary_directory:
        assemble_release(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), Path(temporary_directory))
