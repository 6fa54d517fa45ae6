"""`min`, `max`, `sum`, `sorted`, `any` and `all`: ties, empty input, NaNs and early stops."""

from support import INF, NAN, sweep


def extremes(values):
    return min(values, default=None), max(values, default=-1), min(values), max(values)


def extremes_of_two(a, b):
    return min(a, b), max(a, b), min(b, a, 1), max(b, a, 1)


def by_key(values):
    return (
        min(values, key=abs),
        max(values, key=lambda v: v % 3),
        max(range(len(values)), key=values.__getitem__),
    )


def totals(values):
    return sum(values), sum(values, 0.5), sum(v * v for v in values), sum(v > 0 for v in values)


def ordered(values):
    return sorted(values), sorted(values, reverse=True), sorted(values, key=abs, reverse=True)


def ordered_pairs(n):
    pairs = [(i * 7 % 5, "abc"[i % 3]) for i in range(n)]
    in_order = sorted(pairs)
    pairs.sort(key=lambda pair: pair[1])
    return in_order, pairs


def stops_early(values):
    rest = iter(values)
    return any(v < 0 for v in rest), list(rest), all(values), any(values), all(6 // v for v in values)


INT_LISTS = [[3, -3, 1, 0, -1, 6], [5], [], [2**62, 2**62, -(2**63)]]
FLOAT_LISTS = [[0.1] * 10, [0.0, -0.0], [1e100, 1.0, -1e100], [NAN, 1.0, -1.0], [2.0, NAN, 1.0], [INF, -INF]]
sweep(extremes, INT_LISTS + FLOAT_LISTS)
sweep(extremes_of_two, [0, 1, 2**53 + 1], [0.0, 1.0, 2.0**53, NAN])
sweep(by_key, INT_LISTS)
sweep(totals, INT_LISTS + FLOAT_LISTS + [[1, 0.1, 2, 0.2]])
sweep(ordered, INT_LISTS + FLOAT_LISTS)
sweep(ordered_pairs, [0, 7, 70])
sweep(stops_early, INT_LISTS)
