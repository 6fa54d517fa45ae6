"""The runtime's C headers agree with the CPython that runs this test."""

import ctypes
import itertools
import math
import operator
import os
import random
import re
import struct
import subprocess
import sys
from array import array
from pathlib import Path

import pytest

pytestmark = pytest.mark.quick

RUNTIME = Path(__file__).parent.parent / "crates" / "runtime"
DRIVER = Path(__file__).with_name("header_driver.c")

EDGES = [0, 1, 2, 3, 7, 10, 63, 64, 1000, 2**31, 2**32, 2**53, 2**61 - 1, 2**62, 2**63]
INTS = sorted({n for e in EDGES for d in (-1, 0, 1) for n in (e + d, -e + d) if -(2**63) <= n < 2**63})
WIDES = [*INTS, 2**64, -(2**64) - 1, 3**70, -(3**70), 2**127 - 1, -(2**127)]
MAGNITUDES = [
    0.0,
    5e-324,
    1e-200,
    0.1,
    0.5,
    1.0,
    1.5,
    2.5,
    3.0,
    1e15 + 0.5,
    2.0**53,
    2.0**63,
    2.0**127,
    1e300,
]
FLOATS = [*(x for m in [*MAGNITUDES, math.inf] for x in (m, -m)), math.nan]
HALVES = [halves for halves in range(-31, 32) if halves]
REFUSED = "refused"


class Driver:
    """Calls the driver's functions, which take and return objects."""

    def __init__(self, path):
        self.library = ctypes.PyDLL(str(path))

    def __getattr__(self, name):
        function = getattr(self.library, f"test_{name}")
        function.restype = ctypes.py_object
        return lambda *arguments: function(*map(ctypes.py_object, arguments))


@pytest.fixture(scope="module", params=[[], ["-march=native"]], ids=["portable", "native"])
def c(tmp_path_factory, request):
    names = re.findall(r'include_str!\("\.\./(.+?)"\)', (RUNTIME / "src" / "lib.rs").read_text())
    source = "".join((RUNTIME / name).read_text() for name in names) + DRIVER.read_text()
    library = tmp_path_factory.mktemp("headers") / "driver.so"
    flags = ["-O2", "-fwrapv", "-ffp-contract=off", "-fno-math-errno", "-Wall", "-Werror", "-fPIC", "-shared"]
    version = f"-DFZ_PYTHON_MINOR={sys.version_info.minor}"
    command = [os.environ.get("CC", "cc"), version, *flags, *request.param]
    command += ["-x", "c", "-", "-lm", "-o", str(library)]
    subprocess.run(command, input=source, text=True, check=True)
    driver = Driver(library)
    driver.start(REFUSED)
    return driver


def expected(function, arguments, bits):
    try:
        result = function(*arguments)
    except (ArithmeticError, ValueError):
        return REFUSED
    too_wide = bits and isinstance(result, int) and not -(2 ** (bits - 1)) <= result < 2 ** (bits - 1)
    return REFUSED if too_wide or isinstance(result, complex) else result


def order(a, b):
    return (a > b) - (a < b) if b == b else math.nan


def nonzero(values):
    return [value for value in values if value]


