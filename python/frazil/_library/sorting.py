"""Sorting, heaps and binary search.

Keys with a total order are merge-sorted here, since every stable sort agrees on them. With any others
the result depends on the order of the comparisons, so CPython's own sort decides it.
"""

from __future__ import annotations

from .intrinsics import has_nan, has_simple_order, leave
from .sequences import fill_list

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def sorted_list(items: Any, /, *, key: Any = None, reverse: bool = False) -> list[Any]:
    result = fill_list([], items)
    sort_in_place(result, key, reverse)
    return result


def list_sort(items: list[Any], /, *, key: Any = None, reverse: bool = False) -> None:
    if key is None:
        return sort_in_place(items, None, reverse)
    # The key function must find the list empty.
    taken = list.copy(items)
    list.clear(items)
    try:
        sort_in_place(taken, key, reverse)
    finally:
        was_modified = len(items) > 0
        items[:] = taken
    if was_modified:
        leave()
        raise ValueError("list modified during sort")
    return None


def sort_in_place(items: list[Any], key: Any, reverse: bool) -> None:
    if not isinstance(reverse, int):
        leave()
        return list.sort(items, key=key, reverse=reverse)
    keys = items if key is None else [key(item) for item in items]
    if not is_totally_ordered(keys):
        return sort_by_cpython(items, keys, reverse)
    if reverse:
        list.reverse(items)
    if key is None:
        merge_sort(items, None)
    else:
        if reverse:
            keys.reverse()
        merge_sort(keys, items)
    if reverse:
        list.reverse(items)
    return None


def is_totally_ordered(keys: list[Any]) -> bool:
    if not has_simple_order(keys):
        return False
    for key in keys:
        if has_nan(key):
            return False
    return True


def sort_by_cpython(items: list[Any], keys: list[Any], reverse: bool) -> None:
    """A comparison that raises leaves the items partly sorted."""
    order = list(range(len(keys)))
    try:
        order.sort(key=lambda index: keys[index], reverse=reverse)
    finally:
        items[:] = [items[index] for index in order]


def merge_sort(keys: list[Any], payload: list[Any] | None) -> None:
    """Sort `keys` stably, and move the payload's items with them."""
    count = len(keys)
    width = 8
    for start in range(0, count, width):
        insertion_sort(keys, payload, start, min(start + width, count))
    while width < count:
        for start in range(0, count - width, 2 * width):
            middle = start + width
            if keys[middle] < keys[middle - 1]:
                merge(keys, payload, start, middle, min(middle + width, count))
        width *= 2


def insertion_sort(keys: list[Any], payload: list[Any] | None, start: int, stop: int) -> None:
    for index in range(start + 1, stop):
        key = keys[index]
        while index > start and key < keys[index - 1]:
            keys[index] = keys[index - 1]
            if payload is not None:
                payload[index], payload[index - 1] = payload[index - 1], payload[index]
            index -= 1
        keys[index] = key


def merge(keys: list[Any], payload: Any, start: int, middle: int, stop: int) -> None:
    left_keys = keys[start:middle]
    left_payload: Any = None if payload is None else payload[start:middle]
    right = middle
    for left, key in enumerate(left_keys):
        while right < stop and keys[right] < key:
            keys[start] = keys[right]
            if payload is not None:
                payload[start] = payload[right]
            start += 1
            right += 1
        keys[start] = key
        if payload is not None:
            payload[start] = left_payload[left]
        start += 1


def sift_toward_root(heap: list[Any], position: int) -> None:
    while position > 0:
        parent = (position - 1) >> 1
        if not heap[position] < heap[parent]:
            return
        heap[position], heap[parent] = heap[parent], heap[position]
        position = parent


def heap_push(heap: list[Any], item: Any, /) -> None:
    list.append(heap, item)
    sift_toward_root(heap, len(heap) - 1)


def heap_pop(heap: list[Any], /) -> Any:
    """Sink the last item to a leaf and let it rise again, comparing as CPython does."""
    if not heap:
        leave()
        raise IndexError("index out of range")
    last = list.pop(heap)
    if not heap:
        return last
    smallest = heap[0]
    heap[0] = last
    position, count = 0, len(heap)
    while (child := 2 * position + 1) < count:
        if child + 1 < count and not heap[child] < heap[child + 1]:
            child += 1
        heap[position], heap[child] = heap[child], heap[position]
        position = child
    sift_toward_root(heap, position)
    return smallest


def bisect_left(items: Any, wanted: Any) -> int:
    low, high = 0, len(items)
    while low < high:
        middle = (low + high) >> 1
        if items[middle] < wanted:
            low = middle + 1
        else:
            high = middle
    return low


def bisect_right(items: Any, wanted: Any) -> int:
    low, high = 0, len(items)
    while low < high:
        middle = (low + high) >> 1
        if wanted < items[middle]:
            high = middle
        else:
            low = middle + 1
    return low
