"""Turns live objects into shapes. None of the user's code runs, and no value is kept."""

import functools
import gc
import operator
import types
from collections import deque
from collections.abc import Callable, Collection, Hashable, Iterable
from itertools import islice
from typing import Any

from frazil import _engine
from frazil._shipping import definitions, leaves
from frazil._shipping.shapes import LONGEST_RECORD, OBJECT, UNBOUND, Shape, Slots, Type, Types

# Further down, a container is described together with one above it, and a tuple is left out.
_DEEPEST = 8
# Once this many objects have been seen, only the first few items of each container are.
_BUDGET = 300_000
_FEW = 20
_MOST_NAMED_KEYS = 64
# More than the compiler tells apart.
_MOST_SENTINELS = 8
_CONTAINERS = (list, dict, set, frozenset, deque)
_CACHED = type(functools.cache(len))
_WRAPPERS: dict[int, tuple[str, tuple[str, ...]]] = {
    id(slice): ("slice", ("start", "stop", "step")),
    id(property): ("property", ("fget", "fset")),
    id(staticmethod): ("staticmethod", ("__func__",)),
    id(classmethod): ("classmethod", ("__func__",)),
    id(types.MethodType): ("method", ("__func__", "__self__")),
}

# The shapes that a value is inside, outermost first.
Trail = tuple[Shape, ...]


