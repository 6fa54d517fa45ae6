"""Count stained nuclei in microscope fields: despeckle, blur, Otsu threshold, label, measure."""
import math
import random
import sys
from collections import deque

SIZE = 96
KERNEL = [1, 4, 6, 4, 1]
NEIGHBOURS = [(-1, 0), (1, 0), (0, -1), (0, 1)]


def fake_field(n_cells, stretch):
    img = [[30 + x // 8 + random.randint(-10, 10) for x in range(SIZE)] for y in range(SIZE)]
    for _ in range(n_cells):
        cx, cy = random.uniform(0, SIZE), random.uniform(0, SIZE)
        r, angle = random.uniform(3, 5), random.uniform(0, math.pi)
        for y in range(max(0, int(cy) - 9), min(SIZE, int(cy) + 10)):
            for x in range(max(0, int(cx) - 9), min(SIZE, int(cx) + 10)):
                u = (x - cx) * math.cos(angle) + (y - cy) * math.sin(angle)
                v = (y - cy) * math.cos(angle) - (x - cx) * math.sin(angle)
                if (u / stretch) ** 2 + v ** 2 < r * r:
                    img[y][x] = random.randint(140, 200)
    for _ in range(40):  # hot pixels
        img[random.randrange(SIZE)][random.randrange(SIZE)] = 255
    return img


def despeckle(img):
    out = [row[:] for row in img]
    for y in range(1, len(img) - 1):
        for x in range(1, len(img[0]) - 1):
            window = img[y - 1][x - 1:x + 2] + img[y][x - 1:x + 2] + img[y + 1][x - 1:x + 2]
            out[y][x] = sorted(window)[4]
    return out


def blur(img):
    for _ in range(2):  # rows, then columns
        rows = []
        for row in img:
            padded = [row[0]] * 2 + row + [row[-1]] * 2
            rows.append([sum(w * padded[x + i] for i, w in enumerate(KERNEL)) >> 4 for x in range(len(row))])
        img = [list(col) for col in zip(*rows)]
    return img


def otsu(img):
    hist = [0] * 256
    for row in img:
        for value in row:
            hist[value] += 1
    total, moment = sum(hist), sum(i * n for i, n in enumerate(hist))
    best, level, w, m = -1, 0, 0, 0
    for i, n in enumerate(hist):
        w += n
        m += i * n
        if w == 0 or w == total:
            continue
        between = w * (total - w) * (m / w - (moment - m) / (total - w)) ** 2
        if between > best:
            best, level = between, i
    return level


def regions(mask):
    seen = set()
    for y, row in enumerate(mask):
        for x, on in enumerate(row):
            if not on or (y, x) in seen:
                continue
            seen.add((y, x))
            pixels, queue = [], deque([(y, x)])
            while queue:
                py, px = queue.popleft()
                pixels.append((py, px))
                for dy, dx in NEIGHBOURS:
                    ny, nx = py + dy, px + dx
                    if 0 <= ny < SIZE and 0 <= nx < SIZE and mask[ny][nx] and (ny, nx) not in seen:
                        seen.add((ny, nx))
                        queue.append((ny, nx))
            yield pixels


def measure(pixels, img):
    n = len(pixels)
    my, mx = (sum(axis) / n for axis in zip(*pixels))
    sxx = sum((x - mx) ** 2 for _, x in pixels) / n
    syy = sum((y - my) ** 2 for y, _ in pixels) / n
    sxy = sum((x - mx) * (y - my) for y, x in pixels) / n
    spread = math.hypot(sxx - syy, 2 * sxy)
    return {"area": n, "eccentricity": math.sqrt(2 * spread / (sxx + syy + spread)),
            "intensity": sum(img[y][x] for y, x in pixels) / n}


scale = int(sys.argv[1]) if len(sys.argv) > 1 else 10
random.seed(405)
for well, cells, stretch in [("control", 22, 1.1), ("low dose", 16, 1.3), ("high dose", 9, 1.7)]:
    nuclei, on_edge = [], 0
    for field in range(2 * scale):
        raw = fake_field(cells, stretch)
        smooth = blur(despeckle(raw))
        level = otsu(smooth)
        for blob in regions([[v > level for v in row] for row in smooth]):
            if any(c in (0, SIZE - 1) for p in blob for c in p):
                on_edge += 1
            elif len(blob) >= 12:
                nuclei.append(measure(blob, raw))
    print("{}: {} nuclei, {} dropped at the edge".format(well, len(nuclei), on_edge))
    for key in ("area", "eccentricity", "intensity"):
        values = sorted(n[key] for n in nuclei)
        print("    {:13s} mean {:8.3f}  median {:8.3f}".format(key, sum(values) / len(values), values[len(values) // 2]))
