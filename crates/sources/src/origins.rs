//! Whose file is it: the user's, the standard library's, an installed package's or frazil's own.

use std::sync::OnceLock;

use pyo3::prelude::*;

/// The standard library's modules that are compiled like the user's code. They are small, and used in inner loops.
const COMPILED_STANDARD_FILES: &[&str] = &[
    "bisect.py",
    "collections/__init__.py",
    "colorsys.py",
    "contextlib.py",
    "csv.py",
    "enum.py",
    "fractions.py",
    "functools.py",
    "graphlib.py",
    "heapq.py",
    "numbers.py",
    "operator.py",
    "random.py",
    "statistics.py",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin<'a> {
    User,
    /// With its path inside the standard library.
    Standard(&'a str),
    /// With the path of its top-level package or module.
    Installed(&'a str),
    /// `frazil._library`.
    Library,
}

impl<'a> Origin<'a> {
    pub fn of(py: Python<'_>, path: &'a str) -> Self {
        static STANDARD_FOLDER: OnceLock<Option<String>> = OnceLock::new();
        const INSTALLED: &str = "-packages/";
        if is_library(path) {
            return Self::Library;
        }
        if let Some(start) = path.rfind(INSTALLED).map(|index| index + INSTALLED.len()) {
            return Self::Installed(path[start..].find('/').map_or(path, |length| &path[..=start + length]));
        }
        let find_folder = || py.import("sys")?.getattr("_stdlib_dir")?.extract::<String>();
        let folder = STANDARD_FOLDER.get().unwrap_or_else(|| {
            let found = find_folder().ok().map(|folder| folder + "/");
            STANDARD_FOLDER.get_or_init(|| found)
        });
        folder.as_ref().and_then(|folder| path.strip_prefix(folder)).map_or(Self::User, Self::Standard)
    }

    /// `is_opted_in` says whether the user has had some file with this prefix compiled.
    pub(crate) fn is_compiled(self, path: &str, is_opted_in: impl Fn(&str) -> bool) -> bool {
        match self {
            Self::User | Self::Library => true,
            Self::Standard(file) => COMPILED_STANDARD_FILES.contains(&file) || is_opted_in(path),
            Self::Installed(package) => is_opted_in(package),
        }
    }
}

pub(crate) fn is_library(path: &str) -> bool {
    path.contains("/frazil/_library/")
}
