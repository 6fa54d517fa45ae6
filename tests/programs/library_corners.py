"""The built-ins that frazil compiles from Python behave as CPython's do on unusual arguments."""

import bisect
import heapq

from support import call, sweep


class Mapping:
    def keys(self):
        return ["ab", "cd"]

    def __getitem__(self, key):
        return 7

    def __iter__(self):
        return iter(self.keys())


class Disguised(list):
    def __getitem__(self, index):
        return 0

    def __len__(self):
        return 1

    def __add__(self, other):
        return "added"

    def reverse(self):
        raise NotImplementedError


class Agreeable(list):
    def __eq__(self, other):
        return True


def to_dict(source):
    return dict(source)


def spread_dict(source):
    return {**source}


def spread_list(source):
    return [*source]


def in_turns(first, second):
    iterators = [iter(first), iter(second)]
    return [item for _ in range(3) for item in map(next, iterators)]


def inverse(number):
    return 1 / number


def outlives_errors(numbers):
    results = []
    for iterator in (map(inverse, numbers), filter(inverse, numbers), map(divmod, [6, 6, 6], numbers)):
        for _ in numbers:
            try:
                results.append(next(iterator, "ended"))
            except ZeroDivisionError:
                results.append(None)
    return results


def sorts_by_own_length(items):
    items.sort(key=lambda item: item * (len(items) - 1))


def grows_while_sorting(items):
    items.sort(key=lambda item: items.append(1) or item)


def sorts(items):
    items.sort(reverse=True)


def compares(a, b):
    return a == b, a < b


def differs(value):
    return value != 3


def extends(items):
    items += [1]


def pushes(heap):
    heapq.heappush(heap, 0)


def pops(heap):
    return heapq.heappop(heap)


def searches(items):
    return bisect.bisect_left(items, 1)


def stays_exhausted(table, keys):
    iterators = iter(table), iter(keys)
    counts = [sum(1 for _ in iterator) for iterator in iterators]
    table[99] = 1
    keys.add(99)
    return counts, [next(iterator, "ended") for iterator in iterators]


def exhausted(items):
    iterator = iter(items)
    for _ in iterator:
        pass
    return iterator


def constant_set_order():
    return [key for key in {100, 8, 16, 0, 24, 32}], [key for key in {7, 15}]


sweep(to_dict, [Mapping(), [(1, 2), "ab", range(2)], [(1, 2), (1, 2, 3)], [1]])
sweep(spread_dict, [{1: 2}, [(1, 2)], Mapping()])
sweep(spread_list, [range(2), 5, None])
call(in_turns, [1, 2, 3], [4])
call(outlives_errors, [1, 0, 2])
call(sorts_by_own_length, [3, 1, 2])
call(grows_while_sorting, [3, 1, 2])
sweep(sorts, [[0, "a", 3, 1, 2], Agreeable([1, 2])])
call(sorts, Disguised([1, 2]))
call(compares, Disguised([1, 2]), Disguised([1, 3]))
call(differs, Agreeable())
call(extends, Disguised([1]))
for function in (pushes, pops):
    call(function, Disguised([1, 2, 3]))
    sweep(function, [(), None])
sweep(searches, [{0: 1}, {1, 2}, range(3)])
call(stays_exhausted, {1: 2}, {1})
call(constant_set_order)
for items in ((1, 2), [1], "ab", "é", b"ab", bytearray(2)):
    print(list(call(exhausted, items)))


def two_lines(value):
    doubled = 2 * value
    return doubled


def traced_midway(value):
    import sys

    lines = []

    def note(frame, event, _):
        if event == "line" and frame.f_code.co_name == "two_lines":
            lines.append(frame.f_lineno - frame.f_code.co_firstlineno)
        return note

    sys.settrace(note)
    result = two_lines(value)
    sys.settrace(None)
    return result, lines


sweep(traced_midway, [1, 2, 3])
