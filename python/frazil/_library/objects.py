"""What the standard library does with the attributes of instances."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def fill_cached_property(descriptor: Any, instance: Any) -> Any:
    """In a traceback, `frazil._resume.cached_property_entry` stands for this frame."""
    value = descriptor.func(instance)
    object.__setattr__(instance, descriptor.attrname, value)
    return value
