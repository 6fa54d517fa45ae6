"""Abstract values. A `Value` is a union of atoms, and the empty one has no instances."""

from __future__ import annotations

import ast
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from frazil._static.frames import Frame


# A union of more is spelled without their items.
_MOST_SPELLED_CONTAINERS = 8


class Atom:
    def family(self) -> Hashable:
        """Atoms of one family become one in a union."""
        return self

    def merged(self, other: Any) -> Atom:
        return self


Value = tuple[Atom, ...]
NEVER: Value = ()


@dataclass(eq=False)
class Marker(Atom):
    name: str


UNKNOWN = Marker("unknown")
UNBOUND = Marker("unbound")
ANY: Value = (UNKNOWN,)


@dataclass(frozen=True)
class Plain(Atom):
    """An instance of exactly this class of the standard library, which holds none of the user's objects."""

    cls: type
    # The value, if it is a known integer, boolean or string. For a pattern, its count of groups.
    literal: int | str | None = None

    def family(self) -> Hashable:
        return self.cls

    def merged(self, other: Plain) -> Atom:
        return Plain(self.cls)


NONE, BOOL, INT, FLOAT, STR = ((Plain(cls),) for cls in (type(None), bool, int, float, str))


@dataclass(frozen=True)
class Tuple(Atom):
    fields: tuple[Value, ...]
    # For a named tuple.
    cls: Class | None = None

    def family(self) -> Hashable:
        return len(self.fields), self.cls

    def merged(self, other: Tuple) -> Atom:
        return Tuple(tuple(map(join, self.fields, other.fields)), self.cls)

    def depth(self) -> int:
        return 1 + max(
            (atom.depth() for part in self.fields for atom in part if isinstance(atom, Tuple)), default=0
        )


@dataclass(frozen=True)
class Array(Atom):
    """One of NumPy's arrays, or with no axes one of its scalars. `None` is what is not known."""

    dtype: str | None
    shape: tuple[int | None, ...] | None
    order: str = "C"

    def family(self) -> Hashable:
        return "array", self.dtype, self.order, None if self.shape is None else len(self.shape)

    def merged(self, other: Array) -> Atom:
        pairs = zip(self.shape or (), other.shape or (), strict=True)
        return replace(self, shape=tuple(mine if mine == theirs else None for mine, theirs in pairs))


class Cell:
    """All that a variable, an attribute or a container ever holds."""

    def __init__(self) -> None:
        self.value = NEVER


@dataclass(eq=False)
class Container(Atom):
    """All those that one place makes. An iterator, a generator and a dict's view have the class `object`."""

    base: type
    # A dict's items are its keys.
    items: Cell = field(default_factory=Cell)
    values: Cell = field(default_factory=Cell)
    # A `defaultdict`'s factory, and what that returns.
    factory: Cell = field(default_factory=Cell)
    made: Cell = field(default_factory=Cell)
    # A subclass of the user's.
    cls: Class | None = None
    # For an iterator or a view: how it was made, as in a profile, and from what.
    how: str = ""
    sources: dict[int, Cell] = field(default_factory=dict)
    typecode: str = ""


@dataclass(eq=False)
class Function(Atom):
    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
    outer: Frame
    qualname: str
    defaults: dict[str, Cell] = field(default_factory=dict)
    frames: dict[Hashable, Frame] = field(default_factory=dict)
    # The keywords of its `@frazil.jit`.
    jit: dict[str, Value] | None = None
    is_abstract: bool = False


@dataclass(eq=False)
class Field:
    """Of a dataclass or a named tuple."""

    default: Cell = field(default_factory=Cell)
    factory: Cell = field(default_factory=Cell)
    hint: Value = NEVER
    options: dict[str, bool] = field(default_factory=dict)


@dataclass(eq=False)
class Class(Atom):
    qualname: str
    module: str
    node: ast.ClassDef | None = None
    bases: list[Atom] = field(default_factory=list)
    # The method resolution order: classes of the user's, and real ones.
    ancestors: list[Class | type] = field(default_factory=list)
    attributes: dict[str, Cell] = field(default_factory=dict)
    # Those of them that its body sets.
    written: set[str] = field(default_factory=set)
    # The attributes of its instances, and those of them that `__init__` always sets.
    layout: dict[str, Cell] = field(default_factory=dict)
    required: set[str] = field(default_factory=set)
    fields: dict[str, Field] = field(default_factory=dict)
    dataclass_options: dict[str, bool] | None = None
    is_named_tuple: bool = False
    members: dict[str, Cell] = field(default_factory=dict)
    # Something unknown may have given it or its instances any attribute.
    is_open: bool = False
    # It has a base or a metaclass that is not understood.
    is_obscure: bool = False
    # It stands for a library's class whose instances native code leaves to CPython.
    is_foreign: bool = False

    def lineage(self) -> list[Class]:
        return [ancestor for ancestor in self.ancestors if isinstance(ancestor, Class)]

    def derives_from(self, base: type) -> bool:
        return any(isinstance(ancestor, type) and issubclass(ancestor, base) for ancestor in self.ancestors)


