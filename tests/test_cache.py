"""A bad cache or a bad C compiler costs only speed, and a run leaves nothing behind."""

import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import TIMEOUT_SECONDS, assert_prints, environment, run, run_cpython, run_frazil

SQUARES = """
    def squares(n):
        total = 0
        for i in range(n):
            total += i * i
        return total

    print(squares(1000))
"""
ANSWER = "332833500\n"


@pytest.fixture
def squares(write_program, cache_dir):
    """Runs a program eagerly as a user would, with no fault being fatal, and checks its output."""
    program = write_program(SQUARES)

    def check(cache=cache_dir, **variables):
        result = run_frazil(program, cache=cache, eager=True, **{"FRAZIL_TESTING": None, **variables})
        assert (result.stdout, result.exit_code) == (ANSWER, 0), result.stderr
        assert len(result.stderr.splitlines()) <= 1
        return result

    return check


@pytest.fixture
def compiler(tmp_path):
    """Writes a shell script to stand in for the C compiler."""

    def write(script):
        path = tmp_path / "my cc"
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        return str(path)

    return write


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS / 5
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_running(pid_file):
    try:
        status = Path("/proc", pid_file.read_text().strip(), "stat").read_text()
    except OSError:
        return False
    return status.rpartition(")")[2].split()[0] not in "ZX"


DAMAGE = {
    "truncated": lambda data: data[: len(data) // 2],
    "one-bit": lambda data: data[:99] + bytes(byte ^ 1 for byte in data[99:100]) + data[100:],
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=list(DAMAGE))
def test_a_damaged_cache_is_made_again(damage, squares, cache_dir):
    squares()
    for path in files_in(cache_dir):
        path.write_bytes(damage(path.read_bytes()))
    assert squares().stats["regions_compiled"] == 1
    assert squares().stats["regions_compiled"] == 0


def test_a_library_of_another_build_is_not_loaded(squares, cache_dir):
    squares()
    (first,) = cache_dir.rglob("*.so")
    assert squares(CC="cc -O1").stats["regions_compiled"] == 1
    (second,) = set(cache_dir.rglob("*.so")) - {first}
    shutil.copy(second, first)
    assert squares().stats["regions_compiled"] == 1


def test_what_another_kind_of_interpreter_wrote_is_not_used(squares):
    assert [squares(PYTHONOPTIMIZE=level).stats["regions_compiled"] for level in (None, "1", None)] == [
        1,
        1,
        0,
    ]


def test_a_cache_that_cannot_be_made_is_replaced_for_one_run(squares, tmp_path):
    (temporary := tmp_path / "temporary").mkdir()
    result = squares(cache=tmp_path / "program.py", TMPDIR=str(temporary))
    assert result.ran_natively
    assert not list(temporary.iterdir())


def test_the_cache_may_be_cleared_during_a_run(write_program, cache_dir):
    program = write_program(f"\n    import shutil; shutil.rmtree({str(cache_dir)!r}){SQUARES}")
    result = run_frazil(program, cache=cache_dir, eager=True, FRAZIL_TESTING=None)
    assert (result.stdout, result.exit_code) == (ANSWER, 0)
    assert len(result.stderr.splitlines()) == 1


def test_a_full_disk_is_harmless(write_program, cache_dir):
    command = [sys.executable, "-m", "frazil", "run", "--eager", write_program(SQUARES)]
    limited = ["sh", "-c", 'ulimit -f 0; exec "$@"', "sh", *command]
    result = run(*limited, FRAZIL_CACHE_DIR=cache_dir, FRAZIL_TESTING=None, PYTHONDONTWRITEBYTECODE="1")
    assert (result.stdout, result.exit_code) == (ANSWER, 0)
    assert len(result.stderr.splitlines()) == 1
    assert not files_in(cache_dir / "compiler-scratch")


def test_the_cache_is_private_and_is_not_used_otherwise(squares, cache_dir):
    squares()
    assert {path.stat().st_mode & 0o777 for path in [cache_dir, *cache_dir.iterdir()]} == {0o700}
    (cache_dir / "region-objects").chmod(0o777)
    result = squares()
    assert "another user could change" in result.stderr
    assert result.stats["regions_compiled"] == 1


def test_the_oldest_files_go_when_the_cache_is_too_large(squares, cache_dir):
    (cache_dir / "region-objects").mkdir(parents=True, mode=0o700)
    old = cache_dir / "region-objects" / "old.so"
    old.touch()
    os.truncate(old, 300 << 20)
    os.utime(old, (0, 0))
    assert squares().ran_natively
    assert not old.exists()


def test_many_processes_share_one_compile(squares):
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda _: squares(), range(5)))
    assert all(result.ran_natively for result in results)
    assert sum(result.stats["regions_compiled"] for result in results) == 1


MODEL = """
RATE = 2
class Cell:
    size = 3
    def weight(self):
        return 5
def bonus(i):
    return i + 7
def total(n):
    result, cell = 0, Cell()
    for i in range(n):
        result += RATE * cell.size + cell.weight() + bonus(i)
    return result
"""


