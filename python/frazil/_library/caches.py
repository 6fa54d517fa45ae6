"""Calls of functions under `functools.lru_cache`."""

from __future__ import annotations

from .intrinsics import Missing, add_result, count_call, drop_oldest_result, recall_result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def call_cached(
    function: Any, results: dict[Any, Any], bound: int | None, wrapper: Any, key: Any, *args: Any
) -> Any:
    found = results.get(key, Missing) if bound is None else recall_result(results, wrapper, key, Missing)
    count_call(wrapper, found is not Missing)
    if found is not Missing:
        return found
    result = function(*args)
    if bound is None:
        results[key] = result
    elif key not in results:
        if len(results) >= bound:
            drop_oldest_result(results, wrapper)
        add_result(results, wrapper, key, result)
    return result
