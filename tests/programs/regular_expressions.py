"""Compiled patterns, their matches and `struct.Struct` are typed, and their methods are called directly."""

import re
import struct

from support import call, sweep

WORD = re.compile(r"\w+")
SETTING = re.compile(r"(?P<key>\w+)(?:=(?P<value>\d+))?")
RECORD = struct.Struct("<Hd2s")


def parse(line):
    found = SETTING.search(line)
    if not found:
        return WORD.match(line), SETTING.fullmatch(line)
    whole = found.group(), found[0], found.span(), found.start(2), found.lastgroup, found.lastindex
    return (
        whole,
        found.groups(),
        found.group("value", 1),
        found["key"].upper(),
        found.groupdict(),
        found.end(),
    )


def scan(pattern, line):
    return pattern.findall(line), pattern.split(line), [each.group() for each in pattern.finditer(line)]


def substitute(line, replacement):
    return SETTING.sub(replacement, line), WORD.sub(lambda found: found[0][::-1], line, count=1)


def literal_patterns(line):
    found = re.search(r"(\w)[(=](?P<digit>\d)", line)
    return (
        found and found.groups(),
        re.sub(r"\s+", "_", line),
        re.findall("(ö|e)(.)", line),
        re.split(",", line),
    )


def group(found, which):
    return found.group(which), found


def repack(buffer, count):
    RECORD.pack_into(buffer, 1, count, count / 4, b"ab")
    return RECORD.unpack_from(buffer, 1), RECORD.unpack(RECORD.pack(count, 0.5, b"c")), RECORD.size


LINES = ["", "!?", "depth=12", "  flag, größe=7 and a_rather_long_name_for_a_key"]
sweep(parse, LINES)
sweep(literal_patterns, LINES)
sweep(scan, [WORD, SETTING, re.compile(r"(,)|="), re.compile(b"a")], LINES)
sweep(substitute, LINES, ["-", r"<\g<key>>", r"\9"])
for which in [1, 2, 3]:
    call(group, SETTING.match("key"), which)
sweep(repack, [bytearray(13), bytearray(3)], [7, -1])
