"""Monte Carlo tolerancing of a cemented achromat by exact ray tracing."""
import copy
import math
import random
import statistics
import sys

LINES = {"F": 0.4861, "d": 0.5876, "C": 0.6563}
CAUCHY = {"air": (1.0, 0.0), "BK7": (1.5046, 0.00420), "SF5": (1.6393, 0.01153)}


class Vec:
    __slots__ = ("x", "y", "z")

    def __init__(self, x, y, z):
        self.x, self.y, self.z = x, y, z

    def __add__(self, other):
        return Vec(self.x + other.x, self.y + other.y, self.z + other.z)

    def __sub__(self, other):
        return Vec(self.x - other.x, self.y - other.y, self.z - other.z)

    def __rmul__(self, k):
        return Vec(k * self.x, k * self.y, k * self.z)

    def __matmul__(self, other):
        return self.x * other.x + self.y * other.y + self.z * other.z


class Vignetted(Exception):
    """The ray missed the clear aperture."""


class Surface:
    def __init__(self, z, radius, glass, aperture=10.0):
        self.vertex = Vec(0, 0, z)
        self.radius, self.glass, self.aperture = radius, glass, aperture
        self.index_error = 0

    def index(self, wavelength):
        a, b = CAUCHY[self.glass]
        return a + b / wavelength ** 2 + self.index_error

    def refract(self, point, direction, ratio):
        centre = self.vertex + Vec(0, 0, self.radius)
        offset = point - centre
        b = offset @ direction
        root = math.sqrt(b * b - offset @ offset + self.radius ** 2)
        hit = point + (-b - math.copysign(root, self.radius)) * direction
        if math.hypot(hit.x, hit.y) > self.aperture:
            raise Vignetted
        normal = (1 / self.radius) * (centre - hit)
        cos_i = direction @ normal
        cos_t = math.sqrt(1 - ratio ** 2 * (1 - cos_i ** 2))
        return hit, ratio * direction + (cos_t - ratio * cos_i) * normal


def pupil(rings=4, radius=9.9):
    for ring in range(1, rings + 1):
        for k in range(6 * ring):
            phi = 2 * math.pi * k / (6 * ring)
            yield Vec(radius * ring / rings * math.cos(phi), radius * ring / rings * math.sin(phi), 0)


def spot_size(lens, field_deg):
    """RMS spot radius in microns at the best focus."""
    rays = []
    tilt = math.radians(field_deg)
    for wavelength in LINES.values():
        for point in pupil():
            direction, n = Vec(0, math.sin(tilt), math.cos(tilt)), 1.0
            try:
                for surface in lens:
                    n_next = surface.index(wavelength)
                    point, direction = surface.refract(point, direction, n / n_next)
                    n = n_next
            except Vignetted:
                continue
            u, v = direction.x / direction.z, direction.y / direction.z
            rays.append((point.x - u * point.z, point.y - v * point.z, u, v))
    means = [statistics.fmean(column) for column in zip(*rays)]
    rays = [[value - m for value, m in zip(ray, means)] for ray in rays]
    focus = -sum(x * u + y * v for x, y, u, v in rays) / sum(u * u + v * v for *_, u, v in rays)
    return 1000 * math.sqrt(sum((x + focus * u) ** 2 + (y + focus * v) ** 2 for x, y, u, v in rays) / len(rays)), focus


def as_built(design, *, radius, centring, index):
    lens = copy.deepcopy(design)
    for surface in lens:
        surface.radius *= 1 + random.uniform(-radius, radius)
        surface.vertex += Vec(*(random.gauss(0, centring) for _ in range(3)))
        if surface.glass != "air":
            surface.index_error = random.uniform(-index, index)
    return lens


scale = int(sys.argv[1]) if len(sys.argv) > 1 else 10
random.seed(587)
design = [Surface(0, 62.8, "BK7"), Surface(4.0, -45.7, "SF5"), Surface(6.5, -128.2, "air")]
grades = {"commercial": dict(radius=0.01, centring=0.15, index=0.001),
          "precision": dict(radius=0.002, centring=0.04, index=0.0005),
          "reference": dict(radius=0.0005, centring=0.01, index=0.0002)}

nominal, focus = spot_size(design, 0)
print(f"nominal spot {nominal:.3f} um, focus at z = {focus:.3f} mm")
for grade, tolerances in grades.items():
    batch = [as_built(design, **tolerances) for _ in range(9 * scale)]
    for field in (0, 1.5):
        spots, foci = zip(*(spot_size(lens, field) for lens in batch))
        passed = sum(s < 1.1 * nominal + 3 * field for s in spots)
        print(f"{grade:<11}{field:4.1f} deg  median {statistics.median(spots):6.2f} um  "
              f"focus sd {statistics.stdev(foci):.4f} mm  yield {passed / len(spots):.0%}")
