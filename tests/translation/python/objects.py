"""Classes as values, and classes whose instances are shared."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass
class Vector:
    """A point in the plane."""

    x: float
    y: float = 0.0

    def __add__(self, other):
        return Vector(self.x + other.x, self.y + other.y)

    @property
    def length(self):
        return math.hypot(self.x, self.y)


@dataclass
class Path:
    points: list[Vector] = field(default_factory=list)

    def extend(self, step):
        self.points.append(self.points[-1] + step if self.points else step)


class Account:
    def __init__(self, balance):
        self.balance = balance  # in cents

    def pay(self, other, amount):
        if amount > self.balance:
            raise ValueError(f"{amount} is too much")
        self.balance -= amount
        other.balance += amount


class Link:
    def __init__(self, value, rest=None):
        self.value = value
        self.rest = rest


def integrate(f: Callable[[float], float], a: float, b: float, n: int = 100) -> float:
    h = (b - a) / n
    return h * sum(f(a + (i + 0.5) * h) for i in range(n))


def bell(x):
    return math.exp(-x * x)


calls = 0


def tick():
    global calls
    calls += 1
    return calls


path = Path()
for k in range(3):
    path.extend(Vector(1.0, k / 2))
print(path.points[-1], path.points[-1].length)

savings = Account(100)
accounts = [savings, Account(5)]
accounts[0].pay(accounts[1], 30)
print(savings.balance, accounts[1].balance, savings is accounts[0])

head = None
for k in range(4):
    head = Link(k, head)
while head is not None:
    print(head.value, end=" ")
    head = head.rest
print(f"{integrate(bell, 0, 2):.12g}", calls - tick(), tick() - tick(), calls > 9 and tick() > 0, calls)
