"""Comprehensions that lie in no loop. With `FRAZIL_EAGER_PERIOD=3`, each is taken over after two laps."""

import traceback

x = "outer"
print([x * x for x in range(9)], x)
print([(last := value) * 2**61 for value in range(12) if value % 3], last)
print({value * 37 % 101 for value in range(60)})
print({value % 4: value / 3 for value in [7, 1, 4, 9, 2, 11, 6]})
print([row * column for row in range(5) for column in range(row) if column != 2])
print([[row + column for column in range(3)] for row in (1, 2.5, 3, 4.5, 5)])
print([sum(base**power for power in range(4)) for base in range(7)])
getters = [lambda: value for value in range(6)]  # noqa: B023
print([getter() for getter in getters])

try:
    ratios = [
        10 // (value - 6)  #
        for value in range(9)
    ]
except ZeroDivisionError:
    print(traceback.format_exc(), "ratios" in globals())


def shadowing(x, values):
    scale = 3
    scaled = [x * scale for x in values]
    late = [lambda: x + scale for x in values]  # noqa: B023
    scale += 1
    return x, scaled, late[0](), (lambda: x)()


def running_total(values):
    total = 0
    totals = [total := total + value for value in values]
    return total, totals


def growing(values):
    return [value for value in values if value < 40 and not values.append(value + 7)]


def checked(value):
    if value == 5:
        raise StopIteration("not the end of the loop")
    return value


def stopped():
    try:
        raise KeyError("earlier")
    except KeyError:
        return [checked(value) for value in range(9)]


def failing_source():
    yield from range(6)
    raise ValueError("from the source")


def drained():
    items = iter(range(10))
    print([(item, next(items)) for item in items], list(items))
    return {item: item for item in failing_source()}


def failing_afterwards():
    return [value + 1 for value in range(6)][9]


class Noisy:
    def __init__(self, number):
        self.number = number

    def __del__(self):
        print("freed", self.number)


def with_finalizers():
    return [print("using", item.number) for item in map(Noisy, range(6))]


print(shadowing("kept", [1, 2, 3, 4.5, 2**70]))
print(running_total([1, 2, 3, 0.5, 4, 5]))
print(growing([1, 2, 3]))
with_finalizers()
try:
    stopped()
except StopIteration:
    print(traceback.format_exc())
try:
    drained()
except ValueError:
    print(traceback.format_exc())
try:
    failing_afterwards()
except IndexError:
    print(traceback.format_exc())
