"""`__slots__` that may be empty, and properties that compute, check and count."""

from support import call, sweep


class Point:
    __slots__ = ("x", "y")

    def __init__(self, x, y):
        self.x = x
        if y:
            self.y = y


class Particle(Point):
    __slots__ = ("mass",)


class Thermometer:
    def __init__(self):
        self._kelvin = 273
        self.__reads = 0

    @property
    def celsius(self):
        self.__reads += 1
        return self._kelvin - 273

    @celsius.setter
    def celsius(self, value):
        if value < -273:
            raise ValueError(f"{value} is below absolute zero")
        self._kelvin = value + 273

    @property
    def reads(self):
        return self.__reads


def norm(x, y):
    point = Point(x, y)
    return point.x**2 + point.y**2


def weigh(point, mass):
    point.x *= 2
    point.mass = mass
    return point


def warm(thermometer, step):
    for _ in range(3):
        thermometer.celsius += step
    return thermometer.celsius, thermometer.reads


def reset(thermometer):
    thermometer.celsius = 0
    thermometer.reads = 0


def forget(point):
    del point.y
    return hasattr(point, "y"), getattr(point, "y", -1)


sweep(norm, [3, 2**40], [4, 0])
sweep(weigh, [Particle(1, 2), Particle(1, 0), Point(1, 2)], [1.5])
sweep(warm, [Thermometer()], [5, -100, 0.5])
call(reset, Thermometer())
sweep(forget, [Point(1, 2), Point(1, 0)])
