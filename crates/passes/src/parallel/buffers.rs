//! Scratch buffers: lists or arrays of numbers that each lap fills before it reads them.
//!
//! A task has a blank list in place of each, and fails if it reads an item that it has not written. So it never looks
//! at the real one, into which the loop copies what the task has written.

use std::collections::BTreeSet;

use frazil_ir::{
    Atom, BlockId, CONTENTS, End, Function, HeapId, HeapKind, HeapType, Inst, Op, Primitive, Type, Value,
    primitives as p,
};

use super::claims::source;
use super::emit::{branch, compute, emit, emit_checked, int, present, value_of};
use super::footprint::{Origin, Root};
use super::lap::{Lap, Nodes};
use crate::effects::Location;

/// Each task makes a blank of the whole length, and the loop goes through all of it.
const LONGEST: i64 = 1 << 16;

#[derive(Clone)]
pub struct Buffer {
    pub holder: Root,
    pub location: Location,
    /// The loads and stores that go straight to it.
    pub nodes: Nodes,
    item: Type,
}

fn is_load(inst: &Inst) -> bool {
    [Op::Primitive(&p::LIST_GET), Op::Primitive(&p::ARRAY_LOAD)].contains(&inst.op)
}

fn stored(inst: &Inst) -> Option<Value> {
    inst.args
        .last()
        .copied()
        .filter(|_| [Op::Primitive(&p::LIST_SET), Op::Primitive(&p::ARRAY_STORE)].contains(&inst.op))
}

impl Buffer {
    pub fn all_of(lap: &Lap) -> Vec<Self> {
        let stores =
            lap.order.iter().filter_map(|node| lap.inst(*node)).filter(|inst| stored(inst).is_some());
        let holders: BTreeSet<Root> = stores.map(|inst| source(lap, inst.args[0])).collect();
        holders
            .into_iter()
            .filter(|holder| lap.is_fixed(Origin::of(*holder)))
            .filter_map(|holder| Self::of(lap, holder))
            .collect()
    }

    fn of(lap: &Lap, holder: Root) -> Option<Self> {
        let location = match lap.root_type(holder).without(&Atom::Absent).single()? {
            Atom::Array(_) => Location::Elements,
            &Atom::Heap(heap) if !lap.written.contains(&Location::Length(heap)) => Location::Items(heap),
            _ => return None,
        };
        let is_direct =
            |inst: &&Inst| (is_load(inst) || stored(inst).is_some()) && source(lap, inst.args[0]) == holder;
        let accesses: Vec<(BlockId, &Inst)> =
            lap.order.iter().filter_map(|node| Some((*node, lap.inst(*node).filter(is_direct)?))).collect();
        let item = lap.function.ty(stored(accesses.first()?.1)?).clone();
        let has_its_type = |(_, inst): &(BlockId, &Inst)| {
            stored(inst).or(inst.dst).is_some_and(|value| *lap.function.ty(value) == item)
        };
        let is_read_in_work = |(node, inst): &(BlockId, &Inst)| is_load(inst) && lap.nodes[node].is_inner();
        let is_scratch =
            !item.is_counted() && accesses.iter().all(has_its_type) && accesses.iter().any(is_read_in_work);
        is_scratch.then(|| Self {
            holder,
            location,
            nodes: accesses.iter().map(|(node, _)| *node).collect(),
            item,
        })
    }

    fn slot_type(&self) -> Type {
        self.item.atoms().iter().cloned().chain([Atom::Absent]).collect()
    }

    pub fn heap_type(&self) -> HeapType {
        let mut list = HeapType::new(HeapKind::List(None));
        list.fields[CONTENTS].ty = self.slot_type();
        list
    }

    /// The size of an array's items, and the address of its first.
    fn extent(&self, function: &mut Function, block: BlockId, holder: Value) -> Option<[Value; 2]> {
        let Some(&Atom::Array(array)) = function.ty(holder).single() else { return None };
        Some([int(function, block, array.dtype.size()), compute(function, block, &p::ARRAY_DATA, &[holder])])
    }

