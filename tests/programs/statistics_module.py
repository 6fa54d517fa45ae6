"""`statistics`, which is compiled from the standard library's source."""

import statistics

from support import call, sweep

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


def fit(xs, ys):
    return statistics.correlation(xs, ys), tuple(statistics.linear_regression(xs, ys))


sweep(centres, SAMPLES)
sweep(exact, SAMPLES)
call(fit, [1.0, 2.0, 4.5], [0.3, 0.1, 9.0])
