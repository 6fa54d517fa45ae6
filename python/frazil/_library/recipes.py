"""NumPy's functions in terms of those of its operations that are native.

A recipe never runs in CPython. It changes nothing but arrays of its own making, so any exit from it goes back
to before the call, and NumPy's own function is called there from then on. It therefore needs to be right only
where nothing warns, raises or leaves. The compiler's table of recipes says what types each is given.
"""

from __future__ import annotations

from .intrinsics import leave, np

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def leave_at_negative_zero(vector: Any) -> None:
    """Which of two equal zeros NumPy picks depends on the order of its comparisons."""
    for item in vector:
        if item == 0 and np.copysign(1.0, item) < 0:
            leave()


def in_order(array: Any) -> Any:
    """NumPy finds the ranks of a longer array sooner, since it does not sort all of it."""
    if not 0 < array.size <= 1024:
        leave()
    ordered = np.sort(array.flatten())
    if ordered[-1] != ordered[-1]:
        leave()
    return ordered


def numpy_median(a: Any) -> Any:
    return (in_order(a)[(a.size - 1) // 2 : a.size // 2 + 1] / 1).mean()


def numpy_quantile(a: Any, q: Any) -> Any:
    if not 0 <= q <= 1:
        leave()
    ordered, position = in_order(a), (a.size - 1) * q
    rank = int(position)
    below, above, share = ordered[rank], ordered[min(rank + 1, a.size - 1)], position - rank
    if below == 0 or above == 0:
        leave_at_negative_zero(ordered)
    gap = above - below
    return below + gap * share if share < 0.5 else above - gap * (1 - share)


def numpy_percentile(a: Any, q: Any) -> Any:
    return numpy_quantile(a, q / 100)


def numpy_ptp(a: Any) -> Any:
    return np.subtract(a.max(), a.min())


def numpy_average(a: Any, *, weights: Any) -> Any:
    total_weight = weights.sum()
    if len(weights) != len(a) or total_weight == 0:
        leave()
    return (a * weights).sum() / total_weight


def numpy_trapezoid(y: Any, x: Any = None, dx: Any = 1.0) -> Any:
    if x is None:
        return (dx * (y[1:] + y[:-1]) / 2).sum()
    return ((x[1:] - x[:-1]) * (y[1:] + y[:-1]) / 2).sum()


def numpy_nansum(a: Any) -> Any:
    return np.where(a == a, a, 0).sum()


def numpy_nanmean(a: Any) -> Any:
    count = np.count_nonzero(a == a)
    if not count:
        leave()
    return numpy_nansum(a) / count


def checked_extreme(extreme: Any, vector: Any) -> Any:
    """An infinite one may have stood in for a NaN."""
    if np.isinf(extreme):
        leave()
    if extreme == 0:
        leave_at_negative_zero(vector)
    return extreme


def numpy_nanmin(a: Any) -> Any:
    return checked_extreme(np.where(a == a, a, 1e999).min(), a)


def numpy_nanmax(a: Any) -> Any:
    return checked_extreme(np.where(a == a, a, -1e999).max(), a)


def numpy_norm(x: Any) -> Any:
    dense = x.copy()
    return np.sqrt(dense @ dense)


def numpy_trace(a: Any) -> Any:
    diagonal = np.empty(min(a.shape[0], a.shape[1]), a.dtype)
    for i in range(len(diagonal)):
        diagonal[i] = a[i, i]
    return diagonal.sum()


def numpy_polyval(p: Any, x: Any) -> Any:
    if not len(p):
        leave()
    value = np.float64(0)
    for coefficient in p:
        value = value * x + coefficient
    return value


def numpy_digitize(x: Any, bins: Any) -> Any:
    if len(bins) < 2 or not (bins[:-1] < bins[1:]).all():
        leave()
    return np.searchsorted(bins, x, side="right")


def numpy_array_equal(a1: Any, a2: Any) -> bool:
    return a1.shape == a2.shape and bool((a1 == a2).all())


def numpy_isclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8) -> Any:
    if not (np.isfinite(rtol) and np.isfinite(atol)):
        leave()
    is_near = abs(a - b) <= atol + rtol * abs(b)
    return np.isfinite(b) & is_near | (a == b)


def numpy_allclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8) -> bool:
    return bool(numpy_isclose(a, b, rtol, atol).all())


