"""Conway's Life on a torus, with the live cells kept in a set."""

import random
import sys

WIDTH, HEIGHT = 64, 48


def around(cell):
    x, y = cell
    for dx in (-1, 0, 1):
        for dy in (-1, 0, 1):
            if dx or dy:
                yield (x + dx) % WIDTH, (y + dy) % HEIGHT


class World:
    def __init__(self, cells):
        self.cells = set(cells)
        self.births = 0

    @classmethod
    def soup(cls, density):
        return cls((x, y) for x in range(WIDTH) for y in range(HEIGHT) if random.random() < density)

    def __len__(self):
        return len(self.cells)

    def step(self):
        counts = {}
        for cell in self.cells:
            for neighbour in around(cell):
                counts[neighbour] = counts.get(neighbour, 0) + 1
        alive = {cell for cell, n in counts.items() if n == 3 or (n == 2 and cell in self.cells)}
        self.births += len(alive - self.cells)
        self.cells = alive


def main(scale):
    random.seed(1970)
    for _ in range(scale):
        world = World.soup(density=0.3)
        populations = []
        for _ in range(400):
            world.step()
            populations.append(len(world))
        print("births", world.births, "populations", populations[::80], "first cell", min(world.cells))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10)
