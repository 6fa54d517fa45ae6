"""Strings of every character width: indexing, slicing, searching, splitting and conversion."""

from support import INDICES, sweep


def index(text, i):
    return text[i:], text[:i], text[::-1], text[i], ord(text[i])


def compare(a, b):
    return a + b, a == b, a < b, b in a, a.startswith(b), a.endswith(b), a.find(b), a.count(b)


def reshape(text):
    return text.upper(), text.lower(), text.strip(), text.split(), text.split("a"), text.replace("a", "<>")


def classify(text):
    return len(text), bool(text), text.isdigit(), text.isalpha(), text.isspace(), text * 2, text * -1


def shift(text, by):
    result = ""
    for letter in text:
        result += chr(ord(letter) + by)
    return ascii(result), ascii("-".join([letter for letter in result]))


def parse_int(text):
    return int(text)


def parse_float(text):
    return float(text)


TEXTS = ["banana", "", "a", "an", " a b\tc\n", "Straße", "aπ", "😀a", "123", "a\0b"]
NUMBERS = ["0", "-12", " 7 ", "1_000", "9223372036854775808", "1.5", "-0", "1e400", "nan", "", "x", "٣"]
sweep(index, ["hello", "naïve", "aπ😀z", ""], INDICES)
sweep(compare, TEXTS, TEXTS)
sweep(reshape, TEXTS)
sweep(classify, TEXTS)
sweep(shift, TEXTS, [1, 200, 70000, -98])
sweep(parse_int, NUMBERS)
sweep(parse_float, NUMBERS)
