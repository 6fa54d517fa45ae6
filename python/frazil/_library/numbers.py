"""Functions of `math` that take a sequence or an iterable, and `bytes` of an iterator."""

from __future__ import annotations

from math import dist, fsum, hypot

from .intrinsics import leave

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
    return dist(p, q)


def product(factors: Iterable[Any], *, start: Any = 1) -> Any:
    for factor in factors:
        start = start * factor
    return start


def exact_sum(terms: Iterable[Any]) -> float:
    """Shewchuk's method: the sum so far is a list of floats that grow in size and share no bit."""
    partials: list[float] = []
    rest = iter(terms)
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
