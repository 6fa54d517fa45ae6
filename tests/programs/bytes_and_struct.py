"""Methods and operators of `bytes` and `bytearray`, and `struct`."""

import struct

from support import call, sweep

HEADER = ">Hf"


def read_only(data, part):
    found = data.find(part), data.startswith(part), part in data, 97 in data, data < part
    return found, data[1:-1], data[::-2], data + part, data * 2, data.upper(), data.hex(), data.split(part)


def change(buffer, data):
    alias = buffer
    buffer += data
    buffer.extend([1, 2])
    for byte in data:
        buffer.append(byte)
    buffer[1:2] = b"<>"
    del buffer[0]
    return alias.pop(), bytes(alias), buffer.decode("ascii")


def round_trip(count, value):
    packed = struct.pack("<2hxd?3s", count, -count, value, count > 0, b"abcd")
    return packed, struct.unpack("<2hxd?3s", packed), struct.unpack_from(HEADER, packed, 1)


def numbers_only(small, large, real):
    packed = struct.pack("bHfq?", small, small + 128, real, large, True) + struct.pack(
        "!Qd", abs(large), real
    )
    return packed, struct.unpack_from("bHfq?", packed), struct.unpack_from(">Qd", bytearray(packed), 17)


def integers(data):
    value = int.from_bytes(data, "big")
    return value, int.from_bytes(data, byteorder="little"), (value % 2**24).to_bytes(3, "little")


def recode(text):
    return text.encode(), text.encode("utf-8").decode(), text.encode("ascii").decode(encoding="ascii")


DATA = [b"", b"a", b"banana", b"\xff\0a"]
sweep(read_only, DATA, DATA)
sweep(read_only, [bytearray(b"banana")], DATA)
sweep(change, [bytearray(), bytearray(b"xy")], DATA)
sweep(round_trip, [0, 7, 40000], [0.1, -0.0])
sweep(numbers_only, [-128, 127, 128], [1, -(2**63)], [0.1, 1e39, float("-inf")])
sweep(integers, [*DATA, bytes(range(200, 217))])
sweep(recode, ["", "plain", "a text that is long", "größe", "\udc80"])
call(lambda: b"%d-%s" % (3, b"x"))
