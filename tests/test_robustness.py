"""Native code stays interruptible and bounded, and gets along with threads, forks and tracers."""

import json
import signal
import subprocess
import sys
import textwrap
import time

import pytest
from harness import TIMEOUT_SECONDS, assert_prints, assert_same, environment, run, run_cpython, run_frazil

SPIN = """
    import signal

    def spin(limit):
        n = 0
        while n != limit:
            n = (n + 1) % 1000
        return n

    # A shell starts background jobs with the signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    spin(500)
    try:
        print("compiled", flush=True)
        spin(-1)
    finally:
        print("cleaned up")
"""


@pytest.mark.quick
def test_ctrl_c_stops_a_native_loop(write_program, cache_dir, tmp_path):
    stats = tmp_path / "stats.json"
    with subprocess.Popen(
        [sys.executable, "-m", "frazil", "run", "--eager", "--stats", stats, write_program(SPIN)],
        env=environment(FRAZIL_CACHE_DIR=cache_dir),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            assert process.stdout.readline() == "compiled\n", process.stderr.read()
            # The results are the same wherever the signal lands; this lets it land in the loop.
            time.sleep(0.5)
            process.send_signal(signal.SIGINT)
            stdout, stderr = process.communicate(timeout=TIMEOUT_SECONDS)
        finally:
            process.kill()

    assert stdout == "cleaned up\n"
    assert stderr.endswith("\nKeyboardInterrupt\n")
    assert process.returncode == -signal.SIGINT
    assert json.loads(stats.read_text())["regions_entered"] > 0


def test_cyclic_garbage_stays_bounded(write_program, cache_dir):
    # Kept alive, the rings would take more than 500 MB.
    program = write_program("""
        class Node:
            def __init__(self, value):
                self.values = [value] * 8
                self.other = None

        def churn(rings):
            recent = [Node(0) for _ in range(16)]
            total = 0
            for i in range(rings):
                a, b = Node(i), Node(1)
                a.other, b.other = b, a
                recent[i % 16] = a
                total += recent[i % 16].other.values[i % 8]
            return total

        print(churn(3_000_000))
        with open("/proc/self/status") as status:
            print(status.read().split("VmHWM:")[1].split()[0])
    """)
    result = run_frazil(program, cache=cache_dir, eager=True)
    assert (result.exit_code, result.stderr) == (0, "")
    total, peak_kib = map(int, result.stdout.split())
    assert total == 3_000_000
    assert result.ran_natively
    assert peak_kib < 150 * 1024


@pytest.mark.parametrize("loop", ["for i in range(n): total ^= i", "total = sum(i % 3 for i in range(n))"])
@pytest.mark.quick
def test_signal_reaches_an_endless_inner_loop(loop, write_program, cache_dir):
    program = write_program(f"""
        import signal

        def spin(n):
            total = 0
            {loop}
            return total

        def attempts():
            for n in (5, 10**15):
                spin(n)

        def stop(*_):
            raise TimeoutError

        signal.signal(signal.SIGVTALRM, stop)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.5)
        try:
            attempts()
        except TimeoutError:
            print("stopped")
    """)
    result = run_frazil(program, cache=cache_dir, eager=True)
    assert_prints(result, "stopped\n")
    assert result.ran_natively


def test_ctrl_c_stops_a_native_sort(write_program, cache_dir):
    program = write_program("""
        import ctypes, signal

        def arrange(rows):
            rows.sort()

        signal.signal(signal.SIGINT, signal.default_int_handler)
        arrange(["b" * 20, "a" * 20])
        # Each comparison reads 64 kB, so the whole sort would take many seconds.
        texts = ["x" * 2**16 + str(i) for i in range(16)]
        rows = [texts[i * i % 61 % 16] for i in range(1_000_000)]
        first = rows[:20]
        # A timer in the kernel sends the signal, after a moment of this process's own time.
        libc, timer = ctypes.CDLL(None), ctypes.c_void_p()
        libc.timer_create(2, (ctypes.c_int * 16)(0, 0, signal.SIGINT), ctypes.byref(timer))
        libc.timer_settime(timer, 0, (ctypes.c_long * 4)(0, 0, 0, 100_000_000), None)
        try:
            arrange(rows)
        except KeyboardInterrupt:
            print("stopped", rows[:20] == first)
    """)
    result = run_frazil(program, cache=cache_dir, eager=True)
    assert_prints(result, "stopped True\n")
    assert result.ran_natively


@pytest.fixture
def compare(write_program, cache_dir):
    """Checks an eager run against CPython, and returns it."""

    def check(source, **variables):
        program = write_program(source)
        result = run_frazil(program, cache=cache_dir, eager=True, **variables)
        assert_same(result, run_cpython(program))
        assert result.exit_code == 0
        return result

    return check


@pytest.mark.quick
def test_deep_recursion_and_huge_allocations_raise(compare):
    result = compare("""
        import resource, sys, threading

        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))

        def descend(n):
            return 0 if n == 0 else descend(n - 1) + 1

        def allocate(kind, n):
            if kind == 0: return len([0.5] * n)
            if kind == 1: return len("ab" * n)
            if kind == 2: return len(bytearray(n))
            if kind == 3: return len(list(range(n)))
            if kind == 4: return len((1, 2) * n)
            if kind == 5: return len("a".ljust(n))
            return (1 << n).bit_length()

        def attempt(function, *arguments):
            locals()
            try:
                print(function(*arguments))
            except (MemoryError, RecursionError) as error:
                print(type(error).__name__)

        attempt(descend, 10)
        attempt(descend, 10**7)
        [attempt(allocate, kind, n) for n in (3, 2**56) for kind in range(7)]
        sys.setrecursionlimit(10**6)
        attempt(descend, 300_000)
        threading.stack_size(128 << 10)
        small = threading.Thread(target=attempt, args=(descend, 50_000))
        small.start()
        small.join()
    """)
    assert result.stdout.count("MemoryError") == 7
    assert "RecursionError" in result.stdout
    assert result.ran_natively


def with_body(*lines):
    return "def f(x):\n" + "".join(f"    {line}\n" for line in lines) + "print(f(3))\n"


BEYOND_A_LIMIT = {
    "depth": with_body("return " + " + ".join(["x"] * 600)),
    "length": with_body(*(f"x = (x * 3 + {i}) % 1001" for i in range(3000)), "return x"),
    "tuples": with_body(*["x = (x, x)"] * 40, "return len(x)"),
    "calls": "".join(f"def f{i}(x):\n    return f{i + 1}(x) + 1\n" for i in range(160)).replace(
        "f160", "abs"
    ),
}


@pytest.mark.parametrize("limit", ["depth", "length"])
def test_code_beyond_a_limit_stays_in_cpython(limit, compare):
    assert not compare(BEYOND_A_LIMIT[limit]).ran_natively


@pytest.mark.parametrize(
    ("limit", "function", "reason"), [("tuples", "f", "1000 parts"), ("calls", "f0", "150 different calls")]
)
def test_inference_stops_at_a_limit(limit, function, reason, write_program, cache_dir):
    source = BEYOND_A_LIMIT[limit].replace("print(f(3))", "")
    program = write_program(f"import frazil\n{source}\nfrazil.jit({function}, strict=True)(3)")
    assert reason in run_cpython(program, FRAZIL_CACHE_DIR=cache_dir).stderr


@pytest.mark.parametrize(
    "expression", ["x" + " + x" * 100_000, "-(" * 100_000 + "x" + ")" * 100_000], ids=["chain", "brackets"]
)
@pytest.mark.parametrize("target", [["cpp"], ["python", "--unroll", "i:2"]], ids=" ".join)
def test_translation_refuses_deep_code(expression, target, write_program):
    program = write_program(with_body(f"return {expression}"))
    result = run(sys.executable, "-m", "frazil", "translate", program, "--to", *target)
    assert result.exit_code == 1
    assert "program.py:2" in result.stderr


@pytest.mark.quick
def test_threads_forks_and_coroutines(compare):
    result = compare("""
        import asyncio, os, threading, time

        def fill(cells, index, n):
            for i in range(n):
                cells[index] += i % 7
            return cells[index]

        def wait_for(flag):
            while not flag[0]:
                pass

        print(fill([0], 0, 100), flush=True)
        if os.fork() == 0:
            print("child", fill([0], 0, 1000), flush=True)
            os._exit(0)
        os.wait()

        cells, flag = [0] * 3, [False]
        threads = [threading.Thread(target=fill, args=(cells, index, 300_000)) for index in range(3)]
        threads.append(threading.Timer(0.05, flag.__setitem__, (0, True)))
        [thread.start() for thread in threads]
        wait_for(flag)
        [thread.join() for thread in threads]
        print(cells)

        async def task(index):
            await asyncio.sleep(0)
            return fill(cells, index, 1000)

        async def main():
            print(await asyncio.gather(task(0), task(1)))

        asyncio.run(main())
    """)
    assert result.ran_natively


TRACED = """
    def double(x):
        return 2 * x

    def total(n):
        result = 0
        for i in range(n):
            result += double(i)
        return result
"""


@pytest.mark.quick
def test_debuggers_and_profilers_see_every_call(compare):
    result = compare(f"""
    import cProfile, io, pdb, sys
    {TRACED}
    def suspicious(n):
        for i in range(n):
            if i == 3:
                debugger.set_trace()
                seen = i
        return seen

    print(total(10))
    with cProfile.Profile() as profile:
        total(50)
    print([entry.callcount for entry in profile.getstats() if entry.code is double.__code__])
    commands = io.StringIO("p (i, n)\\nbreak double\\ncontinue\\ncontinue\\np x, 'x'\\nclear 1\\ncontinue\\n")
    debugger = pdb.Pdb(stdin=commands, stdout=io.StringIO(), nosigint=True, readrc=False)
    print(suspicious(5), total(5))
    print([answer in debugger.stdout.getvalue() for answer in ("(3, 5)", "(1, 'x')")])
    """)
    assert result.stdout == "90\n[50]\n3 20\n[True, True]\n"
    assert result.ran_natively


@pytest.mark.quick
def test_coverage_sees_every_line(tmp_path, cache_dir):
    pytest.importorskip("coverage")
    (tmp_path / "measured.py").write_text(textwrap.dedent(TRACED).lstrip())
    (tmp_path / "main.py").write_text(
        "import coverage, measured\n"
        "measured.total(3)\n"
        "meter = coverage.Coverage(data_file=None)\n"
        "with meter.collect():\n"
        "    measured.total(3)\n"
        "print(sorted(meter.get_data().lines(measured.__file__)))\n"
    )
    result = run_frazil(tmp_path / "main.py", cache=cache_dir, eager=True)
    assert_prints(result, "[2, 5, 6, 7, 8]\n")
    assert result.ran_natively


@pytest.mark.parametrize("step", ["entering", "accounting", "learning"])
def test_a_panic_leaves_the_program_running(step, write_program, cache_dir):
    program = write_program("""
        def grow(items, n):
            for i in range(n):
                items.append(items[-1] * 1000)
            return len(items), items[-1]

        print(grow([1], 10))
    """)
    assert run_frazil(program, cache=cache_dir, eager=True, FRAZIL_FORCE_PANIC=step).exit_code == 70
    result = run_frazil(program, cache=cache_dir, eager=True, FRAZIL_FORCE_PANIC=step, FRAZIL_TESTING=None)
    assert_prints(result, f"{11, 1000**10}\n")


AWKWARD = """\
def größe(ﬁn, wörter):
\tint = FZ_INLINE = 0
\tfor char in range(ﬁn):
\t\tint += len(wörter + "é*/ \\" ??/ \\\\ %s \\0") + \\
\t\t\tchar
\t\tFZ_INLINE += "/*\\n#error" < wörter
\treturn int, FZ_INLINE, wörter + '''"
$(exit 1)'''
print(größe(5, "ß"))
print("é", größe(5, None))
"""
SAVED = {
    "bom-crlf": b"\xef\xbb\xbf" + AWKWARD.replace("\n", "\r\n").encode(),
    "latin-1": ("# -*- coding: latin-1 -*-\n" + AWKWARD.replace("ﬁ", "fi")).encode("latin-1"),
    "form-feed": ("\f\n" + AWKWARD.rstrip()).encode(),
}


@pytest.mark.parametrize("source", SAVED.values(), ids=list(SAVED))
def test_source_and_paths_as_people_save_them(source, tmp_path):
    folder = tmp_path / 'it\'s "my" $(größe) */'
    folder.mkdir()
    (program := folder / "a b.py").write_bytes(source)
    result = run_frazil(program, cache=folder / "the cache", eager=True)
    assert_same(result, run_cpython(program))
    assert "TypeError" in result.stderr
    assert result.stats["regions_entered"] > 0
