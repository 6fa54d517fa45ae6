"""Side effects and errors that a quicker way of doing the same thing would skip."""

from collections import OrderedDict
from functools import partial

from support import call, sweep


class Sized:
    def __init__(self, size):
        self.size, self.log = size, []

    def __iter__(self):
        self.log.append("iter")
        return iter((3, 1, 2))

    def __len__(self):
        self.log.append("len")
        return self.size


class Hinting:
    def __init__(self):
        self.left, self.log = 2, []

    def __iter__(self):
        self.log.append("iter")
        return self

    def __next__(self):
        self.left -= 1
        if self.left < 0:
            raise StopIteration
        return "ab"[self.left]

    def __length_hint__(self):
        self.log.append("hint")
        return 2


class Counted:
    hashes = 0

    def __hash__(self):
        Counted.hashes += 1
        return 1


def asks_for_size(items):
    target = [0]
    target += items
    target[:1] = items
    return list(items), tuple(items), sorted(items), [*items], target


def asks_for_hint(first, second):
    return list(first), "".join(second)


def renames_keys(table):
    for key in table:
        table[key + 10] = table.pop(key)


def reorders(table):
    for key in table:
        table.move_to_end(key)


def pops_unhashable(table):
    return table.pop([], 1)


def assigns_function(items):
    items[:] = assigns_function


def equals_itself(table):
    values, function = table.values(), partial(max, 1)
    return values == values, values == table.values(), function == function


def counts_hashes(table):
    for key in list(table):
        table[key] += 1
    return Counted.hashes


def scaled(factor):
    return lambda self, value: value * factor


class Base:
    def method(self, value):
        return "old", value

    times = scaled(2)


class Patched(Base):
    pass


exec(
    """
def patch(owner, name, replacement):
    if replacement:
        setattr(owner, name, replacement)
    return 1
"""
)


def calls_old_method(instance, owner, replacement):
    return instance.method(patch(owner, "method", replacement))  # noqa: F821


def calls_old_closure(instance, replacement):
    return instance.times(patch(Base, "times", replacement))  # noqa: F821


sweep(asks_for_size, [Sized(3), Sized(-1), Sized(None)])
call(asks_for_hint, Hinting(), Hinting())
sweep(renames_keys, [{1: 2}, {1: 2, 3: 4}])
sweep(reorders, [OrderedDict.fromkeys(range(length)) for length in range(1, 10)])
sweep(pops_unhashable, [{}, {1: 2}, OrderedDict()])
call(assigns_function, [1])
call(equals_itself, {1: 2})
print(counts_hashes({Counted(): 1}))
for replacement in (None, None, None, lambda self, value: ("new", value), None):
    call(calls_old_method, Patched(), Patched, replacement)
for replacement in (None, None, None, scaled(3), None):
    call(calls_old_closure, Base(), replacement)
