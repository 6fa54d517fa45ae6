"""Calls that take any number of iterables or arguments, and the parts of the library that rest on them."""

import enum
import graphlib
import heapq
import itertools

from support import call, sweep


class Wind(enum.Enum):
    CALM = 0
    GALE = 1
    STILL = 0


class Shape:
    def grown(self, by, *sides):
        return by, sides, [side + by for side in sides]


def mapped(first, second):
    return list(map(lambda a, b, c: a // b + len(c), first, second, ["x", "yz", ""])), list(
        map(max, first, second, first, iter(second))
    )


def products(first, second, count):
    return (
        list(itertools.product(first, "ab", iter(second), [None])),
        list(itertools.product(first, second, repeat=2)),
        list(itertools.product(first, iter("a"), repeat=count)),
        list(itertools.product()),
    )


def numbered(rows):
    numbers = itertools.count(5)
    return [pair for row in rows for pair in zip(row, numbers, strict=False)], next(numbers)


def count_on(rows):
    return [numbered(rows) for _ in range(2)]


def sides_of(*sides, scale=2):
    return [side * scale for side in sides], sides


def spread(sides):
    result = sides_of(*sides), Shape().grown(1, *sides), Shape().grown(*sides)
    sides.append(0)
    return result


def differences(size):
    following = {8 * key: 16 * key for key in range(size)}
    return following.keys() - following.values(), set(range(0, 200, 4)) - following.keys()


def kinds(values):
    return [
        (isinstance(value, int | float), isinstance(value, str | Shape | bool), len(Wind)) for value in values
    ]


def with_none(value):
    return isinstance(value, int | str | None), isinstance(value, (int, str) | float)


def merged(first, second):
    return list(heapq.merge(first, second)), list(heapq.merge(first, second, [2], key=abs, reverse=True))


def ordered(graph):
    return list(graphlib.TopologicalSorter(graph).static_order())


LISTS = [[], [1, 2], [3, 0, 5]]
sweep(mapped, LISTS, LISTS)
sweep(products, LISTS[:2], LISTS[:2], [0, 2, -1])
call(count_on, LISTS)
sweep(spread, LISTS)
sweep(differences, [0, 3, 40])
call(kinds, [1, 2.5, "a", True, None])
call(with_none, 1)
sweep(merged, LISTS, LISTS)
sweep(ordered, [{}, {"a": ["b", "c"], "b": ["c"], "d": []}, {"a": ["b"], "b": ["a"]}])
