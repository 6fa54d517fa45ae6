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
