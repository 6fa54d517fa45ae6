"""Operations on dicts and sets. Those on sets add keys in CPython's order, which decides the result's."""

from __future__ import annotations

from .intrinsics import Missing, leave

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def update_set(target: set[Any], keys: Any) -> None:
    for key in keys:
        target.add(key)


def fill_set(target: set[Any], keys: Any) -> set[Any]:
    update_set(target, keys)
    return target


def set_union(a: set[Any], b: set[Any]) -> set[Any]:
    result = set(a)
    if a is not b:
        result.update(b)
    return result


def set_intersection(a: set[Any], b: set[Any]) -> set[Any]:
    if a is b:
        return set(a)
    if len(b) > len(a):
        return {key for key in a if key in b}
    return {key for key in b if key in a}


def set_difference(a: set[Any], b: set[Any]) -> set[Any]:
    if len(a) >> 2 <= len(b):
        return {key for key in a if key not in b}
    result = set(a)
    for key in b:
        result.discard(key)
    return result


def set_subtract(a: set[Any], b: set[Any]) -> set[Any]:
    if a is b:
        a.clear()
        return a
    for key in b:
        a.discard(key)
    # This rebuilds the table if too much of it is now dummies.
    a.difference_update(())
    return a


def set_le(a: set[Any], b: set[Any]) -> bool:
    return len(a) <= len(b) and all(key in b for key in a)


def set_lt(a: set[Any], b: set[Any]) -> bool:
    return len(a) < len(b) and set_le(a, b)


def set_ge(a: set[Any], b: set[Any]) -> bool:
    return set_le(b, a)


def set_gt(a: set[Any], b: set[Any]) -> bool:
    return set_lt(b, a)


def set_eq(a: set[Any], b: set[Any]) -> bool:
    return len(a) == len(b) and set_le(a, b)


def set_ne(a: set[Any], b: set[Any]) -> bool:
    return not set_eq(a, b)


def dict_update(target: dict[Any, Any], source: Any, /) -> None:
    if type(source) is dict:
        for key, value in source.items():
            target[key] = value
    else:
        for index, pair in enumerate(source):
            is_plain = isinstance(pair, (tuple, list, str)) and len(pair) == 2
            key, value = pair if is_plain else pair_by_cpython(pair, index)
            target[key] = value


def pair_by_cpython(pair: Any, index: int) -> tuple[Any, Any]:
    """The filler gives an error message the right position."""
    leave()
    return dict([(Missing, None)] * index + [pair]).popitem()


def dict_from(source: Any, /) -> dict[Any, Any]:
    result: dict[Any, Any] = {}
    dict_update(result, source)
    return result


def dict_from_keys(keys: Any, value: Any = None, /) -> dict[Any, Any]:
    result = {}
    for key in keys:
        result[key] = value
    return result


def dict_setdefault(table: dict[Any, Any], key: Any, default: Any = None, /) -> Any:
    found = table.get(key, Missing)
    if found is not Missing:
        return found
    table[key] = default
    return default


def dict_pop(table: dict[Any, Any], key: Any, default: Any = Missing, /) -> Any:
    found = table.get(key, Missing)
    if found is not Missing:
        del table[key]
        return found
    if default is Missing:
        leave()
        return table.pop(key)
    return default
