//! The cache's folder: checksummed files, written atomically, within a bounded size.

use std::cell::OnceCell;
use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Key;
use crate::gil::GilLocal;
use crate::settings::environment;

const MOST_BYTES: u64 = 256 << 20;
/// The size is checked on one write in this many.
const WRITES_PER_TRIM: u8 = 64;
/// Scratch files this old belong to a process that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);
const CHECKSUM_BYTES: usize = 16;

#[derive(Clone, Copy)]
pub enum Shelf {
    /// Hooked code objects.
    Modules,
    /// Which of a file's sites have compiled code.
    Profiles,
    /// What is known about one root.
    Roots,
    /// Shared libraries, and the C of those that are not built yet.
    Objects,
    Scratch,
}

const SHELVES: [Shelf; 5] = [Shelf::Modules, Shelf::Profiles, Shelf::Roots, Shelf::Objects, Shelf::Scratch];

impl Shelf {
    /// The names are distinctive, since `clear` deletes them from whatever folder the user names.
    fn within(self, root: &Path) -> PathBuf {
        root.join(match self {
            Shelf::Modules => "hooked-modules",
            Shelf::Profiles => "file-profiles",
            Shelf::Roots => "region-records",
            Shelf::Objects => "region-objects",
            Shelf::Scratch => "compiler-scratch",
        })
    }

    pub fn folder(self) -> Option<PathBuf> {
        Some(self.within(root()?.path()))
    }

    pub(super) fn path(self, key: Key) -> Option<PathBuf> {
        Some(self.folder()?.join(key.to_string()))
    }
}

enum Root {
    Lasting(&'static Path),
    /// Stands in for a cache that cannot be written, because compiled code must be put somewhere.
    Temporary(PathBuf),
}

impl Root {
    fn path(&self) -> &Path {
        match self {
            Root::Lasting(path) => path,
            Root::Temporary(path) => path,
        }
    }
}

static ROOT: GilLocal<OnceCell<Option<Root>>> = GilLocal::new(OnceCell::new());

fn root() -> Option<&'static Root> {
    ROOT.get_or_init(|| {
        if let Some(path) = environment().cache.as_deref().filter(|path| prepare(path)) {
            return Some(Root::Lasting(path));
        }
        let path = tempfile::tempdir().ok()?.keep();
        prepare(&path).then_some(Root::Temporary(path))
    })
    .as_ref()
}

fn prepare(root: &Path) -> bool {
    SHELVES.iter().map(|shelf| shelf.within(root)).all(|folder| {
        is_writable(&folder)
            || (DirBuilder::new().recursive(true).mode(0o700).create(&folder).is_ok() && is_writable(&folder))
    })
}

fn is_writable(folder: &Path) -> bool {
    // The final dot makes a plain file of that name fail.
    let Ok(path) = std::ffi::CString::new(folder.join(".").into_os_string().into_encoded_bytes()) else {
        return false;
    };
    // SAFETY: the string ends in a null byte.
    unsafe { libc::access(path.as_ptr(), libc::W_OK) == 0 }
}

pub fn is_lasting() -> bool {
    matches!(root(), Some(Root::Lasting(_)))
}

pub fn remove_temporary_folder() {
    if let Some(Some(Root::Temporary(path))) = ROOT.get() {
        let _ = fs::remove_dir_all(path);
    }
}

pub fn read(shelf: Shelf, key: Key) -> Option<Vec<u8>> {
    let mut bytes = fs::read(shelf.path(key)?).ok()?;
    let checksum = bytes.split_off(bytes.len().checked_sub(CHECKSUM_BYTES)?);
    (checksum == Key::of(&[key.bytes(), &bytes]).bytes()).then_some(bytes)
}

/// A failure is ignored: it costs only the time to make the entry again.
pub fn write(shelf: Shelf, key: Key, bytes: &[u8]) {
    let (Some(scratch), Some(path)) = (Shelf::Scratch.folder(), shelf.path(key)) else { return };
    let checksum = Key::of(&[key.bytes(), bytes]);
    let _ = tempfile::NamedTempFile::new_in(scratch).and_then(|mut file| {
        file.write_all(bytes)?;
        file.write_all(checksum.bytes())?;
        Ok(file.persist(path)?)
    });
    if let Some(Root::Lasting(root)) = root()
        && checksum.bytes()[0].is_multiple_of(WRITES_PER_TRIM)
    {
        trim(root);
    }
}

/// Deletes the files that were used longest ago, if there are too many.
fn trim(root: &Path) {
    for path in children(&Shelf::Scratch.within(root)) {
        if age(&path).is_some_and(|age| age > ABANDONED_AFTER) {
            let _ = fs::remove_dir_all(&path).or_else(|_| fs::remove_file(&path));
        }
    }
    let mut files = files(root);
    let mut bytes = total_bytes(&files);
    if bytes <= MOST_BYTES {
        return;
    }
    files.sort_by_key(|(_, metadata)| metadata.atime().max(metadata.mtime()));
    for (path, metadata) in files {
        if bytes <= MOST_BYTES / 4 * 3 {
            break;
        }
        let _ = fs::remove_file(path);
        bytes -= metadata.len();
    }
}

pub fn age(path: &Path) -> Option<Duration> {
    Some(path.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default())
}

pub fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn files(root: &Path) -> Vec<(PathBuf, fs::Metadata)> {
    let paths = SHELVES.iter().flat_map(|shelf| children(&shelf.within(root)));
    paths
        .filter_map(|path| path.metadata().ok().filter(fs::Metadata::is_file).map(|found| (path, found)))
        .collect()
}

fn total_bytes(files: &[(PathBuf, fs::Metadata)]) -> u64 {
    files.iter().map(|(_, metadata)| metadata.len()).sum()
}

fn megabytes(bytes: u64) -> f64 {
    bytes as f64 / f64::from(1 << 20)
}

fn configured_root() -> io::Result<&'static Path> {
    let missing = || io::Error::other("there is no home folder for the cache: set FRAZIL_CACHE_DIR");
    environment().cache.as_deref().ok_or_else(missing)
}

pub fn describe() -> io::Result<String> {
    let root = configured_root()?;
    let files = files(root);
    let regions = files.iter().filter(|(path, _)| path.extension().is_some_and(|end| end == "so")).count();
    Ok(format!(
        "Folder:           {}\nCompiled regions: {regions}\nFiles:            {}\nSize:             {:.1} MB of at most {:.0} MB",
        root.display(),
        files.len(),
        megabytes(total_bytes(&files)),
        megabytes(MOST_BYTES),
    ))
}

pub fn clear() -> io::Result<String> {
    let root = configured_root()?;
    let files = files(root);
    for folder in SHELVES.iter().map(|shelf| shelf.within(root)).filter(|folder| folder.is_dir()) {
        fs::remove_dir_all(&folder)
            .map_err(|error| io::Error::other(format!("cannot delete {}: {error}", folder.display())))?;
    }
    Ok(format!(
        "Deleted {} files ({:.1} MB) from {}",
        files.len(),
        megabytes(total_bytes(&files)),
        root.display()
    ))
}
