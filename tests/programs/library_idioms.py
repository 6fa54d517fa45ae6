"""Everyday calls of `dataclasses`, `enum` and `functools`, views of keys, and spread arguments."""

import math
from dataclasses import dataclass, field, replace
from enum import Enum, IntEnum
from functools import cmp_to_key

from support import call


@dataclass(frozen=True)
class Probe:
    depth: float
    name: str = "a"
    notes: list = field(default_factory=list, kw_only=True)
    stamp: int = field(default=7, init=False)


class Wind(Enum):
    CALM = 0
    GALE = "strong"
    STILL = 0


class Level(IntEnum):
    LOW = 1


def moved(probe):
    deeper = replace(probe, depth=probe.depth + 1)
    return [deeper, deeper.notes is probe.notes]


def stamped(probe):
    return replace(probe, stamp=1)


def members(value, name):
    try:
        level = int(Level(value))
    except ValueError as error:
        level = str(error)
    return level, Wind[name] is Wind(value)


def by_comparison(numbers):
    return sorted(numbers, key=cmp_to_key(lambda a, b: a % 3 - b % 3 or 6 // b - 6 // a))


def keys(table, other, chosen):
    results = [table.keys() & other.keys(), table.keys() - other.keys(), table.keys() | other.keys()]
    results += [table.keys() & chosen, table.keys() - chosen, set().union(*[chosen, set(table)])]
    return [list(result) for result in results]


def spread(numbers):
    return max(*numbers), min(*numbers), math.hypot(*numbers)


def zipped(first, second):
    source = iter(first)
    return (
        list(zip((x for x in source), second, first)),
        next(source, None),
        list(zip(first, second, strict=True)),
    )


call(moved, Probe(1.5, "b", notes=[1]))
call(stamped, Probe(1.5))
for value, name in [(0, "STILL"), (0, "GALE"), (1, "CALM"), (0, "BREEZE")]:
    call(members, value, name)
for numbers in [[5, 3, 1, 6, 4, 2], [3, 0, 6]]:
    call(by_comparison, numbers)
for size, step in [(3, 8), (40, 8), (9, 24)]:
    table = dict.fromkeys(range(size * step, 0, -step))
    print(keys(table, dict.fromkeys(range(0, 100, 8)), set(range(200, 0, -16))))
for numbers in [[3.0, -4.0], [1.0, 2.0, 2.0], [1.0, 5.0, 2.0, 4.0], [1.0]]:
    call(spread, numbers)
for second in ["ab", "a", "abc"]:
    call(zipped, [1, 2], second)
