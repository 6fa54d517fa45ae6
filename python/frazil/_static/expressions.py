"""Expressions."""

from __future__ import annotations

import ast

from frazil._static import (
    attributes,
    calls,
    conditions,
    containers,
    escapes,
    operators,
    statements,
    variables,
)
from frazil._static.frames import Arguments, Frame, cell_in, join_variables
from frazil._static.values import (
    ANY,
    NEVER,
    NONE,
    STR,
    Container,
    Plain,
    Tuple,
    Value,
    constant,
    join,
    union,
)

_Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_BASES: dict[type, type] = {
    ast.List: list,
    ast.Set: set,
    ast.Tuple: tuple,
    ast.ListComp: list,
    ast.SetComp: set,
    ast.DictComp: dict,
    ast.GeneratorExp: object,
}


def evaluate(frame: Frame, node: ast.expr) -> Value:
    if isinstance(node, ast.Name):
        return variables.load(frame, node.id)
    if isinstance(node, ast.Constant):
        return constant(node.value)
    outer, frame.here = frame.here, node
    value = _evaluate(frame, node)
    frame.here = outer
    return value


def _evaluate(frame: Frame, node: ast.expr) -> Value:
    match node:
        case ast.Call(callee):
            function = evaluate(frame, callee)
            return frame.note_result(node, "call", calls.call(frame, function, _arguments(frame, node)))
        case ast.Attribute(owner, name):
            return frame.note_result(
                node, "attribute", attributes.load(frame, evaluate(frame, owner), frame.mangled(name))
            )
        case ast.BinOp(left, op, right):
            result = operators.binary(frame, op, evaluate(frame, left), evaluate(frame, right))
            return frame.note_result(node, "operator", result)
        case ast.Subscript(owner, index):
            return frame.note_result(node, "item", containers.load_item(frame, evaluate(frame, owner), index))
        case ast.Compare(first, ops, others):
            operands = [evaluate(frame, operand) for operand in (first, *others)]
            results = [
                operators.compare(frame, *step) for step in zip(ops, operands, operands[1:], strict=False)
            ]
            return frame.note_result(node, "comparison", union(results))
        case ast.UnaryOp(ast.Not(), operand):
            return conditions.as_value(
                conditions.negated(conditions.agreed(map(conditions.truth, evaluate(frame, operand))))
            )
        case ast.UnaryOp(op, operand):
            return frame.note_result(node, "operator", operators.unary(frame, op, evaluate(frame, operand)))
        case ast.BoolOp():
            return _either(frame, node)
        case ast.IfExp():
            return _choice(frame, node)
        case ast.Tuple(parts) if not any(isinstance(part, ast.Starred) for part in parts):
            return containers.make_tuple(frame, [evaluate(frame, part) for part in parts])
        case ast.List(parts) | ast.Set(parts) | ast.Tuple(parts):
            return (frame.container(_BASES[type(node)], union(evaluate(frame, part) for part in parts)),)
        case ast.Starred(value):
            return containers.items_of(frame, evaluate(frame, value))
        case ast.Dict(keys, values):
            made = frame.container(dict)
            for key, value in zip(keys, values, strict=True):
                if key:
                    containers.add_entry(frame, made, evaluate(frame, key), evaluate(frame, value))
                else:
                    containers.update_dict(frame, made, evaluate(frame, value))
            return (made,)
        case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
            return (_comprehension(frame, node),)
        case ast.JoinedStr(parts):
            for part in parts:
                evaluate(frame, part)
            return STR
        case ast.FormattedValue(value, _, spec):
            for part in filter(None, (value, spec)):
                evaluate(frame, part)
            return STR
        case ast.Slice(lower, upper, step):
            for part in filter(None, (lower, upper, step)):
                evaluate(frame, part)
            return (Plain(slice),)
        case ast.Lambda():
            return calls.define(frame, node)
        case ast.NamedExpr(ast.Name(name), value):
            result = evaluate(frame, value)
            variables.store(frame, name, result)
            return result
        case ast.Yield(value):
            frame.analysis.grow(frame.generator.items, evaluate(frame, value) if value else NONE)
        case ast.YieldFrom(value):
            frame.analysis.grow(frame.generator.items, containers.items_of(frame, evaluate(frame, value)))
        case _:
            for child in ast.iter_child_nodes(node):
                escapes.escape(frame, evaluate(frame, child) if isinstance(child, ast.expr) else NEVER)
    return ANY


