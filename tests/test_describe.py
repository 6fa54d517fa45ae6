"""`frazil.describe` types the results of functions that stay in CPython."""

import typing

import frazil
import pytest
from harness import assert_same, run_cpython, run_frazil

PROGRAM = """
    import statistics
    import frazil

    frazil.describe(statistics.median, returns={returns}, effects={effects!r})

    def spread(rows):
        total = 0
        for row in rows:
            total += statistics.median(row)
        return total

    print(spread([[0.5 * k, 2.0, 7.5] for k in range(200)]))
"""


@pytest.mark.parametrize("effects", ["none", "any"])
def test_a_right_description_needs_no_exit(write_program, cache_dir, effects):
    program = write_program(PROGRAM.format(returns="float", effects=effects))
    result = run_frazil(program, cache=cache_dir, eager=True)
    assert_same(result, run_cpython(program))
    assert result.ran_natively
    assert result.stats["exits"] == 0


def test_a_wrong_result_type_is_caught(write_program, cache_dir):
    program = write_program(PROGRAM.format(returns="int | tuple[int, list[str]]", effects="none"))
    result = run_frazil(program, cache=cache_dir, eager=True)
    assert_same(result, run_cpython(program))
    assert result.stats["exits"] > 0


def test_gives_back_the_function():
    assert frazil.describe(divmod, returns=typing.Optional[tuple[int, int]]) is divmod  # noqa: UP045


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (3, {"returns": int}, "takes a function, not 3"),
        (abs, {"returns": list[dict]}, "does not know the type <class 'dict'>"),
        (abs, {"returns": int, "effects": "some"}, "effects must be 'none' or 'any', not 'some'"),
    ],
)
def test_names_what_is_wrong(function, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        frazil.describe(function, **options)
