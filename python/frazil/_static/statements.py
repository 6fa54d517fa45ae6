"""Statements, and the paths through them."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence

from frazil._static import (
    attributes,
    calls,
    classes,
    conditions,
    containers,
    escapes,
    expressions,
    hints,
    operators,
    variables,
)
from frazil._static.frames import Frame, Loop, Variables, join_variables
from frazil._static.values import ANY, NEVER, NONE, UNBOUND, Plain, Value, join

# Code under a test of one of these may be meant for another Python, and is not judged.
_PLATFORM_NAMES = frozenset({"version_info", "hexversion", "platform", "__version__", "TYPE_CHECKING"})


def run_block(frame: Frame, block: Sequence[ast.stmt]) -> None:
    for statement in block:
        if frame.variables is None:
            return
        frame.here = statement
        _run(frame, statement)


def _run(frame: Frame, statement: ast.stmt) -> None:
    evaluate = expressions.evaluate
    match statement:
        case ast.Expr(value):
            evaluate(frame, value)
        case ast.Assign(targets, value):
            result = evaluate(frame, value)
            for target in targets:
                assign(frame, target, result)
        case ast.AugAssign(target, op, value):
            left, right = evaluate(frame, target), evaluate(frame, value)
            result = operators.binary(frame, op, left, right, in_place=True)
            assign(frame, target, frame.note_result(statement, "operator", result))
        case ast.AnnAssign(target, annotation, ast.expr() as value):
            assign(frame, target, hints.refine(frame, evaluate(frame, value), annotation))
        case ast.Return(value):
            frame.analysis.grow(frame.result, evaluate(frame, value) if value else NONE)
            frame.variables = None
        case ast.If():
            _run_if(frame, statement)
        case ast.For() | ast.AsyncFor() | ast.While():
            _run_loop(frame, statement)
        case ast.Break() | ast.Continue() if frame.loops:
            exits = "breaks" if isinstance(statement, ast.Break) else "continues"
            setattr(frame.loops[-1], exits, join_variables(getattr(frame.loops[-1], exits), frame.variables))
            frame.variables = None
        case ast.Raise(exception, cause):
            for part in filter(None, (exception, cause)):
                escapes.escape(frame, evaluate(frame, part))
            frame.variables = None
        case ast.Assert(test, message):
            holds, frame.variables = conditions.split(frame, test)
            if message and frame.variables is not None:
                with frame.setting("is_conditional"):
                    evaluate(frame, message)
            frame.variables = holds
        case ast.Try() | ast.TryStar():
            _run_try(frame, statement)
        case ast.With() | ast.AsyncWith():
            _run_with(frame, statement)
        case ast.Match(subject, cases):
            _run_match(frame, subject, cases)
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            _define(frame, statement)
        case ast.Import(aliases):
            for alias in aliases:
                module, first = variables.import_module(frame, alias.name), alias.name.partition(".")[0]
                variables.store(
                    frame,
                    alias.asname or first,
                    module if alias.asname else variables.import_module(frame, first),
                )
        case ast.ImportFrom():
            _import_from(frame, statement)
        case ast.Delete(targets):
            for target in targets:
                _delete(frame, target)
        case _ if isinstance(name := getattr(statement, "name", None), ast.Name):
            # A `type` statement.
            variables.store(frame, name.id, ANY)


def assign(
    frame: Frame, target: ast.expr, value: Value, store: Callable[[Frame, str, Value], None] | None = None
) -> None:
    outer, frame.here = frame.here, target
    match target:
        case ast.Name(name):
            (store or variables.store)(frame, name, value)
        case ast.Attribute(owner, name):
            frame.analysis.reached_stores.add(target)
            attributes.store(frame, expressions.evaluate(frame, owner), frame.mangled(name), value)
        case ast.Subscript(owner, index):
            containers.store_item(frame, expressions.evaluate(frame, owner), index, value)
        case ast.Tuple(parts) | ast.List(parts):
            for part, item in zip(parts, containers.unpack(frame, value, parts), strict=True):
                assign(frame, part.value if isinstance(part, ast.Starred) else part, item, store)
    frame.here = outer


def _delete(frame: Frame, target: ast.expr) -> None:
    if isinstance(target, ast.Name) and frame.variables is not None:
        frame.variables[target.id] = (UNBOUND,)
    elif isinstance(target, ast.Attribute | ast.Subscript):
        expressions.evaluate(frame, target.value)


def _define(frame: Frame, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> None:
    decorators = [(decorator, expressions.evaluate(frame, decorator)) for decorator in node.decorator_list]
    value = classes.define(frame, node) if isinstance(node, ast.ClassDef) else calls.define(frame, node)
    for frame.here, decorator in reversed(decorators):
        value = calls.call_with(frame, decorator, value)
    variables.store(frame, node.name, value)


def _import_from(frame: Frame, statement: ast.ImportFrom) -> None:
    source = variables.import_module(frame, frame.module.absolute_name(statement))
    for alias in statement.names:
        if alias.name == "*":
            variables.import_everything(frame, source)
        else:
            frame.here = alias
            variables.store(frame, alias.asname or alias.name, attributes.load(frame, source, alias.name))


def _run_branches(frame: Frame, branches: list[tuple[Variables | None, Sequence[ast.stmt]]]) -> None:
    live = [(start, block) for start, block in branches if start is not None]
    after, has_left = None, False
    with frame.setting("is_conditional", len(live) > 1):
        for frame.variables, block in live:
            run_block(frame, block)
            after, has_left = join_variables(after, frame.variables), has_left or frame.variables is None
    # What follows `if ...: return` depends on the test too.
    frame.is_conditional |= has_left and len(live) > 1
    frame.variables = after


def _run_if(frame: Frame, statement: ast.If) -> None:
    then, otherwise = conditions.split(frame, statement.test)
    names = (getattr(node, "attr", None) or getattr(node, "id", None) for node in ast.walk(statement.test))
    with frame.setting("is_shielded", not _PLATFORM_NAMES.isdisjoint(names)):
        _run_branches(frame, [(then, statement.body), (otherwise, statement.orelse)])


def _run_loop(frame: Frame, node: ast.For | ast.AsyncFor | ast.While) -> None:
    iterated = items = NEVER
    if not isinstance(node, ast.While):
        iterated = expressions.evaluate(frame, node.iter)
        frame.here = node.iter
        items = containers.items_of(frame, iterated) if isinstance(node, ast.For) else ANY
        frame.note_result(node, "next", items)
    header = join_variables(frame.headers.get(node), frame.variables)
    while header is not None and frame.variables is not None:
        frame.headers[node], frame.variables, loop = header, dict(header), Loop()
        if not isinstance(node, ast.AsyncFor):
            frame.note_entry(node, iterated)
        done: Variables | None = dict(header)
        if isinstance(node, ast.While):
            frame.variables, done = conditions.split(frame, node.test)
        else:
            assign(frame, node.target, items)
        frame.loops.append(loop)
        with frame.setting("is_conditional", isinstance(node, ast.While) and done is not None):
            run_block(frame, node.body)
        frame.loops.pop()
        grown = join_variables(header, join_variables(frame.variables, loop.continues))
        if grown == header:
            frame.variables = done
            run_block(frame, node.orelse)
            frame.variables = join_variables(frame.variables, loop.breaks)
            return
        # What this lap found may not hold for the wider types, so the round cannot be the last.
        header = frame.variables = grown
        frame.analysis.has_grown = True


def _attempt(frame: Frame, block: Sequence[ast.stmt], *, is_shielded: bool) -> Variables:
    """Return what the variables may hold if the block raises."""
    frame.attempts.append(dict(frame.variables or {}))
    with frame.setting("is_shielded", is_shielded):
        run_block(frame, block)
    return frame.attempts.pop()


def _run_try(frame: Frame, statement: ast.Try | ast.TryStar) -> None:
    frame.attempts.append(dict(frame.variables or {}))
    raised = _attempt(frame, statement.body, is_shielded=any(map(_may_catch_faults, statement.handlers)))
    with frame.setting("is_conditional", bool(statement.handlers)):
        run_block(frame, statement.orelse)
        after = frame.variables
        for handler in statement.handlers:
            frame.variables = dict(raised)
            if handler.name:
                variables.store(frame, handler.name, ANY)
            # A handler may be there for another Python, or for types that never come.
            with frame.setting("is_shielded"):
                run_block(frame, handler.body)
            after = join_variables(after, frame.variables)
    at_any_time = frame.attempts.pop()
    frame.is_conditional |= bool(statement.handlers)
    if statement.finalbody:
        frame.variables = join_variables(at_any_time, after)
        run_block(frame, statement.finalbody)
        for loop in frame.loops[-1:]:
            loop.breaks = loop.breaks and join_variables(loop.breaks, frame.variables)
            loop.continues = loop.continues and join_variables(loop.continues, frame.variables)
        after = None if after is None else frame.variables
    frame.variables = after


def _may_catch_faults(handler: ast.ExceptHandler) -> bool:
    unrelated = {
        "KeyError",
        "IndexError",
        "OSError",
        "StopIteration",
        "KeyboardInterrupt",
        "ZeroDivisionError",
    }
    caught = handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]
    return not all(isinstance(name, ast.Name) and name.id in unrelated for name in caught)


def _run_with(frame: Frame, statement: ast.With | ast.AsyncWith) -> None:
    may_swallow = False
    for item in statement.items:
        manager = expressions.evaluate(frame, item.context_expr)
        frame.here = item.context_expr
        may_swallow |= not all(isinstance(atom, Plain) for atom in manager)
        entered = ANY
        if isinstance(statement, ast.With):
            with frame.setting("is_shielded"):
                entered = calls.call_with(frame, attributes.load(frame, manager, "__enter__"))
                left = calls.call_with(frame, attributes.load(frame, manager, "__exit__"), ANY, ANY, ANY)
            # The two calls have the statement's position.
            frame.note_result(statement, "call", join(entered, left))
        else:
            escapes.escape(frame, manager)
        if item.optional_vars:
            assign(frame, item.optional_vars, entered)
    raised = _attempt(frame, statement.body, is_shielded=may_swallow)
    if may_swallow:
        frame.variables = join_variables(frame.variables, raised)


def _run_match(frame: Frame, subject: ast.expr, cases: list[ast.match_case]) -> None:
    value, start = expressions.evaluate(frame, subject), frame.variables
    branches: list[tuple[Variables | None, Sequence[ast.stmt]]] = [(start, [])]
    for case in cases:
        frame.variables = dict(start or {})
        matched = conditions.match(frame, case.pattern, value)
        if isinstance(subject, ast.Name) and subject.id in frame.variables:
            frame.variables[subject.id] = matched
        if matched or not value:
            with frame.setting("is_conditional"):
                branches.append(
                    (conditions.split(frame, case.guard)[0] if case.guard else frame.variables, case.body)
                )
    _run_branches(frame, branches)
