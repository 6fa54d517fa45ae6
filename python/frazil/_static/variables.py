"""Names, and the modules that they come from."""

from __future__ import annotations

import ast
import builtins

from frazil._static import library, statements
from frazil._static.frames import Analysis, Call, Failure, Frame, cell_in
from frazil._static.values import (
    ANY,
    NEVER,
    STR,
    UNBOUND,
    Library,
    UserModule,
    Value,
    constant,
    join,
    without,
)

_MODULE_ATTRIBUTES = frozenset(name for name in dir(ast) if name.startswith("__")) | {"__dict__", "__class__"}


def load(frame: Frame, name: str) -> Value:
    value = (frame.variables or {}).get(name)
    if value is not None and name not in frame.volatile and not frame.is_open:
        if UNBOUND not in value:
            return value
        value = without(value, UNBOUND)
        if frame.function:
            return value
        return join(value, _load_outer(frame.outer, name) if frame.outer else _load_builtin(name))
    if frame.function and name in frame.names.local:
        return cell_in(frame.cells, name).value
    is_global = name in frame.names.declared_global or frame.outer is None
    return join(value or NEVER, _load_outer(frame.top if is_global else frame.outer, name))


def _load_outer(frame: Frame | None, name: str) -> Value:
    if frame is None:
        return NEVER
    inner = frame.comprehension_cells[name].value if name in frame.comprehension_cells else NEVER
    if frame.function and name in frame.names.local:
        return join(cell_in(frame.cells, name).value, inner)
    if frame.outer:
        return join(_load_outer(frame.outer, name), inner)
    value = join(_global(frame, name), inner)
    if name in frame.cells or name in frame.names.local or inner:
        # A module's own `open` or `input` may be defined late, or only sometimes.
        is_sure = UNBOUND not in (frame.variables or {}).get(name, (UNBOUND,))
        return value if is_sure else join(value, _load_builtin(name))
    return join(value, _load_builtin(name) or (ANY if name.startswith("__") else NEVER))


def _global(module: Frame, name: str) -> Value:
    value = module.cells[name].value if name in module.cells else NEVER
    return join(value, ANY) if module.is_open else value


def _load_builtin(name: str) -> Value:
    return (Library(f"builtins.{name}"),) if hasattr(builtins, name) and not name.startswith("__") else NEVER


def store(frame: Frame, name: str, value: Value) -> None:
    owner = _owner(frame, name)
    if owner is not frame:
        return store_from_outside(owner, name, value)
    frame.analysis.grow(cell_in(frame.cells, name), value)
    if frame.variables is not None:
        frame.variables[name] = value
    for attempt in frame.attempts:
        attempt[name] = join(attempt.get(name, (UNBOUND,)), value)


def store_from_outside(owner: Frame, name: str, value: Value) -> None:
    owner.analysis.has_grown |= name not in owner.volatile
    owner.volatile.add(name)
    owner.analysis.grow(cell_in(owner.cells, name), value)


def _owner(frame: Frame, name: str) -> Frame:
    if name in frame.names.declared_global or frame.outer is None:
        return frame.top
    if name in frame.names.local:
        return frame
    outer = frame.outer
    while outer.outer and not (outer.function and name in outer.names.local):
        outer = outer.outer
    return outer


def run_module(analysis: Analysis, name: str) -> Frame:
    """Interpret the module's body, unless this round has done so."""
    if name not in analysis.modules:
        module = analysis.program.modules[name]
        analysis.modules[name] = Frame(analysis, module, module.tree, None, "<module>")
    frame = analysis.modules[name]
    if frame.round != analysis.round:
        frame.round = analysis.round
        frame.start({})
        store(frame, "__name__", constant(name))
        store(frame, "__file__", STR)
        statements.run_block(frame, frame.module.tree.body)
    return frame


def import_module(frame: Frame, name: str) -> Value:
    modules = frame.analysis.program.modules
    own = [known for known, module in modules.items() if not module.is_installed]
    if not any(f"{known}.".startswith(f"{name}.") for known in own):
        return (Library(name),)
    parts = name.split(".")
    for prefix in (".".join(parts[: length + 1]) for length in range(len(parts))):
        if prefix in modules:
            callee = run_module(frame.analysis, prefix)
            frame.calls.append(Call(frame.here, callee, frame.is_shielded, frame.is_conditional, False))
    return (UserModule(name),)


def module_attribute(frame: Frame, module: str, name: str) -> Value:
    own = frame.analysis.modules.get(module)
    value = _global(own, name) if own else NEVER
    if any(f"{known}.".startswith(f"{module}.{name}.") for known in frame.analysis.program.modules):
        return join(value, import_module(frame, f"{module}.{name}"))
    if own and (value or name in own.names.local or name in own.cells):
        return value
    if own is None or own.module.is_package or "__getattr__" in own.cells or name in _MODULE_ATTRIBUTES:
        return ANY
    raise Failure("attribute", f"module '{module}' has no attribute '{name}'")


def import_everything(frame: Frame, source: Value) -> None:
    for atom in source:
        if (
            isinstance(atom, UserModule)
            and (own := frame.analysis.modules.get(atom.name))
            and not own.is_open
        ):
            for name in [name for name in own.cells if not name.startswith("__")]:
                # `__all__` may leave it out, and then an earlier value stays.
                earlier = (frame.variables or {}).get(name, NEVER) if "__all__" in own.cells else NEVER
                store(frame, name, join(own.cells[name].value, earlier))
        elif isinstance(atom, Library) and (names := library.public_names(atom.name)):
            for name in names:
                store(frame, name, library.attribute(frame, atom.name, name))
        else:
            frame.analysis.switch_on(frame.top, "is_open")
