"""Runs one program under CPython and under frazil, and prints its output and the times.

python demo.py [program.py [arguments]]
"""

import sys
import tempfile
from pathlib import Path

import optimized
from measure import run_command, run_frazil
from suites import PROGRAMS

DEFAULT = [str(PROGRAMS / "plain" / "mandelbrot.py"), "20"]


def main(program: list[str]) -> int:
    shown = " ".join([Path(program[0]).name, *program[1:]])
    print(f"\n$ python {shown}", flush=True)
    expected = run_command([sys.executable, *program])
    print(f"{expected.stdout}{expected.stderr}\n{'CPython':20}{expected.seconds:7.2f} s", flush=True)

    with tempfile.TemporaryDirectory() as cache:
        for label in ("frazil, first run", "frazil, cached"):
            run = run_frazil(program, cache)
            if not run.agrees_with(expected):
                print(f"{label}: the result differs (exit code {run.exit_code})\n{run.stdout}{run.stderr}")
                return 1
            speedup = expected.seconds / run.seconds
            print(f"{label:20}{run.seconds:7.2f} s {speedup:6.1f}x, same output", flush=True)

    if not optimized.is_optimized():
        print(optimized.WARNING, file=sys.stderr)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or DEFAULT))
