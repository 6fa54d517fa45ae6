"""The part of `export` that describes classes, in the terms of `frazil._shipping.definitions`."""

from __future__ import annotations

import ast
import enum
from typing import TYPE_CHECKING

from frazil._shipping.definitions import DATACLASS_OPTIONS
from frazil._shipping.shapes import OBJECT, UNBOUND, Shape, Type, Types
from frazil._static.values import Class, Decorator, Function, Library, Wrapper

if TYPE_CHECKING:
    from frazil._static.export import Exporter


def class_type(exporter: Exporter, cls: Class) -> Type:
    if cls is exporter.analysis.namespace:
        return "import:argparse:Namespace"
    if cls.is_obscure or cls.is_foreign:
        return OBJECT
    shape, is_new = exporter.shape(cls, "class", cls.qualname, module=cls.module, qualname=cls.qualname)
    if is_new:
        _add_details(shape, cls)
        _add_parts(exporter, shape, cls)
    return shape


def _add_details(shape: Shape, cls: Class) -> None:
    details, options = shape.details, cls.dataclass_options
    for key, name in (("slots", "__slots__"), ("match_args", "__match_args__")):
        if (names := _written_names(cls, name)) is not None:
            details[key] = names
    if _is_abstract(cls):
        details["abstract"] = True
    if cls.is_named_tuple:
        details["named tuple"] = list(cls.fields)
    if options is not None:
        details["dataclass"] = {name: options[name] for name in DATACLASS_OPTIONS}
        details["fields"] = {name: {"kind": "field", **field.options} for name, field in cls.fields.items()}
        positional = [
            name
            for name, field in cls.fields.items()
            if field.options.get("init", True) and not field.options["kw_only"]
        ]
        details.setdefault("match_args", positional)
        if options.get("slots"):
            inherited = {name for ancestor in cls.lineage()[1:] for name in ancestor.fields}
            details["slots"] = [name for name in cls.fields if name not in inherited]


def _add_parts(exporter: Exporter, shape: Shape, cls: Class) -> None:
    slots = shape.slots
    metaclasses = [type(ancestor) for ancestor in cls.ancestors if isinstance(ancestor, type)]
    metaclass = next((metaclass for metaclass in metaclasses if metaclass is not type), type)
    has_keywords = any(ancestor.node and ancestor.node.keywords for ancestor in cls.lineage())
    slots["metaclass"].add(
        exporter.library_type(
            "abc.ABCMeta" if has_keywords else f"{metaclass.__module__}.{metaclass.__name__}"
        )
    )
    for index, base in enumerate(cls.bases or [Library("builtins.object")]):
        slots[f"base {index}"] = exporter.types((base,))
    for name, field in cls.fields.items():
        parts = {f"default {name}": field.default.value, f"factory {name}": field.factory.value}
        slots.update({slot: exporter.types(value) for slot, value in parts.items() if value})
    for name, cell in cls.members.items():
        slots[f"member {name}"] = exporter.types(cell.value)
    skipped = {"__slots__", "__match_args__", *cls.members, *shape.details.get("slots", [])}
    for name, cell in cls.attributes.items():
        value = (
            cls.fields[name].default.value
            if any(isinstance(atom, Decorator) for atom in cell.value) and name in cls.fields
            else cell.value
        )
        if value and name not in skipped and not (cls.is_named_tuple and name in cls.fields):
            slots[f".{name}"] = exporter.types(value)
            # The class's body did not set it.
            if name not in cls.written:
                slots[f".{name}"].add(UNBOUND)
    if "__eq__" in cls.attributes and "__hash__" not in cls.attributes and cls.dataclass_options is None:
        slots[".__hash__"] = Types(["None"])


def _written_names(cls: Class, attribute: str) -> list[str] | None:
    for statement in cls.node.body if cls.node else []:
        match statement:
            case ast.Assign([ast.Name(name)], value) if name == attribute:
                try:
                    names = ast.literal_eval(value)
                    return [names] if isinstance(names, str) else list(names)
                except (TypeError, ValueError):
                    return None
    return None


def _is_abstract(cls: Class) -> bool:
    attributes = {
        name: cell for ancestor in reversed(cls.lineage()) for name, cell in ancestor.attributes.items()
    }
    functions = (
        atom.function if isinstance(atom, Wrapper) else atom
        for cell in attributes.values()
        for atom in cell.value
    )
    return any(isinstance(function, Function) and function.is_abstract for function in functions)


def instance_type(exporter: Exporter, cls: Class) -> Type:
    if cls.is_obscure or cls.is_foreign or cls.derives_from(BaseException):
        return OBJECT
    shape, is_new = exporter.shape((cls, "instance"), "instance", f"instance {cls.qualname}")
    if is_new:
        shape.slots["class"].add(class_type(exporter, cls))
        for name, cell in cls.layout.items():
            if cell.value and not (cls.derives_from(enum.Enum) and name in ("name", "value")):
                shape.slots[f".{name}"] = exporter.types(cell.value)
                shape.slots[f".{name}"].update([] if name in cls.required else [UNBOUND])
    return shape
