"""Operators. For built-in types CPython is asked, with examples."""

from __future__ import annotations

import ast
import operator
from collections import Counter
from collections.abc import Callable
from typing import Any

from frazil._static import arrays, attributes, calls, conditions, containers, escapes
from frazil._static.frames import Failure, Frame
from frazil._static.values import (
    ANY,
    BOOL,
    FLOAT,
    INT,
    NEVER,
    NONE,
    STR,
    UNKNOWN,
    Array,
    Atom,
    Class,
    Container,
    Function,
    Instance,
    Library,
    Method,
    Plain,
    Tuple,
    Value,
    class_name,
    constant,
    join,
    known_int,
    without,
)

_OPERATORS: dict[type, tuple[str, str]] = {
    ast.Add: ("+", "add"),
    ast.Sub: ("-", "sub"),
    ast.Mult: ("*", "mul"),
    ast.MatMult: ("@", "matmul"),
    ast.Div: ("/", "truediv"),
    ast.FloorDiv: ("//", "floordiv"),
    ast.Mod: ("%", "mod"),
    ast.Pow: ("** or pow()", "pow"),
    ast.LShift: ("<<", "lshift"),
    ast.RShift: (">>", "rshift"),
    ast.BitAnd: ("&", "and"),
    ast.BitOr: ("|", "or"),
    ast.BitXor: ("^", "xor"),
    ast.Lt: ("<", "lt"),
    ast.LtE: ("<=", "le"),
    ast.Gt: (">", "gt"),
    ast.GtE: (">=", "ge"),
    ast.Eq: ("==", "eq"),
    ast.NotEq: ("!=", "ne"),
    ast.USub: ("-", "neg"),
    ast.UAdd: ("+", "pos"),
    ast.Invert: ("~", "invert"),
}
_MIRRORS = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le", "eq": "eq", "ne": "ne"}
_EXAMPLES: dict[type, object] = {type(None): None, bool: True, int: 3, float: 0.5, complex: 0.5j, str: "a"}
_EXAMPLES |= {bytes: b"a", range: range(3)}
_NOT_IMPLEMENTED = Library("builtins.NotImplemented")
# Literals are followed through arithmetic only up to here, so that no huge number is computed.
_LARGEST_FOLDED = 1 << 130


def _example(atom: Atom) -> Any:
    """Raises `KeyError` if there is none."""
    if isinstance(atom, Plain):
        return _EXAMPLES[atom.cls]
    if isinstance(atom, Function):
        return _example
    real = conditions.real_class(atom)
    if real is None or (isinstance(atom, Container) and atom.typecode):
        raise KeyError(atom)
    return real()


def _try(function: Callable[..., object], *operands: Atom) -> Any:
    try:
        return function(*map(_example, operands))
    except TypeError as error:
        raise Failure("operands", str(error)) from None


def _has_example(atom: Atom) -> bool:
    try:
        _example(atom)
    except (KeyError, TypeError):
        return False
    return True


def named(function: str) -> ast.operator | None:
    """The operator of a function such as `operator.add`."""
    found = (op for op, (_, name) in _OPERATORS.items() if function.rstrip("_") == f"operator.{name}")
    return next((op() for op in found if issubclass(op, ast.operator)), None)


def binary(frame: Frame, op: ast.operator, left: Value, right: Value, *, in_place: bool = False) -> Value:
    return frame.each(lambda first, second: _binary(frame, type(op), first, second, in_place), left, right)


