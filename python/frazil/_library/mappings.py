"""Operations on dicts, and the methods that their keys are hashed and compared by."""

from __future__ import annotations

from .intrinsics import Missing, identical, item_of_view, leave, machine_word, position_before, stamp_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any


def key_hash(key: Any) -> int:
    result = key.__hash__()
    if not isinstance(result, int):
        leave()
        return 0
    word = machine_word(result)
    return -2 if word == -1 else word


def keys_are_equal(a: Any, b: Any) -> bool:
    return bool(a == b)


def dict_update(target: dict[Any, Any], source: Any, /) -> None:
    if isinstance(source, dict):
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


def fill_dict(target: dict[Any, Any], source: Any) -> dict[Any, Any]:
    dict_update(target, source)
    return target


def dict_eq(a: dict[Any, Any], b: dict[Any, Any], negate: bool) -> bool:
    if len(a) != len(b):
        return negate
    for key, value in a.items():
        other = b.get(key, Missing)
        if other is Missing or not (identical(value, other) or value == other):
            return negate
    return not negate


def store_default(table: dict[Any, Any], key: Any, factory: Any) -> Any:
    table[key] = value = factory()
    return value


def count_elements(counts: dict[Any, Any], items: Any, /) -> None:
    for item in items:
        counts[item] = counts.get(item, 0) + 1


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
        raise KeyError(key)
    return default


def plain_dict_pop(table: dict[Any, Any], key: Any, default: Any = Missing, /) -> Any:
    """Unlike an `OrderedDict`, an empty dict does not hash the key."""
    if dict.__len__(table):
        return dict_pop(table, key, default)
    if default is Missing:
        leave()
        raise KeyError(key)
    return default


def most_common(counts: Any, /, n: int | None = None) -> list[Any]:
    """`Counter`'s own imports `heapq` when it is first called, which a region cannot wait for."""
    wanted = len(counts) if n is None else max(n, 0)
    return sorted(counts.items(), key=lambda item: item[1], reverse=True)[:wanted]


def dict_backward(table: dict[Any, Any], view: Any) -> Iterator[Any]:
    return last_entries_first(table, view, len(view), stamp_of(table))


def last_entries_first(table: dict[Any, Any], view: Any, length: int, stamp: int) -> Iterator[Any]:
    left, position = length, 1 << 62
    while stamp_of(table) == stamp:
        if not left and len(view) == length:
            return
        position = position_before(table, position)
        if position < 0:
            break
        left -= 1
        yield item_of_view(view, position, left)
    leave()
    if len(view) != length:
        raise RuntimeError("dictionary changed size during iteration")
    rest = reversed(view)
    for _ in range(length - left):
        next(rest)
    yield from rest
