"""Runs many generated functions as one region, and compares what each does with CPython."""

import ast
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import warnings
from dataclasses import dataclass, field
from pathlib import Path

import driver
from generate import PARAMETERS

HERE = Path(__file__).resolve().parent
# The second compile has what the exits of the first have taught.
ROUNDS = 2
LONGEST_OUTCOME = 5000
SECONDS_IN_CPYTHON = 0.2
SECONDS_FOR_A_BATCH = 600

# Rows of arguments. In the last set, the types change from call to call.
INPUTS = [
    """(3, 5, 0.5, -2.0, 'a,b', 2), (0, -1, 0.0, 1.5, '', 0), (-7, 2, 3.0, 0.1, ' 12', 4),
    (12, 12, -0.0, 7.25, 'é', 3)""",
    """(2**63 - 1, -1, 2.0**53, 0.1, 'sixteen letters!', 1), (-2**63, 2**32, -1e308, 5e-324, 'ß €', 3),
    (2**53 + 1, 2**31, math.inf, 2.0**63, 'Ab c', 5), (1, -2**62, math.nan, -0.5, '0', 2),
    (2, 1, 1.0, 2.5, 'a', 4)""",
    """(2**64, 3, 1e19, 0.5, 'x' * 20, 2), (-2**127, 2**63, -1.5, 1e40, '𝄞a', 4),
    (5, -10**40, 2.0, 0.0, 'ab', 1), (1, 2, 0.25, -3.0, 'a b', 3)""",
    """(3, 4, 0.5, 2.0, 'ab', 3), (True, 2, 1, 0.5, 'b', 2), (2, False, -1.5, 3, '', True),
    (2.5, 7, 0.0, 0, '1', 4)""",
]

HEADER = """\
import math
import sys
from bisect import bisect_left, insort
from collections import Counter, OrderedDict, defaultdict, deque
from copy import deepcopy
from functools import partial, reduce
from heapq import heapify, heappush, nsmallest
from itertools import accumulate, chain, combinations, cycle, islice, pairwise, starmap, takewhile

# It is true in native code alone.
from frazil._library import has_pure_order as is_native

sys.path.insert(0, {here!r})
from things import *

INPUTS = [{inputs}]
REACHED = [0, 0]
"""

BRANCH = """\
    if number == {number}:
        global result_{number}
        result_{number} = case_{number}({parameters})
        return
"""

FOOTER = """
if __name__ == "__main__":
    driver = {{}}
    with open({driver!r}) as file:
        exec(compile(file.read(), "<driver>", "exec"), driver)
    driver["main"](globals(), {count}, {rounds})
"""


@dataclass(frozen=True)
class Setting:
    inputs: int
    force_exits: str
    compiler: str


@dataclass
class Findings:
    ran: int = 0
    entered: int = 0
    finished: int = 0
    shared_loops: int = 0
    # Each is a function, or several that fail only together, and what went wrong.
    faults: list[tuple[list[str], str]] = field(default_factory=list)


class TooSlow(BaseException):
    pass


def program(cases, setting):
    parts = [HEADER.format(here=str(HERE), inputs=INPUTS[setting.inputs])]
    if any("np." in case for case in cases):
        parts.append("import numpy as np\n")
    root = f"def root(number, row):\n    {PARAMETERS} = INPUTS[row]\n"
    for number, case in enumerate(cases):
        case = re.sub(r"\b(kept\b|case(?=\(a, ))", rf"\1_{number}", case)
        case = re.sub(r"(?m)^(def case.*\n)", r"\1    REACHED[0] |= is_native(REACHED)\n", case)
        case = re.sub(r"(?m)^    return\b", "    REACHED[1] |= is_native(REACHED); return", case)
        parts.append(f"result_{number} = None\n{case}\n")
        root += BRANCH.format(number=number, parameters=PARAMETERS)
    return "\n".join([*parts, root, FOOTER.format(driver=driver.__file__, count=len(cases), rounds=ROUNDS)])


def expected_outcomes(case, setting):
    """What CPython does, or None if the function is not valid, runs on, or makes huge values."""

    def stop(*_):
        raise TooSlow

    batch = {"__name__": "batch"}
    signal.signal(signal.SIGVTALRM, stop)
    warnings.simplefilter("ignore")
    try:
        exec(compile(program([case], setting), "<batch>", "exec"), batch)
        sys.path.pop(0)
        signal.setitimer(signal.ITIMER_VIRTUAL, SECONDS_IN_CPYTHON, SECONDS_IN_CPYTHON)
        outcomes = driver.outcomes(batch, 0)
    except (TooSlow, Exception):
        return None
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    is_unsteady = re.compile(r"RecursionError|MemoryError| at 0x").search
    return None if any(len(text) > LONGEST_OUTCOME or is_unsteady(text) for text in outcomes) else outcomes


def run_natively(cases, setting):
    """The finished process, and its statistics."""
    with tempfile.TemporaryDirectory() as scratch:
        path, stats = Path(scratch, "batch.py"), Path(scratch, "stats.json")
        path.write_text(program(cases, setting), encoding="utf-8")
        variables = {
            "CC": setting.compiler,
            "FRAZIL_CACHE_DIR": scratch,
            "FRAZIL_TESTING": "1",
            "RUST_BACKTRACE": "0",
            "FRAZIL_EAGER_PERIOD": str(driver.CALLS_PER_COMPILE),
            "FRAZIL_FORCE_EXITS": setting.force_exits,
        }
        command = [sys.executable, "-m", "frazil", "run", "--eager", "--threads", "3", "--stats", stats, path]
        try:
            run = subprocess.run(
                command,
                env=os.environ | variables,
                capture_output=True,
                text=True,
                timeout=SECONDS_FOR_A_BATCH,
            )
        except subprocess.TimeoutExpired:
            run = subprocess.CompletedProcess(command, 1, "", f"no result in {SECONDS_FOR_A_BATCH} s")
        return run, json.loads(stats.read_text()) if run.returncode == 0 else {}


def compare(cases, setting):
    expected = {case: outcomes for case in cases if (outcomes := expected_outcomes(case, setting))}
    cases = list(expected)
    if not cases:
        return Findings()
    run, stats = run_natively(cases, setting)
    if run.returncode:
        return find_crash(cases, setting, f"status {run.returncode}: {run.stderr[-1500:]}")
    entered, finished, faults = set(), set(), {}
    for line in run.stdout.splitlines():
        number, outcomes, has_entered, has_finished = json.loads(line)
        entered.update([number] * has_entered)
        finished.update([number] * has_finished)
        for row, (got, wanted) in enumerate(zip(outcomes, expected[cases[number]], strict=True)):
            if got != wanted:
                faults.setdefault(number, f"row {row}\nfrazil:  {got}\nCPython: {wanted}")
    found = [([cases[number]], fault) for number, fault in faults.items()]
    return Findings(len(cases), len(entered), len(finished), stats["parallel_loops"], found)


def find_crash(cases, setting, crash):
    """Halves the batch for as long as one half still fails."""
    if len(cases) > 1:
        for half in (cases[: len(cases) // 2], cases[len(cases) // 2 :]):
            if faults := compare(half, setting).faults:
                return Findings(faults=faults)
    return Findings(faults=[(cases, crash)])


def tidy(case):
    """The same source without needless brackets, or as it is if it is not valid."""
    try:
        return ast.unparse(ast.parse(case)) + "\n"
    except SyntaxError:
        return case
