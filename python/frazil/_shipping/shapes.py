"""Types as a profile holds them: in Python's own terms, so that any release of frazil can read them.

A type is a name, such as `float` or `ndarray:float64:2:C`, or else a `Shape`, whose slots hold further types.
Two slots that hold the same shape may hold the same object.
"""

from collections.abc import Hashable, Iterable, Iterator
from typing import Any, TypeAlias

Type: TypeAlias = "str | Shape"

OBJECT = "object"
UNBOUND = "unbound"
# The name of a `for` loop's iterator among its inputs.
ITERATOR = "<iterator>"
# A longer tuple is typed like a list, and a longer list is no record.
LONGEST_RECORD = 12


class Shape:
    """A container, a function, a class, or the instances of a class."""

    def __init__(self, kind: str, name: str | None = None, **details: Any) -> None:
        self.kind = kind
        # A shape with a name is the same thing in every profile of the program.
        self.name = name
        self.details = details
        self.slots = Slots()


class Types:
    """Alternatives, in the order in which they were met."""

    def __init__(self, types: Iterable[Type] = ()) -> None:
        self._types = dict.fromkeys(types)
        # The shape that further values of each sort are described by.
        self.open_shapes: dict[Hashable, Shape] = {}

    def __iter__(self) -> Iterator[Type]:
        return iter(self._types)

    def __len__(self) -> int:
        return len(self._types)

    def add(self, kind: Type) -> None:
        self._types[kind] = None

    def update(self, types: Iterable[Type]) -> None:
        self._types.update(dict.fromkeys(types))


class Slots(dict[str, Types]):
    def __missing__(self, name: str) -> Types:
        types = self[name] = Types()
        return types

    def under(self, prefix: str) -> dict[str, Types]:
        """The slots whose names start with the prefix, by the rest of their names."""
        return {name.removeprefix(prefix): types for name, types in self.items() if name.startswith(prefix)}

    def merge(self, other: "Slots", *, may_be_unbound: bool) -> None:
        """With `may_be_unbound`, the slots are variables, and one that either side lacks is unbound there."""
        for name in self.keys() ^ other.keys() if may_be_unbound else ():
            (self if name in self else other)[name].add(UNBOUND)
        for name, types in other.items():
            self[name].update(types)


def reachable(roots: Iterable[Types]) -> list[Shape]:
    found = dict.fromkeys(kind for types in roots for kind in types if isinstance(kind, Shape))
    shapes = list(found)
    for shape in shapes:
        for types in shape.slots.values():
            new = [kind for kind in types if isinstance(kind, Shape) and kind not in found]
            found.update(dict.fromkeys(new))
            shapes.extend(new)
    return shapes


def let_chains_end_anywhere(shapes: list[Shape]) -> None:
    """A link that leads to `None` through objects of other classes may be the last one on another input."""
    links = [
        (name, types) for shape in shapes if shape.kind == "instance" for name, types in shape.slots.items()
    ]
    while endless := [
        types
        for name, types in links
        if "None" not in types
        and any(isinstance(kind, Shape) and "None" in kind.slots.get(name, ()) for kind in types)
    ]:
        for types in endless:
            types.add("None")
