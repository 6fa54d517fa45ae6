"""Compiles the regions of a profile: to C in the engine, and then to shared libraries."""

import importlib
import inspect
import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from types import CodeType
from typing import NamedTuple

from frazil import _engine
from frazil._shipping import ShippingError
from frazil._shipping.output import show_progress
from frazil._shipping.profile import Profile, Region, Site, digest
from frazil._shipping.program import Module
from frazil._shipping.stand_ins import OneOf, StandIns

Handle = tuple[int, int, int]
# A label for the engine, and a shared library.
Built = tuple[bytes, bytes]

# gcc may merge a helper with one that only exits call, and then take the code around its calls for cold.
_NO_MERGING = "-fno-ipa-icf"


@dataclass
class Request:
    """What `_engine.precompile` takes."""

    code: CodeType
    line: int
    column: int | None
    globals: dict[str, object]
    inputs: dict[str, object]
    results: list[tuple[Handle, list[object]]]
    facts: list[tuple[Handle, str]]
    scalars: dict[str, list[object]]
    options: list[str]
    # Whether a result of unknown type is left to CPython, rather than taken for code that is never reached.
    guesses_objects: bool
    one_of: type = OneOf


class Generated(NamedTuple):
    site: Site
    c: str
    label: bytes
    # By path and number: the lines that native code reaches, and those where it needs CPython.
    native_lines: set[tuple[str, int]]
    interpreted_lines: set[tuple[str, int]]


class Generator:
    def __init__(self, profile: Profile, modules: dict[str, Module], *, guesses_objects: bool) -> None:
        self._modules = modules
        self._guesses_objects = guesses_objects
        self._results: list[tuple[Handle, list[object]]] = []
        self._facts: list[tuple[Handle, str]] = []
        texts = {name: module.text for name, module in modules.items()} | _library_texts(profile)
        self._stand_ins = StandIns(modules, profile.modules.keys() - modules.keys(), profile.all_types())
        for module in dict.fromkeys(module for module, _ in profile.operations):
            for name, handle in _engine.operations(texts.get(module, "")):
                if operation := profile.operations.get((module, name)):
                    self._results.append((handle, self._stand_ins.examples(operation.results)))
                    self._facts.extend((handle, fact) for fact in operation.facts)

    def generate(self, region: Region) -> Generated:
        """Raises `ValueError` with the reason if the region cannot be compiled."""
        site = region.site
        show_progress(f"Inferring the types of {site}")
        if site.module not in self._modules:
            raise ValueError("the program has no such module")
        with self._stand_ins.as_program(region.globals):
            request = Request(
                code=self._modules[site.module].code_at(site.function, site.line),
                line=site.line,
                column=site.column,
                globals=self._stand_ins.namespace(site.module),
                inputs=self._stand_ins.variables(region.inputs),
                results=self._results,
                facts=self._facts,
                scalars={name: list(types) for name, types in region.scalars.items()},
                options=sorted(region.options),
                guesses_objects=self._guesses_objects,
            )
            return Generated(site, *_engine.precompile(request))


def _library_texts(profile: Profile) -> dict[str, str]:
    """What was learned about another version of a library is of no use."""
    texts = {}
    for name, expected in profile.libraries.items():
        try:
            text = inspect.getsource(importlib.import_module(name))
        except (ImportError, OSError, TypeError):
            continue
        if digest(text) == expected:
            texts[name] = text
    return texts


def choose_cpu(name: str | None, *, is_portable: bool) -> str:
    sets = dict(_engine.instruction_sets())
    if name is None and is_portable:
        return next(iter(sets))
    if name in (None, "native"):
        return [name for name, is_present in sets.items() if is_present][-1]
    if name not in sets:
        raise ShippingError(f"--cpu must be native or one of {', '.join(sets)}, not {name!r}")
    return name


def compiler_command(cpu: str) -> list[str]:
    command = _engine.compiler_command()
    if command is None:
        raise ShippingError("a build needs a C compiler")
    is_zig = any(Path(word).name in ("zig", "ziglang") for word in command)
    if _accepts(command, _NO_MERGING):
        command.append(_NO_MERGING)
    return [*command, f"-march={cpu.replace('-', '_') if is_zig else cpu}"]


def _accepts(command: list[str], flag: str) -> bool:
    try:
        trial = [*command, flag, "-E", "-x", "c", os.devnull]
        return subprocess.run(trial, stdin=subprocess.DEVNULL, capture_output=True).returncode == 0
    except OSError:
        return False


def compile_all(regions: list[Generated], command: list[str]) -> dict[str, list[Built]]:
    """Return each module's regions."""
    built: dict[str, list[Built]] = {}
    with tempfile.TemporaryDirectory(prefix="frazil-") as scratch:
        pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)))
        try:
            paths = [Path(scratch, f"region{index}.c") for index in range(len(regions))]
            jobs = [pool.submit(_compile, *job, command) for job in zip(regions, paths, strict=True)]
            for number, (region, job) in enumerate(zip(regions, jobs, strict=True), start=1):
                show_progress(f"Compiling {number} of {len(regions)}: {region.site}")
                built.setdefault(region.site.module, []).append((region.label, job.result()))
        finally:
            pool.shutdown(cancel_futures=True)
    return built


def _compile(region: Generated, source: Path, command: list[str]) -> bytes:
    library = source.with_suffix(".so")
    try:
        source.write_text(region.c, encoding="utf-8")
        arguments = [*command, "-s", "-o", str(library), str(source), "-lm"]
        outcome = subprocess.run(
            arguments, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
        )
        if outcome.returncode == 0:
            return library.read_bytes()
        cause = outcome.stderr.strip()[:2000] or f"it ended with status {outcome.returncode}"
    except OSError as error:
        cause = str(error)
    raise ShippingError(f"the C compiler failed on {region.site}: {cause}")
