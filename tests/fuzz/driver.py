"""Calls each function of a batch on each row of inputs, and describes all that the calls did.

A batch has this compiled under a made-up file name, so that it stays in CPython.
"""

import copy
import itertools
import json
import traceback
import warnings

# A batch is compiled again, with what its exits have taught, once in this many calls.
CALLS_PER_COMPILE = 1000


def main(batch, count, rounds):
    """Prints a line for each function in each round: its number, its outcomes, and how far it was native."""
    for _ in range(rounds):
        for _ in range(CALLS_PER_COMPILE):
            batch["root"](-1, 0)
        for number in range(count):
            batch["REACHED"][:] = [0, 0]
            print(json.dumps([number, outcomes(batch, number), *batch["REACHED"]]), flush=True)


def outcomes(batch, number):
    warnings.simplefilter("ignore")
    return [outcome(batch, number, row) for row in range(len(batch["INPUTS"]))]


def outcome(batch, number, row):
    kept, result = f"kept_{number}", f"result_{number}"
    initial = batch[kept]
    batch[kept], batch["Body"].made = copy.deepcopy(initial), 0
    try:
        batch["root"](number, row)
    except Exception as error:
        batch[result] = f"raised {error!r} at {places(error, batch[f'case_{number}'])}"
    left = [batch[result], batch[kept], batch["Body"].made]
    try:
        return show(left, {})
    finally:
        batch[kept], batch[result] = initial, None


def places(error, function):
    """Lines of the batch are counted from the function's first."""
    code = function.__code__
    return [
        line - code.co_firstlineno * (frame.f_code.co_filename == code.co_filename)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_code.co_name not in ("outcome", "root")
    ]


def show(value, seen):
    """Like `repr`, but it shows which mutable objects are the same, and what iterators have left."""
    name = type(value).__name__
    if isinstance(value, tuple):
        return f"{name}({', '.join(show(item, seen) for item in value)})"
    if type(value) is int and value.bit_length() > 1000:
        return hex(value)
    if value is None or isinstance(value, int | float | complex | str | bytes | range):
        return repr(value)
    if hasattr(value, "dtype"):
        return f"{name}({value.dtype}, {value.tolist()})"
    if callable(value) or hasattr(value, "__next__"):
        try:
            return show((value(1),) if callable(value) else tuple(itertools.islice(value, 12)), seen)
        except Exception as error:
            return repr(error)
    if id(value) in seen:
        return f"#{seen[id(value)][0]}"
    seen[id(value)] = len(seen), value
    if isinstance(value, dict):
        parts = value.items()
    elif hasattr(value, "__slots__"):
        parts = [getattr(value, slot) for slot in value.__slots__]
    else:
        parts = vars(value).items() if hasattr(value, "__dict__") else value
    return name + show(tuple(parts), seen).removeprefix("tuple")
