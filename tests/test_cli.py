"""The `frazil` command starts and ends a program as `python` does, and its hooks do not show."""

import json
import py_compile
import signal
import sys
import textwrap
import zipfile

import frazil as package
import pytest
from harness import assert_prints, assert_same, run, run_cpython, run_frazil

pytestmark = pytest.mark.quick


@pytest.fixture
def files(tmp_path):
    def write(**sources):
        for name, source in sources.items():
            path = tmp_path / f"{name}.py"
            path.parent.mkdir(exist_ok=True)
            path.write_text(textwrap.dedent(source).lstrip("\n"))

    return write


@pytest.fixture
def frazil(tmp_path, cache_dir):
    def start(*arguments, **variables):
        variables = {"FRAZIL_CACHE_DIR": cache_dir, "PYTHONDONTWRITEBYTECODE": "1", **variables}
        return run(sys.executable, "-m", "frazil", *arguments, cwd=tmp_path, **variables)

    return start


@pytest.fixture
def compare(tmp_path, frazil):
    """Checks a first run and a cached one against CPython, and returns CPython's result."""

    def check(*arguments, options=()):
        expected = run(sys.executable, *arguments, cwd=tmp_path, PYTHONDONTWRITEBYTECODE="1")
        for _ in range(2):
            assert_same(frazil("run", *options, *arguments), expected)
        return expected

    return check


SURROUNDINGS = """
    import sys, traceback

    print(sys.argv, sys.path, sys.modules["__main__"].__dict__ is globals())
    print(list(globals()), __name__, __file__, __package__, type(__loader__), type(__builtins__))
    traceback.print_stack()

    def depth():
        try:
            return depth() + 1
        except RecursionError:
            return 0

    print(depth())
"""


@pytest.mark.parametrize(
    "start",
    [["app/__main__.py"], ["-m", "app"], ["-mapp"], ["app"], ["app.zip"], ["app.pyc"]],
    ids=" ".join,
)
def test_the_program_sees_what_it_sees_under_python(start, files, compare, tmp_path):
    files(**{"app/__main__": SURROUNDINGS})
    py_compile.compile(str(tmp_path / "app/__main__.py"), str(tmp_path / "app.pyc"))
    with zipfile.ZipFile(tmp_path / "app.zip", "w") as archive:
        archive.write(tmp_path / "app/__main__.py", "__main__.py")
    assert compare(*start, "--eager", "--", "--help", "-m", "x").exit_code == 0


ENDINGS = {
    "status": ("import sys; sys.exit(3)", 3),
    "message": ("import sys; sys.exit('failed')", 1),
    "exception": ("for i in range(3):\n    print(1 / (2 - i))", 1),
    "not-iterable": ("def f():\n    for i in 3:\n        pass\nf()", 1),
    "syntax": ("print('never')\ndef f(:", 1),
    "late-syntax": ("print('never')\nreturn", 1),
    "interrupt": ("print('before')\nraise KeyboardInterrupt", -signal.SIGINT),
    "import-raises": ("import raises", 1),
    "import-syntax": ("import broken", 1),
    "import-missing": ("import missing", 1),
    "warnings": ("import warns\nwhile 1 is 2:\n    pass", 0),
}


@pytest.mark.parametrize(("source", "status"), ENDINGS.values(), ids=list(ENDINGS))
def test_errors_and_exit_codes_are_pythons(source, status, files, compare):
    files(main=source, raises="for i in [1]:\n    {}[i]", broken="x = (", warns="assert (1, 2)")
    assert compare("main.py").exit_code == status


@pytest.mark.parametrize(
    "source", [b"print('\xe9')", b"# coding: latin-1\r\nfor c in '\xe9': print(ord(c))\r\n"]
)
def test_encodings_are_read_as_python_reads_them(source, compare, tmp_path):
    (tmp_path / "main.py").write_bytes(source)
    compare("main.py")


