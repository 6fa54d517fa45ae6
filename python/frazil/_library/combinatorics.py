"""Products, permutations and combinations. Each reads its arguments at once, as those of `itertools` do."""

from __future__ import annotations

from .intrinsics import leave, picked, shaped

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any


def sample_without_none(sample: Any, random: Any, population: Any, count: int) -> list[Any]:
    """The test drops no item. It only tells the compiler their type."""
    return [item for item in sample(random, population, count) if item is not None]


def product_of_two(first: Any, second: Any) -> Iterator[Any]:
    return all_pairs(list(first), list(second))


def all_pairs(first: list[Any], second: list[Any]) -> Iterator[Any]:
    for a in first:
        for b in second:
            yield a, b


def product_of_three(first: Any, second: Any, third: Any) -> Iterator[Any]:
    return all_triples(list(first), list(second), list(third))


def all_triples(first: list[Any], second: list[Any], third: list[Any]) -> Iterator[Any]:
    for a in first:
        for b in second:
            for c in third:
                yield a, b, c


def product_of_all(pools: Any) -> Iterator[Any]:
    return odometer([list(pool) for pool in pools], None)


def product_of_power(pools: Any, count: int, shape: Any) -> Iterator[Any]:
    if count < 0:
        leave()
        raise ValueError("repeat argument cannot be negative")
    return odometer([list(pool) if count else [] for pool in pools] * count, shape)


def odometer(pools: list[list[Any]], shape: Any) -> Iterator[Any]:
    for pool in pools:
        if not pool:
            return
    digits = [0] * len(pools)
    items = [pool[0] for pool in pools]
    while True:
        yield shaped(items, shape)
        place = len(pools) - 1
        while place >= 0 and digits[place] == len(pools[place]) - 1:
            digits[place], items[place] = 0, pools[place][0]
            place -= 1
        if place < 0:
            return
        digits[place] += 1
        items[place] = pools[place][digits[place]]


def selection_size(count: int) -> int:
    if count < 0:
        leave()
        raise ValueError("r must be non-negative")
    return count


def pairs_of(items: Any) -> Iterator[Any]:
    return ordered_pairs(list(items))


def ordered_pairs(pool: list[Any]) -> Iterator[Any]:
    for first in range(len(pool)):
        for second in range(first + 1, len(pool)):
            yield pool[first], pool[second]


def triples_of(items: Any) -> Iterator[Any]:
    return ordered_triples(list(items))


def ordered_triples(pool: list[Any]) -> Iterator[Any]:
    for first in range(len(pool)):
        for second in range(first + 1, len(pool)):
            for third in range(second + 1, len(pool)):
                yield pool[first], pool[second], pool[third]


def start_combinations(items: Any, count: int, shape: Any) -> Iterator[Any]:
    return selections(list(items), selection_size(count), 1, shape)


def start_combinations_with_replacement(items: Any, count: int, shape: Any) -> Iterator[Any]:
    return selections(list(items), selection_size(count), 0, shape)


def selections(pool: list[Any], count: int, gap: int, shape: Any) -> Iterator[Any]:
    """Each index is at least `gap` past the one before it."""
    slack = len(pool) - 1 - gap * (count - 1)
    if count and slack < 0:
        return
    indexes = [gap * place for place in range(count)]
    while True:
        yield picked(pool, indexes, shape)
        place = count - 1
        while place >= 0 and indexes[place] == slack + gap * place:
            place -= 1
        if place < 0:
            return
        indexes[place] += 1
        for later in range(place + 1, count):
            indexes[later] = indexes[later - 1] + gap


def start_permutations(items: Any, count: int | None, shape: Any) -> Iterator[Any]:
    pool = list(items)
    return arrangements(pool, len(pool) if count is None else selection_size(count), shape)


def arrangements(pool: list[Any], count: int, shape: Any) -> Iterator[Any]:
    """The unused indexes stay ascending, so reversing them gives the last order with this start."""
    if count > len(pool):
        return
    indexes = list(range(len(pool)))
    while True:
        yield picked(pool, indexes if shape is not None or count == len(pool) else indexes[:count], shape)
        reverse_from(indexes, count)
        place = len(indexes) - 2
        while place >= 0 and indexes[place] > indexes[place + 1]:
            place -= 1
        if place < 0:
            return
        larger = len(indexes) - 1
        while indexes[larger] < indexes[place]:
            larger -= 1
        indexes[place], indexes[larger] = indexes[larger], indexes[place]
        reverse_from(indexes, place + 1)


def reverse_from(indexes: list[int], low: int) -> None:
    high = len(indexes) - 1
    while low < high:
        indexes[low], indexes[high] = indexes[high], indexes[low]
        low, high = low + 1, high - 1
