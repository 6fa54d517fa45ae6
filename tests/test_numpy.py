"""NumPy's arrays and scalars in native code give NumPy's bits, errors and warnings."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest
from arrays.statements import TOPICS
from harness import PROGRAMS, ROOT, assert_same, cases, run, run_cpython, run_frazil

pytest.importorskip("numpy")

SWEEP = Path(__file__).with_name("arrays") / "sweep.py"
BEHAVIOUR = SWEEP.with_name("behaviour.py")
SEEDS = 200 if os.environ.get("FRAZIL_TEST_ALL") else 6

# Runs a program with its kernels under a decorator that refuses anything but native code.
STRICTLY = """
    import importlib, sys
    import frazil

    folder, name = sys.argv[1:]
    sys.path.insert(0, folder)
    program = importlib.import_module(name)
    for kernel in program.KERNELS:
        frazil.jit(getattr(program, kernel), strict=True)
    program.main(1)
"""


@pytest.mark.parametrize("topic", TOPICS)
def test_random_statements(topic, cache_dir):
    result = run(sys.executable, SWEEP, topic, "0", str(SEEDS), FRAZIL_CACHE_DIR=cache_dir, FRAZIL_LOG="1")
    assert (result.exit_code, result.stdout) == (0, "")
    assert result.stderr.count(": entered: ") >= SEEDS


def test_random_nests(cache_dir, tmp_path):
    nests, dump = SWEEP.with_name("nests.py"), tmp_path / "dump"
    result = run(
        sys.executable,
        nests,
        "0",
        str(2 * SEEDS),
        FRAZIL_CACHE_DIR=cache_dir,
        FRAZIL_DUMP=str(dump),
        FRAZIL_THREADS="1",
    )
    assert (result.exit_code, result.stdout) == (0, "")
    code = "".join(path.read_text() for path in dump.glob("*.ir"))
    assert "fast_lanes" in code
    assert "fast_rows" in code
    assert "later_start" in code


@pytest.mark.parametrize("program", cases(list(PROGRAMS.glob("numpy/*.py")), quick_every=8))
def test_kernels_are_wholly_native(program, write_program, cache_dir):
    driver = write_program(STRICTLY)
    result = run(
        sys.executable, driver, program.parent, program.stem, FRAZIL_CACHE_DIR=cache_dir, FRAZIL_LOG="1"
    )
    assert (result.exit_code, result.stdout) == (0, run_cpython(program, "1").stdout)
    assert ": entered: " in result.stderr
    assert "Callout at" not in result.stderr


def test_errors_warnings_and_aliasing(shared_runs):
    expected = shared_runs.cpython(BEHAVIOUR)
    assert (expected.exit_code, expected.stderr) == (0, ""), "the program itself is broken"
    result = shared_runs.eager(BEHAVIOUR)
    assert_same(result, expected)
    assert result.stats["regions_entered"] >= 10


def test_recurrences_stay_in_registers(cache_dir, tmp_path):
    dump = tmp_path / "dump"
    run_frazil(BEHAVIOUR, cache=cache_dir, eager=True, FRAZIL_DUMP=str(dump))
    assert any(path.read_text().count("carried_load") == 2 for path in dump.glob("*eliminate*.ir"))


def test_last_digits(shared_runs):
    program = SWEEP.with_name("last_digits.py")
    expected, result = shared_runs.cpython(program), shared_runs.eager(program)
    assert (expected.exit_code, expected.stderr) == (0, ""), "the program itself is broken"
    assert_same(result, expected)
    assert result.stats["regions_entered"] >= 6


@pytest.mark.parametrize("with_hard_cases", [False, True])
def test_recipes_are_native_and_leave_hard_cases_to_numpy(with_hard_cases, write_program, cache_dir):
    driver = write_program(f"""
        import sys
        import frazil

        sys.path.insert(0, {str(SWEEP.parent)!r})
        import recipes

        for kernel in (recipes.statistics, recipes.comparisons, recipes.new_arrays, recipes.algebra):
            frazil.jit(kernel, strict={not with_hard_cases})
        recipes.main({with_hard_cases})
    """)
    expected = run_cpython(driver, FRAZIL_DISABLE="1")
    result = run_cpython(driver, FRAZIL_CACHE_DIR=cache_dir, FRAZIL_LOG="1")
    assert (expected.exit_code, result.exit_code, result.stdout) == (0, 0, expected.stdout)
    assert result.stderr.count(": entered: ") >= 4
    assert with_hard_cases or not re.search("Callout at|exit", result.stderr)


@pytest.mark.parametrize(("name", "regions"), [("sizes.py", 9), ("totals.py", 6)])
def test_known_sizes_and_totals(name, regions, shared_runs, cache_dir):
    program = SWEEP.with_name(name)
    expected, result = shared_runs.cpython(program), shared_runs.eager(program)
    assert (expected.exit_code, expected.stderr) == (0, ""), "the program itself is broken"
    assert_same(result, expected)
    assert result.stats["regions_entered"] >= regions
    assert_same(shared_runs.with_forced_exits(program, "each", cache_dir), expected)


def test_a_store_that_warns_starts_from_the_old_elements(cache_dir):
    program = SWEEP.with_name("overwrites.py")
    result = run_frazil(program, cache=cache_dir, eager=True)
    assert_same(result, run_cpython(program))
    assert result.stats["regions_entered"] >= 4


def test_forced_exits(shared_runs, cache_dir):
    assert_same(shared_runs.with_forced_exits(BEHAVIOUR, "each", cache_dir), shared_runs.cpython(BEHAVIOUR))


def test_short_calls_notice_every_change(cache_dir):
    program = SWEEP.with_name("calls.py")
    expected = run_cpython(program, FRAZIL_DISABLE="1")
    result = run_cpython(program, FRAZIL_CACHE_DIR=cache_dir, FRAZIL_LOG="1")
    assert (expected.exit_code, result.exit_code, result.stdout) == (0, 0, expected.stdout)
    for kernel in ("probe", "echo", "depth"):
        assert re.search(rf"{kernel} .*: short calls now go straight to native code", result.stderr)


def test_threads_run_kernels_at_the_same_time(cache_dir):
    result = run_cpython(SWEEP.with_name("threads.py"), FRAZIL_CACHE_DIR=cache_dir)
    assert (result.exit_code, result.stderr) == (0, "")
    assert result.stdout.splitlines() == [
        "[0, 1, 2]",
        "[0, 1]",
        "True divide by zero encountered in divide 0",
        "it saw the global change",
        "interrupted",
        "a daemon is left inside",
    ]


@pytest.fixture
def compiled(write_program, cache_dir, tmp_path):
    """Runs `f` natively and without an exit, on two square matrices. Gives the path of its region's IR."""

    def compile_and_run(body):
        lines = "".join(f"    {line}\n" for line in dedent(body).strip().splitlines())
        call = "print(f(np.arange(900.0).reshape(30, 30), np.ones((30, 30))))"
        program = write_program(f"import numpy as np\ndef f(a, b):\n{lines}    return a.sum()\n{call}\n")
        result = run_frazil(program, cache=cache_dir, eager=True, FRAZIL_DUMP=str(tmp_path / "dump"))
        assert_same(result, run_cpython(program))
        assert result.ran_natively
        assert result.stats["exits"] == 0
        (dump,) = (tmp_path / "dump").glob("*-f-*.ir")
        return dump

    return compile_and_run


