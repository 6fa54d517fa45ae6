//! Runs code in resume form for a while before it is compiled, so that each unknown type need not cost an exit
//! and a compile.

use std::cell::Cell;
use std::time::{Duration, Instant};

use frazil_abi::{Remark, RemarkKind, Report};
use frazil_flow::FunctionKind;
use frazil_runtime::LiveWorld;
use pyo3::prelude::*;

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
