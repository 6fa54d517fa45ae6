"""Adds up readings. `version1.profile` was recorded from these files, so they must not change."""

import sys

from model import Grade, Reading, Station, weigher


def survey(station, readings, options):
    weigh = weigher(options["gain"])
    for reading in readings:
        if reading.grade is Grade.BAD:
            station.rejected += 1
        elif reading.value < options["floor"]:
            station.total /= options["floor"] - options["floor"]
        else:
            station.total += weigh(reading.value)
        station.counts[reading.tag] = station.counts.get(reading.tag, 0) + 1
    return station


count, tag, floor = int(sys.argv[1]), sys.argv[2], float(sys.argv[3])
gain = {"float": 0.5, "complex": 0.5j}[sys.argv[4]]
readings = [Reading(f"{tag}{i % 3}", i / 7, Grade(1 + (i % 5 == 0))) for i in range(count)]
print(survey(Station(tag), readings, {"gain": gain, "floor": floor, tag: 1.0}))
sys.exit(count % 7)
