#!/usr/bin/env python3
"""Sessionise a web server access log and report latency by route."""
import os
import random
import re
import sys
import tempfile
from collections import Counter, OrderedDict, defaultdict
from functools import wraps
from itertools import pairwise

LINE = re.compile(r'(?P<ip>[\d.]+) \[(?P<when>[^\]]+)\] "(?P<request>[^"]*)" (?P<status>\d{3}) (?P<size>\d+|-) rt=(?P<rt>[\d.]+)$')
IDLE = 900
problems = Counter()


def skip_on(*errors):
    def decorate(func):
        @wraps(func)
        def wrapper(*args, **kwargs):
            try:
                return func(*args, **kwargs)
            except errors as exc:
                problems[f"{func.__name__}: {exc}"] += 1
        return wrapper
    return decorate


def write_log(path, n):
    rnd = random.Random(404)
    pages = ["GET /", "GET /datasets/{}", "GET /datasets/{}/files/part.nc", "GET /search?q=sea+ice&page={}",
             "POST /api/v2/jobs", "GET /api/v2/jobs/{}", "GET /static/app.js", "GET /login", "PRI"]
    clock = 0
    with open(path, "w") as out:
        for _ in range(n):
            clock += rnd.randrange(4)
            minutes, s = divmod(clock, 60)
            hours, m = divmod(minutes, 60)
            user = int(rnd.expovariate(1 / 120))
            request = rnd.choice(pages[:-1] if rnd.random() < 0.97 else pages).format(rnd.randrange(1, 40))
            status, size = (200, rnd.randrange(90000)) if rnd.random() < 0.93 else (rnd.choice((304, 404, 502)), "-")
            line = (f'10.2.{user >> 8}.{user & 255} [{hours // 24 + 1:02}/Mar/2023:{hours % 24:02}:{m:02}:{s:02}] '
                    f'"{request} HTTP/1.1" {status} {size} rt={rnd.expovariate(150 / len(request)):.3f}')
            out.write((line[:40] if rnd.random() < 0.002 else line) + "\n")


def route_of(method, url):
    path, _, query = url.partition("?")
    params = dict(item.split("=", 1) for item in query.split("&") if item)
    match method, path.strip("/").split("/"):
        case "GET", [""]:
            return "home"
        case "GET", ["datasets", _, "files", *_]:
            return "download"
        case "GET", ["datasets", number] if number.isdigit():
            return "dataset"
        case "GET", ["search"]:
            return "search" if int(params.get("page", 1)) <= 5 else "search-deep"
        case verb, ["api", _, resource, *_]:
            return f"{resource}-{verb.lower()}"
        case _:
            return "other"


@skip_on(ValueError)
def parse(line):
    if not (m := LINE.match(line)):
        raise ValueError("truncated line")
    hit = m.groupdict()
    words = hit.pop("request").split()
    if len(words) != 3:
        raise ValueError("bad request")
    date, *hms = hit["when"].split(":")
    h, mi, s = map(int, hms)
    hit.update(t=((int(date.split("/")[0]) * 24 + h) * 60 + mi) * 60 + s, route=route_of(*words[:2]),
               status=int(hit["status"]), rt=float(hit["rt"]), size=0 if hit["size"] == "-" else int(hit["size"]))
    return hit


def read_hits(path):
    with open(path) as fh:
        yield from filter(None, (parse(line.rstrip()) for line in fh))


def sessions(hits):
    active = OrderedDict()
    for hit in hits:
        while active and hit["t"] - next(iter(active.values()))[-1]["t"] > IDLE:
            yield active.popitem(last=False)[1]
        active.setdefault(hit["ip"], []).append(hit)
        active.move_to_end(hit["ip"])
    yield from active.values()


def main(argv):
    scale = int(argv[1]) if len(argv) > 1 else 10
    routes = defaultdict(lambda: {"rt": [], "errors": 0, "bytes": 0})
    moves, lengths = Counter(), []
    with tempfile.TemporaryDirectory() as tmp:
        log = os.path.join(tmp, "access.log")
        write_log(log, 14000 * scale)
        for session in sessions(read_hits(log)):
            lengths.append(len(session))
            moves.update(pairwise(hit["route"] for hit in session))
            for hit in session:
                row = routes[hit["route"]]
                row["rt"].append(hit["rt"])
                row["errors"] += hit["status"] >= 500
                row["bytes"] += hit["size"]
    print(f"{len(lengths)} sessions, {lengths.count(1) / len(lengths):.1%} bounced, longest {max(lengths)}")
    for name, row in sorted(routes.items(), key=lambda kv: -len(kv[1]["rt"])):
        rt = sorted(row["rt"])
        print(f"{name:12} n={len(rt):<6} p99={rt[len(rt) * 99 // 100]:.3f}s 5xx={row['errors']:<4} {row['bytes'] / 2**20:8.1f} MiB")
    for (src, dst), n in moves.most_common(3):
        print(f"{src} -> {dst}: {n}")
    for what, n in sorted(problems.items()):
        print("skipped", n, what)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv))
