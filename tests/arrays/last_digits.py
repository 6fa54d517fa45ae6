"""Where NumPy picks between its vector code and libm by its operands' types and strides.

With AVX-512 the two differ in about one result in twenty, so each case takes many values.
"""

import sys
import zlib

import numpy as np

sys.path.insert(0, sys.path[0] + "/../programs")
from support import call

rng = np.random.default_rng(0)
reals, counts = rng.uniform(0.1, 9, 400), rng.integers(2, 25, 400)


def digest(rows):
    return [zlib.crc32(np.array(column).tobytes()) for column in zip(*rows, strict=True)]


def scalar_powers(doubles, singles, longs, shorts, unsigned):
    rows = []
    for i in range(len(doubles)):
        d, f, n, s, u = doubles[i], singles[i], longs[i], shorts[i], unsigned[i]
        x, k = float(d), int(n)
        promoted = (n**x, x**n, s**x, f**n, n**f, u**n, n**0.5, (n * 977) ** 3.0, 1.1**s, pow(n, x))
        own = (d**x, x**d, d**n, n**d, f**s, s**f, f**x, f**k, k**f, f**d)
        rows.append([float(power) for power in promoted + own])
    return digest(rows)


def mixed_powers(doubles, longs):
    rows = []
    for i in range(len(doubles)):
        base = longs[i] if i % 3 else float(doubles[i])
        exponent = doubles[i] if i % 2 else 0.3 * i / len(doubles)
        rows.append((float(base**exponent), float(base**1.7)))
    return digest(rows)


def functions_of(values):
    return digest([(np.cbrt(values), np.log10(values) + 1, values**1.7)])


def of_columns(values):
    return digest([(np.cbrt(values[::-1, None]), np.cbrt(values[None, ::-1]), np.cbrt(values[:, None]))])


def of_each(vectors):
    return digest([(np.cbrt(vector)[0],) for vector in vectors])


def broadcast_powers(values, exponent):
    return digest([(values**exponent,)])


def lone_products(numbers, size):
    rows = []
    for i in range(len(numbers) - 2 * size):
        factor, product = numbers[i : i + size], numbers[i + size : i + 2 * size].copy()
        spread = product[:, None] * factor
        product *= factor
        rows.append((spread[0, 0], product[0], isinstance(product[0], complex)))
    return digest(rows)


dtypes = (np.int64, np.int16, np.uint64)
call(scalar_powers, reals, reals.astype(np.float32), *(counts.astype(dtype) for dtype in dtypes))
call(mixed_powers, reals, counts)
for shape in ((400, 1), (1, 400), (20, 20)):
    matrix = reals.reshape(shape)
    for view in (matrix, matrix[::-1], matrix[:, ::-1], matrix[::-1].T):
        call(functions_of, view)
call(of_columns, reals)
for vector in (reals, reals[::-1]):
    call(of_each, [vector[i : i + 1] for i in range(len(vector))])
for exponent in (reals, np.array([0.5]), np.array([-1.0]), np.broadcast_to(0.5, reals.shape)):
    call(broadcast_powers, reals, exponent)
for size in (2, 1):
    call(lone_products, reals + 1j * reals[::-1], size)
