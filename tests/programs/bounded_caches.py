"""`lru_cache` with a bound, whose order of use passes between native code and CPython."""

from functools import lru_cache

from support import call

computed = []


@lru_cache(maxsize=3)
def label(number):
    computed.append(number)
    return [f"number {number:>12}", 12 // (number - 9)][0]


@lru_cache(maxsize=5)
def routes(rows, columns):
    return 1 if min(rows, columns) == 0 else routes(rows - 1, columns) + routes(rows, columns - 1)


def labels(numbers):
    return [label(number)[-2:] for number in numbers]


def with_reports(size):
    total = 0
    for rows in range(size):
        total += routes(rows, 3)
        print(routes.cache_info())
        if rows == 3:
            routes.cache_clear()
    return total


for numbers in [[1], [1, 2, 1, 3, 4, 1], [4, 2, 2], [5, 9, 6], [], [3, 5, 7, 8, 3]]:
    call(labels, numbers)
    for number in [1, 2]:
        label(number)
    print(computed, label.cache_info())
call(with_reports, 6)
call(routes, 6, 5)
print(routes.cache_info())
