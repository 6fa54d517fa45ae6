"""What the standard library does with instances and their classes."""

from __future__ import annotations

from .intrinsics import Missing, leave

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def fill_cached_property(descriptor: Any, instance: Any) -> Any:
    """In a traceback, `frazil._resume.cached_property_entry` stands for this frame."""
    value = descriptor.func(instance)
    object.__setattr__(instance, descriptor.attrname, value)
    return value


def enum_members(cls: Any) -> Any:
    return (cls._member_map_[name] for name in cls._member_names_)


def enum_length(cls: Any) -> int:
    return len(cls._member_names_)


def enum_by_value(cls: Any, value: Any) -> Any:
    member = cls._value2member_map_.get(value, Missing)
    if member is Missing:
        leave()
        return cls(value)
    return member


def enum_by_name(cls: Any, name: str) -> Any:
    member = cls._member_map_.get(name, Missing)
    if member is Missing:
        leave()
        return cls[name]
    return member
