import sys


def count(reads):
    counts = {}
    for read in reads:
        for i in range(len(read) - 3):
            word = read[i : i + 4]
            if "N" in word:
                continue
            counts[word] = counts.get(word, 0) + 1
    return counts


# The lap that records what this generator gives runs in resume code.
size = int(sys.argv[1])
print(count(unit * 20 + "N" * (size // 1000) for unit in ["ACGTT", "GGA"] * (size // 50)))
