"""Starts an iterator again where it can change nothing that the program sees.

The user's functions are compiled afresh, with globals that hold only copies of plain data, functions that
have no effects, and files that can only be read. Whatever else they ask for is missing, so they fail. This
keeps ordinary code from having its effects twice. It is not meant to hold code that tries to get out.
"""

import builtins
import gc
import io
import itertools
import sys
from types import FunctionType, GeneratorType, ModuleType

from frazil import _fuelled, _twin_files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType
    from typing import Any

_BUILTINS = """
    abs all any bin bool bytearray bytes chr complex dict divmod enumerate filter float format frozenset hex
    int isinstance iter len list map max min next ord pow range repr reversed round set slice sorted str sum
    tuple zip Exception IndexError KeyError OSError StopIteration TypeError ValueError
"""
# A program may have put a function of its own there.
_SAFE_BUILTINS = {
    name: value
    for name in _BUILTINS.split()
    if (value := getattr(builtins, name)).__module__ == "builtins" and not isinstance(value, FunctionType)
}
_FUNCTIONS = {
    "collections": "Counter OrderedDict defaultdict deque",
    "csv": "DictReader reader",
    "itertools": "accumulate chain combinations combinations_with_replacement groupby islice pairwise"
    " permutations product starmap takewhile zip_longest",
    "json": "JSONDecodeError loads",
    "math": "ceil comb cos e exp floor gcd hypot inf isfinite isnan isqrt log log10 log2 pi radians sin sqrt"
    " tan tau",
    "re": "findall finditer fullmatch match search split sub",
    "struct": "calcsize iter_unpack unpack unpack_from",
}
_DECOMPRESSORS = ("bz2", "gzip", "lzma")
_ATOMS = (bool, bytes, complex, float, int, range, str, type(None))
_SEQUENCE_ITERATORS = tuple(type(iter(sequence)) for sequence in ([0], (), "", "é", b""))
_MOST_COPIED = 200_000
# The laps and calls between refuellings. It ends a search for an item that the loop will never ask for.
_FUEL = b"\1" * 200_000


class _UnavailableError(Exception):
    """The sandbox has no stand-in for an object."""


def _is_a(value: object, module: str, name: str) -> bool:
    return type(value) is getattr(sys.modules.get(module), name, None)


def _ignore(*_args: object, **_kwargs: object) -> None:
    pass


def _offered_by(name: str) -> "dict[str, object]":
    if name in _DECOMPRESSORS:
        return {"open": lambda *args, **kwargs: _twin_files.open_compressed(name, *args, **kwargs)}
    module = sys.modules.get(name)
    return {one: getattr(module, one) for one in _FUNCTIONS.get(name, "").split() if module}


def _is_harmless(value: "Any") -> bool:
    if type(value) is type and value.__bases__ == (tuple,) and "_field_defaults" in vars(value):
        # A named tuple is, unless it has methods of the user's.
        methods = [
            one for one in vars(value).values() if isinstance(one, FunctionType | property | staticmethod)
        ]
        return all(_is_generated(getattr(one, "__func__", one)) for one in methods)
    offered = [*(_offered_by(name) for name in _FUNCTIONS), _SAFE_BUILTINS]
    return any(value is one for names in offered for one in names.values())


def _is_generated(method: object) -> bool:
    name = method.__globals__.get("__name__", "") if isinstance(method, FunctionType) else ""
    return name == "collections" or name.startswith("namedtuple_")


def _names_in(code: "CodeType") -> "set[str]":
    return set(code.co_names).union(*(_names_in(one) for one in code.co_consts if type(one) is type(code)))


class _Names:
    def __init__(self, names: "dict[str, object]") -> None:
        self.__dict__ = names


