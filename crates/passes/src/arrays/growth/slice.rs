//! The part of a loop that decides how many rows it appends, and a copy of that part which runs ahead of it.

use std::collections::{BTreeMap, BTreeSet};

use frazil_ir::{
    Atom, Block, BlockId, Dominators, End, Function, INT, Inst, Op, Type, Value, Yields, primitives as p,
};

use super::control::PostDominators;
use super::{Loop, Obstacle};
use crate::arrays::is;
use crate::arrays::sizes::{Size, Sizes, compute};
use crate::variable::Variable;

/// The copy does not poll, so it stops after this many blocks that loop back.
const MOST_LAPS: i64 = 1 << 22;

/// The loop's blocks with nothing in them but the slice, the header first. A guard in it ends the count.
pub struct Slice(Vec<(BlockId, Vec<Value>, Vec<Step>, Way)>);

enum Step {
    Compute(Inst),
    Add(Size),
}

/// `None` leaves the loop.
enum Way {
    Jump(Option<BlockId>, Vec<Option<Value>>),
    Branch(Value, [BlockId; 2]),
}

struct Slicer<'a> {
    within: &'a Loop<'a>,
    post_dominators: PostDominators,
    dominators: Dominators,
    values: BTreeSet<Value>,
    /// The blocks that have some of the slice, and those whose branch is in it.
    blocks: BTreeSet<BlockId>,
    branches: BTreeSet<BlockId>,
    /// The checks that make the slice's loads and divisions safe.
    checks: Vec<&'a Inst>,
}

fn is_plain(ty: &Type) -> bool {
    ty.all(|atom| *atom == INT || matches!(atom, Atom::Bool | Atom::Float | Atom::NumpyScalar(_)))
}

impl<'a> Slicer<'a> {
    fn need_block(&mut self, block: BlockId) -> Result<(), Obstacle> {
        if !self.blocks.insert(block) {
            return Ok(());
        }
        for id in self.within.blocks() {
            if let End::Branch(condition, yes, no) = self.within.function.block(id).end
                && self.post_dominators.decides(id, [yes, no], block)
            {
                self.branches.insert(id);
                self.need_block(id)?;
                self.need(condition)?;
            }
        }
        Ok(())
    }

    fn need(&mut self, value: Value) -> Result<(), Obstacle> {
        let within = self.within;
        if !within.defines(value) || !self.values.insert(value) {
            return Ok(());
        }
        if !is_plain(within.function.ty(value)) {
            return Err("its final size depends on objects that the loop works on");
        }
        self.need_block(within.homes[value.index()])?;
        let Some(inst) = within.definitions[value.index()] else {
            let mut sources = within.sources(value).filter(|(block, _)| within.body[block.index()]);
            return sources.try_for_each(|(block, source)| self.need_block(block).and(self.need(source)));
        };
        self.admit(inst, within.homes[value.index()])?;
        inst.args.iter().try_for_each(|arg| self.need(*arg))
    }

