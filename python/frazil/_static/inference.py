"""Runs the rounds of an inference."""

from __future__ import annotations

import sys
from collections.abc import Callable

from frazil._shipping import ShippingError
from frazil._shipping.program import Program
from frazil._static import calls, escapes, variables
from frazil._static.frames import Analysis

_MOST_ROUNDS = 100
# Each of the user's calls and nested expressions takes several of the interpreter's frames here.
_RECURSION_LIMIT = 20_000


def infer(program: Program, also: Callable[[Analysis], None] = lambda _: None) -> Analysis:
    """`also` runs in each round, after the main module."""
    analysis = Analysis(program)
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION_LIMIT))
    try:
        while analysis.round < _MOST_ROUNDS:
            analysis.start_round()
            analysis.roots.append(variables.run_module(analysis, program.main.name))
            escapes.spread(analysis)
            also(analysis)
            if not analysis.has_grown:
                return analysis
    except RecursionError:
        raise ShippingError("the program's calls or expressions are nested too deeply to follow") from None
    raise ShippingError("the program's types keep growing, so they cannot be inferred")


def call_the_rest(analysis: Analysis) -> None:
    """What nothing was seen to call may be a special method, or be called from outside."""
    analysis.calls_the_rest |= not analysis.has_grown
    if not analysis.calls_the_rest:
        return
    for function in analysis.functions:
        is_live = function.outer.round == analysis.round
        if is_live and not any(frame.round == analysis.round for frame in function.frames.values()):
            calls.call_blindly(function)
    escapes.spread(analysis)
