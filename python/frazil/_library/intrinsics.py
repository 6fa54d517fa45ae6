"""Functions that the compiler knows by name. Their bodies say what they mean to CPython."""

from __future__ import annotations

from _operator import length_hint
from sys import exception

from .. import _engine, _resume

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any


class Missing:
    """Stands for an argument that was not given."""


class NumPy:
    """Its attributes are NumPy's own functions, whatever the program has put in their place."""


np: Any = NumPy


class Failure:
    """The exception that is being handled, as an item: see `frazil._resume.surviving`."""

    def __init__(self) -> None:
        self.error = exception()


def leave() -> None:
    """Exit native code, so that CPython does what follows, which is usually to raise."""


def identical(a: Any, b: Any) -> bool:
    """The test that containers make before `==`."""
    return a is b


def end_of_items() -> Any:
    """What a `for` loop is given when its iterator has no more."""
    return _engine.EXHAUSTED


def machine_word(value: int) -> int:
    """The same integer, as 64 bits. Native code exits if it is larger."""
    return +value


def exact_moment(values: list[float], kind: int, may_be_int: bool) -> float:
    """One of the results of `statistics`, or NaN to leave it to that module, as this form always does."""
    return float("nan")


def clear_norm(coordinates: list[float]) -> float:
    """`math.hypot` of them, or NaN to leave it to that function, as this form always does."""
    return float("nan")


def tells_own_size(items: Any) -> bool:
    """Whether the program could notice being asked how many items there are."""
    return hasattr(type(items), "__len__") or hasattr(type(items), "__length_hint__")


def ask_size(items: Any) -> None:
    """What CPython does before it fills a list."""
    length_hint(items)


def has_pure_order(keys: list[Any]) -> bool:
    """Whether comparing two of the keys changes nothing."""
    return False


def sort_natively(items: list[Any], keys: list[Any], reverse: bool, wanted: int) -> bool:
    """Sort by keys that have a pure order, unless some comparison needs CPython. Say whether it did.

    Unless `wanted` is negative, only that many at the front need be in their places.
    """
    return False


def shaped(items: list[Any], shape: tuple[None, ...] | None) -> Any:
    """The items as a tuple. A shape is a tuple of the same length, which tells the compiler its type."""
    return tuple(items)


def picked(pool: list[Any], indexes: list[int], shape: tuple[None, ...] | None) -> Any:
    return tuple([pool[index] for index in (indexes if shape is None else indexes[: len(shape)])])


def stamp_of(table: dict[Any, Any]) -> int:
    """Natively, it changes whenever the entries may have moved."""
    return -1


def position_before(table: dict[Any, Any], position: int) -> int:
    """That of the entry before this one, or -1 to leave the search to CPython, as this form always does."""
    return -1


def item_of_view(view: Any, position: int, index: int) -> Any:
    """The item that has this native position, and this index among the others."""
    return list(view)[index]


def swap_items(items: list[Any], first: int, second: int) -> None:
    items[first], items[second] = items[second], items[first]


def frozen(keys: set[Any]) -> frozenset[Any]:
    """A frozenset with the same table. The set is not used again."""
    return _engine.freeze_set(keys)


def replace_keys(keys: set[Any], model: set[Any]) -> None:
    """Give a set the table of another, which is not used again."""
    _engine.replace_set(keys, model)


def expect_keys(keys: set[Any], table: Any) -> bool:
    """Make room as CPython does before it adds the keys of a dict or a set. Say whether that was possible."""
    return False


def count_call(wrapper: Any, is_hit: bool) -> None:
    _engine.count_cached_call(wrapper, is_hit)


# Natively, the results of a bounded cache are a dict in the order of their use. CPython keeps that in
# the wrapper.


def recall_result(results: dict[Any, Any], wrapper: Any, key: Any, default: Any) -> Any:
    return _engine.recall_cached(wrapper, key, default)


def add_result(results: dict[Any, Any], wrapper: Any, key: Any, result: Any) -> None:
    _engine.add_cached(wrapper, key, result)


def drop_oldest_result(results: dict[Any, Any], wrapper: Any) -> None:
    _engine.drop_oldest_cached(wrapper)


class Relay:
    def __init__(self, iterator: Any) -> None:
        self.iterator = iterator

    def __iter__(self) -> Relay:
        return self

    def __next__(self) -> Any:
        return self.iterator.__next__()


def relayed(iterator: Any) -> Relay:
    return Relay(iterator)


def loopable(iterator: Any) -> Any:
    """The same items, for a `for` loop. That would call a class's `__iter__`, which a built-in does not."""
    return relayed(iterator) if type(type(iterator).__next__) is type(relayed) else iterator


def surviving(generator: Any) -> Iterator[Any]:
    """A generator that yields a `Failure` for an exception, as an iterator that raises it."""
    return _resume.surviving(generator)


def is_iterator(value: Any) -> bool:
    return hasattr(type(value), "__next__")
