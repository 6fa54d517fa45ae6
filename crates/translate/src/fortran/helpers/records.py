"""Helpers for Fortran's input and output, which lay text out as gfortran does."""

import dataclasses
import math
import os
import re
import sys
import tempfile
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray


def _file(unit: int) -> Any:
    standard = {0: sys.stderr, 5: sys.stdin, 6: sys.stdout}
    if unit not in _FILES and unit not in standard:
        _open(unit)
    return _FILES.get(unit) or standard[unit]


_FILES: dict[int, Any] = {}


def _open(unit: int | None, file: str = "", status: str = "", action: str = "", position: str = "") -> int:
    """Connects a unit, or a new one if it is None."""
    unit = min([-9, *_FILES]) - 1 if unit is None else unit
    _close(unit)
    status = status.strip().lower()
    path = file.strip() or f"fort.{unit}"
    if status == "scratch":
        _FILES[unit] = tempfile.TemporaryFile("w+")  # noqa: SIM115
    else:
        usual = "r" if action.strip().lower() == "read" else "r+"
        modes = {"old": usual, "new": "x+", "replace": "w+"}
        _FILES[unit] = open(path, modes.get(status, usual if os.path.exists(path) else "w+"))  # noqa: SIM115
    if position.strip().lower() == "append":
        _FILES[unit].seek(0, os.SEEK_END)
    return unit


def _close(unit: int, status: str = "") -> None:
    if file := _FILES.pop(unit, None):
        file.close()
        if status.strip().lower() == "delete" and isinstance(file.name, str):
            os.remove(file.name)


def _rewind(unit: int) -> None:
    _file(unit).seek(0)


def _flush(unit: int) -> None:
    _file(unit).flush()


def _print(*items: Any) -> None:
    print(_format("*", *items))


def _write(unit: int, form: str, *items: Any, advance: str = "yes") -> None:
    file = _file(unit)
    stays = advance.strip().lower() == "no" or re.search(r"\$\s*\)\s*$", form)
    if unit in _FILES:
        # A record that is written becomes the last of its file.
        file.seek(file.tell())
        file.truncate()
    file.write(_format(form, *items) + ("" if stays else "\n"))


def _scalars(item: Any) -> Iterator[Any]:
    if isinstance(item, np.ndarray):
        item = list(item.T.flat)
    elif dataclasses.is_dataclass(item):
        item = list(vars(item).values())
    if isinstance(item, list | tuple):
        for part in item:
            yield from _scalars(part)
    else:
        yield item


def _descriptors(form: str) -> Iterator[tuple[str, list[int]]]:
    """Each edit descriptor with its numbers. "end" marks where the format starts over."""
    token = r"""\s*(?:'(?:[^']|'')*'|"(?:[^"]|"")*")|"""
    token += r"\s*(-?\d+|\*)?\s*(es|t[lr]|s[ps]|b[nz]|[^\s,])((?:\s*\d+(?:\.\d+(?:e\d+)?)?)?)"
    groups: list[list[tuple[str, list[int]]]] = [[]]
    counts, restart, at = [], 0, 0
    while match := re.compile(token, re.IGNORECASE).search(form, at):
        count, name, at = match[1] or "1", (match[2] or "").lower(), match.end()
        if name and name in "()/:xp$":
            at = match.end(2)
        if name == "(":
            restart = len(groups[1]) if len(groups) == 2 else restart
            groups.append([])
            counts.append(count)
        elif name == ")":
            group, count = groups.pop(), counts.pop()
            groups[-1] += [*group, ("again", [])] if count == "*" else group * int(count)
            if len(groups) == 1:
                break
        elif not name:
            quote = match[0][-1]
            groups[-1].append(("'" + match[0].lstrip()[1:-1].replace(quote * 2, quote), []))
        elif name in "xp":
            groups[-1].append((name, [int(count)]))
        else:
            numbers = [] if name in "/:$" else re.findall(r"\d+", match[3])
            groups[-1] += [(name, [int(number) for number in numbers])] * int(count)
    items = groups[0]
    while True:
        yield from items
        if items[-1:] != [("again", [])]:
            yield "end", []
        items, restart = items[restart:], 0


def _format(form: str, *items: Any) -> str:
    """The records that a format makes of the items. "*" is list-directed."""
    values = list(_scalars(items))
    if form == "*":
        is_text = [False] + [isinstance(value, str) for value in values]
        return "".join(" " * (not all(is_text[at : at + 2])) + _listed(x) for at, x in enumerate(values))
    values = [
        x for value in values for x in ((value.real, value.imag) if np.iscomplexobj(value) else [value])
    ]
    values.reverse()
    records, column, scale, plus = [""], 0, 0, ""
    for name, numbers in _descriptors(form):
        text = name[1:] if name[0] == "'" else ""
        takes_value = name in ("a", "l", "i", "b", "o", "z", "f", "e", "d", "es", "g")
        if not values and (takes_value or name in (":", "end", "again")):
            break
        if takes_value:
            text = _edited(values.pop(), name, numbers, scale, plus)
        elif name in ("/", "end"):
            records, column = [*records, ""], 0
        elif name in ("x", "tr", "tl", "t"):
            column = {"t": numbers[0] - 1, "tl": max(column - numbers[0], 0)}.get(name, column + numbers[0])
        elif name == "p":
            scale = numbers[0]
        elif name in ("s", "sp", "ss"):
            plus = "+" * (name == "sp")
        elif name[0] not in "':$" and name != "again":
            raise ValueError(f"the edit descriptor {name!r} is not supported: {form}")
        if text:
            records[-1] = records[-1][:column].ljust(column) + text + records[-1][column + len(text) :]
            column += len(text)
    return "\n".join(records)


