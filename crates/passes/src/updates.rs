//! Spares the second search in `counts[word] += 1` and `counts[word] = counts.get(word, 0) + 1`.
//!
//! A store is told where an earlier search ended. It checks that its own key is there, and searches if not, so
//! nothing has to be proved about what happens in between.

use frazil_ir::{BlockId, Dominators, Function, INT, Inst, Op, Program, Value, primitives as p};

/// How many blocks back a search is looked for.
const FURTHEST: usize = 6;

pub fn run(program: &mut Program) {
    program.functions.iter_mut().for_each(guide_stores);
}

fn guide_stores(function: &mut Function) {
    let is_store = |inst: &Inst| inst.op == Op::Primitive(&p::DICT_STORE);
    if !function.insts().any(is_store) {
        return;
    }
    let (dominators, definitions) = (Dominators::of(function), function.definitions());
    let mut guided = Vec::new();
    for block in function.reverse_postorder() {
        let insts = &function.block(block).insts;
        for (index, store) in insts.iter().enumerate().filter(|(_, inst)| is_store(inst)) {
            let above =
                std::iter::successors(Some(block), |id| Some(dominators.parent(*id)).filter(|_| id.0 != 0));
            let search = above.take(FURTHEST).find_map(|id| {
                let earlier = if id == block { &insts[..index] } else { &function.block(id).insts };
                Some((id, earlier.iter().rfind(|inst| foretells(function, &definitions, inst, store))?.dst?))
            });
            guided.extend(search.map(|search| (block, index, search)));
        }
    }
    let offsets: Vec<Value> = guided.iter().map(|_| function.add_value(INT.into())).collect();
    for (&(block, index, _), offset) in guided.iter().zip(&offsets) {
        let store = &mut function.block_mut(block).insts[index];
        store.op = Op::Primitive(&p::DICT_UPDATE);
        store.args.push(*offset);
    }
    for ((.., (block, entry)), offset) in guided.into_iter().zip(offsets) {
        note_offset(function, block, entry, offset);
    }
}

/// Whether the instruction is a search that most likely ends at the entry that the store wants.
fn foretells(function: &Function, definitions: &[Option<&Inst>], search: &Inst, store: &Inst) -> bool {
    if ![&p::TABLE_FIND, &p::DICT_FIND_LITERAL].map(Op::Primitive).contains(&search.op) {
        return false;
    }
    let made_by = |value: Value| definitions[value.index()].map(|inst| &inst.op);
    let are_alike = |operand: usize| {
        let (a, b) = (search.args[operand], store.args[operand]);
        a == b || (function.ty(a) == function.ty(b) && made_by(a).is_some_and(|op| made_by(b) == Some(op)))
    };
    // Comparing a key on the heap takes as long as the search, and may run the user's `__eq__`.
    are_alike(0) && are_alike(2) && !function.ty(store.args[2]).holds(&|atom| atom.heap().is_some())
}

fn note_offset(function: &mut Function, block: BlockId, entry: Value, offset: Value) {
    let insts = &mut function.block_mut(block).insts;
    let search = insts.iter().position(|inst| inst.dst == Some(entry)).expect("the search is in this block");
    let args = vec![insts[search].args[0], entry];
    insts.insert(search + 1, Inst::new(Some(offset), Op::Primitive(&p::DICT_ENTRY_OFFSET), args));
}
