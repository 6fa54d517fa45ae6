"""The library's functions whose results depend on their arguments."""

from __future__ import annotations

import ast
import io
import re
import warnings
from collections import Counter, OrderedDict, defaultdict, deque

from frazil._static import (
    arrays,
    attributes,
    calls,
    classes,
    conditions,
    containers,
    escapes,
    library,
    methods,
    operators,
)
from frazil._static.frames import Arguments, Failure, Frame, parameters_of
from frazil._static.values import (
    ANY,
    BOOL,
    FLOAT,
    INT,
    NEVER,
    NONE,
    STR,
    Array,
    Atom,
    Cell,
    Class,
    Decorator,
    Function,
    Instance,
    Plain,
    Super,
    Tuple,
    UserModule,
    Value,
    Wrapper,
    class_name,
    constant,
    general,
    join,
    known_int,
    literal,
    union,
)

_CONTAINERS: dict[str, type] = {
    f"{cls.__module__}.{cls.__name__}": cls for cls in (list, tuple, set, frozenset, deque)
}
_CONTAINERS |= {f"{cls.__module__}.{cls.__name__}": cls for cls in (dict, defaultdict, OrderedDict, Counter)}
_WRAPPERS = {name: name for name in ("property", "staticmethod", "classmethod")}
_WRAPPERS |= {
    "functools.cache": "cached",
    "functools.lru_cache": "cached",
    "functools.cached_property": "property",
}
_TAKE_OPTIONS = ("dataclasses.dataclass", "dataclasses.field", "frazil.jit", "functools.lru_cache")


def call(frame: Frame, name: str, arguments: Arguments) -> Value | None:
    """`None` if this is not one of them."""
    if arguments.more is not None and name not in ("builtins.zip", "builtins.min", "builtins.max"):
        return None
    if name in _CONTAINERS:
        made = frame.container(_CONTAINERS[name])
        methods.call(frame, made, "__init__", arguments)
        return (made,)
    for topic in (_iteration, _numbers, _reflection, _definitions, _others):
        if (result := topic(frame, name.removeprefix("builtins."), arguments)) is not None:
            return result
    return None


def apply_key(frame: Frame, arguments: Arguments, items: Value) -> None:
    if key := tuple(atom for atom in arguments.keywords.get("key", NEVER) if atom != NONE[0]):
        calls.call_with(frame, key, items)


def _iteration(frame: Frame, name: str, arguments: Arguments) -> Value | None:
    def items(index: int = 0) -> Value:
        return containers.items_of(frame, arguments.get(index, "iterable"))

    def iterator(value: Value, how: str = "") -> Value:
        return containers.make_iterator(
            frame, value, how, arguments.positional[: None if how == "zip" else 1]
        )

    count = len(arguments.positional)
    match name:
        case "enumerate":
            return iterator(containers.make_tuple(frame, [INT, items()]), name)
        case "zip" | "itertools.product" if arguments.more is None and "repeat" not in arguments.keywords:
            return iterator(
                containers.make_tuple(frame, [items(index) for index in range(count)]), name.partition(".")[0]
            )
        case "zip" | "itertools.product":
            every = union(
                containers.items_of(frame, value)
                for value in (*arguments.positional, arguments.more or NEVER)
            )
            return iterator((frame.container(tuple, every),))
        case "itertools.combinations" | "itertools.combinations_with_replacement" | "itertools.permutations":
            length = known_int(arguments.get(1, "r"))
            is_short = length is not None and length <= 4
            return iterator(
                containers.make_tuple(frame, [items()] * (length or 0))
                if is_short
                else (frame.container(tuple, items()),)
            )
        case "itertools.pairwise":
            return iterator(containers.make_tuple(frame, [items()] * 2))
        case "reversed" if not any(map(conditions.user_class, arguments.get(0))):
            return iterator(items(), name)
        case "iter" | "itertools.islice" | "itertools.cycle" if name != "iter" or count == 1:
            return iterator(items())
        case "itertools.chain":
            return iterator(union(map(items, range(count))))
        case "itertools.chain.from_iterable":
            return iterator(containers.items_of(frame, items()))
        case "itertools.accumulate" if count == 1 and not arguments.keywords:
            return iterator(_fold(frame, items(), items(), None))
        case "functools.reduce" if count > 1:
            return _fold(frame, arguments.get(2) or items(1), items(1), arguments.get(0))
        case "itertools.count":
            return iterator(general(union([INT, *arguments.all()])))
        case "map":
            return iterator(calls.call_with(frame, arguments.get(0), *map(items, range(1, count))))
        case "filter":
            apply_key(frame, Arguments(keywords={"key": arguments.get(0)}), items(1))
            return iterator(items(1))
        case "next":
            return join(
                frame.each(lambda atom: containers.next_of(frame, atom), arguments.get(0)), arguments.get(1)
            )
        case "sorted" | "heapq.nlargest" | "heapq.nsmallest" | "random.sample" | "random.choices":
            chosen = items(name.startswith("heapq")) if count else ANY
            apply_key(frame, arguments, chosen)
            return (frame.container(list, chosen),)
        case "min" | "max":
            chosen = (
                items()
                if count == 1 and arguments.more is None
                else union([*arguments.positional, arguments.more or NEVER])
            )
            apply_key(frame, arguments, chosen)
            return join(general(chosen), arguments.keywords.get("default", NEVER))
        case "random.choice" | "heapq.heappop" if count:
            return items()
        case "heapq.heappush" | "heapq.heappushpop" | "heapq.heapreplace" | "bisect.insort" if (
            not arguments.keywords
        ):
            with frame.setting("is_shielded"):
                calls.call_with(frame, attributes.load(frame, arguments.get(0), "append"), arguments.get(1))
            return NONE if name in ("heapq.heappush", "bisect.insort") else items()
    return None


