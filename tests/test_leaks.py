"""Native code gives back the references that it takes, and frees cycles of every kind."""

import pytest
from harness import assert_prints, run_frazil

BALANCE = """
    import gc
    import sys
    from array import array
    from fractions import Fraction

    class Box:
        def __init__(self, item):
            self.item = item

    def each(items):
        yield from items

    def shuffle(items, table, box, stop):
        text, large, data, numbers, foreign = items
        seen = []
        for index, item in enumerate(each(items)):
            seen.append((item, large + index, text + "!"))
            table[text] = box.item = Box(item)
            try:
                table[large]
            except KeyError as error:
                seen.append(error)
            if index == stop:
                return items[stop + 5]
        del table[text]
        box.item = foreign
        return len(seen) + len(repr(foreign + 1)) + len(text.swapcase()) + data[0] + numbers[0], seen[0]

    def counts():
        gc.collect()
        return [sys.getrefcount(item) for item in [*items, items, table, box, Box, each]]

    items = ["a string too long to be held in line", 10**50, b"bytes", array("i", [1]), Fraction(1, 3)]
    table, box = {"": Box(None)}, Box(None)
    exec('''
    def laps(count):
        for stop in [-1, 2, 4, -1] * count:
            try:
                shuffle(items, table, box, stop)
            except IndexError:
                pass
        return counts(), sys.getallocatedblocks()
    ''')
    laps(200)
    before, blocks_before = laps(1)
    after, blocks_after = laps(500)
    print([late - early for early, late in zip(before, after)], blocks_after - blocks_before < 400)
"""


@pytest.mark.parametrize("force_exits", [None, "5"], ids=["plain", "forced-exits"])
def test_reference_counts_balance(force_exits, write_program, cache_dir):
    """The calls return, exit, raise, and call out. One object lost in each would be 2,000 blocks."""
    result = run_frazil(write_program(BALANCE), cache=cache_dir, eager=True, FRAZIL_FORCE_EXITS=force_exits)
    assert_prints(result, f"{[0] * 10} True\n")
    assert result.stats["entries"] > 2000
    assert result.stats["exits"] > 500


PEAK = """
    from frazil._library import has_pure_order as is_native

    def peak_kib():
        with open("/proc/self/status") as status:
            return int(status.read().split("VmHWM:")[1].split()[0])

    exec("churn(LAPS // 10); early = peak_kib(); print(churn(LAPS) / LAPS, peak_kib() - early)")
"""

# Kept alive, the garbage of each second call would take more than 150 MB.
GARBAGE = {
    "small cycles that hold much": """
    LAPS = 3000

    def churn(laps):
        recent, native_laps = [None] * 2, 0
        for lap in range(laps):
            ring = [None, [0.5 * lap] * 20_000]
            ring[0] = recent[lap % 2] = ring
            native_laps += is_native([lap])
        return native_laps
    """,
    "cycles that CPython has seen": """
    from weakref import getweakrefcount

    LAPS = 3000

    class Node:
        pass

    def churn(laps):
        total, native_laps = 0, 0
        for lap in range(laps):
            node = Node()
            node.itself, node.table = node, {}
            total += getweakrefcount(node)
            for key in range(3000):
                node.table[key] = key % 7 + len(node.itself.table)
            native_laps += is_native([lap])
        return native_laps
    """,
    "caches of nested functions": """
    from functools import lru_cache

    LAPS = 1500

    def paths(bound):
        @lru_cache(maxsize=bound)
        def count(a, b):
            return 1.0 if a * b == 0 else count(a - 1, b) + count(a, b - 1)
        return count

    def churn(laps):
        native_laps = 0
        for lap in range(laps):
            paths(None if lap % 2 else 10_000)(45, 45)
            native_laps += is_native([lap])
        return native_laps
    """,
    "exceptions that leave a frame": """
    LAPS = 250_000

    def divide(lap):
        return sum(step * 0.5 for step in range(2000)) / (lap - lap)

    def churn(laps):
        native_laps = 0
        for lap in range(laps):
            try:
                divide(lap)
            except ZeroDivisionError as error:
                native_laps += is_native([lap]) and type(error).__name__ == "ZeroDivisionError"
        return native_laps
    """,
}


@pytest.mark.parametrize("kind", GARBAGE)
def test_garbage_keeps_memory_flat(kind, write_program, cache_dir):
    result = run_frazil(write_program(GARBAGE[kind] + PEAK), cache=cache_dir, eager=True, FRAZIL_THREADS="1")
    assert (result.exit_code, result.stderr) == (0, "")
    native_share, growth_kib = map(float, result.stdout.split())
    assert native_share > 0.99
    assert growth_kib < 30 * 1024


def test_cycles_of_every_kind_keep_memory_flat(write_program, cache_dir):
    # Kept alive, the garbage of the second call would take more than 150 MB.
    program = write_program("""
        from collections import deque

        from frazil._library import has_pure_order as is_native

        class Node:
            pass

        def holding(node):
            while True:
                yield node.payload

        def churn(laps):
            recent, total, native_laps = [None] * 8, 0, 0
            for lap in range(laps):
                node = Node()
                node.payload = ("long enough for the heap" * 4 + str(lap), 10**60 + lap)
                node.generator, node.closure = holding(node), (lambda node: lambda: node)(node)
                node.others = [node], {lap: node}, {node}, deque([node])
                nested = [lap]
                nested.append(nested)
                recent[lap % 8] = node
                total += len(next(node.generator)[0]) + len(nested)
                native_laps += is_native([lap])
            return native_laps

        def peak_kib():
            with open("/proc/self/status") as status:
                return int(status.read().split("VmHWM:")[1].split()[0])

        exec("churn(20_000); early = peak_kib(); print(churn(200_000), peak_kib() - early)")
    """)
    result = run_frazil(program, cache=cache_dir, eager=True)
    assert (result.exit_code, result.stderr) == (0, "")
    native_laps, growth_kib = map(int, result.stdout.split())
    assert native_laps > 199_000
    assert growth_kib < 20 * 1024
