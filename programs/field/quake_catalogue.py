"""Clean earthquake bulletins, remove the aftershocks and estimate the b-value."""

import bisect
import math
import random
import sys
from collections import Counter
from typing import NamedTuple

COMPLETE_ABOVE = 2.5
FAULTS = [(38.2, 22.1), (37.7, 26.8), (35.1, 24.9), (40.3, 24.0), (38.4, 20.5)]


class Quake(NamedTuple):
    day: float
    lat: float
    lon: float
    mag: float


def cascade(quake, generation=0):
    yield quake
    if generation < 3:
        for _ in range(int(0.12 * 10 ** (0.75 * (quake.mag - 2)) + random.random())):
            delay = 0.02 * (random.paretovariate(0.4) - 1)
            if delay < 200:
                child = quake._replace(
                    day=quake.day + delay, lat=random.gauss(quake.lat, 0.04), mag=magnitude()
                )
                yield from cascade(child, generation + 1)


def magnitude():
    return min(2.0 + random.expovariate(math.log(10)), 6.5)


def bulletin(n):
    for _ in range(n):
        lat, lon = random.choice(FAULTS)
        first = Quake(random.uniform(0, 3650), random.gauss(lat, 0.5), random.gauss(lon, 0.5), magnitude())
        for q in cascade(first):
            kind = random.choices(["ML", "Mw", "Md"], [80, 18, 2])[0]
            line = "%.4f | %.3fN | %.3fE | %s %.1f" % (q.day, q.lat, q.lon, kind, q.mag)
            yield line if random.random() > 0.02 else line[: random.randrange(25)]


def parse(line):
    day, lat, lon, size = [part.strip() for part in line.split("|")]
    kind, mag = size.split()
    offset = {"ML": 0.1, "Mw": 0}[kind]
    return Quake(float(day), float(lat.rstrip("N")), float(lon.rstrip("E")), round(float(mag) + offset, 1))


def distance_km(a, b):
    p1, p2, dlon = map(math.radians, (a.lat, b.lat, b.lon - a.lon))
    h = math.sin((p2 - p1) / 2) ** 2 + math.cos(p1) * math.cos(p2) * math.sin(dlon / 2) ** 2
    return 2 * 6371 * math.asin(math.sqrt(h))


def decluster(quakes):
    days = [q.day for q in quakes]
    parent = {}
    for i, big in sorted(enumerate(quakes), key=lambda pair: -pair[1].mag):
        if i in parent:
            continue
        parent[i] = i
        # Gardner and Knopoff windows
        radius, span = 10 ** (0.1238 * big.mag + 0.983), 10 ** (0.5409 * big.mag - 0.547)
        for j in range(bisect.bisect_left(days, big.day - span / 2), bisect.bisect(days, big.day + span)):
            if j not in parent and distance_km(big, quakes[j]) <= radius:
                parent[j] = i
    return Counter(parent.values())


def b_value(mags):
    mags = [m for m in mags if m >= COMPLETE_ABOVE]
    return math.log10(math.e) / (sum(mags) / len(mags) - COMPLETE_ABOVE + 0.05)


def main():
    scale = int(sys.argv[1]) if len(sys.argv) > 1 else 10
    random.seed(1981)
    rejected = Counter()
    everything, mainshocks, biggest = [], [], []
    for decade in range(scale):
        quakes = []
        for line in bulletin(5800):
            try:
                quakes.append(parse(line))
            except ValueError:
                rejected["truncated"] += 1
            except KeyError as err:
                rejected["scale " + err.args[0]] += 1
        quakes.sort()
        clusters = decluster(quakes)
        everything += quakes
        mainshocks.extend(quakes[i] for i in clusters)
        biggest += [(size, decade, quakes[i]) for i, size in clusters.most_common(3)]
    print(len(everything), "events,", len(mainshocks), "mainshocks, rejected", sorted(rejected.items()))
    print(
        f"b = {b_value(q.mag for q in everything):.4f} before, {b_value(q.mag for q in mainshocks):.4f} after"
    )
    for size, decade, q in sorted(biggest, reverse=True)[:3]:
        print(f"{size:5d} events in decade {decade}:", q)


if __name__ == "__main__":
    main()
