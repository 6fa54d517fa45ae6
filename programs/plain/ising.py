"""Metropolis Monte Carlo for the two-dimensional Ising model."""

import sys
from math import exp
from random import choice, randrange, random, seed

L = 24
J = 1.0


def total_energy(spins):
    energy = 0
    for i in range(L):
        for j in range(L):
            energy -= J * spins[i][j] * (spins[(i + 1) % L][j] + spins[i][(j + 1) % L])
    return energy


def sweep(spins, beta):
    for _ in range(L * L):
        i = randrange(L)
        j = randrange(L)
        field = spins[(i + 1) % L][j] + spins[i - 1][j] + spins[i][(j + 1) % L] + spins[i][j - 1]
        delta = 2 * J * spins[i][j] * field
        if delta <= 0 or random() < exp(-beta * delta):
            spins[i][j] *= -1


def simulate(temperature, sweeps):
    spins = [[choice([-1, 1]) for _ in range(L)] for _ in range(L)]
    for _ in range(sweeps // 4):
        sweep(spins, 1 / temperature)
    e_sum = e2_sum = m_sum = 0
    for _ in range(sweeps):
        sweep(spins, 1 / temperature)
        energy = total_energy(spins)
        e_sum += energy
        e2_sum += energy**2
        m_sum += abs(sum(map(sum, spins)))
    heat = (e2_sum / sweeps - (e_sum / sweeps) ** 2) / temperature**2
    return e_sum / sweeps / L**2, m_sum / sweeps / L**2, heat / L**2


scale = int(sys.argv[1]) if len(sys.argv) > 1 else 10
seed(1925)
print("    T   energy      |m|        C")
for T in [1.8, 2.1, 2.27, 2.5, 3]:
    print("%5.2f %8.4f %8.4f %8.4f" % (T, *simulate(T, 80 * scale)))
