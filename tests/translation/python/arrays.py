"""NumPy's views, broadcasting and row order, with every way to give a type."""

import frazil
import numpy as np
from numpy.typing import NDArray


def scale(values, factor):
    # type: (frazil.ndarray[1, np.double], float) -> None
    values *= factor


def trace(
    matrix,  # type: NDArray[np.float64]
):
    # type: (...) -> float
    total = 0  # type: float
    for i in range(len(matrix)):
        total += matrix[i, i]
    return total


def smooth(grid: frazil.ndarray[2, float], sweeps: int) -> frazil.ndarray[2, float]:
    old, new = grid.copy(), grid.copy()
    for _ in range(sweeps):
        # omp parallel for
        for i in range(1, grid.shape[0] - 1):
            for j in range(1, grid.shape[1] - 1):
                around = old[i - 1, j] + old[i + 1, j] + old[i, j - 1] + old[i, j + 1]
                new[i, j] = around / 4
        old, new = new, old
    return old


def count_even(values: NDArray[np.int32]) -> int:
    evens = 0
    # omp parallel for private(rest) reduction(+:evens) schedule(static)
    for i in range(values.size):
        rest = values[i] % 2
        evens += rest == 0
    return evens


a = np.arange(12.0).reshape(3, 4)
scale(a[1], 2)
column = a[:, -1]
column += 0.5
a[a > 13] = -1
a[0, 1:] = a[0, :-1]
print(a.tolist(), a.T.ravel().tolist(), a.shape, trace(a))
print((a - a.mean(axis=1, keepdims=True)).max(axis=0).tolist(), (a @ a.T)[1].tolist(), (a[:, 0] @ a).tolist())
print(a[[2, -3]].sum(axis=1).tolist(), a[::-1, 1::2].tolist(), np.outer(a[0], a[:, 1]).shape)
print(smooth(a * a, 3)[1].tolist(), count_even(np.arange(-5, 9, dtype=np.int32)), np.argmax(a))
print(np.array([[1, 2], [3, 4]]).cumsum().tolist(), np.where(a[2] > 8, 1, 0).tolist(), np.linalg.norm(a[0]))
