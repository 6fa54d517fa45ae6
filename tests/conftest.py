"""Fixtures for the tests. They run whichever frazil this Python imports."""

import os
import textwrap
from collections.abc import Callable
from pathlib import Path

import pytest
from harness import SharedRuns


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "quick: depends on CPython's version, so CI also runs it on the newest"
    )
    # Some programs run in another folder, from which a relative entry would no longer find frazil.
    if entries := os.environ.get("PYTHONPATH"):
        os.environ["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, entries.split(os.pathsep)))


@pytest.fixture(scope="session")
def shared_runs(tmp_path_factory: pytest.TempPathFactory) -> SharedRuns:
    base = tmp_path_factory.getbasetemp()
    # Under xdist, each worker's folder lies in one that belongs to the whole run.
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "shared-runs"
    folder.mkdir(exist_ok=True)
    return SharedRuns(folder)


@pytest.fixture
def cache_dir(tmp_path: Path) -> Path:
    """An empty cache for frazil."""
    return tmp_path / "cache"


@pytest.fixture
def write_program(tmp_path: Path) -> Callable[[str], Path]:
    """Writes source text, dedented, to the test's `program.py`."""

    def write(source: str) -> Path:
        path = tmp_path / "program.py"
        path.write_text(textwrap.dedent(source).lstrip("\n"))
        return path

    return write
