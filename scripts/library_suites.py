"""Runs the tests of pure-Python libraries under `frazil run --eager`, and lists those that it breaks.

It needs `pip install pytest hypothesis mpmath ecdsa networkx`. Pytest loads this file as a plugin too.
"""

import argparse
import importlib.util
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

# The folders of each package that hold its tests.
SUITES = {
    "mpmath": ["tests"],
    "ecdsa": ["."],
    "networkx": ["algorithms/shortest_paths", "algorithms/flow"],
}


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--seconds", type=float, default=float("inf"))
    parser.addoption("--count", type=int)


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session: pytest.Session) -> bool:
    """Takes the tests in one shuffled order, so that a run which is cut short is a fair sample."""
    items = sorted(session.items, key=lambda item: item.nodeid)
    random.Random(0).shuffle(items)
    Path("total").write_text(str(len(items)))
    deadline = time.monotonic() + session.config.option.seconds
    for item in items[: session.config.option.count]:
        if time.monotonic() < deadline:
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=None)
    return True


def pytest_runtest_setup() -> None:
    """The tests of mpmath count on a fixture that is not installed with them."""
    if mpmath := sys.modules.get("mpmath"):
        for context in (mpmath.mp, mpmath.iv):
            context.prec, context.pretty = sys.float_info.mant_dig, False
        mpmath.mp.rounding, mpmath.mp.trap_complex, mpmath.mp.pretty_dps = "n", False, "str"


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    with open("outcomes", "a") as file:
        print(json.dumps([report.nodeid, report.longreprtext[-2000:] if report.failed else ""]), file=file)


def folders_of(library: str) -> list[str]:
    spec = importlib.util.find_spec(library)
    if spec is None or spec.origin is None:
        sys.exit(f"error: {library} is not installed")
    return [str(Path(spec.origin).parent / folder) for folder in SUITES[library]]


def run_suite(interpreter: list[str], library: str, limit: str, folder: Path) -> dict[str, str]:
    """For each test that ran, how it failed, or an empty text."""
    folder.mkdir()
    paths = [os.path.abspath(path) for path in os.environ.get("PYTHONPATH", "").split(os.pathsep) if path]
    variables = {
        "PYTHONPATH": os.pathsep.join([*paths, str(Path(__file__).resolve().parent)]),
        "PYTHONHASHSEED": "0",
        "FRAZIL_TESTING": "1",
    }
    # Hypothesis must not take the time of a compile for a slow test: its profile for CI has no deadline.
    options = ["-q", "-p", "library_suites", limit, "--hypothesis-profile=ci", "--assert=plain"]
    command = [*interpreter, "-m", "pytest", *options, *folders_of(library)]
    run = subprocess.run(command, cwd=folder, env=os.environ | variables, capture_output=True, text=True)
    outcomes: dict[str, str] = {}
    for line in (folder / "outcomes").read_text().splitlines() if (folder / "outcomes").exists() else []:
        name, failure = json.loads(line)
        outcomes[name] = outcomes.get(name, "") + failure
    if run.returncode not in (0, 1) or not outcomes:
        outcomes[f"{interpreter} ended with status {run.returncode}"] = (run.stdout + run.stderr)[-3000:]
    return outcomes


def check(library: str, seconds: float, scratch: Path) -> bool:
    stats = scratch / "stats.json"
    frazil = [sys.executable, "-m", "frazil", "run", "--eager", "--include", library, "--stats", str(stats)]
    got = run_suite(frazil, library, f"--seconds={seconds}", scratch / "frazil")
    broken = {name: failure for name, failure in got.items() if failure}
    if broken:
        expected = run_suite([sys.executable], library, f"--count={len(got)}", scratch / "cpython")
        broken = {name: failure for name, failure in broken.items() if not expected.get(name)}
    for name, failure in broken.items():
        print(name, failure, sep="\n")
    if stats.exists() and (total := scratch / "frazil/total").exists():
        regions = json.loads(stats.read_text())["regions_entered"]
        print(
            f"{library}: {len(got)} of {total.read_text()} tests ran, in {regions} native regions", end="; "
        )
    print(f"{len(broken) or 'none'} broken", flush=True)
    return not broken


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("libraries", nargs="*", default=list(SUITES), help=f"of {', '.join(SUITES)}")
    parser.add_argument("--seconds", type=float, default=float("inf"), help="start no test after so long")
    options = parser.parse_args()
    if unknown := set(options.libraries) - set(SUITES):
        parser.error(f"no suite is known for {', '.join(sorted(unknown))}")
    is_sound = True
    for library in options.libraries:
        with tempfile.TemporaryDirectory() as scratch:
            is_sound &= check(library, options.seconds, Path(scratch))
    return 0 if is_sound else 1


if __name__ == "__main__":
    sys.exit(main())
