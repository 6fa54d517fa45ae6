//! Replaces the lengths of a new array by the numbers that it was made from.
//!
//! After `d = np.empty(3)` or `y = np.zeros(len(x))`, the ranges pass and the C compiler can then drop the checks
//! of indexes and of shapes, since two lengths that must be equal are one value.

use frazil_flow::Const;
use frazil_ir::{Atom, Function, Inst, Op, Sink, Value, primitives as p};
use rustc_hash::FxHashMap;

use crate::simplify::{simplify, substitute};

/// Each length must have been read once, where its array is defined.
pub fn follow_lengths(function: &mut Function) {
    let mut sizes = Sizes { function, definitions: function.definitions(), reads: FxHashMap::default() };
    for inst in function.insts() {
        let read = sizes.length_read_by(inst);
        sizes.reads.extend(read.zip(inst.dst));
    }
    let origins =
        sizes.reads.iter().filter_map(|(&(array, axis), &read)| Some((read, sizes.origin(array, axis)?)));
    let replacements = origins.collect();
    substitute(function, &replacements);
    simplify(function);
}

struct Sizes<'a> {
    function: &'a Function,
    definitions: Vec<Option<&'a Inst>>,
    /// By array and axis.
    reads: FxHashMap<(Value, usize), Value>,
}

impl Sizes<'_> {
    fn length_read_by(&self, inst: &Inst) -> Option<(Value, usize)> {
        (inst.op == Op::Primitive(&p::ARRAY_LENGTH)).then_some(())?;
        let Op::Const(Const::Int(axis)) = self.definitions[inst.args[1].index()]?.op else { return None };
        Some((inst.args[0], axis as usize))
    }

    fn field(&self, tuple: Value, index: usize) -> Option<Value> {
        self.definitions[tuple.index()].filter(|inst| inst.op == Op::Pack)?.args.get(index).copied()
    }

    /// A value from before the array was made.
    fn origin(&self, array: Value, axis: usize) -> Option<Value> {
        let made = self.definitions[array.index()]?;
        match &made.op {
            Op::Primitive(primitive) if **primitive == p::ARRAY_NEW => self.field(made.args[3], axis),
            Op::Kernel(kernel) if kernel.sink == Sink::New => {
                let is_scalar =
                    |value: &Value| self.function.ty(*value).all(|atom| matches!(atom, Atom::NumpyScalar(_)));
                let rank = self.rank(array);
                let mut lengths = made
                    .args
                    .iter()
                    .filter(|arg| !is_scalar(arg))
                    .map(|operand| (self.rank(*operand) == rank).then(|| self.length(*operand, axis))?);
                // Where they differ, one may be broadcast.
                lengths.next()?.filter(|first| lengths.all(|other| other == Some(*first)))
            }
            _ => None,
        }
    }

    /// An operand of a kernel is an array, or else the parts of a view.
    fn rank(&self, operand: Value) -> usize {
        match self.function.ty(operand).single() {
            Some(Atom::Array(array)) => array.rank,
            _ => self.function.ty(operand).fields()[3].fields().len(),
        }
    }

    fn length(&self, operand: Value, axis: usize) -> Option<Value> {
        match self.function.ty(operand).single()? {
            Atom::Array(_) => {
                self.origin(operand, axis).or_else(|| self.reads.get(&(operand, axis)).copied())
            }
            _ => self.field(self.field(operand, 3)?, axis),
        }
    }
}
