"""What the compiler decides, read from the IR of one small function. Each hit has its near miss beside it."""

import re
from textwrap import dedent

import pytest
from harness import assert_same, run_cpython, run_frazil

VECTOR = """
class Vector:
    def __init__(self, x, y):
        self.x = x
        self.y = y

    def __sub__(self, other):
        return Vector(self.x - other.x, self.y - other.y)

    def dot(self, other):
        return self.x * other.x + self.y * other.y
"""


@pytest.fixture
def ir_of(write_program, cache_dir, tmp_path):
    """Runs `print(f(...))` natively, and gives the IR of `f`'s region."""

    def compile_and_run(source, arguments, prelude="", exits=0):
        program = write_program(f"{prelude}\n{dedent(source)}\nprint(f({arguments}))\n")
        result = run_frazil(program, cache=cache_dir, eager=True, FRAZIL_DUMP=str(tmp_path / "dump"))
        assert_same(result, run_cpython(program))
        assert result.ran_natively
        assert result.stats["exits"] == exits
        (dump,) = (tmp_path / "dump").glob("*-f-*.ir")
        return dump.read_text()

    return compile_and_run


def operations(ir):
    return set(re.findall(r"^    (?:v\d+: [^=]+ = )?(\w+)", ir, re.MULTILINE))


def signatures(ir, name):
    return sorted(re.findall(rf"^function f\d+ {name} -> (.*)$", ir, re.MULTILINE))


def test_each_argument_type_gets_its_own_template(ir_of):
    source = """
        def twice(x, n):
            return x + x if n == 0 else twice(x, n - 1)

        def f(n):
            x = 3
            first = twice(x, n)
            x = "ho"
            return first, twice(x, n)
    """
    assert signatures(ir_of(source, "2"), "twice") == ["int", "str"]


def test_lists_are_typed_by_allocation_site(ir_of):
    source = """
        def f(n):
            return [i for i in range(n)], [i / 2 for i in range(n)], [0] + [0.5]
    """
    assert signatures(ir_of(source, "3"), "f") == ["tuple[list[int], list[float], list[int | float]]"]


def test_an_index_below_the_length_is_not_checked(ir_of):
    source = """
        def f(xs):
            total = 0.0
            for i in range(len(xs)):
                total += xs[i] * (i + 1)
            return total
    """
    assert not operations(ir_of(source, "[1.5, 2.5]")) & {"index", "natural_index", "int_add"}


def test_an_index_into_a_shrinking_list_is_checked(ir_of):
    source = """
        def f(xs):
            total = 0.0
            for i in range(len(xs)):
                total += xs[i]
                if total > 100:
                    xs.pop()
            return total
    """
    assert "natural_index" in operations(ir_of(source, "[1.5, 2.5]"))


def test_a_masked_product_wraps(ir_of):
    source = """
        def f(h):
            return (h * 4294967291 + 7) & 0xFFFFFFFF
    """
    assert "wrapping_mul" in operations(ir_of(source, "4294967295"))


def test_a_product_that_is_used_whole_is_checked(ir_of):
    source = """
        def f(h):
            product = h * 4294967291
            return product & 0xFFFFFFFF, product
    """
    assert "int_mul" in operations(ir_of(source, "5"))


def test_a_temporary_object_is_not_allocated(ir_of):
    source = """
        def f(a, b):
            return (a - b).dot(a - b)
    """
    used = operations(ir_of(source, "Vector(1.0, 2.0), Vector(0.5, 0.25)", VECTOR))
    assert not used & {"New", "call", "Retain", "Release"}


def test_a_returned_object_is_allocated(ir_of):
    source = """
        def f(x):
            return [Vector(x, x)][0].x, len([Vector(x, x)])
    """
    assert "New" in operations(ir_of(source, "1.0", VECTOR))


def test_a_generator_is_fused_with_its_consumer(ir_of):
    source = """
        def f(xs, ys, scale):
            return max(x * y * scale for x, y in zip(xs, ys))
    """
    assert not operations(ir_of(source, "[1.0, 2.0], [3.0, 4.0], 0.5")) & {"New", "call", "call_out"}


def test_rows_are_borrowed_unless_they_can_be_replaced(ir_of):
    source = """
        def f(rows):
            total = 0
            for row in rows:
                for item in row:
                    total += item
            return total
    """
    assert "Retain" not in operations(ir_of(source, "[[1, 2], [3]]"))