    fn admit(&mut self, inst: &'a Inst, home: BlockId) -> Result<(), Obstacle> {
        let within = self.within;
        let is_overwritten = |other: &Inst| match (&inst.op, &other.op) {
            (Op::LoadPlace(read), Op::StorePlace(written)) => read == written,
            (Op::LoadField(read), Op::StoreField(written)) => read == written,
            (Op::Primitive(_), Op::Kernel(kernel)) => kernel.target != frazil_ir::Target::Fresh,
            _ => is(other, &[&p::ARRAY_STORE]) && other.args.first() == inst.args.first(),
        };
        match &inst.op {
            Op::Const(_) => Ok(()),
            Op::Widen if inst.guard.is_none() => Ok(()),
            Op::LoadPlace(_) | Op::LoadField(_) | Op::Primitive(_)
                if reads_memory(inst) && within.insts().any(is_overwritten) =>
            {
                Err("its final size depends on what the loop changes")
            }
            Op::LoadPlace(_) | Op::LoadField(_) if inst.guard.is_none() => Ok(()),
            Op::Primitive(primitive) if primitive.has_effect() => {
                Err("its final size depends on a draw or a change")
            }
            Op::Primitive(primitive) => {
                let is_arithmetic = inst.args.iter().all(|arg| is_plain(within.function.ty(*arg)));
                let is_array_read =
                    is(inst, &[&p::ARRAY_LOAD, &p::ARRAY_DATA, &p::ARRAY_LENGTH, &p::ARRAY_STRIDE]);
                let may_trap =
                    ["DIVIDE", "MODULO", "RANGE_LENGTH", "LOAD"].iter().any(|it| primitive.name.contains(it));
                match (is_arithmetic || is_array_read, may_trap) {
                    (false, _) => Err("its final size depends on objects that the loop works on"),
                    (true, true) => self.need_checks_before(inst, home),
                    (true, false) => Ok(()),
                }
            }
            _ => Err("its final size depends on a call, or on work with whole arrays"),
        }
    }

    fn need_checks_before(&mut self, risky: &Inst, home: BlockId) -> Result<(), Obstacle> {
        for id in self.within.blocks() {
            let insts = self.within.function.block(id).insts.iter();
            let earlier = insts.take_while(|inst| !std::ptr::eq(*inst, risky));
            for check in earlier.filter(|inst| protects(inst)) {
                if !self.dominators.dominates(id, home) || self.has_check(check) {
                    continue;
                }
                if !is(check, &[&p::REQUIRE]) {
                    return Err("its final size depends on how an array is laid out");
                }
                self.checks.push(check);
                self.need_block(id)?;
                self.need(check.args[0])?;
            }
        }
        Ok(())
    }

    fn has_check(&self, check: &Inst) -> bool {
        self.checks.iter().any(|other| std::ptr::eq(*other, check))
    }

    fn way_out_of(&self, id: BlockId) -> Way {
        let function = self.within.function;
        match &function.block(id).end {
            &End::Branch(condition, yes, no) if self.branches.contains(&id) => {
                Way::Branch(condition, [yes, no])
            }
            End::Jump(target, args) => Way::Jump(Some(*target), self.needed_of(*target, args)),
            _ => Way::Jump(self.post_dominators.meeting_after(id), Vec::new()),
        }
    }

    fn needed_of(&self, target: BlockId, args: &[Value]) -> Vec<Option<Value>> {
        let params = &self.within.function.block(target).params;
        params.iter().zip(args).map(|(param, arg)| self.values.contains(param).then_some(*arg)).collect()
    }
}

fn reads_memory(inst: &Inst) -> bool {
    matches!(inst.op, Op::LoadPlace(_) | Op::LoadField(_)) || is(inst, &[&p::ARRAY_LOAD])
}

/// Whether it is a check that later instructions may rely on.
fn protects(inst: &Inst) -> bool {
    let has_no_bearing = [&p::NP_CHECK, &p::NP_CHECK_LOOP, &p::REQUIRE_APPENDABLE, &p::REQUIRE_SHORT_RANGE];
    matches!(inst.op, Op::Primitive(primitive) if primitive.result == Yields::Nothing && !primitive.has_effect())
        && !is(inst, &has_no_bearing)
}

