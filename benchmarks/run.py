"""Times programs under CPython, PyPy if it is installed, and frazil, and checks that their outputs agree.

The baseline is the Python that runs this file, and frazil is the one that it imports. Times are
whole-process wall times, on one thread unless a suite says otherwise. "frazil first" starts with an empty
cache, and "frazil cached" is the very next run; "native" is its share in native code, start-up aside.

The exit code is 1 if a program failed or frazil's output differed. A missed target does not change it.
"""

import argparse
import importlib.util
import json
import platform
import shutil
import sys
import tempfile
from pathlib import Path

import numpy_suite
import optimized
import report
import shipping_suite
import threads_suite
from measure import CACHED, CPYTHON, FIRST, PYPY, compare, run_command
from suites import SUITES, Suite


def main() -> int:
    options = parse_options()
    if importlib.util.find_spec("frazil") is None:
        sys.exit(f"error: {sys.executable} cannot import frazil; scripts/bench builds and installs it")

    with tempfile.TemporaryDirectory() as scratch:
        selection = select(options.suite or list(SUITES), options.programs, Path(scratch))
        setting = describe_setting(options.pypy)
        print("\n".join(f"{key}: {value}" for key, value in setting.items()))
        if not optimized.is_optimized():
            print(optimized.WARNING, file=sys.stderr)
        outcomes = {suite.name: run_suite(suite, programs, options) for suite, programs in selection.items()}

    if options.json:
        suites = {name: data for name, (data, _) in outcomes.items()}
        document = {**setting, "pgo": optimized.is_optimized(), "repeats": options.repeats, "suites": suites}
        options.json.write_text(json.dumps(document, indent=2) + "\n")
    return 0 if all(is_sound for _, is_sound in outcomes.values()) else 1


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("programs", nargs="*", help="names of programs to run (default: all)")
    parser.add_argument("--suite", action="append", choices=SUITES, help="may be repeated (default: all)")
    parser.add_argument("--scale", type=positive, help="units of work (default: the suite's own)")
    parser.add_argument("--repeats", type=positive, default=1, metavar="N", help="keep the best of N runs")
    parser.add_argument("--pypy", metavar="PATH", help="the PyPy to run (default: the one on PATH)")
    parser.add_argument("--no-peers", action="store_true", help="run only CPython and frazil")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the results to FILE")
    options = parser.parse_args()
    if options.pypy and not shutil.which(options.pypy):
        parser.error(f"cannot run {options.pypy}")
    options.pypy = None if options.no_peers else shutil.which(options.pypy or "pypy3")
    return options


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def select(suites: list[str], names: list[str], scratch: Path) -> dict[Suite, dict[str, Path]]:
    available = {SUITES[name]: SUITES[name].programs(scratch) for name in suites}
    known = [name for programs in available.values() for name in programs]
    if unknown := [name for name in names if name not in known]:
        sys.exit(f"error: no program named {', '.join(unknown)}; there are {', '.join(known)}")
    chosen = {
        suite: {name: path for name, path in programs.items() if not names or name in names}
        for suite, programs in available.items()
    }
    return {suite: programs for suite, programs in chosen.items() if programs}


def describe_setting(pypy: str | None) -> dict[str, str]:
    cpuinfo = Path("/proc/cpuinfo").read_text().splitlines()
    models = [line.partition(":")[2].strip() for line in cpuinfo if line.startswith("model name")]
    setting = {"machine": models[0] if models else platform.machine(), CPYTHON: sys.version}
    if pypy:
        setting[PYPY] = " ".join(run_command([pypy, "--version"]).stdout.split())
    # This also writes frazil's own bytecode files, which the first program should not pay for.
    setting["frazil"] = run_command([sys.executable, "-m", "frazil", "--version"]).stdout.strip()
    return setting


def run_suite(suite: Suite, programs: dict[str, Path], options: argparse.Namespace) -> tuple[object, bool]:
    """Prints the suite's table. Returns it as data, and whether every output was right."""
    scale = options.scale or suite.scale
    title = f"{suite.name}, scale {scale}"
    if suite.targets and (scale != suite.scale or options.programs):
        title += f" (the targets are meant for the whole suite at scale {suite.scale})"
    if suite.name in shipping_suite.SUITES:
        return shipping_suite.SUITES[suite.name](title, programs, scale, options.repeats)
    if suite.name in threads_suite.FEWEST_REPEATS:
        return threads_suite.run(suite.name, title, programs, scale, options.repeats)
    if suite.name == "numpy":
        print(f"\n{title}")
        return numpy_suite.run(programs, scale, not options.no_peers, is_whole=not options.programs)
    report.print_header(title, [CPYTHON, *([PYPY] if options.pypy else []), FIRST, CACHED])

    results = []
    for name, path in programs.items():
        results.append(compare(name, [str(path), str(scale)], options.pypy, options.repeats))
        report.print_row(results[-1])

    is_sound = all(result.is_sound for result in results)
    # The time of a wrong answer meets no target.
    verdicts = [judge(results) for judge in suite.targets] if is_sound else []
    report.print_summary(results, verdicts)
    return report.as_data(scale, results, verdicts), is_sound


if __name__ == "__main__":
    sys.exit(main())
