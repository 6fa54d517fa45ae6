"""Making, searching, sorting and changing lists."""
# ruff: noqa: F821, SIM110


def list_of(items):
    return [item for item in items]  # noqa: C416


def filled_list(item, length):
    return [item for _ in range(length)]


def repeated(items, times):
    return [item for _ in range(times) for item in items]


def concatenated(head, tail):
    joined = head.copy()
    joined.extend(tail)
    return joined


def sum_of(items):
    total = 0
    for item in items:
        total += item
    return total


def is_in(wanted, items):
    for item in items:
        if item == wanted:
            return True
    return False


def equal_lists(a, b):
    if len(a) != len(b):
        return False
    for i in range(len(a)):
        if a[i] != b[i]:
            return False
    return True


def position_of_min(items):
    if len(items) == 0:
        raise ValueError("min() of an empty sequence")
    best = 0
    for i in range(1, len(items)):
        if items[i] < items[best]:
            best = i
    return best


def position_of_max(items):
    if len(items) == 0:
        raise ValueError("max() of an empty sequence")
    best = 0
    for i in range(1, len(items)):
        if items[best] < items[i]:
            best = i
    return best


def sorted_order(keys, descending):
    """The positions of the keys in sorted order, by a stable merge sort."""
    n = len(keys)
    order = [0] * n
    for i in range(n):
        order[i] = i
    width = 1
    while width < n:
        runs = order.copy()
        for start in range(0, n, 2 * width):
            middle = min(start + width, n)
            finish = min(start + 2 * width, n)
            left = start
            right = middle
            for i in range(start, finish):
                takes_right = left >= middle
                if left < middle and right < finish:
                    if descending:
                        takes_right = keys[runs[left]] < keys[runs[right]]
                    else:
                        takes_right = keys[runs[right]] < keys[runs[left]]
                if takes_right:
                    order[i] = runs[right]
                    right += 1
                else:
                    order[i] = runs[left]
                    left += 1
        width *= 2
    return order


def sorted_by(items, keys, descending):
    return [items[i] for i in sorted_order(keys, descending)]


def refill(items, contents):
    for i in range(len(items)):
        items[i] = contents[i]


def clear(items):
    while len(items) > 0:
        _drop_last(items)


def reverse(items):
    for i in range(len(items) // 2):
        j = len(items) - 1 - i
        items[i], items[j] = items[j], items[i]


def insert(items, position, item):
    if position < 0:
        position = max(0, position + len(items))
    items.append(item)
    for i in range(len(items) - 1, position, -1):
        items[i], items[i - 1] = items[i - 1], items[i]


def list_pop(items, position):
    if position < 0:
        position += len(items)
    for i in range(position, len(items) - 1):
        items[i], items[i + 1] = items[i + 1], items[i]
    return items.pop()


def list_index(items, wanted):
    for i in range(len(items)):
        if items[i] == wanted:
            return i
    raise ValueError("the item is not in the list")


def list_remove(items, wanted):
    items.pop(items.index(wanted))


def list_count(items, wanted):
    matches = 0
    for item in items:
        if item == wanted:
            matches += 1
    return matches
