"""frazil inside what else runs Python: a running program, pytest, IPython and Jupyter."""

import json
import os
import re
import sys

import pytest
from harness import TIMEOUT_SECONDS, assert_prints, environment, run, run_cpython

MODEL = """\
def weight(i):
    return i % 7

def total(n):
    result = 0
    for i in range(n):
        result += weight(i)
    return result
"""
# Tens of seconds of CPython, so that the C compiler finishes first on any machine, and a moment natively.
LAPS = 210_000_000


@pytest.fixture
def python(write_program, cache_dir, tmp_path):
    (tmp_path / "model.py").write_text(MODEL)
    return lambda source, **variables: run_cpython(
        write_program(source), FRAZIL_CACHE_DIR=cache_dir, PYTHONDONTWRITEBYTECODE="1", **variables
    )


@pytest.mark.quick
def test_install_covers_what_was_defined_before_and_after(python, tmp_path):
    (tmp_path / "later.py").write_text(MODEL)
    source = """
        import frazil, model

        def before(x):
            return x + 1

        frazil.install(eager=True)
        frazil.install(eager=True)
        import later

        def after(x):
            return x + 2

        print([(f(10), frazil.stats()["entries"]) for f in (before, after, model.total, later.total)])
    """
    assert_prints(python(source), "[(11, 1), (12, 2), (24, 3), (24, 4)]\n")
    assert_prints(python(source, FRAZIL_DISABLE="1"), "[(11, 0), (12, 0), (24, 0), (24, 0)]\n")


def test_install_finds_what_is_hot(python):
    result = python(f"""
        import frazil, model
        frazil.install()
        print(model.total({LAPS}), frazil.stats()["regions_entered"] > 0)
    """)
    assert_prints(result, f"{LAPS * 3} True\n")


@pytest.mark.parametrize("start", ["install(eager=True)", "jit(model.total)"])
def test_a_callee_keeps_its_meaning_when_its_file_has_been_edited(start, python):
    result = python(f"""
        import frazil, model, pathlib

        path = pathlib.Path(model.__file__)
        path.write_text(path.read_text().replace("% 7", "% 5"))
        frazil.{start}
        print(model.total(10), frazil.stats()["regions_entered"] > 0)
    """)
    assert_prints(result, "24 True\n")


def test_install_explains_its_misuse(python):
    assert "as in include=['model']" in python("import frazil; frazil.install(include='model')").stderr


