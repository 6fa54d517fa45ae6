//! What the targets lack, written once in Python and translated like the user's code.
//!
//! A function is printed only if the program needs it, once for each set of argument types. A test of
//! `ndim` is decided while translating. A name with a leading underscore is built into the translator.

use std::sync::LazyLock;

use crate::source::Module;

/// The files make one module, so each sees the names of the others.
pub static LIBRARY: LazyLock<Module> = LazyLock::new(|| {
    let text = concat!(
        include_str!("numbers.py"),
        include_str!("lists.py"),
        include_str!("tables.py"),
        include_str!("text.py"),
        include_str!("arrays.py"),
        include_str!("random.py"),
    );
    Module::parse(text.into()).expect("the library is valid Python")
});
