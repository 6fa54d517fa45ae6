"""Comprehensions that lie in no loop, whose statement is a region of its own."""

import traceback
from collections import Counter

from support import call, trace

x = "outer"
squares = [x * x for x in range(20)]
squares += [(last := value) + 2**62 for value in squares if value > 300]
total: int = sum(a * b for a in squares for b in squares)
first, *others = sorted({value % 7 for value in squares})
print(x, last, total, first, others, Counter(value % 3 for value in squares))
lazy = (value / first for value in others)
first = 4
print(list(lazy), {value: [value] * 2 for value in others})

try:
    ratios = [
        10 // (value - 16)  #
        for value in squares
    ]
except ZeroDivisionError:
    print(traceback.format_exc(), "ratios" in globals())
finally:
    print(max(-value for value in squares))


def beside_eval(values, scale):
    """`eval` keeps the function as a whole in CPython."""
    scale = eval("scale + 1")
    values = [value * scale for value in values]
    if scale > 2:
        return sum(1 / value for value in values), [lambda: scale for _ in values][0]()  # noqa: F821
    del scale
    return [value + scale for value in values]  # noqa: F821


def yields_between(values):
    doubled = [2 * value for value in values]
    yield sum(value for value in doubled)
    yield [value for value in (yield)]


call(beside_eval, [1, 2], 2)
call(beside_eval, [1.5, 2**70], 2)
trace(beside_eval, [1, 0], 2)
trace(beside_eval, [1], 0)
steps = yields_between([1, 2])
print(next(steps), next(steps), steps.send("ab"))
print(min(squares, key=lambda value: abs(value - 50)), sum(map(abs, filter(None, squares))))
squares.sort(key=lambda value: -value % 11)
print(squares)
