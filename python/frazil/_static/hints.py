"""Annotations. A hint adds to what is unknown and takes nothing away, so a wrong one causes no finding."""

from __future__ import annotations

import ast
from collections import Counter, OrderedDict, defaultdict, deque

from frazil._static import arrays, calls, containers, expressions, library
from frazil._static.frames import Arguments, Frame
from frazil._static.values import (
    ANY,
    NEVER,
    NONE,
    UNKNOWN,
    Array,
    Atom,
    Class,
    Instance,
    Library,
    Plain,
    Value,
    join,
    known_int,
    union,
)

_SCALARS = (bool, int, float, complex, str, bytes, bytearray, range)
_CONTAINERS = (list, tuple, set, frozenset, deque, dict, defaultdict, OrderedDict, Counter)
# An array whose hint gives no rank is taken to have one of these.
_USUAL_RANKS = (1, 2)


def refine(frame: Frame, value: Value, annotation: ast.expr | None) -> Value:
    return join(value, evaluate(frame, annotation)) if annotation and UNKNOWN in value else value


def evaluate(frame: Frame, node: ast.expr) -> Value:
    """The values that the annotation allows."""
    outer, frame.here = frame.here, node
    with frame.setting("is_shielded"):
        value = _evaluate(frame, node)
    frame.here = outer
    return value


def _evaluate(frame: Frame, node: ast.expr) -> Value:
    match node:
        case ast.Constant(None):
            return NONE
        case ast.Constant(str(text)):
            return evaluate(frame, frame.once("quoted", lambda: _parse(text, node)))
        case ast.BinOp(left, ast.BitOr(), right):
            return join(evaluate(frame, left), evaluate(frame, right))
        case ast.Name() | ast.Attribute():
            return union(_instances(frame, atom) for atom in expressions.evaluate(frame, node)) or ANY
        case ast.Subscript(ast.Name() | ast.Attribute() as origin, inner):
            parts = inner.elts if isinstance(inner, ast.Tuple) else [inner]
            kinds = expressions.evaluate(frame, origin)
            return (
                union(
                    _generic(frame, atom.name, parts) if isinstance(atom, Library) else ANY for atom in kinds
                )
                or ANY
            )
    return ANY


def _parse(text: str, place: ast.expr) -> ast.expr:
    try:
        parsed = ast.parse(text, mode="eval").body
    except (SyntaxError, ValueError):
        parsed = ast.Constant(...)
    for node in ast.walk(parsed):
        ast.copy_location(node, place)
    return parsed


def _instances(frame: Frame, kind: Atom) -> Value:
    if isinstance(kind, Class):
        return ANY if kind.is_named_tuple else (Instance(kind),)
    if isinstance(kind, Library) and kind.name.startswith("numpy.") and (dtype := arrays.dtype_of((kind,))):
        return (Array(dtype, ()),)
    real = library.real(kind.name) if isinstance(kind, Library) else None
    return (Plain(real),) if real in _SCALARS else ANY


def _generic(frame: Frame, name: str, parts: list[ast.expr]) -> Value:
    if name == "frazil.ndarray" and len(parts) > 1:
        rank, dtype = (
            known_int(expressions.evaluate(frame, parts[0])),
            arrays.dtype_of(expressions.evaluate(frame, parts[1])),
        )
        return (Array(dtype, (None,) * rank),) if rank and dtype else ANY
    if name == "numpy.typing.NDArray" and (dtype := arrays.dtype_of(expressions.evaluate(frame, parts[0]))):
        return tuple(Array(dtype, (None,) * rank) for rank in _USUAL_RANKS)
    values = [evaluate(frame, part) for part in parts]
    if name in ("typing.Union", "typing.Optional"):
        return union([*values, NONE if name == "typing.Optional" else NEVER])
    real = library.real(name)
    base = getattr(real, "__origin__", real)
    is_variadic = isinstance(parts[-1], ast.Constant) and parts[-1].value is ...
    if base is tuple and not is_variadic:
        return containers.make_tuple(frame, values)
    if base not in _CONTAINERS:
        return ANY
    made = frame.container(base, values[0])
    if issubclass(base, dict):
        frame.analysis.grow(made.values, values[1] if len(values) > 1 else (Plain(int),))
    return (made,)


def construct(frame: Frame, cls: Class) -> None:
    """Gives the class's instances the attributes that its own hints lead to."""
    with frame.setting("is_shielded"):
        calls.call(frame, (cls,), Arguments(more=ANY, more_keywords=ANY))
