"""Dynamic programming over lists of integers."""


def best_load(weights, values, capacity):
    table = [[0] * (capacity + 1) for _ in range(len(weights) + 1)]
    for i, (weight, value) in enumerate(zip(weights, values, strict=True), start=1):
        for room in range(capacity + 1):
            table[i][room] = table[i - 1][room]
            if weight <= room:
                table[i][room] = max(table[i][room], table[i - 1][room - weight] + value)
    # Walk back to find what was taken.
    chosen, room = [], capacity
    for i in range(len(weights), 0, -1):
        if table[i][room] != table[i - 1][room]:
            chosen.append(i - 1)
            room -= weights[i - 1]
    return table[-1][-1], chosen[::-1]


weights = [(7 * k - 40) % 13 + 1 for k in range(15)]
values = [(k * k - 90) // 7 + 20 for k in range(15)]
for capacity in (0, 9, 35):
    total, chosen = best_load(weights, values, capacity)
    print(capacity, total, chosen)
