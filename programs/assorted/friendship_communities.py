# Friendship networks in a sample of schools: cliques, communities and how far a habit spreads.
import random
import sys
from collections import Counter, defaultdict
from functools import reduce
from itertools import combinations
from operator import or_


def survey(school, size, rng):
    pupils = {f"{school}-{i:03d}": {"year": 7 + i % 5, "club": rng.choice(["sport", "music", "chess", None])}
              for i in range(size)}
    names = list(pupils)
    friends = {name: set() for name in names}
    for name in names * 4:
        if friends[name] and rng.random() < 0.5:
            via = rng.choice(sorted(friends[name]))
            other = rng.choice(sorted(friends[via]))
        else:
            me = pupils[name]
            other = max(rng.sample(names, 8),
                        key=lambda n: 2 * (pupils[n]["year"] == me["year"]) + (pupils[n]["club"] == me["club"]))
        if other != name:
            friends[name].add(other)
            friends[other].add(name)
    return pupils, friends


def clustering(friends, name):
    pairs = list(combinations(friends[name], 2))
    try:
        return sum(b in friends[a] for a, b in pairs) / len(pairs)
    except ZeroDivisionError:
        return 0.0


def cliques(friends, chosen, candidates, excluded):
    if not candidates and not excluded:
        yield chosen
    for name in sorted(candidates):
        yield from cliques(friends, chosen + [name], candidates & friends[name], excluded & friends[name])
        candidates = candidates - {name}
        excluded = excluded | {name}


def communities(friends, rng):
    label = {name: i for i, name in enumerate(friends)}
    order = list(friends)
    for sweep in range(30):
        rng.shuffle(order)
        changed = False
        for name in order:
            votes = Counter(label[f] for f in friends[name])
            top = max(votes.values(), default=0)
            if votes[label[name]] < top:
                label[name] = rng.choice(sorted(k for k, n in votes.items() if n == top))
                changed = True
        if not changed:
            break
    groups = defaultdict(set)
    for name, k in label.items():
        groups[k].add(name)
    return list(groups.values())


def modularity(friends, groups):
    ends = sum(len(f) for f in friends.values())
    return sum(sum(len(friends[n] & g) for n in g) / ends - (sum(len(friends[n]) for n in g) / ends) ** 2
               for g in groups)


def cascade(friends, seeds, threshold=0.3):
    adopted = frontier = set(seeds)
    while frontier:
        exposed = reduce(or_, (friends[n] for n in frontier)) - adopted
        frontier = {n for n in exposed if len(friends[n] & adopted) >= threshold * len(friends[n])}
        adopted = adopted | frontier
    return len(adopted) / len(friends)


scale = int(sys.argv[1]) if len(sys.argv) > 1 else 10
rng = random.Random(150)
stats = defaultdict(list)
clique_sizes = Counter()

for s in range(8 * scale):
    pupils, friends = survey(f"S{s}", rng.randint(250, 450), rng)
    found = list(cliques(friends, [], set(friends), set()))
    clique_sizes.update(len(c) for c in found)
    groups = communities(friends, rng)
    stats["clustering"].append(sum(clustering(friends, n) for n in friends) / len(friends))
    stats["communities"].append(len(groups))
    stats["modularity"].append(modularity(friends, groups))
    same_year = [pupils[a]["year"] == pupils[b]["year"] for a in friends for b in friends[a] if a < b]
    stats["ties within a year"].append(sum(same_year) / len(same_year))
    strategies = {
        "random": rng.sample(list(friends), 12),
        "popular": sorted(friends, key=lambda n: (-len(friends[n]), n))[:12],
        "cliques": [n for c in sorted(found, key=len, reverse=True)[:3] for n in c],
    }
    for strategy, seeds in strategies.items():
        stats["reach, " + strategy].append(cascade(friends, seeds))

print(8 * scale, "schools; maximal cliques by size:", sorted(clique_sizes.items()))
for key, values in stats.items():
    print(key.ljust(20), round(sum(values) / len(values), 4), "from", round(min(values), 3), "to", round(max(values), 3))
