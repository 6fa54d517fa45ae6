"""Helpers for C++'s standard library. An output gets those it uses."""

import functools
import math
import random
import sys
from collections.abc import Callable
from typing import Any


class _Stream:
    """An output stream's settings. With no file, it gathers what is written."""

    def __init__(self, file: Any = None) -> None:
        self.file, self.written = file, ""
        self.notation, self.precision, self.base = "g", 6, "d"
        self.align, self.fill, self.sign, self.words = ">", " ", "", ""

    def write(self, text: str) -> None:
        if self.file:
            self.file.write(text)
        else:
            self.written += text

    def text(self, value: Any, width: int = 0) -> str:
        if isinstance(value, str):
            text = value
        elif isinstance(value, complex):
            text = f"({self.text(value.real)},{self.text(value.imag)})"
        elif self.words and str(value) in ("True", "False"):
            text = str(value).lower()
        elif isinstance(value, int) or str(value) in ("True", "False"):
            text = f"{int(value):{self.sign}{self.base}}"
        else:
            text = f"{float(value):{self.sign}.{self.precision}{self.notation}}"
        return text.ljust(width, self.fill) if self.align == "<" else text.rjust(width, self.fill)


_COUT = _Stream(sys.stdout)


_CERR = _Stream(sys.stderr)


_WORDS: list[str] = []


def _word() -> str:
    """The next word of standard input."""
    while not _WORDS:
        _WORDS.extend(reversed(input().split()))
    return _WORDS.pop()


def _overwrite(target: Any, source: Any) -> None:
    """Gives an object the contents of one that is not used again, so that every reference sees them."""
    if isinstance(target, dict | set):
        target.clear()
        target.update(source)
    else:
        vars(target).update(vars(source))


def _order(is_less: Callable[[Any, Any], bool]) -> Any:
    """A sort key from a comparison."""
    return functools.cmp_to_key(lambda a, b: -1 if is_less(a, b) else int(is_less(b, a)))


def _position(items: list[Any], wanted: Any) -> int:
    return next(index for index, item in enumerate(items) if item is wanted or item == wanted)


def _compare(a: str, b: str) -> int:
    return (a > b) - (a < b)


def _styled(value: float, style: str, precision: int) -> str:
    return format(value, f".{precision}{style}")


def _norm(z: complex) -> float:
    return z.real * z.real + z.imag * z.imag


def _fmin(a: Any, b: Any) -> Any:
    return b if math.isnan(a) else min(a, b)


def _fmax(a: Any, b: Any) -> Any:
    return b if math.isnan(a) else max(a, b)


class _Twister:
    """`std::mt19937`."""

    def __init__(self, seed: int = 5489) -> None:
        state = [seed]
        for index in range(1, 624):
            state.append((1812433253 * (state[-1] ^ state[-1] >> 30) + index) & 0xFFFFFFFF)
        self.generator = random.Random()
        self.generator.setstate((3, (*state, 624), None))

    def __call__(self) -> int:
        return self.generator.getrandbits(32)


class _Uniform:
    """`std::uniform_real_distribution<double>`, with the numbers that libstdc++ draws."""

    def __init__(self, low: float = 0.0, high: float = 1.0) -> None:
        self.low, self.high = low, high

    def __call__(self, engine: _Twister) -> float:
        fraction = min((engine() + engine() * 2.0**32) / 2.0**64, 1 - 2.0**-53)
        return fraction * (self.high - self.low) + self.low


class _Normal:
    """`std::normal_distribution<double>`, with the numbers that libstdc++ draws."""

    def __init__(self, mean: float = 0.0, deviation: float = 1.0) -> None:
        self.mean, self.deviation = mean, deviation
        self.spare: list[float] = []

    def __call__(self, engine: _Twister) -> float:
        while not self.spare:
            x, y = (2.0 * _Uniform()(engine) - 1.0 for _ in range(2))
            if 0.0 < (square := x * x + y * y) <= 1.0:
                scale = math.sqrt(-2 * math.log(square) / square)
                self.spare = [x * scale, y * scale]
        return self.spare.pop() * self.deviation + self.mean
