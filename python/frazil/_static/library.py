"""What is known about the standard library. Any other function is unknown, and its arguments escape."""

from __future__ import annotations

import importlib
import inspect
import pkgutil
from functools import cache
from types import ModuleType
from typing import Any

from frazil._static import arrays, calls, functions, words
from frazil._static.frames import Arguments, Failure, Frame
from frazil._static.values import ANY, BOOL, FLOAT, INT, NONE, STR, Library, Plain, Value

# These are imported to see what they hold, which has no effect and takes little time.
_INSPECTED = words(
    "abc argparse array bisect builtins cmath collections copy csv dataclasses enum functools heapq io"
    " itertools json math numbers operator os random re statistics string struct sys tempfile time typing"
    " zlib"
)
# What the others hold depends on the platform, or on what has been imported.
_CLOSED = words("bisect cmath functools heapq itertools math operator random re statistics string")

_NUMPY_OWNERS = ("numpy", "numpy.fft", "numpy.linalg", "numpy.ndarray", "numpy.random")

_RESULTS = [
    (NONE, "builtins.print builtins.object.__init__ random.seed random.shuffle heapq.heapify time.sleep"),
    (BOOL, "builtins.any builtins.all builtins.bool builtins.callable builtins.issubclass math.isclose"),
    (BOOL, "math.isfinite math.isinf math.isnan os.path.exists os.path.isfile os.path.isdir"),
    (
        INT,
        "builtins.hash builtins.id builtins.int builtins.ord math.ceil math.comb math.factorial math.floor",
    ),
    (INT, "math.gcd math.isqrt math.lcm math.perm math.trunc"),
    (INT, "random.getrandbits random.randint random.randrange"),
    (INT, "bisect.bisect bisect.bisect_left bisect.bisect_right enum.auto time.perf_counter_ns zlib.crc32"),
    (
        FLOAT,
        "builtins.float random.random random.uniform random.gauss random.normalvariate random.expovariate",
    ),
    (
        FLOAT,
        "random.betavariate random.gammavariate random.lognormvariate random.paretovariate random.triangular",
    ),
    (
        FLOAT,
        "random.weibullvariate time.monotonic time.perf_counter time.process_time time.time statistics.fmean",
    ),
    (
        STR,
        "builtins.ascii builtins.bin builtins.chr builtins.format builtins.hex builtins.input builtins.oct",
    ),
    (STR, "builtins.repr builtins.str tempfile.mkdtemp os.getcwd os.path.abspath os.path.basename"),
    (STR, "os.path.dirname os.path.join"),
]
_RESULT_OF = {name: result for result, names in _RESULTS for name in names.split()}
_PLAIN_CLASSES = words(
    "argparse.ArgumentParser builtins.bytearray builtins.bytes builtins.complex builtins.range"
    " builtins.slice random.Random tempfile.TemporaryDirectory"
)


@cache
def real(name: str) -> Any:
    """The object of that dotted name, or `None`."""
    owner, _, last = name.rpartition(".")
    if not owner:
        return importlib.import_module(name) if name in _INSPECTED else None
    parent = real(owner)
    return None if parent is None else getattr(parent, last, None)


def public_names(module: str) -> list[str]:
    found = real(module)
    return [] if found is None else getattr(found, "__all__", [name for name in dir(found) if name[0] != "_"])


def attribute(frame: Frame, owner: str, name: str) -> Value:
    dotted = f"{owner}.{name}"
    if dotted in frame.analysis.patched or dotted.count(".") > 4:
        return ANY
    if dotted == "sys.argv":
        return (frame.container(list, STR),)
    if dotted in arrays.CONSTANTS:
        return arrays.CONSTANTS[dotted]
    found = real(dotted)
    if (owner in _CLOSED and not hasattr(real(owner), name)) or numpy_lacks(frame, owner, name):
        raise Failure("attribute", f"module '{owner}' has no attribute '{name}'")
    if type(found) in (bool, int, float, str):
        return (Plain(type(found)),)
    is_data = real(owner) is not None and not callable(found) and not isinstance(found, ModuleType)
    return ANY if is_data else (Library(dotted),)


def numpy_lacks(frame: Frame, owner: str, name: str) -> bool:
    """A program that probes for attributes may be written for several releases."""
    if owner not in _NUMPY_OWNERS or name.startswith("_") or frame.analysis.mentions.probes_attributes:
        return False
    names = _numpy_names(owner)
    return bool(names) and name not in names


@cache
def _numpy_names(owner: str) -> frozenset[str]:
    """Empty if NumPy is not installed."""
    try:
        found = pkgutil.resolve_name(owner)
    except ImportError:
        return frozenset()
    submodules = pkgutil.iter_modules(found.__path__) if isinstance(found, ModuleType) else []
    return frozenset({*dir(found), *(submodule.name for submodule in submodules)})


def call(frame: Frame, name: str, arguments: Arguments) -> Value:
    module = name.partition(".")[0]
    if module == "numpy":
        result = arrays.function(frame, name.removeprefix("numpy."), arguments)
    else:
        if module in ("builtins", "math"):
            _count_arguments(name, arguments)
        result = functions.call(frame, name, arguments)
    if result is not None:
        return result
    if name in _RESULT_OF and "key" not in arguments.keywords:
        return _RESULT_OF[name]
    if name in _PLAIN_CLASSES:
        return (Plain(real(name)),)
    if module == "math" and name not in ("math.frexp", "math.modf", "math.prod", "math.sumprod"):
        return FLOAT
    return calls.call_unknown(frame, arguments)


def _count_arguments(name: str, arguments: Arguments) -> None:
    if arguments.are_counted and not arguments.keywords and (bounds := _argument_bounds(name)):
        (least, most), given = bounds, len(arguments.positional)
        if not least <= given <= most:
            count = (
                f"from {least} to {most} arguments" if least < most else f"{most} argument{'s' * (most != 1)}"
            )
            raise Failure("arguments", f"{name.removeprefix('builtins.')}() takes {count} ({given} given)")


@cache
def _argument_bounds(name: str) -> tuple[int, int] | None:
    try:
        parameters = (
            inspect.signature(real(name)).parameters.values() if inspect.isbuiltin(real(name)) else None
        )
    except ValueError:
        return None
    if parameters is None or any(parameter.kind is parameter.VAR_POSITIONAL for parameter in parameters):
        return None
    positional = [parameter for parameter in parameters if parameter.kind <= parameter.POSITIONAL_OR_KEYWORD]
    return sum(parameter.default is parameter.empty for parameter in positional), len(positional)
