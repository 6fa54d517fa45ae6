"""Loops that look parallel, but in which a lap depends on those before it."""

import random

LAPS = 200
SCALE = 1


def work(n):
    total = 0
    for k in range(1, 30):
        total += n * k % 13 * SCALE
    return total


def weigh(items):
    total = 0
    for item in items:
        total += item
    return total % 1009


class Cell:
    def __init__(self, value):
        self.value = value
        self.other = self

    def blend(self):
        return work(self.other.value + self.value) % 1009


def previous_item(values):
    for i in range(1, LAPS):
        values[i] = work(values[i - 1] + i) % 1009
    return values


def sometimes_the_same_item(values):
    for i in range(LAPS):
        j = i if i % 10 else i // 2
        values[i // 2 * 2] = work(values[j] + i) % 1009
    return values


def growing_list():
    items = [1]
    for n in range(LAPS):
        items.append(weigh(items) + n)
    return items


def list_that_grows_under_its_loop():
    items = [1, 2, 3]
    for item in items:
        if len(items) < LAPS:
            items.append(work(item) % 1009)
    return items


def list_that_shrinks_under_its_loop():
    items, results = [[n, n + 1] for n in range(LAPS)], []
    for item in items:
        results.append(weigh(item))
        items.pop()
    return results


def shared_rows(rows):
    for i, row in enumerate(rows):
        row[0] = weigh(row) + i
    return rows[:3]


def neighbours():
    cells = [Cell(n) for n in range(LAPS)]
    for n, cell in enumerate(cells):
        cell.other = cells[n - 1]
    for cell in cells:
        cell.value = cell.blend()
    return [cell.value for cell in cells]


def changing_global():
    global SCALE
    results = []
    for n in range(LAPS):
        results.append(work(n))
        SCALE = 1 + n // 30
    SCALE = 1
    return results


def changed_by_cpython(table):
    results = []
    for n in range(LAPS):
        results.append(weigh(table))
        if n % 50 == 0:
            exec("table[0] += 1", {"table": table})
    return results


def remembered(n, memo):
    if n not in memo:
        memo[n] = len(memo) + work(n)
    return memo[n]


def memo_in_the_work():
    memo = {}
    return [remembered(n * n % 37, memo) for n in range(LAPS)]


def changed_after_it_is_kept():
    kept = []
    for n in range(LAPS):
        row = [work(n + k) for k in range(3)]
        kept.append(row)
        for k in range(3):
            row[k] += weigh(kept[n // 2])
    return kept


def through_a_new_list(counter):
    def bump(holders, n):
        for holder in holders:
            holder[0] += work(n)
        return holders[0][0]

    return [bump([counter, [0]], n) for n in range(LAPS)]


def draws():
    random.seed(5)
    return [work(random.randrange(100)) + sum(random.random() for _ in range(3)) for _ in range(LAPS)]


def closure_state():
    state = 1

    def advance(n):
        nonlocal state
        state = work(state + n) % 1009
        return state

    return [advance(n) for n in range(LAPS)]


print(previous_item([1] * LAPS), sometimes_the_same_item(list(range(LAPS))), growing_list())
print(list_that_grows_under_its_loop(), list_that_shrinks_under_its_loop())
print(shared_rows([[1, 2, 3], [4, 5]] * LAPS), neighbours(), changing_global(), changed_by_cpython([1, 2, 3]))
print(memo_in_the_work(), changed_after_it_is_kept(), through_a_new_list([0]), draws(), closure_state())
