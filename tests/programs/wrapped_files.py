"""Files and readers inside enumerate, zip, islice and map, and files in memory."""

import csv
import io
from itertools import groupby, islice
from operator import itemgetter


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


def parse(line):
    return float(line) * 2


class Counted:
    """A second `iter` would start it again."""

    __iter__ = lambda self: setattr(self, "left", 900) or self  # noqa: E731

    def __next__(self):
        if not self.left:
            raise StopIteration
        self.left -= 1
        return "1.5"

    def __getattribute__(self, name):
        return object.__getattribute__(self, name)


def parsed(source, skipped=0):
    values, total = map(parse, source), 0.0
    for _ in range(skipped):
        next(source)
    while True:
        try:
            for value in values:
                total += value
            return total
        except ValueError:
            total -= 1000


def long_lines(source):
    return sum(map(len, filter(lambda line: len(line) > 6, source)))


def pieces(source, size):
    count = len(source.readline())
    while piece := source.read(size):
        count += len(piece) * 3 + len(source.readline())
    return count


def rows(count, last):
    out = io.StringIO()
    writer = csv.writer(out)
    try:
        for number in range(count):
            writer.writerow([number, f"a,{number % 3}", None, number / 8])
            writer.writerow((number, "b") if number < count - 1 else last)
    except csv.Error as error:
        print(error, error.__traceback__.tb_lineno - rows.__code__.co_firstlineno)
    return len(out.getvalue()), out.getvalue()[-60:]


def paragraphs(out, count, last):
    try:
        for number in range(count):
            out.writelines(f"{number}:{word}\n" for word in range(number % 4))
            out.writelines(["", "-\n"] if number < count - 1 else last)
        text = out.getvalue()
        out.close()
        out.writelines([])
    except TypeError as error:
        return str(error), out.getvalue()[-30:]
    except ValueError as error:
        return str(error), len(text)


def runs(count):
    by_hundreds = groupby(csv.reader(table(count)), key=lambda row: int(row[0]) // 100)
    sizes = [(key, sum(len(row[0]) for row in rows)) for key, rows in by_hundreds]
    return sizes, [key for key, _ in groupby(lines(count), itemgetter(0))]


print(runs(700))
print(paragraphs(io.StringIO(), 500, "end"), paragraphs(io.StringIO(), 500, ["a", 1]))
print(parsed(lines(2000)), parsed(io.StringIO("1\n" * 500 + "one\n" + "2\n" * 500)), parsed(Counted(), 7))
print(long_lines(lines(2000)), long_lines(csv.reader(table(50))))
print(pieces(lines(2000), 2), pieces(io.BytesIO(b"abcdef\n" * 2000), 3))
print(rows(1000, [[1], Counted]), rows(1000, 5))
print(weighted(3000))
print(until_bad(io.StringIO("1\n" * 3000 + "one\n2\n")))
try:
    write_late(io.BytesIO(), 3000)
except ValueError as error:
    print(error)
