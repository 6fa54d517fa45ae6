"""Python as C++ and as Fortran: it compiles without a warning, and prints what Python prints."""

import io
import os
import re
import sys
import textwrap
import tokenize
from pathlib import Path

import frazil
import pytest
from harness import PROGRAMS
from translating import SAMPLES, execute

COMPILERS = {
    "cpp": ["g++", "-std=c++17", "program.cpp"],
    "fortran": ["gfortran", "-std=f2008", "-fcheck=bounds", "program.f90"],
}
both_targets = pytest.mark.parametrize("target", COMPILERS)
sweep = pytest.mark.skipif(not os.environ.get("FRAZIL_TEST_ALL"), reason="FRAZIL_TEST_ALL is not set")

FEATURES = sorted((SAMPLES / "python").glob("*.py"))
NUMPY_PROGRAMS = sorted((PROGRAMS / "numpy").glob("*.py"))
OTHER_PROGRAMS = [
    *NUMPY_PROGRAMS,
    *sorted((SAMPLES / "kernels").glob("*.py")),
    *(
        PROGRAMS / "plain" / f"{name}.py"
        for name in ["binary_trees", "ising", "mandelbrot", "prime_gaps", "rna_folding"]
    ),
    *(PROGRAMS / "recursion" / f"{name}.py" for name in ["fact", "fib"]),
]


def program_text(path: Path) -> str:
    """A program whose data comes from NumPy's newer generator keeps its kernels, and gets a driver."""
    driver = SAMPLES / "python/drivers" / path.name
    text = path.read_text()
    return text.partition("\ndef main(")[0] + "\n" + driver.read_text() if driver.exists() else text


def run_translation(code: str, target: str, folder: Path):
    command = COMPILERS[target]
    (folder / command[-1]).write_text(code)
    built = execute(
        *command, "-Wall", "-Wextra", "-O0", "-ffp-contract=off", "-fopenmp", "-o", "program", folder=folder
    )
    assert (built.exit_code, built.stderr) == (0, "")
    return execute(folder / "program", "1", folder=folder)


def run_python(text: str, folder: Path):
    (folder / "program.py").write_text(text)
    return execute(sys.executable, "program.py", "1", folder=folder)


def translate(text: str, target: str, *flags: str) -> str:
    return frazil.translate(text=textwrap.dedent(text), from_="python", to=target, flags=flags)


@both_targets
@pytest.mark.parametrize(
    "path",
    [*FEATURES, *(pytest.param(path, marks=sweep) for path in OTHER_PROGRAMS)],
    ids=lambda path: path.stem,
)
def test_program_prints_the_same(path, target, tmp_path):
    text = program_text(path)
    expected = run_python(text, tmp_path)
    assert expected.stdout and expected.exit_code == 0, expected.stderr
    assert run_translation(translate(text, target), target, tmp_path) == expected


@pytest.mark.quick
@both_targets
@pytest.mark.parametrize("path", FEATURES + OTHER_PROGRAMS, ids=lambda path: path.stem)
def test_no_comment_is_lost(path, target):
    text = program_text(path)
    code = translate(text, target)
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        if token.type == tokenize.COMMENT and not re.match(r"# (type:|omp )", token.string):
            assert token.string.lstrip("# ") in code


@both_targets
@pytest.mark.parametrize(
    "path",
    [
        pytest.param(path, marks=() if path.stem == "seismic_shot" else sweep)
        for path in FEATURES + OTHER_PROGRAMS
    ],
    ids=lambda path: path.stem,
)
def test_program_comes_back(path, target, tmp_path):
    # The Fortran reader takes no command line.
    text = re.sub(r"int\(sys.argv.* else \d+", "1", program_text(path))
    code = translate(text, target)
    back = frazil.translate(text=code, from_=target, to="python")
    assert run_python(back, tmp_path).stdout == run_python(text, tmp_path).stdout != ""


