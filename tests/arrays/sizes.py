"""Arrays of known size: small ones on the stack, lengths that cross calls, and growth in loops."""

import warnings

import numpy as np


def attempt(function, *arguments):
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            result = function(*arguments)
        print(function.__name__, repr(result), [str(warning.message) for warning in caught])
    except (ArithmeticError, IndexError, ValueError) as error:
        print(function.__name__, repr(error))


def forces(points):
    total = np.zeros(3)
    for i in range(len(points)):
        d = np.empty(3)
        for k in range(len(d)):
            d[k] = points[i, k] - points[0, k]
        pull = d / np.sqrt(d @ d + points[i, 0])
        total += pull * 2
        total[1:] -= pull[:2]
    return total[0], total[1], total[2], total.sum()


def tallies(values):
    counts, table = np.zeros(4, dtype=np.int32), np.zeros((2, 3))
    for value in values:
        counts[int(value)] += 1
        if value > 1:
            table[1, 2] += value
    return counts[0], counts[3], table.sum(), (table @ np.ones(3)).max()


def rotate(angles):
    moved = 0.0
    for angle in angles:
        turn = np.array([[angle, -1.0], [1.0, angle]])
        flags = np.zeros(2, dtype=bool)
        flags[0] = angle > 0
        z = np.zeros(2, dtype=complex)
        z[1] = angle
        moved += (turn @ np.array([1.0, angle]))[1] + flags.sum() + (z * z)[1].real
    return moved


def second_name(x):
    kept = []
    for value in x:
        a = np.zeros(2)
        b = a
        b[0] = 1 / value
        row = np.zeros(3)[1:]
        row[0] = a[0]
        kept.append(np.array([row[0], a[1]]))
    return kept


def step(y, rates, scale, depth):
    out = np.empty(len(y))
    for i in range(len(y)):
        out[i] = y[i] * rates[i] * scale
    return out, out[:1] + depth


def walk(n, rates):
    y = np.ones(n)
    for lap in range(5):
        y, first = step(y, np.full(n, 0.5) + y, 2.0, lap)
        y = y + first
    # Here the two lengths may differ, and one may be broadcast.
    return y, step(y * rates, rates, 1.0, 0)


def shrinking(y):
    for _ in range(4):
        y = y[1:] + 1
        y[len(y) - 1] += y[0]
    return y


def distances(points, count):
    out = np.zeros(len(points))
    for i in range(len(points)):
        total, large = 0.0, 0
        for k in range(count):
            gap = points[i, k] - points[0, k]
            total += gap * gap
            if gap > 4:
                large += gap * 1e300
        out[i] = total + large
    return out


class Log:
    def __init__(self):
        self.rows = np.zeros((0, 2))


def grow(log, n, data, divisor):
    global shared
    counted, ragged, chosen, unknown = np.zeros(0), np.zeros(0), np.zeros(0), np.ones(1)
    for i in range(n):
        if i % divisor == 0:
            counted = np.append(counted, i)
        for j in range(i):
            ragged = np.concatenate((ragged, np.full(j, 0.5)))
        if data[i] > 0:
            chosen = np.append(chosen, data[i])
            chosen = np.append(chosen, [1.0, 2.0])
        if unknown.sum() < 20:
            unknown = np.append(unknown, i)
        shared = np.append(shared, i)
        log.rows = np.vstack([log.rows, [i, 1.0]])
    return counted, len(ragged), chosen, unknown


def until(limit):
    times, older, t = np.zeros(1), [], 0.0
    while True:
        t += 0.25
        if t > limit:
            break
        times = np.append(times, t)
        if t == 1:
            older.append(times)
    return times, older


def ends_early(n):
    x = np.zeros(0)
    for i in range(n):
        x = np.append(x, 1 // (3 - i))
    return x


points = np.arange(36.0).reshape(12, 3)
attempt(forces, points + 1)
attempt(forces, points)
attempt(forces, points[:, :2].copy())
attempt(tallies, np.arange(40.0) / 10)
attempt(tallies, np.arange(50.0) / 10)
attempt(rotate, np.linspace(-1, 1, 15))
attempt(rotate, np.array([1.0, 1e200, 2.0]))
attempt(second_name, np.array([2.0, 0.0, 4.0]))
for length, count in [(3, 3), (1, 3), (3, 1), (3, 2), (0, 0)]:
    attempt(walk, length, np.arange(1.0, count + 1))
attempt(shrinking, np.arange(7.0))
attempt(shrinking, np.arange(3.0))
for scale, count in [(1, 3), (1, 0), (1e10, 3), (1e200, 4), (np.inf, 3)]:
    attempt(distances, (points[:3] + 1) * scale, count)
attempt(distances, np.arange(2400.0).reshape(2, 1200)[:, ::-1] * [[1], [1e3]], 1200)
attempt(distances, np.arange(2400.0).reshape(2, 1200)[:, ::-1] * [[1], [1e5]], 1200)
shared, log = np.zeros(1), Log()
for arguments in [(9, np.sin(np.arange(9)), 2), (9, np.ones(4), 2), (4, np.ones(4), 0), (0, np.ones(4), 1)]:
    attempt(grow, log, *arguments)
    print(shared, log.rows.sum(axis=0))
attempt(until, 3.0)
attempt(ends_early, 10**15)
