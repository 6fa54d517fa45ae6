"""Heat in a rod by the Crank-Nicolson method."""

import math

import numpy as np


def solve(lower, diagonal, upper, right):
    """The Thomas algorithm."""
    n = len(diagonal)
    c, d = np.zeros(n), np.zeros(n)
    c[0], d[0] = upper[0] / diagonal[0], right[0] / diagonal[0]
    for i in range(1, n):
        pivot = diagonal[i] - lower[i] * c[i - 1]
        c[i] = upper[i] / pivot
        d[i] = (right[i] - lower[i] * d[i - 1]) / pivot
    # Back substitution.
    for i in reversed(range(n - 1)):
        d[i] -= c[i] * d[i + 1]
    return d


def main(n, steps):
    r = 0.4
    u = np.array([math.sin(math.pi * (i + 1) / (n + 1)) for i in range(n)])
    side, middle = np.full(n, -r / 2), np.full(n, 1 + r)
    for step in range(steps):
        right = (1 - r) * u
        right[1:] += r / 2 * u[:-1]
        right[:-1] += r / 2 * u[1:]
        u = solve(side, middle, side, right)
        if step % 10 == 0:
            print(f"{step:3d} {u[n // 2]:.12f} {u[-1]:.6e}")


main(31, 50)
