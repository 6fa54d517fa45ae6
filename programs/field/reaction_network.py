"""Simulate a genetic toggle switch with Gillespie's method and measure its noise."""

import math
import random
import re
import statistics
import sys
from collections import Counter, defaultdict

MODEL = """
# synthesis
0 -> mA ; hill 3.0 B2 12
0 -> mB ; hill 2.8 A2 12
mA -> mA + A ; 2.0
mB -> mB + B ; 2.0
# dimers
2 A -> A2 ; 0.01
A2 -> 2 A ; 0.4
2 B -> B2 ; 0.01
B2 -> 2 B ; 0.4
A + B -> AB ; not measured
# decay
mA -> 0 ; 0.6
mB -> 0 ; 0.6
A -> 0 ; 0.25
B -> 0 ; 0.25
"""


def parse_side(text):
    return Counter({name: int(n or 1) for n, name in re.findall(r"(?:(\d+) )?([A-Za-z]\w*)", text)})


class Reaction:
    def __init__(self, equation, k):
        self.equation = equation.strip()
        self.k = float(k)
        self.reactants, products = map(parse_side, equation.split("->"))
        products.subtract(self.reactants)
        self.change = {s: n for s, n in products.items() if n}

    @property
    def inputs(self):
        return set(self.reactants)

    def rate(self, state):
        return self.k * math.prod(math.comb(state[s], n) for s, n in self.reactants.items())


class Repressed(Reaction):
    def __init__(self, equation, k, repressor, half):
        super().__init__(equation, k)
        self.repressor, self.half = repressor, float(half)

    @property
    def inputs(self):
        return super().inputs | {self.repressor}

    def rate(self, state):
        return super().rate(state) / (1 + (state[self.repressor] / self.half) ** 2)


def read_model(text):
    for number, line in enumerate(text.splitlines(), 1):
        if not line or line.startswith("#"):
            continue
        equation, _, law = line.partition(";")
        first, *rest = law.split()
        try:
            reaction = Repressed(equation, *rest) if first == "hill" else Reaction(equation, first)
        except ValueError:
            print(f"line {number}: no rate for {equation.strip()!r}, skipped")
        else:
            yield reaction


def trajectory(reactions, until, **start):
    state = defaultdict(int, start)
    affected = [[j for j, r in enumerate(reactions) if r.inputs & set(q.change)] for q in reactions]
    rates = [r.rate(state) for r in reactions]
    t = sample_at = 0
    while t < until:
        t += random.expovariate(sum(rates))
        while sample_at < min(t, until):
            yield dict(state)
            sample_at += 1
        (i,) = random.choices(range(len(rates)), weights=rates)
        fired[reactions[i].equation] += 1
        for species, n in reactions[i].change.items():
            state[species] += n
        for j in affected[i]:
            rates[j] = reactions[j].rate(state)


scale = int(sys.argv[1]) if len(sys.argv) > 1 else 10
random.seed(1977)
reactions = list(read_model(MODEL))
fired = Counter()
levels = {"A": [], "B": []}
flips = 0
for cell in range(7 * scale):
    winner = None
    for snapshot in trajectory(reactions, 170, A=20, B=20):
        a, b = (snapshot[s] + 2 * snapshot.get(s + "2", 0) for s in "AB")
        levels["A"].append(a)
        levels["B"].append(b)
        if abs(a - b) > 30:
            flips += winner is not None and winner != (a > b)
            winner = a > b

print(sum(fired.values()), "firings,", flips, "flips, busiest:", fired.most_common(2))
for name, values in levels.items():
    mean = statistics.mean(values)
    print("%s: mean %.2f, Fano factor %.2f" % (name, mean, statistics.pvariance(values) / mean))
