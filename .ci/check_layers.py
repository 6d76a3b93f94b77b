"""Fails if the top-level modules of any crate import each other in a cycle.

An import is a `crate::` path, or a `super::` path that leaves its top-level module. A name that the crate root
re-exports counts as an import of the module that defines it. Test modules are not checked.
"""

import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
COMMENT_OR_STRING = re.compile(r'//[^\n]*|\'\\?"\'|r(#*)".*?"\1|"(?:\\.|[^"\\])*"', re.DOTALL)
TEST_MODULE = re.compile(r"^#\[cfg\(test\)\]\nmod \w+ \{.*?^\}", re.DOTALL | re.MULTILINE)
PATH_PREFIX = re.compile(r"\b(crate::|(?:super::)+)")
RE_EXPORT = re.compile(r"^(?:pub(?:\(crate\))? )?use (?:crate::)?(\w+)::([^;]+);", re.MULTILINE)


def read_code(path: Path) -> str:
    """Returns the source text without comments, string literals and inline test modules."""
    return TEST_MODULE.sub("", COMMENT_OR_STRING.sub("", path.read_text()))


def parse_first_segments(code: str, start: int) -> Iterator[str]:
    """Yields the first segment of the path at `start`, or of each path in the braced list at `start`."""
    depth = 0
    is_first_segment = True
    for token in re.compile(r"\w+|\S").finditer(code, start):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if depth <= 1 and token[0] in "{,":
            is_first_segment = True
        elif is_first_segment:
            is_first_segment = False
            yield token[0]
        if depth == 0:
            return


def build_graph(source_directory: Path) -> dict[str, set[str]]:
    """Maps each top-level module to the other top-level modules that it imports."""
    files = [path.relative_to(source_directory) for path in source_directory.rglob("*.rs")]
    roots = [path for path in files if str(path) in ("lib.rs", "main.rs")]
    files = [path for path in files if path not in roots and "tests" not in path.with_suffix("").parts]
    graph: dict[str, set[str]] = {path.with_suffix("").parts[0]: set() for path in files}
    defining_modules = {module: module for module in graph}
    for root in roots:
        for module, names in RE_EXPORT.findall(read_code(source_directory / root)):
            if module in graph:
                defining_modules |= {name: module for name in re.findall(r"\w+", names) if name not in graph}
    for path in files:
        module_path = [part for part in path.with_suffix("").parts if part != "mod"]
        code = read_code(source_directory / path)
        for prefix in PATH_PREFIX.finditer(code):
            if prefix[1] == "crate::" or prefix[1].count("super") == len(module_path):
                names = parse_first_segments(code, prefix.end())
                graph[module_path[0]] |= {defining_modules[name] for name in names if name in defining_modules}
        graph[module_path[0]].discard(module_path[0])
    return graph


def main() -> int:
    cycle_count = 0
    for source_directory in [ROOT / "src", *sorted(ROOT.glob("crates/*/src"))]:
        try:
            graphlib.TopologicalSorter(build_graph(source_directory)).prepare()
        except graphlib.CycleError as error:
            cycle_count += 1
            print(f"{source_directory.relative_to(ROOT)}: import cycle: {' -> '.join(reversed(error.args[1]))}")
    return int(cycle_count > 0)


if __name__ == "__main__":
    sys.exit(main())
