"""The benchmark suites: their programs, their usual scale, and the targets that apply to them."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from targets import AHEAD_OF_PYPY, MEMORY_AND_SPEED, NO_HARM, REAL_SCRIPTS, RECURSION, Target

PROGRAMS = Path(__file__).resolve().parent.parent / "programs"


@dataclass(frozen=True)
class Suite:
    name: str
    scale: int
    targets: tuple[Target, ...]
    borrows: tuple[str, ...] = ()
    """The folders of its programs, if it has none of its own."""
    laid_out_by: str | None = None
    """The script that writes its programs, if they are not ours."""

    def programs(self, scratch: Path) -> dict[str, Path]:
        """The entry script of each program, by name. Programs that are not ours are laid out in `scratch`."""
        if self.borrows:
            lenders = (SUITES[name] for name in self.borrows)
            return {name: path for lender in lenders for name, path in lender.programs(scratch).items()}
        folder = PROGRAMS / self.name
        if self.laid_out_by:
            folder = scratch / self.name
            if subprocess.run([sys.executable, PROGRAMS / self.laid_out_by, folder]).returncode:
                sys.exit("error: could not lay out the pyperformance programs")
        scripts = {path.stem: path for path in folder.glob("*.py")}
        folders = {path.parent.name: path for path in folder.glob("*/main.py")}
        return dict(sorted((scripts | folders).items()))


SUITES = {
    suite.name: suite
    for suite in (
        Suite("pyperformance", 20, MEMORY_AND_SPEED, laid_out_by="from_pyperformance.py"),
        Suite("more_pyperformance", 10, AHEAD_OF_PYPY, laid_out_by="more_pyperformance.py"),
        Suite("recursion", 20, RECURSION),
        Suite("overhead", 10, NO_HARM),
        Suite("plain", 20, MEMORY_AND_SPEED),
        Suite("scripts", 20, REAL_SCRIPTS),
        Suite("field", 20, REAL_SCRIPTS),
        Suite("assorted", 35, REAL_SCRIPTS),
        Suite("numpy", 10, ()),
        Suite("parallel", 200, ()),
        Suite(
            "threads", 20, (), borrows=("pyperformance", "recursion", "plain", "scripts", "field", "numpy")
        ),
        Suite("built", 30, (), borrows=("scripts", "parallel")),
        Suite("unprofiled", 20, (), borrows=("pyperformance",)),
        Suite("check", 1, (), borrows=("scripts", "numpy", "parallel")),
    )
}
