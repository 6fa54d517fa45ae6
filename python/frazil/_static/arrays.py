"""NumPy's arrays: their element types, and their lengths where those are literals."""

from __future__ import annotations

import ast
import math
from dataclasses import replace
from itertools import zip_longest

from frazil._static import escapes, expressions, library, words
from frazil._static.frames import Arguments, Failure, Frame
from frazil._static.values import (
    ANY,
    FLOAT,
    INT,
    NEVER,
    NONE,
    Array,
    Atom,
    Container,
    Library,
    Method,
    Plain,
    Tuple,
    Value,
    class_name,
    constant,
    known_int,
    literal,
    union,
)

Shape = tuple[int | None, ...]

CONSTANTS = {f"numpy.{name}": FLOAT for name in ("pi", "e", "inf", "nan")} | {"numpy.newaxis": NONE}
_DTYPES = (
    "bool",
    "int8",
    "uint8",
    "int16",
    "uint16",
    "int32",
    "uint32",
    "int64",
    "uint64",
    "float32",
    "float64",
)
_ALIASES = {"int": "int64", "intp": "int64", "float": "float64", "double": "float64", "bool_": "bool"}
_PROMOTED = ("bool", "int64", "float64")
# The operators that never take a number and a string.
_SYMBOLS = {"add": "+", "sub": "-", "truediv": "/", "floordiv": "//", "pow": "**"}
_COMPARISONS = ("lt", "le", "gt", "ge", "eq", "ne")
_REAL_FUNCTIONS = words("sqrt exp log log2 log10 log1p expm1 sin cos tan arcsin arccos arctan sinh cosh tanh")
_REDUCTIONS = words("sum prod min max mean std var any all argmin argmax")
_UNKNOWN_ARRAY = Array(None, None)


def dtype_of(value: Value) -> str | None:
    name = (
        value[0].name.partition(".")[2]
        if len(value) == 1 and isinstance(value[0], Library)
        else literal(value)
    )
    name = _ALIASES.get(str(name), str(name))
    return name if name in _DTYPES else None


def size(frame: Frame, length: int | None) -> Value:
    return INT if length is None or frame.analysis.reshapes_in_place else constant(length)


def _mismatch(frame: Frame, message: str) -> Value:
    if frame.analysis.reshapes_in_place:
        return ANY
    raise Failure("shapes", message)


def _spell(shape: Shape) -> str:
    return (
        f"({','.join('?' if length is None else str(length) for length in shape)}{',' * (len(shape) == 1)})"
    )


def _as_array(atom: Atom) -> Array | None:
    if isinstance(atom, Plain) and atom.cls in (bool, int, float):
        return Array(_ALIASES.get(atom.cls.__name__, "bool"), ())
    return atom if isinstance(atom, Array) else None


def _broadcast(left: Shape, right: Shape) -> Shape | None:
    lengths = []
    for first, second in zip_longest(reversed(left), reversed(right), fillvalue=1):
        known = {length for length in (first, second) if length not in (None, 1)}
        if len(known) > 1:
            return None
        lengths.append(known.pop() if known else 1 if first == second == 1 else None)
    return tuple(reversed(lengths))


def _promoted(left: Atom, first: Array, right: Atom, second: Array) -> str | None:
    if first.dtype in _PROMOTED and second.dtype in _PROMOTED:
        return max(first.dtype, second.dtype, key=_PROMOTED.index)
    # Python's own numbers take the other operand's type, if it is of their kind.
    for plain, other in ((left, second.dtype), (right, first.dtype)):
        if isinstance(plain, Plain) and other:
            return other if plain.cls is not float or other.startswith("float") else "float64"
    return first.dtype if first.dtype == second.dtype else None


