"""Loops whose work keeps taking references to objects that all laps read."""

import math


class Node:
    def __init__(self, key, left, right):
        self.key, self.left, self.right = key, left, right


def tree(low, high):
    middle = (low + high) // 2
    return Node(middle / 3, tree(low, middle), tree(middle + 1, high)) if low < high else None


def path_to(node, key):
    path = []
    while node is not None:
        path.append(node)
        node = node.left if key < node.key else node.right
    return path


def shared_paths(root, count):
    return [path_to(root, 40 * math.sin(k) ** 2) for k in range(count)]


def nearest(sites, x):
    best = sites[0]
    for site in sites:
        if abs(site["x"] - x) < abs(best["x"] - x):
            best = site
    return best


def shared_until_an_error(sites, found):
    for k in range(500):
        found.append(nearest(sites, 100 / (300 - k)))


def shared_rows(sites, rows):
    for row in rows:
        for j in range(len(row)):
            row[j] = nearest(sites, row[j] + j)["x"]


def shared_pairs(sites):
    bins = [0.0] * 8
    for i, site in enumerate(sites):
        for other in sites[i + 1 :]:
            bins[int(4 + 3.9 * math.sin(site["x"] - other["x"]))] += math.cos(site["x"] * other["x"])
    return bins


def shared_captures(words, count):
    found = []
    for k in range(count):
        word = words[k % len(words)]
        found.append(
            min((sum(a != b for a, b in zip(word, other[k % 3 :], strict=False)), other) for other in words)
        )
    return found


print(shared_captures([f"{k * 7919:020d}" for k in range(30)], 200))
root = tree(0, 127)
paths = shared_paths(root, 400)
print([[node.key for node in path] for path in paths], all(path[0] is root for path in paths))
sites = [{"x": k * 0.37} for k in range(120)]
found = []
try:
    shared_until_an_error(sites, found)
except ZeroDivisionError as error:
    print(error, [sites.index(site) for site in found], found[0] is sites[1])
rows = [[float(i), i / 2, -1.0] for i in range(200)]
shared_rows(sites, rows + rows[:5])
print(rows, shared_pairs(sites))
