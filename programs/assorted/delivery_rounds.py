"""Plan daily van rounds with time windows: savings construction, then ruin-and-recreate."""
import copy
import csv
import heapq
import itertools as it
import math
import os
import random
import sys
import tempfile
from dataclasses import dataclass, field
from operator import itemgetter
from typing import NamedTuple

CAPACITY = 600  # kg
SERVICE_MIN = 6
KM_PER_MIN = 0.6
SLOTS = ["08:00-12:00", "10:00-14:00", "12:00-17:00", "08:00-18:00"]


class Stop(NamedTuple):
    ref: str
    x: float
    y: float
    kg: int = 0
    opens: int = 0
    closes: int = 24 * 60

    @classmethod
    def from_row(cls, row):
        opens, closes = (int(t[:2]) * 60 + int(t[3:]) for t in row["slot"].split("-"))
        return cls(row["ref"], float(row["x"]), float(row["y"]), int(row["kg"] or 25), opens, closes)


DEPOT = Stop("depot", 0.0, 0.0)


def km(a, b):
    return math.hypot(a.x - b.x, a.y - b.y)


def feasible(stops):
    if sum(s.kg for s in stops) > CAPACITY:
        return False
    clock, here = 7 * 60 + 30, DEPOT
    for stop in stops:
        clock = max(clock + km(here, stop) / KM_PER_MIN, stop.opens)
        if clock > stop.closes:
            return False
        clock, here = clock + SERVICE_MIN, stop
    return True


@dataclass
class Plan:
    rounds: list = field(default_factory=list)

    @property
    def length(self):
        return sum(km(a, b) for r in self.rounds for a, b in it.pairwise([DEPOT, *r, DEPOT]))

    def insert(self, stop):
        options = [(km(a, stop) + km(stop, b) - km(a, b), v, pos)
                   for v, r in enumerate(self.rounds) for pos, (a, b) in enumerate(zip([DEPOT] + r, r + [DEPOT]))]
        heapq.heapify(options)
        while options:
            _, v, pos = heapq.heappop(options)
            r = self.rounds[v]
            if feasible(r[:pos] + [stop] + r[pos:]):
                r.insert(pos, stop)
                return
        self.rounds.append([stop])


def savings(stops):
    owner = {s.ref: [s] for s in stops}
    for a, b in sorted(it.permutations(stops, 2), key=lambda p: km(*p) - km(DEPOT, p[0]) - km(DEPOT, p[1])):
        first, second = owner[a.ref], owner[b.ref]
        if first is not second and first[-1] is a and second[0] is b and feasible(first + second):
            first.extend(second)
            owner.update((s.ref, first) for s in second)
    return Plan([r for ref, r in owner.items() if r[0].ref == ref])


def improve(plan, stops, tries=300):
    for _ in range(tries):
        centre = random.choice(stops)
        removed = heapq.nsmallest(random.randint(3, 9), stops, key=lambda s: km(s, centre))
        refs = {s.ref for s in removed}
        trial = copy.copy(plan)
        trial.rounds = [kept for r in plan.rounds if (kept := [s for s in r if s.ref not in refs])]
        random.shuffle(removed)
        for stop in removed:
            trial.insert(stop)
        if trial.length < plan.length - 1e-9:
            plan = trial
    return plan


def daily_orders(path):
    with open(path, newline="") as f:
        for day, rows in it.groupby(csv.DictReader(f), key=itemgetter("day")):
            yield int(day), [Stop.from_row(row) for row in rows]


scale = int(sys.argv[1]) if len(sys.argv) > 1 else 10
random.seed(1964)
report = []
with tempfile.TemporaryDirectory() as workdir:
    orders = os.path.join(workdir, "orders.csv")
    with open(orders, "w", newline="") as f:
        writer = csv.writer(f)
        writer.writerow(["day", "ref", "x", "y", "kg", "slot"])
        for day, n in it.product(range(1, scale + 1), range(75)):
            writer.writerow([day, f"D{day}-{n:03d}", round(random.gauss(3, 12), 3), round(random.gauss(-2, 9), 3),
                             random.randint(5, 90) if n % 17 else "", random.choice(SLOTS)])
    for day, stops in daily_orders(orders):
        start = savings(stops)
        best = improve(start, stops)
        report.append({"day": day, "vans": len(best.rounds), "before": start.length, "after": best.length})

for row in sorted(report, key=lambda r: r["after"] / r["before"])[:10]:
    print("day {day:3d}: {vans} vans, {before:7.1f} km -> {after:7.1f} km".format(**row))
before, after = (sum(map(itemgetter(k), report)) for k in ("before", "after"))
print(f"{before=:.1f} {after=:.1f}")
print(f"saved {1 - after / before:.2%}")
print("last day, van 1:", " > ".join(s.ref for s in best.rounds[0]))
