"""Closures share their cells with each other, with their maker and with CPython."""

from support import call, sweep


def make_counter(count):
    def step(by):
        nonlocal count
        count += by
        return count

    return step, lambda: count


def use_counters(by):
    step, read = make_counter(0)
    other, _ = make_counter(100)
    return step(by), other(1), step(by), read()


def late_binding(n):
    late = [lambda: i for i in range(n)]
    early = [lambda i=i: i for i in range(n)]
    return [f() for f in late], [f() for f in early]


def compose(f, g):
    return lambda x: f(g(x))


def pipeline(x, depth):
    f = abs
    for k in range(depth):
        f = compose(f, lambda y, k=k: y * 2 - k)
    return f(x)


def read_before_assignment(assign):
    def read():
        return value

    if assign:
        value = 3
    return read()


def apply_times(f, n):
    result = None
    for i in range(n):
        result = f(i)
    return result


sweep(use_counters, [1, 2**62, 0.5])
sweep(late_binding, [3, 0])
sweep(pipeline, [-3], [0, 1, 5])
sweep(read_before_assignment, [True, False])
step, read = make_counter(5)
call(apply_times, step, 10)
print(read(), step.__closure__[0].cell_contents, step.__closure__[0] is read.__closure__[0])
step.__closure__[0].cell_contents = 0.25
call(apply_times, step, 3)
call(read)


def evaluated(text, namespace=None):
    total = 0
    for number in range(50):  # noqa: B007
        total += eval(text, namespace)
    return total


print(evaluated("number + total % 7"), evaluated("number", {"number": 2}))


def counted(function):
    def wrapper(*args):
        wrapper.calls += 1
        wrapper.seen.append(args)
        return function(*args)

    wrapper.calls, wrapper.seen, wrapper.label = 0, [], "counted"
    return wrapper


@counted
def halve(x):
    return x / 2


def count_calls(function, n):
    total = sum(function(k) for k in range(n))
    print(vars(function)["calls"], function.label)
    vars(function)["calls"] = 100
    function(n)
    function.calls /= 2
    return total, function.calls


def lose_the_count(function):
    function(1)
    del function.calls
    return function(2)


print(count_calls(halve, 5), count_calls(halve, 2), halve.calls, halve.seen)
print(count_calls(counted(abs), 3))
call(lose_the_count, halve)
