"""`divmod`, `round`, `pow`, `hash` and the numeric conversions."""

from support import FLOATS, INTS, SMALL_INTS, WORD_INTS, sweep


def divide(a, b):
    return divmod(a, b)


def to_nearest(x):
    return round(x)


def to_digits(x, digits):
    return round(x, digits)


def modular_power(base, exponent, modulus):
    return pow(base, exponent, modulus)


def hashed(value):
    return hash(value), hash((value, 1))


def convert(n):
    return int(n), float(n), bool(n), int(n > 0), float(n > 0), hex(n), bin(n)


HALVES = [0.5, 1.5, 2.5, -0.5, -1.5, 0.49999999999999994, 2.675, 0.125, 1234.5678, 2.0**52 + 1]
sweep(divide, WORD_INTS, WORD_INTS)
sweep(divide, FLOATS, FLOATS)
sweep(to_nearest, HALVES + FLOATS)
sweep(to_digits, HALVES + FLOATS, [0, 1, 2, -2, 17, 400])
sweep(to_digits, [15, 25, -25, 2**63 - 1], [1, 0, -1, -30])
sweep(modular_power, SMALL_INTS + [2**63 - 1], [0, 1, 2**62, -1], [7, 1, -5, 2**61 - 1, 0])
sweep(hashed, INTS + [2**61 - 1])
# The hash of a NaN is its address.
sweep(hashed, FLOATS[:-1])
sweep(convert, INTS)