def test_threads_and_exit_handlers_finish_before_the_stats_are_written(files, compare, tmp_path):
    files(
        main="""
        import atexit, os, threading

        def late():
            threading.main_thread().join()
            print("thread")

        atexit.register(lambda: print("atexit", "__file__" in globals()))
        atexit.register(lambda: os.path.exists("stats.json") and os.remove("stats.json"))
        threading.Thread(target=late).start()
        raise ValueError
        """
    )
    assert compare("main.py", options=["--stats", "stats.json"]).stdout == "thread\natexit False\n"
    stats = json.loads((tmp_path / "stats.json").read_text())
    assert stats["total_seconds"] > 0
    counts = ["native_seconds", "compile_seconds", "regions_compiled", "regions_entered", "exits"]
    assert {*counts, "parallel_loops"} <= stats.keys()


def test_a_forked_child_writes_no_stats_and_meets_no_compiler(files, compare):
    files(
        main="""
        import os, sys

        total = 0
        for i in range(1_000_000):
            total += i
        if os.path.exists("stats.json"):
            os.remove("stats.json")
        child = os.fork()
        if child == 0:
            sys.exit(4)
        print(total, os.wait() == (child, 4 << 8), os.path.exists("stats.json"))
        try:
            os.wait()
        except ChildProcessError:
            print("no other child")
        """
    )
    assert compare("main.py", options=["--stats", "stats.json"]).stdout.endswith(
        "True False\nno other child\n"
    )


@pytest.mark.parametrize("options", [[], ["--eager"]], ids=["default", "eager"])
def test_hooks_do_not_change_what_a_loop_does(options, files, compare):
    files(
        main='''
        def find(items, wanted):
            """Documented."""
            for index, item in enumerate(items):
                if item == wanted:
                    return index
                if item < 0:
                    break
            else:
                while wanted:
                    wanted -= 1
                else:
                    return "exhausted"
            return "broke", item

        def numbers():
            try:
                yield from range(5)
            finally:
                print("closed")

        print(find([1, 2], 2), find([1, -1], 2), find([1], 2), find.__doc__, find.__code__.co_varnames)
        for n in numbers():
            break
        print("after", {64, 8, 0, 16, 32, 24}, [n for n in {40, 8, 0}])
        for n in {24, 16, 8, 0}:
            print(n)
        '''
    )
    compare("main.py", options=options)


HAS_HOOKS = "any(type(constant).__name__ == 'Hook' for constant in {}.__code__.co_consts)"
COUNT = """
    def count():
        for i in range(3):
            pass
        return i
"""


def test_only_the_users_modules_and_included_ones_are_hooked(files, frazil):
    files(
        **{"mine": COUNT, "site-packages/theirs": COUNT},
        main=f"""
        import os, sys
        sys.path.append(os.path.abspath("site-packages"))
        import mine, theirs
        print([{HAS_HOOKS.format("module.count")} for module in (mine, theirs)])
        """,
    )
    assert_prints(frazil("run", "main.py"), "[True, False]\n")
    assert_prints(frazil("run", "--include", "theirs", "main.py"), "[True, True]\n")
    assert_prints(frazil("run", "main.py", FRAZIL_DISABLE="1"), "[False, False]\n")


def test_an_unknown_decorator_gets_untouched_code(files, frazil):
    check = HAS_HOOKS.format("function")
    files(main=f"def inspect(function):\n    print({check})\n@inspect\n{textwrap.dedent(COUNT).lstrip()}")
    assert_prints(frazil("run", "--eager", "main.py"), "False\n")


def test_a_pickled_hook_does_nothing(files, frazil):
    files(
        mine=COUNT,
        main="""
        import pickle
        from mine import count

        code = count.__code__
        count.__code__ = code.replace(co_consts=pickle.loads(pickle.dumps(code.co_consts)))
        print(count())
        """,
    )
    assert_prints(frazil("run", "--eager", "main.py"), "2\n")


def test_a_function_that_is_refused_gets_its_own_code_back(files, frazil):
    files(main=f"def look():\n    return locals()\nlook()\nprint({HAS_HOOKS.format('look')})")
    assert_prints(frazil("run", "--eager", "main.py"), "False\n")


