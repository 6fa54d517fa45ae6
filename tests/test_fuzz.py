"""A few of the random functions of `fuzz/hunt.py`, which docs/testing.md describes."""

import re
import sys
from pathlib import Path

import pytest
from harness import run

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