def _fold(frame: Frame, start: Value, items: Value, function: Value | None) -> Value:
    """With no function, it adds."""
    total, items = frame.once("total", Cell), general(items)
    frame.analysis.grow(total, general(start))
    # There may be no items, so it is not certain to fail.
    with frame.setting("is_shielded"):
        if function is None:
            step = operators.binary(frame, ast.Add(), total.value, items)
        else:
            step = calls.call_with(frame, function, total.value, items)
    frame.analysis.grow(total, general(step))
    return total.value


def _numbers(frame: Frame, name: str, arguments: Arguments) -> Value | None:
    first, second = arguments.get(0), arguments.get(1)
    match name:
        case "sum":
            return _fold(frame, arguments.get(1, "start") or INT, containers.items_of(frame, first), None)
        case "len":
            return frame.each(lambda atom: _length(frame, atom), first)
        case "abs":
            return frame.each(lambda atom: _absolute(frame, atom), first)
        case "round" if all(isinstance(atom, Plain) for atom in first):
            return general(first) if arguments.get(1, "ndigits") not in (NEVER, NONE) else INT
        case "pow" if not arguments.keywords:
            return operators.binary(
                frame, ast.Pow(), general(first), general(second) if arguments.get(2) else second
            )
        case "divmod" if all(isinstance(atom, Plain) for atom in (*first, *second)):
            quotient = operators.binary(frame, ast.FloorDiv(), general(first), general(second))
            return containers.make_tuple(frame, [quotient] * 2)
    return None


def _length(frame: Frame, atom: Atom) -> Value:
    if (method := attributes.special(frame, atom, "__len__")) is not None:
        calls.call_with(frame, method)
    elif isinstance(atom, Tuple):
        return constant(len(atom.fields))
    elif isinstance(atom, Array) and atom.shape:
        return arrays.size(frame, atom.shape[0])
    elif isinstance(atom, Instance) or (isinstance(atom, Plain) and not hasattr(atom.cls, "__len__")):
        raise Failure("operands", f"object of type '{class_name(atom)}' has no len()")
    return INT


def _absolute(frame: Frame, atom: Atom) -> Value:
    if (method := attributes.special(frame, atom, "__abs__")) is not None:
        return calls.call_with(frame, method)
    if isinstance(atom, Array):
        return (atom,)
    return {int: INT, bool: INT, float: FLOAT, complex: FLOAT}.get(conditions.real_class(atom) or object, ANY)


def _reflection(frame: Frame, name: str, arguments: Arguments) -> Value | None:
    first, second, count = arguments.get(0), arguments.get(1), len(arguments.positional)
    attribute = literal(second)
    match name:
        case "isinstance":
            return conditions.as_value(
                conditions.agreed(conditions.is_instance(atom, second) for atom in first)
            )
        case "type" if count == 1:
            return union(map(attributes.type_of, first))
        case "callable" if first and all(map(conditions.real_class, first)):
            return constant(False)
        case "hasattr" | "getattr" if isinstance(attribute, str):
            with frame.setting("is_shielded", name == "hasattr" or count > 2):
                found = attributes.load(frame, first, attribute)
            return (
                join(found, arguments.get(2))
                if name == "getattr"
                else BOOL
                if found or not first
                else constant(False)
            )
        case "hasattr":
            return BOOL
        case "setattr" if isinstance(attribute, str):
            attributes.store(frame, first, attribute, arguments.get(2))
            return NONE
        case "super":
            return _super(frame, arguments)
        case "globals" | "locals" if frame.here in frame.analysis.mentions.only_read:
            for cell in list((frame.top if name == "globals" else frame).cells.values()):
                escapes.escape(frame, tuple(atom for atom in cell.value if not isinstance(atom, UserModule)))
        case "globals" | "locals" | "vars" | "exec" | "eval" if not count or name in ("exec", "eval"):
            frame.analysis.switch_on(frame.top, "is_open")
            for cell in (*frame.top.cells.values(), *frame.cells.values()):
                escapes.escape(frame, cell.value)
    return None


