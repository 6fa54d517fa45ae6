"""Results and messages that differ between versions of CPython."""

import math

from support import INF, NAN, call, sweep


def total(values, start):
    return sum(values, start)


def with_real(z, x):
    return z + x, x + z, z - x, x - z, z * x, x * z, z * z, z / x, x / z


def refusal(which, n):
    if which == 0:
        return 1 // n
    if which == 1:
        return 1.5 % n
    if which == 2:
        return math.log(n)
    if which == 3:
        return n**-1
    if which == 4:
        return [1, 2].index(n)
    a, b = n, n, n
    return a + b


def annotated(n):
    def inner(x: 1 // n) -> int:
        return x

    return inner(n)


class Half:
    def __enter__(self):
        return self


def managed(manager):
    with manager:
        return 1


sweep(total, [[0.1] * 10, [1e100, 1.0, -1e100], [0.1, 10**16, 0.1, -(10**16)], [INF, 1.0]], [0, -0.0])
sweep(total, [[0.1 + 0.1j] * 10, [1e100j, 1j, 0.1, 3, -1e100j]], [0])
PARTS = [0.0, -0.0, 2.5, INF, NAN]
sweep(with_real, [complex(real, imag) for real in PARTS for imag in PARTS], PARTS)
sweep(refusal, range(6), [0])
sweep(annotated, [1, 0])
call(managed, Half())
