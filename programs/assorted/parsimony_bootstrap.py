# Neighbour-joining trees with bootstrap support and Fitch parsimony scores.
# usage: parsimony_bootstrap.py [scale]
import math
import random
import re
import sys
from collections import Counter
from itertools import combinations

NEWICK = ("(((human:0.02,chimp:0.02):0.03,macaque:0.06):0.02,((mouse:0.06,rat:0.07):0.08,rabbit:0.11):0.01,"
          "(((cow:0.04,sheep:0.04):0.04,pig:0.08):0.01,((dog:0.06,cat:0.05):0.02,horse:0.07):0.005):0.015)")
TRANSITION = dict(zip("AGCT", "GATC"))


class Node:
    def __init__(self, name=None, children=(), length=0.0):
        self.name = name
        self.children = list(children)
        self.length = length

    def __iter__(self):
        for child in self.children:
            yield from child
        yield self

    def taxa(self):
        return frozenset(n.name for n in self if not n.children)

    def __str__(self):
        return self.name or "(%s)" % ",".join(sorted(map(str, self.children)))


def parse_newick(text):
    tokens = re.findall(r"[(),]|:[\d.]+|\w+", text)[::-1]

    def subtree():
        tok = tokens.pop()
        node = Node(None if tok == "(" else tok)
        while tok in ("(", ","):
            node.children.append(subtree())
            tok = tokens.pop()
        if tokens and tokens[-1].startswith(":"):
            node.length = float(tokens.pop()[1:])
        return node

    return subtree()


def mutate_down(node, seq, out):
    bases = list(seq)
    for i, base in enumerate(bases):
        if random.random() < node.length:
            bases[i] = TRANSITION[base] if random.random() < 0.6 else random.choice("ACGT".replace(base, ""))
    if node.name:
        out[node.name] = "".join("-" if random.random() < 0.02 else b for b in bases)
    for child in node.children:
        mutate_down(child, bases, out)
    return out


def kimura(s, t):
    n = ts = tv = 0
    for a, b in zip(s, t):
        if a == "-" or b == "-":
            continue
        n += 1
        if a != b:
            if TRANSITION[a] == b:
                ts += 1
            else:
                tv += 1
    return -0.5 * math.log(1 - (2 * ts + tv) / n) - 0.25 * math.log(1 - 2 * tv / n)


def neighbour_join(aln):
    nodes = [Node(name) for name in aln]
    d = {}
    for a, b in combinations(nodes, 2):
        d[a, b] = d[b, a] = kimura(aln[a.name], aln[b.name])
    while len(nodes) > 3:
        r = {a: sum(d[a, b] for b in nodes if b is not a) / (len(nodes) - 2) for a in nodes}
        a, b = min(combinations(nodes, 2), key=lambda p: round(d[p] - r[p[0]] - r[p[1]], 10))
        parent = Node(children=(a, b))
        nodes = [n for n in nodes if n not in (a, b)]
        for n in nodes:
            d[n, parent] = d[parent, n] = (d[a, n] + d[b, n] - d[a, b]) / 2
        nodes.append(parent)
    return Node(children=nodes)


def fitch(node, column):
    if not node.children:
        base = column[node.name]
        return (set("ACGT") if base == "-" else {base}), 0
    (states, cost), *rest = [fitch(child, column) for child in node.children]
    for other, extra in rest:
        shared = states & other
        cost += extra + (not shared)
        states = shared or states | other
    return states, cost


scale = int(sys.argv[1]) if len(sys.argv) > 1 else 10
random.seed(1859)
alignment = mutate_down(parse_newick(NEWICK), random.choices("ACGT", k=400), {})
everyone = frozenset(alignment)
columns = list(zip(*alignment.values()))
replicates = 30 * scale
support, scores = Counter(), []
for rep in range(replicates):
    sample = random.choices(columns, k=len(columns))
    tree = neighbour_join({name: "".join(col[i] for col in sample) for i, name in enumerate(alignment)})
    scores.append(sum(fitch(tree, dict(zip(alignment, col)))[1] * n for col, n in Counter(columns).items()))
    for node in tree:
        clade = node.taxa()
        if 1 < len(clade) < len(everyone) - 1:
            support[everyone - clade if "human" in clade else clade] += 1

print("NJ tree:", neighbour_join(alignment))
print("parsimony length: min %d, mean %.2f, max %d" % (min(scores), sum(scores) / len(scores), max(scores)))
for clade, n in sorted(support.items(), key=lambda kv: (-kv[1], sorted(kv[0])))[:12]:
    print("%5.1f%%  %s" % (100 * n / replicates, " ".join(sorted(clade))))
