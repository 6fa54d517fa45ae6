"""The benchmark programs, at their smallest scale, run natively and give CPython's results."""

import json
import runpy
import sys

import pytest
from harness import PROGRAMS, ROOT, assert_same, cases, run, run_cpython, run_frazil

PYPERFORMANCE = runpy.run_path(str(PROGRAMS / "from_pyperformance.py"))


def check_runs_natively(program, cache):
    expected = run_cpython(program, "1")
    assert expected.exit_code == 0, expected.stderr
    result = run_frazil(program, "1", cache=cache, eager=True)
    assert_same(result, expected)
    assert result.ran_natively


@pytest.mark.parametrize("name", PYPERFORMANCE["LAPS"])
def test_pyperformance(name, tmp_path, cache_dir):
    pytest.importorskip("pyperformance")
    PYPERFORMANCE["lay_out"]({name: PYPERFORMANCE["LAPS"][name]}, tmp_path)
    check_runs_natively(tmp_path / name / "main.py", cache_dir)


@pytest.mark.parametrize(
    "program", cases([*PROGRAMS.glob("plain/*.py"), *PROGRAMS.glob("recursion/*.py")], quick_every=8)
)
def test_plain(program, cache_dir):
    check_runs_natively(program, cache_dir)


@pytest.mark.parametrize("program", cases(list(PROGRAMS.glob("overhead/*.py")), quick_every=8))
def test_nothing_to_win(program, cache_dir):
    assert_same(run_frazil(program, "1", cache=cache_dir), run_cpython(program, "1"))


def test_benchmark_command(tmp_path):
    report = tmp_path / "report.json"
    options = ["--suite", "plain", "--scale", "1", "--no-peers", "--json", report]
    result = run(sys.executable, ROOT / "benchmarks" / "run.py", *options, "mandelbrot")
    assert result.exit_code == 0, result.stdout + result.stderr
    assert "geometric mean" in result.stdout

    runs = json.loads(report.read_text())["suites"]["plain"]["programs"]["mandelbrot"]
    assert list(runs) == ["CPython", "frazil first", "frazil cached"]
    assert all(measured["agrees"] and measured["peak_mb"] > 0 for measured in runs.values())


def test_a_peer_that_fails_is_left_out_of_the_mean(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    from measure import CACHED, PYPY, Comparison, Run
    from targets import mean_speedup

    def compared(peer_seconds, peer_exit_code):
        return Comparison(
            "p", {CACHED: Run(1, 1, 0, "", ""), PYPY: Run(peer_seconds, 1, peer_exit_code, "", "")}
        )

    assert mean_speedup([compared(4, 0), compared(0.01, 1)], CACHED, PYPY) == pytest.approx(4)
