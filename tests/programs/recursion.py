"""Recursion whose results change type or width on the way up, and recursion that runs too deep."""

import sys

from support import call, sweep


def factorial(n):
    return 1 if n <= 1 else n * factorial(n - 1)


def is_even(n):
    return True if n == 0 else is_odd(n - 1)


def is_odd(n):
    return False if n == 0 else is_even(n - 1)


def harmonic(n):
    return 0 if n == 0 else harmonic(n - 1) + 1 / n


def fibonacci(n, memo):
    if n not in memo:
        memo[n] = fibonacci(n - 1, memo) + fibonacci(n - 2, memo)
    return memo[n]


def permutations(items):
    if not items:
        return [[]]
    return [[x] + rest for i, x in enumerate(items) for rest in permutations(items[:i] + items[i + 1 :])]


def nest(depth):
    return None if depth == 0 else (nest(depth - 1), depth)


def flatten(item):
    if isinstance(item, list):
        return [leaf for child in item for leaf in flatten(child)]
    return [item]


def too_deep(n):
    try:
        return is_even(n)
    except RecursionError:
        return "too deep"


sweep(factorial, [0, 5, 20, 21, 34, 35, 100])
sweep(is_even, [0, 7, 500])
sweep(harmonic, [0, 1, 300])
sweep(fibonacci, [1, 10, 92, 93], [{0: 0, 1: 1}])
sweep(permutations, [[1, 2, 3], []])
sweep(nest, [0, 1, 12])
sweep(flatten, [[1, [2, [3.5, []], "x"], [[None]]]])
sweep(too_deep, [900, 1100, -1])
sys.setrecursionlimit(30_000)
call(too_deep, 25_001)
