//! Prints a flow function back as Python that starts at any point.
//!
//! ```python
//! def resume(state):
//!     [n, total, iterator, *inner_frames] = state
//!     pc = 5
//!     while 2 <= pc < 6:
//!         if pc == 2: ...   # block 1, the header
//!         if pc == 4: ...   # block 2
//!         if pc == 5: ...   # block 2 from the starting point on
//!     if pc == 6: ...       # block 3
//! ```
//!
//! `try` statements nest as they did in the source, so CPython itself finds the handlers.

mod blocks;
mod layout;
mod operations;
mod registers;
mod stubs;

use std::sync::Arc;

use frazil_flow::{BlockId, Function, FunctionKind, Node, Op, Point, Reg, RegSet, RegisterKind};
use pyo3::prelude::*;

use crate::assemble::{Listing, PREFIX, local};
use crate::cpython::{Position, local_name};
use crate::helpers::Outcome;
use crate::{Source, hooks};
pub(crate) use operations::{ChildCode, real_child_code};
use registers::Registers;
pub use stubs::Stub;
pub(crate) use stubs::stub;

/// What a root loop's resume code returns when it is back at the header.
pub(crate) const AT_HEADER: u8 = 0;

const PC: &str = "_frazil_pc";
const STATE: &str = "_frazil_state";
const ERROR: &str = "_frazil_error";
/// The function of the next frame in, its state, and the instance that it initialises.
const INNER: [&str; 3] = ["_frazil_inner", "_frazil_inner_state", "_frazil_instance"];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Entry {
    pub point: Point,
    pub start: Start,
    /// A generator that has been started takes any value that is sent to it, so it first runs to a `yield`.
    pub is_started: bool,
    /// Only this loop is printed, and only until the end of the lap.
    pub root_loop: Option<u32>,
}

/// How far the instruction at the entry point has got.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Start {
    Before,
    /// The frames further in give its outcome.
    Pending,
    /// It is a `yield` or a `yield from` that has handed over its item.
    Suspended,
}

impl Start {
    pub fn new(pending: bool) -> Start {
        if pending { Start::Pending } else { Start::Before }
    }
}

pub(crate) struct ResumeCode {
    pub code: Py<PyAny>,
    /// The registers at the front of its state.
    pub inputs: Vec<Reg>,
    /// The registers that a root loop may change.
    pub outputs: Vec<Output>,
}

pub(crate) struct Output {
    pub reg: Reg,
    /// Its index among the locals, which the code leaves in its state.
    pub slot: usize,
    pub may_be_deleted: bool,
}

pub(crate) fn resume_code(py: Python<'_>, source: &Arc<Source>, entry: Entry) -> PyResult<ResumeCode> {
    let function = &source.function;
    let mut inputs = variables(function);
    let live = function.live_set(entry.point);
    inputs.extend(live.iter().filter(|&reg| function.register(reg).kind == RegisterKind::Temporary));

    let mut listing = Listing::new(py, function)?;
    listing.open(format!("def resume({STATE}):"));
    let targets: Vec<_> = inputs.iter().map(|&reg| local(reg)).chain(INNER.map(str::to_owned)).collect();
    listing.line(format!("[{}] = {STATE}; del {STATE}[:]", targets.join(", ")));
    let unbound = listing.helper("unbound")?;
    for variable in variables(function).into_iter().map(local) {
        listing.line(format!("if {variable} is {unbound}: del {variable}"));
    }
    let code = body(listing, source, entry, real_child_code)?;
    let outputs = entry.root_loop.map_or(Ok(vec![]), |index| outputs(function, index, &code))?;
    Ok(ResumeCode { code: code.unbind(), inputs, outputs })
}

/// In the order that CPython releases them when a frame ends.
pub(crate) fn variables(function: &Function) -> Vec<Reg> {
    let mut variables: Vec<_> =
        function.regs().filter(|&reg| function.register(reg).kind != RegisterKind::Temporary).collect();
    variables.sort_by_key(|&reg| {
        reg.0 >= function.params.count() && function.register(reg).kind == RegisterKind::Cell
    });
    variables
}

fn outputs(function: &Function, loop_index: u32, code: &Bound<'_, PyAny>) -> PyResult<Vec<Output>> {
    let locals: Vec<String> = code.getattr("co_varnames")?.extract()?;
    let info = &function.loops[loop_index as usize];
    let instrs =
        || function.blocks[info.header.index()..info.end.index()].iter().flat_map(|block| &block.instrs);
    let output = |reg| {
        let name = local_name(function.register(reg));
        let may_be_deleted = instrs().any(|instr| matches!(instr.op, Op::Delete(deleted) if deleted == reg));
        Some(Output { reg, slot: locals.iter().position(|local| *local == name)?, may_be_deleted })
    };
    Ok(function.assigned_in(loop_index).into_iter().filter_map(output).collect())
}

