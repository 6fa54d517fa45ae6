"""Gives the user's own modules their hooked code as they are imported."""

import os
import sys

from frazil import _engine

# The frozen modules are already loaded, while `importlib` is not.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib._bootstrap import BuiltinImporter
    from importlib._bootstrap_external import (
        MAGIC_NUMBER,
        PathFinder,
        SourceFileLoader,
        SourcelessFileLoader,
    )
    from importlib.machinery import ModuleSpec
    from types import CodeType, ModuleType
    from typing import Any
else:
    from _frozen_importlib import BuiltinImporter
    from _frozen_importlib_external import MAGIC_NUMBER, PathFinder, SourceFileLoader, SourcelessFileLoader

__all__ = ["MAGIC_NUMBER", "BuiltinImporter", "SourceFileLoader", "SourcelessFileLoader", "install"]

_INSTALLED_FOLDERS = (f"{os.sep}site-packages{os.sep}", f"{os.sep}dist-packages{os.sep}")


def install(included: list[str], eager: bool = False) -> "Finder":
    """Hook every module outside the standard library and site-packages, and the `included` packages."""
    finder = next((finder for finder in sys.meta_path if isinstance(finder, Finder)), None)
    if finder is None:
        # CPython cuts an unbroken run of importlib's frames from a traceback, and knows them by file name.
        get_code = _HookedCode.get_code
        get_code.__code__ = get_code.__code__.replace(co_filename="<frozen importlib._bootstrap_external>")
        finder = Finder()
        sys.meta_path.insert(sys.meta_path.index(PathFinder), finder)
    finder.included += tuple(f"{package}." for package in included)
    finder.eager |= eager
    if "multiprocessing.process" in sys.modules:
        finder.follow_workers()
    return finder


class Finder:
    """Finds what `PathFinder` finds."""

    def __init__(self) -> None:
        self.included: tuple[str, ...] = ()
        self.eager = False
        self._standard_library = os.path.dirname(os.__file__) + os.sep

    def find_spec(
        self, name: str, path: "Sequence[str] | None" = None, target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        # The package imports this just after `multiprocessing.process`.
        if name == "multiprocessing.reduction":
            self.follow_workers()
        spec = PathFinder.find_spec(name, path, target)
        if spec is None or spec.origin is None or not self.is_users(name, spec.origin):
            return spec
        loader: Any = spec.loader
        if type(loader).__module__ == "zipimport":
            # An archive's modules share one loader.
            shared, loader = loader, object.__new__(type(loader))
            vars(loader).update(vars(shared))
            spec.loader = loader
        elif type(loader) is not SourceFileLoader:
            return spec
        loader.get_code = _HookedCode(loader, spec.origin, self.eager).get_code
        return spec

    def follow_workers(self) -> None:
        """Every `Process` copies this dict, and takes it along when it is pickled for a new interpreter."""
        sys.modules["multiprocessing.process"].current_process()._config["frazil"] = _Invitation(self)

    def is_users(self, name: str, origin: str) -> bool:
        if not origin.endswith(".py") or f"{name}.".startswith("frazil."):
            return False
        if f"{name}.".startswith(self.included):
            return True
        is_installed = any(folder in origin for folder in _INSTALLED_FOLDERS)
        return not is_installed and not origin.startswith(self._standard_library)


class _Invitation:
    """Installs frazil in the worker that unpickles it."""

    def __init__(self, finder: Finder) -> None:
        self._finder = finder

    def __reduce__(self) -> "tuple[Any, ...]":
        from multiprocessing.spawn import get_executable

        # The worker gets this process's `sys.path`, and would die of a failed import.
        found = PathFinder.find_spec("frazil")
        is_here = found is not None and found.origin == sys.modules["frazil"].__file__
        if not is_here or os.fsdecode(get_executable() or "") != sys.executable:
            return bool, ()
        packages = [prefix.removesuffix(".") for prefix in self._finder.included]
        return _accept_invitation, (packages, self._finder.eager or _engine.is_eager())


def _accept_invitation(packages: list[str], eager: bool) -> _Invitation | None:
    """Return one for the worker's own workers."""
    from frazil._install import install as install_in_running_program

    install_in_running_program(include=packages, eager=eager)
    return _Invitation(install([])) if _engine.is_enabled() else None


class _HookedCode:
    """Stands in for one loader's `get_code`, once. After that the loader is an ordinary one."""

    def __init__(self, loader: "Any", path: str, eager: bool) -> None:
        self._loader = loader
        self._path = path
        self._eager = eager

    def get_code(self, name: str) -> "CodeType | None":
        loader = self._loader
        vars(loader).pop("get_code", None)
        code, warns = _engine.load_module(name, self._path, loader.get_data(self._path), self._eager)
        # Errors and warnings are CPython's to report.
        plain = loader.get_code(name) if code is None or warns else None
        return code or plain
