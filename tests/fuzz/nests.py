"""Prints a program of random loop nests, which may or may not be parallel: `nests.py SEED COUNT`.

Each is called with separate data and with aliased data. All that it has changed is printed, also after an
exception.
"""

import random
import sys

PRELUDE = """\
import math
import zlib
from collections import Counter

import numpy as np

N = 40


class Body:
    def __init__(self, x):
        self.x, self.v = x, 0.5

    def __repr__(self):
        return f"{self.x} {self.v}"


def slow(x):
    total = 0.0
    for k in range(1, 9):
        total += math.cos(x * k)
    return total


def data(is_aliased):
    a, g = [n / 7 for n in range(N)], [[(i + 2 * j) / 9 for j in range(N)] for i in range(N)]
    m, bodies = np.array(g), [Body(n / 5) for n in range(N)]
    if is_aliased:
        return a, a, g, g[::-1], m, m[::-1], bodies[:20] * 2, [], Counter(), set()
    return a, a[:], g, [row[:] for row in g], m, m.copy(), bodies, [], Counter(), set()


def show(name, *values):
    texts = [repr(one.tolist() if isinstance(one, np.ndarray) else one) for one in values]
    print(name, [zlib.crc32(text.encode()) for text in texts])


def check(function):
    for is_aliased in (False, True):
        arguments = data(is_aliased)
        show(function.__name__, function(*arguments), *arguments)
"""
ARGUMENTS = "a, b, g, h, m, w, bodies, found, counts, seen"
VARIABLES = "total, count, best, last, t, u, i, j"
START = "total, count, best, last, t, u, i, j = 0.0, 0, -9.0, (0, 0), 0.0, 0.0, 0, 0"


class Nest:
    def __init__(self, seed):
        self.random = random.Random(seed)
        # A nest that used everything would nearly always be serial.
        self.reads = self.random.sample(
            ["a[i]", "a[j]", "g[i][j]", "g[j][i - 1]", "m[i, j]", "m[j, i]", "p.x", "bodies[j].x", "u"], 2
        )
        self.targets = self.random.sample(["b[i]", "b[j]", "h[i][j]", "w[i, j]", "w[i, 0]", "p.v", "p.x"], 2)

    def pick(self, *choices):
        return self.random.choice(choices)

    def operand(self):
        rare = self.pick(*self.targets, "total", "count", "best")
        return rare if self.random.random() < 0.08 else self.pick(*self.reads, "i", "j", "t")

    def work(self):
        argument = f"{self.operand()} {self.pick('+', '-', '*')} {self.operand()}"
        return f"{self.pick('math.sin', 'math.atan', 'slow')}({argument})"

    def condition(self):
        return self.pick("t > 0.3", "t < u", "(i + j) % 3", f"{self.operand()} > 1")

    def update(self):
        target = self.pick(*self.targets)
        return self.pick(
            ["total += t"],
            [f"total += {self.work()}"],
            ["count += j"],
            [f"{target} = t"],
            [f"{target} += t"],
            [f"{target} = t", f"u = {target} / 2"],
            ["if t > best:", "    best, last = t, (i, j)"],
            ["best = max(best, t)"],
            [f"found.append({self.pick('t', '(i, t)', '[t, u]', 'Body(t)', 'str(t)')})"],
            ["counts[int(t * 3)] += 1"],
            ["seen.add(int(t * 50) * 1009)"],
            [f"u = {self.work()}"],
            [f"{self.pick('b[i + j - 8]', 'total')} += 1 / (i * 40 + j - 1290)"],
        )

    def statement(self, depth):
        kind = self.random.random()
        if kind < 0.25 and depth < 2:
            orelse = ["else:", *self.block(depth + 1, 1)] if self.random.random() < 0.4 else []
            return [f"if {self.condition()}:", *self.block(depth + 1, 2), *orelse]
        if kind < 0.33:
            return [
                f"if {self.pick('t > 0.95', 'i == 33', 'total > 300')}:",
                f"    {self.pick('break', 'continue')}",
            ]
        return self.update()

    def block(self, depth, most):
        lines = [line for _ in range(self.random.randint(1, most)) for line in self.statement(depth)]
        return indented(lines)

    def lines(self):
        lap = ["p, t, j = bodies[i], i / 3, 0"]
        for _ in range(self.pick(1, 1, 2)):
            header = f"for j in range({self.pick('N', 'i', '1, N, 2')}):"
            lap += [header, f"    t = {self.work()}", *self.block(0, 3)]
            lap += self.statement(1) if self.random.random() < 0.4 else []
        loop = [f"for i in range({self.pick('N', 'N - 1, -1, -1')}):", *indented(lap)]
        return [
            START,
            "try:",
            *indented(loop),
            "except (ArithmeticError, LookupError, ValueError):",
            "    t = -t",
        ]


def indented(lines):
    return [f"    {line}" for line in lines]


def program(first_seed, count):
    lines = [PRELUDE]
    for seed in range(first_seed, first_seed + count):
        body = Nest(seed).lines()
        if seed % 4:
            lines += [
                f"def nest_{seed}({ARGUMENTS}):",
                *indented([*body, f"return {VARIABLES}"]),
                f"check(nest_{seed})",
            ]
        else:
            lines += [
                f"{ARGUMENTS} = data({seed % 8 == 0})",
                *body,
                f"show({seed}, {VARIABLES}, {ARGUMENTS})",
            ]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    print(program(int(sys.argv[1]), int(sys.argv[2])))
