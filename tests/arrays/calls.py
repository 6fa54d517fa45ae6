"""Short kernels, called often enough to take the shortcut, while all that they depend on changes."""

import math
import sys
import warnings
import weakref

import frazil
import numpy as np

warnings.simplefilter("always")
warnings.showwarning = lambda message, category, path, line, *_: print(f"  line {line}: {message}")

# Numba holds such references, and they must keep nothing from being compiled.
WEAK = [weakref.ref(len), weakref.ref(math.sqrt)]
STEP = 0.5
TABLE = np.arange(4.0)


def offset(x, by=1.0):
    return x + by


@frazil.jit
def probe(x, i):
    return offset(x[i] / TABLE[i]) * STEP + math.sqrt(i)


@frazil.jit
def echo(number, x):
    return number, x, x[1:] * 2, len(x) > 2, None


@frazil.jit
def depth(n):
    return 0 if n == 0 else depth(n - 1) + 1


def show(function, *arguments):
    try:
        print(function.__name__, repr(function(*arguments)))
    except Exception as error:
        print(function.__name__, repr(error), error.__traceback__.tb_next.tb_lineno)


def warm():
    for _ in range(40):
        probe(ones, 1)


def after_warming(change, *arguments):
    warm()
    exec(change, globals())
    show(probe, *(arguments or (ones, 2)))


ones = np.ones(4)
for lap in range(3000):
    STEP = lap / 2
    assert probe(ones, 1) == lap + 1
after_warming("", ones, 4)
after_warming("", ones, 0)
after_warming("", np.ones(8)[::2], 1)
after_warming("TABLE = TABLE * 2")
after_warming("TABLE[2] = 16")
after_warming("offset.__defaults__ = (3.0,)")
after_warming("offset.__code__ = (lambda x, by=0: x - by).__code__")
after_warming("del STEP")
STEP = 0.25
after_warming("math.sqrt, sqrt = math.log, math.sqrt")
math.sqrt = globals()["sqrt"]
for errors in ("ignore", "raise"):
    warm()
    with np.errstate(divide=errors):
        show(probe, ones, 0)

warm()
lines = []
sys.settrace(lambda frame, *_: lines.append(frame.f_code.co_name))
probe(ones, 1)
sys.settrace(None)
print(lines)

large, holders = 10**12, sys.getrefcount(ones)
for _ in range(50):
    number, same, doubled, *rest = echo(large, ones)
    assert number is large
    assert same is ones
del same
print(doubled, rest, sys.getrefcount(ones) - holders, weakref.ref(echo(large, ones)[2])())

for _ in range(50):
    depth(3)
try:
    depth(10**5)
except RecursionError:
    print("too deep")
