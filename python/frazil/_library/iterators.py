"""Iterators that call the user's code, as generators. Each takes `iter` of its arguments at once."""

from __future__ import annotations

from .intrinsics import Failure, Missing, leave, loopable, surviving

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any


def map_one(function: Any, items: Any, /) -> Iterator[Any]:
    return mapped(function, loopable(iter(items)))


def map_several(function: Any, /, *columns: Any) -> Iterator[Any]:
    return mapped_rows(function, zip(*columns))


def filter_items(function: Any, items: Any, /) -> Iterator[Any]:
    return filtered(function, loopable(iter(items)))


# CPython gets the real built-in in place of one of these three: see `frazil._resume.stand_in`.


def mapped(function: Any, items: Iterator[Any]) -> Iterator[Any]:
    for item in items:
        try:
            result = function(item)
        except StopIteration:
            return
        yield result


def mapped_rows(function: Any, items: Iterator[Any]) -> Iterator[Any]:
    for row in items:
        try:
            result = function(*row)
        except StopIteration:
            return
        yield result


def filtered(function: Any, items: Iterator[Any]) -> Iterator[Any]:
    for item in items:
        try:
            if not (item if function is None else function(item)):
                continue
        except StopIteration:
            return
        yield item


# A built-in iterator goes on after an exception, so a generator here that stands for one yields it as a
# `Failure`. Native code never does: it exits first.


def enumerate_any(items: Any, start: int) -> Iterator[Any]:
    return surviving(counted(loopable(iter(items)), +start))


def counted(items: Iterator[Any], count: int) -> Iterator[Any]:
    while True:
        try:
            for item in items:
                yield count, item
                count += 1
            return
        except Exception:
            failure = Failure()
        yield failure


def zip_two(first: Any, second: Any) -> Iterator[Any]:
    return surviving(paired(loopable(iter(first)), iter(second)))


def paired(first: Iterator[Any], second: Iterator[Any]) -> Iterator[Any]:
    while True:
        try:
            for a in first:
                b = next(second, Missing)
                if b is Missing:
                    return
                yield a, b
            return
        except Exception:
            failure = Failure()
        yield failure


def zip_three(first: Any, second: Any, third: Any) -> Iterator[Any]:
    return surviving(tripled(loopable(iter(first)), iter(second), iter(third)))


def tripled(first: Iterator[Any], second: Iterator[Any], third: Iterator[Any]) -> Iterator[Any]:
    while True:
        try:
            for a in first:
                if (b := next(second, Missing)) is Missing or (c := next(third, Missing)) is Missing:
                    return
                yield a, b, c
            return
        except Exception:
            failure = Failure()
        yield failure


def zip_strictly(first: Any, second: Any) -> Iterator[Any]:
    return surviving(paired_strictly(loopable(iter(first)), iter(second)))


def paired_strictly(first: Iterator[Any], second: Iterator[Any]) -> Iterator[Any]:
    while True:
        try:
            for a in first:
                b = next(second, Missing)
                if b is Missing:
                    leave()
                    raise ValueError("zip() argument 2 is shorter than argument 1")
                yield a, b
            if next(second, Missing) is not Missing:
                leave()
                raise ValueError("zip() argument 2 is longer than argument 1")
            return
        except Exception:
            failure = Failure()
        yield failure


def zip_all(rows: list[Any]) -> Iterator[Any]:
    return surviving(columns([iter(row) for row in rows]))


def columns(rows: list[Iterator[Any]]) -> Iterator[Any]:
    while True:
        try:
            while rows:
                column = []
                for row in rows:
                    item = next(row, Missing)
                    if item is Missing:
                        return
                    column.append(item)
                yield tuple(column)
            return
        except Exception:
            failure = Failure()
        yield failure


def call_with_items(function: Any, items: Any) -> Any:
    return function(*list(items))
