"""The file in which `frazil build --library` keeps a module's compiled functions, beside its source."""

import marshal
import sys

from frazil import _engine

_SUFFIX = f".{sys.implementation.cache_tag}-{getattr(sys.implementation, '_multiarch', sys.platform)}.frazil"
_CHECKSUM_BYTES = 4
_offered: set[str] = set()


def path_for(source: str) -> str:
    return source.removesuffix(".py") + _SUFFIX


def pack(cpu: str, regions: list[tuple[bytes, bytes]]) -> bytes:
    data = marshal.dumps((_engine.region_format(), cpu, regions))
    return _checksum(data) + data


def _checksum(data: bytes) -> bytes:
    from zlib import crc32

    return crc32(data).to_bytes(_CHECKSUM_BYTES)


def offer(source: str) -> None:
    """Give the engine the module's precompiled functions, if there are any that can run here."""
    if source in _offered:
        return
    _offered.add(source)
    try:
        with open(path_for(source), "rb") as file:
            checksum, data = file.read(_CHECKSUM_BYTES), file.read()
    except (OSError, ValueError):
        return
    if complaint := ("it is truncated or damaged" if checksum != _checksum(data) else _load(source, data)):
        print(f"frazil: {path_for(source)} is not used, since {complaint}", file=sys.stderr)


def _load(source: str, data: bytes) -> str | None:
    """Return the reason if it cannot be done."""
    region_format, cpu, regions = marshal.loads(data)
    if region_format != _engine.region_format():
        return f"another frazil built it ({region_format}, not {_engine.region_format()})"
    if not dict(_engine.instruction_sets()).get(cpu):
        return f"it was built for {cpu}, which this CPU lacks"
    try:
        _engine.add_shipped(source, regions)
    except ValueError as error:
        return f"its regions cannot be read ({error})"
    return None
