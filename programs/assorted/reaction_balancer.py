"""Parse formulae, balance combustion and roasting equations exactly, and predict isotope patterns."""
import random
import sys
from collections import Counter, defaultdict
from fractions import Fraction
from functools import lru_cache, total_ordering
from math import lcm

ISOTOPES = {
    "H": {1: 0.99988, 2: 0.00012}, "C": {12: 0.9893, 13: 0.0107}, "N": {14: 0.99636, 15: 0.00364},
    "O": {16: 0.99757, 17: 0.00038, 18: 0.00205}, "S": {32: 0.9499, 33: 0.0075, 34: 0.0426},
    "Cl": {35: 0.7576, 37: 0.2424}, "P": {31: 1.0}, "Fe": {54: 0.0585, 56: 0.9175, 57: 0.024},
}
GROUPS = ["CH2", "CH(OH)", "C6H4", "CO", "NH", "CHCl", "S", "C(CH3)2", "PO2(OH)", "Fe(C5H4)2", "CH[N(CH3)2]"]
FATE = {"C": "CO2", "H": "H2O", "N": "N2", "S": "SO2", "Cl": "HCl", "P": "P4O10", "Fe": "Fe2O3"}


class ChemistryError(Exception):
    pass


class UnknownElement(ChemistryError):
    pass


class Unbalanceable(ChemistryError):
    pass


@total_ordering
class Formula:
    def __init__(self, text):
        stack, i = [Counter()], 0
        while i < len(text):
            start, i = i, i + 1
            if text[start] in "([":
                stack.append(Counter())
                continue
            while i < len(text) and text[i].islower():
                i += 1
            symbol, digits = text[start:i], ""
            while i < len(text) and text[i].isdigit():
                digits += text[i]
                i += 1
            for element, n in (stack.pop() if symbol in ")]" else {symbol: 1}).items():
                if element not in ISOTOPES:
                    raise UnknownElement(element)
                stack[-1][element] += n * int(digits or 1)
        self.atoms = stack.pop()
        self.mass = sum(n * m * p for el, n in self.atoms.items() for m, p in ISOTOPES[el].items())

    def __getitem__(self, element):
        return self.atoms[element]

    def __eq__(self, other):
        return self.atoms == other.atoms

    def __lt__(self, other):
        return self.mass < other.mass

    def __format__(self, spec):
        hill = sorted(self.atoms, key=lambda el: (el != "C", el != "H", el))
        return format("".join(el + (str(self[el]) if self[el] > 1 else "") for el in hill), spec)


def convolve(a, b):
    out = defaultdict(float)
    for m1, p1 in a.items():
        for m2, p2 in b.items():
            out[m1 + m2] += p1 * p2
    return {m: p for m, p in out.items() if p > 1e-7}


@lru_cache(maxsize=None)
def cluster(element, n):
    return {0: 1.0} if n == 0 else convolve(cluster(element, n - 1), ISOTOPES[element])


def balance(species):
    elements = sorted({el for s in species for el in s.atoms})
    rows = [[Fraction(s[el]) for s in species] for el in elements]
    for col in range(len(species) - 1):
        for r in range(col, len(rows)):
            if rows[r][col]:
                break
        else:
            raise Unbalanceable("no unique solution")
        rows[col], rows[r] = rows[r], rows[col]
        rows[col] = pivot = [x / rows[col][col] for x in rows[col]]
        for r, row in enumerate(rows):
            if r != col and row[col]:
                rows[r] = [x - row[col] * y for x, y in zip(row, pivot)]
    solution = [-row[-1] for row in rows] + [Fraction(1)]
    factor = lcm(*(x.denominator for x in solution)) * (1 if solution[0] > 0 else -1)
    return [int(x * factor) for x in solution]


def main(scale=10):
    rng = random.Random(1789)
    done, errors, shifts = [], Counter(), Counter()
    for _ in range(450 * scale):
        chain = "".join(f"({g}){rng.randint(1, 4)}" for g in rng.sample(GROUPS, rng.randint(2, 6)))
        try:
            fuel = Formula("CH3" + chain + rng.choices(["H", "OH", "COOH", "Me"], [9, 6, 4, 1])[0])
            species = [fuel, Formula("O2")] + [Formula(FATE[el]) for el in fuel.atoms if el in FATE]
            coefficients = balance(species)
        except ChemistryError as err:
            errors[type(err).__name__] += 1
        else:
            pattern = {0: 1.0}
            for element, n in fuel.atoms.items():
                pattern = convolve(pattern, cluster(element, n))
            shifts[max(pattern, key=pattern.get) - sum(n * min(ISOTOPES[el]) for el, n in fuel.atoms.items())] += 1
            done.append((fuel, list(zip(coefficients, species))))
    done.sort(key=lambda item: item[0])
    print(len(done), "balanced; rejected:", dict(errors))
    for fuel, terms in done[::len(done) // 8]:
        left = " + ".join(f"{n} {s}" for n, s in terms if n > 0)
        right = " + ".join(f"{-n} {s}" for n, s in terms if n < 0)
        print(f"{fuel.mass:8.2f}  {left} -> {right}")
    print("base peak above lightest:", *(f"+{k}:{n}" for k, n in sorted(shifts.items())))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:2]))
