"""`contextlib`, and generators that yield inside `try`: each `finally` runs when CPython would run it."""

import contextlib
from contextlib import closing, contextmanager, nullcontext, suppress

from support import call, sweep, trace


@contextmanager
def pushed(stack, item, *, twice=False):
    """Keeps an item on the stack."""
    stack.append(item)
    try:
        yield len(stack)
        if twice:
            yield 0
    finally:
        stack.append(-stack.pop())


@contextmanager
def forgiving(log, divisor):
    try:
        yield 12 // divisor
    except KeyError:
        log.append("forgiven")
    log.append(12 // (divisor - 1))


@contextmanager
def reluctant(count):
    if count:
        yield count


def nested(stack, count):
    total = 0
    for i in range(count):
        with pushed(stack, i) as depth, pushed(stack, item=depth) as deeper:
            if i == 1:
                continue
            if i == 4:
                break
            total += depth * deeper
    return total


def returned(stack, divisor):
    with pushed(stack, 7) as depth:
        return depth // divisor


def forgiven(log, divisor, key):
    with forgiving(log, divisor) as share:
        log.append({1: share}[key])
    return log


def misused(stack, count, twice):
    with reluctant(count), pushed(stack, 1, twice=twice):
        return len(stack)


def wrongly_called(stack):
    with pushed(stack):
        return len(stack)


def kept(stack, times):
    manager = pushed(stack, 3)
    for _ in range(times):
        with manager:
            stack.append(0)
    return manager.__doc__


def given(manager, times):
    for _ in range(times):
        with manager as depth:
            pass
    return depth


def stacked(stack):
    with contextlib.ExitStack() as managers:
        return [managers.enter_context(pushed(stack, i)) for i in range(3)]


def suppressed(table, keys):
    total = 0
    for key in keys:
        with suppress(KeyError, IndexError), nullcontext(2) as factor:
            total += factor * 12 // table[key]
    return total


def walk(count, log):
    log.append("open")
    try:
        for i in range(count):
            yield 12 // (3 - i)
    finally:
        log.append("closed")


def paths(depth, path):
    path.append(depth)
    try:
        yield sum(path)
        for below in range(depth):
            yield from paths(below, path)
    finally:
        path.pop()


class Walk:
    def __init__(self, log):
        self.log = log

    def __iter__(self):
        with pushed(self.log, 5):
            yield from range(3)


def drained(count, log):
    for item in walk(count, log):
        log.append(item)
    log.append(sum(walk(count, log)))
    return [item + len(log) for item in Walk(log)], list(paths(count, []))


def left_early(log):
    for item in walk(3, log):
        if item > 4:
            break
    log.append(any(walk(3, log)))
    log.append([pair for pair in zip(Walk(log), "a", strict=False)])
    with closing(walk(3, log)) as items:
        log.append(next(items))
    return len(log)


def failing_body(log, divisor):
    for item in walk(3, log):
        log.append(item // divisor)
    return len(log)


def caught_body(log, divisor):
    try:
        for item in walk(3, log):
            log.append(item // divisor)
    except ZeroDivisionError:
        log.append("caught")
    return len(log)


def suppressed_body(log, divisor):
    with suppress(ZeroDivisionError):
        for item in walk(3, log):
            log.append(item // divisor)
    return len(log)


def checked_body(log, highest):
    try:
        for item in walk(3, log):
            try:
                if item > highest:
                    raise ValueError("too high")
                log.append({4: 1, 6: 2}[item])
            except KeyError:
                log.append(item // (highest - 12))
    except (ValueError, ZeroDivisionError):
        log.append("caught")
    return len(log)


def first_or_none(items):
    iterator = iter(items)
    try:
        return next(iterator)
    except StopIteration:
        return None


sweep(nested, [[]], [0, 3, 9])
sweep(returned, [[]], [1, 0, 1])
sweep(forgiven, [[]], [2, 1, 0, 3], [1, 2, []])
sweep(misused, [[]], [1, 0], [False, True])
call(wrongly_called, [])
sweep(kept, [[]], [1, 1, 2])
for times in (1, 1, 2):
    call(lambda times: given(pushed([], 3), times), times)
sweep(stacked, [[], [1]])
sweep(suppressed, [{1: 3, 2: 4, 3: 0}], [[1, 2], [1, 5, 2], [5, 5, 1], [1, 3]])
sweep(drained, [0, 3, 4, 2], [[]])
sweep(left_early, [[], []])
for function in (failing_body, caught_body, suppressed_body):
    sweep(function, [[]], [1, 0, 0, 0, 1])
sweep(checked_body, [[]], [20, 5, 12, 5, 12, 20])
sweep(first_or_none, [[1], [], [2], []])
trace(returned, [], 0)
trace(forgiven, [], 0, 1)
trace(forgiven, [], 1, 1)