def test_no_edit_leaves_stale_code(write_program, cache_dir, tmp_path):
    program, text = write_program("import model\nprint(model.total(100))"), MODEL
    for old, new in [("", ""), ("= 2", "= 2.5"), ("= 3", "= 4"), ("n 5", "n 6"), ("+ 7", "- 7")]:
        text = text.replace(old, new)
        (tmp_path / "model.py").write_text(text)
        result = run_frazil(program, cache=cache_dir, eager=True, PYTHONDONTWRITEBYTECODE="1")
        assert_prints(result, run_cpython(program, PYTHONDONTWRITEBYTECODE="1").stdout)
        assert result.ran_natively


def test_a_function_keeps_its_meaning_after_a_reload(write_program, cache_dir, tmp_path):
    (tmp_path / "model.py").write_text(
        "def total(n):\n    for i in range(3):\n        n += 1\n    return n\n"
    )
    program = write_program("""
        import importlib, pathlib, model

        old, path = model.total, pathlib.Path(model.__file__)
        path.write_text(path.read_text().replace("+= 1", "+= 100"))
        print(old(0) if importlib.reload(model) else None, model.total(0))
    """)
    result = run_frazil(program, cache=cache_dir, eager=True)
    assert_prints(result, "3 300\n")
    assert result.stats["regions_entered"] == 2


@pytest.mark.parametrize("command", ["false", "true", "no-such-cc"])
def test_a_broken_compiler_is_reported_in_one_line(command, squares):
    result = squares(CC=command)
    assert "C compiler" in result.stderr
    assert not result.ran_natively
    assert squares().ran_natively


def test_a_compiler_error_cannot_pass_unseen_under_test(write_program, cache_dir):
    assert run_frazil(write_program(SQUARES), cache=cache_dir, eager=True, CC="false").exit_code != 0


def test_a_hanging_compiler_is_stopped(squares, compiler, cache_dir):
    result = squares(CC=compiler("sleep 1000"), FRAZIL_CC_TIMEOUT="0.2")
    assert "did not finish" in result.stderr
    assert not list((cache_dir / "compiler-scratch").iterdir())


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=lambda ending: ending.name)
def test_the_compiler_ends_with_the_program(ending, write_program, compiler, cache_dir, tmp_path):
    pid, hang = tmp_path / "pid", tmp_path / "hang"
    hang.touch()
    command = compiler(
        f'test -e {hang} && echo $$ >{pid}.new && mv {pid}.new {pid} && exec sleep 1000; cc "$@"'
    )
    # A shell starts background jobs with the signal ignored.
    program = write_program("\n    import signal; signal.signal(2, signal.default_int_handler)" + SQUARES)
    with subprocess.Popen(
        [sys.executable, "-m", "frazil", "run", "--eager", program],
        env=environment(FRAZIL_CACHE_DIR=cache_dir, CC=command),
        stderr=subprocess.DEVNULL,
    ) as process:
        wait_until(pid.exists)
        process.send_signal(ending)
    assert process.returncode == -ending
    wait_until(lambda: not is_running(pid) and not list((cache_dir / "compiler-scratch").iterdir()))

    hang.unlink()
    result = run_frazil(program, cache=cache_dir, eager=True, CC=command)
    assert_prints(result, ANSWER)
    assert result.ran_natively


def test_a_program_that_is_shorter_than_its_compile_turns_native(
    write_program, compiler, cache_dir, tmp_path
):
    # Each run lasts until the compiler has started, and in the first that never ends.
    pid, mended = tmp_path / "pid", tmp_path / "mended"
    command = compiler(
        f'test -e {mended} && exec cc "$@"; echo $$ >{pid}.new; mv {pid}.new {pid}; exec sleep 1000'
    )
    program = write_program(f"""
        import os

        def work():
            total = 0
            for i in range(200_000):
                total += i % 7
            return total

        def main():
            locals()
            total = work()
            while not os.path.exists("{pid}"):
                locals()
                work()
            return total

        print(main())
    """)
    assert_prints(run_frazil(program, cache=cache_dir, CC=command), "599994\n")
    wait_until(lambda: not is_running(pid))
    assert not list((cache_dir / "compiler-scratch").iterdir())

    mended.touch()
    second, third = (run_frazil(program, cache=cache_dir, CC=command) for _ in range(2))
    assert second.stats["regions_compiled"] > 0
    assert_prints(third, "599994\n")
    assert third.ran_natively


def test_a_build_that_gains_little_is_not_started_and_stopped_for_ever(
    write_program, compiler, cache_dir, tmp_path
):
    slow = tmp_path / "slow"
    command = compiler(f'test -e {slow} && sleep 3; exec cc "$@"')
    program = write_program(f"""
        import os
        import time

        total = 0
        for i in range(100_000_000):
            total += i % 7
        if os.path.exists("{slow}"):
            for i in range(600_000):
                total += i % 5
            time.sleep(0.6)
        print(total)
    """)
    run_frazil(program, cache=cache_dir, CC=command)
    slow.touch()
    runs = [run_frazil(program, cache=cache_dir, CC=command) for _ in range(5)]
    assert_prints(runs[-1], "301199995\n")
    assert (runs[-1].stats["compile_seconds"], runs[-1].stats["regions_entered"]) == (0, 2)
