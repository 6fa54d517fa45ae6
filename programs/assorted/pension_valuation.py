"""Value a closed pension scheme member by member, with sensitivities to the basis."""
import json
import math
import random
import sys
from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta
from enum import Enum, auto
from functools import cache
from itertools import groupby

VALUATION_DATE = date(2024, 3, 31)
MAX_AGE = 110
BASIS = json.loads("""{
    "discount": 0.045, "inflation": 0.028, "salary_growth": 0.035, "improvement": 0.0125,
    "retirement_age": 65, "spouse_fraction": 0.5
}""")
SENSITIVITIES = {"central": {}, "discount -0.5%": {"discount": 0.04}, "inflation +0.5%": {"inflation": 0.033},
                 "longer lives": {"improvement": 0.02}, "retire at 67": {"retirement_age": 67}}


class Status(Enum):
    ACTIVE = auto()
    DEFERRED = auto()
    PENSIONER = auto()


@dataclass
class Member:
    ref: str
    sex: str
    born: date
    status: Status
    pension_pence: int
    married: bool

    def age_on(self, day):
        return day.year - self.born.year - ((day.month, day.day) < (self.born.month, self.born.day))


@cache
def base_mortality(sex, age):
    a, b, c = (0.0004, 1.6e-5, 1.105) if sex == "M" else (0.0002, 0.8e-5, 1.109)
    return 1 - math.exp(-a - b * c ** age * (c - 1) / math.log(c))


def survival(sex, age, improvement):
    alive = 1.0
    for t in range(MAX_AGE - age):
        yield alive
        alive *= 1 - base_mortality(sex, age + t) * (1 - improvement) ** t


def cash_flows(member, basis):
    age = member.age_on(VALUATION_DATE)
    match member.status:
        case Status.ACTIVE:
            wait, growth = max(0, basis["retirement_age"] - age), basis["salary_growth"]
        case Status.DEFERRED:
            wait, growth = max(0, basis["retirement_age"] - age), min(basis["inflation"], 0.025)
        case _:
            wait, growth = 0, 0
    spouse = None
    if member.married:
        spouse = survival(*(("F", age - 3) if member.sex == "M" else ("M", age + 3)), basis["improvement"])
    pension = member.pension_pence / 100
    for t, alive in enumerate(survival(member.sex, age, basis["improvement"])):
        expected = alive if t >= wait else 0
        if spouse is not None:
            expected += basis["spouse_fraction"] * (1 - alive) * next(spouse, 0)
        yield t, pension * expected
        pension *= 1 + (growth if t < wait else basis["inflation"])


def membership(n):
    rng = random.Random(65)
    for i in range(n):
        born = VALUATION_DATE - timedelta(days=int(365.25 * rng.triangular(32, 96, 60)))
        status = Status.PENSIONER if born.year < 1959 else rng.choice([Status.ACTIVE, Status.DEFERRED])
        yield Member(f"M{i:06}", rng.choice("MF"), born, status, int(rng.lognormvariate(13.4, 0.7)), rng.random() < 0.7)


def value(members, basis):
    by_year, reserves = defaultdict(float), {}
    for member in members:
        reserve = 0
        for t, amount in cash_flows(member, basis):
            present = amount / (1 + basis["discount"]) ** (t + 0.5)
            by_year[t] += present
            reserve += present
        reserves[member.ref] = reserve
    total = math.fsum(by_year.values())
    return total, sum((t + 0.5) * pv for t, pv in by_year.items()) / total, reserves


def main():
    scale = int(sys.argv[1]) if len(sys.argv) > 1 else 10
    members = list(membership(800 * scale))
    results = {name: value(members, BASIS | change) for name, change in SENSITIVITIES.items()}
    central, _, reserves = results["central"]
    print(f"Valuation at {VALUATION_DATE.isoformat()}, {len(members):,} members")
    for name, (total, duration, _) in results.items():
        print(f"{name:.<20}{total:>18,.0f} {total / central - 1:+7.2%}  duration {duration:.2f}")

    def category(m):
        return m.status.name.title(), m.sex

    for (status, sex), group in groupby(sorted(members, key=category), key=category):
        amounts = [reserves[m.ref] for m in group]
        print(f"{status:<10} {sex} {len(amounts):6d} {sum(amounts):>18,.0f}  largest {max(amounts):,.0f}")


if __name__ == "__main__":
    main()
