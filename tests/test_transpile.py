"""`frazil.transpile` stands in for a function."""

import math
import subprocess
import sys

import frazil
import numpy as np
import pytest

both_targets = pytest.mark.parametrize("target", ["fortran", "cpp"])
OFFSET = 0.5


@pytest.fixture(autouse=True)
def own_cache(cache_dir, monkeypatch):
    monkeypatch.setenv("FRAZIL_CACHE_DIR", str(cache_dir))


@pytest.mark.parametrize("target", [pytest.param("fortran", marks=pytest.mark.quick), "cpp"])
def test_stacked_decorators_work_on_views_in_place(target):
    @frazil.transpile(target)
    @frazil.vectorize("i", 4)
    def accumulate(total: frazil.ndarray[1, float], part: frazil.ndarray[1, float]) -> None:
        # omp parallel for
        for i in range(total.size):
            total[i] += part[i]

    assert "omp parallel" in accumulate.source
    grid = np.zeros((11, 2))
    assert accumulate(grid[:, 1], part=np.arange(11.0)[::-1]) is None
    assert grid.tolist() == [[0, 10 - i] for i in range(11)]
    with pytest.raises(TypeError, match=r"takes `part` as ndarray\[1, float64\], not ndarray\[1, int64\]"):
        accumulate(grid[:, 1], np.arange(11))
    accumulate(grid[:, 0], grid[:, 1])
    assert grid[0].tolist() == [10, 10]
    if target == "fortran":
        with pytest.raises(ValueError, match="writes to `total`, which overlaps `part`"):
            accumulate(grid[1:, 0], grid[:-1, 0])


def shifted(x):
    return math.sqrt(x) + OFFSET


@both_targets
def test_types_come_from_the_call_and_results_come_back(target):
    def summarize(matrix, seen, doubles=True):
        seen.append(matrix.shape[0])
        return matrix * 2 if doubles else matrix, shifted(matrix[0, 1]), doubles

    matrix, seen = np.arange(6.0).reshape(3, 2).T, [7]
    doubled, corner, flag = frazil.transpile(target)(summarize)(matrix, seen)
    assert (doubled.tolist(), corner, flag, seen) == ((2 * matrix).tolist(), shifted(2), True, [7, 2])


def test_a_cpp_exception_becomes_a_python_one():
    @frazil.transpile("cpp")
    def checked(n: int) -> int:
        if n < 0:
            raise ValueError("negative")
        return n // 2

    assert checked(7) == 3
    with pytest.raises(ValueError, match="negative"):
        checked(-1)


def test_the_source_file_is_written_once_and_then_belongs_to_the_user(tmp_path):
    def bump(n: int) -> int:
        return n + 1

    path = tmp_path / "bump.f90"
    assert frazil.transpile("fortran", source=path)(bump)(1) == 2
    path.write_text(path.read_text().replace("n + 1", "n + 40"))
    assert frazil.transpile("fortran", source=path)(bump)(1) == 41
    path.write_text(path.read_text().replace("n + 40", "n +"))
    with pytest.raises(frazil.TranslationError, match=r"bump\.f90:\d+"):
        frazil.transpile("fortran", source=path)(bump)


@pytest.mark.quick
@pytest.mark.parametrize(("target", "package"), [("fortran", "gfortran"), ("cpp", r"g\+\+")])
def test_a_missing_compiler_is_named_by_its_package(target, package, monkeypatch, tmp_path):
    def one() -> int:
        return 1

    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(FileNotFoundError, match=f"apt install {package}"):
        frazil.transpile(target)(one)


@pytest.mark.quick
def test_a_refusal_points_into_the_user_s_file():
    def numbers(n: int):
        yield n

    with pytest.raises(frazil.TranslationError) as raised:
        frazil.transpile("cpp")(numbers)
    assert raised.value.errors[0][1:] == (__file__, numbers.__code__.co_firstlineno + 1)


@pytest.mark.quick
def test_importing_frazil_loads_none_of_this():
    code = "import sys, frazil; print([m for m in sys.modules if m in ('numpy', 'frazil._live')])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
