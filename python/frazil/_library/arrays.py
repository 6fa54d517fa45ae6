"""Functions of NumPy that loop, and can neither warn nor raise."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any


def search_sorted(vector: Any, key: Any, is_right: bool, as_intp: Any) -> Any:
    """NaNs come last."""
    low, high = 0, len(vector)
    while low < high:
        middle = (low + high) >> 1
        item = vector[middle]
        if (item <= key or key != key) if is_right else (item < key or (key != key and item == item)):
            low = middle + 1
        else:
            high = middle
    return as_intp(low)


def indexes_1d(length: int) -> Iterator[tuple[int]]:
    for i in range(length):
        yield (i,)


def indexes_2d(rows: int, columns: int) -> Iterator[tuple[int, int]]:
    for i in range(rows):
        for j in range(columns):
            yield i, j


def indexes_3d(planes: int, rows: int, columns: int) -> Iterator[tuple[int, int, int]]:
    for i in range(planes):
        for j in range(rows):
            for k in range(columns):
                yield i, j, k
