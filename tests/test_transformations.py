"""Transformed code gives the results of the original, and what would not is refused."""

import copy
import textwrap

import frazil
import numpy as np
import pytest

pytestmark = pytest.mark.quick


def transform(text, *flags):
    return frazil.translate(text=textwrap.dedent(text), from_="python", to="python", flags=flags)


def outcome(text, arguments):
    """The result of the function `f`, its arguments afterward, and what was logged."""
    namespace = {"frazil": frazil, "np": np, "log": []}
    exec(textwrap.dedent(text), namespace)
    arguments = copy.deepcopy(arguments)
    return repr((namespace["f"](*arguments), arguments, namespace["log"]))


@pytest.mark.parametrize(
    "bounds", ["n", "2, n", "1, n + 1, 3", "n, -1, -2", "0, n, n // 4 + 2", "len(log) + n"]
)
def test_unrolling_keeps_every_iteration_and_the_last_value(bounds):
    text = f"""
        def f(n):
            i = i_rest = None
            for i in range({bounds}):  # each
                log.append(2 * i - i + i**2)
                n += 1
            return i, i_rest
    """
    unrolled = transform(text, "--unroll", "i:3")
    assert unrolled.count("log.append") == 4 and "# each" in unrolled
    for n in range(-1, 14):
        assert outcome(unrolled, [n]) == outcome(text, [n])


@pytest.mark.parametrize(
    ("body", "mark"),
    [
        ("a[i] += 2 * b[i + 1]", "a[i:i + 4] += 2 * b[i + 1:i + 5]"),
        ("a[i] = b[i - 1]", "# omp simd\n"),
        ("t = b[i] * i; total += t", "# omp simd private(t) reduction(+:total)\n"),
        ("a[i + 4] = a[i]", "a[i + 4:i + 8] = a[i:i + 4]"),
    ],
)
def test_vectorizing_keeps_the_results(body, mark):
    text = f"""
        def f(a: frazil.ndarray[1, float], b: frazil.ndarray[1, float], n: int):
            total = 0.0
            for i in range(n):
                {body}
            return total
    """
    vectorized = transform(text, "--vectorize", "i:4")
    assert mark in vectorized
    for n in range(11):
        arguments = [np.arange(15.0), np.arange(15.0) ** 2, n]
        assert outcome(vectorized, arguments) == outcome(text, arguments)


CALLEES = [
    "def g(x, y=2): return x * y + x",
    "def g(x, y=2):\n    # no negatives\n    if x < 0: return 0\n    t = x - y\n    return t",
    "def g(x, y=2):\n    x += 1\n    log.append(x)\n    if x > 2:\n"
    "        if y: return x\n        x = 9\n    return -x",
    "def g(x, y=2):\n    for t in range(4):\n        for n in range(t):\n            if n == x:\n"
    "                return t\n        log.append(t)\n    return y",
]


@pytest.mark.parametrize("callee", CALLEES)
@pytest.mark.parametrize(
    "line",
    [
        "t = 3 * g(n - 1) - t",
        "t = [noted(1), g(y=noted(n), x=noted(t)), len(log)]",
        "t += g(g(n), 0)",
        "g(n)",
    ],
)
def test_inlining_keeps_the_results_and_the_order_of_effects(callee, line):
    text = f"def noted(v):\n    log.append(v)\n    return v\n{callee}\n"
    text += f"def f(n):\n    t = 1\n    {line}\n    return t, n\n"
    inlined = transform(text, "--inline", "g")
    assert "g(" not in inlined.partition("def f")[2]
    for n in range(-2, 5):
        assert outcome(inlined, [n]) == outcome(text, [n])


@pytest.mark.parametrize(
    ("body", "directive"),
    [
        ("a[i] = b[i - 1] + a[i]", ""),
        ("t = b[i]; a[2 * i] = t; a[2 * i + 1] = t", " private(t)"),
        ("total = total + b[i]; top = max(top, a[i])", " reduction(+:total) reduction(max:top)"),
        ("for j in range(n): a[i * n + j] = square(j)", " private(j)"),
        ("a[i] = a[i - 1]", None),
        ("a[b[i]] += 1", None),
        ("a[0] = b[i]", None),
        ("a[i] = total; total += 1", None),
        ("top = b[i]", None),
        ("view[i] = a[i]", None),
        ("a[i] = sum(a)", None),
        ("print(a[i])", None),
        ("if a[i]: break", None),
    ],
)
def test_only_independent_iterations_are_parallelized(body, directive):
    text = f"""
        def square(x):
            return x * x
        def f(a, b, n):
            total = top = 0
            view = a[1:]
            for i in range(1, n):
                {body}
            return total, top
    """
    above = transform(text, "--parallelize").partition("for i in")[0].splitlines()[-2].strip()
    assert above == ("view = a[1:]" if directive is None else f"# omp parallel for{directive}")


@pytest.mark.parametrize(
    ("loop", "is_parallel"),
    [
        ("b[i] = before(i)", True),
        ("a[i] = before(i)", False),
        ("a[i] = through(i)", False),
        ("view[i] = before(i)", False),
        ("total += so_far()", False),
    ],
)
@pytest.mark.parametrize(
    "place", ["if True:", "def f():\n            global total"], ids=["module", "function"]
)
def test_what_a_callee_reads_counts_as_read(place, loop, is_parallel):
    text = f"""
        a, b, total = [1] * 9, [1] * 9, 0
        def before(i):
            return a[i - 1]
        def through(i):
            return before(i)
        def so_far():
            return total
        {place}
            view = a
            for i in range(1, 9):
                {loop}
    """
    assert ("# omp" in transform(text, "--parallelize")) == is_parallel


@pytest.mark.parametrize(
    ("text", "flag", "reason"),
    [
        ("for i in range(9):\n    if i: break", "--unroll=i:2", "has a `break`"),
        ("for i in [1]:\n    pass", "--unroll=i:2", "does not run over a `range`"),
        ("for j in range(9):\n    pass", "--unroll=i:2", "no loop over `i`"),
        (
            "for i in range(9):\n    a[i + 1] = a[i]",
            "--vectorize=i:2",
            r"write `a\[i \+ 1\]` where another uses",
        ),
        ("def g(n):\n    return g(n)\ng(1)", "--inline=g", "recursive"),
        ("def g():\n    x = 1\n    return x\nwhile g():\n    pass", "--inline=g", "exactly once"),
        ("def g():\n    return k\ndef f(k):\n    return g()", "--inline=g", "the global `k`"),
    ],
)
def test_an_unsafe_request_is_refused_with_its_reason(text, flag, reason):
    with pytest.raises(frazil.TranslationError, match=reason):
        transform(text, flag)


def test_live_functions_stack_and_keep_their_cells():
    weight = 2

    def weighted(x):
        return weight * x

    def total(items, start=1):
        """Adds up."""
        for i in range(len(items)):
            start += weighted(items[i])
        return start

    changed = frazil.unroll("i", 2)(frazil.inline(total, weighted))
    assert "start += weight * items[i + 1]" in changed.source and changed.__doc__ == "Adds up."
    weight = 3
    assert changed([1, 2, 3]) == total([1, 2, 3]) == 19
