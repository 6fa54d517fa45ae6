"""Routines that take a machine word of characters at once, or spare themselves a count, at every length."""

import bisect
import itertools
import random
import zlib

from support import call, sweep

rng = random.Random(1)
DIGITS = ["".join(rng.choices("0123456789", k=size)) for size in range(1, 20) for _ in range(20)]
LINES = ["".join(rng.choices("ab,,\0\x7f", k=size)) for size in (*range(40), 255, 256, 257) for _ in range(6)]
AFFIXES = ["", "a", "\0", "a\0", "ab,", "a" * 15, "a" * 16, "é"]


def digest(results):
    return zlib.crc32(ascii(results).encode())


def parsed(texts):
    return [int(text) for text in texts]


def parse_all(texts):
    return digest(parsed(texts))


def split_all(lines, separator, limit):
    return digest([line.split(separator, limit) for line in lines])


def affixes_of(lines):
    cuts = [(line, line[:size], line[len(line) - size :]) for line in lines for size in range(17)]
    own = [(line.startswith(head), line.endswith(tail), line.endswith(head)) for line, head, tail in cuts]
    others = [(line.startswith(affix), line.endswith(affix)) for line in lines for affix in AFFIXES]
    return digest(own + others)


def joined(lines, separator, last):
    pieces = [*lines, last]
    return digest([separator.join(piece for piece in pieces[start:]) for start in range(len(pieces))])


def merged(short, long):
    kept = []
    for i in range(3):
        plain, mixed = {name + str(i) for name in short}, {(name * 9, i)[0] + str(i) for name in long}
        union = plain | mixed
        plain &= union
        mixed |= plain
        copy = set(plain)
        copy.add(f"a name that is long: {i}")
        kept += [union, plain, copy, frozenset(mixed)]
    return [sorted(keys) for keys in kept]


def searched(values):
    keys = range(-1, 2 * len(values) + 2)
    return [(bisect.bisect_left(values, key), bisect.bisect(values, key, 1)) for key in keys]


def sampled(population, count):
    return random.Random(3).sample(population, k=count)


def on(function, data):
    """Keeps the data out of the output."""
    return lambda *args: function(data, *args)


call(on(parse_all, DIGITS))
for text in ("/", ":", "1/", ":1", "1\0", "\0", "1 ", " 1", "-1", "1_0", "", "1234567:", "12345678:"):
    call(parsed, ["7", text])
sweep(on(split_all, LINES), [",", "\0", "\x7f", "c"], [-1, 0, 1, 9])
call(on(affixes_of, LINES[:120]))
for separator, last in itertools.product(["", ",", " and then, after a while, "], ["é", 7]):
    call(on(joined, [line for line in LINES[:110:3] for line in (line, "x")]), separator, last)
sweep(merged, [["a", "b"], []], [["xy", "z"], []])
sweep(searched, [[], [2], [2, 2, 4], list(range(0, 20, 2))])
sweep(sampled, [["a", "b", "c"], ["a", None, "c"], (1, 2.5, "x"), "abc", range(100)], [3, 0, 4])
