"""Calibrate conceptual rainfall-runoff models against a gauge record by differential evolution."""
import math
import random
import sys
from abc import ABC, abstractmethod
from collections import namedtuple

Day = namedtuple("Day", "rain temp pet")
WARMUP = 90


def weather(ndays):
    wet = False
    for d in range(ndays):
        season = math.sin(2 * math.pi * (d - 110) / 365.25)
        wet = random.random() < (0.62 if wet else 0.24)
        temp = 6 + 11 * season + random.gauss(0, 3)
        yield Day(random.gammavariate(0.8, 9) if wet else 0.0, temp, max(0, 0.2 * temp))


class Bucket(ABC):
    bounds = {"capacity": (40, 400), "beta": (0.5, 5), "k_fast": (0.1, 0.8), "k_slow": (0.005, 0.1)}

    def __init__(self, **params):
        for name, value in params.items():
            setattr(self, name, value)
        self.soil = self.capacity / 2
        self.fast = self.slow = 0

    @abstractmethod
    def water_input(self, day):
        """Liquid water reaching the soil, mm."""

    def step(self, day):
        water = self.water_input(day)
        wetness = min(self.soil / self.capacity, 1.0)
        recharge = water * wetness ** self.beta
        self.soil = max(self.soil + water - recharge - day.pet * wetness, 0.0)
        percolation = min(1.5, self.fast + recharge)
        self.fast += recharge - percolation
        self.slow += percolation
        q_fast, q_slow = self.k_fast * self.fast, self.k_slow * self.slow
        self.fast -= q_fast
        self.slow -= q_slow
        return q_fast + q_slow

    def run(self, forcing):
        return [self.step(day) for day in forcing][WARMUP:]


class RainOnly(Bucket):
    def water_input(self, day):
        return day.rain


class DegreeDay(Bucket):
    bounds = {**Bucket.bounds, "melt_rate": (1, 6), "t_snow": (-2, 2)}
    snow = 0.0

    def water_input(self, day):
        if day.temp < self.t_snow:
            self.snow += day.rain
            return 0
        melt = min(self.snow, self.melt_rate * (day.temp - self.t_snow))
        self.snow -= melt
        return day.rain + melt


def nash_sutcliffe(sim, obs):
    pairs = [(s, o) for s, o in zip(sim, obs) if o is not None]
    mean = sum(o for _, o in pairs) / len(pairs)
    return 1 - sum((s - o) ** 2 for s, o in pairs) / sum((o - mean) ** 2 for _, o in pairs)


def evolve(objective, bounds, size=16, generations=22, f=0.6, cr=0.9):
    pop = [{k: random.uniform(*lim) for k, lim in bounds.items()} for _ in range(size)]
    fit = list(map(objective, pop))
    for _ in range(generations):
        for i, parent in enumerate(pop):
            a, b, c = random.sample(pop, 3)
            child = dict(parent)
            for k, (lo, hi) in bounds.items():
                if random.random() < cr:
                    child[k] = min(hi, max(lo, a[k] + f * (b[k] - c[k])))
            if (score := objective(child)) > fit[i]:
                pop[i], fit[i] = child, score
    return max(zip(fit, pop), key=lambda pair: pair[0])


def main(scale):
    random.seed(1976)
    forcing = list(weather(WARMUP + 150 * scale))
    truth = DegreeDay(capacity=180, beta=2.2, k_fast=0.35, k_slow=0.03, melt_rate=3.1, t_snow=0.4)
    gauge = [None if random.random() < 0.03 else q * random.lognormvariate(0, 0.1) for q in truth.run(forcing)]
    print(f"{len(gauge)} days of record, {gauge.count(None)} missing")
    for model in (RainOnly, DegreeDay):
        nse, best = evolve(lambda p: nash_sutcliffe(model(**p).run(forcing), gauge), model.bounds)
        print(f"{model.__name__}: NSE = {nse:.4f}")
        for name, value in best.items():
            print(f"    {name:<10}{value:10.3f}")
        flows = sorted(model(**best).run(forcing), reverse=True)
        print("    " + ", ".join(f"Q{p}={flows[len(flows) * p // 100]:.2f}" for p in (5, 50, 95)))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10)