    /// Has the `members` of a task use a blank list of type `heap`, which it gives. `holder` is the task's parameter.
    pub fn replace_in(
        &self,
        task: &mut Function,
        lap: &Lap,
        members: &Nodes,
        holder: Value,
        heap: HeapId,
    ) -> Value {
        let (entry, list_type) = (BlockId(0), Type::from(Atom::Heap(heap)));
        let check = |task: &mut Function, primitive: &'static Primitive, args: &[Value], ty: Option<Type>| {
            emit_checked(
                task,
                entry,
                lap,
                Op::Primitive(primitive),
                args.to_vec(),
                ty.unwrap_or_else(|| Atom::None.into()),
            )
        };
        let holder = present(task, entry, lap, holder);
        let length = match task.ty(holder).single() {
            Some(&Atom::Array(array)) => {
                check(task, &p::REQUIRE_C_CONTIGUOUS, &[holder], None);
                (0..array.rank).fold(int(task, entry, 1), |count, axis| {
                    let axis = int(task, entry, axis as i64);
                    let length = compute(task, entry, &p::ARRAY_LENGTH, &[holder, axis]);
                    compute(task, entry, &p::WRAPPING_MUL, &[count, length])
                })
            }
            _ => compute(task, entry, &p::LIST_LENGTH, &[holder]),
        };
        let [longest, one] = [LONGEST, 1].map(|value| int(task, entry, value));
        let is_short = compute(task, entry, &p::LT, &[length, longest]);
        check(task, &p::REQUIRE, &[is_short], None);
        let [pattern, blank] =
            [one, length].map(|room| check(task, &p::LIST_NEW, &[room], Some(list_type.clone())));
        let absent = emit(task, entry, Op::Unit, Vec::new(), Atom::Absent.into());
        let absent = emit(task, entry, Op::Widen, vec![absent], self.slot_type());
        emit(task, entry, Op::Primitive(&p::LIST_PUSH), vec![pattern, absent], Atom::None.into());
        check(task, &p::LIST_REPEAT, &[blank, pattern, length], None);

        let extent = self.extent(task, entry, holder);
        for &node in self.nodes.intersection(members) {
            let inst = task.block_mut(node).insts.remove(0);
            let position = extent.map_or(inst.args[1], |[size, data]| {
                let address = compute(task, node, &p::WRAPPING_ADD, &inst.args[1..3]);
                let offset = compute(task, node, &p::WRAPPING_SUB, &[address, data]);
                let position = compute(task, node, &p::INT_FLOOR_DIVIDE_SAFE, &[offset, size]);
                emit_checked(
                    task,
                    node,
                    lap,
                    Op::Primitive(&p::NATURAL_INDEX),
                    vec![position, length],
                    task.ty(length).clone(),
                )
            });
            let replacement = match stored(&inst) {
                Some(value) => {
                    let slot = emit(task, node, Op::Widen, vec![value], self.slot_type());
                    Inst::new(inst.dst, Op::Primitive(&p::LIST_SET), vec![blank, position, slot])
                }
                None => {
                    let slot = emit(
                        task,
                        node,
                        Op::Primitive(&p::LIST_GET),
                        vec![blank, position],
                        self.slot_type(),
                    );
                    Inst { guard: Some(lap.bare_guard()), ..Inst::new(inst.dst, Op::Narrow, vec![slot]) }
                }
            };
            task.block_mut(node).insts.push(replacement);
        }
        blank
    }

    /// Copies what a task has written in `list`, from the end of `start`. Gives the block that comes after that.
    pub fn copy_back(&self, function: &mut Function, lap: &Lap, start: BlockId, list: Value) -> BlockId {
        let holder = value_of(function, start, lap, self.holder);
        let holder =
            emit(function, start, Op::Narrow, vec![holder], function.ty(holder).without(&Atom::Absent));
        let (extent, length) =
            (self.extent(function, start, holder), compute(function, start, &p::LIST_LENGTH, &[list]));
        let [zero, one] = [0, 1].map(|value| int(function, start, value));
        let (header, position) = (function.add_block(), function.add_value(function.ty(zero).clone()));
        function.block_mut(start).end = End::Jump(header, vec![zero]);
        function.block_mut(header).params.push(position);
        let goes_on = compute(function, header, &p::LT, &[position, length]);
        let (body, done) = branch(function, header, goes_on);
        let slot = emit(function, body, Op::Primitive(&p::LIST_GET), vec![list, position], self.slot_type());
        let is_written = emit(function, body, Op::Is(self.item.clone()), vec![slot], Atom::Bool.into());
        let next = compute(function, body, &p::WRAPPING_ADD, &[position, one]);
        let (written, blank) = branch(function, body, is_written);
        let item = emit(function, written, Op::Narrow, vec![slot], self.item.clone());
        let store = match extent {
            Some([size, data]) => {
                let offset = compute(function, written, &p::WRAPPING_MUL, &[position, size]);
                Inst::new(None, Op::Primitive(&p::ARRAY_STORE), vec![holder, data, offset, item])
            }
            None => Inst::new(None, Op::Primitive(&p::LIST_SET), vec![holder, position, item]),
        };
        function.block_mut(written).insts.push(store);
        for latch in [written, blank] {
            function.block_mut(latch).end = End::Jump(header, vec![next]);
        }
        done
    }
}
