"""Differentiate expression trees symbolically, and find their roots by Newton's method."""

import math
import sys


def wrap(value):
    return value if isinstance(value, Expr) else Const(value)


class Expr:
    def __add__(self, other):
        return Add(self, wrap(other))

    def __sub__(self, other):
        return Add(self, Const(-1) * other)

    def __mul__(self, other):
        return Mul(self, wrap(other))

    def __rmul__(self, other):
        return Mul(wrap(other), self)

    def __pow__(self, exponent):
        return Power(self, exponent)

    @property
    def size(self):
        return 1


class Const(Expr):
    def __init__(self, value):
        self.value = value

    def evaluate(self, env):
        return self.value

    def derive(self, name):
        return Const(0)


class Var(Expr):
    def __init__(self, name):
        self.name = name

    def evaluate(self, env):
        return env[self.name]

    def derive(self, name):
        return Const(1 if name == self.name else 0)


class Binary(Expr):
    def __init__(self, left, right):
        self.left = left
        self.right = right

    @property
    def size(self):
        return 1 + self.left.size + self.right.size


class Add(Binary):
    def evaluate(self, env):
        return self.left.evaluate(env) + self.right.evaluate(env)

    def derive(self, name):
        return self.left.derive(name) + self.right.derive(name)


class Mul(Binary):
    def evaluate(self, env):
        return self.left.evaluate(env) * self.right.evaluate(env)

    def derive(self, name):
        return self.left.derive(name) * self.right + self.left * self.right.derive(name)


class Unary(Expr):
    def __init__(self, argument):
        self.argument = argument

    def derive(self, name):
        return self.outer_derivative() * self.argument.derive(name)

    @property
    def size(self):
        return 1 + self.argument.size


class Power(Unary):
    def __init__(self, argument, exponent):
        super().__init__(argument)
        self.exponent = exponent

    def evaluate(self, env):
        return self.argument.evaluate(env) ** self.exponent

    def outer_derivative(self):
        return self.exponent * self.argument ** (self.exponent - 1)


class Sin(Unary):
    def evaluate(self, env):
        return math.sin(self.argument.evaluate(env))

    def outer_derivative(self):
        return Cos(self.argument)


class Cos(Unary):
    def evaluate(self, env):
        return math.cos(self.argument.evaluate(env))

    def outer_derivative(self):
        return -1 * Sin(self.argument)


def newton(f, name, env, tolerance=1e-12, max_steps=50):
    slope = f.derive(name)
    for step in range(1, max_steps + 1):
        change = f.evaluate(env) / slope.evaluate(env)
        env[name] -= change
        if abs(change) < tolerance:
            return step
    return max_steps


def main(scale):
    x, a = Var("x"), Var("a")
    equations = {
        "kepler": x - 0.6 * Sin(x) - a,
        "cubic": x**3 + 2 * x - a * 5,
        "ripple": 3 * x + Sin(x) * Cos(a * x * 0.25) - a**2,
    }
    points = 4000 * scale
    for title, f in equations.items():
        steps = 0
        mean_root = 0
        for i in range(points):
            env = {"x": 1.0, "a": 3 * i / points}
            steps += newton(f, "x", env)
            mean_root += env["x"] / points
        print(f"{title:8} nodes={f.derive('x').size:3d} steps={steps} mean root={mean_root:.9f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10)
