"""Triangulate survey points (Bowyer-Watson) and compute earthworks and contour lengths per plot."""
import math
import random
import sys
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter


@dataclass(frozen=True)
class Vec:
    x: float
    y: float
    z: float = 0.0

    def __add__(self, o):
        return Vec(self.x + o.x, self.y + o.y, self.z + o.z)

    def __sub__(self, o):
        return Vec(self.x - o.x, self.y - o.y, self.z - o.z)

    def __rmul__(self, k):
        return Vec(k * self.x, k * self.y, k * self.z)

    def __abs__(self):
        return math.sqrt(self.x ** 2 + self.y ** 2 + self.z ** 2)

    def cross(self, o):
        return Vec(self.y * o.z - self.z * o.y, self.z * o.x - self.x * o.z, self.x * o.y - self.y * o.x)


class Triangle:
    def __init__(self, *corners):
        self.corners = a, b, c = corners
        u, v = b - a, c - a
        d = 2 * (u.x * v.y - u.y * v.x)
        uu, vv = u.x * u.x + u.y * u.y, v.x * v.x + v.y * v.y
        offset = Vec((v.y * uu - u.y * vv) / d, (u.x * vv - v.x * uu) / d)
        self.centre, self.radius = a + offset, abs(offset)

    def encloses(self, p):
        return math.hypot(p.x - self.centre.x, p.y - self.centre.y) < self.radius

    def edges(self):
        a, b, c = self.corners
        return (a, b), (b, c), (c, a)

    @cached_property
    def normal(self):
        a, b, c = self.corners
        return (b - a).cross(c - a)

    @property
    def slope(self):
        return math.degrees(math.acos(abs(self.normal.z) / abs(self.normal)))

    def contour(self, level):
        ends = [p + (level - p.z) / (q.z - p.z) * (q - p) for p, q in self.edges() if (p.z < level) != (q.z < level)]
        return abs(ends[0] - ends[1]) if ends else 0


def triangulate(points):
    frame = Vec(-1e4, -1e4), Vec(1e4, -1e4), Vec(0, 1e4)
    front, done = [Triangle(*frame)], []
    for p in sorted(points, key=attrgetter("x", "y")):
        keep, cavity = [], {}
        for tri in front:
            if tri.centre.x + tri.radius < p.x:
                done.append(tri)
            elif tri.encloses(p):
                for a, b in tri.edges():
                    if (b, a) in cavity:
                        del cavity[b, a]
                    else:
                        cavity[a, b] = tri
            else:
                keep.append(tri)
        front = keep + [Triangle(a, b, p) for a, b in cavity]
    outside = set(frame)
    return [t for t in done + front if outside.isdisjoint(t.corners)]


def survey(seed, n=450):
    rng = random.Random(seed)
    hills = [(rng.uniform(0, 100), rng.uniform(0, 100), rng.uniform(-4, 9)) for _ in range(6)]
    for _ in range(n):
        x, y = rng.uniform(0, 100), rng.uniform(0, 100)
        yield Vec(x, y, 50 + sum(h * math.exp(-((x - hx) ** 2 + (y - hy) ** 2) / 500) for hx, hy, h in hills))


def main():
    scale = int(sys.argv[1]) if len(sys.argv) > 1 else 10
    results = []
    for plot in range(4 * scale):
        mesh = triangulate(survey(plot))
        cells = [(abs(t.normal.z) / 2, sum(p.z for p in t.corners) / 3) for t in mesh]
        area = math.fsum(a for a, _ in cells)
        grade = math.fsum(a * z for a, z in cells) / area
        cut = sum(a * (z - grade) for a, z in cells if z > grade)
        contours = sum(t.contour(level) for level in range(46, 62, 2) for t in mesh)
        results.append((cut, plot, len(mesh), grade, contours, sum(t.slope > 15 for t in mesh)))
    print("plot  triangles  grade/m    cut/m3  contours/m  steep")
    for cut, plot, n, grade, contours, steep in sorted(results)[:10]:
        print(f"{plot:4d} {n:10d} {grade:8.2f} {cut:9.1f} {contours:11.1f} {steep:6d}")
    print("-" * 53)
    print(f"total cut over {len(results)} plots: {sum(r[0] for r in results):,.0f} m3")


if __name__ == "__main__":
    main()
