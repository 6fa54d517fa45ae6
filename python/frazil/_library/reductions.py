"""Built-ins that reduce numbers or an iterable to one value."""

from __future__ import annotations

from math import isfinite, log

from .intrinsics import Missing, leave

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def check_start(start: Any) -> None:
    if isinstance(start, (str, bytes, bytearray)):
        leave()
        sum((), start)


def plain_sum(items: Any, /, start: Any = 0) -> Any:
    check_start(start)
    total = start
    for item in items:
        total = total + item
    return total


def compensated_sum(items: Any, /, start: Any = 0) -> Any:
    """`sum` in CPython 3.12 and 3.13, which keeps the rounding error of an unbroken run of floats."""
    check_start(start)
    total = start
    error = 0.0
    compensates = type(start) is float or (type(start) is int and fits_word(start))
    for item in items:
        if compensates and type(total) is float and type(item) is float:
            error += rounding_error(total, item)
            total = total + item
            continue
        if type(total) is float:
            if not (isinstance(item, int) and fits_word(item)):
                total = corrected(total, error)
                error = 0.0
                compensates = False
            total = total + item
        else:
            total = total + item
            if type(total) is not float and not (
                isinstance(item, int) and fits_word(item) and type(total) is int and fits_word(total)
            ):
                compensates = False
    return corrected(total, error) if type(total) is float else total


def widely_compensated_sum(items: Any, /, start: Any = 0) -> Any:
    """`sum` from CPython 3.14 on, which also compensates for integers among floats, and complex numbers."""
    check_start(start)
    total = start
    error = imaginary_error = 0.0
    compensates = type(start) is float or type(start) is complex or (type(start) is int and fits_word(start))
    for item in items:
        if type(total) is float:
            if compensates and (type(item) is float or isinstance(item, int)):
                term = float(item)
                error += rounding_error(total, term)
                total = total + term
                continue
            total = corrected(total, error) + item
            error = 0.0
            compensates = compensates and type(total) is complex
        elif type(total) is complex:
            if compensates and type(item) is complex:
                error += rounding_error(total.real, item.real)
                imaginary_error += rounding_error(total.imag, item.imag)
                total = total + item
            elif compensates and isinstance(item, (int, float)):
                term = float(item)
                error += rounding_error(total.real, term)
                total = total + term
            else:
                total = complex(corrected(total.real, error), corrected(total.imag, imaginary_error)) + item
                error = imaginary_error = 0.0
                compensates = False
        else:
            total = total + item
            if not (type(total) is float or type(total) is complex) and not (
                isinstance(item, int) and fits_word(item) and type(total) is int and fits_word(total)
            ):
                compensates = False
    if type(total) is complex:
        return complex(corrected(total.real, error), corrected(total.imag, imaginary_error))
    return corrected(total, error) if type(total) is float else total


def rounding_error(a: float, b: float) -> float:
    rounded = a + b
    return (a - rounded) + b if abs(a) >= abs(b) else (b - rounded) + a


def fits_word(value: int) -> bool:
    return -0x8000_0000_0000_0000 <= value <= 0x7FFF_FFFF_FFFF_FFFF


def corrected(total: float, error: float) -> float:
    return total + error if error and isfinite(error) else total


def smaller(a: Any, b: Any) -> Any:
    return b if b < a else a


def larger(a: Any, b: Any) -> Any:
    return b if b > a else a


def least(items: Any, /, *, key: Any = None, default: Any = Missing) -> Any:
    best: Any = Missing
    best_rank: Any = Missing
    for item in items:
        rank = item if key is None else key(item)
        if best_rank is Missing or rank < best_rank:
            best, best_rank = item, rank
    if best is not Missing:
        return best
    if default is not Missing:
        return default
    leave()
    return min(())


def greatest(items: Any, /, *, key: Any = None, default: Any = Missing) -> Any:
    best: Any = Missing
    best_rank: Any = Missing
    for item in items:
        rank = item if key is None else key(item)
        if best_rank is Missing or rank > best_rank:
            best, best_rank = item, rank
    if best is not Missing:
        return best
    if default is not Missing:
        return default
    leave()
    return max(())


def least_argument(a: Any, b: Any, /, *rest: Any, key: Any = None) -> Any:
    if key is not None:
        return least((a, b) + rest, key=key)
    best = smaller(a, b)
    return least_argument(best, *rest) if len(rest) > 1 else smaller(best, rest[0]) if rest else best


def greatest_argument(a: Any, b: Any, /, *rest: Any, key: Any = None) -> Any:
    if key is not None:
        return greatest((a, b) + rest, key=key)
    best = larger(a, b)
    return greatest_argument(best, *rest) if len(rest) > 1 else larger(best, rest[0]) if rest else best


def least_spread(first: Any, rest: Any) -> Any:
    if not len(rest):
        leave()
        return min(first)
    for item in tuple(rest):
        first = smaller(first, item)
    return first


def greatest_spread(first: Any, rest: Any) -> Any:
    if not len(rest):
        leave()
        return max(first)
    for item in tuple(rest):
        first = larger(first, item)
    return first


def any_true(items: Any, /) -> bool:
    for item in items:
        if item:
            return True
    return False


def all_true(items: Any, /) -> bool:
    for item in items:
        if not item:
            return False
    return True


def divide_with_remainder(a: Any, b: Any) -> Any:
    if isinstance(a, (int, float)) and isinstance(b, (int, float)) and b:
        return a // b, a % b
    leave()
    return divmod(a, b)


def logarithm(value: Any, base: Any) -> float:
    return log(value) / log(base)


def reduce_items(function: Any, items: Any, total: Any = Missing, /) -> Any:
    for item in items:
        total = item if total is Missing else function(total, item)
    if total is Missing:
        leave()
        raise TypeError("reduce() of empty iterable with no initial value")
    return total
