"""The functions of NumPy that are no single operation in a target."""
# ruff: noqa: F821

import math

import numpy as np


def np_arange(start, finish, step):
    length = max(0, math.ceil((finish - start) / step))
    values = np.full(length, start + 0 * step)
    for i in range(length):
        values[i] = start + i * ((start + step) - start)
    return values


def np_linspace(start, stop, num=50, endpoint=True):
    values = np.full(num, float(start))
    for i in range(1, num):
        values[i] = i * ((stop - start) / (num - int(endpoint))) + start
    if endpoint and num > 1:
        values[num - 1] = stop
    return values


def np_eye(n):
    matrix = np.zeros((n, n))
    for i in range(n):
        matrix[i, i] = 1
    return matrix


def np_identity(n):
    return np.eye(n)


def np_indices(lengths):
    grid = np.empty((len(lengths), *lengths), np.int64)
    for position in np.ndindex(lengths):
        for axis in range(len(lengths)):
            grid[(axis, *position)] = position[axis]
    return grid


def np_rows(rows):
    first = np.asarray(rows[0])
    array = np.empty((len(rows), *first.shape), first.dtype)
    for i in range(len(rows)):
        array[i] = np.asarray(rows[i])
    return array


def np_tolist(array):
    return [row.tolist() for row in array]


def np_joined(head, tail):
    array = np.empty((len(head) + len(tail), *head.shape[1:]), head.dtype)
    array[: len(head)] = head
    array[len(head) :] = tail
    return array


def np_joined_columns(left, right):
    width = left.shape[1]
    array = np.empty((len(left), width + right.shape[1], *left.shape[2:]), left.dtype)
    array[:, :width] = left
    array[:, width:] = right
    return array


def np_take(array, indices):
    taken = np.empty((*indices.shape, *array.shape[1:]), array.dtype)
    for position in np.ndindex(indices.shape):
        taken[position] = array[indices[position]]
    return taken


def np_put(array, indices, values):
    for i in range(len(indices)):
        if values.ndim == array.ndim:
            array[indices[i]] = values[min(i, len(values) - 1)]
        else:
            array[indices[i]] = values


def np_compress(array, mask):
    chosen = np.empty((np.count_nonzero(mask), *array.shape[mask.ndim :]), array.dtype)
    filled = 0
    for position in np.ndindex(mask.shape):
        if mask[position]:
            chosen[filled] = array[position]
            filled += 1
    return chosen


def np_place(array, mask, values):
    used = 0
    for position in np.ndindex(mask.shape):
        if mask[position]:
            if values.ndim + mask.ndim > array.ndim:
                array[position] = values[min(used, len(values) - 1)]
                used += 1
            else:
                array[position] = values


def np_flatnonzero(array):
    return np.arange(array.size)[array.ravel() != 0]


def np_argmin(array):
    if array.ndim == 2:
        best = np.empty(len(array), np.int64)
        for i in range(len(array)):
            best[i] = np.argmin(array[i])
        return best
    else:
        best = 0
        for i in range(len(array)):
            if array[i] != array[i]:
                return i
            if array[i] < array[best]:
                best = i
        return best


def np_argmax(array):
    if array.ndim == 2:
        best = np.empty(len(array), np.int64)
        for i in range(len(array)):
            best[i] = np.argmax(array[i])
        return best
    else:
        best = 0
        for i in range(len(array)):
            if array[i] != array[i]:
                return i
            if array[i] > array[best]:
                best = i
        return best


def np_cumsum(array):
    sums = array.ravel() * np.int64(1) if _is_whole(array) else array.flatten()
    for i in range(1, len(sums)):
        sums[i] += sums[i - 1]
    return sums


def np_diff(array):
    return array[..., 1:] - array[..., :-1]


def np_sign(array):
    return np.where(array > 0, 1, np.where(array < 0, -1, array))


def np_searchsorted(array, wanted):
    if wanted.ndim == 1:
        return np.array([np.searchsorted(array, item) for item in wanted])
    else:
        low = 0
        high = len(array)
        while low < high:
            middle = (low + high) // 2
            if array[middle] < wanted:
                low = middle + 1
            else:
                high = middle
        return low


def np_bincount(array):
    counts = np.zeros(array.max() + 1, np.int64)
    for item in array:
        counts[item] += 1
    return counts


def np_argsort(array):
    return np.array(sorted_order(array, False))


def np_sort(array):
    return array[np.argsort(array)]


def np_cross(a, b):
    return np.array([a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]])


def np_outer(a, b):
    return a[:, None] * b[None, :]


def np_trace(matrix):
    return sum(matrix[i, i] for i in range(min(matrix.shape)))


def np_array_equal(a, b):
    return a.shape == b.shape and np.all(a == b)


def np_allclose(a, b):
    return np.all(np.abs(a - b) <= 1e-8 + 1e-5 * np.abs(b))


def matmul(a, b):
    product = np.zeros((*a.shape[:-1], *b.shape[1:]), a.dtype)
    if a.ndim == 1:
        for k in range(len(b)):
            product += a[k] * b[k]
    elif b.ndim == 1:
        for i in range(len(a)):
            for k in range(len(b)):
                product[i] += a[i, k] * b[k]
    else:
        for i in range(len(a)):
            for k in range(len(b)):
                for j in range(b.shape[1]):
                    product[i, j] += a[i, k] * b[k, j]
    return product
