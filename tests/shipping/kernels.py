from dataclasses import dataclass

import frazil


@dataclass
class Spring:
    stiffness: float

    @frazil.jit
    def energy(self, stretches: list[float]) -> float:
        return sum(self.stiffness * stretch * stretch for stretch in stretches)


@frazil.jit
def power(base: int | float, exponent: int = 2):
    result = 1
    for _ in range(exponent):
        result *= base
    return result


@frazil.jit
def count(text, letter):
    return sum(1 for character in text if character == letter)
