"""`random` draws the interpreter's own stream, which CPython then carries on."""

import random

from support import call, sweep


def uniform(n):
    total = 0.0
    for _ in range(n):
        total += random.random() + random.uniform(-1, 2.5)
    return total


def integers(low, high):
    return (
        random.randint(low, high),
        random.randrange(low, high),
        random.randrange(low, high, 3),
        random.randrange(high),
    )


def bits(count):
    return random.getrandbits(count), random.getrandbits(64), random.getrandbits(100)


def pick(items):
    random.shuffle(items)
    return random.choice(items), random.sample(items, 2), random.choices(items, k=2)


def distributions(n):
    return [(random.gauss(0, 1), random.expovariate(2), random.normalvariate(1, 0.5)) for _ in range(n)]


def reseed(seed):
    random.seed(seed)
    first = random.random()
    random.seed(seed)
    return first, first == random.random()


def two_streams(a, b):
    return a.random(), b.random(), a.randrange(10), b.gauss(0, 1), random.random()


random.seed(1)
# 700 laps pass the point where the Mersenne state is refilled.
sweep(uniform, [0, 1, 700])
sweep(integers, [0, -5, 1], [1, 2, 1000, 2**32, 2**63 - 1])
sweep(bits, [1, 31, 32, 33, 63, 64, 65, 200, 0, -1])
sweep(pick, [list(range(10)), [1], []])
sweep(distributions, [1, 2])
# An odd number of Gaussian draws leaves one waiting in the generator.
print(random.gauss(0, 1), random.random())
sweep(reseed, [0, -3, 2**40])
own = random.Random(5)
call(two_streams, own, random.Random(5))
call(two_streams, own, own)
print(own.random(), hash(random.getstate()[1]))


class Dice(random.Random):
    def __init__(self, seed, sides):
        super().__init__(seed)
        self.sides, self.rolls = sides, []

    def roll(self):
        self.rolls.append(self.randint(1, self.sides))


def trial(seed):
    stream = random.Random(seed)
    first = stream.gauss(0, 1), stream.choice("abcdef")
    stream.seed(seed * 2)
    return first, stream.gauss(0, 1), stream.sample(range(9), 3)


def new_streams(count):
    streams = [random.Random(seed) for seed in range(count)] + [Dice(count, 6)]
    streams[0].gauss(0, 1)
    streams[-1].roll()
    return streams + streams[:1]


sweep(trial, [0, 7, -7, True, 2**64 + 3, 2.5, "text", (1,)])
for count in 1, 3:
    streams = new_streams(count)
    print([(vars(stream), stream.random()) for stream in streams], streams[0] is streams[-1])
