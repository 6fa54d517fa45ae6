"""Reading and writing attributes."""

from __future__ import annotations

import argparse
import enum
import random

from frazil._static import arrays, calls, conditions, escapes, library, variables, words
from frazil._static.frames import Failure, Frame, cell_in
from frazil._static.values import (
    ANY,
    FLOAT,
    INT,
    NEVER,
    STR,
    UNKNOWN,
    Array,
    Atom,
    Class,
    Container,
    Decorator,
    Function,
    Instance,
    Library,
    Method,
    Plain,
    Super,
    Tuple,
    UserModule,
    Value,
    Wrapper,
    class_name,
    constant,
    join,
    union,
)

# What `dataclass`, `namedtuple` and the making of any class add.
_GENERATED = frozenset({"_asdict", "_field_defaults", "_fields", "_make", "_replace", "_abc_impl"})
# What `total_ordering` and `dataclass` add.
_FROM_DECORATORS = frozenset({"__lt__", "__le__", "__gt__", "__ge__", "__eq__", "__ne__"})
_OF_TEXT = words("endswith lower lstrip partition rstrip split splitlines startswith strip upper")
# A new instance of these has all the attributes that the library ever gives one.
_COMPLETE_WHEN_NEW = (argparse.ArgumentParser, random.Random)


def load(frame: Frame, owner: Value, name: str) -> Value:
    return frame.each(lambda atom: load_from(frame, atom, name), owner)


def load_from(frame: Frame, owner: Atom, name: str) -> Value:
    if name == "__class__":
        return type_of(owner)
    if name == "__dict__":
        escapes.escape(frame, (owner,))
        return ANY
    if cls := conditions.user_class(owner):
        return _of_instance(frame, owner, cls, name)
    match owner:
        case Class():
            return _of_class(frame, owner, name)
        case Super(cls, receiver):
            return _of_super(frame, cls, receiver, name)
        case UserModule(module):
            return variables.module_attribute(frame, module, name)
        case Library(module):
            return library.attribute(frame, module, name)
        case Array():
            return arrays.attribute(frame, owner, name)
        case Wrapper("property") if name == "setter":
            return (Method(name, owner),)
        case Container() if owner.base is object:
            return (Method(name, owner),)
    if real := conditions.real_class(owner):
        return _of_builtin(frame, owner, real, name)
    escapes.escape(frame, (owner,) if isinstance(owner, Wrapper | Method) and name != "__name__" else NEVER)
    # A guess for a build. Like a hint, it takes nothing away.
    return (Method(name, STR[0]), *ANY) if owner is UNKNOWN and name in _OF_TEXT else ANY


def type_of(atom: Atom) -> Value:
    if cls := conditions.user_class(atom):
        return (cls,)
    real = conditions.real_class(atom)
    return (Library(f"{real.__module__}.{real.__name__}"),) if real else ANY


def _of_builtin(frame: Frame, owner: Atom, real: type, name: str) -> Value:
    if not hasattr(real, name):
        is_complete = real in _COMPLETE_WHEN_NEW and not frame.analysis.mentions.may_be_added(name)
        if real.__dictoffset__ and (not is_complete or hasattr(real(), name)):
            return ANY
        raise Failure("attribute", f"'{class_name(owner)}' object has no attribute '{name}'")
    if callable(getattr(real, name)):
        return (Method(name, owner),)
    return (INT if real in (int, bool) else FLOAT) if name in ("real", "imag") else ANY


def _find(ancestors: list[Class | type], name: str) -> Value | type | None:
    """What a class of the user's has under the name, or else the real class that has it."""
    for ancestor in ancestors:
        if isinstance(ancestor, type):
            if name in vars(ancestor):
                return ancestor
        elif name in ancestor.members:
            return (Instance(ancestor),)
        elif name in ancestor.attributes:
            # `field()` leaves its default in its place.
            value = ancestor.attributes[name].value
            is_field = name in ancestor.fields and any(isinstance(atom, Decorator) for atom in value)
            return ancestor.fields[name].default.value if is_field else value
    return None


def _bound(frame: Frame, found: Value, receiver: Atom, cls: Class) -> Value:
    """The receiver is an instance of `cls`, or the class itself."""

    def bind(atom: Atom) -> Value:
        match atom:
            case Wrapper("staticmethod", function):
                return (function,)
            case Wrapper("classmethod", function):
                return (Method(function, cls),)
            case Wrapper("property", function) if receiver is not cls:
                return calls.call_with(frame, (function,), (receiver,))
            case Function() | Wrapper("cached") if receiver is not cls:
                return (Method(atom, receiver),)
            case Instance(own) if own.is_obscure or _find(own.ancestors, "__get__") is not None:
                pass
            case _ if atom is not UNKNOWN:
                return (atom,)
        escapes.escape(frame, (receiver,))
        return ANY

    return union(map(bind, found))


