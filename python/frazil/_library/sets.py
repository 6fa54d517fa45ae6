"""Operations on sets. They add keys in CPython's order, which decides the result's."""

from __future__ import annotations

from .intrinsics import expect_keys, frozen, identical, replace_keys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def add_all(target: set[Any], keys: Any, result: Any) -> Any:
    for key in keys:
        target.add(key)
    return result


def add_all_of_table(target: set[Any], table: Any, result: Any) -> Any:
    if target is table:
        return result
    if expect_keys(target, table):
        return add_all(target, table, result)
    target.update(table)
    return result


def frozenset_from(keys: Any) -> frozenset[Any]:
    return frozen(set(keys))


def of_kind(model: Any, keys: set[Any]) -> Any:
    return frozen(keys) if isinstance(model, frozenset) else keys


def set_unite(a: set[Any], b: Any) -> set[Any]:
    a.update(b)
    return a


def set_union(a: Any, b: Any) -> Any:
    result = set(a)
    if a is not b:
        result.update(b)
    return of_kind(a, result)


def common_keys(a: Any, b: Any) -> set[Any]:
    if a is b:
        return set(a)
    if isinstance(b, (set, frozenset)) and len(b) > len(a):
        return {key for key in a if key in b}
    result = set()
    for key in b:
        if key in a:
            result.add(key)
            if len(result) >= len(a):
                break
    return result


def set_intersection(a: Any, b: Any) -> Any:
    return of_kind(a, common_keys(a, b))


def set_intersection_update(a: set[Any], b: Any) -> None:
    replace_keys(a, common_keys(a, b))


def set_intersect(a: set[Any], b: Any) -> set[Any]:
    set_intersection_update(a, b)
    return a


def set_difference_update(a: set[Any], b: Any) -> None:
    if identical(a, b):
        return a.clear()
    for key in b:
        a.discard(key)
    # This rebuilds the table if too much of it is now dummies.
    return a.difference_update(())


def set_subtract(a: set[Any], b: Any) -> set[Any]:
    set_difference_update(a, b)
    return a


def set_difference(a: Any, b: Any) -> Any:
    if isinstance(b, (set, frozenset)) and len(a) >> 2 <= len(b):
        return of_kind(a, {key for key in a if key not in b})
    return of_kind(a, set_subtract(set(a), b))


def set_toggle(a: set[Any], b: Any) -> set[Any]:
    if identical(a, b):
        a.clear()
        return a
    for key in b:
        if key in a:
            a.remove(key)
        else:
            a.add(key)
    return a


def set_symmetric_difference(a: Any, b: Any) -> Any:
    return of_kind(a, set_toggle(set(b), a))


def set_is_disjoint(a: Any, b: Any) -> bool:
    if isinstance(b, (set, frozenset)) and len(b) > len(a):
        return not has_any(b, a)
    return not has_any(a, b)


def has_any(table: Any, keys: Any) -> bool:
    for key in keys:
        if key in table:
            return True
    return False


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


def keys_union(table: dict[Any, Any], other: Any) -> set[Any]:
    return set_unite(set(table), other)


def keys_difference(table: dict[Any, Any], other: Any) -> set[Any]:
    return set_subtract(set(table), other)


def keys_intersection(table: dict[Any, Any], other: Any) -> set[Any]:
    if isinstance(other, set) and len(table) <= len(other):
        return common_keys(other, table.keys())
    if not isinstance(other, (set, frozenset)) and len(other) > len(table):
        return {key for key in table if key in other}
    return {key for key in other if key in table}


def set_union_of_all(first: Any, others: Any) -> Any:
    result = set(first)
    for other in others:
        if other is not first:
            result.update(other)
    return of_kind(first, result)
