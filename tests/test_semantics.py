"""The programs on ways in which Python compilers go wrong give CPython's results in every mode."""

import pytest
from harness import PROGRAMS, assert_same, cases, run_frazil

SEMANTICS = sorted((PROGRAMS / "semantics").glob("*.py"))
# These lean on frames, or on layouts and behaviour that change between versions of CPython.
FRAMES = [
    "finalizer_timing",
    "generator_protocol",
    "recursion_limit",
    "uncaught_exception",
    "with_statement",
]
VERSIONED = [
    "builtin_error_messages",
    "class_reassignment",
    "dataclass_behaviour",
    "dynamic_attributes",
    "eval_exec_globals",
    "exception_chaining",
    "float_nan_ordering",
    "library_callbacks",
    "math_domain_and_range_errors",
    "monkeypatch_mid_run",
    "mutation_during_iteration",
    "namedtuple_and_enum",
    "parallel_float_sum_order",
    "threads_share_state",
    "unbound_locals",
    "unicode_strings",
    "weak_references",
]


@pytest.mark.parametrize("program", cases(SEMANTICS, quick=FRAMES))
def test_default(program, shared_runs, cache_dir):
    assert_same(run_frazil(program, cache=cache_dir), shared_runs.cpython(program))


@pytest.mark.parametrize("program", cases(SEMANTICS, quick=FRAMES + VERSIONED))
def test_eager(program, shared_runs):
    assert_same(shared_runs.eager(program), shared_runs.cpython(program))


# "each" leaves native code at each guard in turn, and a number N at every Nth guard that is passed,
# up to 16 times at any one guard.
@pytest.mark.parametrize("program", cases(SEMANTICS, quick=FRAMES))
@pytest.mark.parametrize("mode", ["each", "7", "101"])
def test_forced_exits(program, mode, shared_runs, cache_dir):
    result = shared_runs.with_forced_exits(program, mode, cache_dir)
    assert_same(result, shared_runs.cpython(program))
    # The guards that a worker passes do not count towards N, and a whole loop may pass fewer than a hundred.
    if result.ran_natively and (mode == "each" or (mode == "7" and not result.stats["parallel_loops"])):
        assert result.stats["exits"] > 0


def test_most_enter_native_code(shared_runs):
    interpreted = [
        path.stem for path in SEMANTICS if not shared_runs.eager(path).stats.get("regions_entered")
    ]
    assert len(interpreted) <= 0.2 * len(SEMANTICS), f"these stayed in CPython: {interpreted}"
