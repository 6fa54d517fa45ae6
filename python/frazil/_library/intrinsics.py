"""Functions that the compiler knows by name. Their bodies say what they mean to CPython."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Missing:
    """Stands for an argument that was not given."""


def leave() -> None:
    """Exit native code, so that CPython does what follows, which is usually to raise."""


def identical(a: Any, b: Any) -> bool:
    """The test that containers make before `==`."""
    return a is b


def has_simple_order(keys: list[Any]) -> bool:
    """Whether the keys' type alone shows that any two of them can be compared."""
    return False


def has_nan(key: Any) -> bool:
    """Whether a number, or a tuple of simple keys, is or holds a NaN."""
    return any(map(has_nan, key)) if isinstance(key, tuple) else bool(key != key)


def is_iterator(value: Any) -> bool:
    return hasattr(type(value), "__next__")
