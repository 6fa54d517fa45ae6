//! Keeps a variable that starts as `0` or `0.0` and goes on as one of NumPy's scalars in that scalar's own form.
//!
//! In `total = 0` and `total += counts[i]`, `total` is a union, and each lap would ask which arm it is in. If every
//! Python number that reaches it has an equal in the dtype, it becomes that number and a flag, which only an exit or a
//! use of the whole union reads. A union with `float64` needs none of this, since all its arms are doubles.

use frazil_abi::DType;
use frazil_flow::Const;
use frazil_ir::{Atom, BlockId, End, Function, INT, Inst, Op, Program, Type, Value, primitives as p};
use rustc_hash::FxHashMap;

use super::is;
use crate::emit::{compute, emit, int};
use crate::simplify::{incoming_values, replace_results, simplify};

pub fn run(program: &mut Program) {
    for function in super::with_numpy(program) {
        simplify(function);
        let unions = find_unions(function);
        if unions.is_empty() {
            continue;
        }
        let literals = only_literals(function, &unions);
        let parts = split_params(function, &unions);
        let starts: Vec<(Parts, i64)> =
            parts.iter().filter_map(|(union, split)| Some((*split, *literals.get(union)?))).collect();
        let numbers = read_parts(function, &parts);
        drop_round_trips(function, numbers);
        simplify(function);
        drop_idle_branches(function);
        simplify(function);
        raise_flags_apart(function, &starts);
    }
}

/// A union's number, and whether it is NumPy's. That is 0 or 1, since gcc vectorizes no loop that carries a `bool`.
#[derive(Clone, Copy)]
struct Parts {
    number: Value,
    is_numpy: Value,
}

/// Python's arm of a union that may be split, and NumPy's.
fn arms(ty: &Type) -> Option<(&Atom, DType)> {
    match ty.atoms() {
        [python @ INT, Atom::NumpyScalar(dtype)] if dtype.is_integer() => Some((python, *dtype)),
        [python @ (INT | Atom::Float), Atom::NumpyScalar(DType::F32)] => Some((python, DType::F32)),
        _ => None,
    }
}

/// The parameters that get only each other, and numbers that their dtype holds exactly.
fn find_unions(function: &Function) -> FxHashMap<Value, Vec<Value>> {
    let definitions = function.definitions();
    let is_exact = |value: Value, dtype: DType| match definitions[value.index()].map(|inst| &inst.op) {
        _ if function.ty(value).is(&Atom::NumpyScalar(dtype)) => true,
        Some(&Op::Const(Const::Int(int))) if dtype == DType::F32 => {
            int.unsigned_abs() <= 1 << f32::MANTISSA_DIGITS
        }
        Some(&Op::Const(Const::Int(int))) => dtype.holds(int),
        Some(&Op::Const(Const::Float(bits))) => f64::from(f64::from_bits(bits) as f32).to_bits() == bits,
        _ => dtype == DType::I64 && function.ty(value).is(&INT),
    };
    let mut unions = incoming_values(function);
    unions.retain(|param, _| arms(function.ty(*param)).is_some());
    loop {
        let is_known = |source: &Value| {
            let widening =
                definitions[source.index()].filter(|inst| inst.op == Op::Widen && inst.guard.is_none());
            let widened = widening.zip(arms(function.ty(*source)));
            unions.contains_key(source)
                || widened.is_some_and(|(inst, (_, dtype))| is_exact(inst.args[0], dtype))
        };
        let strays: Vec<Value> = unions
            .iter()
            .filter(|(_, sources)| !sources.iter().all(is_known))
            .map(|(param, _)| *param)
            .collect();
        if strays.is_empty() {
            return unions;
        }
        strays.iter().for_each(|param| _ = unions.remove(param));
    }
}

