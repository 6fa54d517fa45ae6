"""Files for the sandbox. They can only be read, and they need not be closed."""

import io
import os
import stat
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Raw(io.RawIOBase):
    """It has a position of its own. Closing a duplicate of a descriptor would drop the file's locks."""

    def __init__(self, descriptor: int, *, is_own: bool) -> None:
        self._descriptor, self._is_own, self._position = descriptor, is_own, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "Any") -> int:
        count = os.preadv(self._descriptor, [buffer], self._position)
        self._position += count
        return count

    def close(self) -> None:
        if self._is_own and not self.closed:
            os.close(self._descriptor)
        super().close()


class Path(str):
    """A `pathlib.Path`, as far as reading goes."""

    __slots__ = ()

    def open(self, *args: "Any", **kwargs: "Any") -> "Any":
        return open_file(self, *args, **kwargs)


def open_file(
    path: str, mode: str = "r", buffering: int = -1, encoding: "str | None" = None, **options: "Any"
) -> "Any":
    # Reading a pipe or a device would take its data away.
    if not (isinstance(path, str) and set(mode) <= set("rbt") and os.path.isfile(path)):
        raise PermissionError(path)
    file = io.BufferedReader(_Raw(os.open(path, os.O_RDONLY), is_own=True))
    return file if "b" in mode else io.TextIOWrapper(file, encoding or _default_encoding(), **options)


def open_compressed(module: str, path: str, mode: str = "rb", **options: "Any") -> "Any":
    if mode not in ("r", "rb", "rt"):
        raise PermissionError(path)
    return sys.modules[module].open(open_file(path, "rb"), mode, **options)


def reopen(file: "Any") -> "Any":
    """Return a twin of an open file, at its start."""
    is_text = type(file) is io.TextIOWrapper
    buffered = file.buffer if is_text else file
    is_plain = type(buffered) is io.BufferedReader and type(buffered.raw) is io.FileIO
    if not (is_plain and stat.S_ISREG(os.fstat(file.fileno()).st_mode)):
        raise PermissionError
    twin = io.BufferedReader(_Raw(file.fileno(), is_own=False))
    return io.TextIOWrapper(twin, file.encoding, "replace") if is_text else twin


def _default_encoding() -> str:
    return "utf-8" if sys.flags.utf8_mode else "locale"
