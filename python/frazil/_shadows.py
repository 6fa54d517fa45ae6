"""Guesses the coming items of an iterator that stays in CPython, so that a scout can run ahead of its loop.

A shadow is a second iterator, made in a sandbox and run from the start until it has caught up with the real
one. The loop uses only the real one, so a wrong guess costs nothing but time.
"""

from itertools import islice
from time import perf_counter

from frazil._sandbox import Sandbox

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from types import CodeType
    from typing import Any

_BATCH = 64
_DEEPEST_FINGERPRINT = 4
# Catching up may take this long, and this share of the time since the shadow was made.
_FIRST_SECONDS = 0.005
_SHARE = 0.05


def fingerprint(item: "Any", depth: int = 0) -> object:
    """Return a value that is the same for equal items, without running any of the user's code."""
    kind = type(item)
    if kind is float:
        return repr(item)
    if kind is str or kind is int or kind is bytes:
        return item
    if depth < _DEEPEST_FINGERPRINT:
        if issubclass(kind, tuple):
            return [fingerprint(part, depth + 1) for part in tuple.__iter__(item)]
        if kind is list or kind is dict:
            parts = item.values() if kind is dict else item
            return [fingerprint(part, depth + 1) for part in parts]
    return None


class Shadow:
    """Any exception from a method means that the shadow is of no more use."""

    def __init__(self, iterator: "Iterator[Any]", text_of: "Callable[[CodeType], str | None]") -> None:
        self._sandbox = Sandbox(text_of)
        # The start of an `enumerate` is lost, but each sample shows its count.
        self._is_numbered = type(iterator) is enumerate
        self._items = self._sandbox.restart(iterator.__reduce__()[1][0] if self._is_numbered else iterator)
        self._ahead: list[Any] = []
        self._count = 0
        # The real iterator is at least this many items further on.
        self._behind = 0
        self._began = perf_counter()
        self._spent = 0.0

    def catch_up(self, sample: "Any", after: int) -> bool:
        """Follow the real iterator past an item with this fingerprint, and `after` more.

        Return False if that must wait for more time.
        """
        began = perf_counter()
        deadline = began + _FIRST_SECONDS + _SHARE * (began - self._began) - self._spent
        if self._is_numbered:
            self._count, sample = sample[0] + 1 + after, sample[1]
        is_found = self._skip(deadline) and self._seek(sample, deadline)
        self._behind += after
        has_arrived = is_found and self._skip(deadline)
        self._spent += perf_counter() - began
        return has_arrived

    def upcoming(self, least: int) -> "list[Any]":
        """Return the real iterator's next items: at least this many, unless it will end before."""
        if len(self._ahead) < least:
            self._pull(max(least - len(self._ahead), min(len(self._ahead), _BATCH)))
        return list(enumerate(self._ahead, self._count)) if self._is_numbered else self._ahead

    def _pull(self, count: int) -> None:
        self._sandbox.refuel()
        self._ahead.extend(islice(self._items, count))

    def _has_more(self, deadline: float) -> bool:
        if not self._ahead and perf_counter() < deadline:
            self._pull(_BATCH)
            if not self._ahead:
                raise EOFError
        return bool(self._ahead)

    def _skip(self, deadline: float) -> bool:
        while self._behind and self._has_more(deadline):
            count = min(self._behind, len(self._ahead))
            del self._ahead[:count]
            self._behind -= count
        return not self._behind

    def _seek(self, sample: object, deadline: float) -> bool:
        """An earlier item may look the same. Then the next sample shows that, and it is never too late."""
        while self._has_more(deadline):
            if fingerprint(self._ahead.pop(0)) == sample:
                return True
        return False
