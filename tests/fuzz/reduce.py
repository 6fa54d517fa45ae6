"""Shrinks a function that frazil gets wrong. The candidates of each step run together, as a batch."""

import ast
import copy

from batch import compare

CANDIDATES_AT_ONCE = 16


def reduce(case, fault, setting):
    """Returns the smallest function found that still fails, and how it fails."""
    for edits in (statement_edits, expression_edits, statement_edits):
        start = 0
        while candidates := variants(case, edits)[start : start + CANDIDATES_AT_ONCE]:
            failing = [
                (cases[0], how) for cases, how in compare(candidates, setting).faults if len(cases) == 1
            ]
            if failing:
                case, fault = min(failing, key=lambda found: len(found[0]))
            else:
                start += CANDIDATES_AT_ONCE
    return case, fault


def variants(case, edits):
    """The shorter sources that one edit gives, shortest first."""
    tree, found = ast.parse(case), set()
    for parent in list(ast.walk(tree.body[-1])):
        for name, old in list(ast.iter_fields(parent)):
            for new in edits(old):
                setattr(parent, name, new)
                found.add(ast.unparse(tree) + "\n")
                setattr(parent, name, old)
    return sorted((text for text in found if len(text) < len(case)), key=lambda text: (len(text), text))


def statement_edits(block):
    """Drops the rest of a block or one statement, puts a statement's body in its place, or returns less."""
    if not isinstance(block, list) or not all(isinstance(item, ast.stmt) for item in block):
        return
    for at, statement in enumerate(block):
        before, after = block[:at], block[at + 1 :]
        if isinstance(statement, ast.Global):
            continue
        yield before + after or [ast.Pass()]
        yield before + block[-1:]
        for part in ("body", "orelse", "finalbody"):
            yield before + getattr(statement, part, [statement]) + after
        if isinstance(statement, ast.Return):
            names = [node for node in ast.walk(statement) if isinstance(node, ast.Name)]
            yield from ([*before, ast.Return(name), *after] for name in names)


def expression_edits(field):
    """Puts one of an expression's parts, or a constant, in its place."""
    if isinstance(field, list):
        for at, item in enumerate(field):
            yield from ([*field[:at], new, *field[at + 1 :]] for new in expression_edits(item))
    elif isinstance(field, ast.expr) and not isinstance(field, ast.Name | ast.Constant):
        yield from (copy.copy(part) for part in ast.iter_child_nodes(field) if isinstance(part, ast.expr))
        yield ast.Constant(1)