def test_a_row_that_is_replaced_while_in_use_is_retained(ir_of):
    source = """
        def f(rows):
            row = rows[0]
            rows[0] = [9]
            return row[0]
    """
    assert "Retain" in operations(ir_of(source, "[[1, 2], [3]]"))


def test_attributes_that_every_instance_has_are_read_unchecked(ir_of):
    source = """
        def f(a):
            return a.x
    """
    assert re.search(r'LoadField\("x"\)\(v\d+\)$', ir_of(source, "Vector(1.0, 2.0)", VECTOR), re.MULTILINE)


def test_a_store_goes_where_the_search_before_it_ended(ir_of):
    source = """
        def f(words):
            counts = {}
            for i, word in enumerate(words):
                count = counts.get(word, 0)
                if i % 7 == 3:
                    counts.pop(words[i - 1], None)
                if i % 31 == 30:
                    counts.clear()
                for extra in range(i % 4):
                    counts[str(extra + i)] = 0
                counts[word] = count + 1
                counts[word] += 1
            return counts
    """
    assert "dict_update" in operations(ir_of(source, "'a bb a c a a bb d c'.split() * 20"))


def test_a_store_with_no_search_before_it_makes_its_own(ir_of):
    source = """
        def f(words):
            return {word: len(word) for word in words}
    """
    assert "dict_update" not in operations(ir_of(source, "['a', 'bb', 'a']"))


@pytest.mark.parametrize(
    ("clause", "makes_exception"),
    [("counts[key] = 1", False), ("continue", False), ("counts[key] = 1 // key", True)],
)
def test_a_missing_key_needs_no_exception_unless_its_clause_could_raise(clause, makes_exception, ir_of):
    source = f"""
    def f(keys):
        counts = {{1: 0}}
        for key in keys:
            try:
                counts[key] += 1
            except KeyError:
                {clause}
        return counts
    """
    assert ("call_out" in operations(ir_of(source, "[1, 2, 2, 3]"))) == makes_exception


def test_a_temporary_directory_is_held_natively_and_removed_on_time(ir_of):
    source = """
    def f(count):
        with tempfile.TemporaryDirectory(dir=NAME):
            total = sum(i * i for i in range(count))
            show()
        show()
        return total
    """
    prelude = "import os, tempfile\nPARENT = tempfile.TemporaryDirectory()\nNAME = PARENT.name\n"
    prelude += "show = eval('lambda: print(len(os.listdir(NAME)))')"
    assert "call_out" in operations(ir_of(source, "10", prelude))


@pytest.mark.parametrize(
    ("guard", "is_native"),
    [("with open(__file__) as file:", True), ("with closing(open(__file__)) as file:", False)],
)
def test_a_generator_that_holds_only_a_file_is_native(guard, is_native, ir_of):
    source = f"""
    def lengths():
        {guard}
            for line in file:
                yield len(line)

    def f(scale):
        scale *= 2
        for _ in lengths():
            return scale
    """
    ir = ir_of(source, "3", "from contextlib import closing", exits=int(not is_native))
    assert ("watch_generator" in operations(ir)) == is_native


def test_an_exact_statistic_needs_no_call_out(ir_of):
    source = """
    def f(values):
        return statistics.mean(x * x for x in values), statistics.stdev(values)
    """
    found = operations(ir_of(source, "[0.1, 2.5, 7.0]", "import statistics"))
    assert "exact_moment" in found and "call_out" not in found


def test_a_result_that_is_only_shown_need_not_have_been_seen(ir_of):
    source = """
    def f(count):
        print(json.loads("1.5"), f"{json.loads('2'):4d}", count * count)
    """
    assert "call_out" in operations(ir_of(source, "3", "import json"))


def test_a_dict_with_computed_keys_is_spread_natively(ir_of):
    source = """
    def f(names):
        return Vector(**{name: len(name) for name in names}).x
    """
    assert "call_out" not in operations(ir_of(source, "['y', 'x']", VECTOR))


def test_a_context_manager_is_compiled_with_its_generator(ir_of):
    source = """
        from contextlib import contextmanager, suppress

        @contextmanager
        def pushed(stack, item):
            stack.append(item)
            try:
                yield len(stack)
            finally:
                stack.pop()

        def f(n):
            stack, total = [], 0
            for i in range(n):
                with pushed(stack, i) as depth, suppress(KeyError):
                    total += depth
            return total
    """
    ir = ir_of(source, "3")
    assert {"list_push", "list_take"} <= operations(ir)


