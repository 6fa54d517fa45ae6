"""Built-ins written in Python, which the compiler compiles in place of CPython's own.

Native code can exit in the middle of one, `recipes` aside, so each must also do the right thing in CPython,
and must leave the raising of errors to the real built-in. The compiler finds them here by name.
"""


def __getattr__(name: str) -> object:
    if name.startswith("_"):
        raise AttributeError(name)
    return getattr(__import__(f"{__name__}.everything", fromlist=["*"]), name)
