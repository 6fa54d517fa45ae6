"""`frazil.transpile`: translates a function, compiles the result, and stands in for the function."""

import ast
import functools
import hashlib
import inspect
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from types import FunctionType, MethodType
from typing import Any, NamedTuple

from frazil import _binding, _engine, _live
from frazil._translate import TranslationError


class Compiler(NamedTuple):
    """A command, which is also the name of its Debian package."""

    command: str
    suffix: str
    flags: tuple[str, ...]


COMPILERS = {
    "cpp": Compiler("g++", ".cpp", ("-std=c++17",)),
    "fortran": Compiler("gfortran", ".f90", ("-ffree-line-length-none",)),
}
FLAGS = ("-O2", "-ffp-contract=off", "-fopenmp", "-fPIC", "-shared")
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def transpile(
    language: str, *, source: str | os.PathLike[str] | None = None
) -> Callable[[Callable[..., Any]], Any]:
    """Run a function as ``"fortran"`` or ``"cpp"``, with OpenMP on and arrays passed without a copy.

    The result's `source` attribute is the translation. With `source`, that is written to the file if there
    is none, and what the file holds is compiled.
    """
    if language not in COMPILERS:
        raise ValueError(f'frazil.transpile takes "fortran" or "cpp", not {language!r}')
    path = None if source is None else Path(source).absolute()
    return lambda function: Transpiled(_live.plain_function(function, "transpile"), language, path)


class Transpiled:
    """A function's stand-in. Types that annotations leave open come from the arguments of each call."""

    def __init__(self, function: FunctionType, language: str, path: Path | None) -> None:
        functools.update_wrapper(self, function, updated=())
        self.python_function = function
        self._language = language
        self._path = path
        self._signature = inspect.signature(function)
        self._variants: list[_binding.Variant] = []
        self._source: str | None = None
        is_annotated = all(it.annotation is not it.empty for it in self._signature.parameters.values())
        # What the function calls may be defined further down, and then it has to wait for its first call.
        if is_annotated and _live.module_text(function, _live.definition(function))[1]:
            try:
                self._add_variant(None)
            except TranslationError as error:
                if "cannot be inferred" not in str(error):
                    raise

    @property
    def source(self) -> str:
        """The code that was compiled last."""
        if self._source is None:
            self._add_variant(None)
        return self._source or ""

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __call__(self, *args: object, **kwargs: object) -> Any:
        bound = self._signature.bind(*args, **kwargs)
        bound.apply_defaults()
        arguments = bound.arguments
        types = [_binding.annotation_of(value) for value in arguments.values()]
        variant = next((it for it in self._variants if types in it.argument_types), None)
        if variant is None:
            variant = self._add_variant(types)
            variant.argument_types.append(types)
        return variant.call(arguments)

    def _add_variant(self, types: list[str] | None) -> _binding.Variant:
        function = self.python_function
        own = _live.definition(function)
        text, _ = _live.module_text(function, own if types is None else _with_type_comment(own, types))
        is_fortran = self._language == "fortran"
        code, module, exports, errors = _engine.translate_for_binding(
            function.__code__.co_filename, text, is_fortran
        )
        if errors:
            raise TranslationError(errors)
        export = next(_binding.Export(*it[1:]) for it in exports if it[0] == function.__name__)
        for variant in self._variants:
            # One file can serve only one set of types.
            if variant.export == export or self._path is not None:
                return variant
        wrapper = _binding.fortran_wrapper if is_fortran else _binding.cpp_wrapper
        export.check(is_fortran)
        if self._path is not None:
            if not self._path.exists():
                self._path.write_text(code, encoding="utf-8")
            code = self._path.read_text(encoding="utf-8-sig")
            module = next(iter(re.findall(r"(?im)^\s*module\s+(\w+)\s*(?:!.*)?$", code)[-1:]), module)
        library = _build(COMPILERS[self._language], code, wrapper(export, module), self._path)
        self._source = code
        self._variants.append(_binding.Variant(function.__name__, export, library, is_fortran))
        return self._variants[-1]


def _with_type_comment(definition: _live.Definition, types: list[str]) -> _live.Definition:
    """Gives the types of the parameters that have none. Annotations and earlier comments take precedence."""
    node = ast.parse(definition.text).body[0]
    assert isinstance(node, ast.FunctionDef)
    lines = definition.text.splitlines(keepends=True)
    first = node.body[0]
    if "# type:" in "".join(lines[: first.lineno - 1]):
        return definition
    head = lines[first.lineno - 1].encode()[: first.col_offset].decode()
    margin = head if head.isspace() else "    "
    comment = f"# type: ({', '.join(types)}) -> ...\n{margin}"
    lines[first.lineno - 1] = lines[first.lineno - 1].replace(head, head + comment, 1)
    return _live.Definition("".join(lines), definition.line - 1)


def _build(compiler: Compiler, code: str, wrapper: str, path: Path | None) -> Path:
    """Compiles a shared library, or finds it in the cache."""
    folders = _engine.cache_folders()
    if folders is None:
        raise OSError("frazil.transpile has no folder to write in: set FRAZIL_CACHE_DIR")
    libraries, scratch = folders
    command = [compiler.command, *compiler.flags, *FLAGS, *([f"-I{path.parent}"] if path else [])]
    library = libraries / f"{hashlib.sha256(repr((command, code, wrapper)).encode()).hexdigest()[:32]}.so"
    if library.exists():
        saved = library.read_bytes()
        if saved == _with_checksum(saved[:-_CHECKSUM_BYTES]):
            return library
    if shutil.which(compiler.command) is None:
        raise FileNotFoundError(
            f"frazil.transpile needs {compiler.command}, which is not on the PATH: "
            f"install Debian's package with `apt install {compiler.command}`"
        )
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        # The marker makes the compiler's messages name the user's file.
        quoted = re.sub(r'["\\]', r"\\\g<0>", str(path)).replace("\n", " ")
        marker = f'# 1 "{quoted}"\n' if path else ""
        Path(folder, f"unit{compiler.suffix}").write_text(f"{marker}{code}\n{wrapper}", encoding="utf-8")
        command += [f"unit{compiler.suffix}", "-o", "unit.so"]
        run = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        if run.returncode != 0:
            message = f"{compiler.command} could not compile {path or 'the translation'}:\n{run.stderr}"
            raise TranslationError([(message, None if path is None else str(path), None)])
        built = Path(folder, "unit.so")
        built.write_bytes(_with_checksum(built.read_bytes()))
        built.replace(library)
    return library


def _with_checksum(library: bytes) -> bytes:
    """A damaged library could crash the process that loaded it. The loader ignores what follows one."""
    return library + hashlib.sha256(library).digest()
