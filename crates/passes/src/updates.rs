//! Spares the second search in `counts[word] += 1` and in `if word in counts: return counts[word]`.
//!
//! A store or a search is told where an earlier search ended. It checks that its own key is there, and searches if
//! not, so nothing has to be proved about what happens in between.

use frazil_ir::{BlockId, Dominators, Function, HeapId, INT, Inst, Op, Program, Value, primitives as p};

/// How many blocks back a search is looked for.
const FURTHEST: usize = 6;
const DEEPEST_EXPRESSION: u32 = 5;

pub fn run(program: &mut Program) {
    let dicts = program.dicts();
    program.functions.iter_mut().for_each(|function| guide(function, &dicts));
}

fn is_store(inst: &Inst) -> bool {
    inst.op == Op::Primitive(&p::DICT_STORE)
}

fn guide(function: &mut Function, dicts: &[HeapId]) {
    let is_dict = |value: Value| function.ty(value).heaps().all(|heap| dicts.contains(&heap));
    let takes_hint =
        |inst: &Inst| is_store(inst) || (inst.op == Op::Primitive(&p::TABLE_FIND) && is_dict(inst.args[0]));
    if !function.insts().any(takes_hint) {
        return;
    }
    let (dominators, definitions) = (Dominators::of(function), function.definitions());
    let mut guided = Vec::new();
    for block in function.reverse_postorder() {
        let insts = &function.block(block).insts;
        for (index, later) in insts.iter().enumerate().filter(|(_, inst)| takes_hint(inst)) {
            let above =
                std::iter::successors(Some(block), |id| Some(dominators.parent(*id)).filter(|_| id.0 != 0));
            let search = above.take(FURTHEST).find_map(|id| {
                let earlier = if id == block { &insts[..index] } else { &function.block(id).insts };
                Some((id, earlier.iter().rfind(|inst| foretells(function, &definitions, inst, later))?.dst?))
            });
            guided.extend(search.map(|search| (block, index, search)));
        }
    }
    let offsets: Vec<Value> = guided.iter().map(|_| function.add_value(INT.into())).collect();
    for (&(block, index, _), offset) in guided.iter().zip(&offsets) {
        let later = &mut function.block_mut(block).insts[index];
        later.op = Op::Primitive(if is_store(later) { &p::DICT_UPDATE } else { &p::DICT_FIND_AGAIN });
        later.args.push(*offset);
    }
    for ((.., (block, entry)), offset) in guided.into_iter().zip(offsets) {
        note_offset(function, block, entry, offset);
    }
}

/// Whether the instruction is a search that most likely ends at the entry that the later one wants.
fn foretells(function: &Function, definitions: &[Option<&Inst>], search: &Inst, later: &Inst) -> bool {
    if ![&p::TABLE_FIND, &p::DICT_FIND_LITERAL].map(Op::Primitive).contains(&search.op) {
        return false;
    }
    // Two searches are more often for different keys than a search and a store are.
    let depth = if is_store(later) { 0 } else { DEEPEST_EXPRESSION };
    let are_alike = |operand: usize| {
        let (a, b) = (search.args[operand], later.args[operand]);
        function.ty(a) == function.ty(b) && are_made_alike(definitions, [a, b], depth, is_store(later))
    };
    // Comparing a key on the heap takes as long as the search, and may run the user's `__eq__`.
    are_alike(0) && are_alike(2) && !function.ty(later.args[2]).holds(&|atom| atom.heap().is_some())
}

/// Operands that lie more than `depth` operations back count as alike if `trusts_the_rest`.
fn are_made_alike(
    definitions: &[Option<&Inst>],
    [a, b]: [Value; 2],
    depth: u32,
    trusts_the_rest: bool,
) -> bool {
    let (Some(first), Some(second)) = (definitions[a.index()], definitions[b.index()]) else { return a == b };
    let have_like_operands = || match depth {
        0 => trusts_the_rest,
        _ => (first.args.iter().zip(&second.args))
            .all(|(a, b)| are_made_alike(definitions, [*a, *b], depth - 1, trusts_the_rest)),
    };
    a == b || (first.op == second.op && have_like_operands())
}

fn note_offset(function: &mut Function, block: BlockId, entry: Value, offset: Value) {
    let insts = &mut function.block_mut(block).insts;
    let search = insts.iter().position(|inst| inst.dst == Some(entry)).expect("the search is in this block");
    let args = vec![insts[search].args[0], entry];
    insts.insert(search + 1, Inst::new(Some(offset), Op::Primitive(&p::DICT_ENTRY_OFFSET), args));
}
