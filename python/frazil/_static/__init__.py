"""Infers a whole program's types from its source, for `frazil check` and for a build with no profile.

It is an abstract interpreter over `ast`. A function has a frame for each tuple of argument types, locals are
flow-sensitive, containers are typed by the place that makes them, and a class has one layout. The program is
interpreted again until no type grows.

Invariant: none of the user's code runs, and no type is left out. What cannot be followed is `UNKNOWN`, and
whatever is handed to it *escapes*: it may hold anything from then on. So an operation that fails for every
type that it can meet is certain to fail.
"""


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())
