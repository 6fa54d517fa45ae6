//! A compiled region, loaded and ready to enter.

use std::cell::{OnceCell, UnsafeCell};
use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::path::Path;
use std::sync::{Arc, Mutex};

use frazil_abi::{CodeId, LayoutKind, Manifest};
use frazil_flow::Reg;
use frazil_sources::Source;
use frazil_sources::cpython::Frame;
use pyo3::prelude::*;

use pyo3::types::PyDict;

use crate::boundary::{PlainCall, Session, expose_everything};
use crate::callbacks::{CALLBACKS, Callbacks, set_in_native_code};
use crate::cpython::{self, Object};
use crate::memory::{Address, Context};
use crate::parallel::{Jobs, Libraries};
use crate::tables::Tables;
use crate::{Misfit, Run, values};

/// The references that a root loop's iterator may have when it is passed to `LiveWorld::live` or to
/// [`Region::enter`]: that of the loop, and the one that is passed. With more, something else can see it,
/// so it stays in CPython.
pub const ITERATOR_HOLDERS: isize = 2;

/// What generated code exports. An array that it does not need may be null.
#[derive(Clone, Copy)]
pub(crate) struct Exports {
    pub(crate) context: &'static Context,
    pub(crate) places: Address,
    constants: Address,
    /// It takes the inputs, and where to leave a result that it is not to save. It says whether the root returned.
    pub(crate) enter: extern "C" fn(Address, Address) -> bool,
    pub(crate) key_hash: Option<extern "C" fn(u32, Address) -> i64>,
    pub(crate) numpy: Option<&'static crate::numpy::Exported>,
    /// These three are as `tasks.h` has them.
    pub(crate) run_task: Option<extern "C" fn(u32, Address, Address, i64) -> bool>,
    pub(crate) rests: Address,
    pub(crate) stores: Address,
}

impl Exports {
    pub(crate) fn load(path: &Path) -> Result<Self, String> {
        // SAFETY: generated code has no initialisers, and exports these names with these types.
        Ok(unsafe {
            use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
            let library = ManuallyDrop::new(
                Library::open(Some(path), RTLD_NOW | RTLD_LOCAL).map_err(|error| error.to_string())?,
            );
            let array = |name: &[u8]| {
                library
                    .get::<*mut c_void>(name)
                    .map_or(Address::NULL, |symbol| Address::of(symbol.into_raw()))
            };
            values::bind_routines(array);
            let find_context = library
                .get::<extern "C" fn() -> Address>(b"fz_find_context\0")
                .map_err(|error| error.to_string())?;
            Exports {
                context: Context::at(find_context()),
                places: array(b"fz_places\0"),
                constants: array(b"fz_constants\0"),
                enter: *library.get(b"fz_enter\0").map_err(|error| error.to_string())?,
                key_hash: library.get(b"fz_key_hash\0").ok().map(|symbol| *symbol),
                run_task: library.get(b"fz_run_task\0").ok().map(|symbol| *symbol),
                rests: array(b"fz_rests\0"),
                stores: array(b"fz_stores\0"),
                numpy: Some(array(b"fz_numpy_runtime\0"))
                    .filter(|at| !at.is_null())
                    .map(crate::numpy::Exported::install_at),
            }
        })
    }

    pub(crate) fn install(&self, tables: &'static Tables, callbacks: Callbacks) {
        self.context.callbacks.set(Some(callbacks));
        self.context.owner.set(Address::of(tables));
        for (index, constant) in tables.constants.iter().enumerate() {
            self.constants.plus(index * 8).set(Object::of(constant));
        }
    }
}

pub(crate) fn this_thread() -> libc::pthread_t {
    // SAFETY: it has no preconditions.
    unsafe { libc::pthread_self() }
}

/// The source that each code was last bound to.
pub(crate) type BoundSources = Arc<Mutex<Vec<Option<Arc<Source>>>>>;

/// Its library and its tables stay in memory until the process ends, so it can be dropped anywhere.
pub struct Region {
    manifest: Arc<Manifest>,
    exports: Exports,
    /// Only a region with tasks has them.
    libraries: Option<&'static Libraries>,
    sources: BoundSources,
    /// Made on first entry.
    session: UnsafeCell<Option<ManuallyDrop<Box<Session>>>>,
    /// The library's bytes, if threads may be inside it together. Its file may be gone by then.
    image: Option<Arc<[u8]>>,
    /// The same with a copy of the library, for a thread that comes while another is inside.
    twin: OnceCell<Option<Box<Region>>>,
}

// SAFETY: the context and the session are used only by `enter`, with the GIL, and by one call at a time.
unsafe impl Send for Region {}
// SAFETY: as above.
unsafe impl Sync for Region {}

