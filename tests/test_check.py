"""`frazil check` finds the errors that are certain, and nothing in correct programs."""

import json
import re
import sys

import pytest
from harness import PROGRAMS, ROOT, run, run_cpython

CHECKING = ROOT / "tests" / "checking"
FAULTY = CHECKING / "faulty"
EXCEPTIONS = {
    "attribute": "AttributeError",
    "operands": "TypeError",
    "arguments": "TypeError",
    "shapes": "ValueError",
}
# One process checks them all, since starting one takes longer than a check.
CHECK_EACH = """
import sys
from frazil._static import check
sys.exit(max(check.main(path, False, False) for path in sys.argv[1:]))
"""
CALL_EACH = """
import inspect, traceback, mistakes
for function in filter(inspect.isfunction, vars(mistakes).values()):
    try:
        function.__module__ != "mistakes" or function()
    except Exception as error:
        place = [one for one in traceback.extract_tb(error.__traceback__) if "faulty" in one.filename][-1]
        print(place.filename.rpartition("/")[2], place.lineno, type(error).__name__)
"""


def check(*arguments, cwd):
    return run(sys.executable, "-m", "frazil", "check", *arguments, cwd=cwd)


def marked_errors():
    return {
        (path.name, number, *mark.groups())
        for path in FAULTY.glob("*.py")
        for number, line in enumerate(path.read_text().splitlines(), start=1)
        if (mark := re.search(r"# (\w+): (.*)", line))
    }


def test_finds_each_marked_error():
    result = check("--json", "mistakes.py", cwd=FAULTY)
    errors = json.loads(result.stdout)["errors"]
    assert {(one["file"], one["line"], one["kind"], one["message"]) for one in errors} == marked_errors()
    assert result.exit_code == 1


def test_cpython_raises_at_each_mark():
    raised = run(sys.executable, "-B", "-c", CALL_EACH, "text", cwd=FAULTY).stdout.splitlines()
    assert set(raised) == {f"{file} {line} {EXCEPTIONS[kind]}" for file, line, kind, _ in marked_errors()}


@pytest.mark.parametrize("folder", ["scripts", "numpy", "parallel", "field", "plain"])
def test_finds_nothing_in_the_benchmark_programs(folder):
    programs = [*PROGRAMS.glob(f"{folder}/*.py"), *PROGRAMS.glob(f"{folder}/*/main.py")]
    result = run(sys.executable, "-c", CHECK_EACH, *programs)
    assert (result.stdout, result.stderr) == ("Found no errors\n" * len(programs), "")


@pytest.mark.parametrize("program", sorted(CHECKING.glob("correct/*.py")), ids=lambda path: path.stem)
def test_finds_nothing_in_what_only_looks_wrong(program):
    assert run_cpython(program).exit_code == 0
    result = check(program, cwd=None)
    assert (result.stdout, result.stderr, result.exit_code) == ("Found no errors\n", "", 0)


def test_shows_types_and_calls_and_runs_nothing(write_program, tmp_path):
    write_program("""
        open("ran", "w")

        class Pair:
            def __init__(self, left):
                self.left, self.sizes = left, [len(str(left))]

        def twice(value):
            return value + value

        def main():
            return twice(2), twice("a"), twice(Pair(0.5))

        main()
    """)
    assert check("--types", "program.py", cwd=tmp_path).stdout.splitlines() == [
        "program.py:4: def Pair.__init__(self: Pair, left: float) -> None",
        "program.py:7: def twice(value: int) -> int",
        "program.py:7: def twice(value: str) -> str",
        "program.py:7: def twice(value: Pair) -> Never",
        "program.py:10: def main() -> Never",
        "program.py:3: class Pair",
        "    left: float",
        "    sizes: list[int]",
        "program.py:8:12: error: unsupported operand type(s) for +: 'Pair' and 'Pair'",
        "    return value + value",
        '  from program.py:11, in main: return twice(2), twice("a"), twice(Pair(0.5))',
        "  from program.py:13, in <module>: main()",
        "Found 1 error",
    ]
    assert not (tmp_path / "ran").exists()


def test_bad_input(write_program, tmp_path):
    missing = check("absent.py", cwd=tmp_path)
    assert missing.stderr == "frazil: cannot read absent.py: No such file or directory\n"
    assert missing.exit_code == 2

    write_program("x = 1\ndef f(:\n")
    broken = check("program.py", cwd=tmp_path)
    assert broken.stdout.startswith("program.py:2:7: error: invalid syntax")
    assert broken.exit_code == 1
