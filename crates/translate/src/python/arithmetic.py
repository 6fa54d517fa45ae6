"""Helpers for what Fortran and C++ both do in another way than Python. An output gets those it uses."""

import copy
import math
from typing import Any


def _div(a: int, b: int) -> int:
    """The quotient, rounded toward zero."""
    quotient = abs(a) // abs(b)
    return quotient if (a < 0) == (b < 0) else -quotient


def _rem(a: int, b: int) -> int:
    """The remainder, with the sign of `a`."""
    remainder = abs(a) % abs(b)
    return remainder if a >= 0 else -remainder


def _round(x: float) -> int:
    """The nearest integer, with halves rounded away from zero."""
    whole = int(x)
    if abs(x - whole) < 0.5:
        return whole
    return whole + 1 if x > 0 else whole - 1


def _exp(x: float) -> float:
    """Overflows to infinity, where `math.exp` raises an error."""
    return math.inf if x > 709.782712893384 else math.exp(x)


def _signed(value: int, bits: int) -> int:
    """The low bits, as a number in two's complement."""
    half = 1 << (bits - 1)
    return ((value + half) & (2 * half - 1)) - half


def _is_negative(x: float) -> bool:
    """Whether the sign bit is set, as it is in -0.0."""
    return math.copysign(1.0, x) < 0


def _assign(target: Any, source: Any) -> None:
    """Copies the fields of `source`, so that every reference to `target` sees them."""
    vars(target).update(vars(copy.deepcopy(source)))
