"""Methods of `collections.deque` that loop."""

from __future__ import annotations

from .intrinsics import identical, leave

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any


def extend_deque(target: Any, items: Any) -> None:
    for item in list(target) if items is target else items:
        target.append(item)


def extend_deque_leftward(target: Any, items: Any) -> None:
    for item in list(target) if items is target else items:
        target.appendleft(item)


def fill_deque(target: Any, items: Any) -> Any:
    for item in items:
        target.append(item)
    return target


def copy_deque(original: Any) -> Any:
    return type(original)(original, original.maxlen)


def deque_remove(items: Any, wanted: Any) -> None:
    for index, item in enumerate(items):
        if identical(item, wanted) or item == wanted:
            del items[index]
            return
    leave()
    type(items)().remove(wanted)


def deque_backward(items: Any) -> Iterator[Any]:
    return from_the_back(items, iter(items), len(items))


def from_the_back(items: Any, watcher: Iterator[Any], count: int) -> Iterator[Any]:
    """The forward iterator raises if the deque changes."""
    while count:
        next(watcher)
        count -= 1
        yield items[count]