def _arguments(frame: Frame, call: ast.Call) -> Arguments:
    arguments = Arguments()
    for node in call.args:
        value = evaluate(frame, node.value if isinstance(node, ast.Starred) else node)
        match value:
            case _ if not isinstance(node, ast.Starred) and arguments.more is None:
                arguments.positional.append(value)
            case [Tuple(fields)] if arguments.more is None:
                arguments.positional.extend(fields)
            case _:
                items = containers.items_of(frame, value) if isinstance(node, ast.Starred) else value
                arguments.more = join(arguments.more or NEVER, items)
    for keyword in call.keywords:
        value = evaluate(frame, keyword.value)
        if keyword.arg:
            arguments.keywords[keyword.arg] = value
        else:
            entries = frame.container(dict, tag=keyword)
            containers.update_dict(frame, entries, value)
            arguments.more_keywords = join(arguments.more_keywords or NEVER, entries.values.value)
    return arguments


def _either(frame: Frame, node: ast.BoolOp) -> Value:
    is_and, result, settled = isinstance(node.op, ast.And), NEVER, None
    for operand in node.values:
        if frame.variables is None:
            break
        with frame.setting("is_conditional", settled is not None):
            value = evaluate(frame, operand)
        if operand is node.values[-1]:
            result = join(result, value)
        else:
            result = join(result, (atom for atom in value if conditions.truth(atom) is not is_and))
            outcomes = conditions.split_on(frame, operand, value)
            frame.variables, settled = outcomes[not is_and], join_variables(settled, outcomes[is_and])
    frame.variables = join_variables(frame.variables, settled)
    return result


def _choice(frame: Frame, node: ast.IfExp) -> Value:
    outcomes, result, after = conditions.split(frame, node.test), NEVER, None
    with frame.setting("is_conditional", None not in outcomes):
        for frame.variables, branch in zip(outcomes, (node.body, node.orelse), strict=True):
            if frame.variables is not None:
                result = join(result, evaluate(frame, branch))
                after = join_variables(after, frame.variables)
    frame.variables = after
    return result


def _comprehension(frame: Frame, node: _Comprehension) -> Container:
    made, before, own = frame.container(_BASES[type(node)]), dict(frame.variables or {}), set[str]()
    was_conditional = frame.is_conditional

    def bind(frame: Frame, name: str, value: Value) -> None:
        own.add(name)
        frame.analysis.grow(cell_in(frame.comprehension_cells, name), value)
        if frame.variables is not None:
            frame.variables[name] = value

    # These change while it runs, or before a generator does.
    assigned = {part.target.id for part in ast.walk(node) if isinstance(part, ast.NamedExpr)}
    for name in before.keys() if isinstance(node, ast.GeneratorExp) else assigned & before.keys():
        if frame.variables is not None and name in frame.cells:
            frame.variables[name] = join(before[name], frame.cells[name].value)
    for clause in node.generators:
        iterated = evaluate(frame, clause.iter)
        frame.here = clause.iter
        statements.assign(
            frame, clause.target, ANY if clause.is_async else containers.items_of(frame, iterated), bind
        )
        for test in clause.ifs:
            frame.variables, frame.is_conditional = conditions.split(frame, test)[0], True
    if frame.variables is not None:
        if isinstance(node, ast.DictComp):
            containers.add_entry(frame, made, evaluate(frame, node.key), evaluate(frame, node.value))
        else:
            frame.analysis.grow(made.items, evaluate(frame, node.elt))
    frame.variables = before | {name: cell_in(frame.cells, name).value for name in assigned - own}
    frame.is_conditional = was_conditional
    return made
