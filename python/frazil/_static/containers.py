"""Iterating, indexing and unpacking."""

from __future__ import annotations

import ast
import csv
import enum
import io
from collections import Counter
from collections.abc import Sequence

from frazil._static import arrays, attributes, calls, conditions, escapes, expressions
from frazil._static.frames import Failure, Frame
from frazil._static.values import (
    ANY,
    INT,
    NEVER,
    STR,
    Array,
    Atom,
    Cell,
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
    join,
    known_int,
    union,
)

# A tuple that is longer or more deeply nested is typed like a list.
_LONGEST_TUPLE = 12
_DEEPEST_TUPLE = 3
_PLAIN_ITEMS = {str: STR, bytes: INT, bytearray: INT, range: INT, io.TextIOWrapper: STR}
_SCALARS = (type(None), bool, int, float, complex)


def make_tuple(frame: Frame, fields: Sequence[Value]) -> Value:
    made = Tuple(tuple(fields))
    if len(fields) > _LONGEST_TUPLE or made.depth() > _DEEPEST_TUPLE:
        return (frame.container(tuple, union(fields)),)
    return (made,) if all(fields) else NEVER


def make_iterator(frame: Frame, items: Value, how: str = "", sources: Sequence[Value] = ()) -> Value:
    iterator = frame.container(object, items, tag=how)
    iterator.how = how
    for index, source in enumerate(sources):
        frame.analysis.grow(iterator.sources.setdefault(index, Cell()), source)
    return (iterator,)


def items_of(frame: Frame, iterable: Value) -> Value:
    return frame.each(lambda atom: items_of_atom(frame, atom), iterable)


def items_of_atom(frame: Frame, atom: Atom) -> Value:
    if (start := attributes.special(frame, atom, "__iter__")) is not None:
        return union(next_of(frame, iterator) for iterator in calls.call_with(frame, start))
    match atom:
        case Container():
            return atom.items.value
        case Tuple(fields):
            return union(fields)
        case Plain(cls) if cls in _PLAIN_ITEMS:
            return _PLAIN_ITEMS[cls]
        case Plain(csv.DictReader):
            row = frame.container(dict, STR, tag="row")
            frame.analysis.grow(row.values, (*STR, *ANY))
            return (row,)
        case Array():
            return arrays.rows(atom)
        case Class() if atom.derives_from(enum.Enum):
            return (Instance(atom),)
        case Instance() if (lookup := attributes.special(frame, atom, "__getitem__")) is not None:
            return calls.call_with(frame, lookup, INT)
    if _is_atomic(atom):
        raise Failure("operands", f"'{class_name(atom)}' object is not iterable")
    return ANY


def next_of(frame: Frame, iterator: Atom) -> Value:
    if isinstance(iterator, Instance):
        return calls.call_with(frame, attributes.special(frame, iterator, "__next__") or NEVER)
    return items_of_atom(frame, iterator)


def _is_atomic(atom: Atom) -> bool:
    return isinstance(atom, Instance | Function | Method) or (
        isinstance(atom, Plain) and atom.cls in _SCALARS
    )


def unpack(frame: Frame, value: Value, targets: Sequence[ast.AST]) -> list[Value]:
    star = next(
        (index for index, node in enumerate(targets) if isinstance(node, ast.Starred | ast.MatchStar)), None
    )
    parts = [NEVER] * len(targets)

    def take_apart(atom: Atom) -> Value:
        if isinstance(atom, Tuple) and star is None and len(atom.fields) != len(targets):
            expected, count = len(targets), len(atom.fields)
            complaint = f"too many values to unpack (expected {expected})"
            raise Failure(
                "operands",
                complaint
                if count > expected
                else f"not enough values to unpack (expected {expected}, got {count})",
            )
        if isinstance(atom, Tuple) and star is None:
            items: Sequence[Value] = atom.fields
        else:
            items = [items_of_atom(frame, atom)] * len(targets)
        parts[:] = map(join, parts, items)
        return NEVER

    frame.each(take_apart, value)
    if star is not None:
        parts[star] = (frame.container(list, parts[star]),)
    return parts


def add_entry(frame: Frame, mapping: Container, key: Value, value: Value) -> None:
    frame.analysis.grow(mapping.items, key)
    frame.analysis.grow(mapping.values, value)


