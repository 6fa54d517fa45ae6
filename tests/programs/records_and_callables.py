"""Named tuples that hold their own kind, and calls that are put together at run time."""

import datetime
import math
import operator
import struct
from collections import namedtuple

Fix = namedtuple("Fix", "x y label")
Node = namedtuple("Node", "point axis left right")


def build(points, depth=0):
    if not points:
        return None
    axis = depth % 2
    points = sorted(points, key=operator.itemgetter(axis))
    middle = len(points) // 2
    return Node(
        points[middle], axis, build(points[:middle], depth + 1), build(points[middle + 1 :], depth + 1)
    )


def within(node, centre, radius):
    if node is None:
        return
    if math.dist(node.point[:2], centre) <= radius:
        yield node.point
    gap = centre[node.axis] - node.point[node.axis]
    near, far = (node.left, node.right) if gap < 0 else (node.right, node.left)
    yield from within(near, centre, radius)
    if abs(gap) <= radius:
        yield from within(far, centre, radius)


def height(node):
    if node is None:
        return 0
    _, _, left, right = node
    return 1 + max(height(left), height(right))


def neighbours(points, radius):
    tree = build(points)
    return height(tree), [fix.label for fix in within(tree, (3.0, 4.0), radius)], tree and tree.left


def getter(first, second):
    pick = operator.itemgetter(first, second)
    return pick([5, 6, 7]), pick


def spread(functions, rows):
    results = []
    for function in functions:
        for row in rows:
            try:
                results.append(function(*row))
            except TypeError as error:
                results.append(str(error))
    return results


def mixed(values):
    return [(math.tanh(value), round(value, 1)) for value in values]


class Halved:
    def __float__(self):
        return 0.5

    def __round__(self, places):
        return places


def by_method(values, table, allowed):
    best = max(range(len(values)), key=values.__getitem__)
    kept = list(filter(allowed.__contains__, table))
    try:
        return best, list(map(table.__getitem__, kept)), table.keys() - kept, "ab".__getitem__(best)
    except IndexError as error:
        return str(error)


def stamped(parts, layout, numbers):
    return datetime.date(*parts).strftime(layout), struct.pack(f"<{len(numbers)}h", *numbers)


class Terms(dict):
    def __add__(self, other):
        return Terms({**self, **other})

    def __or__(self, other):
        return "never for |="


def accumulate(terms):
    alias = terms
    terms += Terms(b=2)
    alias |= Terms(c=3)
    return terms, alias


POINTS = [Fix(i * 7 % 11 + 0.5, i * 5 % 13 + 0.25, f"p{i}") for i in range(60)]
print(neighbours(POINTS, 2.5))
print(height(Node(1, 2, Node("odd", None, None, None), (0, 0, None, None))))
print(spread([operator.add, operator.neg, math.sin, round, range], [[7], [7, 2], [7, 2, -1], []]))
print(mixed([1.25, 2, Halved(), 0.5]), accumulate(Terms(a=1)), getter(0, -1), getter(2, 1))
print(by_method([1, 5, 2], {1: 10, 2: 20, 9: 90}, {2, 3}), by_method([1, 2, 5], {1: 10}, {1}))
print(stamped([2024, 2, 29], "%d/%m/%y", [1, -2]))
