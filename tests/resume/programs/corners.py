"""Scopes, literals, ways out and the messages of errors that the interpreter itself raises."""
import sys

counter = 0


def attempt(function, *args):
    try:
        print(function.__qualname__, repr(function(*args)))
    except BaseException as error:
        sys.stdout.flush()
        sys.__excepthook__(type(error), error, error.__traceback__)


class Noisy:
    def __init__(self, name):
        self.name = name

    def __del__(self):
        print("finalized", self.name)


@attempt
def literals():
    return (
        -9223372036854775808, 9223372036854775808, -0xFFFF_FFFF_FFFF_FFFF_FF, 0o7_7, -0.0, 1e999, -1e999, 1e-7, -2j, ...,
        "é\n'\\\U0001f600", ascii("\ud800" """
"""), b"\xff'" b"\0", (-1) ** 2, -1 ** 2, (1).real, {40, 8, 16, 0, 32}, {"{len}", "}", "{"} & {"{"}, f"", f"{'a'}" "b{}",
    )


@attempt
def unbound_variable():
    if counter:
        x = 1
    return 1 + x


@attempt
def deleted_twice(x=1):
    del x
    del x


@attempt
def unbound_cell():
    lambda: x
    print(x)
    x = 1


@attempt
def unbound_free():
    def inner():
        nonlocal value
        del value

    inner()
    value = 1


@attempt
def unbound_in_comprehension():
    [later for _ in range(1)]
    later = 1


@attempt
def suggestion():
    velocity = 1
    return velocty + x1


@attempt
def comprehension_scopes():
    counter_ = [counter for counter in range(3)], counter
    late = [lambda: i for i in range(3)]
    [last := i for i in range(4)]
    list((other := i) for i in range(5))
    return counter_, [f() for f in late], last, other, late[0].__qualname__


@attempt
def walrus_after_read():
    x = 1
    return x + (x := 5) + x, (x, x := 7, x)


@attempt
def globals_and_shadowed_builtins():
    global counter, iter, next, AssertionError, slice
    counter += 1
    iter = next = AssertionError = slice = None
    try:
        for x in [1, 2][1:]:
            assert not x, "shadowed"
    finally:
        del iter, next, AssertionError, slice


@attempt
def ways_out():
    seen = []
    for i in range(5):
        try:
            try:
                if i == 0:
                    continue
                if i == 1:
                    raise KeyError(i)
                if i == 2:
                    return "overridden"
                while True:
                    for j in range(2):
                        return seen
            except KeyError as error:
                seen.append(repr(sys.exc_info()[1]))
                continue
            finally:
                seen.append((i, sys.exc_info()[0]))
                if i == 2:
                    continue
        finally:
            seen.append([k for k in range(i)])


@attempt
def name_of_exception_is_unbound():
    try:
        1 / 0
    except ZeroDivisionError as error:
        pass
    return error


@attempt
def bad_class():
    try:
        1 / 0
    except (KeyError, 3):
        pass


@attempt
def nothing_to_raise():
    raise


@attempt
def no_context_manager():
    with 3:
        pass


class OnlyEnters:
    def __enter__(self):
        print("entered")


@attempt
def half_a_context_manager():
    with OnlyEnters():
        pass


def bad_displays(which):
    return [lambda: [*1], lambda: {*1}, lambda: {**1}, lambda: {**[(1, 2)]}, lambda: print(*1), lambda: print(0, *1, id(0))][which]()


def bad_unpacking(value):
    a, b = value
    a, *b, c, d = value


for which in range(6):
    attempt(bad_displays, which)
for value in (1, [1], [1, 2, 3], [1, 2]):
    attempt(bad_unpacking, value)


@attempt
def imports():
    import os.path
    import os.path as path, json
    from collections import OrderedDict as Ordered, abc

    print(os.__name__, path.__name__, json.__name__, Ordered, abc.__name__)
    from math import no_such_name


@attempt
def missing_module():
    import no_such_module.inner


@attempt
def functions():
    def inner(a: int, /, b: str = "b", *c: float, d, e=5, **f: bytes) -> None:
        "Its docstring."

    return inner.__annotations__, inner.__defaults__, inner.__kwdefaults__, inner.__doc__, inner.__qualname__


class Base:
    def describe(self):
        return "base"


class _Private(Base):
    __hidden = 1

    def describe(self, __argument=2):
        self.__own = __local = 3
        return super().describe(), (lambda: self.__hidden + __argument + __local)(), vars(self), __class__


attempt(_Private().describe)


def closing():
    try:
        yield 1
    finally:
        print("generator closed")


@attempt
def lifetimes():
    Noisy("unused")
    print(Noisy("operand").name)
    for _ in closing():
        break
    print("after break")
    [print("body", item.name) for item in map(Noisy, "ab")]
    print("after comprehension")
    try:
        print(Noisy("on the stack"), 1 / 0)
    except ZeroDivisionError:
        print("handler")
    if Noisy("condition"):
        print("branch")
    second, first = Noisy("second"), Noisy("first")
    for _ in closing():
        1 / 0


class Point:
    __match_args__ = ("x", "y")
    x = y = 0


def bad_patterns(which):
    match which, Point():
        case 0, Point(1, 2, 3):
            pass
        case 1, Point(0, x=0):
            pass
        case 2, attempt():
            pass
        case int(n), Point(a, y=b) as whole:
            return n, a, b


for which in range(4):
    attempt(bad_patterns, which)


def echo():
    try:
        while True:
            print("got", (yield))
    except KeyError:
        yield "caught"
    raise StopIteration


@attempt
def thrown_into_unstarted():
    echo().throw(ValueError("early"))


@attempt
def thrown_into_waiting():
    generator = echo()
    next(generator), generator.send(1)
    print(generator.throw(KeyError()), generator.__qualname__)
    next(generator)


def deeply_nested():
    for a in "a":
     for a in "a":
      for a in "a":
       for a in "a":
        for a in "a":
         for a in "a":
          for a in "a":
           for a in "a":
            for a in "a":
             for a in "a":
              for a in "a":
               for a in "a":
                for a in "a":
                 for a in "a":
                  for a in "a":
                   yield [unset for a in "a"]
    unset = 1


attempt(lambda: list(deeply_nested()))
