"""Writes what an inference has found as a profile, for a build to compile.

A build may guess, since a wrong guess costs only speed: the unknown is left out of a union.
"""

from __future__ import annotations

import ast
import csv
import importlib
import random
import re
import sys
import tempfile
from collections import defaultdict
from types import CodeType

from frazil import _engine
from frazil._shipping import leaves
from frazil._shipping.describing import Describer
from frazil._shipping.profile import Profile, Region, Site
from frazil._shipping.program import Module
from frazil._shipping.shapes import ITERATOR, OBJECT, UNBOUND, Shape, Slots, Type, Types
from frazil._static import export_classes, values
from frazil._static.frames import Analysis, Entry, Frame, Variables, cell_in, join_variables
from frazil._static.values import (
    UNKNOWN,
    Array,
    Atom,
    Class,
    Container,
    Function,
    Instance,
    Library,
    Method,
    Plain,
    Tuple,
    UserModule,
    Value,
    Wrapper,
    general,
    join,
)

_IMPORTED = sys.stdlib_module_names - {"antigravity", "idlelib", "this"} | {"frazil", "numpy"}
_SCALARS = (bool, float, complex, str, bytes, bytearray, range)
# What a wholly unknown value is taken for. A scalar would not pass for an `object`.
_LIKELY = (OBJECT, "None", "int", "float", "str")
_VIEWS = ("keys", "values", "items")


