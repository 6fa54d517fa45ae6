"""Times cached runs on two threads against cached runs on one.

"Two at once" runs two one-thread copies side by side. It shows what the machine's second core is worth just
then.
"""

import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import geometric_mean

import report
from measure import Run, run_frazil
from targets import Verdict

FEWEST_REPEATS = {"parallel": 7, "threads": 3}
# A short program is repeated until its runs on one thread take this long, since a slow spell can cover a few.
LEAST_SECONDS = 1.0
# A cache counts as warm once a run compiles nothing, or after this many.
MOST_WARM_UPS = 8
CORE_COUNTS = (16, 64)


@dataclass(frozen=True)
class Scaling:
    one_thread: float
    two_threads: float
    two_at_once: float | None
    serial_fraction: float
    is_sound: bool

    @property
    def speedup(self) -> float:
        return self.one_thread / self.two_threads

    def bound(self, cores: int) -> float:
        return 1 / (self.serial_fraction + (1 - self.serial_fraction) / cores)


def run(suite: str, title: str, programs: dict[str, Path], scale: int, repeats: int) -> tuple[object, bool]:
    print(f"\n{title}")
    headings = ["one thread", "two threads", "speed-up", "two at once", "serial"]
    report.print_line("", headings, f"bound at {' and '.join(map(str, CORE_COUNTS))} cores")
    results = {}
    for name, path in programs.items():
        result = results[name] = _measure(
            [str(path), str(scale)], max(repeats, FEWEST_REPEATS[suite]), suite == "parallel"
        )
        times = [f"{result.one_thread:.2f} s", f"{result.two_threads:.2f} s", f"{result.speedup:.2f}x"]
        ceiling = f"{2 * result.one_thread / result.two_at_once:.2f}x" if result.two_at_once else "-"
        bounds = ", ".join(f"{result.bound(cores):.1f}x" for cores in CORE_COUNTS)
        report.print_line(
            name,
            [*times, ceiling, f"{result.serial_fraction:.1%}"],
            bounds if result.is_sound else "WRONG OUTPUT",
        )

    is_sound = all(result.is_sound for result in results.values())
    verdicts = _judge(suite, results) if is_sound else []
    report.print_verdicts(verdicts)
    data = {name: asdict(result) for name, result in results.items()}
    return {"scale": scale, "programs": data, "targets": [asdict(verdict) for verdict in verdicts]}, is_sound


def _judge(suite: str, results: dict[str, Scaling]) -> list[Verdict]:
    least, name = min((result.speedup, name) for name, result in results.items())
    lowest = f"lowest is {name}, {least:.2f}x"
    if suite == "threads":
        return [Verdict("none more than 10% slower", least * 1.1 >= 1, lowest)]
    mean = geometric_mean(result.speedup for result in results.values())
    return [
        Verdict("at least 1.75x", mean >= 1.75, f"{mean:.2f}x"),
        Verdict("none below 1.5x", least >= 1.5, lowest),
    ]


def _measure(program: list[str], repeats: int, has_control: bool) -> Scaling:
    with tempfile.TemporaryDirectory() as cache, ThreadPoolExecutor(2) as pool:

        def on(threads: int) -> Run:
            run = run_frazil(program, cache, threads)
            if run.exit_code:
                sys.exit(f"error: {program[0]} failed\n{run.stderr}")
            return run

        for threads in (1, 2):
            for _ in range(MOST_WARM_UPS):
                if not on(threads).stats["compile_seconds"]:
                    break
        # They take turns, so that a slow spell of the machine does not fall on one alone.
        rounds: list[tuple[Run, Run, list[Run]]] = []
        while len(rounds) < repeats or sum(first.seconds for first, _, _ in rounds) < LEAST_SECONDS:
            rounds.append((on(1), on(2), list(pool.map(on, [1, 1] if has_control else []))))

    one, two = (
        min(runs, key=lambda run: run.seconds) for runs in ([r[0] for r in rounds], [r[1] for r in rounds])
    )
    return Scaling(
        one.seconds,
        two.seconds,
        min(max(run.seconds for run in pair) for _, _, pair in rounds) if has_control else None,
        _serial_fraction(two),
        all(first.agrees_with(one) and second.agrees_with(one) for first, second, _ in rounds),
    )


def _serial_fraction(run: Run) -> float:
    """All that the main thread did but tasks counts as serial: start-up, scouting and waiting too."""
    tasks = run.stats["parallel_seconds"]
    serial = max(run.seconds - (tasks - run.stats["spared_seconds"]), 0.0)
    return serial / (serial + tasks)
