"""Each program in `programs/` beside this file sweeps one natively compiled area over its edge values."""

from pathlib import Path

import pytest
from harness import assert_same, cases

PICKS_QUICK_TESTS = True
FEATURES = list(Path(__file__).with_name("programs").glob("*.py"))


@pytest.mark.parametrize("program", cases(FEATURES))
def test_eager(program, shared_runs):
    expected = shared_runs.cpython(program)
    assert (expected.exit_code, expected.stderr) == (0, ""), "the program itself is broken"
    result = shared_runs.eager(program)
    assert_same(result, expected)
    assert result.ran_natively


@pytest.mark.parametrize("program", cases(FEATURES, quick_every=2))
def test_forced_exits(program, shared_runs, cache_dir):
    result = shared_runs.with_forced_exits(program, "each", cache_dir)
    assert_same(result, shared_runs.cpython(program))
    assert result.stats["exits"] > 0
