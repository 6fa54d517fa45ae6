"""Refuses an interpreter whose insides frazil does not know, before the engine is loaded."""

import sys

_OLDEST, _NEWEST = (3, 11), (3, 14)

if sys.implementation.name != "cpython" or not _OLDEST <= sys.version_info[:2] <= _NEWEST:
    raise ImportError(
        "this frazil works with CPython {}.{} to {}.{}, and not with {} {}.{}: ".format(
            *_OLDEST, *_NEWEST, sys.implementation.name, *sys.version_info[:2]
        )
        + "use one of those, or try `pip install --upgrade frazil`"
    )
if "t" in sys.abiflags:
    raise ImportError("frazil needs the GIL, which a free-threaded CPython lacks: use the ordinary build")
