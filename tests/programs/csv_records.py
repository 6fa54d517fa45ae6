"""Rows from `csv.DictReader` as records."""

import csv
import io

from support import call


def totals(text):
    sums = {}
    reader = csv.DictReader(io.StringIO(text), restval="0")
    for row in reader:
        row.update(line=reader.line_num)
        key = row["site"], row["line"] % 2
        sums[key] = sums.get(key, 0) + float(row["mass"])
    return sums


call(totals, "site,mass\na,1.5\n\nb,2\na\na,4,extra\n")
call(totals, "site,mass\na,heavy\n")
call(totals, "")


def rows_of(text, options):
    reader = csv.reader(io.StringIO(text, newline=""), **options)
    rows = []
    for row in reader:
        rows.append((row, reader.line_num))
    return rows, next(reader, "spent")


def with_header(text):
    reader = csv.reader(io.StringIO(text))
    try:
        header = next(reader)
        return [dict(zip(header, row)) for row in reader]
    except (StopIteration, csv.Error) as error:
        return repr(error)


def lines_of(data):
    lengths = []
    for line in io.TextIOWrapper(io.BytesIO(data), encoding="utf-8"):
        lengths.append(len(line))
    return lengths


def written(rows):
    out = io.StringIO()
    writer = csv.writer(out)
    for name, mass in rows:
        writer.writerow([name, mass, None, "a,b"])
    return out.getvalue()


TEXTS = [
    "a,b\r\n1, 2\r\n,\n\n;x;\rlast,one with a rather long field",
    'a,"b\nc",d\n"e""f",g\nh\\,i,\u00e9\n1,2\n"open',
    "1,2\n3,x\0y\n",
]
DIALECTS = [
    {},
    {"delimiter": ";"},
    {"skipinitialspace": True},
    {"escapechar": "\\", "quoting": csv.QUOTE_NONE},
    {"quoting": csv.QUOTE_NONNUMERIC},
    {"strict": True},
]
for text in TEXTS:
    for options in DIALECTS:
        call(rows_of, text, options)
for text in ["a,b\n1,2\n3,4\n", "", "a,b\n1\r2,3\n", "a,b\n1,2\n"]:
    call(with_header, text)
csv.field_size_limit(5)
call(with_header, "a,b\n1,2\n12345,12345\n123456,1\n")
for data in [b"one\ntwo\r\n", b"three\n", b"fine\n" * 3000 + b"\xff\n"]:
    call(lambda: sum(lines_of(data)))  # noqa: B023
call(written, [("a", 1.5), ('q"', 2)])
