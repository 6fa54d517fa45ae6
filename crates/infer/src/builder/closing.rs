//! Generators that yield inside `try` or `with`, and so have work to do if they are dropped unfinished.
//!
//! Native code cannot do that work at the moment of dropping. So it makes such a generator only where the text shows
//! that it will be run to its end, or where nothing native could tell that it was closed late.

use frazil_abi::CodeId;
use frazil_flow::{self as flow, Arg, BlockId, Errors, Op, Reg};
use frazil_ir::{Value, primitives as p};

use super::Builder;

/// What has to run when a suspended generator is dropped.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Closing {
    Nothing,
    /// Only CPython can see the effect, so that may wait for the next call out.
    Files,
    Anything,
}

enum Consumer {
    /// With its index and the register of its iterator.
    Loop(usize, Reg),
    Other,
}

/// The built-ins that take every item of their one argument.
const EXHAUSTING: [&str; 8] = ["list", "tuple", "set", "frozenset", "sorted", "sum", "min", "max"];

fn yields(block: &flow::Block) -> bool {
    block.instrs.iter().any(|instr| matches!(instr.op, Op::Yield(_) | Op::YieldFrom(_)))
}

fn yields_once_at_most(function: &flow::Function) -> bool {
    let mut yielding = (0..).map(BlockId).zip(&function.blocks).filter(|(_, block)| yields(block));
    let is_once = |(id, block): (BlockId, &flow::Block)| {
        !function.loops.iter().any(|it| it.contains(id))
            && !block.instrs.iter().any(|instr| matches!(instr.op, Op::YieldFrom(_)))
    };
    yielding.next().is_none_or(is_once) && yielding.next().is_none()
}

pub(super) fn closing_of(function: &flow::Function) -> Closing {
    let yielding = (0..).map(BlockId).zip(&function.blocks).filter(|(_, block)| yields(block));
    let closing = |handler: &flow::Handler| match handler.catches {
        catches if !catches.meets(Errors::CLOSING) => Closing::Nothing,
        catches if catches == Errors::CLOSING | Errors::SUPPRESSED && function.manages_only_files() => {
            Closing::Files
        }
        _ => Closing::Anything,
    };
    yielding.flat_map(|(id, _)| function.handlers_around(id)).map(closing).max().unwrap_or(Closing::Nothing)
}

impl Builder<'_, '_> {
    pub(super) fn can_make_generator(&self, code: CodeId, function: &flow::Function) -> bool {
        !self.cx.interpreted_generators.contains(&code)
            && (closing_of(function) != Closing::Anything
                || self.is_making_context_manager()
                || self.consumer().is_some())
    }

    /// A `contextlib.contextmanager` is compiled only where a `with` takes it at once. That finishes its generator,
    /// and nothing else ever sees the manager.
    pub(super) fn is_loose_context_manager(&self, module: &str, qualname: &str) -> bool {
        crate::registry::is_manager_helper(module, qualname) && !self.flow.gives_manager(self.point)
    }

    pub(super) fn is_making_context_manager(&self) -> bool {
        (self.cx.module_of(self.code), &*self.flow.qualname)
            == ("contextlib", "_GeneratorContextManagerBase.__init__")
    }

    /// `__enter__` deletes attributes only to let go of them, which storing `None` does too.
    pub(super) fn is_entering_own_manager(&self, manager: Value) -> bool {
        (self.cx.module_of(self.code), &*self.flow.qualname)
            == ("contextlib", "_GeneratorContextManager.__enter__")
            && self.ty(manager).heaps().all(|heap| !self.cx.witnesses.contains_key(&heap))
    }

    /// What takes all the items of the generator that this instruction makes, if it goes straight to such a thing.
    fn consumer(&self) -> Option<Consumer> {
        let built_in = |callee: &Reg| self.builtin_name(self.out.ty(*self.env.get(callee)?).single()?);
        let instr = self.instr()?;
        let use_of_call = match &instr.op {
            Op::Iter(_) => return self.whole_loop_over(instr.dst?),
            // A built-in may make one by way of `__iter__`, and keep it to itself.
            Op::Call { callee, .. } if built_in(callee).is_none() && !self.is_nested => self.only_use()?,
            _ => return None,
        };
        match use_of_call {
            Op::Iter(_) => self.whole_loop_over(self.flow.instr(self.next_point())?.dst?),
            Op::YieldFrom(_) => self.is_run_to_end().then_some(Consumer::Other),
            Op::Call { callee, args } if matches!(args[..], [Arg::Positional(_)]) => {
                EXHAUSTING.contains(&built_in(callee)?.strip_prefix("builtins.")?).then_some(Consumer::Other)
            }
            _ => None,
        }
    }

    /// Whether this function is itself such a generator.
    fn is_run_to_end(&self) -> bool {
        self.generator.is_some() && closing_of(&self.flow) == Closing::Anything
    }

    fn whole_loop_over(&self, iterator: Reg) -> Option<Consumer> {
        let index = self.flow.loops.iter().position(|it| it.iterator == Some(iterator))?;
        let flow::Loop { header, end, on_break: None, on_return: None, .. } = self.flow.loops[index] else {
            return None;
        };
        let may_pause = self.flow.blocks[header.index()..end.index()].iter().any(yields);
        (!may_pause || self.is_run_to_end()).then_some(Consumer::Loop(index, iterator))
    }

    /// The innermost loop over such a generator. An exception that leaves it exits, so that CPython does the closing.
    pub(super) fn closing_loop(&self) -> Option<&flow::Loop> {
        let loops = self.closing_loops.iter().map(|index| &self.flow.loops[*index]);
        loops.filter(|it| it.contains(self.point.block)).max_by_key(|it| it.header)
    }

    /// Has the runtime close a new generator if a `raise` could leave nothing that holds it.
    pub(super) fn watch_for_dropping(&mut self, generator: Value, function: &flow::Function) {
        let may_be_dropped = match (closing_of(function), self.consumer()) {
            (Closing::Nothing, _) => false,
            (Closing::Files, _) => true,
            (_, Some(Consumer::Loop(index, iterator))) => {
                self.closing_loops.push(index);
                let flow::Loop { header, end, .. } = self.flow.loops[index];
                !(header.0..end.0).all(|id| self.flow.live_set(BlockId(id).start()).contains(iterator))
            }
            (_, Some(Consumer::Other)) => self.caught() != Errors::NONE,
            (_, None) => !yields_once_at_most(function),
        };
        if may_be_dropped {
            self.cx.lattice.changed |= !std::mem::replace(&mut self.cx.watches_generators, true);
            self.fill(&p::WATCH_GENERATOR, &[generator]);
        }
    }

    pub(super) fn is_in_generator_with_files(&self) -> bool {
        self.generator.is_some() && closing_of(&self.flow) == Closing::Files
    }

    /// CPython runs it as quickly as resume code would after an exit, and then the consumer stays native.
    pub(super) fn leave_closing_generator_to_cpython(&mut self) {
        if self.generator.is_some() && closing_of(&self.flow) != Closing::Nothing {
            self.cx.lattice.changed |= self.cx.interpreted_generators.insert(self.code);
        }
    }
}
