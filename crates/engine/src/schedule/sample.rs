//! Reads the Python stack into a sample.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use frazil_sources::cpython::Frame;
use pyo3::intern;
use pyo3::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::gil::GilLocal;
use crate::program::{self, Site, Unit};

/// A program that makes code all the time must not have all of it kept alive here.
const MOST_KNOWN_CODES: usize = 2048;
/// The middle of a deeper stack is a recursion, and shows nothing new.
const FRAMES_AT_EACH_END: usize = 100;

pub struct Sample {
    /// Outermost first. A recursion shows each of its lines once.
    pub positions: Vec<Position>,
    /// The thread was in one call of C code for a long time.
    pub in_long_call: bool,
}

impl Sample {
    /// Those that were running, outermost first.
    pub fn sites(&self) -> impl Iterator<Item = &'static Site> {
        self.positions.iter().filter_map(|at| Some(at.code.unit?.sites_around(at.line))).flatten()
    }
}

pub struct Position {
    pub code: Rc<CodeInfo>,
    pub line: u32,
}

pub struct CodeInfo {
    pub path: Arc<str>,
    pub name: String,
    pub first_line: u32,
    /// It is in one of the user's modules.
    pub is_users: bool,
    pub unit: Option<&'static Unit>,
    /// It is the function's own code, rather than resume code for it.
    pub is_own: bool,
    pub is_generator: bool,
    /// How many samples have found it running.
    pub sightings: Cell<u32>,
    /// Keeps its address from being used again.
    _code: Py<PyAny>,
}

static CODES: GilLocal<RefCell<FxHashMap<usize, Rc<CodeInfo>>>> =
    GilLocal::new(RefCell::new(FxHashMap::with_hasher(FxBuildHasher)));

/// Also returns the frame of each position.
pub fn take(py: Python, in_long_call: bool) -> PyResult<(Sample, Vec<Frame>)> {
    let mut frames: Vec<_> = std::iter::successors(Frame::current(py), Frame::back).collect();
    frames.reverse();
    if frames.len() > 2 * FRAMES_AT_EACH_END {
        frames.drain(FRAMES_AT_EACH_END..frames.len() - FRAMES_AT_EACH_END);
    }
    let (mut seen, mut positions, mut kept) = (FxHashSet::default(), Vec::new(), Vec::new());
    for (depth, frame) in frames.iter().enumerate() {
        let (code, line) = (frame.code(), frame.line());
        if seen.insert((code.as_ptr(), line)) || depth + 1 == frames.len() {
            positions.push(Position { code: describe(code, line)?, line });
            kept.push(*frame);
        }
    }
    Ok((Sample { positions, in_long_call }, kept))
}

fn describe(code: Bound<PyAny>, line: u32) -> PyResult<Rc<CodeInfo>> {
    let (py, address) = (code.py(), code.as_ptr() as usize);
    if let Some(known) = CODES.borrow().get(&address) {
        return Ok(known.clone());
    }
    let text = |name| PyResult::Ok(code.getattr(name)?.str()?.to_string_lossy().into_owned());
    let (path, name) = (text(intern!(py, "co_filename"))?, text(intern!(py, "co_name"))?);
    let module = program::module_at(&path).filter(|module| module.is_hooked());
    let unit = module.and_then(|module| module.unit_at(&name, line.max(1)));
    let info = Rc::new(CodeInfo {
        path: path.into(),
        name,
        first_line: code.getattr(intern!(py, "co_firstlineno"))?.extract()?,
        is_users: module.is_some(),
        unit,
        is_own: unit.is_some_and(|unit| unit.owns(&code)),
        is_generator: code.getattr(intern!(py, "co_flags"))?.extract::<i32>()? & pyo3::ffi::CO_GENERATOR != 0,
        sightings: Cell::new(0),
        _code: code.unbind(),
    });
    if CODES.borrow().len() >= MOST_KNOWN_CODES {
        drop(CODES.take());
    }
    CODES.borrow_mut().insert(address, info.clone());
    Ok(info)
}
