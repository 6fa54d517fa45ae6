"""The wheel is enough on its own: no checkout, no NumPy and no Rust."""

import json
import os
import sys
import venv

import pytest
from harness import assert_prints, run

pytestmark = pytest.mark.quick

WHEEL = os.environ.get("FRAZIL_TEST_WHEEL")


@pytest.mark.skipif(not WHEEL, reason="needs FRAZIL_TEST_WHEEL, which scripts/test sets")
def test_an_installed_wheel_works_outside_the_checkout(tmp_path, write_program, cache_dir):
    prefix = tmp_path / "venv"
    venv.create(prefix, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", prefix / "bin" / "python"]
    installed = run(*pip, "install", "--no-index", WHEEL, PYTHONPATH=None)
    assert installed.exit_code == 0, installed.stderr

    (package,) = prefix.glob("lib/*/site-packages/frazil")
    assert {"py.typed", "_engine.pyi"} <= {path.name for path in package.iterdir()}

    write_program("""
        def squares(n):
            return sum(i * i for i in range(n))

        print(squares(1000))
    """)
    command = [prefix / "bin" / "frazil", "run", "--eager", "--stats", "stats.json", "program.py"]
    assert_prints(run(*command, cwd=tmp_path, PYTHONPATH=None, FRAZIL_CACHE_DIR=cache_dir), "332833500\n")
    assert json.loads((tmp_path / "stats.json").read_text())["regions_entered"] > 0
