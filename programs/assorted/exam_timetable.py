# Exam timetabling: DSATUR colouring followed by Kempe-chain annealing on the Carter spread cost.
import json
import random
import string
import sys
from collections import Counter, defaultdict
from itertools import chain, combinations, count
from math import exp

try:
    SCALE = int(sys.argv[1])
except IndexError:
    SCALE = 10

DEPTS = "BIO CHM ECO ENG GEO HIS MTH PHY".split()
PENALTY = [0, 16, 8, 4, 2, 1]
SEATS = 650
random.seed(1996)

# enrolments: most papers come from the student's own department and year
catalogue = {(d, y): ["%s%d0%s" % (d, y, c) for c in string.digits[1:7]] for d in DEPTS for y in (1, 2, 3)}
students = []
for _ in range(1800):
    major, minor = random.sample(DEPTS, 2)
    year = random.randint(1, 3)
    students.append(random.sample(catalogue[major, year], 4) + random.sample(catalogue[minor, year][:3], 1))

size = Counter(chain.from_iterable(students))
exams = sorted(size)
clash = defaultdict(dict)
for papers in students:
    for a, b in combinations(papers, 2):
        clash[a][b] = clash[b][a] = clash[a].get(b, 0) + 1

# first timetable
slot = {}
seated = defaultdict(int)
while len(slot) < len(exams):
    taken = {e: {slot[o] for o in clash[e] if o in slot} for e in exams if e not in slot}
    exam = max(taken, key=lambda e: (len(taken[e]), len(clash[e]), e))
    slot[exam] = next(p for p in count() if p not in taken[exam] and seated[p] + size[exam] <= SEATS)
    seated[slot[exam]] += size[exam]
periods = max(slot.values()) + 4


def spread(exam, period, ignore=()):
    cost = 0
    for other, shared in clash[exam].items():
        gap = abs(period - slot[other])
        if gap < len(PENALTY) and other not in ignore:
            cost += shared * PENALTY[gap]
    return cost


def kempe_chain(exam, target):
    swap = {slot[exam]: target, target: slot[exam]}
    moves, todo = {exam: target}, [exam]
    while todo:
        current = todo.pop()
        for other in clash[current]:
            if other not in moves and slot[other] == moves[current]:
                moves[other] = swap[slot[other]]
                todo.append(other)
    return moves


cost = sum(spread(e, slot[e]) for e in exams) // 2
print(len(exams), "exams,", len(students), "students,", periods, "periods, starting cost", cost)
best_cost, best = cost, dict(slot)
outcome = dict.fromkeys(["accepted", "rejected", "no room"], 0)
steps = 5000 * SCALE
for step in range(1, steps + 1):
    temperature = 300 * 0.01 ** (step / steps)
    exam = random.choice(exams)
    source = slot[exam]
    target = (source + random.randrange(1, periods)) % periods
    moves = kempe_chain(exam, target)
    flow = sum(size[e] if p == target else -size[e] for e, p in moves.items())
    if seated[target] + flow > SEATS or seated[source] - flow > SEATS:
        outcome["no room"] += 1
    else:
        delta = sum(spread(e, p, moves) - spread(e, slot[e], moves) for e, p in moves.items())
        if delta <= 0 or random.random() < exp(-delta / temperature):
            slot |= moves
            seated[target] += flow
            seated[source] -= flow
            cost += delta
            outcome["accepted"] += 1
            if cost < best_cost:
                best_cost, best = cost, slot.copy()
        else:
            outcome["rejected"] += 1
    if step % (steps // 8) == 0:
        print("step", str(step).rjust(7), " T =", round(temperature, 1), " cost =", cost)

assert all(best[a] != best[b] for a in exams for b in clash[a])
back_to_back = sum(any(abs(best[a] - best[b]) == 1 for a, b in combinations(papers, 2)) for papers in students)
print(json.dumps({"cost": best_cost, "back_to_back": back_to_back, **outcome}, sort_keys=True))
print("first sitting:", ", ".join(e for e in exams if best[e] == 0))
