"""Functions that once gave wrong answers, reduced."""

import math
from collections import Counter, OrderedDict, defaultdict
from itertools import accumulate, chain, compress, count, dropwhile, islice, starmap, takewhile
from operator import floordiv

from support import sweep

nested = None


def stores_integers_of_two_widths(wide, big):
    global nested
    nested = (1, (wide, big + 1), 1)
    return [big + 2 for _ in range(2)], nested


sweep(stores_integers_of_two_widths, [2**64, 2**65], [10**50, 10**51])


def indexes_a_long_range(n):
    return range(2**60)[2**55 + n] * 4096 * 7


sweep(indexes_a_long_range, [0, 1, 2])


def tables_of_several_classes_meet(n):
    table = {1: 2} if n > 2 else defaultdict(int, {3: 4}) if n else OrderedDict({5: 6})
    keys = {1, 2} if n > 2 else frozenset([3])
    pairs = [key + value for key, value in table.items()]
    return pairs, len(table.values()), 1 in table.keys(), [key for key in keys], Counter("aab").copy()


sweep(tables_of_several_classes_meet, [0, 1, 3])


def up_to_one(*numbers):
    if numbers[-1] > 1:
        raise StopIteration
    return numbers[-1]


def iterators_outlive_exceptions(which):
    numbers = map(int, ["1", "x", "3"])
    if which == 0:
        items = zip(numbers, map(abs, [1, 2, 3]))
    elif which == 1:
        items = starmap(floordiv, [(1, 0), (4, 2)])
    elif which == 2:
        items = accumulate([1, 0, 2], floordiv)
    elif which == 3:
        items = chain(numbers, [4])
    elif which == 4:
        items = compress(numbers, [1, 1, 1])
    elif which == 5:
        items = takewhile(up_to_one, [1, 2, 1])
    else:
        items = dropwhile(up_to_one, [1, 2, 0])
    seen = []
    for _ in range(4):
        try:
            seen.append(next(items, "end"))
        except (ValueError, ZeroDivisionError) as error:
            seen.append(repr(error))
    return seen


sweep(iterators_outlive_exceptions, range(7))


def an_iterator_raises_in_its_caller(n):
    return list(islice(count(n > 0), 2)), list(starmap(floordiv, [(1, n)]))


sweep(an_iterator_raises_in_its_caller, [1, 0])


class Countdown:
    def __init__(self, left):
        self.left = left

    def __next__(self):
        if not self.left:
            raise StopIteration
        self.left -= 1
        return self.left


class Counted:
    def __init__(self):
        self.starts = 0

    def __iter__(self):
        self.starts += 1
        return Countdown(2)


def iter_is_called_once(items):
    return list(map(abs, items)), list(zip(items, items)), list(islice(chain(items), 5)), math.fsum(items)


sweep(iter_is_called_once, [Counted(), Counted()])


def split_where_errors_are_caught(line, separator):
    try:
        words = line.split(separator) if separator != " " else line.split()
        return words, line.encode().hex(), line.rsplit(separator, 1), words.index("b")
    except ValueError as error:
        return str(error)


sweep(split_where_errors_are_caught, ["a b", "a,b", "c"], [" ", ",", ""])


def read_before_its_comprehension_sets_it(case):
    if case == 0:
        return [(lambda: j)() for _ in range(1) for j in (1, j)]  # noqa: B023, F821
    if case == 1:
        return [j for _ in range(1) for j in (1, j)]  # noqa: F821
    return [j for _ in range(1) for j in [j for _ in range(1)]]  # noqa: F821


sweep(read_before_its_comprehension_sets_it, [0, 1, 2])


def rare_case_where_errors_are_caught(rows, end):
    try:
        kept = rows[:end]
        del rows[1:end]
        kept[0].append(end)
    except LookupError:
        return None
    return rows, kept


sweep(rare_case_where_errors_are_caught, [[[1], [2], [3]]], [2, 2**64, 2**64, 2**64, 0])


class Forgetful:
    def greet(self):
        del self
        return super().__repr__()


sweep(Forgetful.greet, [None])
