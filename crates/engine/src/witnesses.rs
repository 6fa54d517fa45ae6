//! Has the functions inside a region record their results, so that each unknown type need not cost an exit
//! and a compile.

use frazil_abi::{RemarkKind, Report};
use frazil_runtime::LiveWorld;
use pyo3::prelude::*;

use crate::diagnostics::log;
use crate::program::{self, Want};

/// Has the next call of each function with an unseen operation run in resume code. Says whether there was
/// one that had not been asked before.
pub fn ask(py: Python, report: &Report, world: &LiveWorld) -> bool {
    let mut has_asked = false;
    for remark in report.remarks.iter().filter(|remark| remark.kind == RemarkKind::Unseen) {
        let source = world.source(remark.code);
        let Some((module, function)) =
            program::module_at(&source.path).zip(world.function_object(remark.code))
        else {
            continue;
        };
        let is_its_unit = |unit: &&program::Unit| {
            *unit.name == *source.function.name && *unit.lines.start() == source.function.first_line
        };
        let Some(site) = module.units().iter().copied().find(is_its_unit).and_then(program::Unit::entry)
        else {
            continue;
        };
        if site.want.get() == Want::Nothing && !site.heat.recorded.replace(true) && site.root(py).is_some() {
            log!("{site}: its next call will be recorded");
            site.set_want(Want::Witness);
            has_asked |= site.unit.refresh_function(&function).is_ok();
        }
    }
    has_asked
}
