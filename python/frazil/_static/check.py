"""`frazil check`."""

from __future__ import annotations

import ast
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypedDict

from frazil._shipping import ShippingError
from frazil._shipping.output import counted, tell
from frazil._shipping.program import Program
from frazil._static import inference
from frazil._static.frames import Analysis, Call, Fault, Frame, parameters_of
from frazil._static.values import Function, Value, spell

_CANNOT_CHECK = 2


class Place(TypedDict):
    file: str
    line: int
    column: int
    function: str
    source: str


class Finding(Place):
    kind: str
    message: str
    # Outermost first.
    calls: list[Place]


def main(source: Path, shows_types: bool, as_json: bool) -> int:
    """Return the exit code."""
    report: dict[str, Any] = {"errors": []}
    try:
        program = Program(Path(source))
        _ = program.main.codes
        analysis = inference.infer(program, inference.call_the_rest)
        report["errors"] = _findings(analysis)
        if shows_types:
            report |= {"functions": _signatures(analysis), "classes": _layouts(analysis)}
    except SyntaxError as error:
        report["errors"] = [_syntax_finding(error, source)]
    except ShippingError as error:
        tell(str(error))
        return _CANNOT_CHECK
    print(json.dumps(report, indent=2) if as_json else _as_text(report))
    return int(bool(report["errors"]))


def _syntax_finding(error: SyntaxError, source: Path) -> Finding:
    return {
        "file": os.path.relpath(error.filename or source),
        "line": error.lineno or 1,
        "column": error.offset or 1,
        "function": "<module>",
        "source": (error.text or "").strip(),
        "kind": "syntax",
        "message": error.msg,
        "calls": [],
    }


def _findings(analysis: Analysis) -> list[Finding]:
    """An operation is at fault if it fails wherever it is met, or on a path that no test guards."""

    def is_firm(caller: Frame, call: Call) -> bool:
        has_one_frame = caller.function is None or len(_live_frames(caller.function)) == 1
        return not call.is_one_of_several and (has_one_frame or not call.is_conditional)

    any_paths, firm_paths = _paths(analysis, lambda caller, call: True), _paths(analysis, is_firm)
    sure_paths = _paths(analysis, lambda caller, call: not call.is_conditional and not call.is_one_of_several)
    found: dict[tuple[str, int, int, str], Finding] = {}
    for fault in analysis.faults:
        if _may_be_switched_off(analysis, fault):
            path = None if fault.is_conditional else sure_paths.get(fault.frame)
        elif _is_sole(fault) or fault.node not in analysis.succeeded:
            path = any_paths.get(fault.frame)
        else:
            path = None if fault.is_conditional else firm_paths.get(fault.frame)
        if path is not None:
            place = _place(fault.frame, fault.node)
            finding: Finding = {**place, "kind": fault.kind, "message": fault.message, "calls": path}
            found.setdefault((place["file"], place["line"], place["column"], fault.message), finding)
    return [found[key] for key in sorted(found)]


def _may_be_switched_off(analysis: Analysis, fault: Fault) -> bool:
    """An option that is off leaves `None` or no attribute, and any test may be the one that knows of it."""
    stores = analysis.mentions.stores.get(getattr(fault.node, "attr", ""), [])
    return fault.involves_none or not analysis.reached_stores.issuperset(stores)


def _is_sole(fault: Fault) -> bool:
    """Whether this is the only frame of its function's text, which several closures may share."""
    twins = (function for function in fault.frame.analysis.functions if function.node is fault.frame.node)
    return sum(len(_live_frames(function)) for function in twins) <= 1


def _live_frames(function: Function) -> list[Frame]:
    return [frame for frame in function.frames.values() if frame.round == frame.analysis.round]


def _paths(analysis: Analysis, is_allowed: Callable[[Frame, Call], bool]) -> dict[Frame, list[Place]]:
    """The shortest chain of calls to each frame, on which nothing would catch an exception."""
    paths: dict[Frame, list[Place]] = {}
    called = _called_frames(analysis)
    for root in analysis.roots:
        if root in paths or (root in called and root.function):
            continue
        paths[root], waiting = [], [root]
        for caller in waiting:
            for call in caller.calls:
                if call.callee not in paths and not call.is_shielded and is_allowed(caller, call):
                    paths[call.callee] = [*paths[caller], _place(caller, call.node)]
                    waiting.append(call.callee)
    return paths


def _called_frames(analysis: Analysis) -> set[Frame]:
    frames = [
        *analysis.modules.values(),
        *(frame for function in analysis.functions for frame in _live_frames(function)),
    ]
    return {call.callee for frame in frames for call in frame.calls if call.callee is not frame}


def _place(frame: Frame, node: ast.AST) -> Place:
    line = getattr(node, "lineno", 1)
    text = frame.module.text.split("\n")[line - 1]
    return {
        "file": os.path.relpath(frame.module.path),
        "line": line,
        "column": len(text.encode()[: getattr(node, "col_offset", 0)].decode(errors="replace")) + 1,
        "function": frame.name,
        "source": text.strip(),
    }


def _signatures(analysis: Analysis) -> list[dict[str, Any]]:
    found: dict[ast.AST, dict[str, Any]] = {}
    for function in analysis.functions:
        for frame in [] if isinstance(function.node, ast.Lambda) else _live_frames(function):
            place = _place(frame, function.node)
            entry = {
                "file": place["file"],
                "line": place["line"],
                "name": function.qualname,
                "signatures": [],
            }
            signatures = found.setdefault(function.node, entry)["signatures"]
            if (signature := _signature(function, frame)) not in signatures:
                signatures.append(signature)
    return sorted(found.values(), key=lambda entry: (entry["file"], entry["line"]))


def _signature(function: Function, frame: Frame) -> str:
    own = function.node.args
    stars = {own.vararg: "*", own.kwarg: "**"}
    parameters = (
        f"{stars.get(one, '')}{one.arg}: {spell(frame.parameters[one.arg].value)}"
        for one in parameters_of(own)
    )
    result: Value = (frame.generator,) if frame.names.is_generator else frame.result.value
    return f"({', '.join(parameters)}) -> {spell(result)}"


def _layouts(analysis: Analysis) -> list[dict[str, Any]]:
    return [
        {
            "file": os.path.relpath(analysis.program.modules[cls.module].path),
            "line": cls.node.lineno,
            "name": cls.qualname,
            "attributes": {name: spell(cell.value) for name, cell in cls.layout.items()},
        }
        for cls in analysis.classes
        if cls.node and cls.layout
    ]


def _as_text(report: dict[str, Any]) -> str:
    lines = []
    for function in report.get("functions", []):
        where = f"{function['file']}:{function['line']}"
        lines += [f"{where}: def {function['name']}{signature}" for signature in function["signatures"]]
    for cls in report.get("classes", []):
        lines.append(f"{cls['file']}:{cls['line']}: class {cls['name']}")
        lines += [f"    {name}: {spelled}" for name, spelled in cls["attributes"].items()]
    for error in report["errors"]:
        lines += [
            f"{error['file']}:{error['line']}:{error['column']}: error: {error['message']}",
            f"    {error['source']}",
        ]
        lines += [
            f"  from {call['file']}:{call['line']}, in {call['function']}: {call['source']}"
            for call in error["calls"][::-1]
        ]
    lines.append(
        f"Found {counted(len(report['errors']), 'error')}" if report["errors"] else "Found no errors"
    )
    return "\n".join(lines)