class Describer:
    def __init__(self) -> None:
        # The names of the program's modules, by their paths.
        self.modules: dict[str, str] = {}
        # The strings in their source. No other key of a dict is written down.
        self.literals: set[str] = set()
        # These three are by the object's address. They hold the object, so that the address stays its own.
        self._lasting: dict[int, tuple[object, Type]] = {}
        self._layouts: dict[int, Shape] = {}
        self._seen: dict[int, tuple[object, Type]] = {}
        self._names: dict[str, int] = {}
        self._waiting: deque[Callable[[], object]] = deque()

    def finish(self) -> None:
        """Look into all that has been added since the last time: one moment of the program."""
        while self._waiting:
            self._waiting.popleft()()
        self._seen.clear()

    def add(self, slot: Types, value: object, trail: Trail = ()) -> Type:
        kind = leaves.scalar_name(value) or self._describe(slot, value, trail)
        slot.add(kind)
        return kind

    def add_iterator(self, slot: Types, parts: Any) -> None:
        """`parts` is from the engine: a kind with the inner iterators or the container, or `None`."""
        if parts is None:
            return slot.add(OBJECT)
        how, inner = parts
        shape = _open(slot, "iterator", how=how, count=len(inner))
        slot.add(shape)
        for index, part in enumerate(inner):
            (self.add_iterator if how in ("enumerate", "zip") else self.add)(shape.slots[f"[{index}]"], part)

    def _describe(self, slot: Types, value: Any, trail: Trail) -> Type:
        if known := self._seen.get(id(value)):
            return known[1]
        cls = type(value)
        if layout := self._layouts.get(id(cls)):
            return self._visit(value, layout, self._fill_instance)
        if (
            cls is not list
            and cls is not tuple
            and (name := _engine.classify(value) or leaves.name_of(value))
        ):
            return name
        if cls is types.ModuleType:
            return f"module:{value.__name__}"
        if cls is object:
            return self._sentinel(value)
        if issubclass(cls, type):
            return self._class(value)
        if cls is types.FunctionType:
            return self._function(slot, value, trail)
        if cls is types.CellType or issubclass(cls, _CONTAINERS):
            return self._container(slot, value, trail)
        if len(trail) > _DEEPEST and not cls.__flags__ & definitions.HEAP_TYPE:
            return "None"
        return self._value(slot, value, trail) or self._instance(value)

    def _visit(self, value: object, shape: Shape, fill: Callable[..., None], trail: Trail = ()) -> Shape:
        self._seen[id(value)] = value, shape
        self._waiting.append(functools.partial(fill, value, shape, (*trail, shape)))
        return shape

    def _named(self, value: object, kind: str, name: str, **details: object) -> Shape:
        """The same shape at each moment, with a name that no other object has."""
        if id(value) not in self._lasting:
            name = f"{kind} {name}"
            count = self._names[name] = self._names.get(name, 0) + 1
            self._lasting[id(value)] = (
                value,
                Shape(kind, name if count == 1 else f"{name} {count}", **details),
            )
        shape = self._lasting[id(value)][1]
        assert isinstance(shape, Shape)
        return shape

    def _sentinel(self, value: object) -> Type:
        if id(value) not in self._lasting and self._names.get("sentinel object") == _MOST_SENTINELS:
            return next(shape for known, shape in self._lasting.values() if type(known) is object)
        return self._named(value, "sentinel", "object")

    def _class(self, cls: type) -> Type:
        module = vars(cls).get("__module__")
        if type(module) is not str or module not in self.modules.values():
            return leaves.import_name(cls) or OBJECT
        details = definitions.class_details(cls)
        return self._visit(
            cls, self._named(cls, "class", f"{module}.{cls.__qualname__}", **details), self._fill_class
        )

    def _fill_class(self, cls: type, shape: Shape, _: Trail) -> None:
        for name, value in definitions.class_parts(cls).items():
            self.add(shape.slots[name], value)

    def _function(self, slot: Types, function: types.FunctionType, trail: Trail) -> Type:
        code = function.__code__
        module, start = self.modules.get(code.co_filename), _engine.start_of(code)
        if module is None or start is None:
            return leaves.import_name(function) or OBJECT
        details = {"module": module, "qualname": code.co_qualname, "line": start[0], "column": start[1]}
        if code.co_name != "<lambda>" and set(code.co_freevars) <= {"__class__"}:
            shape = self._named(function, "function", f"{module}.{code.co_qualname}", **details)
            return self._visit(function, shape, self._fill_function)
        return self._visit(function, _open(slot, "function", trail, **details), self._fill_function, trail)

    def _fill_function(self, function: types.FunctionType, shape: Shape, trail: Trail) -> None:
        parts = {f"default {index}": value for index, value in enumerate(function.__defaults__ or ())}
        parts |= {f"keyword {name}": value for name, value in (function.__kwdefaults__ or {}).items()}
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        for name, value in (parts | {f"cell {name}": cell for name, cell in cells}).items():
            self.add(shape.slots[name], value, trail)

    def _container(self, slot: Types, value: object, trail: Trail) -> Type:
        cls = type(value)
        base = next(base for base in (*_CONTAINERS, types.CellType) if issubclass(cls, base))
        shape = self._open_derived(slot, base, cls, trail)
        fills: dict[type, Callable[..., None]] = {dict: self._fill_dict, types.CellType: self._fill_cell}
        fill = fills.get(base, self._fill_items)
        return self._visit(value, shape, fill, trail) if shape else OBJECT

    def _open_derived(
        self, slot: Types, base: type, cls: type, trail: Trail, **details: Hashable
    ) -> Shape | None:
        if cls is base:
            return _open(slot, base.__name__, trail, **details)
        described = self.add(Types(), cls)
        if described == OBJECT:
            return None
        shape = _open(slot, base.__name__, trail, derived=f"{cls.__module__}.{cls.__qualname__}", **details)
        shape.slots["class"].add(described)
        return shape

    def _fill_cell(self, cell: types.CellType, shape: Shape, trail: Trail) -> None:
        try:
            self.add(shape.slots["contents"], cell.cell_contents, trail)
        except ValueError:
            shape.slots["contents"].add(UNBOUND)

    def _fill_items(self, value: Any, shape: Shape, trail: Trail) -> None:
        base = definitions.builtin_base(type(value))
        items = list(base.__iter__(value))
        if shape.kind == "list" and items and _may_be_record(shape, len(items)):
            for index, item in enumerate(items):
                shape.slots[f"[{index}]"].add(self.add(shape.slots["items"], item, trail))
        else:
            self._add_all(shape.slots["items"], items, trail)

    def _fill_dict(self, value: dict[Any, Any], shape: Shape, trail: Trail) -> None:
        if factory := vars(definitions.builtin_base(type(value))).get("default_factory"):
            self.add(shape.slots["factory"], factory.__get__(value), trail)
        if dict.__len__(value) > _MOST_NAMED_KEYS:
            self._add_all(shape.slots["keys"], dict.keys(value), trail)
            self._add_all(shape.slots["values"], dict.values(value), trail)
            return
        for key, item in dict.items(value):
            kind = self.add(shape.slots["values"], item, trail)
            if type(key) is str and key in self.literals:
                shape.slots[f"key {key}"].add(kind)
            else:
                self.add(shape.slots["keys"], key, trail)

    def _add_all(self, slot: Types, items: Collection[Any], trail: Trail) -> None:
        chosen: Iterable[object] = items
        if len(items) > _FEW:
            first_of_each = dict(zip(map(id, map(type, items)), items, strict=True)).values()
            if all(map(leaves.scalar_name, first_of_each)):
                integers = [item for item in items if type(item) is int]
                chosen = (*first_of_each, *([min(integers), max(integers)] if integers else []))
            elif len(self._seen) > _BUDGET:
                chosen = (*islice(items, _FEW), *first_of_each)
        for item in chosen:
            self.add(slot, item, trail)

    def _value(self, slot: Types, value: Any, trail: Trail) -> "Type | None":
        """For what cannot change, and so needs no identity."""
        cls = type(value)
        parts: dict[str, object]
        if issubclass(cls, tuple):
            return self._tuple(slot, value, trail)
        if wrapper := _WRAPPERS.get(id(cls)):
            parts = {name.strip("_"): getattr(value, name) for name in wrapper[1]}
            # A method's function and receiver belong together.
            function = value.__func__ if cls is types.MethodType else None
            name = function.__qualname__ if type(function) is types.FunctionType else ""
            shape = _open(slot, wrapper[0], of=name) if name else _open(slot, wrapper[0])
        elif cls is types.BuiltinMethodType:
            parts, shape = {"self": value.__self__}, _open(slot, "builtin method", of=value.__qualname__)
        elif cls is functools.partial:
            parts = {"func": value.func} | {f"[{index}]": item for index, item in enumerate(value.args)}
            parts |= {f"keyword {name}": item for name, item in value.keywords.items()}
            shape = _open(slot, "partial", of=" ".join(parts))
        elif cls is _CACHED:
            results = next(
                held for held in gc.get_referents(value) if type(held) is dict and held is not vars(value)
            )
            parts, shape = {"func": value.__wrapped__, "results": results}, _open(slot, "cached")
        elif cls is operator.itemgetter or cls is operator.attrgetter:
            keys = value.__reduce__()[1]
            if not all(type(key) is int or key in self.literals for key in keys):
                return OBJECT
            parts, shape = {}, _open(slot, cls.__name__, keys=keys)
        elif cls.__name__ in ("dict_keys", "dict_values", "dict_items") and cls.__module__ == "builtins":
            parts, shape = {"dict": gc.get_referents(value)[0]}, _open(slot, "view", of=cls.__name__[5:])
        else:
            return None
        for name, part in parts.items():
            self.add(shape.slots[name], part, (*trail, shape))
        return shape

    def _tuple(self, slot: Types, value: tuple[object, ...], trail: Trail) -> Type:
        if len(trail) > _DEEPEST:
            return "None"
        items = list(tuple.__iter__(value))
        is_long = len(items) > LONGEST_RECORD
        shape = self._open_derived(slot, tuple, type(value), (), length=None if is_long else len(items))
        if shape is None:
            return OBJECT
        trail = (*trail, shape)
        if is_long:
            self._add_all(shape.slots["items"], items, trail)
        for index, item in enumerate(() if is_long else items):
            self.add(shape.slots[f"[{index}]"], item, trail)
        return shape

    def _instance(self, value: object) -> Type:
        cls = type(value)
        described = self.add(Types(), cls) if cls.__flags__ & definitions.HEAP_TYPE else OBJECT
        if described == OBJECT:
            return OBJECT
        name = (described.name or "").removeprefix("class ") if isinstance(described, Shape) else described
        layout = self._layouts[id(cls)] = Shape("instance", f"instance {name}")
        layout.slots["class"].add(described)
        layout.slots.update(Slots({f".{name}": Types() for name in definitions.attributes(value)}))
        return self._visit(value, layout, self._fill_instance)

    def _fill_instance(self, value: object, layout: Shape, _: Trail) -> None:
        self.add(Types(), type(value))
        attributes, slots = definitions.attributes(value), layout.slots
        for name, attribute in attributes.items():
            if f".{name}" not in slots:
                slots[f".{name}"].add(UNBOUND)
            self.add(slots[f".{name}"], attribute)
        if len(attributes) + 1 < len(slots):
            for name in slots.under(".").keys() - attributes.keys():
                slots[f".{name}"].add(UNBOUND)


def _open(slot: Types, kind: str, trail: Trail = (), **details: Hashable) -> Shape:
    """The shape that this slot has for such values."""
    sort = (kind, *details.items())
    if sort not in slot.open_shapes:
        outer = (shape for shape in trail if shape.kind == kind and details.items() <= shape.details.items())
        outer = (shape for shape in outer if ("derived" in shape.details) == ("derived" in details))
        recurring = next(outer, None) if len(trail) > _DEEPEST else None
        slot.open_shapes[sort] = recurring or Shape(kind, None, **details)
    return slot.open_shapes[sort]


def _may_be_record(shape: Shape, length: int) -> bool:
    """Whether all these lists have had one length, and a short one."""
    positions = shape.slots.under("[")
    is_record = length == len(positions) or (length <= LONGEST_RECORD and not shape.slots["items"])
    for name in () if is_record else positions:
        del shape.slots[f"[{name}"]
    return is_record
