//! Which instructions need CPython, and so take the GIL back in a region that may have released it.
//!
//! The runtime's callbacks and its functions on arrays see to that themselves.

use frazil_ir::{Atom, Function, Inst, Op, Primitive, Program, Type, primitives as p};

/// These read an array's fields or use its memory, and otherwise leave it to the runtime.
const NEED_NO_OBJECT: [&Primitive; 11] = [
    &p::ARRAY_DATA,
    &p::ARRAY_LENGTH,
    &p::ARRAY_STRIDE,
    &p::ARRAY_LOAD,
    &p::CARRIED_LOAD,
    &p::ARRAY_STORE,
    &p::ARRAY_NEW,
    &p::ARRAY_DOT,
    &p::ARRAY_ALGEBRA,
    &p::REQUIRE_C_CONTIGUOUS,
    &p::REQUIRE_APART,
];

pub fn calls_cpython(inst: &Inst) -> bool {
    match inst.op {
        Op::Primitive(primitive) | Op::Try(primitive) => {
            [&p::DIRECT_CALL, &p::DIRECT_CHANGE, &p::REQUIRE_PLAIN_FILE, &p::FILE_WRITE].contains(&primitive)
        }
        Op::CallOut { .. } => true,
        _ => false,
    }
}

pub fn needs_gil(program: &Program, function: &Function, inst: &Inst) -> bool {
    let heap_holds_objects =
        || program.heap.iter().flat_map(|heap| &heap.fields).any(|field| field.ty.holds_python_reference());
    let leads_to_objects =
        |ty: &Type| ty.holds_python_reference() || (ty.is_counted() && heap_holds_objects());
    let has_objects = || inst.args.iter().chain(&inst.dst).any(|value| leads_to_objects(function.ty(*value)));
    match &inst.op {
        Op::Primitive(primitive) | Op::Try(primitive) => {
            primitive.name.starts_with("RANDOM_") || (!NEED_NO_OBJECT.contains(primitive) && has_objects())
        }
        Op::Widen => {
            inst.dst.is_some_and(|dst| function.ty(inst.args[0]).widening_copies(function.ty(dst)))
                && has_objects()
        }
        Op::Release => !matches!(function.ty(inst.args[0]).single(), Some(Atom::Array(_))) && has_objects(),
        Op::Retain | Op::KeepAlive | Op::StoreField(_) | Op::StorePlace(_) => has_objects(),
        _ => false,
    }
}
