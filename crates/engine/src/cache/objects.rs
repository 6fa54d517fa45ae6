//! The files of one compiled region, which share a name.
//!
//! | ending | holds |
//! | --- | --- |
//! | none | the C, until it has been built |
//! | `.busy` | nothing; it is locked while a process is building the region |
//! | `.slow` | nothing; a run has waited for the compiler in vain |
//! | `.lost` | how many milliseconds runs have spent in CPython for want of the region |
//! | `.log` | the compiler's messages, if it failed |
//! | `.so` | the shared library, then its name, then a line from `cksum` |

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Key;
use super::store::{self, Shelf};

/// The sole right to build an object, which lasts while any process has the file open.
pub type Claim = File;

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

    /// For code that was built ahead of time, and so has no files.
    pub fn without_files(key: Key) -> Self {
        Self { key, stem: PathBuf::new() }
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

    /// Deletes a damaged library, which could crash the process that loaded it.
    pub fn is_built(&self) -> bool {
        let Ok(bytes) = fs::read(self.library()) else { return false };
        let intact =
            checked_contents(&bytes).is_some_and(|file| file.ends_with(self.key.to_string().as_bytes()));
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

    /// `None` if another process is building it, or has just done so.
    pub fn claim(&self) -> io::Result<Option<Claim>> {
        let path = self.stem.with_extension("busy");
        let file = File::create(&path)?;
        // On a file system without locks, each process builds its own.
        if matches!(file.try_lock(), Err(TryLockError::WouldBlock)) {
            return Ok(None);
        }
        if self.is_built() {
            let _ = fs::remove_file(path);
            return Ok(None);
        }
        Ok(Some(file))
    }

    /// Returns the total.
    pub fn add_lost_time(&self, time: Duration) -> Duration {
        let total = time + self.read_time("lost");
        self.write_time("lost", total);
        total
    }

    /// The time that the last run which ended without it could have saved.
    pub fn need(&self) -> Duration {
        self.read_time("need")
    }

    pub fn save_need(&self, time: Duration) {
        self.write_time("need", time);
    }

    fn read_time(&self, extension: &str) -> Duration {
        let text = fs::read_to_string(self.stem.with_extension(extension)).unwrap_or_default();
        Duration::from_millis(text.parse::<u32>().unwrap_or(0).into())
    }

    fn write_time(&self, extension: &str, time: Duration) {
        let _ = fs::write(self.stem.with_extension(extension), time.as_millis().to_string());
    }

    pub fn is_slow(&self) -> bool {
        self.stem.with_extension("slow").exists()
    }

    pub fn mark_slow(&self) {
        let _ = File::create(self.stem.with_extension("slow"));
    }
}

/// The checksum is POSIX's, because a shell adds it.
fn checked_contents(file: &[u8]) -> Option<&[u8]> {
    let file = file.strip_suffix(b"\n")?;
    let (contents, line) = file.split_at(file.iter().rposition(|&byte| byte == b'\n')?);
    let expected = [posix_checksum(contents).to_string(), contents.len().to_string()];
    String::from_utf8_lossy(line).split_whitespace().eq(&expected).then_some(contents)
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
