//! Hands a float from the lap that stores it to the next, which loads it, as in `c[i] = r / (b - c[i - 1])`.
//!
//! Each lap waits for the last, and a trip through memory would double the wait. The loop carries the value with
//! its address, and the load compares addresses, so nothing rests on the guess at which loads these are.

use std::hash::BuildHasher;

use frazil_flow::Const;
use frazil_ir::{Atom, BlockId, Dominators, End, Function, INT, Inst, Op, Program, Value, primitives as p};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{is, is_repeatable};
use crate::polls::natural_loops;

/// A block, and a position in it.
type Place = (BlockId, usize);

pub fn run(program: &mut Program) {
    for function in super::with_numpy(program) {
        let (loops, predecessors) = (natural_loops(function), function.predecessors());
        let (dominators, order) = (Dominators::of(function), function.reverse_postorder());
        for (header, body) in &loops {
            let (latches, entries): (Vec<BlockId>, Vec<BlockId>) =
                predecessors[header.index()].iter().partition(|source| body[source.index()]);
            let is_innermost = loops.iter().all(|(other, _)| other == header || !body[other.index()]);
            let (&[entry], &[latch], true) = (&entries[..], &latches[..], is_innermost) else { continue };
            let blocks = order.iter().copied().filter(|id| body[id.index()]).collect();
            let this = Loop { blocks, entry, latch };
            if this.stores_plainly(function, &dominators) {
                this.carry_all(function);
            }
        }
    }
}

struct Loop {
    /// The header first, and each after those that lead to it.
    blocks: Vec<BlockId>,
    entry: BlockId,
    latch: BlockId,
}

