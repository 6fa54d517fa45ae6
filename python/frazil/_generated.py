"""Recovers the text that the methods of a dataclass or a named tuple were made from.

The caller checks each text against the real code, so a wrong one costs only speed.
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_DATACLASS_OPTIONS = ("init", "eq", "order", "unsafe_hash", "frozen")


def texts(cls: type) -> list[str]:
    own = vars(cls)
    if "__dataclass_fields__" in own:
        return _dataclass_texts(cls)
    fields = ", ".join(own["_fields"]) + "," * (len(own["_fields"]) == 1)
    return [f"lambda _cls, {fields}: _tuple_new(_cls, ({fields}))"]


def _dataclass_texts(cls: "Any") -> list[str]:
    """Have `dataclasses` process a look-alike, and listen to what it executes."""
    dataclasses: Any = sys.modules["dataclasses"]
    fields = cls.__dataclass_fields__.values()
    body: dict[str, Any] = {field.name: _look_alike(dataclasses, field) for field in fields}
    body.update(
        __annotations__={field.name: _annotation(dataclasses, field) for field in fields}, __doc__="-"
    )
    if any("__post_init__" in vars(ancestor) for ancestor in cls.__mro__):
        body["__post_init__"] = None
    options = {name: getattr(cls.__dataclass_params__, name) for name in _DATACLASS_OPTIONS}
    heard: list[str] = []

    def listen(text: str, *namespaces: "Any") -> None:
        heard.append(text)
        exec(text, *namespaces)

    dataclasses.exec = listen
    try:
        dataclasses.dataclass(type(cls.__name__, (), body), repr=False, **options)
        if sys.version_info >= (3, 13):
            # All the methods are in one text, so each one's line depends on which others there are.
            body.update({field.name: _look_alike(dataclasses, field) for field in fields})
            dataclasses.dataclass(type(cls.__name__, (), body), **options)
    finally:
        del dataclasses.exec
    return heard


def _look_alike(dataclasses: "Any", field: "Any") -> "Any":
    """The defaults are left out, since some objects run code when they are put in a class."""
    missing = dataclasses.MISSING
    if field._field_type is dataclasses._FIELD_CLASSVAR:
        return None
    return dataclasses.field(
        default=missing if field.default is missing else None,
        default_factory=field.default_factory,
        **{name: getattr(field, name) for name in ("init", "repr", "hash", "compare", "kw_only")},
    )


def _annotation(dataclasses: "Any", field: "Any") -> object:
    if field._field_type is dataclasses._FIELD_CLASSVAR:
        return sys.modules["typing"].ClassVar
    return dataclasses.InitVar if field._field_type is dataclasses._FIELD_INITVAR else object
