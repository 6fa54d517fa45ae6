"""Compress made-up prose with Lempel-Ziv-Welch, and check that it comes back."""

import random
import sys

ALPHABET = "abcdefghijklmnopqrstuvwxyz ."
SYLLABLES = ["an", "ber", "co", "di", "el", "fra", "gu", "is", "lo", "men", "or", "qua", "st", "ti", "zil"]


def make_text(words):
    vocabulary = ["".join(random.choice(SYLLABLES) for _ in range(random.randint(1, 4))) for _ in range(400)]
    pieces = []
    for _ in range(words):
        pieces.append(vocabulary[int(len(vocabulary) * random.random() ** 3)])
        pieces.append(". " if random.random() < 0.1 else " ")
    return "".join(pieces)


def compress(text, max_codes):
    table = {letter: code for code, letter in enumerate(ALPHABET)}
    codes = []
    phrase = ""
    for letter in text:
        longer = phrase + letter
        if longer in table:
            phrase = longer
        else:
            codes.append(table[phrase])
            if len(table) < max_codes:
                table[longer] = len(table)
            phrase = letter
    if phrase:
        codes.append(table[phrase])
    return codes


def decompress(codes, max_codes):
    table = list(ALPHABET)
    previous = table[codes[0]]
    output = [previous]
    for code in codes[1:]:
        phrase = table[code] if code < len(table) else previous + previous[0]
        output.append(phrase)
        if len(table) < max_codes:
            table.append(previous + phrase[0])
        previous = phrase
    return "".join(output)


def main():
    scale = int(sys.argv[1]) if len(sys.argv) > 1 else 10
    random.seed(1984)
    letters = 0
    sizes = dict.fromkeys((8, 10, 12, 14), 0)
    for _ in range(4 * scale):
        text = make_text(15_000)
        letters += len(text)
        for bits in sizes:
            codes = compress(text, 2**bits)
            assert decompress(codes, 2**bits) == text
            sizes[bits] += len(codes) * bits
    for bits, size in sizes.items():
        print("{:2d}-bit codes: {:.4f} bits a letter".format(bits, size / letters))


if __name__ == "__main__":
    main()