@pytest.mark.parametrize(
    ("body", "new_arrays"),
    [
        ("a[1:] = np.exp(-b[1:]) * a[:-1] + 1", 0),
        ("c = a * b\nd = c + 1\na += d * d", 0),
        ("c = a * b\nb += 1\na += c", 1),
        ("c = a * b\na += c\nb -= c", 1),
        ("a += np.sqrt(b[0]) * b", 1),
        ("a[0, 0] = ((a - b) ** 2).max()", 0),
        ("a[..., 1:] -= b[0, ..., None]", 0),
    ],
)
def test_fusion(compiled, body, new_arrays):
    ir = compiled(body).read_text()
    assert (ir.count("kernel[New"), ir.count("array_view")) == (new_arrays, 0)


def test_small_arrays_stay_on_the_stack(compiled):
    ir = compiled("""
        for i in range(len(a)):
            d = np.array([a[i, 0], b[i, 1], 2.0])
            unit = d / np.sqrt(d @ d)
            a[i, :3] += unit * unit[0]
    """).read_text()
    assert (ir.count("array_space"), ir.count("array_new"), ir.count("kernel[New")) == (2, 0, 0)


def test_sizes_cross_calls(write_program, cache_dir, tmp_path):
    # Too long to be inlined.
    padding = "".join(f"\n                y[i] += x[i] / {term}" for term in range(1, 30))
    program = write_program(f"""
        import numpy as np

        def add(x, y):
            for i in range(len(x)):{padding}
            return y * 2

        def f(x):
            doubled = add(x, add(x, np.zeros(len(x))))
            for i in range(len(x)):
                x[i] = doubled[i]
            return x.sum()

        print(f(np.arange(5.0)))
    """)
    result = run_frazil(program, cache=cache_dir, eager=True, FRAZIL_DUMP=str(tmp_path / "dump"))
    assert_same(result, run_cpython(program))
    (dump,) = (tmp_path / "dump").glob("*-f-*.ir")
    assert "call " in dump.read_text()
    assert not re.search(r"= (natural_)?index ", dump.read_text())


