"""Functions of the user's, and calls of anything."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from typing import NamedTuple

from frazil._static import (
    attributes,
    classes,
    conditions,
    containers,
    escapes,
    expressions,
    hints,
    library,
    methods,
    statements,
    variables,
)
from frazil._static.frames import Arguments, Call, Failure, Frame, Variables, cell_in, parameters_of
from frazil._static.values import (
    ANY,
    NEVER,
    NONE,
    STR,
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
    Tuple,
    Value,
    Wrapper,
    class_name,
    general,
    join,
    union,
)

# A function's first frames tell literals and lengths apart, and the next only types. One takes the rest.
_EXACT_FRAMES = 4
_TYPED_FRAMES = 16


class Signature(NamedTuple):
    name: str
    positional: Sequence[str]
    defaults: dict[str, Value]
    keyword_only: Sequence[str] = ()
    positional_only: int = 0
    takes_more: bool = False
    takes_more_keywords: bool = False


def define(frame: Frame, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> Value:
    def make() -> Function:
        frame.analysis.functions.append(
            Function(node, frame, qualified(frame, getattr(node, "name", "<lambda>")))
        )
        return frame.analysis.functions[-1]

    frame.here = node
    function, own = frame.once("function", make), node.args
    pairs = [*zip(reversed([*own.posonlyargs, *own.args]), reversed(own.defaults), strict=False)][::-1]
    for parameter, default in [*pairs, *zip(own.kwonlyargs, own.kw_defaults, strict=True)]:
        if default:
            frame.analysis.grow(
                cell_in(function.defaults, parameter.arg), expressions.evaluate(frame, default)
            )
    return (function,)


def qualified(frame: Frame, name: str) -> str:
    return (
        f"{frame.name}.<locals>.{name}" if frame.function else f"{frame.name}.{name}" if frame.outer else name
    )


def call_with(frame: Frame, callee: Value, *positional: Value) -> Value:
    return call(frame, callee, Arguments(list(positional)))


def call(frame: Frame, callee: Value, arguments: Arguments) -> Value:
    return frame.each(lambda atom: call_atom(frame, atom, arguments), callee)


def call_atom(frame: Frame, callee: Atom, arguments: Arguments) -> Value:
    match callee:
        case Function():
            return _call_function(frame, callee, arguments)
        case Method(str(name), receiver):
            return methods.call(frame, receiver, name, arguments)
        case Method(Atom() as function, receiver):
            return call_atom(frame, function, arguments.after((receiver,)))
        case Wrapper("cached" | "staticmethod", function):
            return _call_function(frame, function, arguments)
        case Class():
            return classes.instantiate(frame, callee, arguments)
        case Library(name):
            return library.call(frame, name, arguments)
        case Decorator(name, keywords):
            return library.call(frame, name, Arguments(arguments.positional, dict(keywords)))
        case _ if conditions.user_class(callee):
            if (method := attributes.special(frame, callee, "__call__")) is not None:
                return call(frame, method, arguments)
            raise Failure("operands", f"'{class_name(callee)}' object is not callable")
        case Plain() | Tuple() | Container() | Array():
            raise Failure("operands", f"'{class_name(callee)}' object is not callable")
    return call_unknown(frame, arguments)


def call_unknown(frame: Frame, arguments: Arguments) -> Value:
    for value in arguments.all():
        escapes.escape(frame, value)
    return ANY


def bind(signature: Signature, arguments: Arguments) -> tuple[Variables, list[Value], Value]:
    """Return the parameters' values, the surplus positional arguments, and the surplus keywords' values."""
    name, names, defaults = signature.name, signature.positional, signature.defaults
    bound = dict(zip(names, arguments.positional, strict=False))
    surplus, surplus_keywords = arguments.positional[len(names) :], arguments.more_keywords or NEVER
    for keyword, value in arguments.keywords.items():
        if keyword not in (*names[signature.positional_only :], *signature.keyword_only):
            if not signature.takes_more_keywords:
                raise Failure("arguments", f"{name}() got an unexpected keyword argument '{keyword}'")
            surplus_keywords = join(surplus_keywords, value)
        elif keyword in bound:
            raise Failure("arguments", f"{name}() got multiple values for argument '{keyword}'")
        else:
            bound[keyword] = value
    if surplus and not signature.takes_more:
        least, given = sum(parameter not in defaults for parameter in names), len(arguments.positional)
        count = f"from {least} to {len(names)}" if least < len(names) else str(least)
        takes = f"takes {count} positional argument{'s' * (count != '1')}"
        raise Failure("arguments", f"{name}() {takes} but {given} {'was' if given == 1 else 'were'} given")
    for kind, group in (("positional", names), ("keyword-only", signature.keyword_only)):
        unnamed = [arguments.more_keywords, arguments.more if kind == "positional" else None]
        spread = [value for value in unnamed if value is not None]
        if missing := [
            f"'{own}'" for own in group if own not in bound and own not in defaults and not spread
        ]:
            listed = (
                " and ".join(missing) if len(missing) < 3 else f"{', '.join(missing[:-1])}, and {missing[-1]}"
            )
            required = f"{len(missing)} required {kind} argument{'s' * (len(missing) > 1)}"
            raise Failure("arguments", f"{name}() missing {required}: {listed}")
        bound |= {own: union([defaults.get(own, NEVER), *spread]) for own in group if own not in bound}
    return bound, surplus, surplus_keywords


def _call_function(frame: Frame, function: Function, arguments: Arguments) -> Value:
    own = function.node.args
    signature = Signature(
        function.qualname,
        [parameter.arg for parameter in (*own.posonlyargs, *own.args)],
        {name: cell.value for name, cell in function.defaults.items()},
        [parameter.arg for parameter in own.kwonlyargs],
        len(own.posonlyargs),
        own.vararg is not None,
        own.kwarg is not None,
    )
    bound, surplus, surplus_keywords = bind(signature, arguments)
    if own.vararg and arguments.more is None:
        bound[own.vararg.arg] = containers.make_tuple(frame, surplus)
    elif own.vararg:
        bound[own.vararg.arg] = (frame.container(tuple, union([*surplus, arguments.more or NEVER]), tag="*"),)
    if own.kwarg:
        entries = frame.container(dict, tag="**")
        containers.add_entry(frame, entries, STR, surplus_keywords)
        bound[own.kwarg.arg] = (entries,)
    if not all(bound.values()):
        return NEVER
    callee = run(function, bound)
    frame.calls.append(
        Call(frame.here, callee, frame.is_shielded, frame.is_conditional, frame.is_dispatching)
    )
    return _result(callee)


def call_blindly(function: Function) -> Value:
    """As code that cannot be seen might."""
    parameters = parameters_of(function.node.args)
    bound = {parameter.arg: ANY for parameter in parameters}
    cls, decorators = function.outer.cls, getattr(function.node, "decorator_list", [])
    is_static = any(
        isinstance(node, ast.Name) and node.id in ("staticmethod", "classmethod") for node in decorators
    )
    if (
        cls
        and parameters
        and not is_static
        and not function.qualname.endswith(("__new__", "__init_subclass__"))
    ):
        # With no instance in sight it may be a mixin, whose instances are of other classes.
        heirs = [heir for heir in function.outer.analysis.classes if cls in heir.ancestors and heir.layout]
        bound[parameters[0].arg] = tuple(map(Instance, heirs)) or ANY
    callee = run(function, bound)
    callee.analysis.roots.append(callee)
    return _result(callee)


def _result(callee: Frame) -> Value:
    if isinstance(callee.node, ast.AsyncFunctionDef):
        escapes.escape(callee, (*callee.result.value, callee.generator))
        return ANY
    if callee.names.is_generator:
        escapes.escape(callee, callee.result.value)
        return (callee.generator,)
    return hints.refine(callee, callee.result.value, getattr(callee.node, "returns", None))


def run(function: Function, bound: Variables) -> Frame:
    """Interpret the function for these types, unless this round has done so."""
    frame = _frame_for(function, bound)
    analysis, node = frame.analysis, function.node
    for name, value in bound.items():
        analysis.grow(cell_in(frame.parameters, name), value)
    if frame.is_running:
        analysis.recursive.add(node)
    if frame.round == analysis.round:
        return frame
    frame.round, frame.is_running = analysis.round, True
    frame.start({})
    for parameter in parameters_of(node.args):
        is_starred = parameter in (node.args.vararg, node.args.kwarg)
        value = frame.parameters[parameter.arg].value
        variables.store(
            frame, parameter.arg, value if is_starred else hints.refine(frame, value, parameter.annotation)
        )
    if isinstance(node, ast.Lambda):
        analysis.grow(frame.result, expressions.evaluate(frame, node.body))
    else:
        if isinstance(node, ast.FunctionDef):
            frame.note_entry(node)
        statements.run_block(frame, node.body)
        analysis.grow(frame.result, NEVER if frame.variables is None else NONE)
    frame.is_running = False
    return frame


def _frame_for(function: Function, bound: Variables) -> Frame:
    outer, frames = function.outer, function.frames
    values = [bound[name] for name in sorted(bound)]
    key: object = tuple(map(frozenset, values))
    count = outer.analysis.frame_counts.get(function.node, 0)
    if key not in frames and count >= _EXACT_FRAMES:
        key = "types", *(frozenset(general(value)) for value in values)
    if key not in frames and count >= _TYPED_FRAMES:
        key = "the rest"
    if key not in frames:
        outer.analysis.frame_counts[function.node] = count + 1
        frames[key] = Frame(outer.analysis, outer.module, function.node, outer, function.qualname)
        frames[key].function = function
    return frames[key]