def update_dict(frame: Frame, mapping: Container, source: Value) -> None:
    for atom in source:
        if isinstance(atom, Container) and issubclass(atom.base, dict):
            add_entry(frame, mapping, atom.items.value, atom.values.value)
        elif isinstance(atom, Container | Tuple):
            with frame.setting("is_shielded"):
                add_entry(frame, mapping, *unpack(frame, items_of_atom(frame, atom), [frame.here] * 2))
        else:
            escapes.escape(frame, (atom,))
            add_entry(frame, mapping, ANY, ANY)


def load_item(frame: Frame, owner: Value, node: ast.expr) -> Value:
    index = expressions.evaluate(frame, node)
    return frame.each(lambda atom: _item(frame, atom, node, index), owner)


def _item(frame: Frame, owner: Atom, node: ast.expr, index: Value) -> Value:
    if (lookup := attributes.special(frame, owner, "__getitem__")) is not None:
        return calls.call_with(frame, lookup, index)
    if isinstance(owner, Container) and issubclass(owner.base, dict):
        return value_in(frame, owner, index)
    if isinstance(owner, Array):
        return arrays.item(frame, owner, node, index)
    if isinstance(owner, Library | Class) and not (
        isinstance(owner, Class) and owner.derives_from(enum.Enum)
    ):
        # `Generic[T]` is still a base class, and `list[int]` still makes lists.
        return (
            (owner,) if isinstance(owner, Class) or owner.name.startswith(("typing.", "builtins.")) else ANY
        )
    if _is_atomic(owner) or conditions.real_class(owner) in (set, frozenset):
        raise Failure("operands", f"'{class_name(owner)}' object is not subscriptable")
    is_sequence = isinstance(owner, Tuple | Container) or conditions.real_class(owner) in (
        str,
        bytes,
        bytearray,
        range,
    )
    if not is_sequence:
        return items_of_atom(frame, owner) if isinstance(owner, Class) else ANY
    return frame.each(lambda key: _element(frame, owner, key), index)


def _element(frame: Frame, sequence: Atom, key: Atom) -> Value:
    position = known_int((key,))
    if key == Plain(slice):
        if isinstance(sequence, Plain):
            return (Plain(sequence.cls),)
        if isinstance(sequence, Container) and sequence.typecode:
            return (sequence,)
        base = sequence.base if isinstance(sequence, Container) else tuple
        return (frame.container(base, items_of_atom(frame, sequence)),)
    if (
        isinstance(key, Plain)
        and key.cls in (float, str, type(None))
        and conditions.real_class(sequence) in (list, tuple)
    ):
        raise Failure(
            "operands", f"{class_name(sequence)} indices must be integers or slices, not {class_name(key)}"
        )
    if (
        isinstance(sequence, Tuple)
        and position is not None
        and -len(sequence.fields) <= position < len(sequence.fields)
    ):
        return sequence.fields[position]
    items = sequence.items.value if isinstance(sequence, Container) else items_of_atom(frame, sequence)
    # Something unknown may be a slice.
    return items if isinstance(key, Plain | Array) else join(items, ANY)


def set_factory(frame: Frame, mapping: Container, factory: Value) -> None:
    frame.analysis.grow(mapping.factory, factory)
    with frame.setting("is_shielded"):
        frame.analysis.grow(mapping.made, calls.call_with(frame, factory))


def value_in(frame: Frame, mapping: Container, key: Value) -> Value:
    if (missing := attributes.special(frame, mapping, "__missing__")) is not None:
        return join(mapping.values.value, calls.call_with(frame, missing, key))
    if mapping.base is Counter:
        return join(mapping.values.value, INT)
    if mapping.factory.value:
        add_entry(frame, mapping, key, mapping.made.value)
    return mapping.values.value


def store_item(frame: Frame, owner: Value, node: ast.expr, value: Value) -> None:
    index = expressions.evaluate(frame, node)

    def store(atom: Atom) -> Value:
        if (method := attributes.special(frame, atom, "__setitem__")) is not None:
            calls.call_with(frame, method, index, value)
        elif isinstance(atom, Array):
            arrays.store(frame, atom, node, index, value)
        elif isinstance(atom, Container) and issubclass(atom.base, dict):
            add_entry(frame, atom, index, value)
        elif _is_atomic(atom) or conditions.real_class(atom) in (str, bytes, tuple, set, frozenset, range):
            raise Failure("operands", f"'{class_name(atom)}' object does not support item assignment")
        elif isinstance(atom, Container) and not atom.typecode:
            frame.analysis.grow(atom.items, items_of(frame, value) if isinstance(node, ast.Slice) else value)
        elif not isinstance(atom, Container | Plain):
            escapes.escape(frame, (*index, *value))
        return NEVER

    frame.each(store, owner)
