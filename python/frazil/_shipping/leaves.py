"""The types that hold no others, and so are just a name: from an object to its name, and back."""

import array
import importlib
import re
import struct
import sys
from types import ModuleType
from typing import Any

from frazil import _engine

_SCALARS = {id(cls): cls.__name__ for cls in (bool, float, complex, str, bytes, bytearray, range)} | {
    id(type(None)): "None"
}


class _Watched:
    def __del__(self) -> None:
        pass


_EXAMPLES: dict[str, object] = {
    "None": None,
    "bool": True,
    "int": 1,
    "int128": 2**64,
    "bigint": 2**128,
    "float": 0.5,
    "complex": 0.5j,
    "str": "text",
    "bytes": b"text",
    "bytearray": bytearray(),
    "range": range(1),
    "watched": _Watched(),
}
# Any object that native code leaves to CPython, and that can be called as a dict's factory must.
OPAQUE = type("Opaque", (Exception,), {"__call__": lambda self: None})()


def scalar_name(value: object) -> str | None:
    if type(value) is int:
        return "int" if -(2**63) <= value < 2**63 else "int128" if -(2**127) <= value < 2**127 else "bigint"
    return _SCALARS.get(id(type(value)))


def name_of(value: Any) -> str | None:
    """For an object that native code takes, and that is no scalar."""
    cls, numpy = type(value), sys.modules.get("numpy")
    if cls is array.array:
        return f"array:{value.typecode}"
    if cls is re.Pattern:
        return f"pattern:{value.groups}"
    if cls is re.Match:
        return f"match:{value.re.groups}"
    if cls is struct.Struct:
        return f"struct:{value.format}"
    if numpy and cls is numpy.ndarray:
        is_dense = [
            value.strides[axis] == value.itemsize or value.shape[axis] == 1 or not value.size
            for axis in (-1, 0)
        ]
        order = "C" if is_dense[0] else "F" if is_dense[1] else "strided"
        return f"ndarray:{value.dtype.name}:{value.ndim}:{order}" + ":read-only" * (not value.flags.writeable)
    if numpy and issubclass(cls, numpy.generic):
        return f"numpy:{value.dtype.name}"
    return None


def import_name(value: Any) -> str | None:
    """For a library's class or function, if its name leads back to it."""
    found: Any = sys.modules.get(value.__module__)
    for part in value.__qualname__.split("."):
        found = getattr(found, "__dict__", {}).get(part)
    return f"import:{value.__module__}:{value.__qualname__}" if found is value else None


def example(name: str, own_modules: dict[str, ModuleType]) -> object:
    """An object of this type. One that cannot be had here, or that a later release has named, is opaque."""
    kind, _, rest = name.partition(":")
    try:
        match kind:
            case "module":
                return own_modules.get(rest) or importlib.import_module(rest)
            case "import":
                module, qualname = rest.split(":")
                found = importlib.import_module(module)
                for part in qualname.split("."):
                    found = vars(found)[part]
                return found
            case "builtin":
                return _builtin(rest, own_modules)
            case "array":
                return array.array(rest)
            case "pattern":
                return re.compile("()" * int(rest))
            case "match":
                return re.match("()" * int(rest), "")
            case "struct":
                return struct.Struct(rest)
            case "numpy":
                return importlib.import_module("numpy").dtype(rest).type(1)
            case "ndarray":
                return _array(*rest.split(":"))
    except (ImportError, KeyError):
        pass
    return _EXAMPLES.get(name, OPAQUE)


def _builtin(name: str, own_modules: dict[str, ModuleType]) -> object:
    if " -> " in name:
        return _described(name)
    parts = name.split(".")
    for length in range(1, len(parts)):
        if parts[0] not in own_modules and _engine.find_builtin(name) is None:
            importlib.import_module(".".join(parts[:length]))
    found = _engine.find_builtin(name)
    return OPAQUE if found is None else found


def _described(name: str) -> object:
    """Stands for a function that the program has given to `frazil.describe`."""
    if _engine.find_builtin(name) is None:
        function, _, description = name.rpartition(" -> ")
        returns = description.removesuffix(", no effects")
        _engine.describe(lambda: None, function, returns, returns != description)
    return _engine.find_builtin(name)


def _array(dtype: str, rank: str, order: str, access: str = "") -> object:
    zeros, shape = importlib.import_module("numpy").zeros, (2,) * int(rank)
    made = zeros((*shape, 2), dtype)[..., 0] if order == "strided" else zeros(shape, dtype, order)
    made.flags.writeable = access != "read-only"
    return made
