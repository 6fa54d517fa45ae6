"""Runs modules of CPython's own test package under `frazil run --eager`, and lists the tests that it breaks.

It needs the package `test`, from a source build of CPython or from Debian's libpython3.11-testsuite.
"""

import argparse
import importlib.util
import re
import subprocess
import sys
import tempfile

MODULES = """
    augassign bisect bool class collections complex dataclasses defaultdict deque dict dictcomps enumerate
    exception_variations float fstring functools generators genexps heapq int iter itertools list
    listcomps long math operator ordered_dict patma pow raise range scope set sort super tuple
    unpack with yield_from
""".split()  # noqa: SIM905
SECONDS_FOR_EACH = 300
# These inspect the machinery, in three of the ways that docs/compatibility.md lists.
IDENTITY_OF_VALUES = r"test_set.TestCopying(Nested|Tuple).test_copy|test_operator.\w+.test_is(_not)?|test_patma.\w+.test_patma_144"
FRAMES = r"test_raise.TestTracebackType.test_attrs"
TYPE_OF_ITERATORS = (
    r"test_deque.TestBasic.test_reversed_new|test_itertools.\w+.test_(issue30347_1|sf_793826|\w+_pickl(e|ing)"
    r"|accumulate(_reducible(_none)?)?|chain_reducible|combinations(_with_replacement)?|count(_with_stride)?"
    r"|cycle_setstate|dropwhile|filter(false)?|groupby|islice|map|permutations|product_issue_25021|starmap|takewhile)"
)
is_listed = re.compile(rf"test.({IDENTITY_OF_VALUES}|{FRAMES}|{TYPE_OF_ITERATORS})").fullmatch


def failures(interpreter: list[str], module: str) -> set[str]:
    with tempfile.TemporaryDirectory() as scratch:
        command = [*interpreter, "-m", "unittest", f"test.test_{module}"]
        try:
            run = subprocess.run(
                command, cwd=scratch, capture_output=True, text=True, timeout=SECONDS_FOR_EACH
            )
        except subprocess.TimeoutExpired:
            return {f"no result in {SECONDS_FOR_EACH} s"}
    failed = set(re.findall(r"^(?:FAIL|ERROR): \S+ \((\S+)\)", run.stderr, re.MULTILINE))
    return (
        failed
        if re.search(r"^Ran \d+ test", run.stderr, re.MULTILINE)
        else {f"ended with status {run.returncode}"}
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="*", default=MODULES, help="such as `list` for test.test_list")
    modules = parser.parse_args().modules
    if importlib.util.find_spec("test.test_list") is None:
        sys.exit(f"error: {sys.executable} has no package `test`; on Debian, install libpython3.11-testsuite")
    is_sound = True
    for module in modules:
        frazil = [sys.executable, "-m", "frazil", "run", "--eager", "--include", f"test.test_{module}"]
        failed = failures(frazil, module) - failures([sys.executable], module)
        broken = sorted(name for name in failed if not is_listed(name))
        summary = f"{module}: {len(broken)} broken, {len(failed) - len(broken)} that inspect the machinery"
        print(summary, *broken, sep="\n    ", flush=True)
        is_sound &= not broken
    return 0 if is_sound else 1


if __name__ == "__main__":
    sys.exit(main())