COUNTS = [0, 1, 2, 5, 31, 62, 63, 64, 65, 126, 127, 128, 300]
OPERATIONS = [
    ("int_floor_divide", operator.floordiv, 64, INTS, nonzero(INTS)),
    ("int_modulo", operator.mod, 64, INTS, nonzero(INTS)),
    ("int_divide_by_constants", lambda a: (a // 8, a % 8, a // 10, a % 10), 0, INTS),
    ("int_true_divide", operator.truediv, 0, INTS, nonzero(INTS)),
    ("int_shift_left", operator.lshift, 64, INTS, COUNTS),
    ("int_shift_right", operator.rshift, 64, INTS, COUNTS),
    ("int_power", operator.pow, 64, INTS, COUNTS),
    ("int_power_modulo", pow, 64, INTS, [0, 1, 2**62 + 1], nonzero(INTS)),
    ("int_bit_length", int.bit_length, 64, INTS),
    ("int_isqrt", math.isqrt, 64, [n for n in INTS if n >= 0] + [3037000499**2 + d for d in (-1, 0, 1)]),
    ("int_gcd", math.gcd, 64, INTS, INTS),
    ("int_compare_float", order, 0, INTS, FLOATS),
    ("wide_floor_divide", operator.floordiv, 128, WIDES, nonzero(WIDES)),
    ("wide_modulo", operator.mod, 128, WIDES, nonzero(WIDES)),
    ("wide_modulo_int", operator.mod, 64, WIDES, nonzero(INTS)),
    ("wide_multiply", operator.mul, 128, WIDES, WIDES),
    ("wide_shift_left", operator.lshift, 128, WIDES, COUNTS),
    ("wide_power", operator.pow, 128, WIDES, COUNTS),
    ("wide_bit_length", int.bit_length, 64, WIDES),
    ("wide_compare_float", order, 0, WIDES, FLOATS),
    ("float_floor_divide", operator.floordiv, 0, FLOATS, nonzero(FLOATS)),
    ("float_modulo", operator.mod, 0, FLOATS, nonzero(FLOATS)),
    ("float_power", operator.pow, 0, FLOATS, FLOATS),
    ("float_square", lambda x: x**2, 0, FLOATS),
    ("float_simple_power", lambda x, halves: x ** (halves / 2), 0, FLOATS, HALVES),
    ("float_modulo_constants", lambda x: (x % 360, x % 0.1), 0, FLOATS),
    ("float_to_int", int, 64, FLOATS),
    ("float_floor_to_int", math.floor, 64, FLOATS),
    ("float_ceil_to_int", math.ceil, 64, FLOATS),
    ("float_round_to_int", round, 64, FLOATS),
    ("hash_int", hash, 0, INTS),
    ("hash_wide", hash, 0, WIDES),
    ("hash_float", hash, 0, FLOATS[:-1]),
    ("hash_tuple", lambda a, b: hash((a, b, None)), 0, INTS, [b"", b"abc"]),
    ("bytes_item", operator.getitem, 0, [b"a\xffc"], range(3)),
    ("array_last", lambda a: a[-1], 0, [array("d", [1.5, 2.5])]),
]


@pytest.mark.parametrize("row", OPERATIONS, ids=lambda row: row[0])
def test_operation(c, row):
    name, function, bits, *domains = row
    for arguments in itertools.product(*domains):
        assert repr(getattr(c, name)(*arguments)) == repr(expected(function, arguments, bits)), arguments


def test_rounding_on_random_operands(c):
    draw = random.Random(1)
    for _ in range(20_000):
        x, y = draw.uniform(-100, 100), draw.uniform(-10, 10)
        a, b = draw.getrandbits(63), draw.getrandbits(draw.randint(1, 63)) + 1 - 2**62 or 1
        (anything,) = struct.unpack("d", struct.pack("Q", draw.getrandbits(62)))
        assert (c.float_square(x), c.float_modulo(x, y), c.float_floor_divide(x, y)) == (x**2, x % y, x // y)
        multiple = y * draw.getrandbits(draw.randint(1, 56))
        assert (c.float_modulo(multiple, y), c.float_floor_divide(multiple, y)) == divmod(multiple, y)[::-1]
        assert (c.int_true_divide(a, b), c.hash_float(anything)) == (a / b, hash(anything))


def test_simple_powers_round_as_pow_does(c):
    draw = random.Random(6)
    for _ in range(100_000):
        x, halves = draw.uniform(0.5, 2) * 2.0 ** draw.randint(-8, 8), draw.choice(HALVES)
        assert c.float_simple_power(x, halves) == x ** (halves / 2), (x, halves)


def test_remainders_near_whole_turns(c):
    draw = random.Random(7)
    for _ in range(20_000):
        x = draw.choice([360.0, 0.1]) * draw.randint(-9, 9) * 2 ** draw.choice([0, 0, 20, 49, 53, 60])
        for _ in range(draw.randrange(3)):
            x = math.nextafter(x, draw.choice([-math.inf, math.inf]))
        assert repr(c.float_modulo_constants(x)) == repr((x % 360, x % 0.1)), x


def test_remainders_of_wide_products(c):
    draw = random.Random(2)

    def operand():
        # Runs of equal bits reach the rare corrections of a long division.
        runs = "".join(draw.choice("01") * draw.choice([1, 2, 30, 62, 64]) for _ in range(12))
        bits = draw.choice([draw.getrandbits(127), int(runs[:127].ljust(127, "1"), 2)])
        return (bits >> draw.choice([0, 0, 1, 30, 62, 63, 64])) * draw.choice([1, 1, -1])

    for _ in range(10_000):
        a, b, addend, modulus = operand(), operand(), operand(), operand() or 1
        assert c.wide_multiply_modulo(a, b, addend, modulus) == (a * b + addend) % modulus


def test_slices(c):
    bounds = [None, -(2**63), -9, -2, 0, 1, 3, 9, 2**63 - 1]
    for start, stop, step in itertools.product(bounds, bounds, [1, 2, -1, -3, -(2**63)]):
        items = list(range(7))
        del items[start:stop:step]
        assert c.list_without_slice(7, start, stop, step) == items


def test_list_as_a_queue(c):
    draw, model = random.Random(2), []
    for step in range(6000):
        if model and draw.random() < (0.3 if step % 2000 < 1000 else 0.7):
            index = draw.choice([0, 0, 0, draw.randrange(len(model))])
            assert c.list_pop(index) == model.pop(index)
        else:
            index = draw.choice([len(model), draw.randint(-50, 50)])
            model.insert(index, step)
            assert c.list_insert(index, step) == model


@pytest.mark.parametrize("spacing", [1, 1024, -(2**40)])
def test_dict_order(c, spacing):
    draw, model = random.Random(3), {}
    c.dict_clear()
    for step in range(5000):
        key, action = draw.randrange(300) * spacing, draw.random()
        if action < (0.7 if step < 2500 else 0.2):
            model[key] = step
            c.dict_set(key, step)
        elif action < 0.9:
            assert c.dict_pop(key) == model.pop(key, REFUSED)
        elif model:
            assert c.dict_pop_last() == model.popitem()[0]
        if step % 25 == 0:
            assert c.dict_items_of_copy() == list(model.items())


@pytest.mark.parametrize(("keys", "spacing"), [(12, 1), (200, 8), (3000, 12345677), (200, -1)])
def test_set_order(c, keys, spacing):
    draw, sets = random.Random(4), [set(), set()]
    c.sets_renew()
    for _ in range(4000):
        which, key, action = draw.randrange(2), draw.randrange(keys) * spacing, draw.random()
        model, other = sets[which], sets[1 - which]
        if action < 0.6:
            model.add(key)
            c.set_add(which, key)
        elif action < 0.85:
            model.discard(key)
            c.set_discard(which, key)
        elif action < 0.97 and model:
            assert c.set_pop(which) == model.pop()
        elif action < 0.98:
            model.update(other)
            c.set_merge(which)
        elif action < 0.985:
            model.clear()
            c.set_clear(which)
        elif action < 0.99:
            sets[which] = model = other.copy()
            c.set_copy(which)
        assert c.set_keys(which) == list(model)


def test_random_draws_from_the_generator_in_place(c):
    native, reference = random.Random(5), random.Random(5)
    for step in range(2000):
        assert c.random_float(native) == reference.random()
        assert c.random_bits(native, step % 64) == reference.getrandbits(step % 64)
    assert native.getstate() == reference.getstate()


def test_an_exported_bytearray_has_no_room(c):
    buffer = bytearray(b"xyz")
    assert not c.bytearray_has_room(buffer)
    buffer.append(200)
    assert c.bytearray_has_room(buffer)
    with memoryview(buffer):
        assert not c.bytearray_has_room(buffer)
