"""Runs unmodified Python programs as native code, with CPython's results.

Use ``frazil run script.py`` for a whole program, or :func:`jit` for one function.
"""

from frazil import _host as _host

# isort: split
from frazil import _engine, _precompiled
from frazil._describe import describe
from frazil._translate import TranslationError, translate

# Importing `typing` would take longer than the rest of frazil's start-up.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar, overload

    from frazil._install import install
    from frazil._ndarray import ndarray
    from frazil._transform import inline, unroll, vectorize
    from frazil._transpile import transpile

    Function = TypeVar("Function")

__all__ = [
    "CompileError",
    "TranslationError",
    "__version__",
    "describe",
    "inline",
    "install",
    "jit",
    "ndarray",
    "stats",
    "translate",
    "transpile",
    "unroll",
    "vectorize",
]
__version__ = _engine.VERSION

# Most programs never use these, so they are imported on first use.
_LAZY_MODULES = {
    "inline": "_transform",
    "install": "_install",
    "ndarray": "_ndarray",
    "transpile": "_transpile",
    "unroll": "_transform",
    "vectorize": "_transform",
}


def __getattr__(name: str) -> object:
    if name not in _LAZY_MODULES:
        raise AttributeError(f"module 'frazil' has no attribute {name!r}")
    return getattr(__import__(f"frazil.{_LAZY_MODULES[name]}", fromlist=[name]), name)


class CompileError(Exception):
    """A function under ``@jit(strict=True)`` would have stayed in CPython."""

    def __init__(self, reason: str, filename: str, lineno: int) -> None:
        super().__init__(reason, filename, lineno)
        self.reason = reason
        self.filename = filename
        self.lineno = lineno

    def __str__(self) -> str:
        return f"{self.reason} ({self.filename}, line {self.lineno})"


if TYPE_CHECKING:

    @overload
    def jit(function: Function, /, *, strict: bool = False, fastmath: bool = False) -> Function: ...
    @overload
    def jit(*, strict: bool = False, fastmath: bool = False) -> Callable[[Function], Function]: ...


def jit(function: object = None, /, *, strict: bool = False, fastmath: bool = False) -> object:
    """Compile a function or method, with all that it calls, before its first call runs.

    The result is the same function object. It is compiled for the types of its arguments, and
    again when they change. Whatever native code cannot do is left to CPython, unless `strict`
    is true: then :class:`CompileError` gives the reason and the line. With `fastmath`, loops over
    NumPy's floats may round differently from NumPy, and give no floating-point warnings.
    """
    if function is None:
        return lambda function: jit(function, strict=strict, fastmath=fastmath)
    target = function.__func__ if isinstance(function, staticmethod | classmethod) else function
    if type(target) is not type(jit):
        raise TypeError(
            f"frazil.jit takes a function, not {type(target).__name__!r}: put it directly above the def"
        )
    _precompiled.offer(target.__code__.co_filename)
    _engine.jit(target, strict, fastmath)
    return function


def stats() -> dict[str, float]:
    """Return this process's timings and counts so far: those that ``frazil run --stats`` writes."""
    import json

    figures: dict[str, float] = json.loads(_engine.stats_as_json())
    return figures


def load_ipython_extension(shell: object) -> None:
    """IPython calls this for ``%load_ext frazil``."""
    from frazil._magic import register

    register(shell)
