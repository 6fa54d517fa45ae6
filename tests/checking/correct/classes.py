"""Attributes and operators that come from somewhere other than a plain `def` or assignment."""

import copy
import enum
import functools
import pickle
from abc import ABC, abstractmethod
from collections import namedtuple
from dataclasses import InitVar, asdict, dataclass, field, replace
from types import SimpleNamespace
from typing import ClassVar, Generic, NamedTuple, Protocol, TypedDict, TypeVar

T = TypeVar("T")


class Settings:
    def __init__(self, **options):
        self.__dict__.update(options)


class Bag:
    def __init__(self, **options):
        for name, value in options.items():
            setattr(self, name, value)


class Record(dict):
    __getattr__ = dict.__getitem__


class Proxy:
    def __init__(self, target):
        self._target = target

    def __getattr__(self, name):
        return getattr(self._target, name)


@functools.total_ordering
class Version:
    def __init__(self, number):
        self.number = number

    def __eq__(self, other):
        return self.number == other.number

    def __lt__(self, other):
        return self.number < other.number


class Vector:
    __slots__ = ("x", "y")

    def __init__(self, x, y):
        self.x, self.y = x, y

    def __add__(self, other):
        if other == 0:
            return self
        return Vector(self.x + other.x, self.y + other.y)

    __radd__ = __add__

    def __mul__(self, other):
        if type(other) is Vector:
            return self.x * other.x + self.y * other.y
        return Vector(self.x * other, self.y * other)

    __rmul__ = __mul__

    def __iter__(self):
        yield self.x
        yield self.y

    def __index__(self):
        return 1


class Describing:
    def describe(self):
        return f"{self.name} of area {self.area():.1f}"


class Shape(Describing, ABC):
    registry: ClassVar[list] = []

    def __init_subclass__(cls):
        cls.name = cls.__name__.lower()
        Shape.registry.append(cls)

    @abstractmethod
    def area(self): ...


class Square(Shape):
    def __init__(self, side):
        self.__side = side

    @functools.cached_property
    def perimeter(self):
        return 4 * self.__side

    def area(self):
        return self.__side**2


@dataclass(order=True)
class Job:
    priority: int
    tags: list = field(default_factory=list, compare=False)
    cost: float = field(init=False, default=0.0)


@dataclass
class Scaled:
    value: float
    factor: InitVar[float] = 2.0

    def __post_init__(self, factor):
        self.value *= factor


class Colour(enum.IntEnum):
    RED = 1
    BLUE = enum.auto()


class Access(enum.Flag):
    READ = enum.auto()
    WRITE = enum.auto()


class Point(namedtuple("Point", "x y")):
    def norm(self):
        return abs(self.x) + abs(self.y)


class Span(NamedTuple):
    start: int
    end: int = 10


class Row(TypedDict):
    name: str


class Sized(Protocol):
    def size(self) -> int: ...


class Stack(Generic[T]):
    def __init__(self):
        self.items: list[T] = []

    def __len__(self):
        return len(self.items)

    def __getitem__(self, index):
        return self.items[index]


class Failure(ValueError):
    def __init__(self, code):
        super().__init__(f"code {code}")
        self.code = code


class Metres(float):
    def feet(self):
        return self * 3.28


class Empty:
    pass


def stamped(cls):
    cls.stamp = 7
    return cls


@stamped
class Stamped:
    pass


late = Empty()
late.value = 1
Empty.double = lambda self: self.value * 2
stack = Stack[int]()
stack.items.append(3)
x, y = sum([Vector(1, 2), Vector(3, 4)]) + 2 * Vector(1, 1)
print(Settings(a=1).a + Bag(b=2).b + Record(c=3).c + SimpleNamespace(d=4).d + late.double() + Stamped().stamp)
print(Proxy("text").upper(), Version(1) >= Version(2), x, y, Vector(1, 2) * Vector(1, 2), [0] * Vector(0, 0))
print(Square(2).describe(), Square(2).perimeter + 1, Job(1) < Job(2), asdict(replace(Job(1), priority=3)))
print(Scaled(1, 3).value, Colour.RED + 1, Colour["BLUE"].value, [c.name for c in Colour], len(Colour))
print(Access.READ | Access.WRITE, Point(1, 2).norm(), Span(1)._replace(end=2).end, Span(1) + Span(2))
print(Row(name="a")["name"], list(stack), 3 in stack, Failure(2).args, Metres(2).feet() + 1, "ab" * Colour.BLUE)
print(copy.deepcopy(late).value, pickle.loads(pickle.dumps(late)).value, [*reversed(stack)], Span._fields)
