"""Tune controllers for a kiln with dead time, then check them on perturbed plants."""
import copy
import random
import sys
from collections import deque
from dataclasses import dataclass, replace
from functools import partial

DT = 2.0


@dataclass(frozen=True)
class Kiln:
    gain: float = 9.0        # kelvin per percent of power
    tau_element: float = 40.0
    tau_chamber: float = 300.0
    dead_time: float = 24.0
    ambient: float = 20.0

    def rates(self, state, power):
        element, chamber = state
        radiation = 4e-11 * ((chamber + 273) ** 4 - (self.ambient + 273) ** 4)
        return [(self.gain * power - element) / self.tau_element,
                (element + self.ambient - chamber - radiation) / self.tau_chamber]


class PI:
    def __init__(self, kp, ti):
        self.kp, self.ti = kp, ti
        self.integral = 0

    def demand(self, error, measured):
        return self.kp * (error + self.integral / self.ti)

    def __call__(self, setpoint, measured):
        error = setpoint - measured
        wanted = self.demand(error, measured)
        power = max(0, min(100, wanted))
        if power == wanted:  # no integration while saturated
            self.integral += error * DT
        return power


class PID(PI):
    def __init__(self, kp, ti, td):
        super().__init__(kp, ti)
        self.td = td
        self.last = None
        self.slope = 0.0

    def demand(self, error, measured):
        if self.last is not None:
            self.slope += 0.3 * ((measured - self.last) / DT - self.slope)
        self.last = measured
        return super().demand(error, measured) - self.kp * self.td * self.slope


def rk4(f, y, h):
    k1 = f(y)
    k2 = f([a + h / 2 * k for a, k in zip(y, k1)])
    k3 = f([a + h / 2 * k for a, k in zip(y, k2)])
    k4 = f([a + h * k for a, k in zip(y, k3)])
    return [a + h / 6 * (p + 2 * q + 2 * r + s) for a, p, q, r, s in zip(y, k1, k2, k3, k4)]


def fire(kiln, prototype, setpoint=450, duration=1500):
    controller = copy.deepcopy(prototype)
    state = [0.0, kiln.ambient]
    sensor = deque([kiln.ambient] * round(kiln.dead_time / DT))
    itae = overshoot = settled = 0
    for n in range(int(duration / DT)):
        sensor.append(state[1])
        power = controller(setpoint, sensor.popleft())
        state = rk4(partial(kiln.rates, power=power), state, DT)
        error = state[1] - setpoint
        itae += n * DT * abs(error) * DT / 1e6
        overshoot = max(overshoot, error)
        if abs(error) > 5:
            settled = n * DT
    return itae, overshoot, settled


def tune(kind, params, trials, rng):
    def cost(p):
        itae, overshoot, _ = fire(Kiln(), kind(**p))
        return itae + 0.1 * overshoot

    best = cost(params)
    for _ in range(trials):
        candidate = {name: value * rng.lognormvariate(0, 0.2) for name, value in params.items()}
        if (c := cost(candidate)) < best:
            best, params = c, candidate
    return params, best


def main():
    scale = int(sys.argv[1]) if len(sys.argv) > 1 else 10
    rng = random.Random(3)
    for kind, guess in ((PI, dict(kp=0.2, ti=300)), (PID, dict(kp=0.3, ti=250, td=20))):
        params, cost = tune(kind, guess, 12 * scale, rng)
        print(kind.__name__, ", ".join(f"{k}={v:.4g}" for k, v in params.items()), f"{cost=:.4f}")
        results = []
        for _ in range(8 * scale):
            kiln = replace(Kiln(), gain=rng.gauss(9, 0.7), dead_time=rng.uniform(16, 36))
            results.append(fire(kiln, kind(**params)))
        for label, column in zip(("ITAE", "overshoot, K", "settling, s"), zip(*results)):
            print(f"  {label:14}mean {sum(column) / len(column):9.3f}   worst {max(column):9.3f}")


if __name__ == "__main__":
    main()
