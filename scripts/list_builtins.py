"""Writes docs/builtins.md, by asking the compiler what it makes of a call of each built-in.

    python scripts/list_builtins.py > docs/builtins.md

Arguments name the modules or types to list, where the default is all. Each function is tried under CPython on
simple values, and the first few calls that work go through inference. No C is compiled.
"""

import contextlib
import importlib
import io
import itertools
import sys
import tempfile
import textwrap
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from frazil import _engine

MODULES = [
    "builtins",
    "math",
    "cmath",
    "random",
    "itertools",
    "functools",
    "operator",
    "heapq",
    "bisect",
    "copy",
    "re",
    "struct",
]
# With a value of each.
TYPES = {
    "int": "(5)",
    "float": "(2.5)",
    "complex": "(2j)",
    "str": "'a b'",
    "bytes": "b'a b'",
    "bytearray": "bytearray(b'a b')",
    "list": "[1, 2]",
    "tuple": "(1, 2)",
    "dict": "{1: 2}",
    "set": "{1, 2}",
    "frozenset": "frozenset([1, 2])",
    "collections.deque": "collections.deque([1, 2])",
    "collections.OrderedDict": "collections.OrderedDict([(1, 2)])",
    "collections.Counter": "collections.Counter([1, 2])",
}
VALUES = [
    "1",
    "0.5",
    "[1, 2]",
    "'b'",
    "'big'",
    "b'a'",
    "{1, 2}",
    "{1: 2}",
    "(lambda *items: 1)",
    "int",
    "iter([1])",
]
# These do more than compute.
NOT_TRIED = [
    "breakpoint",
    "copyright",
    "credits",
    "eval",
    "exec",
    "exit",
    "help",
    "input",
    "license",
    "open",
    "quit",
]
# For each number of arguments.
CALLS_TRIED = 10
KINDS = ["native", "direct", "call out"]

INTRODUCTION = """\
# Built-ins, one by one

`scripts/list_builtins.py` writes this page from the compiler's answers on CPython {version}. A function
has the best kind that a call of it on simple values gets, so some of its forms may be slower.
`frazil explain` tells for yours.

| Kind | Meaning |
| --- | --- |
| native | it is compiled |
| direct | native code calls CPython's own C function, at about CPython's speed |
| call out | CPython runs the call. Some of these become direct once their results have been seen |
"""


def working_calls(function: str, count: int, namespace: dict[str, Any]) -> Iterator[str]:
    for arguments in itertools.product(VALUES, repeat=count):
        call = f"{function}({', '.join(arguments)})"
        try:
            with contextlib.redirect_stdout(io.StringIO()):
                is_lazy = hasattr(eval(call, namespace), "__next__")
        except Exception:
            continue
        yield f"next({call}, None)" if is_lazy else call


def functions_of(owner: str, namespace: dict[str, Any]) -> dict[str, str]:
    """An expression for each, by its name."""
    receiver = TYPES.get(owner, owner)
    value = eval(receiver, namespace)
    members = {name: getattr(value, name) for name in dir(value)}
    public = getattr(value, "__all__", members)

    def expression(name: str) -> str:
        # People call class methods and static methods through the class.
        is_of_instance = getattr(members[name], "__self__", None) is value
        return name if owner == "builtins" else f"{receiver if is_of_instance else owner}.{name}"

    return {
        name: expression(name)
        for name, member in members.items()
        if callable(member) and name in public and name[0].islower() and name not in NOT_TRIED
    }


def kinds_in(owner: str, folder: Path) -> dict[str, str]:
    namespace: dict[str, Any] = {
        module: importlib.import_module(module) for module in [*MODULES, "collections"]
    }
    probes = [
        (name, call)
        for name, function in functions_of(owner, namespace).items()
        for count in (1, 2, 0, 3)
        for call in itertools.islice(working_calls(function, count, namespace), CALLS_TRIED)
    ]
    path = folder / f"probes_of_{owner}.py"
    path.write_text(
        "".join(f"def probe{index}():\n    return {call}\n" for index, (_, call) in enumerate(probes))
    )
    namespace["__name__"] = "probes"
    exec(compile(path.read_text(), str(path), "exec"), namespace)
    kinds: dict[str, str] = {}
    for index, (name, _) in enumerate(probes):
        if kinds.get(name) != KINDS[0]:
            kind = _engine._testing.treatment_of(namespace[f"probe{index}"])
            kinds[name] = min(kind, kinds.get(name, kind), key=KINDS.index)
    return kinds


def section(owner: str, kinds: dict[str, str]) -> Iterator[str]:
    yield f"## `{owner}`\n"
    for kind in KINDS:
        if names := [f"`{name}`" for name in kinds if kinds[name] == kind]:
            yield textwrap.fill(f"- {kind.capitalize()}: {', '.join(names)}", 120, subsequent_indent="  ")


def main(owners: list[str]) -> None:
    if unknown := [owner for owner in owners if owner not in [*MODULES, *TYPES]]:
        sys.exit(f"error: {', '.join(unknown)} is not listed; there are {', '.join([*MODULES, *TYPES])}")
    warnings.simplefilter("ignore")
    print(INTRODUCTION.format(version="{}.{}".format(*sys.version_info)), end="")
    with tempfile.TemporaryDirectory() as folder:
        for owner in owners or [*MODULES, *TYPES]:
            print("", *section(owner, kinds_in(owner, Path(folder))), sep="\n")


if __name__ == "__main__":
    main(sys.argv[1:])
