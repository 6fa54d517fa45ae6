"""The helpers of resume code that are easiest to say in Python, such as the tests inside `match` patterns."""

import sys
from _operator import call as call_step
from itertools import chain, islice, repeat, starmap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
    from types import TracebackType
    from typing import Any, ParamSpec, TypeVar

    Parameters = ParamSpec("Parameters")
    Result = TypeVar("Result")

# Bits of `type.__flags__`.
_SEQUENCE = 1 << 5
_MAPPING = 1 << 6
_MATCHES_SELF = 1 << 22

_MISSING = object()


class Watched:
    """Stands, in a recorded example, for an object whose death the program could notice."""

    def __del__(self) -> None:
        pass


def _hidden(function: "Callable[Parameters, Result]") -> "Callable[Parameters, Result]":
    """Keeps this module out of tracebacks: in CPython each of these helpers is one instruction."""

    def call(*args: "Parameters.args", **kwargs: "Parameters.kwargs") -> "Result":
        try:
            return function(*args, **kwargs)
        except BaseException as error:
            entry = error.__traceback__
            while entry is not None and entry.tb_frame.f_globals is globals():
                entry = entry.tb_next
            error.__traceback__ = entry
            raise

    return call


def cached_property_entry(inner: "TracebackType | None") -> "TracebackType":
    """The entry that `functools.cached_property` adds to a traceback from its getter."""
    from functools import cached_property

    class Failing:
        @cached_property
        def value(self) -> "TracebackType":
            raise LookupError

    try:
        return Failing().value
    except LookupError as error:
        entry: Any = error.__traceback__
    real: TracebackType = entry.tb_next
    real.tb_next = inner
    return real


def stand_in(parts: "list[Any]") -> "Iterator[Any]":
    """Carries on for a native `map` or `filter`, since a generator would not outlive an exception.

    `parts` is filled before the first item is asked for.
    """
    return map(call_step, chain.from_iterable(_steps(parts)))


def _steps(parts: "list[Any]") -> "Iterator[Iterable[Callable[[], Any]]]":
    name, generator, is_running, function, items = parts
    parts.clear()
    if items is None:
        yield repeat(generator.__next__)
    if is_running:
        yield [map(_last_step, [generator]).__next__]
    del generator
    kinds: dict[str, Any] = {"mapped": map, "mapped_rows": starmap, "filtered": filter}
    yield repeat(kinds[name](function, items).__next__)


@_hidden
def _last_step(generator: "Generator[Any, None, None]") -> "Any":
    try:
        return next(generator)
    finally:
        # Its variables would keep the item alive.
        generator.close()


def surviving(generator: "Iterator[Any]") -> "Iterator[Any]":
    """Raises each `Failure` that a generator of the library yields, and then goes on."""
    from frazil._library.intrinsics import Failure

    def checked(item: "Any") -> "Any":
        if type(item) is not Failure or (error := item.error) is None:
            return item
        item.error, context, entry = None, error.__context__, error.__traceback__
        while entry is not None and entry.tb_frame.f_globals.get("__package__") == "frazil._library":
            entry = entry.tb_next
        try:
            raise error
        except BaseException:
            error.__context__, error.__traceback__ = context, entry
            del error
            raise

    return map(checked, generator)


def rest_of(items: "Any", left: int, has_changed: bool) -> "tuple[Iterator[Any], Callable[[], None]]":
    """Carries on for a native iterator over a deque, or over a view of an `OrderedDict`.

    The second result is to be called once the container has been filled.
    """
    real: list[Iterable[Any]] = []
    return chain.from_iterable(real), lambda: real.append(_last_items(items, left, has_changed))


def _last_items(items: "Any", left: int, has_changed: bool) -> "Iterable[Any]":
    is_deque = type(items).__name__ == "deque"
    if left < 0 or not (left or is_deque):
        return ()
    if has_changed or left > len(items):
        # CPython's iterator over a changed example raises the right error.
        example = type(items)("ab") if is_deque else sys.modules["collections"].OrderedDict(a=0, b=0)
        iterator: Iterator[Any] = iter(example)
        example.rotate() if is_deque else example.move_to_end("a")
        return iterator
    rest: Iterator[Any] = iter(items)
    given = len(items) - left
    next(islice(rest, given, given), None)
    return rest


def is_sequence(subject: object) -> bool:
    return bool(type(subject).__flags__ & _SEQUENCE)


def is_mapping(subject: object) -> bool:
    return bool(type(subject).__flags__ & _MAPPING)


@_hidden
def match_keys(subject: "Mapping[object, object]", keys: tuple[object, ...]) -> tuple[object, ...] | None:
    """The values of `keys`, or None if one is missing."""
    values = []
    seen = set()
    for key in keys:
        if key in seen:
            raise ValueError(f"mapping pattern checks duplicate key ({key!r})")
        seen.add(key)
        value = subject.get(key, _MISSING)
        if value is _MISSING:
            return None
        values.append(value)
    return tuple(values)


@_hidden
def other_items(subject: "Mapping[object, object]", keys: tuple[object, ...]) -> dict[object, object]:
    """What `**rest` captures."""
    rest = {**subject}
    for key in keys:
        del rest[key]
    return rest


@_hidden
def match_class(
    subject: object, cls: object, positional: int, keywords: tuple[str, ...]
) -> tuple[object, ...] | None:
    """The values that the sub-patterns of `cls(...)` must match, or None if it fails before them."""
    if not isinstance(cls, type):
        raise TypeError(f"called match pattern must be a {_word_for_class()}")
    if not isinstance(subject, cls):
        return None
    values = []
    names: tuple[object, ...] = keywords
    if positional:
        declared = _positional_names(cls, positional)
        if declared is None:
            values.append(subject)
        else:
            names = declared + names
    for index, name in enumerate(names):
        if type(name) is not str:
            raise TypeError(f"__match_args__ elements must be strings (got {type(name).__name__})")
        if name in names[:index]:
            raise TypeError(f"{cls.__name__}() got multiple sub-patterns for attribute {name!r}")
        value = getattr(subject, name, _MISSING)
        if value is _MISSING:
            return None
        values.append(value)
    return tuple(values)


def _positional_names(cls: type, count: int) -> tuple[object, ...] | None:
    """The attributes that positional sub-patterns mean, or None for the subject itself, as in `int(n)`."""
    declared = getattr(cls, "__match_args__", _MISSING)
    matches_self = declared is _MISSING and cls.__flags__ & _MATCHES_SELF
    if declared is _MISSING:
        declared = ()
    if type(declared) is not tuple:
        raise TypeError(f"{cls.__name__}.__match_args__ must be a tuple (got {type(declared).__name__})")
    allowed = 1 if matches_self else len(declared)
    if count > allowed:
        plural = "" if allowed == 1 else "s"
        raise TypeError(f"{cls.__name__}() accepts {allowed} positional sub-pattern{plural} ({count} given)")
    return None if matches_self else declared[:count]


def _word_for_class() -> str:
    return "type" if sys.version_info < (3, 12) else "class"