def binary(frame: Frame, name: str, left: Atom, right: Atom, in_place: bool) -> Value:
    first, second = _as_array(left), _as_array(right)
    has_text = any(isinstance(atom, Plain) and atom.cls is str for atom in (left, right))
    if has_text and name in _SYMBOLS and (known := first or second) and known.dtype:
        names = f"'{class_name(left)}' and '{class_name(right)}'"
        raise Failure("operands", f"unsupported operand type(s) for {_SYMBOLS[name]}: {names}")
    if first is None or second is None:
        escapes.escape(frame, (left, right))
        return (left,) if in_place and first and first.shape else ANY
    dtype = "bool" if name in _COMPARISONS else _promoted(left, first, right, second)
    dtype = "float64" if name == "truediv" and dtype and not dtype.startswith("float") else dtype
    if first.shape is None or second.shape is None:
        return (left,) if in_place and first.shape else (Array(dtype, None),)
    if name == "matmul":
        return _product(frame, dtype, first.shape, second.shape)
    shape, spelled = _broadcast(first.shape, second.shape), f"{_spell(first.shape)} {_spell(second.shape)}"
    if shape is None:
        return _mismatch(frame, f"operands could not be broadcast together with shapes {spelled}")
    if in_place and first.shape:
        if not _fits(shape, first.shape) or len(shape) > len(first.shape):
            broadcast = f"doesn't match the broadcast shape {_spell(shape)}"
            return _mismatch(
                frame, f"non-broadcastable output operand with shape {_spell(first.shape)} {broadcast}"
            )
        return (left,)
    return (Array(dtype, shape, "F" if first.order == second.order == "F" else "C"),)


def _fits(source: Shape, target: Shape) -> bool:
    pairs = zip_longest(reversed(source), reversed(target), fillvalue=1)
    return all(given in (None, 1, wanted) or wanted is None for given, wanted in pairs)


def _product(frame: Frame, dtype: str | None, left: Shape, right: Shape) -> Value:
    if not (1 <= len(left) <= 2 and 1 <= len(right) <= 2):
        return (Array(dtype, None),)
    if None not in (left[-1], right[0]) and left[-1] != right[0]:
        return _mismatch(
            frame, f"shapes {_spell(left)} and {_spell(right)} are not aligned: {left[-1]} != {right[0]}"
        )
    return (Array(dtype, (*left[:-1], *right[1:])),)


def rows(array: Array) -> Value:
    return (replace(array, shape=array.shape[1:]),) if array.shape and array.dtype else ANY


def item(frame: Frame, array: Array, node: ast.expr, index: Value) -> Value:
    if not array.shape or array.dtype is None:
        return ANY
    if isinstance(node, ast.Tuple) and len(index) == 1 and isinstance(index[0], Tuple):
        parts = list(zip(node.elts, index[0].fields, strict=False))
    else:
        parts = [(node, index)]
    if not all(value for _, value in parts):
        return NEVER
    left, is_last_dense = list(array.shape), True
    lengths: list[int | None] = []
    for part, value in parts:
        is_integer = all(map(_is_integer, value))
        if value == NONE:
            lengths.append(1)
        elif not is_integer and not isinstance(part, ast.Slice):
            return (Array(array.dtype, None),)
        elif not left:
            given = sum(value != NONE for _, value in parts)
            counts = f"array is {len(array.shape)}-dimensional, but {given} were indexed"
            return _mismatch(frame, f"too many indices for array: {counts}")
        else:
            length = left.pop(0)
            lengths += [_sliced(frame, part, length)] if isinstance(part, ast.Slice) else []
            is_last_dense = bool(left) or (isinstance(part, ast.Slice) and part.step is None)
    shape = (*lengths, *left)
    return (
        Array(array.dtype, shape, "C" if not shape or (is_last_dense and array.order == "C") else "strided"),
    )


def _is_integer(atom: Atom) -> bool:
    if isinstance(atom, Array):
        return atom.shape == () and "int" in (atom.dtype or "")
    return isinstance(atom, Plain) and atom.cls is int


def _sliced(frame: Frame, node: ast.Slice, length: int | None) -> int | None:
    parts = (node.lower, node.upper, node.step)
    bounds = [known_int(expressions.evaluate(frame, part)) if part else None for part in parts]
    if (
        length is None
        or bounds[2] == 0
        or any(part and bound is None for part, bound in zip(parts, bounds, strict=True))
    ):
        return None
    return len(range(length)[slice(*bounds)])


def store(frame: Frame, array: Array, node: ast.expr, index: Value, value: Value) -> None:
    def assign(target: Atom, source: Atom) -> Value:
        if isinstance(target, Array) and isinstance(source, Array) and target.shape and source.shape:
            shapes = f"from shape {_spell(source.shape)} into shape {_spell(target.shape)}"
            return (
                NEVER
                if _fits(source.shape, target.shape)
                else _mismatch(frame, f"could not broadcast input array {shapes}")
            )
        return NEVER

    escapes.escape(frame, NEVER if array.dtype else value)
    frame.each(assign, item(frame, array, node, index), value)


