"""Functions of `math`, and `bytes` of an iterator. Each may call the real one for what it does not handle."""

from __future__ import annotations

from math import comb, dist, factorial, fsum, gcd, hypot, isclose, isfinite

from .intrinsics import clear_norm, leave, loopable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any


def distance(p: Any, q: Any) -> float:
    """Both points are sequences of numbers."""
    if len(p) == len(q) == 2:
        return hypot(float(p[0]) - float(q[0]), float(p[1]) - float(q[1]))
    if len(p) == len(q) == 3:
        return hypot(float(p[0]) - float(q[0]), float(p[1]) - float(q[1]), float(p[2]) - float(q[2]))
    if len(p) == len(q):
        norm = clear_norm([float(p[i]) - float(q[i]) for i in range(len(p))])
        if norm == norm:
            return norm
    return dist(p, q)


def product(factors: Iterable[Any], *, start: Any = 1) -> Any:
    for factor in factors:
        start = start * factor
    return start


def exact_sum(terms: Iterable[Any]) -> float:
    """Shewchuk's method: the sum so far is a list of floats that grow in size and share no bit."""
    partials: list[float] = []
    rest = loopable(iter(terms))
    for term in rest:
        if not isinstance(term, (int, float)) or not -1e290 < term < 1e290:
            leave()
            return fsum(each for group in (partials, [term], rest) for each in group)
        carried, kept = float(term), 0
        for partial in partials:
            total = carried + partial
            taken = total - partial
            error = (carried - taken) + (partial - (total - taken))
            if error:
                partials[kept] = error
                kept += 1
            carried = total
        del partials[kept:]
        if carried:
            partials.append(carried)
    return rounded_sum(partials)


def rounded_sum(partials: list[float]) -> float:
    total = error = 0.0
    while partials and not error:
        partial = partials.pop()
        before, total = total, total + partial
        error = partial - (total - before)
    # What is left can only break a tie.
    if partials and (error < 0) == (partials[-1] < 0) and (total + 2 * error) - total == 2 * error:
        return total + 2 * error
    return total


def bytes_from(kind: Any, items: Iterable[Any]) -> Any:
    values: list[int] = []
    for item in items:
        if isinstance(item, int) and 0 <= item < 256:
            values.append(item)
        else:
            leave()
            values += kind(iter([item]))
    return kind(values)


def is_close(a: Any, b: Any, *, rel_tol: Any = 1e-09, abs_tol: Any = 0.0) -> bool:
    """All four are numbers."""
    x, y, relative, absolute = float(a), float(b), float(rel_tol), float(abs_tol)
    if relative < 0 or absolute < 0 or not (isfinite(x) and isfinite(y)):
        return isclose(x, y, rel_tol=relative, abs_tol=absolute)
    gap = abs(x - y)
    return x == y or gap <= abs(relative * x) or gap <= abs(relative * y) or gap <= absolute


def least_common_multiple(a: int, b: int) -> int:
    return abs(a // gcd(a, b) * b) if a and b else 0


def small_factorial(n: int) -> int:
    if not 0 <= n <= 20:
        return factorial(n)
    result = 1
    for factor in range(2, n + 1):
        result *= factor
    return result


def small_binomial(n: int, k: int) -> int:
    # Up to this size, no product below overflows.
    if not 0 <= k <= n <= 61:
        return comb(n, k)
    result = 1
    for count in range(1, min(k, n - k) + 1):
        result = result * (n + 1 - count) // count
    return result
