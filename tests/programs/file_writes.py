"""`write` in a loop: on plain files, on files that fail, and on things that only look like files."""

import io
import tempfile
from pathlib import Path

from support import call

seen = []


class Echo(io.TextIOWrapper):
    def write(self, text):
        print("echo", text, seen)
        return super().write(text)


def write_lines(file, pieces):
    for piece in pieces:
        seen.append(len(piece))
        file.write(piece)
    seen.clear()


def write_and_count(file, text):
    return file.write(text) + file.write(text)


def attempt(path, opener, pieces):
    with opener(path) as file:
        call(lambda: write_lines(file, pieces))
        call(lambda: write_and_count(file, pieces[0]))
    call(lambda: write_lines(file, pieces))
    print(path.read_bytes(), seen)
    seen.clear()


with tempfile.TemporaryDirectory() as folder:
    target = Path(folder, "out")
    attempt(target, lambda path: path.open("w", encoding="utf-8"), ["a", "é\n", ""])
    attempt(target, lambda path: path.open("w", encoding="ascii"), ["a", "é", "b"])
    attempt(target, lambda path: path.open("wb"), [b"ab", b"\xff"])
    attempt(target, lambda path: path.open("wb"), ["text"])
    attempt(target, lambda path: path.open(), ["read only"])
    attempt(target, lambda path: Echo(path.open("wb")), ["one", "two"])
    attempt(target, lambda _: io.StringIO(), ["one", "two"])
