"""Without --eager: hot code goes native during a first run, and the next run finds it in the cache."""

import textwrap

import pytest
from harness import assert_prints, assert_same, run_cpython, run_frazil

# Tens of seconds of CPython, so that the C compiler finishes first on any machine, and a moment natively.
LAPS = 210_000_000
TOTAL = f"{LAPS // 7 * sum(range(7))}\n"

FOR_LOOP = f"""\
total = 0
for i in range({LAPS}):
    total += i % 7
print(total)
"""

WHILE_LOOP = f"""\
total = i = 0
while i < {LAPS}:
    total += i % 7
    i += 1
print(total)
"""


def in_main(body):
    return f"def main():\n{textwrap.indent(body, '    ')}\n\nmain()\n"


@pytest.mark.parametrize("loop", [FOR_LOOP, WHILE_LOOP], ids=["for", "while"])
@pytest.mark.parametrize(
    "place", [str, pytest.param(in_main, marks=pytest.mark.quick)], ids=["module", "main"]
)
def test_a_running_loop_goes_native_and_is_cached(loop, place, write_program, cache_dir):
    program = write_program(place(loop))
    first = run_frazil(program, cache=cache_dir)
    assert_prints(first, TOTAL)
    assert first.stats["regions_compiled"] > 0
    assert first.ran_natively

    second = run_frazil(program, cache=cache_dir)
    assert_prints(second, TOTAL)
    assert second.stats["regions_compiled"] == 0
    assert second.ran_natively


@pytest.mark.parametrize("place", [str, in_main], ids=["module", "main"])
def test_an_edit_elsewhere_in_the_file_compiles_nothing(place, write_program, cache_dir):
    assert_prints(run_frazil(write_program(place(FOR_LOOP)), cache=cache_dir), TOTAL)

    edited = f"def greet():\n    print('hello')\n\n\ngreet()\n{place(FOR_LOOP)}print('goodbye')\n"
    result = run_frazil(write_program(edited), cache=cache_dir)
    assert_prints(result, f"hello\n{TOTAL}goodbye\n")
    assert result.stats["regions_compiled"] == 0
    assert result.ran_natively


def test_an_edit_to_the_hot_code_takes_effect(write_program, cache_dir):
    assert_prints(run_frazil(write_program(in_main(FOR_LOOP)), cache=cache_dir), TOTAL)

    result = run_frazil(write_program(in_main(FOR_LOOP.replace("% 7", "% 5"))), cache=cache_dir)
    assert_prints(result, f"{LAPS // 5 * sum(range(5))}\n")
    assert result.ran_natively


def test_a_loop_of_calls_out_is_handed_back(write_program, cache_dir):
    """Each attribute of such an object is a call out, which costs more than CPython's own way."""
    program = write_program("""\
        import io
        import math

        class Settings:
            def __init__(self):
                self.dt, self.g = 0.01, 9.81

        def step(body, settings):
            body.v -= settings.g * math.sin(body.x) * settings.dt
            body.x += body.v * settings.dt

        settings, bodies = Settings(), [io.StringIO() for _ in range(200)]
        for body in bodies:
            body.x, body.v = 1.0, 0.0
        for _ in range(8_000):
            for body in bodies:
                step(body, settings)
        print(bodies[0].x)
    """)
    expected = run_cpython(program)
    # On a busy machine, the first runs end before the compiler does.
    for _ in range(5):
        result = run_frazil(program, cache=cache_dir)
        assert_same(result, expected)
        if result.stats["regions_handed_back"]:
            return
    pytest.fail(f"it was never handed back: {result.stats}")


@pytest.mark.parametrize("place", [str, in_main], ids=["module", "main"])
def test_a_comprehension_that_runs_once_is_native_in_a_later_run(place, write_program, cache_dir):
    program = write_program(place("print(sum(i * j % 7 for i in range(4000) for j in range(4000)))\n"))
    results = [run_frazil(program, cache=cache_dir) for _ in range(3)]
    for result in results:
        assert_prints(result, "41129139\n")
    assert results[-1].ran_natively


