"""Measures how soon each kind of native loop answers Ctrl-C. Run it with a Python that has frazil.

A timer in the kernel sends SIGINT. The delay runs until the program's handler for KeyboardInterrupt, in
processor time, so that other work on the machine does not count. The exit code is 1 if any is over the limit.
"""

import ctypes
import signal
import sys
import time
from collections.abc import Callable, Iterator

import frazil
import numpy as np

LIMIT_SECONDS = 0.1
SIGNAL_AFTER_SECONDS = 0.3
ENDLESS = 10**15


def arithmetic(n: int) -> object:
    total = 0
    for i in range(n):
        total ^= i
    return total


def nested_loops(n: int) -> object:
    total = 0.0
    for i in range(n):
        for j in range(1000):
            total += i * 0.5 + j
    return total


def branches(depth: int) -> int:
    return 1 if depth == 0 else branches(depth - 1) ^ branches(depth - 1)


def recursion(n: int) -> object:
    return branches(min(n, 60))


def numbers(n: int) -> Iterator[int]:
    yield from range(n)


def generator(n: int) -> object:
    return sum(i % 3 for i in numbers(n))


def strings_and_dict(n: int) -> object:
    counts: dict[str, int] = {}
    for i in range(n):
        word = str(i % 50_000)
        counts[word] = counts.get(word, 0) + 1
    return len(counts)


def big_integers(n: int) -> object:
    value, modulus = 3, 7**3000
    for _ in range(n):
        value = value * value % modulus
    return value


def sorting(n: int) -> object:
    values = [i * 7919 % 100_003 for i in range(200_000)]
    total = 0
    for _ in range(n):
        total += sorted(values)[5]
    return total


def arrays(n: int) -> object:
    grid = np.ones((1000, 1000))
    for _ in range(n):
        grid[1:-1] = (grid[2:] + grid[:-2]) * 0.5
    return grid.sum()


LOOPS = [arithmetic, nested_loops, recursion, generator, strings_and_dict, big_integers, sorting, arrays]


def delay_of(loop: Callable[[int], object]) -> float:
    frazil.jit(loop)
    for _ in range(3):
        loop(20)
    entries = frazil.stats()["entries"]
    libc, timer = ctypes.CDLL(None), ctypes.c_void_p()
    libc.timer_create(
        time.CLOCK_THREAD_CPUTIME_ID, (ctypes.c_int * 16)(0, 0, signal.SIGINT), ctypes.byref(timer)
    )
    due = time.thread_time() + SIGNAL_AFTER_SECONDS
    libc.timer_settime(timer, 0, (ctypes.c_long * 4)(0, 0, 0, int(SIGNAL_AFTER_SECONDS * 1e9)), None)
    try:
        loop(ENDLESS)
    except KeyboardInterrupt:
        delay = time.thread_time() - due
    if frazil.stats()["entries"] == entries:
        sys.exit(f"{loop.__name__} did not run natively")
    return delay


def main() -> int:
    # A shell starts background jobs with the signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    delays = {loop.__name__: delay_of(loop) for loop in LOOPS}
    for name, delay in delays.items():
        print(f"{name:20} {delay * 1000:6.1f} ms")
    return int(max(delays.values()) > LIMIT_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
