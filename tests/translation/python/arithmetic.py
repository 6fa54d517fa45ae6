"""Python's rules for division, remainders and powers, and its way of printing numbers."""

import math

import numpy as np

LIMIT = 7  # how far to count
SCALE = 2 * math.pi / LIMIT


def describe(a, b):
    # Every sign of both operands.
    return f"{a} {b}: {a // b} {a % b} {a / b} {divmod(a, b)}"


def collatz(n: int) -> int:
    steps = 0
    while n != 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
    return steps


for a in (-7, 7, 0):
    for b in (-2, 2):
        print(describe(a, b), describe(a + 0.5, b * 1.5))
print(
    LIMIT // 2, 2**40, 100000 * 100000, 1 << 45, -LIMIT >> 1, 2**-2, -(2**2), (-2.0) ** 3, ~5, 6 & 3 | 8 ^ 1
)
for x in [0.1, 1e16, 1e15, 1.5e-5, 0.0001, -0.0, 123456.789, 1 / 3, 2.5, 1e100, math.inf, SCALE]:
    print(x, f"{x:.3f} {x:12.4e} {x:<10.6g}| {x:+.0f}", "%8.2f|%g" % (x, x))  # noqa: UP031
print(
    round(2.5), round(-3.5), round(2.675, 2), int(-2.7), math.floor(-2.1), math.ceil(2.1), abs(-3), math.nan
)
print(f"{1234567:,} {42:05d} {-42:06d} {255:x} {0.256:.1%} {'mid':^8}| {LIMIT=}", True, None, 3 < LIMIT <= 7)
print(max(collatz(n) for n in range(1, 50)), min(3, LIMIT), math.gcd(12, 18), math.comb(9, 4), pow(7, 22, 13))
z = complex(1, 2) * 3j + 0.5
print(z, abs(z), z.conjugate(), z == 1)
small = np.uint8(100)
print(small + small, np.int32(7) // 2, np.float32(0.1), np.float32(1) / 3 * 2.5)
print([i for i in range(10, -1, -3)], list(reversed(range(3))), sum(range(5)))  # noqa: C416
