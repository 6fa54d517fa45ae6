# Pick P arrivals with STA/LTA on a small network, then locate each event by grid search.
import math
import random
import statistics
import sys
from collections import Counter, namedtuple
from datetime import datetime, timedelta

Station = namedtuple("Station", "code x y noise")
Pick = namedtuple("Pick", "station time amplitude")

VP = 5.8     # km/s
RATE = 50    # samples per second
NETWORK = [Station("ARLO", -32, 18, 1.0), Station("BECK", 5, 41, 1.4), Station("CRAG", 37, 12, 0.8),
           Station("DUNE", 24, -33, 2.5), Station("ESKD", -21, -29, 1.1), Station("FELL", 2, -3, 0.9)]


class NoTrigger(Exception):
    pass


def travel_time(sta, x, y, depth):
    return math.sqrt((sta.x - x) ** 2 + (sta.y - y) ** 2 + depth ** 2) / VP


def seismogram(sta, source, magnitude):
    tt = travel_time(sta, *source)
    amp = 40 * 10 ** magnitude / (tt * VP)
    for i in range(25 * RATE):
        t = i / RATE - 6 - tt
        value = 120 + random.gauss(0, sta.noise)
        if t > 0:
            value += amp * math.exp(-t / 1.5) * math.sin(2 * math.pi * 6 * t)
        yield value


def highpass(samples, pole=0.95):
    last = next(samples)
    out = 0.0
    for value in samples:
        out = pole * (out + value - last)
        last = value
        yield out


def pick_p(sta, trace, threshold=5.0):
    short = long = sum(v * v for v in trace[:100]) / 100
    for i, v in enumerate(trace):
        short += (v * v - short) / 8
        long += (v * v - long) / 250
        if short > threshold * long:
            return Pick(sta, i / RATE, max(map(abs, trace[i:i + RATE])))
    raise NoTrigger(sta.code)


def locate(picks):
    def misfit(point):
        origins = [p.time - travel_time(p.station, *point) for p in picks]
        t0 = sum(origins) / len(origins)
        return sum((t - t0) ** 2 for t in origins)

    best, step = (0.0, 0.0, 10.0), 12.0
    while step > 0.2:
        x, y, z = best
        trial = [(x + i * step, y + j * step, abs(z + k * step / 2))
                 for i in range(-2, 3) for j in range(-2, 3) for k in (-1, 0, 1)]
        best = min(trial, key=misfit)
        step /= 2
    return best, math.sqrt(misfit(best) / len(picks))


scale = int(sys.argv[1]) if len(sys.argv) > 1 else 10
random.seed(1906)
clock = datetime(2021, 3, 1)
catalogue, missed = [], Counter()

for _ in range(20 * scale):
    clock += timedelta(seconds=int(random.expovariate(1 / 5000)))
    source = (random.uniform(-25, 25), random.uniform(-25, 25), random.uniform(3, 18))
    magnitude = 0.9 + random.expovariate(math.log(10))
    picks = []
    for sta in NETWORK:
        try:
            picks.append(pick_p(sta, list(highpass(seismogram(sta, source, magnitude)))))
        except NoTrigger as err:
            missed[str(err)] += 1
    if len(picks) < 4:
        continue
    where, rms = locate(picks)
    ml = statistics.median(math.log10(p.amplitude * travel_time(p.station, *where) * VP / 40) for p in picks)
    catalogue.append({"time": clock, "where": where, "ml": ml, "rms": rms,
                      "error": math.dist(where[:2], source[:2])})

print(f"located {len(catalogue)} of {20 * scale} events")
print("missed picks:", sorted(missed.items()))
print(f"median epicentre error {statistics.median(e['error'] for e in catalogue):.2f} km")
complete = [e["ml"] for e in catalogue if e["ml"] >= 1.1]
if complete:
    print(f"b-value {math.log10(math.e) / (statistics.fmean(complete) - 1.1):.2f}")
for e in sorted(catalogue, key=lambda e: -e["ml"])[:6]:
    x, y, z = e["where"]
    print(f"{e['time']:%Y-%m-%d %H:%M:%S}  ML {e['ml']:.1f}  {x:+6.1f} {y:+6.1f}  depth {z:4.1f}  rms {e['rms']:.3f}")
