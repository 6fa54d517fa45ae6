"""Sorting and binary search."""

from __future__ import annotations

from .intrinsics import has_pure_order, leave, sort_natively
from .sequences import fill_list

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def sorted_list(items: Any, /, *, key: Any = None, reverse: bool = False) -> list[Any]:
    result = fill_list([], items)
    sort_in_place(result, key, reverse)
    return result


def partly_sorted(wanted: int, items: Any, /, *, key: Any = None, reverse: bool = False) -> list[Any]:
    """For `sorted(items)[:wanted]`. The items after those may be in any order."""
    result = fill_list([], items)
    sort_in_place(result, key, reverse, wanted)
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


def sort_in_place(items: list[Any], key: Any, reverse: bool, wanted: int = -1) -> None:
    if not isinstance(reverse, int):
        leave()
        return list.sort(items, key=key, reverse=reverse)
    keys = items if key is None else [key(item) for item in items]
    if has_pure_order(keys):
        if sort_natively(items, keys, bool(reverse), wanted):
            return None
        leave()
    return sort_by_cpython(items, keys, reverse)


def key_is_less(a: Any, b: Any) -> bool:
    return bool(a < b)


def sort_by_cpython(items: list[Any], keys: list[Any], reverse: bool) -> None:
    """A comparison that raises leaves the items partly sorted."""
    order = list(range(len(keys)))
    try:
        order.sort(key=lambda index: keys[index], reverse=reverse)
    finally:
        items[:] = [items[index] for index in order]


def end_of_search(items: Any, low: int, high: int | None) -> int:
    if isinstance(low, float) or isinstance(high, float) or low < 0:
        leave()
        import bisect

        bisect.bisect([], 0, low, high)
    return len(items) if high is None or high == -1 else high


def either(test: bool, yes: int, no: int) -> int:
    """A search goes each way at random, which a branch would mispredict."""
    return no ^ (yes ^ no) & -test


def bisect_left(items: Any, wanted: Any, /, lo: int = 0, hi: int | None = None, *, key: Any = None) -> int:
    high = end_of_search(items, lo, hi)
    while lo < high:
        middle = (lo + high) >> 1
        is_before = not (items[middle] if key is None else key(items[middle])) < wanted
        lo, high = either(is_before, lo, middle + 1), either(is_before, middle, high)
    return +lo


def bisect_right(items: Any, wanted: Any, /, lo: int = 0, hi: int | None = None, *, key: Any = None) -> int:
    high = end_of_search(items, lo, hi)
    while lo < high:
        middle = (lo + high) >> 1
        is_after = not wanted < (items[middle] if key is None else key(items[middle]))
        lo, high = either(is_after, middle + 1, lo), either(is_after, high, middle)
    return +lo


def insort_left(items: Any, item: Any, /, lo: int = 0, hi: int | None = None, *, key: Any = None) -> None:
    items.insert(bisect_left(items, item if key is None else key(item), lo, hi, key=key), item)


def insort_right(items: Any, item: Any, /, lo: int = 0, hi: int | None = None, *, key: Any = None) -> None:
    items.insert(bisect_right(items, item if key is None else key(item), lo, hi, key=key), item)


class Compared:
    """The key that `functools.cmp_to_key` makes."""

    __hash__ = None  # type: ignore[assignment]

    def __init__(self, compare: Any, obj: Any) -> None:
        self.compare = compare
        self.obj = obj

    def __lt__(self, other: Any) -> Any:
        return self.against(other) < 0

    def __le__(self, other: Any) -> Any:
        return self.against(other) <= 0

    def __gt__(self, other: Any) -> Any:
        return self.against(other) > 0

    def __ge__(self, other: Any) -> Any:
        return self.against(other) >= 0

    def __eq__(self, other: Any) -> Any:
        return self.against(other) == 0

    def __ne__(self, other: Any) -> Any:
        return self.against(other) != 0

    def against(self, other: Any) -> Any:
        if not isinstance(other, Compared):
            leave()
            raise TypeError("other argument must be K instance")
        return self.compare(self.obj, other.obj)


def key_by_comparison(mycmp: Any) -> Any:
    return lambda obj: Compared(mycmp, obj)
