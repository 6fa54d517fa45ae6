"""Python's threads in kernels at the same time. A thread gets the GIL only if a kernel lets go of it."""

import signal
import sys
import threading

import frazil
import numpy as np

STOP = False


@frazil.jit
def meet(arrived, me):
    """Ends only if every thread is inside it at once."""
    arrived[me] = 1
    waiting = True
    while waiting:
        waiting = False
        for other in range(len(arrived)):
            waiting = waiting or arrived[other] == 0
    return me


@frazil.jit
def spin(started):
    started[0] = 1
    while not STOP:
        started[0] += 1.0


@frazil.jit
def churn(shared, large, seed, laps):
    """Counts references to arrays that all threads have, and goes through the runtime's buffers."""
    total, a, b = np.zeros(3), shared, shared[::-1]
    for lap in range(laps):
        a, b = b, a
        total += a[lap % 5 : lap % 5 + 3] * seed
        total[0] += np.exp(large[::2] * (seed / (lap + 1))).sum()
        total[1] += (1 / (shared - seed)).min()
    return total


def in_threads(work, count):
    results = [None] * count
    threads = [threading.Thread(target=lambda i=i: results.__setitem__(i, work(i))) for i in range(count)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    return results


def wait_for(started):
    while not started[0]:
        threading.Event().wait(0.001)


def churn_quietly(seed):
    with np.errstate(divide="ignore" if seed % 2 else "raise"):
        try:
            return churn(shared, large, float(seed), 40).tobytes()
        except FloatingPointError as error:
            return str(error)


shared, large = np.arange(1.0, 9.0), np.linspace(0, 1, 80_000)
expected = [churn_quietly(seed) for seed in range(4)]
meet(np.ones(1), 0)
STOP = True
spin(np.zeros(1))
STOP = False

sys.setswitchinterval(1000)
arrived = np.zeros(3)
print(in_threads(lambda me: meet(arrived, me), 3))

# Short calls open the shortcut, on which a kernel keeps the GIL until another thread asks for it.
sys.setswitchinterval(0.001)
for _ in range(50):
    meet(np.ones(1), 0)
arrived = np.zeros(2)
print(in_threads(lambda me: meet(arrived, me), 2))

holders = sys.getrefcount(shared)
print(in_threads(churn_quietly, 4) == expected, expected[2], sys.getrefcount(shared) - holders)

started = np.zeros(1)
spinner = threading.Thread(target=spin, args=(started,))
spinner.start()
wait_for(started)
STOP = True
spinner.join()
print("it saw the global change")

# A shell's background job inherits an ignored SIGINT.
signal.signal(signal.SIGINT, signal.default_int_handler)
STOP, started = False, np.zeros(1)
threading.Thread(target=lambda: (wait_for(started), signal.raise_signal(signal.SIGINT))).start()
try:
    spin(started)
except KeyboardInterrupt:
    print("interrupted")

started = np.zeros(1)
threading.Thread(target=spin, args=(started,), daemon=True).start()
wait_for(started)
print("a daemon is left inside")
