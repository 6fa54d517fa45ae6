"""The source of a live function, with what it takes from the module around it."""

import ast
import builtins
import inspect
import math
import sys
from types import FunctionType, ModuleType
from typing import NamedTuple


class Definition(NamedTuple):
    """The text of a function or a class, without frazil's decorators, and the line on which it starts."""

    text: str
    line: int


def plain_function(function: object, user: str) -> FunctionType:
    if not isinstance(function, FunctionType) or function.__name__ == "<lambda>":
        raise TypeError(f"frazil.{user} takes a function made by def, not {function!r}")
    return function


def definition(live: FunctionType | type) -> Definition:
    try:
        lines, first = inspect.getsourcelines(live.__code__ if isinstance(live, FunctionType) else live)
    except (OSError, TypeError):
        raise OSError(f"the source of {live.__name__} cannot be found: define it in a file") from None
    margin = lines[0][: len(lines[0]) - len(lines[0].lstrip())]
    text = "".join(line.removeprefix(margin) for line in lines)
    skipped = ast.parse(text).body[0].lineno - 1 if isinstance(live, FunctionType) else 0
    return Definition("".join(text.splitlines(keepends=True)[skipped:]), first + skipped)


def surroundings(live: FunctionType | type) -> dict[str, object]:
    """The global and enclosed names that a function or a class mentions, with their values."""
    if isinstance(live, FunctionType):
        namespace = dict(live.__globals__)
        for name, cell in zip(live.__code__.co_freevars, live.__closure__ or (), strict=True):
            try:
                namespace[name] = cell.cell_contents
            except ValueError:
                namespace.pop(name, None)
        own = {*live.__code__.co_varnames, *live.__code__.co_cellvars}
    else:
        namespace, own = vars(sys.modules[live.__module__]), set()
    names = [node.id for node in ast.walk(ast.parse(definition(live).text)) if isinstance(node, ast.Name)]
    wanted = [
        name for name in names if name not in own and (name in namespace or not hasattr(builtins, name))
    ]
    return {name: namespace.get(name, UNBOUND) for name in wanted}


UNBOUND = object()
LIBRARIES = {"builtins", "collections", "dataclasses", "frazil", "math", "numpy", "random", "time", "typing"}


def binding(name: str, value: object) -> str:
    """A statement that gives a name a constant, a module or something from a library. It may be empty."""
    if isinstance(value, ModuleType):
        return f"import {value.__name__} as {name}\n"
    if type(value).__module__ == "numpy" and getattr(value, "shape", None) == ():
        return f"import numpy\n{name} = numpy.{type(value).__name__}({value})\n"
    if isinstance(value, float) and not math.isfinite(value):
        return f"{name} = float('{value}')\n"
    if isinstance(value, bool | int | float | complex | str | tuple):
        return f"{name} = {value!r}\n"
    library = (getattr(value, "__module__", None) or type(value).__module__).split(".")[0]
    if library in LIBRARIES and hasattr(value, "__name__"):
        if hasattr(value, "__args__") and name != value.__name__ and name != "NDArray":
            return f"{name} = {value!r}\n"
        return f"from {library} import {'NDArray' if name == 'NDArray' else value.__name__} as {name}\n"
    return ""


def module_text(function: FunctionType, own: Definition) -> tuple[str, bool]:
    """A module with the function and all that it uses, and whether every name was found.

    The definitions keep their lines where they can, so that errors point into the user's file.
    """
    definitions, bindings = [own], []
    seen: set[str] = {function.__name__}
    pending: list[FunctionType | type] = [function]
    is_complete = True
    while pending:
        for name, value in surroundings(pending.pop()).items():
            if name in seen:
                continue
            seen.add(name)
            is_complete &= value is not UNBOUND
            value = getattr(value, "python_function", value)
            if statement := binding(name, value):
                bindings.append(statement)
            elif isinstance(value, FunctionType | type):
                text, line = definition(value)
                definitions.append(Definition(text.replace(f" {value.__name__}(", f" {name}(", 1), line))
                pending.append(value)
    text = ""
    for piece in sorted(definitions, key=lambda piece: piece.line):
        text += "\n" * (piece.line - 1 - text.count("\n")) + piece.text.rstrip() + "\n"
    return text + "".join(bindings), is_complete
