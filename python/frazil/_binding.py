"""Calls a translated function through a wrapper with a C interface.

A number crosses by its address, and an array as Fortran's C descriptor, which C++ gets too. Its axes are
reversed, as they are in the translation. A list crosses as an array, and comes back as another.
"""

import ctypes
import re
import sys
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from frazil._translate import TranslationError


class Kind(NamedTuple):
    cpp: str
    fortran: str
    # The type in ISO_Fortran_binding.h: a class of types, plus 256 times the kind.
    code: int


KINDS = {
    "bool": Kind("bool", "logical(1)", 2 + 256),
    "float32": Kind("float", "real(4)", 3 + 4 * 256),
    "float64": Kind("double", "real(8)", 3 + 8 * 256),
    "complex64": Kind("std::complex<float>", "complex(4)", 4 + 4 * 256),
    "complex128": Kind("std::complex<double>", "complex(8)", 4 + 8 * 256),
    **{
        f"int{8 * size}": Kind(f"std::int{8 * size}_t", f"integer({size})", 1 + size * 256)
        for size in (1, 2, 4, 8)
    },
    **{f"uint{8 * size}": Kind(f"std::uint{8 * size}_t", "", 0) for size in (1, 2, 4, 8)},
}
EXCEPTIONS = {
    "invalid_argument": ValueError,
    "out_of_range": IndexError,
    "logic_error": AssertionError,
    "exception": RuntimeError,
}


class Value(NamedTuple):
    dtype: str
    rank: int
    is_list: bool

    @staticmethod
    def parse(annotation: str) -> "Value | None":
        match = re.fullmatch(r"ndarray\[(\d+), (\w+)\]|(list)\[(\w+)\]|(\w+)", annotation)
        name = match and (match[2] or match[4] or match[5])
        dtype = {"int": "int64", "float": "float64", "complex": "complex128"}.get(name or "", name)
        if match is None or dtype not in KINDS:
            return None
        return Value(dtype, int(match[1] or bool(match[3])), bool(match[3]))


class Export(NamedTuple):
    name: str
    parameters: list[tuple[str, str]]
    results: list[str]
    # The positions of the parameters that it changes in place.
    changed: list[int]

    def check(self, is_fortran: bool) -> None:
        for annotation in [*(annotation for _, annotation in self.parameters), *self.results]:
            value = Value.parse(annotation)
            is_foreign = value and (
                not KINDS[value.dtype].fortran or (value.dtype == "bool" and value.rank > 0)
            )
            if value is None or (is_fortran and is_foreign):
                reason = (
                    f"`{self.name}` takes or returns `{annotation}`, which cannot cross to compiled code: "
                    "use numbers, or arrays and lists of them (for Fortran, not unsigned or boolean ones)"
                )
                raise TranslationError([(reason, None, None)])

    def inputs(self) -> list[Value]:
        return [value for _, annotation in self.parameters if (value := Value.parse(annotation))]

    def outputs(self) -> list[Value]:
        """The results, and then the lists among the parameters, which the function may have changed."""
        results = [value for annotation in self.results if (value := Value.parse(annotation))]
        return results + [value for value in self.inputs() if value.is_list]


def annotation_of(value: object) -> str:
    if isinstance(value, np.ndarray):
        return f"ndarray[{value.ndim}, {value.dtype.name}]"
    if isinstance(value, list):
        return f"list[{np.asarray(value).dtype.name}]"
    return "None" if value is None else type(value).__name__


def fortran_wrapper(export: Export, module: str) -> str:
    def declare(value: Value, attributes: str, name: str, is_foreign: bool = True) -> str:
        base = KINDS[value.dtype].fortran if is_foreign or value.dtype != "bool" else "logical"
        return f"{base}{attributes} :: {name}" + (f"({', '.join(':' * value.rank)})" if value.rank else "")

    declarations, before, after, arguments, returned = [], [], [], [], []
    for index, value in enumerate(export.inputs()):
        declarations.append(declare(value, "", f"in{index}"))
        arguments.append(f"in{index}")
        if value.is_list or value.dtype == "bool":
            declarations.append(declare(value, ", allocatable", f"copy{index}", is_foreign=False))
            before.append(f"copy{index} = in{index}")
            arguments[-1] = f"copy{index}"
            returned += [f"copy{index}"] * value.is_list
    results = [f"result{index}" for index in range(len(export.results))]
    for index, (value, name) in enumerate(zip(export.outputs(), results + returned, strict=True)):
        allocatable = ", allocatable" * bool(value.rank)
        declarations.append(declare(value, f"{allocatable}, intent(out)", f"out{index}"))
        declarations += [declare(value, allocatable, name, is_foreign=False)] * (name in results)
        after.append(f"call move_alloc({name}, out{index})" if value.rank else f"out{index} = {name}")
    if len(results) == 1:
        call = f"result0 = translated({', '.join(arguments)})"
    else:
        call = f"call translated({', '.join(arguments + results)})"
    dummies = [f"in{index}" for index in range(len(arguments))] + [
        f"out{index}" for index in range(len(after))
    ]
    lines = [
        f"integer function frazil_entry({', '.join(['message', *dummies])}) bind(c)",
        f"use {module}, only: translated => {export.name}",
        "use, intrinsic :: iso_fortran_env, only: output_unit",
        "character :: message(*)",
        *declarations,
        *before,
        call,
        *after,
        "flush (output_unit)",
        "frazil_entry = 0",
        "end function",
    ]
    return "\n".join(lines) + "\n"


