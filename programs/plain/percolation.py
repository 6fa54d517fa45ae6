"""Site percolation on a square lattice: cluster sizes, and the shortest path from top to bottom."""

import random
import sys

SIZE = 60
STEPS = ((1, 0), (-1, 0), (0, 1), (0, -1))


def neighbours(site, open_sites):
    x, y = site
    return [(x + dx, y + dy) for dx, dy in STEPS if (x + dx, y + dy) in open_sites]


def cluster_sizes(open_sites):
    seen = set()
    sizes = []
    for start in open_sites:
        if start in seen:
            continue
        seen.add(start)
        stack = [start]
        size = 0
        while stack:
            size += 1
            for site in neighbours(stack.pop(), open_sites):
                if site not in seen:
                    seen.add(site)
                    stack.append(site)
        sizes.append(size)
    return sizes


def crossing_length(open_sites):
    """The number of steps in the shortest crossing, or None if there is none."""
    frontier = {site for site in open_sites if site[1] == 0}
    visited = set(frontier)
    distance = 0
    while frontier:
        if any(y == SIZE - 1 for _, y in frontier):
            return distance
        frontier = {near for site in frontier for near in neighbours(site, open_sites)} - visited
        visited |= frontier
        distance += 1
    return None


def main():
    scale = int(sys.argv[1]) if len(sys.argv) > 1 else 10
    trials = 10 * scale
    rng = random.Random(2024)
    for p in (0.55, 0.58, 0.61, 0.64, 0.67):
        lengths = []
        largest = 0
        for _ in range(trials):
            open_sites = {(x, y) for x in range(SIZE) for y in range(SIZE) if rng.random() < p}
            largest += max(cluster_sizes(open_sites))
            length = crossing_length(open_sites)
            if length is not None:
                lengths.append(length)
        shortest = min(lengths) if lengths else "-"
        print(f"p={p} spans={len(lengths) / trials:.2f} largest={largest / trials:.1f} shortest={shortest}")


if __name__ == "__main__":
    main()
