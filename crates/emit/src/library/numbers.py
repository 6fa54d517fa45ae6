"""Arithmetic on single numbers."""
# ruff: noqa: F821

import math


def range_length(start, stop, step):
    return max(0, -((start - stop) // step))


def round_to(value, digits):
    if digits < 0:
        return round(value / 10.0**-digits) * 10.0**-digits
    return float(f"{value:.{digits}f}")


def power_modulo(base, exponent, modulus):
    result = 1 % modulus
    base %= modulus
    while exponent > 0:
        if exponent % 2 == 1:
            result = result * base % modulus
        base = base * base % modulus
        exponent //= 2
    return result


def isqrt(n):
    root = int(math.sqrt(n))
    while root * root > n:
        root -= 1
    while n - root * root > 2 * root:
        root += 1
    return root


def factorial(n):
    product = 1
    for i in range(2, n + 1):
        product *= i
    return product


def comb(n, k):
    ways = int(k <= n)
    for i in range(min(k, n - k)):
        ways = ways * (n - i) // (i + 1)
    return ways


def gcd(a, b):
    while b != 0:
        a, b = b, a % b
    return abs(a)


def equal_optionals(a, b):
    if a is None or b is None:
        return a is None and b is None
    return _present(a) == _present(b)
