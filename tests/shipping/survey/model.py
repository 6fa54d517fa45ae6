import enum
from dataclasses import dataclass, field
from typing import NamedTuple


class Grade(enum.Enum):
    GOOD = 1
    BAD = 2


class Reading(NamedTuple):
    tag: str
    value: float
    grade: Grade


@dataclass
class Station:
    name: str
    total: float = 0.0
    rejected: int = 0
    counts: dict = field(default_factory=dict)


def weigher(gain):
    return lambda value: gain * value + 1
