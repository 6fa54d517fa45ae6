"""Comparisons, chains and truth tests, within and between types."""

from support import FLOATS, INTS, NAN, sweep


def ints(a, b):
    return a < b, a <= b, a == b, a != b, a >= b, a > b


def floats(a, b):
    return a < b, a <= b, a == b, a != b, not a < b, not a >= b


def int_and_float(n, x):
    return n < x, n <= x, n == x, x != n, x <= n, x < n


def noted(log, value):
    log.append(value)
    return value


def chain(a, b, c):
    log = []
    return noted(log, a) < noted(log, b) <= noted(log, c), log


def short_circuit(a, b):
    return a and b, a or b, not a, (a or b) and a


def optional(index):
    value = [None, 0, 5][index]
    return value is None, value is not None, value == 0, value in (None, 5), value > 1


def sequences(a, b):
    return a == b, a != b, a < b, a >= b


def membership(x, values):
    return x in values, x not in (0.0, 1.0)


LISTS = [[1, 2], [], [1], [1, 2, 0], [1, 3]]
sweep(ints, INTS, INTS)
sweep(floats, FLOATS, FLOATS)
sweep(int_and_float, INTS + [2**53, 2**53 - 1], FLOATS + [-(2.0**63), 2.0**127])
sweep(chain, [1, 2], [1, 2], [1, 2])
sweep(short_circuit, [0, 3], [0.0, -0.0, 2.5, NAN])
sweep(optional, range(3))
sweep(sequences, LISTS, LISTS)
sweep(membership, [-0.0, 2.5, NAN], [[0.0, 1.0], [2.5], [NAN], []])
