"""Helpers for Fortran's arrays, strings and intrinsics. An output gets those it uses."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray


def _flat(array: NDArray[Any]) -> NDArray[Any]:
    """The elements in column order, sharing the array's memory."""
    if array.ndim == 1:
        return array
    flat = array.T.reshape(-1)
    if flat.size > 0 and not np.may_share_memory(flat, array):
        raise ValueError("this array must lie in column order: use np.asfortranarray")
    return flat


def _shaped(array: NDArray[Any], *leading: int) -> NDArray[Any]:
    """The same memory with these leading extents. The last slab may be incomplete, as in Fortran."""
    if array.shape[:-1] == leading:
        return array
    flat = _flat(array)
    extents = [max(extent, 1) for extent in leading]
    steps = np.cumprod([1, *extents])
    shape = (*extents, -(-flat.size // steps[-1]))
    return np.lib.stride_tricks.as_strided(flat, shape, steps * flat.strides[0])


def _matrix(array: NDArray[Any], rows: int) -> NDArray[Any]:
    """The same memory as columns of this length."""
    if array.ndim == 2 and array.shape[0] == rows:
        return array
    if rows > 0 and array.size % rows == 0:
        return _flat(array).reshape(-1, rows).T
    return _shaped(array, rows)


def _from(matrix: NDArray[Any], row: int, column: int) -> NDArray[Any]:
    """The matrix's memory from this element on."""
    return _flat(matrix)[row + column * matrix.shape[0] :]


def _from_element(array: NDArray[Any], *index: int) -> NDArray[Any]:
    """The array's memory from this element on."""
    return _flat(array)[np.dot(index, np.cumprod([1, *array.shape[:-1]])) :]


def _section(first: int, last: int, step: int) -> slice:
    """From `first` through `last`, where a negative bound does not count from the end."""
    if (last - first) * step < 0:
        return slice(0, 0)
    stop = last + (1 if step > 0 else -1)
    return slice(first, stop if stop >= 0 else None, step)


def _copies(value: object, shape: int | tuple[int, ...]) -> NDArray[np.object_]:
    """An array with its own copy of the value in each element."""
    array = np.empty(shape, dtype=object, order="F")
    for index in np.ndindex(array.shape):
        array[index] = copy.deepcopy(value)
    return array


def _each(function: Callable[..., Any], *arrays: Any) -> NDArray[Any]:
    """Applies an elemental function."""
    together = np.broadcast(*arrays)
    values = [function(*elements) for elements in together]
    has_text = bool(values) and isinstance(values[0], str)
    return np.array(values, dtype=object if has_text else None).reshape(together.shape)


def _locate(find: Callable[..., Any], array: NDArray[Any], mask: Any = True) -> NDArray[Any]:
    """The subscripts of the first extreme element under the mask, or zeros if there is none."""
    candidates = np.flatnonzero(np.broadcast_to(mask, array.shape).T)
    if candidates.size == 0:
        return np.zeros(array.ndim, dtype=int)
    position = candidates[find(array.ravel("F")[candidates])]
    return np.array(np.unravel_index(position, array.shape, order="F")) + 1


def _complex(real: Any, imaginary: Any) -> Any:
    return real + 1j * imaginary


def _quotients(a: Any, b: Any) -> Any:
    """Integer quotients, rounded toward zero."""
    return (a - np.fmod(a, b)) // b


def _rounded(x: Any) -> Any:
    """The nearest whole number, with halves rounded away from zero."""
    whole = np.trunc(x)
    return whole + np.copysign(abs(x - whole) >= 0.5, x).astype(whole.dtype)


def _spacing(x: Any) -> Any:
    gap = np.spacing(abs(x))
    return np.maximum(gap, np.finfo(gap.dtype).tiny)


def _power(base: int, exponent: int) -> int:
    """An integer power, which a negative exponent rounds toward zero."""
    return int(base**exponent)


def _square(x: Any) -> Any:
    return x * x


def _raised(x: Any, exponent: int) -> Any:
    """A power by repeated squaring, as gfortran computes it."""
    bits = abs(exponent)
    result = x if bits % 2 else type(x)(1)
    while bits := bits >> 1:
        x = x * x
        if bits % 2:
            result = result * x
    return 1 / result if exponent < 0 else result


def _sign(a: int, b: int) -> int:
    return abs(a) if b >= 0 else -abs(a)


def _shift(value: int, places: int, bits: int) -> int:
    """Shifts left, or right if `places` is negative, bringing in zeros."""
    pattern = value % (1 << bits)
    pattern = (pattern << places) % (1 << bits) if places >= 0 else pattern >> -places
    return pattern - (1 << bits) if pattern >> (bits - 1) else pattern


def _fit(text: str, length: int) -> str:
    """The text, cut or padded with blanks."""
    return text[:length].ljust(length)


def _splice(text: str, start: int, part: str) -> str:
    return text[:start] + part + text[start + len(part) :]


def _adjust_left(text: str) -> str:
    return text.lstrip(" ").ljust(len(text))


def _adjust_right(text: str) -> str:
    return text.rstrip(" ").rjust(len(text))


def _scan(text: str, characters: str, is_among: bool, back: bool | None) -> int:
    """The position of the first or last character that is, or is not, among these; or else 0."""
    found = [at for at, character in enumerate(text, 1) if (character in characters) == is_among]
    return found[-1 if back else 0] if found else 0
