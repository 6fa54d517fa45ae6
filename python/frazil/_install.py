"""`frazil.install`: turns frazil on in a program that is already running."""

import gc
import sys
from collections.abc import Iterable, Iterator
from types import CodeType, FrameType, FunctionType, ModuleType

from frazil import _cells, _engine, _imports


def install(*, include: Iterable[str] = (), eager: bool = False) -> None:
    """From here on, compile what is hot in the program's own modules, as ``frazil run`` does.

    This covers modules that have been imported and those that will be. Calls and module-level loops that are
    running go on in CPython, though the functions that they call are compiled. `include` names installed
    packages to compile as well, and `eager` compiles everything before it first runs.
    """
    if isinstance(include, str):
        raise TypeError(f"frazil.install takes a list of packages, as in include=[{include!r}]")
    if not _engine.enable(samples=not eager):
        return
    finder = _imports.install(list(include), eager)
    frames = list(_running_frames())
    namespaces = [vars(module) for module in list(sys.modules.values()) if type(module) is ModuleType]
    namespaces += [frame.f_globals for frame in frames]
    names = {path: name for name, path in map(_identity, namespaces) if finder.is_users(name, path)}
    current = {path: _load(name, path, eager) for path, name in names.items()}

    def is_current(code: CodeType) -> bool:
        return code.co_filename in current and code in current[code.co_filename]

    functions = [it for it in gc.get_objects() if type(it) is FunctionType and is_current(it.__code__)]
    for code in [frame.f_code for frame in frames if is_current(frame.f_code)]:
        _engine.adopt_definitions(code)
    for function in functions:
        _engine.adopt_function(function)


def _running_frames() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        yield frame
        frame = frame.f_back


def _identity(namespace: dict[str, object]) -> tuple[str, str]:
    return str(namespace.get("__name__")), str(namespace.get("__file__"))


def _load(name: str, path: str, eager: bool) -> set[CodeType]:
    """Return the code that the file gives today. It may have been edited since it was imported."""
    try:
        with open(path, "rb") as file:
            plain = _engine.adopt_module(name, path, file.read(), eager)
    except (OSError, UnicodeError):
        return set()
    return set() if plain is None else set(_cells.codes_in(plain))