CPP_PRELUDE = """
#include <complex>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <stdexcept>
#include <tuple>
#include <vector>
namespace frazil {
struct Descriptor {
    void* data;
    std::int64_t item_size, header;
    struct { std::int64_t lower, length, stride; } axes[15];
};
template <class Array>
Array view(const Descriptor& from, int rank) {
    Array array;
    array.data = static_cast<decltype(array.data)>(from.data);
    for (int axis = 0; axis < rank; ++axis) {
        array.shape[axis] = from.axes[rank - 1 - axis].length;
        array.strides[axis] = from.axes[rank - 1 - axis].stride / from.item_size;
    }
    return array;
}
template <class T, class Items>
void give(const Items& items, std::int64_t count, Descriptor& to) {
    T* data = static_cast<T*>(to.data = std::malloc(count * sizeof(T) + 1));
    for (std::int64_t i = 0; i < count; ++i) data[i] = items[i];
    to.axes[0].length = count;
}
template <class T, class Array>
void give(const Array& array, Descriptor& to) {
    give<T>(array.copy().data, array.size(), to);
    for (std::size_t axis = 0; axis < array.shape.size(); ++axis) {
        to.axes[axis].length = array.shape.rbegin()[axis];
    }
}
}
"""


def cpp_wrapper(export: Export, module: str) -> str:
    def parameter(value: Value, name: str) -> str:
        return f"{'frazil::Descriptor' if value.rank else KINDS[value.dtype].cpp}& {name}"

    parameters, lines, returned = ["char* message"], [], []
    for index, value in enumerate(export.inputs()):
        element, given = KINDS[value.dtype].cpp, f"in{index}"
        parameters.append(parameter(value, given))
        if value.is_list:
            first = f"static_cast<{element}*>({given}.data)"
            given = f"std::vector<{element}>({first}, {first} + {given}.axes[0].length)"
            returned.append(f"argument{index}")
        elif value.rank:
            given = f"frazil::view<py::Array<{element}, {value.rank}>>({given}, {value.rank})"
        lines.append(f"auto argument{index} = {given};")
    call = f"::{export.name}({', '.join(f'argument{index}' for index in range(len(lines)))});"
    results = [f"result{index}" for index in range(len(export.results))]
    lines.append({0: "", 1: "auto result0 = "}.get(len(results), f"auto [{', '.join(results)}] = ") + call)
    for index, (value, name) in enumerate(zip(export.outputs(), results + returned, strict=True)):
        parameters.append(parameter(value, f"out{index}"))
        count = f"{name}.size(), " * value.is_list
        give = f"frazil::give<{KINDS[value.dtype].cpp}>({name}, {count}out{index});"
        lines.append(give if value.rank else f"out{index} = {name};")
    handlers = [
        f'catch (const std::{name}& e) {{ std::snprintf(message, 512, "%s", e.what()); return {code}; }}'
        for code, name in enumerate(EXCEPTIONS, start=1)
    ]
    head = f'extern "C" int frazil_entry({", ".join(parameters)}) try {{'
    return "\n".join([CPP_PRELUDE, head, *lines, "std::cout.flush();", "return 0;", "}", *handlers, ""])