def test_fortran_is_modernized(tmp_path):
    legacy = """\
      PROGRAM OLD
      DIMENSION A(40, 3)
      DOUBLE PRECISION A, S, T, TWICE
C     fill the columns
      DO 10 J = 1, 3
      DO 10 I = 1, 40
      T = TWICE(DBLE(I))
   10 A(I, J) = T + J
      S = 0
      DO 20 I = 1, 40
   20 S = S + A(I, 2)
      PRINT *, INT(S)
      END
      DOUBLE PRECISION FUNCTION TWICE(X)
      DOUBLE PRECISION X
      TWICE = 2 * X
      END
"""
    (tmp_path / "old.f").write_text(legacy)
    code = frazil.translate(tmp_path / "old.f", to="fortran", flags=["--inline", "twice", "--parallelize"])
    for part in ["! fill the columns", "a(i, j) = t + j", "!$omp parallel do private(", "reduction(+:s)"]:
        assert part in code
    assert "= twice(" not in code
    assert run_translation(code, "fortran", tmp_path).stdout.split() == ["1720"]


@pytest.mark.quick
def test_directives_get_their_target_s_spelling_and_private_variables():
    text = """
        def blur(a: frazil.ndarray[2, float], out: list[float]) -> None:
            # omp parallel for private(t) schedule(static, 4)
            for i in range(len(out)):
                t = 0.0
                # acc loop reduction(+:t)
                for j in range(3):
                    t += a[i, j]
                # omp critical
                out[i] = t
    """
    cpp, fortran = translate(text, "cpp"), translate(text, "fortran")
    for line in ["omp parallel for schedule(static, 4)\n", "acc loop reduction(+:t)\n", "omp critical\n"]:
        assert f"#pragma {line}" in cpp
    for line in [
        "omp parallel do private(j, t) schedule(static, 4)",
        "acc loop reduction(+:t)",
        "omp end critical",
    ]:
        assert f"!${line}\n" in fortran


@pytest.mark.quick
def test_clauses_get_their_target_s_operators_and_sections():
    text = """
        def all_positive(a: frazil.ndarray[2, float], k: int, n: int) -> bool:
            found = True
            # acc parallel loop copyin(a[0:n][k:2]) reduction(&&:found)
            for i in range(n):
                found = found and a[i, k] > 0
            return found
    """
    fortran = translate(text, "fortran")
    assert "copyin(a(k + 1:k + 2, :n)) reduction(.and.:found)" in fortran
    assert "copyin(a[0:n][k:2]) reduction(&&:found)" in translate(text, "cpp")


@pytest.mark.quick
def test_only_the_support_code_in_use_is_printed():
    text = "def half(x: float) -> float:\n    return x / 2\n\ndef solve(n: np.int32) -> None: ...\n"
    assert translate(text, "cpp") == textwrap.dedent("""\
        #include <cstdint>

        double half(double x) {
            return x / 2.0;
        }

        void solve(std::int32_t n);
    """)
    fortran = translate(text, "fortran")
    assert "py_" not in fortran
    assert re.search(r"interface\s+subroutine solve\(n\)", fortran)


@both_targets
def test_an_exception_ends_the_program_with_its_message(target, tmp_path):
    code = translate("print('before')\nn = 3\nassert n < 2, f'{n} is too many'\n", target)
    result = run_translation(code, target, tmp_path)
    assert (result.stdout, result.exit_code) == ("before\n", 1) and "3 is too many" in result.stderr


@pytest.mark.quick
@both_targets
def test_every_refusal_of_a_run_has_its_line_and_a_way_forward(target):
    text = """
        def lonely(x):
            return x
        def numbers(n: int):
            yield n
        def mixed(flag: bool):
            return 1 if flag else "one"
        def guarded() -> None:
            try:
                pass
            finally:
                pass
    """
    with pytest.raises(frazil.TranslationError) as raised:
        translate(text, target)
    assert [line for _, _, line in raised.value.errors] == [2, 5, 7, 9]
    assert all("help: " in message for message, _, _ in raised.value.errors)


@pytest.mark.quick
@both_targets
@pytest.mark.parametrize(
    "text",
    [
        "row = [0]\nrows = [row]\nrow.append(1)\nprint(rows)",
        "row = [0]\nrows = []\nfor _ in range(2):\n    rows.append(row)\nrows[0][0] = 1\nprint(rows)",
        "def same(a):\n    return a\nx = [0]\ny = same(x)\ny[0] = 1\nprint(x)",
        "grid = [[0] * 2] * 2\nprint(grid)",
        "grid = [[0], [1]]\ngrid[0] = grid[1]\ngrid[1][0] = 5\nprint(grid)",
    ],
)
def test_sharing_that_a_copy_would_break_is_refused(text, target):
    with pytest.raises(frazil.TranslationError, match=r"through another name|the same object"):
        translate(text, target)


