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
    abc array augassign binop bisect bool builtin bytes call class cmath collections compare complex
    contains contextlib copy csv dataclasses decorators defaultdict deque dict dictcomps dictviews dynamic
    enum enumerate except_star exception_variations extcall finalization float format fractions fstring
    funcattrs functools generators genexps hash heapq index int isinstance iter iterlen itertools
    keywordonlyarg list listcomps long math memoryio named_expressions numeric_tower opcodes operator
    ordered_dict patma positional_only_arg pow property raise random range richcmp scope set setcomps slice
    sort statistics strtod struct subclassinit super tuple types unary unicode unpack userdict userlist
    userstring with yield_from
""".split()  # noqa: SIM905
SECONDS_FOR_EACH = 300
# The tests that inspect the machinery in a way that docs/compatibility.md lists, by module.
IDENTITY_OF_VALUES = {
    "copy": "copy_atomic deepcopy_atomic deepcopy_reflexive_tuple deepcopy_tuple_of_immutables",
    "operator": "is is_not",
    "patma": "patma_144",
    "set": "copy",
    "sort": r"\w*safe_\w+_compare",
    "tuple": "track_dynamic",
    "types": "resolve_bases",
}
FRAMES = {"raise": "attrs", "yield_from": "delegator_is_visible_to_debugger"}
TYPE_OF_ITERATORS = {
    "builtin": r"filter_pickle map_pickle zip_pickle_strict\w*",
    "deque": "reversed_new",
    "dict": r"reverse\w*iterator_pickling",
    "iterlen": "immutable_during_iteration invariant",
    "itertools": r"""
        accumulate\w* chain_reducible combinations combinations_with_replacement count count_with_stride
        cycle_copy_pickle cycle_setstate dropwhile filter filterfalse groupby islice issue30347_1 map
        permutations product_issue_25021 product_pickling sf_793826 starmap takewhile zip_longest_pickling
    """,
}
LIFE_OF_MODULES = {"struct": "_struct_reference_cycle_cleaned_up"}
CHANGE_DURING_SORT = {"sort": "undetected_mutation"}


def is_listed(module: str, test: str) -> bool:
    kinds = (IDENTITY_OF_VALUES, FRAMES, TYPE_OF_ITERATORS, LIFE_OF_MODULES, CHANGE_DURING_SORT)
    names = [name for kind in kinds for name in kind.get(module, "").split()]
    return any(re.search(rf"\.test_{name}$", test) for name in names)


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
        broken = sorted(name for name in failed if not is_listed(module, name))
        summary = f"{module}: {len(broken)} broken, {len(failed) - len(broken)} that inspect the machinery"
        print(summary, *broken, sep="\n    ", flush=True)
        is_sound &= not broken
    return 0 if is_sound else 1


if __name__ == "__main__":
    sys.exit(main())
