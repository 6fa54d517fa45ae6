"""`fractions.Fraction`, which is compiled from the standard library's source."""

from fractions import Fraction

from support import call, sweep, trace

RATIOS = [Fraction(0), Fraction(-3, 4), Fraction(2**63 - 1, 6), Fraction(1, 10**30)]


def arithmetic(a, b):
    return a + b, a - b, a * b, a / b


def order(a, b):
    return a == b, a < b, a >= b


def convert(value):
    return float(value), int(value), abs(value), -value, bool(value), value**2


def parts(number):
    return number.numerator, number.denominator


def harmonic(count):
    total = Fraction(0)
    for index in range(count, -1 if count == 3 else 0, -1):
        total += Fraction(1, index)
    return total


sweep(arithmetic, RATIOS, [*RATIOS, 3, 0.5])
sweep(order, RATIOS, [*RATIOS, 0, -0.75])
sweep(convert, RATIOS)
sweep(parts, [7, -(2**70), True, RATIOS[1]])
call(harmonic, 60)
trace(harmonic, 3)
