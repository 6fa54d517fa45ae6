from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from types import CodeType
from typing import Any, NoReturn

VERSION: str
EXHAUSTED: object
_testing: Any

def start(arguments: list[str]) -> tuple[str, bool, list[str], list[str]]:
    """Return the program, whether it is a module, its arguments and the included packages.

    A command that runs no program is carried out here, and raises `SystemExit`.
    """

def cache_folders() -> tuple[Path, Path] | None:
    """Return the private folders for libraries and for scratch files, unless none can be written."""

def enable(samples: bool) -> bool:
    """Start the engine from inside a program, and return whether it is running."""

def adopt_module(name: str, path: str, source: bytes, eager: bool) -> CodeType | None:
    """Return the code that CPython makes of the source, unless the module cannot be hooked."""

def adopt_function(function: object) -> None: ...
def adopt_definitions(code: CodeType) -> None: ...
def stats_as_json() -> str: ...
def is_eager() -> bool: ...
def is_enabled() -> bool: ...
def is_importable_from(path: str) -> bool:
    """Whether the path is a folder or an archive of modules."""

def load_module(name: str, path: str, source: bytes, eager: bool = False) -> tuple[CodeType | None, bool]:
    """Return the hooked code, if there can be any, and whether an ordinary compile would warn."""

def jit(function: object, strict: bool, fastmath: bool) -> None: ...
def translate_for_binding(
    path: str, text: str, to_fortran: bool
) -> tuple[
    str,
    str,
    list[tuple[str, str, list[tuple[str, str]], list[str], list[int]]],
    list[tuple[str, str | None, int | None]],
]:
    """Return the output, its Fortran module, the signatures of its functions, and the errors."""

def translate(
    paths: Sequence[str | PathLike[str]], texts: list[tuple[str, str]], flags: list[str]
) -> tuple[str, list[tuple[str, str | None, int | None]]]:
    """Return the output, or else each error as its text, its file and its line."""

def run_code(code: CodeType, namespace: dict[str, object]) -> NoReturn: ...
def run_file(path: str, namespace: dict[str, object]) -> NoReturn: ...
def run_call(function: Callable[..., object], arguments: tuple[object, ...]) -> NoReturn: ...
def freeze_set(keys: set[Any]) -> frozenset[Any]:
    """Return a frozenset with the same table, and so the same order."""

def replace_set(keys: set[Any], model: set[Any]) -> None:
    """Give `keys` the table that `model` has."""

def count_cached_call(wrapper: object, is_hit: bool) -> None: ...
def recall_cached(wrapper: object, key: object, default: object) -> Any: ...
def add_cached(wrapper: object, key: object, result: object) -> None: ...
def drop_oldest_cached(wrapper: object) -> None: ...
def describe(function: object, name: str, returns: str, is_pure: bool) -> None: ...
def classify(value: object) -> str | None:
    """Return `object` or `watched` for what stays in CPython, and `builtin:NAME` for what has a name."""

def find_builtin(name: str) -> object: ...
def start_of(code: CodeType) -> tuple[int, int] | None:
    """Return the line and the column at which a function's text starts."""

def operations(text: str) -> list[tuple[str, tuple[int, int, int]]]:
    """Return a lasting name and the engine's handle for each operation in a module."""

def register_source(path: str, text: str) -> None: ...
def precompile(request: object) -> tuple[str, bytes, set[tuple[str, int]], set[tuple[str, int]]]:
    """See `frazil._shipping.regions`."""

def compiler_command() -> list[str] | None: ...
def instruction_sets() -> list[tuple[str, bool]]:
    """Return each set's name, from the most basic, and whether this machine has it."""

def region_format() -> str: ...
def add_shipped(path: str, regions: list[tuple[bytes, bytes]]) -> None: ...
def start_built() -> None: ...