class Sandbox:
    def __init__(self, text_of: "Callable[[CodeType], str | None]") -> None:
        self._text_of = text_of
        self._fuel: Any = iter(_FUEL)
        self._room = _MOST_COPIED
        self._trees: dict[str, Any] = {}
        # By the address of the real ones.
        self._functions: dict[int, Any] = {}
        self._builtins = _SAFE_BUILTINS | {"open": _twin_files.open_file, "print": _ignore}
        self._builtins |= {_fuelled.BURN: self._fuel.__next__, _fuelled.ERROR: Exception}

    def refuel(self) -> None:
        self._fuel.__setstate__(0)

    def restart(self, iterator: "Any") -> "Any":
        kind = type(iterator)
        if kind in _SEQUENCE_ITERATORS:
            return iter(self._copy(iterator.__reduce__()[1][0]))
        if kind is GeneratorType:
            return self._restart_generator(iterator)
        if kind in (io.TextIOWrapper, io.BufferedReader):
            return _twin_files.reopen(iterator)
        if kind in (zip, map, filter):
            parts = iterator.__reduce__()[1]
            return kind(*map(self._copy, parts))
        held = [part for part in gc.get_referents(iterator) if part is not kind]
        if kind is itertools.product:
            return kind(*self._copy(held[0]))
        if kind in (itertools.combinations, itertools.combinations_with_replacement, itertools.permutations):
            return kind(self._copy(held[0]), len(held[1]))
        csv = sys.modules.get("csv")
        if csv and _is_a(iterator, "_csv", "Reader"):
            return csv.reader(self.restart(held[1]), iterator.dialect)
        if csv and kind is csv.DictReader:
            rows = csv.DictReader((), self._copy(iterator._fieldnames))
            rows.reader = self.restart(iterator.reader)
            return rows
        raise _UnavailableError

    def _copy(self, value: "Any") -> "Any":
        kind = type(value)
        self._room -= 1
        if self._room < 0:
            raise _UnavailableError
        if (
            any(kind is atom for atom in _ATOMS)
            or _is_a(value, "re", "Pattern")
            or _is_a(value, "struct", "Struct")
        ):
            return value
        if kind in (list, tuple, set, frozenset):
            return kind(map(self._copy, value))
        if kind is dict:
            return {self._copy(key): self._copy(item) for key, item in value.items()}
        if kind is FunctionType and self._text_of(value.__code__) is not None:
            return self._copy_function(value)
        if _is_a(value, "pathlib", "PosixPath"):
            return _twin_files.Path(value)
        if kind is ModuleType:
            return _Names(_offered_by(value.__name__))
        if _is_harmless(value):
            return value
        return self.restart(value)

    def _copy_function(self, function: "Any") -> "Any":
        if id(function) not in self._functions:
            code = function.__code__
            cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
            copy = self._functions[id(function)] = self._compile(code)
            copy.__defaults__, copy.__kwdefaults__ = self._copy(
                (function.__defaults__, function.__kwdefaults__)
            )
            self._fill_globals(
                copy, function.__globals__ | {name: cell.cell_contents for name, cell in cells}
            )
        return self._functions[id(function)]

    def _restart_generator(self, generator: "Any") -> "Any":
        """It takes the present values of the parameters for those of the call."""
        code, frame = generator.gi_code, generator.gi_frame
        snapshot = frame.f_locals
        values = dict(snapshot)
        # The frame keeps that dict, which would keep the variables' old values alive.
        if type(snapshot) is dict:
            snapshot.clear()
        function = self._compile(code)
        self._fill_globals(function, frame.f_globals | {name: values[name] for name in code.co_freevars})
        positional, named = code.co_argcount, code.co_argcount + code.co_kwonlyargcount
        arguments = [self._copy(values[name]) for name in code.co_varnames[:named]]
        keywords = dict(zip(code.co_varnames[positional:named], arguments[positional:], strict=True))
        return function(*arguments[:positional], **keywords)

    def _fill_globals(self, function: "Any", real: "dict[str, Any]") -> None:
        for name in _names_in(function.__code__) & real.keys():
            try:
                function.__globals__[name] = self._copy(real[name])
            except (_UnavailableError, OSError):
                # This also hides a built-in of the same name.
                function.__globals__[name] = None

    def _compile(self, code: "CodeType") -> "Any":
        """Return a function that has yet to be given its defaults and its globals."""
        text = self._text_of(code)
        if text is None:
            raise _UnavailableError
        if text not in self._trees:
            self._trees[text] = _fuelled.parse(text)
        return FunctionType(_fuelled.recompile(code, self._trees[text]), {"__builtins__": self._builtins})
