"""Tests: which way they can go, and what each way says about a variable."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable

from frazil._static import attributes, containers, escapes, expressions, library, variables
from frazil._static.frames import Frame, Variables, join_variables
from frazil._static.values import (
    ANY,
    BOOL,
    NONE,
    UNBOUND,
    UNKNOWN,
    Array,
    Atom,
    Class,
    Container,
    Function,
    Instance,
    Library,
    Plain,
    Tuple,
    UserModule,
    Value,
    constant,
    join,
    literal,
)

# `None` means that it could go either way.
Verdict = bool | None


def split(frame: Frame, test: ast.expr) -> tuple[Variables | None, Variables | None]:
    """The variables where the test holds, and where it does not."""
    if frame.variables is None:
        return None, None
    match test:
        case ast.UnaryOp(ast.Not(), operand):
            holds, fails = split(frame, operand)
            return fails, holds
        case ast.BoolOp(op, operands):
            is_and, settled = isinstance(op, ast.And), None
            for operand in operands:
                with frame.setting("is_conditional", settled is not None):
                    outcomes = split(frame, operand)
                frame.variables, settled = outcomes[not is_and], join_variables(settled, outcomes[is_and])
            return (frame.variables, settled) if is_and else (settled, frame.variables)
    return split_on(frame, test, expressions.evaluate(frame, test))


def split_on(frame: Frame, test: ast.expr, value: Value) -> tuple[Variables | None, Variables | None]:
    verdict, start = agreed(map(truth, value)), frame.variables or {}
    outcomes = [None if verdict is (not way) else dict(start) for way in (True, False)]
    if verdict is None and (narrowing := _narrowing(frame, test)) and narrowing[0] in start:
        name, judge = narrowing
        for way, outcome in zip((True, False), outcomes, strict=True):
            if outcome is not None:
                outcome[name] = tuple(
                    atom for atom in start[name] if atom is not UNBOUND and judge(atom) is not (not way)
                )
    # An unknown function may be a test of its arguments' types.
    for argument in test.args if isinstance(test, ast.Call) and UNKNOWN in value else []:
        for outcome in filter(None, outcomes):
            if isinstance(argument, ast.Name) and argument.id in outcome:
                escapes.escape(frame, outcome[argument.id])
                outcome[argument.id] = join(outcome[argument.id], ANY)
    return outcomes[0], outcomes[1]


def _narrowing(frame: Frame, test: ast.expr) -> tuple[str, Callable[[Atom], Verdict]] | None:
    match test:
        case ast.Name(name) | ast.NamedExpr(ast.Name(name)):
            return name, truth
        case ast.Compare(ast.Name(name) | ast.NamedExpr(ast.Name(name)), [op], [ast.Constant(None)]):
            if isinstance(op, ast.Is | ast.IsNot):
                return name, lambda atom: negated(are_same(atom, NONE[0]), isinstance(op, ast.IsNot))
        case ast.Call(
            ast.Name("isinstance"), [ast.Name(name), ast.Name() | ast.Attribute() | ast.Tuple() as kinds]
        ):
            if variables.load(frame, "isinstance") == (Library("builtins.isinstance"),):
                classes = expressions.evaluate(frame, kinds)
                return name, lambda atom: is_instance(atom, classes)
    return None


def agreed(verdicts: Iterable[Verdict]) -> Verdict:
    distinct = set(verdicts)
    return distinct.pop() if len(distinct) == 1 else None


def negated(verdict: Verdict, is_negated: bool = True) -> Verdict:
    return None if verdict is None else verdict != is_negated


def as_value(verdict: Verdict) -> Value:
    return BOOL if verdict is None else constant(verdict)


def truth(atom: Atom) -> Verdict:
    match atom:
        case Plain(cls, known):
            return (
                False
                if cls is type(None)
                else bool(known)
                if known is not None and issubclass(cls, int | str)
                else None
            )
        case Tuple(fields, None):
            return bool(fields)
        case Function() | UserModule():
            return True
    return None


def are_same(left: Atom, right: Atom) -> Verdict:
    if UNKNOWN in (left, right) or any(
        isinstance(atom, Library) and not library.real(atom.name) for atom in (left, right)
    ):
        return None
    if NONE[0] in (left, right):
        return left == right
    if isinstance(left, Class | Library) and isinstance(right, Class | Library):
        if isinstance(left, Library) and isinstance(right, Library):
            return library.real(left.name) is library.real(right.name)
        return None if left is right else False
    return None


def real_class(atom: Atom) -> type | None:
    """The atom's exact class, if that is one of the standard library's."""
    match atom:
        case Plain(cls):
            return cls
        case Container(base, cls=None) if base is not object:
            return base
        case Tuple(cls=None):
            return tuple
    return None


def user_class(atom: Atom) -> Class | None:
    return atom.cls if isinstance(atom, Instance | Tuple | Container) else None


def is_instance(atom: Atom, classes: Value) -> Verdict:
    return agreed(_is_instance(atom, cls) for cls in classes)


def _is_instance(atom: Atom, cls: Atom) -> Verdict:
    if isinstance(cls, Tuple):
        verdicts = [is_instance(atom, part) for part in cls.fields]
        return True if True in verdicts else agreed(verdicts)
    own, real = user_class(atom), real_class(atom)
    wanted = library.real(cls.name) if isinstance(cls, Library) else None
    if own and (cls in own.ancestors or (isinstance(wanted, type) and wanted in own.ancestors)):
        return True
    if isinstance(cls, Class):
        is_virtual = cls.is_obscure or cls.is_open or (own and own.is_obscure)
        return None if is_virtual or not (own or real or isinstance(atom, Array)) else False
    if cls == Library("numpy.ndarray"):
        is_known = isinstance(atom, Array) and bool(atom.shape)
        return True if is_known else False if real or (own and not own.is_obscure) else None
    if real and isinstance(wanted, type) and not getattr(wanted, "_is_protocol", False):
        return issubclass(real, wanted)
    return False if own and not own.is_obscure and type(wanted) is type else None


def match(frame: Frame, pattern: ast.pattern, value: Value) -> Value:
    """Bind the pattern's names, and return the part of the value that may match."""
    frame.here = pattern
    match pattern:
        case ast.MatchAs(inner, name):
            value = match(frame, inner, value) if inner else value
            if name:
                variables.store(frame, name, value)
        case ast.MatchOr(choices):
            return _match_any(frame, choices, value)
        case ast.MatchSingleton(None):
            return tuple(atom for atom in value if are_same(atom, NONE[0]) is not False)
        case ast.MatchValue(ast.Constant(str(text))):
            return tuple(
                atom for atom in value if real_class(atom) in (None, str) and literal((atom,)) in (None, text)
            )
        case ast.MatchValue(ast.Constant()):
            return tuple(
                atom for atom in value if real_class(atom) not in (str, type(None), tuple, list, dict)
            )
        case ast.MatchClass(kind, positional, names, keywords):
            classes = expressions.evaluate(frame, kind)
            value = tuple(atom for atom in value if is_instance(atom, classes) is not False)
            for index, inner in enumerate(positional):
                match(frame, inner, _positional_part(frame, classes, value, index))
            for name, inner in zip(names, keywords, strict=True):
                with frame.setting("is_shielded"):
                    match(frame, inner, attributes.load(frame, value, name))
        case ast.MatchSequence(parts):
            value = tuple(atom for atom in value if not isinstance(atom, Plain) or atom.cls is range)
            with frame.setting("is_shielded"):
                items = containers.unpack(frame, value, parts)
            for inner, item in zip(parts, items, strict=True):
                match(frame, inner, item)
        case ast.MatchStar(str(name)):
            variables.store(frame, name, value)
        case ast.MatchMapping(_, parts, rest):
            value = tuple(atom for atom in value if not isinstance(atom, Plain | Tuple))
            escapes.escape(frame, value)
            for inner in parts:
                match(frame, inner, ANY)
            if rest:
                variables.store(frame, rest, ANY)
    return value


def _match_any(frame: Frame, choices: list[ast.pattern], value: Value) -> Value:
    start, after, matched = frame.variables, None, value[:0]
    for choice in choices:
        frame.variables = dict(start or {})
        matched = join(matched, match(frame, choice, value))
        after = join_variables(after, frame.variables)
    frame.variables = after
    return matched


def _positional_part(frame: Frame, classes: Value, value: Value, index: int) -> Value:
    match classes:
        case [Class(fields=fields) as cls] if index < len(fields) and "__match_args__" not in cls.attributes:
            with frame.setting("is_shielded"):
                return attributes.load(frame, value, list(fields)[index])
        case [Library(name)] if name.startswith("builtins."):
            return value
    escapes.escape(frame, value)
    return ANY