def _listed(value: Any) -> str:
    if isinstance(value, str | bool | np.bool_):
        return value if isinstance(value, str) else "FT"[int(value)]
    if isinstance(value, int | np.integer):
        return str(value).rjust({1: 4, 2: 6, 4: 11, 8: 20}[getattr(value, "itemsize", 4)])
    is_single = isinstance(value, np.float32 | np.complex64)
    width, digits, places = (16, 9, 2) if is_single else (25, 17, 3)
    if np.iscomplexobj(value):
        return f"({_listed(value.real).strip()},{_listed(value.imag).strip()})".rjust(2 * width + 3)
    text = _edited(value, "g", [width, digits, places], 1, "")
    return _edited(value, "es", [width, digits - 1, places], 0, "") if "E" in text else text


def _edited(value: Any, name: str, numbers: list[int], scale: int, plus: str) -> str:
    """One value under one edit descriptor."""
    width, digits, places = [*numbers, 0, 0, 0][:3]
    if isinstance(value, str):
        return value[:width].rjust(width) if width else value
    if isinstance(value, bool | np.bool_):
        text = "FT"[int(value)]
    elif isinstance(value, int | np.integer) and name in ("b", "o", "z"):
        text = format(int(value) % 2**32 if value < 0 else value, name.replace("z", "X")).zfill(digits)
    elif isinstance(value, int | np.integer):
        text = ("-" if value < 0 else plus) + str(abs(int(value))).zfill(digits if name == "i" else 0)
    elif name == "g" and len(numbers) < 2:
        text = _edited(value, "g", [0, 9 if isinstance(value, np.float32) else 17], scale, plus)
    elif not math.isfinite(value):
        word = "Infinity" if width >= 8 + (value < 0) else "Inf"
        text = "NaN" if math.isnan(value) else "-" * bool(value < 0) + word
    else:
        text = _real(float(value), name, digits, places, scale, plus)
        if not width:
            text = text.rstrip()
        if len(text) > width and (width or name == "f"):
            text = re.sub(r"^([-+]?)0(?=\.\d)", r"\1", text)
    return "*" * width if 0 < width < len(text) else text.rjust(width)


def _real(value: float, name: str, digits: int, places: int, scale: int, plus: str) -> str:
    sign, size = "-" if math.copysign(1, value) < 0 else plus, abs(value)
    if name == "f":
        return f"{sign}{size * 10**scale:#.{digits}f}"
    if name == "g":
        whole = int(f"{size:.{digits - 1}e}".partition("e")[2]) + 1
        if 0 <= whole <= digits:
            return f"{sign}{size:#.{digits - whole}f}" + " " * ((places or 2) + 2)
    scale = 1 if name == "es" else scale
    significant = digits + min(scale, 1)
    mantissa, _, power = f"{size:#.{significant - 1}e}".replace(".", "").partition("e")
    exponent = int(power) + 1 - scale if size else 0
    number = f"{mantissa[:scale]}.{mantissa[scale:]}" if scale > 0 else f"0.{'0' * -scale}{mantissa}"
    letter = "" if abs(exponent) > 99 and not places else "D" if name == "d" else "E"
    return f"{sign}{number}{letter}{exponent:+0{(places or 2) + 1}d}"


class _Reader:
    """One `read` statement, from a unit or a string. "*" is list-directed."""

    def __init__(self, source: int | str, form: str) -> None:
        self.lines = iter([source]) if isinstance(source, str) else iter(_file(source).readline, "")
        self.descriptors = None if form == "*" else _descriptors(form)
        self.next_record()

    def next_record(self) -> None:
        line = next(self.lines, None)
        if line is None:
            raise EOFError("end of file")
        self.line, self.column = line.rstrip("\r\n"), 0
        self.words: list[str] = []
        for count, word in re.findall(r"""(?:(\d+)\*)?('(?:[^']|'')*'|"(?:[^"]|"")*"|[^\s,]+)""", self.line):
            is_quoted = word[0] in "'\""
            self.words += [word[1:-1].replace(word[0] * 2, word[0]) if is_quoted else word] * int(count or 1)

    def field(self, length: int = 0) -> tuple[str, int]:
        """The next value's text, and how many of its digits are decimals if it has no point."""
        for name, numbers in self.descriptors or []:
            if name in ("/", "end"):
                self.next_record()
            elif name in ("x", "tr", "t"):
                self.column = numbers[0] - 1 if name == "t" else self.column + numbers[0]
            elif name in ("a", "l", "i", "f", "e", "d", "es", "g"):
                width, decimals = [*(numbers or [length]), 0][:2]
                self.column += width
                return self.line[self.column - width : self.column].ljust(width), decimals
        while not self.words:
            self.next_record()
        return self.words.pop(0), 0

    def integer(self) -> int:
        return int(self.field()[0].replace(" ", "") or 0)

    def real(self) -> float:
        text, decimals = self.field()
        text = re.sub(r"(?<=[\d.])(d|(?=[-+]))", "e", text.replace(" ", "").lower())
        return float(text or 0) / (1 if "." in text else 10**decimals)

    def logical(self) -> bool:
        return bool("ft".index(self.field()[0].lstrip(" .")[:1].lower()))

    def text(self, length: int) -> str:
        text = self.field(length)[0]
        return (text[-length:] if self.descriptors else text[:length]).ljust(length)

    def like(self, array: NDArray[Any]) -> NDArray[Any]:
        """A value for each element of the array."""
        take = {"i": self.integer, "f": self.real, "b": self.logical}.get(array.dtype.kind)
        values = [take() if take else self.text(len(old)) for old in array.flat]
        return np.array(values, dtype=array.dtype).reshape(array.shape, order="F")
