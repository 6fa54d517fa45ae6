"""Draws the chart of the manual's page on performance.

    python benchmarks/chart.py RESULTS.json ... >docs/speed.svg

The files come from `run.py --json`. Each program is a row, with a dot for frazil and one for its peer.
"""

import json
import math
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from measure import CACHED, PYPY

TITLES = {
    "pyperformance": "pyperformance, against CPython",
    "scripts": "Whole scripts, against CPython",
    "numpy": "NumPy kernels, against NumPy",
}
COLOURS = {"frazil": "#0b6bcb", PYPY: "#d9822b", "Numba": "#2e9a62"}
TICKS = (0.5, 1, 2, 5, 10, 20, 50, 100, 200)
LEFT, WIDTH, ROW = 150, 520, 16


def speedups(suite: str, runs: dict[str, Any]) -> dict[str, float]:
    if suite == "numpy":
        runners = [name for name in ("Numba", "frazil") if name.lower() in runs]
        return {name: runs["numpy"]["warm"] / runs[name.lower()]["warm"] for name in runners}
    peer = {PYPY: runs[PYPY]["speedup"]} if PYPY in runs and runs[PYPY]["agrees"] else {}
    return peer | {"frazil": runs[CACHED]["speedup"]}


def x_of(speedup: float) -> int:
    return round(LEFT + WIDTH * math.log(speedup / TICKS[0]) / math.log(TICKS[-1] / TICKS[0]))


def text(x: int, y: int, words: str, style: str) -> str:
    return f'<text x="{x}" y="{y + 4}" {style}>{words}</text>'


def dot(x: int, y: int, runner: str) -> str:
    return f'<circle cx="{x}" cy="{y}" r="4.5" fill="{COLOURS[runner]}"/>'


def panel(suite: str, programs: dict[str, Any], top: int) -> Iterator[str]:
    rows = {name: speedups(suite, runs) for name, runs in programs.items()}
    bottom = top + ROW * (len(rows) + 1)
    yield text(10, top, TITLES[suite], 'font-weight="bold"')
    for index, runner in enumerate(next(iter(rows.values()))):
        yield dot(LEFT + WIDTH - 130 + 75 * index, top, runner)
        yield text(LEFT + WIDTH - 120 + 75 * index, top, runner, 'text-anchor="start"')
    for tick in TICKS:
        colour = "#888" if tick == 1 else "#e4e4e4"
        yield f'<path d="M{x_of(tick)} {top + ROW // 2}V{bottom - ROW // 2}" stroke="{colour}"/>'
        yield text(x_of(tick), bottom, f"{tick}x", 'text-anchor="middle"')
    for index, (name, row) in enumerate(rows.items(), 1):
        y = top + ROW * index
        yield text(LEFT - 12, y, name, 'text-anchor="end"')
        yield f'<path d="M{x_of(min(row.values()))} {y}H{x_of(max(row.values()))}" stroke="#bbb"/>'
        yield from (dot(x_of(speedup), y, runner) for runner, speedup in row.items())


def main() -> None:
    suites: dict[str, Any] = {}
    for path in sys.argv[1:]:
        suites |= json.loads(Path(path).read_text())["suites"]
    shapes, top = list[str](), ROW
    for suite in filter(suites.__contains__, TITLES):
        shapes += panel(suite, suites[suite]["programs"], top)
        top += ROW * (len(suites[suite]["programs"]) + 3)
    if not shapes:
        sys.exit(f"error: give the results of `run.py --json` for any of {', '.join(TITLES)}")
    size = f'width="{LEFT + WIDTH + 30}" height="{top - ROW}"'
    print(f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">')
    print(f'<rect {size} fill="white"/>', *shapes, "</svg>", sep="\n")


if __name__ == "__main__":
    main()
