"""Loops over NumPy's arrays, which are parallel only while what they write is apart from what they read."""

import numpy as np


def shared_smoothing(source, target):
    for i in range(len(target)):
        total = 0.0
        for j in range(len(source)):
            total += source[j] / (1 + abs(i - j))
        target[i] = total


def shared_product(a, b):
    c = np.zeros((a.shape[0], b.shape[1]))
    for i in range(a.shape[0]):
        for j in range(b.shape[1]):
            total = 0.0
            for k in range(a.shape[1]):
                total += a[i, k] * b[k, j]
            c[i, j] = total
    return c


def shared_until_a_warning(values):
    results = []
    for i in range(len(values)):
        total = np.float64(0)
        for k in range(20):
            total += np.exp(np.float64(-k)) / values[i]
        results.append(total)
    return results


values = np.linspace(0, 1, 300)
shared_smoothing(values[:150], values[150:])
print(values.tolist())
shared_smoothing(values[:200], values[100:])
shared_smoothing(values, values[::-1][:299])
print(values.tolist())
print(shared_product(values.reshape(3, 100), np.arange(8000.0).reshape(100, 80)).tolist())
print(shared_until_a_warning(np.arange(-120.0, 30.0)))


def long_expressions(x, grid):
    y = np.exp(np.sin(x)) * x
    y[1:] += np.sqrt(y[:-1])
    grid[::2] *= np.cos(grid[1::2])
    return y[::9973].tolist(), (np.log(y + 1) * 1e9).sum(), np.tanh(y).astype(np.float32).mean(), grid.sum()


def warning_at_the_far_end(x):
    x += np.log(x[::-1] * 2)
    return x[::9973].tolist()


print(long_expressions(np.arange(300_001) / 7, np.arange(400_000.0).reshape(400, 1000).T))
print(warning_at_the_far_end(np.arange(300_000.0)))
