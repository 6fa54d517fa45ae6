"""Exceptions that are raised and caught without leaving native code, and what they carry when they escape."""

import sys
import traceback

from support import call, sweep


class Refused(Exception):
    def __init__(self, amount):
        super().__init__(f"refused {amount}")
        self.amount = amount


def parse_all(texts):
    total, errors = 0.0, []
    for text in texts:
        try:
            total += 1 / float(text)
        except ValueError as error:
            errors.append(str(error))
        except ZeroDivisionError:
            errors.append(repr(sys.exc_info()[1]))
        else:
            total += 1
        finally:
            total *= 2
    return total, errors


def look_up(table, items, keys):
    found = []
    for key in keys:
        try:
            found.append(items[table[key]])
        except LookupError as error:
            found.append(len(repr(error)))
    return found


def withdraw(balance, amount):
    if amount > balance:
        raise Refused(amount)
    assert amount != 3, "three"
    return balance - amount


def transfer(balance, amount, log):
    try:
        return withdraw(balance, amount)
    finally:
        log.append(amount)


def spend(balance, amounts):
    log, kept = [], None
    for amount in amounts:
        try:
            balance = transfer(balance, amount, log)
        except Refused as error:
            kept = error
            if amount == 99:
                raise
            if amount == 98:
                raise KeyError(amount) from error
    return (
        balance,
        log,
        kept and [(frame.name, frame.lineno) for frame in traceback.extract_tb(kept.__traceback__)],
    )


def context_of(divisors):
    for divisor in divisors:
        try:
            try:
                {1: 2}[divisor]
            except KeyError:
                1 // divisor
        except ZeroDivisionError as error:
            return repr(error.__context__)
    return None


class Countdown:
    def __init__(self, left):
        self.left = left

    def __iter__(self):
        return self

    def __next__(self):
        if self.left <= 0:
            raise StopIteration
        self.left -= 1
        return self.left


def drain(count):
    source, seen = iter(range(count)), [number for number in Countdown(count)]
    while True:
        try:
            seen.append(next(source))
        except StopIteration:
            return seen, next(Countdown(count), "empty")


def reciprocals(numbers):
    for number in numbers:
        try:
            yield 1 / number
        except ZeroDivisionError:
            yield -1.0
        yield 2 // (number - 2)


def guarded(numbers):
    seen = []
    source = reciprocals(numbers)
    try:
        for value in source:
            seen.append(value)
    except ZeroDivisionError:
        seen.append(next(source, None))
    return seen


class Quiet:
    def __init__(self):
        self.seen = []

    def __enter__(self):
        return self

    def __exit__(self, kind, error, trace):
        self.seen.append(kind is None)
        return kind is ZeroDivisionError


def suppressed(numbers):
    quiet, total = Quiet(), 0
    for number in numbers:
        with quiet:
            total += [6 // number][number > 2]
    return total, quiet.seen


sweep(parse_all, [["1", "x", "0", "4", "", "0"], ["2"]])
call(look_up, {"a": 0, "b": 5}, [7, 8], ["a", "b", "c", "a", "c"])
sweep(spend, [10], [[1, 20, 2, 30], [1, 3], [99], [1, 98]])
sweep(context_of, [[1, 2, 0], [1]])
sweep(drain, [3, 0])
sweep(guarded, [[1, 0, 3], [1, 2, 3]])
sweep(suppressed, [[1, 0, 2, 0], [1, 3]])