impl Loop {
    fn insts<'f>(&self, function: &'f Function) -> impl Iterator<Item = (Place, &'f Inst)> {
        self.blocks.iter().flat_map(|&id| {
            function.block(id).insts.iter().enumerate().map(move |(index, inst)| ((id, index), inst))
        })
    }

    /// Whether only stores that every lap makes can change an element. A new array may lie where an old one did.
    fn stores_plainly(&self, function: &Function, dominators: &Dominators) -> bool {
        self.insts(function).all(|((block, _), inst)| match inst.op {
            Op::Primitive(primitive) => match primitive.name.strip_prefix("ARRAY_") {
                Some("STORE") => dominators.dominates(block, self.latch),
                Some(name) => matches!(name, "LOAD" | "DATA" | "LENGTH" | "STRIDE"),
                None => is_repeatable(inst) && !inst.dst.is_some_and(|dst| function.ty(dst).is_counted()),
            },
            Op::Kernel(_) => false,
            Op::Poll { .. } | Op::StorePlace(_) => true,
            _ => is_repeatable(inst),
        })
    }

    /// Runs two laps on arbitrary numbers, and gives the address of each access in both.
    fn sample_addresses(&self, function: &Function) -> FxHashMap<Place, [u64; 2]> {
        let (definitions, mut addresses) = (function.definitions(), FxHashMap::default());
        let mut known: FxHashMap<Value, u64> = FxHashMap::default();
        let sample = |known: &FxHashMap<Value, u64>, value: &Value| match definitions[value.index()] {
            Some(Inst { op: Op::Const(Const::Int(int)), .. }) => *int as u64,
            _ => known.get(value).copied().unwrap_or_else(|| FxBuildHasher.hash_one(value)),
        };
        for lap in 0..2 {
            for (place, inst) in self.insts(function) {
                let args: Vec<u64> = inst.args.iter().map(|arg| sample(&known, arg)).collect();
                let name = if let Op::Primitive(primitive) = inst.op { primitive.name } else { "" };
                if matches!(name, "ARRAY_LOAD" | "ARRAY_STORE") {
                    addresses.entry(place).or_insert([0; 2])[lap] = args[1].wrapping_add(args[2]);
                }
                let result = match (name, &inst.op) {
                    ("INT_ADD" | "WRAPPING_ADD", _) => args[0].wrapping_add(args[1]),
                    ("INT_SUB" | "WRAPPING_SUB", _) => args[0].wrapping_sub(args[1]),
                    ("INT_MUL" | "WRAPPING_MUL", _) => args[0].wrapping_mul(args[1]),
                    ("INDEX" | "NATURAL_INDEX", _) | (_, Op::Narrow | Op::Widen) => args[0],
                    (_, op) => {
                        FxBuildHasher.hash_one((name.is_empty().then(|| format!("{op:?}")), name, args))
                    }
                };
                known.extend(inst.dst.map(|dst| (dst, result)));
            }
            let next: Vec<u64> =
                function.block(self.latch).end.args().iter().map(|arg| sample(&known, arg)).collect();
            known.extend(function.block(self.blocks[0]).params.iter().copied().zip(next));
        }
        addresses
    }

    fn carry_all(&self, function: &mut Function) {
        while let Some((store, loads)) = self.recurrence(function) {
            self.carry(function, store, &loads);
        }
    }

    /// A store, and the loads of the next lap that read what it has stored.
    fn recurrence(&self, function: &Function) -> Option<(Place, Vec<Place>)> {
        let is_float = |atom: &Atom| matches!(atom, Atom::NumpyScalar(dtype) if dtype.is_float());
        let stores: Vec<_> = (self.insts(function))
            .filter(|(_, inst)| is(inst, &[&p::ARRAY_STORE]) && function.ty(inst.args[3]).all(is_float))
            .collect();
        let addresses = (!stores.is_empty()).then(|| self.sample_addresses(function))?;
        stores.into_iter().rev().find_map(|(place, store)| {
            let [first, second] = addresses[&place];
            let reads_it = |(other, load): &(Place, &Inst)| {
                is(load, &[&p::ARRAY_LOAD])
                    && addresses[other][1] == first
                    && load.dst.is_some_and(|dst| function.ty(dst) == function.ty(store.args[3]))
            };
            let loads: Vec<Place> = self.insts(function).filter(reads_it).map(|(other, _)| other).collect();
            // An element that stays put is the business of fast loops.
            (first != second && !loads.is_empty()).then_some((place, loads))
        })
    }

    fn carry(&self, function: &mut Function, store: Place, loads: &[Place]) {
        let stored = function.block(store.0).insts[store.1].args[3];
        let types = [INT.into(), function.ty(stored).clone()];
        let [last_address, last] = types.clone().map(|ty| function.add_value(ty));
        function.block_mut(self.blocks[0]).params.extend([last_address, last]);

        let [nowhere, nothing] = types.map(|ty| function.add_value(ty));
        function.block_mut(self.entry).insts.extend([
            Inst::new(Some(nowhere), Op::Const(Const::Int(0)), Vec::new()),
            Inst::new(Some(nothing), Op::Primitive(&p::NP_CAST), vec![nowhere]),
        ]);
        pass_on(function, self.entry, [nowhere, nothing]);

        // Where the last lap's value still lies, and then this lap's.
        let mut addresses = vec![last_address];
        for &id in &self.blocks {
            let mut insts = Vec::new();
            for (index, mut inst) in std::mem::take(&mut function.block_mut(id).insts).into_iter().enumerate()
            {
                let mut compute = |primitive, args| {
                    let result = function.add_value(INT.into());
                    insts.push(Inst::new(Some(result), Op::Primitive(primitive), args));
                    result
                };
                if is(&inst, &[&p::ARRAY_STORE]) {
                    let target = compute(&p::WRAPPING_ADD, inst.args[1..3].to_vec());
                    for address in &mut addresses {
                        *address =
                            compute(&p::UNLESS_OVERWRITTEN, vec![*address, last, target, inst.args[3]]);
                    }
                    addresses.extend(((id, index) == store).then_some(target));
                } else if loads.contains(&(id, index)) {
                    inst.op = Op::Primitive(&p::CARRIED_LOAD);
                    inst.args.extend([addresses[0], last]);
                }
                insts.push(inst);
            }
            function.block_mut(id).insts = insts;
        }
        pass_on(function, self.latch, [addresses[1], stored]);
    }
}

fn pass_on(function: &mut Function, block: BlockId, values: [Value; 2]) {
    let End::Jump(_, args) = &mut function.block_mut(block).end else { unreachable!("only jumps merge") };
    args.extend(values);
}
