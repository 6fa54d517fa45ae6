"""BLAS, MINPACK and LAPACK against their gfortran builds.

These take minutes, so they run only with FRAZIL_TEST_ALL=1, after `scripts/fetch-fortran`.
"""

import ctypes
import inspect
import os
import re
import warnings

import frazil
import numpy as np
import pytest
from harness import ROOT
from translating import assert_translation_agrees, build, execute, load

LAPACK = ROOT / "build/fortran/lapack"
MINPACK = ROOT / "build/fortran/minpack"
BLAS = sorted(path for path in (LAPACK / "BLAS/SRC").glob("*.f*") if re.match("d|z|i[dz]", path.name))
SUPPORT = [LAPACK / "BLAS/SRC/lsame.f", LAPACK / "BLAS/SRC/xerbla.f"]

pytestmark = pytest.mark.skipif(
    not (os.environ.get("FRAZIL_TEST_ALL") and BLAS),
    reason="needs FRAZIL_TEST_ALL=1 and scripts/fetch-fortran",
)

C_TYPES = {"int": ctypes.c_int, "float": ctypes.c_double}
LEADING = 9


@pytest.fixture(scope="module", params=["original", "parallelized"])
def blas(request, tmp_path_factory):
    folder, sources = tmp_path_factory.mktemp("blas"), BLAS + SUPPORT
    if request.param == "parallelized":
        (folder / "blas.f90").write_text(frazil.translate(*sources, to="fortran", flags=["--parallelize"]))
        sources = [folder / "blas.f90"]
    library = ctypes.CDLL(str(build(sources, folder / "blas.so", "-shared", "-fPIC", "-fopenmp")))
    python = frazil.translate(*BLAS, *SUPPORT, to="python")
    return library, load(python, folder), python


def random_argument(routine, name, hint, random):
    """A valid value, told from the argument's name."""
    if hint is str:
        transposes = {"zherk": "NC", "zher2k": "NC", "zsyrk": "NT", "zsyr2k": "NT"}.get(routine, "NTC")
        letter = random.choice(list({"side": "LR", "uplo": "UL", "diag": "UN"}.get(name, transposes)))
        return str(letter).lower() if random.random() < 0.3 else str(letter)
    if hint is int:
        if name.startswith("inc"):
            return int(random.choice([1, 1, 2, -1, -2]))
        return LEADING if name.startswith("ld") else int(random.integers(0, 4 if name[0] == "k" else 8))
    if hint in (float, complex):
        value = random.normal() + (1j * random.normal() if hint is complex else 0)
        return hint(random.choice([0, 1, value, value, value]))
    dtype = np.dtype(re.search(r"numpy\.(float\d+|complex\d+)", str(hint))[1])
    parts = random.uniform(0.5, 1.5, (2, LEADING**2)) * random.choice([-1, 1], (2, LEADING**2))
    array = (parts[0] + 1j * parts[1] if dtype.kind == "c" else parts[0]).astype(dtype)
    if name == "dparam":
        array[0] = random.integers(-2, 2)
    return array


class Complex(ctypes.Structure):
    _fields_ = [("real", ctypes.c_double), ("imag", ctypes.c_double)]


@pytest.mark.parametrize("routine", [path.stem for path in BLAS])
def test_blas(blas, routine):
    library, module, python = blas
    function, original = getattr(module, routine), getattr(library, routine + "_")
    signature = inspect.signature(function)
    returned = re.findall(
        r"\n    return (.*)", re.split(r"\n\n\n", python.partition(f"def {routine}(")[2])[0]
    )
    names = returned[0].split(", ") if returned else []
    original.restype = (C_TYPES | {"complex": Complex}).get(
        getattr(signature.return_annotation, "__name__", "")
    )
    random = np.random.default_rng(1)
    for _ in range(60):
        given = {
            name: random_argument(routine, name, it.annotation, random)
            for name, it in signature.parameters.items()
        }
        if routine == "drotmg":
            given["dd1"] = abs(given["dd1"])
        cells = {
            name: np.array(
                value.encode() if isinstance(value, str) else value,
                np.int32 if isinstance(value, int) else None,
            )
            for name, value in given.items()
        }
        lengths = [ctypes.c_size_t(1) for value in given.values() if isinstance(value, str)]
        value = original(*[ctypes.c_void_p(cell.ctypes.data) for cell in cells.values()], *lengths)
        results = function(**given)
        expected = [cells[name] if name in cells else complex(value.real, value.imag) for name in names]
        np.testing.assert_allclose(
            np.ravel([] if results is None else results), expected, rtol=1e-12, atol=1e-12
        )
        for name, array in given.items():
            if isinstance(array, np.ndarray):
                np.testing.assert_allclose(array, cells[name], rtol=1e-12, atol=1e-12)


# MINPACK's own drivers, with the files of standard problems that they read.
DRIVERS = [
    ("file15", "file21"),
    ("file16", "file21"),
    ("file17", "file22"),
    ("file18", "file22"),
    ("file19", "file22"),
    ("file20", "file23"),
]


@pytest.mark.parametrize(("driver", "problems"), DRIVERS)
def test_minpack(tmp_path, driver, problems):
    source = tmp_path / "driver.f"
    # One driver counts on a local array keeping its values between calls, without saying so.
    source.write_text(
        re.sub(r".*TEMP\(65,40\)\n", r"\g<0>      SAVE TEMP\n", (MINPACK / "ex" / driver).read_text())
    )
    routines = sorted(MINPACK.glob("*.f"))
    assert len(routines) == 23
    assert_translation_agrees([source, *routines], tmp_path, stdin=(MINPACK / "ex" / problems).read_text())


@pytest.mark.parametrize(("driver", "problems"), DRIVERS[:3])
def test_parallelized_minpack(tmp_path, monkeypatch, driver, problems):
    # A sum on one thread keeps its last digits, and a wrong `private` clause still shows.
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    routines, modern = sorted(MINPACK.glob("*.f")), tmp_path / "modern.f90"
    modern.write_text(frazil.translate(*routines, to="fortran", flags=["--parallelize"]))
    assert modern.read_text().count("!$omp parallel do") > 50
    (source := tmp_path / "driver.f").write_text((MINPACK / "ex" / driver).read_text())
    old, new = (
        execute(
            build([source, *library], tmp_path / "driver", "-fopenmp"),
            folder=tmp_path,
            stdin=(MINPACK / "ex" / problems).read_text(),
        ).stdout
        for library in (routines, [modern])
    )
    assert new == old != ""


def test_share_of_lapack():
    paths, failures = sorted(LAPACK.glob("SRC/d*.f")), []
    for path in paths:
        try:
            with warnings.catch_warnings(action="error"):
                compile(frazil.translate(path, to="python"), path.name, "exec")
        except frazil.TranslationError as error:
            failures.append(str(error))
    print(*failures, f"{len(paths) - len(failures)} of {len(paths)} files translate", sep="\n")
    assert len(failures) <= 0.05 * len(paths)
