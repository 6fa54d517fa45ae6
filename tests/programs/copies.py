"""`copy.copy` and `copy.deepcopy`."""

import copy
import copyreg
import enum
from collections import Counter, defaultdict, deque, namedtuple

from support import call

Spot = namedtuple("Spot", "where stock")


class Phase(enum.Enum):
    SOLID = 1


class Cell:
    clone = copy.copy

    def __init__(self, mass, links):
        self.mass = mass
        self.links = links


class Slim:
    __slots__ = ("items", "unset")

    def __init__(self, items):
        self.items = items


class Own:
    def __copy__(self):
        return "shallow"

    def __deepcopy__(self, memo):
        return "deep"


def shallow(value):
    return [copy.copy(value), copy.copy(1.5)]


def shared_links(cell):
    twin = copy.copy(cell)
    twin.mass += 1
    twin.links.append(twin.mass)
    return [twin, twin is cell]


def deep(value):
    return copy.deepcopy(value)


def grid_with_aliases(row):
    grid = copy.deepcopy([row, row, [0]])
    grid[0].append(9)
    return grid


def ring(size):
    first = last = Cell(0, [])
    for mass in range(1, size):
        last.links.append(Cell(mass, []))
        last = last.links[0]
    last.links.append(first)
    twin = cell = copy.deepcopy(first.links[0])
    for _ in range(size):
        cell.mass += 100
        cell = cell.links[0]
    return cell is twin, twin.mass, first.mass


def cloned(cell):
    return cell.clone()


def reordered():
    cell = Cell(1, [2])
    del cell.mass
    cell.mass = 3
    return cell


def tagged():
    cell = Cell(1, [2])
    cell.tag = ["a long string, which is counted"]
    return cell


thinned = set(range(0, 4000, 64))
thinned -= set(range(0, 3700, 64))
for cell in [Cell(1, [2]), reordered(), tagged(), Cell(4, [5])]:
    call(shared_links, cell)
for value in [{"a": [1]}, Own()]:
    call(shallow, value)
call(cloned, Cell(1, [2]))
call(grid_with_aliases, [1, 2])
call(ring, 4)
call(ring, 140)
mixed = (
    defaultdict(list, {(1, "a"): [2.5, None]}),
    Counter("abca"),
    deque([Spot(1, [2**70])], maxlen=2),
    thinned,
    {"cells": [reordered(), Slim([1])], "phase": Phase.SOLID, "rule": deep},
)
twin = deep(mixed)
print(twin[:4], list(twin[3]), vars(twin[4]["cells"][0]), hasattr(twin[4]["cells"][1], "unset"))
print([twin[4][key] is mixed[4][key] for key in twin[4]], twin[2][0].stock is mixed[2][0].stock)
call(deep, [Own()])
copyreg.pickle(Cell, lambda cell: (Cell, (-1, [])))
call(shared_links, Cell(1, [2]))
