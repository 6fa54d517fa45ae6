"""Loops that threads share. With `--eager` the workers get a loop's first tasks, whatever the load."""

import json
import os
import re
import sys

import pytest
from harness import CHECKED, PROGRAMS, ROOT, assert_same, cases, run, run_cpython, run_frazil

CASES = ROOT / "tests" / "threads"
THREAD_COUNTS = ("2", "3", "8", "2")


@pytest.mark.parametrize("program", cases(list(CASES.glob("*.py")), quick=["feeds"]))
def test_shared_loops_give_the_serial_result(program, tmp_path):
    expected = run_cpython(program)
    assert expected.exit_code == 0
    shared = len(re.findall(r"^def shared_", program.read_text(), re.MULTILINE))
    for threads in THREAD_COUNTS:
        # On a busy machine, a short loop can be over before any worker has had a turn.
        for _ in range(5):
            result = run_frazil(program, cache=tmp_path, eager=True, FRAZIL_THREADS=threads, **CHECKED)
            assert_same(result, expected)
            if result.stats["parallel_loops"] >= shared:
                break
        assert result.ran_natively
        assert result.stats["parallel_loops"] >= shared
        assert result.stats["parallel_expressions"] or "def long_expressions" not in program.read_text()
    for mode in ("each", "7"):
        result = run_frazil(program, cache=tmp_path, eager=True, FRAZIL_THREADS="2", FRAZIL_FORCE_EXITS=mode)
        assert_same(result, expected)


@pytest.mark.parametrize("program", cases(list((PROGRAMS / "parallel").glob("*.py"))))
def test_whole_programs_run_in_parallel(program, tmp_path):
    expected = run_cpython(program, "1")
    for threads in THREAD_COUNTS:
        result = run_frazil(program, "1", cache=tmp_path, eager=True, FRAZIL_THREADS=threads)
        assert_same(result, expected)
        assert result.stats["parallel_loops"] > 0


SOURCE = """\
import math

def wave(x):
    return sum(math.sin(x * k) for k in range(50))

def independent():
    total = 0.0
    for n in range(3000):
        total += wave(n)
    return total

def dependent():
    state = 1.0
    # omp parallel for
    for n in range(3000):
        state = wave(state)
    return state

print(independent(), dependent())
"""


@pytest.fixture
def script(tmp_path):
    path = tmp_path / "script.py"
    path.write_text(SOURCE)
    return path


def test_the_thread_count_follows_the_setting(script, tmp_path):
    def is_parallel(*launcher, **variables):
        stats = tmp_path / "stats.json"
        command = [*launcher, sys.executable, "-m", "frazil", "run", "--eager", "--stats", stats, script]
        assert_same(run(*command, FRAZIL_CACHE_DIR=tmp_path / "cache", **variables), run_cpython(script))
        return json.loads(stats.read_text())["parallel_loops"] > 0

    one_core = ("taskset", "--cpu-list", str(min(os.sched_getaffinity(0))))
    assert not is_parallel(*one_core, OMP_NUM_THREADS=None)
    assert is_parallel(*one_core, OMP_NUM_THREADS="2,1")
    assert not is_parallel(OMP_NUM_THREADS="2", FRAZIL_THREADS="1")


def test_explain_names_the_reduction_and_the_dependence(script, tmp_path):
    command = [sys.executable, "-m", "frazil", "explain", "--eager", "--threads", "2", script]
    result = run(*command, FRAZIL_CACHE_DIR=tmp_path / "cache")
    report = result.stdout + result.stderr
    assert re.search(r"for n in range\(3000\):\n.*parallel: .* go into `total`", report)
    assert "serial loop: this needs `state` from the lap before" in report


def test_a_loop_that_vectorizes_is_left_whole(script, tmp_path):
    script.write_text(
        "import numpy as np\n"
        "def decay(x):\n"
        "    total = 0.0\n"
        "    for k in range(len(x)):\n"
        "        total += np.exp(-x[k])\n"
        "    return total\n"
        "print(decay(np.arange(5000.0) / 99))\n"
    )
    dump = tmp_path / "dump"
    result = run_frazil(
        script, cache=tmp_path / "cache", eager=True, FRAZIL_THREADS="2", FRAZIL_DUMP=str(dump)
    )
    assert_same(result, run_cpython(script))
    assert "fast_loop" in next(dump.glob("*-decay-*.ir")).read_text()


def test_a_misspelt_directive_gets_a_warning_with_its_line(script, tmp_path):
    script.write_text(SOURCE.replace("omp parallel", "omp paralel").replace("3000", "3"))
    # The second run finds the module in the cache.
    for _ in range(2):
        result = run_frazil(script, cache=tmp_path / "cache")
        assert result.stdout == run_cpython(script).stdout
        assert re.fullmatch(r"frazil: warning: .*script.py:14: .*did you mean `parallel`.*\n", result.stderr)


@pytest.mark.parametrize("generator", ["nests.py", "array_laps.py"])
def test_random_nests_give_the_serial_result(generator, tmp_path):
    program = tmp_path / "nests.py"
    count = "200" if os.environ.get("FRAZIL_TEST_ALL") else "8"
    program.write_text(run(sys.executable, ROOT / "tests" / "fuzz" / generator, "48", count).stdout)
    result = run_frazil(program, cache=tmp_path / "cache", eager=True, FRAZIL_THREADS="2")
    assert_same(result, run_cpython(program))
    assert result.stats["parallel_loops"] >= int(count) // 2
