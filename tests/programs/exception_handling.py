"""`try`, `finally`, `with` and `assert`, on the paths that raise and on those that do not."""

from support import call, sweep


class Guard:
    def __init__(self, log, swallow):
        self.log = log
        self.swallow = swallow

    def __enter__(self):
        self.log.append("enter")
        return len(self.log)

    def __exit__(self, kind, error, traceback):
        self.log.append("exit" if kind is None else kind.__name__)
        return self.swallow


def every_clause(values, log):
    total = 0
    for value in values:
        try:
            total += [10, 20, 30][value] // value
        except ZeroDivisionError:
            log.append("zero")
        except (IndexError, KeyError) as error:
            log.append(str(error))
        else:
            log.append("fine")
        finally:
            total += 1
    return total


def leave_through_finally(n, log):
    for i in range(4):
        try:
            if i == n:
                return i
            if i + 10 == n:
                break
            if i % 2:
                continue
            log.append("body")
        finally:
            log.append("finally")
            i = -1
    return i


def finally_overrides(n):
    try:
        return 10 // n
    finally:
        if n < 1:
            return -1


def guarded(n, swallow, log):
    result = None
    with Guard(log, swallow) as outer, Guard(log, False) as inner:
        if n < 0:
            return outer
        result = (outer + inner) // n
    return result


def checked(n, log):
    assert n >= 0
    assert n < 10, log.append("message made") or f"{n} is too big"
    return n


def translate(table, key):
    try:
        return table[key]
    except KeyError as error:
        if key < 0:
            raise
        raise ValueError(key) from error


sweep(every_clause, [[1, 2], [1, 0, 5, -1], []], [["start"]])
sweep(leave_through_finally, [0, 3, 11, 99], [["start"]])
sweep(finally_overrides, [2, -2, 0])
sweep(guarded, [2, -1, 0], [False, True], [["start"]])
sweep(checked, [5, -1, 10], [["start"]])
sweep(translate, [{1: 2}], [1, 2, -1])
call(translate, None, 1)
