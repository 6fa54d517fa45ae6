"""Float arithmetic keeps signed zeros, infinities, NaNs, rounding and CPython's errors."""

from support import FLOATS, sweep


def basic(a, b):
    return a + b, a - b, a * b, -a, abs(b)


def divide(a, b):
    return a / b


def floor_divide(a, b):
    return a // b, a % b


def power(a, b):
    return a**b


def constant_powers(a):
    return a**2, a**3, a**0, abs(a) ** 0.5


def halved_powers(a):
    return abs(a) ** 1.5, abs(a) ** -1.5, a**-3, a**7


def powers_in_bulk(step):
    digest = 0
    for i in range(1, 20000):
        a = i * step
        for result in (a**3, (-a) ** 5, a**-1.5, a**0.5, a**-6, a**15.5):
            digest = (digest * 31 + hash(result)) % 1_000_000_007
    return digest


def not_to_be_simplified(a):
    return a + 0.0, a * 0.0, a - a, 0.0 - a, (a + 1e16) - 1e16, a * 0.1 + 0.2, a / 10


def truncate(a):
    return int(a), a.is_integer(), bool(a)


def sum_of_squares(step):
    total = 0.0
    for i in range(2000):
        total += (i * step) ** 2 - i * step * (i * step) + 0.1
    return total


sweep(basic, FLOATS, FLOATS)
sweep(divide, FLOATS, FLOATS)
sweep(floor_divide, FLOATS, FLOATS)
sweep(power, FLOATS, FLOATS)
sweep(constant_powers, FLOATS)
sweep(halved_powers, FLOATS)
sweep(powers_in_bulk, [1e-4, 1 / 3, 0.0777])
sweep(not_to_be_simplified, FLOATS)
sweep(truncate, FLOATS + [-(2.0**63), 2.0**63 - 1024, -0.9])
sweep(sum_of_squares, [0.1, 1 / 3, 7.77e5])
