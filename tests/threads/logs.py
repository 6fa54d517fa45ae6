"""Updates in inner loops, which are replayed from logs, and light laps that are cut into strips."""

import math
from collections import Counter

XS = [n / 7 for n in range(70)]


class Hit:
    def __init__(self, first, second):
        self.first, self.second = first, second


def shared_sum_and_best(xs):
    total, best, best_at = 0.0, 2.0, (-1, -1)
    for i in range(len(xs)):
        for j in range(i):
            wave = math.sin(xs[i] * xs[j])
            total += wave * 10.0 ** (j % 9)
            if wave < best:
                best, best_at = wave, (i, j)
    return total, best, best_at


def shared_two_kinds_of_update(xs, bins):
    hits, counts = [], Counter()
    for i, a in enumerate(xs):
        for j, b in enumerate(xs):
            wave = math.sin(a - b * b)
            if wave > 0.9:
                hits.append(Hit(i, j))
            elif wave < 0:
                bins[int(wave * 9)] += wave
            else:
                counts[f"a key that is long, {int(wave * 5)}"] += 1
    return [(hit.first, hit.second) for hit in hits[::20]], bins, counts


def shared_until_an_update_fails(xs):
    bins = [0] * 8
    try:
        for i in range(len(xs)):
            for j in range(len(xs)):
                position = int(abs(math.sin(xs[j])) * xs[i])
                bins[position] += 1
    except IndexError:
        return bins, i, j, position


def shared_until_the_sum_overflows(xs):
    total = 0
    for a in xs:
        for b in xs:
            total += int(math.exp(a + b + 20))
    return total


def shared_rows_of_another_list(old, new):
    for i in range(1, len(old)):
        for j in range(len(old[i])):
            new[i][j] = math.sin(old[i - 1][j]) + old[i][j]
    return new[-1]


def shared_rows_of_a_table(xs, width):
    table = [[0.0] * width for _ in range(3)]
    try:
        for i in range(len(xs)):
            for j in range(len(xs)):
                row = table[int(3 * abs(math.sin(xs[i] + xs[j])))]
                row[int(xs[i] * abs(math.cos(xs[j])))] += xs[j]
    except IndexError:
        return table, i, j, row
    return table


def shared_keeps_older_objects(hits):
    kept, best, least = [], None, 2.0
    for a in hits:
        for b in hits:
            wave = math.sin(a.first * b.second)
            if wave > 0.999:
                kept.append(b)
            if wave < least:
                best, least = b, wave
    hits.clear()
    return [hit.first for hit in kept], best.first


def shared_prints_older_objects(hits):
    for a in hits:
        for b in hits:
            if math.sin(a.first * b.second) > 0.9999:
                print(vars(b))


def shared_integral(steps):
    total = 0.0
    for step in range(steps):
        total += math.exp(-step / steps) * math.cos(step)
    return total


def shared_light_comprehension(count):
    return [math.log(n) for n in range(count, 1, -3) if n % 5][::99]


def shared_first_match(count):
    for n in range(1, count):
        if math.sin(n) > 0.9999999:
            return n


def shared_by_directive(xs):
    total = 0
    # omp parallel for reduction(+: total) schedule(dynamic)
    for x in xs:
        total += x * x
    return total


def wrongly_declared(xs):
    # omp parallel for
    for n in range(1, len(xs)):
        xs[n] = xs[n - 1] * 0.5 + math.sin(xs[n])
    return xs[-1]


def reads_an_object_that_it_has_kept(xs):
    kept, total = [[0.0]], 0.0
    for a in xs:
        for b in xs:
            pair = [math.sin(a + b)]
            kept.append(pair)
            kept[-1][0] += 1
            total += math.cos(pair[0])
    return total


def fails_with_a_row_half_made(xs):
    bins = [0] * 8
    try:
        for a in xs:
            row = []
            for b in xs:
                row.append(math.sin(b))
                bins[int(abs(math.sin(b)) * a)] += 1
    except IndexError:
        return bins, row


def grid():
    return [[i * j / 9 for j in range(30)] for i in range(70)]


print(shared_sum_and_best(XS), shared_two_kinds_of_update(XS, [0.0] * 10))
print(shared_until_an_update_fails(XS), shared_until_the_sum_overflows(XS))
first, second = grid(), grid()
print(shared_rows_of_another_list(first, second), shared_rows_of_another_list(second, second[:]))
print(shared_rows_of_a_table(XS, 10), shared_rows_of_a_table(XS, 8))
print(shared_keeps_older_objects([Hit(x, x + 1) for x in XS]))
shared_prints_older_objects([Hit(x, x + 1) for x in XS])
print(shared_integral(20_000), shared_light_comprehension(40_000), shared_first_match(10**6))
print(shared_by_directive(list(range(20_000))), wrongly_declared([1.0] * 5000))
print(reads_an_object_that_it_has_kept(XS), fails_with_a_row_half_made(XS))

# An exit from a replay must find each global as the serial loop would have left it.
energy, shells = 0.0, [0] * 8
try:
    for i in range(len(XS)):
        for j in range(i):
            distance = math.sqrt(math.exp(XS[j] / 2))
            energy += 1 / distance
            if j % 3:
                shell = int(distance)
                shells[shell] += 1
except IndexError:
    print(i, j, distance, energy, shell, shells)
