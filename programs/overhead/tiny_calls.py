"""Binary searches of a huge list, each far cheaper than copying it, from a loop that calls `eval`."""

import sys


def search(items, wanted):
    low, high = 0, len(items)
    while low < high:
        middle = (low + high) // 2
        if items[middle] < wanted:
            low = middle + 1
        else:
            high = middle
    return low


scale = int(sys.argv[1]) if len(sys.argv) > 1 else 10
items = list(range(0, 6_000_000, 3))
query = compile("search(items, i * 7919 % 6_000_000)", "<query>", "eval")
total = 0
for i in range(70_000 * scale):
    total += eval(query)
    items[-1] += 1
print(total, items[-1])
