//! Compiles a site ahead of time, against objects that stand in for those of a running program.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::sync::Arc;

use frazil_abi::{Facts, RemarkKind, Report, Root, SimpleResult, Site, World};
use frazil_flow::RegisterKind;
use frazil_ir::Program;
use frazil_runtime::{HEADERS, LiveWorld, StandIns};
use frazil_sources::Source;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::operations::{self, Handle};
use super::recording::ITERATOR;
use super::shipped::Label;
use crate::compiler;
use crate::diagnostics::{contain, log};
use crate::findings::Findings;

/// Each round types one more operation on each path, so this bounds a chain of unknown results.
const MOST_GUESSING_ROUNDS: usize = 60;

/// See `frazil._shipping.regions.Request`.
#[derive(FromPyObject)]
pub struct Request<'py> {
    code: Bound<'py, PyAny>,
    line: u32,
    column: Option<u32>,
    globals: Bound<'py, PyDict>,
    inputs: Bound<'py, PyDict>,
    one_of: Bound<'py, PyAny>,
    results: Vec<(Handle, Vec<Bound<'py, PyAny>>)>,
    facts: Vec<(Handle, String)>,
    scalars: BTreeMap<String, Vec<String>>,
    options: Vec<String>,
    guesses_objects: bool,
}

/// See `frazil._shipping.regions.Generated`.
type Generated = (String, Vec<u8>, BTreeSet<(String, u32)>, BTreeSet<(String, u32)>);

/// Raises `ValueError` with the reason if the site cannot be compiled.
#[pyfunction]
pub fn precompile(py: Python, request: Request) -> PyResult<Generated> {
    contain(|| generate(py, &request)).flatten().map_err(PyValueError::new_err)
}

fn generate(py: Python, request: &Request) -> Result<Generated, String> {
    let (source, loop_index) = find_root(py, request).ok_or("frazil cannot read its source")?;
    let mut facts = request.facts();
    let mut rounds = 0;
    let (mut program, report, world) = loop {
        let (program, report, world) = specialize(py, request, &source, loop_index, &facts)?;
        rounds += 1;
        if !request.guesses_objects
            || rounds == MOST_GUESSING_ROUNDS
            || !guess_objects(&report, &world, &mut facts)
        {
            break (program, report, world);
        }
    };
    let findings = Findings::new(report, &world);
    for remark in &findings.remarks {
        log!(
            "{}:{}: {:?} at {}: {}",
            source.function.qualname,
            request.line,
            remark.kind,
            remark.at,
            remark.reason
        );
    }
    program.fastmath = request.has_option("fastmath");
    // The machine that runs it may have more cores than this one.
    program.tasks.are_wanted = true;
    frazil_passes::optimize(&mut program);
    let (c, manifest) = frazil_codegen::generate(&program);
    if !manifest.does_native_work {
        return Err("it would do nothing but call CPython".into());
    }
    let label = Label {
        line: request.line,
        fingerprint: source.function.fingerprint,
        loop_index,
        manifest: Arc::new(manifest),
    };
    let interpreted = findings.remarks.iter().filter(|remark| remark.kind != RemarkKind::CheapCallout);
    Ok((
        [HEADERS, &c].concat(),
        postcard::to_stdvec(&label).expect("a manifest is plain data"),
        native_lines(&findings),
        interpreted.map(|remark| (remark.at.source.path.to_string(), remark.at.span().line)).collect(),
    ))
}

fn find_root(py: Python, request: &Request) -> Option<(Arc<Source>, Option<u32>)> {
    let Some(column) = request.column else { return Some((frazil_sources::source_of(&request.code)?, None)) };
    let path: String = request.code.getattr("co_filename").ok()?.extract().ok()?;
    let (source, index) = frazil_sources::loop_at(py, &path, &request.code, request.line, column)?;
    Some((source, Some(index)))
}

