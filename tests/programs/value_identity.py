"""Numbers and tuples are copied by value, but sentinels keep their identity, and `id` tells them apart."""

import math
import sys

from support import call

INFINITY = float("inf")
NIL = (0, None)
LARGE = 10**30


def sentinels(count):
    return [INFINITY] * count, [NIL] * count, {"large": LARGE}


def from_module():
    return [math.pi]


def wrapped(value):
    return [value]


def distinct(values):
    return len({id(value) for value in values})


def own_frame(value):
    unread = value + 1  # noqa: F841
    return sys._getframe().f_locals["unread"]


distances, nodes, table = sentinels(2)
print(distances[1] is INFINITY, nodes[1] is NIL, table["large"] is LARGE, from_module()[0] is math.pi)
for value in (100_000, 2**70, 2.5, (1, 2.5)):
    print(wrapped(value)[0] is value)
for _ in range(3):
    call(distinct, [(index, index) for index in range(10)])
    call(distinct, [index + 0.5 for index in range(10)])
    call(own_frame, 1)