impl Region {
    pub fn load(path: &Path, manifest: Arc<Manifest>) -> Result<Self, String> {
        let has_too_many_fields =
            |kind: &LayoutKind| matches!(kind, LayoutKind::Instance { fields, .. } if fields.len() > 64);
        if manifest.layouts.len() > usize::from(u16::MAX)
            || manifest.layouts.iter().any(|layout| {
                layout.size as usize > Context::LARGEST_OBJECT || has_too_many_fields(&layout.kind)
            })
        {
            return Err("the region's objects are too large for the native heap".into());
        }
        let exports = Exports::load(path)?;
        let has_tables = manifest
            .layouts
            .iter()
            .any(|layout| matches!(layout.kind, LayoutKind::Dict { .. } | LayoutKind::Set { .. }));
        if exports.places.is_null() && !manifest.places.is_empty()
            || exports.constants.is_null() && !manifest.constants.is_empty()
            || exports.key_hash.is_none() && has_tables
        {
            return Err(format!("{} does not export all that its manifest needs", path.display()));
        }
        let sources = Arc::new(Mutex::new(vec![None; manifest.codes.len()]));
        let libraries = exports
            .run_task
            .map(|_| Libraries::new(path, exports))
            .transpose()
            .map_err(|error| error.to_string())?;
        let libraries = libraries.map(|libraries| &*Box::leak(Box::new(libraries)));
        let (session, twin) = Default::default();
        let image = manifest.releases_gil.then(|| std::fs::read(path).ok()).flatten().map(Arc::from);
        Ok(Self { manifest, exports, libraries, sources, session, image, twin })
    }

    /// Its loops do their own tasks.
    fn new_twin(&self) -> Option<Box<Self>> {
        let exports = crate::with_memory_file(self.image.as_ref()?, Exports::load).ok()?;
        (0..self.manifest.tasks.len()).for_each(|task| exports.resting_laps(task).set(i64::MAX));
        let (manifest, sources, image) = (self.manifest.clone(), self.sources.clone(), self.image.clone());
        let (session, twin) = Default::default();
        Some(Box::new(Self { manifest, exports, libraries: None, sources, session, image, twin }))
    }

    pub fn manifest(&self) -> &Arc<Manifest> {
        &self.manifest
    }

    /// The function that a code stood for when the region last met it.
    pub fn source(&self, code: CodeId) -> Option<Arc<Source>> {
        self.sources.lock().ok()?.get(code.index())?.clone()
    }

    /// Runs the region. After a misfit nothing has changed. See [`ITERATOR_HOLDERS`] for a loop's iterator.
    pub fn enter<'py>(
        &self,
        root: &Arc<Source>,
        globals: &Bound<'py, PyDict>,
        inputs: &[(Reg, Option<Bound<'py, PyAny>>)],
    ) -> Result<Run, Misfit> {
        let context = self.exports.context;
        if context.running.replace(1) != 0 {
            let is_shared = self.manifest.releases_gil && context.thread.get() != this_thread();
            return match is_shared.then(|| self.twin.get_or_init(|| self.new_twin())) {
                Some(Some(twin)) => twin.enter(root, globals, inputs),
                _ => Err(Misfit::busy("the region is already running")),
            };
        }
        context.thread.set(this_thread());
        // What this region will reach is not known to the one that has called out.
        expose_everything();
        // SAFETY: `running` has just given this call the only access. A panic leaves it set for good.
        let session = unsafe { &mut *self.session.get() };
        if session.is_none() {
            match self.new_session() {
                Ok(new) => *session = Some(ManuallyDrop::new(new)),
                Err(misfit) => {
                    context.running.set(0);
                    return Err(*misfit);
                }
            }
        }
        let session = session.as_mut().expect("it has just been made");
        if context.owner.get() != Address::of(session.tables) {
            context.power_margin.set(cpython::power_margin());
            context.take_gil.set(Some(crate::gil::take));
            self.exports.install(session.tables, CALLBACKS);
        }
        let mut interpreter = PausedInterpreter::new();
        session.collector_was_on = interpreter.collector_was_on;
        let run = session.run(root, Object::of(globals), inputs);
        let remains = session.clean_up();
        // A call out may have switched the collector on or off.
        interpreter.collector_was_on = session.collector_was_on;
        drop(interpreter);
        context.running.set(0);
        // Finalizers run here, with the heap written back and the region free to be entered again.
        drop(remains);
        run
    }

    /// Gives a quicker way to make calls like the running frame's, which the region has just made, if there is one.
    pub fn plan_plain_call(&'static self, frame: Frame, root: &Arc<Source>) -> Option<PlainCall> {
        let context = self.exports.context;
        if self.manifest.calls_cpython || context.running.get() != 0 {
            return None;
        }
        // SAFETY: the region is not running, and planning runs no Python code.
        let session = unsafe { &mut *self.session.get() }.as_mut()?;
        PlainCall::plan(session, frame, root)
    }

    fn new_session(&self) -> Result<Box<Session>, Box<Misfit>> {
        if !cpython::self_test() {
            return Err(Misfit::because("this interpreter's objects are not laid out as frazil expects"));
        }
        let tables = Tables::new(self.manifest.clone())
            .map_err(|error| Misfit::because(format!("a constant could not be made: {error}")))?;
        let tables = &*Box::leak(Box::new(tables));
        let jobs = self.libraries.map_or_else(Jobs::default, |libraries| Jobs::new(libraries, tables));
        Ok(Box::new(Session::new(tables, self.exports, jobs, self.sources.clone())))
    }
}

/// CPython's collector is off while a region runs, since the finalizers that it calls would see a stale heap.
pub(crate) struct PausedInterpreter {
    collector_was_on: bool,
    was_in_native_code: bool,
}

impl PausedInterpreter {
    pub(crate) fn new() -> Self {
        Self { collector_was_on: cpython::set_collector(false), was_in_native_code: set_in_native_code(true) }
    }
}

impl Drop for PausedInterpreter {
    fn drop(&mut self) {
        cpython::set_collector(self.collector_was_on);
        set_in_native_code(self.was_in_native_code);
    }
}
