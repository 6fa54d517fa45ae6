"""Sets iterate in CPython's order, which depends on hashes, growth and what was removed."""

from support import sweep


def build(stride, n):
    items = set()
    for i in range(n):
        items.add(i * stride)
    return list(items), items


def churn(items, n):
    for i in range(n):
        items.add(i * 29 % 64)
        items.discard(i * 7 % 64)
    return [item for item in items]


def combine(a, b):
    return list(a | b), list(a & b), list(a - b), list(a ^ b)


def combine_in_place(a, b):
    a |= b
    a -= {8, 16}
    a.update([40, 41])
    return list(a), a <= b, a >= b, a == b, a.isdisjoint(b)


def remove_and_pop(items, x):
    items.remove(x)
    return items.pop(), x in items, len(items)


def other_keys(n):
    cells = {(i % 4, -i) for i in range(n)}
    return list(cells), list({i / 4 for i in range(n)}), list(set("word%d" % i for i in range(n)))


def from_list(values):
    return list(set(values)), sorted(set(values)), list(frozenset(values)), list({24, 16, 8, 0})


def resize_while_iterating(items):
    for item in items:
        items.add(item + 1)


SETS = [{0, 8, 16, 24, 32}, {1, 8, -1, -2, 2**61}, set(range(0, 200, 8)), set()]
sweep(build, [1, -1, 8, 1024, 2**40 + 1], [0, 4, 5, 19, 80])
sweep(churn, SETS, [3, 100])
sweep(combine, SETS, SETS)
sweep(combine_in_place, SETS, SETS)
sweep(remove_and_pop, SETS + [{8}], [8, 5])
sweep(other_keys, [0, 3, 25])
sweep(from_list, [[33, 1, 17, 9, 1], []])
sweep(resize_while_iterating, SETS)