/// For each union that no Python number reaches but one integer literal, that literal.
fn only_literals(function: &Function, unions: &FxHashMap<Value, Vec<Value>>) -> FxHashMap<Value, i64> {
    let definitions = function.definitions();
    let only_literal = |union: Value| {
        let (mut reached, mut next) = (vec![union], 0);
        while let Some(value) = reached.get(next) {
            let sources = unions.get(value).into_iter().flatten().filter(|it| !reached.contains(it));
            reached.extend(sources.copied().collect::<Vec<_>>());
            next += 1;
        }
        let widened = reached.iter().filter_map(|value| Some(definitions[value.index()]?.args[0]));
        let mut plain = widened.filter(|value| !function.ty(*value).any(Atom::is_numpy));
        let first = plain.next().filter(|first| plain.all(|other| other == *first))?;
        if let Op::Const(Const::Int(literal)) = definitions[first.index()]?.op { Some(literal) } else { None }
    };
    unions.keys().filter_map(|union| Some((*union, only_literal(*union)?))).collect()
}

/// Replaces each parameter by its parts, from which its block makes it again.
fn split_params(function: &mut Function, unions: &FxHashMap<Value, Vec<Value>>) -> FxHashMap<Value, Parts> {
    let (original, mut parts) = (function.clone(), FxHashMap::default());
    let blocks = || (0..original.blocks.len()).map(BlockId::new);
    for id in blocks() {
        let mut insts = Vec::new();
        function.block_mut(id).params.clear();
        for &param in &original.block(id).params {
            if !unions.contains_key(&param) {
                function.block_mut(id).params.push(param);
                continue;
            }
            let split = join(function, param, &mut insts);
            function.block_mut(id).params.extend([split.number, split.is_numpy]);
            parts.insert(param, split);
        }
        function.block_mut(id).insts.splice(0..0, insts);
    }
    let definitions = original.definitions();
    for id in blocks() {
        let End::Jump(target, args) = &original.block(id).end else { continue };
        let (mut insts, mut passed) = (Vec::new(), Vec::new());
        for (param, arg) in original.block(*target).params.iter().zip(args) {
            let Some(into) = parts.get(param) else {
                passed.push(*arg);
                continue;
            };
            let split = parts.get(arg).copied().unwrap_or_else(|| {
                let source = definitions[arg.index()].expect("it is a widening").args[0];
                let (ty, is_numpy) =
                    (function.ty(into.number).clone(), original.ty(source).any(Atom::is_numpy));
                let mut add = |op, args, ty| push(function, &mut insts, op, args, ty);
                Parts {
                    number: if is_numpy { source } else { add(Op::Primitive(&p::NP_CAST), vec![source], ty) },
                    is_numpy: add(Op::Const(Const::Int(is_numpy.into())), Vec::new(), INT.into()),
                }
            });
            passed.extend([split.number, split.is_numpy]);
        }
        function.block_mut(id).insts.extend(insts);
        function.block_mut(id).end = End::Jump(*target, passed);
    }
    parts
}

fn push(function: &mut Function, insts: &mut Vec<Inst>, op: Op, args: Vec<Value>, ty: Type) -> Value {
    let dst = function.add_value(ty);
    insts.push(Inst::new(Some(dst), op, args));
    dst
}

/// Defines the union from new values for its parts.
fn join(function: &mut Function, union: Value, insts: &mut Vec<Inst>) -> Parts {
    let ty = function.ty(union).clone();
    let (python, dtype) = arms(&ty).expect("it may be split");
    let [number, is_numpy] = [Atom::NumpyScalar(dtype), INT].map(|atom| function.add_value(atom.into()));
    let plain = push(function, insts, Op::Primitive(&p::NP_CAST), vec![number], python.clone().into());
    let [as_numpy, as_python] =
        [number, plain].map(|it| push(function, insts, Op::Widen, vec![it], ty.clone()));
    insts.push(Inst::new(Some(union), Op::Primitive(&p::NP_SELECT), vec![is_numpy, as_numpy, as_python]));
    Parts { number, is_numpy }
}

