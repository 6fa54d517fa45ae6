"""Integer arithmetic is exact across the 64-bit and 128-bit edges."""

from support import INTS, SMALL_INTS, WORD_INTS, sweep


def add(a, b):
    return a + b


def subtract(a, b):
    return a - b


def multiply(a, b):
    return a * b


def floor_divide(a, b):
    return a // b, a % b


def by_constants(a):
    return a // 8, a % 8, a // -3, a % -3, a // 10, a % 10, a % -1


def negate(a):
    return -a, abs(a), +a


def multiply_modulo(a, b, m):
    return (a * b + 1) % m


def grow(base, steps):
    value = 1
    for i in range(steps):
        value = value * base + i
    return value


sweep(add, INTS, INTS)
sweep(subtract, INTS, INTS)
sweep(multiply, INTS, INTS)
sweep(floor_divide, INTS, INTS)
sweep(by_constants, INTS)
sweep(negate, INTS)
sweep(multiply_modulo, WORD_INTS, WORD_INTS, [1_000_000_007, 2**61 - 1, -5, 0])
sweep(grow, SMALL_INTS, [0, 5, 19, 20, 63, 64, 130])
