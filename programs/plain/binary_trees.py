"""Build and walk many short-lived binary trees beside one that lives long."""

import sys

MIN_DEPTH = 4
MAX_DEPTH = 12


class Node:
    def __init__(self, left=None, right=None):
        self.left = left
        self.right = right

    def size(self):
        if self.left is None:
            return 1
        return 1 + self.left.size() + self.right.size()


def make_tree(depth):
    if depth == 0:
        return Node()
    return Node(make_tree(depth - 1), make_tree(depth - 1))


def main(scale):
    print("stretch tree:", make_tree(MAX_DEPTH + 1).size())
    long_lived = make_tree(MAX_DEPTH)
    for depth in range(MIN_DEPTH, MAX_DEPTH + 1, 2):
        count = 2 * scale * 2 ** (MAX_DEPTH - depth + MIN_DEPTH)
        nodes = 0
        for _ in range(count):
            nodes += make_tree(depth).size()
        print(f"{count} trees of depth {depth}: {nodes} nodes")
    print("long-lived tree:", long_lived.size())


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10)
