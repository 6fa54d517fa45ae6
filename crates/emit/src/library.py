"""What the targets lack, written once and translated like the user's code.

A function is printed only if the program needs it, once for each set of argument types. A test of
`ndim` is decided while translating. A name with a leading underscore is built into the translator.
"""
# ruff: noqa: F821, SIM110

import math

import numpy as np

# Numbers


def range_length(start, stop, step):
    return max(0, -((start - stop) // step))


def round_to(value, digits):
    if digits < 0:
        return round(value / 10.0**-digits) * 10.0**-digits
    return float(f"{value:.{digits}f}")


def power_modulo(base, exponent, modulus):
    result = 1 % modulus
    base %= modulus
    while exponent > 0:
        if exponent % 2 == 1:
            result = result * base % modulus
        base = base * base % modulus
        exponent //= 2
    return result


def isqrt(n):
    root = int(math.sqrt(n))
    while root * root > n:
        root -= 1
    while n - root * root > 2 * root:
        root += 1
    return root


def factorial(n):
    product = 1
    for i in range(2, n + 1):
        product *= i
    return product


def comb(n, k):
    ways = int(k <= n)
    for i in range(min(k, n - k)):
        ways = ways * (n - i) // (i + 1)
    return ways


def gcd(a, b):
    while b != 0:
        a, b = b, a % b
    return abs(a)


def equal_optionals(a, b):
    if a is None or b is None:
        return a is None and b is None
    return _present(a) == _present(b)


# Lists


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


# Dicts and sets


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


# Text


def bool_text(flag):
    return "True" if flag else "False"


def complex_part(part):
    return str(part).removesuffix(".0")


def complex_text(z):
    if z.real == 0 and math.copysign(1.0, z.real) > 0:
        return complex_part(z.imag) + "j"
    return "(" + complex_part(z.real) + with_sign(complex_part(z.imag), "+") + "j)"


def optional_text(item):
    return "None" if item is None else str(_present(item))


def optional_repr(item):
    return "None" if item is None else repr(_present(item))


def quoted(text):
    quote = '"' if "'" in text and '"' not in text else "'"
    escaped = text.replace("\\", "\\\\").replace("\n", "\\n").replace("\t", "\\t")
    return quote + escaped.replace(quote, "\\" + quote) + quote


def list_text(items):
    text = "["
    for i in range(len(items)):
        if i > 0:
            text += ", "
        text += repr(items[i])
    return text + "]"


def dict_text(table):
    text = "{"
    for key, item in table.items():
        if len(text) > 1:
            text += ", "
        text += repr(key) + ": " + repr(item)
    return text + "}"


def joined_texts(separator, items):
    return separator.join([str(item) for item in items])


def repeat_text(text, times):
    result = ""
    for _ in range(times):
        result += text
    return result


def digits_of(number, digits):
    text = ""
    rest = abs(number)
    while rest > 0 or len(text) == 0:
        text = digits[rest % len(digits)] + text
        rest //= len(digits)
    return "-" + text if number < 0 else text


def with_sign(digits, plus):
    return digits if digits[0] == "-" else plus + digits


def with_commas(digits):
    first = int(digits[0] == "-")
    last = first
    while last < len(digits) and digits[last].isdigit():
        last += 1
    text = digits
    for i in range(last - 3, first, -3):
        text = text[:i] + "," + text[i:]
    return text


def centered(text, width, fill):
    return text.rjust((width + len(text)) // 2, fill).ljust(width, fill)


def str_rjust(text, width, fill=" "):
    return fill * (width - len(text)) + text


def str_ljust(text, width, fill=" "):
    return text + fill * (width - len(text))


def str_zfill(text, width, fill="0"):
    if len(text) > 0 and text[0] in "+- ":
        return text[0] + text[1:].rjust(width - 1, fill)
    return text.rjust(width, fill)


def str_join(separator, texts):
    text = ""
    for i in range(len(texts)):
        if i > 0:
            text += separator
        text += texts[i]
    return text


def str_find(text, part, start=0):
    for i in range(start, len(text) - len(part) + 1):
        if text[i : i + len(part)] == part:
            return i
    return -1


def str_count(text, part):
    return len(text.split(part)) - 1


def str_replace(text, old, replacement):
    return replacement.join(text.split(old))


def str_split(text, separator=None):
    parts = []
    start = 0
    if separator is None:
        for i in range(len(text) + 1):
            if i == len(text) or text[i] in " \t\n\r":
                if i > start:
                    parts.append(text[start:i])
                start = i + 1
    else:
        found = text.find(separator)
        while found >= 0:
            parts.append(text[start:found])
            start = found + len(separator)
            found = text.find(separator, start)
        parts.append(text[start:])
    return parts


def str_startswith(text, prefix):
    return text[: len(prefix)] == prefix


def str_endswith(text, suffix):
    return text[max(0, len(text) - len(suffix)) :] == suffix


def str_removesuffix(text, suffix):
    return text[: len(text) - len(suffix)] if text.endswith(suffix) else text


def str_lstrip(text, blanks=" \t\n\r"):
    start = 0
    while start < len(text) and text[start] in blanks:
        start += 1
    return text[start:]


def str_rstrip(text, blanks=" \t\n\r"):
    length = len(text)
    while length > 0 and text[length - 1] in blanks:
        length -= 1
    return text[:length]


def str_strip(text, blanks=" \t\n\r"):
    return text.lstrip(blanks).rstrip(blanks)


def str_upper(text):
    result = ""
    for letter in text:
        result += chr(ord(letter) - 32) if "a" <= letter <= "z" else letter
    return result


def str_lower(text):
    result = ""
    for letter in text:
        result += chr(ord(letter) + 32) if "A" <= letter <= "Z" else letter
    return result


def str_isdigit(text):
    return len(text) > 0 and len(text.lstrip("0123456789")) == 0


# Arrays


def np_arange(start, finish, step):
    length = max(0, math.ceil((finish - start) / step))
    values = np.full(length, start + 0 * step)
    for i in range(length):
        values[i] = start + i * ((start + step) - start)
    return values


def np_linspace(start, stop, num=50, endpoint=True):
    values = np.full(num, float(start))
    for i in range(1, num):
        values[i] = i * ((stop - start) / (num - int(endpoint))) + start
    if endpoint and num > 1:
        values[num - 1] = stop
    return values


def np_eye(n):
    matrix = np.zeros((n, n))
    for i in range(n):
        matrix[i, i] = 1
    return matrix


def np_identity(n):
    return np.eye(n)


def np_indices(lengths):
    grid = np.empty((len(lengths), *lengths), np.int64)
    for position in np.ndindex(lengths):
        for axis in range(len(lengths)):
            grid[(axis, *position)] = position[axis]
    return grid


def np_rows(rows):
    first = np.asarray(rows[0])
    array = np.empty((len(rows), *first.shape), first.dtype)
    for i in range(len(rows)):
        array[i] = np.asarray(rows[i])
    return array


def np_tolist(array):
    return [row.tolist() for row in array]


def np_joined(head, tail):
    array = np.empty((len(head) + len(tail), *head.shape[1:]), head.dtype)
    array[: len(head)] = head
    array[len(head) :] = tail
    return array


def np_joined_columns(left, right):
    width = left.shape[1]
    array = np.empty((len(left), width + right.shape[1], *left.shape[2:]), left.dtype)
    array[:, :width] = left
    array[:, width:] = right
    return array


def np_take(array, indices):
    taken = np.empty((*indices.shape, *array.shape[1:]), array.dtype)
    for position in np.ndindex(indices.shape):
        taken[position] = array[indices[position]]
    return taken


def np_put(array, indices, values):
    for i in range(len(indices)):
        if values.ndim == array.ndim:
            array[indices[i]] = values[i]
        else:
            array[indices[i]] = values


def np_compress(array, mask):
    chosen = np.empty((np.count_nonzero(mask), *array.shape[mask.ndim :]), array.dtype)
    filled = 0
    for position in np.ndindex(mask.shape):
        if mask[position]:
            chosen[filled] = array[position]
            filled += 1
    return chosen


def np_place(array, mask, values):
    used = 0
    for position in np.ndindex(mask.shape):
        if mask[position]:
            if values.ndim + mask.ndim > array.ndim:
                array[position] = values[used]
                used += 1
            else:
                array[position] = values


def np_flatnonzero(array):
    return np.arange(array.size)[array.ravel() != 0]


def np_argmin(array):
    if array.ndim == 2:
        best = np.empty(len(array), np.int64)
        for i in range(len(array)):
            best[i] = np.argmin(array[i])
        return best
    else:
        best = 0
        for i in range(len(array)):
            if array[i] != array[i]:
                return i
            if array[i] < array[best]:
                best = i
        return best


def np_argmax(array):
    if array.ndim == 2:
        best = np.empty(len(array), np.int64)
        for i in range(len(array)):
            best[i] = np.argmax(array[i])
        return best
    else:
        best = 0
        for i in range(len(array)):
            if array[i] != array[i]:
                return i
            if array[i] > array[best]:
                best = i
        return best


def np_cumsum(array):
    sums = array.ravel() * np.int64(1) if _is_whole(array) else array.flatten()
    for i in range(1, len(sums)):
        sums[i] += sums[i - 1]
    return sums


def np_diff(array):
    return array[..., 1:] - array[..., :-1]


def np_sign(array):
    return np.where(array > 0, 1, np.where(array < 0, -1, array))


def np_searchsorted(array, wanted):
    if wanted.ndim == 1:
        return np.array([np.searchsorted(array, item) for item in wanted])
    else:
        low = 0
        high = len(array)
        while low < high:
            middle = (low + high) // 2
            if array[middle] < wanted:
                low = middle + 1
            else:
                high = middle
        return low


def np_bincount(array):
    counts = np.zeros(array.max() + 1, np.int64)
    for item in array:
        counts[item] += 1
    return counts


def np_argsort(array):
    return np.array(sorted_order(array, False))


def np_sort(array):
    return array[np.argsort(array)]


def np_cross(a, b):
    return np.array([a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]])


def np_outer(a, b):
    return a[:, None] * b[None, :]


def np_trace(matrix):
    return sum(matrix[i, i] for i in range(min(matrix.shape)))


def np_array_equal(a, b):
    return a.shape == b.shape and np.all(a == b)


def np_allclose(a, b):
    return np.all(np.abs(a - b) <= 1e-8 + 1e-5 * np.abs(b))


def matmul(a, b):
    product = np.zeros((*a.shape[:-1], *b.shape[1:]), a.dtype)
    if a.ndim == 1:
        for k in range(len(b)):
            product += a[k] * b[k]
    elif b.ndim == 1:
        for i in range(len(a)):
            for k in range(len(b)):
                product[i] += a[i, k] * b[k]
    else:
        for i in range(len(a)):
            for k in range(len(b)):
                for j in range(b.shape[1]):
                    product[i, j] += a[i, k] * b[k, j]
    return product


# Random numbers. `random` and `np.random` each have a Mersenne Twister: 624 words, a position, and
# whether a normal deviate is in store.

twisters: list[int] = []
spare_normals: list[float] = []
has_twisters: bool = False


def random_start(base, seed):
    global twisters, spare_normals, has_twisters
    if not has_twisters:
        twisters = [0] * 1252
        spare_normals = [0.0, 0.0]
        has_twisters = True
    twisters[base] = seed & 0xFFFFFFFF
    for i in range(1, 624):
        previous = twisters[base + i - 1]
        twisters[base + i] = (1812433253 * (previous ^ (previous >> 30)) + i) & 0xFFFFFFFF
    twisters[base + 624] = 625
    twisters[base + 625] = 0


def random_word(base):
    if not has_twisters or twisters[base + 624] == 0:
        random_start(base, int(_clock() * 1e6))
    if twisters[base + 624] > 624:
        for i in range(624):
            word = (twisters[base + i] & 0x80000000) | (twisters[base + (i + 1) % 624] & 0x7FFFFFFF)
            twisters[base + i] = twisters[base + (i + 397) % 624] ^ (word >> 1) ^ ((word & 1) * 0x9908B0DF)
        twisters[base + 624] = 1
    word = twisters[base + twisters[base + 624] - 1]
    twisters[base + 624] += 1
    word ^= word >> 11
    word ^= (word << 7) & 0x9D2C5680
    word ^= (word << 15) & 0xEFC60000
    return word ^ (word >> 18)


def random_fraction(base):
    high = random_word(base) >> 5
    low = random_word(base) >> 6
    return (high * 67108864 + low) / 9007199254740992.0


def random_seed(seed: int):
    random_start(0, 19650218)
    key = [abs(seed) & 0xFFFFFFFF, abs(seed) >> 32]
    length = 2 if key[1] > 0 else 1
    i = 1
    for lap in range(1247):
        mixed = twisters[i - 1] ^ (twisters[i - 1] >> 30)
        if lap < 624:
            twisters[i] = ((twisters[i] ^ (mixed * 1664525)) + key[lap % length] + lap % length) & 0xFFFFFFFF
        else:
            twisters[i] = ((twisters[i] ^ (mixed * 1566083941)) - i) & 0xFFFFFFFF
        i += 1
        if i == 624:
            twisters[0] = twisters[623]
            i = 1
    twisters[0] = 0x80000000


def random_random():
    return random_fraction(0)


def random_uniform(a, b):
    return a + (b - a) * random_fraction(0)


def random_expovariate(lambd):
    return -math.log(1.0 - random_fraction(0)) / lambd


def random_gauss(mu=0.0, sigma=1.0):
    if has_twisters and twisters[625] == 1:
        twisters[625] = 0
        return mu + spare_normals[0] * sigma
    angle = random_fraction(0) * math.tau
    radius = math.sqrt(-2.0 * math.log(1.0 - random_fraction(0)))
    spare_normals[0] = math.sin(angle) * radius
    twisters[625] = 1
    return mu + math.cos(angle) * radius * sigma


def random_getrandbits(bits):
    if bits <= 32:
        return random_word(0) >> (32 - bits)
    low = random_word(0)
    return low | (random_word(0) >> (64 - bits) << 32)


def random_below(limit):
    if limit <= 0:
        raise ValueError("there is nothing to choose from")
    bits = 0
    while limit >> bits > 0:
        bits += 1
    while True:
        draw = random_getrandbits(bits)
        if draw < limit:
            return draw


def random_randrange(start, finish=None):
    if finish is None:
        return random_below(start)
    else:
        return start + random_below(finish - start)


def random_randint(a, b):
    return a + random_below(b - a + 1)


def random_choice(items):
    return items[random_below(len(items))]


def random_shuffle(items):
    for i in range(len(items) - 1, 0, -1):
        j = random_below(i + 1)
        items[i], items[j] = items[j], items[i]


def np_random_seed(seed):
    random_start(626, seed)


def np_random_uniform(low, high):
    return low + (high - low) * random_fraction(626)


def np_random_normal(mean, deviation):
    if has_twisters and twisters[1251] == 1:
        twisters[1251] = 0
        return mean + deviation * spare_normals[1]
    while True:
        x = 2.0 * random_fraction(626) - 1.0
        y = 2.0 * random_fraction(626) - 1.0
        square = x * x + y * y
        if 0.0 < square < 1.0:
            factor = math.sqrt(-2.0 * math.log(square) / square)
            spare_normals[1] = factor * x
            twisters[1251] = 1
            return mean + deviation * (factor * y)


def np_random_uniforms(low, high, length):
    draws = np.empty(length)
    for i in range(length):
        draws[i] = np_random_uniform(low, high)
    return draws


def np_random_normals(mean, deviation, length):
    draws = np.empty(length)
    for i in range(length):
        draws[i] = np_random_normal(mean, deviation)
    return draws
