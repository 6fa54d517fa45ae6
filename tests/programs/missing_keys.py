"""Clauses that catch a `KeyError`: those that cannot see the exception, and those that can."""

import sys

from support import call, sweep


def index_or(table, key):
    try:
        return table[key]
    except KeyError:
        return -1


def known(table, keys):
    found = []
    for key in keys:
        try:
            value = table[key]
        except KeyError:
            continue
        found.append(value)
    return found, sys.exc_info()[0]


def last_known(table, keys):
    values = []
    for key in keys:
        try:
            value = table[key]
        except KeyError:
            value = last  # noqa: F821
        last = value
        values.append(last)
    return values


def named(table, key):
    try:
        return table[key]
    except KeyError as error:
        return error


def with_cleanup(table, key, log):
    try:
        try:
            return table[key]
        except KeyError:
            pass
        finally:
            log.append(sys.exc_info()[0])
    except TypeError:
        return "unhashable"
    return table[key]


def by_base_class(table, items, key):
    try:
        return items[table[key]] // key
    except (IndexError, ZeroDivisionError) as error:
        return type(error).__name__
    except LookupError:
        return "absent"


def shadowed(table, key, KeyError):
    try:
        return table[key]
    except KeyError:
        return -1


def tally(keys):
    counts, places = {}, {}
    for index, key in enumerate(keys):
        try:
            counts[key] += 1
        except KeyError:
            counts[key] = 1
        try:
            places[key, 0].append(index)
        except KeyError:
            places[key, 0] = [index]
    return counts, places


def remembered(key, other):
    try:
        return SEEN[key]
    except KeyError:
        SEEN[other] = key
    return sorted(SEEN.items())


def taken(keys):
    table = {1: 2, (1,): 3}
    for key in keys:
        try:
            print(table.pop(key))
        except KeyError as error:
            print(repr(error), error.__traceback__.tb_next)
    return table


SEEN = {}
TABLE = {0: 0, 1: 5, 2: 1}
sweep(index_or, [TABLE, {}], [1, 7, "a", (1,), [1]])
sweep(known, [TABLE, {}], [[1, 7, 2], [9]])
sweep(last_known, [TABLE], [[1, 7, 2], [7, 1]])
sweep(named, [TABLE], [1, 7])
sweep(with_cleanup, [TABLE], [1, 7, [1]], [[]])
sweep(by_base_class, [TABLE], [[4, 8]], [0, 1, 2, 3])
call(shadowed, TABLE, 7, KeyError)
call(shadowed, TABLE, 7, ValueError)
sweep(tally, [["a", "b", "a"], [1, 2.0, 1.0, 2], [1, [2]]])
sweep(remembered, [1, 2], [2, 3, [4]])
sweep(taken, [[1, 1, 2], [(1,), (1,), 1, [2]], [[2]]])
