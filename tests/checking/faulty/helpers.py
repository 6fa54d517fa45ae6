def halve(value):
    return value / 2  # operands: unsupported operand type(s) for /: 'str' and 'int'


def slope(values):
    return values[1:] - values  # shapes: operands could not be broadcast together with shapes (4,) (5,)
