"""The state of an inference: the whole program's, and one function's for one tuple of argument types."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple, TypeVar

from frazil._shipping.program import Module, Program
from frazil._static.mentions import Mentions
from frazil._static.values import (
    NEVER,
    NONE,
    UNBOUND,
    Atom,
    Cell,
    Class,
    Container,
    Function,
    Value,
    join,
)

Made = TypeVar("Made")
Variables = dict[str, Value]


class Failure(Exception):
    """The operation raises for these types. The arguments are the kind of finding and the message."""


@dataclass
class Arguments:
    positional: list[Value] = field(default_factory=list)
    keywords: dict[str, Value] = field(default_factory=dict)
    # What `*` and `**` give, where it is not known how many. `None` if the call has no such thing.
    more: Value | None = None
    more_keywords: Value | None = None

    def after(self, first: Value) -> Arguments:
        return Arguments([first, *self.positional], self.keywords, self.more, self.more_keywords)

    def get(self, index: int, keyword: str = "") -> Value:
        if index < len(self.positional):
            return self.positional[index]
        return self.keywords.get(keyword) or self.more or NEVER

    def all(self) -> list[Value]:
        return [*self.positional, *self.keywords.values(), self.more or NEVER, self.more_keywords or NEVER]

    @property
    def are_counted(self) -> bool:
        return self.more is None and self.more_keywords is None


class Call(NamedTuple):
    node: ast.AST
    callee: Frame
    is_shielded: bool
    is_conditional: bool
    # The callee is one of several that the call may go to.
    is_one_of_several: bool


class Fault(NamedTuple):
    frame: Frame
    node: ast.AST
    kind: str
    message: str
    is_conditional: bool
    involves_none: bool


@dataclass
class Entry:
    """A place where native code could start, with what it would find there."""

    frame: Frame
    node: ast.For | ast.While | ast.FunctionDef
    variables: Variables
    iterated: Value
    # The variables of each module's own code at the time.
    modules: dict[str, Variables]


class Analysis:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.mentions = Mentions(program)
        self.modules: dict[str, Frame] = {}
        self.functions: list[Function] = []
        self.classes: list[Class] = []
        # What `argparse` gives.
        self.namespace = Class("Namespace", "argparse", is_open=True)
        self.namespace.ancestors = [self.namespace, object]
        self.frame_counts: dict[ast.AST, int] = {}
        self.escaped: dict[Atom, None] = {}
        # The dotted names in libraries that the program assigns.
        self.patched: set[str] = set()
        self.recursive: set[ast.AST] = set()
        # Arrays are values here, so none of their shapes can be trusted if the program changes one in place.
        self.reshapes_in_place = False
        # It is set once the calls that can be followed have all been found.
        self.calls_the_rest = False
        self.round = 0
        self.start_round()

    def start_round(self) -> None:
        self.round += 1
        self.has_grown = False
        self.faults: list[Fault] = []
        self.succeeded: set[ast.AST] = set()
        self.reached_stores: set[ast.AST] = set()
        self.entries: list[Entry] = []
        self.results: dict[tuple[str, ast.AST, str], Value] = {}
        # Frames that are run by something other than a call that was followed.
        self.roots: list[Frame] = []

    def grow(self, cell: Cell, value: Value) -> None:
        grown = join(cell.value, value)
        if grown is not cell.value:
            cell.value, self.has_grown = grown, True

    def switch_on(self, owner: object, flag: str) -> None:
        self.has_grown |= not getattr(owner, flag)
        setattr(owner, flag, True)


class Names(NamedTuple):
    local: frozenset[str]
    declared_global: frozenset[str]
    is_generator: bool


class Loop:
    def __init__(self) -> None:
        self.breaks: Variables | None = None
        self.continues: Variables | None = None


class Frame:
    """A module's body, a class's body, or a function for one tuple of argument types."""

    def __init__(
        self, analysis: Analysis, module: Module, node: ast.AST, outer: Frame | None, name: str
    ) -> None:
        self.analysis = analysis
        self.module = module
        self.node = node
        self.outer = outer
        self.name = name
        self.names = names_in(node)
        self.function: Function | None = None
        self.cls: Class | None = None
        self.cells: dict[str, Cell] = {}
        self.comprehension_cells: dict[str, Cell] = {}
        self.parameters: dict[str, Cell] = {}
        # The variables that other code assigns, which are therefore read from their cells.
        self.volatile: set[str] = set()
        # For a module: something unknown may have set any of its variables.
        self.is_open = False
        self.result = Cell()
        self.generator = Container(object)
        self.headers: dict[ast.AST, Variables] = {}
        self._made: dict[Hashable, Any] = {}
        self.round = 0
        self.is_running = False
        self.start({})

    def start(self, variables: Variables) -> None:
        # `None` where no path reaches.
        self.variables: Variables | None = variables
        self.here = self.node
        self.loops: list[Loop] = []
        # For each enclosing `try`, all that the variables have held in it.
        self.attempts: list[Variables] = []
        self.calls: list[Call] = []
        self.is_conditional = False
        self.is_shielded = False
        self.is_dispatching = False

    @property
    def top(self) -> Frame:
        return self.outer.top if self.outer else self

    def enclosing_class(self) -> Class | None:
        return self.cls or (self.outer.enclosing_class() if self.outer else None)

    def mangled(self, name: str) -> str:
        cls = self.enclosing_class() if name.startswith("__") and not name.endswith("__") else None
        return f"_{cls.qualname.rpartition('.')[2].lstrip('_')}{name}" if cls else name

    def once(self, tag: Hashable, make: Callable[[], Made]) -> Made:
        """What the current node makes is the same object in every round."""
        key = self.here, tag
        if key not in self._made:
            self._made[key] = make()
        made: Made = self._made[key]
        return made

    def container(self, base: type, items: Value = NEVER, tag: Hashable = None) -> Container:
        container = self.once((base, tag), lambda: Container(base))
        self.analysis.grow(container.items, items)
        return container

    def each(self, operation: Callable[..., Value], *operands: Value) -> Value:
        """Apply the operation to each choice of atoms. If it fails for all of them, that is a fault."""
        node, result, failures, has_succeeded = self.here, NEVER, [], False
        choices, was_dispatching = list(itertools.product(*operands)), self.is_dispatching
        self.is_dispatching |= len(choices) > 1
        for atoms in choices:
            try:
                result, has_succeeded = join(result, operation(*atoms)), True
            except Failure as failure:
                failures.append(failure)
        self.is_dispatching = was_dispatching
        if has_succeeded or not failures:
            self.analysis.succeeded.add(node)
        elif not self.is_shielded and not was_dispatching:
            kind, message = failures[0].args
            involves_none = any(NONE[0] in operand for operand in operands)
            self.analysis.faults.append(Fault(self, node, kind, message, self.is_conditional, involves_none))
        return result

    @contextmanager
    def setting(self, flag: str, is_on: bool = True) -> Iterator[None]:
        before = getattr(self, flag)
        setattr(self, flag, before or is_on)
        try:
            yield
        finally:
            if is_on:
                setattr(self, flag, before)

    def note_result(self, node: ast.AST, kind: str, value: Value) -> Value:
        results, key = self.analysis.results, (self.module.name, node, kind)
        results[key] = join(results[key], value) if key in results else value
        return value

    def note_entry(self, node: ast.For | ast.While | ast.FunctionDef, iterated: Value = NEVER) -> None:
        modules = {name: dict(frame.variables or {}) for name, frame in self.analysis.modules.items()}
        self.analysis.entries.append(Entry(self, node, dict(self.variables or {}), iterated, modules))


def cell_in(cells: dict[str, Cell], name: str) -> Cell:
    return cells.get(name) or cells.setdefault(name, Cell())


def join_variables(left: Variables | None, right: Variables | None) -> Variables | None:
    if left is None or right is None:
        return None if left is right else dict(left or right or {})
    joined = {name: join(value, right.get(name, (UNBOUND,))) for name, value in left.items()}
    return joined | {name: join(value, (UNBOUND,)) for name, value in right.items() if name not in left}


@cache
def names_in(scope: ast.AST) -> Names:
    bound, declared_global, declared_nonlocal, is_generator = set[str](), set[str](), set[str](), False
    body = getattr(scope, "body", [])
    waiting = list(body) if isinstance(body, list) else [body]
    if isinstance(scope, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
        bound.update(parameter.arg for parameter in parameters_of(scope.args))
    while waiting:
        match node := waiting.pop():
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                bound.add(name)
                continue
            case ast.Lambda():
                continue
            case ast.comprehension():
                waiting += [node.iter, *node.ifs]
                continue
            case ast.Name(name, ast.Store() | ast.Del()) | ast.ExceptHandler(name=str(name)):
                bound.add(name)
            case ast.MatchAs(name=str(name)) | ast.MatchStar(str(name)) | ast.MatchMapping(rest=str(name)):
                bound.add(name)
            case ast.alias(name, alias):
                bound.add(alias or name.partition(".")[0])
            case ast.Global(names):
                declared_global.update(names)
            case ast.Nonlocal(names):
                declared_nonlocal.update(names)
            case ast.Yield() | ast.YieldFrom():
                is_generator = True
        waiting.extend(ast.iter_child_nodes(node))
    return Names(
        frozenset(bound - declared_global - declared_nonlocal), frozenset(declared_global), is_generator
    )


def parameters_of(arguments: ast.arguments) -> list[ast.arg]:
    stars = [star for star in (arguments.vararg, arguments.kwarg) if star]
    return [*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs, *stars]
