"""The first Python that a built executable runs. It imports nothing from the disk but the standard library.

The program's files seem to lie in the executable's folder, so `__file__` finds data that is kept beside it.
"""

import marshal
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from importlib._bootstrap import ModuleSpec, module_from_spec
    from importlib._bootstrap_external import ExtensionFileLoader, PathFinder, SourceFileLoader
    from types import CodeType, ModuleType, TracebackType
    from typing import Any, BinaryIO, NoReturn, TypedDict

    class Contents(TypedDict):
        cpu: str
        # By the module's name: its path and its marshalled code.
        frazil: dict[str, tuple[str, bytes]]
        # The text of each file of `frazil._library`, by its path.
        library: dict[str, str]
        # By the module's name: its path from the executable's folder, and its source.
        modules: dict[str, tuple[str, bytes]]
        # Installed modules that have compiled code, or that it calls.
        included: list[str]
        regions: dict[str, list[tuple[bytes, bytes]]]

else:
    from _frozen_importlib import ModuleSpec, module_from_spec
    from _frozen_importlib_external import ExtensionFileLoader, PathFinder, SourceFileLoader

    Contents = dict


def main(file: "BinaryIO", size: int, checksum: int, engine_size: int) -> "NoReturn":
    # `python -c` has put the working folder there.
    if not sys.flags.safe_path:
        del sys.path[0]
    import os
    from zlib import crc32

    with file:
        data = file.read(size)
        if os.fstat(file.fileno()).st_size - file.tell() != engine_size or crc32(data) != checksum:
            sys.exit(f"{file.name}: this file is truncated or damaged; copy it again")
        engine = _load_engine(file, engine_size)
    contents: Contents = marshal.loads(data)
    folder = os.path.dirname(os.path.realpath(file.name))
    finder = _Finder(engine, contents, folder, os.path.abspath(file.name))
    sys.meta_path.insert(sys.meta_path.index(PathFinder), finder)
    from frazil import _cli, _imports

    worker_command = _worker_command()
    if worker_command:
        os.environ.pop("FRAZIL_STATS", None)
    engine.start_built()
    if not dict(engine.instruction_sets())[contents["cpu"]]:
        warning = f"it was built for {contents['cpu']}, which this CPU lacks, so it runs in CPython"
        if not worker_command:
            print(f"{file.name}: {warning}", file=sys.stderr)
        contents["regions"] = {}
    for path, text in contents["library"].items():
        engine.register_source(path, text)

    if contents["included"]:
        _imports.install(contents["included"])
    if not sys.flags.safe_path:
        sys.path.insert(0, folder)
    sys.excepthook = finder.print_exception
    if worker_command:
        sys.argv[1:] = sys.argv[sys.argv.index(worker_command) + 1 :]
        engine.run_code(compile(worker_command, "<string>", "exec"), _cli.new_main_module())
    sys.argv[0] = file.name
    sys.orig_argv[:] = [sys.executable, *sys.argv]
    loader, namespace = finder.loader("__main__"), _cli.new_main_module()
    namespace.update(__file__=loader.path, __cached__=None, __loader__=loader)
    engine.run_code(loader.get_code("__main__"), namespace)
    raise AssertionError("the engine ends the process")


def _worker_command() -> str | None:
    """The code to run, if `multiprocessing` has started this file in place of Python."""
    commands = (code for flag, code in zip(sys.argv[1:], sys.argv[2:], strict=False) if flag == "-c")
    starts = ("from multiprocessing.", "import sys; from multiprocessing.")
    return next((code for code in commands if code.startswith(starts)), None)


def _file_in_memory(name: str) -> int:
    import os

    if hasattr(os, "memfd_create"):
        return os.memfd_create(name)
    # A CPython that was built against an old C library lacks it, as conda's do.
    import ctypes

    descriptor: int = ctypes.CDLL(None, use_errno=True).memfd_create(name.encode(), 0)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), "memfd_create failed")
    return descriptor


def _load_engine(file: "BinaryIO", size: int) -> "Any":
    """Load it from memory, since no folder is sure to be writable."""
    import os

    descriptor, start, copied = _file_in_memory("frazil-engine"), file.tell(), 0
    while copied < size:
        copied += os.sendfile(descriptor, file.fileno(), start + copied, size - copied)
    # The loader knows a library by its path, and this spelling is one that the program will not use.
    name, path = "frazil._engine", f"/proc/self/./fd/{descriptor}"
    loader = ExtensionFileLoader(name, path)
    engine = sys.modules[name] = module_from_spec(ModuleSpec(name, loader, origin=path))
    loader.exec_module(engine)
    engine.__file__ = path
    os.close(descriptor)
    return engine


