"""Writes a program of random loops whose laps work on whole arrays, for threads to share or to leave alone.

python array_laps.py FIRST COUNT
"""

import random
import sys

HEAD = """\
import zlib

import numpy as np


def smoothed(v, w):
    edges = v[1:] + v[:-1]
    return np.concatenate((edges, v[:1] * w, v[:0]))


def both(v):
    return v, v[::-1]


def scaled_in_place(v, w):
    v *= np.cos(w)
    return v


def show(value):
    if isinstance(value, np.ndarray):
        return value.shape, value.strides, value.flags.num, zlib.crc32(value.tobytes())
    return [show(item) for item in value] if isinstance(value, list | tuple) else value


def check(function, length):
    x, grid = np.sin(np.arange(length) ** 2.0), np.cos(np.arange(90.0 * length)).reshape(90, length)
    out, rows, kept = np.zeros(90), np.zeros((90, length)), []
    try:
        result = function(x, grid, out, rows, kept)
    except (IndexError, ValueError) as error:
        result = repr(error)
    print(function.__name__, zlib.crc32(repr(show([result, x, grid, out, rows, kept])).encode()))
"""

# {v} and {u} are vectors, {t} is one that the lap has set, and {s} is a number.
VECTORS = [
    "np.sin({v} * {s})",
    "{v} * 0.5 + {u}",
    "np.where({v} > 0, {u}, {s})",
    "{v}[::-1]",
    "{v}",
    "{v}.copy()",
    "np.sort({v})",
    "np.cumsum({v}) / 50",
    "{v}[np.argsort({u})]",
    "smoothed({v}, {s})",
    "both({v})[i % 2]",
    "np.zeros(len(x))",
    "np.arange(len(x)) * {s}",
    "(grid * {v}).mean(axis=0)",
    "(grid @ {v}) @ grid / 9000",
    "{v} if {s} > 0 else {u} - 1",
]
NUMBERS = ["{v}.sum()", "np.dot({v}, {u})", "{v}[i % 3]", "np.abs({v} - {u}).max()", "{v}[{u} > 0].sum()"]
WORK = [
    "{t} += {s}",
    "{t}[1] = {s}",
    "{t}[1:] = {v}[:-1] * 0.5",
    "{t}[{t} < 0] = {s}",
    "scaled_in_place({t}, {s})",
    "for j in range(len(x)):\n            {t}[j] = {t}[j] * 0.5 + {v}[j - 1]",
    "for j in range(3):\n            {t} = np.cos({t} + j)",
]
UPDATES = [
    "total += {s}",
    "out[i] = {s}",
    "rows[i] = {v}",
    "rows[i, 2] = {s}",
    "summed += {v}",
    "summed = summed * 0.5 + {v}",
    "kept.append({v})",
    "kept.append(({v}[1:], {s}))",
    "{t}[0] = total",
    "for j in range(len(x)):\n            total += np.exp(np.sin({v}[j]))",
    "if {s} > total:\n            total, best = {s}, {v}",
    "if i > 70 and {s} > 0:\n            break",
    "if {s} < 0:\n            continue",
    "total += {v}[i // 30] + np.log(x + (80 - i) * 2).max()",
    "total += ({v} + x[: 4 * (88 - i)]).sum()",
]


def function(seed):
    rng = random.Random(seed)
    vectors, numbers = ["x", "grid[i]"], ["(i * 0.01)"]
    if rng.random() < 0.2:
        vectors.append(rng.choice(["summed", "best", "rows[i - 1]"]))
    made, lines = [], []

    def fill(forms):
        v, u = (rng.choice(made or vectors) if rng.random() < 0.6 else rng.choice(vectors) for _ in range(2))
        return rng.choice(forms).format(v=v, u=u, t=rng.choice(made or ["x"]), s=rng.choice(numbers))

    for step in range(rng.randint(2, 6)):
        kind = rng.random() if made else 0
        if kind < 0.5:
            lines.append(f"v{step} = {fill(VECTORS)}")
            made.append(f"v{step}")
        elif kind < 0.75:
            lines.append(f"s{step} = {fill(NUMBERS)}")
            numbers.append(f"s{step}")
        else:
            lines.append(fill(WORK))
    for _ in range(rng.randint(1, 3)):
        lines.append(fill(UPDATES))
    body = "".join(f"        {line}\n" for line in lines)
    return (
        f"def laps_{seed}(x, grid, out, rows, kept):\n"
        "    total, summed, best = 0.0, np.zeros(len(x)), x\n"
        f"    for i in range(90):\n{body}"
        f"    return total, summed, best\n\n\n"
        f"check(laps_{seed}, 40)\ncheck(laps_{seed}, 5)\n"
    )


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    print("\n\n".join([HEAD, *map(function, range(first, first + count))]))
