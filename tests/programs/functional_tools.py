"""`itertools`, `functools`, `operator`, `heapq` and `bisect`, and generators that are sent values."""

import bisect
import builtins
import heapq
import itertools as it
import operator
from functools import cache, lru_cache, partial, reduce

from support import call, sweep


def selections(items, count):
    chosen = [it.combinations(items, count), it.combinations_with_replacement(items, count)]
    return (
        [list(each) for each in chosen],
        list(it.permutations(items, count)),
        list(it.product(items, repeat=count)),
    )


def pairs(items):
    return (
        [a * b for a, b in it.combinations(items, 2)],
        list(it.product(items, "ab")),
        list(it.pairwise(items)),
    )


def streams(items, stop):
    source = iter(items)
    return (
        list(it.islice(source, 1, stop, 2)),
        next(source, None),
        list(it.chain(it.accumulate(items), it.repeat(0, 2))),
        list(zip(it.takewhile(lambda number: number < stop, it.count(1)), it.cycle(items))),
        list(it.zip_longest(items, range(stop), fillvalue=-1)),
    )


def runs(text, most):
    groups = [(key, list(it.islice(group, most))) for key, group in it.groupby(text, str.lower)]
    stale = [list(group) for _, group in list(it.groupby(text))]
    return groups, stale, "-".join(key if key != "!" else None for key, _ in groups)


def split(items):
    ahead, behind = it.tee(number * 2 for number in items)
    first = next(ahead, None)
    _, peek, rest = it.tee(behind, 3)
    return [first, next(peek, None), list(zip(behind, ahead)), rest]


@cache
def paths(rows, columns):
    return 1 if min(rows, columns) == 0 else paths(rows - 1, columns) + paths(rows, columns - 1)


def scaled(value, factor, offset=0):
    return value * factor + offset


def callables(rows):
    triple = partial(scaled, factor=3)
    ordered = sorted(rows, key=operator.itemgetter(1, 0))
    return reduce(operator.add, [triple(*row[:1]) for row in ordered]), ordered, paths(len(rows), 4)


def heaps(numbers):
    heap, ordered = numbers[:], []
    heapq.heapify(heap)
    for number in numbers:
        bisect.insort(ordered, heapq.heappushpop(heap, number + 3), key=operator.neg)
    return (
        heapq.heapreplace(heap, 4),
        heap,
        ordered,
        heapq.nsmallest(3, numbers),
        bisect.bisect(ordered, 2, 1),
    )


def averager():
    total = count = 0
    while (value := (yield total / max(count, 1))) is not None:
        total, count = total + value, count + 1
    return count


def subtotal(numbers):
    yield from numbers
    return sum(numbers)


def with_totals(groups):
    for group in groups:
        total = yield from subtotal(group)
        yield -total


def coroutines(values, should_prime):
    means = averager()
    if should_prime:
        next(means)
    seen = [means.send(value) for value in values]
    means.close()
    low, high = (value + 1 for value in values)
    return seen, next(means, None), list(with_totals([values, values[:1]])), low, high


sweep(selections, [[3, 1, 2], [5]], [2, 0, 4, -1])
sweep(pairs, [[2, 3, 5], [1]])
sweep(streams, [[4, 5, 6, 7, 8], [1]], [4, 0, -1])
sweep(runs, ["aAabccC", "ab!", ""], [5, 1, 0])
sweep(callables, [[(2, 1), (1, 1), (0, 5)], []])
print(paths.cache_info())
call(heaps, [5, 1, 9, 3, 3, 8, 0, 7])
sweep(coroutines, [[1, 4], [1, 2, 3], [1, None]], [True, False])
for items in [[1, 2, 3], [4], []]:
    *results, rest = split(items)
    print(results, list(rest))


def restated():
    scaled = partial(operator.mul, 2)
    scaled.__setstate__((operator.add, (5,), {}, {}))
    return scaled(1)


def with_replaced_length(words):
    original, builtins.len = len, lru_cache(4)(len)
    try:
        return [len(word) for word in words]
    finally:
        builtins.len = original


call(restated)
call(with_replaced_length, ["a", "bc", "a"])


def held(action):
    return [action for _ in range(2)] and callable(action)


def tied():
    first, second = partial(max), partial(max)
    first.__setstate__((first, (), {}, {}))
    second.keywords["default"] = (second,)
    return held(first), held(second)


call(tied)
