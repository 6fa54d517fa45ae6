"""`isinstance` and `type` on unions, subclasses and `bool`."""

from support import call, sweep


class Animal:
    legs = 4


class Bird(Animal):
    legs = 2


class Rock:
    pass


class Count(int):
    pass


def numeric(values):
    return [(isinstance(v, int), isinstance(v, float), isinstance(v, bool), type(v) is int) for v in values]


def measure(values):
    total = 0
    for value in values:
        if isinstance(value, (int, float)):
            total += value
        elif isinstance(value, (str, list, tuple, dict)):
            total += len(value)
        elif value is not None:
            total += value.legs
    return total


def kinds(things):
    return [(isinstance(t, Animal), isinstance(t, Bird), type(t) is Animal, type(t).__name__) for t in things]


def count_instances(things, kind):
    return sum(isinstance(thing, kind) for thing in things), issubclass(kind, Animal)


def after_arithmetic(a, b):
    return isinstance(a * b, int), isinstance(a**b, float), isinstance(a < b, int), isinstance(a, int | None)


def same_kind(thing):
    return [type(thing)(), thing.__class__.legs]


THINGS = [Animal(), Bird(), Rock()]
sweep(numeric, [[1, 2.0], [True, 0], [2**70, None], [Count(3)]])
sweep(measure, [[1, 2.5, "abc", None, [1, 2], (1,), {1: 2}, True, Bird()], [1, Rock()], []])
call(kinds, THINGS)
sweep(count_instances, [THINGS], [Animal, Bird, object])
sweep(after_arithmetic, [3, 2**62], [2, -1])
sweep(same_kind, THINGS)
THINGS[0].__class__ = Bird
call(kinds, THINGS)
