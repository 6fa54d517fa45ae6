"""Compiles one of the user's functions again for the sandbox, so that it cannot run for long or complain."""

import _ast as ast

from frazil._instrument import CompilerWarnings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import CodeType
    from typing import Any

# Built-ins that the code needs, under names that no program can hide. Each lap and each call calls the first.
BURN, ERROR = "frazil burn", "frazil error"
_POSITION: "Any" = {"lineno": 1, "col_offset": 0}
_NAMES = {ast.GeneratorExp: "<genexpr>", ast.Lambda: "<lambda>"}


def parse(text: str) -> ast.AST:
    with CompilerWarnings("ignore"):
        return compile(text, "<frazil sandbox>", "exec", ast.PyCF_ONLY_AST, dont_inherit=True)


def recompile(code: "CodeType", module: ast.AST) -> "CodeType":
    """Return code with the same source, whose free variables have become globals."""
    definition: Any = next(node for node in _walk(module) if _defines(node, code))
    for node in list(_walk(definition)):
        _add_fuel(node)
    statement = definition if isinstance(definition, ast.stmt) else ast.Expr(definition, **_POSITION)
    with CompilerWarnings("ignore"):
        outer = compile(ast.Module([statement], []), "<frazil sandbox>", "exec", dont_inherit=True)
    return next(one for one in outer.co_consts if getattr(one, "co_name", None) == code.co_name)  # type: ignore[no-any-return]


def _walk(node: "Any") -> "Iterator[Any]":
    pending = [node]
    while pending:
        node = pending.pop()
        if isinstance(node, list):
            pending += reversed(node)
        elif isinstance(node, ast.AST):
            yield node
            pending += (getattr(node, field, None) for field in reversed(node._fields))


def _defines(node: "Any", code: "CodeType") -> bool:
    if isinstance(node, ast.FunctionDef):
        line = node.decorator_list[0].lineno if node.decorator_list else node.lineno
        return (node.name, line) == (code.co_name, code.co_firstlineno)
    return (_NAMES.get(type(node)), vars(node).get("lineno")) == (code.co_name, code.co_firstlineno)


def _name(name: str) -> ast.Name:
    return ast.Name(name, ast.Load(), **_POSITION)


def _add_fuel(node: ast.AST) -> None:
    burn = ast.Call(_name(BURN), [], [], **_POSITION)
    if isinstance(node, ast.comprehension):
        node.ifs.insert(0, burn)
    elif isinstance(node, ast.For | ast.While | ast.FunctionDef):
        node.body.insert(0, ast.Expr(burn, **_POSITION))
    elif isinstance(node, ast.ExceptHandler) and node.type is None:
        node.type = _name(ERROR)
    if isinstance(node, ast.FunctionDef) and any(
        isinstance(one, ast.Yield | ast.YieldFrom) for one in _walk(node)
    ):
        # CPython would print an error that came while it closed the generator.
        handler = ast.ExceptHandler(_name(ERROR), None, [ast.Pass(**_POSITION)], **_POSITION)
        node.body = [ast.Try(node.body, [handler], [], [], **_POSITION)]
