"""Resume code must do just what the user's own code would have done, from wherever it starts."""

import _thread
import gc
import posixpath
import random
import signal
import sys
import traceback
import weakref
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType

import pytest
from frazil._engine import _testing
from harness import PROGRAMS, assert_same, cases, run, run_cpython

HERE = Path(__file__).parent / "resume"
quick = pytest.mark.quick


@pytest.mark.parametrize(
    "program",
    cases([*(HERE / "programs").glob("*.py")], quick_every=1)
    + cases([*PROGRAMS.glob("semantics/*.py")], quick_every=8),
)
def test_program_runs_the_same_as_resume_code(program: Path) -> None:
    if "import numpy" in program.read_text(encoding="utf-8"):
        pytest.importorskip("numpy")
    assert_same(run(sys.executable, HERE / "run_as_resume_code.py", program), run_cpython(program))


class Account:
    def __init__(self, log, balance):
        log.append("opened")
        self.balance = 10 // balance

    def __enter__(self):
        return self

    def __exit__(self, kind, error, trace):
        return kind is KeyError


class Misbehaving:
    def __init__(self):
        return 1


def share(log, total, parts):
    try:
        return total // parts
    finally:
        log.append(("shared", parts))


def countdown(n):
    while n:
        yield n
        n -= 1


def arithmetic(log):
    total = 0
    for parts in countdown(3):
        first, *rest = [share(log, total + k, parts) for k in range(parts) if k != 1]
        total += first + len(rest)
    else:
        log.append(f"{total:>3}")
    return total


