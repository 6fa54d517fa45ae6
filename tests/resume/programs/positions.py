"""Makes each operation of each kind of syntax fail in turn, and prints the order and the positions."""
import math
import traceback

log = []
fuse = [0]


class Boom(Exception):
    pass


def tick(what):
    log.append(what)
    fuse[0] -= 1
    if fuse[0] == 0:
        raise Boom(what)


class Spy:
    def __init__(self, truth):
        object.__setattr__(self, "truth", truth)

    def __bool__(self):
        tick("bool")
        return self.truth

    def __iter__(self):
        tick("iter")
        return Items(self)

    def __hash__(self):
        tick("hash")
        return 1

    def __format__(self, spec):
        tick("format")
        return "s"

    def __repr__(self):
        tick("repr")
        return "Spy"

    def __getattr__(self, name):
        tick(name)
        return self


class Items:
    def __init__(self, item):
        self.left = [item, item]

    def __iter__(self):
        return self

    def __next__(self):
        tick("next")
        if not self.left:
            raise StopIteration
        return self.left.pop()


def spying(name):
    def method(self, *args, **kwargs):
        tick(name)
        return self

    return method


for name in "add mul iadd neg invert lt eq contains getitem setitem delitem setattr delattr call enter exit".split():
    setattr(Spy, f"__{name}__", spying(name))


def operators(t, f):
    x = -t + ~f * t[1:2, t]
    x += (t +
          f)
    t.a += f
    t[f] += t
    t.a = t[0] = x
    del t.a, t[x]
    return not t, not t in f, not (t is f), t not in f


def attributes(t, f):
    (t
       .first
       .second(f,
               k=t)
       .third(*t)
       .fourth) = 1
    (t
       .a) += 1
    del (t
           .b)
    (math
        .floor(1.5), t
        .é(**{}))


def conditions(t, f):
    if t and not f:
        pass
    if f or t < t < f:
        pass
    elif t < f:
        pass
    elif (f if t else t) or f < f or f:
        pass
    elif not t in t:
        pass
    else:
        x = t if f else f
    while t < t and t:
        break
    while f:
        pass


def boolean_values(t, f):
    x = (f and t) or t
    x = (t or f) or f
    x = (t or f) and f
    x = t and (f or (f and t)) and t
    x = (
        (f and t)
        or (f and t)
        or t
    )
    x = not (f and t)
    x = t < t < f < t
    x = (f < t < t) or t


def assertions(t, f):
    assert t, f
    assert t < t
    try:
        assert f == f, t + t
    except AssertionError:
        show_positions()
    try:
        assert f
    except AssertionError:
        show_positions()


def loops(t, f):
    for a, b in t:
        for c, *d in (f +
                      f):
            continue
    else:
        [a, (b, c)] = t
    a, b = b + b, a + a


def comprehensions(t, f):
    [a + b for a in t if a if a < t for b in -t]
    {a for a in t}
    {a: -a for a, b in t}
    [[a + b for a in t]
     for b in t if t]
    list(a + a for a in t if a < a for b in t)
    list((-a
          for a in t))
    [(lambda: a + a)() for a in t]
    list([-b for b in a] for a in t)


def displays(t, f):
    [t, *t, -t]
    (*t, *f)
    {t, *t}
    {t: 1, **{f: 2}, -t: 3}
    t(1, *t, -t, k=-f)
    t(*t, k=-f)
    f"{t}{t!r:>{f}} {-t=}"


def contexts(t, f):
    with f as a, f as (b, c):
        -a
    for x in t:
        with f:
            break
    with (
        t as a,
        f,
    ):
        return -t


def handlers(t, f):
    try:
        try:
            -t
        except (KeyError, Boom) as error:
            ~t
            raise
        else:
            t + t
        finally:
            t * t
    except Boom as error:
        raise Boom("again") from error


def definitions(t, f):
    @t
    @-f
    def inner(a: -t = ~t, /, b: t + t = 1, *, c=t * t) -> t[0]:
        pass

    (lambda a=-t: ~a)(), (lambda a=-t: -a)()


def patterns(t, f):
    for subject in ([f, t], [t, 1, 2], {"k": f}, t):
        match subject:
            case [1, _] | [_, 2]:
                pass
            case [0, *_] if f:
                pass
            case {"k": 1, **rest}:
                pass
            case Spy(a=1, b=b) if b < b:
                pass


def generators(t, f):
    def inner():
        x = yield -t
        yield from t

    for x in inner():
        ~x


def show_positions(error=None):
    import sys

    error = error or sys.exc_info()[1]
    for frame in traceback.extract_tb(error.__traceback__):
        print("   ", frame.name, frame.lineno, frame.end_lineno, frame.colno, frame.end_colno)
    if error.__context__:
        print("  after", error.__context__, error.__cause__)
        show_positions(error.__context__)


for case in (
    operators, attributes, conditions, boolean_values, assertions, loops, comprehensions, displays,
    contexts, handlers, definitions, patterns, generators,
):
    for length in range(1, 1000):
        log.clear()
        fuse[0] = length
        try:
            case(Spy(True), Spy(False))
        except Boom as error:
            print(case.__name__, length, error, len(log))
            show_positions(error)
        if fuse[0] > 0:
            print(case.__name__, log)
            break
