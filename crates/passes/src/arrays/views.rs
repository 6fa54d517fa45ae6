//! Reads each array's address, lengths and strides once, where the array is defined, and sees through views.
//!
//! In `grid[i][j]` or `a[1:] - a[:-1]` nothing then uses the view's object, and none is made. A view that is
//! passed on stays, and one that only exits save is made by them.

use frazil_abi::StructKind;
use frazil_ir::{Atom, BlockId, Function, Inst, Op, Program, Recipe, Value, primitives as p};
use rustc_hash::FxHashMap;

use super::is;
use crate::defer::{add_recipe, defer_packing};
use crate::simplify::{simplify, substitute};

pub fn run(program: &mut Program) {
    for function in super::with_numpy(program) {
        simplify(function);
        see_through_views(function);
        leave_views_to_exits(function);
    }
    for (function, sizes) in super::with_sizes(program) {
        sizes.apply(function);
        read_fields_once(function);
    }
}

fn see_through_views(function: &mut Function) {
    let original = function.clone();
    let definitions = original.definitions();
    let view = |value: Value| definitions[value.index()].filter(|inst| is(inst, &[&p::ARRAY_VIEW]));
    let owner = |value: Value| {
        std::iter::successors(Some(value), |value| Some(view(*value)?.args[0])).last().unwrap_or(value)
    };
    let axis = |value: Value| match definitions[value.index()].map(|inst| &inst.op) {
        Some(Op::Const(frazil_flow::Const::Int(axis))) => *axis as usize,
        _ => unreachable!("an axis is a literal"),
    };
    let mut replacements = FxHashMap::default();
    for block in 0..function.blocks.len() {
        for mut inst in std::mem::take(&mut function.blocks[block].insts) {
            let parts = inst.args.first().and_then(|array| view(*array)).map(|view| &view.args);
            match parts {
                _ if matches!(inst.op, Op::Kernel(_)) || is(&inst, &[&p::ARRAY_DOT, &p::ARRAY_ALGEBRA]) => {
                    for arg in &mut inst.args {
                        let Some(view) = view(*arg) else { continue };
                        let parts = [&[owner(*arg)], &view.args[1..]].concat();
                        let fields = parts.iter().map(|part| original.ty(*part).clone());
                        *arg = function.add_value(Atom::structure(StructKind::Tuple, fields).into());
                        function.blocks[block].insts.push(Inst::new(Some(*arg), Op::Pack, parts));
                    }
                }
                Some(parts) if is(&inst, &[&p::ARRAY_DATA]) => {
                    replacements.extend(inst.dst.map(|dst| (dst, parts[1])))
                }
                Some(parts) if is(&inst, &[&p::ARRAY_LENGTH, &p::ARRAY_STRIDE]) => {
                    let tuple = parts[if is(&inst, &[&p::ARRAY_LENGTH]) { 3 } else { 4 }];
                    inst = Inst::new(inst.dst, Op::Extract(axis(inst.args[1])), vec![tuple]);
                }
                Some(_) if is(&inst, &[&p::ARRAY_LOAD, &p::ARRAY_STORE, &p::ARRAY_VIEW]) => {
                    inst.args[0] = owner(inst.args[0])
                }
                _ => {}
            }
            function.blocks[block].insts.push(inst);
        }
    }
    substitute(function, &replacements);
    simplify(function);
}

fn leave_views_to_exits(function: &mut Function) {
    let mut is_used = vec![false; function.values.len()];
    for block in &function.blocks {
        for value in block.insts.iter().flat_map(|inst| &inst.args).chain(block.end.args()) {
            is_used[value.index()] = true;
        }
    }
    let views = function.insts().filter(|inst| is(inst, &[&p::ARRAY_VIEW]));
    let unused: Vec<(Value, Vec<Value>)> = views
        .filter_map(|view| Some((view.dst.filter(|dst| !is_used[dst.index()])?, view.args.clone())))
        .collect();
    for state in &mut function.states {
        for (view, parts) in &unused {
            if state.uses().contains(view) {
                add_recipe(state, *view, Recipe::View(parts.clone()));
            }
        }
    }
    defer_packing(function);
    simplify(function);
}

fn read_fields_once(function: &mut Function) {
    let mut reads: FxHashMap<Value, Vec<Inst>> = FxHashMap::default();
    let mut replacements = FxHashMap::default();
    for block in &mut function.blocks {
        for inst in
            block.insts.extract_if(.., |inst| is(inst, &[&p::ARRAY_DATA, &p::ARRAY_LENGTH, &p::ARRAY_STRIDE]))
        {
            let earlier = reads.entry(inst.args[0]).or_default();
            match earlier.iter().find(|other| (&other.op, &other.args) == (&inst.op, &inst.args)) {
                Some(same) => replacements.extend(inst.dst.zip(same.dst)),
                None => earlier.push(inst),
            }
        }
    }
    for (id, block) in (0..).map(BlockId).zip(&mut function.blocks) {
        let mut rest = std::mem::take(&mut block.insts);
        // The literals that name the axes are at the start of the entry.
        let literals = rest
            .iter()
            .rposition(|inst| id == BlockId(0) && matches!(inst.op, Op::Const(_)))
            .map_or(0, |last| last + 1);
        block.insts.extend(rest.extract_if(..literals, |inst| matches!(inst.op, Op::Const(_))));
        block.insts.extend(block.params.iter().flat_map(|param| reads.remove(param)).flatten());
        for inst in rest {
            let following = inst.dst.and_then(|dst| reads.remove(&dst));
            block.insts.push(inst);
            block.insts.extend(following.into_iter().flatten());
        }
    }
    substitute(function, &replacements);
}
