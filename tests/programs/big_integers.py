"""Integers of many limbs, with the carries and the corrections of long division that are easy to miss."""

import math
import random

from support import sweep


def combine(values):
    """Every operator on every pair. It gives a digest for each left operand."""
    digests = []
    for a in values:
        results = []
        for b in values:
            results += [a + b, a - b, a * b, a & b, a | b, a ^ b, math.gcd(a, b), int(a < b) + 2 * (a == b)]
            if b:
                results += [a // b, a % b]
        digests.append(hash(tuple(results)))
    return digests


def remainders(values):
    """Products that are reduced at once."""
    digests = []
    for m in values:
        results = [((a * b + a) % m, a * b % m) for a in values for b in values if m]
        digests.append(hash(tuple(results)))
    return digests


def shift(a, count):
    return a << count, a >> count, a ** (count % 5)


def describe(a):
    return str(a), a.bit_length(), a.bit_count(), math.isqrt(abs(a)), -a, ~a, {a: 0}, a < 1e40, a == 2.0**64


def to_float(a):
    return float(a), a / 7, int(float(a))


def modular_power(a, b, modulus):
    return pow(a, b, modulus)


def through_cpython(n):
    big = math.perm(n)
    return big, int.from_bytes(big.to_bytes(30, byteorder="big"), "little"), int(str(big))


def count_digits(count):
    return len(str(10**count - 1))


draw = random.Random(1)
LIMBS = [0, 1, 2**63 - 1, 2**63, 2**64 - 2, 2**64 - 1]


def of_limbs(count):
    limbs = [draw.choice([*LIMBS, draw.getrandbits(64)]).to_bytes(8, "big") for _ in range(count)]
    return draw.choice([1, -1]) * int.from_bytes(b"".join(limbs), "big")


EDGES = [2**200 + 1, 0, 1, -1, 2**63, -(2**63), -(2**63) - 1, 2**64, -(2**127), 2**128 - 1, -(7**90)]
print(combine(EDGES + [of_limbs(count) for count in [1, 2, 3, 4] * 30 + [7, 8, 9, 17, 41, 45, 100]]))
WIDES = [2**127 - 1, -(2**127), 2**64, 2**64 + 1, 97, -1, 0] + [
    of_limbs(2) >> draw.randint(1, 66) for _ in range(25)
]
print(remainders(WIDES), remainders(EDGES + WIDES[:9]))
sweep(shift, EDGES, [0, 1, 63, 64, 129, 302, -1])
sweep(describe, EDGES)
sweep(to_float, [*EDGES, 2**200 + 2**147, 2**200 + 2**147 + 1, 2**1024 - 2**970, 2**1024 - 2**970 - 1])
sweep(modular_power, EDGES[::2], [2**200 + 1, 0, 5, -1], [-(7**90), 0, 1, -1, 97, 2**64 + 13])
sweep(through_cpython, [40, 3, 70, -1])
sweep(count_digits, [700, 4300, 4301])