def recovery(log):
    for parts in (1, 0, 2):
        try:
            with Account(log, parts) as account:
                log.append({1: "found"}[account.balance // 10])
        except ZeroDivisionError as error:
            log.append(str(error))
            continue
        del account
    return account  # noqa: F821 - it is meant to be unbound


def early_return(log):
    scale = 2
    try:
        for i in range(3):
            while (i := i + 1) < 3:
                if (lambda x: x * scale)(i) == 4 and log:
                    return i
                if i == 2:
                    break
            log.append(i)
    finally:
        log.append("cleaned up")


def failure_in_comprehension(log):
    return {n: [share(log, 6, k) for k in (n, n - 1)] for n in (2, 1)}


def failure_in_constructor(log):
    log.append(Account(log, 5).balance)
    Misbehaving()


def stream(log):
    try:
        for n in (3, 2):
            log.append((yield share(log, 6, n)))
    except KeyError:
        yield "caught"
    finally:
        log.append("closed")


def observe(call: Callable[[list], object], *, with_traceback: bool = True) -> tuple:
    log = []
    try:
        return call(log), log
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)[2:] if with_traceback else []
        return repr(error), log, [(f.name, f.lineno, f.end_lineno, f.colno, f.end_colno) for f in frames]


# More than any of the functions above takes.
STEPS = range(330)


@quick
@pytest.mark.parametrize("pending", [False, True])
@pytest.mark.parametrize("by_loop", [False, True])
@pytest.mark.parametrize(
    "function", [arithmetic, recovery, early_return, failure_in_comprehension, failure_in_constructor]
)
def test_exit_at_every_instruction(function: Callable, by_loop: bool, pending: bool) -> None:
    # After a lap that raises, the stepper has no real frame to raise in, so its traceback differs.
    expected = observe(lambda log: function(log), with_traceback=not by_loop)
    for steps in STEPS:

        def call(log: list, steps: int = steps) -> object:
            return _testing.exit_after(function, [log], steps, pending=pending, by_loop=by_loop)

        assert observe(call, with_traceback=not by_loop) == expected, steps


@quick
@pytest.mark.parametrize("pending", [False, True])
@pytest.mark.parametrize(
    "use",
    [list, lambda rest: rest.send("sent"), lambda rest: rest.throw(KeyError()), lambda rest: rest.close()],
    ids=["next", "send", "throw", "close"],
)
def test_generator_carries_on(use: Callable[[Iterator], object], pending: bool) -> None:
    def original(log: list) -> tuple:
        generator = stream(log)
        return next(generator), use(generator), generator.__qualname__

    for steps in range(60):

        def resumed(log: list, steps: int = steps) -> tuple:
            yielded, rest = _testing.exit_after(stream, [log], steps, pending=pending)
            return yielded[0] if yielded else next(rest), use(rest), rest.__qualname__

        assert observe(resumed) == observe(original), steps


def depth(n):
    return 1 + depth(n - 1) if n else 0


@quick
def test_deep_stacks_take_no_c_stack() -> None:
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(60_000)
    try:
        assert _testing.exit_after(depth, [50_000], 10**7) == 50_000
        assert _testing.exit_after(depth, [50_000], 400_000) == 50_000
    finally:
        sys.setrecursionlimit(limit)


def interrupted(send_signal):
    try:
        send_signal[signal.SIGINT]
        while True:
            pass
    except KeyboardInterrupt:
        return "caught inside"


def calls_interrupted(send_signal):
    return interrupted(send_signal)


@quick
def test_waiting_signal_reaches_the_innermost_frame() -> None:
    class Sender:
        """Subscripting it leaves a signal waiting, where a call would handle the signal at once."""

        __getitem__ = staticmethod(_thread.interrupt_main)

    # The first round has to compile the resume code while the signal waits.
    steps_to_the_subscript = 9
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        for _ in range(2):
            outcome = _testing.exit_after(calls_interrupted, [Sender()], steps_to_the_subscript)
            assert outcome == "caught inside"
    finally:
        signal.signal(signal.SIGINT, previous)


class Link:
    __slots__ = ("__weakref__", "next", "value")

    def __init__(self, value, next):
        self.value, self.next = value, next


def first_of(items):
    return items[0]


@quick
def test_examples_have_the_types_but_keep_nothing_alive() -> None:
    chain = None
    for value in range(100):
        chain = Link([value / 2] * 50, chain)
    for _ in range(5):
        _testing.exit_after(first_of, [[chain]], 0)
    alive = weakref.ref(chain)
    del chain
    gc.collect()
    assert alive() is None
    examples = _testing.recorded_examples(first_of.__code__)
    assert len(examples) == 3
    assert examples[0].value == [49.5] * 4
    link = examples[0]
    for _ in range(200):
        link = link.next
        assert type(link) is Link


def load(path: Path) -> ModuleType:
    module = ModuleType(path.stem)
    exec(compile(path.read_text(), str(path), "exec"), vars(module))
    return module


@quick
def test_source_must_match_the_code(tmp_path: Path) -> None:
    path = tmp_path / "edited.py"
    path.write_text("def f(x):\n    return x + 1\n")
    before = load(path)
    path.write_text("def f(x):\n    return x - 1\n")
    assert _testing.flow_text(before.f.__code__) is None
    assert "%1 - %2" in _testing.flow_text(load(path).f.__code__)
    path.write_text("def f(x):\n    return x * 1\n")
    assert "%1 * %2" in _testing.flow_text(load(path).f.__code__)


@quick
def test_library_frames_are_hidden(tmp_path: Path) -> None:
    path = tmp_path / "frazil" / "_library" / "applying.py"
    path.parent.mkdir(parents=True)
    path.write_text("def apply(f): return [helper(f) for _ in 'a']\ndef helper(f): return f([], 1, 0)\n")
    apply = load(path).apply
    for steps in range(40):
        with pytest.raises(ZeroDivisionError) as raised:
            _testing.exit_after(apply, [share], steps)
        assert [frame.name for frame in traceback.extract_tb(raised.tb)[1:]] == ["share"], steps


@quick
def test_which_code_has_source() -> None:
    assert _testing.flow_text(random.Random.gauss.__code__).startswith("Plain Random.gauss(self, mu, sigma)")
    assert _testing.flow_text(eval("lambda: 1").__code__) is None
    is_frozen = posixpath.join.__code__.co_filename.startswith("<frozen")
    assert (_testing.flow_text(posixpath.join.__code__) is None) == is_frozen


@quick
def test_layouts_are_those_of_this_interpreter() -> None:
    assert _testing.layout_problem() is None
