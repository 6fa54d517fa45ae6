"""Specifications, templates and `round`, where native code writes the digits itself."""

import random

from support import FLOATS, INTS, call, sweep


def each_float(values, specification):
    return [format(value, specification) for value in values]


def each_int(values, specification):
    return [f"{value:{specification}}" for value in values]


def each_text(values, specification):
    return [f"{value:{specification}}" for value in values]


def percent(n, x, text):
    return "%5s|%-5.2s|%05s|%r|%+05d|% d|%-06x|%#o|%c" % (text, text, n, text, n, n, n, n, 65 + n % 3), (
        "%08.2f|%+.0f|%-8.f|%5.1e|%s|%.1f" % (x, x, x, x, x, n)
    )


def braces(n, x, text):
    return "{}{{{:>4}}}{!r:8}".format(n, x, text), "{1:.1f} {0} {name}".format(n > 0, x, name=None)


def in_bases(n):
    return bin(n), oct(n), int(hex(n), 16), int(f"{n:b}", 2)


def digits(values, places):
    """A digest, since there are many."""
    return hash(
        tuple(
            [
                f"{value} {value:.{abs(places)}f} {value:.{abs(places)}e} {value:.{abs(places)}g} {round(value, places)}"
                for value in values
            ]
        )
    )


def round_either(values, places):
    return [round(value, places) for value in values]


NUMBERS = [
    "",
    "9",
    "<9",
    "*^10",
    "=+9",
    "+",
    " ",
    "09",
    "<09",
    "x<09",
    ",",
    "_",
    "14,",
    "012,",
    "π>9",
    "z",
    "#",
    "+#09",
    "99999x!",
]
DECIMALS = [*FLOATS, 0.125, 2.675, 0.5, 1.5, -0.004, 999.9995, 1234567.891, 1e-4, 9.9e-5, 1e15, 1e16, 1.8e13]
sweep(
    each_float,
    [DECIMALS],
    [s + kind for s in NUMBERS for kind in ("", ".0f", "f", ".3F", ".1%", ".3", "g", ".0e", "E", ".12G")],
)
sweep(each_float, [DECIMALS], [".19f", ".20f", ".f", "d", "#.0f"])
sweep(
    each_int,
    [[0, 7, -255, 1000, -1234567, 2**63 - 1, -(2**63)]],
    [s + k for s in NUMBERS for k in ("", *"dXbof%")],
)
sweep(each_int, [INTS], ["", ",", "#x", ".2d", "s"])
sweep(each_text, [["", "abc", "π😀", "a text that is long"]], [*NUMBERS, ">20", ".2", "^7.3s", "d"])
sweep(percent, [0, -12, 255], [0.5, -2.675, FLOATS[-2]], ["", "it's π"])
sweep(in_bases, [0, -255, 2**63 - 1])
call(braces, 3, 0.25, "it's")
draw = random.Random(1)
values = [draw.uniform(-1, 1) * 10 ** draw.randint(-7, 17) for _ in range(2000)]
values += [draw.randrange(10**6) / 2 ** draw.randrange(12) for _ in range(2000)]
values += [10.0**power * (1 + ulps * 2**-52) for power in range(-9, 18) for ulps in (-9, -1, -0.5, 0, 1)]
print([digits(values, places) for places in (-1, 0, 1, 2, 3, 6, 12, 19, 25)])
sweep(round_either, [[0, 15, 25, 2.5, -0.04]], [1, 0, -1])
