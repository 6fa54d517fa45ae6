"""`frazil.describe`, which tells the compiler about a function that it cannot see into."""

from frazil import _engine

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal, TypeVar

    Function = TypeVar("Function")

_SIMPLE_TYPES = (bool, int, float, complex, str, bytes, object)


def describe(
    function: "Function", /, *, returns: object, effects: 'Literal["none", "any"]' = "any"
) -> "Function":
    """State what a foreign function returns and what it can change, and return the function.

    `returns` is `None`, `bool`, `int`, `float`, `complex`, `str`, `bytes`, `object`, or a list, a tuple
    or a union of these, such as `list[tuple[int, float]] | None`. Each result is checked against it.

    `effects="none"` promises that the function neither changes nor keeps its arguments, and uses no
    other object that the program changes. That is not checked.
    """
    if not callable(function) or isinstance(function, type):
        raise TypeError(f"frazil.describe takes a function, not {function!r}")
    if effects not in ("none", "any"):
        raise ValueError(f"effects must be 'none' or 'any', not {effects!r}")
    module, name = getattr(function, "__module__", None), getattr(function, "__name__", "function")
    _engine.describe(function, f"{module}.{name}" if module else name, _spelling(returns), effects == "none")
    return function


def _spelling(kind: object) -> str:
    origin = getattr(kind, "__origin__", None)
    arguments: tuple[object, ...] = getattr(kind, "__args__", ())
    if kind is None or kind is type(None):
        return "None"
    if isinstance(kind, type) and kind in _SIMPLE_TYPES:
        return kind.__name__
    if origin is list and len(arguments) == 1:
        return f"list[{_spelling(arguments[0])}]"
    if origin is tuple and arguments and Ellipsis not in arguments:
        return f"tuple[{','.join(map(_spelling, arguments))}]"
    if isinstance(kind, type(int | None)) or repr(origin) == "typing.Union":
        return "|".join(map(_spelling, arguments))
    raise TypeError(f"frazil.describe does not know the type {kind!r}; use `object` for it")
