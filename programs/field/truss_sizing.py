"""Size the bars of a Pratt footbridge from a tube catalogue for several spans and depths."""

import math
import random
import sys
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass, field

E, YIELD, DENSITY = 210e9, 235e6, 7850
TUBES = sorted(
    (math.pi * (d**2 - (d - 2 * t) ** 2) / 4e6, math.pi * (d**4 - (d - 2 * t) ** 4) / 64e12, f"{d}x{t}")
    for d in (42, 60, 76, 89, 114, 140, 168)
    for t in (3, 4, 6)
)
AREAS = [tube[0] for tube in TUBES]


class NoSection(Exception):
    pass


@dataclass
class Bar:
    ends: tuple
    role: str
    size: int = 5
    forces: list = field(default_factory=list)

    def place(self, joints):
        i, j = self.ends
        dx, dy = (b - a for a, b in zip(joints[i], joints[j]))
        self.length = math.hypot(dx, dy)
        self.cosines = [c / self.length for c in (-dx, -dy, dx, dy)]
        self.dofs = [2 * i, 2 * i + 1, 2 * j, 2 * j + 1]

    def resize(self):
        for size in range(bisect_left(AREAS, 1.5 * max(map(abs, self.forces)) / YIELD), len(TUBES)):
            if math.pi**2 * E * TUBES[size][1] / self.length**2 >= -2 * min(self.forces):
                changed, self.size = size != self.size, size
                return changed
        raise NoSection(self.role)


def solve(matrix, loads):
    n = len(matrix)
    rows = [row + [load[i] for load in loads] for i, row in enumerate(matrix)]
    for c in range(n):
        pivot = rows[c][c]
        rows[c] = [x / pivot for x in rows[c]]
        for r in range(n):
            if r != c and (f := rows[r][c]):
                rows[r] = [x - f * y for x, y in zip(rows[r], rows[c])]
    return list(zip(*rows))[n:]


def design(span, depth, panels):
    joints = [(span * i / panels, y) for i in range(panels + 1) for y in (0, depth)]
    bars = [Bar((2 * i, 2 * i + 1), "post") for i in range(panels + 1)]
    for i in range(0, 2 * panels, 2):
        bars += [Bar((i, i + 2), "bottom"), Bar((i + 1, i + 3), "top")]
        bars.append(Bar((i + 1, i + 2) if i < panels else (i, i + 3), "diagonal"))
    n = 2 * len(joints)
    loads = [[0] * n for _ in range(4)]
    for load in loads:
        load[1::4] = [-random.uniform(3e3, 9e3) * span / panels for _ in range(panels + 1)]
    for bar in bars:
        bar.place(joints)
    for attempt in range(5):
        K = [[0.0] * n for _ in range(n)]
        for bar in bars:
            for p, cp in zip(bar.dofs, bar.cosines):
                for q, cq in zip(bar.dofs, bar.cosines):
                    K[p][q] += E * AREAS[bar.size] / bar.length * cp * cq
        for held in (0, 1, n - 3):
            K[held][held] += 1e18
        moves = solve(K, loads)
        for bar in bars:
            k = E * AREAS[bar.size] / bar.length
            bar.forces = [k * sum(c * u[d] for c, d in zip(bar.cosines, bar.dofs)) for u in moves]
        if not any([bar.resize() for bar in bars]):
            break
    mass = DENSITY * sum(AREAS[b.size] * b.length for b in bars)
    return dict(mass=mass, sag=-min(min(u[1::2]) for u in moves), depth=depth, panels=panels, bars=bars)


if __name__ == "__main__":
    scale = int(sys.argv[1]) if len(sys.argv) > 1 else 10
    random.seed(1844)
    for span in (18, 24, 32):
        best, failures = None, Counter()
        for trial in range(25 * scale):
            try:
                result = design(span, random.uniform(1, 3.5), random.choice([6, 8, 10]))
            except NoSection as err:
                failures[str(err)] += 1
                continue
            if result["sag"] > span / 400:
                failures["sag"] += 1
            elif best is None or result["mass"] < best["mass"]:
                best = result
        print(span, "m span, failures", sorted(failures.items()))
        if best:
            print("  {mass:.0f} kg, {panels} panels, {depth:.2f} m deep, sag {sag:.4f} m".format(**best))
            print("  tubes", Counter(TUBES[b.size][2] for b in best["bars"]).most_common(3))
