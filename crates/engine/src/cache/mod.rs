//! What outlives the process: hooked code, compiled regions, and what was learned about them.
//!
//! Every name is a hash that includes the build, so nothing is ever invalidated, only evicted.
//! A file that is missing or damaged is simply made again.

pub mod objects;
pub mod records;
mod store;

use std::ffi::CStr;
use std::fmt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use pyo3::prelude::*;
use serde::{Deserialize, Serialize};
pub use store::{Shelf, clear, describe, read, remove_temporary_folder, write};

use crate::compiler;
use crate::settings::environment;

static BUILD: OnceLock<[u8; 32]> = OnceLock::new();

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Key([u8; 16]);

impl Key {
    pub fn of(parts: &[&[u8]]) -> Self {
        let mut hasher = blake3::Hasher::new_keyed(BUILD.get().expect("the engine has started"));
        for part in parts {
            hasher.update(&part.len().to_le_bytes()).update(part);
        }
        let mut key = [0; 16];
        hasher.finalize_xof().fill(&mut key);
        Self(key)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:032x}", u128::from_be_bytes(self.0))
    }
}

/// The private folders for finished libraries and for work in progress, which `frazil.transpile` shares.
#[pyfunction]
pub fn cache_folders() -> Option<(PathBuf, PathBuf)> {
    Shelf::Objects.folder().zip(Shelf::Scratch.folder())
}

/// Hashes everything beside the program that compiled code depends on.
pub fn identify_build(py: Python) -> PyResult<()> {
    let mut hasher = blake3::Hasher::new();
    let extension: PathBuf = py.import("frazil._engine")?.getattr("__file__")?.extract()?;
    hash_file_stamps(&mut hasher, &extension);
    for name in ["_instrument.py", "_library.py", "_library"] {
        hash_file_stamps(&mut hasher, &extension.with_file_name(name));
    }
    // SAFETY: CPython returns a static string.
    hasher.update(unsafe { CStr::from_ptr(pyo3::ffi::Py_GetVersion()) }.to_bytes());
    let sys = py.import("sys")?;
    hasher.update(&[sys.getattr("flags")?.getattr("optimize")?.extract()?]);
    hasher.update(environment().cc.as_deref().unwrap_or_default().as_bytes());
    hasher.update(compiler::flags().join(" ").as_bytes());
    for word in processor_features() {
        hasher.update(&word.to_le_bytes());
    }
    BUILD.get_or_init(|| hasher.finalize().into());
    Ok(())
}

/// Sizes and times stand for contents, which would take too long to read at every start.
fn hash_file_stamps(hasher: &mut blake3::Hasher, path: &Path) {
    let Ok(metadata) = path.metadata() else { return };
    if metadata.is_file() {
        for number in [metadata.size().cast_signed(), metadata.mtime(), metadata.mtime_nsec()] {
            hasher.update(&number.to_le_bytes());
        }
    } else if !path.ends_with("__pycache__") {
        let mut children: Vec<_> = store::children(path).collect();
        children.sort();
        for child in children {
            hash_file_stamps(hasher, &child);
        }
    }
}

/// What `-march=native` looks at: a cache may be shared between machines.
#[cfg(target_arch = "x86_64")]
fn processor_features() -> [u64; 6] {
    use std::arch::x86_64::__cpuid_count;
    let (basic, extended) = (__cpuid_count(1, 0), __cpuid_count(7, 0));
    [basic.eax, basic.ecx, basic.edx, extended.ebx, extended.ecx, extended.edx].map(u64::from)
}

#[cfg(not(target_arch = "x86_64"))]
fn processor_features() -> [u64; 2] {
    // SAFETY: `getauxval` has no preconditions.
    [libc::AT_HWCAP, libc::AT_HWCAP2].map(|entry| unsafe { libc::getauxval(entry) })
}
