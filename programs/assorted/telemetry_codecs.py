"""Which lossless codec should the buoy use on its satellite link? Round-trip each and compare."""
import heapq
import math
import random
import struct
import sys
from collections import Counter

FRAME = struct.Struct(">IhHHB")  # time, temperature, pressure, battery, status


def make_block(start, frames=400):
    data = bytearray()
    rng, pressure = random.Random(start), 10130
    for t in range(start, start + 60 * frames, 60):
        pressure += rng.choice((-1, 0, 0, 0, 1))
        temperature = round(1200 + 150 * math.sin(t / 13751) + rng.gauss(0, 1.5))
        data += FRAME.pack(t, temperature, pressure, 12600 - t // 900 % 400, 0x80 | (rng.random() < 0.02))
    return bytes(data)


class Codec:
    def __str__(self):
        return type(self).__name__

    def round_trip(self, data):
        packed = self.encode(data)
        if self.decode(packed) != data:
            raise ValueError(f"{self} corrupted a block")
        return len(packed)


class Huffman(Codec):
    @staticmethod
    def canonical(lengths):
        codes, code, previous = {}, 0, 0
        for length, symbol in sorted((n, s) for s, n in enumerate(lengths) if n):
            code <<= length - previous
            codes[symbol] = format(code, f"0{length}b")
            code, previous = code + 1, length
        return codes

    def encode(self, data):
        heap = [(n, [symbol]) for symbol, n in Counter(data).items()]
        heapq.heapify(heap)
        lengths = [0] * 256
        while len(heap) > 1:
            (n1, left), (n2, right) = heapq.heappop(heap), heapq.heappop(heap)
            for symbol in left + right:
                lengths[symbol] += 1
            heapq.heappush(heap, (n1 + n2, left + right))
        codes = self.canonical(lengths)
        bits = "".join(codes[b] for b in data)
        body = bytes(int(bits[i:i + 8].ljust(8, "0"), 2) for i in range(0, len(bits), 8))
        return struct.pack(">H", len(data)) + bytes(lengths) + body

    def decode(self, packed):
        size, = struct.unpack_from(">H", packed)
        table = {code: symbol for symbol, code in self.canonical(packed[2:258]).items()}
        out, current = bytearray(), ""
        for byte in packed[258:]:
            for bit in f"{byte:08b}":
                current += bit
                if current in table:
                    out.append(table[current])
                    current = ""
        return bytes(out[:size])


class LZW(Codec):
    def encode(self, data):
        table = {bytes([i]): i for i in range(256)}
        codes, run = [], b""
        for byte in data:
            longer = run + bytes([byte])
            if longer in table:
                run = longer
            else:
                codes.append(table[run])
                table[longer] = len(table)
                run = longer[-1:]
        codes.append(table[run])
        return struct.pack(f">{len(codes)}H", *codes)

    def decode(self, packed):
        first, *codes = struct.unpack(f">{len(packed) // 2}H", packed)
        table = [bytes([i]) for i in range(256)]
        out = [table[first]]
        for code in codes:
            entry = table[code] if code < len(table) else out[-1] + out[-1][:1]
            table.append(out[-1] + entry[:1])
            out.append(entry)
        return b"".join(out)


class Delta(Codec):
    def __init__(self, inner, stride=FRAME.size):
        self.inner, self.stride = inner, stride

    def __str__(self):
        return f"{super().__str__()}+{self.inner}"

    def encode(self, data):
        return self.inner.encode(bytes((a - b) & 0xFF for a, b in zip(data, bytes(self.stride) + data)))

    def decode(self, packed):
        out = bytearray(self.inner.decode(packed))
        for i in range(self.stride, len(out)):
            out[i] = (out[i] + out[i - self.stride]) & 0xFF
        return bytes(out)


if __name__ == "__main__":
    scale = int(sys.argv[1]) if len(sys.argv) > 1 else 10
    blocks = [make_block(1_700_000_000 + 24000 * i) for i in range(16 * scale)]
    raw = sum(map(len, blocks))
    print(f"{len(blocks)} blocks, {raw:,} bytes, first frame {blocks[0][:FRAME.size].hex(' ')}")
    for codec in (Huffman(), LZW(), Delta(Huffman()), Delta(LZW())):
        sizes = [codec.round_trip(block) for block in blocks]
        print(f"{codec!s:14} {sum(sizes):9,} bytes  {sum(sizes) / raw:6.1%}  worst block {max(sizes)}")
