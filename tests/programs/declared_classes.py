"""Dataclasses, enums, keys with their own hash, reflection and `match`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, IntEnum

from support import call, sweep


@dataclass(frozen=True, order=True)
class Cell:
    row: int
    column: int = 0


@dataclass
class Bag:
    name: str
    items: list = field(default_factory=list)


class Phase(Enum):
    SOLID = "s"
    LIQUID = "l"


class Rank(IntEnum):
    LOW = 0
    HIGH = 1


class Modular:
    def __init__(self, value):
        self.value = value

    def __hash__(self):
        return self.value % 3 - 1

    def __eq__(self, other):
        return self.value % 6 == other.value % 6


class Lazy:
    def __getattr__(self, name):
        return name.upper()

    def __setattr__(self, name, value):
        super().__setattr__(name, value + 1)


def cells(count, should_assign):
    seen = {Cell(index % 3, index % 2) for index in range(count)}
    bag = Bag("b")
    bag.items.append(count)
    if should_assign:
        min(seen).row = 5
    return list(seen), sorted(seen, reverse=True), Cell(1) in seen, bag == Bag("b", [count]), bag


def members(count):
    totals, slots = {phase: 0 for phase in (Phase.SOLID, Phase.LIQUID)}, [0, 0]
    for index in range(count):
        phase, rank = (Phase.SOLID, Rank.LOW) if index % 3 else (Phase.LIQUID, Rank.HIGH)
        totals[phase] += len(phase.name) + len(phase.value) + rank + (rank is Rank.HIGH)
        slots[rank] += bool(rank) + (rank > Rank.LOW)
    return totals, slots, rank, f"{rank} {phase}"


def residues(values):
    counts = {}
    for value in values:
        key = Modular(value) if value < 100 else value
        counts[key] = counts.get(key, 0) + 1
    return list(counts.values()), [key.value for key in set(counts)]


def reflect(names):
    bag, lazy = Bag("b"), Lazy()
    lazy.count = 1
    setattr(bag, "weight", 2)  # noqa: B010
    seen = [(hasattr(bag, name), getattr(bag, name, 0)) for name in names]
    return seen, hasattr(bag, "size"), lazy.count, lazy.other, type(bag).__name__


class Label:
    def __init__(self, inner):
        self.inner = inner

    def __repr__(self):
        return f"<{self.inner}>" if self.inner != 0 else 0


def labels(inner):
    return str(Label(Label(inner))), f"{Cell(1)!r}", [phase.value for phase in Phase]


def describe(subject):
    match subject:
        case Cell(0, column):
            return column
        case [first, *rest] if rest:
            return first + len(rest)
        case {"kind": Phase.SOLID, "size": int(size)}:
            return size
        case str() | None:
            return -1
    return -2


class Registered:
    def get(self, key, default):
        return {"kind": Phase.SOLID, "size": 3}.get(key, default)

    def __len__(self):
        return 2


Mapping.register(Registered)


def describe_all(subjects):
    return [describe(subject) for subject in subjects]


sweep(cells, [7], [False, True])
call(members, 7)
sweep(labels, [1, 0])
sweep(residues, [[1, 4, 7, 0, 13, 3, 6], [0, 2**61 - 1 + 1, 2]])
call(reflect, ["name", "weight", "size"])
call(
    describe_all,
    [Cell(0, 4), Cell(1), [1, 2, 3], (5,), {"kind": Phase.SOLID, "size": 9}, {}, "ab", None, 2.5],
)
call(describe, Registered())
