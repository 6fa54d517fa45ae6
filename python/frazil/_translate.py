"""`frazil.translate`: the command of that name, as a function."""

from frazil import _engine

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from os import PathLike


class TranslationError(Exception):
    """Source could not be translated.

    `errors` holds each error as its text, its file and its line. The last two may be `None`.
    """

    def __init__(self, errors: list[tuple[str, str | None, int | None]]) -> None:
        super().__init__(errors)
        self.errors = errors

    def __str__(self) -> str:
        return "\n\n".join(text for text, _, _ in self.errors)


def translate(
    *sources: "str | PathLike[str]",
    to: str,
    from_: str | None = None,
    text: str | None = None,
    flags: "Iterable[str]" = (),
) -> str:
    """Translate source files, or `text`, to ``"python"``, ``"cpp"`` or ``"fortran"``, without running them.

    `from_` names the language of the sources; it is needed for `text`, and for a file whose extension
    does not tell. `flags` are further options of the command, such as ``["--unroll", "i:4"]``.
    Raises :class:`TranslationError`, which lists all that cannot be translated.
    """
    if not sources and text is None:
        raise TypeError("frazil.translate needs the path of a source file, or text=")
    if text is not None and from_ is None:
        raise TypeError("frazil.translate needs from_= to know the language of text=")
    if any(isinstance(source, str) and "\n" in source for source in sources):
        raise TypeError("frazil.translate takes paths: pass source code as text=")
    options = ["--to", to, *(["--from", from_] if from_ else []), *flags]
    output, errors = _engine.translate(sources, [] if text is None else [("<text>", text)], options)
    if errors:
        raise TranslationError(errors)
    return output