def _super(frame: Frame, arguments: Arguments) -> Value:
    cls, receivers = frame.enclosing_class(), arguments.get(1)
    after: Value = arguments.get(0) if arguments.positional else (cls,) if cls else ANY
    if (
        not arguments.positional
        and frame.function
        and (parameters := parameters_of(frame.function.node.args))
    ):
        receivers = frame.parameters[parameters[0].arg].value
    return union(
        (Super(own, receiver),) if isinstance(own, Class) else ANY for own in after for receiver in receivers
    )


def _definitions(frame: Frame, name: str, arguments: Arguments) -> Value | None:
    match arguments.positional:
        case [(Function() as function,)] if name in _WRAPPERS:
            return (Wrapper(_WRAPPERS[name], function),)
        case [(Function() as function,)] if name == "abc.abstractmethod":
            function.is_abstract = True
            return (function,)
        case [(Function() as function,) | (Wrapper(_, function),) as same] if name == "frazil.jit":
            function.jit = arguments.keywords
            return same
        case [(Class() as cls,)] if name == "dataclasses.dataclass":
            classes.make_dataclass(frame, cls, arguments.keywords)
            return (cls,)
        case [same] if name in ("typing.final", "typing.override", "enum.unique", "functools.update_wrapper"):
            return same
        case [_] if name == "functools.wraps":
            return (Decorator("functools.update_wrapper", ()),)
        case [] | [(Plain(),)] if name in _TAKE_OPTIONS:
            return (Decorator(name, tuple(arguments.keywords.items())),)
        case [] if name == "types.SimpleNamespace" and arguments.are_counted:
            return classes.simple_namespace(frame, arguments.keywords)
        case [_, _] if name == "collections.namedtuple":
            return classes.named_tuple(frame, arguments)
    return None


def _others(frame: Frame, name: str, arguments: Arguments) -> Value | None:
    first = arguments.get(0)
    match name:
        case "open" if isinstance(mode := literal(arguments.get(1, "mode") or constant("r")), str):
            binary = (
                io.BufferedRandom if "+" in mode else io.BufferedReader if "r" in mode else io.BufferedWriter
            )
            return (Plain(binary if "b" in mode else io.TextIOWrapper),)
        case "re.compile":
            return (Plain(re.Pattern, _group_count(literal(first))),)
        case "csv.reader":
            return containers.make_iterator(frame, (frame.container(list, (*STR, *ANY)),))
        case "csv.DictReader":
            return (Plain(library.real(name)),)
        case "os.listdir":
            return (frame.container(list, (*STR, *ANY)),)
        case _ if len(arguments.positional) == 2 and (op := operators.named(name)):
            return operators.binary(frame, op, first, arguments.get(1))
        case "json.dumps" if not arguments.keywords.keys() & {"default", "cls"}:
            return STR
        case "array.array" if isinstance(typecode := literal(first), str) and typecode not in "uw":
            made = frame.container(library.real(name), FLOAT if typecode in "fd" else INT, tag=typecode)
            made.typecode = typecode
            return (made,)
        case "copy.copy" | "copy.deepcopy" if not any(map(_may_define_copying, first)):
            return first
        case "dict.fromkeys":
            made = frame.container(dict)
            containers.add_entry(frame, made, containers.items_of(frame, first), arguments.get(1) or NONE)
            return (made,)
        case "sys.exit" | "exit" | "quit":
            return NEVER
    return None


def _group_count(pattern: object) -> int | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return re.compile(pattern).groups if isinstance(pattern, str) else None
    except (re.error, OverflowError):
        return None


def _may_define_copying(atom: Atom) -> bool:
    cls = conditions.user_class(atom)
    return cls is not None and any(
        "copy__" in name or "reduce" in name for own in cls.lineage() for name in own.attributes
    )
