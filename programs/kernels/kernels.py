"""Small numeric kernels. `kernels.c` has each in plain C, with the same arguments and the same results."""

import numpy as np


def jacobi_loops(a, b, steps):
    n = len(a)
    for _ in range(steps):
        for i in range(1, n - 1):
            for j in range(1, n - 1):
                b[i, j] = 0.25 * (a[i - 1, j] + a[i + 1, j] + a[i, j - 1] + a[i, j + 1])
        a, b = b, a


def jacobi_slices(a, b, steps):
    for _ in range(steps):
        b[1:-1, 1:-1] = 0.25 * (a[:-2, 1:-1] + a[2:, 1:-1] + a[1:-1, :-2] + a[1:-1, 2:])
        a, b = b, a


def fused_expression(x, y, out, steps):
    for _ in range(steps):
        out[:] = np.sqrt(x * x + y * y) * 0.5 + 3.0 * x - y / 7.0


def pairwise_distances(points, out, steps):
    n, dimensions = points.shape
    for _ in range(steps):
        for i in range(n):
            for j in range(n):
                total = 0.0
                for k in range(dimensions):
                    difference = points[i, k] - points[j, k]
                    total += difference * difference
                out[i, j] = np.sqrt(total)


def mandelbrot(xs, ys, counts, steps):
    for i in range(len(ys)):
        for j in range(len(xs)):
            re = im = 0.0
            count = 0
            while count < steps and re * re + im * im <= 4.0:
                re, im = re * re - im * im + xs[j], 2.0 * re * im + ys[i]
                count += 1
            counts[i, j] = count


def floyd_warshall(distance, steps):
    n = len(distance)
    for _ in range(steps):
        for k in range(n):
            for i in range(n):
                for j in range(n):
                    distance[i, j] = min(distance[i, j], distance[i, k] + distance[k, j])


def grow(steps):
    history = np.zeros((0, 3))
    times = np.zeros(1)
    for step in range(steps):
        times = np.append(times, times[-1] + 0.5)
        history = np.vstack((history, np.array([step, times[-1], 1.0])))
    return history.sum()


def trivial(x):
    return x[0] + 1.0


def arguments(scale):
    """By the name of each kernel that is compared with C."""
    rng = np.random.default_rng(0)
    return {
        "jacobi_loops": (rng.random((400, 400)), np.zeros((400, 400)), 40 * scale),
        "jacobi_slices": (rng.random((400, 400)), np.zeros((400, 400)), 40 * scale),
        "fused_expression": (rng.random(100_000), rng.random(100_000), np.zeros(100_000), 20 * scale),
        "pairwise_distances": (rng.random((500, 8)), np.zeros((500, 500)), 2 * scale),
        "mandelbrot": (
            np.linspace(-2, 1, 300),
            np.linspace(-1, 1, 200),
            np.zeros((200, 300), int),
            40 * scale,
        ),
        "floyd_warshall": (rng.random((200, 200)), scale),
    }