/// Gives the number behind each value that is Python's arm of a union.
fn read_parts(function: &mut Function, parts: &FxHashMap<Value, Parts>) -> FxHashMap<Value, Value> {
    let (mut replacements, mut numbers) = (FxHashMap::default(), FxHashMap::default());
    for inst in function.blocks.iter_mut().flat_map(|block| &mut block.insts) {
        let Some((split, dst)) = inst.args.first().and_then(|union| parts.get(union)).zip(inst.dst) else {
            continue;
        };
        let (wanted, part, for_python) = match &inst.op {
            Op::Is(accepted) => (accepted, split.is_numpy, &p::NOT),
            Op::Narrow if inst.guard.is_none() => (&function.values[dst.index()], split.number, &p::NP_CAST),
            _ => continue,
        };
        match wanted.single() {
            Some(Atom::NumpyScalar(_)) if inst.op != Op::Narrow => {
                *inst = Inst::new(Some(dst), Op::Primitive(&p::NONZERO), vec![part]);
            }
            Some(Atom::NumpyScalar(_)) => _ = replacements.insert(dst, part),
            Some(_) => {
                numbers.extend((inst.op == Op::Narrow).then_some((dst, part)));
                *inst = Inst::new(Some(dst), Op::Primitive(for_python), vec![part]);
            }
            None => {}
        }
    }
    replace_results(function, &replacements);
    numbers
}

/// Python's arm was made from the number, so converting it back gives that again.
fn drop_round_trips(function: &mut Function, mut numbers: FxHashMap<Value, Value>) {
    let mut replacements = FxHashMap::default();
    for id in function.reverse_postorder() {
        for inst in function.block(id).insts.iter().filter(|inst| is(inst, &[&p::NP_CAST, &p::NP_FIT])) {
            let Some((dst, &number)) = inst.dst.zip(numbers.get(&inst.args[0])) else { continue };
            if function.ty(dst) == function.ty(number) {
                replacements.insert(dst, number);
            } else if function.ty(number).is(&Atom::NumpyScalar(DType::F32))
                && function.ty(dst).all(Atom::is_double)
            {
                numbers.insert(dst, number);
            }
        }
    }
    for block in &mut function.blocks {
        block.insts.retain(|inst| !(is(inst, &[&p::NP_CHECK]) && replacements.contains_key(&inst.args[0])));
    }
    replace_results(function, &replacements);
}

/// Both arms of a test of the flag are often empty by now.
fn drop_idle_branches(function: &mut Function) {
    for id in function.reverse_postorder() {
        let End::Branch(_, yes, no) = function.block(id).end else { continue };
        let [yes, no] = [yes, no].map(|arm| function.block(arm));
        if let (End::Jump(target, args), End::Jump(other, other_args)) = (&yes.end, &no.end)
            && yes.insts.is_empty()
            && no.insts.is_empty()
            && (target, args) == (other, other_args)
        {
            function.block_mut(id).end = yes.end.clone();
        }
    }
}

/// In `if value > best: best = value`, the flag would tie each lap to the one before. While it is down, `best` is still
/// the literal that it started as, so the flag may as well come from a comparison with that.
fn raise_flags_apart(function: &mut Function, starts: &[(Parts, i64)]) {
    let original = function.clone();
    let definitions = original.definitions();
    let is_up = |flag: Value| definitions[flag.index()].is_some_and(|it| it.op == Op::Const(Const::Int(1)));
    for id in original.reverse_postorder() {
        let End::Branch(condition, yes, no) = original.block(id).end else { continue };
        let truth = definitions[condition.index()].filter(|truth| is(truth, &[&p::NONZERO]));
        let test = truth
            .and_then(|truth| definitions[truth.args[0].index()])
            .filter(|test| is(test, &[&p::LT, &p::GT]));
        let (Some(test), End::Jump(join, taken), End::Jump(other, kept)) =
            (test, &original.block(yes).end, &original.block(no).end)
        else {
            continue;
        };
        for (union, start) in
            starts.iter().filter(|(union, _)| join == other && test.args.contains(&union.number))
        {
            let Some(position) = (0..kept.len()).find(|&at| kept[at] == union.is_numpy && is_up(taken[at]))
            else {
                continue;
            };
            let start = int(function, id, *start);
            let start = emit(
                function,
                id,
                Op::Primitive(&p::NP_CAST),
                vec![start],
                original.ty(union.number).clone(),
            );
            let args = test.args.iter().map(|&arg| if arg == union.number { start } else { arg }).collect();
            let beats_start = emit(function, id, test.op.clone(), args, Atom::Bool.into());
            let beats_start = compute(function, id, &p::INT_FROM_BOOL, &[beats_start]);
            let flag = compute(function, id, &p::INT_OR, &[union.is_numpy, beats_start]);
            [yes, no].into_iter().for_each(|arm| function.block_mut(arm).end.args_mut()[position] = flag);
        }
    }
}
