"""`array.array` and `bytearray` check the range of what is stored, and round at their own width."""

from array import array

from support import FLOATS, INDICES, call, sweep


def store(items, value):
    items[0] = value
    return items[0]


def store_float(items, value):
    items[0] = value
    items[1] += items[0] * 0.1
    return items[0], items[1]


def index(items, i):
    items[i] = 7
    return items[i - 1], len(items)


def create(n):
    items = array("d", [0]) * n
    for i in range(n):
        items[i] = i
    return items, items[1:], sum(items), list(items)


def grow_while_reading(items, n):
    for i in range(n):
        items.append(items[i] + items[-1])
    return items.pop()


def shift_up(source, target):
    for i in range(len(source) - 1):
        target[i + 1] = source[i]


def copy_rows(items):
    items[:2] = items[2:4]
    return max(items), items == array("d", [3, 4, 3, 4])


def checksum(data, key):
    total = 0
    for i, byte in enumerate(data):
        data[i] = byte ^ key
        total += byte
    return total, bytes(data)


EDGES = [0, -1, 127, 128, 255, 256, 2**31 - 1, 2**31, 2**63 - 1, 2**63]
sweep(store, [array("b", [1]), array("B", [1]), array("i", [1]), array("Q", [1])], EDGES)
sweep(store_float, [array("d", [1, 2]), array("f", [1, 2])], FLOATS)
sweep(index, [array("l", [1, 2, 3, 4, 5])], INDICES)
sweep(create, [3, 0, -1])
sweep(grow_while_reading, [array("l", [1, 2]), array("l")], [0, 40])
same = array("d", [1, 2, 3, 4])
call(shift_up, same, array("d", [0, 0, 0, 0]))
call(shift_up, same, same)
sweep(copy_rows, [array("d", [1, 2, 3, 4]), array("d", [1, 2, 3])])
sweep(checksum, [bytearray(b"\x00az\xff"), bytearray()], [0x55, 256])


def extended(make, count):
    items = make("b")
    extend = getattr(items, "ext" + "end".lower())
    for number in range(count):
        extend([number % 100])
    return sum(items)


print(extended(array, 300))


def extended(code, items):
    numbers = array(code, [1])
    try:
        numbers.extend(item * 2 for item in items)
        numbers.extend(items)
    except (OverflowError, TypeError) as error:
        print(error)
    return numbers


for code, items in ("d", [1.5, 2]), ("b", [3, 100, 4]), ("i", [1, 2.5]), ("q", []):
    call(extended, code, items)
