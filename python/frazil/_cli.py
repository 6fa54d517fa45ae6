"""The ``frazil`` command: sets the interpreter up as ``python`` would, and starts the program."""

import builtins
import marshal
import os
import sys

from frazil import _engine, _imports

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

_PYC_HEADER_BYTES = 16


def main() -> "NoReturn":
    """Carry out the command in ``sys.argv``, and end the process."""
    # The interpreter put the launcher's folder there.
    if not sys.flags.safe_path:
        del sys.path[0]
    target, is_module, arguments, included = _engine.start(sys.argv[1:])
    if _engine.is_enabled():
        _imports.install(included)
    namespace = new_main_module()

    if is_module:
        sys.argv[:] = ["-m", *arguments]
        sys.orig_argv[:] = [sys.executable, "-m", target, *arguments]
        _put_first_on_path(os.getcwd())
        _run_module(target, alter_argv=True)

    sys.argv[:] = [target, *arguments]
    sys.orig_argv[:] = [sys.executable, *sys.argv]
    path = os.getcwd() if target in ("", ".") else os.path.join(os.getcwd(), target)
    if _engine.is_importable_from(path):
        sys.path.insert(0, path)
        _run_module("__main__", alter_argv=False)
    _put_first_on_path(os.path.dirname(os.path.realpath(path)))
    _run_script(path, namespace)


def new_main_module() -> dict[str, object]:
    module = type(sys)("__main__")
    if sys.version_info < (3, 14):
        module.__annotations__ = {}
    vars(module).update(__loader__=_imports.BuiltinImporter, __builtins__=builtins)
    sys.modules["__main__"] = module
    return vars(module)


def _put_first_on_path(folder: str) -> None:
    if not sys.flags.safe_path:
        sys.path.insert(0, folder)


def _run_module(name: str, *, alter_argv: bool) -> "NoReturn":
    import runpy

    # The function that `python -m` calls, so that tracebacks start with the same two frames.
    _engine.run_call(vars(runpy)["_run_module_as_main"], (name, alter_argv))


def _run_script(path: str, namespace: dict[str, object]) -> "NoReturn":
    try:
        with open(path, "rb") as file:
            source = file.read()
    except OSError as error:
        print(f"frazil: can't open file {path!r}: [Errno {error.errno}] {error.strerror}", file=sys.stderr)
        sys.exit(2)

    namespace.update(__file__=path, __cached__=None)
    if source.startswith(_imports.MAGIC_NUMBER):
        namespace["__loader__"] = _imports.SourcelessFileLoader("__main__", path)
        _engine.run_code(marshal.loads(source[_PYC_HEADER_BYTES:]), namespace)

    namespace["__loader__"] = _imports.SourceFileLoader("__main__", path)
    code, warns = _engine.load_module("__main__", path, source)
    if code is not None and warns:
        try:
            compile(source, path, "exec", dont_inherit=True)
        except SyntaxError:  # The warning was turned into an error.
            code = None
    if code is not None:
        _engine.run_code(code, namespace)
    if os.path.isfile(path):
        # CPython words some errors differently when it reads the file itself.
        _engine.run_file(path, namespace)
    _engine.run_call(exec, (source, namespace))
