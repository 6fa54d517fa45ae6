//! Cleans up after the builder and the inliner: folds `Extract(Pack(a, b))` and tests of known types,
//! splits struct parameters into their fields, joins straight-line blocks and drops dead code.

use frazil_flow::Const;
use frazil_ir::{
    Atom, Block, BlockId, End, Function, Inst, Op, Program, StateId, Type, Value, primitives as p,
};
use rustc_hash::FxHashMap;

pub fn run(program: &mut Program) {
    program.functions.iter_mut().for_each(simplify);
}

pub fn simplify(function: &mut Function) {
    loop {
        drop_unreachable(function);
        share_constants(function);
        let changed = split_struct_params(function) | fold(function);
        drop_unreachable(function);
        if !(drop_redundant_params(function) | changed) {
            break;
        }
    }
    join_blocks(function);
    drop_unreachable(function);
    drop_dead_code(function);
}

/// Replaces each use of a key by its value, following chains.
pub fn substitute(function: &mut Function, replacements: &FxHashMap<Value, Value>) {
    function.for_each_use(|value| *value = resolve(replacements, *value));
}

/// The same, and drops the instructions that gave the keys.
pub fn replace_results(function: &mut Function, replacements: &FxHashMap<Value, Value>) {
    for block in &mut function.blocks {
        block.insts.retain(|inst| !inst.dst.is_some_and(|dst| replacements.contains_key(&dst)));
    }
    substitute(function, replacements);
}

fn resolve(replacements: &FxHashMap<Value, Value>, mut value: Value) -> Value {
    while let Some(next) = replacements.get(&value) {
        value = *next;
    }
    value
}

/// Also puts the blocks in reverse postorder, and drops unused exit states.
fn drop_unreachable(function: &mut Function) {
    let order = function.reverse_postorder();
    let mut positions = vec![BlockId(0); function.blocks.len()];
    for (position, id) in order.iter().enumerate() {
        positions[id.index()] = BlockId::new(position);
    }
    let mut blocks: Vec<Block> = order.iter().map(|id| std::mem::take(function.block_mut(*id))).collect();
    let mut old_states = std::mem::take(&mut function.states);
    let mut states: Vec<Option<StateId>> = vec![None; old_states.len()];
    for block in &mut blocks {
        block.end.for_each_target(|target| *target = positions[target.index()]);
        for guard in block.guards_mut() {
            let old = guard.state.index();
            guard.state =
                *states[old].get_or_insert_with(|| function.add_state(std::mem::take(&mut old_states[old])));
        }
    }
    function.blocks = blocks;
}

/// Moves constants to the entry, one of each, so that paths which bring equal ones need no parameter.
fn share_constants(function: &mut Function) {
    let mut shared: FxHashMap<(Option<Const>, Vec<Value>, Type), Value> = FxHashMap::default();
    let (mut replacements, mut units, mut hoisted) = (FxHashMap::default(), Vec::new(), Vec::new());
    for block in &mut function.blocks {
        block.insts.retain_mut(|inst| {
            let Some(dst) = inst.dst else { return true };
            let literal = match &inst.op {
                Op::Const(literal) => Some(literal.clone()),
                Op::Unit => None,
                Op::Widen if units.contains(&resolve(&replacements, inst.args[0])) => None,
                _ => return true,
            };
            inst.args.iter_mut().for_each(|arg| *arg = resolve(&replacements, *arg));
            let first = *shared
                .entry((literal, inst.args.clone(), function.values[dst.index()].clone()))
                .or_insert(dst);
            if first == dst {
                units.extend((inst.op == Op::Unit).then_some(dst));
                hoisted.push(inst.clone());
            } else {
                replacements.insert(dst, first);
            }
            false
        });
    }
    function.blocks[0].insts.splice(0..0, hoisted);
    substitute(function, &replacements);
}

