"""Estimate a PCFG from a toy treebank, parse held-out sentences with CKY and score the brackets."""
import argparse
import math
import random
from collections import Counter, defaultdict

GRAMMAR = """
S   -> NP VP 9 | S CS 1
CS  -> Cc S 1
NP  -> Det Nom 5 | NP PP 2 | NP RC 1 | she 1 | they 1 | fish 1
Nom -> Adj Nom 3 | duck 2 | saw 1 | fish 2 | telescope 2 | caf\u00e9 2 | river 2 | light 1
VP  -> V NP 6 | VP PP 2 | VP Adv 1 | slept 1 | duck 1
PP  -> P NP 1
RC  -> Rel VP 1
V   -> saw 3 | watched 2 | fish 1 | light 1 | like 2
P   -> with 3 | near 2 | like 1
Adj -> old 2 | light 1 | na\u00efve 1
Det -> the 5 | a 3 | that 1
Rel -> that 2 | who 1
Adv -> today 1 | quietly 1
Cc  -> and 3 | but 1
"""


def read_grammar(text):
    rules = {}
    for line in text.strip().splitlines():
        lhs, alternatives = (part.strip() for part in line.split("->"))
        options = [alt.split() for alt in alternatives.split("|")]
        rules[lhs] = [o[:-1] for o in options], [int(o[-1]) for o in options]
    return rules


def generate(rules, symbol="S"):
    if symbol not in rules:
        return symbol
    rhs, = random.choices(*rules[symbol])
    return (symbol, *(generate(rules, s) for s in rhs))


def words_of(tree):
    return [tree] if isinstance(tree, str) else [w for child in tree[1:] for w in words_of(child)]


def productions(tree):
    match tree:
        case (label, str(word)):
            yield label, word
        case (label, left, right):
            yield label, (left[0], right[0])
            yield from productions(left)
            yield from productions(right)


def brackets(tree, start=0):
    if len(tree) == 2:
        return set(), start + 1
    left, middle = brackets(tree[1], start)
    right, end = brackets(tree[2], middle)
    return left | right | {(tree[0], start, end)}, end


class Parser:
    def __init__(self, treebank):
        counts = Counter(rule for tree in treebank for rule in productions(tree))
        totals = Counter()
        for (lhs, _), n in counts.items():
            totals[lhs] += n
        self.parents = defaultdict(list)
        for (lhs, rhs), n in counts.items():
            self.parents[rhs].append((lhs, math.log2(n / totals[lhs])))

    def __call__(self, words):
        n = len(words)
        chart = {(i, i + 1): {tag: (lp, (tag, w)) for tag, lp in self.parents[w]} for i, w in enumerate(words)}
        for width in range(2, n + 1):
            for i in range(n - width + 1):
                j = i + width
                cell = chart[i, j] = {}
                for k in range(i + 1, j):
                    for b, (lp_b, left) in chart[i, k].items():
                        for c, (lp_c, right) in chart[k, j].items():
                            for a, lp in self.parents.get((b, c), ()):
                                total = lp + lp_b + lp_c
                                if a not in cell or total > cell[a][0] + 1e-9:
                                    cell[a] = total, (a, left, right)
        return chart[0, n]["S"]


def main():
    ap = argparse.ArgumentParser()
    ap.add_argument("scale", nargs="?", type=int, default=10)
    ap.add_argument("--max-length", type=int, default=30)
    opts = ap.parse_args()
    random.seed(1957)
    rules = read_grammar(GRAMMAR)
    parse = Parser(generate(rules) for _ in range(200 * opts.scale))
    bands = defaultdict(Counter)
    missed = Counter()
    for _ in range(900 * opts.scale):
        gold = generate(rules)
        words = words_of(gold)
        if len(words) > opts.max_length:
            continue
        logprob, guess = parse(words)
        want, got = brackets(gold)[0], brackets(guess)[0]
        bands[len(words) // 5].update(n=1, words=len(words), bits=-logprob, gold=len(want),
                                      right=len(want & got), exact=int(gold == guess))
        missed.update(label for label, *_ in sorted(want - got))
    for band, c in sorted(bands.items()):
        print(f"length {5 * band:2}-{5 * band + 4:<2} n={c['n']:5} recall={c['right'] / c['gold']:.3f}",
              f"exact={c['exact'] / c['n']:6.1%} bits/word={c['bits'] / c['words']:.3f}")
    print("most missed:", ", ".join(f"{label} ({n})" for label, n in missed.most_common(4)))
    print(parse("she saw the duck with a telescope".split())[1])


if __name__ == "__main__":
    main()
