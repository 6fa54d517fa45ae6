"""Make sudoku puzzles by removing clues while the solution stays unique."""

import random
import sys

DIGITS = range(1, 10)


def related(a, b):
    return a // 9 == b // 9 or a % 9 == b % 9 or (a // 27, a % 9 // 3) == (b // 27, b % 9 // 3)


PEERS = [[other for other in range(81) if other != cell and related(cell, other)] for cell in range(81)]


def empty_cells(grid):
    for cell, digit in enumerate(grid):
        if digit == 0:
            yield cell


def candidates(grid, cell):
    used = {grid[peer] for peer in PEERS[cell]}
    return [digit for digit in DIGITS if digit not in used]


def solutions(grid):
    best_cell, best_options = None, None
    for cell in empty_cells(grid):
        options = candidates(grid, cell)
        if best_options is None or len(options) < len(best_options):
            best_cell, best_options = cell, options
            if len(options) <= 1:
                break
    if best_cell is None:
        yield grid[:]
        return
    for digit in best_options:
        grid[best_cell] = digit
        yield from solutions(grid)
    grid[best_cell] = 0


def is_unique(puzzle):
    for count, _ in enumerate(solutions(puzzle[:]), start=1):
        if count > 1:
            return False
    return True


def make_puzzle(clues):
    first_row = list(DIGITS)
    random.shuffle(first_row)
    puzzle = next(solutions(first_row + [0] * 72))
    order = list(range(81))
    random.shuffle(order)
    for cell in order:
        digit, puzzle[cell] = puzzle[cell], 0
        if not is_unique(puzzle):
            puzzle[cell] = digit
        if 81 - puzzle.count(0) == clues:
            break
    return puzzle


if __name__ == "__main__":
    scale = int(sys.argv[1]) if len(sys.argv) > 1 else 10
    random.seed(9)
    puzzles = [make_puzzle(clues=28) for _ in range(10 * scale)]
    print(len(puzzles), "puzzles with a digit sum of", sum(sum(puzzle) for puzzle in puzzles))
    for row in range(9):
        print(" ".join(str(digit or ".") for digit in puzzles[-1][9 * row : 9 * row + 9]))
