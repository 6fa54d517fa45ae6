"""`frazil profile` and `frazil build`. What is built runs with no sources, no compiler and no frazil."""

import json
import os
import platform
import pty
import runpy
import shutil
import subprocess
import sys
import venv
from dataclasses import replace

import pytest
from harness import PROGRAMS, ROOT, assert_prints, assert_same, environment, run, run_cpython

SHIPPING = ROOT / "tests" / "shipping"
PYPERFORMANCE = runpy.run_path(str(PROGRAMS / "from_pyperformance.py"))
FRAZIL = (sys.executable, "-m", "frazil")
BUILD_SURVEY = ("build", "main.py", "--profile", "version1.profile", "-o", "survey")
POOL = """
import multiprocessing, frazil, work

def job(n):
    return work.total(n + 1), frazil.stats()["entries"] > 0

if __name__ == "__main__":
    for method in ("fork", "spawn", "forkserver"):
        with multiprocessing.get_context(method).Pool(1) as pool:
            print(pool.map_async(job, [0]).get(200))
    job(0)
"""


@pytest.fixture(scope="session")
def bare_path(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("bare")
    venv.create(prefix, symlinks=True)
    return prefix / "bin"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "work").mkdir()
    return tmp_path / "work"


@pytest.fixture
def survey(folder):
    return shutil.copytree(SHIPPING / "survey", folder, dirs_exist_ok=True)


@pytest.fixture
def frazil(folder, cache_dir):
    def command(*arguments, succeeds=True, **variables):
        variables |= {"FRAZIL_CACHE_DIR": cache_dir, "PYTHONDONTWRITEBYTECODE": "1"}
        result = run(*FRAZIL, *arguments, cwd=folder, **variables)
        assert (result.exit_code == 0) == succeeds, result.stderr
        return result

    return command


@pytest.fixture
def run_built(folder, bare_path, tmp_path):
    def launch(name, *arguments, **variables):
        for source in folder.rglob("*.py"):
            source.unlink()
        stats = tmp_path / "stats.json"
        stats.write_text("{}")
        variables = {"PATH": bare_path, "PYTHONPATH": None, "FRAZIL_STATS": stats} | variables
        return replace(run(folder / name, *arguments, **variables), stats=json.loads(stats.read_text()))

    return launch


def assert_all_native(result, expected):
    __tracebackhide__ = True
    assert_same(result, expected)
    assert result.ran_natively
    assert (result.stats["misfits"], result.stats["exits"]) == (0, 0)


