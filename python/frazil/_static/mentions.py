"""What a program's text says about attributes, whether or not that code is reached."""

from __future__ import annotations

import ast
import sys

from frazil._shipping.program import Program

# These give an object attributes whose names are not written out.
_REFLECTION = frozenset({"__dict__", "__setattr__", "eval", "exec", "namespace", "setattr", "vars"})
# These do not give the user's objects attributes. Any other package might.
_HARMLESS = sys.stdlib_module_names | {"frazil", "matplotlib", "numpy", "pandas", "scipy"}


class Mentions:
    def __init__(self, program: Program) -> None:
        self.stores: dict[str, list[ast.Attribute]] = {}
        # The calls whose results are only looked into, as in `globals()[name]`.
        self.only_read: set[ast.AST] = set()
        self.probes_attributes = False
        self._words: set[str] = set()
        self._is_reflective = False
        known = _HARMLESS | {name.partition(".")[0] for name in program.modules}
        for module in program.modules.values():
            try:
                nodes = ast.walk(module.tree)
            except SyntaxError:
                continue
            self._is_reflective |= any(
                name.partition(".")[0] not in known for name in module.imported_names()
            )
            for node in nodes:
                self._add(node)
        self._is_reflective |= not _REFLECTION.isdisjoint(self._words)

    def _add(self, node: ast.AST) -> None:
        match node:
            case ast.Attribute(_, name, ast.Store()):
                self.stores.setdefault(name, []).append(node)
                self._words.add(name)
            case ast.Attribute(_, name) | ast.Name(name) if name in _REFLECTION:
                self._words.add(name)
            case ast.Name("hasattr" | "getattr"):
                self.probes_attributes = True
            case ast.Subscript(ast.Call() as call, _, ast.Load()) | ast.Attribute(ast.Call() as call, "get"):
                self.only_read.add(call)
            case ast.Constant(str(name)) | ast.keyword(str(name)):
                self._words |= {name, name.lstrip("-").replace("-", "_")}
            case ast.Call(
                ast.Attribute(_, "add_argument" | "add_subparsers" | "set_defaults"), flags, keywords
            ):
                names = [*flags, *(keyword.value for keyword in keywords if keyword.arg in ("dest", None))]
                self._is_reflective |= not all(isinstance(name, ast.Constant) for name in names)

    def may_be_added(self, name: str) -> bool:
        """Whether code that cannot be followed could give an object this attribute."""
        is_private = name.startswith("_") and not name.endswith("__")
        return self._is_reflective or name in self._words or is_private