/// Finishes a listing whose `def` line and prologue have bound the registers that `entry` needs.
pub(crate) fn body<'py>(
    listing: Listing<'py>,
    source: &Arc<Source>,
    entry: Entry,
    child_code: ChildCode,
) -> Outcome<'py> {
    let function = &*source.function;
    let nodes = entry.root_loop.map_or(&function.layout[..], |index| function.loop_body(index));
    let mut printer = Printer {
        listing,
        source,
        function,
        entry,
        child_code,
        registers: Registers::new(function),
        is_reached: vec![false; function.blocks.len()],
        mentioned: function.live_set(entry.point),
        innermost_loop: None,
        hooked_loops: vec![],
    };
    printer.mark_reached();
    printer.prologue(nodes)?;
    printer.listing.open("try:");
    if printer.is_inside(entry.point.block) {
        printer.root(nodes)?;
    } else {
        printer.edge(entry.point.block, &RegSet::new(function), entry.point.block)?;
    }
    printer.listing.close();
    printer.epilogue()?;
    printer.listing.assemble(source)
}

struct Printer<'a, 'py> {
    listing: Listing<'py>,
    source: &'a Arc<Source>,
    function: &'a Function,
    entry: Entry,
    child_code: ChildCode,
    registers: Registers<'a>,
    /// The blocks that can be entered from their start.
    is_reached: Vec<bool>,
    /// The registers that may hold something: those in the text so far, since the last `try`.
    mentioned: RegSet,
    innermost_loop: Option<u32>,
    hooked_loops: Vec<u32>,
}

impl Printer<'_, '_> {
    fn is_inside(&self, block: BlockId) -> bool {
        self.entry.root_loop.is_none_or(|index| self.function.loops[index as usize].contains(block))
    }

    /// Whether a root loop's resume code ends where it would go to this block.
    fn stops_at(&self, block: BlockId) -> bool {
        !self.is_inside(block)
            || self.entry.root_loop.is_some_and(|index| self.function.loops[index as usize].header == block)
    }

    fn mark_reached(&mut self) {
        let mut waiting = vec![self.entry.point.block];
        while let Some(id) = waiting.pop() {
            let block = self.function.block(id);
            for next in block.terminator.successors().into_iter().chain(block.handler) {
                if !self.stops_at(next) && !std::mem::replace(&mut self.is_reached[next.index()], true) {
                    waiting.push(next);
                }
            }
        }
    }

    fn prologue(&mut self, nodes: &[Node]) -> PyResult<()> {
        let (py, function) = (self.listing.py(), self.function);
        let instrs = Node::blocks_of(nodes).flat_map(|block| &function.block(BlockId(block)).instrs);
        operations::declare_globals(&mut self.listing, instrs);
        if function.kind == FunctionKind::Generator && self.entry.root_loop.is_none() {
            let is_midway = self.entry.start != Start::Suspended && self.entry.is_started;
            self.listing.line(if is_midway { "yield" } else { "if 0: yield" });
        }
        for (info, index) in function.loops.iter().zip(0..) {
            if self.is_reached[info.header.index()]
                && let Some(hook) = hooks::loop_hook(py, self.source, index)
            {
                let hook = self.listing.refer(&format!("hook_{index}"), hook.bind(py))?;
                self.listing.line(format!("{PREFIX}hook_{index} = {hook}"));
                self.hooked_loops.push(index);
            }
        }
        self.listing.line(format!("{PC} = {}", label(self.entry.point.block) + 1));
        Ok(())
    }

    /// A traceback keeps the frame alive, but CPython would have emptied its stack of temporaries.
    fn epilogue(&mut self) -> PyResult<()> {
        self.listing.position = Position::Line(self.function.first_line);
        self.listing.open(format!("except {} as {ERROR}:", self.listing.helper("BaseException")?));
        let release = self.registers.release(self.mentioned.iter());
        release.into_iter().for_each(|release| self.listing.line(release));
        if self.entry.root_loop.is_some() {
            self.listing.line(format!("{}[{STATE}]", self.listing.helper("save_locals")?));
        }
        if self.source.is_library {
            self.listing.line(format!("{}[{ERROR}]", self.listing.helper("hide_library")?));
        }
        self.listing.line("raise");
        self.listing.close();
        Ok(())
    }
}

/// The value of `pc` for a block. The odd number after it is for the rest of the entry's block.
fn label(block: BlockId) -> u32 {
    block.0 * 2
}
