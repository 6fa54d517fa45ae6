"""`frazil.unroll`, `frazil.vectorize` and `frazil.inline`: the transformations, on live functions."""

import ast
import functools
import itertools
import linecache
from collections.abc import Callable
from types import CellType, CodeType, FunctionType
from typing import Any

from frazil import _engine, _live
from frazil._translate import TranslationError

Decorator = Callable[[Callable[..., Any]], Any]

_serial_numbers = itertools.count(1)


def unroll(variable: str, count: int) -> Decorator:
    """Repeat the body of the function's loops over `variable`, `count` times a lap.

    The result is a new function, whose `source` attribute is its text.
    """
    return _loop_decorator("unroll", variable, count)


def vectorize(variable: str, count: int) -> Decorator:
    """Run the function's loops over `variable` on `count` elements at a time.

    The result is a new function, whose `source` attribute is its text.
    """
    return _loop_decorator("vectorize", variable, count)


def inline(caller: Callable[..., Any], callee: Callable[..., Any]) -> Any:
    """Return a copy of `caller` with the body of `callee` in place of its calls, and its text as `source`."""
    outer, inner = _live.plain_function(caller, "inline"), _live.plain_function(callee, "inline")
    known = _live.surroundings(outer)
    name = next((name for name, value in known.items() if value is inner), inner.__name__)
    borrowed = _live.surroundings(inner)
    for free, value in borrowed.items():
        if known.get(free, value) is not value:
            reason = f"`{name}` cannot be inlined: `{free}` means something else in `{outer.__name__}`"
            raise TranslationError([(reason, None, None)])
    cells = {
        free: CellType(value)
        for free, value in borrowed.items()
        if value is not _live.UNBOUND
        and (inner.__globals__ is not outer.__globals__ or free not in outer.__globals__)
    }
    text = _live.definition(inner).text.replace(f"def {inner.__name__}(", f"def {name}(", 1)
    return _rewritten(outer, ["--inline", name], text, cells | _cells(inner))


def _loop_decorator(name: str, variable: str, count: int) -> Decorator:
    if not isinstance(variable, str) or not isinstance(count, int):
        raise TypeError(f'frazil.{name} takes a loop\'s variable and a count, as in @frazil.{name}("i", 4)')
    flags = [f"--{name}", f"{variable}:{count}"]
    return lambda function: _rewritten(_live.plain_function(function, name), flags, "", {})


def _cells(function: FunctionType) -> dict[str, CellType]:
    return dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))


def _rewritten(function: FunctionType, flags: list[str], context: str, cells: dict[str, CellType]) -> Any:
    own = _live.definition(function)
    imports = (_live.binding(name, value) for name, value in _live.surroundings(function).items())
    context += "".join(line.replace(" as ", ", ") for line in imports if line.startswith("from math"))
    text = "\n" * (own.line - 1) + own.text.rstrip() + "\n" + context
    options = ["--from", "python", "--to", "python", *flags]
    output, errors = _engine.translate([], [(function.__code__.co_filename, text)], options)
    if errors:
        raise TranslationError(errors)
    node = ast.parse(output).body[0]
    source = "".join(output.splitlines(keepends=True)[node.lineno - 1 : node.end_lineno])
    return _compiled(function, source, cells | _cells(function))


def _compiled(original: FunctionType, source: str, cells: dict[str, CellType]) -> FunctionType:
    """A function with this source, and the original's globals, cells, defaults and attributes."""
    filename = f"<{original.__name__}, transformed by frazil ({next(_serial_numbers)})>"
    # Only a nested function can use cells. The name of the function itself stays global unless it is one.
    own_name = "" if original.__name__ in cells else f"    global {original.__name__}\n"
    module = ast.parse(f"def outer({', '.join(cells)}):\n{own_name}    pass")
    assert isinstance(module.body[0], ast.FunctionDef)
    module.body[0].body[-1] = ast.parse(source).body[0]
    code = compile(module, filename, "exec")
    for name in ("outer", original.__code__.co_name):
        code = next(
            inner for inner in code.co_consts if isinstance(inner, CodeType) and inner.co_name == name
        )
    closure = tuple(cells[name] for name in code.co_freevars)
    function = FunctionType(code, original.__globals__, None, original.__defaults__, closure)
    function.__kwdefaults__ = original.__kwdefaults__
    functools.update_wrapper(function, original)
    # Tracebacks, and the next transformation, read the new source and not the original's.
    del function.__dict__["__wrapped__"]
    function.__dict__["source"] = source
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    return function
