"""Lists, tuples, dicts, sets and strings."""

import sys


def histogram(words):
    counts = {}
    for word in words:
        counts[word] = counts.get(word, 0) + 1
    return counts


def fill(items, count):
    for i in range(count):
        items.append(i * i)


def reachable(edges, start):
    queue = [start]
    seen = {start}
    for node in queue:
        for a, b in edges:
            if a == node and b not in seen:
                seen.add(b)
                queue.append(b)
    return queue


def find(items, wanted):
    for position, item in enumerate(items):
        if item == wanted:
            return position
    return None


def main():
    squares = []
    fill(squares, 8)
    back = -3
    print(squares, squares[-1], squares[back], squares[2:5], squares[back:], squares[::-2], squares[5:100])
    print(squares.pop(), squares.pop(0), squares.index(9), 16 in squares, find(squares, 4), find(squares, 5))
    squares[0], squares[1] = squares[1], squares[0]
    squares.insert(1, 7)
    squares.sort(reverse=True)
    print(squares + [1], sorted(squares, key=lambda n: n % 5), max(squares), len(squares))  # noqa: RUF005

    grid = [[0.0] * 3 for _ in range(2)]
    for row in grid:
        row[1] = 2.5
    last = grid[-1]
    last.append(1.0)
    print(grid, [sum(row) for row in grid], any(x > 2 for row in grid for x in row))

    counts = histogram("the cat and the hat and the bat".split())  # noqa: SIM905
    del counts["cat"]
    print(counts, counts.get("dog"), sorted(counts.items(), key=lambda entry: (-entry[1], entry[0])))
    print(reachable([(0, 2), (2, 1), (1, 0), (3, 0)], 0), sorted({1, 2, 3} - {2} | {9}))

    text = '  Hello, it\'s "me" '
    print(text.strip().upper(), text[2], text[-3:-1], "-".join(["a", "b"]) * 2, repr("it's"), "a" == "a ")
    a, b = 0, 1
    while (total := a + b) < 50:
        a, b = b, total
    else:
        print("done", (a, b), sep=": ", end="!\n")
    print("to the other stream", file=sys.stderr)


if __name__ == "__main__":
    main()
