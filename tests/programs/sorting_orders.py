"""Sorting gives CPython's result even when the keys have no consistent order."""

import random
import zlib

from support import NAN, call


class Erratic:
    def __init__(self, value):
        self.value = value

    def __lt__(self, other):
        return (self.value < other.value) != ((self.value * 7 + other.value) % 23 == 0)


def by_floats(values, reverse):
    return sorted(range(len(values)), key=lambda index: values[index], reverse=reverse)


def by_method(values, reverse):
    return [item.value for item in sorted([Erratic(value) for value in values], reverse=reverse)]


def by_tuples(values, reverse):
    return [pair[1] for pair in sorted([(str(value % 50), value) for value in values], reverse=reverse)]


def by_ranked_keys(keys, reverse):
    return sorted(range(len(keys)), key=lambda index: keys[index], reverse=reverse)


def mixed(values):
    values.sort()


def in_runs(rng, count):
    values = []
    while len(values) < count:
        start, length = rng.randrange(count), rng.choice([1, 2, 9, 40, 200])
        run = sorted(start + rng.randrange(length * rng.choice([1, 5])) for _ in range(length))
        values += run[:: rng.choice([1, -1])]
    return values[:count]


def samples():
    rng = random.Random(5)
    for count in [2, 3, 7, 63, 64, 65, 130, 500, 3000] * 6:
        values = in_runs(rng, count)
        yield values, [NAN if rng.random() < 0.02 else value / 2 for value in values], rng.random() < 0.3


for values, floats, reverse in list(samples()):
    results = by_floats(floats, reverse), by_method(values, reverse), by_tuples(values, reverse)
    print([zlib.crc32(repr(result).encode()) for result in results])
call(by_floats, [0.0, -0.0, -1.5, 0.0, -0.0], True)
call(mixed, [3, 1.5, 2, "a", 0])

WORDS = [
    "",
    "a",
    "a\0",
    "abcdefgh",
    "abcdefghi",
    "abcdefg" * 3,
    "\xfe",
    "\xffz",
    "\u0100a",
    "\u0101",
    "a\xe9",
    "b",
]
NUMBERS = [0, -0.0, 0.0, 1, 1.0, -2.5, 2**52, -(2**52), 1e300]
rng = random.Random(6)
for count in [0, 1, 5, 16, 17, 200]:
    for reverse in [False, True]:
        words, numbers = rng.choices(WORDS, k=count), rng.choices(NUMBERS, k=count)
        floats = rng.choices([1.5, -1.5, 0.0, NAN], [9, 9, 9, 1], k=count)
        for keys in [words, list(zip(numbers, words)), [float(number) for number in numbers]]:
            print(by_ranked_keys(keys, reverse))
        print(by_ranked_keys([(len(word), value) for word, value in zip(words, floats)], reverse))


def first_few(keys, count, reverse):
    pairs = list(enumerate(keys))
    by_key = sorted(pairs, key=lambda pair: pair[1], reverse=reverse)[:count]
    return by_key, sorted(keys)[:3], sorted(keys, reverse=reverse)[:count], sorted(keys)[count:][:2]


for reverse in [False, True]:
    words, numbers = rng.choices(WORDS, k=60), rng.choices(range(-9, 9), k=60)
    floats = [number / 2 for number in numbers]
    mixed = [(number, None if number > 7 else 1) for number in numbers]
    for keys in [words, numbers, floats, [*floats, NAN, *floats], list(zip(numbers, words)), mixed]:
        for count in [0, 1, 7, 29, 100, -50]:
            call(first_few, keys, count, reverse)
