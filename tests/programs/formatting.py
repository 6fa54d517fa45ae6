"""`%`, f-strings, `format`, `str` and `print` give CPython's text."""

import io

from support import FLOATS, INTS, call, sweep


def percent_int(n):
    return "%d|%5d|%-5d|%05d|%+d|%x|%s|%r|100%%" % (n, n, n, n, n, n, n, n)


def percent_float(x):
    return "%f|%.2f|%8.3f|%.0f|%e|%g|%s" % (x, x, x, x, x, x, x), "%d" % x


def f_string(n, x):
    return f"{n} {n:6d} {n:,} {n:#x} {n:08b} {x} {x!r} {x:.3f} {x:10.2e} {x:.1%} {n=} {{}}"


def pad(text, width):
    return (
        f"{text:>{width}}|{text:^7}|{text!r}|{text:.2}",
        "%-6s|%6s" % (text, text),
        "{1}{0}".format(text, width),
    )


def to_text(n, x):
    return str(n), repr(x), str(n > 0), str(None), str([n, x]), str((x,)), f"{n > 0} {n > 0:d}"


def mismatch(template, n):
    return template % (n, n)


def write_rows(file, rows):
    for i in range(rows):
        file.write("%c %d\n" % (65 + i, i * i))
        print(i, i / 3, None, sep=",", end=";", file=file)
        print("row", i, [i, 0.5])


DECIMALS = FLOATS + [2.675, 1.5, 1e16, 1e-5, 0.0001, 123456789.125, 1 / 3]
sweep(percent_int, INTS)
sweep(percent_float, DECIMALS)
sweep(f_string, [0, -255, 2**63 - 1], DECIMALS)
sweep(pad, ["", "abc", "it's", "π😀"], [1, 6])
sweep(to_text, [-3, 4], DECIMALS)
sweep(mismatch, ["%d %s", "%d", "%d %d %d", "%y %d"], [5])
output = io.StringIO()
write_rows(output, 4)
call(output.getvalue)
