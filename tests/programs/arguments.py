"""Defaults, keywords, `*args` and `**kwargs`, from CPython and between compiled functions."""

from collections import deque

from support import call, sweep


def affine(x, /, scale=2, *, offset=0.5):
    return x * scale + offset


def gather(first, *rest, **options):
    return first, rest, len(rest), options, options.get("depth", 0)


def remember(x, seen=[]):
    seen.append(x)
    return len(seen)


def by_keyword(x):
    return affine(x), affine(x, 3), affine(x, offset=1), affine(x, offset=x, scale=-1)


def spread(values):
    return gather(*values), gather(0, *values, 9, width=2, depth=3), affine(*values)


def forward(x, **options):
    return affine(x, **options)


def in_written_order(stack):
    return affine(stack.pop(), offset=stack.pop(), scale=stack.pop())


def with_shared_default(n):
    return remember(n), remember(n, []), remember(n + 1)


def wrong_call(case):
    if case == 0:
        return affine()
    if case == 1:
        return affine(1, 2, 3)
    if case == 2:
        return affine(1, 2, scale=3)
    return affine(case)


sweep(by_keyword, [1, -4, 2**62])
sweep(spread, [[1, 2], [1], [1, 2, 3], []])
call(forward, 3)
call(forward, 3, offset=1, scale=4)
call(forward, 3, colour=1)
sweep(in_written_order, [[2, 3, 5], [1, 2]])
sweep(with_shared_default, [1, 5])
print(remember.__defaults__)
sweep(wrong_call, [3, 0, 1, 2])
affine.__defaults__ = (100,)
affine.__kwdefaults__["offset"] = -1
call(by_keyword, 1)


def three(first, second, third):
    return first, second, third


def spread_before_a_call(items, log):
    return three(*items, log.pop())


def spread_before_a_change(items):
    return three(*items, items.append(0)), items


for items in (1, "a"), [2.5, 3.5], range(2), "ab", {1: 2, 3: 4}, (1,), 7:
    call(spread_before_a_call, items, [None])
call(spread_before_a_change, [1, 2])


def solve(grid, /, steps, tolerance=1e-6, method="direct", *, damping=None, verbose=False):
    return grid, steps, tolerance, method, damping, verbose


def study(name, *, scale=1, **others):
    others["seen"] = True
    return name, scale, others


class Model:
    def __init__(self, size=3, **parameters):
        self.size, self.parameters = size, parameters


def with_each_setting(settings):
    return [solve(0, **options) for options in settings]


def with_other_keywords(settings):
    return [(study("a", **options), Model(**options).parameters, options) for options in settings]


def with_a_keyword_beside(settings):
    return [(solve(0, 5, verbose=True, **options), study(name="b", **options)) for options in settings]


GOOD = [
    {"steps": 1},
    {"damping": 0.5, "steps": 2},
    {"method": "cg", "verbose": 1, "tolerance": 0, "steps": 3},
]
for odd in {"steps": 4}, {}, {"steps": 1, "grid": 2}, {"steps": 1, "colour": 2}, {"steps": 1, 7: 7}:
    call(with_each_setting, [*GOOD, odd])
for odd in {}, {"z": 1, "scale": 2, "size": 4, "a": 3}, {"name": 1}, {"self": 1}, {"seen": 0}:
    call(with_other_keywords, [*GOOD, odd])
for odd in {}, {"method": "lu"}, {"steps": 1}, {"verbose": 0}, {"name": 1}:
    call(with_a_keyword_beside, [{"damping": 1.5}, {"tolerance": 2.5, "method": "x"}, odd])


def spread_other_containers(table, queue):
    return list(zip(*table.values())), list(zip(*table)), three(0, *queue), three(*queue, 1)


for queue in [1, 2], [1], [1, 2, 3]:
    print(end=f"{queue} ")
    call(lambda items: spread_other_containers({"ab": [1, 2], "cd": [3, 4, 5]}, deque(items)), queue)