def _binary(frame: Frame, op: type, left: Atom, right: Atom, in_place: bool) -> Value:
    symbol, name = _OPERATORS[op]
    if isinstance(left, Plain) and left.cls in (str, bytes) and op is ast.Mod:
        return (Plain(left.cls),)
    if isinstance(left, Container) and left.base is list and in_place and op is ast.Add and not left.cls:
        frame.analysis.grow(left.items, containers.items_of_atom(frame, right))
        return (left,)
    if _has_example(left) and _has_example(right):
        result = _try(getattr(operator, f"__{'i' * in_place}{name}__"), left, right)
        if isinstance(left, Plain) and isinstance(right, Plain):
            return _arithmetic(name, left, right, type(result))
        return _combined(frame, type(result), left, right, in_place)
    own = [(left, f"__i{name}__", right)] * in_place + [
        (left, f"__{name}__", right),
        (right, f"__r{name}__", left),
    ]
    if (result := _dispatch(frame, own, left, right)) is not None:
        return result
    if isinstance(left, Array) or isinstance(right, Array):
        return arrays.binary(frame, name, left, right, in_place)
    if _is_closed(left) and _is_closed(right):
        symbol = symbol.partition(" ")[0] + "=" if in_place else symbol
        raise Failure(
            "operands",
            f"unsupported operand type(s) for {symbol}: '{class_name(left)}' and '{class_name(right)}'",
        )
    if isinstance(left, Container) and op is ast.Mult:
        return (left,)
    escapes.escape(frame, (left, right))
    return join(_likely_result(name, left, right), ANY)


def _likely_result(name: str, left: Atom, right: Atom) -> Value:
    """A guess for a build, where an operand is unknown. Like a hint, it takes nothing away."""
    classes = {atom.cls if isinstance(atom, Plain) else atom for atom in (left, right)} - {UNKNOWN}
    if classes == {str} and name in ("add", "mul"):
        return STR
    if not classes <= {bool, int, float} or (not classes and name in ("add", "and", "or", "matmul")):
        return NEVER
    if name in ("lshift", "rshift", "and", "or", "xor"):
        return INT
    return FLOAT if float in classes or name == "truediv" else (*INT, *FLOAT)


def _is_closed(atom: Atom) -> bool:
    """Whether it has no operators but the methods that have been tried."""
    return isinstance(atom, Instance | Method) or (isinstance(atom, Plain | Function) and _has_example(atom))


def _dispatch(frame: Frame, attempts: list[tuple[Atom, str, Atom]], left: Atom, right: Atom) -> Value | None:
    """`None` if no class of the user's has a method for it."""
    result = None
    for receiver, name, other in attempts:
        if (method := attributes.special(frame, receiver, name)) is None:
            continue
        # Of the pairs that two unions give, some may never meet.
        with frame.setting("is_shielded", frame.is_dispatching):
            returned = calls.call_with(frame, method, (other,))
        result = join(result or NEVER, without(returned, _NOT_IMPLEMENTED))
        own, theirs = conditions.user_class(left), conditions.user_class(right)
        # A subclass's reflected method goes first.
        if _NOT_IMPLEMENTED not in returned and not (own and theirs and own in theirs.ancestors[1:]):
            break
    are_known = all(conditions.user_class(atom) or _has_example(atom) for atom in (left, right))
    # The other operand's method may have answered.
    if (
        result is not None
        and not are_known
        and (not conditions.user_class(left) or _NOT_IMPLEMENTED in returned)
    ):
        escapes.escape(frame, (left, right))
        return join(result, ANY)
    return result


def _arithmetic(name: str, left: Plain, right: Plain, result: type) -> Value:
    first, second = left.literal, right.literal
    if result is int and name == "pow" and isinstance(second, int) and second < 0:
        return FLOAT
    if result is int and isinstance(first, int) and isinstance(second, int):
        is_small = name not in ("pow", "lshift") or 0 <= second <= _LARGEST_FOLDED.bit_length()
        if (
            is_small
            and max(abs(first), abs(second)) < _LARGEST_FOLDED
            and (second > 0 or name in ("add", "sub", "mul"))
        ):
            return constant(getattr(operator, f"__{name}__")(first, second))
    return (Plain(result),)


def _combined(frame: Frame, result: type, left: Atom, right: Atom, in_place: bool) -> Value:
    """Joined or repeated containers."""
    is_same = in_place and isinstance(left, Container) and result not in (tuple, frozenset)
    made = left if is_same and isinstance(left, Container) else frame.container(result)
    for operand in (left, right):
        if isinstance(operand, Container | Tuple):
            frame.analysis.grow(made.items, containers.items_of_atom(frame, operand))
        if isinstance(operand, Container):
            frame.analysis.grow(made.values, join(operand.values.value, INT if result is Counter else NEVER))
            frame.analysis.grow(made.factory, operand.factory.value)
            frame.analysis.grow(made.made, operand.made.value)
    return (made,)


