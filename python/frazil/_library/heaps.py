"""The module `heapq`, comparing as CPython does. `reverse` is `None` or `True`, so each has its own code."""

from __future__ import annotations

from .intrinsics import leave, swap_items

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def precedes(a: Any, b: Any, reverse: bool | None) -> Any:
    return a < b if reverse is None else b < a


def rise(heap: list[Any], top: int, position: int, reverse: bool | None) -> None:
    while position > top:
        parent = (position - 1) >> 1
        if not precedes(heap[position], heap[parent], reverse):
            return
        swap_items(heap, position, parent)
        position = parent


def settle(heap: list[Any], top: int, reverse: bool | None) -> None:
    """Sink an item to a leaf, and let it rise again."""
    position, count = top, len(heap)
    while (child := 2 * position + 1) < count:
        if child + 1 < count:
            # Either child is as likely, so a branch would be mispredicted.
            child += not precedes(heap[child], heap[child + 1], reverse)
        swap_items(heap, position, child)
        position = child
    rise(heap, top, position, reverse)


def require_items(heap: list[Any]) -> None:
    if not heap:
        leave()
        raise IndexError("index out of range")


def swap_top(heap: list[Any], item: Any, reverse: bool | None) -> Any:
    require_items(heap)
    top, heap[0] = heap[0], item
    settle(heap, 0, reverse)
    return top


def heap_push(heap: list[Any], item: Any, /) -> None:
    list.append(heap, item)
    rise(heap, 0, len(heap) - 1, None)


def heap_pop(heap: list[Any], /) -> Any:
    require_items(heap)
    last = list.pop(heap)
    return swap_top(heap, last, None) if heap else last


def heap_pop_reversed(heap: list[Any], /) -> Any:
    require_items(heap)
    last = list.pop(heap)
    return swap_top(heap, last, True) if heap else last


def heap_replace(heap: list[Any], item: Any, /) -> Any:
    return swap_top(heap, item, None)


def heap_replace_reversed(heap: list[Any], item: Any, /) -> Any:
    return swap_top(heap, item, True)


def heap_push_and_pop(heap: list[Any], item: Any, /) -> Any:
    return swap_top(heap, item, None) if heap and heap[0] < item else item


def heap_from_list(heap: list[Any], /) -> None:
    for position in reversed(range(len(heap) >> 1)):
        settle(heap, position, None)


def heap_from_list_reversed(heap: list[Any], /) -> None:
    for position in reversed(range(len(heap) >> 1)):
        settle(heap, position, True)


class Endless:
    """An iterator with a length. `nlargest` and `nsmallest` ask for one, and would catch the `TypeError`."""

    def __init__(self, iterator: Any) -> None:
        self.iterator = iterator

    def __len__(self) -> int:
        return 2**62

    def __iter__(self) -> Any:
        return self.iterator


def select_lazily(select: Any, n: int, iterator: Any, key: Any) -> Any:
    """`select` is one of those two."""
    if n >= 2**62:
        leave()
        return select(n, iterator, key)
    return select(n, Endless(iterator), key)
