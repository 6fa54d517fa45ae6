"""`math` gives the host's bits, and raises on its domain and range errors."""

import math
from math import exp, log, sqrt

from support import FLOATS, INTS, SMALL_INTS, sweep


def one_argument(which, x):
    if which == 0:
        return sqrt(x)
    if which == 1:
        return exp(x)
    if which == 2:
        return log(x), math.log10(x), math.log2(x), log(x, 3), math.log1p(x)
    if which == 3:
        return math.sin(x), math.cos(x), math.tan(x)
    if which == 4:
        return math.asin(x), math.acos(x)
    return math.sinh(x), math.cosh(x), math.expm1(x)


def never_fails(x):
    return (
        math.atan(x),
        math.tanh(x),
        math.erf(x),
        math.fabs(x),
        math.radians(x),
        math.degrees(x),
        x * math.pi,
    )


def classify(x):
    return math.isnan(x), math.isinf(x), math.isfinite(x), x < math.inf


def to_integer(x):
    return math.floor(x), math.ceil(x), math.trunc(x)


def two_arguments(x, y):
    return math.atan2(x, y), math.hypot(x, y), math.copysign(1.0, x), math.isclose(x, y), math.fmod(x, y)


def power(x, y):
    return math.pow(x, y)


def of_integer(n):
    return math.floor(n), math.gcd(n, 12), math.isqrt(n), sqrt(n), log(n)


def counting(n):
    return math.factorial(n), math.comb(n, 2), math.prod(range(1, n)), math.fsum([0.1] * n)


VALUES = FLOATS + [709.0, 710.0, -746.0, 1e22, 0.9999999999999999]
sweep(one_argument, range(6), VALUES)
sweep(never_fails, VALUES)
sweep(classify, VALUES)
sweep(to_integer, VALUES)
sweep(two_arguments, FLOATS, FLOATS)
sweep(power, FLOATS, FLOATS)
sweep(of_integer, INTS + [10**400])
sweep(counting, SMALL_INTS + [20, 21])
