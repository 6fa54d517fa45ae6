"""Errors, warnings, aliasing and lifetimes around native work on arrays. The output must be CPython's."""

import math
import sys
import warnings
import weakref

import numpy as np

sys.path.insert(0, sys.path[0] + "/../programs")
from support import call

warnings.simplefilter("always")
warnings.showwarning = lambda message, category, path, line, *_: print(f"  line {line}: {message}")
np.set_printoptions(threshold=8, edgeitems=2, precision=17, linewidth=200)


def scale(y, x, factor):
    for i in range(len(x)):
        y[i] += factor * x[i]
        y[i] /= x[i]
    return y.sum()


def accumulate(counts, step):
    for i in range(1, len(counts)):
        if counts[i] > 0:
            counts[i] = counts[i] * step + 1
    return counts.sum()


def shift(y, x, by):
    for i in range(len(y)):
        y[i] = x[i + by] * 2
    return y.sum()


def eliminate(factors, values, rate):
    for i in range(1, len(factors)):
        pivot = 1.0 + rate + rate * factors[i - 1]
        factors[i] = -rate / pivot
        values[i] = (values[i] + rate * values[i - 1]) / pivot
    return factors.sum(), values.sum()


def relax(grid, source):
    left = grid[:, :-2] * 0.5
    right = grid[:, 2:] / source[:, 2:]
    grid[:, 1:-1] += left + np.where(right > 0, np.log(right), 0)
    return np.abs(grid).max()


def sample(rng, scale, count):
    total = 0.0
    for step in range(count):
        total += rng.random() + rng.normal(step, scale) + rng.uniform(high=scale) + rng.standard_normal()
        total += rng.exponential(scale) + rng.standard_exponential() + rng.lognormal(sigma=0.5)
        total += (
            rng.gamma(2.5, scale) + rng.poisson(step) + rng.integers(step + 1) + rng.integers(-(2**40), 9)
        )
    return total, rng.integers(3, 7), rng.poisson(), rng.normal(size=2), rng.permutation(4)


def quietly(x):
    with np.errstate(divide="ignore"):
        first = 1 / x
    with np.errstate(divide="raise"):
        return first, 2 / x


def grow(steps):
    history, snapshots = np.zeros(1), []
    for step in range(steps):
        if step % 7 == 0:
            snapshots.append(history)
        if step % 11 == 0:
            snapshots.append(history[1:])
        history = np.append(history, step)
        history[0] += 1
    return [(len(old), old.sum()) for old in snapshots], history


class Track:
    def __init__(self):
        self.points = np.zeros((0, 2))


def extend(track, steps):
    for step in range(steps):
        before = track.points if step == 5 else None
        track.points = np.vstack((track.points, [step, 0.5]))
        if before is not None:
            print(before.shape, track.points.shape)
    return track.points.sum(axis=0)


def views(matrix):
    rows = [matrix[i] for i in range(len(matrix))]
    rows[1][:] = 7
    return (
        rows[0].base is matrix,
        rows[0][::2].base is matrix,
        rows[-1].flags.writeable,
        matrix.T.flags.f_contiguous,
    )


def reshape_in_place(vector):
    total = vector[3]
    vector.shape = (2, 3)
    return total + vector[1, 2], len(vector)


def rotate(pairs, c, s):
    for i in range(0, len(pairs), 2):
        pairs[i], pairs[i + 1] = pairs[i] * c - pairs[i + 1] * s, pairs[i + 1] * c + pairs[i] * s
    return pairs.tobytes().hex()[-400:]


def roots(y, x):
    for i in range(len(x)):
        y[i] = math.sqrt(x[i] - 1) + 1 / float(x[i] - 2000)
    return y.sum()


def tally(values, names):
    counts, seen, repeated = {}, set(), [0]
    for value in values:
        counts[value] = counts.get(value, 0) + 1
        seen.add((value, 1))
    repeated *= values[0]
    return counts, seen, [names[value] for value in values[:3]], sorted(values), repeated