def attribute(frame: Frame, array: Array, name: str) -> Value:
    shape = array.shape
    match name:
        case "shape" if shape is not None:
            return (Tuple(tuple(size(frame, length) for length in shape)),)
        case "size":
            return size(frame, _count(shape))
        case "ndim":
            return size(frame, None if shape is None else len(shape))
        case "T":
            order = (
                array.order if len(shape or ()) < 2 else {"C": "F", "F": "C"}.get(array.order, array.order)
            )
            return (Array(array.dtype, shape and shape[::-1], order),)
    if shape and library.numpy_lacks(frame, "numpy.ndarray", name):
        raise Failure("attribute", f"'numpy.ndarray' object has no attribute '{name}'")
    if name == "resize":
        frame.analysis.switch_on(frame.analysis, "reshapes_in_place")
    is_modelled = name in _REDUCTIONS or name in ("astype", "copy", "dot", "reshape", "ravel", "flatten")
    return (Method(name, array),) if is_modelled else ANY


def method(frame: Frame, array: Array, name: str, arguments: Arguments) -> Value | None:
    first = arguments.get(0)
    if not arguments.are_counted or arguments.keywords.keys() - {"axis"}:
        return None
    if name in _REDUCTIONS and len(arguments.positional) < 2:
        return _reduced(array, name, arguments.get(0, "axis"))
    match name:
        case "astype":
            return (Array(dtype_of(first), array.shape),)
        case "copy":
            return (Array(array.dtype, array.shape),)
        case "ravel" | "flatten":
            return (Array(array.dtype, (_count(array.shape),)),)
        case "dot":
            return frame.each(lambda other: _dot(frame, array, other), first)
        case "reshape":
            lengths = first if len(arguments.positional) == 1 else (Tuple(tuple(arguments.positional)),)
            return _reshaped(frame, array, _shape_from(lengths))
    return None


def _dot(frame: Frame, left: Array, right: Atom) -> Value:
    return (
        binary(frame, "matmul", left, right, False)
        if isinstance(right, Array) and left.shape and right.shape
        else ANY
    )


def _count(shape: Shape | None) -> int | None:
    return None if shape is None or None in shape else math.prod(length or 0 for length in shape)


