"""Compiles a module with hooks through which native code can take over a call or a loop.

A hook is one constant, `K`. Here it is a placeholder string, which the engine replaces::

    for x in K @ items: ...     # The engine may wrap the iterator, and run the rest from `__next__`.
    while ~K and test: ...      # False once the engine has run the rest.
    else:
        if -K: FINISH           # The engine's run ended in a break, a return or an exception.
        else: ...

    if ~K: x = [...]            # A statement with a comprehension, outside any loop, is a loop of one lap.
    else:                       # So is a `for` statement over a generator, with the making of that.
        if -K: FINISH

    try:                        # The laps of such a statement's one comprehension have a hook of their own.
        x = [... for y in K @ items] % K    # `%` raises the exception in which the engine's run ended.
    except:
        if -K: +K; K.hide()
        raise

    def f():
        if -K: FINISH           # The engine has run the call. Here `+K` gives the value, which is returned.

where FINISH is::

    try:
        if +K:                  # Raises the exception, or says whether there is a value to return.
            return K.value
    except:
        K.hide()                # The traceback already has an entry for this function.
        raise

The user's nodes keep their positions, and no variable is added.
"""

import _ast as ast
import _warnings
import builtins
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import CodeType
    from typing import Any, TypeVar

    Node = TypeVar("Node", bound=ast.AST)
    # Line, column, the body's last line, and its kind.
    LoopRow = tuple[int, int, int, int]
    # Name, first line, `def` line, last line, whether it is left alone, whether it has an entry hook.
    FunctionRow = tuple[str, int, int, int, bool, bool, list[LoopRow]]

PLAIN, LOOPS, ENTRIES = range(3)
_FOR, _WHILE, _ONCE, _COMPREHENSION = range(4)

# Any other decorator might read the function's bytecode.
_KNOWN_DECORATORS = frozenset(
    {"staticmethod", "classmethod", "property", "getter", "setter", "deleter", "abstractmethod"}
    | {"cache", "lru_cache", "cached_property", "wraps"}
)
# Packages that read the bytecode of functions which are simply passed to them.
_BYTECODE_READERS = frozenset({"numba"})
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_SIMPLE_STATEMENTS = (ast.Expr, ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Return)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_CONSUMERS = frozenset({"Counter", "dict", "list", "max", "min", "set", "sorted", "sum", "tuple"})
# A statement with none of these need not be searched.
_LOOP_WORDS = (b"for", b"key", b"map", b"filter", b"reduce")


def compile_module(source: bytes, path: str, hooks: int) -> "tuple[CodeType, list[FunctionRow], bool, bool]":
    """Return the code, its functions (the module first), whether it warns, and whether it can be cached.

    Nothing is printed: the caller leaves errors and warnings to an ordinary compile.
    """
    try:
        code, functions = _compile(source, path, hooks, on_warning="error")
        warns = False
    except SyntaxError:
        code, functions = _compile(source, path, hooks, on_warning="ignore")
        warns = True
    # `marshal` sorts a constant set, which can change the order in which the program sees it.
    cacheable = not (_has_set_constant(code) and _shows_set_order(source, path))
    return code, functions, warns, cacheable


def decode(source: bytes) -> str:
    """Return the text of a file that declares an encoding."""
    from importlib.util import decode_source

    return decode_source(source)


def _compile(source: bytes, path: str, hooks: int, on_warning: str) -> "tuple[CodeType, list[FunctionRow]]":
    with CompilerWarnings(on_warning):
        if hooks == PLAIN:
            return compile(source, path, "exec", dont_inherit=True), []
        module = _parse(source, path)
        instrumenter = _Instrumenter(source, hooks)
        instrumenter.module(module)
        return compile(module, path, "exec", dont_inherit=True), instrumenter.functions


def _parse(source: bytes, path: str) -> ast.Module:
    module = compile(source, path, "exec", ast.PyCF_ONLY_AST, dont_inherit=True)
    assert isinstance(module, ast.Module)
    return module


class CompilerWarnings:
    """Unlike `warnings.catch_warnings`, this does not make warnings that were shown once show again."""

    def __init__(self, action: str) -> None:
        self._filters: list[Any] = sys.modules.get("warnings", _warnings).filters
        self._added = [(action, None, kind, None, 0) for kind in (SyntaxWarning, DeprecationWarning)]

    def __enter__(self) -> None:
        self._filters[:0] = self._added

    def __exit__(self, *_: object) -> None:
        for added in self._added:
            self._filters.remove(added)


