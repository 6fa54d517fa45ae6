"""Rake a household survey to census margins and jackknife the poverty rate."""

import csv
import io
import random
import sys
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from itertools import accumulate, groupby
from operator import itemgetter

CENSUS = {
    "region": {"north": 0.2, "coast": 0.35, "plains": 0.15, "capital": 0.3},
    "band": {"18-34": 0.29, "35-49": 0.26, "50-64": 0.24, "65+": 0.21},
    "owner": {True: 0.62, False: 0.38},
}
GROUPS = 10


def fieldwork(n):
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(["id", "region", "age", "people", "owner", "income"])
    for i in range(n):
        region = random.choice(list(CENSUS["region"]))
        age = int(random.triangular(16, 92, 55))
        income = random.lognormvariate(10.6 if region == "capital" else 10.3, 0.6)
        typed = random.choices([round(income), f"${income:,.0f}", f"{income / 1000:.0f}k", ""], [6, 2, 1, 1])[
            0
        ]
        if i % 11 == 0:
            region = region.upper() + " "
        owner = random.choice(["Y", "yes", "1"] if random.random() < age / 80 else ["N", "no", ""])
        writer.writerow([i, region, age if i % 53 else "refused", random.randint(1, 5), owner, typed])
    return out.getvalue()


def money(text):
    text = text.replace(",", "").lstrip("$")
    try:
        return float(text[:-1]) * 1000 if text.endswith("k") else float(text)
    except ValueError:
        return None


def clean(row):
    age = int(row.pop("age"))
    if age < 18:
        raise ValueError("under age")
    row["band"] = list(CENSUS["band"])[bisect_right([35, 50, 65], age)]
    row.update(id=int(row["id"]), region=row["region"].strip().lower(), income=money(row["income"]))
    row["owner"] = row["owner"].lower() in {"y", "yes", "1"}
    return row


def rake(rows, passes=4):
    rows = [{**row, "weight": 1} for row in rows]
    for _ in range(passes):
        for variable, shares in CENSUS.items():
            totals = defaultdict(float)
            for row in rows:
                totals[row[variable]] += row["weight"]
            for row in rows:
                row["weight"] *= shares[row[variable]] * len(rows) / totals[row[variable]]
    return rows


def poverty(rows):
    rows = sorted(rows, key=itemgetter("per_head"))
    running = list(accumulate(row["weight"] for row in rows))
    line = 0.6 * rows[bisect_left(running, running[-1] / 2)]["per_head"]
    return sum(row["weight"] for row in rows if row["per_head"] < line) / running[-1]


scale = int(sys.argv[1]) if len(sys.argv) > 1 else 10
random.seed(2021)
households, notes = [], Counter()
donors = {}
for raw in csv.DictReader(io.StringIO(fieldwork(4500 * scale))):
    try:
        home = clean(raw)
    except ValueError as err:
        notes["under age" if "under" in str(err) else "no age"] += 1
        continue
    # A missing income comes from the last similar household.
    cell = home["region"], home["band"]
    if home["income"] is None:
        home["income"] = donors.get(cell, 30000)
        notes["imputed"] += 1
    donors[cell] = home["income"]
    home["per_head"] = home["income"] / int(home["people"]) ** 0.5
    households.append(home)

weighted = rake(households)
rate = poverty(weighted)
replicates = [poverty(rake(h for h in households if h["id"] % GROUPS != g)) for g in range(GROUPS)]
error = ((GROUPS - 1) / GROUPS * sum((r - rate) ** 2 for r in replicates)) ** 0.5
print(len(households), "households;", ", ".join(f"{k} {n}" for k, n in sorted(notes.items())))
print(f"poverty rate {rate:.2%} +/- {1.96 * error:.2%}")
for region, group in groupby(sorted(weighted, key=itemgetter("region")), itemgetter("region")):
    weights, incomes = zip(*((h["weight"], h["income"]) for h in group))
    print(f"{region.title():<8}{sum(w * x for w, x in zip(weights, incomes)) / sum(weights):>10,.0f}")
