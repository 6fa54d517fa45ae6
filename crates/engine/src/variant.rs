//! One compiled form of a root, for one set of types.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use frazil_abi::Manifest;
use frazil_runtime::Region;
use serde::{Deserialize, Serialize};

use crate::cache::Key;
use crate::cache::objects::Object;

/// The part that the cache keeps.
#[derive(Clone, Serialize, Deserialize)]
pub struct Description {
    pub manifest: Arc<Manifest>,
    /// A hash of the root, the C and the manifest.
    pub object: Key,
    /// A hash of the C alone.
    pub code: Key,
    /// How many times exits have had its forerunners compiled again.
    pub generation: u8,
    /// It has a successor, so it is for inputs that the successor does not fit.
    pub superseded: bool,
    /// Guards whose exits have turned out to teach nothing.
    pub settled: BTreeSet<u32>,
}

pub struct Variant {
    pub description: RefCell<Description>,
    pub manifest: Arc<Manifest>,
    pub object: Object,
    pub entered: Cell<bool>,
    pub untried_from_cache: Cell<bool>,
    /// How often each guard has failed.
    pub exits: RefCell<BTreeMap<u32, u32>>,
    /// The shared library, if it was built ahead of time.
    pub shipped: Option<&'static [u8]>,
    built: Cell<bool>,
    region: OnceCell<Result<&'static Region, String>>,
}

impl Variant {
    pub fn new(description: Description, object: Object) -> Self {
        Self {
            manifest: description.manifest.clone(),
            description: RefCell::new(description),
            object,
            entered: Cell::new(false),
            untried_from_cache: Cell::new(false),
            exits: RefCell::default(),
            shipped: None,
            built: Cell::new(false),
            region: OnceCell::new(),
        }
    }

    pub fn is_built(&self) -> bool {
        self.built.get()
    }

    pub fn set_built(&self) {
        self.built.set(true);
    }

    pub fn is_superseded(&self) -> bool {
        self.description.borrow().superseded
    }

    /// Loads it the first time. It is never unloaded, since some thread may be running it.
    pub fn region(&self) -> Result<&'static Region, String> {
        let load_from = |path: &Path| Region::load(path, self.manifest.clone());
        let load = || match self.shipped {
            Some(library) => frazil_runtime::with_memory_file(library, load_from),
            None => load_from(&self.object.library()),
        };
        self.region
            .get_or_init(|| frazil_sources::setting_up(load).map(|region| &*Box::leak(Box::new(region))))
            .clone()
    }
}
