"""Times one program, as a whole process, under each interpreter."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

LAUNCH = Path(__file__).resolve().with_name("launch.py")

CPYTHON = "CPython"
PYPY = "PyPy"
FIRST = "frazil first"
CACHED = "frazil cached"


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_mb: float
    """The largest single process, which may be a C compiler that the program waited for."""
    exit_code: int
    stdout: str
    stderr: str
    stats: dict[str, float] = field(default_factory=dict)
    """What `frazil run --stats` wrote."""

    @property
    def native_share(self) -> float:
        """Of the time after start-up."""
        if not self.stats:
            return 0
        return self.stats["native_seconds"] / (self.stats["total_seconds"] - self.stats["start_up_seconds"])

    def agrees_with(self, other: "Run") -> bool:
        return (self.exit_code, self.stdout, self.stderr) == (other.exit_code, other.stdout, other.stderr)


@dataclass(frozen=True)
class Comparison:
    """The runs of one program, by runner."""

    name: str
    runs: dict[str, Run]

    def speedup(self, runner: str, over: str = CPYTHON) -> float:
        return self.runs[over].seconds / self.runs[runner].seconds

    def agrees(self, runner: str) -> bool:
        return self.runs[runner].agrees_with(self.runs[CPYTHON])

    @property
    def is_sound(self) -> bool:
        """Whether the program worked and frazil matched it. A peer's difference is only noted."""
        return self.runs[CPYTHON].exit_code == 0 and all(map(self.agrees, self.runs.keys() - {PYPY}))


def compare(name: str, program: Sequence[str], pypy: str | None, repeats: int) -> Comparison:
    """Runs `program`, a script and its arguments, `repeats` times under each runner, and keeps the best."""
    runs: dict[str, list[Run]] = {}

    def record(runner: str, run: Run) -> None:
        runs.setdefault(runner, []).append(run)

    # The runners take turns, so that a slow spell of the machine does not fall on one alone.
    for _ in range(repeats):
        record(CPYTHON, run_command([sys.executable, *program]))
        if pypy:
            record(PYPY, run_command([pypy, *program]))
        with tempfile.TemporaryDirectory() as cache:
            record(FIRST, run_frazil(program, cache))
            record(CACHED, run_frazil(program, cache))

    def rank(run: Run) -> tuple[bool, float]:
        # A wrong answer in any repeat must show, however quick the others were.
        return run.agrees_with(runs[CPYTHON][0]), run.seconds

    return Comparison(name, {runner: min(attempts, key=rank) for runner, attempts in runs.items()})


def run_frazil(program: Sequence[str], cache: str, threads: int = 1) -> Run:
    with tempfile.TemporaryDirectory() as scratch:
        stats = Path(scratch, "stats.json")
        frazil = [sys.executable, "-m", "frazil", "run", "--threads", str(threads), "--stats", str(stats)]
        run = run_command([*frazil, *program], FRAZIL_CACHE_DIR=cache)
        return replace(run, stats=json.loads(stats.read_text())) if stats.exists() else run


def run_command(command: Sequence[str], **variables: str) -> Run:
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "report")
        process = subprocess.run(
            [sys.executable, "-S", "-I", LAUNCH, report, *command],
            env={**os.environ, "PYTHONHASHSEED": "0", **variables},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="backslashreplace",
        )
        if process.returncode:
            sys.exit(f"error: could not start {command[0]}\n{process.stderr}")
        seconds, peak_kib, exit_code = report.read_text().split()
    return Run(float(seconds), int(peak_kib) * 1024 / 1e6, int(exit_code), process.stdout, process.stderr)
