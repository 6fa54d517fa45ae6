"""Attributes keep their order, and may appear late, vanish or change type; instances keep their identity."""

from support import call, sweep


class Record:
    label = "none"


class Link:
    def __init__(self, value, rest=None):
        self.value = value
        self.rest = rest


def in_either_order(flag):
    record = Record()
    if flag:
        record.a, record.b = 1, 2
    else:
        record.b, record.a = 3, 4
    return record


def add_late(record, n):
    for i in range(n):
        if i == 2:
            record.late = i
            record.label = "own"
    return record.label, record.late


def move_to_end(record):
    value = record.a
    del record.a
    record.a = value + 1


def change_type(link, steps):
    for i in range(steps):
        link.rest.value = link.rest.value * 2 if i < 2 else link.rest.value / 4 if i < 4 else None
    return link.rest.value


def write_then_read(a, b):
    a.value = 1
    b.value = 2
    return a.value


def reverse(link):
    previous = None
    while link is not None:
        link.rest, previous, link = previous, link, link.rest
    return previous


def make_ring(n):
    first = last = Link(0)
    for i in range(1, n):
        last = Link(i, last)
    first.rest = last
    return first


sweep(in_either_order, [True, False])
sweep(add_late, [Record(), in_either_order(False)], [5, 1])
sweep(move_to_end, [in_either_order(True), in_either_order(False), Record()])
sweep(change_type, [Link(0, Link(3)), Link(0, Link("ab")), Link(0)], [1, 3, 5])
one = Link(0)
call(write_then_read, one, Link(0))
call(write_then_read, one, one)
head = Link(1, Link(2, Link(3)))
head.rest.untouched = "kept"
tail = head.rest.rest
print(call(reverse, head) is tail)
ring = make_ring(3)
print(ring.rest.rest.rest is ring, ring.rest.value)
