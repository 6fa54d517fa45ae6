//! Sends a jump straight past a test that its arguments decide.
//!
//! After `t = hit(ray)` is inlined, `return None` and `return distance` meet only to be told apart again
//! by `if t is None`. Each gets its own copy of the small block that tests. The same step fuses an inlined
//! generator with the loop that consumes it, since all that lies between them is tests of its state.

use frazil_flow::Const;
use frazil_ir::{Block, BlockId, End, Function, Inst, Op, Value, primitives as p};
use rustc_hash::FxHashMap;

use crate::simplify::{known_test, simplify};
use crate::variable::Variable;

/// The most instructions that are copied for one jump, and the most jumps in one function.
const LARGEST_BLOCK: usize = 10;
const MOST_JUMPS: usize = 120;

/// Says whether it changed anything. The function is simplified before and after.
pub fn thread_jumps(function: &mut Function) -> bool {
    let mut threaded = 0;
    loop {
        // Threading one jump leaves the others decided, and simplifying costs as much as many do.
        let jumps: Vec<_> = find_jumps(function).take(MOST_JUMPS - threaded).collect();
        if jumps.is_empty() {
            return threaded > 0;
        }
        threaded += jumps.len();
        jumps.into_iter().for_each(|(source, taken)| thread(function, source, taken));
        simplify(function);
    }
}

/// Jumps, and the way that the branch at its target goes for each.
fn find_jumps(function: &Function) -> impl Iterator<Item = (BlockId, bool)> {
    let definitions = function.definitions();
    function.blocks.iter().enumerate().filter_map(move |(source, block)| {
        let End::Jump(target, args) = &block.end else { return None };
        let target = function.block(*target);
        let End::Branch(condition, ..) = target.end else { return None };
        let is_costly =
            |inst: &&Inst| !matches!(inst.op, Op::Const(_) | Op::Unit | Op::Pack | Op::Extract(_));
        if target.insts.iter().filter(is_costly).count() > LARGEST_BLOCK {
            return None;
        }
        let given =
            |value: Value| definitions[args[target.params.iter().position(|param| *param == value)?].index()];
        Some((BlockId::new(source), decide(function, target, condition, &given)?))
    })
}

fn decide<'f>(
    function: &Function,
    block: &Block,
    condition: Value,
    given: &impl Fn(Value) -> Option<&'f Inst>,
) -> Option<bool> {
    let Some(inst) = block.insts.iter().find(|inst| inst.dst == Some(condition)) else {
        return if let Op::Const(Const::Bool(known)) = given(condition)?.op { Some(known) } else { None };
    };
    match &inst.op {
        Op::Primitive(primitive) if **primitive == p::NOT => {
            decide(function, block, inst.args[0], given).map(|known| !known)
        }
        Op::Is(accepted) => {
            let widening = given(inst.args[0]).filter(|source| source.op == Op::Widen)?;
            known_test(function.ty(widening.args[0]), function.ty(inst.args[0]), accepted)
        }
        _ => None,
    }
}

fn thread(function: &mut Function, source: BlockId, taken: bool) {
    let End::Jump(original, _) = function.block(source).end else { unreachable!("it was found as a jump") };
    let End::Branch(condition, yes, no) = function.block(original).end else {
        unreachable!("it was found as a branch")
    };
    let (copy, detour, next) = (function.add_block(), function.add_block(), if taken { yes } else { no });

    let mut block = Block { end: End::Jump(next, Vec::new()), ..function.block(original).clone() };
    let defined: Vec<Value> =
        block.params.iter().copied().chain(block.insts.iter().filter_map(|inst| inst.dst)).collect();
    let copies: FxHashMap<Value, Value> =
        defined.iter().map(|value| (*value, function.add_value(function.ty(*value).clone()))).collect();
    block
        .params
        .iter_mut()
        .chain(block.insts.iter_mut().filter_map(|inst| inst.dst.as_mut()))
        .for_each(|value| *value = copies[value]);
    *function.block_mut(copy) = block;
    rename_uses(function, copy, &copies, 0);

    function.block_mut(source).end.for_each_target(|target| *target = copy);
    function.block_mut(detour).end = End::Jump(next, Vec::new());
    function.block_mut(original).end =
        if taken { End::Branch(condition, detour, no) } else { End::Branch(condition, yes, detour) };

    // Later blocks now get each value from the original or from the copy.
    let predecessors = function.predecessors();
    let users: Vec<(BlockId, Vec<Value>)> = function
        .reverse_postorder()
        .into_iter()
        .filter(|id| *id != original && *id != copy)
        .map(|id| {
            let block = function.block(id);
            let operands = block.insts.iter().flat_map(|inst| &inst.args).chain(block.end.args()).copied();
            let saved = block.guards().flat_map(|guard| function.state(guard).uses());
            (id, operands.chain(saved).filter(|value| copies.contains_key(value)).collect())
        })
        .collect();
    let mut renamings: FxHashMap<BlockId, FxHashMap<Value, Value>> = FxHashMap::default();
    let given: Vec<usize> = function.blocks.iter().map(|block| block.end.args().len()).collect();
    for value in defined {
        let mut variable = Variable::new(function.ty(value).clone());
        variable.at_end.extend([(original, value), (copy, copies[&value])]);
        for (id, _) in users.iter().filter(|(_, used)| used.contains(&value)) {
            renamings.entry(*id).or_default().insert(value, variable.on_entry(function, &predecessors, *id));
        }
    }
    for (id, _) in &users {
        if let Some(renaming) = renamings.get(id) {
            rename_uses(function, *id, renaming, given[id.index()]);
        }
    }
}

/// Renames operands in one block, but only the first `end_args` of its end.
fn rename_uses(function: &mut Function, id: BlockId, renaming: &FxHashMap<Value, Value>, end_args: usize) {
    let rename = |value: &mut Value| *value = renaming.get(value).copied().unwrap_or(*value);
    let mut block = std::mem::take(function.block_mut(id));
    block.insts.iter_mut().flat_map(|inst| &mut inst.args).for_each(rename);
    block.end.args_mut().iter_mut().take(end_args).for_each(rename);
    let mut renamed = FxHashMap::default();
    for guard in block.guards_mut() {
        guard.state = *renamed.entry(guard.state).or_insert_with(|| {
            let mut state = function.states[guard.state.index()].clone();
            state.for_each_value(rename);
            function.add_state(state)
        });
    }
    *function.block_mut(id) = block;
}
