"""The classes, functions and generators that generated code uses."""

from collections import namedtuple
from dataclasses import dataclass
from enum import IntEnum

Span = namedtuple("Span", "start width")


class Colour(IntEnum):
    RED = 1
    GREEN = 2
    BLUE = 300


@dataclass(frozen=True, order=True)
class Key:
    major: int
    minor: int = 0


class Body:
    made = 0

    def __init__(self, count, mass):
        self.count = count
        self.mass = mass
        self.partner = None
        Body.made += 1

    def bump(self, by=1):
        self.count += by
        return self.count

    @property
    def weight(self):
        return self.mass * 2

    def __add__(self, other):
        return Body(self.count + other.count, self.mass - other.mass)

    def __lt__(self, other):
        return self.count < other.count


class Star(Body):
    def __init__(self, count, mass):
        super().__init__(count, mass)
        self.log = [count]

    def bump(self, by=2):
        self.log.append(by)
        return super().bump(-by)

    def __len__(self):
        return len(self.log) - 1


class Link:
    __slots__ = ("rest", "value")

    def __init__(self, value, rest=None):
        self.value = value
        self.rest = rest

    def __iter__(self):
        link = self
        while link is not None:
            yield link.value
            link = link.rest


class Countdown:
    def __init__(self, left):
        self.left = left

    def __iter__(self):
        return self

    def __next__(self):
        if self.left <= 0:
            raise StopIteration
        self.left -= 1
        return self.left


class Upto:
    """Its iterator has no `__iter__`."""

    def __init__(self, count):
        self.count = count

    def __iter__(self):
        return Steps(iter(range(self.count)))


class Steps:
    def __init__(self, numbers):
        self.numbers = numbers

    def __next__(self):
        return next(self.numbers)


class Failure(ValueError):
    pass


class Noting:
    """A context that notes its entry and exit in a list, and swallows arithmetic errors."""

    def __init__(self, notes):
        self.notes = notes

    def __enter__(self):
        self.notes.append(1)
        return len(self.notes)

    def __exit__(self, kind, error, traceback):
        self.notes.append(-1 if kind is None else -2)
        return isinstance(error, ArithmeticError)


def checked(value):
    if value % 7 == 3:
        raise Failure(value)
    return value


def lenient(iterator):
    try:
        return next(iterator, -1)
    except Failure:
        return next(iterator, -2)


def pushed(items, value):
    items.append(value)
    return value


def weighted(first, *rest, scale=2):
    return first * scale + sum(rest)


def gcd(a, b):
    return a if b == 0 else gcd(b, a % b)


def counter(total):
    def add(step):
        nonlocal total
        total += step
        return total

    return add


def churn(value):
    for step in range(20):
        value = (value * 31 + step) % 1000003
    return value


def weigh(items, scale):
    total = 0
    for item in items:
        total = (total * scale + item) % 1009
    return total


def digits(value):
    return [int(digit) for digit in str(churn(value))]


def spell(value):
    text = ""
    for digit in digits(value):
        text += ["zero ", "één ", "two "][digit % 3]
    return text


def apply_often(function, value):
    for _ in range(5):
        value = function(value) % 101
    return value


class Sprout(Body):
    def __init__(self, count, partner):
        self.count, self.mass, self.partner = count, count / 8, partner


def grow(value, partner):
    return Sprout(churn(value), partner)


def running(items):
    total = 0
    for item in items:
        total += item
        yield total
    return total


def twice(items):
    total = yield from running(items)
    yield total
    yield from items[:2]


def popping(items):
    try:
        while items:
            yield items.pop()
    except IndexError:
        yield -1


# These have no source, so native code must call CPython, on objects that it has copied.
exec("""
def same(value):
    return value

def meddle(target, value):
    if isinstance(target, list):
        target[:1] = [value, len(target)]
    elif isinstance(target, dict):
        target[value % 4] = target.get(0, value)
    elif isinstance(target, set):
        target ^= {value}
    else:
        target.count = value if value % 5 else value / 2

def apply(function, value):
    return function(value)
""")
