"""`types.SimpleNamespace` as a record: made, changed, compared and shown."""

from types import SimpleNamespace

from support import call, trace


class Body(SimpleNamespace):
    def energy(self):
        return 0.5 * self.v**2


def fall(bodies, steps):
    for _ in range(steps):
        for body in bodies:
            body.v -= 0.1 * body.x
            body.x += body.v
    return bodies


def make(count):
    made = [SimpleNamespace(z=index, a=[index]) for index in range(count)]
    made[0].late = "yes"
    made[1].z = None
    del made[2].z
    return made, [list(vars(item)) for item in made], [getattr(item, "late", "no") for item in made]


def compare(a, b):
    return a == b, a != b, a in [b], a is b, bool(a)


def compare_new(value):
    return SimpleNamespace(x=value) == SimpleNamespace(x=1), [SimpleNamespace(x=1)].count(
        SimpleNamespace(x=value)
    )


def as_key(record):
    return {record: 1}


def energies(count):
    return [Body(v=float(index)).energy() for index in range(count)]


def ring():
    node = SimpleNamespace()
    node.next = node
    return node.next.next is node, f"{node}"


call(fall, [SimpleNamespace(x=index / 3, v=0.0) for index in range(3)], 5)
call(fall, [SimpleNamespace(v=0, x=1), Body(x=2.0, v=1.0)], 2)
trace(fall, [SimpleNamespace(x=1.0, v=0.0), SimpleNamespace(v=0.0)], 2)
call(make, 4)
for other in SimpleNamespace(x=1), SimpleNamespace(x=1.0), SimpleNamespace(x=2), SimpleNamespace(), Body(x=1):
    call(compare, SimpleNamespace(x=1), other)
call(compare_new, 1)
call(compare_new, 2)
call(as_key, SimpleNamespace(x=1))
call(energies, 3)
call(ring)
