"""IPython's ``%%frazil``, which ``%load_ext frazil`` adds."""

import ast
from importlib import import_module
from typing import Any

from frazil import _engine


def register(shell: Any) -> None:
    def frazil(line: str, cell: str) -> object:
        """Run the cell as `frazil run` would run a script. With `--eager`, compile before running."""
        if line.split() not in ([], ["--eager"]):
            usage_error = import_module("IPython.core.error").UsageError
            raise usage_error(f"%%frazil takes only --eager, not {line.strip()!r}")
        return _run(shell, shell.transform_cell(cell), eager=bool(line.split()))

    shell.register_magic_function(frazil, "cell")


def _run(shell: Any, text: str, eager: bool) -> object:
    """Return the value of a last expression, for IPython to show."""
    path = shell.compile.cache(text, shell.execution_count)
    last = next(reversed(ast.parse(text, path).body), None)
    shown = None
    if isinstance(last, ast.Expr) and last.col_offset == 0 and not text.rstrip().endswith(";"):
        shown = compile(ast.Expression(last.value), path, "eval", dont_inherit=True)
        text = "".join(f"{line}\n" for line in text.split("\n")[: last.lineno - 1])
    _engine.enable(samples=not eager)
    code, _ = _engine.load_module("__main__", path, text.encode(), eager)
    exec(code or compile(text, path, "exec", dont_inherit=True), shell.user_ns)
    return shown and eval(shown, shell.user_ns)
