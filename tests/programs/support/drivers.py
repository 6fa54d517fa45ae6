"""Calls functions and prints their results, their errors, and what they did to their arguments."""

import copy
import itertools
import sys
import traceback


def call(function, /, *args, **kwargs):
    """Prints one line for one call, and returns the call's result."""
    before = describe(args, kwargs)
    result = None
    try:
        result = function(*args, **kwargs)
        outcome = show(result)
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)[1:]
        places = " ".join(f"{frame.name}:{frame.lineno}:{frame.colno}" for frame in frames)
        outcome = f"{type(error).__name__}: {error} at {places}"
    after = describe(args, kwargs)
    print(f"{function.__name__}({before}) -> {outcome}" + (f", leaving ({after})" if after != before else ""))
    return result


def sweep(function, *choices):
    """Calls `function` on a fresh copy of every combination of one value from each of `choices`."""
    for args in itertools.product(*choices):
        call(function, *map(copy.deepcopy, args))


def trace(function, /, *args):
    """Calls `function`, which must raise, and prints the whole traceback."""
    try:
        function(*args)
    except Exception:
        traceback.print_exc(file=sys.stdout)
        print(f"leaving ({describe(args, {})})")
    else:
        raise AssertionError(f"{function.__name__} did not raise")


def describe(args, kwargs):
    return ", ".join([*map(show, args), *(f"{name}={show(value)}" for name, value in kwargs.items())])


def show(value):
    """Like `repr`, without addresses, and without running the program's own `__repr__` methods."""
    if isinstance(value, type) or (callable(value) and hasattr(value, "__name__")):
        return value.__name__
    if type(value).__module__ == "__main__":
        names = [name for base in type(value).__mro__ for name in vars(base).get("__slots__", ())]
        fields = {name: getattr(value, name) for name in names if hasattr(value, name)}
        fields.update(getattr(value, "__dict__", {}))
        items = [list.__repr__(value)] if isinstance(value, list) else []
        return f"{type(value).__name__}({', '.join([*items, describe((), fields)])})"
    if type(value) is list:
        return f"[{describe(value, {})}]"
    if type(value).__repr__ is object.__repr__ or hasattr(value, "__next__"):
        return type(value).__name__
    return repr(value)
