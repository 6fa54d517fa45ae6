"""`complex` and `cmath` give CPython's bits, signed zeros and errors."""

import cmath

from support import INF, NAN, call, sweep


def arithmetic(a, b):
    return a + b, a - b, a * b, a == b, a != b, -a, a / b


def power(a, b):
    return a**b


def parts(z):
    return z.real, z.imag, z.conjugate(), bool(z), complex(z), z * -2j, cmath.isfinite(z), abs(z)


def function(which, z):
    if which == 0:
        return cmath.sqrt(z)
    if which == 1:
        return cmath.exp(z)
    if which == 2:
        return cmath.rect(z.real, z.imag)
    if which == 3:
        return complex(*cmath.polar(z))
    return cmath.log(z) + cmath.sin(z)


def products(values):
    """A C compiler is tempted to fuse these multiplications with the additions."""
    return [values[index - 1] * values[index] for index in range(1, len(values))]


def walk(steps):
    total, seen = 0, {0: "start"}
    for step in steps:
        total += step
        seen[total] = "again" if total in seen else "new"
    return total, seen, set(steps)


PARTS = [0.0, -0.0, 1.0, -2.5, 0.1, 5e-324, 709.5, 1.7e308, -INF, NAN]
GRID = [complex(real, imag) for real in PARTS for imag in PARTS]
sweep(arithmetic, GRID[::3], GRID[::7])
sweep(arithmetic, [1 + 0j, complex(2**53, -0.0), complex(-0.0, INF)], [1, 0, 2**53 + 1])
sweep(power, GRID, [0j, 2 + 0j, -3 + 0j, 100 + 0j, 101 + 0j, 0.5 + 0j, -0.5 + 0j, 1 - 2j, complex(INF, 0)])
sweep(parts, GRID)
sweep(function, range(5), GRID)
call(products, [complex(1 / n, n**0.5) for n in range(1, 30)])
call(walk, [1j, 1 + 0j, -1j, -1 + 0j, 0.5 - 3j, 1j])
