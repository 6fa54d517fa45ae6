"""Generators that yield inside `with open(...)`: each file is closed when CPython would close it."""

import os
import tempfile

from support import call, sweep

FOLDER = tempfile.mkdtemp()
PATH = os.path.join(FOLDER, "numbers.txt")
with open(PATH, "w") as output:
    output.write("1\n2\n\n3\nx\n4\n")
FILES = []


def show(label):
    print(label, [file.closed for file in FILES[-2:]])


def numbers(limit):
    with open(PATH) as file:
        FILES.append(file)
        for line in file:
            if limit == 0:
                return
            limit -= 1
            if line.strip():
                yield int(line)


def doubled(values):
    for value in values:
        yield 2 * value


def drained(limit):
    total = sum(doubled(numbers(limit)))
    show("drained")
    return total


def left_early(wanted):
    for value in doubled(numbers(4)):
        show("inside")
        if value == wanted:
            break
    show("after")
    return value


def returned_early(wanted):
    for value in numbers(4):
        if value == wanted:
            return value


def kept_in_a_variable():
    values = doubled(numbers(4))
    first = next(values)
    show("kept")
    values = numbers(4)
    show("replaced")
    return first + next(values)


def handed_over():
    values = numbers(4)
    return next(values), values


def closed_by_hand():
    values = numbers(4)
    next(values)
    values.close()
    show("closed")
    return list(values)


def never_started():
    numbers(4)
    show("unstarted")


def interrupted():
    try:
        for value in numbers(9):
            print(value)
    except ValueError as error:
        print(error)
    show("caught")


def writer(path):
    with open(path, "w") as file:
        while True:
            file.write((yield))


def written(text):
    sink = writer(PATH + ".out")
    next(sink)
    sink.send(text)
    del sink
    with open(PATH + ".out") as file:
        for line in file:
            print(line)


sweep(drained, [0, 2, 4, 9])
sweep(left_early, [2, 4, 100])
sweep(returned_early, [1, 3, 100])
show("returned")
call(kept_in_a_variable)
show("ended")
first, rest = handed_over()
show("handed over")
print(first, list(rest))
show("finished")
call(closed_by_hand)
call(never_started)
call(interrupted)
sweep(written, ["a", "b\nc"])
for name in os.listdir(FOLDER):
    os.remove(os.path.join(FOLDER, name))
os.rmdir(FOLDER)
