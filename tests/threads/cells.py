"""Loops whose generator expressions read variables that the lap has set."""

import heapq
import itertools
import math


def wave(x):
    return sum(math.sin(x * k) for k in range(60))


def shared_thresholds(count):
    above = []
    for n in range(count):
        level = wave(n)
        above.append(sum(wave(n + k / 7) > level for k in range(5)))
    return above, level


def shared_until_it_fails(count):
    total = 0.0
    try:
        for n in range(count):
            level = round(wave(n), 1)
            total += sum(wave(k) / (level + 100 * (n - 170)) for k in range(4)) / (n - 170)
    except ZeroDivisionError:
        return total, n, level


def shared_neighbours(points):
    nearest = {}
    for index, point in enumerate(points):
        nearest[index] = heapq.nsmallest(
            2, ((abs(point - other), k) for k, other in enumerate(points) if k != index)
        )
    return nearest


def decay(rate, steps):
    value = 1.0
    for _ in range(steps):
        value -= rate * math.sin(value)
        yield value


def shared_fits(seen):
    best = (math.inf, 0, 0)
    for a, b in itertools.product([k / 50 for k in range(15)], [k / 90 for k in range(15)]):
        error = sum((x - y) ** 2 for x, y in zip(decay(a + b, 80), seen, strict=True))
        if error < best[0]:
            best = (error, a, b)
    return best


def reading_the_lap_before(count):
    level, above = 0.0, []
    for n in range(count):
        above.append(sum(wave(n + k) > level for k in range(3)))
        level = wave(n)
    return above


def keeping_the_generators(count):
    kept = []
    for n in range(count):
        level = wave(n)
        kept.append(level + k for k in range(2))
    return [sum(generator) for generator in kept]


print(shared_thresholds(200), shared_until_it_fails(200))
print(shared_neighbours([wave(n) for n in range(200)]), shared_fits(list(decay(0.2, 80))))
print(reading_the_lap_before(100), keeping_the_generators(100))