def test_vectors_are_sorted_natively(compiled):
    ir = compiled(
        "a[0] = np.sort(-a[:, 1]) * (a[1] % 3).argsort() + np.argsort(b[0], kind='stable')"
    ).read_text()
    assert ir.count("array_sort") == 3


@pytest.mark.parametrize(
    ("statement", "is_vectorized"),
    [("a[i, j] += 0.5 * (b[i - 1, j] + b[i][j - 1])", True), ("a[i, int(b[i, j])] += 1", False)],
)
def test_inner_loops_are_vectorized(compiled, statement, is_vectorized):
    dump = compiled(f"for i in range(1, len(a)):\n    for j in range(1, len(a)):\n        {statement}")
    assert ("fast_loop" in dump.read_text()) == is_vectorized
    if "Free Software Foundation" in run("cc", "--version").stdout and is_vectorized:
        options = [
            "-O2",
            "-fwrapv",
            "-w",
            "-DFZ_PYTHON_MINOR=11",
            "-fopt-info-vec-optimized",
            "-S",
            "-o",
            os.devnull,
        ]
        remarks = subprocess.run(
            ["cc", *options, dump.with_suffix(".c")], capture_output=True, text=True
        ).stderr
        assert "loop vectorized" in remarks


@pytest.mark.parametrize(
    ("lap", "form"),
    [
        ("s = 0\n    for k in range(len(a)):\n        s += b[0, k] * b[k, j]\n    a[0, j] = s", "fast_lanes"),
        ("for k in range(len(a)):\n        a[1, j] -= b[j, k] * b[0, k]", "fast_lanes"),
        ("for k in range(len(a)):\n        a[0, k] += b[0, j] * b[j, k]", "fast_rows"),
        ("for k in range(j):\n        a[1, j] -= b[j, k] * a[1, k]", "fast_loop"),
    ],
)
def test_nests_run_without_guards(compiled, lap, form):
    forms = set(re.findall(r"fast_[a-z]+", compiled(f"for j in range(len(a)):\n    {lap}").read_text()))
    assert forms == {form, "fast_loop"}


