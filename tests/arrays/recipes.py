"""NumPy's functions that have recipes, on data that those handle and on data that they leave."""

import warnings

import numpy as np


def statistics(v, a, k):
    middles = np.median(v), np.median(a), np.median(k), np.percentile(v, 37), np.quantile(a, 0.9), np.ptp(k)
    sums = (
        np.average(v, weights=v * v),
        np.trapezoid(v),
        np.trapezoid(v, v * v),
        np.trace(a),
        np.polyval(v, 0.3),
    )
    return middles, sums, np.nansum(v), np.nanmean(v), np.nanmin(v), np.nanmax(v), np.linalg.norm(a[:, 1])


def comparisons(v, a, k):
    bins = np.linspace(-1, 1, 5)
    return np.digitize(v[0], bins), np.array_equal(a, a.T), np.isclose(v, 0.5, 0.3), np.allclose(a, a + 1e-9)


def new_arrays(v, a, k):
    moved = (
        np.roll(v, 3),
        np.roll(a, -1, axis=1),
        np.repeat(k, 2),
        np.delete(v, -2),
        np.take(v, k),
        np.diag(k),
    )
    counted = np.bincount(k), np.bincount(k, v[:5], minlength=9), np.unique(k)
    return moved, counted, np.cumprod(v), np.round(v, 2), round(v[1], 3), np.fliplr(a), np.flipud(v)


def algebra(v, a, k):
    square = a @ a.T
    return (
        np.linalg.solve(a, v[:3]),
        np.linalg.solve(a, square),
        np.linalg.inv(a),
        np.linalg.det(a),
        np.linalg.cholesky(square),
    )


def exactly(value):
    if isinstance(value, tuple):
        return [exactly(part) for part in value]
    return type(value).__name__, np.asarray(value).dtype.name, np.asarray(value).tolist()


def main(with_hard_cases):
    rng = np.random.default_rng(1)
    v, a, k = rng.normal(size=12), rng.normal(size=(3, 3)), np.array([4, 0, 4, 7, 1])
    cases = [(v, a, k), (v[::-1].copy(), a * 3, k[::-1].copy())]
    if with_hard_cases:
        holed, zeros = np.where(v > 0.5, np.nan, v), np.where(v > 0, 0.0, -0.0)
        cases += [
            (holed, a, k),
            (zeros, a * 0, k),
            (v * 1e200, a * 1e200, k),
            (v[:0], a, -k),
            (holed * np.nan, a, k),
        ]
    for case in cases:
        for function in (statistics, comparisons, new_arrays, algebra):
            with warnings.catch_warnings(record=True, action="always") as caught:
                try:
                    print(exactly(function(*case)))
                except (ValueError, IndexError, ZeroDivisionError, np.linalg.LinAlgError) as error:
                    print(repr(error))
            print([(str(warning.message), warning.filename, warning.lineno) for warning in caught])
