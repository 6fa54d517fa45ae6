"""`hypot`, `dist`, `fsum` and the other functions that are more than a call of libm."""

import math
import random

from support import FLOATS, INF, call, sweep


def norms(points):
    """A digest, since there are many."""
    lengths = [(math.hypot(x, y), math.hypot(x, y, z), math.dist((x, y, z), [z, 1, y])) for x, y, z in points]
    return hash(tuple(lengths))


def norm(x, y):
    return math.hypot(x, y), math.hypot(1, y, x)


def distance(p, q):
    return math.dist(p, q)


def sums(terms):
    return math.prod(terms, start=2), math.fsum(term for term in terms)


def counting(n, k):
    return math.lcm(n, k), math.comb(n, k), math.factorial(n)


def closeness(a, b, tolerance):
    return math.isclose(a, b), math.isclose(a, b, rel_tol=tolerance), math.isclose(a, b, abs_tol=tolerance)


def to_bytes(values):
    return bytes(value for value in values), bytearray(iter(values))


draw = random.Random(1)
print(norms([tuple(draw.uniform(-1, 1) * 8 ** draw.randrange(9) for _ in range(3)) for _ in range(5000)]))
sweep(norm, FLOATS, FLOATS)
sweep(distance, [[], [1.0, 2.0], [1.0] * 4], [[], [0.5, INF], [3.0] * 4])
TIES = [[1e16, 1.0, 1e-16], [1e16, 1.0, -1e-16], [2.0**53, -0.5, -(2.0**-54)], [1.0, 1e100, 1.0, -1e100]]
sweep(
    sums, [[], [-0.0], [0.1] * 10, *TIES, [1.5, INF, 1.0], [INF, -INF], [1e308, 1e308], [1, 2.5], [0.5, None]]
)
for _ in range(30):
    call(sums, [draw.choice([1, -1]) * 2.0 ** draw.randrange(-60, 60) for _ in range(12)])
sweep(counting, [0, 20, 21, 61, 62, 70, -1], [0, 3, 30, -1])
sweep(closeness, [0.0, 1.0, 1e308, INF], [1 + 1e-10, 1.25, -1e308, INF], [0.2, 0.25, -1.0])
sweep(to_bytes, [[], [0, 255], [1, 256], [1, None]])


def far_apart(points):
    return [math.dist(p, q) for p in points for q in points]


for size in (1, 4, 7, 300):
    points = [[math.sin(i * k + i) * 10.0 ** (i % 4) for k in range(size)] for i in range(12)]
    print(far_apart(points), far_apart([*points[:2], [1e200] * size, [5e-324] * size, [math.inf] * size]))
print(far_apart([(1, 2, 3, 4.5), (0, 0, 0, 0.0), (3, 4, 12, 84.0)]))
