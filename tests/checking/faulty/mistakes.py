"""Each marked line fails if it runs. The argument picks the function to call."""

import argparse
import math
import sys
from dataclasses import dataclass

import helpers
import numpy as np


@dataclass
class Body:
    mass: float
    speed: float = 0.0

    def momentum(self):
        return self.mass * self.sped  # attribute: 'Body' object has no attribute 'sped'

    def push(self, force, seconds):
        self.speed += force * seconds / self.mass


def misspelled_attribute():
    return sum(body.momentum() for body in [Body(1.0)])


def misspelled_method():
    [1].push(2)  # attribute: 'list' object has no attribute 'push'


def misspelled_function():
    return math.sqroot(2)  # attribute: module 'math' has no attribute 'sqroot'


def misspelled_helper():
    return helpers.meen([1])  # attribute: module 'helpers' has no attribute 'meen'


def misspelled_option():
    parser = argparse.ArgumentParser()
    parser.add_argument("--time-step", default=1)
    return parser.parse_args([]).timestep  # attribute: 'Namespace' object has no attribute 'timestep'


def misspelled_in_numpy():
    return np.zeroes(3)  # attribute: module 'numpy' has no attribute 'zeroes'


def forgotten_return():
    ordered = [2, 1].sort()
    return ordered.index(1)  # attribute: 'NoneType' object has no attribute 'index'


def unconverted_argument():
    return sys.argv[1] + 1  # operands: can only concatenate str (not "int") to str


def added_instances():
    return Body(1.0) + Body(2.0)  # operands: unsupported operand type(s) for +: 'Body' and 'Body'


def compared_text():
    return "1" < 2  # operands: '<' not supported between instances of 'str' and 'int'


def float_index():
    values = [1, 2]
    return values[len(values) / 2]  # operands: list indices must be integers or slices, not float


def text_for_a_number():
    return helpers.halve(3) + helpers.halve("3")


def too_few_arguments():
    Body(1.0).push(2.0)  # arguments: Body.push() missing 1 required positional argument: 'seconds'


def too_many_arguments():
    return helpers.halve(1, 2)  # arguments: halve() takes 1 positional argument but 2 were given


def unknown_keyword():
    return Body(1.0, colour=2)  # arguments: Body.__init__() got an unexpected keyword argument 'colour'


def unequal_lengths():
    return np.ones(3) + np.ones(4)  # shapes: operands could not be broadcast together with shapes (3,) (4,)


def unaligned_product():
    return np.ones((2, 3)) @ np.ones(2)  # shapes: shapes (2,3) and (2,) are not aligned: 3 != 2


def uneven_differences():
    return helpers.slope(np.linspace(0, 1, 5))


def uneven_reshape():
    return np.arange(10).reshape(3, 4)  # shapes: cannot reshape array of size 10 into shape (3,4)


if __name__ == "__main__":
    globals()[sys.argv[1]]()
