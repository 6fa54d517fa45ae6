"""Writes a built executable.

In order, the file holds a shell script that finds CPython, the code of `launcher`, what that needs to know
(see `launcher.Contents`), and the engine.
"""

import marshal
import sys
import zlib
from pathlib import Path
from typing import Any, cast

import frazil
from frazil import _engine
from frazil._shipping.launcher import Contents
from frazil._shipping.output import replacing
from frazil._shipping.program import MAIN, Module, Program
from frazil._shipping.regions import Built

_PACKAGE = Path(frazil.__file__).parent
# These work only ahead of time.
_LEFT_OUT = ("_shipping", "_static")
_SCRIPT_BYTES = 1024
_SCRIPT = """\
#!/bin/sh
# Made by frazil {release}. It needs CPython {version}.
is_right='import sys; sys.implementation.cache_tag == "{tag}" or sys.exit({complaint})'
for python in python{version} python3 python; do
    command -v $python >/dev/null || continue
    [ $python = python{version} ] || $python -c "$is_right" 2>/dev/null || continue
    exec $python -c "$is_right"'
import marshal; file = open(sys.argv.pop(1), "rb"); file.seek({start})
exec(marshal.load(file), launcher := {{}}); launcher["main"](file, {sizes})' "$0" "$@"
done
echo "$0: this program needs CPython {version}, and there is none on PATH" >&2
exit 127
"""


def write(path: Path, program: Program, regions: dict[str, list[Built]], cpu: str) -> None:
    contents = marshal.dumps(cast(Any, _contents(program, regions, cpu)))
    engine = Path(_engine.__file__).read_bytes()
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    script = _SCRIPT.format(
        release=_engine.VERSION,
        version=version,
        tag=sys.implementation.cache_tag,
        complaint=f'"this program needs CPython {version}, which " + sys.executable + " is not"',
        start=_SCRIPT_BYTES,
        sizes=f"{len(contents)}, {zlib.crc32(contents)}, {len(engine)}",
    )
    assert len(script) <= _SCRIPT_BYTES
    with replacing(path, mode=0o777) as file:
        file.write(script.encode().ljust(_SCRIPT_BYTES, b"\n"))
        file.writelines([_own_code(_PACKAGE / "_shipping" / "launcher.py"), contents, engine])


def _contents(program: Program, regions: dict[str, list[Built]], cpu: str) -> Contents:
    files = [
        path
        for path in sorted(_PACKAGE.rglob("*.py"))
        if path.relative_to(_PACKAGE).parts[0] not in _LEFT_OUT
    ]
    own = [module for module in program.modules.values() if not module.is_installed]
    return {
        "cpu": cpu,
        "frazil": {_module_name(path): (_own_path(path), _own_code(path)) for path in files},
        "library": {_own_path(path): path.read_text("utf-8") for path in files if "_library" in path.parts},
        "modules": {module.name: (_relative_path(module), module.source) for module in own},
        "included": [name for name, module in program.modules.items() if module.is_installed],
        "regions": regions,
    }


def _relative_path(module: Module) -> str:
    if module.name == MAIN:
        return module.path.name
    return module.name.replace(".", "/") + ("/__init__.py" if module.is_package else ".py")


def _module_name(path: Path) -> str:
    return ".".join(path.relative_to(_PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")


def _own_path(path: Path) -> str:
    """A name for one of frazil's files that says nothing about the machine of the build."""
    return f"/built-in/{path.relative_to(_PACKAGE.parent)}"


def _own_code(path: Path) -> bytes:
    return marshal.dumps(compile(path.read_bytes(), _own_path(path), "exec", dont_inherit=True, optimize=0))
