"""Classes of the user's: defining them, and making instances."""

from __future__ import annotations

import abc
import ast
import enum
import typing
from collections import Counter, OrderedDict, defaultdict

from frazil._static import attributes, calls, escapes, expressions, hints, library, methods, statements
from frazil._static.frames import Arguments, Call, Failure, Frame, cell_in
from frazil._static.values import (
    ANY,
    NEVER,
    STR,
    UNBOUND,
    UNKNOWN,
    Atom,
    Class,
    Container,
    Decorator,
    Field,
    Function,
    Instance,
    Library,
    Tuple,
    Value,
    Wrapper,
    join,
    literal,
    without,
)

_CONTAINER_BASES = (defaultdict, OrderedDict, Counter, dict, list)
_PLAIN_BASES = (object, abc.ABC, typing.Generic, enum.Enum, enum.IntEnum)
_NAMED_TUPLE = Library("typing.NamedTuple")


def new_class(frame: Frame, qualname: str, node: ast.ClassDef | None = None) -> Class:
    def make() -> Class:
        cls = Class(qualname, frame.module.name, node)
        cls.ancestors = [cls, object]
        frame.analysis.classes.append(cls)
        return cls

    return frame.once("class", make)


def define(frame: Frame, node: ast.ClassDef) -> Value:
    bases = [expressions.evaluate(frame, base) for base in node.bases]
    keywords = [expressions.evaluate(frame, keyword.value) for keyword in node.keywords]
    frame.here, analysis = node, frame.analysis
    cls = new_class(frame, calls.qualified(frame, node.name), node)
    _set_bases(frame, cls, bases)
    if any(value != (Library("abc.ABCMeta"),) for value in keywords) or getattr(node, "type_params", None):
        analysis.switch_on(cls, "is_obscure")

    body = frame.once("body", lambda: Frame(analysis, frame.module, node, frame, cls.qualname))
    body.cls, body.round = cls, analysis.round
    body.start({})
    statements.run_block(body, node.body)
    frame.calls.append(Call(node, body, frame.is_shielded, frame.is_conditional, False))
    for name, value in (body.variables or {}).items():
        if name in ("__init_subclass__", "__class_getitem__"):
            value = tuple(
                Wrapper("classmethod", atom) if isinstance(atom, Function) else atom for atom in value
            )
        analysis.grow(cell_in(cls.attributes, body.mangled(name)), without(value, UNBOUND))
        cls.written.add(body.mangled(name))
    if cls.is_named_tuple:
        _add_fields(body, cls)
    if cls.derives_from(enum.Enum):
        _add_members(body, cls)
    hooks = ("__init_subclass__", "__getattribute__", "__setattr__", "__set_name__", "__get__", "__new__")
    if cls.is_obscure or any(hook in ancestor.attributes for ancestor in cls.lineage() for hook in hooks):
        for value in (*bases, *keywords, (cls,)):
            escapes.escape(frame, value)
    return (cls,)


def _set_bases(frame: Frame, cls: Class, bases: list[Value]) -> None:
    cls.bases = [base[0] for base in bases if len(base) == 1]
    cls.is_named_tuple = cls.bases == [_NAMED_TUPLE]
    orders: list[list[Class | type]] = []
    is_obscure = any(len(base) > 1 for base in bases)
    for base in cls.bases:
        real = library.real(base.name) if isinstance(base, Library) else None
        if isinstance(base, Class):
            orders.append(list(base.ancestors))
            is_obscure |= base.is_obscure or base.is_named_tuple
        elif base == _NAMED_TUPLE:
            orders.append([tuple, object])
        elif isinstance(real, type):
            orders.append(list(real.__mro__))
            is_obscure |= real not in (*_PLAIN_BASES, *_CONTAINER_BASES) and not issubclass(
                real, BaseException
            )
        else:
            is_obscure = True
    cls.ancestors = [cls, *_linearize(orders or [[object]])]
    if is_obscure:
        frame.analysis.switch_on(cls, "is_obscure")


def _linearize(orders: list[list[Class | type]]) -> list[Class | type]:
    merged: list[Class | type] = []
    while orders:
        heads = (order[0] for order in orders)
        merged.append(
            next((head for head in heads if not any(head in order[1:] for order in orders)), orders[0][0])
        )
        orders = [rest for order in orders if (rest := [cls for cls in order if cls is not merged[-1]])]
    return merged


def _add_members(body: Frame, cls: Class) -> None:
    analysis = body.analysis
    targets = [
        part
        for node in ast.iter_child_nodes(body.node)
        if isinstance(node, ast.Assign)
        for part in node.targets
    ]
    for name in [node.id for target in targets for node in ast.walk(target) if isinstance(node, ast.Name)]:
        if not name.startswith("_") and name in cls.attributes:
            value = cls.attributes[name].value
            analysis.grow(cell_in(cls.members, name), value)
            for attribute in ("_value_", "value"):
                analysis.grow(cell_in(cls.layout, attribute), value)
    for attribute in ("_name_", "name"):
        analysis.grow(cell_in(cls.layout, attribute), STR)
    cls.required |= {"_value_", "_name_"}
    if any("__init__" in ancestor.attributes for ancestor in cls.lineage()):
        escapes.escape(body, (cls,))


