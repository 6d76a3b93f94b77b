"""Prints the functions of Python's standard library as JSON: for each file, `[qualified name, first line, last line]`."""

import ast
import json
import sysconfig
import warnings
from collections.abc import Iterator
from pathlib import Path

EXCLUDED_DIRECTORIES = {"site-packages", "dist-packages", "test", "tests", "idle_test"}


def list_functions(node: ast.AST, prefix: str) -> Iterator[tuple[str, int, int | None]]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef):
            yield prefix + child.name, min(part.lineno for part in [child, *child.decorator_list]), child.end_lineno
        is_scope = isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
        yield from list_functions(child, f"{prefix}{child.name}." if is_scope else prefix)


warnings.simplefilter("ignore")
root = Path(sysconfig.get_path("stdlib"))
paths = [path for path in root.rglob("*.py") if EXCLUDED_DIRECTORIES.isdisjoint(path.relative_to(root).parts)]
print(json.dumps({str(path): list(list_functions(ast.parse(path.read_bytes()), "")) for path in paths}))