def numpy_round(a: Any, decimals: int) -> Any:
    # These powers of ten are exact.
    if not 0 <= decimals <= 22:
        leave()
    scale = 10.0**decimals
    return np.rint(np.multiply(a, scale)) / scale


def numpy_linspace(start: Any, stop: Any, num: int = 50, endpoint: bool = True) -> Any:
    if num < 2:
        leave()
    first, last = np.float64(start), np.float64(stop)
    step = (last - first) / (num - 1 if endpoint else num)
    if step == 0:
        leave()
    points = np.empty(num)
    for i in range(num):
        points[i] = i * step + first
    if endpoint:
        points[-1] = last
    return points


def numpy_cumprod(a: Any) -> Any:
    products = a.copy()
    for i in range(1, len(a)):
        products[i] = products[i - 1] * a[i]
    return products


def numpy_bincount(x: Any, /, weights: Any = None, minlength: int = 0) -> Any:
    if x.min() < 0 or minlength < 0:
        leave()
    length = max(int(x.max()) + 1, minlength)
    if weights is None:
        counts = np.zeros(length, np.int64)
        for label in x:
            counts[label] += 1
        return counts
    if len(weights) != len(x):
        leave()
    sums = np.zeros(length)
    for i in range(len(x)):
        sums[x[i]] += weights[i]
    return sums


def numpy_unique(ar: Any) -> Any:
    ordered = np.sort(ar)
    is_first = np.ones(len(ar), bool)
    is_first[1:] = ordered[1:] != ordered[:-1]
    return ordered[is_first]


def numpy_diag(v: Any) -> Any:
    matrix = np.zeros((len(v), len(v)), v.dtype)
    for i in range(len(v)):
        matrix[i, i] = v[i]
    return matrix


def fill_rolled(rolled: Any, array: Any, shift: int) -> None:
    """Along the first axis."""
    moved = shift % len(array)
    stay = len(array) - moved
    rolled[:moved] = array[stay:]
    rolled[moved:] = array[:stay]


def numpy_roll(a: Any, shift: int) -> Any:
    rolled = np.empty(len(a), a.dtype)
    fill_rolled(rolled, a, int(shift))
    return rolled


def numpy_roll_matrix(a: Any, shift: int, axis: int) -> Any:
    # It leaves unless the matrix is in C order, as the result then is too.
    a.ravel()
    rolled = np.empty(a.shape, a.dtype)
    if axis in (0, -2):
        fill_rolled(rolled, a, int(shift))
    elif axis in (1, -1):
        fill_rolled(rolled.T, a.T, int(shift))
    else:
        leave()
    return rolled


def numpy_repeat(a: Any, repeats: int) -> Any:
    if repeats < 0:
        leave()
    repeated, filled = np.empty(len(a) * int(repeats), a.dtype), 0
    for item in a:
        for _ in range(repeats):
            repeated[filled] = item
            filled += 1
    return repeated


def numpy_delete(arr: Any, obj: int) -> Any:
    if not -len(arr) <= obj < len(arr):
        leave()
    position, rest = int(obj) % len(arr), np.empty(len(arr) - 1, arr.dtype)
    rest[:position] = arr[:position]
    rest[position:] = arr[position + 1 :]
    return rest


def numpy_take(a: Any, indices: Any) -> Any:
    return a[indices]


def numpy_flipud(m: Any) -> Any:
    return m[::-1]


def numpy_fliplr(m: Any) -> Any:
    return m[:, ::-1]
