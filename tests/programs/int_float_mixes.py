"""A value that is sometimes an int and sometimes a float stays whichever it is, also past 2**53."""

from support import FLOATS, INTS, WORD_INTS, sweep


def true_divide(a, b):
    return a / b


def combine(n, x):
    return n + x, x - n, n * x, float(n)


def total(values):
    result = 0
    for value in values:
        result += value
    return result


def either(flag, n):
    value = n if flag else 0.5
    return value, value * 2, value // 2, value % 3, -value, abs(value)


def fill_some(count):
    cells = [0] * 4
    for i in range(count):
        cells[i] += i / 2
    return cells, sum(cells), max(cells), min(cells)


def clamp(x):
    return max(0, min(x, 1))


def halve_until_small(n):
    steps = 0
    while n > 10:
        n = n // 2 if steps % 3 else n / 2
        steps += 1
    return n, steps


sweep(true_divide, INTS + [10**400], INTS)
sweep(combine, WORD_INTS + [2**64 + 1, 10**400], FLOATS)
sweep(total, [[1, 2.5], [], [1, 2], [2**53, 1, 1.0], [1.0, 2**53, 1], [2**62, 2**62, 0.5], [-0.0], [True, 1]])
sweep(either, [True, False], WORD_INTS)
sweep(fill_some, range(6))
sweep(clamp, FLOATS)
sweep(halve_until_small, WORD_INTS)