SQUARES = """
    class Tally:
        def __init__(self):
            self.count = 0

    def squares(tally, n):
        total = 0
        for i in range(n):
            total += i * i
            tally.count += 1
        return total

    print(squares(Tally(), 1000))
"""


def test_cache_clear_deletes_only_the_cache(files, frazil, cache_dir):
    files(main="pass")
    frazil("run", "main.py")
    (cache_dir / "notes.txt").write_text("mine")
    info = frazil("cache", "info").stdout
    assert str(cache_dir) in info
    assert "Files: 1" in " ".join(info.split())
    assert frazil("cache", "clear").exit_code == 0
    assert [path.name for path in cache_dir.iterdir()] == ["notes.txt"]


def test_explain_shows_types_attributes_and_code(files, frazil):
    files(main=SQUARES)
    result = frazil("explain", "--eager", "--emit", "c", "main.py")
    assert result.stdout.startswith("332833500\n"), result.stderr
    for expected in ["`squares` ran natively", "def squares(tally, n):", "Tally.count: int", "fz_enter"]:
        assert expected in result.stdout


def test_explain_gives_the_reason_and_advice_for_a_hot_spot(files, frazil):
    files(main="total = 0\nfor i in range(60_000):\n    total += eval('i + 1')\nprint(total)")
    result = frazil("explain", "main.py")
    assert result.exit_code == 0, result.stderr
    for expected in ["stayed in CPython", "total += eval('i + 1')", "help:"]:
        assert expected in result.stdout


def test_explain_writes_one_page_with_types_and_reasons(files, frazil, tmp_path):
    files(main=SQUARES + "    for i in range(3):\n        eval('1 < i', {'i': i})  # </td><script>\n")
    result = frazil("explain", "--eager", "--html", "report.html", "main.py")
    assert (result.stdout, result.exit_code) == ("332833500\n", 0)
    page = (tmp_path / "report.html").read_text()
    rows = page.split("<tr ")
    assert len(rows) == 1 + len((tmp_path / "main.py").read_text().splitlines())
    assert all(part in rows[8] for part in ('class="native"', "total += i * i", "total: int"))
    assert all(part in rows[14] for part in ("&lt;script&gt;", 'class="reason"'))
    assert not any(outside in page for outside in ("<script", "src=", "http", "url("))


def test_help_and_version(frazil):
    assert_prints(frazil("--version"), f"frazil {package.__version__}\n")
    for command in [[], ["run"], ["explain"]]:
        result = frazil(*command, "--help")
        assert result.exit_code == 0
        assert "Examples:" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "variables", "mention"),
    [
        (["run"], {}, "SCRIPT"),
        (["run", "missing.py"], {}, "missing.py"),
        (["explain", "--html", "main.py", "main.py"], {}, "name the page first"),
        (["run", "--fast", "main.py"], {}, "--fast"),
        (["run", "--threads", "0", "main.py"], {}, "--threads"),
        (["run", "main.py"], {"FRAZIL_THREADS": "many"}, "FRAZIL_THREADS"),
    ],
)
def test_a_mistake_on_the_command_line_is_named(arguments, variables, mention, frazil):
    result = frazil(*arguments, **variables)
    assert result.exit_code == 2
    assert mention in result.stderr
    assert "Traceback" not in result.stderr


def test_an_installed_closure_or_generator_sees_what_native_code_has_changed(
    tmp_path, write_program, cache_dir
):
    (library := tmp_path / "site-packages").mkdir()
    (library / "keeper.py").write_text(
        "def summer(items):\n    return lambda: items.append(sum(items))\n"
        "def sums(items):\n    while True:\n        yield items.append(sum(items))\n"
    )
    program = write_program(f"""
        import sys
        sys.path.append({str(library)!r})
        import keeper

        def grow(items, step):
            for number in range(4):
                items.append(number)
                step()

        first, second = [], []
        grow(first, keeper.summer(first))
        grow(second, keeper.sums(second).__next__)
        print(first, second)
    """)
    result = run_frazil(program, cache=cache_dir, eager=True)
    assert_same(result, run_cpython(program))
    assert result.stats["callouts"] >= 8