impl Slice {
    pub(super) fn of(within: &Loop, sizes: &Sizes, appends: &[Value]) -> Result<Self, Obstacle> {
        if within.insts().any(|inst| matches!(inst.op, Op::Task(..))) {
            return Err("its loop is shared among threads");
        }
        let mut slicer = Slicer {
            within,
            post_dominators: PostDominators::of(within),
            dominators: Dominators::of(within.function),
            values: BTreeSet::new(),
            blocks: BTreeSet::new(),
            branches: BTreeSet::new(),
            checks: Vec::new(),
        };
        let rows_added_by = |append: &Inst| sizes.origin(Size::Axis(append.args[1], 0));
        for append in appends {
            slicer.need_block(within.homes[append.index()])?;
            match rows_added_by(within.definitions[append.index()].expect("it is an append")) {
                Size::Number(rows) => slicer.need(rows)?,
                Size::Axis(array, _) if within.defines(array) => {
                    return Err("the length of what is added is known only once that is made");
                }
                _ => {}
            }
        }
        if slicer.branches.is_empty() {
            return Err("its loop has no end");
        }
        let cut_down = |id: BlockId| {
            let block = within.function.block(id);
            let steps = block.insts.iter().filter_map(|inst| match inst.dst {
                Some(dst) if appends.contains(&dst) => Some(Step::Add(rows_added_by(inst))),
                Some(dst) if slicer.values.contains(&dst) => Some(Step::Compute(inst.clone())),
                _ => slicer.has_check(inst).then(|| Step::Compute(inst.clone())),
            });
            let params = block.params.iter().copied().filter(|param| slicer.values.contains(param));
            (id, params.collect(), steps.collect(), slicer.way_out_of(id))
        };
        Ok(Self(within.blocks().into_iter().map(cut_down).collect()))
    }

    /// Puts the copy at the end of the block that enters the loop. Gives the block that does so now, and the total.
    pub fn hoist(&self, function: &mut Function, entry: BlockId) -> (BlockId, Value) {
        let (header, done) = (self.0[0].0, function.add_block());
        let copies = self.0.iter().map(|(id, ..)| (*id, function.add_block())).collect();
        let mut copier =
            Copier { function, copies, renamed: BTreeMap::new(), done, at: entry, sums: Vec::new() };
        let into_loop = std::mem::take(&mut copier.function.block_mut(entry).end);
        let params = copier.function.block(header).params.iter().zip(into_loop.args());
        let starts = params.filter(|(param, _)| self.0[0].1.contains(param)).map(|(_, arg)| *arg).collect();
        let zero = copier.size(Size::Literal(0));
        copier.function.block_mut(entry).end = End::Jump(copier.copies[&header], starts);
        copier.function.block_mut(done).end = into_loop;
        for (position, (id, params, steps, way)) in self.0.iter().enumerate() {
            let goes_back = |target| self.0[..=position].iter().any(|(earlier, ..)| Some(*earlier) == target);
            copier.at = copier.copies[id];
            let params = params.iter().map(|param| copier.rename(*param)).collect();
            copier.function.block_mut(copier.at).params = params;
            steps.iter().for_each(|step| copier.step(step));
            if matches!(way, Way::Jump(target, _) if goes_back(*target)) {
                copier.count_lap();
            }
            copier.end(way);
        }
        (done, copier.join_sums(entry, zero))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Counter {
    Rows,
    Laps,
}

struct Copier<'a> {
    function: &'a mut Function,
    copies: BTreeMap<BlockId, BlockId>,
    renamed: BTreeMap<Value, Value>,
    done: BlockId,
    at: BlockId,
    /// The blocks that start by adding to a counter. The first operand of each sum has yet to be set.
    sums: Vec<(Counter, BlockId)>,
}

impl Copier<'_> {
    fn rename(&mut self, value: Value) -> Value {
        let copy = self.function.add_value(self.function.ty(value).clone());
        self.renamed.insert(value, copy);
        copy
    }

    fn copy_of(&self, value: Value) -> Value {
        self.renamed.get(&value).copied().unwrap_or(value)
    }

    fn emit(&mut self, op: Op, args: Vec<Value>, ty: Type) -> Value {
        let value = self.function.add_value(ty);
        self.function.block_mut(self.at).insts.push(Inst::new(Some(value), op, args));
        value
    }