@pytest.mark.quick
def test_a_stored_profile_builds_and_guards_catch_what_it_never_saw(survey, frazil, run_built):
    usual, new_type, new_path = ["5000 a -1 float", "50 a -1 complex", "50 a 1 float"]
    expected = {line: run_cpython(survey / "main.py", *line.split()) for line in (usual, new_type, new_path)}
    frazil(*BUILD_SURVEY)

    assert_all_native(run_built("survey", *usual.split()), expected[usual])
    misfit = run_built("survey", *new_type.split())
    assert_same(misfit, expected[new_type])
    assert misfit.stats["misfits"] > 0
    raising = run_built("survey", *new_path.split())
    assert_same(raising, expected[new_path])
    assert "ZeroDivisionError" in raising.stderr
    assert raising.stats["exits"] > 0

    without_python = run_built("survey", PATH=survey)
    assert "needs CPython 3." in without_python.stderr
    assert without_python.exit_code == 127
    os.truncate(survey / "survey", (survey / "survey").stat().st_size // 2)
    assert "truncated or damaged" in run_built("survey").stderr


@pytest.mark.quick
def test_profiles_report_gaps_hold_no_data_and_merge(survey, frazil, run_built):
    gains = ("float", "complex")
    for gain in gains:
        recorded = frazil("profile", "-o", f"{gain}.profile", "main.py", "7000", "secret", "-1", gain)
        assert recorded.stdout == run_cpython(survey / "main.py", "7000", "secret", "-1", gain).stdout
        assert "main.py:14: not reached: station.total /=" in recorded.stderr
        assert recorded.stderr.count("main.py:") == 1
        text = (survey / f"{gain}.profile").read_text()
        assert json.loads(text)["version"] == 1
        assert "secret" not in text

    expected = {gain: run_cpython(survey / "main.py", "900", "b", "-1", gain) for gain in gains}
    frazil("build", "main.py", "--profile", "float.profile", "--profile", "complex.profile")
    for gain in gains:
        assert_all_native(run_built("main", "900", "b", "-1", gain), expected[gain])


def test_a_busy_loop_needs_no_region_in_the_profile(folder, frazil, run_built):
    """A very short run may end before it has compiled anything."""
    shutil.copy(SHIPPING / "words.py", folder)
    expected = run_cpython(folder / "words.py", "5000")
    assert "words.py:10: not reached: continue" in frazil("profile", "-o", "small", "words.py", "990").stderr
    profile = json.loads((folder / "small").read_text())
    (folder / "small").write_text(json.dumps(profile | {"regions": []}))
    frazil("build", "words.py", "--profile", "small")
    result = run_built("words", "5000")
    assert_same(result, expected)
    assert result.ran_natively


@pytest.mark.parametrize("name", ["scripts/star_cluster/main.py", "parallel/beamline_dose.py"])
def test_a_program_is_profiled_small_and_runs_large(name, folder, frazil, run_built):
    program = PROGRAMS / name
    for source in program.parent.glob("*.py") if program.stem == "main" else [program]:
        shutil.copy(source, folder)
    frazil("profile", "-o", "small.profile", program.name, "1")
    frazil("build", program.name, "--profile", "small.profile", "-o", "built", FRAZIL_THREADS="1")
    result = run_built("built", "3", FRAZIL_THREADS="2")
    assert_same(result, run_cpython(program, "3"))
    assert result.ran_natively
    assert result.stats["parallel_loops"] > 0 or not name.startswith("parallel")


CHAIN = """
import sys

class Link:
    def __init__(self, rest):
        self.rest = rest

class Heavy(Link):
    pass

chain = None
for n in range(int(sys.argv[1]), 3000):
    chain = (Heavy if n % 2 else Link)(chain)
total = 0
while chain is not None:
    total += sum(k * k for k in range(100))
    chain = chain.rest
print(total)
"""


def test_a_chain_may_end_at_another_class_than_in_the_profile(folder, frazil, run_built):
    (folder / "chain.py").write_text(CHAIN)
    expected = run_cpython(folder / "chain.py", "1")
    frazil("profile", "-o", "chain.profile", "chain.py", "0")
    frazil("build", "chain.py", "--profile", "chain.profile")
    assert_all_native(run_built("chain", "1"), expected)


@pytest.mark.quick
def test_no_profile(survey, frazil, run_built):
    expected = run_cpython(survey / "main.py", "5000", "a", "-1", "float")
    frazil("build", "main.py")
    assert_all_native(run_built("main", "5000", "a", "-1", "float"), expected)


@pytest.mark.quick
def test_workers_start_from_the_executable(folder, frazil, run_built):
    (folder / "work.py").write_text("def total(n):\n    while n % 9999:\n        n += 1\n    return n\n")
    (folder / "pool.py").write_text(POOL)
    frazil("build", "pool.py")
    assert_prints(run_built("pool"), "[(9999, True)]\n" * 3)


@pytest.mark.parametrize("name", ["nbody", "richards"])
def test_no_profile_on_pyperformance(name, folder, frazil, run_built):
    pytest.importorskip("pyperformance")
    PYPERFORMANCE["lay_out"]({name: PYPERFORMANCE["LAPS"][name]}, folder)
    expected = run_cpython(folder / name / "main.py", "1")
    frazil("build", f"{name}/main.py", "-o", "built")
    assert_all_native(run_built("built", "1"), expected)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it has only one instruction set")
def test_a_cpu_that_lacks_the_instructions(survey, frazil, run_built):
    assert "x86-64-v3" in frazil(*BUILD_SURVEY, "--cpu", "pentium", succeeds=False).stderr
    expected = run_cpython(survey / "main.py", "70", "a", "-1", "float")
    frazil(*BUILD_SURVEY, "--cpu", "x86-64-v3")
    result = run_built("survey", "70", "a", "-1", "float", FRAZIL_CPU="x86-64-v2")
    warning = f"{survey}/survey: it was built for x86-64-v3, which this CPU lacks, so it runs in CPython\n"
    assert_same(result, replace(expected, stderr=warning))
    assert not result.ran_natively


@pytest.mark.parametrize(
    ("name", "edit", "complaint"),
    [
        ("model.py", lambda text: text + "\n", "is stale: model.py has changed"),
        ("model.py", lambda text: "def (", "model.py, line 1: invalid syntax"),
        ("version1.profile", lambda text: text[:999], "is truncated"),
        ("version1.profile", lambda text: "", "is empty"),
        ("version1.profile", lambda text: "[1]", "is not a profile"),
        (
            "version1.profile",
            lambda text: text.replace('"regions"', '"r"'),
            "is damaged (it lacks 'regions')",
        ),
        ("version1.profile", lambda text: text.replace('"version": 1', '"version": 99'), "format version 99"),
        (
            "version1.profile",
            lambda text: text.replace("main.py", "other.py").replace('"__main__": "', '"__main__": "0'),
            "is a profile of another program: other.py",
        ),
    ],
)
def test_a_failed_build_names_the_cause_and_keeps_the_old_file(name, edit, complaint, survey, frazil):
    (survey / name).write_text(edit((survey / name).read_text()))
    (survey / "survey").write_text("old")
    before = set(survey.iterdir())
    assert complaint in frazil(*BUILD_SURVEY, succeeds=False).stderr
    assert (survey / "survey").read_text() == "old"
    assert set(survey.iterdir()) == before


def test_nothing_of_the_users_is_overwritten(survey, frazil):
    assert "would replace model.py" in frazil("build", "main.py", "-o", "model.py", succeeds=False).stderr
    assert "is Python source" in frazil("profile", "-o", "main.py", "model.py", succeeds=False).stderr
    assert "cannot write" in frazil("profile", "-o", "absent/profile", "model.py", succeeds=False).stderr
    for name in ("main.py", "model.py"):
        assert (survey / name).read_text() == (SHIPPING / "survey" / name).read_text()


def test_progress_and_a_failing_compiler_on_a_terminal(survey):
    reader, terminal = pty.openpty()
    subprocess.run([*FRAZIL, *BUILD_SURVEY], cwd=survey, env=environment(CC="false"), stderr=terminal)
    shown = os.read(reader, 4000).decode()
    os.close(terminal)
    os.close(reader)
    assert "Compiling 1 of 1" in shown
    assert "the C compiler failed on the loop in survey" in shown
    assert not (survey / "survey").exists()


@pytest.mark.quick
def test_a_library_needs_no_compiler(folder, frazil, tmp_path):
    (folder / "physics").mkdir()
    (folder / "physics" / "__init__.py").touch()
    shutil.copy(SHIPPING / "kernels.py", folder / "physics")
    calls = "power(3), power(1.5, 3), Spring(2.0).energy([1.0, 2.0]), count('banana', 'a')"
    (folder / "use.py").write_text(f"from physics.kernels import *\nprint({calls})\n")
    (folder / "drive.py").write_text("from physics.kernels import count\ncount('abc', 'b')\n")

    frazil("profile", "-o", "drive.profile", "drive.py")
    built = frazil("build", "--library", "physics/kernels.py", "--profile", "drive.profile")
    assert "4 variants of 3 functions" in built.stderr

    installed = tmp_path / "site-packages"
    shutil.move(folder / "physics", installed / "physics")
    variables = {"CC": "absent", "PYTHONPATH": os.pathsep.join([str(installed), *filter(None, sys.path)])}
    result = frazil("run", "--stats", "stats.json", "use.py", **variables)
    assert (result.stdout, result.stderr) == ("9 3.375 10.0 3\n", "")
    assert json.loads((folder / "stats.json").read_text())["regions_entered"] == 4
    assert_same(
        run(sys.executable, folder / "use.py", FRAZIL_CACHE_DIR=tmp_path / "new", **variables), result
    )

    (precompiled,) = installed.glob("physics/*.frazil")
    os.truncate(precompiled, 1000)
    damaged = frazil("run", "use.py", **variables)
    assert damaged.stdout == result.stdout
    assert "truncated or damaged" in damaged.stderr