class _Instrumenter:
    def __init__(self, source: bytes, hooks: int) -> None:
        self._lines = source.splitlines()
        self._hooks = hooks
        self._jit_names: set[str] = set()
        self._standard_names: set[str] = set()
        self._generator_names: set[str] = set()
        self._reads_bytecode = False
        self.functions: list[FunctionRow] = []

    def module(self, module: ast.Module) -> None:
        for statement in _statements(module.body):
            self._note_import(statement)
            if isinstance(statement, ast.FunctionDef) and self._yields(statement.body):
                self._generator_names.add(statement.name)
        self.functions.append(("<module>", 1, 1, len(self._lines), False, False, []))
        self._block(module.body, owner=0, left_alone=False)

    def _note_import(self, statement: ast.stmt) -> None:
        if isinstance(statement, ast.Import):
            modules = [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom):
            modules = [statement.module or ""]
            if statement.module == "frazil":
                self._jit_names.update(alias.asname or alias.name for alias in statement.names)
            elif statement.module in sys.stdlib_module_names:
                self._standard_names.update(alias.asname or alias.name for alias in statement.names)
        else:
            return
        self._reads_bytecode |= any(name.partition(".")[0] in _BYTECODE_READERS for name in modules)

    def _block(
        self, block: list[ast.stmt], owner: int | None, left_alone: bool, in_loop: bool = False
    ) -> None:
        """`owner` is the row of the function that these statements run in, if they can have hooks."""
        for index, statement in enumerate(block):
            if isinstance(statement, _SIMPLE_STATEMENTS):
                if owner is not None and not in_loop and self._is_mainly_comprehension(statement):
                    tapped = self._comprehension(statement, owner, left_alone)
                    block[index] = self._once(tapped, statement, owner, left_alone)
            elif isinstance(statement, ast.FunctionDef):
                self._function(statement, left_alone)
            elif isinstance(statement, ast.AsyncFunctionDef):
                self._block(statement.body, None, left_alone or not self._knows_decorators(statement))
            elif isinstance(statement, ast.ClassDef):
                self._block(statement.body, None, left_alone)
            else:
                laps = statement.body if isinstance(statement, ast.For | ast.While) else None
                for inner in _blocks(statement):
                    self._block(inner, owner, left_alone, in_loop or inner is laps)
                if owner is not None and isinstance(statement, ast.For | ast.While):
                    source = None if in_loop else self._generator_of(statement)
                    self._loop(statement, owner, left_alone)
                    if source:
                        block[index] = self._once(statement, source, owner, left_alone)

    def _function(self, function: ast.FunctionDef, left_alone: bool) -> None:
        left_alone = left_alone or self._reads_bytecode or not self._knows_decorators(function)
        has_entry = not self._yields(function.body)
        first_line = min([function.lineno, *(decorator.lineno for decorator in function.decorator_list)])
        last_line = function.end_lineno or first_line
        row = len(self.functions)
        self.functions.append(
            (function.name, first_line, function.lineno, last_line, left_alone, has_entry, [])
        )
        self._block(function.body, row, left_alone)
        if has_entry and self._hooks == ENTRIES:
            start = int(_is_docstring(function.body[0]))
            hook = _Hook(f"{row}", function.body[min(start, len(function.body) - 1)])
            finish = hook.finish(hook.node(ast.Return, hook.unary(ast.UAdd())))
            entry = hook.node(ast.If, hook.unary(ast.USub()), [finish], [])
            function.body.insert(start, entry)

    def _knows_decorators(self, function: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
        return all(self._is_known(decorator) for decorator in function.decorator_list)

    def _is_known(self, decorator: ast.expr) -> bool:
        match decorator:
            case ast.Call(func=callee):
                return self._is_known(callee)
            case ast.Attribute(value=ast.Name(id="frazil")):
                return True
            case ast.Name(id=name) | ast.Attribute(attr=name):
                return name in _KNOWN_DECORATORS or name in self._jit_names
        return False

    def _loop(self, loop: ast.For | ast.While, owner: int, left_alone: bool) -> None:
        repeated = loop.body if isinstance(loop, ast.For) else [loop.test, *loop.body]
        # CPython runs a loop over a set display on a constant, whose order may be another.
        if self._yields(repeated) or (isinstance(loop, ast.For) and isinstance(loop.iter, ast.Set)):
            return
        loops = self.functions[owner][-1]
        hook = _Hook(f"{owner} {len(loops)}", loop)
        last_line = loop.body[-1].end_lineno or loop.lineno
        loops.append((loop.lineno, loop.col_offset, last_line, _FOR if isinstance(loop, ast.For) else _WHILE))
        if left_alone and self._hooks != ENTRIES:
            return

        if isinstance(loop, ast.For):
            loop.iter = hook.tap(loop.iter)
        else:
            loop.test = _at(ast.BoolOp(ast.And(), [hook.unary(ast.Invert()), loop.test]), loop.test)
        loop.orelse = [hook.after(loop.body, loop.orelse)]

    def _generator_of(self, loop: ast.For | ast.While) -> ast.expr | None:
        """The loop's iterable, if making that may make a generator."""
        if isinstance(loop, ast.While) or loop.orelse or self._yields([loop]):
            return None
        return loop.iter if _may_make_generator(loop.iter) else None

    def _once(self, statement: ast.stmt, site: ast.stmt | ast.expr, owner: int, left_alone: bool) -> ast.stmt:
        loops = self.functions[owner][-1]
        hook = _Hook(f"{owner} {len(loops)}", statement)
        loops.append((site.lineno, site.col_offset, statement.end_lineno or statement.lineno, _ONCE))
        if left_alone and self._hooks != ENTRIES:
            return statement
        return hook.node(ast.If, hook.unary(ast.Invert()), [statement], [hook.after([statement], [])])

    def _comprehension(self, statement: ast.stmt, owner: int, left_alone: bool) -> ast.stmt:
        """Hook the laps of the statement's comprehension, if it repeats nothing else."""
        nodes = list(_outside_comprehensions(statement))
        match [node for node in nodes if _repeats(node) or self._drains_generator(node)]:
            case [ast.ListComp() | ast.SetComp() | ast.DictComp() as comprehension]:
                clause = comprehension.generators[0]
            case _:
                return statement
        if isinstance(clause.iter, ast.Set):
            return statement
        loops = self.functions[owner][-1]
        name = f"{owner} {len(loops)}"
        last_line = comprehension.end_lineno or comprehension.lineno
        loops.append((comprehension.lineno, comprehension.col_offset, last_line, _COMPREHENSION))
        if left_alone and self._hooks != ENTRIES:
            return statement

        clause.iter = _Hook(name, clause.iter).tap(clause.iter)
        ended = _at(ast.BinOp(comprehension, ast.Mod(), _Hook(name, comprehension).constant()), comprehension)
        for parent in nodes:
            _replace(parent, comprehension, ended)
        return _at(_Hook(name, statement).hiding_in(statement), statement)

    def _is_mainly_comprehension(self, statement: ast.stmt) -> bool:
        text = b"".join(self._lines[statement.lineno - 1 : statement.end_lineno])
        if not any(word in text for word in (*_LOOP_WORDS, *map(str.encode, self._generator_names))):
            return False
        nodes = list(_outside_comprehensions(statement))
        return (
            any(_repeats(node) or self._drains_generator(node) for node in nodes)
            and not any(map(self._may_do_other_work, nodes))
            and not self._yields([statement])
        )

    def _drains_generator(self, node: ast.AST) -> bool:
        match node:
            case ast.Call(func=ast.Name(id=consumer), args=[ast.Call(func=ast.Name(id=source)), *_]):
                return (
                    consumer in _CONSUMERS
                    and source in self._generator_names
                    and not hasattr(builtins, source)
                )
        return False

    def _may_do_other_work(self, node: ast.AST) -> bool:
        """Whether it calls what looks like the user's own function, which has better places to start from."""
        match node:
            case ast.Call(args=[ast.GeneratorExp()]):
                return False
            case ast.Call(func=ast.Name(id=name)):
                return not (
                    hasattr(builtins, name) or name in self._standard_names or name in self._generator_names
                )
        return False

    def _yields(self, nodes: "list[Any]") -> bool:
        # Searching the text first spares most functions a walk over every expression.
        lines = self._lines[nodes[0].lineno - 1 : nodes[-1].end_lineno]
        return any(b"yield" in line for line in lines) and any(map(_has_yield, nodes))


class _Hook:
    """Builds the nodes of one hook, all at the start of the statement that it belongs to."""

    def __init__(self, name: str, statement: ast.stmt | ast.expr) -> None:
        self._placeholder = f"\0frazil hook {name}"
        self._line = statement.lineno
        self._column = statement.col_offset

    def node(self, kind: "type[Node]", *fields: object) -> "Node":
        make: Any = kind
        line, column = self._line, self._column
        node: Node = make(*fields, lineno=line, col_offset=column, end_lineno=line, end_col_offset=column)
        return node

    def constant(self) -> ast.expr:
        return self.node(ast.Constant, self._placeholder)

    def unary(self, operator: ast.unaryop) -> ast.expr:
        return self.node(ast.UnaryOp, operator, self.constant())

    def attribute(self, name: str) -> ast.expr:
        node = self.node(ast.Attribute, self.constant(), name, ast.Load())
        node.end_col_offset = self._column + len(name)
        return node

    def tap(self, items: ast.expr) -> ast.expr:
        return _at(ast.BinOp(self.constant(), ast.MatMult(), _as_tuple(items)), items)

    def after(self, lap: list[ast.stmt], otherwise: list[ast.stmt]) -> ast.stmt:
        returns = any(isinstance(statement, ast.Return) for statement in _statements(lap))
        on_return = self.node(ast.Return, self.attribute("value")) if returns else self.node(ast.Pass)
        finish = self.finish(self.node(ast.If, self.unary(ast.UAdd()), [on_return], []))
        return self.node(ast.If, self.unary(ast.USub()), [finish], otherwise)

    def finish(self, body: ast.stmt) -> ast.stmt:
        return self._reraising(body, self._hide())

    def hiding_in(self, statement: ast.stmt) -> ast.stmt:
        take = self.node(ast.Expr, self.unary(ast.UAdd()))
        return self._reraising(statement, self.node(ast.If, self.unary(ast.USub()), [take, self._hide()], []))

    def _hide(self) -> ast.stmt:
        return self.node(ast.Expr, self.node(ast.Call, self.attribute("hide"), [], []))

    def _reraising(self, body: ast.stmt, on_error: ast.stmt) -> ast.stmt:
        handler = self.node(ast.ExceptHandler, None, None, [on_error, self.node(ast.Raise)])
        return self.node(ast.Try, [body], [handler], [], [])


def _replace(parent: ast.AST, old: ast.expr, new: ast.expr) -> None:
    for name in parent._fields:
        field = getattr(parent, name, None)
        if field is old:
            setattr(parent, name, new)
        elif isinstance(field, list) and old in field:
            field[field.index(old)] = new


def _at(node: "Node", model: ast.AST) -> "Node":
    for name in model._attributes:
        setattr(node, name, getattr(model, name))
    return node


def _as_tuple(items: ast.expr) -> ast.expr:
    """Make a loop's list display a tuple, as CPython does when no hook stands in the way."""
    if isinstance(items, ast.List) and not any(isinstance(item, ast.Starred) for item in items.elts):
        return _at(ast.Tuple(items.elts, ast.Load()), items)
    return items


def _is_docstring(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(value=ast.Constant(value=str())):
            return True
    return False


def _blocks(statement: ast.stmt) -> "Iterator[list[ast.stmt]]":
    fields = vars(statement)
    for name in ("body", "orelse", "finalbody"):
        if name in fields:
            yield fields[name]
    for clause in fields.get("handlers") or fields.get("cases") or ():
        yield clause.body


def _statements(block: list[ast.stmt]) -> "Iterator[ast.stmt]":
    """Every statement that runs in the block's own scope."""
    for statement in block:
        yield statement
        if not isinstance(statement, _SCOPES):
            for inner in _blocks(statement):
                yield from _statements(inner)


def _children(node: ast.AST, skipping: str | None = None) -> "Iterator[ast.AST]":
    for name in node._fields:
        field = getattr(node, name, None) if name != skipping else None
        for child in field if isinstance(field, list) else [field]:
            if isinstance(child, ast.AST):
                yield child


def _outside_comprehensions(statement: ast.stmt) -> "Iterator[ast.AST]":
    waiting: list[ast.AST] = [statement]
    while waiting:
        yield (node := waiting.pop())
        if not isinstance(node, (*_COMPREHENSIONS, ast.Lambda)):
            waiting.extend(_children(node, skipping="annotation"))


def _repeats(node: ast.AST) -> bool:
    match node:
        case ast.Call(func=ast.Name(id="map" | "filter" | "reduce" | "starmap")):
            return True
        case ast.keyword(arg="key"):
            return True
    return isinstance(node, _COMPREHENSIONS)


def _may_make_generator(node: ast.AST) -> bool:
    match node:
        case ast.GeneratorExp() | ast.Call(func=ast.Attribute(value=ast.Name(id="itertools"))):
            return True
        case ast.Call(func=ast.Name(id=name)) if name in ("map", "filter") or not hasattr(builtins, name):
            return True
    return any(map(_may_make_generator, _children(node)))


def _has_yield(node: ast.AST) -> bool:
    if isinstance(node, ast.Yield | ast.YieldFrom):
        return True
    is_scope = isinstance(node, (*_SCOPES, ast.Lambda))
    return any(map(_has_yield, _children(node, skipping="body" if is_scope else None)))


def _has_set_constant(code: "CodeType") -> bool:
    return any(
        isinstance(constant, frozenset) or (isinstance(constant, type(code)) and _has_set_constant(constant))
        for constant in code.co_consts
    )


def _shows_set_order(source: bytes, path: str) -> bool:
    """Whether the module has a set display anywhere but on the right of a comparison."""
    with CompilerWarnings("ignore"):
        waiting: list[ast.AST] = [_parse(source, path)]
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.Set) and not any(isinstance(item, ast.Name) for item in node.elts):
            return True
        compared = node.comparators if isinstance(node, ast.Compare) else []
        for child in _children(node):
            waiting.extend(_children(child) if isinstance(child, ast.Set) and child in compared else [child])
    return False
