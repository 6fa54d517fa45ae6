"""Fold random RNA strands by Nussinov's recurrence, memoised in a dict, and count their structures."""

import random
import sys

PAIR_ENERGY = {("G", "C"): 3, ("C", "G"): 3, ("A", "U"): 2, ("U", "A"): 2, ("G", "U"): 1, ("U", "G"): 1}
MIN_LOOP = 3


def best_energy(strand, i, j, memo):
    if j - i <= MIN_LOOP:
        return 0
    if (i, j) in memo:
        return memo[i, j]
    best = best_energy(strand, i, j - 1, memo)
    for k in range(i, j - MIN_LOOP):
        energy = PAIR_ENERGY.get((strand[k], strand[j]))
        if energy is not None:
            energy += best_energy(strand, i, k - 1, memo) + best_energy(strand, k + 1, j - 1, memo)
            best = max(best, energy)
    memo[i, j] = best
    return best


def count_structures(strand, modulus=1_000_003):
    ways = {}
    for length in range(MIN_LOOP + 2, len(strand) + 1):
        for i in range(len(strand) - length + 1):
            j = i + length - 1
            total = ways.get((i, j - 1), 1)
            for k in range(i, j - MIN_LOOP):
                if (strand[k], strand[j]) in PAIR_ENERGY:
                    total += ways.get((i, k - 1), 1) * ways.get((k + 1, j - 1), 1)
            ways[i, j] = total % modulus
    return ways[0, len(strand) - 1]


def main(scale):
    random.seed(7)
    results = []
    for _ in range(9 * scale):
        strand = "".join(random.choice("ACGU") for _ in range(80))
        results.append((best_energy(strand, 0, len(strand) - 1, {}), count_structures(strand), strand))
    print("mean energy:", sum(energy for energy, _, _ in results) / len(results))
    print("most stable:", *max(results))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10)
