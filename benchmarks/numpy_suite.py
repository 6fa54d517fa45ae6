"""The `numpy` suite: kernels under NumPy, Numba if it is installed, frazil and plain C, on one thread."""

import importlib.util
import json
import sys
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import asdict
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import report
from measure import run_command
from targets import Verdict

WORKER = Path(__file__).resolve().with_name("numpy_worker.py")
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "NUMBA_NUM_THREADS": "1"}
UNDECORATED = "frazil run"
# A short run can end before the compiler does.
RUNS_TO_FILL_CACHE = 3
# Two measurements of the same code differ by about this much.
SAME_SPEED = 0.9

Results = dict[str, Any]


def run(programs: dict[str, Path], scale: int, with_peers: bool, is_whole: bool) -> tuple[object, bool]:
    """Prints the tables. Returns them as data, and whether frazil's results were all right."""
    peers = ["numba"] if with_peers and importlib.util.find_spec("numba") else []
    results = {"programs": time_programs(programs, scale, peers)}
    is_sound = all(
        runs[runner]["output"] == runs["numpy"]["output"]
        for runs in results["programs"].values()
        for runner in ("frazil", UNDECORATED)
    )
    verdicts = judge_programs(results["programs"])
    if is_whole:
        results |= {"kernels": time_kernels(scale, peers), "calls": time_calls(peers)}
        results["growth"] = measure("growth", "frazil", scale)
        is_sound &= all(
            runs["frazil"]["checksum"] == runs["c"]["checksum"] for runs in results["kernels"].values()
        )
        verdicts += judge_the_rest(results)
    # The time of a wrong answer meets no target.
    verdicts = verdicts if is_sound else []
    report.print_verdicts(verdicts)
    return {"scale": scale, **results, "targets": [asdict(verdict) for verdict in verdicts]}, is_sound


def measure(measurement: str, runner: str, scale: int, *rest: str, runs: int = 1) -> Results:
    """The last of some runs that share a cache, which starts empty."""
    launcher = ["-m", "frazil", "run", "--threads", "1"] if runner == UNDECORATED else []
    arguments = [measurement, "numpy" if launcher else runner, str(scale), *rest]
    with tempfile.TemporaryDirectory() as cache:
        for _ in range(runs):
            command = [sys.executable, *launcher, str(WORKER), *arguments]
            process = run_command(command, FRAZIL_CACHE_DIR=cache, NUMBA_CACHE_DIR=cache, **ONE_THREAD)
    if process.exit_code:
        sys.exit(f"error: {' '.join(arguments)} failed under {runner}\n{process.stderr[-2000:]}")
    results: Results = json.loads(process.stdout)
    return results


def time_programs(programs: dict[str, Path], scale: int, peers: list[str]) -> Results:
    runners, results = ["numpy", *peers, "frazil", UNDECORATED], {}
    report.print_line("kernels' time (first)", runners, "")
    for name, path in programs.items():
        results[name] = runs = {
            runner: measure(
                "program", runner, scale, str(path), runs=RUNS_TO_FILL_CACHE if runner == UNDECORATED else 1
            )
            for runner in runners
        }
        cells = [f"{run['warm']:.3f} s ({run['first']:.2f} s)" for run in runs.values()]
        differing = [runner for runner, run in runs.items() if run["output"] != runs["numpy"]["output"]]
        report.print_line(name, cells, f"DIFFERS: {', '.join(differing)}" if differing else "")
    return results


def time_kernels(scale: int, peers: list[str]) -> Results:
    by_runner = {runner: measure("kernels", runner, scale) for runner in ["c", *peers, "frazil"]}
    results = {name: {runner: runs[name] for runner, runs in by_runner.items()} for name in by_runner["c"]}
    report.print_line("small kernels", list(by_runner), "")
    for name, runs in results.items():
        cells = [f"{run['warm']:.3f} s {run['warm'] / runs['c']['warm']:5.2f}x" for run in runs.values()]
        report.print_line(
            name, cells, "" if runs["frazil"]["checksum"] == runs["c"]["checksum"] else "DIFFERS"
        )
    return results


def time_calls(peers: list[str]) -> Results:
    results = {runner: measure("call", runner, 1, runs=2) for runner in [*peers, "frazil"]}
    report.print_line("a trivial kernel", list(results), "")
    report.print_line("import, first call", [f"{run['first'] * 1e3:.1f} ms" for run in results.values()], "")
    report.print_line("one call", [f"{run['call'] * 1e9:.0f} ns" for run in results.values()], "")
    return results


def judge(
    target: str, ratios: list[float], summary: Callable[[list[float]], float], is_met: Callable[[float], bool]
) -> Verdict:
    if not ratios:
        return Verdict(target, None, "Numba was not run")
    return Verdict(target, is_met(summary(ratios)), f"{summary(ratios):.2f}x")


def ratios(rows: Iterable[Results], key: str, runner: str, over: str) -> list[float]:
    return [row[runner][key] / row[over][key] for row in rows if runner in row and over in row]


def judge_programs(programs: Results) -> list[Verdict]:
    rows = programs.values()
    beside_numba, beside_numpy = (ratios(rows, "warm", runner, "frazil") for runner in ("numba", "numpy"))
    first, undecorated = ratios(rows, "first", "frazil", "numba"), ratios(rows, "warm", "frazil", UNDECORATED)
    return [
        judge(
            "warm: geometric mean at least 1.5x Numba's speed",
            beside_numba,
            geometric_mean,
            lambda x: x >= 1.5,
        ),
        judge("warm: none below 0.75x Numba's speed", beside_numba, min, lambda x: x >= 0.75),
        judge("warm: none slower than NumPy", beside_numpy, min, lambda x: x >= 1),
        judge("first result: each in at most half of Numba's time", first, max, lambda x: x <= 0.5),
        judge(
            "undecorated and cached: as fast as decorated",
            undecorated,
            geometric_mean,
            lambda x: x >= SAME_SPEED,
        ),
    ]


def judge_the_rest(results: Results) -> list[Verdict]:
    start, call = (ratios([results["calls"]], key, "frazil", "numba") for key in ("first", "call"))
    beside_c = ratios(results["kernels"].values(), "warm", "frazil", "c")
    growth = [results["growth"]["long"] / results["growth"]["short"]]
    return [
        judge(
            "import and a cached first call: at most a quarter of Numba's time",
            start,
            max,
            lambda x: x <= 0.25,
        ),
        judge("a trivial call: at most half of Numba's time", call, max, lambda x: x <= 0.5),
        judge(
            "small kernels: geometric mean within 1.15x of C's time",
            beside_c,
            geometric_mean,
            lambda x: x <= 1.15,
        ),
        judge("an array grown for 10x the steps: at most 12x the time", growth, max, lambda x: x <= 12),
    ]
