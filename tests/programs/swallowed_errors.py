"""Exceptions that a clause drops unseen, beside those of the same functions that something does see."""

import statistics
import sys
from collections import Counter, defaultdict

from support import call, trace

dropped = 0


class Infeasible(Exception):
    pass


class TooLate(Infeasible, ValueError):
    pass


class Noisy(Infeasible):
    def __init__(self, number):
        print("made", number)


def check(number):
    if number % 7 == 1:
        raise Infeasible(f"no {number}")
    if number % 7 == 2:
        raise TooLate
    if number % 7 == 3:
        raise Noisy(number)
    if number == 11:
        raise KeyError(number)
    return 100 // (number - 12)


def relay(number):
    return check(number) + 1


def guarded(number, log):
    try:
        return check(number)
    finally:
        log.append(repr(sys.exception()))


def skipping(numbers):
    kept = []
    for number in numbers:
        try:
            kept.append(relay(number))
        except Infeasible:
            continue
    return kept


def by_base(numbers):
    total = 0
    for number in numbers:
        try:
            total += check(number)
        except (ValueError, LookupError):
            total -= 1
        except Infeasible as error:
            total += len(str(error))
    return total


def seen_and_unseen(numbers):
    log = []
    for number in numbers:
        try:
            relay(number)
        except Infeasible:
            log.append("dropped")
        try:
            guarded(number, log)
        except Infeasible:
            log.append("dropped later")
    return log, relay(numbers[-1])


class Sorter:
    def __init__(self, is_ready):
        self.reasons, self.by_number = Counter(), defaultdict(int)
        if is_ready:
            self.failures = 2**63 - 2

    def sort(self, numbers):
        global dropped
        for number in numbers:
            try:
                check(number)
            except Infeasible:
                self.reasons["infeasible"] += 1
                self.by_number[number] += 0.5
                self.failures += 1
                dropped += 1
        return self.reasons, self.by_number, self.failures, dropped


def sorted_by(is_ready, numbers):
    return Sorter(is_ready).sort(numbers)


def look_up(table, key):
    return table[key]


def missing(table, keys):
    misses = []
    for key in keys:
        try:
            table[key] = look_up(table, key) + table.pop(key + 1)
        except KeyError:
            misses.append(key)
    return misses


def failing_clause(table, keys):
    for key in keys:
        try:
            table.pop(key)
        except KeyError:
            table["misses"] += 1


def stepped(items):
    step, taken = iter(items).__next__, []
    for _ in range(4):
        try:
            taken.append(step())
        except StopIteration:
            taken.append(None)
    return taken, step()


def averaged(numbers):
    return statistics.fmean(1 / number for number in numbers), statistics.fmean(map(abs, numbers))


def complaint():
    return Infeasible()


def made_by_function(number):
    if number:
        raise complaint()


def not_classes(number):
    try:
        made_by_function(number)
    except Infeasible:
        number += 1
    try:
        check(number)
    except sys:
        pass


def length_or_none(items):
    try:
        return len(iter(items))
    except TypeError:
        return None


for numbers in [list(range(11)), [1, 2, 11], [8, 12], [1, 9, 4]]:
    for function in (skipping, by_base, seen_and_unseen):
        call(function, numbers)
    call(sorted_by, True, numbers)
for number in (0, 1):
    call(not_classes, number)
trace(seen_and_unseen, [4, 8])
trace(sorted_by, False, [4, 8])
call(missing, {1: 1, 2: 2, 5: 5}, [0, 1, 2, 5])
trace(failing_clause, {1: 1}, [1, 2])
for items in [[1, 2], [1, 2, 3, 4, 5], [], [1, 0]]:
    for function in (stepped, averaged, length_or_none):
        call(function, items)
