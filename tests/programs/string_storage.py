"""Short strings are values, and long sums share a buffer. Neither may show."""

from support import call, sweep

END = "end of input"


def slices(text, step):
    return [text[start:stop:step] for start in (0, 1, 7, -9, -1) for stop in (0, 8, 15, 16, 17, -1, -40)]


def grow(start, tail):
    """Every sum must keep its value while longer ones, and rivals, are built on it."""
    text, kept = start, []
    for lap in range(150):
        text += tail
        if lap % 40 == 39:
            kept += [text, text + "!", text + "π", text + text]
    lengths = {text: len(text) for text in kept}
    return (
        [(hash(text), lengths[text[:1] + text[1:]], text[-3:]) for text in kept],
        kept[4] == kept[4][:],
        kept[-1],
    )


def count_words(words, size):
    counts, seen = {}, set()
    for word in words:
        for start in range(len(word) - size + 1):
            piece = word[start : start + size]
            counts[piece] = counts.get(piece, 0) + 1
            seen.add(piece)
    return counts, seen, sorted(seen), "letters" in seen


def repeat(text, times):
    return text * times, text * times == "".join([text] * times)


def next_word(words):
    return words.pop() if words else END


TEXTS = [
    "",
    "ab",
    "fifteen letters",
    "sixteen  letters",
    "a text that is a good deal longer",
    "ascii, then é",
    "aπb😀" * 5,
]
sweep(slices, TEXTS, [1, -1, 2, -3])
sweep(grow, ["", "é"], ["xyz", "ü-", "a😀"])
sweep(count_words, [TEXTS], [0, 1, 7, 15, 16])
sweep(repeat, TEXTS, [-1, 0, 1, 2, 7, 8])
print([call(next_word, words) is END for words in (["word"], [])])
