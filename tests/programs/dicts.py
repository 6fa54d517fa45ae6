"""Dicts keep insertion order through deletions, growth and the trip back to CPython."""

from support import call, sweep


def count(words):
    counts = {}
    for word in words:
        counts[word] = counts.get(word, 0) + 1
    return counts, list(counts), list(counts.values()), list(counts.items())


def look_up(table, key):
    return key in table, table.get(key), table.get(key, -1), table[key]


def move_to_end(table, key):
    table[key] = table.pop(key, 0) + 1
    del table[1]
    return table.popitem(), len(table)


def group(n):
    groups = {}
    for i in range(n):
        groups.setdefault((i % 3, i % 2), []).append(i)
    return groups


def churn(table, n):
    for i in range(n):
        table[i * 37 % 101] = i
        if i % 3 and (i * 11) % 101 in table:
            del table[(i * 11) % 101]


def merge(a, b):
    copied = a.copy()
    a.update(b)
    return copied == a, {**b, **copied}, copied | b, dict(b), bool(b)


def equal_keys(x):
    table = {1: "int", 0: "zero", 2**53 + 1: "odd"}
    table[x] = "float"
    return table


def resize_while_iterating(table, limit):
    for key, value in table.items():
        table[key] = value * 2
        if key > limit:
            table[key + 100] = 0


TABLES = [{1: 10, -1: 20, -2: 30, 2**61: 40}, {2: 5, 1: 6}, {}]
sweep(count, [["b", "a", "b", "", "é", "a"], []])
sweep(look_up, TABLES, [1, -1, -2, 2**61, 7])
sweep(move_to_end, TABLES, [1, -1, 7])
sweep(group, [0, 1, 14])
sweep(churn, TABLES, [5, 300])
sweep(merge, TABLES, TABLES)
sweep(equal_keys, [1.0, -0.0, 0.5, 2.0**53])
sweep(resize_while_iterating, TABLES, [0, 2**62])
watched = {5: 1, 6: 2}
keys = iter(watched)
next(keys)
call(resize_while_iterating, watched, 10)
print(list(keys))


def backward(table):
    first = next(reversed(table), None)
    return (
        first,
        list(reversed(table)),
        [*reversed(table.values())],
        [k for k, v in reversed(table.items()) if v],
    )


def backward_after_removal(table):
    del table["b"]
    table["z"] = 0
    seen = []
    for key, value in reversed(table.items()):
        table["a"] += value
        seen.append((key, value))
    return seen


def backward_while_growing(table, when):
    for count, key in enumerate(reversed(table)):
        if count == when:
            table[key * 2] = 0
    return table


def half_spent(table):
    items = reversed(table.items())
    return next(items), items


for table in {}, {"a": 1}, {"a": 1, "b": 0, "c": 3}:
    call(backward, table)
call(backward_after_removal, {"a": 1, "b": 2, "c": 3})
for when in 5, 0, 2:
    call(backward_while_growing, {"a": 1, "b": 2, "c": 3}, when)
print(list(half_spent({"a": 1, "b": 2, "c": 3})[1]))


def columns(rows):
    total = 0
    for column in zip(*rows):
        total += len(column)
    return total


print(columns([(1, 2, 3)] * 20000))
