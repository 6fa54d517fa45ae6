"""Time-series load flow on a radial 11 kV feeder with rooftop PV (backward/forward sweep)."""
import cmath
import json
import math
import random
import sys

S_BASE = 1000.0  # kVA
Z_BASE = 11.0 ** 2
CONFIG = json.loads("""{
  "conductors": {"dog": [0.27, 0.35], "rabbit": [0.54, 0.37], "gopher": [1.09, 0.39]},
  "limits": {"low": 0.96, "high": 1.03},
  "scenarios": [
    {"name": "today", "pv": 0.2},
    {"name": "high PV", "pv": 2.5},
    {"name": "high PV, volt-var", "pv": 2.5, "droop": 12},
    {"name": "heat pumps", "pv": 0.2, "growth": 1.9}
  ]
}""")


class NotConverged(RuntimeError):
    def __init__(self, mismatch):
        super().__init__(f"mismatch {mismatch:.2e} pu")
        self.mismatch = mismatch


def build_feeder(n):
    buses = [{"id": 0, "parent": None, "z": 0j, "kw": 0, "pf": 1, "solar": False}]
    for i in range(1, n):
        kind = "dog" if i < n // 3 else random.choice(["rabbit", "gopher"])
        buses.append({
            "id": i,
            "parent": random.randint(max(0, i - 4), i - 1),
            "z": complex(*CONFIG["conductors"][kind]) * random.uniform(0.2, 0.8) / Z_BASE,
            "kw": random.choice([15, 25, 40, 63]),
            "pf": random.uniform(0.92, 0.99),
            "solar": random.random() < 0.6,
        })
    return buses


def sweep(buses, demand, droop=0, tol=1e-7, max_iter=15):
    v = [1.01 + 0j] * len(buses)
    for iteration in range(1, max_iter + 1):
        current = [0j] * len(buses)
        for bus in reversed(buses[1:]):
            k = bus["id"]
            s = demand[k]
            if droop and bus["solar"]:
                s += 1j * droop * (abs(v[k]) - 1) * bus["kw"] / S_BASE
            current[k] += (s / v[k]).conjugate()
            current[bus["parent"]] += current[k]
        worst = 0
        for bus in buses[1:]:
            k = bus["id"]
            new = v[bus["parent"]] - bus["z"] * current[k]
            worst = max(worst, abs(new - v[k]))
            v[k] = new
        if worst < tol:
            return v, current, iteration
    raise NotConverged(worst)


def study(buses, hours, *, name, pv, growth=1.0, **solver_options):
    rng = random.Random(50)
    out = dict(loss=0.0, low=0, high=0, failed=0, iterations=0, vmin=math.inf, angle=0.0)
    for t in range(hours):
        hour = t % 24
        shape = 0.35 + 0.25 * math.exp(-(hour - 8) ** 2 / 4) + 0.6 * math.exp(-(hour - 18.5) ** 2 / 6)
        sun = max(0.0, math.sin(math.pi * (hour - 6) / 12)) * rng.betavariate(4, 2)
        demand = []
        for bus in buses:
            s = cmath.rect(bus["kw"] * shape * growth * rng.uniform(0.8, 1.2), math.acos(bus["pf"]))
            demand.append((s - (pv * sun * bus["kw"] if bus["solar"] else 0)) / S_BASE)
        try:
            v, current, its = sweep(buses, demand, **solver_options)
        except NotConverged:
            out["failed"] += 1
            continue
        mags = [abs(x) for x in v]
        out["iterations"] += its
        out["loss"] += S_BASE * sum(abs(i) ** 2 * b["z"].real for b, i in zip(buses, current))
        out["low"] += any(m < CONFIG["limits"]["low"] for m in mags)
        out["high"] += any(m > CONFIG["limits"]["high"] for m in mags)
        out["vmin"] = min(out["vmin"], *mags)
        out["angle"] = max(out["angle"], abs(math.degrees(cmath.phase(v[-1]))))
    print(name.upper())
    print("  losses {loss:.1f} kWh, lowest voltage {vmin:.4f} pu, end angle {angle:.2f} deg".format(**out))
    print("  hours under {low}, over {high}, unsolved {failed}; {iterations} sweeps".format_map(out))


if __name__ == "__main__":
    scale = int(sys.argv[1]) if sys.argv[1:] else 10
    random.seed(11)
    feeder = build_feeder(60)
    for scenario in CONFIG["scenarios"]:
        study(feeder, 168 * scale, **scenario)
