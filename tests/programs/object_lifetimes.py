"""Objects die when they would in CPython, as finalizers and weak references show."""

import weakref

from support import call

log = []


class Noisy:
    def __del__(self):
        log.append("finalized")


class Node:
    def __init__(self, parent=None):
        self.parent = parent and weakref.ref(parent)


def closing():
    try:
        while True:
            yield
    finally:
        log.append("closed")


def drops_generator_after_method_call():
    machine = closing()
    next(machine)
    machine.send(None)
    machine = None
    log.append("after")


def drops_argument(value):
    value = None
    log.append("after")
    return value


def unread_variable_holds_referent():
    root = Node()
    child = Node(root)
    return child.parent() is not None


def unread_list_holds_referents(count):
    parents = [Node() for _ in range(count)]
    children = [Node(parent) for parent in parents]
    return [child.parent() is not None for child in children]


drops_argument(Noisy())
for _ in range(6):
    drops_generator_after_method_call()
    print(log)
    log.clear()
    call(unread_variable_holds_referent)
    call(unread_list_holds_referents, 3)
