"""Where a class of the user's meets a built-in's rules, and where the order of evaluation shows."""

import abc
import bisect
import enum
from collections import Counter, OrderedDict, deque
from functools import partial
from itertools import chain, count, islice, permutations

from support import call, sweep


class Shape(abc.ABC):
    pass


class Level(enum.IntEnum):
    LOW = 1

    def __init__(self, value):
        self.label = "low"


def classes_have_classes():
    return isinstance(Shape, abc.ABCMeta), isinstance(Level, enum.EnumMeta), isinstance(int, abc.ABCMeta)


def members_have_attributes():
    return hasattr(Level.LOW, "label"), getattr(Level.LOW, "label", None)


call(classes_have_classes)
call(members_have_attributes)


class Doubled:
    def __get__(self, instance, owner):
        return vars(instance)["size"] * 2

    def __set__(self, instance, value):
        vars(instance)["size"] = value


class Box:
    size = Doubled()


def data_descriptors_come_first(box):
    return box.size


box = Box()
box.size = 4
sweep(data_descriptors_come_first, [box, box])


class Eager:
    def __iter__(self):
        return iter([1, 5])

    def __rand__(self, other):
        return "reflected"


class Declining:
    def __add__(self, other):
        return NotImplemented

    __radd__ = __mul__ = __rmul__ = __and__ = __add__

    def __iter__(self):
        return iter([1, 5])


def built_ins_accept_instances(which):
    if which == 0:
        return {1: 2}.keys() & Eager()
    if which == 1:
        return Declining() & {1: 2}.keys()
    if which == 2:
        return Declining() * "text"
    if which == 3:
        return Counter(a=1) | {"b": 2}
    if which == 4:
        return Counter(a=1) == {"a": 1}, Counter(a=1) != {"a": 1}
    items = deque([0])
    items += Declining()
    return items


sweep(built_ins_accept_instances, range(6))


class Doubling(OrderedDict):
    def __setitem__(self, key, value):
        super().__setitem__(key, value * 2)


class Forgetful(OrderedDict):
    def __contains__(self, key):
        return False


def ordered_dicts_ask_their_subclasses():
    return Doubling(a=1)["a"], Forgetful(a=1).setdefault("a", 2)


sweep(ordered_dicts_ask_their_subclasses)


def arguments_of_other_types(which):
    if which == 0:
        return list(islice(count(start=True), 2))
    if which == 1:
        return list(permutations("ab", 1.0))
    return bisect.bisect([1, 2, 3], 2, 2.5, 1) if which == 2 else bisect.bisect([1, 2, 3], 2, hi=1.5)


sweep(arguments_of_other_types, range(4))


def formats_before_the_next_item(stack):
    return "%s %-4r|%% %5.2s" % (stack, str(stack.pop()), stack), "%s %d" % (stack, stack.pop())


def keywords(**given):
    return given


def spreads_before_the_next_argument(options):
    return keywords(**options, last=options.pop("first"))


sweep(formats_before_the_next_item, [[1, 2, 3], [1]])
sweep(spreads_before_the_next_argument, [{"first": 1}, {}])


def static_methods_ignore_their_receiver(table):
    return table.fromkeys("ab")


def partials_can_change(function):
    function.keywords["size"] += 1
    function.note = "changed"
    return function(), function.note


def only_generators_close(items):
    letters = chain(items)
    try:
        letters.close()
    except AttributeError:
        return list(letters)


sweep(static_methods_ignore_their_receiver, [{1: 2}] * 3)
sweep(only_generators_close, ["ab"] * 3)
for _ in range(3):
    print(partials_can_change(partial(keywords, size=1)))
