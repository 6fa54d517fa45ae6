"""The source of notebook cells, which is in no file."""

import _ast
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import CodeType


def text_of(path: str) -> str | None:
    """Notebooks and doctests keep their source in `linecache`."""
    linecache = sys.modules.get("linecache")
    return (linecache and "".join(linecache.getlines(path))) or None


def compiles_to(text: str, code: "CodeType") -> bool:
    """IPython compiles each statement alone, which can give other bytecode than the whole text does."""
    path = code.co_filename
    module = compile(text, path, "exec", _ast.PyCF_ONLY_AST, dont_inherit=True)
    assert isinstance(module, _ast.Module)
    for statement in module.body:
        if code.co_firstlineno <= (statement.end_lineno or 0):
            return code in codes_in(compile(_ast.Module([statement], []), path, "exec", dont_inherit=True))
    return False


def codes_in(code: "CodeType") -> "Iterator[CodeType]":
    """The code itself, and all that is nested in it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, type(code)):
            yield from codes_in(constant)