def special(frame: Frame, receiver: Atom, name: str) -> Value | None:
    """The bound method that an operator would call. `None` if the receiver's class is sure to lack it."""
    cls = conditions.user_class(receiver)
    if cls is None:
        return None
    found = _find(cls.ancestors, name)
    if isinstance(found, tuple):
        return _bound(frame, found, receiver, cls)
    if found not in (None, object) and isinstance(receiver, Container | Tuple):
        return None
    is_ordered = any((own.dataclass_options or {}).get("order") for own in cls.lineage())
    if is_ordered and name in ("__lt__", "__le__", "__gt__", "__ge__"):
        return (Library("builtins.bool"),)
    return ANY if _may_gain(frame, cls, name) or found not in (None, object) else None


def _may_gain(frame: Frame, cls: Class, name: str) -> bool:
    """Whether something unknown may have set the attribute."""
    is_plain = not cls.is_obscure and not cls.derives_from(BaseException) and name not in _FROM_DECORATORS
    return cls.is_open and (not is_plain or frame.analysis.mentions.may_be_added(name))


def _of_instance(frame: Frame, owner: Atom, cls: Class, name: str) -> Value:
    if isinstance(owner, Tuple) and name in cls.fields:
        return owner.fields[list(cls.fields).index(name)]
    own = cls.layout[name].value if name in cls.layout else NEVER
    found = _find(cls.ancestors, name)
    if _may_gain(frame, cls, name) and not isinstance(found, tuple):
        own = join(own, ANY)
    if isinstance(found, tuple):
        is_overridden = name in cls.required and not any(isinstance(atom, Wrapper) for atom in found)
        return own if is_overridden else join(own, _bound(frame, found, owner, cls))
    if own or name in cls.layout:
        return own
    if found and isinstance(owner, Container | Tuple):
        return _of_builtin(frame, owner, found, name)
    if found or name.startswith("__") or name in _GENERATED or cls.derives_from(enum.Enum):
        escapes.escape(frame, (owner,))
        return ANY
    if _find(cls.ancestors, "__getattr__"):
        return calls.call_with(frame, special(frame, owner, "__getattr__") or ANY, constant(name))
    raise Failure("attribute", f"'{class_name(owner)}' object has no attribute '{name}'")


def _of_class(frame: Frame, cls: Class, name: str) -> Value:
    found = _find(cls.ancestors, name)
    if isinstance(found, tuple):
        return _bound(frame, found, cls, cls)
    if name in ("__name__", "__qualname__", "__module__"):
        return constant(cls.qualname.rpartition(".")[2]) if name == "__name__" else STR
    is_known = not (cls.is_open or cls.fields or cls.derives_from(enum.Enum) or "__slots__" in cls.attributes)
    if is_known and not (found or name.startswith("_") or hasattr(type, name) or name == "register"):
        raise Failure(
            "attribute", f"type object '{cls.qualname.rpartition('.')[2]}' has no attribute '{name}'"
        )
    escapes.escape(frame, (cls,))
    return ANY


def _of_super(frame: Frame, after: Class, receiver: Atom, name: str) -> Value:
    cls = receiver if isinstance(receiver, Class) else conditions.user_class(receiver)
    if cls and after in cls.ancestors and not cls.is_obscure:
        later = cls.ancestors[cls.ancestors.index(after) + 1 :]
        found = _find(later, name)
        if name == "__init__" and any(isinstance(own, Class) and own.dataclass_options for own in later):
            found = None
        if isinstance(found, tuple):
            return _bound(frame, found, receiver, cls)
        if found and isinstance(receiver, Container):
            return (Method(name, receiver),)
        if found is object and name == "__init__":
            return (Library("builtins.object.__init__"),)
    escapes.escape(frame, (receiver,))
    return ANY


def store(frame: Frame, owner: Value, name: str, value: Value) -> None:
    analysis = frame.analysis
    for atom in owner:
        match atom:
            case Class():
                analysis.grow(cell_in(atom.attributes, name), value)
            case UserModule(module) if module in analysis.modules:
                variables.store_from_outside(analysis.modules[module], name, value)
            case _ if cls := conditions.user_class(atom):
                _store_in_instance(frame, atom, cls, name, value)
            case Plain() | Tuple():
                pass
            case _:
                if name == "shape":
                    analysis.switch_on(analysis, "reshapes_in_place")
                if isinstance(atom, Library):
                    analysis.has_grown |= f"{atom.name}.{name}" not in analysis.patched
                    analysis.patched.add(f"{atom.name}.{name}")
                escapes.escape(frame, (*value, atom) if isinstance(atom, Function) else value)


def _store_in_instance(frame: Frame, owner: Atom, cls: Class, name: str, value: Value) -> None:
    found = _find(cls.ancestors, name)
    setters = (
        [atom.setter for atom in found if isinstance(atom, Wrapper) and atom.setter]
        if isinstance(found, tuple)
        else []
    )
    if setters:
        calls.call_with(frame, tuple(setters), (owner,), value)
        return
    if name in ("__class__", "__dict__"):
        escapes.escape(frame, (owner, *value))
    frame.analysis.has_grown |= name not in cls.layout
    frame.analysis.grow(cell_in(cls.layout, name), value)
    is_sure = (
        frame.name.endswith(("__init__", "__post_init__")) and not frame.is_conditional and not frame.loops
    )
    # With a class attribute of that name, it may be read before it is set.
    if is_sure and found is None:
        cls.required.add(name)
