"""The methods of `str`, on both sides of the longest short string and at every character width."""

from support import call, sweep


def search(text, part):
    found = text.find(part), text.rfind(part), text.count(part), part in text, text < part, text == part
    return (
        found,
        text.startswith((part, "zz")),
        text.endswith(part),
        text.replace(part, "<>"),
        text.strip(part),
    )


def search_within(text, part, start, end):
    return text.find(part, start, end), text.rfind(part, start), text.count(part, start, end)


def cut(text, separator, limit):
    pieces = text.split(separator, limit)
    return pieces, separator.join(pieces), text.partition(separator), text.rpartition(separator)


def reshape(text):
    stripped = text.strip(), text.lstrip(), text.rstrip()
    return stripped, text.lower(), text.upper(), text.split(), text.split(maxsplit=1), "".join(reversed(text))


def classify(text):
    return text.isalpha(), text.isalnum(), text.isdigit(), text.isspace(), text.islower(), text.isupper()


def pad(text, width):
    padded = text.ljust(width), text.rjust(width, "π"), text.center(width, "*"), text.zfill(width)
    return padded, text.title(), text.capitalize(), text.removeprefix("a"), text.removesuffix(",a")


def through_cpython(text):
    encoded = text.encode("utf-8", "replace")
    return text.swapcase(), text.splitlines(), text.rsplit(maxsplit=1), encoded.decode(), text.index("a")


def translate(text, table):
    return text.translate(table)


def complement(text, table):
    return text.translate(table)[::-1]


def numbers_in_fields(line):
    fields = line.split(",")
    fields[1] = int(fields[1])
    fields[2] = float(fields[2])
    return fields


SHORT = ["", "a", "ab", "\0", "aaa", " a b\x1c", "AB1", "12", ",a,,", "fifteen letters", "sixteen  letters"]
WIDE = ["é", "aé, É\xa0", "aπ a", "٣", "😀,a", "\udc80a", "a,b " * 20, "é," * 20, "\u2003π,a" * 9]
TEXTS = SHORT + WIDE
sweep(search, TEXTS, [*TEXTS, ",", "aa", "π"])
sweep(search_within, ["banana", "aπa" * 3], ["", "a", "an"], [-9, -2, 0, 2, 6, 7, 10], [-9, -1, 0, 4, 9])
sweep(cut, TEXTS, [",", "a", "aa", "π", "é,", ""], [-1, 0, 2])
sweep(reshape, TEXTS)
sweep(classify, [*TEXTS, *map(chr, range(130))])
sweep(pad, [*TEXTS, "-1", "+", "it's 2nd"], [-1, 4, 5, 16])
sweep(through_cpython, TEXTS)
TABLES = [{97: 98, 44: None, 233: "ee", 960: 0x1F600}, {97: -1, 1: "", 2: None}]
sweep(complement, [*TEXTS, "ab" * 129], [str.maketrans("abé", "bae"), {44: 960, 98: -1}])
sweep(translate, [*TEXTS, "a,é" * 60], TABLES)
for line in [
    "x,1,2.5",
    "x, -12 ,1e3",
    "x,+0,-.5\n",
    "x,1_0,Infinity",
    "x,٣,1_0.5",
    "x,1.0,2",
    "x,1,.",
    "x,-,1",
]:
    call(numbers_in_fields, line)