def _reshaped(frame: Frame, array: Array, shape: Shape | None) -> Value:
    count = _count(array.shape)
    given = _count(shape and tuple(length for length in shape if length != -1))
    if shape and count is not None and given:
        if count % given if -1 in shape else count != given:
            return _mismatch(frame, f"cannot reshape array of size {count} into shape {_spell(shape)}")
        return (Array(array.dtype, tuple(count // given if length == -1 else length for length in shape)),)
    return (Array(array.dtype, shape and tuple(None if length == -1 else length for length in shape)),)


def _reduced(array: Array, name: str, axis: Value) -> Value:
    dtype, position = array.dtype, known_int(axis)
    if dtype is None:
        return ANY
    if name in ("any", "all", "argmin", "argmax"):
        dtype = "int64" if name.startswith("arg") else "bool"
    elif name not in ("min", "max") and not dtype.startswith("float"):
        dtype = "float64" if name not in ("sum", "prod") else "uint64" if dtype.startswith("u") else "int64"
    if axis in (NEVER, NONE):
        return (Array(dtype, ()),)
    if not array.shape or position is None:
        return (Array(dtype, None),)
    kept = (length for index, length in enumerate(array.shape) if index != position % len(array.shape))
    return (Array(dtype, tuple(kept)),)


def _shape_from(value: Value) -> Shape | None:
    match value:
        case [Tuple(fields)]:
            return tuple(map(known_int, fields))
    return (known_int(value),) if value and all(map(_is_integer, value)) else None


def function(frame: Frame, name: str, arguments: Arguments) -> Value | None:
    first, keywords = arguments.get(0), arguments.keywords
    if not arguments.are_counted or keywords.keys() - {"dtype", "axis"}:
        return None
    if not all(arguments.positional):
        return NEVER
    count = len(arguments.positional)
    if (made := _created(frame, name, arguments)) is not None:
        return (made,)
    if name in _REDUCTIONS or name in ("copy", "dot", "reshape", "ravel"):
        rest = Arguments(arguments.positional[1:], keywords)
        return frame.each(
            lambda atom: (method(frame, atom, name, rest) if isinstance(atom, Array) else None) or ANY, first
        )
    if keywords:
        return None
    if name in ("minimum", "maximum", "add", "subtract", "multiply", "matmul") and count == 2:
        pairs = [
            union((_as_array(atom) or _UNKNOWN_ARRAY,) for atom in value) for value in arguments.positional
        ]
        if all(isinstance(atom, Array | Plain) for atom in (*first, *arguments.get(1))):
            return frame.each(lambda left, right: binary(frame, name, left, right, False), *pairs)
    if (name in _REAL_FUNCTIONS or name in ("abs", "floor", "ceil")) and count == 1:
        return frame.each(lambda atom: _elementwise(name, _as_array(atom)), first)
    return None


def _elementwise(name: str, array: Array | None) -> Value:
    if array is None or array.dtype is None:
        return ANY
    is_kept = array.dtype.startswith("float") or name == "abs"
    return (Array(array.dtype if is_kept else "float64" if array.dtype == "int64" else None, array.shape),)


def _created(frame: Frame, name: str, arguments: Arguments) -> Array | None:
    first, count = arguments.get(0), len(arguments.positional)

    def dtype(index: int, default: str | None) -> str | None:
        given = arguments.get(index, "dtype")
        return dtype_of(given) if given else default

    match name:
        case "zeros" | "ones" | "empty" if count < 3 and _shape_from(first) != ():
            return Array(dtype(1, "float64"), _shape_from(first))
        case "full" if _shape_from(first) != ():
            return Array(dtype(2, _common(arguments.get(1)).dtype), _shape_from(first))
        case "zeros_like" | "ones_like" | "empty_like" if count == 1 and len(first) == 1:
            model = first[0] if isinstance(first[0], Array) and first[0].shape else _UNKNOWN_ARRAY
            return Array(dtype(1, model.dtype), model.shape)
        case "eye" | "identity" if count == 1:
            return Array(dtype(3, "float64"), (known_int(first),) * 2)
        case "linspace" if count == 3 and all(_common(value).shape == () for value in arguments.positional):
            return Array(dtype(5, "float64"), (known_int(arguments.get(2)),))
        case "arange":
            bounds = [bound for value in arguments.positional if (bound := known_int(value)) is not None]
            length = len(range(*bounds)) if 0 < len(bounds) == count < 4 and bounds[2:] != [0] else None
            return Array(dtype(3, _common(union(arguments.positional)).dtype), (length,))
        case "array" | "asarray" if count:
            model = _common(first)
            written = frame.here.args[0] if isinstance(frame.here, ast.Call) and frame.here.args else None
            return Array(dtype(1, model.dtype), _written_shape(written, model.shape) if model.shape else None)
    return None


def _common(value: Value, depth: int = 0) -> Array:
    """What `np.array` makes of any of these."""
    arrays = []
    for atom in value if depth < 4 else ANY:
        if isinstance(atom, Tuple) or (isinstance(atom, Container) and atom.base in (list, tuple)):
            inner = _common(union(atom.fields) if isinstance(atom, Tuple) else atom.items.value, depth + 1)
            arrays.append(
                Array(inner.dtype, None if inner.shape is None else (None,) * (len(inner.shape) + 1))
            )
        else:
            arrays.append(_as_array(atom) or _UNKNOWN_ARRAY)
    dtypes, shapes = {array.dtype for array in arrays}, {array.shape for array in arrays}
    is_promotable = bool(dtypes) and dtypes <= set(_PROMOTED)
    dtype = (
        max(map(str, dtypes), key=_PROMOTED.index)
        if is_promotable
        else dtypes.pop()
        if len(dtypes) == 1
        else None
    )
    return Array(dtype, shapes.pop() if len(shapes) == 1 else None)


def _written_shape(node: ast.expr | None, shape: Shape) -> Shape:
    """The lengths of a display are plain to see."""
    if (
        shape
        and isinstance(node, ast.List | ast.Tuple)
        and node.elts
        and not any(isinstance(part, ast.Starred) for part in node.elts)
    ):
        return (len(node.elts), *_written_shape(node.elts[0], shape[1:]))
    return shape
