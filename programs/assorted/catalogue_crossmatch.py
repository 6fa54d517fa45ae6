"""Cross-match an old plate catalogue with a modern survey and list the fast-moving stars."""
import csv
import random
import re
import statistics
import sys
import tempfile
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from math import asin, cos, degrees, log10, radians, sin, sqrt
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import NamedTuple

BASELINE = 62.0  # years between the two epochs
ZONE = 0.25      # degrees
SEXAGESIMAL = re.compile(r"(?P<sign>[+-]?)(\d\d):(\d\d):(\d\d\.\d+)")


class Source(NamedTuple):
    name: str
    ra: float
    dec: float
    mag: float | None


def to_sexagesimal(value, signed=False):
    minutes, millis = divmod(round(abs(value) * 3600_000), 60_000)
    sign = "-" if value < 0 else "+" if signed else ""
    return f"{sign}{minutes // 60:02d}:{minutes % 60:02d}:{millis / 1000:06.3f}"


def from_sexagesimal(text):
    m = SEXAGESIMAL.fullmatch(text.strip())
    if m is None:
        raise ValueError(f"bad coordinate {text!r}")
    value = int(m[2]) + int(m[3]) / 60 + float(m[4]) / 3600
    return -value if m["sign"] == "-" else value


def write_catalogues(folder, n):
    rng = random.Random(1950)
    with open(folder / "plate.csv", "w", newline="") as f, open(folder / "survey.csv", "w", newline="") as g:
        plate, survey = csv.writer(f), csv.writer(g)
        for writer in (plate, survey):
            writer.writerow(["id", "ra", "dec", "mag"])
        for i in range(n):
            ra, dec = rng.uniform(150, 150 + n / 4000), rng.uniform(-2, 2)
            mag = 19 + 3 * log10(1 - rng.random())
            survey.writerow([f"S{i:07d}", to_sexagesimal(ra / 15), to_sexagesimal(dec, True), f"{mag:.3f}"])
            if mag + rng.gauss(0, 0.3) < 18.5:
                drift = rng.paretovariate(2.2) * 0.7 / 3600
                ra, dec = ra + rng.gauss(0, drift), dec + rng.gauss(0, drift)
                plate.writerow([f"P-{i}", to_sexagesimal(ra / 15), to_sexagesimal(dec, True) if i % 997 else "?",
                                f"{mag + rng.gauss(0.25, 0.15):.1f}" if i % 31 else ""])


def load(path):
    sources, rejected = [], 0
    with open(path, newline="") as f:
        for row in csv.DictReader(f):
            try:
                sources.append(Source(row["id"], 15 * from_sexagesimal(row["ra"]), from_sexagesimal(row["dec"]),
                                      float(row["mag"]) if row["mag"] else None))
            except ValueError:
                rejected += 1
    print(f"{path.name}: {len(sources)} sources, {rejected} rejected")
    return sources


def separation(a, b):
    h = sin(radians(a.dec - b.dec) / 2) ** 2
    h += cos(radians(a.dec)) * cos(radians(b.dec)) * sin(radians(a.ra - b.ra) / 2) ** 2
    return 3600 * degrees(2 * asin(sqrt(h)))


def cone(zones, centre, radius):
    r = radius / 3600
    half = r / cos(radians(centre.dec))
    ra = attrgetter("ra")
    for z in range(int((centre.dec - r) // ZONE), int((centre.dec + r) // ZONE) + 1):
        strip = zones.get(z, [])
        for other in strip[bisect_left(strip, centre.ra - half, key=ra):bisect_right(strip, centre.ra + half, key=ra)]:
            if (sep := separation(centre, other)) <= radius:
                yield sep, other


def main():
    scale = int(sys.argv[1]) if len(sys.argv) > 1 else 10
    with tempfile.TemporaryDirectory() as tmp:
        write_catalogues(Path(tmp), 6000 * scale)
        plate, survey = load(Path(tmp) / "plate.csv"), load(Path(tmp) / "survey.csv")
    zones = defaultdict(list)
    for source in sorted(survey, key=attrgetter("ra")):
        zones[int(source.dec // ZONE)].append(source)

    matches, outcome = [], Counter()
    for old in plate:
        found = [(sep, new) for sep, new in cone(zones, old, 40) if old.mag is None or abs(old.mag - new.mag) < 0.8]
        outcome[("unmatched", "unique", "ambiguous")[min(len(found), 2)]] += 1
        if found:
            sep, new = min(found, key=itemgetter(0))
            matches.append((1000 * sep / BASELINE, old, new))

    print(dict(outcome.most_common()))
    offsets = [old.mag - new.mag for _, old, new in matches if old.mag is not None]
    print(f"plate zero point {statistics.fmean(offsets):+.4f}")
    print("proper motion quartiles", [round(q, 2) for q in statistics.quantiles(m[0] for m in matches)])
    for pm, old, new in sorted(matches, key=itemgetter(0), reverse=True)[:6]:
        print(f"{old.name:>9} = {new.name} {to_sexagesimal(new.ra / 15)} {to_sexagesimal(new.dec, True)} {pm:6.1f} mas/yr")


if __name__ == "__main__":
    main()
