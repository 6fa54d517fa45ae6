"""The methods of built-in types."""

from __future__ import annotations

import argparse
import io
import random
import re
import tempfile
from collections import Counter, defaultdict

from frazil._static import arrays, calls, containers, functions, library, words
from frazil._static.frames import Arguments, Frame, cell_in
from frazil._static.values import (
    ANY,
    BOOL,
    INT,
    NEVER,
    NONE,
    STR,
    Array,
    Atom,
    Container,
    Function,
    Instance,
    Plain,
    Tuple,
    Value,
    Wrapper,
    join,
    literal,
    union,
)

_TEXT_RESULTS = {
    "int": "count find index rfind rindex",
    "list": "split rsplit splitlines",
    "same": "capitalize casefold center expandtabs format format_map join ljust lower lstrip removeprefix"
    " removesuffix replace rjust rstrip strip swapcase title translate upper zfill",
}
_PLAIN_RESULTS: dict[type, dict[str, Value]] = {
    int: {"bit_length": INT, "bit_count": INT, "to_bytes": (Plain(bytes),)},
    float: {"is_integer": BOOL, "hex": STR},
    complex: {"conjugate": (Plain(complex),)},
    str: {"encode": (Plain(bytes),)},
    bytes: {"decode": STR, "hex": STR},
    bytearray: {"decode": STR, "append": NONE, "extend": NONE},
    io.TextIOWrapper: {
        "read": STR,
        "readline": STR,
        "write": INT,
        "writelines": NONE,
        "close": NONE,
        "flush": NONE,
    },
    tempfile.TemporaryDirectory: {"__enter__": STR, "__exit__": NONE, "cleanup": NONE},
    re.Pattern: {"sub": (*STR, *ANY)},
}
_CHANGE_NOTHING = words(
    "clear difference_update discard intersection_update move_to_end remove reverse rotate"
)


def call(frame: Frame, receiver: Atom, name: str, arguments: Arguments) -> Value:
    result = None
    match receiver:
        case Plain(cls):
            result = _of_plain(frame, cls, name, arguments)
        case Container(base) if issubclass(base, dict):
            result = _of_dict(frame, receiver, name, arguments)
        case Container():
            result = _of_collection(frame, receiver, name, arguments)
        case Array():
            result = arrays.method(frame, receiver, name, arguments)
        case Tuple() if name in ("index", "count"):
            result = INT
        case Wrapper(kind, getter) if [*map(type, arguments.get(0))] == [Function]:
            result = tuple(
                Wrapper(kind, getter, atom) for atom in arguments.get(0) if isinstance(atom, Function)
            )
    return calls.call_unknown(frame, arguments.after((receiver,))) if result is None else result


def _of_plain(frame: Frame, cls: type, name: str, arguments: Arguments) -> Value | None:
    if cls is random.Random:
        return library.call(frame, f"random.{name}", arguments)
    if cls is argparse.ArgumentParser:
        return _of_parser(frame, name, arguments)
    if cls is re.Pattern:
        calls.call_unknown(frame, arguments)
        if name in ("findall", "split"):
            return (frame.container(list, (*STR, *ANY)),)
    if name in _PLAIN_RESULTS.get(cls, {}):
        return _PLAIN_RESULTS[cls][name]
    if issubclass(cls, io.IOBase):
        if name in ("read", "readline"):
            return (Plain(bytes),)
        lines = (frame.container(list, STR),) if cls is io.TextIOWrapper and name == "readlines" else ANY
        return {"__enter__": (Plain(cls),), "__exit__": NONE}.get(name, lines)
    if cls not in (str, bytes):
        return None
    same: Value = (Plain(cls),)
    if name.startswith("is") or name.endswith("swith"):
        return BOOL
    if name.endswith("partition"):
        return (Tuple((same,) * 3),)
    kind = next((kind for kind, names in _TEXT_RESULTS.items() if name in names.split()), None)
    return (frame.container(list, same),) if kind == "list" else {"int": INT, "same": same}.get(kind or "")


