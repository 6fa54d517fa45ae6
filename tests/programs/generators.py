"""Generators that are consumed natively, abandoned halfway, or handed between native code and CPython."""

from support import call, sweep


def countdown(n, log):
    log.append(-1)
    while n > 0:
        yield n
        log.append(n)
        n -= 1
    return "done"


def consume(n, stop):
    log = []
    numbers = countdown(n, log)
    log.append(-2)
    for number in numbers:
        if number == stop:
            break
    return list(log), next(numbers, None), list(numbers), log


def walk(depth):
    if depth:
        yield from walk(depth - 1)
        yield depth
        yield from walk(depth - 1)


def interleave(depth):
    return list(zip(walk(depth), countdown(5, []))), sum(walk(depth)), 2 in walk(depth)


def start(n, steps):
    numbers = countdown(n, [])
    for _ in range(steps):
        next(numbers)
    return numbers


def powers(base):
    value = 1
    try:
        while True:
            yield value
            value *= base
    finally:
        print("closed at", value)


def first_above(base, limit):
    for value in powers(base):
        if value > limit:
            return value


def averager():
    total = count = 0
    while True:
        total += yield total / count if count else None
        count += 1


def feed(values):
    mean = averager()
    next(mean)
    return [mean.send(value) for value in values]


sweep(consume, [0, 1, 4], [3, 0])
sweep(interleave, [0, 2, 4])
call(list, call(start, 5, 0))
call(list, call(start, 5, 2))
call(start, 2, 3)
suspended = start(5, 1)
call(suspended.throw, KeyError("thrown"))
call(list, suspended)
sweep(first_above, [2, 10], [100, 2**63 - 1])
sweep(feed, [[1, 2, 6], []])
