//! Regions that were built ahead of time, and came in an executable or beside a library's module.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use frazil_abi::Manifest;
use frazil_runtime::HEADERS;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use serde::{Deserialize, Serialize};

use crate::cache::Key;
use crate::cache::objects::Object;
use crate::gil::GilLocal;
use crate::program::{Root, Site, Verdict};
use crate::settings::{self, Options, options};
use crate::variant::{Description, Variant};
use crate::{cli, lifecycle};

/// What goes with a shared library.
#[derive(Serialize, Deserialize)]
pub struct Label {
    pub line: u32,
    pub fingerprint: u64,
    pub loop_index: Option<u32>,
    pub manifest: Arc<Manifest>,
}

struct Shipped {
    path: String,
    label: Label,
    library: &'static [u8],
}

static SHIPPED: GilLocal<RefCell<Vec<Shipped>>> = GilLocal::new(RefCell::new(Vec::new()));

/// Regions can be shared only between engines that agree on this.
#[pyfunction]
pub fn region_format() -> String {
    format!("{} {}", env!("CARGO_PKG_VERSION"), &blake3::hash(HEADERS.as_bytes()).to_hex()[..12])
}

/// Offers the sites of a source file these regions, each a label and a shared library.
#[pyfunction]
pub fn add_shipped(path: &str, regions: Vec<(Bound<PyBytes>, Bound<PyBytes>)>) -> PyResult<()> {
    for (label, library) in regions {
        let label = postcard::from_bytes(label.as_bytes())
            .map_err(|error| PyValueError::new_err(error.to_string()))?;
        SHIPPED.borrow_mut().push(Shipped {
            path: path.into(),
            label,
            library: library.as_bytes().to_vec().leak(),
        });
    }
    Ok(())
}

/// Starts the engine in a built executable.
#[pyfunction]
pub fn start_built(py: Python) -> PyResult<()> {
    let stats =
        settings::variable("FRAZIL_STATS").map(|path| settings::environment().working_folder.join(path));
    let threads = cli::threads_from_environment()?;
    settings::set_options(Options { is_built: true, stats, threads, ..Options::default() });
    lifecycle::start_program(py)
}

/// In a built executable, a site either has code waiting or will never get any.
pub fn wake(site: &Site) {
    if !options().is_built {
        return;
    }
    let is_there =
        |region: &Shipped| *region.path == *site.unit.module.path && region.label.line == site.line;
    if SHIPPED.borrow().iter().any(is_there) {
        site.in_profile.set(true);
    } else {
        site.give_up(Verdict::Remembered("the build has no code for it".into()));
    }
}

pub fn add_variants(site: &Site, root: &Root) {
    let is_its_own = |Shipped { path, label, .. }: &&Shipped| {
        **path == *site.unit.module.path
            && (label.fingerprint, label.loop_index) == (root.source.function.fingerprint, root.loop_index)
    };
    // A profile must see every region compiled.
    if options().profile.is_some() {
        return;
    }
    for Shipped { label, library, .. } in SHIPPED.borrow().iter().filter(is_its_own) {
        let key = Key::of(&[library]);
        let description = Description {
            manifest: label.manifest.clone(),
            object: key,
            code: key,
            generation: 0,
            superseded: false,
            settled: Default::default(),
        };
        let mut variant = Variant::new(description, Object::without_files(key));
        variant.shipped = Some(library);
        variant.set_built();
        site.variants.borrow_mut().push(Rc::new(variant));
    }
}