@pytest.mark.parametrize("place", [str, in_main], ids=["module", "main"])
def test_a_running_comprehension_goes_native(place, write_program, cache_dir):
    body = f"print([i for i in range({LAPS}) if i % {LAPS // 3} == 5])\n"
    result = run_frazil(write_program(place(body)), cache=cache_dir)
    assert_prints(result, f"{list(range(5, LAPS, LAPS // 3))}\n")
    assert result.ran_natively


def test_sums_in_a_dict_fit_from_their_first_lap(write_program, cache_dir):
    body = f"sums = {{0: 0, 1: 0}}\nfor i in range({LAPS}):\n    sums[i & 1] += 0.5\nprint(sums)\n"
    for _ in range(2):
        result = run_frazil(write_program(in_main(body)), cache=cache_dir)
        assert_prints(result, f"{dict.fromkeys(range(2), LAPS / 4)}\n")
        assert result.ran_natively and result.stats["misfits"] == 0


def test_a_loop_over_a_chain_of_generators_is_native_in_a_later_run(write_program, cache_dir):
    program = write_program("""\
        def count(limit):
            for number in range(limit):
                yield number * number % 1009

        def rises(values):
            last = 0
            for value in values:
                if value > last + 890:
                    yield value - last
                last = value

        def main():
            total = 0
            for rise in rises(count(8_000_000)):
                total += rise
            print(total)

        main()
    """)
    expected = run_cpython(program)
    results = [run_frazil(program, cache=cache_dir) for _ in range(3)]
    for result in results:
        assert_same(result, expected)
    assert results[-1].ran_natively


def test_a_generator_of_random_numbers_is_made_natively(write_program, cache_dir):
    program = write_program("""\
        import random

        def trial(seed):
            stream = random.Random(seed)
            return sum(stream.randrange(10) for _ in range(50))

        print(trial(1), trial(2))
    """)
    result = run_frazil(program, cache=cache_dir, eager=True)
    assert_same(result, run_cpython(program))
    assert result.ran_natively and result.stats["exits"] == 0


def test_a_file_that_has_not_been_opened_yet_costs_no_exit(write_program, cache_dir):
    program = write_program("""\
        import os

        def save(count):
            with open(os.devnull, "w") as file:
                for index in range(count):
                    file.write(f"{index}\\n")
            return count

        print(save(3))
    """)
    result = run_frazil(program, cache=cache_dir, eager=True)
    assert_prints(result, "3\n")
    assert result.ran_natively and result.stats["exits"] == 0


PHASES = """\
import argparse
import os
import tempfile


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--rows", type=int, default=1_500_000)
    options = parser.parse_args()
    table = {}
    with tempfile.TemporaryDirectory() as folder:
        for row in range(options.rows):
            table[row] = [[row % 7], [sum(row % i for i in range(2, 30))]]
    total = 0
    for step in range(1, 12):
        for left, right in table.values():
            total += left[0] * right[0] % step
    print(total, os.path.exists(folder))


main()
"""


def test_a_function_whose_phases_copy_a_large_heap_becomes_one_region(write_program, cache_dir):
    program = write_program(PHASES)
    expected = run_cpython(program)
    for _ in range(8):
        result = run_frazil(program, cache=cache_dir, FRAZIL_LOG="1")
        assert result.stdout == expected.stdout
        if "main (program.py:6): entered" in result.stderr and "loop in main" not in result.stderr:
            break
    else:
        pytest.fail(result.stderr)
    assert result.stats["entries"] == 1


def test_an_eager_function_does_not_copy_a_large_heap_for_every_call(write_program, cache_dir):
    program = write_program("""
        def size(table, key):
            return len(table[key])

        table = {key: [key] for key in range(200_000)}
        exec("print(sum(size(table, key) for key in table))")
    """)
    result = run_frazil(program, cache=cache_dir, eager=True)
    assert_prints(result, "200000\n")
    assert 2 < result.stats["entries"] < 20_000
