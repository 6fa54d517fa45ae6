"""The user's classes: what a profile says about one, and how to make a look-alike from that.

Dataclasses, named tuples and enums are made again by the standard library, so that their generated parts are
those of the Python at hand. A look-alike gets the user's methods last, so making it runs none of them.
"""

import collections
import dataclasses
import enum
import types
import typing
from collections.abc import Callable
from typing import Any

from frazil._shipping.shapes import Shape, Types

HEAP_TYPE = 1 << 9
_IMMUTABLE_TYPE = 1 << 8
_DESCRIPTORS = (types.MemberDescriptorType, types.GetSetDescriptorType)
_BOOKKEEPING = frozenset(
    {"__module__", "__doc__", "__annotations__", "__slots__", "__match_args__", "__abstractmethods__"}
    | {"__dataclass_fields__", "__dataclass_params__", "__orig_bases__", "__parameters__", "_abc_impl"}
    | {"__firstlineno__", "__static_attributes__", "_fields", "_field_defaults"}
)
DATACLASS_OPTIONS = ("init", "repr", "eq", "order", "unsafe_hash", "frozen")
FIELD_OPTIONS = ("init", "repr", "hash", "compare", "kw_only")
_FIELD_KINDS = {"_FIELD": "field", "_FIELD_CLASSVAR": "ClassVar", "_FIELD_INITVAR": "InitVar"}
_ANNOTATIONS = {"field": object, "ClassVar": typing.ClassVar, "InitVar": dataclasses.InitVar}


def builtin_base(cls: type) -> Any:
    return next(base for base in cls.__mro__ if _is_written_in_c(base))


def _is_written_in_c(cls: type) -> bool:
    is_mutable = cls.__flags__ & HEAP_TYPE and not cls.__flags__ & _IMMUTABLE_TYPE
    return not is_mutable or type(vars(cls).get("__new__")) is types.BuiltinFunctionType


def attributes(instance: object) -> dict[str, object]:
    found: dict[str, object] = {}
    cls = type(instance)
    for base in reversed(cls.__mro__[:-1]):
        for name in _own_slots(base) if "__slots__" in vars(base) else ():
            try:
                found[name] = vars(base)[name].__get__(instance)
            except AttributeError:
                continue
    if cls.__dictoffset__:
        found |= object.__getattribute__(instance, "__dict__")
    return found


def _own_slots(cls: type) -> list[str]:
    return [name for name, value in vars(cls).items() if type(value) is types.MemberDescriptorType]


def class_details(cls: Any) -> dict[str, object]:
    own = vars(cls)
    details: dict[str, object] = {"module": own["__module__"], "qualname": cls.__qualname__}
    if "__slots__" in own:
        details["slots"] = [*_own_slots(cls), *(name for name in ("__dict__", "__weakref__") if name in own)]
    if type(own.get("__match_args__")) is tuple:
        details["match_args"] = [name for name in own["__match_args__"] if type(name) is str]
    if own.get("__abstractmethods__"):
        details["abstract"] = True
    if "_field_defaults" in own and issubclass(cls, tuple):
        details["named tuple"] = list(own["_fields"])
    if "__dataclass_fields__" in own:
        details["dataclass"] = {
            name: getattr(own["__dataclass_params__"], name) for name in DATACLASS_OPTIONS
        }
        details["fields"] = {
            field.name: {"kind": _FIELD_KINDS[field._field_type.name]}
            | {name: getattr(field, name) for name in FIELD_OPTIONS if type(getattr(field, name)) is bool}
            for field in own["__dataclass_fields__"].values()
        }
    return details


def class_parts(cls: Any) -> dict[str, object]:
    """The objects that the class holds, by the names of their slots."""
    own = vars(cls)
    parts = {"metaclass": type(cls)} | {f"base {index}": base for index, base in enumerate(cls.__bases__)}
    parts |= {f"default {name}": value for name, value in own.get("_field_defaults", {}).items()}
    for field in own.get("__dataclass_fields__", {}).values():
        defaults = {f"default {field.name}": field.default, f"factory {field.name}": field.default_factory}
        parts |= {name: value for name, value in defaults.items() if value is not dataclasses.MISSING}
    members = own["_member_map_"] if type(cls) is enum.EnumType else {}
    parts |= {f"member {name}": attributes(member).get("_value_") for name, member in members.items()}
    for name, value in own.items():
        is_enums = type(cls) is enum.EnumType and (
            name in members or name[:1] == name[-1:] == "_" != name[1:2]
        )
        if name not in _BOOKKEEPING and not is_enums and not _is_generated(value):
            parts[f".{name}"] = value
    return parts


