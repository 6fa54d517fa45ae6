"""The programs on ways in which Python compilers go wrong give CPython's results in every mode."""

import pytest
from harness import PROGRAMS, assert_same, cases, run_frazil

PICKS_QUICK_TESTS = True
SEMANTICS = sorted((PROGRAMS / "semantics").glob("*.py"))


@pytest.mark.parametrize("program", cases(SEMANTICS, quick_every=4))
def test_default(program, shared_runs, cache_dir):
    assert_same(run_frazil(program, cache=cache_dir), shared_runs.cpython(program))


@pytest.mark.parametrize("program", cases(SEMANTICS))
def test_eager(program, shared_runs):
    assert_same(shared_runs.eager(program), shared_runs.cpython(program))


# "each" leaves native code at each guard in turn, and a number N at every Nth guard that is passed,
# up to 16 times at any one guard.
@pytest.mark.parametrize("program", cases(SEMANTICS, quick_every=4))
@pytest.mark.parametrize("mode", ["each", "7", "101"])
def test_forced_exits(program, mode, shared_runs, cache_dir):
    result = shared_runs.with_forced_exits(program, mode, cache_dir)
    assert_same(result, shared_runs.cpython(program))
    if result.ran_natively:
        assert result.stats["exits"] > 0


@pytest.mark.quick
def test_most_enter_native_code(shared_runs):
    interpreted = [
        path.stem for path in SEMANTICS if not shared_runs.eager(path).stats.get("regions_entered")
    ]
    assert len(interpreted) <= 0.2 * len(SEMANTICS), f"these stayed in CPython: {interpreted}"
