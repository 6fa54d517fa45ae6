"""Measure how well some 32-bit and 64-bit hashes scatter a flipped bit, with keys from xoshiro256**."""

import sys
from array import array

MASK32 = 0xFFFFFFFF
MASK64 = (1 << 64) - 1


def rotl64(x, k):
    return ((x << k) | (x >> (64 - k))) & MASK64


def splitmix64(x):
    z = (x + 0x9E3779B97F4A7C15) & MASK64
    z = ((z ^ (z >> 30)) * 0xBF58476D1CE4E5B9) & MASK64
    z = ((z ^ (z >> 27)) * 0x94D049BB133111EB) & MASK64
    return z ^ (z >> 31)


def murmur_mix32(x):
    h = x & MASK32
    h ^= h >> 16
    h = (h * 0x85EBCA6B) & MASK32
    h ^= h >> 13
    h = (h * 0xC2B2AE35) & MASK32
    return h ^ (h >> 16)


def fnv1a32(x):
    h = 0x811C9DC5
    for shift in (0, 8, 16, 24):
        h = ((h ^ (x >> shift & 0xFF)) * 16777619) % 2**32
    return h


class Xoshiro:
    __slots__ = ("state",)

    def __init__(self, seed):
        self.state = [splitmix64(seed + i) for i in range(4)]

    def next(self):
        s = self.state
        result = rotl64(s[1] * 5 & MASK64, 7) * 9 & MASK64
        t = (s[1] << 17) & MASK64
        s[2] ^= s[0]
        s[3] ^= s[1]
        s[1] ^= s[2]
        s[0] ^= s[3]
        s[2] ^= t
        s[3] = rotl64(s[3], 45)
        return result


def popcount(x):
    count = 0
    while x:
        x &= x - 1
        count += 1
    return count


def avalanche(function, bits, rng, samples):
    flips = array("l", [0] * (bits + 1))
    for _ in range(samples):
        key = rng.next() >> (64 - bits)
        bit = rng.next() % bits
        flips[popcount(function(key) ^ function(key ^ (1 << bit)))] += 1
    return flips


def main():
    samples = 25_000 * (int(sys.argv[1]) if len(sys.argv) > 1 else 10)
    rng = Xoshiro(12345)
    for function, bits in [(fnv1a32, 32), (murmur_mix32, 32), (splitmix64, 64)]:
        flips = avalanche(function, bits, rng, samples)
        mean = sum(n * count for n, count in enumerate(flips)) / samples
        print("%-13s flips %.4f of %d bits" % (function.__name__, mean, bits))
    print("final draw: %016x" % rng.next())


main()
