"""Reading, assigning and deleting slices, with every kind of bound and step."""

from support import INDICES, sweep


def read(items, low, high):
    return items[low:high], items[low:], items[:high]


def read_stepped(items, low, high, step):
    return items[low:high:step], items[::step], items[low::step], items[:high:step]


def assign(items, low, high, values):
    items[low:high] = values


def assign_stepped(items, low, step, values):
    items[low::step] = values


def delete(items, low, high, step):
    del items[low:high:step]


def overlap(items, k):
    items[: k + 1] = items[k::-1]
    items[k:k] = items


def copy_is_shallow(rows):
    copied = rows[:]
    copied[0].append(1.5)
    copied.pop()
    return copied is rows, copied[0] is rows[0]


def ranges(low, high, step):
    numbers = range(low, high, step)
    return list(numbers), len(numbers), list(reversed(numbers)), 2 in numbers


FIVE = [[10, 11, 12, 13, 14]]
BOUNDS = [0, 2, -1, -4, 5, 9, -9]
STEPS = [1, 2, -1, -3, 2**63 - 1, 0]
sweep(read, FIVE + [[]], INDICES, INDICES)
sweep(read_stepped, FIVE, BOUNDS, BOUNDS, STEPS)
sweep(assign, FIVE, BOUNDS, BOUNDS, [[1, 2, 3], []])
sweep(assign_stepped, FIVE, BOUNDS, STEPS, [[1, 2, 3], [1]])
sweep(delete, FIVE, BOUNDS, BOUNDS, STEPS)
sweep(overlap, FIVE, BOUNDS)
sweep(copy_is_shallow, [[[0.5], [2.0]]])
sweep(ranges, BOUNDS, BOUNDS, STEPS)


def read_in_place(xs, stop):
    seen = []
    for i in range(len(xs)):
        rest = xs[i + 1 :]
        for x, y in zip(rest[::-2], xs[1:], strict=False):
            seen.append(f"{x * y // (stop - x)} of {len(rest)}")
    return seen


def changed_while_read(xs, change):
    total, window = 0, xs[1:4]
    for x in window:
        change(xs)
        total = total * 10 + x
    return total, window[0]


def double_all(xs):
    for i in range(len(xs)):
        xs[i] *= 2


print(read_in_place([1, 2, 3, 4, 5, 6], 0), read_in_place([1, 2**40, 3, 2**41, 5], 0))
try:
    read_in_place([1, 2, 3, 4, 5, 6], 2)
except ZeroDivisionError as error:
    print(error)
for change in (double_all, list.reverse, list.pop, len, print):
    print(changed_while_read([1, 2, 3, 4, 5], change))
