"""Values as text, and the methods of strings."""
# ruff: noqa: F821

import math


def bool_text(flag):
    return "True" if flag else "False"


def complex_part(part):
    return str(part).removesuffix(".0")


def complex_text(z):
    if z.real == 0 and math.copysign(1.0, z.real) > 0:
        return complex_part(z.imag) + "j"
    return "(" + complex_part(z.real) + with_sign(complex_part(z.imag), "+") + "j)"


def optional_text(item):
    return "None" if item is None else str(_present(item))


def optional_repr(item):
    return "None" if item is None else repr(_present(item))


def quoted(text):
    quote = '"' if "'" in text and '"' not in text else "'"
    escaped = text.replace("\\", "\\\\").replace("\n", "\\n").replace("\t", "\\t")
    return quote + escaped.replace(quote, "\\" + quote) + quote


def list_text(items):
    text = "["
    for i in range(len(items)):
        if i > 0:
            text += ", "
        text += repr(items[i])
    return text + "]"


def dict_text(table):
    text = "{"
    for key, item in table.items():
        if len(text) > 1:
            text += ", "
        text += repr(key) + ": " + repr(item)
    return text + "}"


def joined_texts(separator, items):
    return separator.join([str(item) for item in items])


def repeat_text(text, times):
    result = ""
    for _ in range(times):
        result += text
    return result


def digits_of(number, digits):
    text = ""
    rest = abs(number)
    while rest > 0 or len(text) == 0:
        text = digits[rest % len(digits)] + text
        rest //= len(digits)
    return "-" + text if number < 0 else text


def with_sign(digits, plus):
    return digits if digits[0] == "-" else plus + digits


def with_commas(digits):
    first = int(digits[0] == "-")
    last = first
    while last < len(digits) and digits[last].isdigit():
        last += 1
    text = digits
    for i in range(last - 3, first, -3):
        text = text[:i] + "," + text[i:]
    return text


def centered(text, width, fill):
    return text.rjust((width + len(text)) // 2, fill).ljust(width, fill)


def str_rjust(text, width, fill=" "):
    return fill * (width - len(text)) + text


def str_ljust(text, width, fill=" "):
    return text + fill * (width - len(text))


def str_zfill(text, width, fill="0"):
    if len(text) > 0 and text[0] in "+- ":
        return text[0] + text[1:].rjust(width - 1, fill)
    return text.rjust(width, fill)


def str_join(separator, texts):
    text = ""
    for i in range(len(texts)):
        if i > 0:
            text += separator
        text += texts[i]
    return text


def str_find(text, part, start=0):
    for i in range(start, len(text) - len(part) + 1):
        if text[i : i + len(part)] == part:
            return i
    return -1


def str_count(text, part):
    return len(text.split(part)) - 1


def str_replace(text, old, replacement):
    return replacement.join(text.split(old))


def str_split(text, separator=None):
    parts = []
    start = 0
    if separator is None:
        for i in range(len(text) + 1):
            if i == len(text) or text[i] in " \t\n\r":
                if i > start:
                    parts.append(text[start:i])
                start = i + 1
    else:
        found = text.find(separator)
        while found >= 0:
            parts.append(text[start:found])
            start = found + len(separator)
            found = text.find(separator, start)
        parts.append(text[start:])
    return parts


def str_startswith(text, prefix):
    return text[: len(prefix)] == prefix


def str_endswith(text, suffix):
    return text[max(0, len(text) - len(suffix)) :] == suffix


def str_removesuffix(text, suffix):
    return text[: len(text) - len(suffix)] if text.endswith(suffix) else text


def str_lstrip(text, blanks=" \t\n\r"):
    start = 0
    while start < len(text) and text[start] in blanks:
        start += 1
    return text[start:]


def str_rstrip(text, blanks=" \t\n\r"):
    length = len(text)
    while length > 0 and text[length - 1] in blanks:
        length -= 1
    return text[:length]


def str_strip(text, blanks=" \t\n\r"):
    return text.lstrip(blanks).rstrip(blanks)


def str_upper(text):
    result = ""
    for letter in text:
        result += chr(ord(letter) - 32) if "a" <= letter <= "z" else letter
    return result


def str_lower(text):
    result = ""
    for letter in text:
        result += chr(ord(letter) + 32) if "A" <= letter <= "Z" else letter
    return result


def str_isdigit(text):
    return len(text) > 0 and len(text.lstrip("0123456789")) == 0
