//! Checks a sum for floating-point errors once, after its loop, as in `for k in range(n): total += a[k] * b[k]`.
//!
//! A total that is not finite stays so. The loop must change nothing and must not poll, so that every exit from it can
//! resume before it.

use frazil_ir::{Atom, BlockId, End, Function, Guard, Inst, Op, Program, StateId, Value, primitives as p};
use rustc_hash::{FxHashMap, FxHashSet};

use super::checks::{carried_operands, may_lower_flags};
use super::{is, is_repeatable};
use crate::polls::natural_loops;

pub fn run(program: &mut Program) {
    let ints_as_floats = program.ints_as_floats;
    for function in super::with_numpy(program) {
        let predecessors = function.predecessors();
        for (header, body) in natural_loops(function) {
            if let Some(sum) = Sum::find(function, &predecessors, header, &body, ints_as_floats) {
                sum.check_afterwards(function);
            }
        }
    }
}

struct Sum {
    blocks: Vec<BlockId>,
    after: BlockId,
    totals: Vec<Value>,
    /// That of one of the checks, resuming before the loop.
    guard: Guard,
}

fn is_check(inst: &Inst) -> bool {
    is(inst, &[&p::NP_CHECK])
}

/// A fast loop lowers the flags when it undoes a batch, so any other guard must be one that then fails in earnest.
fn is_allowed(inst: &Inst) -> bool {
    let of_integers = [&p::INDEX, &p::NATURAL_INDEX, &p::INT_ADD, &p::INT_SUB, &p::INT_MUL];
    is_repeatable(inst)
        && !may_lower_flags(inst)
        && (inst.guard.is_none() || is_check(inst) || is(inst, &of_integers))
}

impl Sum {
    fn find(
        function: &Function,
        predecessors: &[Vec<BlockId>],
        header: BlockId,
        body: &[bool],
        ints_as_floats: bool,
    ) -> Option<Self> {
        let End::Branch(_, _, after) = function.block(header).end else { return None };
        let mut blocks = function.reverse_postorder();
        blocks.retain(|id| body[id.index()]);
        let insts = || blocks.iter().flat_map(|id| &function.block(*id).insts);
        let check = insts().find(|inst| is_check(inst))?.guard.clone()?;
        let goes_on = |(position, id): (usize, &BlockId)| {
            let mut ahead = function.block(*id).end.successors().into_iter();
            ahead.all(|next| next == header || blocks[position + 1..].contains(&next))
        };
        let mut entries = predecessors[header.index()].iter().filter(|source| !body[source.index()]);
        let entry = entries.next().filter(|_| entries.next().is_none() && !body[after.index()])?;
        (insts().all(is_allowed) && blocks.iter().enumerate().skip(1).all(goes_on)).then_some(())?;
        let state = latest_checkpoint(function, predecessors, *entry)?;

        let is_float = |value: &Value| {
            let ty = function.ty(*value);
            let holds_int = ints_as_floats && ty.single().is_none() && ty.could_hold_int_as_float();
            ty.all(|atom| atom.is_double() || holds_int && *atom == frazil_ir::INT)
                || matches!(ty.single(), Some(Atom::NumpyScalar(dtype)) if dtype.is_float())
        };
        let mut totals: Vec<Value> = function.block(header).params.iter().copied().filter(is_float).collect();
        loop {
            let (lasting, known) = (covered_at_start(function, &blocks, &totals)?, totals.len());
            totals.retain(|total| lasting.contains(total));
            if totals.len() == known {
                return Some(Self { blocks, after, totals, guard: Guard { state, ..check } });
            }
        }
    }

    fn check_afterwards(&self, function: &mut Function) {
        for id in &self.blocks {
            let block = function.block_mut(*id);
            block.insts.retain(|inst| !is_check(inst));
            block.guards_mut().for_each(|guard| guard.state = self.guard.state);
        }
        let mut insts = Vec::new();
        for mut total in self.totals.iter().copied() {
            if function.ty(total).single().is_none() {
                let value = function.add_value(Atom::Float.into());
                insts.push(Inst::new(Some(value), Op::Primitive(&p::NUMBER_VALUE), vec![total]));
                total = value;
            }
            let check = Inst::new(None, Op::Primitive(&p::NP_CHECK), vec![total]);
            insts.push(Inst { guard: Some(self.guard.clone()), ..check });
        }
        function.block_mut(self.after).insts.splice(0..0, insts);
    }
}

/// Where an exit at the end of this block could resume.
fn latest_checkpoint(
    function: &Function,
    predecessors: &[Vec<BlockId>],
    mut block: BlockId,
) -> Option<StateId> {
    loop {
        for inst in function.block(block).insts.iter().rev() {
            (is_repeatable(inst) || matches!(inst.op, Op::Poll { .. })).then_some(())?;
            if let Some(guard) = &inst.guard {
                return Some(guard.state);
            }
        }
        let [only] = predecessors[block.index()][..] else { return None };
        block = only;
    }
}

/// The values at the start of a lap that leave a total not finite if they are not. It gives nothing if the lap checks
/// some other value.
fn covered_at_start(function: &Function, blocks: &[BlockId], totals: &[Value]) -> Option<FxHashSet<Value>> {
    let mut at_start: FxHashMap<BlockId, FxHashSet<Value>> = FxHashMap::default();
    at_start.insert(blocks[0], totals.iter().copied().collect());
    for &id in blocks.iter().rev() {
        let block = function.block(id);
        let mut covered = match &block.end {
            End::Jump(target, args) => {
                let (params, later) = (&function.block(*target).params, &at_start[target]);
                let passed = params.iter().zip(args).filter(|(param, _)| later.contains(param));
                let kept = later.iter().filter(|value| !params.contains(value));
                passed.map(|(_, arg)| arg).chain(kept).copied().collect()
            }
            End::Branch(_, lap, _) if id == blocks[0] => at_start[lap].clone(),
            End::Branch(_, yes, no) => &at_start[yes] & &at_start[no],
            _ => return None,
        };
        for inst in block.insts.iter().rev() {
            if is_check(inst) && !covered.contains(&inst.args[0]) {
                return None;
            }
            if inst.dst.is_some_and(|dst| covered.contains(&dst)) {
                covered.extend(carried_operands(inst));
            }
        }
        at_start.insert(id, covered);
    }
    at_start.remove(&blocks[0])
}
