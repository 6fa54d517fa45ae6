//! The files of one compiled region, which share a name.
//!
//! | ending | holds |
//! | --- | --- |
//! | none | the C, until it has been built |
//! | `.busy` | the process group that is building it |
//! | `.log` | the compiler's messages, if it failed |
//! | `.so` | the shared library, then a line from `cksum` |

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Key;
use super::store::{self, Shelf};

/// After this long a `.busy` file is not believed, since its process group may be another by now.
const LONGEST_BUILD: Duration = Duration::from_secs(600);

#[derive(Clone)]
pub struct Object {
    key: Key,
    stem: PathBuf,
}

impl Object {
    /// `None` if there is no folder that can be written.
    pub fn new(key: Key) -> Option<Self> {
        Some(Self { key, stem: Shelf::Objects.path(key)? })
    }

    pub fn key(&self) -> Key {
        self.key
    }

    pub fn stem(&self) -> &Path {
        &self.stem
    }

    pub fn library(&self) -> PathBuf {
        self.stem.with_extension("so")
    }

    pub fn outlives_process() -> bool {
        store::is_lasting()
    }

    /// Deletes a damaged library, which could crash the process that loaded it.
    pub fn is_built(&self) -> bool {
        let Ok(bytes) = fs::read(self.library()) else { return false };
        let intact = has_right_checksum(&bytes);
        if !intact {
            self.discard_library();
        }
        intact
    }

    pub fn discard_library(&self) {
        let _ = fs::remove_file(self.library());
    }

    pub fn saved_source(&self) -> Option<String> {
        String::from_utf8(store::read(Shelf::Objects, self.key)?).ok()
    }

    pub fn save_source(&self, source: &str) {
        store::write(Shelf::Objects, self.key, source.as_bytes());
    }

    pub fn discard_source(&self) {
        let _ = fs::remove_file(&self.stem);
    }

    pub fn take_errors(&self) -> Option<String> {
        let path = self.stem.with_extension("log");
        let bytes = fs::read(&path).ok()?;
        let _ = fs::remove_file(path);
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }

    pub fn set_builder(&self, group: Option<i32>) {
        let path = self.stem.with_extension("busy");
        let _ = match group {
            Some(group) => fs::write(path, group.to_string()),
            None => fs::remove_file(path),
        };
    }

    /// The process group that is building it now, for this process or another.
    pub fn builder(&self) -> Option<i32> {
        let path = self.stem.with_extension("busy");
        let group: i32 = fs::read_to_string(&path).ok()?.parse().ok().filter(|&group| group > 1)?;
        // SAFETY: signal 0 only asks whether the group exists.
        (store::age(&path)? < LONGEST_BUILD && unsafe { libc::kill(-group, 0) } == 0).then_some(group)
    }
}

/// The checksum is POSIX's, because a shell must be able to add it after frazil has gone.
fn has_right_checksum(file: &[u8]) -> bool {
    let Some(file) = file.strip_suffix(b"\n") else { return false };
    let Some(length) = file.iter().rposition(|&byte| byte == b'\n') else { return false };
    let expected = [posix_checksum(&file[..length]).to_string(), length.to_string()];
    String::from_utf8_lossy(&file[length..]).split_whitespace().eq(&expected)
}

fn posix_checksum(bytes: &[u8]) -> u32 {
    const POLYNOMIAL: u32 = 0x04C1_1DB7;
    let table: [u32; 256] = std::array::from_fn(|byte| {
        (0..8).fold((byte as u32) << 24, |sum, _| (sum << 1) ^ (POLYNOMIAL * (sum >> 31)))
    });
    let length = (bytes.len() as u64).to_le_bytes();
    let length = &length[..8 - (bytes.len() as u64).leading_zeros() as usize / 8];
    !bytes
        .iter()
        .chain(length)
        .fold(0, |sum, &byte| (sum << 8) ^ table[usize::from((sum >> 24) as u8 ^ byte)])
}
