"""Times the executables of `frazil build` against cached runs, and times `frazil check`.

An executable runs in a bare virtual environment, with its sources gone and no compiler on PATH.
Both it and the cached run may use every core.
"""

import json
import shutil
import sys
import tempfile
import venv
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from statistics import geometric_mean

import report
from measure import CACHED, CPYTHON, Comparison, Run, run_command
from targets import Verdict

BUILT = "frazil built"
FRAZIL = [sys.executable, "-m", "frazil"]
# A cache counts as warm once a run compiles nothing, or after this many.
MOST_WARM_UPS = 4
# The results as data, and whether every output was right.
Outcome = tuple[object, bool]


def with_profile(title: str, programs: dict[str, Path], scale: int, repeats: int) -> Outcome:
    def judge(slowdown: float) -> Verdict:
        return Verdict(f"at most 1.15x the time of {CACHED}", slowdown <= 1.15, f"{slowdown:.2f}x")

    return _builds(title, programs, scale, repeats, judge, is_profiled=True)


def without_profile(title: str, programs: dict[str, Path], scale: int, repeats: int) -> Outcome:
    def judge(slowdown: float) -> Verdict:
        return Verdict(f"at least half the speed-up of {CACHED}", slowdown <= 2, f"{1 / slowdown:.0%}")

    return _builds(title, programs, scale, repeats, judge, is_profiled=False)


def check(title: str, programs: dict[str, Path], _scale: int, repeats: int) -> Outcome:
    print(f"\n{title.partition(',')[0]}")
    runs = {}
    for name, path in programs.items():
        attempts = [run_command([*FRAZIL, "check", str(path)]) for _ in range(repeats)]
        run = runs[name] = min(attempts, key=lambda run: run.seconds)
        report.print_line(name, [f"{run.seconds:.2f} s"], (run.stdout + run.stderr).strip())
    seconds, slowest = max((run.seconds, name) for name, run in runs.items())
    verdict = Verdict("under 1 s each", seconds < 1, f"slowest is {slowest}, {seconds:.2f} s")
    report.print_verdicts([verdict])
    data = {"programs": {name: run.seconds for name, run in runs.items()}, "targets": [asdict(verdict)]}
    return data, not any(run.exit_code for run in runs.values())


SUITES = {"built": with_profile, "unprofiled": without_profile, "check": check}


def _builds(
    title: str,
    programs: dict[str, Path],
    scale: int,
    repeats: int,
    judge: Callable[[float], Verdict],
    *,
    is_profiled: bool,
) -> Outcome:
    report.print_header(title, [CPYTHON, CACHED, BUILT])
    results = []
    for name, path in programs.items():
        with tempfile.TemporaryDirectory() as scratch:
            executable = _build(path, Path(scratch), is_profiled)
            results.append(Comparison(name, _runs(path, executable, str(scale), repeats)))
        report.print_row(results[-1], BUILT)
    is_sound = all(result.is_sound for result in results)
    slowdown = geometric_mean(1 / result.speedup(BUILT, over=CACHED) for result in results)
    verdicts = [judge(slowdown)] if is_sound else []
    report.print_summary(results, verdicts)
    return report.as_data(scale, results, verdicts), is_sound


def _build(program: Path, scratch: Path, is_profiled: bool) -> Path:
    """Builds from a copy of the sources, which is then deleted."""
    sources, executable, profile = scratch / "sources", scratch / "program", str(scratch / "profile")
    if program.name == "main.py":
        shutil.copytree(program.parent, sources)
    else:
        sources.mkdir()
        shutil.copy(program, sources)
    main = str(sources / program.name)
    build = ["build", main, "-o", str(executable)]
    steps = (
        [["profile", "-o", profile, main, "1"], [*build, "--profile", profile]] if is_profiled else [build]
    )
    for step in steps:
        if (run := run_command([*FRAZIL, *step])).exit_code:
            sys.exit(f"error: frazil {step[0]} failed on {program}\n{run.stderr}")
    shutil.rmtree(sources)
    return executable


def _runs(program: Path, executable: Path, scale: str, repeats: int) -> dict[str, Run]:
    bare, cache, stats = (executable.with_name(name) for name in ("venv", "cache", "stats.json"))
    venv.create(bare, symlinks=True)

    def with_stats(run: Run) -> Run:
        return replace(run, stats=json.loads(stats.read_text())) if run.exit_code == 0 else run

    def cached() -> Run:
        command = [*FRAZIL, "run", "--stats", str(stats), str(program), scale]
        return with_stats(run_command(command, FRAZIL_CACHE_DIR=str(cache)))

    def built() -> Run:
        variables = {"PATH": str(bare / "bin"), "PYTHONPATH": "", "FRAZIL_STATS": str(stats)}
        return with_stats(run_command([str(executable), scale], **variables))

    expected = run_command([sys.executable, str(program), scale])
    for _ in range(MOST_WARM_UPS):
        if not cached().stats.get("compile_seconds"):
            break
    pairs = [(cached(), built()) for _ in range(repeats)]
    best = (
        min(runs, key=lambda run: (run.agrees_with(expected), run.seconds))
        for runs in zip(*pairs, strict=True)
    )
    return dict(zip((CPYTHON, CACHED, BUILT), (expected, *best), strict=True))
