"""Dicts and sets."""
# ruff: noqa: F821


def dict_get(table, key, default):
    if key in table:
        return table[key]
    return default


def dict_pop(table, key):
    found = table[key]
    _discard(table, key)
    return found


def dict_pop_or(table, key, default):
    if key in table:
        return table.pop(key)
    return default


def set_union(a, b):
    both = a.copy()
    for key in b:
        both.add(key)
    return both


def set_intersection(a, b):
    return {key for key in a if key in b}


def set_difference(a, b):
    return {key for key in a if key not in b}


# Fortran's dicts and sets keep their keys in a list, and find them through slots with linear probing.


def mixed_hash(digest, item):
    return (digest * 1000003 + item % 2147483647) % 2147483647


def text_hash(text):
    digest = 0
    for letter in text:
        digest = mixed_hash(digest, ord(letter))
    return digest


def slot_of(table, key):
    """The slot that holds the key's position, or else the empty one where that would go."""
    slot = mixed_hash(_hash(key) % 2147483647, 0) % len(_slots(table))
    while _slots(table)[slot] >= 0:
        if _keys(table)[_slots(table)[slot]] == key:
            break
        slot = (slot + 1) % len(_slots(table))
    return slot


def has_key(table, key):
    return len(table) > 0 and _slots(table)[slot_of(table, key)] >= 0


def position_of(table, key):
    if not has_key(table, key):
        raise KeyError("the key is not in the dict")
    return _slots(table)[slot_of(table, key)]


def rehash(table):
    _assign(_slots(table), [-1] * (4 * len(table) + 7))
    for i in range(len(table)):
        slot = slot_of(table, _keys(table)[i])
        _slots(table)[slot] = i


def add(table, key):
    if 2 * len(table) >= len(_slots(table)):
        rehash(table)
    slot = slot_of(table, key)
    if _slots(table)[slot] < 0:
        _slots(table)[slot] = len(table)
        _keys(table).append(key)


def store(table, key, item):
    add(table, key)
    if len(_values(table)) < len(table):
        _values(table).append(item)
    else:
        position = position_of(table, key)
        _values(table)[position] = item


def discard(table, key):
    if has_key(table, key):
        position = position_of(table, key)
        _keys(table).pop(position)
        if _is_dict(table):
            _values(table).pop(position)
        rehash(table)