GROWING = """
    import numpy as np

    class Log:
        def __init__(self):
            self.rows = np.zeros((1, 2))

    def grow(log, steps):
        global shared
        local, moves, places = np.zeros(1), 0, (0, 0, 0)
        for step in range(steps):
            local = np.append(local, step)
            shared = np.concatenate((shared, [0.5]))
            log.rows = np.vstack([log.rows, [step, 1.0]])
            before, places = places, (id(local), id(shared), id(log.rows))
            moves += places != before
        # An array moves only in a lap that CPython runs, after an exit.
        return moves < steps // 2, local.sum()

    shared, log = np.zeros(1), Log()
    print(*grow(log, 1000), shared.sum(), *log.rows.sum(axis=0))
"""


def test_arrays_grow_in_place(write_program, cache_dir):
    result = run_frazil(write_program(GROWING), cache=cache_dir, eager=True)
    assert (result.stdout, result.stderr) == ("True 499500.0 500.0 499500.0 1000.0\n", "")


@pytest.mark.parametrize(("argument", "options"), [("", []), ("fastmath=True", []), ("", ["--fastmath"])])
def test_fastmath_gives_up_warnings(write_program, cache_dir, argument, options):
    program = write_program(f"""
        import frazil
        import numpy as np

        @frazil.jit({argument})
        def f(x):
            total = 0.0
            for value in x:
                total += value**3
            return total, (1 / x).max(), 1 / x[0]

        print(*f(np.arange(100.0)))
    """)
    result = run(sys.executable, "-m", "frazil", "run", *options, program, FRAZIL_CACHE_DIR=cache_dir)
    assert result.stdout == "24502500.0 inf inf\n"
    assert result.stderr.count("divide by zero") == (0 if argument or options else 2)


def test_explain(write_program, cache_dir):
    program = write_program("""
        import numpy as np

        def f(a, order):
            for i in range(len(a)):
                a[i] *= 2
            for i in range(len(a)):
                a[order[i]] += 1
            for i in range(len(order)):
                if i % 3:
                    a = np.append(a, np.array([1.0, i]) @ np.ones(2))
            while a[-1] < 100:
                a = np.append(a, a[-1] + 1)
            return (a * a + 1).sum()

        f(np.ones(50), np.arange(50))
    """)
    output = run(
        sys.executable, "-m", "frazil", "explain", "--eager", program, FRAZIL_CACHE_DIR=cache_dir
    ).stdout
    for remark in (
        "native as (a: float64[::1], order: int64[::1]) -> numpy.float64",
        "its loop is checked in advance, so as to vectorize",
        "its loop is not vectorized: an index does not change steadily",
        "fused: 3 operations in one loop, which reduces as it goes",
        "preallocated: its final size is computed before the loop",
        "grows in place, geometrically: its final size depends on",
        "an array of shape [2] stays on the stack",
    ):
        assert remark in output


def test_benchmark_command(tmp_path):
    report = tmp_path / "report.json"
    options = ["--suite", "numpy", "--scale", "1", "--no-peers", "--json", report]
    result = run(sys.executable, ROOT / "benchmarks" / "run.py", *options, "groundwater_cg")
    assert result.exit_code == 0, result.stdout + result.stderr
    runs = json.loads(report.read_text())["suites"]["numpy"]["programs"]["groundwater_cg"]
    assert list(runs) == ["numpy", "frazil", "frazil run"]


def test_the_lesser_of_two_floats_takes_no_branch(compiled):
    body = "for j in range(1, 30):\n    a[1, j] = b[1, j] + min(a[0, j], a[1, j - 1], 7.5)"
    assert compiled(body).read_text().count("np_lesser") == 2


@pytest.mark.parametrize(
    ("lap", "is_bounded"), [("total += c[i]", True), ("total = 2 * total + c[i]", False)]
)
def test_a_total_of_integers_is_checked_once_a_batch(compiled, lap, is_bounded):
    body = f"c, total = np.zeros(50, np.int32), 0\nfor i in range(len(c)):\n    {lap}\na[0, 0] = total"
    code = compiled(body).with_suffix(".c").read_text()
    assert ("failed |= FZ_LATE_ADD" not in code) == is_bounded
