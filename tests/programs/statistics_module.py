"""`statistics`, which is compiled from the standard library's source but for its exact moments."""

import random
import statistics
from fractions import Fraction

from support import INF, NAN, call, sweep

SAMPLES = [[0.1, 2.5, -7.0, 1e16, 2.5], [3, 1, 2, 2], []]


def centres(values):
    return (
        statistics.fmean(values),
        statistics.median(values),
        statistics.median_low(values),
        statistics.mode(values),
    )


def exact(values):
    return statistics.mean(values), statistics.stdev(values)


def moments(values):
    return [
        statistics.mean(value for value in values),
        statistics.pvariance(values),
        statistics.pstdev(values),
        statistics.variance(values),
        statistics.stdev(tuple(values)),
    ]


def fit(xs, ys):
    return statistics.correlation(xs, ys), tuple(statistics.linear_regression(xs, ys))


sweep(centres, SAMPLES)
sweep(exact, SAMPLES)
call(fit, [1.0, 2.0, 4.5], [0.3, 0.1, 9.0])
sweep(moments, [[1.5], [True, True], [2, 4, 9], [1, 2.0], [-0.0, -0.0], [5e-324, 0.0], [1e308, -1e308]])
sweep(moments, [[2**52, 1 - 2**52, 7], [2**53 + 1, 0], [2**52 + 1, 2**52 + 2], [Fraction(1, 3), 1], ["a"]])
sweep(lambda values: statistics.mean(values), [[1.0, INF], [NAN, 1.0]])
random.seed(5)
for spread in (0, 3, 40, 200):
    for size in (2, 3, 7) * 8:
        call(moments, [random.uniform(-1, 2) * 2.0 ** random.randint(-spread, spread) for _ in range(size)])
        call(moments, [random.randint(-3, 2 ** min(spread, 50)) for _ in range(size)])


def mean_of_fractions(count):
    return [statistics.mean([Fraction(1, 3), Fraction(top, 7)]) for top in range(count)][-1]


print(mean_of_fractions(40))