class Exporter:
    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self._types: dict[object, Type] = {}

    def profile(self, entries: list[Entry]) -> Profile:
        """It has a region for each of the entries' nodes, in their order."""
        profile, by_node = Profile(), defaultdict(list)
        for entry in entries:
            by_node[entry.node].append(entry)
        profile.regions = [self.region(group) for group in by_node.values()]
        for name, frame in self.analysis.modules.items():
            self._add_results(profile, name, frame.module)
        return profile

    def region(self, entries: list[Entry]) -> Region:
        """For one site, in any number of frames."""
        frame, node = entries[0].frame, entries[0].node
        column = None if isinstance(node, ast.FunctionDef) else node.col_offset
        region = Region(Site(frame.module.name, node.lineno, frame.name, column))
        variables: Variables | None = None
        iterated = values.NEVER
        for entry in entries:
            variables, iterated = join_variables(variables, entry.variables), join(iterated, entry.iterated)
            if entry.frame.function:
                self._add_cells(region.inputs, entry.frame)
        if frame.function:
            region.inputs.update(
                {frame.mangled(name): self.types(value) for name, value in (variables or {}).items()}
            )
            region.options |= (
                {"fastmath"} if values.literal((frame.function.jit or {}).get("fastmath", ())) else set()
            )
        if iterated:
            region.inputs[ITERATOR] = self._iterators(iterated)
        for name, module in self.analysis.modules.items():
            at_start = variables if module is frame else entries[0].modules.get(name)
            self._add_globals(region.globals, module, at_start or {}, is_exact=module is frame)
        return region

    def _add_globals(self, slots: Slots, module: Frame, at_start: Variables, *, is_exact: bool) -> None:
        for name, cell in module.cells.items():
            value = at_start.get(name, (values.UNBOUND,))
            if name in module.volatile or not is_exact:
                value = join(cell.value, (atom for atom in value if atom is values.UNBOUND))
            if not (name.startswith("__") and name.endswith("__")):
                slots[f"{module.module.name}:{name}"] = self.types(value)

    def _add_cells(self, slots: Slots, frame: Frame) -> None:
        code = _code_of(frame.module, frame.node)
        for name in (*code.co_cellvars, *code.co_freevars):
            slots[f"cell {name}"].add(self._cell(frame, name))

    def _cell(self, frame: Frame, name: str) -> Type:
        while frame.outer and not (
            (frame.function and name in frame.names.local) or name in frame.comprehension_cells
        ):
            if name == "__class__" and frame.cls:
                return self._holding("cell", (frame.cls, name), contents=(frame.cls,))
            frame = frame.outer
        cell = frame.comprehension_cells.get(name) or cell_in(frame.cells, name)
        is_late = name not in frame.parameters
        return self._holding("cell", cell, contents=(*cell.value, *[values.UNBOUND] * is_late))

    def _add_results(self, profile: Profile, name: str, module: Module) -> None:
        """The compiler's operations mostly have the positions of their expressions."""
        by_span, by_end = {}, {}
        callees = {node.func for node in ast.walk(module.tree) if isinstance(node, ast.Call)}
        for (owner, node, kind), value in self.analysis.results.items():
            is_telling = value and (value != values.ANY or node not in callees)
            if owner == name and isinstance(node, ast.expr | ast.stmt) and is_telling:
                end = f"{node.end_lineno}:{node.end_col_offset} {kind}"
                by_span[f"{node.lineno}:{node.col_offset}-{end}"] = by_end[end] = value
                if isinstance(node, ast.For):
                    by_end[f"{node.iter.end_lineno}:{node.iter.end_col_offset} {kind}"] = value
        for operation, _ in _engine.operations(module.text):
            if found := by_span.get(operation) or by_end.get(operation.partition("-")[2]):
                profile.operation(name, operation).results.update(self.types(found))

    def types(self, value: Value) -> Types:
        known = [atom for atom in value if atom is not UNKNOWN]
        guesses = _LIKELY if len(known) < len(value) and set(known) <= {values.UNBOUND} else ()
        return Types([*map(self._type, known), *guesses])

    def _type(self, atom: Atom) -> Type:
        match atom:
            case _ if atom is values.UNBOUND:
                return UNBOUND
            case Plain():
                return self._plain(atom)
            case Array(str(dtype), tuple(shape), order):
                return f"ndarray:{dtype}:{len(shape)}:{order}" if shape else f"numpy:{dtype}"
            case Tuple(fields, cls):
                parts = {f"[{index}]": part for index, part in enumerate(fields)} | (
                    {"class": (cls,)} if cls else {}
                )
                return self._holding("tuple", general((atom,)), {"length": len(fields)}, **parts)
            case Container():
                return self._container(atom)
            case Function():
                return self._function(atom)
            case Class():
                return export_classes.class_type(self, atom)
            case Instance(cls):
                return export_classes.instance_type(self, cls)
            case Method(str(name), receiver):
                return self._holding("builtin method", atom, {"of": name}, self=(receiver,))
            case Method(Atom() as function, receiver):
                return self._holding("method", atom, func=(function,), self=(receiver,))
            case Wrapper("property", getter, setter):
                return self._holding(
                    "property", atom, fget=(getter,), fset=(setter,) if setter else values.NONE
                )
            case Wrapper("cached", function):
                return self._cached(atom, function)
            case Wrapper(kind, function):
                return self._holding(kind, atom, func=(function,))
            case UserModule(name) if name in self.analysis.modules:
                return f"module:{name}"
            case Library(name):
                return self.library_type(name)
        return OBJECT

    def shape(
        self, identity: object, kind: str, name: str | None = None, **details: object
    ) -> tuple[Shape, bool]:
        """Also say whether it is new, and so has to be filled."""
        is_new = identity not in self._types
        shape = self._types.setdefault(identity, Shape(kind, name, **details))
        assert isinstance(shape, Shape)
        return shape, is_new

    def _holding(
        self, kind: str, identity: object, details: dict[str, object] | None = None, /, **parts: Value
    ) -> Shape:
        shape, is_new = self.shape(identity, kind)
        if is_new:
            shape.details = details or {}
            shape.slots.update({name: self.types(value) for name, value in parts.items()})
        return shape

    def _plain(self, atom: Plain) -> Type:
        if atom.cls is int:
            return leaves.scalar_name(atom.literal or 0) or OBJECT
        if atom.cls is random.Random:
            shape = self._holding("instance", atom.cls, **{".gauss_next": (*values.NONE, *values.FLOAT)})
            shape.slots["class"].add("import:random:Random")
            return shape
        if atom.cls is csv.DictReader:
            return self._example_type(atom.cls, *_dict_readers())
        if atom.cls is re.Pattern and atom.literal is not None:
            return f"pattern:{atom.literal}"
        names = {cls: cls.__name__ for cls in _SCALARS} | {
            type(None): "None",
            tempfile.TemporaryDirectory: "watched",
        }
        return names.get(atom.cls, OBJECT)

    def _container(self, atom: Container) -> Type:
        if atom.typecode:
            return f"array:{atom.typecode}"
        if atom.how in _VIEWS:
            return self._holding("view", atom, {"of": atom.how}, dict=atom.sources[0].value)
        if atom.base is object:
            return OBJECT
        is_dict, items = issubclass(atom.base, dict), atom.items.value
        if items == values.ANY and (is_dict or atom.base in (set, frozenset)):
            # One key that stays in CPython would keep the whole table there.
            items = (*values.INT, *values.STR)
        parts = {"keys": items, "values": atom.values.value} if is_dict else {"items": items}
        if atom.cls or (is_dict and atom.base is not dict):
            parts["class"] = (atom.cls or Library(f"collections.{atom.base.__name__}"),)
        if atom.factory.value:
            parts["factory"] = atom.factory.value
        return self._holding("dict" if is_dict else atom.base.__name__, atom, {"length": None}, **parts)

    def _function(self, function: Function) -> Type:
        node, module = function.node, function.outer.module
        code = _code_of(module, node)
        is_closure = isinstance(node, ast.Lambda) or bool(set(code.co_freevars) - {"__class__"})
        shape, is_new = self.shape(
            function if is_closure else node, "function", None if is_closure else code.co_qualname
        )
        if is_new:
            shape.details = {
                "module": module.name,
                "qualname": code.co_qualname,
                "line": node.lineno,
                "column": node.col_offset,
            }
            keyword_only = {parameter.arg for parameter in node.args.kwonlyargs}
            for name, cell in function.defaults.items():
                shape.slots[f"{'keyword' if name in keyword_only else 'default'} {name}"] = self.types(
                    cell.value
                )
            for name in code.co_freevars:
                shape.slots[f"cell {name}"].add(self._cell(function.outer, name))
        return shape

    def _cached(self, wrapper: Wrapper, function: Function) -> Type:
        results = Container(dict)
        for frame in function.frames.values():
            key = tuple(cell.value for cell in frame.parameters.values())
            # A lone integer or string is its own key.
            is_bare = len(key) == 1 and set(general(key[0])) <= {*values.INT, *values.STR}
            results.items.value = join(results.items.value, key[0] if is_bare else (Tuple(key),))
            results.values.value = join(results.values.value, frame.result.value)
        return self._holding("cached", wrapper, func=(function,), results=(results,))

    def library_type(self, name: str) -> Type:
        return self._example_type(name, _import(name))

    def _example_type(self, identity: object, *examples: object) -> Type:
        """The examples are of one class."""
        if identity not in self._types:
            describer = Describer()
            for example in examples:
                self._types[identity] = describer.add(Types(), example)
            describer.finish()
        return self._types[identity]

    def _iterators(self, iterated: Value) -> Types:
        return Types(self._iterator(atom) for atom in iterated if atom is not UNKNOWN or len(iterated) == 1)

    def _iterator(self, atom: Atom) -> Type:
        how, sources = "iter", [self.types((atom,))]
        match atom:
            case Plain(cls) if cls is range:
                how, sources = "range", []
            case Container(how="enumerate" | "zip"):
                how, sources = atom.how, [self._iterators(cell.value) for cell in atom.sources.values()]
            case Container(how="reversed") if general(atom.sources[0].value) == (Plain(range),):
                how, sources = "range", []
            case Container(how="keys" | "values" | "items" | "reversed"):
                how, sources = atom.how.replace("keys", "iter"), [self.types(atom.sources[0].value)]
            case Instance() | Class() | values.Marker() | Plain(csv.DictReader):
                return OBJECT
        if not all(sources):
            return OBJECT
        shape = Shape("iterator", how=how)
        shape.slots.update({f"[{index}]": source for index, source in enumerate(sources)})
        return shape


def _code_of(module: Module, node: ast.AST) -> CodeType:
    assert isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda)
    return module.code_at(getattr(node, "name", "<lambda>"), node.lineno, node.col_offset)


def _import(name: str) -> object:
    package, *parts = name.split(".")
    try:
        found = importlib.import_module(package) if package in _IMPORTED else None
        for index, part in enumerate(parts if found else []):
            found = getattr(found, part, None) or importlib.import_module(
                ".".join([package, *parts[: index + 1]])
            )
    except ImportError:
        found = None
    return leaves.OPAQUE if found is None else found


def _dict_readers() -> list[object]:
    """Before and after the first row."""
    new, started = csv.DictReader([]), csv.DictReader(["name", "value"])
    next(started)
    return [new, started]
