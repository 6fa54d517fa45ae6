//! The cache's folder: checksummed files, written atomically, within a bounded size.

use std::cell::{Cell, OnceCell};
use std::fs::{self, DirBuilder, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Key;
use crate::diagnostics;
use crate::gil::GilLocal;
use crate::settings::{environment, options};
use crate::tether::Tether;

const MOST_BYTES: u64 = 256 << 20;
/// The size is checked on one write in this many.
const WRITES_PER_TRIM: u8 = 64;
/// Scratch files this old belong to a process that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);
const CHECKSUM_BYTES: usize = 16;
const WRITABLE_BY_GROUP: u32 = 0o020;
const WRITABLE_BY_ALL: u32 = 0o002;
const STICKY: u32 = 0o1000;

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
    /// Stands in for a cache that cannot be used, because compiled code must be put somewhere.
    /// A script deletes it.
    Temporary(PathBuf, Tether),
}

impl Root {
    fn path(&self) -> &Path {
        match self {
            Root::Lasting(path) => path,
            Root::Temporary(path, _) => path,
        }
    }
}

static ROOT: GilLocal<OnceCell<Option<Root>>> = GilLocal::new(OnceCell::new());

fn root() -> Option<&'static Root> {
    ROOT.get_or_init(|| {
        if options().is_built {
            return None;
        }
        // A profile must see every region compiled, and its code is of no use to another process.
        let lasting = environment().cache.as_deref().filter(|_| options().profile.is_none());
        if let Some(path) = lasting.filter(|path| prepare(path)) {
            let Some(shared) = shared_folder(path) else { return Some(Root::Lasting(path)) };
            diagnostics::tell(format_args!(
                "the cache is not used, since another user could change {}: \
                 set FRAZIL_CACHE_DIR to a folder of your own",
                shared.display()
            ));
        }
        let folder = tempfile::Builder::new().permissions(Permissions::from_mode(0o700)).tempdir();
        let folder = folder.ok().filter(|folder| prepare(folder.path()))?;
        let remover = Tether::start(r#"read _ <&3; rm -rf "$1""#, |shell| shell.arg(folder.path())).ok()?;
        Some(Root::Temporary(folder.keep(), remover))
    })
    .as_ref()
}

fn prepare(root: &Path) -> bool {
    SHELVES.iter().map(|shelf| shelf.within(root)).all(|folder| {
        is_writable(&folder)
            || (DirBuilder::new().recursive(true).mode(0o700).create(&folder).is_ok() && is_writable(&folder))
    })
}

/// The first folder through which another user could get code loaded into this process.
fn shared_folder(root: &Path) -> Option<PathBuf> {
    // SAFETY: `geteuid` has no preconditions.
    let user = unsafe { libc::geteuid() };
    // Whoever can write in the root can swap a shelf after it has been checked.
    let guards_shelves = |folder: fs::Metadata| {
        [user, 0].contains(&folder.uid()) && folder.mode() & (WRITABLE_BY_ALL | STICKY) != WRITABLE_BY_ALL
    };
    if !root.metadata().is_ok_and(guards_shelves) {
        return Some(root.to_owned());
    }
    let is_private = |folder: fs::Metadata| {
        folder.uid() == user && folder.mode() & (WRITABLE_BY_GROUP | WRITABLE_BY_ALL) == 0
    };
    SHELVES
        .iter()
        .map(|shelf| shelf.within(root))
        .find(|shelf| !shelf.symlink_metadata().is_ok_and(is_private))
}

fn is_writable(folder: &Path) -> bool {
    // The final dot makes a plain file of that name fail.
    let Ok(path) = std::ffi::CString::new(folder.join(".").into_os_string().into_encoded_bytes()) else {
        return false;
    };
    // SAFETY: the string ends in a null byte.
    unsafe { libc::access(path.as_ptr(), libc::W_OK) == 0 }
}

pub fn remove_temporary_folder() {
    if let Some(Some(Root::Temporary(_, remover))) = ROOT.get() {
        remover.cut();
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
        && (checksum.bytes()[0].is_multiple_of(WRITES_PER_TRIM) || is_first_root(shelf))
    {
        trim(root);
    }
}

/// A run that compiles anything checks the size once, since libraries are what fills the cache.
fn is_first_root(shelf: Shelf) -> bool {
    static HAS_WRITTEN: GilLocal<Cell<bool>> = GilLocal::new(Cell::new(false));
    matches!(shelf, Shelf::Roots) && !HAS_WRITTEN.replace(true)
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
