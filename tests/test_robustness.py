"""Native code stays interruptible and bounded in memory, and a bad C compiler costs only speed."""

import json
import signal
import subprocess
import sys
import time

import pytest
from harness import TIMEOUT_SECONDS, assert_prints, environment, run_frazil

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

SQUARES = """
    def squares(n):
        total = 0
        for i in range(n):
            total += i * i
        return total

    print(squares(1000))
"""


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


@pytest.mark.parametrize("compiler", ["false", "true"], ids=["fails", "writes-nothing"])
def test_a_broken_compiler_leaves_the_program_running(compiler, write_program, cache_dir):
    program = write_program(SQUARES)
    result = run_frazil(program, cache=cache_dir, eager=True, CC=compiler, FRAZIL_TESTING=None)
    assert (result.stdout, result.exit_code) == ("332833500\n", 0)
    assert not result.ran_natively

    mended = run_frazil(program, cache=cache_dir, eager=True)
    assert_prints(mended, "332833500\n")
    assert mended.ran_natively


def test_a_missing_compiler_is_reported_in_one_line(write_program, cache_dir, tmp_path):
    missing = str(tmp_path / "no-such-cc")
    result = run_frazil(write_program(SQUARES), cache=cache_dir, eager=True, CC=missing, FRAZIL_TESTING=None)
    assert (result.stdout, result.exit_code) == ("332833500\n", 0)
    assert len(result.stderr.splitlines()) == 1
    assert "compiler" in result.stderr


def test_a_compiler_error_cannot_pass_unseen_under_test(write_program, cache_dir):
    result = run_frazil(write_program(SQUARES), cache=cache_dir, eager=True, CC="false")
    assert result.exit_code != 0


@pytest.mark.parametrize("loop", ["for i in range(n): total ^= i", "total = sum(i % 3 for i in range(n))"])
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
