"""Times `frazil translate`, and translated Fortran under frazil against gfortran -O2 on the original."""

import contextlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import frazil
from measure import run_command, run_frazil

HERE = Path(__file__).resolve().parent
LAPACK = HERE.parent / "build/fortran/lapack"
MINPACK = HERE.parent / "build/fortran/minpack"
REPEATS = 3

SUPPORT = [LAPACK / "BLAS/SRC/lsame.f", LAPACK / "BLAS/SRC/xerbla.f"]
SOURCES = [
    HERE / "fortran/kernels.f90",
    LAPACK / "BLAS/SRC/dgemm.f",
    LAPACK / "BLAS/SRC/dtrsm.f",
    *SUPPORT,
    *sorted(MINPACK.glob("*.f")),
]

# It is translated too, so both sides time the same statements. The first call warms up.
MAIN = """
double precision checksum, start, finish
call time_{kernel}(checksum)
call cpu_time(start)
call time_{kernel}(checksum)
call cpu_time(finish)
print *, finish - start, checksum
end
"""

# Copies of this make a long program.
ROUTINE = """
def relax_{copy}(field: list[float], source: list[float], rate: float, sweeps: int) -> float:
    # Stops early once nothing moves.
    largest = 0.0
    for sweep in range(sweeps):
        largest = 0.0
        for i in range(1, len(field) - 1):
            mean = 0.5 * (field[i - 1] + field[i + 1]) + source[i] / {copy}.5
            change = rate * (mean - field[i])
            field[i] += change
            if abs(change) > largest:
                largest = abs(change)
        if largest < 1e-9:
            break
    total = 0.0
    for value in field:
        total += value * value
    return total + largest

"""


def translate_all(paths: list[Path], target: str) -> tuple[float, int]:
    """The time that it takes, and how many of the files translate."""
    translated, start = 0, time.process_time()
    for path in paths:
        with contextlib.suppress(frazil.TranslationError):
            frazil.translate(path, to=target)
            translated += 1
    return time.process_time() - start, translated


def time_translation(name: str, paths: list[Path], target: str = "python") -> None:
    seconds, translated = min(translate_all(paths, target) for _ in range(REPEATS))
    lines = sum(path.read_bytes().count(b"\n") for path in paths)
    print(f"{name}: {translated} of {len(paths)} files translate, {lines / seconds:,.0f} lines a second")


def time_long_program(folder: Path) -> None:
    python, cpp = folder / "long.py", folder / "long.cpp"
    python.write_text("".join(ROUTINE.format(copy=copy) for copy in range(500)))
    for target in ("cpp", "fortran"):
        time_translation(f"A long Python program to {target}", [python], target)
    cpp.write_text(frazil.translate(python, to="cpp"))
    time_translation("The same in C++", [cpp])


def time_kernel(kernel: str, folder: Path) -> None:
    main, original, translated = folder / "main.f90", folder / kernel, folder / f"{kernel}.py"
    main.write_text(MAIN.format(kernel=kernel))
    subprocess.run(["gfortran", "-O2", "-w", main, *SOURCES, "-o", original], check=True)
    translated.write_text(frazil.translate(main, *SOURCES, to="python"))
    runs = {
        "gfortran": [run_command([str(original)]) for _ in range(REPEATS)],
        "frazil": [run_frazil([str(translated)], str(folder / "cache")) for _ in range(REPEATS)],
    }
    for run in (run for attempts in runs.values() for run in attempts if run.exit_code):
        sys.exit(f"error: {kernel} failed\n{run.stderr}")
    best = {name: min([*map(float, run.stdout.split())] for run in own) for name, own in runs.items()}
    (reference, expected), (seconds, checksum) = best["gfortran"], best["frazil"]
    if abs(checksum - expected) > 1e-9 * abs(expected):
        sys.exit(f"error: {kernel} gives {checksum}, and the original {expected}")
    print(f"{kernel}: gfortran -O2 {reference:.3f} s, frazil {seconds:.3f} s ({seconds / reference:.2f}x)")


def main() -> None:
    time_translation("LAPACK's SRC/d*.f", sorted(LAPACK.glob("SRC/d*.f")))
    time_translation("C++ test programs", sorted(HERE.parent.glob("tests/translation/cpp/*.cpp")))
    for target in ("cpp", "fortran"):
        programs = sorted(HERE.parent.glob("tests/translation/python/*.py"))
        time_translation(f"Python test programs to {target}", programs, target)
    with tempfile.TemporaryDirectory() as folder:
        time_long_program(Path(folder))
        for kernel in sys.argv[1:] or ["dgemm", "dtrsm", "lmdif"]:
            time_kernel(kernel, Path(folder))


if __name__ == "__main__":
    main()
