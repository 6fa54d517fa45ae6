"""`frazil build`."""

import contextlib
import itertools
import math
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from frazil import _engine, _precompiled
from frazil._shipping import ShippingError, executable, regions, unprofiled
from frazil._shipping.output import counted, replacing, require_writable, show_progress, tell
from frazil._shipping.profile import Profile, Reader, Region, digest
from frazil._shipping.program import MAIN, Program
from frazil._shipping.regions import Generated, Generator
from frazil._shipping.shapes import Slots, Types, let_chains_end_anywhere, reachable

_INTERRUPTED = 130


def main(source: Path, profiles: list[Path], output: Path | None, is_library: bool, cpu: str | None) -> int:
    """Return the exit code."""
    try:
        if not _engine.is_enabled():
            raise ShippingError("nothing can be built while frazil is disabled")
        cpu = regions.choose_cpu(cpu, is_portable=is_library)
        program = Program(Path(source), is_library=is_library)
        if is_library:
            _build_library(program, list(map(Path, profiles)), cpu)
        else:
            _build_executable(program, list(map(Path, profiles)), Path(output or Path(source).stem), cpu)
    except ShippingError as error:
        tell(str(error))
        return 1
    except SyntaxError as error:
        tell(f"{os.path.relpath(error.filename or source)}, line {error.lineno}: {error.msg}")
        return 1
    except KeyboardInterrupt:
        tell("interrupted; nothing was written")
        return _INTERRUPTED
    return 0


def _build_executable(program: Program, profiles: list[Path], output: Path, cpu: str) -> None:
    require_writable(output)
    inputs = [*profiles, *(module.path for module in program.modules.values())]
    if output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
        raise ShippingError(f"the executable would replace {output}; name another file with -o")
    for module in program.modules.values():
        _ = module.codes
    command = regions.compiler_command(cpu)
    if profiles:
        with _blaming(profiles):
            profile = _read_profiles(program, profiles)
            generated = _generate(_generator(program, profile), profile.regions)
        generated += unprofiled.beside_profile(program, profile.busy_loops, generated)
    else:
        show_progress("Inferring the program's types")
        generated = unprofiled.for_program(program)
    built = regions.compile_all(generated, command)
    program.add_whole_packages()
    show_progress(f"Writing {output}")
    executable.write(output, program, built, cpu)
    tell(f"built {output} for {cpu}, with {counted(len(generated), 'region')}")


def _build_library(program: Program, profiles: list[Path], cpu: str) -> None:
    main, output = program.main, Path(os.path.relpath(_precompiled.path_for(str(program.main.path))))
    require_writable(output)
    _ = main.codes
    command = regions.compiler_command(cpu)
    hinted = unprofiled.Hinted(program)
    if not hinted.functions:
        raise ShippingError(f"{os.path.relpath(main.path)} has no function under @frazil.jit")
    generated = []
    if profiles:
        profile = _read_profiles(program, profiles)
        starts = {(main.name, function.node.lineno) for function in hinted.functions}
        profile.regions = [
            variant
            for region in profile.regions
            if (region.site.module, region.site.line) in starts and region.site.column is None
            for variant in _variants(region)
        ]
        with _blaming(profiles):
            generated = _generate(_generator(program, profile), profile.regions)
    generated += _generate(hinted.generator, hinted.regions)
    generated = list({region.c: region for region in generated}.values())
    for name in sorted(hinted.complaints.keys() - {region.site.function for region in generated}):
        tell(f"{name} is not precompiled: {hinted.complaints[name]}")
    if not generated:
        raise ShippingError("there is nothing to precompile; add type hints, or give a --profile")
    built = regions.compile_all(generated, command)
    with replacing(output) as file:
        file.write(_precompiled.pack(cpu, built[main.name]))
    functions = counted(len({region.site for region in generated}), "function")
    tell(f"built {output} for {cpu}, with {counted(len(generated), 'variant')} of {functions}")


def _variants(region: Region) -> list[Region]:
    """One for each combination of the types that the arguments have had, unless there are too many."""
    if math.prod(map(len, region.inputs.values())) > unprofiled.MOST_VARIANTS:
        return [region]
    choices = ([(name, Types([kind])) for kind in types] for name, types in region.inputs.items())
    return [replace(region, inputs=Slots(inputs)) for inputs in itertools.product(*choices)]


@contextlib.contextmanager
def _blaming(profiles: list[Path]) -> Iterator[None]:
    """Reading checks a profile's outline. Damage to its details shows only when they are used."""
    try:
        yield
    except (AttributeError, LookupError, OverflowError, TypeError, ValueError) as error:
        names = " or ".join(map(str, profiles))
        raise ShippingError(f"{names} is damaged ({error!r}); profile the program again") from None


def _read_profiles(program: Program, paths: list[Path]) -> Profile:
    reader = Reader()
    for path in paths:
        _require_current(program, reader.add(path), path)
    let_chains_end_anywhere(reachable(reader.profile.all_types()))
    return reader.profile


def _require_current(program: Program, profile: Profile, path: Path) -> None:
    main = program.main
    is_library = main.name != MAIN
    if is_library and main.name not in profile.modules:
        raise ShippingError(f"{path} is a profile of a program that did not import {main.name}")
    if (
        not is_library
        and profile.modules.get(MAIN) != digest(main.text)
        and profile.program != main.path.name
    ):
        raise ShippingError(f"{path} is a profile of another program: {profile.program or 'a module'}")
    for name, expected in profile.modules.items():
        # The program that drove a library is no part of it.
        module = program.modules.get(name) if is_library else program.add(name, may_be_installed=True)
        if module is None and not is_library:
            raise ShippingError(
                f"{path} is stale: the module {name} cannot be found; profile the program again"
            )
        if module and digest(module.text) != expected:
            changed = os.path.relpath(module.path)
            raise ShippingError(f"{path} is stale: {changed} has changed since; profile the program again")


def _generator(program: Program, profile: Profile) -> Generator:
    modules = {name: module for name, module in program.modules.items() if name in profile.modules}
    return Generator(profile, modules, guesses_objects=False)


def _generate(generator: Generator, wanted: list[Region]) -> list[Generated]:
    generated = []
    for region in wanted:
        try:
            generated.append(generator.generate(region))
        except ValueError as error:
            tell(f"{region.site} stays in CPython: {error}")
    return generated
