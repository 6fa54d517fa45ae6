"""Compares native code with NumPy on random statements, dtypes, shapes, strides and special values.

    python sweep.py TOPIC FIRST_SEED COUNT

Each seed makes one function, with fixed types, and calls it on several sets of values.
Differences are printed.
"""

import itertools
import math
import random
import re
import sys
import tempfile
import warnings
from pathlib import Path

import frazil
import numpy as np
from statements import DTYPES, TOPICS

PARAMETERS = "a, b, m, v, w, k, s, t, n, x"
STATEMENTS = 12
LENGTHS = {1: [1, 3, 9, 29, 40, 131, 1030, 9001], 2: [1, 2, 3, 4, 17, 70], 3: [1, 2, 3, 5, 13]}
SPECIAL_FLOATS = [0.0, -0.0, 1.0, -1.0, 0.5, 2.0, math.inf, -math.inf, math.nan, 1e-40, 3e38, 1e300]
LAYOUTS = {
    "rows": lambda array: array,
    "columns": np.asfortranarray,
    "window": lambda array: np.pad(array, 1)[(slice(1, -1),) * array.ndim],
    "spaced": lambda array: np.stack([array, array], axis=-1)[..., 0],
    "reversed": lambda array: array[::-1],
}


def random_array(rng, dtype, shape, is_wild):
    if dtype == "bool":
        return rng.random(shape) < 0.5
    if dtype == "complex128":
        parts = [random_array(rng, "float64", shape, is_wild) for _ in "ri"]
        return np.stack(parts, axis=-1).view(dtype)[..., 0].copy()
    if dtype.startswith("float"):
        usual, special = rng.uniform(0.1, 4, shape), rng.choice(SPECIAL_FLOATS, shape)
        with np.errstate(over="ignore"):
            return np.where(is_wild & (rng.random(shape) < 0.2), special, usual - 2 * is_wild).astype(dtype)
    limits = np.iinfo(dtype)
    special = rng.choice(np.array([limits.min, limits.max, 0, limits.max // 2], dtype), shape)
    return np.where(is_wild & (rng.random(shape) < 0.2), special, rng.integers(1, 8, shape, dtype))


def argument_maker(choices, rng, is_complex):
    """Fixes the types, and returns a function that draws values of them."""
    first, second = (choices.choice([*DTYPES, *["float64", "float32", "int64"] * 3]) for _ in "ab")
    first = "complex128" if is_complex else first
    second = choices.choice([first, second])
    rank = choices.choice([1, 1, 2, 2, 2, 3])
    layouts = [LAYOUTS[choices.choice([*LAYOUTS, "rows", "rows"])] for _ in "ab"]

    def make(is_wild):
        shape = [choices.choice(LENGTHS[rank][0 if is_wild else 2 :]) for _ in range(rank)]
        dtypes = (first, second)
        a, b = (
            lay(random_array(rng, dtype, shape, is_wild)) for lay, dtype in zip(layouts, dtypes, strict=True)
        )
        v, w = (random_array(rng, first, length, is_wild) for length in (shape[-1], shape[0]))
        s, t = (random_array(rng, dtype, 1, is_wild)[0] for dtype in dtypes)
        n, x = (choices.choice([0, -1, 2, 300]), choices.choice(SPECIAL_FLOATS)) if is_wild else (2, 1.7)
        return a, b, rng.random(shape) < 0.5, v, w, rng.integers(-shape[0], shape[0], 5), s, t, n, x

    return make


def define(statements, path=None):
    lines = [
        re.sub(r"\br\b", f"r{index}", statement).replace("; for", "\n    for")
        for index, statement in enumerate(statements)
    ]
    results = "".join(f"r{index}, " for index in range(len(lines)))
    source = "".join(
        [f"def f({PARAMETERS}):\n", *(f"    {line}\n" for line in lines), f"    return {results}\n"]
    )
    if path:
        path.write_text(source)
    namespace = {"np": np, "math": math, "__name__": "statements"}
    exec(compile(source, str(path), "exec"), namespace)
    return namespace["f"]


def describe(value):
    """Everything that must match. Which NaN it is, and the stride of an axis with one element, need not."""
    if isinstance(value, tuple | list):
        return [describe(item) for item in value]
    if not isinstance(value, np.ndarray | np.generic):
        return repr(value)
    strides = [
        stride for stride, length in zip(value.strides, value.shape, strict=True) if length > 1 and value.size
    ]
    elements = np.stack([value.real, value.imag]) if value.dtype.kind == "c" else value
    if elements.dtype.kind == "f":
        elements = np.where(elements != elements, elements.dtype.type("nan"), elements)
    return type(value), value.dtype, value.shape, strides, elements.tobytes()


def outcome(function, arguments, errors):
    """The results or the error, and the warnings."""
    with warnings.catch_warnings(record=True) as caught, np.errstate(all=errors, under="ignore"):
        warnings.simplefilter("always")
        try:
            results = function(*arguments)
        except Exception as error:
            results = (repr(error),)
    return results, [(str(warning.message), warning.lineno) for warning in caught]


def check(topic, seed, folder):
    choices = random.Random(f"{topic} {seed}")
    make = argument_maker(choices, np.random.default_rng(seed), is_complex=topic == "complex")
    tame = make(is_wild=False)

    def works(statement):
        return not isinstance(outcome(define([statement]), tame, "ignore")[0][0], str) or "f'" in statement

    candidates = choices.sample(TOPICS[topic], min(2 * STATEMENTS, len(TOPICS[topic])))
    statements = list(filter(works, candidates))[:STATEMENTS]
    plain, native = define(statements), frazil.jit(define(statements, folder / f"{topic}{seed}.py"))
    trials = [(tame, "ignore")] * 3 + [
        (make(is_wild), errors) for errors in ("ignore", "warn") for is_wild in (False, True, True, True)
    ]
    for arguments, errors in trials:
        (expected, expected_warnings), (got, got_warnings) = (
            outcome(f, arguments, errors) for f in (plain, native)
        )
        types = [(str(value.dtype), value.shape, value.strides) for value in arguments[:2]]
        if got_warnings != expected_warnings:
            pairs = itertools.zip_longest(got_warnings, expected_warnings)
            given, wanted = next(pair for pair in pairs if pair[0] != pair[1])
            print(f"{topic} {seed}: warned {given}, not {wanted}: {statements}")
        for statement, wanted, result in zip(statements, expected, got, strict=False):
            if describe(result) != describe(wanted):
                case = f"{topic} {seed}: {statement} on {types} {arguments[-4:]}"
                print(f"{case} gave {result!r:.200}, not {wanted!r:.200}")


if __name__ == "__main__":
    topic, first, count = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(first, first + count):
            check(topic, seed, Path(folder))
