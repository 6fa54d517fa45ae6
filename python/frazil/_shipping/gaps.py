"""The lines and branches of the hot code that a profiled run did not reach."""

import ast
import os
from collections.abc import Iterator
from typing import NamedTuple

# These have no instructions of their own.
_SILENT = (ast.Pass, ast.Global, ast.Nonlocal, ast.Try, ast.TryStar)


class Gap(NamedTuple):
    first: int
    last: int
    what: str

    def show(self, path: str, text: str) -> str:
        lines = str(self.first) if self.first == self.last else f"{self.first}-{self.last}"
        excerpt = text.split("\n")[self.first - 1].strip()
        return f"  {os.path.relpath(path)}:{lines}: {self.what}: {excerpt}"


def find(tree: ast.Module, hot_lines: set[int], steps: set[tuple[int, int]]) -> list[Gap]:
    """`steps` go from one line to the next. Line 0 is anywhere outside the function."""
    reached = {line for _, line in steps}
    gaps: list[Gap] = []

    def search(block: list[ast.stmt]) -> None:
        for statement in block:
            is_hot = statement.lineno in hot_lines and _has_code(statement)
            if is_hot and reached.isdisjoint(_lines(statement)):
                gaps.append(Gap(statement.lineno, _lines(block[-1])[-1], "not reached"))
                return
            if is_hot and isinstance(statement, ast.If):
                gaps.extend(_untaken_branch(statement, steps))
            for inner in _blocks(statement):
                search(inner)

    search(tree.body)
    return sorted(gaps)


def _lines(node: ast.stmt | ast.expr) -> range:
    return range(node.lineno, (node.end_lineno or node.lineno) + 1)


def _has_code(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.AnnAssign):
        return statement.value is not None
    is_constant = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return not is_constant and not isinstance(statement, _SILENT)


def _blocks(statement: ast.stmt) -> Iterator[list[ast.stmt]]:
    for name in ("body", "orelse", "finalbody"):
        yield getattr(statement, name, [])
    for part in (*getattr(statement, "handlers", []), *getattr(statement, "cases", [])):
        yield part.body


def _untaken_branch(statement: ast.If, steps: set[tuple[int, int]]) -> list[Gap]:
    """An `if` with an `else`, or one that was never true, shows as lines that were not reached."""
    test = range(statement.lineno, _lines(statement.test)[-1] + 1)
    if statement.orelse or statement.body[0].lineno in test:
        return []
    was_false = any(origin in test and target not in _lines(statement) for origin, target in steps)
    return [] if was_false else [Gap(statement.lineno, statement.lineno, "never false")]
