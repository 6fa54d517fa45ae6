"""The doubly recursive Fibonacci function, in a loop."""

import sys


def fib(n):
    if n < 2:
        return n
    return fib(n - 1) + fib(n - 2)


def main(scale):
    total = 0
    for _ in range(scale):
        total += fib(35)
    print(total)


main(int(sys.argv[1]) if len(sys.argv) > 1 else 20)
