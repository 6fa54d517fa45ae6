"""Totals that start as Python's numbers, and sums and products of integers near their limits."""

import warnings

import numpy as np


def attempt(function, *arguments):
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            result = function(*arguments)
        print(function.__name__, repr(result), len(caught))
    except (ArithmeticError, IndexError) as error:
        print(function.__name__, repr(error))


def totals(values):
    plain, real, large, largest = 0, 0.5, 1 << 40, -1
    for i in range(len(values)):
        plain += values[i]
    for value in values:
        real += value
    for value in values:
        if value > largest and value < large:
            largest = value
    return plain, real, largest


def from_start(values, start):
    total = start
    for i in range(len(values)):
        if i % 3:
            total = total - values[i] + values[i - 1]
        total += values[i]
    return total


def as_python(values):
    total = count = 0
    for i in range(len(values)):
        total += int(values[i])
        if values[i] > 3:
            count += 1
    return total, count


def products(left, right):
    result = np.zeros((len(left), len(right)), dtype=left.dtype)
    for i in range(len(left)):
        for j in range(len(right)):
            total = 0
            for k in range(left.shape[1]):
                total += abs(left[i, k] * right[j, k])
            result[i, j] = total
    return result.tolist()


def dot(left, right):
    total = 0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


def shifted(values, extra):
    for i in range(1, len(values) + extra):
        key, j = values[i - 1], i - 1
        while j >= 0 and values[j] >= key:
            values[j + 1] = values[j]
            j -= 1
    return values.tolist()


for dtype in (np.int64, np.int32, np.uint8, np.float32):
    top = 3e38 if dtype is np.float32 else np.iinfo(dtype).max
    # The third overflows on the way and comes back, and the fourth only in its last batch.
    rows = [[], [*range(7)] * 200, [1] * 20 + [top, top, -top, -top] * 5, [top // 1300] * 1400]
    for row in rows:
        values = np.array([abs(item) if dtype is np.uint8 else item for item in row], dtype=dtype)
        attempt(totals, values)
        attempt(as_python, values)
        attempt(dot, values, values)
        if dtype is np.int64:
            for start in (0, 2**63 - 2000, -(2**63)):
                attempt(from_start, values, start)
    for row in ([], [*range(12)], [1] * 11 + [top // 2]):
        attempt(products, np.array([row] * 3, dtype=dtype), np.array([row] * 9, dtype=dtype))
attempt(products, np.full((2, 1), -(2**62)), np.full((9, 1), 2))
for extra in (0, 1):
    attempt(shifted, np.array([3.0, 1.0, 2.0]), extra)
