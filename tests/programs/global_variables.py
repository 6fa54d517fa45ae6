"""Globals that are written natively, and rebound or deleted between calls."""

# ruff: noqa: F811, F821

from support import call

count = 0
factor = 2
history = []


def tick(by):
    global count
    count += by
    history.append(count)


def run(n):
    for i in range(n):
        tick(i * factor)
    return count


def helper(x):
    return x + 1


def use_helper(values):
    return helper(len(values))


def define(value):
    global fresh
    fresh = value


def read_fresh(n):
    return fresh * n


def replace_history():
    global history
    old, history = history, []
    tick(1)
    return len(old)


call(run, 4)
factor = 3
call(run, 4)
factor = 2**61
call(run, 4)
count, factor = 0, 0.5
call(run, 4)
print(count, history)
call(replace_history)
print(count, history)

call(use_helper, [1, 2])
helper = abs
call(use_helper, [1, 2])
len = sum
call(use_helper, [1, 2])
del len
call(use_helper, [1, 2])

fresh = 1
del fresh
call(read_fresh, 2)
call(define, 21)
call(read_fresh, 2)
del fresh
call(read_fresh, 2)

total = 0
for index in range(10):
    total += index * factor
    if index == 6:
        seen = helper(-index)
        break
else:
    total = None
while index:
    index -= 1
else:
    finished = True
print(total, index, seen, finished)