def _is_generated(value: Any) -> bool:
    if type(value) is staticmethod or type(value) is classmethod:
        value = value.__func__
    if type(value) is not types.FunctionType:
        return type(value) in _DESCRIPTORS or type(value).__name__ == "_tuplegetter"
    path = value.__code__.co_filename
    return path.endswith(
        ("<string>", "/collections/__init__.py", "/dataclasses.py", "/reprlib.py", "/enum.py")
    )


def make_class(shape: Shape, example: Callable[[Types], Any]) -> type:
    """A class without the user's attributes."""
    details, slots = shape.details, shape.slots
    name = details["qualname"].rpartition(".")[2]
    bases = tuple(map(example, slots.under("base ").values()))
    metaclass = example(slots["metaclass"])
    body = {"__module__": details["module"], "__qualname__": details["qualname"]}
    if "named tuple" in details:
        defaults = [None] * len(slots.under("default "))
        made: Any = collections.namedtuple(name, details["named tuple"], rename=True, defaults=defaults)  # type: ignore[misc]
        made.__module__, made.__qualname__ = body.values()
        return typing.cast(type, made)
    if metaclass is enum.EnumType:
        for index, (member, types_of_value) in enumerate(slots.under("member ").items()):
            body[member] = _distinct(example(Types(list(types_of_value)[:1])), index)
        return types.new_class(name, bases, exec_body=lambda own: own.update(body))
    if "slots" in details:
        body["__slots__"] = details["slots"]
    if typing.Generic in bases:
        body["__orig_bases__"] = (typing.Generic[typing.AnyStr],)  # type: ignore[index]
    return typing.cast(type, type.__new__(metaclass, name, bases, body))


def _distinct(value: object, index: int) -> object:
    """Members with equal values would be one."""
    if type(value) is int and value == 1:
        return 1 << index % 62
    return f"{value}{index}" if type(value) is str else value


def class_attributes(cls: Any, shape: Shape, example: Callable[[Types], Any]) -> dict[str, object]:
    """What `make_class` left out."""
    details, slots = shape.details, shape.slots
    defaults = {name: example(types) for name, types in slots.under("default ").items()}
    added: dict[str, object] = {}
    if "named tuple" in details:
        cls.__new__.__defaults__ = tuple(defaults.values()) or None
    if "dataclass" in details:
        added |= _dataclass_attributes(cls, shape, defaults, example)
    if "match_args" in details:
        added["__match_args__"] = tuple(details["match_args"])
    if details.get("abstract"):
        added["__abstractmethods__"] = frozenset({"method"})
    return added | {name: example(types) for name, types in slots.under(".").items()}


def _dataclass_attributes(
    cls: type, shape: Shape, defaults: dict[str, object], example: Callable[[Types], Any]
) -> dict[str, object]:
    fields, factories = shape.details["fields"], shape.slots.under("factory ")
    body: dict[str, object] = {"__module__": cls.__module__, "__qualname__": cls.__qualname__, "__doc__": "-"}
    body["__annotations__"] = {name: _ANNOTATIONS[field["kind"]] for name, field in fields.items()}
    for name, field in fields.items():
        if field["kind"] != "ClassVar":
            options = {option: field[option] for option in FIELD_OPTIONS if option in field}
            options |= {"default": defaults[name]} if name in defaults else {}
            options |= {"default_factory": example(factories[name])} if name in factories else {}
            body[name] = dataclasses.field(**options)
    if _has_attribute(shape, "__post_init__"):
        body["__post_init__"] = None
    twin: type = dataclasses.dataclass(type(cls.__name__, (), body), **shape.details["dataclass"])
    skipped = {*body, *fields, "__dict__", "__weakref__", "__match_args__"}
    return {name: value for name, value in vars(twin).items() if name not in skipped}


def _has_attribute(shape: Shape, name: str) -> bool:
    bases = [base for types in shape.slots.under("base ").values() for base in types]
    return f".{name}" in shape.slots or any(
        isinstance(base, Shape) and _has_attribute(base, name) for base in bases
    )
