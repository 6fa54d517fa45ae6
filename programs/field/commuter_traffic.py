"""Assign commuters to a street grid by Frank-Wolfe and compare bridge tolls."""

import heapq
import math
import random
import sys
from collections import defaultdict
from dataclasses import dataclass
from enum import Enum
from itertools import product

SIZE = 9


class Road(Enum):
    STREET = (30, 500)
    AVENUE = (50, 1200)
    BRIDGE = (60, 1500)

    def __init__(self, speed, capacity):
        self.speed = speed
        self.capacity = capacity


@dataclass
class Link:
    tail: tuple
    head: tuple
    road: Road
    km: float
    toll: float = 0
    flow: float = 0

    def minutes(self, flow=None):
        if flow is None:
            flow = self.flow
        return 60 * self.km / self.road.speed * (1 + 0.15 * (flow / self.road.capacity) ** 4) + self.toll


def build_city(toll):
    for x, y in product(range(SIZE), repeat=2):
        for other in (x + 1, y), (x, y + 1):
            if max(other) >= SIZE:
                continue
            road = Road.AVENUE if x % 4 == 0 or y % 4 == 0 else Road.STREET
            if (x, other[0]) == (4, 5):  # the river
                if y % 3 != 1:
                    continue
                road = Road.BRIDGE
            km = random.uniform(0.4, 0.9)
            for a, b in ((x, y), other), (other, (x, y)):
                yield Link(a, b, road, km, toll=toll if road is Road.BRIDGE and y == 4 else 0)


def all_or_nothing(links, demand):
    leaving = defaultdict(list)
    for i, link in enumerate(links):
        leaving[link.tail].append((i, link.head, link.minutes()))
    load = [0] * len(links)
    for origin, trips in demand.items():
        best, via, heap = {origin: 0}, {}, [(0, origin)]
        while heap:
            t, here = heapq.heappop(heap)
            if t > best[here]:
                continue
            for i, there, cost in leaving[here]:
                if t + cost < best.get(there, math.inf):
                    best[there], via[there] = t + cost, i
                    heapq.heappush(heap, (t + cost, there))
        for node, cars in trips.items():
            while node != origin:
                load[via[node]] += cars
                node = links[via[node]].tail
    return load


def equilibrate(links, demand, rounds=28):
    for k in range(rounds):
        target = all_or_nothing(links, demand)

        def slope(step):
            return sum((y - a.flow) * a.minutes(a.flow + step * (y - a.flow)) for a, y in zip(links, target))

        lo, hi = 0, 1
        while k and hi - lo > 0.004:
            mid = (lo + hi) / 2
            lo, hi = (lo, mid) if slope(mid) > 0 else (mid, hi)
        for link, y in zip(links, target):
            link.flow += hi * (y - link.flow)


def main():
    scale = int(sys.argv[1]) if len(sys.argv) > 1 else 10
    for toll in (0, 2.5, 6):
        random.seed(52)
        hours, crossings = 0, defaultdict(float)
        for day in range(scale):
            links = list(build_city(toll))
            zones = random.sample(sorted({link.tail for link in links}), 18)
            demand = {o: {d: random.randint(10, 90) for d in zones if d != o} for o in zones}
            equilibrate(links, demand)
            for link in links:
                hours += link.flow * (link.minutes() - link.toll) / 60
                if link.road is Road.BRIDGE:
                    crossings[link.tail[1]] += link.flow / scale
        print(f"toll {toll}: {hours / scale:.1f} car hours,", {y: round(n) for y, n in crossings.items()})


if __name__ == "__main__":
    main()
