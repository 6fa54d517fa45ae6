"""Tells whether this CPython was built with profile-guided optimization: as a script, by its exit code."""

import sys
import sysconfig

WARNING = "warning: this CPython seems to be built without PGO, which flatters frazil by up to 1.5x"


def is_optimized() -> bool:
    # Debian and Ubuntu build with PGO, but not through the configure option.
    if "deb_system" in sysconfig.get_scheme_names():
        return True
    settings = " ".join(str(sysconfig.get_config_var(name)) for name in ("CONFIG_ARGS", "PY_CORE_CFLAGS"))
    return any(
        flag in settings for flag in ("--enable-optimizations", "-fprofile-use", "-fprofile-instr-use")
    )


if __name__ == "__main__":
    sys.exit(not is_optimized())
