"""Set methods and comparisons, slices of ranges, and appending to buffers."""

from array import array

from support import sweep


def combine(a, b):
    return list(a.union(b)), list(a.intersection(b)), list(a.difference(b)), a.issubset(b), a.issuperset(b)


def compare(a, b):
    return a == b, a != b, a < b, a <= b, a > b, a >= b


def subtract(a, b):
    a -= b
    a.add(64)
    b -= b
    return list(a), list(b)


def slice_range(numbers, start, stop, step):
    return numbers[start:stop:step]


def append_all(buffer, count, item):
    for i in range(count):
        buffer.append(i)
    buffer.append(item)


SETS = [set(), {1}, {1, 9, 17}, set(range(0, 400, 8)), set(range(0, 320, 8))]
BOUNDS = [None, 0, 2, -1, -20, 20]
for function in (combine, compare, subtract):
    sweep(function, SETS, SETS)
sweep(slice_range, [range(0), range(10), range(9, -5, -3)], BOUNDS, BOUNDS, [None, 2, -1, 0])
sweep(append_all, [array("d"), array("b", [1]), bytearray(b"x")], [0, 40], [5, -1, 300, 0.5])


def sizes(a, b):
    by_methods = len(a.intersection(b)), len(a.union(b)), len(a.difference(b))
    return len(a & b), len(a | b), len(a - b), len(a ^ b), len(a & a), 1 if a - b else 0, by_methods


for kind in set, frozenset:
    for a, b in [
        (range(9), range(5, 90)),
        (range(70), range(3)),
        ("abc", "cd"),
        ([1.5, 2.0], [2.0]),
        ([1], [2]),
    ]:
        print(sizes(kind(a), set(b)), sizes(set(b), kind(a)))
