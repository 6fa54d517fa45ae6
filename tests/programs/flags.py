"""Flags, and integer enums whose members are not plainly their values."""

from enum import Enum, Flag, IntEnum, IntFlag, auto


class Status(IntFlag):
    OK = 0
    LOW = 1
    MOVING = 2
    HOT = 8


class Side(Flag):
    LEFT = auto()
    RIGHT = auto()
    TOP = auto()


class Labelled(int, Enum):
    def __new__(cls, number, label):
        member = int.__new__(cls, number)
        member._value_ = label
        return member

    FIRST = 1, 20
    SECOND = 2, 1


class Open(IntEnum):
    KNOWN = 1

    @classmethod
    def _missing_(cls, value):
        member = int.__new__(cls, value)
        member._name_, member._value_ = f"OTHER_{value}", value
        return member


class Weighted:
    weight = 1

    def size(self):
        return 2


class Part(Weighted, IntEnum):
    def __init__(self, number):
        if number == 2:
            self.weight = 50
        elif number == 3:
            self.size = lambda: 700

    BOLT, NUT, PIN = 1, 2, 3


def weigh(parts, count):
    total = 0
    for number in range(count):
        part = parts[number % len(parts)]
        total += part.weight + part.size() + ~~Status(number % 4)
    return total


def combine(count):
    seen, hits = [], 0
    for number in range(count):
        status = Status(number % 4) if number % 5 else Status.HOT
        status |= Status.LOW if number % 3 else Status.OK
        hits += bool(status & Status.MOVING) + (Status.LOW in status) + (status is Status.OK) + (not status)
        hits += status.value + (status == 3) + status * 2 + (1 | status) + (status ^ Status.HOT)
        if number % 97 < 6:
            seen.append((status, ~status, status | 16, status.name, len(status), list(status)))
    return hits, seen


def sides(count):
    tally = {}
    for number in range(count):
        side = Side(number % 8) & ~Side.TOP
        if Side.LEFT in side or not side:
            tally[side] = tally.get(side, 0) + side.value
    return tally


def unusual(members, count):
    total, kept = 0, []
    for number in range(count):
        member = members[number % len(members)]
        total += member.value * 3 + member
        kept.append(member)
    return total, kept[:4], [a is b for a, b in zip(kept, members)]


print(combine(400))
print(sides(400))
print(unusual(list(Labelled), 300), unusual([Open(1), Open(5), Open(5)], 300), unusual([Status(20)], 300))
print(weigh([Part.BOLT, Part.NUT], 300), weigh(list(Part), 300))
