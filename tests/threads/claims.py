"""Laps that write to a row or an object of their own, or to a scratch buffer."""

import math

import numpy as np


class Pendulum:
    def __init__(self, angle):
        self.angle, self.speed, self.name = angle, 0.0, f"at {angle}"

    def swing(self, steps):
        for _ in range(steps):
            self.speed -= math.sin(self.angle) / 100
            self.angle += self.speed / 100


def shared_product(a, b, out):
    for i in range(a.shape[0]):
        for k in range(a.shape[1]):
            for j in range(b.shape[1]):
                out[i, j] += a[i, k] * b[k, j]
    return out.sum()


def shared_until_a_break(rows, out):
    for n in range(len(rows)):
        row = rows[n]
        out[row, 0] = 1.0
        for j in range(1, out.shape[1]):
            out[row, j] += out[row, j - 1] / 2
        if n == 100:
            break
    return out.sum(axis=1).tolist()


def shared_until_an_error(out):
    try:
        for i in range(len(out)):
            for j in range(40):
                out[i] += 1 / (i * 40 + j - 2021)
    except ZeroDivisionError:
        return out.tolist()


def shared_objects(pendulums):
    total = 0.0
    for pendulum in pendulums:
        pendulum.swing(50)
        total += pendulum.speed
        if total > 1e9:
            break
    return total, [pendulum.angle for pendulum in pendulums[::9]]


def shared_lists(rows, skipped):
    for n, row in enumerate(rows):
        if n in skipped:
            continue
        skipped.add(3 * n)
        for j in range(1, len(row)):
            row[j] += row[j - 1]
    return [row[-1] for row in rows]


def shared_scratch(work, spare):
    totals = []
    for n in range(90):
        for k in range(n % 7, 30):
            work[k] = math.sin(n * k)
        for k in range(28, 5 - n % 2 * 5, -1):
            spare[k] = work[k + 1] / 2
            work[k] -= spare[k]
        totals.append(work[n % 30])
    return [*totals, *work, *spare]


def reads_the_row_before(a):
    for i in range(1, a.shape[0]):
        for j in range(a.shape[1]):
            a[i, j] += a[i - 1, j] / 3
    return a.sum()


def feels_the_others(pendulums):
    for pendulum in pendulums:
        for other in pendulums:
            pendulum.angle += math.sin(other.angle - pendulum.angle) / 100
    return pendulums[-1].angle


def square():
    return np.sin(np.arange(3600.0)).reshape(60, 60) / 60


same = square()
print(shared_product(square(), square(), square()), shared_product(square(), same, same))
print(shared_product(square(), square(), square().T))
print(shared_until_a_break([n * n % 149 - 70 for n in range(150)], np.ones((150, 20))))
print(shared_until_an_error(np.zeros(90)))
pendulums = [Pendulum(n / 50) for n in range(70)]
print(shared_objects(pendulums + pendulums[::-1]), feels_the_others(pendulums))
print(shared_lists([[n / 3] * 30 for n in range(90)] * 2, set()), reads_the_row_before(square()))
print(shared_scratch([0.0] * 30, [0.0] * 30), shared_scratch(np.zeros(30), np.zeros(30)))
print(shared_scratch(same[0], same[0]), shared_scratch(same[1], same[2, ::2]))
