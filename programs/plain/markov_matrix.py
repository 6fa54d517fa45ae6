"""Stationary distributions of random Markov chains, by powers of matrices kept as lists of lists."""

import random
import sys

STATES = 40


def identity(n):
    return [[1 if i == j else 0 for j in range(n)] for i in range(n)]


def multiply(a, b):
    columns = list(zip(*b))
    return [[sum(x * y for x, y in zip(row, column)) for column in columns] for row in a]


def power(matrix, exponent):
    result = identity(len(matrix))
    while exponent:
        exponent, odd = divmod(exponent, 2)
        if odd:
            result = multiply(result, matrix)
        matrix = multiply(matrix, matrix)
    return result


def advance(distribution, matrix):
    n = len(matrix)
    return [sum([distribution[i] * matrix[i][j] for i in range(n)]) for j in range(n)]


def random_chain(n):
    weights = [[random.random() ** 4 for _ in range(n)] for _ in range(n)]
    return [[weight / total for weight in row] for row, total in zip(weights, map(sum, weights))]


scale = int(sys.argv[1]) if len(sys.argv) > 1 else 10
random.seed(1906)
peaks = []
for chain in range(8 * scale):
    transitions = random_chain(STATES)
    stationary = power(transitions, 100)[0]
    assert all(abs(a - b) < 1e-9 for a, b in zip(stationary, advance(stationary, transitions)))
    peaks.append(max(stationary))
print(f"{len(peaks)} chains; likeliest state holds {min(peaks):.6f} to {max(peaks):.6f}")
print(f"mean {sum(peaks) / len(peaks):.6f}")
