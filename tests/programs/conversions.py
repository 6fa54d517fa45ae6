"""Values on their way from one form to another: converted, spread, unpacked or shown."""

import json
import math
from fractions import Fraction

from support import sweep


class Reading:
    def __init__(self, value):
        self.value = value

    def __int__(self):
        return self.value

    def __float__(self):
        return self.value

    def __floor__(self):
        return "floor", self.value

    def __round__(self):
        return "round", self.value


def as_int(value):
    return int(Reading(value))


def as_float(value):
    return float(Reading(value))


def rounded(value):
    return math.floor(Reading(value)), round(Reading(value))


def raised(value):
    return math.ceil(Reading(value))


def of_fraction(top, bottom):
    value = Fraction(top, bottom)
    return int(value), float(value), math.floor(value), math.ceil(value), math.trunc(value), round(value)


def extremes(first, rest):
    return min(first, *rest), max(first, *rest)


sweep(as_int, [3, 2**70, 2.5, "a", None])
sweep(as_float, [2.5, 3, "a"])
sweep(rounded, [3, 2.5])
sweep(raised, [2.5, 3])
sweep(of_fraction, [7, -7, 5, 10**30], [2, 3])
sweep(extremes, [1, 1.0, math.nan, (3, 2)], [[], [1.0, 0, 2], [math.nan, 5.0], ["a"]])


def starred(count):
    *rest, last = (i * 0.5 for i in range(count))
    first, second, *others = (str(i) for i in range(count))
    head, *middle, tail = map(abs, range(count))
    return rest, last, first, second, others, head, middle, tail


def as_bytes(values):
    return bytes(values), bytearray(values)


def shown(value):
    print(json.loads(value), f"{json.loads(value)!r:>12} {json.loads(value)}")


sweep(starred, [0, 1, 2, 5])
sweep(as_bytes, [[0, 255, 65], [7], [256], [-1], list(range(200))])
sweep(shown, ["1", "2.5", "[1, null]", '"a"', "null", "{"])


class Gain:
    def __init__(self, level, lag=1.5):
        self.level, self.lag = level, lag

    def applied(self, value, /, offset, *, power=1):
        return self.level * value**power + offset + self.lag


def from_dicts(keys, values):
    options = {key: values[index] for index, key in enumerate(keys)}
    try:
        return Gain(**options).applied(2, offset=1)
    except TypeError as error:
        print(error)
    return Gain(3).applied(2, **options)


sweep(
    from_dicts,
    [
        ["level"],
        ["lag", "level"],
        ["offset"],
        ["power", "offset"],
        ["lag"],
        ["value", "offset"],
        ["self"],
        [],
    ],
    [[2, 0.5], [1.5, 3]],
)