class Descriptor(ctypes.Structure):
    """gfortran's `CFI_cdesc_t`. Each axis has a lower bound, a length, and a stride in bytes."""

    _fields_ = (
        ("data", ctypes.c_void_p),
        ("item_size", ctypes.c_size_t),
        ("version", ctypes.c_int),
        ("rank", ctypes.c_int8),
        ("attribute", ctypes.c_int8),
        ("type", ctypes.c_int16),
        ("axes", ctypes.c_ssize_t * 3 * 15),
    )
    ALLOCATABLE, OTHER = 1, 2

    @classmethod
    def of(cls, value: Value, array: Any = None) -> "Descriptor":
        """Describes an array, or else makes room for one that the callee allocates."""
        data, attribute = (None, cls.ALLOCATABLE) if array is None else (array.ctypes.data, cls.OTHER)
        descriptor = cls(
            data, np.dtype(value.dtype).itemsize, 1, value.rank, attribute, KINDS[value.dtype].code
        )
        for axis in range(0 if array is None else value.rank):
            descriptor.axes[axis][:] = (0, array.shape[-1 - axis], array.strides[-1 - axis])
        return descriptor

    def take(self, value: Value) -> Any:
        """Moves what the callee allocated into a new array."""
        array = np.empty([max(axis[1], 0) for axis in self.axes[: value.rank]][::-1], value.dtype)
        ctypes.memmove(array.ctypes.data, self.data, array.nbytes)
        ctypes.CDLL(None).free(ctypes.c_void_p(self.data))
        return array.tolist() if value.is_list else array


class Variant:
    """A compiled function, for one set of parameter types."""

    def __init__(self, name: str, export: Export, library: Path, is_fortran: bool) -> None:
        self.name = name
        self._is_fortran = is_fortran
        self.export = export
        # The types of the arguments for which this variant has been chosen.
        self.argument_types: list[list[str]] = []
        self._inputs, self._outputs = export.inputs(), export.outputs()
        self._entry = ctypes.CDLL(str(library)).frazil_entry

    def call(self, arguments: dict[str, Any]) -> Any:
        names = [
            name if name in arguments else name.removesuffix("_in") for name, _ in self.export.parameters
        ]
        self._check_apart(names, [arguments[name] for name in names])
        arrays = [
            self._as_array(name, arguments[name], value)
            for name, value in zip(names, self._inputs, strict=True)
        ]
        inputs = [
            Descriptor.of(value, array) if value.rank else array
            for value, array in zip(self._inputs, arrays, strict=True)
        ]
        outputs = [
            Descriptor.of(value) if value.rank else np.zeros((), value.dtype) for value in self._outputs
        ]
        message = ctypes.create_string_buffer(512)
        sys.stdout.flush()
        addresses = [ctypes.byref(it) if isinstance(it, Descriptor) else it.ctypes for it in inputs + outputs]
        if failure := self._entry(message, *addresses):
            raise list(EXCEPTIONS.values())[failure - 1](message.value.decode(errors="replace"))

        results = [
            it.take(value) if isinstance(it, Descriptor) else it.item()
            for value, it in zip(self._outputs, outputs, strict=True)
        ]
        for name, value, array in reversed(list(zip(names, self._inputs, arrays, strict=True))):
            if value.is_list and (items := results.pop()) != array.tolist():
                arguments[name][:] = items
            elif (
                value.rank
                and not value.is_list
                and array is not arguments[name]
                and array.tobytes() != arguments[name].tobytes()
            ):
                raise ValueError(f"{self.name}() writes to `{name}`, which is read-only or not aligned")
        return tuple(results) if len(results) > 1 else next(iter(results), None)

    def _check_apart(self, names: list[str], values: list[Any]) -> None:
        """Fortran assumes that arguments do not overlap. A list is copied, so C++ would not see it either."""
        for changed in self.export.changed:
            target = values[changed]
            for position, other in enumerate(values):
                if isinstance(target, np.ndarray) and isinstance(other, np.ndarray):
                    overlaps = position != changed and self._is_fortran and np.shares_memory(target, other)
                else:
                    overlaps = position != changed and target is other
                if overlaps:
                    raise ValueError(
                        f"{self.name}() writes to `{names[changed]}`, which overlaps `{names[position]}`: "
                        "pass a copy for one of them"
                    )

    def _as_array(self, name: str, argument: Any, value: Value) -> Any:
        if value.rank and not value.is_list:
            if isinstance(argument, np.ndarray) and (argument.dtype, argument.ndim) == (
                value.dtype,
                value.rank,
            ):
                is_usable = argument.flags.writeable and all(
                    stride % argument.itemsize == 0 for stride in argument.strides
                )
                return argument if is_usable else argument.copy()
        else:
            given = np.asarray(argument)
            if given.ndim == value.rank and (
                given.size == 0 or np.can_cast(given.dtype, value.dtype, "same_kind")
            ):
                return np.array(argument, value.dtype)
        wanted = dict(self.export.parameters).get(name, value.dtype)
        raise TypeError(f"{self.name}() takes `{name}` as {wanted}, not {annotation_of(argument)}")
