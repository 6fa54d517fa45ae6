"""Compare two pairing policies for a captive population: inbreeding and founder allele loss."""
import random
import sys
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache
from statistics import mean
from typing import Optional

N_LOCI = 40


class Sex(Enum):
    MALE = "M"
    FEMALE = "F"


@dataclass
class Animal:
    number: int
    sex: Sex
    born: int
    genome: list
    sire: Optional[int] = None
    dam: Optional[int] = None

    def gamete(self, rng):
        strand = rng.randrange(2)
        alleles = []
        for pair in self.genome:
            if rng.random() < 0.1:
                strand = 1 - strand
            alleles.append(pair[strand])
        return alleles

    @property
    def autozygosity(self):
        return sum(a == b for a, b in self.genome) / N_LOCI


def kinship_function(book):
    @lru_cache(maxsize=None)
    def kinship(a, b):
        if a is None or b is None:
            return 0.0
        if a < b:
            return kinship(b, a)
        younger = book[a]
        if a == b:
            return 0.5 * (1 + kinship(younger.sire, younger.dam))
        return 0.5 * (kinship(younger.sire, b) + kinship(younger.dam, b))
    return kinship


def pair_at_random(males, females, kinship, rng):
    return [(rng.choice(males), f) for f in rng.sample(females, min(6, len(females)))]


def pair_by_mean_kinship(males, females, kinship, rng):
    everyone = males + females
    mk = {a.number: sum(kinship(a.number, b.number) for b in everyone) / len(everyone) for a in everyone}
    free = list(males)
    pairs = []
    for dam in sorted(females, key=lambda f: mk[f.number])[:min(6, len(males))]:
        sire = min(free, key=lambda m: mk[m.number] + kinship(m.number, dam.number))
        free.remove(sire)
        pairs.append((sire, dam))
    return pairs


def simulate(policy, seed, years=25, founders=14):
    rng = random.Random(seed)
    book = [Animal(i, Sex("MF"[i % 2]), 0, [(f"{i}a", f"{i}b")] * N_LOCI) for i in range(founders)]
    kinship = kinship_function(book)
    living = book[:]
    for year in range(2, years):
        adults = {sex: [a for a in living if a.sex is sex and year - a.born >= 2] for sex in Sex}
        if all(adults.values()):
            for sire, dam in policy(adults[Sex.MALE], adults[Sex.FEMALE], kinship, rng):
                for _ in range(rng.randint(1, 2)):
                    genome = list(zip(sire.gamete(rng), dam.gamete(rng)))
                    cub = Animal(len(book), rng.choice(list(Sex)), year, genome, sire.number, dam.number)
                    book.append(cub)
                    if rng.random() > 0.1 + 0.6 * cub.autozygosity:
                        living.append(cub)
        living = [a for a in living if rng.random() > 0.02 * (year - a.born)]
    if not living:
        return None
    return {
        "animals born": len(book) - founders,
        "animals alive": len(living),
        "pedigree F": mean(kinship(a.sire, a.dam) for a in living),
        "genomic F": mean(a.autozygosity for a in living),
        "founder alleles": mean(len({x for a in living for x in a.genome[i]}) for i in range(N_LOCI)),
    }


def main():
    scale = int(sys.argv[1]) if len(sys.argv) > 1 else 10
    for policy in (pair_at_random, pair_by_mean_kinship):
        runs = [r for seed in range(5 * scale) if (r := simulate(policy, seed))]
        print(policy.__name__.replace("_", " "), f"({len(runs)} surviving populations)")
        for key in runs[0]:
            values = [r[key] for r in runs]
            print(f"  {key:<16} {mean(values):9.4f}  range {min(values):.3f} to {max(values):.3f}")


if __name__ == "__main__":
    main()
