"""Transient nodal analysis of a bridge rectifier with a zener regulator (backward Euler, Newton)."""
import math
import re
import sys

NETLIST = """
V1 a b 15 50 2   ; peak volts, hertz, ohms
Rleak b 0 1meg
D1 a raw
D2 b raw
D3 0 a
D4 0 b
C1 raw 0 {cap}
Rs raw out 120
Dz 0 out 5.6
Rload out 0 1k
"""
PREFIX = {"": 1, "meg": 1e6, "k": 1e3, "m": 1e-3, "u": 1e-6, "n": 1e-9}


def number(text):
    digits, prefix = re.fullmatch(r"([\d.]+)([a-z]*)", text.lower()).groups()
    return float(digits) * PREFIX[prefix]


class Part:
    def __init__(self, p, n, *values):
        self.p, self.n, self.values = p, n, values

    def stamp(self, A, v, old, t, dt):
        p, n = self.p, self.n
        current, g = self.model(v[p] - v[n], old[p] - old[n], t, dt)
        for node, other, sign in ((p, n, 1), (n, p, -1)):
            A[node][node] += g
            A[node][other] -= g
            A[node][-1] -= sign * current


class Resistor(Part):
    def model(self, u, u_old, t, dt):
        return u / self.values[0], 1 / self.values[0]


class Capacitor(Part):
    def model(self, u, u_old, t, dt):
        g = self.values[0] / dt
        return g * (u - u_old), g


class Winding(Part):
    def model(self, u, u_old, t, dt):
        peak, hertz, ohms = self.values
        return (u - peak * math.sin(math.tau * hertz * t)) / ohms, 1 / ohms


class Diode(Part):
    @staticmethod
    def junction(u, knee=0.75, vt=0.04):
        e = 1e-9 * math.exp(min(u, knee) / vt)
        return e * (1 + max(u - knee, 0) / vt), e / vt

    def model(self, u, u_old, t, dt):
        current, g = self.junction(u)
        if self.values:
            back, g_back = self.junction(0.65 - u - self.values[0])
            current, g = current - back, g + g_back
        return current + 1e-7 * u, g + 1e-7


def parse(text):
    kinds = {"R": Resistor, "C": Capacitor, "V": Winding, "D": Diode}
    nodes, parts = {"0": 0}, []
    for line in text.strip().splitlines():
        name, p, n, *values = line.partition(";")[0].split()
        ends = [nodes.setdefault(label, len(nodes)) for label in (p, n)]
        parts.append(kinds[name[0]](*ends, *map(number, values)))
    return nodes, parts


def solve(A):
    n = len(A)
    for k in range(n):
        pivot = max(range(k, n), key=lambda i: abs(A[i][k]))
        A[k], A[pivot] = A[pivot], A[k]
        for i in range(k + 1, n):
            factor = A[i][k] / A[k][k]
            for j in range(k, n + 1):
                A[i][j] -= factor * A[k][j]
    x = [0.0] * n
    for i in reversed(range(n)):
        x[i] = (A[i][n] - sum(A[i][j] * x[j] for j in range(i + 1, n))) / A[i][i]
    return x


def transient(size, parts, steps, dt=1e-4):
    v = [0.0] * size
    for step in range(1, steps + 1):
        old = v
        for iteration in range(1, 100):
            A = [[0.0] * (size + 1) for _ in range(size)]
            for part in parts:
                part.stamp(A, v, old, step * dt, dt)
            change = [0.0] + solve([row[1:] for row in A[1:]])
            v = [a + b for a, b in zip(v, change)]
            if max(map(abs, change)) < 1e-6:
                break
        else:
            raise RuntimeError(f"no convergence at step {step}")
        yield v, iteration


scale = int(sys.argv[1]) if len(sys.argv) > 1 else 10
for cap in ("47u", "220u", "1m"):
    nodes, parts = parse(NETLIST.format(cap=cap))
    history = list(transient(len(nodes), parts, 800 * scale))
    print("C1 = %s: %d steps, %d Newton iterations" % (cap, len(history), sum(n for _, n in history)))
    for label in ("raw", "out"):
        wave = [v[nodes[label]] for v, _ in history[-200:]]
        print("  V(%s) mean %.4f V, ripple %.2f mV" % (label, sum(wave) / len(wave), 1e3 * (max(wave) - min(wave))))
