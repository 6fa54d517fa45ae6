"""Loops that other threads must help with. Each function whose name starts with `shared_` has one."""

import copy
import math
from collections import Counter, defaultdict, deque
from dataclasses import dataclass

LAPS = 150


def work(n):
    total = 0.0
    for k in range(1, 40 + n % 7):
        total += (n * k % 13) / k
    return total


def steps(n):
    count = 0
    while n != 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        count += 1
    return count


@dataclass
class Link:
    value: int
    after: "Link | None"


class Tally:
    def __init__(self):
        self.total = 0


def shared_float_sum():
    total = 0
    for n in range(LAPS):
        total += work(n) * 10.0 ** (n % 17 - 8)
    return total


def shared_first_of_equals():
    best, best_at = -1, None
    for n in range(1, LAPS):
        score = steps(n) % 5
        if score > best:
            best, best_at = score, n
    return best, best_at


def shared_containers():
    picked, seen, counts, groups = [], set(), Counter(), defaultdict(list)
    for n in range(1, LAPS):
        length = steps(n)
        if length % 3:
            picked.append(length)
        seen.add(length * 1009)
        counts[length % 11] += 1
        groups[length % 4].append(n)
    return picked, list(seen), counts, dict(groups)


def shared_own_item(values):
    for i in range(len(values)):
        values[i] = work(int(values[i]))
    return values


def shared_attribute(tally):
    for n in range(LAPS):
        row = [n + k for k in range(20)]
        tally.total += sum(work(item) for item in row)
    return tally.total


def shared_break():
    for n in range(1, 10**9):
        if steps(n) > 120:
            break
    return n


def shared_return(wanted):
    for n, start in enumerate(range(1, 10**9, 2)):
        if steps(start) == wanted:
            return n, start
    return None


def shared_endless_after_break():
    # The laps after the last would never end.
    for n in range(LAPS, -LAPS, -1):
        if steps(n) == 0:
            break
    return n


def shared_chain(link):
    total = 0.0
    while link is not None:
        total += work(link.value)
        link = link.after
    return total


def shared_comprehension():
    return [work(n) for n in range(LAPS) if n % 3]


def shared_generator_expression():
    return max(work(n) for n in range(LAPS))


def shared_generator():
    def squares():
        for n in range(1, LAPS):
            yield n * n

    return sum([steps(square) for square in squares()])


def shared_inline_nest(points):
    nearest = []
    for x, y in points:
        least = math.inf
        for u, v in points:
            if (x, y) != (u, v):
                least = min(least, math.hypot(x - u, y - v))
        nearest.append(least)
    return nearest


def shared_grid():
    grid = [[0] * 60 for _ in range(3)]
    for i in range(3):
        for j in range(60):
            grid[i][j] = steps(i * 60 + j + 1)
    return grid


def describe(n, shared):
    row = [k * n for k in range(n % 90)]
    queue = deque(row, maxlen=5)
    link = Link(n, None)
    link.after = link if n % 2 else Link(-n, link)
    return {"row": row, "again": row, "shared": shared}, set(row), queue, link


def shared_new_objects():
    shared, results = [1, 2], []
    for n in range(LAPS):
        results.append(describe(n, shared))
    assert all(parts["row"] is parts["again"] and parts["shared"] is shared for parts, *_ in results)
    assert all(link.after is link or link.after.after is link for *_, link in results)
    return [(parts["row"][-3:], list(members)[:4], queue) for parts, members, queue, _ in results[::13]]


def spell(word, n):
    text = word
    for k in range(n % 60):
        text += "é" if k == 50 else f"{k:03d},"
    return text, text.split(",")[:2], word


def shared_strings(words):
    results = {}
    for n, word in enumerate(words):
        text, pieces, same = spell(word, n)
        results[text] = pieces, same == word
    return list(results.items())[::11]


def factorial(n):
    product = 1
    for k in range(2, n):
        product *= k
    return product


def shared_large_integers(offset):
    total = 0
    for n in range(LAPS):
        total += factorial(n % 40) + offset
    return total


def shared_with_printing():
    for n in range(LAPS):
        value = work(n)
        if n % 40 == 0:
            print("lap", n, value)


def ratio(n):
    total = 0
    for k in range(30):
        total += k / (n - 100)
    return total


def shared_until_an_error():
    done = []
    try:
        for n in range(LAPS):
            done.append(ratio(n))
    except ZeroDivisionError as error:
        print(error, n, len(done))
    return done[-3:]


def shout(n):
    word = "straße" if n % 50 == 49 else "street"
    for _ in range(20):
        word = word.upper().lower()
    return word


def shared_with_a_rare_need_of_cpython():
    return Counter([shout(n) for n in range(LAPS)])


chain = None
for value in range(LAPS):
    chain = Link(value, chain)

print(shared_float_sum(), shared_first_of_equals(), shared_containers())
print(shared_own_item([float(n) for n in range(LAPS)])[::9], shared_attribute(Tally()))
print(shared_break(), shared_return(118), shared_endless_after_break(), shared_chain(chain))
print(shared_comprehension()[::9], shared_generator_expression(), shared_generator())
print(shared_inline_nest([(n * 7 % 31, n * n % 29) for n in range(LAPS)])[::9], shared_grid())
print(shared_new_objects(), shared_strings([f"a word that is long, {n}" for n in range(LAPS)]))
for _ in range(4):
    print(shared_large_integers(10**40))
print(shared_with_printing(), shared_until_an_error(), shared_with_a_rare_need_of_cpython())

# A module's loop keeps its variables in globals, which must end as the last lap leaves them.
total = 0
for lap in range(LAPS):
    terms = []
    for k in range(lap % 9):
        term = work(lap + k)
        terms.append(term)
    total += sum(terms)
print(total, lap, k, term, terms)


def shared_deep_copies(rows):
    return [(copy.deepcopy(rows[n % 3]), work(n)) for n in range(LAPS)], rows


def closure_after_the_work(limit):
    count = 0
    for n in range(limit):
        if sum(math.sin(n * k) for k in range(40)) > -99:

            def bump():
                nonlocal count
                count += 1

    bump()
    return count


row = [1, 2]
print(shared_deep_copies([[row, row], [row], []]), closure_after_the_work(600))


def packed_in_the_work(limit):
    """Only CPython's own thread can make a `bytes`."""
    total = 0
    for n in range(limit):
        codes = [n * k % 251 for k in range(200)]
        total += bytes(codes)[n % 200] + len(bytearray(codes)) + steps(n + 1)
    return total


print(packed_in_the_work(20_000))