fn specialize<'py>(
    py: Python<'py>,
    request: &Request<'py>,
    source: &Arc<Source>,
    loop_index: Option<u32>,
    facts: &Facts,
) -> Result<(Program, Report, LiveWorld<'py>), String> {
    let results =
        request.results.iter().map(|(handle, results)| (operations::site(*handle), results.clone()));
    let stand_ins = StandIns { one_of: request.one_of.clone(), results: results.collect() };
    let mut world = LiveWorld::with_stand_ins(py, stand_ins);
    let function = &source.function;
    let root_loop = loop_index.map(|index| &function.loops[index as usize]);
    let start = root_loop.map_or(frazil_flow::BlockId(0), |root| root.header).start();
    let code = world.code(source, &request.globals);
    let inputs = function.live_at(start).into_iter().map(|reg| {
        let is_iterator = root_loop.is_some_and(|root| root.iterator == Some(reg));
        let register = function.register(reg);
        // At a function's entry, a parameter has yet to be put in its cell.
        let is_cell =
            register.kind == RegisterKind::Cell && (root_loop.is_some() || function.free.contains(&reg));
        let input = |name: &str| request.inputs.get_item(name).ok().flatten();
        let cell = is_cell.then(|| input(&format!("cell {}", register.name))).flatten();
        let value = cell.or_else(|| input(if is_iterator { ITERATOR } else { &register.name }));
        (reg, value.map(|value| world.live(&value)))
    });
    let root = Root { code, loop_index, inputs: inputs.collect() };
    let (program, report) =
        frazil_infer::specialize(&mut world, &root, facts).map_err(|refusal| refusal.reason)?;
    Ok((program, report, world))
}

/// Takes each result of unknown type for an object that stays in CPython. Returns whether there was one.
fn guess_objects(report: &Report, world: &LiveWorld, facts: &mut Facts) -> bool {
    let known = facts.results.len();
    for remark in report.remarks.iter().filter(|remark| remark.kind == RemarkKind::Unseen) {
        let site = Site { fingerprint: world.function(remark.code).fingerprint, point: remark.point };
        facts.results.insert((site, SimpleResult::Object));
    }
    facts.results.len() > known
}

/// The lines of the blocks that native code reaches.
fn native_lines(findings: &Findings) -> BTreeSet<(String, u32)> {
    let mut lines = BTreeSet::new();
    for function in &findings.functions {
        let flow = &function.source.function;
        let blocks = function.reached.iter().map(|&block| &flow.blocks[block as usize]);
        let spans = blocks.flat_map(|block| &block.instrs).map(|instr| instr.span);
        lines.extend(spans.map(|span| (function.source.path.to_string(), span.line)));
    }
    lines
}

impl Request<'_> {
    fn has_option(&self, name: &str) -> bool {
        self.options.iter().any(|option| option == name)
    }

    fn facts(&self) -> Facts {
        let mut facts =
            Facts { large_ints_among_floats: self.has_option("large integers"), ..Facts::default() };
        for (handle, fact) in &self.facts {
            operations::add_fact(&mut facts, operations::site(*handle), fact);
        }
        for (variable, names) in &self.scalars {
            let scalars = operations::scalars().filter(|(name, _)| names.contains(name));
            facts.scalars.insert(variable.as_str().into(), scalars.map(|(_, scalar)| scalar).collect());
        }
        facts
    }
}

/// The C compiler with its flags, bar the instruction set. `None` if there is no compiler.
#[pyfunction]
pub fn compiler_command() -> Option<Vec<OsString>> {
    let compiler = compiler::find()?;
    let flags = compiler.arguments.iter().cloned().chain(compiler::flags()).map(OsString::from);
    Some([compiler.program.clone().into()].into_iter().chain(flags).collect())
}

/// What a name from `classify` leads to, among the modules that have been imported.
#[pyfunction]
pub fn find_builtin<'py>(py: Python<'py>, name: &str) -> Option<Bound<'py, PyAny>> {
    let mut world = LiveWorld::new(py);
    world.builtin(name).map(|symbol| world.symbol_object(symbol))
}

/// Gives the text of a file whose functions may be compiled, but which may not be on the disk.
#[pyfunction]
pub fn register_source(py: Python, path: &str, text: &str) {
    frazil_sources::register_module(py, path, text);
}
