"""Deques, counters, default and ordered dicts, named tuples and frozensets."""

from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from typing import NamedTuple

from support import call, sweep

Point = namedtuple("Point", "x y")


class Reading(NamedTuple):
    name: str
    value: float = 0.5

    def doubled(self):
        return self._replace(value=self.value * 2)


def window(numbers, size):
    recent, sums = deque(maxlen=size), []
    for number in numbers:
        (recent.append if number % 3 else recent.appendleft)(number)
        sums.append(sum(recent) + recent[0] * recent[-1])
    recent.rotate(2)
    return sums, recent, list(reversed(recent)), 4 in recent, recent.popleft(), recent.maxlen


def changes_while_iterating(queue, ordered):
    for item in queue:
        if item == 2:
            queue.append(item)
    for key in ordered:
        if key == "b":
            ordered.move_to_end("a")


def tally(words):
    counts, groups = Counter(words), defaultdict(list)
    for word in words:
        counts[word[0]] += 2
        groups[len(word)].append(word)
    record = {"word": words[0], "parts": [1]}
    record.update(size=2, word="x")
    counts[record["word"], len(record)] += 1
    return counts.most_common(2), record, counts["none"], counts, groups, dict(groups) == {}


def recently_used(keys, cache):
    dropped = []
    for key in keys:
        if key in cache:
            cache.move_to_end(key)
        cache[key] = len(dropped)
        if len(cache) > 3:
            dropped.append(cache.popitem(last=False))
    return dropped, list(cache.items())


def points(count, seen):
    for index in range(count):
        point = Point(index % 2, y=index % 3)
        x, y = point
        seen[point] = seen.get((x, y), 0) + point.x + point[1]
    readings = sorted(Reading(name).doubled() for name in "bac")
    return max(seen), readings, Point(1, 2) + (3,), Point(1, 2) == (1, 2), f"{readings[0]}"


def frozen_algebra(left, right):
    a, b = frozenset(left), set(right)
    table = {a: 1, frozenset(right): 2}
    b ^= {1, 64}
    b &= set(range(200))
    return (
        a | b,
        a & b,
        a - b,
        b ^ a,
        a.isdisjoint(right),
        a.intersection(right),
        table.get(frozenset(left[::-1])),
    )


sweep(window, [list(range(1, 12)), []], [3, None])
sweep(
    changes_while_iterating, [deque([1]), deque([1, 2])], [OrderedDict(a=1, b=2), OrderedDict(a=1, b=2, c=3)]
)
sweep(tally, [["ab", "c", "ab", "abc", "d"], ["a", ""]])
call(recently_used, [1, 2, 3, 1, 4, 5, 1, 2], OrderedDict({9: 0}))
call(points, 8, {Point(0, 0): 5})
sweep(frozen_algebra, [[8, 16, 1, 24, 100, 7], [3]], [[24, 8, 9], [3]])
