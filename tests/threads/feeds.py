"""Loops over iterators that stay in CPython. Guessing their items must do nothing twice."""

import csv
import gzip
import itertools
import os
import tempfile
from pathlib import Path

SCALES = [3, 5, 7]
effects = []


def work(n):
    total = 0.0
    for k in range(1, 60):
        total += (n * k % 13) / k
    return total


def work_on(row):
    return sum(work(int(field)) for field in row)


def records(path, scale=2):
    try:
        with path.open() as file:
            for line in file:
                first, second = line.split(",")
                yield int(first) * scale, second.strip()
    finally:
        print("closed")
        os.remove(path)


def noted_rows(path):
    with gzip.open(path, "rt") as file:
        for row in csv.reader(file):
            effects.append(row[0])
            yield [*row, SCALES[0]]


def few_then_never():
    n = 0
    while True:
        n += 1
        if n < 300:
            yield n


def shared_lines(file):
    total = 0.0
    for number, line in enumerate(file, 5):
        total += work(number + len(line))
        if number == 400:
            break
    return total, next(file)


def shared_rows(rows):
    totals = []
    for row in rows:
        totals.append(work_on(row))
    return totals[::40]


def shared_with_a_closure(pairs):
    best = []
    for n, name in pairs:
        best.append(min((work(n * scale), name) for scale in SCALES))
    return best[::40]


def shared_until_enough(numbers):
    total = 0.0
    for n in numbers:
        total += work(n)
        if n == 290:
            return total


def shared_grid(points):
    total = 0.0
    for x, y in points:
        total += work(x * y)
    return total


def changed_by_its_feed():
    table = [1, 2, 3]

    def numbers():
        for n in range(300):
            table[n % 3] += n
            yield n

    total = 0.0
    for n in itertools.chain(numbers()):
        total += work_on(table) + n
    return total


with tempfile.TemporaryDirectory() as folder:
    plain, packed = Path(folder, "plain"), Path(folder, "packed")
    plain.write_text("".join(f"{n},{n * n % 97}\n" for n in range(500)))
    packed.write_bytes(gzip.compress(plain.read_bytes()))
    with plain.open() as lines:
        print(shared_lines(lines))
    with plain.open(newline="") as lines:
        print(shared_rows(csv.reader(lines)))
    print(shared_rows(noted_rows(packed)), len(effects))
    print(shared_with_a_closure(records(plain)))
print(shared_until_enough(few_then_never()), shared_grid(itertools.product(range(20), repeat=2)))
print(changed_by_its_feed())
