"""Tuples: packing, unpacking, indexing, slicing, ordering and use as keys."""

from support import INDICES, sweep


def index(items, i):
    return items[i]


def rotate(a, b, c):
    a, b, c = b, c, a
    (a, b), c = (c, a), b
    return a, (b, (c,)), ()


def unpack(values):
    a, b = values
    return b, a


def starred(values):
    first, *middle, last = values
    return (last, *middle, first), middle


def build(n):
    items = ()
    for i in range(n):
        items += (i * i,)
    return items, items[1:], items[::-1], items * 2, len(items), list(items)


def order(a, b):
    return a < b, a <= b, a == b, max(a, b), hash((a[0], 7))


def search(values, x):
    items = tuple(values)
    return x in items, items.count(x), items.index(x)


def assign_in_order(values, i):
    i, values[i] = values[i], i
    return i


LISTS = [[1, 2], [], [1], [3, 1, 1], [5, 6, 7, 8]]
PAIRS = [(1, 2.0), (1, 2.5), (-1, 9.0), (2**62, -0.0)]
sweep(index, [(10, 20, 30, 40, 50), (1, "two", 3.0)], INDICES)
sweep(rotate, [1], [2.5], ["c"])
sweep(unpack, LISTS)
sweep(starred, LISTS)
sweep(build, range(4))
sweep(order, PAIRS, PAIRS)
sweep(search, LISTS, [1, 8])
sweep(assign_in_order, [[1, 2, 0], [5, 0, 0]], range(3))
