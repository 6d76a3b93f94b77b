"""Real runs of build tools on tiny projects that print thousands of lines, passing or with one error.

Each project has three parts that print the same noise, and the error is in the first, the second or the third. The
outputs are kept between benchmark runs. Maven runs offline on Debian's packages `libmaven-compiler-plugin-java`,
`libmaven-resources-plugin-java`, `libsurefire-java` and `junit4`.
"""

import shutil
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from common import WORK, create_venv

RUNS = WORK / "failure-runs"
POSITIONS = ["start", "middle", "end"]
PARTS = range(len(POSITIONS))
NOISE_LINES = 1000


@dataclass
class Project:
    files: dict[str, str]
    command: str
    # The texts that make up the error block.
    expected: list[str]


def build_cargo_build(failing_part: int | None) -> Project:
    files = {"Cargo.toml": '[package]\nname = "demo"\nversion = "0.1.0"\nedition = "2024"\n[workspace]\n'}
    # The warnings and the denied lint come from one compiler pass, so they are reported in source order.
    source = "#![deny(unused_must_use)]\n"
    for part in PARTS:
        functions = [f"pub fn Step{part}x{index}() {{}}\n" for index in range(NOISE_LINES // 6)]
        if part == failing_part:
            functions.insert(part * len(functions) // 2, 'pub fn save() { std::fs::write("total", "1"); }\n')
        source += "".join(functions)
    files["src/lib.rs"] = source
    expected = ["error: unused `Result` that must be used", "--> src/lib.rs:", 'std::fs::write("total", "1")']
    return Project(files, "cargo build", expected)


def build_cargo_test(failing_part: int | None) -> Project:
    files = {"Cargo.toml": '[package]\nname = "demo"\nversion = "0.1.0"\nedition = "2024"\n[workspace]\n'}
    files["src/lib.rs"] = ""
    for part in PARTS:
        tests = [f"#[test] fn rejects_invalid_input_{index}() {{}}\n" for index in range(NOISE_LINES)]
        total = 41 if part == failing_part else 42
        tests.append(f'#[test] fn sums_cart() {{ assert_eq!({total}, 42, "cart total"); }}\n')
        files[f"tests/part{part}.rs"] = "".join(tests)
    expected = ["sums_cart", "panicked at tests/part", "cart total", "left: 41", "right: 42"]
    return Project(files, "cargo test --no-fail-fast", expected)


def build_pytest(failing_part: int | None) -> Project:
    files = {}
    for part in PARTS:
        files[f"test_part{part}.py"] = (
            "import pytest\n\n"
            f"@pytest.mark.parametrize('code', range({NOISE_LINES}))\n"
            "def test_handles_error(code):\n    print(f'request failed with error {code}, as intended')\n\n"
            f"def test_sums_cart():\n    total = {41 if part == failing_part else 42}\n    assert total == 42\n"
        )
    expected = ["test_sums_cart", "assert total == 42", "assert 41 == 42", ".py:9: AssertionError"]
    return Project(files, f"{create_venv('pytest', 'pytest')} -m pytest -v", expected)


def build_gcc(failing_part: int | None) -> Project:
    files = {"Makefile": "CFLAGS = -Wall -Werror=format\nall: part0.o part1.o part2.o\n"}
    for part in PARTS:
        functions = [f"void step{index}(void) {{ int error_{index}; }}\n" for index in range(NOISE_LINES // 4)]
        if part == failing_part:
            functions.insert(part * len(functions) // 2, "int sum_cart(void) { return subtotal + 1; }\n")
        files[f"part{part}.c"] = "".join(functions)
    return Project(files, "make -k", ["error: ", "undeclared", "return subtotal + 1;", "^~~~~~~~"])


def build_tsc(failing_part: int | None) -> Project:
    files: dict[str, str] = {}
    for part in PARTS:
        files |= {f"part{part}/error_{index}.ts": "export const code = 1;\n" for index in range(NOISE_LINES)}
        total = "'42'" if part == failing_part else "42"
        files[f"part{part}/cart.ts"] = f"export const total: number = {total};\n"
        files[f"part{part}/tsconfig.json"] = '{"compilerOptions": {"noEmit": true, "types": []}}'
    command = f"for part in part0 part1 part2; do {install_node_tool('tsc')} -p $part --listFiles; done"
    return Project(files, command, ["cart.ts(1,14): error TS2322: Type 'string' is not assignable to type 'number'."])


def build_vitest(failing_part: int | None) -> Project:
    files = {"package.json": '{"type": "module"}'}
    for part in PARTS:
        files[f"part{part}.test.js"] = (
            "import { expect, test } from 'vitest';\n"
            f"for (let code = 0; code < {NOISE_LINES}; code++) test(`throws an error for ${{code}}`, () => {{}});\n"
            f"test('sums the cart', () => expect({41 if part == failing_part else 42}).toBe(42));\n"
        )
    command = f"{install_node_tool('vitest')} run --reporter verbose --no-file-parallelism"
    return Project(files, command, ["sums the cart", "AssertionError: expected 41 to be 42", ".test.js:3:"])


def build_maven(failing_part: int | None) -> Project:
    versions = {"resources": "3.3.0", "compiler": "3.10.1", "surefire": "2.22.3"}
    plugins = "".join(
        f"<plugin><artifactId>maven-{name}-plugin</artifactId><version>{version}</version></plugin>"
        for name, version in versions.items()
    )
    files = {
        "pom.xml": "<project><modelVersion>4.0.0</modelVersion><groupId>demo</groupId><artifactId>demo</artifactId>"
        "<version>1</version><properties><maven.compiler.source>17</maven.compiler.source>"
        "<maven.compiler.target>17</maven.compiler.target></properties><dependencies><dependency>"
        "<groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>"
        f"<build><plugins>{plugins}</plugins></build></project>"
    }
    for part in PARTS:
        files[f"src/test/java/Part{part}Test.java"] = (
            f"public class Part{part}Test {{\n"
            f"  @org.junit.Test public void retries() {{ for (int i = 0; i < {NOISE_LINES}; i++) System.out.printf(\n"
            '    "%tT [main] %s request %d%n", new java.util.Date(), i % 50 == 0 ? "ERROR timed out:" : "INFO", i); }\n'
            "  @org.junit.Test public void sumsCart() {\n"
            f"    org.junit.Assert.assertEquals(42, {41 if part == failing_part else 42}); }}\n}}\n"
        )
    repository = RUNS / "maven-repository"
    if not repository.exists():
        # Maven writes into its repository. Links to packages that are not installed fail to copy, and are not needed.
        command = ["cp", "--recursive", "--dereference", "/usr/share/maven-repo", str(repository)]
        subprocess.run(command, stderr=subprocess.DEVNULL, check=False)
    options = f"--offline --batch-mode -Dmaven.repo.local={repository} -Dsurefire.runOrder=alphabetical"
    return Project(files, f"mvn {options} test", ["sumsCart", "expected:<42> but was:<41>", "Test.java:5"])


def install_node_tool(name: str) -> Path:
    program = RUNS / "node_modules" / ".bin" / name
    if not program.exists():
        subprocess.run(["npm", "install", "--silent", "--prefix", RUNS, "typescript", "vitest"], check=True)
    return program


BUILDERS: dict[str, Callable[[int | None], Project]] = {
    "cargo build": build_cargo_build,
    "cargo test": build_cargo_test,
    "pytest": build_pytest,
    "gcc": build_gcc,
    "tsc": build_tsc,
    "vitest": build_vitest,
    "Maven": build_maven,
}


def record_run(name: str, project: Project) -> Path:
    """Runs the project's command, unless an earlier benchmark did, and returns the file with its output."""
    output = RUNS / f"{name}.out"
    if not output.exists():
        directory = RUNS / name
        for relative_path, text in project.files.items():
            (directory / relative_path).parent.mkdir(parents=True, exist_ok=True)
            (directory / relative_path).write_text(text, encoding="utf-8")
        command = ["sh", "-c", f"({project.command}) 2>&1"]
        output.write_bytes(subprocess.run(command, cwd=directory, stdout=subprocess.PIPE, check=False).stdout)
        shutil.rmtree(directory)
    return output


def record_failing_runs(tool: str) -> Iterator[tuple[Path, list[str]]]:
    """The output of each failing run of `tool`, with the texts of its error block."""
    for part, position in enumerate(POSITIONS):
        project = BUILDERS[tool](part)
        yield record_run(f"{tool.replace(' ', '-')}-{position}", project), project.expected


def record_passing_run(tool: str) -> Path:
    return record_run(f"{tool.replace(' ', '-')}-pass", BUILDERS[tool](None))
