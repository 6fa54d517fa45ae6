"""Kepler's equation by bisection and by Newton's method, and an integral by Simpson's rule."""

import math
from collections.abc import Callable


def bisect(f: Callable[[float], float], low: float, high: float) -> float:
    while high - low > 1e-13:
        middle = (low + high) / 2
        if (f(middle) < 0) == (f(low) < 0):
            low = middle
        else:
            high = middle
    return low


def simpson(f: Callable[[float], float], a: float, b: float, n: int = 200) -> float:
    h = (b - a) / n
    return h / 3 * (f(a) + f(b) + sum((4 if i % 2 else 2) * f(a + i * h) for i in range(1, n)))


def kepler(anomaly: float) -> float:
    return anomaly - 0.6 * math.sin(anomaly) - 1.0


def newton(x: float) -> tuple[float, int]:
    for steps in range(50):
        change = kepler(x) / (1 - 0.6 * math.cos(x))
        x -= change
        if abs(change) < 1e-14:  # converged
            return x, steps
    return x, -1


root, steps = newton(1.0)
print(f"{bisect(kepler, 0.0, math.pi):.10f} {root:.10f} {steps}")
print(f"{simpson(kepler, 0.0, 2.0):.10f}")
