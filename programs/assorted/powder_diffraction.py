"""Simulated powder patterns for a few minerals over a heating run (Cu K-alpha)."""
import cmath
import re
import sys
from fractions import Fraction
from itertools import product
from math import asin, cos, degrees, exp, pi, sin, sqrt

WAVELENGTH = 1.5406
ELECTRONS = {"O": 8, "F": 9, "S": 16, "Ca": 20, "Ti": 22, "Fe": 26}
TERM = re.compile(r"([+-]?)(\d+/\d+|[xyz])")

PHASES = {
    "rutile": dict(cell=(4.594, 4.594, 2.959), alpha=8.2e-6,
                   ops="-y,-x,z; x,y,-z; -x,-y,-z; 1/2-y,1/2+x,1/2+z",
                   sites=[("Ti", "0 0 0"), ("O", "0.305 0.305 0")]),
    "fluorite": dict(cell=(5.463, 5.463, 5.463), alpha=1.9e-5,
                     ops="z,x,y; -x,-y,-z; x,y+1/2,z+1/2",
                     sites=[("Ca", "0 0 0"), ("F", "0.25 0.25 0.25")]),
    "pyrite": dict(cell=(5.417, 5.417, 5.417), alpha=9.5e-6,
                   ops="z,x,y; -x,-y,-z; 1/2-x,-y,1/2+z",
                   sites=[("Fe", "0 0 0"), ("S", "0.385 0.385 0.385")]),
}


def parse_op(text):
    """Turn '1/2-y,1/2+x,z' into a function of a fractional position."""
    rows = []
    for part in text.strip().split(","):
        coeffs, shift = [0, 0, 0], 0
        for sign, token in TERM.findall(part):
            if token in "xyz":
                coeffs["xyz".index(token)] = -1 if sign == "-" else 1
            else:
                shift += Fraction(sign + token)
        rows.append((coeffs, shift))

    def apply(pos):
        return tuple((sum(c * p for c, p in zip(coeffs, pos)) + shift) % 1 for coeffs, shift in rows)
    return apply


def fill_cell(phase):
    ops = [parse_op(s) for s in phase["ops"].split(";")]
    atoms = []
    for element, coords in phase["sites"]:
        todo = [tuple(map(Fraction, coords.split()))]
        orbit = set()
        while todo:
            pos = todo.pop()
            if pos not in orbit:
                orbit.add(pos)
                todo.extend(op(pos) for op in ops)
        atoms += [(element, [float(v) for v in pos]) for pos in sorted(orbit)]
    return atoms


def reflections(cell, atoms, b_iso):
    a, b, c = cell
    peaks = {}
    for h, k, l in product(range(-6, 7), repeat=3):
        s = sqrt((h / a) ** 2 + (k / b) ** 2 + (l / c) ** 2) / 2
        if not 0 < s * WAVELENGTH < 0.9:
            continue
        F = 0
        for element, (x, y, z) in atoms:
            f = ELECTRONS[element] * (0.6 * exp(-6 * s * s) + 0.4 * exp(-0.5 * s * s))
            F += f * exp(-b_iso * s * s) * cmath.exp(2j * pi * (h * x + k * y + l * z))
        if abs(F) < 1e-6:
            continue
        theta = asin(s * WAVELENGTH)
        lorentz = (1 + cos(2 * theta) ** 2) / (sin(theta) ** 2 * cos(theta))
        peak = peaks.setdefault(round(degrees(2 * theta), 4), {"hkl": (h, k, l), "I": 0.0})
        peak["hkl"] = max(peak["hkl"], (h, k, l))
        peak["I"] += abs(F) ** 2 * lorentz
    return peaks


def profile(peaks, step=0.02, eta=0.4):
    counts = [0.0] * int(135 / step)
    for centre, peak in peaks.items():
        width = 0.08 + 0.001 * centre
        for i in range(int((centre - 2) / step), int((centre + 2) / step)):
            u = (2 * (i * step - centre) / width) ** 2
            counts[i] += peak["I"] / width * (eta / (1 + u) + (1 - eta) * exp(-0.6931 * u))
    return counts


def main(scale):
    steps = 7 * scale
    for name, phase in PHASES.items():
        atoms = fill_cell(phase)
        cold = None
        for n in range(steps):
            heating = 600 * n / steps
            cell = [edge * (1 + phase["alpha"] * heating) for edge in phase["cell"]]
            peaks = reflections(cell, atoms, b_iso=0.4 + heating / 900)
            pattern = profile(peaks)
            cold = cold or pattern
        residual = sum(abs(p - q) for p, q in zip(pattern, cold)) / sum(cold)
        print(f"{name}: {len(atoms)} atoms, {len(peaks)} lines, Rp hot against cold {residual:.4f}")
        strongest = sorted(peaks.items(), key=lambda item: item[1]["I"], reverse=True)[:4]
        for angle, peak in strongest:
            print("  (%d %d %d)" % peak["hkl"], f"{angle:8.3f} {100 * peak['I'] / strongest[0][1]['I']:6.1f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10)
