"""Compares native code with CPython on random loops within loops, over arrays that may overlap.

    python nests.py FIRST_SEED COUNT

Each seed makes one function, and calls it on several sets of arrays. Differences are printed.
"""

import random
import sys
import tempfile
from pathlib import Path

import frazil
import numpy as np
from sweep import describe, outcome, random_array

SIDE = 44
ROWS = ["i", "i", "i", "i + 1", "n - i", "0", "p"]
COLUMNS = ["k", "k", "k", "k + 1", "m - k", "i + k", "2 * k", "p"]
# These are special in the first laps or the last.
EDGE_COLUMNS = [
    *["k", "k - 1", "k - 2", "k + 1", "max(k - 1, 0)", "max(0, k - p)", "min(k + 2, m - 1)", "(k + 1) % m"],
    *[
        "(k - p) % m",
        "(k - 1 + m) % m",
        "(k + i) % n",
        "(k + 20) % 30",
        "k + 1 if k < m - 1 else 0",
        "3 * k % m",
    ],
    *["k * k % 47 - 2", "(k + 2**62 // p) % m", "(k + 1) % -m"],
]
EDGE_TESTS = [
    *[
        "k > 0",
        "k >= 2",
        "k == 0",
        "k != m - 1",
        "1 < k",
        "m <= k + 1",
        "0 <= k - p < m",
        "k + i < m",
        "k - i >= 0",
    ],
    *[
        "0 < i < n - 1 and k > 0",
        "i == 0 or k == m - 1",
        "i + p >= n or k < 3",
        "n > i + 1 and k - 2**60 * p < 0",
    ],
]
EDGE_LAPS = [
    "for k in {range}:\n    {along} = a[i, {edge}] + x[{edge}] * t",
    "for k in {range}:\n    {along} += min(a[i, {edge}], b[i, {edge}])",
    "for k in {range}:\n    if {test}:\n        {along} = a[i, {edge}] - {load}",
    "for k in {range}:\n    total += x[{edge}] if {test} else {load}",
    "for k in {range}:\n    if {test}:\n        continue\n    c[i, {edge}] = {load} / x[{edge}]",
]
TERMS = [
    *["{load} * {load}"] * 3,
    *["{load}", "{load} * t", "{load} / t ** 2", "({load} - {load}) ** 2", "abs({load} - {load})"],
    *["min({load}, {load})", "{load} * (i - k)", "{load} / {load}", "({load} if k != i else 0)"],
    "(({load} - t) ** 2 + {own}) ** 2",
]
# The bodies of `for i in ...`.
LAPS = [
    "s = {zero}\nfor k in {range}:\n    s += {term}\n{own} = s",
    "s = {zero}\nfor k in {range}:\n    s += {term}\ntotal += s * 0.5",
    "s = {zero}\nfor k in {range}:\n    s += {term}\ny[p] += s\n{own} -= y[p]",
    "s = {zero}\nfor k in {range}:\n    if {load} > 2:\n        s += {term}\nif s > 9:\n    {own} = s",
    "s = u = {zero}\nfor k in {range}:\n    s, u = u + {term}, s\n{own} = s - u",
    "s = {load_once}\nfor k in {range}:\n    s = max(s, {term})\n{own} = np.sqrt(s)",
    "s = {zero}\nfor j in range(p):\n    for k in {range}:\n        s += {term} * x[j]\n{own} = s",
    "s = {zero}\nfor k in {range}:\n    s += {term}\n"
    "u = 0\nfor k in {range}:\n    u += {load} - s\n{own} = u",
    "for k in {range}:\n    {own} += {term}",
    "for k in {range}:\n    c[order[i], k] += a[order[p] + 1, k]",
    "s = {zero}\nfor k in {range}:\n    s += {term}\n{own} = s + x[order[p]]",
    "{own} = 0\nfor k in {range}:\n    c[p, i] += {term}\nc[i, p] = c[p, i] / 2",
    "for k in {range}:\n    unused = {term}\n{own} += 1",
    "for k in {range}:\n    {along} = {term}",
    "for k in {range}:\n    {along} += {term}",
    "s = {load_once}\nfor k in {range}:\n    {along} -= s * {term}\n    total += {load}\n{own} = s",
    "for k in {range}:\n    if {load} > 2:\n        {along} = {term}",
    "for k in {range}:\n    {along} = {term}\nfor k in {range}:\n    {along} += {term}",
]
VIEWS = {
    "itself": lambda array: array,
    "transposed": lambda array: array.T,
    "shifted": lambda array: array[1:, 1:],
    "reversed": lambda array: array[::-1, ::-1],
}


