"""Arguments that are parts of one thing, which Fortran passes by reference."""

import numpy as np

level = 1


class Body:
    def __init__(self, mass):
        self.mass = mass


def scale(values, factor):
    for i in range(len(values)):
        values[i] *= factor


def add_to(total, part):
    for i in range(len(total)):
        total[i] += part[i]


def raise_level(by):
    global level
    level += by
    level += by


def absorb(body, bodies):
    for other in bodies:
        body.mass += other.mass


def main():
    grid = np.arange(2.0, 14.0).reshape(3, 4).copy()
    scale(grid[0], grid[0, 0])
    for i in range(2):
        row = grid[i]
        add_to(row, grid[i + 1])
    add_to(grid[0, :2], grid[0, 2:])
    add_to(grid[1, ::2], grid[1, 1::2])
    add_to(grid[:, 0], grid[:, -1])
    grid[np.array([0, 2])] = grid[1:2] + 1
    print(grid.tolist())
    raise_level(level)
    bodies = [Body(1.0), Body(2.0), Body(4.0)]
    absorb(bodies[1], bodies)
    print(level, bodies[1].mass)


main()