def unary(frame: Frame, op: ast.unaryop, operand: Value) -> Value:
    symbol, name = _OPERATORS[type(op)]

    def apply(atom: Atom) -> Value:
        if isinstance(atom, Array):
            return (atom,)
        if isinstance(atom, Plain) and atom.cls is int and atom.literal is not None:
            return constant(getattr(operator, name)(atom.literal))
        if isinstance(atom, Plain) and _has_example(atom):
            return INT if atom.cls is bool else (Plain(type(_try(getattr(operator, name), atom))),)
        if (method := attributes.special(frame, atom, f"__{name}__")) is not None:
            return calls.call_with(frame, method)
        if _is_closed(atom):
            raise Failure("operands", f"bad operand type for unary {symbol}: '{class_name(atom)}'")
        escapes.escape(frame, (atom,))
        return ANY

    return frame.each(apply, operand)


def compare(frame: Frame, op: ast.cmpop, left: Value, right: Value) -> Value:
    if isinstance(op, ast.Is | ast.IsNot):
        verdict = conditions.agreed(conditions.are_same(first, second) for first in left for second in right)
        return conditions.as_value(conditions.negated(verdict, isinstance(op, ast.IsNot)))
    if isinstance(op, ast.In | ast.NotIn):
        return frame.each(lambda container: _contains(frame, container, left), right)
    return frame.each(lambda first, second: _compare(frame, type(op), first, second), left, right)


def _contains(frame: Frame, container: Atom, item: Value) -> Value:
    if (method := attributes.special(frame, container, "__contains__")) is not None:
        calls.call_with(frame, method, item)
    elif isinstance(container, Plain) and container.cls in (type(None), bool, int, float):
        raise Failure("operands", f"argument of type '{class_name(container)}' is not iterable")
    return BOOL


def _compare(frame: Frame, op: type, left: Atom, right: Atom) -> Value:
    symbol, name = _OPERATORS[op]
    is_equality = name in ("eq", "ne")
    if (
        isinstance(left, Plain)
        and isinstance(right, Plain)
        and left.literal is not None
        and left.cls is right.cls
        and _has_example(left)
    ):
        return (
            BOOL if right.literal is None else constant(getattr(operator, name)(left.literal, right.literal))
        )
    if is_equality and (first := _integers(left)) is not None and (second := _integers(right)) is not None:
        return constant(getattr(operator, name)(first, second))
    if is_equality and (NONE[0] in (left, right) or isinstance(left, Class | Library)):
        is_simple = all(isinstance(atom, Plain | Class | Library) for atom in (left, right))
        if is_simple:
            return conditions.as_value(conditions.negated(conditions.are_same(left, right), name == "ne"))
    if _has_example(left) and _has_example(right):
        _try(getattr(operator, name), left, right)
        return BOOL
    attempts = [(left, f"__{name}__", right), (right, f"__{_MIRRORS[name]}__", left)]
    if (result := _dispatch(frame, attempts, left, right)) is not None:
        return join(result, BOOL)
    if isinstance(left, Array) or isinstance(right, Array):
        return arrays.binary(frame, name, left, right, False)
    if not is_equality and _is_closed(left) and _is_closed(right):
        names = f"'{class_name(left)}' and '{class_name(right)}'"
        raise Failure("operands", f"'{symbol}' not supported between instances of {names}")
    is_plain = all(conditions.user_class(atom) or conditions.real_class(atom) for atom in (left, right))
    return BOOL if is_plain else join(BOOL, ANY)


def _integers(atom: Atom) -> list[int | None] | None:
    """Those of a tuple, such as an array's shape, if they are all known."""
    if not isinstance(atom, Tuple) or atom.cls:
        return None
    known = list(map(known_int, atom.fields))
    return None if None in known else known
