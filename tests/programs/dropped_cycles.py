"""Cycles that native code has dropped, but that CPython can still reach, have their last values."""

import queue
import weakref


class Node:
    def __init__(self, number):
        self.itself, self.number, self.rows = self, number, [[number]]


def churn(laps, nodes, rows):
    for lap in range(laps):
        node = Node(lap)
        weakref.getweakrefcount(node)
        if lap % 50 == 0:
            nodes.put(node)
        elif lap % 50 == 1:
            rows.put(node.rows)
        node.number = -lap
        node.rows[0].append(len(node.itself.rows))
        node.rows.append([step * lap for step in range(3000)])


def drained(items):
    return [items.get() for _ in range(items.qsize())]


nodes, rows = queue.SimpleQueue(), queue.SimpleQueue()
churn(1500, nodes, rows)
print([(node.number, node.itself is node, node.rows[0], sum(node.rows[1])) for node in drained(nodes)])
print([(first, sum(second)) for first, second in drained(rows)])
