"""What the commands write: files that appear whole or not at all, messages, and progress."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from frazil._shipping import ShippingError


def require_writable(path: Path) -> None:
    """Fails now, rather than after the long work."""
    if path.is_dir():
        raise ShippingError(f"cannot write {path}: it is a folder")
    if path.exists() and not path.is_file():
        raise ShippingError(f"cannot write {path}: it is not a regular file")
    try:
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise ShippingError(f"cannot write {path}: {error.strerror}") from None


@contextlib.contextmanager
def replacing(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """Whatever is at the path stays until the new file is complete."""
    scratch = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        with open(os.open(scratch, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "wb") as file:
            yield file
        scratch.replace(path)
    except OSError as error:
        raise ShippingError(f"cannot write {path}: {error.strerror}") from None
    finally:
        scratch.unlink(missing_ok=True)


def tell(message: str) -> None:
    """The program that was profiled may have replaced or closed `sys.stderr`."""
    show_progress("")
    with contextlib.suppress(OSError):
        os.write(2, f"frazil: {message}\n".encode(errors="backslashreplace"))


def show_progress(step: str) -> None:
    """Takes the place of the last step. Nothing is shown except on a terminal."""
    if os.isatty(2):
        line = step[: shutil.get_terminal_size().columns - 1]
        os.write(2, f"\r\x1b[K{line}".encode(errors="backslashreplace"))


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
