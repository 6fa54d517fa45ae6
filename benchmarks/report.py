"""Shows results as a table, and as plain data for JSON."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import zip_longest

from measure import CACHED, CPYTHON, Comparison
from targets import Verdict, mean_speedup

NAME_WIDTH = 20
CELL_WIDTH = 26


def print_header(title: str, runners: Sequence[str]) -> None:
    print(f"\n{title}")
    print_line("", runners, "native")


def print_row(result: Comparison, native_in: str = CACHED) -> None:
    cells = []
    for runner, run in result.runs.items():
        ratio = f"{result.speedup(runner):6.2f}x" if result.agrees(runner) else "DIFFERS"
        cells.append(f"{run.seconds:.2f} s {'' if runner == CPYTHON else ratio + ' '}{run.peak_mb:4.0f} MB")
    cached = result.runs[native_in]
    native = f"{cached.native_share:6.0%}"
    print_line(
        result.name, cells, native + (" (compiled again)" * bool(cached.stats.get("regions_compiled")))
    )

    if result.runs[CPYTHON].exit_code:
        print(f"    {CPYTHON} failed: {result.runs[CPYTHON].stderr.strip()[-500:]}")
    for runner in result.runs:
        if not result.agrees(runner):
            print(f"    {runner}: {first_difference(result, runner)}")


def print_summary(results: Sequence[Comparison], verdicts: Sequence[Verdict]) -> None:
    # The padding puts each mean under the ratios, left of the memory column.
    means = ["" if name == CPYTHON else f"{mean:.2f}x{'':8}" for name, mean in _means(results).items()]
    print_line("geometric mean", means, "")
    print_verdicts(verdicts)


def print_verdicts(verdicts: Sequence[Verdict]) -> None:
    for verdict in verdicts:
        word = {True: "met", False: "MISSED", None: "unknown"}[verdict.met]
        print(f"  {word:8}{verdict.target} ({verdict.measured})")


def first_difference(result: Comparison, runner: str) -> str:
    run, expected = result.runs[runner], result.runs[CPYTHON]
    if run.exit_code != expected.exit_code:
        return f"exit code {run.exit_code}, not {expected.exit_code}: {run.stderr.strip()[-200:]!r}"
    pairs = zip_longest(
        (run.stdout + run.stderr).splitlines(), (expected.stdout + expected.stderr).splitlines()
    )
    differences = (f"printed {got!r:.100}, not {wanted!r:.100}" for got, wanted in pairs if got != wanted)
    return next(differences, "printed the same lines, on another stream or with other endings")


def as_data(scale: int, results: Sequence[Comparison], verdicts: Sequence[Verdict]) -> dict[str, object]:
    programs = {
        result.name: {
            runner: {
                "seconds": run.seconds,
                "speedup": result.speedup(runner),
                "peak_mb": run.peak_mb,
                "agrees": result.agrees(runner),
                "stats": run.stats,
            }
            for runner, run in result.runs.items()
        }
        for result in results
    }
    targets = [asdict(verdict) for verdict in verdicts]
    return {"scale": scale, "programs": programs, "geometric_means": _means(results), "targets": targets}


def _means(results: Sequence[Comparison]) -> dict[str, float]:
    return {runner: mean_speedup(results, runner) for runner in results[0].runs}


def print_line(name: str, cells: Sequence[str], tail: str) -> None:
    columns = "".join(f"{cell:>{CELL_WIDTH}}" for cell in cells)
    print(f"{name:{NAME_WIDTH}}{columns}  {tail}".rstrip(), flush=True)