/// A loop that carries `(list, index)` then carries only the index.
fn split_struct_params(function: &mut Function) -> bool {
    let mut changed = false;
    let predecessors = function.predecessors();
    for (index, sources) in predecessors.iter().enumerate().skip(1) {
        let is_struct = |function: &Function, param: &Value| {
            matches!(function.ty(*param).single(), Some(Atom::Struct(..)))
        };
        while let Some(position) =
            function.blocks[index].params.iter().position(|param| is_struct(function, param))
        {
            changed = true;
            let whole = function.blocks[index].params.remove(position);
            let types = function.ty(whole).fields().to_vec();
            let fields: Vec<Value> = types.iter().map(|ty| function.add_value(ty.clone())).collect();
            function.blocks[index].params.extend(&fields);
            function.blocks[index].insts.insert(0, Inst::new(Some(whole), Op::Pack, fields));
            for source in sources {
                let parts: Vec<Value> = types.iter().map(|ty| function.add_value(ty.clone())).collect();
                let Block { insts, end: End::Jump(_, args), .. } = function.block_mut(*source) else {
                    unreachable!("only jumps pass parameters")
                };
                let whole = args.remove(position);
                insts.extend(
                    parts
                        .iter()
                        .enumerate()
                        .map(|(field, part)| Inst::new(Some(*part), Op::Extract(field), vec![whole])),
                );
                args.extend(parts);
            }
        }
    }
    changed
}

enum Folded {
    Same(Value),
    Widen(Value),
    Bool(bool),
}

fn fold(function: &mut Function) -> bool {
    let mut replacements = FxHashMap::default();
    let mut definitions: FxHashMap<Value, (Op, Vec<Value>)> = FxHashMap::default();
    let mut changed = false;
    for index in 0..function.blocks.len() {
        let mut insts = std::mem::take(&mut function.blocks[index].insts);
        insts.retain_mut(|inst| {
            inst.args.iter_mut().for_each(|arg| *arg = resolve(&replacements, *arg));
            let operand = inst.args.first().and_then(|arg| definitions.get(arg));
            if inst.op == Op::Primitive(&p::REQUIRE)
                && matches!(operand, Some((Op::Const(Const::Bool(true)), _)))
            {
                return false;
            }
            let Some(dst) = inst.dst else { return true };
            match operand.and_then(|(op, args)| fold_instruction(function, inst, op, args)) {
                Some(Folded::Widen(value)) => *inst = Inst::new(Some(dst), Op::Widen, vec![value]),
                Some(Folded::Same(value)) => return replacements.insert(dst, value).is_some(),
                Some(Folded::Bool(known)) => {
                    *inst = Inst::new(Some(dst), Op::Const(Const::Bool(known)), Vec::new())
                }
                None => {}
            }
            if matches!(inst.op, Op::Pack | Op::Widen | Op::Const(Const::Bool(_))) {
                definitions.insert(dst, (inst.op.clone(), inst.args.clone()));
            }
            true
        });
        let block = &mut function.blocks[index];
        block.insts = insts;
        if let End::Branch(condition, yes, no) = block.end
            && let Some((Op::Const(Const::Bool(known)), _)) =
                definitions.get(&resolve(&replacements, condition))
        {
            block.end = End::Jump(if *known { yes } else { no }, Vec::new());
            changed = true;
        }
    }
    substitute(function, &replacements);
    changed || !replacements.is_empty()
}

/// `source` and `source_args` define the instruction's first operand.
fn fold_instruction(function: &Function, inst: &Inst, source: &Op, source_args: &[Value]) -> Option<Folded> {
    match (&inst.op, source) {
        (Op::Extract(field), Op::Pack) => Some(Folded::Same(source_args[*field])),
        (Op::Narrow, Op::Widen) => {
            let (original, narrowed) = (function.ty(source_args[0]), function.ty(inst.dst?));
            let is_subset = original.all(|atom| narrowed.has(atom));
            is_subset.then(|| {
                if original == narrowed {
                    Folded::Same(source_args[0])
                } else {
                    Folded::Widen(source_args[0])
                }
            })
        }
        // The first widening has made whatever check the two need.
        (Op::Widen, Op::Widen) if inst.guard.is_none() => {
            let (original, between) = (function.ty(source_args[0]), function.ty(inst.args[0]));
            original.all(|atom| between.has(atom)).then(|| Folded::Widen(source_args[0]))
        }
        (Op::Is(accepted), Op::Widen) => {
            known_test(function.ty(source_args[0]), function.ty(inst.args[0]), accepted).map(Folded::Bool)
        }
        (Op::Primitive(primitive), Op::Const(Const::Bool(known))) if **primitive == p::NOT => {
            Some(Folded::Bool(!known))
        }
        _ => None,
    }
}

