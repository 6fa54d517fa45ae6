"""Loops whose laps draw from a generator of their own, and those that share one."""

import random
from collections import Counter


def walk(seed, steps):
    rng = random.Random(seed)
    position = rng.gauss(0, 1)
    for _ in range(steps):
        position += rng.choice((-1, 1)) * rng.random() + rng.randrange(3)
    return position


def shared_walks(seeds):
    return [walk(seed, 300) for seed in seeds]


class Trial:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.cards = list(range(40))

    def best_card(self):
        for _ in range(10):
            self.rng.shuffle(self.cards)
        self.rng.seed(self.cards[0])
        return max(self.rng.sample(self.cards, 3))


def shared_trials(count):
    best = Counter()
    for seed in range(count):
        best[Trial(seed).best_card()] += 1
    return best


def drawn(rng):
    return sum(rng.random() for _ in range(200))


def with_one_generator(rng, count):
    return [drawn(rng) for _ in range(count)]


def with_older_generators(generators):
    total = 0.0
    for rng in generators:
        total += drawn(rng)
    return total


def with_either_generator(older, count):
    return [drawn(older if seed % 7 == 0 else random.Random(seed)) for seed in range(count)]


def through_a_new_holder(older, count):
    totals = []
    for seed in range(count):
        pair = [random.Random(seed), older]
        totals.append(drawn(pair[seed % 2]))
    return totals


def keeping_the_generators(count):
    kept = []
    for seed in range(count):
        rng = random.Random(seed)
        kept.append((drawn(rng), rng))
    return kept


edges = [0, -1, 2**32 - 1, 2**32, 2**32 + 1, 2**63 - 1, -(2**63), -(2**40) - 5]
print(shared_walks([*range(150), *edges, *range(50)]))
print([walk(seed, 5) for seed in (2**64, 3, 2**200)])
print(shared_trials(200))
older = random.Random(5)
print(with_one_generator(older, 100), with_either_generator(older, 100), through_a_new_holder(older, 100))
generators = [random.Random(seed) for seed in range(50)]
print(with_older_generators(generators * 3), [rng.random() for rng in generators])
print([(total, rng.random()) for total, rng in keeping_the_generators(100)], older.random())
