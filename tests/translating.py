"""Compiles programs in other languages, and compares them with their translations."""

import importlib.util
import subprocess
import sys
from pathlib import Path
from types import ModuleType

import frazil
from harness import TIMEOUT_SECONDS, Result

SAMPLES = Path(__file__).resolve().parent / "translation"


def execute(*command: str | Path, folder: Path, stdin: str = "") -> Result:
    process = subprocess.run(
        command, cwd=folder, input=stdin, capture_output=True, text=True, timeout=TIMEOUT_SECONDS
    )
    return Result(process.stdout, process.stderr, process.returncode)


def build(sources: list[Path], output: Path, *flags: str) -> Path:
    compiler = ["g++", "-std=c++17"] if sources[0].suffix == ".cpp" else ["gfortran", "-std=legacy"]
    result = execute(
        *compiler, "-w", "-O0", "-ffp-contract=off", *flags, *sources, "-o", output, folder=output.parent
    )
    assert result.exit_code == 0, result.stderr
    return output


def assert_translation_agrees(sources: list[Path], folder: Path, stdin: str = "") -> None:
    """The program prints the same, and exits in the same way, as its translation to Python."""
    __tracebackhide__ = True
    expected = execute(build(sources, folder / "original"), folder=folder, stdin=stdin)
    assert expected.stdout
    (folder / "translated.py").write_text(frazil.translate(*sources, to="python"))
    result = execute(sys.executable, "translated.py", folder=folder, stdin=stdin)
    assert "Traceback" not in result.stderr, result.stderr
    for number, lines in enumerate(
        zip(result.stdout.split("\n"), expected.stdout.split("\n"), strict=False), 1
    ):
        assert lines[0] == lines[1], f"line {number}"
    assert (len(result.stdout), result.exit_code) == (len(expected.stdout), expected.exit_code)


def load(python: str, folder: Path) -> ModuleType:
    path = folder / "translated.py"
    path.write_text(python)
    specification = importlib.util.spec_from_file_location("translated", path)
    module = sys.modules["translated"] = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    return module
