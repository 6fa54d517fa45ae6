"""An error in the middle of a comprehension, a generator or a built-in's callback has CPython's traceback."""

from support import call, trace


def inverse(log, x):
    log.append(x)
    return 12 // x


def in_comprehension(log, rows):
    return [{x: inverse(log, x) for x in row} for row in rows]


def in_generator_expression(log, values):
    return sum(inverse(log, x) for x in values if x != 5)


def inverses(log, values):
    try:
        for x in values:
            yield inverse(log, x)
    finally:
        log.append(-1)


def relay(log, values):
    yield 0
    yield from inverses(log, values)


def in_generator(log, values):
    total = 0
    for value in relay(log, values):
        total += 100 % (value - 2)
    return total


def in_sort_key(log, values):
    values.sort(key=lambda x: inverse(log, x))
    return max(map(lambda x: inverse(log, x - 1), values))


def stop_iteration_inside(values):
    items = iter(values)
    return list((x, next(items)) for x in items)


call(in_comprehension, [9], [[1, 2], [3]])
trace(in_comprehension, [9], [[1, 2], [3, 0, 4]])
call(in_generator_expression, [9], [1, 5, 2])
trace(in_generator_expression, [9], [1, 5, 0, 2])
call(in_generator, [9], [1, 2])
trace(in_generator, [9], [1, 2, 0, 3])
trace(in_generator, [9], [1, 6, 3])
call(in_sort_key, [9], [3, 2, 4])
trace(in_sort_key, [9], [3, 2, 0, 4])
trace(in_sort_key, [9], [3, 1, 4])
call(stop_iteration_inside, [1, 2, 3, 4])
trace(stop_iteration_inside, [1, 2, 3])
