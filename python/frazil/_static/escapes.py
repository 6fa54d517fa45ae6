"""What becomes of a value that code which cannot be followed gets hold of."""

from __future__ import annotations

from frazil._static import calls
from frazil._static.frames import Analysis, Frame
from frazil._static.values import (
    ANY,
    Atom,
    Cell,
    Class,
    Container,
    Function,
    Instance,
    Method,
    Super,
    Tuple,
    UserModule,
    Value,
    Wrapper,
)


def escape(frame: Frame, value: Value) -> None:
    _escape(frame.analysis, value)


def _escape(analysis: Analysis, value: Value) -> None:
    for atom in value:
        match atom:
            case Tuple(fields, cls):
                for part in (*fields, (cls,) if cls else ()):
                    _escape(analysis, part)
            case Instance(cls):
                _escape(analysis, (cls,))
            case Method(function, receiver):
                _escape(analysis, (receiver,) if isinstance(function, str) else (function, receiver))
            case Super(_, receiver):
                _escape(analysis, (receiver,))
            case Wrapper(_, function, setter):
                _escape(analysis, (function, setter) if setter else (function,))
            case Container() | Function() | Class() | UserModule() if atom not in analysis.escaped:
                analysis.escaped[atom], analysis.has_grown = None, True


def spread(analysis: Analysis) -> None:
    """Do to each escaped thing all that unknown code could."""
    done = 0
    while done < len(analysis.escaped):
        waiting, done = list(analysis.escaped)[done:], len(analysis.escaped)
        for atom in waiting:
            _expose(analysis, atom)


def _expose(analysis: Analysis, atom: Atom) -> None:
    cells: list[Cell] = []
    match atom:
        case Container(base, cls=cls):
            _escape(analysis, (*atom.factory.value, *([cls] if cls else [])))
            if base in (tuple, frozenset, object):
                _escape(analysis, atom.items.value)
            else:
                cells = [atom.items, atom.values]
        case Function():
            _escape(analysis, calls.call_blindly(atom))
        case Class():
            analysis.switch_on(atom, "is_open")
            cells = list(atom.layout.values())
            for ancestor in atom.lineage():
                for cell in list(ancestor.attributes.values()):
                    _escape(analysis, cell.value)
        case UserModule(name) if name in analysis.modules:
            analysis.switch_on(analysis.modules[name], "is_open")
    for cell in cells:
        _escape(analysis, cell.value)
        analysis.grow(cell, ANY)
