"""The project's performance targets, each judged over the programs of one suite."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import geometric_mean

from measure import CACHED, CPYTHON, FIRST, PYPY, Comparison


@dataclass(frozen=True)
class Verdict:
    target: str
    met: bool | None
    """None when a runner that the target needs is not installed."""
    measured: str


Target = Callable[[Sequence[Comparison]], Verdict]


def finished(results: Sequence[Comparison], *runners: str) -> Sequence[Comparison]:
    """A peer that fails at once has no time to compare. If it fails on every program, they all count."""
    return [
        result for result in results if not any(result.runs[name].exit_code for name in runners)
    ] or results


def mean_speedup(results: Sequence[Comparison], runner: str, over: str = CPYTHON) -> float:
    return geometric_mean(result.speedup(runner, over) for result in finished(results, runner, over))


def mean_at_least(factor: float, runner: str, over: str) -> Target:
    def judge(results: Sequence[Comparison]) -> Verdict:
        target = f"{runner}: geometric mean at least {factor}x {over}"
        if over not in results[0].runs:
            return Verdict(target, None, f"{over} was not run")
        mean = mean_speedup(results, runner, over)
        return Verdict(target, mean >= factor, f"{mean:.2f}x")

    return judge


def none_below(factor: float, runner: str, over: str) -> Target:
    def judge(results: Sequence[Comparison]) -> Verdict:
        target = f"{runner}: none below {factor}x {over}"
        if over not in results[0].runs:
            return Verdict(target, None, f"{over} was not run")
        lowest, name = min((result.speedup(runner, over), result.name) for result in finished(results, over))
        return Verdict(target, lowest >= factor, f"lowest is {name}, {lowest:.2f}x")

    return judge


def little_memory(results: Sequence[Comparison]) -> Verdict:
    def allowed(result: Comparison) -> float:
        return 1.5 * result.runs[CPYTHON].peak_mb + 30

    worst = max(results, key=lambda result: result.runs[CACHED].peak_mb / allowed(result))
    used = worst.runs[CACHED].peak_mb
    return Verdict(
        f"{CACHED}: peak memory at most 1.5x {CPYTHON}'s plus 30 MB",
        used <= allowed(worst),
        f"worst is {worst.name}, {used:.0f} MB of {allowed(worst):.0f}",
    )


def little_overhead(runner: str) -> Target:
    def allowed(result: Comparison) -> float:
        return 1.05 * result.runs[CPYTHON].seconds + 0.05

    def judge(results: Sequence[Comparison]) -> Verdict:
        worst = max(results, key=lambda result: result.runs[runner].seconds / allowed(result))
        taken = worst.runs[runner].seconds
        return Verdict(
            f"{runner}: at most 5% and 50 ms slower than {CPYTHON}",
            taken <= allowed(worst),
            f"worst is {worst.name}, {taken:.2f} s of {allowed(worst):.2f}",
        )

    return judge


def mostly_native(results: Sequence[Comparison]) -> Verdict:
    count = sum(result.runs[CACHED].native_share >= 0.9 for result in results)
    target = f"{CACHED}: at least 90% native in five programs of six"
    return Verdict(target, 6 * count >= 5 * len(results), f"{count} of {len(results)}")


REAL_SCRIPTS = (
    mean_at_least(10, CACHED, CPYTHON),
    mean_at_least(4, CACHED, PYPY),
    none_below(2.5, CACHED, CPYTHON),
    mean_at_least(1.5, FIRST, CPYTHON),
    none_below(0.9, FIRST, CPYTHON),
    mostly_native,
    little_memory,
)
MEMORY_AND_SPEED = (
    mean_at_least(20, CACHED, CPYTHON),
    mean_at_least(2, CACHED, PYPY),
    none_below(1, CACHED, PYPY),
    mean_at_least(2, FIRST, CPYTHON),
    none_below(0.9, FIRST, CPYTHON),
    little_memory,
)
AHEAD_OF_PYPY = (mean_at_least(2.5, CACHED, PYPY),)
RECURSION = (mean_at_least(40, CACHED, CPYTHON),)
NO_HARM = (little_overhead(FIRST), little_overhead(CACHED))
