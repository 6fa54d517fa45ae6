"""Threshold synthetic micrographs, label the grains and sort them by shape."""

import math
import random
import sys
from collections import Counter, defaultdict, deque
from enum import IntEnum
from functools import cached_property
from itertools import chain, product

W, H = 96, 72
MICRONS = 0.8  # per pixel
SIDES = ((1, 0), (-1, 0), (0, 1), (0, -1))


class Shape(IntEnum):
    SPECK = 0
    ROUND = 1
    NEEDLE = 2
    CLUMP = 3


class Grain:
    def __init__(self, pixels):
        self.pixels = frozenset(pixels)

    def __len__(self):
        return len(self.pixels)

    @cached_property
    def perimeter(self):
        return sum((x + dx, y + dy) not in self.pixels for x, y in self.pixels for dx, dy in SIDES)

    def shape(self):
        n = len(self)
        if n < 8:
            return Shape.SPECK
        xs, ys = zip(*sorted(self.pixels))
        centre = complex(sum(xs), sum(ys)) / n
        offsets = [complex(x, y) - centre for x, y in zip(xs, ys)]
        if abs(sum(z * z for z in offsets)) > 0.7 * sum(abs(z) ** 2 for z in offsets):
            return Shape.NEEDLE
        return Shape.CLUMP if self.perimeter**2 > 28 * n else Shape.ROUND


def micrograph(rng):
    image = [bytearray(rng.randrange(40, 90) for _ in range(W)) for _ in range(H)]
    for _ in range(28):
        cx, cy, a, b = rng.randrange(W), rng.randrange(H), rng.uniform(2, 7), rng.uniform(1.5, 4)
        turn = rng.uniform(0, math.pi)
        c, s = math.cos(turn), math.sin(turn)
        for dx, dy in product(range(-7, 8), repeat=2):
            inside = ((c * dx + s * dy) / a) ** 2 + ((c * dy - s * dx) / b) ** 2 < 1
            if inside and 0 <= cx + dx < W and 0 <= cy + dy < H:
                image[cy + dy][cx + dx] = max(0, min(255, int(rng.gauss(170, 25))))
    return image


def despeckle(image):
    return [
        [sorted(above[x : x + 3] + row[x : x + 3] + below[x : x + 3])[4] for x in range(W - 2)]
        for above, row, below in zip(image, image[1:], image[2:])
    ]


def otsu(image):
    histogram = Counter(chain.from_iterable(image))
    count, total = sum(histogram.values()), sum(v * n for v, n in histogram.items())
    dark = dark_total = 0

    def separation(level):
        nonlocal dark, dark_total
        dark += histogram[level]
        dark_total += level * histogram[level]
        try:
            return dark * (count - dark) * (dark_total / dark - (total - dark_total) / (count - dark)) ** 2
        except ZeroDivisionError:
            return 0

    return max(range(256), key=separation)


def label(image, level):
    bright = {(x, y) for y, row in enumerate(image) for x, value in enumerate(row) if value > level}
    for start in sorted(bright):
        if start not in bright:
            continue
        bright.discard(start)
        queue, pixels = deque([start]), []
        while queue:
            x, y = queue.popleft()
            pixels.append((x, y))
            touching = {(x + dx, y + dy) for dx, dy in SIDES} & bright
            bright -= touching
            queue.extend(touching)
        yield Grain(pixels)


scale = int(sys.argv[1]) if len(sys.argv) > 1 else 10
rng = random.Random(112)
diameters, levels = defaultdict(list), []
for frame in range(18 * scale):
    picture = despeckle(micrograph(rng))
    levels.append(otsu(picture))
    for grain in label(picture, levels[-1]):
        diameters[grain.shape()].append(2 * MICRONS * math.sqrt(len(grain) / math.pi))

print("thresholds from", min(levels), "to", max(levels))
for shape, sizes in sorted(diameters.items()):
    sizes.sort()
    d10, d50, d90 = (sizes[len(sizes) * p // 100] for p in (10, 50, 90))
    print(shape.name.lower().ljust(7), f"n={len(sizes):<5} D10={d10:.2f} D50={d50:.2f} D90={d90:.2f}")
