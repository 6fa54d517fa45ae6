"""`frazil profile`: takes down what the engine shows it during a run, and writes the profile at the end."""

import ast
import os
import sys
import warnings
from importlib.util import decode_source
from pathlib import Path

from frazil import _engine
from frazil._shipping import ShippingError, gaps
from frazil._shipping.describing import Describer
from frazil._shipping.output import counted, replacing, require_writable, tell
from frazil._shipping.profile import FORMAT, Profile, Region, Site, digest, to_text
from frazil._shipping.program import MAIN
from frazil._shipping.shapes import ITERATOR, UNBOUND, Slots, Types

# A name unless it was imported without hooks, a path, and the source.
ModuleRow = tuple[str | None, str, bytes]
# A path, a function, a line, and a loop's column.
Place = tuple[str, str, int, int | None]
Handle = tuple[int, int, int]


class Recorder:
    def __init__(self, output: str | Path) -> None:
        self._output = Path(output)
        try:
            require_writable(self._output)
            if self._output.suffix == ".py" and self._output.exists():
                raise ShippingError(f"{output} is Python source; -o names the file to write the {FORMAT} to")
        except ShippingError as error:
            tell(str(error))
            sys.exit(2)
        self._profile = Profile()
        self._describer = Describer()
        self._trees: dict[str, ast.Module] = {}
        self._texts: dict[str, str] = {}
        self._namespaces: dict[str, dict[str, object]] = {}
        # Every site that code was generated for.
        self._tried: dict[Site, Region] = {}
        self._hot_lines: dict[str, set[int]] = {}

    def note_modules(self, modules: list[ModuleRow]) -> None:
        for name, path, source in modules:
            name = None if path in self._texts else _loaded_as(path) or name
            if name is None or name not in sys.modules:
                continue
            self._describer.modules[path] = name
            self._namespaces[name] = vars(sys.modules[name])
            self._texts[path] = decode_source(source)
            self._profile.modules[name] = digest(self._texts[path])
            if name == MAIN:
                self._profile.program = os.path.basename(path)
            with warnings.catch_warnings(action="ignore"):
                self._trees[path] = ast.parse(source)
            self._describer.literals |= _literals(self._trees[path])

    def note_inputs(self, modules: list[ModuleRow], place: Place, inputs: dict[str, object]) -> None:
        self.note_modules(modules)
        if (site := self._site(place)) is None:
            return
        is_new = site not in self._tried
        region = self._tried.setdefault(site, Region(site))
        variables = {
            f"{module}:{name}": value
            for module, namespace in self._namespaces.items()
            for name, value in namespace.items()
            if type(name) is str and not (name.startswith("__") and name.endswith("__"))
        }
        for slots, values in ((region.inputs, inputs), (region.globals, variables)):
            sometimes_unbound = () if is_new else slots.keys() ^ values.keys()
            for name, value in values.items():
                (self._describer.add_iterator if name == ITERATOR else self._describer.add)(
                    slots[name], value
                )
            for name in sometimes_unbound:
                slots[name].add(UNBOUND)
        self._describer.finish()

    def note_region(
        self,
        place: Place,
        lines: set[tuple[str, int, int]],
        scalars: dict[str, list[str]],
        options: list[str],
    ) -> None:
        """The site has native code at the end of the run."""
        if (site := self._site(place)) in self._tried:
            region = self._tried[site]
            region.scalars = Slots({name: Types(types) for name, types in scalars.items()})
            region.options = set(options)
            self._profile.regions.append(region)
        for path, first, last in lines:
            self._hot_lines.setdefault(path, set()).update(range(first, last + 1))

    def note_busy_loop(self, path: str, first: int, last: int) -> None:
        if module := self._describer.modules.get(path):
            self._profile.busy_loops.add((module, first))
            self._hot_lines.setdefault(path, set()).update(range(first, last + 1))

    def note_operations(
        self,
        texts: dict[str, str],
        facts: set[tuple[Handle, str]],
        examples: dict[Handle, list[object]],
        results: set[tuple[Handle, str]],
    ) -> None:
        names: dict[Handle, list[tuple[str, str]]] = {}
        for path, text in texts.items():
            if module := self._describer.modules.get(path) or _loaded_as(path):
                for name, handle in _engine.operations(text):
                    names.setdefault(handle, []).append((module, name))
                if module not in self._profile.modules:
                    self._profile.libraries[module] = digest(text)
        operation = self._profile.operation
        for handle, values in examples.items():
            for key in names.get(handle, []) if values else []:
                for value in values:
                    self._describer.add(operation(*key).results, value)
        self._describer.finish()
        for handle, kind in sorted(results):
            for key in names.get(handle, []):
                operation(*key).results.add(kind)
        for handle, fact in sorted(facts):
            for key in names.get(handle, []):
                operation(*key).facts.add(fact)

    def finish(self, steps: dict[str, set[tuple[int, int]]]) -> bool:
        """Return whether the profile was written."""
        if MAIN not in self._profile.modules and not self._profile.regions:
            tell("the program did not start, so no profile was written")
            return False
        try:
            with replacing(self._output) as file:
                file.write(to_text(self._profile).encode())
        except ShippingError as error:
            tell(str(error))
            return False
        regions = counted(len(self._profile.regions), "region")
        loops = counted(len(self._profile.busy_loops), "busy loop")
        tell(f"recorded {regions} and {loops} in {os.path.relpath(self._output)}")
        if not self._hot_lines:
            tell("nothing ran long enough to be compiled; use a larger input, or --eager")
            return True
        found = [
            gap.show(path, self._texts[path])
            for path, lines in self._hot_lines.items()
            if path in self._trees
            for gap in gaps.find(self._trees[path], lines, steps.get(path, set()))
        ]
        if found:
            tell("\n".join(["this input left some of the hot code untried:", *found]))
        else:
            tell("this input reached every line and branch of the hot code")
        return True

    def _site(self, place: Place) -> Site | None:
        path, function, line, column = place
        module = self._describer.modules.get(path)
        return None if module is None else Site(module, line, function, column)


def _loaded_as(path: str) -> str | None:
    modules = [(name, module) for name, module in sys.modules.items() if type(module) is type(sys)]
    names = (
        vars(module).get("__name__", name) for name, module in modules if vars(module).get("__file__") == path
    )
    return next(names, None)


def _literals(tree: ast.Module) -> set[str]:
    found = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            found.add(node.value)
        elif isinstance(node, ast.keyword | ast.arg) and node.arg:
            found.add(node.arg)
    return found
