//! Lets the loader take a shared library from memory, so that no folder need be writable.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// The path leads to the image until `load` returns.
pub fn with_memory_file<T>(image: &[u8], load: impl FnOnce(&Path) -> Result<T, String>) -> Result<T, String> {
    let file = create(image).map_err(|error| error.to_string())?;
    load(&unused_name(&file))
}

fn create(image: &[u8]) -> io::Result<File> {
    // SAFETY: the name is a C string, and nothing else owns a new descriptor.
    let mut file = unsafe {
        match libc::memfd_create(c"frazil-region".as_ptr(), libc::MFD_CLOEXEC) {
            -1 => return Err(io::Error::last_os_error()),
            descriptor => File::from_raw_fd(descriptor),
        }
    };
    file.write_all(image)?;
    Ok(file)
}

/// The loader takes a name that it has seen for the same library, and descriptors are reused. So the number of
/// the copy is spelt into the path.
fn unused_name(file: &File) -> PathBuf {
    static COPIES: AtomicU32 = AtomicU32::new(0);
    let number = format!("{:b}", COPIES.fetch_add(1, Relaxed)).replace('0', "/").replace('1', "/.");
    // A debugger opens the same path, and would take `self` for itself.
    let process = std::fs::read_link("/proc/self").unwrap_or_else(|_| "self".into());
    format!("/proc/{}/fd{number}/{}", process.display(), file.as_raw_fd()).into()
}
