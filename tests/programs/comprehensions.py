"""Comprehensions and generator expressions: nesting, scope, laziness and order of evaluation."""

from support import sweep


def nested(n):
    return [(i, j) for i in range(n) if i % 2 for j in range(i) if i + j != 3]


def transpose(rows):
    return [[row[i] for row in rows] for i in range(len(rows[0]))]


def dict_and_set(values):
    return {value % 3: i for i, value in enumerate(values)}, {value * 8 for value in values}


def variable_does_not_leak(values):
    x = "outer"
    doubled = [x * 2 for x in values]
    return x, doubled, [values for values in values]


def walrus(values):
    last = None
    running = 0
    sums = [running := running + value for value in values if (last := value) > 1]
    return sums, running, last


def lazy(values):
    factor = 1
    scaled = (value * factor for value in values)
    factor = 10
    values.append(7)
    values = []
    return next(scaled), list(scaled), list(scaled)


def mixed_results(values):
    return [value / 2 if value % 2 else value // 2 if value else None for value in values]


def order_of_key_and_value(stack):
    return {stack.pop(): stack.pop() for _ in range(len(stack) // 2)}


LISTS = [[3, 1, 4, 0, 5], [2], []]
sweep(nested, [0, 2, 6])
sweep(transpose, [[[1.0, 2.0], [3.0, 4.0]], [[]], [[1.0, 2.0], [3.0]], []])
sweep(dict_and_set, LISTS)
sweep(variable_does_not_leak, LISTS)
sweep(walrus, LISTS)
sweep(lazy, LISTS)
sweep(mixed_results, LISTS)
sweep(order_of_key_and_value, LISTS)
