"""An error deep in nested calls has CPython's traceback, and earlier effects happen exactly once."""

from support import call, trace


class Account:
    def __init__(self, log, share):
        log.append(share)
        self.opened = len(log)
        self.rate = 100 // share

    def __add__(self, other):
        return self.rate % (other.rate - 20)

    @property
    def inverse(self):
        return 1 / self.rate


def leaf(values, i):
    values[0] += 1
    return values[i]


def middle(values, i):
    return values.pop() + leaf(values, i) * leaf(values, i + 1)


def outer(values, n):
    total = 0
    for i in range(n):
        total += max(leaf(values, 0), middle(values, i))
    return total


def open_accounts(log, a, b):
    first = Account(log, a)
    return (first + Account(log, b)) * first.inverse


def descend(log, depth, floor):
    log.append(depth)
    if depth == floor:
        raise LookupError("reached", depth)
    return depth and 1 + descend(log, depth - 1, floor)


def maybe_unbound(n):
    for i in range(n):
        last = i
    return last


call(outer, list(range(20)), 3)
trace(outer, list(range(8)), 8)
trace(outer, [1], 1)
call(open_accounts, [1], 3, 4)
trace(open_accounts, [1], 3, 0)
trace(open_accounts, [1], 3, 5)
trace(open_accounts, [1], 200, 4)
call(descend, [0], 8, -1)
trace(descend, [0], 8, 2)
call(maybe_unbound, 2)
trace(maybe_unbound, 0)
