//! Inserts the reference counting, and as little of it as it can.
//!
//! Arguments are borrowed, and so is `a` in `a = row[i]; total += a.x`: the value that it was loaded
//! from is kept alive instead. That is safe while nothing can overwrite the location that holds it; if
//! something can, the load takes a reference of its own. An owned value is released after its last use,
//! or handed on by it.

use frazil_ir::{BlockId, End, Function, Inst, Op, Program, Value, Yields};

use crate::effects::{Effects, Location, loaded_from};
use crate::liveness::{Live, Liveness};

pub fn run(program: &mut Program) {
    let effects = Effects::of(program);
    for function in &mut program.functions {
        let mut owners = Owners::of(function);
        owners.own_endangered_loads(function, &effects);
        let liveness = Liveness::of(function, &owners.lenders);
        let predecessors = function.predecessors();
        let rewritten: Vec<_> = function
            .reverse_postorder()
            .into_iter()
            .map(|id| (id, owners.rewrite(function, &liveness, id, &predecessors[id.index()])))
            .collect();
        for (id, block) in rewritten {
            *function.block_mut(id) = block;
        }
    }
}

struct Owners {
    is_owned: Vec<bool>,
    lenders: Vec<Vec<Value>>,
}

/// Whether the result is only another arrangement of the operands' references.
fn is_view(function: &Function, inst: &Inst) -> bool {
    match (&inst.op, inst.dst) {
        (Op::Widen, Some(dst)) => !function.ty(inst.args[0]).widening_copies(function.ty(dst)),
        (op, _) => matches!(op, Op::Pack | Op::Narrow),
    }
}

/// The operand that a store takes over.
fn stored_operand(inst: &Inst) -> Option<Value> {
    match &inst.op {
        Op::StoreField(_) | Op::InitField(_) | Op::StorePlace(_) => inst.args.last().copied(),
        Op::Primitive(primitive) => primitive.consumes.map(|index| inst.args[index]),
        _ => None,
    }
}

fn count(op: Op, value: Value) -> Inst {
    Inst::new(None, op, vec![value])
}

impl Owners {
    fn of(function: &Function) -> Self {
        let values = function.values.len();
        let mut owners = Self { is_owned: vec![false; values], lenders: vec![Vec::new(); values] };
        let no_lenders = owners.lenders.clone();
        let liveness = Liveness::of(function, &no_lenders);
        for id in function.reverse_postorder() {
            let block = function.block(id);
            for param in block.params.iter().filter(|_| id != BlockId(0)) {
                owners.is_owned[param.index()] = function.ty(*param).is_counted();
            }
            let mut live = liveness.before_end(id);
            let mut last_uses: Vec<Vec<Value>> = Vec::new();
            for inst in block.insts.iter().rev() {
                last_uses.push(inst.args.iter().copied().filter(|arg| !live.contains(arg)).collect());
                liveness.step_back(&mut live, inst);
            }
            for (inst, last_uses) in block.insts.iter().zip(last_uses.iter().rev()) {
                let Some(dst) = inst.dst.filter(|dst| function.ty(*dst).is_counted()) else { continue };
                let is_owned = match &inst.op {
                    _ if is_view(function, inst) => last_uses.iter().any(|arg| owners.is_owned[arg.index()]),
                    Op::Const(_) | Op::Extract(_) | Op::LoadField(_) | Op::LoadPlace(_) => false,
                    Op::Primitive(primitive) => primitive.result != Yields::Item,
                    _ => true,
                };
                owners.is_owned[dst.index()] = is_owned;
                if !is_owned {
                    owners.lenders[dst.index()].clone_from(&inst.args);
                }
            }
        }
        owners
    }

