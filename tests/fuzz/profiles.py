"""Damages a stored profile at random, and lists each failure of a build that is not a plain error message."""

import argparse
import json
import random
import sys
import tempfile
import traceback
from pathlib import Path
from unittest import mock

from frazil import _engine
from frazil._shipping import executable, regions

SURVEY = Path(__file__).resolve().parents[1] / "shipping" / "survey"
ODD_VALUES = [None, True, -1, 2**70, 0.5, float("inf"), "", "#", "a:b:c", "\0", "\ud800", [], [[]], [1], {}]


def places(node):
    """Each container, with each of its keys."""
    for key in list(node) if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


def damaged(text, rng):
    document = json.loads(text)
    everywhere = list(places(document))
    # Most places are names of types, which would otherwise crowd out the rest.
    keyed = [(node, key) for node, key in everywhere if isinstance(node, dict)]
    for node, key in [rng.choice(keyed), *rng.sample(everywhere, rng.randrange(2))]:
        other, other_key = rng.choice(list(places(json.loads(text))))
        node[key] = rng.choice(ODD_VALUES) if rng.random() < 0.6 else other[other_key]
    return json.dumps(document)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int, help="how many profiles")
    options = parser.parse_args()
    text, statuses = (SURVEY / "version1.profile").read_text(), []
    # The C compiler and the writing of the executable take most of the time, and see nothing of the profile.
    with (
        tempfile.TemporaryDirectory() as scratch,
        mock.patch.object(regions, "compile_all"),
        mock.patch.object(executable, "write"),
    ):
        path, output = Path(scratch, "damaged.profile"), Path(scratch, "survey")
        for seed in range(options.first, options.first + options.count):
            path.write_text(damaged(text, random.Random(seed)))
            try:
                _engine.start(["build", str(SURVEY / "main.py"), f"--profile={path}", f"-o{output}"])
            except SystemExit as ending:
                statuses.append(ending.code)
            except Exception:
                print(f"seed {seed}: {traceback.format_exc(limit=-2)}")
    failed = options.count - len(statuses)
    print(f"{statuses.count(0)} built, {statuses.count(1)} were refused, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
