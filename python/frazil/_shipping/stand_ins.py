"""Turns shapes into objects, which the compiler looks at as it would those of a running program.

The user's functions are made from their code, and are never called.
"""

import collections
import contextlib
import enum
import functools
import gc
import itertools
import operator
import sys
from collections.abc import Callable, Iterable, Iterator
from types import CellType, FunctionType, MethodType, ModuleType
from typing import Any

from frazil import _engine
from frazil._shipping import definitions, leaves
from frazil._shipping.program import Module
from frazil._shipping.shapes import LONGEST_RECORD, UNBOUND, Shape, Slots, Type, Types, reachable

_CONTAINERS: dict[str, type] = {"list": list, "dict": dict, "set": set, "deque": collections.deque}


class OneOf(tuple[object, ...]):
    """Stands for any of its items. The class itself, as an item, stands for an unbound variable."""

    __slots__ = ()
    # The compiler would not look inside an instance of an installed package's class.
    __module__ = "<stand-ins>"


class StandIns:
    def __init__(self, modules: dict[str, Module], absent: Iterable[str], roots: Iterable[Types]) -> None:
        """`absent` names the user's modules that are no part of the build, and must not be imported."""
        roots = list(roots)
        shapes = reachable(roots)
        self._sources = modules
        self._modules = {name: ModuleType(name) for name in modules}
        self._made: dict[Type, list[Any]] = {f"module:{name}": [leaves.OPAQUE] for name in absent}
        self._made[UNBOUND] = [OneOf]
        self._fills: collections.deque[Callable[[], object]] = collections.deque()
        for module in modules.values():
            _engine.register_source(str(module.path), module.text)
        # Libraries are imported while `sys.modules` is still as they expect it.
        for types in itertools.chain(roots, *(shape.slots.values() for shape in shapes)):
            self.examples(Types(kind for kind in types if isinstance(kind, str)))
        with self.as_program(Slots()):
            self._make_all(shapes)

    def _make_all(self, shapes: list[Shape]) -> None:
        self.examples(Types(shape for shape in shapes if shape.kind != "iterator"))
        while self._fills:
            self._fills.popleft()()
        # Until now no class has had a method, so filling a set could not call a `__hash__`.
        classes = [(cls, shape) for shape in shapes if shape.kind == "class" for cls in self._made[shape]]
        added = [
            (cls, definitions.class_attributes(cls, shape, self.example))
            for cls, shape in classes
            if isinstance(cls, type)
        ]
        for cls, attributes in added:
            for name, value in attributes.items():
                with contextlib.suppress(TypeError, AttributeError):
                    type.__setattr__(cls, name, value)

    @contextlib.contextmanager
    def as_program(self, variables: Slots) -> Iterator[None]:
        """Meanwhile the program's modules are in `sys.modules`, and hold these variables."""
        displaced = {name: sys.modules[name] for name in self._modules if name in sys.modules}
        for name, module in self._modules.items():
            namespace = vars(module)
            namespace.clear()
            namespace.update(__name__=name, __file__=str(self._sources[name].path), __spec__=None)
            namespace.update(
                self.variables(variables.under(f"{name}:")), __builtins__=sys.modules["builtins"]
            )
        sys.modules.update(self._modules)
        try:
            yield
        finally:
            for name in self._modules:
                del sys.modules[name]
            sys.modules.update(displaced)

    def namespace(self, module: str) -> dict[str, object]:
        return vars(self._modules[module])

    def variables(self, slots: dict[str, Types]) -> dict[str, object]:
        return {name: self.example(types) for name, types in slots.items() if set(types) - {UNBOUND}}

    def example(self, types: Types) -> Any:
        examples = self.examples(types)
        return examples[0] if len(examples) == 1 else OneOf(examples)

    def examples(self, types: Types) -> list[Any]:
        return [example for kind in types for example in self._examples_of(kind)]

    def _examples_of(self, kind: Type) -> list[Any]:
        if isinstance(kind, Shape) and kind.kind == "iterator":
            # The compiler takes an iterator apart only if nothing else holds it.
            return self._iterators(kind)
        if kind not in self._made:
            if isinstance(kind, str):
                self._made[kind] = [leaves.example(kind, self._modules)]
            else:
                # A shape that cannot be made, or that is inside itself with no container between, is opaque.
                self._made[kind] = [leaves.OPAQUE]
                with contextlib.suppress(AttributeError, LookupError, TypeError, ValueError):
                    self._made[kind] = self._make(kind)
        return self._made[kind]

    def _later(self, fill: Callable[..., object], *arguments: object) -> None:
        def attempt() -> None:
            # What is left out makes the region's entry fail, and so costs only speed.
            with contextlib.suppress(AttributeError, TypeError):
                fill(*arguments)

        self._fills.append(attempt)

    def _make(self, shape: Shape) -> list[Any]:
        slots, example = shape.slots, self.example
        positional = slots.under("[").values()
        match shape.kind:
            case "list" | "dict" | "set" | "deque":
                cls = example(slots["class"]) if "class" in slots else _CONTAINERS[shape.kind]
                container = definitions.builtin_base(cls).__new__(cls)
                self._later(self._fill_dict if shape.kind == "dict" else self._fill_items, container, slots)
                return [container]
            case "frozenset":
                return [frozenset(self.examples(slots["items"]))]
            case "tuple":
                is_long = shape.details["length"] is None
                items = [slots["items"]] * (LONGEST_RECORD + 1) if is_long else positional
                return [
                    tuple.__new__(example(slots["class"]) if "class" in slots else tuple, map(example, items))
                ]
            case "cell":
                return self._cells(slots["contents"])
            case "sentinel":
                return [object()]
            case "class":
                return [definitions.make_class(shape, example)]
            case "instance":
                return self._instances(slots)
            case "function":
                return self._functions(shape)
            case "method":
                pairs = itertools.product(self.examples(slots["func"]), self.examples(slots["self"]))
                return list(itertools.starmap(MethodType, pairs))
            case "builtin method":
                name = shape.details["of"].rpartition(".")[2]
                return [getattr(receiver, name) for receiver in self.examples(slots["self"])]
            case "partial":
                keywords = {name: example(types) for name, types in slots.under("keyword ").items()}
                functions = self.examples(slots["func"])
                return [
                    functools.partial(function, *map(example, positional), **keywords)
                    for function in functions
                ]
            case "cached":
                return [self._cached(function, slots["results"]) for function in self.examples(slots["func"])]
            case "property":
                return [property(example(slots["fget"]), example(slots["fset"]))]
            case "staticmethod":
                return list(map(staticmethod, self.examples(slots["func"])))
            case "classmethod":
                return list(map(classmethod, self.examples(slots["func"])))
            case "slice":
                return [slice(*(example(slots[name]) for name in ("start", "stop", "step")))]
            case "itemgetter" | "attrgetter":
                return [getattr(operator, shape.kind)(*shape.details["keys"])]
            case "view":
                return list(map(vars(dict)[shape.details["of"]], self.examples(slots["dict"])))
        return [leaves.OPAQUE]

    def _fill_items(self, container: Any, slots: Slots) -> None:
        if isinstance(container, set):
            container.update(self.examples(slots["items"]))
        elif slots["items"]:
            # Any literal index may be asked for.
            items = slots.under("[").values() or [slots["items"]] * LONGEST_RECORD
            base = definitions.builtin_base(type(container))
            base.extend(container, map(self.example, items))

    def _fill_dict(self, container: Any, slots: Slots) -> None:
        base = definitions.builtin_base(type(container))
        if slots["factory"]:
            base.default_factory.__set__(container, self.example(slots["factory"]))
        for key, types in slots.under("key ").items():
            base.__setitem__(container, key, self.example(types))
        if slots["keys"]:
            base.__setitem__(container, self.example(slots["keys"]), self.example(slots["values"]))

    def _cells(self, contents: Types) -> list[CellType]:
        cell = CellType()
        if set(contents) - {UNBOUND}:
            self._later(lambda: setattr(cell, "cell_contents", self.example(contents)))
        return [cell]

    def _instances(self, slots: Slots) -> list[object]:
        """One with every attribute, and one without those that may be missing."""
        cls, attributes = self.example(slots["class"]), slots.under(".")
        if isinstance(cls, enum.EnumType):
            members = list(vars(cls)["_member_map_"].values())
            for member in members:
                self._later(
                    self._fill_instance,
                    member,
                    {n: t for n, t in attributes.items() if n not in vars(member)},
                )
            return members
        required = {name: types for name, types in attributes.items() if UNBOUND not in set(types)}
        layouts = [attributes] if len(required) == len(attributes) else [attributes, required]
        instances = [definitions.builtin_base(cls).__new__(cls) for _ in layouts]
        for instance, layout in zip(instances, layouts, strict=True):
            self._later(self._fill_instance, instance, layout)
        return instances

    def _fill_instance(self, instance: object, attributes: dict[str, Types]) -> None:
        for name, types in attributes.items():
            if bound := Types(kind for kind in types if kind != UNBOUND):
                object.__setattr__(instance, name, self.example(bound))

    def _functions(self, shape: Shape) -> list[FunctionType]:
        details = shape.details
        code = self._sources[details["module"]].code_at(
            details["qualname"], details["line"], details["column"]
        )
        cells = [self.examples(shape.slots[f"cell {name}"]) or [CellType()] for name in code.co_freevars]
        functions = []
        for index in range(1 if shape.name else max(map(len, cells), default=1)):
            closure = tuple(choices[index % len(choices)] for choices in cells)
            functions.append(FunctionType(code, self.namespace(details["module"]), closure=closure))
            self._later(self._fill_function, functions[-1], shape.slots)
        return functions

    def _fill_function(self, function: FunctionType, slots: Slots) -> None:
        function.__defaults__ = tuple(map(self.example, slots.under("default ").values())) or None
        keywords = slots.under("keyword ")
        function.__kwdefaults__ = {name: self.example(types) for name, types in keywords.items()} or None

    def _cached(self, function: Any, results: Types) -> object:
        wrapper = functools.cache(function)
        own = next(
            held for held in gc.get_referents(wrapper) if type(held) is dict and held is not vars(wrapper)
        )
        for shape in results:
            if isinstance(shape, Shape):
                self._later(self._fill_dict, own, shape.slots)
        return wrapper

    def _iterators(self, shape: Shape) -> list[Any]:
        how, parts = shape.details["how"], list(shape.slots.under("[").values())
        if how == "range":
            return [iter(range(1))]
        if how in ("enumerate", "zip"):
            return [
                (enumerate if how == "enumerate" else zip)(*(self._iterator_among(types) for types in parts))
            ]
        return [_iterate(how, container) for container in self.examples(parts[0])]

    def _iterator_among(self, types: Types) -> Any:
        first = self.examples(types)[0]
        return _opaque_iterator() if first is leaves.OPAQUE else first


def _iterate(how: str, container: Any) -> object:
    """Passes over the methods of a class of the user's."""
    base = definitions.builtin_base(type(container))
    if container is leaves.OPAQUE:
        return container
    if how == "reversed":
        return (
            list.__reversed__(container)
            if base is list
            else reversed(base.__getitem__(container, slice(None)))
        )
    return base.__iter__(container) if how == "iter" else iter(getattr(base, how)(container))


def _opaque_iterator() -> Iterator[object]:
    yield from ()
