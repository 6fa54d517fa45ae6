"""A profile, and its file. `docs/shipping.md` describes the format."""

import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from frazil import _engine
from frazil._shipping import ShippingError
from frazil._shipping.shapes import Shape, Slots, Types, reachable

FORMAT = "frazil profile"
# It goes up only when an earlier release would misread a file. Unknown keys and facts are ignored.
VERSION = 1


@dataclass(frozen=True, order=True)
class Site:
    module: str
    line: int
    function: str
    # A loop's. The function's entry has none.
    column: int | None = field(default=None, compare=False)

    def __str__(self) -> str:
        what = self.function if self.column is None else f"the loop in {self.function}"
        return f"{what} ({self.module}, line {self.line})"


@dataclass
class Region:
    site: Site
    inputs: Slots = field(default_factory=Slots)
    # By `module:name`.
    globals: Slots = field(default_factory=Slots)
    # Further scalar types that any variable or attribute of a name has held.
    scalars: Slots = field(default_factory=Slots)
    options: set[str] = field(default_factory=set)

    def merge(self, other: "Region") -> None:
        self.inputs.merge(other.inputs, may_be_unbound=True)
        self.globals.merge(other.globals, may_be_unbound=True)
        self.scalars.merge(other.scalars, may_be_unbound=False)
        self.options |= other.options


@dataclass
class Operation:
    results: Types = field(default_factory=Types)
    facts: set[str] = field(default_factory=set)


@dataclass
class Profile:
    # The main file's name.
    program: str = ""
    # The digest of each of the program's modules, and of the other modules that have operations here.
    modules: dict[str, str] = field(default_factory=dict)
    libraries: dict[str, str] = field(default_factory=dict)
    regions: list[Region] = field(default_factory=list)
    # The module and line of each loop that took some time, whether it became a region or not.
    busy_loops: set[tuple[str, int]] = field(default_factory=set)
    # By the module, and a name from `_engine.operations`.
    operations: dict[tuple[str, str], Operation] = field(default_factory=dict)

    def operation(self, module: str, name: str) -> Operation:
        return self.operations.setdefault((module, name), Operation())

    def add_region(self, region: Region) -> None:
        if known := next((known for known in self.regions if known.site == region.site), None):
            known.merge(region)
        else:
            self.regions.append(region)

    def all_types(self) -> Iterator[Types]:
        """Those outside any shape."""
        for region in self.regions:
            yield from (*region.inputs.values(), *region.globals.values())
        yield from (operation.results for operation in self.operations.values())


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


def to_text(profile: Profile) -> str:
    shapes = reachable(profile.all_types())
    names = {shape: shape.name or f"{shape.kind} {number}" for number, shape in enumerate(shapes, start=1)}

    def spell(types: Types) -> list[str]:
        return [kind if isinstance(kind, str) else f"#{names[kind]}" for kind in types]

    def spell_all(slots: Slots) -> dict[str, list[str]]:
        return {name: spell(types) for name, types in slots.items()}

    operations: dict[str, dict[str, object]] = {}
    for (module, name), operation in profile.operations.items():
        entry = {"results": spell(operation.results), "facts": sorted(operation.facts)}
        operations.setdefault(module, {})[name] = {key: value for key, value in entry.items() if value}
    document = {
        "format": FORMAT,
        "version": VERSION,
        "written by": f"frazil {_engine.VERSION}",
        "program": profile.program,
        "modules": profile.modules,
        "libraries": profile.libraries,
        "regions": [
            vars(region.site)
            | {part: spell_all(getattr(region, part)) for part in ("inputs", "globals", "scalars")}
            | {"options": sorted(region.options)}
            for region in profile.regions
        ],
        "loops": [f"{module}:{line}" for module, line in sorted(profile.busy_loops)],
        "operations": operations,
        "shapes": {
            names[shape]: {"kind": shape.kind, "named": shape.name is not None}
            | shape.details
            | {"holds": spell_all(shape.slots)}
            for shape in shapes
        },
    }
    # A list of names goes on one line. A line break cannot be inside a JSON string.
    lists = re.compile(r'\[\n\s*("[^\n]*"(?:,\n\s*"[^\n]*")*)\n\s*\]')
    return (
        lists.sub(lambda found: "[" + re.sub(r"\n\s*", " ", found[1]) + "]", json.dumps(document, indent=1))
        + "\n"
    )


class Reader:
    """Reads any number of files into one profile."""

    def __init__(self) -> None:
        self.profile = Profile()
        self._named: dict[str, Shape] = {}

    def add(self, path: Path) -> Profile:
        """Return what this file says about the program and its modules."""
        document = _load(path)
        try:
            self._add(document)
            return Profile(str(document["program"]), dict(document["modules"]))
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise ShippingError(f"{path} is damaged ({cause}); profile the program again") from None

    def _add(self, document: Any) -> None:
        shapes = {name: self._shape(name, entry) for name, entry in document["shapes"].items()}

        def types(names: list[str]) -> Types:
            return Types(shapes[name[1:]] if name.startswith("#") else name for name in names)

        def slots(entries: dict[str, list[str]]) -> Slots:
            return Slots({name: types(names) for name, names in entries.items()})

        for name, shape in shapes.items():
            is_layout = shape.kind == "instance" and name in self._named
            shape.slots.merge(slots(document["shapes"][name]["holds"]), may_be_unbound=is_layout)
        self._named |= {name: shape for name, shape in shapes.items() if shape.name}
        for entry in document["regions"]:
            column = None if entry["column"] is None else int(entry["column"])
            site = Site(str(entry["module"]), int(entry["line"]), str(entry["function"]), column)
            inputs, globals, scalars = (slots(entry[part]) for part in ("inputs", "globals", "scalars"))
            self.profile.add_region(Region(site, inputs, globals, scalars, set(entry["options"])))
        for place in document.get("loops", []):
            module, _, line = place.rpartition(":")
            self.profile.busy_loops.add((module, int(line)))
        for module, entries in document["operations"].items():
            for name, entry in entries.items():
                operation = self.profile.operation(module, name)
                operation.results.update(types(entry.get("results", [])))
                operation.facts.update(entry.get("facts", []))
        self.profile.modules |= document["modules"]
        self.profile.libraries |= document["libraries"]

    def _shape(self, name: str, entry: dict[str, Any]) -> Shape:
        details = {
            key: value for key, value in entry.items() if key not in ("kind", "named", "name", "holds")
        }
        return self._named.get(name) or Shape(entry["kind"], name if entry["named"] else None, **details)


def _load(path: Path) -> Any:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise ShippingError(f"cannot read the profile {path}: {error.strerror}") from None
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        if not data.strip():
            raise ShippingError(f"{path} is empty; profile the program again") from None
        if FORMAT.encode() not in data[:100]:
            document = None
        elif data.endswith(b"\n}\n"):
            raise ShippingError(f"{path} is damaged ({error}); profile the program again") from None
        else:
            raise ShippingError(f"{path} is truncated; copy it or profile the program again") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ShippingError(f"{path} is not a profile; make one with `frazil profile`")
    if document.get("version") not in range(1, VERSION + 1):
        raise ShippingError(
            f"{path} has format version {document.get('version')}, and this frazil reads up to {VERSION};"
            " upgrade frazil, or profile the program again"
        )
    return document
