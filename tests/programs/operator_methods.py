"""Operator methods, their reflections and fall-backs, and the container protocols."""

from support import sweep


class Vector:
    def __init__(self, x, y):
        self.x, self.y = x, y

    def __add__(self, other):
        if not isinstance(other, Vector):
            return NotImplemented
        return Vector(self.x + other.x, self.y + other.y)

    def __radd__(self, other):
        return self if other == 0 else NotImplemented

    def __mul__(self, k):
        return Vector(self.x * k, self.y * k)

    __rmul__ = __mul__

    def __neg__(self):
        return self * -1

    def __eq__(self, other):
        return (self.x, self.y) == (other.x, other.y)

    def __hash__(self):
        return hash((self.x, self.y))

    def __lt__(self, other):
        return self.x < other.x


class Ring:
    def __init__(self, items):
        self.items = items

    def __len__(self):
        return len(self.items)

    def __getitem__(self, i):
        return self.items[i]

    def __setitem__(self, i, value):
        self.items[i % len(self)] = value

    def __iadd__(self, value):
        self.items.append(value)
        return self

    def __call__(self, i):
        return self[i % len(self)]


def arithmetic(a, b):
    before = a
    a += b
    return [a, before, 2 * a + -b * 0.5, sum([a, b])]


def add_number(a, n):
    return n + a if n < 2 else a + n


def compare(a, b):
    return a == b, a != b, a < b, a > b, max(a, b) is a, b in [a], len({a, b}), {a: 1}.get(b)


def use_ring(ring, i):
    was_true = bool(ring)
    same = ring
    ring += 4
    ring[i] = 9
    ring[0] += 1
    return was_true, ring is same, ring(i), 9 in ring, list(ring), ring[i]


VECTORS = [Vector(1, 2), Vector(1, 5), Vector(-3, 0)]
sweep(arithmetic, VECTORS, VECTORS)
sweep(add_number, VECTORS[:1], [0, 1, 2])
sweep(compare, VECTORS, VECTORS)
sweep(use_ring, [Ring([1, 2]), Ring([])], [0, -1, 7])