    fn own_endangered_loads(&mut self, function: &Function, effects: &Effects) {
        let mut sources: Vec<Vec<Location>> = vec![Vec::new(); function.values.len()];
        for inst in function.insts() {
            if let Some((dst, locations)) = inst.dst.zip(loaded_from(function, inst)) {
                sources[dst.index()] = locations;
            }
        }
        let lenders = self.lenders.clone();
        let liveness = Liveness::of(function, &lenders);
        for id in function.reverse_postorder() {
            let mut live = liveness.before_end(id);
            for inst in function.block(id).insts.iter().rev() {
                let overwritten = effects.overwritten_by(function, inst);
                // A store drops the old value last, so only what outlives it is in danger.
                let after = (!overwritten.is_empty() && stored_operand(inst).is_some()).then(|| live.clone());
                liveness.step_back(&mut live, inst);
                for value in after.as_ref().unwrap_or(&live).iter().filter(|_| !overwritten.is_empty()) {
                    let is_lost = |source: &Location| {
                        overwritten.contains(source) || overwritten.contains(&Location::Everything)
                    };
                    if sources[value.index()].iter().any(is_lost) {
                        self.is_owned[value.index()] = true;
                        self.lenders[value.index()].clear();
                    }
                }
            }
        }
    }

    fn owned(&self, live: &Live) -> Vec<Value> {
        live.iter().copied().filter(|value| self.is_owned[value.index()]).collect()
    }

    /// The retains that handing on `consumed` needs, and the releases of whatever else dies.
    fn settle(&self, function: &Function, consumed: &[Value], before: &Live, after: &Live) -> [Vec<Inst>; 2] {
        let mut dying = self.owned(before);
        dying.retain(|value| !after.contains(value));
        let mut retains = Vec::new();
        for value in consumed.iter().filter(|value| function.ty(**value).is_counted()) {
            match dying.iter().position(|other| other == value) {
                Some(position) => _ = dying.remove(position),
                None => retains.push(count(Op::Retain, *value)),
            }
        }
        [retains, dying.into_iter().map(|value| count(Op::Release, value)).collect()]
    }

    /// An exit frees the whole native heap, so only references to CPython's objects need releasing.
    fn cleanup(&self, function: &Function, live: &Live) -> Vec<Value> {
        self.owned(live).into_iter().filter(|value| function.ty(*value).holds_python_reference()).collect()
    }

    fn rewrite(
        &self,
        function: &Function,
        liveness: &Liveness,
        id: BlockId,
        predecessors: &[BlockId],
    ) -> frazil_ir::Block {
        let mut block = function.block(id).clone();
        let mut live = liveness.before_end(id);
        // Built from the end backwards, a group of instructions at a time.
        let mut groups: Vec<Vec<Inst>> = Vec::new();
        match &mut block.end {
            End::Exit(guard) => guard.cleanup = self.cleanup(function, &live),
            end => groups.push(self.settle(function, end.args(), &live, &liveness.after_end(id)).concat()),
        }
        for mut inst in std::mem::take(&mut block.insts).into_iter().rev() {
            let after = live.clone();
            liveness.step_back(&mut live, &inst);
            if let Some(guard) = &mut inst.guard {
                guard.cleanup = self.cleanup(function, &live);
            }
            let owned_result = inst.dst.filter(|dst| self.is_owned[dst.index()]);
            let is_move = owned_result.is_some() && is_view(function, &inst);
            let consumed =
                if is_move { inst.args.clone() } else { stored_operand(&inst).into_iter().collect() };
            let [retains, releases] = self.settle(function, &consumed, &live, &after);
            if inst.op == Op::KeepAlive && !releases.iter().any(|release| release.args == inst.args) {
                inst.guard = None;
            }
            let own_load = owned_result
                .filter(|_| loaded_from(function, &inst).is_some())
                .map(|dst| count(Op::Retain, dst));
            let unused = owned_result.filter(|dst| !after.contains(dst)).map(|dst| count(Op::Release, dst));
            // A view may fail, and a store may drop the last other reference.
            let mut group =
                if is_move { [vec![inst], retains].concat() } else { [retains, vec![inst]].concat() };
            group.extend(own_load.into_iter().chain(releases).chain(unused));
            groups.push(group);
        }
        let mut arriving: Live = block.params.iter().copied().collect();
        if let [source] = predecessors {
            arriving.extend(liveness.after_end(*source));
        }
        groups.push(self.settle(function, &[], &arriving, &live).concat());
        block.insts = groups.into_iter().rev().flatten().collect();
        block
    }
}
