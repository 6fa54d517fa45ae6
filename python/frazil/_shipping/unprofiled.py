"""Chooses and generates the regions for which a build has only the source and its hints to go by."""

import ast
import contextlib
import itertools
from collections import Counter
from collections.abc import Callable

from frazil._shipping.profile import Profile, Region
from frazil._shipping.program import Program
from frazil._shipping.regions import Generated, Generator
from frazil._static import calls, hints, inference
from frazil._static.export import Exporter
from frazil._static.frames import Analysis, Entry, Frame, parameters_of
from frazil._static.values import UNKNOWN, Class, Container, Function, Instance, Tuple, Value, general

# A line that this many regions reach needs no region of its own, even if those may hand it to CPython.
_MOST_CHANCES = 2
MOST_VARIANTS = 32
# A module's name or path, and a line's number.
Line = tuple[str, int]


def for_program(program: Program) -> list[Generated]:
    """The outermost loops, and inner ones where those may not hold. Nothing is known to be cold."""
    return _infer_regions(program, lambda _: True, [])


def beside_profile(program: Program, loops: set[Line], profiled: list[Generated]) -> list[Generated]:
    """For the busy loops that ended before they could be compiled, or whose regions may not hold."""
    chances = _chances(profiled)
    starts = {(region.site.module, region.site.line) for region in profiled}
    wanted = {loop for loop in loops - starts if chances[_in_file(program, *loop)] < _MOST_CHANCES}
    return _infer_regions(program, wanted.__contains__, profiled) if wanted else []


def _infer_regions(
    program: Program, is_wanted: Callable[[Line], bool], profiled: list[Generated]
) -> list[Generated]:
    analysis = inference.infer(program)
    profile = Exporter(analysis).profile([entry for entry in analysis.entries if _is_candidate(entry)])
    generator = _generator(analysis, profile)
    starts = {_in_file(program, region.site.module, region.site.line) for region in profiled}
    generated, chances = [], _chances(profiled)
    for region in profile.regions:
        line = region.site.module, region.site.line
        if not is_wanted(line) or chances[_in_file(program, *line)] >= _MOST_CHANCES:
            continue
        with contextlib.suppress(ValueError):
            inferred = generator.generate(region)
            # It must not take the place of a region that has been seen to run.
            if starts.isdisjoint(inferred.native_lines):
                generated.append(inferred)
                chances += _chances([inferred])
    return generated


def _in_file(program: Program, module: str, line: int) -> Line:
    return str(program.modules[module].path) if module in program.modules else "", line


def _chances(regions: list[Generated]) -> Counter[Line]:
    chances = Counter[Line]()
    for region in regions:
        chances.update(dict.fromkeys(region.native_lines, 1 if region.interpreted_lines else _MOST_CHANCES))
    return chances


def _is_candidate(entry: Entry) -> bool:
    frame = entry.frame
    if isinstance(entry.node, ast.FunctionDef):
        is_wanted = entry.node in frame.analysis.recursive or (
            frame.function and frame.function.jit is not None
        )
        return bool(is_wanted) and not frame.names.is_generator
    # Native code cannot start in these.
    yields = any(isinstance(node, ast.Yield | ast.YieldFrom) for node in ast.walk(entry.node))
    return not yields and not isinstance(frame.node, ast.ClassDef | ast.AsyncFunctionDef)


def _generator(analysis: Analysis, profile: Profile) -> Generator:
    return Generator(
        profile, {name: frame.module for name, frame in analysis.modules.items()}, guesses_objects=True
    )


class Hinted:
    """A module's `@frazil.jit` functions, and a region for each combination of hinted types."""

    def __init__(self, program: Program) -> None:
        self.regions: list[Region] = []
        # Why a function has no regions, by its qualified name.
        self.complaints: dict[str, str] = {}
        self.functions: list[Function] = []
        self._variants: list[tuple[Frame, dict[str, Value]]] = []
        analysis = inference.infer(program, self._call_all)
        exporter = Exporter(analysis)
        for frame, bound in self._variants:
            entry = next(entry for entry in analysis.entries if entry.frame is frame)
            at_end = {name: module.variables or {} for name, module in analysis.modules.items()}
            self.regions.append(exporter.region([Entry(frame, entry.node, bound, (), at_end)]))
        profile = exporter.profile([])
        profile.regions = self.regions
        self.generator = _generator(analysis, profile)

    def _call_all(self, analysis: Analysis) -> None:
        main = analysis.modules[analysis.program.main.name]
        self.functions = [one for one in analysis.functions if one.jit is not None and one.outer.top is main]
        self.complaints, self._variants = {}, []
        for function in self.functions:
            choices = self._choices(function)
            combinations = list(itertools.islice(itertools.product(*choices.values()), MOST_VARIANTS + 1))
            if len(combinations) > MOST_VARIANTS:
                self.complaints[function.qualname] = f"its hints allow more than {MOST_VARIANTS} combinations"
            for atoms in () if function.qualname in self.complaints else combinations:
                bound: dict[str, Value] = {name: (atom,) for name, atom in zip(choices, atoms, strict=True)}
                self._variants.append((calls.run(function, bound), bound))

    def _choices(self, function: Function) -> dict[str, Value]:
        outer, node, choices = function.outer, function.node, {}
        if not isinstance(node, ast.FunctionDef) or any(
            isinstance(part, ast.Yield | ast.YieldFrom) for part in ast.walk(node)
        ):
            self.complaints[function.qualname] = "a generator is compiled only as part of its caller"
        for index, parameter in enumerate(parameters_of(node.args)):
            default = (
                general(function.defaults[parameter.arg].value) if parameter.arg in function.defaults else ()
            )
            value = hints.evaluate(outer, parameter.annotation) if parameter.annotation else ()
            if outer.cls and index == 0 and not value and not default:
                value = (outer.cls,) if _is_class_method(node) else (Instance(outer.cls),)
            choices[parameter.arg] = tuple(dict.fromkeys((*value, *default)))
            if not _is_known(choices[parameter.arg]) or parameter in (node.args.vararg, node.args.kwarg):
                self.complaints.setdefault(
                    function.qualname, f"`{parameter.arg}` has no hint that frazil can use"
                )
            for cls in _classes_in(choices[parameter.arg]):
                hints.construct(outer, cls)
        return choices


def _is_class_method(node: ast.AST) -> bool:
    return any(
        getattr(decorator, "id", "") == "classmethod" for decorator in getattr(node, "decorator_list", [])
    )


def _parts(value: Value) -> list[Value]:
    containers = [
        cell.value for atom in value if isinstance(atom, Container) for cell in (atom.items, atom.values)
    ]
    return [
        *filter(None, containers),
        *(part for atom in value if isinstance(atom, Tuple) for part in atom.fields),
    ]


def _is_known(value: Value) -> bool:
    return bool(value) and UNKNOWN not in value


def _classes_in(value: Value, depth: int = 4) -> list[Class]:
    inner = [cls for part in _parts(value) for cls in _classes_in(part, depth - 1)] if depth else []
    return [*(atom.cls for atom in value if isinstance(atom, Instance)), *inner]
