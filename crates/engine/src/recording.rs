//! Runs code in resume form for a while before it is compiled, so that each unknown type need not cost an exit
//! and a compile.

use std::cell::Cell;
use std::time::{Duration, Instant};

use frazil_abi::{Remark, RemarkKind, Report};
use frazil_flow::{BlockId, Function, FunctionKind, Instr, Op, Point, Reg, RegisterKind};
use frazil_runtime::LiveWorld;
use frazil_sources::cpython::Frame;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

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
    /// The site around it that wants its results.
    asker: Cell<Option<&'static Site>>,
    laps: Cell<u32>,
    deadline: Cell<Option<Instant>>,
}

impl Recording {
    pub fn begin_lap(&self) {
        if let Some(asker) = self.asker.take() {
            asker.heat.end_postponement();
        }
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

pub fn stop_if_complete(site: &Site, py: Python) {
    // A loop that is over cannot be analysed, and every run would record it again.
    let is_nearly_over = || {
        let left = site.gate.tap().filter(|_| site.starts() <= 1).and_then(|tap| tap.items_left(py));
        site.recording.laps.get() > 0 && left.is_some_and(|left| left <= site.recording.laps.get().into())
    };
    match site.want.get() {
        Want::Recording if site.recording.is_complete() || is_nearly_over() => site.set_want(Want::Analysis),
        Want::Witness if site.recording.is_complete() => site.set_want(Want::Nothing),
        _ => {}
    }
}

/// Has the sites inside a region record the operations that have not been seen to run. Says whether there was one
/// that had not been asked before.
pub fn ask_witnesses(py: Python, region: &'static Site, report: &Report, world: &LiveWorld) -> bool {
    let mut has_asked = false;
    let unseen = report.remarks.iter().filter(|remark| remark.kind == RemarkKind::Unseen);
    let with_witnesses = |remark| {
        witnesses_of(remark, region, world).into_iter().flatten().flatten().map(move |site| (remark, site))
    };
    for (remark, site) in unseen.flat_map(with_witnesses) {
        let function = world.function_object(remark.code).filter(|_| site.kind == Kind::Entry);
        if (function.is_some() || site.kind != Kind::Entry)
            && site.want.get() == Want::Nothing
            && !site.recording.was_asked.replace(true)
            && site.root(py).is_some()
        {
            log!("{site}: it will be recorded");
            site.set_want(Want::Witness);
            site.recording.asker.set(Some(region));
            has_asked |= function.is_none_or(|function| site.unit.refresh_function(&function).is_ok());
        }
    }
    has_asked
}

/// The function that has the operation, unless that is the region's own, and the innermost loop around the operation,
/// whose laps come round sooner.
fn witnesses_of(remark: &Remark, region: &Site, world: &LiveWorld) -> Option<[Option<&'static Site>; 2]> {
    let source = world.source(remark.code);
    let (module, flow) = (program::module_at(&source.path)?, &source.function);
    let is_its_unit = |unit: &&Unit| *unit.name == *flow.name && *unit.lines.start() == flow.first_line;
    let unit = match flow.kind {
        FunctionKind::ModuleLoop => module.body(),
        _ => module.units().iter().copied().find(is_its_unit)?,
    };
    let is_own = std::ptr::eq(unit, region.unit);
    let innermost = unit.sites_around(flow.span_at(remark.point).line).last();
    let is_inner_loop = |site: &&Site| {
        if is_own { site.line > region.line } else { matches!(site.kind, Kind::For | Kind::While) }
    };
    Some([unit.entry().filter(|_| !is_own), innermost.filter(is_inner_loop)])
}

/// Takes results from a frame that nothing has watched: many of them are still in its variables.
pub fn record_from_variables(function: &Function, frame: Frame) {
    let mut writes = vec![0; function.registers.len()];
    let mut copies = vec![None; function.registers.len()];
    for instr in function.blocks.iter().flat_map(|block| &block.instrs) {
        instr.written().into_iter().for_each(|reg| writes[reg.index()] += 1);
        if let Op::Copy(source) = instr.op {
            copies[source.index()] = instr.dst;
        }
    }
    // A line is often replaced by its stripped self, which has the same type.
    let is_telling =
        |reg: Reg, value: &Bound<PyAny>| writes[reg.index()] <= 1 || value.is_exact_instance_of::<PyString>();
    let value_of = |reg: Reg| {
        let is_variable = function.register(reg).kind == RegisterKind::Variable;
        is_variable
            .then(|| frame.get_register(function, reg))
            .flatten()
            .filter(|value| is_telling(reg, value))
    };
    let result_of = |instr: &Instr| match &instr.op {
        Op::GetAttr { object, name, called: false } => own_attribute(&value_of(*object)?, name),
        op if frazil_sources::is_recorded(op) => {
            let result = instr.dst?;
            value_of(result).or_else(|| value_of(copies[result.index()]?))
        }
        _ => None,
    };
    for (block, id) in function.blocks.iter().zip((0..).map(BlockId)) {
        for (instr, index) in block.instrs.iter().zip(0..) {
            if let Some(result) = result_of(instr) {
                frazil_sources::look_at_result((function.fingerprint, Point { block: id, index }), &result);
            }
        }
    }
}

/// A generator that is under way has no hook from which to run it in resume code.
pub fn record_if_generator(frame: Frame) {
    if let Some(source) = frazil_sources::source_of(&frame.code())
        && source.function.kind == FunctionKind::Generator
    {
        record_from_variables(&source.function, frame);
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
