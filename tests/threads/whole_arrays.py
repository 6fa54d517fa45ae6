"""Loops whose laps work on whole arrays, which the workers make and hand back."""

import warnings
import weakref

import numpy as np


def power(t, y, w):
    tau = np.arctan2(np.sum(np.sin(2 * w * t)), np.sum(np.cos(2 * w * t))) / (2 * w)
    c = np.cos(w * (t - tau))
    return np.sum(y * c) ** 2 / np.sum(c * c)


def shared_spectrum(t, y, frequencies):
    return [power(t, y, w) for w in frequencies]


def shared_ranks(rows, shifts, ranks):
    for index in range(len(rows)):
        own = np.cos(rows[index]).sum()
        ranks[index] = sum(np.cos(rows[index] + shift).sum() > own for shift in shifts)
    return ranks


def ranks_against_a_changing_row(rows, shifts):
    def advance():
        nonlocal row
        row = np.sin(row)

    row, ranks = rows[0], []
    for other in rows:
        ranks.append(sum(np.cos(row + shift).sum() > other.sum() for shift in shifts))
        advance()
    return [int(rank) for rank in ranks]


def shared_nearest(points):
    nearest = np.zeros(len(points), np.int64)
    for i in range(len(points)):
        nearest[i] = np.argsort(((points - points[i]) ** 2).sum(axis=1))[1]
    return nearest


def shared_selections(x, matrix, count):
    totals = []
    for i in range(count):
        kept = x[np.sin(x * i) > 0.5]
        ranks = np.arange(len(kept))
        product = matrix @ (matrix[i % len(matrix)] * 0.5)
        padded = np.zeros(i)
        padded[::2] = 1.5
        totals.append((np.cumsum(np.sort(kept) * ranks).sum(), np.dot(product, product), padded.sum()))
    return totals


def shared_accumulation(x, count):
    total, table = np.zeros(len(x)), np.empty((count, len(x)))
    for i in range(count):
        total += i * np.exp(-((x - i) ** 2) / 9)
    for i in range(count):
        table[i] = np.sin(x * i) * np.cos(x)
    return total, table


def accumulation_through_an_alias(total, alias, count):
    for i in range(count):
        total += np.sin(alias * i)
    return total


def pieces(grid, i):
    whole = np.sqrt(grid + i)
    return (
        whole,
        whole[1:, ::-2],
        whole,
        grid[i % 3],
        [whole.T, (whole > i).sum(axis=0), whole[0][whole[0] < 0]],
    )


def shared_results(grid, count):
    return [pieces(grid, i) for i in range(count)]


def shared_with_a_tail(x, count):
    """The loop reads and changes the task's array through addresses that the task has computed."""
    total, state, rows = np.zeros(len(x) - 2), 1.0, np.empty((count, len(x)))
    for i in range(count):
        wave = np.exp(np.sin(x * i))
        inner = wave[1:-1]
        state = (state + inner[3]) % 7
        wave[2] = state
        total += inner * state
        rows[i] = wave
    return total, rows.sum(axis=1)


def shared_until_a_warning(x, count):
    sums = []
    for i in range(count):
        sums.append(np.log(x + (90 - i)).sum())
    return sums


def shared_until_an_error(x, count, sums):
    for i in range(count):
        sums.append((np.tanh(x * i) + x[: 170 - i]).sum())


def reads_the_lap_before(x, count):
    for i in range(count):
        x[i] = np.cos(x).sum()
    return x


def shared_while_apart(source, target):
    for i in range(len(target)):
        target[i] = np.cos(source * i).sum()


def too_large_for_a_worker(count):
    return [int((np.zeros(150_000_000, np.int8)[:: 999 + i] + 1).sum()) for i in range(count)]


def describe(array):
    return array.dtype, array.shape, array.strides, array.flags.num, array.tobytes().hex()[:4000:7]


t = np.linspace(0.5, 40, 100) ** 1.1
print(shared_spectrum(t, np.sin(1.7 * t), np.linspace(0.1, 9, 200)))
print(shared_nearest(np.sin(np.arange(600.0) ** 2).reshape(200, 3)).tolist())
print(shared_selections(t, np.cos(np.arange(900.0)).reshape(30, 30), 200))

grid = np.asfortranarray(np.arange(24, dtype=np.float32).reshape(4, 6))
results = shared_results(grid, 200)
for whole, corner, same, row, (turned, counts, nothing) in results:
    print([describe(array) for array in (whole, corner, row, turned, counts, nothing)])
    print(same is whole, corner.base is whole, turned.base is whole, row.base is grid, whole.base)
    counts.resize(2000, refcheck=False)
    print(counts.sum())
watched = [weakref.ref(array) for result in results for array in (grid, *result[:4], *result[4])]
del grid, results, whole, corner, same, row, turned, counts, nothing
print(sum(watch() is not None for watch in watched))

print([part.tolist() for part in shared_with_a_tail(t, 200)])
print(shared_until_a_warning(t, 100))
sums = []
try:
    shared_until_an_error(t, 200, sums)
except ValueError as error:
    print(sums, error)
with warnings.catch_warnings(action="error"):
    try:
        shared_until_a_warning(t, 100)
    except RuntimeWarning as warning:
        print(warning)
print(reads_the_lap_before(t.copy(), 100).tolist())
values = np.linspace(0, 1, 300)
shared_while_apart(values[:150], values[150:])
shared_while_apart(values[:200], values[100:])
print(values.tolist())
print(too_large_for_a_worker(6))
print([part.tolist() for part in shared_accumulation(values[:40].copy(), 120)])
print(accumulation_through_an_alias(values, values[::-1], 100).tolist())

table, shifts = np.sin(np.arange(4000.0)).reshape(100, 40), np.linspace(-1, 1, 20)
print(shared_ranks(table, shifts, np.zeros(100)), ranks_against_a_changing_row(table * 9, shifts))
# Each lap writes into a later one's row.
print(shared_ranks(table[:99], shifts, table.reshape(-1)[40::40]))

# A lap at the top level leaves its arrays in globals.
best = 0.0
for step in range(200):
    phase = t * step
    folded = np.cos(phase)[::2]
    best = max(best, np.abs(folded).mean())
print(best, describe(phase), describe(folded), describe(folded.base))
