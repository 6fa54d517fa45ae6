//! Examples of what each instruction has returned, for inference to take types from.

use std::hash::BuildHasher;
use std::sync::{LazyLock, Mutex};

use frazil_flow::{Op, Point};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyTuple};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::assemble::Listing;
use crate::helpers::{exhausted, none, operator};
use crate::{lock, sketch};

/// A function's fingerprint, and an instruction in it.
type Site = (u64, Point);

/// Resume code keeps a site's first results, and of the later ones that it looks at, those with a new outline.
const FIRST_KEPT: usize = 3;
const MOST_LOOKS: usize = 500;
/// How many of a container's items its outline takes in.
const OUTLINED_ITEMS: usize = 16;
const OUTLINED_DEPTH: u32 = 2;
/// Native code adds results that surprised it. Beyond this many, the oldest goes.
const MOST: usize = 16;

static EXAMPLES: LazyLock<Mutex<FxHashMap<Site, Vec<Py<PyAny>>>>> = LazyLock::new(Mutex::default);

static LOOKS: LazyLock<Mutex<FxHashMap<Site, Looks>>> = LazyLock::new(Mutex::default);

/// What resume code has seen at one site.
#[derive(Default)]
struct Looks {
    count: usize,
    outlines: Vec<u64>,
}

pub fn recorded_results(py: Python<'_>, site: Site) -> Vec<Py<PyAny>> {
    lock(&EXAMPLES).get(&site).into_iter().flatten().map(|example| example.clone_ref(py)).collect()
}

/// Keeps a sketch of `value`, not the value itself.
pub fn record_result(py: Python<'_>, site: Site, value: &Bound<'_, PyAny>) {
    if value.is(exhausted(py)) {
        return;
    }
    let example = sketch::sketch(value).unbind();
    let _dropped_after_unlocking = {
        let mut all = lock(&EXAMPLES);
        let examples = all.entry(site).or_default();
        examples.push(example);
        (examples.len() > MOST).then(|| examples.remove(0))
    };
}

fn has_enough(site: Site) -> bool {
    lock(&LOOKS).get(&site).is_some_and(|looks| looks.count >= MOST_LOOKS)
}

/// Records it if it is one of the first, or has a new outline. Says whether the site has now been looked at enough.
pub fn look_at_result(site: Site, value: &Bound<'_, PyAny>) -> bool {
    let mut all = lock(&LOOKS);
    let (looks, outline) = (all.entry(site).or_default(), outline(value, OUTLINED_DEPTH));
    looks.count += 1;
    let is_kept =
        looks.count <= FIRST_KEPT || (looks.outlines.len() < MOST && !looks.outlines.contains(&outline));
    looks.outlines.extend(is_kept.then_some(outline));
    let is_enough = looks.count >= MOST_LOOKS;
    drop(all);
    if is_kept {
        record_result(value.py(), site, value);
    }
    is_enough
}

/// A hash of a value's class and of the outlines of its parts, `depth` levels down. A list's length and order do not count.
fn outline(value: &Bound<'_, PyAny>, depth: u32) -> u64 {
    let class = FxBuildHasher.hash_one(value.get_type_ptr());
    let Some(depth) = depth.checked_sub(1) else { return class };
    let in_order = |hash: u64, item: Bound<'_, PyAny>| FxBuildHasher.hash_one((hash, outline(&item, depth)));
    let of_values = |dict: &Bound<'_, PyDict>| {
        dict.iter().take(OUTLINED_ITEMS).map(|(_, item)| item).fold(class, in_order)
    };
    if let Ok(tuple) = value.cast_exact::<PyTuple>() {
        tuple.iter().take(OUTLINED_ITEMS).fold(class, in_order)
    } else if let Ok(dict) = value.cast_exact::<PyDict>() {
        of_values(dict)
    } else if let Ok(list) = value.cast_exact::<PyList>() {
        class ^ list.iter().take(OUTLINED_ITEMS).fold(0, |all, item| all | outline(&item, 0))
    } else {
        sketch::attributes_of_instance(value).as_ref().map_or(class, of_values)
    }
}

/// The types of other operations are no secret.
pub fn is_recorded(op: &Op) -> bool {
    matches!(
        op,
        Op::Call { .. }
            | Op::GetAttr { .. }
            | Op::GetItem { .. }
            | Op::Binary { .. }
            | Op::Compare(..)
            | Op::Unary(..)
            | Op::Next(_)
            | Op::Unpack { .. }
            | Op::ContextMethod { .. }
            | Op::Python { .. }
    )
}

/// Adds a line that records `result`, unless its type is known by now.
pub(crate) fn print_recording(listing: &mut Listing<'_>, site: Site, op: &Op, result: &str) -> PyResult<()> {
    if !is_recorded(op) || has_enough(site) {
        return Ok(());
    }
    let name = format!("record_{}_{}", site.1.block.0, site.1.index);
    let (namespace, attribute) = (listing.namespace.clone().unbind(), name.clone());
    let recorder = operator(listing.py(), move |value| {
        let py = value.py();
        if look_at_result(site, value) {
            namespace.setattr(py, attribute.as_str(), py.None())?;
        }
        none(py)
    })?;
    let recorder = listing.refer(&name, &recorder)?;
    listing.line(format!("if {recorder} is not None: {recorder}[{result}]"));
    Ok(())
}
