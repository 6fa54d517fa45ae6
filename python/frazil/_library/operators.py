"""Operators on instances. The compiler looks the methods up, and passes `None` for a missing one."""

from __future__ import annotations

from .intrinsics import end_of_items, identical, is_iterator, leave

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Sized:
    """Lets CPython judge what a `__len__` returned."""

    def __init__(self, length: Any) -> None:
        self.length = length

    def __len__(self) -> Any:
        return self.length


class Converted:
    """Lets CPython judge what an `__int__` or a `__float__` returned."""

    def __init__(self, number: Any) -> None:
        self.number = number

    def __int__(self) -> Any:
        return self.number

    def __float__(self) -> Any:
        return self.number


def type_name(value: Any) -> str:
    """The name that CPython's messages give a value's type."""
    kind = type(value)
    is_written_in_c = kind.__flags__ & (1 << 8)
    if is_written_in_c and kind.__module__ != "builtins":
        return f"{kind.__module__}.{kind.__name__}"
    return str(kind.__name__)


def binary(a: Any, b: Any, update: Any, forward: Any, reflected: Any, name: str, symbol: str) -> Any:
    if update is not None and (result := update(a, b)) is not NotImplemented:
        return result
    if forward is not None and (result := forward(a, b)) is not NotImplemented:
        return result
    if reflected is not None and (result := reflected(b, a)) is not NotImplemented:
        return result
    leave()
    return builtin_binary(a, b, name, symbol)


def builtin_binary(a: Any, b: Any, name: str, symbol: str) -> Any:
    """What is left to try when the methods that are written in Python have declined."""
    for own, other, method_name in ((a, b, f"__{name}__"), (b, a, f"__r{name}__")):
        method: Any = getattr(type(own), method_name, None)
        if type(method) is not type(object.__eq__):
            continue
        if name == "mul" and hasattr(own, "__len__") and not hasattr(type(other), "__index__"):
            raise TypeError(f"can't multiply sequence by non-int of type '{type_name(other)}'")
        if (result := method(own, other)) is not NotImplemented:
            return result
    raise TypeError(f"unsupported operand type(s) for {symbol}: '{type_name(a)}' and '{type_name(b)}'")


def ordered(a: Any, b: Any, forward: Any, reflected: Any, symbol: str) -> Any:
    if forward is not None and (result := forward(a, b)) is not NotImplemented:
        return result
    if reflected is not None and (result := reflected(b, a)) is not NotImplemented:
        return result
    leave()
    raise TypeError(f"'{symbol}' not supported between instances of '{type_name(a)}' and '{type_name(b)}'")


def equal(a: Any, b: Any, forward: Any, reflected: Any) -> Any:
    if forward is not None and (result := forward(a, b)) is not NotImplemented:
        return result
    if reflected is not None and (result := reflected(b, a)) is not NotImplemented:
        return result
    return identical(a, b)


def unequal(a: Any, b: Any, forward: Any, reflected: Any, a_equals: Any, b_equals: Any) -> Any:
    if forward is not None:
        if (result := forward(a, b)) is not NotImplemented:
            return result
    elif a_equals is not None and (result := a_equals(a, b)) is not NotImplemented:
        return not result
    if reflected is not None:
        if (result := reflected(b, a)) is not NotImplemented:
            return result
    elif b_equals is not None and (result := b_equals(b, a)) is not NotImplemented:
        return not result
    return not identical(a, b)


def truth_by_method(value: Any, method: Any) -> bool:
    result = method(value)
    if isinstance(result, bool):
        return result
    leave()
    raise TypeError(f"__bool__ should return bool, returned {type_name(result)}")


def length_by_method(value: Any, method: Any) -> int:
    result = method(value)
    if isinstance(result, int) and 0 <= result < 0x7FFF_FFFF_FFFF_FFFF:
        return +result
    leave()
    return len(Sized(result))


def int_by_method(value: Any, method: Any) -> int:
    result = method(value)
    if type(result) is int:
        return result
    leave()
    return int(Converted(result))


def float_by_method(value: Any, method: Any) -> float:
    result = method(value)
    if type(result) is float:
        return result
    leave()
    if isinstance(result, float):
        return float(Converted(result))
    raise TypeError(f"{type_name(value)}.__float__ returned non-float (type {type_name(result)})")


def truth_by_length(value: Any, method: Any) -> bool:
    return length_by_method(value, method) != 0


def contains_by_method(container: Any, item: Any, negate: bool, method: Any) -> bool:
    return bool(method(container, item)) != negate


def iterate_by_method(value: Any, method: Any) -> Any:
    iterator = method(value)
    if is_iterator(iterator):
        return iterator
    leave()
    raise TypeError(f"iter() returned non-iterator of type '{type_name(iterator)}'")


def next_or(iterator: Any, default: Any) -> Any:
    try:
        return iterator.__next__()
    except StopIteration:
        return default


def next_by_method(iterator: Any) -> Any:
    return next_or(iterator, end_of_items())


def is_false(value: Any) -> bool:
    return not value


def construct(new: Any, cls: Any, /, *args: Any, **kwargs: Any) -> Any:
    """A call of a class that has both a `__new__` and an `__init__` of its own."""
    instance = new(cls, *args, **kwargs)
    if isinstance(instance, cls):
        result = type(instance).__init__(instance, *args, **kwargs)
        if result is not None:
            leave()
            raise TypeError(f"__init__() should return None, not '{type_name(result)}'")
    return instance


def text_by_method(value: Any, method: Any, name: str) -> str:
    text = method(value)
    if isinstance(text, str):
        return text
    leave()
    raise TypeError(f"{name} returned non-string (type {type_name(text)})")