def _of_parser(frame: Frame, name: str, arguments: Arguments) -> Value | None:
    """All parsers share one `Namespace` class, whose instances may have any other attribute too."""
    analysis = frame.analysis
    if name == "parse_args" and len(arguments.positional) < 2 and "namespace" not in arguments.keywords:
        return (Instance(analysis.namespace),)
    flags = [flag for value in arguments.positional if isinstance(flag := literal(value), str)]
    if name != "add_argument" or not flags:
        return None
    options = arguments.keywords
    action, count = literal(options.get("action", NEVER)), literal(options.get("nargs", NEVER))
    with frame.setting("is_shielded"):
        value = calls.call_with(frame, options["type"], STR) if "type" in options else STR
    if action in ("store_true", "store_false"):
        value = BOOL
    elif "action" in options or count not in (None, "?"):
        value = ANY
    elif flags[0].startswith("-") or count == "?":
        value = join(value, options.get("default", NONE))
    flag = literal(options.get("dest", NEVER)) or next(
        (flag for flag in flags if flag.startswith("--")), flags[0]
    )
    attribute = str(flag).lstrip("-").replace("-", "_")
    analysis.grow(cell_in(analysis.namespace.layout, attribute), value)
    analysis.namespace.required.add(attribute)
    return ANY


def _of_collection(frame: Frame, receiver: Container, name: str, arguments: Arguments) -> Value | None:
    def add(items: Value) -> Value:
        if not receiver.typecode:
            frame.analysis.grow(receiver.items, items)
        return NONE

    def spread() -> Value:
        return union(
            containers.items_of(frame, value) for value in arguments.all()[: len(arguments.positional)]
        )

    if not arguments.are_counted:
        return None
    match name:
        case "append" | "appendleft" | "add":
            return add(arguments.get(0))
        case "insert":
            return add(arguments.get(1))
        case "extend" | "extendleft" | "update" | "symmetric_difference_update":
            return add(spread())
        case "__init__":
            return add(containers.items_of(frame, arguments.get(0, "iterable")))
        case "pop" | "popleft" | "__next__":
            return receiver.items.value
        case "copy" | "difference" | "intersection" | "union" | "symmetric_difference" if (
            not receiver.typecode
        ):
            return (frame.container(receiver.base, join(receiver.items.value, spread())),)
        case "sort":
            functions.apply_key(frame, arguments, receiver.items.value)
            return NONE
        case "index" | "count" | "__len__":
            return INT
        case "issubset" | "issuperset" | "isdisjoint" | "__contains__":
            return BOOL
    return NONE if name in _CHANGE_NOTHING else None


def _of_dict(frame: Frame, mapping: Container, name: str, arguments: Arguments) -> Value | None:
    keys, values = mapping.items.value, mapping.values.value
    default = arguments.get(1, "default") if len(arguments.positional) > 1 or arguments.keywords else NONE
    if arguments.more is not None:
        return None
    match name:
        case "get":
            return join(values, default)
        case "pop":
            return join(values, arguments.get(1))
        case "setdefault":
            containers.add_entry(frame, mapping, arguments.get(0), default)
            return mapping.values.value
        case "keys" | "values" | "items":
            items = {"keys": keys, "values": values}.get(name)
            items = containers.make_tuple(frame, [keys, values]) if items is None else items
            return containers.make_iterator(frame, items, name, [(mapping,)])
        case "popitem":
            return containers.make_tuple(frame, [keys, values])
        case "most_common":
            return (frame.container(list, containers.make_tuple(frame, [keys, values])),)
        case "copy":
            return (copy_of(frame, mapping),)
        case "__init__" | "update" | "subtract":
            _fill_dict(frame, mapping, name, arguments)
            return NONE
    return NONE if name in _CHANGE_NOTHING else None


def _fill_dict(frame: Frame, mapping: Container, name: str, arguments: Arguments) -> None:
    sources = list(arguments.positional)
    if name == "__init__" and mapping.base is defaultdict and sources:
        containers.set_factory(frame, mapping, sources.pop(0))
    for atom in union(sources):
        is_mapping = isinstance(atom, Container) and issubclass(atom.base, dict)
        if mapping.base is Counter and isinstance(atom, Container | Tuple | Plain) and not is_mapping:
            containers.add_entry(frame, mapping, containers.items_of(frame, (atom,)), INT)
        else:
            containers.update_dict(frame, mapping, (atom,))
    if arguments.keywords or arguments.more_keywords:
        containers.add_entry(
            frame, mapping, STR, union([*arguments.keywords.values(), arguments.more_keywords or NEVER])
        )


def copy_of(frame: Frame, original: Container) -> Container:
    copy = frame.container(original.base)
    copy.typecode = original.typecode
    for part in ("items", "values", "factory", "made"):
        frame.analysis.grow(getattr(copy, part), getattr(original, part).value)
    return copy
