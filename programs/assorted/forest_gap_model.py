"""JABOWA-like forest gap model: succession on small plots under three disturbance regimes."""
import copy
import math
import random
import sys
from collections import Counter
from contextlib import contextmanager
from enum import Enum, auto
from functools import partial

PLOT_M2 = 400
settings = {"extinction": 0.35, "recruits": 3, "background_death": 0.012}


class Shade(Enum):
    TOLERANT = auto()
    INTOLERANT = auto()


class Tree:
    species = []
    shade = Shade.TOLERANT
    bark = 0.02

    def __init_subclass__(cls, **kwargs):
        super().__init_subclass__(**kwargs)
        Tree.species.append(cls)

    def __init__(self, dbh):
        self.dbh = dbh
        self.bad_years = 0

    @property
    def height(self):
        return 1.37 + self.max_height * (1 - math.exp(-0.035 * self.dbh))

    @classmethod
    def response(cls, light):
        if cls.shade is Shade.TOLERANT:
            return max(0, 1 - math.exp(-4.64 * (light - 0.05)))
        return max(0, 2.24 * (1 - math.exp(-1.136 * (light - 0.08))))

    def grow(self, light, weather):
        increment = self.vigour * self.response(light) * weather * (1 - self.dbh / self.max_dbh)
        self.dbh += increment
        self.bad_years = self.bad_years + 1 if increment < 0.08 else 0

    def survives(self):
        return random.random() > settings["background_death"] + (0.3 if self.bad_years > 2 else 0)


class Beech(Tree):
    max_height, max_dbh, vigour = 36, 120, 0.5


class Birch(Tree):
    max_height, max_dbh, vigour = 24, 45, 0.95
    shade = Shade.INTOLERANT


class Pine(Tree):
    max_height, max_dbh, vigour = 33, 90, 0.6
    shade, bark = Shade.INTOLERANT, 0.08


class Spruce(Tree):
    max_height, max_dbh, vigour = 40, 100, 0.55

    def grow(self, light, weather):
        super().grow(light, weather ** 2 if weather < 1 else weather)


@contextmanager
def overridden(**changes):
    saved = settings.copy()
    settings.update(changes)
    try:
        yield
    finally:
        settings.update(saved)


def fire(stand, interval):
    if random.random() < 1 / interval:
        stand[:] = [t for t in stand if random.random() < 1 - math.exp(-(t.bark * t.dbh) ** 2)]


def simulate(stand, years, disturb=None):
    for _ in range(years):
        weather = random.triangular(0.5, 1.3, 1.0)
        light = 1.0
        for tree in sorted(stand, key=lambda t: t.height, reverse=True):
            tree.grow(light, weather)
            light *= math.exp(-settings["extinction"] * 0.16 * tree.dbh ** 2.1 / PLOT_M2)
        stand = [tree for tree in stand if tree.survives()]
        for kind in random.choices(Tree.species, k=settings["recruits"]):
            if random.random() < kind.response(light):
                stand.append(kind(random.uniform(0.5, 1.5)))
        if disturb is not None:
            disturb(stand)
    return stand


def describe(label, plots):
    basal = Counter()
    for stand in plots:
        for tree in stand:
            basal[type(tree).__name__] += math.pi * (tree.dbh / 200) ** 2 * 1e4 / PLOT_M2 / len(plots)
    total = basal.total()
    shannon = -sum(b / total * math.log(b / total) for b in basal.values())
    print(f"{label}: {sum(map(len, plots))} stems, basal area {total:.1f} m\u00b2/ha, H' = {shannon:.3f}")
    print("   ", " | ".join(f"{name} {b / total:.0%}" for name, b in basal.most_common()))


if __name__ == "__main__":
    scale = int(sys.argv[1]) if len(sys.argv) > 1 else 10
    random.seed(1972)
    spun_up = [simulate([], 80) for _ in range(3 * scale)]
    describe("year 80", spun_up)
    regimes = [("undisturbed", None, {}), ("fire", partial(fire, interval=35), {"recruits": 5}),
               ("windthrow", None, {"background_death": 0.03})]
    for label, disturb, changes in regimes:
        with overridden(**changes):
            describe(label, [simulate(stand, 260, disturb) for stand in copy.deepcopy(spun_up)])
