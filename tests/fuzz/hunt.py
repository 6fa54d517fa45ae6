"""Compares frazil with CPython on random functions, one for each seed, and shrinks those that differ."""

import argparse
import os
import resource
import sys
import textwrap
from pathlib import Path

from batch import HERE, INPUTS, Findings, Setting, compare, program, tidy
from generate import generate
from reduce import reduce

BATCH_SIZE = 20
# So that a function which doubles a list without end fails, and is left out.
MOST_BYTES = 4 << 30


def setting_for(seed, level):
    """Batches take the sets of inputs in turn, and one in seven has exits forced on it."""
    index = seed // BATCH_SIZE
    force_exits = str([13, 29, 61][index % 3]) if index % 7 == 6 else ""
    compiler = f"{HERE / 'cc-with'} -O{level} {os.environ.get('CC', 'cc')}"
    if level == "0":
        # Inlining would take half of the time.
        compiler += " -Dalways_inline=unused"
    return Setting(index % len(INPUTS), force_exits, compiler)


def report(seed, cases, fault, setting, folder):
    print(f"seed {seed}: {fault}\ninputs: {INPUTS[setting.inputs]}")
    print(textwrap.indent("\n".join(cases), "    "), flush=True)
    if folder:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"seed_{seed}.py").write_text(program(cases, setting), encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int, help="how many functions")
    parser.add_argument(
        "-O", dest="level", default="0", help="the C compiler's optimization level (default: 0)"
    )
    parser.add_argument("--reduce", action="store_true", help="shrink each function that fails")
    parser.add_argument("--save", type=Path, metavar="FOLDER", help="write each failure there as a program")
    options = parser.parse_args()
    if "libasan" not in os.environ.get("LD_PRELOAD", ""):
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))

    total, end = Findings(), options.first + options.count
    for first in range(options.first, end, BATCH_SIZE):
        seeds = {tidy(generate(seed)): seed for seed in range(first, min(first + BATCH_SIZE, end))}
        setting = setting_for(first, options.level)
        found = compare(list(seeds), setting)
        for cases, fault in found.faults:
            seed = seeds[cases[0]]
            if options.reduce and len(cases) == 1:
                cases[0], fault = reduce(cases[0], fault, setting)
            report(seed, cases, fault, setting, options.save)
        total.ran += found.ran
        total.entered += found.entered
        total.finished += found.finished
        total.shared_loops += found.shared_loops
        total.faults += found.faults
    print(
        f"{total.ran} functions ran, {total.entered} entered native code,",
        f"{total.finished} got to their end in it, {total.shared_loops} loops were shared,",
        f"{len(total.faults)} failed",
    )
    return 1 if total.faults else 0


if __name__ == "__main__":
    sys.exit(main())
