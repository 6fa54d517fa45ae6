"""Finds the modules of a program, without importing any."""

import ast
import os
import sys
import sysconfig
import warnings
from collections.abc import Iterable, Iterator
from functools import cached_property
from importlib.util import decode_source
from pathlib import Path
from types import CodeType

from frazil import _engine
from frazil._shipping import ShippingError

MAIN = "__main__"


class Module:
    def __init__(self, name: str, path: Path) -> None:
        self.name = name
        self.path = path
        try:
            self.source = path.read_bytes()
        except OSError as error:
            raise ShippingError(f"cannot read {os.path.relpath(path)}: {error.strerror}") from None

    @property
    def is_package(self) -> bool:
        return self.path.name == "__init__.py"

    @property
    def is_installed(self) -> bool:
        return self.name != MAIN and _is_library_folder(self.path.parent)

    @cached_property
    def text(self) -> str:
        return decode_source(self.source)

    @cached_property
    def tree(self) -> ast.Module:
        """Raises `SyntaxError`, as do `text` and `codes`."""
        with warnings.catch_warnings(action="ignore"):
            try:
                return ast.parse(self.source, str(self.path))
            except ValueError as error:
                raise SyntaxError(str(error), (str(self.path), 1, 1, None)) from None

    @cached_property
    def codes(self) -> list[CodeType]:
        """The module's code, then that of all its functions and classes."""
        with warnings.catch_warnings(action="ignore"):
            codes = [compile(self.tree, str(self.path), "exec", dont_inherit=True, optimize=0)]
        for code in codes:
            codes.extend(constant for constant in code.co_consts if isinstance(constant, CodeType))
        return codes

    def code_at(self, name: str, line: int, column: int = 0) -> CodeType:
        """That of the function of this name which starts there, or last before."""
        named = [
            code
            for code in self.codes
            if code.co_name == name.rpartition(".")[2] and code.co_firstlineno <= line
        ]
        if not named:
            raise ValueError(f"the module {self.name} has no function {name}")
        latest = [code for code in named if code.co_firstlineno == max(code.co_firstlineno for code in named)]
        return next((code for code in latest[1:] if _engine.start_of(code) == (line, column)), latest[0])

    def absolute_name(self, statement: ast.ImportFrom) -> str:
        """That of the module which the statement imports from."""
        package = self.name.split(".")[: None if self.is_package else -1]
        base = package[: len(package) - statement.level + 1] if statement.level else []
        return ".".join([*base, *filter(None, [statement.module])])

    def imported_names(self) -> Iterator[str]:
        for node in ast.walk(self.tree):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from (f"{self.absolute_name(node)}.{alias.name}" for alias in node.names)


class Program:
    """A main module, and the user's own modules that it can import."""

    def __init__(self, path: Path, *, is_library: bool = False) -> None:
        path = path.resolve() if path.exists() else path.absolute()
        if path.is_dir():
            raise ShippingError(f"{os.path.relpath(path)} is a folder; name a Python file")
        parts = [] if path.name == "__init__.py" else [path.stem]
        self.folder = path.parent
        while is_library and (self.folder / "__init__.py").exists():
            parts.insert(0, self.folder.name)
            self.folder = self.folder.parent
        self.main = Module(".".join(parts) if is_library else MAIN, path)
        self.modules = {self.main.name: self.main}
        self._own_folders = [
            self.folder,
            *(Path(entry) for entry in sys.path if not _is_library_folder(Path(entry))),
        ]
        self._add_imports(self.main)

    def add(self, name: str, *, may_be_installed: bool = False) -> Module | None:
        """Also adds the packages that the module is in, and all that they import."""
        if name in self.modules or name.partition(".")[0] in (*sys.builtin_module_names, "frazil", ""):
            return self.modules.get(name)
        self.add(name.rpartition(".")[0])
        path = _find(name, [*self._own_folders, *(map(Path, sys.path) if may_be_installed else [])])
        if path is None:
            return None
        module = self.modules[name] = Module(name, path)
        if not module.is_installed:
            self._add_imports(module)
        return module

    def add_whole_packages(self) -> None:
        """A package may import its modules by computed names."""
        for package in [
            module for module in self.modules.values() if module.is_package and not module.is_installed
        ]:
            for path in sorted(package.path.parent.rglob("*.py")):
                parts = path.relative_to(package.path.parent).with_suffix("").parts
                self.add(".".join([package.name, *parts]).removesuffix(".__init__"))

    def _add_imports(self, module: Module) -> None:
        try:
            names = list(module.imported_names())
        except SyntaxError:
            # Whoever needs this module's tree will meet the error.
            return
        for name in names:
            self.add(name)


def _find(name: str, folders: Iterable[Path]) -> Path | None:
    *packages, last = name.split(".")
    for folder in folders:
        for path in (
            folder.joinpath(*packages, last, "__init__.py"),
            folder.joinpath(*packages, f"{last}.py"),
        ):
            if os.path.isfile(path):
                return path.absolute()
    return None


def _is_library_folder(folder: Path) -> bool:
    is_installed = not {"site-packages", "dist-packages"}.isdisjoint(folder.parts)
    return is_installed or folder.is_relative_to(sysconfig.get_path("stdlib"))
