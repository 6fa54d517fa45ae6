"""Propagate small satellites with oblateness and drag, and list their ground station passes."""

import random
import sys
from collections import namedtuple
from dataclasses import dataclass
from functools import lru_cache, partial, reduce
from itertools import groupby, islice
from math import asin, cos, degrees, exp, radians, sin, sqrt
from operator import add

MU, RE, J2, SPIN = 398600.4418, 6378.137, 1.08263e-3, 7.292115e-5
STEP = 40  # seconds
Station = namedtuple("Station", "name lat lon mask")
STATIONS = [
    Station("Kiruna", 67.9, 21.1, 5),
    Station("Perth", -31.8, 115.9, 10),
    Station("Kourou", 5.3, -52.8, 7.5),
]


@dataclass(frozen=True)
class Vec:
    x: float
    y: float
    z: float = 0.0

    def __add__(self, other):
        return Vec(self.x + other.x, self.y + other.y, self.z + other.z)

    def __sub__(self, other):
        return self + -1 * other

    def __rmul__(self, k):
        return Vec(k * self.x, k * self.y, k * self.z)

    def __matmul__(self, other):
        return self.x * other.x + self.y * other.y + self.z * other.z

    def __abs__(self):
        return sqrt(self @ self)


def gravity(r, v):
    d = abs(r)
    k, s = 1.5 * J2 * (RE / d) ** 2, 5 * (r.z / d) ** 2
    return -MU / d**3 * Vec(r.x * (1 + k * (1 - s)), r.y * (1 + k * (1 - s)), r.z * (1 + k * (3 - s)))


def drag(r, v, *, area_per_kg):
    density = 3.7e-12 * exp((400 - (abs(r) - RE)) / 59)
    return -1100 * density * area_per_kg * abs(v) * v


def propagate(r, v, *forces):
    def accel(r, v):
        return reduce(add, (force(r, v) for force in forces))

    t, a = 0, accel(r, v)
    while abs(r) > RE + 120:
        yield t, r
        v += STEP / 2 * a
        r += STEP * v
        a = accel(r, v)
        v += STEP / 2 * a
        t += STEP


@lru_cache(maxsize=None)
def latitude_terms(station):
    return cos(radians(station.lat)), sin(radians(station.lat))


def elevation(station, t, r):
    c, s = latitude_terms(station)
    angle = radians(station.lon) + SPIN * t
    up = Vec(c * cos(angle), c * sin(angle), s)
    sight = r - RE * up
    return degrees(asin(sight @ up / abs(sight)))


def main():
    scale = int(sys.argv[1]) if len(sys.argv) > 1 else 10
    rng = random.Random(1957)
    passes = {}
    for n in range(6 * scale):
        radius, tilt = RE + rng.uniform(380, 650), radians(rng.choice([51.6, 70, 97.5]))
        velocity = sqrt(MU / radius) * Vec(0, cos(tilt), sin(tilt))
        air = partial(drag, area_per_kg=rng.uniform(0.005, 0.02))
        track = list(islice(propagate(Vec(radius, 0), velocity, gravity, air), 86400 // STEP))
        for station in STATIONS:
            angles = ((elevation(station, *point), point[0]) for point in track)
            for visible, run in groupby(angles, key=lambda p: p[0] > station.mask):
                if visible:
                    run = list(run)
                    passes.setdefault(station.name, []).append((*max(run), len(run) * STEP, f"SAT-{n:03d}"))
    for name, seen in sorted(passes.items()):
        peak, when, _, sat = max(seen)
        hour, minute = divmod(when // 60, 60)
        print(f"{name:8s}{len(seen):4d} passes, {sum(p[2] for p in seen) / 60:.1f} min;", end=" ")
        print(f"highest {sat} at {hour:02d}:{minute:02d}, {peak:.1f} deg")


if __name__ == "__main__":
    main()