@pytest.mark.parametrize(("ending", "is_native"), [("pass", True), ("break", False)])
def test_a_generator_with_finally_is_native_if_it_is_run_to_its_end(
    write_program, cache_dir, ending, is_native
):
    source = f"""
        def halves(n, log):
            try:
                for i in range(n):
                    yield i / 2
            finally:
                log.append(n)

        def f(n):
            log = []
            for half in halves(n, log):
                if half > n:
                    {ending}
            return log
    """
    program = write_program(dedent(source) + "print(f(3))")
    result = run_frazil(program, cache=cache_dir, eager=True, FRAZIL_LOG="1")
    assert result.stdout == "[3]\n"
    assert result.ran_natively
    assert ("the call of `halves`" not in result.stderr) == is_native


def test_a_sample_has_the_type_of_its_population(ir_of):
    source = """
        def f(names):
            return random.sample(names, 2)
    """
    ir = ir_of(source, "['a', 'b', 'c']", prelude="import random; random.seed(1)")
    assert signatures(ir, "f") == ["list[str]"]


@pytest.mark.parametrize(("change", "is_copied"), [("pass", False), ("xs[-1] = total", True)])
def test_a_slice_is_read_in_place_while_its_list_stays_the_same(ir_of, change, is_copied):
    source = f"""
        def f(xs):
            total = 0
            for x in xs[:0:-2]:
                total += x
                {change}
            return total
    """
    assert ("list_extend" in operations(ir_of(source, "[1, 2, 3, 4, 5]"))) == is_copied


def test_a_standard_module_that_names_weakref_keeps_no_variable_alive(ir_of):
    source = """
        def f(rows):
            counts = Counter()
            for row in rows:
                counts[row[0]] += 1
            return len(counts)
    """
    assert "KeepAlive" not in operations(ir_of(source, "[[1], [2], [1]]", "from collections import Counter"))


def test_a_clamped_index_is_known_not_to_be_negative(ir_of):
    source = """
        def f(xs):
            return [xs[max(i - 1, 0)] for i in range(len(xs))]
    """
    assert "index" not in operations(ir_of(source, "[1, 2, 3]"))


@pytest.mark.parametrize(
    "select", ["nlargest(3, items)", "nsmallest(2, items, key=abs)", "nlargest(99, items)"]
)
def test_the_extremes_of_a_generator_are_found_with_no_exit(ir_of, select):
    source = f"""
        def f(n):
            items = (k * 7 % 11 - 5 for k in range(n))
            return heapq.{select}
    """
    assert "call_out" not in operations(ir_of(source, "20", "import heapq"))


@pytest.mark.parametrize(("lap", "is_light"), [("n ^= xs[n & 1] + i", True), ("xs.insert(0, i)", False)])
def test_only_a_loop_of_light_laps_polls_less_often(ir_of, lap, is_light):
    source = f"""
        def f(xs, n):
            for i in range(n):
                {lap}
            return n, xs[0]
    """
    assert ("before_horizon" in operations(ir_of(source, "[1, 2], 2500"))) == is_light


@pytest.mark.parametrize(("clause", "makes_exception"), [("misses += 1", False), ("misses //= n", True)])
def test_a_callee_makes_no_exception_that_its_caller_would_drop(clause, makes_exception, ir_of):
    source = f"""
    class Odd(Exception):
        pass

    def half(n):
        if n % 2:
            raise Odd(n)
        return n // 2

    def f(count):
        misses = half(4)
        for n in range(count):
            try:
                half(n)
            except Odd:
                {clause}
        return misses
    """
    ir = ir_of(source, "5")
    assert ("same_pointer" not in operations(ir)) == makes_exception


@pytest.mark.parametrize(("step", "is_checked"), [("- 1", False), ("+ 1", True)])
def test_an_index_that_counts_down_from_below_the_length_is_not_checked(step, is_checked, ir_of):
    source = f"""
    def f(xs):
        total = 0.0
        for i in range(1, len(xs)):
            j = i - 1
            while j >= 0 and xs[j] < 2:
                total += xs[j + 1]
                j = j {step}
        return total
    """
    found = operations(ir_of(source, "[1.0, 2.0, 3.0]"))
    assert bool(found & {"index", "natural_index"}) == is_checked