class Holes(dict):
    def __init__(self, choices):
        self.choices = choices

    def __missing__(self, name):
        pick = self.choices.choice
        row, column = pick(ROWS), pick(COLUMNS)
        return {
            "load": lambda: pick(
                [f"a[{row}, {column}]", f"b[{column}, {row}]", f"x[{column}]", f"a[{row}][k]"]
            ),
            "load_once": lambda: pick([f"a[{row}, p]", f"x[{row}]"]),
            "own": lambda: pick(["y[i]", "c[p, i]", "c[i, p]", "c[i, i]", "y[n - i]"]),
            "along": lambda: pick(
                ["c[i, k]", "c[i, k]", "c[k, i]", "y[k]", "c[p, m - k]", "c[i + 1, k + 1]"]
            ),
            "edge": lambda: pick(EDGE_COLUMNS),
            "test": lambda: pick(EDGE_TESTS),
            "zero": lambda: pick(["0", "0.0", "t"]),
            "range": lambda: pick(
                ["range(m)", "range(m)", "range(1, m)", "range(m, 0, -1)", "range(0, m, 2)"]
            ),
            "term": lambda: pick(TERMS).format_map(self),
        }[name]()


def make_source(choices, has_edges):
    lines = ["def f(a, b, c, x, y, order, n, m, p, w):", "total, t = 0, max(w, 2)"]
    lines += ["global i, k, s, u"] * (choices.random() < 0.25)
    for lap in choices.sample(EDGE_LAPS if has_edges else LAPS, 2):
        lines.append(
            choices.choice(["for i in range(n):", "for i in range(p, n):", "for i in range(n, 0, -1):"])
        )
        lines += ["    " + line for line in lap.format_map(Holes(choices)).splitlines()]
    return "\n    ".join([*lines, choices.choice(["return total,", "return total, i, k"])]) + "\n"


def make_arguments(choices, seed, dtype, layouts):
    """The arguments, and the arrays that hold their memory."""
    rng, is_wild = np.random.default_rng(seed), choices.random() < 0.3
    owners = [random_array(rng, dtype, (SIDE, SIDE), False) for _ in "abcx"]
    if is_wild:
        owners[0][tuple(rng.integers(0, 20, (2, 3)))] = random_array(rng, dtype, 3000, True).max() or 0
        owners[1][tuple(rng.integers(0, 20, (2, 3)))] = 0
        owners[3][0, choices.randrange(20)] = (np.finfo if "float" in dtype else np.iinfo)(dtype).max
    owner = (lambda own: owners[own]) if choices.random() < 0.5 else (lambda _: choices.choice(owners[:2]))
    a, b, c = (VIEWS[layout](owner(own)) for own, layout in enumerate(layouts))
    sizes = [choices.choice([0, 1, 5, 12, 20, 20, 21, 30]) for _ in "nm"]
    if seed % 3 == 2:
        sizes[1] = choices.choice([0, 13, 14, 15, 20, 30, SIDE - 1, SIDE, SIDE + 1])
    x, y = owner(3)[0], owner(3)[choices.choice([0, 1, 1, 3])]
    # Indexes, which the loop may be changing.
    is_shared = dtype == "int64" and choices.random() < 0.5
    order = owners[2][choices.choice([0, 1])] if is_shared else rng.integers(-3, SIDE + is_wild, SIDE)
    return (a, b, c, x, y, order, *sizes, choices.choice([1, 3, 7]), choices.choice([1.5, 2.5])), owners


def check(seed, folder):
    choices = random.Random(seed)
    source, path = make_source(choices, seed % 3 == 2), folder / f"nest{seed}.py"
    path.write_text(source)
    spaces = [{"np": np, "__name__": "nest", "i": 0, "k": 0, "s": 0, "u": 0} for _ in range(2)]
    for space in spaces:
        exec(compile(source, str(path), "exec"), space)
    frazil.jit(spaces[1]["f"])
    dtype = choices.choice(["float64"] * 4 + ["float32", "int64", "int16"])
    layouts = [choices.choice([*VIEWS, *["itself"] * 6]) for _ in "abc"]
    for trial in range(40):
        seen = []
        for space in spaces:
            arguments, owners = make_arguments(random.Random(f"{seed} {trial}"), seed, dtype, layouts)
            results, warned = outcome(space["f"], arguments, "raise" if trial % 4 == 3 else "warn")
            seen.append((describe([results, owners, [space[name] for name in "iksu"]]), warned))
        if seen[0] != seen[1]:
            print(f"seed {seed}, trial {trial} differs, on {dtype} {layouts} {arguments[6:]}:\n{source}")
            return


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(first, first + count):
            check(seed, Path(folder))
