"""Build neighbour-joining trees from simulated genes and count the support for each clade."""

import math
import random
import sys
from collections import Counter
from itertools import combinations

TAXA = "cod eel frog newt gecko emu crow bat mole yak seal lemur".split()
TRANSITION = dict(zip("AGCT", "GATC"))


class Node:
    def __init__(self, name=None, children=(), length=0):
        self.name = name
        self.children = list(children)
        self.length = length

    def __iter__(self):
        for child in self.children:
            yield from child
        yield self

    def tips(self):
        return frozenset(node.name for node in self if not node.children)

    def __str__(self):
        label = self.name or "(" + ",".join(map(str, self.children)) + ")"
        return "{}:{:.2f}".format(label, self.length)


def random_tree(names):
    if len(names) == 1:
        return Node(names[0], length=rng.uniform(0.02, 0.1))
    cut = rng.randrange(1, len(names))
    return Node(
        children=[random_tree(names[:cut]), random_tree(names[cut:])], length=rng.uniform(0.005, 0.04)
    )


def evolve(node, seq, out):
    seq = list(seq)
    for i, base in enumerate(seq):
        if rng.random() < node.length:
            seq[i] = TRANSITION[base] if rng.random() < 0.6 else rng.choice("ACGT")
    if node.name:
        out[node.name] = "".join(b if rng.random() > 0.03 else "-" for b in seq)
    for child in node.children:
        evolve(child, seq, out)
    return out


def kimura(a, b):
    pairs = [(x, y) for x, y in zip(a, b) if "-" not in (x, y)]
    p = sum(TRANSITION[x] == y for x, y in pairs) / len(pairs)
    q = sum(1 for x, y in pairs if x != y) / len(pairs) - p
    try:
        return -0.5 * math.log((1 - 2 * p - q) * math.sqrt(1 - 2 * q))
    except ValueError:  # saturated
        return 3.0


def neighbour_join(alignment):
    nodes = [Node(name) for name in alignment]
    d = {node: {} for node in nodes}
    for a, b in combinations(nodes, 2):
        d[a][b] = d[b][a] = kimura(alignment[a.name], alignment[b.name])
    while len(nodes) > 3:
        r = {a: sum(d[a][b] for b in nodes if b is not a) / (len(nodes) - 2) for a in nodes}
        a, b = min(combinations(nodes, 2), key=lambda p: round(d[p[0]][p[1]] - r[p[0]] - r[p[1]], 10))
        a.length = (d[a][b] + r[a] - r[b]) / 2
        b.length = d[a][b] - a.length
        nodes.remove(a)
        nodes.remove(b)
        new = Node(children=(a, b))
        d[new] = {}
        for c in nodes:
            d[new][c] = d[c][new] = (d[a][c] + d[b][c] - d[a][b]) / 2
        nodes.append(new)
    return Node(children=nodes)


def splits(tree):
    everyone = tree.tips()
    sides = (node.tips() for node in tree)
    return {everyone - s if TAXA[0] in s else s for s in sides if 1 < len(s) < len(everyone) - 1}


scale = int(sys.argv[1]) if len(sys.argv) > 1 else 10
rng = random.Random(1859)
species = random_tree(TAXA)
truth = splits(species)
support, errors = Counter(), Counter()
genes = 68 * scale
for gene in range(genes):
    ancestor = rng.choices("ACGT", k=rng.randint(120, 300))
    found = splits(neighbour_join(evolve(species, ancestor, {})))
    support.update(found)
    errors[len(found ^ truth)] += 1

print(species)
print("Robinson-Foulds distances:", dict(sorted(errors.items())))
for clade, n in sorted(support.items(), key=lambda kv: (-kv[1], sorted(kv[0])))[:8]:
    print(f"{n / genes:6.1%}", "*" if clade in truth else " ", " ".join(sorted(clade)))
