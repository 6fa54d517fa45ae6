"""Shapes that fit, though their lengths differ."""

import numpy as np


def norms(points):
    if points.ndim == 1:
        return np.sqrt((points**2).sum())
    return np.sqrt(points[:, 0] ** 2 + points[:, 1] ** 2)


def padded(values, length):
    if len(values) != length:
        values = np.resize(values, length)
    return values + np.ones(length)


def added(left, right):
    if left.shape != right.shape:
        return None
    return left + right


grid, row = np.zeros((3, 4)), np.arange(4)
column = np.ones(3)[:, None]
grid += row + column
grid[0] = row
grid[:, 1] = np.linspace(0, 1, 3)
grid[grid > 3] = 0
grid[[0, 1]] = np.ones((2, 4))
grown = np.zeros(2)
for _ in range(2):
    grown = np.append(grown, 1.0)
table = np.zeros(3, dtype=[("mass", float), ("place", float, 2)])
print(grid @ row, grid.T @ np.ones(3), grid - grid.mean(axis=1, keepdims=True), grid.reshape(-1, 6) * np.ones(6))
print(norms(np.ones(2)), norms(np.ones((5, 2))), padded(np.ones(2), 5), added(np.ones(2), np.ones(3)))
print(grown + np.ones(4), row[1:] - row[:-1], grid[..., 0] + np.ones(3), table["place"][0, 1])
print(np.array([[1, 2], [3, 4]]) @ np.array([1, 2]), np.outer(row, row) + row, np.array([row, row]) + row)