/// The answer of `Op::Is` for a value that was widened from `original`, if that decides it.
pub fn known_test(original: &Type, widened: &Type, accepted: &Type) -> Option<bool> {
    let mut answers =
        original.atoms().iter().map(|atom| widened.counterpart(atom).map(|atom| accepted.has(atom)));
    let first = answers.next()??;
    answers.all(|answer| answer == Some(first)).then_some(first)
}

/// Keeps the parameters of each block but the entry for which `keep` holds, and their arguments.
fn retain_params(function: &mut Function, keep: impl Fn(Value) -> bool) {
    let kept: Vec<Vec<bool>> =
        function.blocks.iter().map(|block| block.params.iter().map(|param| keep(*param)).collect()).collect();
    for (index, block) in function.blocks.iter_mut().enumerate() {
        if index > 0 {
            block.params.retain(|param| keep(*param));
        }
        if let End::Jump(target, args) = &mut block.end {
            let mut kept = kept[target.index()].iter();
            args.retain(|_| kept.next() == Some(&true));
        }
    }
}

/// What each block parameter may be given.
pub fn incoming_values(function: &Function) -> FxHashMap<Value, Vec<Value>> {
    let mut incoming: FxHashMap<Value, Vec<Value>> = FxHashMap::default();
    for block in &function.blocks {
        if let End::Jump(target, args) = &block.end {
            for (param, arg) in function.block(*target).params.iter().zip(args) {
                incoming.entry(*param).or_default().push(*arg);
            }
        }
    }
    incoming
}

fn drop_redundant_params(function: &mut Function) -> bool {
    let incoming = incoming_values(function);
    let mut replacements = FxHashMap::default();
    for param in function.blocks[1..].iter().flat_map(|block| &block.params) {
        let mut sources =
            incoming[param].iter().map(|value| resolve(&replacements, *value)).filter(|value| value != param);
        if let Some(only) = sources.next().filter(|first| sources.all(|other| other == *first)) {
            replacements.insert(*param, only);
        }
    }
    retain_params(function, |param| !replacements.contains_key(&param));
    substitute(function, &replacements);
    !replacements.is_empty()
}

fn join_blocks(function: &mut Function) {
    let predecessors = function.predecessors();
    for index in 0..function.blocks.len() {
        while let End::Jump(target, _) = function.blocks[index].end
            && predecessors[target.index()].len() == 1
        {
            let next = std::mem::take(function.block_mut(target));
            function.blocks[index].insts.extend(next.insts);
            function.blocks[index].end = next.end;
        }
    }
}

fn drop_dead_code(function: &mut Function) {
    let incoming = incoming_values(function);
    let definitions = function.definitions();
    let mut pending: Vec<Value> = Vec::new();
    for block in &function.blocks {
        pending.extend(block.insts.iter().filter(|inst| inst.is_needed()).flat_map(|inst| &inst.args));
        pending.extend(block.guards().flat_map(|guard| function.state(guard).uses()));
        if !matches!(block.end, End::Jump(..)) {
            pending.extend(block.end.args());
        }
    }
    let mut is_used = vec![false; function.values.len()];
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut is_used[value.index()], true) {
            pending.extend(definitions[value.index()].iter().flat_map(|inst| &inst.args));
            pending.extend(incoming.get(&value).into_iter().flatten());
        }
    }
    retain_params(function, |param| is_used[param.index()]);
    for block in &mut function.blocks {
        block.insts.retain(|inst| inst.is_needed() || inst.dst.is_some_and(|dst| is_used[dst.index()]));
    }
}
