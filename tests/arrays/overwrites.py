"""Long stores that call for a warning at their far end. The output must be CPython's."""

import warnings

import numpy as np


def divide(out, x):
    out[:] = 1 / x + x


def divide_by_own_sum(out, x):
    out[:] = out.sum() / x


def divide_by_first(out, x):
    first = out[0]
    out[:] = first / x


def divide_in_step(out, x):
    out[:] = out / x


for function in (divide, divide_by_own_sum, divide_by_first, divide_in_step):
    for errors, action in [("warn", "always"), ("warn", "error"), ("raise", "always")]:
        for last in (1.0, 0.0):
            out, x = np.full(9000, 3.0), np.append(np.full(8999, 7.0), last)
            with warnings.catch_warnings(record=True) as caught, np.errstate(divide=errors):
                warnings.simplefilter(action)
                try:
                    function(out, x)
                except (FloatingPointError, RuntimeWarning) as error:
                    print(repr(error))
            print(out[[0, -1]], [str(warning.message) for warning in caught])
