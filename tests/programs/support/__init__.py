"""Edge values, and drivers that call a function from plain CPython and print what happens.

The drivers are compiled under a made-up file name, so frazil finds no source for them. Each function
under test is then a region of its own, entered with the types of its arguments, rather than a small
part of one region for the driver's loop.
"""

from pathlib import Path

_drivers = {}
exec(compile(Path(__file__).with_name("drivers.py").read_text(), "<drivers>", "exec"), _drivers)
call, sweep, trace = _drivers["call"], _drivers["sweep"], _drivers["trace"]

INF = float("inf")
NAN = float("nan")

SMALL_INTS = [-7, -2, -1, 0, 1, 2, 3, 10]
WORD_INTS = [0, 1, -1, 3, -7, 2**31, 2**32 - 1, 3037000500, 2**53 + 1, 2**62, 2**63 - 1, 1 - 2**63, -(2**63)]
BIG_INTS = [2**63, -(2**63) - 1, 2**64 - 1, 2**64, 2**127 - 1, 2**127, -(2**127), 2**128 + 1, -(10**50)]
INTS = WORD_INTS + BIG_INTS
FLOATS = [0.0, -0.0, 1.0, -1.0, 0.1, 0.5, -2.5, 3.0, 5e-324, 2.0**53, 2.0**63, 1e308, INF, -INF, NAN]
INDICES = [0, 1, 2, -1, -3, 4, -4, 5, -5, -6, 100, 2**63 - 1, -(2**63)]
