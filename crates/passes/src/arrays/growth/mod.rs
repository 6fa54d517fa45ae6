//! Allocates an array that grows in a loop once, at its final size.
//!
//! Each `x = np.append(x, tail)` adds the length of its tail. The [`slice`] of the loop that computes those lengths runs
//! ahead of it, and each append is told how many rows are still to come. That only decides how much memory is set aside,
//! so a count that is wrong costs no result. Where a dependence blocks the slice, the array grows geometrically.

mod control;
mod slice;

use frazil_flow::Name;
use frazil_ir::{BlockId, End, Function, INT, Inst, Note, Op, PlaceId, Program, Value, primitives as p};
use rustc_hash::FxHashSet;

use self::slice::Slice;
use super::is;
use super::sizes::{Size, Sizes, compute};
use crate::polls::natural_loops;
use crate::simplify::simplify;
use crate::variable::Variable;

/// Why the final size cannot be known in advance, as `frazil explain` says it.
type Obstacle = &'static str;

pub fn run(program: &mut Program) {
    if !program.functions.iter().flat_map(Function::insts).any(is_append) {
        return;
    }
    let mut notes = Vec::new();
    for (function, sizes) in super::with_sizes(program) {
        let mut pending: Vec<Value> =
            function.insts().filter(|it| is_append(it)).flat_map(|it| it.dst).collect();
        while let Some(&append) = pending.first() {
            let (appends, text) = match plan(function, &sizes, append) {
                Ok((growth, slice)) => {
                    growth.preallocate(function, &slice);
                    (growth.appends, "preallocated: its final size is computed before the loop".to_owned())
                }
                Err(obstacle) => (vec![append], format!("grows in place, geometrically: {obstacle}")),
            };
            pending.retain(|other| !appends.contains(other));
            notes.extend(notes_at(function, &appends, &text));
        }
        simplify(function);
    }
    program.notes.extend(notes);
}

fn is_append(inst: &Inst) -> bool {
    is(inst, &[&p::ARRAY_APPEND])
}

/// An append cannot fail, so its position is that of the check before it.
fn notes_at(function: &Function, appends: &[Value], text: &str) -> Vec<Note> {
    let made: Vec<&Inst> =
        function.insts().filter(|it| it.dst.is_some_and(|dst| appends.contains(&dst))).collect();
    let checks = function.insts().filter(|inst| {
        is(inst, &[&p::REQUIRE_APPENDABLE]) && made.iter().any(|append| append.args[..2] == inst.args)
    });
    checks.filter_map(|check| Some(Note::at(check.guard.as_ref()?, text.to_owned()))).collect()
}

/// The outermost loop around an append whose slice can be hoisted.
fn plan(function: &Function, sizes: &Sizes, append: Value) -> Result<(Growth, Slice), Obstacle> {
    let (homes, predecessors) = (homes(function), function.predecessors());
    let mut obstacle = "no loop of its own function adds to it lap after lap";
    for (header, body) in natural_loops(function) {
        let mut entries = predecessors[header.index()].iter().filter(|source| !body[source.index()]);
        let (Some(&entry), None, true) =
            (entries.next(), entries.next(), body[homes[append.index()].index()])
        else {
            continue;
        };
        let within = Loop { function, definitions: function.definitions(), homes: &homes, header, body };
        let Some(appends) = within.appends_beside(append) else { continue };
        match Slice::of(&within, sizes, &appends) {
            Ok(slice) => return Ok((Growth { entry, appends }, slice)),
            Err(found) => obstacle = found,
        }
    }
    Err(obstacle)
}

/// The block that defines each value.
fn homes(function: &Function) -> Vec<BlockId> {
    let mut homes = vec![BlockId(0); function.values.len()];
    for (id, block) in (0..).map(BlockId).zip(&function.blocks) {
        for value in block.params.iter().chain(block.insts.iter().flat_map(|inst| &inst.dst)) {
            homes[value.index()] = id;
        }
    }
    homes
}

struct Loop<'a> {
    function: &'a Function,
    definitions: Vec<Option<&'a Inst>>,
    homes: &'a [BlockId],
    header: BlockId,
    body: Vec<bool>,
}

/// Where a growing array is before the loop.
#[derive(PartialEq)]
enum Holder {
    Value(Value),
    Place(PlaceId),
    Field(Value, Name),
}

impl<'a> Loop<'a> {
    fn blocks(&self) -> Vec<BlockId> {
        self.function.reverse_postorder().into_iter().filter(|id| self.body[id.index()]).collect()
    }

    fn insts(&self) -> impl Iterator<Item = &'a Inst> + use<'a> {
        let function = self.function;
        self.blocks().into_iter().flat_map(move |id| &function.block(id).insts)
    }

