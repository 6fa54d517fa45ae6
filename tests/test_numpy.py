"""NumPy's arrays and scalars in native code give NumPy's bits, errors and warnings."""

import json
import os
import sys
from pathlib import Path

import pytest
from arrays.statements import TOPICS
from harness import PROGRAMS, ROOT, cases, run, run_cpython

PICKS_QUICK_TESTS = True
pytest.importorskip("numpy")

SWEEP = Path(__file__).with_name("arrays") / "sweep.py"
SEEDS = 200 if os.environ.get("FRAZIL_TEST_ALL") else 6

# Runs a program with its kernels under a decorator that refuses anything but native code.
STRICTLY = """
    import importlib, sys
    import frazil

    folder, name = sys.argv[1:]
    sys.path.insert(0, folder)
    program = importlib.import_module(name)
    for kernel in program.KERNELS:
        frazil.jit(getattr(program, kernel), strict=True)
    program.main(1)
"""


@pytest.mark.parametrize("topic", TOPICS)
def test_random_statements(topic, cache_dir):
    result = run(sys.executable, SWEEP, topic, "0", str(SEEDS), FRAZIL_CACHE_DIR=cache_dir, FRAZIL_LOG="1")
    assert (result.exit_code, result.stdout) == (0, "")
    assert result.stderr.count(": entered: ") >= SEEDS


@pytest.mark.parametrize("program", cases(list(PROGRAMS.glob("numpy/*.py")), quick_every=4))
def test_kernels_are_wholly_native(program, write_program, cache_dir):
    driver = write_program(STRICTLY)
    result = run(
        sys.executable, driver, program.parent, program.stem, FRAZIL_CACHE_DIR=cache_dir, FRAZIL_LOG="1"
    )
    assert (result.exit_code, result.stdout) == (0, run_cpython(program, "1").stdout)
    assert ": entered: " in result.stderr
    assert "Callout at" not in result.stderr


def test_benchmark_command(tmp_path):
    report = tmp_path / "report.json"
    options = ["--suite", "numpy", "--scale", "1", "--no-peers", "--json", report]
    result = run(sys.executable, ROOT / "benchmarks" / "run.py", *options, "groundwater_cg")
    assert result.exit_code == 0, result.stdout + result.stderr
    runs = json.loads(report.read_text())["suites"]["numpy"]["programs"]["groundwater_cg"]
    assert list(runs) == ["numpy", "frazil", "frazil run"]
