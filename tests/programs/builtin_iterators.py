"""`zip`, `enumerate`, `map`, `filter`, `reversed` and `range` are lazy, and stop where CPython's do."""

from support import sweep


def zipped(a, b):
    rest = iter(a)
    return list(zip(rest, b)), list(rest), dict(zip(a, b)), list(zip(a, b, strict=True))


def in_pairs(values):
    items = iter(values)
    return [a * b for a, b in zip(items, items)], list(zip(*[values, values[1:]]))


def numbered(values, start):
    return [(i, value) for i, value in enumerate(values, start)]


def mapped(values):
    log = []
    noted = map(lambda v: log.append(v) or v + 1, values)
    return next(noted, None), log, list(map(float, values)), list(map(max, values, reversed(values)))


def filtered(values):
    return list(filter(None, values)), tuple(filter(lambda v: v % 2, values))


def backwards_while_shrinking(values):
    seen = []
    for value in reversed(values):
        seen.append(value)
        del values[-2:]
    return seen


def near_the_edge(start, step):
    i = None
    count = 0
    for i in range(start, 2**63 - 1, step):
        count += 1
        if count == 5:
            break
    else:
        count = -count
    return i, count


LISTS = [[3, 0, 4, 1, 5], [2, 7], []]
sweep(zipped, LISTS, LISTS)
sweep(in_pairs, LISTS)
sweep(numbered, LISTS, [0, -2, 2**63 - 2])
sweep(mapped, LISTS)
sweep(filtered, LISTS)
sweep(backwards_while_shrinking, LISTS)
sweep(near_the_edge, [0, 2**63 - 4, -(2**63)], [1, 2, 2**62, 2**63 - 1, -1, 0])
