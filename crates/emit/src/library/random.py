"""`random` and `np.random`, with the streams that they have in Python.

Each has a Mersenne Twister: 624 words, a position, and whether a normal deviate is in store.
"""
# ruff: noqa: F821

import math

import numpy as np

twisters: list[int] = []
spare_normals: list[float] = []
has_twisters: bool = False


def random_start(base, seed):
    global twisters, spare_normals, has_twisters
    if not has_twisters:
        twisters = [0] * 1252
        spare_normals = [0.0, 0.0]
        has_twisters = True
    twisters[base] = seed & 0xFFFFFFFF
    for i in range(1, 624):
        previous = twisters[base + i - 1]
        twisters[base + i] = (1812433253 * (previous ^ (previous >> 30)) + i) & 0xFFFFFFFF
    twisters[base + 624] = 625
    twisters[base + 625] = 0


def random_word(base):
    if not has_twisters or twisters[base + 624] == 0:
        random_start(base, int(_clock() * 1e6))
    if twisters[base + 624] > 624:
        for i in range(624):
            word = (twisters[base + i] & 0x80000000) | (twisters[base + (i + 1) % 624] & 0x7FFFFFFF)
            twisters[base + i] = twisters[base + (i + 397) % 624] ^ (word >> 1) ^ ((word & 1) * 0x9908B0DF)
        twisters[base + 624] = 1
    word = twisters[base + twisters[base + 624] - 1]
    twisters[base + 624] += 1
    word ^= word >> 11
    word ^= (word << 7) & 0x9D2C5680
    word ^= (word << 15) & 0xEFC60000
    return word ^ (word >> 18)


def random_fraction(base):
    high = random_word(base) >> 5
    low = random_word(base) >> 6
    return (high * 67108864 + low) / 9007199254740992.0


def random_seed(seed: int):
    random_start(0, 19650218)
    key = [abs(seed) & 0xFFFFFFFF, abs(seed) >> 32]
    length = 2 if key[1] > 0 else 1
    i = 1
    for lap in range(1247):
        mixed = twisters[i - 1] ^ (twisters[i - 1] >> 30)
        if lap < 624:
            twisters[i] = ((twisters[i] ^ (mixed * 1664525)) + key[lap % length] + lap % length) & 0xFFFFFFFF
        else:
            twisters[i] = ((twisters[i] ^ (mixed * 1566083941)) - i) & 0xFFFFFFFF
        i += 1
        if i == 624:
            twisters[0] = twisters[623]
            i = 1
    twisters[0] = 0x80000000


def random_random():
    return random_fraction(0)


def random_uniform(a, b):
    return a + (b - a) * random_fraction(0)


def random_expovariate(lambd):
    return -math.log(1.0 - random_fraction(0)) / lambd


def random_gauss(mu=0.0, sigma=1.0):
    if has_twisters and twisters[625] == 1:
        twisters[625] = 0
        return mu + spare_normals[0] * sigma
    angle = random_fraction(0) * math.tau
    radius = math.sqrt(-2.0 * math.log(1.0 - random_fraction(0)))
    spare_normals[0] = math.sin(angle) * radius
    twisters[625] = 1
    return mu + math.cos(angle) * radius * sigma


def random_getrandbits(bits):
    if bits <= 32:
        return random_word(0) >> (32 - bits)
    low = random_word(0)
    return low | (random_word(0) >> (64 - bits) << 32)


def random_below(limit):
    if limit <= 0:
        raise ValueError("there is nothing to choose from")
    bits = 0
    while limit >> bits > 0:
        bits += 1
    while True:
        draw = random_getrandbits(bits)
        if draw < limit:
            return draw


def random_randrange(start, finish=None):
    if finish is None:
        return random_below(start)
    else:
        return start + random_below(finish - start)


def random_randint(a, b):
    return a + random_below(b - a + 1)


def random_choice(items):
    return items[random_below(len(items))]


def random_shuffle(items):
    for i in range(len(items) - 1, 0, -1):
        j = random_below(i + 1)
        items[i], items[j] = items[j], items[i]


def np_random_seed(seed):
    random_start(626, seed)


def np_random_uniform(low, high):
    return low + (high - low) * random_fraction(626)


def np_random_normal(mean, deviation):
    if has_twisters and twisters[1251] == 1:
        twisters[1251] = 0
        return mean + deviation * spare_normals[1]
    while True:
        x = 2.0 * random_fraction(626) - 1.0
        y = 2.0 * random_fraction(626) - 1.0
        square = x * x + y * y
        if 0.0 < square < 1.0:
            factor = math.sqrt(-2.0 * math.log(square) / square)
            spare_normals[1] = factor * x
            twisters[1251] = 1
            return mean + deviation * (factor * y)


def np_random_uniforms(low, high, length):
    draws = np.empty(length)
    for i in range(length):
        draws[i] = np_random_uniform(low, high)
    return draws


def np_random_normals(mean, deviation, length):
    draws = np.empty(length)
    for i in range(length):
        draws[i] = np_random_normal(mean, deviation)
    return draws
