"""The rest of `itertools`, as generators. Each takes `iter` of its arguments at once."""

from __future__ import annotations

from .intrinsics import Failure, Missing, identical, leave, loopable, shaped, surviving
from .iterators import filtered, map_one

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any


def start_count(start: Any = 0, step: Any = 1) -> Iterator[Any]:
    while True:
        yield start
        start += step


def start_repeat(object: Any, times: Any = Missing) -> Iterator[Any]:
    return forever(object) if times is Missing else repeated(object, range(times))


def forever(item: Any) -> Iterator[Any]:
    while True:
        yield item


def repeated(item: Any, times: range) -> Iterator[Any]:
    for _ in times:
        yield item


def start_cycle(items: Any, /) -> Iterator[Any]:
    return cycled(loopable(iter(items)))


def cycled(items: Iterator[Any]) -> Iterator[Any]:
    saved = []
    for item in items:
        saved.append(item)
        yield item
    while saved:
        yield from saved


def start_accumulate(iterable: Any, func: Any = None, *, initial: Any = None) -> Iterator[Any]:
    return surviving(accumulated(loopable(iter(iterable)), func, initial))


def accumulated(items: Iterator[Any], function: Any, initial: Any) -> Iterator[Any]:
    total = next(items, Missing) if initial is None else initial
    if total is Missing:
        return
    yield total
    while True:
        try:
            for item in items:
                total = total + item if function is None else function(total, item)
                yield total
            return
        except Exception:
            failure = Failure()
        yield failure


def chain_arguments(*groups: Any) -> Iterator[Any]:
    return surviving(chained(iter(groups)))


def chain_all(groups: Any, /) -> Iterator[Any]:
    return surviving(chained(loopable(iter(groups))))


def chained(groups: Iterator[Any]) -> Iterator[Any]:
    for group in groups:
        items = loopable(iter(group))
        while True:
            try:
                # Unlike `yield from`, this never closes the group.
                for item in items:  # noqa: UP028
                    yield item
                break
            except Exception:
                failure = Failure()
            yield failure


def start_compress(data: Any, selectors: Any) -> Iterator[Any]:
    return surviving(selected(zip(data, selectors)))


def selected(pairs: Iterator[Any]) -> Iterator[Any]:
    while True:
        try:
            for item, is_selected in pairs:
                if is_selected:
                    yield item
            return
        except Exception:
            failure = Failure()
        yield failure


def start_dropwhile(test: Any, items: Any, /) -> Iterator[Any]:
    return surviving(after_dropping(test, loopable(iter(items))))


def after_dropping(test: Any, items: Iterator[Any]) -> Iterator[Any]:
    has_started = False
    while True:
        try:
            for item in items:
                if has_started or not test(item):
                    has_started = True
                    yield item
            return
        except Exception:
            failure = Failure()
        yield failure


def start_takewhile(test: Any, items: Any, /) -> Iterator[Any]:
    return surviving(while_true(test, loopable(iter(items))))


def while_true(test: Any, items: Iterator[Any]) -> Iterator[Any]:
    while True:
        try:
            for item in items:
                if not test(item):
                    return
                yield item
            return
        except Exception:
            failure = Failure()
        yield failure


def start_filterfalse(test: Any, items: Any, /) -> Iterator[Any]:
    return filtered(lambda item: not (item if test is None else test(item)), loopable(iter(items)))


def start_starmap(function: Any, items: Any, /) -> Iterator[Any]:
    return surviving(spread_calls(function, loopable(iter(items))))


def spread_calls(function: Any, items: Iterator[Any]) -> Iterator[Any]:
    while True:
        try:
            for arguments in items:
                yield function(*arguments)
            return
        except Exception:
            failure = Failure()
        yield failure


def start_pairwise(items: Any, /) -> Iterator[Any]:
    return neighbours(loopable(iter(items)))


def neighbours(items: Iterator[Any]) -> Iterator[Any]:
    previous = next(items, Missing)
    if previous is Missing:
        return
    for item in items:
        yield previous, item
        previous = item


