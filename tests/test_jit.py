"""`@frazil.jit` under plain `python`. In strict mode, a call that returns has run natively."""

import pytest
from harness import assert_prints, assert_same, run_cpython

pytestmark = pytest.mark.quick


@pytest.fixture
def python(write_program, cache_dir):
    return lambda source, **variables: run_cpython(
        write_program(source), FRAZIL_CACHE_DIR=cache_dir, **variables
    )


def test_compiles_before_the_first_call_runs(python, cache_dir):
    result = python("""
        import frazil

        @frazil.jit
        def fib(n):
            return n if n < 2 else fib(n - 1) + fib(n - 2)

        print(fib(10))
    """)
    assert_prints(result, "55\n")
    assert list(cache_dir.rglob("*.so"))


def test_keeps_the_name_docstring_and_signature(python):
    result = python("""
        import inspect
        import frazil

        @frazil.jit
        def scale(x: float, factor=2, *, offset=0) -> float:
            "Scales x."
            return x * factor + offset

        print(scale(1.5), scale(2, offset=1), scale(factor=3, x=1))
        print(scale.__name__, scale.__doc__, inspect.signature(scale))
    """)
    assert_prints(result, "3.0 5 3\nscale Scales x. (x: float, factor=2, *, offset=0) -> float\n")


def test_a_method_changes_its_instance(python):
    result = python("""
        import frazil

        class Tally:
            def __init__(self):
                self.total = 0
                self.seen = []

            @frazil.jit(strict=True)
            def add(self, count):
                for i in range(count):
                    self.total += i
                self.seen.append(count)
                return self

        tally = Tally()
        print(tally.add(10).add(100) is tally, vars(tally))
    """)
    assert_prints(result, "True {'total': 4995, 'seen': [10, 100]}\n")


def test_an_error_has_the_traceback_of_plain_python(python):
    source = """
        import frazil

        @frazil.jit
        def total(items, count):
            result = 0
            for i in range(count):
                result += items[i]
            return result

        print(total([1, 2, 3], 3))
        print(total([1, 2, 3], 4))
    """
    expected = python(source.replace("@frazil.jit", ""))
    assert "IndexError" in expected.stderr
    assert_same(python(source), expected)


DYNAMIC = """
    import frazil

    try:
        @frazil.jit(strict={strict})
        def evaluate(text):
            return eval(text)

        print(evaluate("6 * 7"))
    except Exception as error:
        print("refused:", str(error).replace(__file__, "FILE"))
"""


def test_dynamic_code_stays_in_cpython(python):
    assert_prints(python(DYNAMIC.format(strict=False)), "42\n")


def test_strict_raises_with_the_reason_and_the_line(python):
    result = python(DYNAMIC.format(strict=True))
    assert result.stdout.startswith("refused:"), result.stderr
    assert "eval" in result.stdout.replace("evaluate", "")
    assert "line 6" in result.stdout or ":6" in result.stdout


def test_disabled_compiles_nothing(python, cache_dir):
    source = """
        import frazil

        @frazil.jit
        def double(x):
            return 2 * x

        print(double(21))
    """
    assert_prints(python(source, FRAZIL_DISABLE="1"), "42\n")
    assert not list(cache_dir.rglob("*.so"))
