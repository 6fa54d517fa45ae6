"""A loop that evaluates formulas given as text."""

import math
import sys

FORMULAS = ["x * x + {}", "math.sin(x) * {}", "max(x, {}) / 3", "abs(x - {}) ** 0.5"]


def evaluate(formula, x):
    return eval(formula, {"math": math, "x": x})


def main(scale):
    total = 0.0
    for i in range(30_000 * scale):
        total += evaluate(FORMULAS[i % 4].format(i % 97), i % 50 / 7)
    print(total)


main(int(sys.argv[1]) if len(sys.argv) > 1 else 10)