def islice_to(items: Any, stop: int | None, /) -> Iterator[Any]:
    return islice_between(items, 0, stop)


def is_bound(value: Any, least: int) -> bool:
    return value is None or (isinstance(value, int) and least <= value <= 0x7FFF_FFFF_FFFF_FFFF)


def islice_between(items: Any, start: int | None, stop: int | None, step: int | None = 1, /) -> Iterator[Any]:
    if not (is_bound(start, 0) and is_bound(stop, 0) and is_bound(step, 1)):
        leave()
        from itertools import islice

        return islice(items, start, stop, step)
    return sliced(loopable(iter(items)), 0 if start is None else start, stop, 1 if step is None else step)


def sliced(items: Iterator[Any], wanted: int, stop: int | None, step: int) -> Iterator[Any]:
    """It reads as far as the later of the start and the stop, and no further."""
    last = None if stop is None else max(wanted, stop)
    if last is not None and last == 0:
        return
    for position, item in enumerate(items):
        if position == wanted:
            wanted += step
            yield item
        if last is not None and position + 1 == last:
            return


def zip_longest_two(first: Any, second: Any, /, *, fillvalue: Any = None) -> Iterator[Any]:
    return padded_pairs(loopable(iter(first)), loopable(iter(second)), fillvalue)


def padded_pairs(first: Iterator[Any], second: Iterator[Any], filler: Any) -> Iterator[Any]:
    for a in first:
        b = next(second, Missing)
        if b is Missing:
            yield a, filler
            for rest in first:
                yield rest, filler
            return
        yield a, b
    for b in second:
        yield filler, b


class Grouping:
    """What `groupby` shares with its groups: the item that has been read ahead, if any, and its key."""

    def __init__(self, items: Iterator[Any], key: Any) -> None:
        self.items = items
        self.key_of = key
        self.item: Any = Missing
        self.key: Any = Missing
        self.turn = 0

    def read(self) -> bool:
        item = next(self.items, Missing)
        if item is Missing:
            return False
        self.key = item if self.key_of is None else self.key_of(item)
        self.item = item
        return True

    def has_key(self, key: Any) -> bool:
        return identical(key, self.key) or bool(key == self.key)


def start_groupby(iterable: Any, key: Any = None) -> Iterator[Any]:
    return groups(Grouping(iter(iterable), key))


def start_foreign_groupby(iterable: Any, key: Any) -> Iterator[Any]:
    """The compiler knows how to learn what CPython gives to a `map`."""
    return groups(Grouping(map_one(lambda item: item, iterable), key))


def groups(shared: Grouping) -> Iterator[Any]:
    key: Any = Missing
    while True:
        shared.turn += 1
        while shared.item is Missing or (key is not Missing and shared.has_key(key)):
            if not shared.read():
                return
        key = shared.key
        yield key, group(shared, key, shared.turn)


def group(shared: Grouping, key: Any, turn: int) -> Iterator[Any]:
    while shared.turn == turn and (shared.item is not Missing or shared.read()) and shared.has_key(key):
        item, shared.item = shared.item, Missing
        if item is not Missing:
            yield item


class TeeLink:
    """One item that some of the iterators of a `tee` have yet to give. The last link is empty."""

    item: Any

    def __init__(self) -> None:
        self.next: TeeLink | None = None


class Tee:
    def __init__(self, items: Iterator[Any], link: TeeLink) -> None:
        self.items = items
        self.link = link

    def __iter__(self) -> Tee:
        return self

    def __next__(self) -> Any:
        link = self.link
        following = link.next
        if following is None:
            link.item = next(self.items)
            link.next = following = TeeLink()
        self.link = following
        return link.item

    def __copy__(self) -> Tee:
        return Tee(self.items, self.link)


def start_tee(items: Any, shape: tuple[None, ...]) -> Any:
    first = items if isinstance(items, Tee) else Tee(iter(items), TeeLink())
    return shaped([first] + [first.__copy__() for _ in range(1, len(shape))], shape)
