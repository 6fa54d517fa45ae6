"""Tabulate the gaps between primes with a segmented sieve of Eratosthenes."""

import math
import sys

SEGMENT = 50_000


def primes_up_to(limit):
    is_prime = [True] * (limit + 1)
    is_prime[0] = is_prime[1] = False
    for n in range(2, int(math.sqrt(limit)) + 1):
        if is_prime[n]:
            for multiple in range(n * n, limit + 1, n):
                is_prime[multiple] = False
    return [n for n, flag in enumerate(is_prime) if flag]


def primes_between(low, high, small_primes):
    composite = [False] * (high - low)
    for p in small_primes:
        if p * p >= high:
            break
        first = max(p * p, (low + p - 1) // p * p)
        for multiple in range(first, high, p):
            composite[multiple - low] = True
    return [low + i for i in range(high - low) if not composite[i]]


def main():
    scale = int(sys.argv[1]) if len(sys.argv) > 1 else 10
    limit = 2_000_000 * scale
    small_primes = primes_up_to(math.isqrt(limit) + 1)
    gaps = {}
    records = []
    previous = 2
    for low in range(3, limit, SEGMENT):
        for p in primes_between(low, min(low + SEGMENT, limit), small_primes):
            gap = p - previous
            gaps[gap] = gaps.get(gap, 0) + 1
            if not records or gap > records[-1][0]:
                records.append((gap, previous))
            previous = p
    print(sum(gaps.values()) + 1, "primes below", limit)
    print("commonest gaps:", sorted(gaps, key=gaps.get, reverse=True)[:5])
    for gap, start in records[-5:]:
        print(f"record gap of {gap} after {start}")


main()