@dataclass(frozen=True)
class Instance(Atom):
    cls: Class


@dataclass(frozen=True)
class Method(Atom):
    """A function of the user's, or the name of a built-in method, with its receiver."""

    function: Function | Wrapper | str
    receiver: Atom

    def family(self) -> Hashable:
        return self.function, self.receiver.family()

    def merged(self, other: Method) -> Atom:
        return Method(self.function, self.receiver.merged(other.receiver))


@dataclass(frozen=True)
class Wrapper(Atom):
    """A `property`, a `staticmethod`, a `classmethod` or a `cached` function."""

    kind: str
    function: Function
    setter: Function | None = None


@dataclass(frozen=True)
class Decorator(Atom):
    """One of the library's, which has been given these keywords."""

    name: str
    keywords: tuple[tuple[str, Value], ...]


@dataclass(frozen=True)
class Super(Atom):
    cls: Class
    receiver: Atom


@dataclass(frozen=True)
class UserModule(Atom):
    name: str


@dataclass(frozen=True)
class Library(Atom):
    """A module that is not the user's, or something in one, by its dotted name."""

    name: str


def join(left: Value, right: Iterable[Atom]) -> Value:
    """Return `left` itself if it has all of `right` already."""
    if left == right:
        return left
    families, has_grown = {atom.family(): atom for atom in left}, False
    for atom in right:
        known = families.get(family := atom.family())
        if known is None:
            families[family], has_grown = atom, True
        elif known is not atom and known != atom and (merged := known.merged(atom)) != known:
            families[family], has_grown = merged, True
    return tuple(families.values()) if has_grown else left


def union(values: Iterable[Value]) -> Value:
    result = NEVER
    for value in values:
        result = join(result, value) if result else value
    return result


def without(value: Value, atom: Atom) -> Value:
    return tuple(other for other in value if other != atom) if atom in value else value


def constant(value: object) -> Value:
    return (Plain(type(value), value if isinstance(value, int | str) else None),)


def literal(value: Value) -> int | str | None:
    return value[0].literal if len(value) == 1 and isinstance(value[0], Plain) else None


def known_int(value: Value) -> int | None:
    known = literal(value)
    return known if type(known) is int else None


def general(value: Value) -> Value:
    """The same types, with no literals and no lengths."""
    return tuple(map(_general, value))


def _general(atom: Atom) -> Atom:
    match atom:
        case Plain(cls):
            return Plain(cls)
        case Tuple(fields, cls):
            return Tuple(tuple(map(general, fields)), cls)
        case Array(shape=tuple(shape)):
            return replace(atom, shape=(None,) * len(shape))
    return atom


def class_name(atom: Atom) -> str:
    """As CPython's messages have it."""
    match atom:
        case Instance(Class(qualname)) | Tuple(cls=Class(qualname)) | Container(cls=Class(qualname)):
            return qualname.rpartition(".")[2]
        case Plain(cls) | Container(cls):
            return "iterator" if cls is object else cls.__name__
        case Array(dtype, shape):
            return f"numpy.{dtype or 'number'}" if shape == () else "numpy.ndarray"
    names = {Tuple: "tuple", Class: "type", UserModule: "module", Method: "method", Function: "function"}
    return names.get(type(atom), "object")


def spell(value: Value, inside: tuple[Atom, ...] = ()) -> str:
    """In the manner of an annotation."""
    if sum(isinstance(atom, Container) for atom in value) > _MOST_SPELLED_CONTAINERS:
        inside = (*inside, *value)
    names = dict.fromkeys(_spell(atom, inside) for atom in value if atom is not UNBOUND)
    return " | ".join(sorted(names, key=lambda name: (name == "Any", name == "None"))) or "Never"


def _spell(atom: Atom, inside: tuple[Atom, ...]) -> str:
    match atom:
        case Plain(cls) if cls is type(None):
            return "None"
        case Tuple(fields, None):
            return f"tuple[{', '.join(spell(part, inside) for part in fields) or '()'}]"
        case Container(base, cls=None) if atom not in inside and len(inside) < 3:
            parts = [atom.items, atom.values] if issubclass(base, dict) else [atom.items]
            spelled = ", ".join(spell(part.value, (*inside, atom)) for part in parts) + ", ..." * (
                base is tuple
            )
            return f"{'Iterable' if base is object else base.__name__}[{spelled}]"
        case Array(dtype, (_, *_) as shape):
            lengths = ", ".join("?" if length is None else str(length) for length in shape)
            return f"ndarray[{dtype or 'Any'}, ({lengths})]"
        case Class(qualname):
            return f"type[{qualname}]"
        case Function() | Method() | Wrapper():
            return "Callable"
        case Marker() | Library() | Decorator() | Super():
            return "Any"
    return class_name(atom)
