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


DATA = [b"", b"a", b"banana", b"\xff\0a"]
sweep(read_only, DATA, DATA)
sweep(read_only, [bytearray(b"banana")], DATA)
sweep(change, [bytearray(), bytearray(b"xy")], DATA)
sweep(round_trip, [0, 7, 40000], [0.1, -0.0])
call(lambda: b"%d-%s" % (3, b"x"))
