"""Operations on lists and tuples that loop over their items."""

from __future__ import annotations

from .intrinsics import Missing, ask_size, identical, leave, shaped, tells_own_size

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def extend_list(target: list[Any], items: Any) -> None:
    if isinstance(items, range) and len(items) > 0xFFFF_FFFF:
        # CPython asks for all the memory at once, and so raises MemoryError where appending would be killed.
        leave()
        return list.extend(target, items)
    if not tells_own_size(items):
        return append_each(target, items)
    rest = iter(items)
    try_size(items)
    # A `for` loop would call the iterator's own `__iter__`.
    while (item := next(rest, Missing)) is not Missing:
        list.append(target, item)
    return None


def try_size(items: Any) -> None:
    try:
        ask_size(items)
    except TypeError:
        return


def append_each(target: list[Any], items: Any) -> None:
    for item in items:
        list.append(target, item)


def fill_list(target: list[Any], items: Any) -> list[Any]:
    extend_list(target, items)
    return target


def extend_in_place(target: list[Any], items: Any) -> list[Any]:
    list.extend(target, items)
    return target


def tuple_from(items: Any) -> tuple[Any, ...]:
    return tuple(fill_list([], items))


def tuple_without_hint(items: Any) -> tuple[Any, ...]:
    taken: list[Any] = []
    append_each(taken, items)
    return tuple(taken)


def assign_slice(target: list[Any], where: slice, items: Any) -> None:
    target[where] = fill_list([], iter(items))


def join(separator: str, pieces: Any) -> str:
    """Pieces are added up while their sum is a short string, which takes no memory."""
    earlier: list[str] | None = None
    text, rest = "", iter(pieces)
    if tells_own_size(rest):
        try_size(rest)
    for count, piece in enumerate(rest):
        if type(piece) is not str:
            leave()
            text = separator.join([*(earlier or ()), text])
            # The filler gives an error message the right position.
            return text + separator.join([""] * count + [piece, *rest])[len(separator) * max(count - 1, 0) :]
        if not count or len(text) + len(separator) + len(piece) <= 15:
            text = text + separator + piece if count and separator else text + piece
            continue
        if earlier is None:
            earlier = []
        earlier.append(text)
        text = piece
    if earlier is None:
        return text
    earlier.append(text)
    return separator.join(earlier)


def contains(items: Any, wanted: Any, negate: bool) -> bool:
    for item in items:
        if identical(item, wanted) or item == wanted:
            return not negate
    return negate


def range_contains(numbers: range, wanted: int, negate: bool) -> bool:
    if numbers.step > 0:
        is_inside = numbers.start <= wanted < numbers.stop
    else:
        is_inside = numbers.stop < wanted <= numbers.start
    return (is_inside and (wanted - numbers.start) % numbers.step == 0) != negate


def position_of(items: Any, wanted: Any) -> int:
    for index, item in enumerate(items):
        if identical(item, wanted) or item == wanted:
            return index
    return -1


def sequence_index(items: Any, wanted: Any, /) -> int:
    index = position_of(items, wanted)
    if index < 0:
        leave()
        empty: Any = () if isinstance(items, tuple) else []
        empty.index(wanted)
    return index


def sequence_count(items: Any, wanted: Any, /) -> int:
    count = 0
    for item in items:
        if identical(item, wanted) or item == wanted:
            count += 1
    return count


def list_remove(items: list[Any], wanted: Any, /) -> None:
    index = position_of(items, wanted)
    if index < 0:
        leave()
        raise ValueError("list.remove(x): x not in list")
    del items[index]


def list_reverse(items: list[Any], /) -> None:
    last = len(items) - 1
    for index in range(len(items) // 2):
        items[index], items[last - index] = items[last - index], items[index]


def first_difference(a: Any, b: Any) -> int:
    """Where two sequences first differ, or -1 if one begins with the other."""
    index = 0
    while index < len(a) and index < len(b):
        x, y = a[index], b[index]
        if not (identical(x, y) or x == y):
            return index
        index += 1
    return -1


def sequence_eq(a: Any, b: Any) -> bool:
    if isinstance(a, list) and len(a) != len(b):
        return False
    return first_difference(a, b) < 0 and len(a) == len(b)


def sequence_ne(a: Any, b: Any) -> bool:
    return not sequence_eq(a, b)


def sequence_lt(a: Any, b: Any) -> Any:
    index = first_difference(a, b)
    return len(a) < len(b) if index < 0 else a[index] < b[index]


def sequence_le(a: Any, b: Any) -> Any:
    index = first_difference(a, b)
    return len(a) <= len(b) if index < 0 else a[index] <= b[index]


def sequence_gt(a: Any, b: Any) -> Any:
    index = first_difference(a, b)
    return len(a) > len(b) if index < 0 else a[index] > b[index]


def sequence_ge(a: Any, b: Any) -> Any:
    index = first_difference(a, b)
    return len(a) >= len(b) if index < 0 else a[index] >= b[index]


def fields_lt(a: Any, b: Any) -> Any:
    """`a < b` for tuples that both have from one to four items."""
    if not (identical(a[0], b[0]) or a[0] == b[0]):
        return a[0] < b[0]
    if len(a) > 1 and not (identical(a[1], b[1]) or a[1] == b[1]):
        return a[1] < b[1]
    if len(a) > 2 and not (identical(a[2], b[2]) or a[2] == b[2]):
        return a[2] < b[2]
    if len(a) > 3 and not (identical(a[3], b[3]) or a[3] == b[3]):
        return a[3] < b[3]
    return False


def unpack_with_star(items: Any, before: tuple[None, ...], after: tuple[None, ...]) -> Any:
    """The shapes have as many parts as there are targets on each side of the starred one."""
    taken = []
    for item in items:
        taken.append(item)
    least, end = len(before) + len(after), len(taken) - len(after)
    if len(taken) < least:
        leave()
        raise ValueError(f"not enough values to unpack (expected at least {least}, got {len(taken)})")
    return shaped(taken[: len(before)], before) + (taken[len(before) : end],) + shaped(taken[end:], after)


def unpack_exactly(items: Any, shape: tuple[None, ...]) -> Any:
    """Take the items for as many targets as the shape has."""
    taken: list[Any] = []
    for item in items:
        if len(taken) == len(shape):
            leave()
            raise ValueError(f"too many values to unpack (expected {len(shape)})")
        taken.append(item)
    if len(taken) < len(shape):
        leave()
        raise ValueError(f"not enough values to unpack (expected {len(shape)}, got {len(taken)})")
    return shaped(taken, shape)


def extend_typed_array(array: Any, items: Any) -> None:
    for item in items:
        array.append(item)
