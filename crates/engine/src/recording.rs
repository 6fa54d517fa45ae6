//! Runs code in resume form for a while before it is compiled, so that each unknown type need not cost an exit
//! and a compile.

use std::cell::Cell;
use std::time::{Duration, Instant};

use frazil_abi::{Remark, RemarkKind, Report};
use frazil_flow::{BlockId, Function, FunctionKind, Instr, Op, Point, Reg, RegisterKind};
use frazil_runtime::LiveWorld;
use frazil_sources::cpython::Frame;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::diagnostics::log;
use crate::program::{self, Kind, Site, Unit, Want};

const MOST_LAPS: u32 = 1000;
/// The first lap includes the making of resume code, so it has an allowance of its own.
const LONG_FIRST_LAP: Duration = Duration::from_millis(40);
const LATER_LAPS: Duration = Duration::from_millis(36);

/// How far a site has got with its recorded laps or calls. Rare branches and rare types need many.
#[derive(Default)]
pub struct Recording {
    /// No site is asked twice.
    pub was_asked: Cell<bool>,
    laps: Cell<u32>,
    deadline: Cell<Option<Instant>>,
}

impl Recording {
    pub fn begin_lap(&self) {
        let allowance = [LONG_FIRST_LAP, LATER_LAPS].get(self.laps.get() as usize).copied();
        if let Some(allowance) = allowance {
            self.deadline.set(Some(Instant::now() + allowance));
        }
        self.laps.set(self.laps.get() + 1);
    }

    fn is_complete(&self) -> bool {
        self.laps.get() >= MOST_LAPS || self.deadline.get().is_some_and(|deadline| Instant::now() >= deadline)
    }
}

pub fn stop_if_complete(site: &Site) {
    match site.want.get() {
        Want::Recording if site.recording.is_complete() => site.set_want(Want::Analysis),
        Want::Witness if site.recording.is_complete() => site.set_want(Want::Nothing),
        _ => {}
    }
}

/// Has the sites inside a region record the operations that have not been seen to run. Says whether there was one
/// that had not been asked before.
pub fn ask_witnesses(py: Python, region: &Site, report: &Report, world: &LiveWorld) -> bool {
    let mut has_asked = false;
    for remark in report.remarks.iter().filter(|remark| remark.kind == RemarkKind::Unseen) {
        let Some(site) = witness_of(remark, region, world) else { continue };
        let function = world.function_object(remark.code).filter(|_| site.kind == Kind::Entry);
        if (function.is_some() || site.kind != Kind::Entry)
            && site.want.get() == Want::Nothing
            && !site.recording.was_asked.replace(true)
            && site.root(py).is_some()
        {
            log!("{site}: it will be recorded");
            site.set_want(Want::Witness);
            has_asked |= function.is_none_or(|function| site.unit.refresh_function(&function).is_ok());
        }
    }
    has_asked
}

/// The function that has the operation. If that is the region's own, it is the innermost loop around the operation,
/// whose laps come round sooner than the region's.
fn witness_of(remark: &Remark, region: &Site, world: &LiveWorld) -> Option<&'static Site> {
    let source = world.source(remark.code);
    let (module, flow) = (program::module_at(&source.path)?, &source.function);
    let is_its_unit = |unit: &&Unit| *unit.name == *flow.name && *unit.lines.start() == flow.first_line;
    let unit = match flow.kind {
        FunctionKind::ModuleLoop => module.body(),
        _ => module.units().iter().copied().find(is_its_unit)?,
    };
    if !std::ptr::eq(unit, region.unit) {
        return unit.entry();
    }
    unit.sites_around(flow.span_at(remark.point).line).last().filter(|inner| inner.line > region.line)
}

/// Takes results from a frame that nothing has watched: many of them are still in its variables.
pub fn record_from_variables(function: &Function, frame: Frame) {
    let instrs = || function.blocks.iter().flat_map(|block| &block.instrs);
    let is_set_once = |reg: &Reg| instrs().filter(|instr| instr.written() == Some(*reg)).nth(1).is_none();
    let is_variable = |reg: &Reg| function.register(*reg).kind == RegisterKind::Variable;
    let value_of =
        |reg: Reg| frame.get_register(function, Some(reg).filter(is_variable).filter(is_set_once)?);
    let copy_of = |reg: Reg| instrs().find(|instr| matches!(instr.op, Op::Copy(from) if from == reg))?.dst;
    let result_of = |instr: &Instr| match &instr.op {
        Op::GetAttr { object, name, called: false } => own_attribute(&value_of(*object)?, name),
        op if frazil_sources::is_recorded(op) => {
            let result = instr.dst.filter(is_set_once)?;
            value_of(result).or_else(|| value_of(copy_of(result)?))
        }
        _ => None,
    };
    for (block, id) in function.blocks.iter().zip((0..).map(BlockId)) {
        for (instr, index) in block.instrs.iter().zip(0..) {
            let site = (function.fingerprint, Point { block: id, index });
            if let Some(result) = result_of(instr)
                && frazil_sources::recorded_results(result.py(), site).is_empty()
            {
                frazil_sources::record_result(result.py(), site, &result);
            }
        }
    }
}

/// Runs none of the user's code.
fn own_attribute<'py>(object: &Bound<'py, PyAny>, name: &str) -> Option<Bound<'py, PyAny>> {
    // SAFETY: the object is live. The result is a new reference, or null with an error set.
    let dict = unsafe {
        let dict = pyo3::ffi::PyObject_GenericGetDict(object.as_ptr(), std::ptr::null_mut());
        Bound::from_owned_ptr_or_err(object.py(), dict)
    };
    dict.ok()?.cast_exact::<PyDict>().ok()?.get_item(name).ok()?
}
