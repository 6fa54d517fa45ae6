"""Functions that the fuzzer found wrong answers for, reduced."""

from support import sweep

nested = None


def stores_integers_of_two_widths(wide, big):
    global nested
    nested = (1, (wide, big + 1), 1)
    return [big + 2 for _ in range(2)], nested


sweep(stores_integers_of_two_widths, [2**64, 2**65], [10**50, 10**51])