    fn size(&mut self, size: Size) -> Value {
        let mut insts = Vec::new();
        let value = compute(size, self.function, &mut insts);
        self.function.block_mut(self.at).insts.append(&mut insts);
        self.copy_of(value)
    }

    fn way_to_done(&mut self) -> BlockId {
        let block = self.function.add_block();
        *self.function.block_mut(block) = Block { end: End::Jump(self.done, Vec::new()), ..Block::default() };
        block
    }

    fn go_on_if(&mut self, condition: Value) {
        let (next, stop) = (self.function.add_block(), self.way_to_done());
        self.function.block_mut(self.at).end = End::Branch(condition, next, stop);
        self.at = next;
    }

    fn add(&mut self, counter: Counter, amount: Size) -> Value {
        let (amount, next) = (self.size(amount), self.function.add_block());
        self.function.block_mut(self.at).end = End::Jump(next, Vec::new());
        self.at = next;
        self.sums.push((counter, next));
        self.emit(Op::Primitive(&p::WRAPPING_ADD), vec![amount, amount], INT.into())
    }

    fn count_lap(&mut self) {
        let operands = vec![self.add(Counter::Laps, Size::Literal(1)), self.size(Size::Literal(MOST_LAPS))];
        let has_time = self.emit(Op::Primitive(&p::LT), operands, Atom::Bool.into());
        self.go_on_if(has_time);
    }

    fn step(&mut self, step: &Step) {
        let inst = match step {
            Step::Add(rows) => {
                self.add(Counter::Rows, *rows);
                return;
            }
            Step::Compute(inst) => inst,
        };
        let args: Vec<Value> = inst.args.iter().map(|arg| self.copy_of(*arg)).collect();
        let Some(dst) = inst.dst.filter(|_| !is(inst, &[&p::REQUIRE])) else { return self.go_on_if(args[0]) };
        let ty = self.function.ty(dst).clone();
        let copy = match inst.op {
            Op::Primitive(primitive) if inst.guard.is_some() => {
                let either = ty.atoms().iter().cloned().chain([Atom::Absent]).collect();
                let tried = self.emit(Op::Try(primitive), args, either);
                let has_result = self.emit(Op::Is(ty.clone()), vec![tried], Atom::Bool.into());
                self.go_on_if(has_result);
                self.emit(Op::Narrow, vec![tried], ty)
            }
            _ => self.emit(inst.op.clone(), args, ty),
        };
        self.renamed.insert(dst, copy);
    }

    fn end(&mut self, way: &Way) {
        let end = match way {
            Way::Jump(target, args) => {
                let args = args.iter().flatten().map(|arg| self.copy_of(*arg)).collect();
                End::Jump(target.map_or(self.done, |target| self.copies[&target]), args)
            }
            Way::Branch(condition, ways) => {
                let [yes, no] =
                    ways.map(|way| self.copies.get(&way).copied().unwrap_or_else(|| self.way_to_done()));
                End::Branch(self.copy_of(*condition), yes, no)
            }
        };
        self.function.block_mut(self.at).end = end;
    }

    /// Gives the count of rows at the end.
    fn join_sums(&mut self, entry: BlockId, zero: Value) -> Value {
        let predecessors = self.function.predecessors();
        self.sums.retain(|(_, block)| !predecessors[block.index()].is_empty());
        let [mut rows, _] = [Counter::Rows, Counter::Laps].map(|counter| {
            let mut variable = Variable::new(INT.into());
            let blocks = || self.sums.iter().filter(|(own, _)| *own == counter).map(|(_, block)| *block);
            let sums = blocks().filter_map(|block| Some((block, self.function.block(block).insts[0].dst?)));
            variable.at_end.extend(sums.chain([(entry, zero)]));
            for block in blocks() {
                let before = variable.on_entry(self.function, &predecessors, block);
                self.function.block_mut(block).insts[0].args[0] = before;
            }
            variable
        });
        rows.on_entry(self.function, &predecessors, self.done)
    }
}
