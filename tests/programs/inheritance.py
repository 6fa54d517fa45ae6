"""Overrides, `super()`, class attributes, class methods and stored bound methods."""

from support import call, sweep


class Shape:
    made = 0
    unit = 1

    def __init__(self, size):
        self.size = size
        Shape.made += 1

    def area(self):
        return self.size * self.unit

    @classmethod
    def doubled(cls, size):
        return cls(cls.twice(size))

    @staticmethod
    def twice(x):
        return 2 * x


class Square(Shape):
    def area(self):
        return super().area() * self.size


class Scaled(Shape):
    unit = 0.5

    def area(self):
        return super().area() + 100


class Tile(Square, Scaled):
    pass


class Stack(list):
    def top(self):
        return self[-1]


class Doubling(list):
    def append(self, item):
        super().append(2 * item)


def areas(size):
    shapes = [Shape(size), Square.doubled(size), Scaled(size), Tile.doubled(size)]
    return [shape.area() for shape in shapes], Shape.area(shapes[3]), Shape.made


def stored_methods(shapes):
    methods = [shape.area for shape in shapes]
    shapes[0].size += 1
    shapes[-1].unit = 10
    return [method() for method in methods]


def use_stack(stack, n):
    for i in range(n):
        stack.append(stack.top() + i)
    return len(stack), stack[1:], stack


def extend_past_append(items, n):
    items.append(n)
    items.extend(i * i for i in range(n))
    return items


sweep(areas, [3, 0, 2**31])
sweep(stored_methods, [[Square(2), Tile(3), Shape(4)], []])
Shape.unit = 7
call(areas, 3)
del Square.area
call(areas, 3)
sweep(use_stack, [Stack([5]), Stack()], [0, 3])
sweep(extend_past_append, [Doubling([1])], [3])
