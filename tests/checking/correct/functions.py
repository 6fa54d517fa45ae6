"""Calls whose arguments, and tests whose outcomes, depend on types."""

import argparse
import contextlib
import functools
import heapq
import io
import itertools
import json
import numbers
import operator
import re
from collections import Counter, deque


def with_unit(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        wrapper.calls += 1
        return function("m", *args, **kwargs)

    wrapper.calls = 0
    return wrapper


@with_unit
def label(unit, value, *, digits=1):
    return f"{value:.{digits}f} {unit}"


@functools.singledispatch
def size(value):
    return len(value)


@size.register
def _(value: int):
    return value + 1


@functools.lru_cache(maxsize=None)
def ways(n):
    return 1 if n < 2 else ways(n - 1) + ways(n - 2)


@contextlib.contextmanager
def opened(text):
    yield io.StringIO(text)


def lift(operation):
    def apply(value):
        if isinstance(value, numbers.Real):
            return operation(float(value), 2.0)
        return operation(complex(value), 2j)

    return apply


def flatten(value):
    if hasattr(value, "__iter__") and not isinstance(value, str):
        return [leaf for part in value for leaf in flatten(part)]
    return [value]


def length(value):
    try:
        return len(value)
    except TypeError:
        return 0


def convert(value, kind):
    if kind == "text":
        return value.upper()
    return value + 1


def evaluate(expression):
    match expression:
        case ("neg", operand):
            return -evaluate(operand)
        case ("add", left, right):
            return evaluate(left) + evaluate(right)
    return expression


def walk(node):
    if node[0] == "leaf":
        return node[1] + 1
    _, left, right = node
    return walk(left) + walk(right)


def averager():
    total = count = 0
    while True:
        total += yield total / (count or 1)
        count += 1


def counter():
    count = 0

    def step():
        nonlocal count
        count += 1
        return count

    return step


parser = argparse.ArgumentParser()
parser.add_argument("--steps", type=int, default="3")
parser.add_argument("--names", nargs="*", default=[])
parser.add_argument("--rate", type=float)
parser.set_defaults(rate=0.5, hook=print)
options = parser.parse_args([])
options.hook(options.steps + 1, options.names + ["a"], options.rate * 2)

handlers = {"none": lambda: 0, "one": lambda a: a, "two": lambda a, b: a + b}
record = {"name": "a", "mass": 1.5, "tags": []}
record["tags"].append(record["name"] + "b")
mean = averager()
next(mean)
queue = []
heapq.heappush(queue, (1.5, "job"))
value = "12"
value = int(value)
pair = (1, 2)
pair += (3,)
first, second, third = pair
with opened("a b") as file:
    words = deque(file.read().split())
with contextlib.suppress(AttributeError):
    value.close()

print(label(2.0, digits=2), label.calls, size(3), size("ab"), ways(9), ways.cache_info().hits, value + third)
print(lift(operator.add)(1j), lift(operator.floordiv)(json.loads("5")), flatten([1, [2, "ab"]]), length(3))
print(convert("a", "text"), convert(1, "number"), evaluate(("add", 1, ("neg", 2))), mean.send(4), counter()())
print(walk(("pair", ("leaf", 1), ("leaf", 2))), handlers["two"](1, 2), record["mass"] * 2, queue[0][1].upper())
print(functools.partial(convert, kind="text")("b"), Counter("aab") - Counter("a"), {1: 2}.keys() & {1}, words[0])
print([(key, len(list(group))) for key, group in itertools.groupby("aab")], re.match(r"(\d)", "1")[1] + "x")
print(*map(sum, zip(*[(1, 2), (3, 4)])), "%s and %d" % ("a", 1), max([], default=None), divmod(7, 2)[1] << 1)
print(str.upper("a"), int.from_bytes(b"a", "big") + 1, sum([[1], [2]], []), (2**-1).is_integer(), (-1) ** 0.5)
