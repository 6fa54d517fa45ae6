"""Methods of strings that look into a container."""

from __future__ import annotations

from .intrinsics import leave

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def translate(text: str, table: dict[int, Any]) -> str:
    # CPython is quicker on a long text, by more than the copying of the table costs.
    if len(text) > 64 + 16 * len(table):
        return text.translate(table)
    pieces = []
    for character in text:
        mapped = table.get(ord(character), character)
        if isinstance(mapped, str):
            pieces.append(mapped)
        elif isinstance(mapped, int) and 0 <= mapped < 0x110000:
            pieces.append(chr(mapped))
        elif mapped is not None:
            leave()
            return text.translate(table)
    return "".join(pieces)


def write_lines(file: Any, lines: Any) -> None:
    if file.closed:
        leave()
        file.writelines(lines)
    for line in lines:
        file.write(line)
