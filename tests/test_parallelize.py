"""`--parallelize` within one language adds directives to the source's own text."""

import re

import frazil
import pytest
from translating import SAMPLES, build, execute

PARALLEL = SAMPLES / "parallel"
DIRECTIVE = re.compile(r"(?:!\$omp parallel do|#pragma omp parallel for)(.*?)\n([^\n]*)", re.DOTALL)


def parallelize(*paths):
    return frazil.translate(
        *paths, to="cpp" if paths[0].suffix == ".cpp" else "fortran", flags=["--parallelize"]
    )


def directives(code):
    """The clauses of each, by the remark on its loop."""
    joined = re.sub(r" *&\n *!\$omp&", "", code)
    return {
        re.split("!|//", loop)[-1].strip(): clauses.strip() for clauses, loop in DIRECTIVE.findall(joined)
    }


def output_of(source, folder):
    return execute(build([source], folder / "program", "-fopenmp", f"-I{PARALLEL}"), folder=folder).stdout


@pytest.fixture(autouse=True)
def three_threads(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    monkeypatch.setenv("OMP_WAIT_POLICY", "passive")


@pytest.mark.parametrize("extension", [".f", ".f90"])
def test_fixed_form_keeps_its_includes_and_compiles_in_either_form(extension, tmp_path):
    code = parallelize(PARALLEL / "legacy.f")
    assert directives(code) == {
        "fills": "private(I, T)",
        "sums": "private(FIRSTOFTWOLONGNAMES, SECONDOFTWOLONGNAMES) reduction(+:S) reduction(max:TOP)",
        "passes columns": "",
        "is jumped to": "",
        "its own": "private(I)",
    }
    assert code.count("INCLUDE 'sizes.inc'") == 3
    (tmp_path / f"new{extension}").write_text(code)
    assert (
        output_of(tmp_path / f"new{extension}", tmp_path) == output_of(PARALLEL / "legacy.f", tmp_path) != ""
    )


def test_free_form_gains_only_directives(tmp_path):
    source = PARALLEL / "modern.f90"
    code = parallelize(source)
    assert directives(code) == {"has a block": "reduction(+:total)", "is inside a recurrence": ""}
    assert re.sub(r" *!\$omp.*\n", "", code) == source.read_text()
    (tmp_path / "new.f90").write_text(code)
    assert output_of(tmp_path / "new.f90", tmp_path) == output_of(source, tmp_path) != ""


def test_cpp_keeps_its_includes_and_macros(tmp_path):
    source = PARALLEL / "grid.cpp"
    code = parallelize(source, PARALLEL / "grid.h")
    assert directives(code) == {"fills": "private(t)", "sums": "reduction(+:total)", "shares a line": ""}
    assert re.sub(r"#pragma omp.*", "", code).split() == source.read_text().split()
    (tmp_path / "new.cpp").write_text(code)
    assert output_of(tmp_path / "new.cpp", tmp_path) == output_of(source, tmp_path) != ""
