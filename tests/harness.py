"""Runs programs under CPython and under frazil. CPython's result is the expected one."""

import fcntl
import json
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from itertools import islice, zip_longest
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = ROOT / "programs"

# Only there so that a hang ends: no test asserts how long anything takes.
TIMEOUT_SECONDS = 300
# It takes less than half the time, for tests that repeat what others have compiled with the real flags.
QUICK_COMPILER = f"{ROOT}/tests/fuzz/cc-with -Og {os.environ.get('CC', 'cc')} -Dalways_inline=unused"
# CPython then stops at a write past a block, and at an allocation by a thread that lacks the GIL.
CHECKED = {"PYTHONMALLOC": os.environ.get("PYTHONMALLOC", "debug")}


@dataclass(frozen=True)
class Result:
    stdout: str
    stderr: str
    exit_code: int
    stats: dict[str, float] = field(default_factory=dict)

    @property
    def ran_natively(self) -> bool:
        return self.stats["regions_entered"] > 0


def environment(**variables: str | Path | None) -> dict[str, str]:
    """The environment of a program under test, free of the developer's own settings. None unsets."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("FRAZIL_")}
    fixed = {"PYTHONHASHSEED": "0", "PYTHONUTF8": "1", "FRAZIL_TESTING": "1"}
    merged = {**inherited, **fixed, "FRAZIL_CC_TIMEOUT": TIMEOUT_SECONDS, **variables}
    return {name: str(value) for name, value in merged.items() if value is not None}


def run(*command: str | Path, cwd: Path | None = None, **variables: str | Path | None) -> Result:
    process = subprocess.run(
        command,
        cwd=cwd,
        env=environment(**variables),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="backslashreplace",
        timeout=TIMEOUT_SECONDS,
    )
    return Result(process.stdout, process.stderr, process.returncode)


def run_cpython(program: Path, *args: str, **variables: str | Path | None) -> Result:
    return run(sys.executable, program, *args, **variables)


def run_frazil(
    program: Path, *args: str, cache: Path, eager: bool = False, **variables: str | None
) -> Result:
    with tempfile.TemporaryDirectory() as scratch:
        stats = Path(scratch, "stats.json")
        frazil = [sys.executable, "-m", "frazil", "run", "--stats", stats, *(["--eager"] if eager else [])]
        result = run(*frazil, program, *args, FRAZIL_CACHE_DIR=cache, **variables)
        return replace(result, stats=json.loads(stats.read_text())) if stats.exists() else result


def assert_same(result: Result, expected: Result) -> None:
    """Fails with the first few lines that differ, since pytest's own diff is very slow on long outputs."""
    __tracebackhide__ = True
    problems = []
    if result.exit_code != expected.exit_code:
        problems.append(f"exit code {result.exit_code}, not {expected.exit_code}")
    if result.stderr != expected.stderr:
        problems.append(f"stderr was:\n{result.stderr[-3000:]}\nand not:\n{expected.stderr[-3000:]}")
    if result.stdout != expected.stdout:
        pairs = zip_longest(result.stdout.split("\n"), expected.stdout.split("\n"))
        differences = (
            f"stdout, line {number}:\n  frazil:  {got!s:.600}\n  CPython: {wanted!s:.600}"
            for number, (got, wanted) in enumerate(pairs, start=1)
            if got != wanted
        )
        problems.extend(islice(differences, 5))
    if problems:
        pytest.fail("\n".join(problems))


def assert_prints(result: Result, stdout: str) -> None:
    __tracebackhide__ = True
    assert_same(result, Result(stdout, "", 0))


def cases(paths: list[Path], quick_every: int = 0, quick: Collection[str] = ()) -> list[object]:
    """Programs as test parameters, named by their files. Marks one in `quick_every`, and those in `quick`."""
    assert paths, "no programs were found"
    assert set(quick) <= {path.stem for path in paths}
    chosen = {*quick, *(path.stem for path in sorted(paths)[::quick_every])} if quick_every else quick
    return [
        pytest.param(path, id=path.stem, marks=[pytest.mark.quick] if path.stem in chosen else [])
        for path in sorted(paths)
    ]


class SharedRuns:
    """Runs that several tests need, each made once for all of pytest's worker processes."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def cpython(self, program: Path) -> Result:
        return self._once(program, "cpython", lambda: run_cpython(program))

    def eager(self, program: Path) -> Result:
        cache = self._place(program, "cache")
        return self._once(program, "eager", lambda: run_frazil(program, cache=cache, eager=True, **CHECKED))

    def with_forced_exits(self, program: Path, mode: str, cache: Path) -> Result:
        """Other modes start from a copy of what "each" compiled, so as to affect no other test."""

        def run_in(mode: str, cache: Path) -> Result:
            return run_frazil(program, cache=cache, eager=True, FRAZIL_FORCE_EXITS=mode, CC=QUICK_COMPILER)

        shared = self._place(program, "forced-cache")
        each = self._once(program, "forced", lambda: run_in("each", shared))
        if mode == "each":
            return each
        if shared.exists():
            shutil.copytree(shared, cache, dirs_exist_ok=True)
        return run_in(mode, cache)

    def _place(self, program: Path, kind: str) -> Path:
        return self.folder / f"{program.stem}-{zlib.crc32(bytes(program)):08x}.{kind}"

    def _once(self, program: Path, kind: str, compute: Callable[[], Result]) -> Result:
        with self._place(program, kind).open("a+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            file.seek(0)
            if saved := file.read():
                return pickle.loads(saved)
            result = compute()
            pickle.dump(result, file)
            return result