class _Finder:
    def __init__(self, engine: "Any", contents: Contents, folder: str, executable: str) -> None:
        self._executable = executable
        self._engine = engine
        self._contents = contents
        self._folder = folder.rstrip("/")

    def find_spec(
        self, name: str, path: "Any" = None, target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        loader: SourceFileLoader
        if name in self._contents["frazil"]:
            loader = _CodeLoader(name, *self._contents["frazil"][name])
        elif name in self._contents["modules"]:
            loader = self.loader(name)
        elif name == "multiprocessing.spawn" and (standard := PathFinder.find_spec(name, path)):
            loader = _SpawnLoader(name, str(standard.origin), self._executable, self._run_main_in_worker)
        elif name in self._contents["regions"] and (installed := PathFinder.find_spec(name, path)):
            self._add_regions(name, installed.origin)
            return None
        elif any(module.startswith(f"{name}.") for module in self._contents["modules"]):
            return PathFinder.find_spec(name, path) or ModuleSpec(name, None, is_package=True)
        else:
            return None
        spec = ModuleSpec(name, loader, origin=loader.path)
        spec.has_location = True
        if loader.path.endswith("/__init__.py"):
            spec.submodule_search_locations = [loader.path.removesuffix("/__init__.py")]
        return spec

    def loader(self, name: str) -> "_SourceLoader":
        path, source = self._contents["modules"][name]
        loader = _SourceLoader(name, f"{self._folder}/{path}", source, self._engine)
        self._add_regions(name, loader.path)
        return loader

    def _run_main_in_worker(self, path: str) -> None:
        """Takes the place of the function in `multiprocessing.spawn` that reads the main file."""
        if getattr(sys.modules["__main__"], "__file__", None) == path:
            return
        loader, module = self.loader("__main__"), type(sys)("__mp_main__")
        vars(module).update(__file__=loader.path, __loader__=loader, __package__="")
        sys.modules["__main__"] = sys.modules["__mp_main__"] = module
        exec(loader.get_code("__main__"), vars(module))

    def _add_regions(self, name: str, path: str | None) -> None:
        self._engine.add_shipped(path, self._contents["regions"].pop(name, []))

    def print_exception(
        self, kind: type[BaseException], error: BaseException, traceback: "TracebackType | None"
    ) -> None:
        """CPython's own hook would look for the lines of source on the disk."""
        import linecache
        from importlib.util import decode_source
        from traceback import print_exception

        for path, source in self._contents["modules"].values():
            path, lines = f"{self._folder}/{path}", decode_source(source).split("\n")
            linecache.cache[path] = (len(source), None, [f"{line}\n" for line in lines], path)
        print_exception(kind, error, traceback)


class _SpawnLoader(SourceFileLoader):
    """A plain Python would not find the program's modules, so new workers start from the executable."""

    def __init__(self, name: str, path: str, executable: str, run_main: "Callable[[str], None]") -> None:
        super().__init__(name, path)
        self._executable = executable
        self._run_main = run_main

    def exec_module(self, module: "Any") -> None:
        super().exec_module(module)
        module.set_executable(self._executable)
        module._fixup_main_from_path = self._run_main


class _CodeLoader(SourceFileLoader):
    def __init__(self, name: str, path: str, code: bytes) -> None:
        super().__init__(name, path)
        self._code = code

    def get_code(self, name: str) -> "CodeType":
        code: CodeType = marshal.loads(self._code)
        return code


class _SourceLoader(SourceFileLoader):
    def __init__(self, name: str, path: str, source: bytes, engine: "Any") -> None:
        super().__init__(name, path)
        self._source = source
        self._engine = engine

    def get_data(self, path: str) -> bytes:
        return self._source if path == self.path else super().get_data(path)

    def get_code(self, name: str) -> "CodeType":
        code, warns = self._engine.load_module(name, self.path, self._source)
        # Errors and warnings are CPython's to report.
        plain = self.source_to_code(self._source, self.path) if code is None or warns else code
        chosen: CodeType = code or plain
        return chosen