def make_dataclass(frame: Frame, cls: Class, keywords: dict[str, Value]) -> None:
    options = {"init": True, "repr": True, "eq": True, "order": False, "unsafe_hash": False, "frozen": False}
    cls.dataclass_options = options | {name: bool(literal(value)) for name, value in keywords.items()}
    for ancestor in reversed(cls.lineage()[1:]):
        cls.fields |= ancestor.fields
    _add_fields(frame, cls)
    if any(literal(value) is None for value in keywords.values()):
        frame.analysis.switch_on(cls, "is_obscure")


def _add_fields(frame: Frame, cls: Class) -> None:
    is_keyword_only = (cls.dataclass_options or {}).get("kw_only", False)
    for node in cls.node.body if cls.node else []:
        if not (isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name)):
            continue
        annotation, name = ast.unparse(node.annotation), node.target.id
        is_keyword_only |= "KW_ONLY" in annotation
        if "InitVar" in annotation:
            frame.analysis.switch_on(cls, "is_obscure")
        if "ClassVar" in annotation or "KW_ONLY" in annotation:
            continue
        field = cls.fields[name] = frame.once((cls, name), Field)
        field.hint, field.options["kw_only"] = hints.evaluate(frame, node.annotation), is_keyword_only
        for atom in cls.attributes[name].value if node.value and name in cls.attributes else NEVER:
            given = dict(atom.keywords) if isinstance(atom, Decorator) else {"default": (atom,)}
            frame.analysis.grow(field.default, given.pop("default", NEVER))
            frame.analysis.grow(field.factory, given.pop("default_factory", NEVER))
            field.options |= {
                key: known for key, value in given.items() if isinstance(known := literal(value), bool)
            }


def instantiate(frame: Frame, cls: Class, arguments: Arguments) -> Value:
    if cls.is_obscure or any("__new__" in ancestor.attributes for ancestor in cls.lineage()):
        escapes.escape(frame, (cls,))
        return join((Instance(cls),), calls.call_unknown(frame, arguments))
    if cls.derives_from(enum.Enum):
        return (Instance(cls),)
    if cls.is_named_tuple:
        return (Tuple(tuple(_bind_fields(frame, cls, "__new__", arguments).values()), cls),)
    instance: Atom = Instance(cls)
    if base := next((base for base in _CONTAINER_BASES if base in cls.ancestors), None):
        instance = frame.once(cls, lambda: Container(base, cls=cls))
    for ancestor in cls.lineage():
        if initialize(frame, ancestor, instance, arguments):
            break
    else:
        if isinstance(instance, Container):
            methods.call(frame, instance, "__init__", arguments)
        elif cls.derives_from(BaseException) or cls.is_open:
            calls.call_unknown(frame, arguments)
        elif arguments.positional or arguments.keywords:
            raise Failure("arguments", f"{cls.qualname.rpartition('.')[2]}() takes no arguments")
    return (instance,)


def initialize(frame: Frame, cls: Class, instance: Atom, arguments: Arguments) -> bool:
    """Return whether this very class has an `__init__`."""
    if "__init__" in cls.attributes:
        initializers = cls.attributes["__init__"].value
        calls.call(frame, initializers, arguments.after((instance,)))
    elif cls.dataclass_options and cls.dataclass_options["init"] and isinstance(instance, Instance):
        for name, value in _bind_fields(frame, cls, "__init__", arguments).items():
            frame.analysis.grow(cell_in(instance.cls.layout, name), value)
            instance.cls.required.add(name)
        calls.call_with(frame, attributes.special(frame, instance, "__post_init__") or NEVER)
    else:
        return False
    return True


def _bind_fields(frame: Frame, cls: Class, method: str, arguments: Arguments) -> dict[str, Value]:
    defaults = {}
    for name, field in cls.fields.items():
        if field.default.value or field.factory.value:
            outer, frame.here = (
                frame.here,
                frame.once((cls, name, "factory"), lambda: ast.copy_location(ast.Pass(), frame.here)),
            )
            defaults[name] = join(field.default.value, calls.call_with(frame, field.factory.value))
            frame.here = outer
    taken = {
        name: field.options.get("kw_only")
        for name, field in cls.fields.items()
        if field.options.get("init", True)
    }
    positional = ["self", *(name for name, is_keyword_only in taken.items() if not is_keyword_only)]
    keyword_only = [name for name, is_keyword_only in taken.items() if is_keyword_only]
    signature = calls.Signature(f"{cls.qualname}.{method}", positional, defaults, keyword_only, 1)
    values = defaults | calls.bind(signature, arguments.after(ANY))[0]
    return {
        name: join(values[name], field.hint if UNKNOWN in values[name] else NEVER)
        for name, field in cls.fields.items()
        if name in values
    }


def named_tuple(frame: Frame, arguments: Arguments) -> Value:
    """`collections.namedtuple`, where its names are written out."""
    try:
        name, fields = map(ast.literal_eval, getattr(frame.here, "args", []))
        names = fields.replace(",", " ").split() if isinstance(fields, str) else list(fields)
    except (TypeError, ValueError):
        return calls.call_unknown(frame, arguments)
    if arguments.keywords:
        return calls.call_unknown(frame, arguments)
    cls = new_class(frame, str(name))
    cls.is_named_tuple, cls.ancestors = True, [cls, tuple, object]
    cls.fields = {field: Field() for field in names}
    return (cls,)


def simple_namespace(frame: Frame, attributes: dict[str, Value]) -> Value:
    """Each place that makes one gets a class of its own."""
    cls = new_class(frame, "SimpleNamespace")
    cls.is_foreign = cls.is_open = True
    for name, value in attributes.items():
        frame.analysis.grow(cell_in(cls.layout, name), value)
    return (Instance(cls),)
