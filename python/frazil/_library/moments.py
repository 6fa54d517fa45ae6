"""The functions of `statistics` that work in exact fractions."""

from __future__ import annotations

from .intrinsics import exact_moment, leave

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def exact_statistic(function: Any, kind: int, data: Any) -> Any:
    """`kind` counts through `mean`, `variance`, `pvariance`, `stdev` and `pstdev`."""
    items = []
    for item in data:
        items.append(item)
        if item is None or isinstance(item, str):
            # It raises, with the rest of the data unread.
            leave()
            return function(items)
    values: list[float] = []
    may_be_int = kind < 3
    for item in items:
        if type(item) is float:
            may_be_int = False
        elif type(item) is not bool and type(item) is not int:
            return function(items)
        elif not -(2**53) < item < 2**53:
            leave()
            return function(items)
        values.append(float(item))
    result = exact_moment(values, kind, may_be_int)
    if result != result:
        leave()
        return function(items)
    return int(result) if may_be_int and result % 1 == 0 else result