@pytest.mark.quick
def test_pytest_runs_under_frazil(tmp_path, cache_dir):
    (tmp_path / "model.py").write_text(MODEL)
    (tmp_path / "test_model.py").write_text(
        "import model\n"
        "def test_right(): assert model.total(10) == 24\n"
        "def test_wrong(): assert model.total(10) == 25\n"
        "def test_error(): model.total(None)\n"
    )
    variables = {"FRAZIL_CACHE_DIR": cache_dir, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    frazil = ["-m", "frazil", "run", "--eager", "--stats", "stats.json"]
    expected, result = (
        run(sys.executable, *start, "-m", "pytest", "-qq", "--tb=short", cwd=tmp_path, **variables)
        for start in ([], frazil)
    )
    assert "assert 24 == 25" in expected.stdout
    assert re.sub("0x[0-9a-f]+", "", result.stdout) == re.sub("0x[0-9a-f]+", "", expected.stdout)
    assert (result.exit_code, result.stderr) == (1, "")
    assert json.loads((tmp_path / "stats.json").read_text())["regions_entered"] > 0


# Each with what it shows.
CELLS = [
    ("import frazil\n%load_ext frazil\ndef weight(i):\n    return i % 7", ""),
    ("import math\n@frazil.jit(strict=True)\ndef f(n):\n    return math.isqrt(weight(n))\nf(6)", "2"),
    ("%%frazil --eager\ntotal = 0\nfor i in range(10):\n    total += weight(i)\ntotal", "24"),
    ("def weight(i):\n    return i % 5", ""),
    ("f(6), i, frazil.stats()['regions_entered'] >= 2", "(1, 9, True)"),
    ("%%frazil --eager\nfor i in range(10):\n    total //= 3 - i", "ZeroDivisionError"),
    ("%%frazil --fast\npass", "takes only --eager"),
    (f"%%frazil\ntotal = 0\nfor i in range({LAPS}):\n    total += weight(i)\ntotal", str(LAPS * 2)),
    ("frazil.stats()['regions_entered'] >= 4", "True"),
]


def test_cells_in_a_jupyter_kernel(tmp_path, cache_dir):
    pytest.importorskip("ipykernel")
    from jupyter_client import KernelManager
    from jupyter_client.kernelspec import KernelSpecManager

    # With no folders to search, "python3" is this interpreter's own kernel.
    manager = KernelManager(
        kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
        ip="127.0.0.1",
        connection_file=str(tmp_path / "kernel.json"),
    )
    manager.start_kernel(env=environment(FRAZIL_CACHE_DIR=cache_dir, IPYTHONDIR=tmp_path), cwd=tmp_path)
    client = manager.client()
    try:
        client.start_channels()
        client.wait_for_ready(TIMEOUT_SECONDS)
        for cell, expected in CELLS:
            messages = []
            client.execute_interactive(cell, output_hook=messages.append, timeout=TIMEOUT_SECONDS)
            shown = "".join(map(text_of, messages))
            assert expected in shown if " --" in expected else shown == expected, (cell, messages)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def text_of(message):
    content = message["content"]
    return content.get("data", {}).get("text/plain") or content.get("ename") or content.get("text", "")


def test_cells_in_ipython(python, tmp_path):
    pytest.importorskip("IPython")
    source = f"""
        from IPython.terminal.interactiveshell import TerminalInteractiveShell

        shell = TerminalInteractiveShell.instance(simple_prompt=True, colors="nocolor")
        for cell, _ in {CELLS[:5]!r}:
            shell.run_cell(cell, store_history=True)
    """
    result = python(source, IPYTHONDIR=tmp_path)
    assert result.stdout.splitlines() == ["Out[2]: 2", "Out[3]: 24", "Out[5]: (1, 9, True)"], result.stderr


@pytest.mark.parametrize(
    ("pretence", "message"),
    [("version_info = (3, 15, 0)", "3.11 to 3.14, and not with cpython 3.15"), ("abiflags = 't'", "the GIL")],
    ids=["newer", "free-threaded"],
)
def test_an_unknown_python_is_refused_clearly(pretence, message):
    result = run(sys.executable, "-c", f"import sys; sys.{pretence}; import frazil")
    assert result.exit_code == 1
    assert message in result.stderr.splitlines()[-1]


def test_clang_keeps_the_order_of_a_sum(python, tmp_path):
    pytest.importorskip("ziglang", reason="FRAZIL_TEST_ALL=1 scripts/test installs it")
    source = """
        import frazil, numpy as np

        def scale(values):
            total = np.float64(0)
            for i in range(len(values)):
                values[i] *= 1.5
                total += values[i]
            return total

        expected = scale(np.sqrt(np.arange(5000.0)))
        print(frazil.jit(scale, strict=True)(np.sqrt(np.arange(5000.0))) == expected)
    """
    variables = {"PATH": os.devnull, "CC": None, "ZIG_GLOBAL_CACHE_DIR": tmp_path / "zig"}
    assert_prints(python(source, **variables), "True\n")


def test_zig_stands_in_for_a_missing_c_compiler(python, tmp_path):
    pytest.importorskip("ziglang", reason="FRAZIL_TEST_ALL=1 scripts/test installs it")
    source = "import frazil, model\nprint(frazil.jit(model.total, strict=True)(10))"
    variables = {"PATH": os.devnull, "CC": None, "ZIG_GLOBAL_CACHE_DIR": tmp_path / "zig"}
    assert_prints(python(source, **variables), "24\n")

    built = run(sys.executable, "-m", "frazil", "build", "program.py", cwd=tmp_path, **variables)
    assert built.stderr.startswith("frazil: built program")
    variables["PATH"] = os.path.dirname(sys.executable)
    assert_prints(run(tmp_path / "program", FRAZIL_STATS=tmp_path / "stats", **variables), "24\n")
    assert json.loads((tmp_path / "stats").read_text())["regions_entered"] > 0
