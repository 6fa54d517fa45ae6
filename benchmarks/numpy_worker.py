"""Takes one measurement for the `numpy` suite, in a process of its own, and prints it as JSON.

    python numpy_worker.py MEASUREMENT RUNNER SCALE [PROGRAM]

The runner is `numpy` (no decorator), `numba`, `frazil`, or for the small kernels `c`.
"""

import contextlib
import ctypes
import importlib
import io
import itertools
import json
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from time import perf_counter
from types import FunctionType, ModuleType
from typing import Any

KERNELS = Path(__file__).resolve().parent.parent / "programs" / "kernels"
# Setting errno would keep `sqrt` from vectorizing, which would flatter frazil.
C_FLAGS = ["-O3", "-march=native", "-ffp-contract=off", "-fno-math-errno", "-shared", "-fPIC"]
# The best of so many runs counts, or of those that fill this time: one slow spell can cover a few short runs.
WARM_RUNS = 3
WARM_SECONDS = 1.5
TRIVIAL_CALLS = 200_000
GROWTH_STEPS = 5000

Function = Callable[..., Any]


def load(path: Path) -> ModuleType:
    sys.path.insert(0, str(path.parent))
    return importlib.import_module(path.stem)


def decorator(runner: str, is_cached: bool = False) -> Callable[[Function], Function]:
    if runner == "numpy":
        return lambda function: function
    module = importlib.import_module(runner)
    decorate: Callable[[Function], Function] = (
        module.njit(cache=is_cached) if runner == "numba" else module.jit
    )
    return decorate


def seconds(function: Function, *arguments: object) -> float:
    start = perf_counter()
    function(*arguments)
    return perf_counter() - start


def warm_runs() -> Iterator[int]:
    end = perf_counter() + WARM_SECONDS
    return itertools.takewhile(lambda run: run < WARM_RUNS or perf_counter() < end, itertools.count())


def program(runner: str, scale: int, path: str) -> dict[str, object]:
    """The time to the first result, at the smallest scale, and then the time spent in the kernels."""
    module, spent = load(Path(path)), [0.0]

    def timed(kernel: Function) -> Function:
        def call(*arguments: object) -> object:
            start = perf_counter()
            result = kernel(*arguments)
            spent[0] += perf_counter() - start
            return result

        return call

    def run(size: int) -> tuple[float, str]:
        spent[0] = 0.0
        with contextlib.redirect_stdout(io.StringIO()) as output:
            main(size)
        return spent[0], output.getvalue()

    start = perf_counter()
    decorate = decorator(runner)
    for name in module.KERNELS:
        setattr(module, name, decorate(getattr(module, name)))
    # Only `main` sees the timers, so that the kernels call each other directly.
    timers = {name: timed(getattr(module, name)) for name in module.KERNELS}
    main = FunctionType(module.main.__code__, vars(module) | timers)
    run(1)
    first = perf_counter() - start
    warm, output = min(run(scale) for _ in warm_runs())
    return {"first": first, "warm": warm, "output": output}


def in_c(name: str, library: ctypes.CDLL) -> Function:
    def call(*arguments: Any) -> None:
        words = [
            (value,) if isinstance(value, int) else (value.ctypes.data, *value.shape) for value in arguments
        ]
        library[name](*(ctypes.c_long(word) for group in words for word in group))

    return call


def kernels(runner: str, scale: int) -> dict[str, object]:
    """Each small kernel's time, and a checksum of its arrays."""
    module, results = load(KERNELS / "kernels.py"), dict[str, object]()
    with tempfile.TemporaryDirectory() as scratch:
        library = Path(scratch, "kernels.so")
        if runner == "c":
            subprocess.run(["cc", *C_FLAGS, "-o", library, KERNELS / "kernels.c", "-lm"], check=True)
        for name, arguments in module.arguments(scale).items():
            kernel = (
                in_c(name, ctypes.CDLL(str(library)))
                if runner == "c"
                else decorator(runner)(getattr(module, name))
            )
            kernel(*arguments)
            checksum = [zlib.crc32(array) for array in arguments[:-1]]
            best = min(seconds(kernel, *arguments) for _ in warm_runs())
            results[name] = {"warm": best, "checksum": checksum}
    return results


def call(runner: str, scale: int) -> dict[str, object]:
    """The time to import the runner and make a first call, and then that of one call."""
    module = load(KERNELS / "kernels.py")
    vector, start = module.np.zeros(3), perf_counter()
    trivial = decorator(runner, is_cached=True)(module.trivial)
    trivial(vector)
    first = perf_counter() - start

    def repeat() -> None:
        for _ in range(TRIVIAL_CALLS):
            trivial(vector)

    return {"first": first, "call": min(seconds(repeat) for _ in warm_runs()) / TRIVIAL_CALLS}


def growth(runner: str, scale: int) -> dict[str, object]:
    grow = decorator(runner)(load(KERNELS / "kernels.py").grow)
    short, long = (
        min(seconds(grow, GROWTH_STEPS * factor) for _ in range(1 + WARM_RUNS)) for factor in (1, 10)
    )
    return {"short": short, "long": long}


if __name__ == "__main__":
    measurements: dict[str, Function] = {
        "program": program,
        "kernels": kernels,
        "call": call,
        "growth": growth,
    }
    print(json.dumps(measurements[sys.argv[1]](sys.argv[2], int(sys.argv[3]), *sys.argv[4:])))
