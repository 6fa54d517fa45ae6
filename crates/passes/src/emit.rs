//! Adds instructions and blocks to a function.

use frazil_flow::Const;
use frazil_ir::{BlockId, End, Function, Inst, Op, Primitive, Type, Value};

/// Appends an instruction with no guard, and gives its result.
pub fn emit(function: &mut Function, block: BlockId, op: Op, args: Vec<Value>, ty: Type) -> Value {
    let dst = function.add_value(ty);
    function.block_mut(block).insts.push(Inst::new(Some(dst), op, args));
    dst
}

/// Puts a new block, which jumps on, in the middle of an edge that carries no values.
pub fn redirect(function: &mut Function, from: BlockId, to: BlockId) -> BlockId {
    let middle = function.add_block();
    function.block_mut(middle).end = End::Jump(to, Vec::new());
    function
        .block_mut(from)
        .end
        .for_each_target(|target| *target = if *target == to { middle } else { *target });
    middle
}

/// Ends a block with a branch to two new ones.
pub fn branch(function: &mut Function, block: BlockId, condition: Value) -> (BlockId, BlockId) {
    let (yes, no) = (function.add_block(), function.add_block());
    function.block_mut(block).end = End::Branch(condition, yes, no);
    (yes, no)
}

pub fn int(function: &mut Function, block: BlockId, value: i64) -> Value {
    emit(function, block, Op::Const(Const::Int(value)), Vec::new(), frazil_ir::Yields::Int.ty())
}

pub fn compute(
    function: &mut Function,
    block: BlockId,
    primitive: &'static Primitive,
    args: &[Value],
) -> Value {
    emit(function, block, Op::Primitive(primitive), args.to_vec(), primitive.result.ty())
}
