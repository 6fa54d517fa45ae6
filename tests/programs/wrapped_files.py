"""Files and readers inside enumerate, zip, islice and map, and files in memory."""

import csv
import io
from itertools import islice


def lines(count):
    out = io.StringIO()
    for number in range(count):
        out.write(f"{number * 0.25}\n")
    out.seek(0)
    return out


def table(count):
    out = io.StringIO()
    for number in range(count):
        out.write(f'{number},"a,{number % 7}"\n')
    out.seek(0)
    return out


def weighted(count):
    total, kept = 0.0, []
    for index, line in enumerate(lines(count), 1):
        total += index * float(line)
    for first, second in zip(lines(count), map(float, lines(count - 3))):
        total += len(first) * second
    for line in islice(map(str.strip, lines(count)), 5, None, 3):
        total += len(line)
    for index, row in enumerate(csv.reader(table(count))):
        row.append(row[1] * 2)
        if index % 500 == 0:
            kept.append(row)
    return total, kept


def until_bad(source):
    total = 0
    try:
        for number in map(int, source):
            total += number
    except ValueError as error:
        return total, str(error), next(source)


def write_late(out, count):
    for number in range(count):
        out.write(b"x")
        if number == count - 2:
            out.close()


print(weighted(3000))
print(until_bad(io.StringIO("1\n" * 3000 + "one\n2\n")))
try:
    write_late(io.BytesIO(), 3000)
except ValueError as error:
    print(error)
