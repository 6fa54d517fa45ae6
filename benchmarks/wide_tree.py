"""Checks that compiling stays about linear in the size of a program whose whole call tree is hot.

    python benchmarks/wide_tree.py [LINES ...]

It writes programs of about that many lines, and compiles each as one region. Analysis is inference, the
passes and the writing of C. The exit code is 1 if an output differs from CPython's, or if a program does not
run natively.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from measure import run_command

MOST_ANALYSIS_SECONDS = 1.0
# How many times longer a line of the largest program may take than one of the smallest.
MOST_GROWTH = 1.5
BRANCHING = 4

PRELUDE = """\
import frazil


class Sample:
    def __init__(self, mass, count):
        self.mass = mass
        self.count = count

"""

# Each has its own numbers, so that no two functions are the same.
BODIES = [
    """\
    total = sample.mass
    for index, value in enumerate(values):
        if (index + sample.count) % {n} == 0:
            total += value * {n}.5
        elif value > total:
            total -= value / {n}
""",
    """\
    seen = {{}}
    for value in values:
        key = int(value * {n}) % 5
        seen[key] = seen.get(key, 0) + 1
    total = sample.mass
    total += sum(key * count for key, count in seen.items())
""",
    """\
    other = Sample(sample.mass / {n}, sample.count + 1)
    best = None
    for value in values:
        if best is None or abs(value - other.mass) < best:
            best = abs(value - other.mass)
    total = 0.0 if best is None else best
""",
]

ENDING = """
@frazil.jit
def run(laps):
    values, total = [0.5, 2.25, 1.0, 7.5], 0.0
    for lap in range(laps):
        total += step0(Sample(lap / 3, lap), values)
    return total


print(run(20))
"""
LINES_A_FUNCTION = 11


def write_program(lines: int) -> str:
    count = max(lines // LINES_A_FUNCTION, 1)
    functions = []
    for number in range(count):
        children = range(number * BRANCHING + 1, min((number + 1) * BRANCHING + 1, count))
        calls = "".join(f"    total += step{child}(sample, values)\n" for child in children)
        body = BODIES[number % len(BODIES)].format(n=number + 2)
        functions.append(f"\ndef step{number}(sample, values):\n{body}{calls}    return total % 1000\n\n")
    return PRELUDE + "".join(functions) + ENDING


def measure(lines: int, folder: Path) -> tuple[int, float, float]:
    """The program's true length, and the seconds of analysis and of the C compiler."""
    program, report = folder / f"tree{lines}.py", folder / "stats.json"
    program.write_text(write_program(lines))
    expected = run_command([sys.executable, str(program)], FRAZIL_DISABLE="1")
    command = [sys.executable, "-m", "frazil", "run", "--stats", str(report), str(program)]
    run = run_command(command, FRAZIL_CACHE_DIR=str(folder / "cache"))
    if expected.exit_code or not run.agrees_with(expected):
        sys.exit(f"error: the program of {lines} lines gave another output than CPython's\n{run.stderr}")
    stats = json.loads(report.read_text())
    if not stats["entries"] or stats["exits"]:
        sys.exit(f"error: the program of {lines} lines did not run natively")
    analysis = stats["analysis_seconds"]
    return program.read_text().count("\n"), analysis, stats["compile_seconds"] - analysis


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("lines", nargs="*", type=int, default=[750, 1500, 3000])
    print(f"{'lines':>6} {'analysis':>10} {'C compiler':>12} {'a line':>10}")
    costs, analysis = [], 0.0
    with tempfile.TemporaryDirectory() as folder:
        for wanted in sorted(parser.parse_args().lines):
            lines, analysis, compiler = measure(wanted, Path(folder))
            costs.append((analysis + compiler) / lines)
            print(f"{lines:6} {analysis:8.2f} s {compiler:10.2f} s {costs[-1] * 1000:7.2f} ms", flush=True)
    verdicts = {
        f"analysis takes under {MOST_ANALYSIS_SECONDS:g} s": analysis < MOST_ANALYSIS_SECONDS,
        f"a line costs at most {MOST_GROWTH:g} times as much in the largest": costs[-1]
        <= costs[0] * MOST_GROWTH,
    }
    for target, is_met in verdicts.items():
        print(f"{'met' if is_met else 'missed':7}{target}")


if __name__ == "__main__":
    main()