    fn defines(&self, value: Value) -> bool {
        self.body[self.homes[value.index()].index()]
    }

    /// The blocks that jump to a parameter's block, and what each gives it.
    fn sources(&self, param: Value) -> impl Iterator<Item = (BlockId, Value)> {
        let home = self.homes[param.index()];
        let position = self.function.block(home).params.iter().position(|other| *other == param);
        (0..).map(BlockId).zip(&self.function.blocks).filter_map(move |(id, block)| match &block.end {
            End::Jump(target, args) if *target == home => Some((id, args[position?])),
            _ => None,
        })
    }

    /// All the appends to the same array, provided that the loop never starts it afresh.
    fn appends_beside(&self, append: Value) -> Option<Vec<Value>> {
        let holder = self.holder(append)?;
        let all = self.insts().filter(|inst| is_append(inst)).flat_map(|inst| inst.dst);
        let appends: Vec<Value> = all.filter(|other| self.holder(*other).as_ref() == Some(&holder)).collect();
        let stores = self.insts().filter(|inst| match (&inst.op, &holder) {
            (Op::StorePlace(place), Holder::Place(own)) => place == own,
            (Op::StoreField(name), Holder::Field(_, own)) => name == own,
            _ => false,
        });
        let is_carried = |append: &Value| {
            self.function
                .block(self.header)
                .params
                .iter()
                .any(|param| self.ancestors(*append).contains(param))
        };
        let grows_on = !matches!(holder, Holder::Value(_)) || appends.iter().all(is_carried);
        (grows_on && stores.count() <= appends.len()).then_some(appends)
    }

    /// The array, and the shorter ones that the loop has made it from.
    fn ancestors(&self, array: Value) -> Vec<Value> {
        let (mut found, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), vec![array]);
        while let Some(value) = pending.pop() {
            if !seen.insert(value) {
                continue;
            }
            found.push(value);
            match self.definitions[value.index()] {
                _ if !self.defines(value) => {}
                None => pending.extend(self.sources(value).map(|(_, source)| source)),
                Some(inst) if continues(inst) => pending.push(inst.args[0]),
                Some(_) => {}
            }
        }
        found
    }

    fn holder(&self, array: Value) -> Option<Holder> {
        let is_first = |value: &Value| {
            !self.defines(*value) || self.definitions[value.index()].is_some_and(|inst| !continues(inst))
        };
        let mut holders = self.ancestors(array).into_iter().filter(is_first).map(|value| {
            match self.definitions[value.index()].filter(|_| self.defines(value)) {
                None => Some(Holder::Value(value)),
                Some(Inst { op: Op::LoadPlace(place), .. }) => Some(Holder::Place(*place)),
                Some(Inst { op: Op::LoadField(name), args, .. }) if !self.defines(args[0]) => {
                    Some(Holder::Field(args[0], name.clone()))
                }
                Some(_) => None,
            }
        });
        let first = holders.next()?;
        holders.all(|other| other == first).then_some(first)?
    }
}

/// Whether the result is its first operand, or that made longer.
fn continues(inst: &Inst) -> bool {
    is_append(inst) || matches!(inst.op, Op::Widen | Op::Narrow)
}

struct Growth {
    /// The block that jumps into the loop.
    entry: BlockId,
    appends: Vec<Value>,
}

impl Growth {
    fn preallocate(&self, function: &mut Function, slice: &Slice) {
        let (last, total) = slice.hoist(function, self.entry);
        let (homes, predecessors) = (homes(function), function.predecessors());
        let mut to_come = Variable::new(INT.into());
        to_come.at_end.insert(last, total);
        let mut blocks: Vec<BlockId> = self.appends.iter().map(|append| homes[append.index()]).collect();
        blocks.dedup();
        for &block in &blocks {
            to_come.at_end.insert(block, function.add_value(INT.into()));
        }
        for block in blocks {
            let (mut rows, mut insts) = (to_come.on_entry(function, &predecessors, block), Vec::new());
            let last = self.appends.iter().rfind(|append| homes[append.index()] == block);
            for mut inst in std::mem::take(&mut function.block_mut(block).insts) {
                if inst.dst.is_some_and(|dst| self.appends.contains(&dst)) {
                    let is_last = inst.dst.as_ref() == last;
                    let left = if is_last { to_come.at_end[&block] } else { function.add_value(INT.into()) };
                    let added = compute(Size::Axis(inst.args[1], 0), function, &mut insts);
                    insts.push(Inst::new(Some(left), Op::Primitive(&p::WRAPPING_SUB), vec![rows, added]));
                    (inst.args[3], rows) = (left, left);
                }
                insts.push(inst);
            }
            function.block_mut(block).insts = insts;
        }
    }
}
