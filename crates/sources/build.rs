//! An engine is built for one minor version of CPython, so the offsets of that version can be constants.

fn main() {
    println!("cargo::rustc-env=PYTHON_MINOR={}", pyo3_build_config::get().version.minor);
}
