# Sourced by the other scripts. Leaves a venv for $PYTHON in $venv, and defines `pip_install`,
# `install_frazil` and `install_pyperformance`. Only the checkout and the tools' own caches are written to.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

fail() {
    echo "error: $*" >&2
    exit 1
}

is_supported() {
    "$1" -c 'import ensurepip, sys
sys.exit(sys.implementation.name != "cpython" or not (3, 11) <= sys.version_info[:2] <= (3, 14) or "t" in sys.abiflags)' 2>/dev/null
}

# Prefers an optimized build, since any other would flatter frazil in the demo and the benchmark.
find_python() {
    local candidate first=
    while read -r candidate; do
        is_supported "$candidate" || continue
        if "$candidate" "$root/benchmarks/optimized.py"; then
            echo "$candidate"
            return
        fi
        first=${first:-$candidate}
    done < <(type -ap python3 python3.11 python3.12 python3.13 python3.14)
    echo "$first"
}

pip_install() {
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check \
        --constraint "$root/scripts/versions.txt" "$@"
}

# Builds the release wheel, leaves its path in $wheel, and installs it in the venv.
install_frazil() {
    pip_install maturin
    echo "Building frazil. The first build takes a few minutes." >&2
    rm -rf "$venv/wheels"
    (cd "$root" && "$venv/bin/maturin" build --release --locked --quiet \
        --interpreter "$venv/bin/python" --out "$venv/wheels")
    wheel=$(echo "$venv"/wheels/frazil-*.whl)
    pip_install --force-reinstall --no-deps "$wheel"
}

# Only the source of its benchmarks is used, so its dependencies are not needed.
install_pyperformance() {
    pip_install --no-deps pyperformance
}

command -v cargo >/dev/null || PATH="$HOME/.cargo/bin:$PATH"
command -v cargo >/dev/null || fail "cargo is missing: install Rust 1.95 or later"
command -v cc >/dev/null || fail "cc is missing: install gcc or clang"

python=${PYTHON:-$(find_python)}
is_supported "$python" ||
    fail "frazil needs CPython 3.11 to 3.14 with its venv module (Debian: python3-venv); name one in PYTHON"

# One venv for each interpreter, so that changing PYTHON never reuses another's.
venv="$root/.venv-$("$python" -c 'import sys, zlib
print("%d.%d-%08x" % (*sys.version_info[:2], zlib.crc32(sys.base_prefix.encode())))')"
[ -x "$venv/bin/pip" ] || "$python" -m venv --clear "$venv"

# The venv's frazil is the one to run, and Cargo must not link against libpython.
unset PYTHONPATH
export PYO3_PYTHON="$venv/bin/python" PYO3_BUILD_EXTENSION_MODULE=1
