"""`int`, `float` and the rounding functions on the user's classes, and `min` and `max` on spread arguments."""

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
