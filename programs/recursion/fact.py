"""The recursive factorial, in a loop."""

import sys


def fact(n):
    if n <= 1:
        return 1
    return n * fact(n - 1)


def main(scale):
    total = 0
    for _ in range(1_000_000 * scale):
        total = (total + fact(20)) % 1_000_000_007
    print(total)


main(int(sys.argv[1]) if len(sys.argv) > 1 else 20)
