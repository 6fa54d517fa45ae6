"""A few of the random functions of `fuzz/hunt.py`, which docs/testing.md describes."""

import json
import re
import sys
from pathlib import Path

import pytest
from harness import assert_prints, run, run_cpython

HUNT = Path(__file__).with_name("fuzz") / "hunt.py"


@pytest.mark.parametrize("first", ["40", "3000", "4020"], ids=["large-integers", "threads", "arrays"])
def test_random_functions_do_what_they_do_in_cpython(first):
    result = run(sys.executable, HUNT, first, "12")
    assert (result.exit_code, result.stderr) == (0, ""), result.stdout
    ran, entered, finished, shared, failed = map(int, re.findall(r"\d+", result.stdout))
    assert ran >= entered >= 10
    assert finished >= 4
    assert shared > 0 or first != "3000"
    assert failed == 0


def test_a_wrong_answer_is_found_and_reduced(tmp_path):
    """The compiler is told to make every `sqrt` a `cbrt`."""
    script = tmp_path / "planted.py"
    script.write_text(f"""
import sys
sys.path.insert(0, {str(HUNT.parent)!r})
from batch import Setting, compare
from reduce import reduce

case = "kept = 5\\ndef case(a, b, x, y, s, n):\\n    b += 1\\n    return math.sqrt(n)\\n"
setting = Setting(0, "", "cc -D__builtin_sqrt=__builtin_cbrt")
[([found], fault)] = compare([case], setting).faults
print(reduce(found, fault, setting)[0].split(":")[1].strip())
""")
    assert run(sys.executable, script).stdout == "return math.sqrt(n)\n"


def test_a_list_that_a_task_has_begun_keeps_its_room(write_program, cache_dir, tmp_path):
    """The task ends after it has made the display's list, and the loop then fills that."""
    program = write_program("""
        def joined(items, wanted):
            text = "a"
            for _ in "abcdefgh":
                assert wanted in items or wanted
                text += "-".join([text, "b"])[:3]
            return text

        exec("print({joined([1, 2, 3], 3) for _ in range(3)})")
    """)
    stats = tmp_path / "stats.json"
    options = ["--eager", "--threads", "3", "--stats", stats]
    result = run(sys.executable, "-m", "frazil", "run", *options, program, FRAZIL_CACHE_DIR=cache_dir)
    assert_prints(result, run_cpython(program).stdout)
    assert json.loads(stats.read_text())["parallel_loops"] > 0


def test_a_task_may_end_with_a_load_that_the_loop_repeats():
    result = run(sys.executable, HUNT, "100122", "1")
    assert (result.exit_code, result.stdout.endswith("1 loops were shared, 0 failed\n")) == (0, True), (
        result.stdout
    )


def test_damaged_profiles_build_or_are_refused():
    result = run(sys.executable, HUNT.with_name("profiles.py"), "0", "100", PYTHONDONTWRITEBYTECODE="1")
    assert result.exit_code == 0, result.stdout + result.stderr
    built, refused, failed = map(int, re.findall(r"\d+", result.stdout))
    assert (built > 10, refused > 10, failed) == (True, True, 0)
