//! What running an instruction on another thread, or ahead of its time, needs to know of it.

use frazil_ir::{
    Atom, BlockId, Dominators, End, Function, Inst, Op, Primitive, Type, Value, Yields, primitives as p,
};

use super::feeds::is_step;
use super::footprint::has_elements;
use crate::effects::is_foreign;
use crate::polls::natural_loops;

/// What keeps an instruction out of a task, the mildest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hindrance {
    /// It bars a task with logs, whose records would not follow what becomes of an array, and few others.
    WholeArrays,
    /// On a worker it only makes the task fail, so a task may have one that it seldom reaches.
    Callout,
    Interpreter,
    Random,
}

pub fn hindrance(function: &Function, inst: &Inst) -> Option<Hindrance> {
    match &inst.op {
        Op::CallOut { .. } => Some(Hindrance::Callout),
        Op::KeepAlive if inst.guard.is_some() => Some(Hindrance::Callout),
        Op::Task(..) => Some(Hindrance::Interpreter),
        Op::Kernel(_) | Op::FastLoop(_) => Some(Hindrance::WholeArrays),
        Op::Primitive(primitive) | Op::Try(primitive) => of_primitive(function, inst, primitive),
        _ => None,
    }
}

fn of_primitive(function: &Function, inst: &Inst, primitive: &Primitive) -> Option<Hindrance> {
    let is_pythons = |atom: &Atom| matches!(atom, Atom::Object | Atom::Inert(_));
    let is_data = |atom: &Atom| matches!(atom, Atom::Bytes | Atom::Buffer(_));
    let result = inst.dst.map_or_else(Type::never, |dst| function.ty(dst).clone());
    let is_on_container = inst.args.first().is_some_and(|first| function.ty(*first).heaps().next().is_some());
    let takes = |test: &dyn Fn(&Type) -> bool| inst.args.iter().any(|arg| test(function.ty(*arg)));
    match () {
        // A draw from a `random.Random` counts as a write to its instance.
        () if primitive.name.starts_with("RANDOM_") => {
            let is_numpys =
                ["RANDOM_STATE_", "RANDOM_GENERATOR_"].iter().any(|it| primitive.name.starts_with(it));
            is_numpys.then_some(Hindrance::Random)
        }
        () if [
            &p::DIRECT_CALL,
            &p::DIRECT_CHANGE,
            &p::HANDLE_EXCEPTION,
            &p::RESTORE_HANDLED,
            &p::CLASS_OF,
            &p::WATCH_GENERATOR,
        ]
        .contains(&primitive) =>
        {
            Some(Hindrance::Callout)
        }
        () if is_on_container
            && !(result.any(is_data) && matches!(source_of_result(primitive), Source::Unknown)) =>
        {
            None
        }
        () if sweeps_arrays(primitive) || [&p::ARRAY_NEW, &p::ARRAY_VIEW].contains(&primitive) => {
            Some(Hindrance::WholeArrays)
        }
        () if result.any(|atom| matches!(atom, Atom::Array(_))) || *primitive == p::REQUIRE_APPENDABLE => {
            Some(Hindrance::Interpreter)
        }
        () if result.any(is_pythons) || result.any(is_data) || takes(&|ty| ty.any(is_pythons)) => {
            Some(Hindrance::Interpreter)
        }
        () if writes(primitive) && !takes(&has_elements) => Some(Hindrance::Interpreter),
        () => None,
    }
}

/// Whether it computes a number or a new array from whole ones.
pub fn sweeps_arrays(primitive: &Primitive) -> bool {
    [
        &p::ARRAY_RANGE,
        &p::ARRAY_NONZERO,
        &p::ARRAY_TAKE,
        &p::ARRAY_CONCATENATE,
        &p::ARRAY_SORT,
        &p::ARRAY_CUMULATIVE_SUM,
        &p::ARRAY_DOT,
        &p::ARRAY_ALGEBRA,
    ]
    .contains(&primitive)
}

/// Whether each lap of the block's innermost loop, or else each call of the function, can get by without it.
pub fn is_occasional(function: &Function, block: BlockId) -> bool {
    let (dominators, loops) = (Dominators::of(function), natural_loops(function));
    let innermost = loops.iter().rev().find(|(_, body)| body[block.index()]);
    let is_an_end = |id: &BlockId| match innermost {
        Some((header, body)) => body[id.index()] && function.block(*id).end.successors().contains(header),
        None => matches!(function.block(*id).end, End::Return(_)),
    };
    function.reverse_postorder().into_iter().filter(is_an_end).any(|end| !dominators.dominates(block, end))
}

/// Whether it changes operand 0.
pub fn writes(primitive: &Primitive) -> bool {
    primitive.has_effect()
        || [&p::PACK_INT, &p::PACK_FLOAT, &p::LIST_RESERVE_ONE, &p::DEQUE_RESERVE_FRONT, &p::DICT_LAST]
            .contains(&primitive)
}

/// CPython does so only through the operands, or else the runtime calls the other threads off first.
pub fn may_write_any_elements(function: &Function, inst: &Inst) -> bool {
    let may_lead_to_some = |atom: &Atom| matches!(atom, Atom::Object | Atom::Array(_) | Atom::Buffer(_));
    is_foreign(inst)
        && !is_step(function, inst)
        && inst.args.iter().any(|arg| function.ty(*arg).holds(&may_lead_to_some))
}

pub fn reads_only_shape(primitive: &Primitive) -> bool {
    [&p::ARRAY_DATA, &p::ARRAY_LENGTH, &p::ARRAY_STRIDE, &p::REQUIRE_C_CONTIGUOUS, &p::ARRAY_VIEW]
        .contains(&primitive)
}

/// Where the object that a primitive gives comes from.
pub enum Source {
    New,
    /// It shares the memory of operand 0.
    Operand,
    /// Operand 0 holds or held it.
    Item,
    Unknown,
}

pub fn source_of_result(primitive: &Primitive) -> Source {
    let makers =
        [&p::LIST_NEW, &p::TABLE_NEW, &p::DEQUE_NEW, &p::STR_SPLIT, &p::STR_SPLIT_WORDS, &p::ARRAY_NEW];
    match () {
        () if makers.contains(&primitive) || sweeps_arrays(primitive) => Source::New,
        () if *primitive == p::ARRAY_VIEW => Source::Operand,
        () if primitive.result == Yields::Item || [&p::LIST_TAKE, &p::SET_POP].contains(&primitive) => {
            Source::Item
        }
        () => Source::Unknown,
    }
}

/// Whether a scout can run it: it changes nothing, takes little time, and makes no object that has an identity.
pub fn can_be_scouted(function: &Function, inst: &Inst) -> bool {
    let makes_no_object = |dst: Value| !function.ty(dst).filter(|atom| *atom != Atom::Str).is_counted();
    match inst.op {
        Op::Const(_) | Op::Unit | Op::Pack | Op::Extract(_) | Op::Is(_) | Op::Narrow => true,
        Op::LoadField(_) | Op::HasField(_) | Op::LoadPlace(_) | Op::StorePlace(_) => true,
        Op::CallOut { .. } => is_step(function, inst),
        Op::Widen => inst.dst.is_some_and(|dst| !function.ty(inst.args[0]).widening_copies(function.ty(dst))),
        Op::Primitive(primitive) | Op::Try(primitive) => {
            !writes(primitive)
                && hindrance(function, inst).is_none()
                && (primitive.result == Yields::Item || inst.dst.is_none_or(makes_no_object))
        }
        _ => false,
    }
}
