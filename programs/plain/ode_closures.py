"""Integrate a few classic dynamical systems with a Runge-Kutta stepper built from closures."""

import math
import sys


def lorenz(sigma=10, rho=28, beta=8 / 3):
    def rhs(t, state):
        x, y, z = state
        return [sigma * (y - x), x * (rho - z) - y, x * y - beta * z]

    return rhs


def driven_pendulum(damping, drive, frequency=2 / 3):
    def rhs(t, state):
        angle, speed = state
        return [speed, -damping * speed - math.sin(angle) + drive * math.cos(frequency * t)]

    return rhs


def van_der_pol(mu):
    return lambda t, s: [s[1], mu * (1 - s[0] ** 2) * s[1] - s[0]]


def rk4(f, h):
    def step(t, y):
        k1 = f(t, y)
        k2 = f(t + h / 2, [a + h / 2 * k for a, k in zip(y, k1)])
        k3 = f(t + h / 2, [a + h / 2 * k for a, k in zip(y, k2)])
        k4 = f(t + h, [a + h * k for a, k in zip(y, k3)])
        return [y[i] + h / 6 * (k1[i] + 2 * k2[i] + 2 * k3[i] + k4[i]) for i in range(len(y))]

    return step


def crossing_counter(component):
    crossings = 0
    last = 0

    def observe(state):
        nonlocal crossings, last
        if last * state[component] < 0:
            crossings += 1
        last = state[component]

    return observe, lambda: crossings


def integrate(f, y, *, h, steps, observer):
    step = rk4(f, h)
    for n in range(steps):
        y = step(n * h, y)
        observer(y)
    return y


def main():
    scale = int(sys.argv[1]) if len(sys.argv) > 1 else 10
    systems = [
        ("lorenz", lorenz(), [1, 1, 1]),
        ("pendulum", driven_pendulum(0.5, drive=0.9), [0.2, 0]),
        ("van der pol", van_der_pol(2.5), [2, 0]),
    ]
    for name, f, start in systems:
        observe, crossings = crossing_counter(0)
        end = integrate(f, start, h=0.01, steps=20_000 * scale, observer=observe)
        print(name, crossings(), [round(value, 6) for value in end])


if __name__ == "__main__":
    main()
