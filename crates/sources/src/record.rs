//! Examples of what each instruction has returned, for inference to take types from.

use std::sync::{LazyLock, Mutex};

use frazil_flow::{Op, Point};
use pyo3::prelude::*;
use rustc_hash::FxHashMap;

use crate::assemble::Listing;
use crate::helpers::{exhausted, none, operator};
use crate::{lock, sketch};

/// A function's fingerprint, and an instruction in it.
type Site = (u64, Point);

/// Resume code stops recording a site once it has this many examples.
const ENOUGH: usize = 3;
/// Native code adds results that surprised it. Beyond this many, the oldest goes.
const MOST: usize = 16;

static EXAMPLES: LazyLock<Mutex<FxHashMap<Site, Vec<Py<PyAny>>>>> = LazyLock::new(Mutex::default);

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
    lock(&EXAMPLES).get(&site).is_some_and(|examples| examples.len() >= ENOUGH)
}

/// Adds a line that records `result`, unless the operation's type is no secret or is known by now.
pub(crate) fn print_recording(listing: &mut Listing<'_>, site: Site, op: &Op, result: &str) -> PyResult<()> {
    let is_recorded = matches!(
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
    );
    if !is_recorded || has_enough(site) {
        return Ok(());
    }
    let name = format!("record_{}_{}", site.1.block.0, site.1.index);
    let (namespace, attribute) = (listing.namespace.clone().unbind(), name.clone());
    let recorder = operator(listing.py(), move |value| {
        let py = value.py();
        if !has_enough(site) {
            record_result(py, site, value);
        }
        if has_enough(site) {
            namespace.setattr(py, attribute.as_str(), py.None())?;
        }
        none(py)
    })?;
    let recorder = listing.refer(&name, &recorder)?;
    listing.line(format!("if {recorder} is not None: {recorder}[{result}]"));
    Ok(())
}
