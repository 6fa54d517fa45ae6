"""List methods change the caller's own list, and fail as CPython's do."""

from support import INDICES, call, sweep


def get_and_set(items, i):
    items[i] += items[0]
    return items[i]


def insert(items, i):
    items.insert(i, 99)


def pop(items, i):
    return items.pop(i), items.pop()


def find_and_remove(items, x):
    count, position = items.count(x), items.index(x)
    items.remove(x)
    return count, position


def grow(items, n):
    alias = items
    items.extend(range(n))
    items += items
    items.append(len(alias))
    items *= n
    return items is alias, items + [0], n * [7]


def reorder(items):
    copied = items.copy()
    items.sort(reverse=True)
    copied.reverse()
    kept = list(copied)
    copied.clear()
    return kept, copied


def shared_rows(n):
    rows = [[0] * 2] * n
    rows[0][1] = 5
    return rows, rows[0] is rows[-1]


def change_while_iterating(items, other):
    for item in items:
        if item == 1:
            del items[0]
        elif len(items) < 8:
            other.append(item - 1)
    return len(items)


LISTS = [[3, 1, 4, 1, 5], [2], []]
sweep(get_and_set, LISTS, INDICES)
sweep(insert, LISTS, INDICES)
sweep(pop, LISTS, INDICES)
sweep(find_and_remove, LISTS, [1, 2, 9])
sweep(grow, LISTS, [2, 1, 0, -1])
sweep(reorder, LISTS)
sweep(shared_rows, [3, 1, 0])
sweep(change_while_iterating, LISTS, [[0]])
same = [3, 1, 4]
call(change_while_iterating, same, same)