def count_globally(y, x):
    global position
    for position in range(0, len(x), 2):
        y[position] = x[position] + 1
    return position


def backwards(x):
    return (np.log2(x[::-1]) + np.arcsinh(x[::-1])).tobytes().hex()[:2000]


def draws(count):
    np.random.seed(5)
    total = 0.0
    for i in range(count):
        total += np.random.random() * np.random.randn() + np.random.uniform(-1, i) + np.random.normal(1, 2.5)
        total += np.random.randint(7) + np.random.randint(-i, 2**40) + np.random.randint(3, 4)
    print(total, np.random.normal(size=2))
    return np.random.uniform(0, np.inf)


def called_out(samples, names):
    ranks = np.argsort(samples)
    spread = np.percentile(samples, [25, 75])
    table = {}
    for rank in ranks:
        table[int(rank)] = names[rank], samples[rank] > spread[0]
    return table, np.linalg.solve(np.eye(2) * 2, spread) * 2


ramp = np.arange(1200.0) + 1
for spoiled in (1.0, 0.0, 1e308, np.nan):
    for errors in ("warn", "raise", "ignore"):
        x = np.where(ramp == 700, spoiled, ramp)
        with np.errstate(all=errors, under="ignore"):
            y = ramp.copy()
            call(scale, y, x, 10.0)
            grid = ramp.reshape(20, 60).copy()
            call(relax, grid, x.reshape(20, 60))
            print(y[695:702], np.nansum(grid / 1e9))
with np.errstate(under="raise"):
    call(scale, ramp * 1e-300, ramp * 1e20, 0.0)
for step in (2, 300_000):
    counts = np.where(ramp == 900, 30_000, ramp % 5).astype(np.int32)
    call(accumulate, counts, step)
for by in (0, 5, -1, 50, 201):
    call(shift, np.zeros(1000), ramp, by)
    shared = ramp.copy()
    call(shift, shared[100:1100], shared, by + 95)
frozen = ramp.copy()
frozen.flags.writeable = False
call(shift, frozen, ramp, 0)
call(relax, np.ones((3, 5)), np.ones((4, 5)))
call(quietly, np.arange(3.0))
call(grow, 40)
call(extend, Track(), 9)
call(views, np.zeros((3, 4)))
call(views, np.zeros((3, 4)).view(np.recarray))
call(reshape_in_place, np.arange(6))
call(rotate, np.sqrt(ramp), 0.6, 0.8)
call(draws, 50)
for bits, spread in ((np.random.PCG64, 1.5), (np.random.MT19937, 2.0), (np.random.PCG64, -1.0)):
    generator = np.random.Generator(bits(7))
    print(end=f"{bits.__name__}: ")
    call(lambda scale: sample(generator, scale, 60), spread)  # noqa: B023
    print(generator.random())
for _ in range(3):
    call(backwards, np.sqrt(ramp))
for spoiled in (5, 0, 2000):
    call(roots, np.zeros(1200), np.where(ramp == 700, spoiled, ramp))
for _ in range(2):
    call(count_globally, np.zeros(1200), ramp)
    print(position)
call(tally, np.array([3, -1, 3, 2, -1], np.int16), {-1: "a", 3.0: "b"})
for _ in range(2):
    call(called_out, np.array([3.5, 1, 2]), "abc")
for offset in (30, 0, 1, -1):
    memory = np.linspace(1, 2, 90)
    call(eliminate, memory[30:50], memory[30 + offset : 50 + offset], 0.4)
    call(eliminate, memory[30:50], memory.view(np.float32)[60 + offset :: 2][:20], 0.4)
watcher = weakref.ref(ramp)
call(scale, ramp, ramp[::-1].copy(), 1)


def rounded_in_turn(text):
    codes, last = list(text.encode()), np.full(6, 3.14)
    for element in last:
        last = round(element, 1)
    return codes, last


call(rounded_in_turn, "ab")
