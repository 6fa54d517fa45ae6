"""Each program in `programs/` beside this file sweeps one natively compiled area over its edge values."""

from pathlib import Path

import pytest
from harness import QUICK_COMPILER, assert_same, cases, run_frazil

FEATURES = list(Path(__file__).with_name("programs").glob("*.py"))
# These lean on frames, or on layouts and behaviour that change between versions of CPython.
FRAMES = [
    "caught_errors",
    "closures",
    "comprehensions",
    "context_managers",
    "exception_handling",
    "generators",
    "generators_with_files",
    "lone_comprehensions",
    "swallowed_errors",
]
VERSIONED = [
    "attributes",
    "big_integers",
    "builtin_reductions",
    "collections_module",
    "complex_numbers",
    "dates",
    "declared_classes",
    "dicts",
    "dropped_cycles",
    "flags",
    "global_variables",
    "logging_levels",
    "math_algorithms",
    "namespaces",
    "object_lifetimes",
    "random_draws",
    "rational_numbers",
    "sets",
    "slots_and_properties",
    "sorting_orders",
    "statistics_module",
    "string_storage",
    "tuples",
    "typed_arrays",
    "version_differences",
    "wrapped_files",
]


@pytest.mark.parametrize("program", cases(FEATURES, quick=FRAMES + VERSIONED))
def test_eager(program, shared_runs):
    expected = shared_runs.cpython(program)
    is_quiet = not expected.stderr or "SyntaxWarning" in expected.stderr.splitlines()[0]
    assert expected.exit_code == 0 and is_quiet, "the program itself is broken"
    result = shared_runs.eager(program)
    assert_same(result, expected)
    assert result.ran_natively


@pytest.mark.parametrize("program", cases(FEATURES, quick=FRAMES))
def test_forced_exits(program, shared_runs, cache_dir):
    result = shared_runs.with_forced_exits(program, "each", cache_dir)
    assert_same(result, shared_runs.cpython(program))
    assert result.stats["exits"] > 0


@pytest.mark.quick
@pytest.mark.parametrize("exits", [None, "each"])
def test_comprehensions_are_taken_over_midway(exits, shared_runs, cache_dir):
    program = Path(__file__).with_name("programs") / "midway_comprehensions.py"
    settings = {"FRAZIL_EAGER_PERIOD": "3", "FRAZIL_FORCE_EXITS": exits, "CC": QUICK_COMPILER}
    result = run_frazil(program, cache=cache_dir, eager=True, **settings)
    assert_same(result, shared_runs.cpython(program))
    assert result.stats["regions_entered"] >= 16
