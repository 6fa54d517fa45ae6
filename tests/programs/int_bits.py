"""Shifts, masks and powers, where a machine word and Python's integers part ways."""

from support import INTS, SMALL_INTS, WORD_INTS, sweep


def bitwise(a, b):
    return a & b, a | b, a ^ b, ~a


def shift_left(a, count):
    return a << count


def shift_right(a, count):
    return a >> count


def mix32(a):
    return ((a ^ (a >> 16)) * 0x85EBCA6B + (a << 7)) & 0xFFFFFFFF


def mix64(a):
    a = (a * 6364136223846793005 + 1442695040888963407) & 0xFFFFFFFFFFFFFFFF
    return ((a << 13) | (a >> 51)) % 2**64


def power(a, exponent):
    return a**exponent


def measure(a):
    return a.bit_length(), bool(a), a & 1 == 0


def flags(a, b):
    return a & b, a | b, a ^ b, a + b, -a, a * 2


COUNTS = [0, 1, 31, 32, 62, 63, 64, 65, 127, 128, 200, -1]
sweep(bitwise, INTS, INTS)
sweep(shift_left, INTS, COUNTS)
sweep(shift_right, INTS, COUNTS)
sweep(mix32, INTS)
sweep(mix64, INTS)
sweep(power, SMALL_INTS + WORD_INTS[5:], [0, 1, 2, 3, 18, 19, 63, 64, -1, -2])
sweep(measure, INTS)
sweep(flags, [False, True], [False, True])