ADD_TO = """
import numpy as np
a, grid = np.ones(4), np.ones((3, 4))
def add_to(total, part):
    total += part
def add_a_to(total: frazil.ndarray[1, float]):
    total += a
add_to(grid[0], a)
"""


@pytest.mark.quick
@pytest.mark.parametrize(
    "call",
    [
        "add_to(a, a)",
        "add_to(a[1:], a[:-1])",
        "add_to(grid, grid[0])",
        "add_to(grid[0, :3], grid[:, 0])",
        "b = a[::-1]\nadd_to(a, b)",
        "add_to(grid, grid.reshape(4, 3).T)",
        "add_a_to(a[::-1])",
    ],
)
def test_arguments_that_may_overlap_are_refused_for_fortran(call):
    with pytest.raises(frazil.TranslationError, match=r"Fortran forbids|through another name"):
        translate(f"{ADD_TO}{call}\n", "fortran")


@pytest.mark.quick
@both_targets
def test_a_callee_never_reads_a_stale_copy(target):
    text = "def size():\n    return len(rows[0])\nrow = [0]\nrows = [row]\nrow.append(1)\nprint(size())"
    with pytest.raises(frazil.TranslationError, match="through another name"):
        translate(text, target)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("print((a + np.ones(4 if i < 2 else 1)).sum())", "shapes differ"),
        ("add_to(grid[i], a[: 4 if i < 2 else 1])", "shapes differ"),
        ("b = a + a\n    print((a * b).sum())\n    a = a[: 4 - 3 * i]\n    b += a", "shapes differ"),
        ("add_to(grid[i], grid[-1])", "overlap"),
    ],
)
def test_fortran_stops_where_it_would_go_wrong(body, message, tmp_path):
    code = translate(f"{ADD_TO}for i in range(3):\n    print('lap', i)\n    {body}\n", "fortran")
    result = run_translation(code, "fortran", tmp_path)
    assert "lap 1" in result.stdout and result.exit_code == 1 and message in result.stderr


@pytest.mark.quick
def test_shapes_are_checked_only_where_they_are_not_known():
    text = """
        def diffuse(u: frazil.ndarray[1, float], f: frazil.ndarray[1, float], steps: int) -> float:
            total = u + f
            new = np.zeros(len(u))
            for _ in range(steps):
                new[1:-1] = (total[:-2] + total[2:]) / 2 + f[1:-1]
                total, new = new, total
            return (total * u).sum()
    """
    assert re.findall("call py_conform.*", translate(f"\n        import numpy as np{text}", "fortran")) == [
        "call py_conform([integer(int64) :: size(u), size(f)])"
    ]


AWKWARD = r"""
def int_(double: int, End: int, end: int, größe: int) -> int:
    # ends */ with a backslash \
    std = double + End
    return std * end + größe  # $omp é &


if __name__ == "__main__":
    a_name_that_is_much_longer_than_the_sixty_three_characters_that_fortran_allows = _x = 5
    print("a\"b'c\\ ??/ %s %n */ & ! é \t$(exit 1)\n#include <x>", int_(1, 2, 3, 4))
    print(f"{_x} {{}} %d '", a_name_that_is_much_longer_than_the_sixty_three_characters_that_fortran_allows)
"""


@both_targets
def test_strings_and_names_stay_data(target, tmp_path):
    assert run_translation(translate(AWKWARD, target), target, tmp_path) == run_python(AWKWARD, tmp_path)


def test_several_sources_make_one_output(tmp_path):
    (tmp_path / "shapes.py").write_text("SIDES = 4\ndef area(side):\n    return side * side\n")
    (tmp_path / "main.py").write_text(
        "import shapes\nfrom shapes import area\nprint(area(1.5), shapes.SIDES)\n"
    )
    code = frazil.translate(tmp_path / "shapes.py", tmp_path / "main.py", to="fortran")
    assert run_translation(code, "fortran", tmp_path).stdout == "2.25 4\n"
