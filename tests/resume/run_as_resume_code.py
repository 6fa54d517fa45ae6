"""Runs a program as `python` would, with each of its functions replaced by its resume code."""

import os
import sys
import types

from frazil._engine import _testing

del sys.argv[0]
path = sys.argv[0]
sys.path[0] = os.path.dirname(path)
with open(path, encoding="utf-8") as file:
    original = compile(file.read(), path, "exec")
code = _testing.as_resume_code(original)
assert code != original, "no function was replaced"

main = sys.modules["__main__"] = types.ModuleType("__main__")
main.__file__ = path
try:
    exec(code, vars(main))
except Exception as error:
    error.__traceback__ = error.__traceback__.tb_next
    sys.excepthook(type(error), error, error.__traceback__)
    sys.exit(1)
