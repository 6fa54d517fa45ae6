"""None, and missing attributes, behind tests that inference cannot tie to them."""

import sys
from collections import defaultdict


class Lexer:
    def __init__(self, lookahead=False):
        self.state = "plain"
        self.listener = None
        if lookahead:
            self.pending = []

    def feed(self, text):
        for character in text:
            if character == "\0":
                self.state = "peeking"
            if self.state == "peeking":
                self.pending.append(character)
                self.notify(character)

    def notify(self, character):
        self.listener(character)


class Node:
    def __init__(self, key):
        self.key, self.left, self.right = key, None, None

    def insert(self, key):
        side = "left" if key < self.key else "right"
        if getattr(self, side) is None:
            setattr(self, side, Node(key))
        else:
            getattr(self, side).insert(key)

    def height(self):
        return 1 + max(self.left.height() if self.left else 0, self.right.height() if self.right else 0)


def differences(values):
    previous = None
    for index, value in enumerate(values):
        if index > 0:
            yield value - previous
        previous = value


_table = None


def table():
    global _table
    if _table is None:
        _table = {}
    return _table


def scale(values, factor=None, mode="none"):
    if mode != sys.argv[0][:0] + "none":
        return [value * factor for value in values]
    return values


def tree():
    return defaultdict(tree)


Lexer().feed("abc")
root = Node(3)
for key in (1, 4, 5):
    root.insert(key)
table()["height"] = root.height()
grid = [[None] * 2 for _ in range(2)]
for row in grid:
    row[:] = 1, 2
nested = tree()
nested["a"]["b"] = 1
nested["a"]["b"] += 1
slots = dict.fromkeys("ab")
slots.update(a=1, b=2)
print(list(differences([1, 4, 9])), table(), grid[0][0] + 1, scale([1]), slots["a"] + 1, root.left.key + 1)
