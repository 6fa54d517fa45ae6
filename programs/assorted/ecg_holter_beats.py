# Pan-Tompkins style QRS detection on a packed Holter recording, then heart rate variability.
import math
import random
import statistics
import struct
import sys
import tempfile
from bisect import bisect_left
from collections import deque
from enum import IntFlag
from functools import reduce
from pathlib import Path

FS = 250
HEADER = struct.Struct("<4sIBH")
WAVES = [(-0.18, 0.025, 0.12), (-0.03, 0.01, -0.15), (0.0, 0.012, 1.1), (0.03, 0.01, -0.25), (0.25, 0.05, 0.3)]


class Status(IntFlag):
    OK = 0
    LOW_BATTERY = 1
    MOTION = 2


def checksum(data):
    lo = hi = 0
    for byte in data:
        lo = (lo + byte) % 255
        hi = (hi + lo) % 255
    return hi << 8 | lo


def record(path, seconds):
    beats = [0.5]
    while beats[-1] < seconds + 1:
        beats.append(beats[-1] + 0.82 + 0.06 * math.sin(1.5 * beats[-1]) + random.gauss(0, 0.02))
    with path.open("wb") as f:
        for sec in range(seconds):
            status = Status.MOTION if random.random() < 0.04 else Status.OK
            noise = 0.25 if status & Status.MOTION else 0.03
            samples = []
            for n in range(FS):
                t = sec + n / FS
                dt = t - beats[bisect_left(beats, t - 0.45)]
                mv = sum(amp * math.exp(-0.5 * ((dt - at) / width) ** 2) for at, width, amp in WAVES)
                samples.append(round(400 * (mv + 0.1 * math.sin(100 * math.pi * t) + random.gauss(0, noise))))
            payload = struct.pack(f"<{FS}h", *samples)
            f.write(HEADER.pack(b"HOLT", sec, status, checksum(payload) ^ (sec % 211 == 210)) + payload)
    return [b for b in beats if b < seconds]


def playback(path, log):
    with path.open("rb") as f:
        while head := f.read(HEADER.size):
            magic, sec, status, expected = HEADER.unpack(head)
            assert magic == b"HOLT", "lost frame sync"
            payload = f.read(2 * FS)
            if checksum(payload) != expected:
                log["corrupt"].append(sec)
                payload = bytes(2 * FS)
            if Status.MOTION in Status(status):
                log["motion"].append(sec)
            for (count,) in struct.iter_unpack("<h", payload):
                yield count / 400


def biquad(kind, f0, q=0.707):
    w = 2 * math.pi * f0 / FS
    c, alpha = math.cos(w), math.sin(w) / (2 * q)
    b = {"low": ((1 - c) / 2, 1 - c, (1 - c) / 2), "high": ((1 + c) / 2, -1 - c, (1 + c) / 2), "notch": (1, -2 * c, 1)}[kind]
    b0, b1, b2, a1, a2 = (k / (1 + alpha) for k in (*b, -2 * c, 1 - alpha))
    z1 = z2 = 0.0

    def step(x):
        nonlocal z1, z2
        y = b0 * x + z1
        z1, z2 = b1 * x - a1 * y + z2, b2 * x - a2 * y
        return y
    return step


def energy(signal, width=30):
    window, total, previous = deque([0.0] * width, maxlen=width), 0.0, 0.0
    for x in signal:
        e = (x - previous) ** 2
        total += e - window[0]
        window.append(e)
        previous = x
        yield total


def detect(envelope):
    level, peak, where = 0.03, 0.0, None
    for n, e in enumerate(envelope):
        if e > max(peak, 0.4 * level):
            peak, where = e, n
        elif where is not None and n - where > 0.25 * FS:
            yield where / FS
            level += (peak - level) / 8
            peak, where = 0.0, None


scale = int(sys.argv[1]) if len(sys.argv) > 1 else 10
random.seed(360)
log = {"corrupt": [], "motion": []}
filters = [biquad("notch", 50, q=8), biquad("high", 5), biquad("low", 18)]
with tempfile.TemporaryDirectory() as folder:
    tape = Path(folder) / "patient07.holt"
    truth = record(tape, 160 * scale)
    found = list(detect(energy(reduce(lambda stream, f: map(f, stream), filters, playback(tape, log)))))

hits = sum(t - truth[max(bisect_left(truth, t) - 1, 0)] < 0.2 for t in found)
rr = [1000 * (b - a) for a, b in zip(found, found[1:]) if 0.6 < b - a < 1.1]
diffs = [b - a for a, b in zip(rr, rr[1:])]
print("beats: %d true, %d detected, %d matched" % (len(truth), len(found), hits))
print("corrupt frames:", log["corrupt"][:10], "motion frames:", len(log["motion"]))
print("mean HR  %.2f bpm" % (60000 / statistics.fmean(rr)))
print("SDNN     %.2f ms" % statistics.stdev(rr))
print("RMSSD    %.2f ms" % math.sqrt(sum(d * d for d in diffs) / len(diffs)))
print("pNN50    %.2f %%" % (100 * sum(abs(d) > 50.0 for d in diffs) / len(diffs)))
