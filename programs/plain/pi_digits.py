"""Digits of pi from an unbounded spigot, checked against Machin's formula in fixed point."""

import sys


def spigot():
    q, r, t, i = 1, 180, 60, 2
    while True:
        u = 3 * (3 * i + 1) * (3 * i + 2)
        digit = (q * (27 * i - 12) + 5 * r) // (5 * t)
        yield digit
        q, r, t = 10 * q * i * (2 * i - 1), 10 * u * (q * (5 * i - 2) + r - digit * t), t * u
        i += 1


def arctan_of_inverse(x, unit):
    total = power = unit // x
    n, sign = 1, 1
    while power:
        power //= x * x
        n += 2
        sign = -sign
        total += sign * (power // n)
    return total


def machin(count):
    unit = 10 ** (count + 9)
    return 4 * (4 * arctan_of_inverse(5, unit) - arctan_of_inverse(239, unit)) // 10**10


def main(scale):
    frequencies = [0] * 10
    for lap in range(14 * scale):
        count = 1500 + lap % 8 * 10
        value = 0
        for _, digit in zip(range(count), spigot()):
            frequencies[digit] += 1
            value = 10 * value + digit
        assert value == machin(count), f"the two methods disagree on {count} digits"
    print("last digits:", value % 10**30)
    print("frequencies:", frequencies)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10)
