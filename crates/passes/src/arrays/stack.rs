//! Keeps a small array of fixed size on the C stack, as `d = np.empty(3)` or `d = a[i] - np.array([x, y, z])`.
//!
//! That takes an array which is only indexed and computed with: it is not passed on, stored, returned or carried
//! into another lap. An exit makes the real array from what is on the stack.

use std::rc::Rc;

use frazil_abi::{ArrayType, Order, StructKind};
use frazil_ir::{
    Atom, Function, INT, Inst, Note, Op, Program, Recipe, STACK_ARRAY_BYTES, Sink, Target, Value, Work,
    primitives as p,
};

use super::is;
use super::sizes::{Size, Sizes, compute};
use crate::defer::add_recipe;
use crate::simplify::{simplify, substitute};

/// No more than a kernel does on the spot.
const MOST_ELEMENTS: i64 = 16;

pub fn run(program: &mut Program) {
    let mut notes = Vec::new();
    for (function, sizes) in super::with_sizes(program) {
        let mut small = Vec::new();
        for (array, inst) in Small::all_of(function, &sizes) {
            let text = format!("an array of shape {:?} stays on the stack", array.lengths);
            notes.extend(inst.guard.as_ref().map(|guard| Note::at(guard, text)));
            small.push(array);
        }
        if !small.is_empty() {
            small.iter().for_each(|array| array.move_to_stack(function));
            simplify(function);
        }
    }
    program.notes.extend(notes);
}

/// For each function, the arrays that [`run`] would move.
pub fn candidates(program: &Program) -> Vec<Vec<Value>> {
    if !program.functions.iter().any(super::has_numpy) {
        return vec![Vec::new(); program.functions.len()];
    }
    let of_one = |(function, sizes)| Small::all_of(function, &sizes).map(|(array, _)| array.value).collect();
    program.functions.iter().zip(super::sizes::of(program)).map(of_one).collect()
}

struct Small {
    value: Value,
    ty: ArrayType,
    lengths: Vec<i64>,
}

/// Whether its operands may be the parts of views.
fn takes_parts(inst: &Inst) -> bool {
    matches!(inst.op, Op::Kernel(_)) || is(inst, &[&p::ARRAY_DOT, &p::ARRAY_ALGEBRA])
}

fn define(function: &mut Function, insts: &mut Vec<Inst>, op: Op, args: Vec<Value>) -> Value {
    let fields = args.iter().map(|arg| function.ty(*arg).clone());
    let ty = if op == Op::Pack { Atom::structure(StructKind::Tuple, fields) } else { INT };
    let value = function.add_value(ty.into());
    insts.push(Inst::new(Some(value), op, args));
    value
}

impl Small {
    /// Each with the instruction that makes it.
    fn all_of<'f>(function: &'f Function, sizes: &Sizes) -> impl Iterator<Item = (Self, &'f Inst)> {
        let found = function.insts().filter_map(|inst| Some((Self::made_by(inst, function, sizes)?, inst)));
        found.filter(|(array, _)| !array.escapes(function))
    }

    fn made_by(inst: &Inst, function: &Function, sizes: &Sizes) -> Option<Self> {
        let value = inst.dst?;
        let Some(&Atom::Array(ty)) = function.ty(value).single() else { return None };
        let is_new = match &inst.op {
            // NumPy's own loops give other bits when their output lies close to an input.
            Op::Kernel(kernel) => {
                kernel.sink == Sink::New
                    && ty.rank == 1
                    && !kernel.nodes.iter().any(|node| matches!(node.work, Work::Loop(_)))
            }
            _ => is(inst, &[&p::ARRAY_NEW]) && ty.order == Order::Rows,
        };
        let length = |axis| sizes.origin(Size::Axis(value, axis)).literal().filter(|length| *length > 0);
        let lengths: Vec<i64> = (0..ty.rank).map(length).collect::<Option<_>>().filter(|_| is_new)?;
        let bytes = lengths.iter().try_fold(ty.dtype.size(), |bytes, length| bytes.checked_mul(*length))?;
        let is_small = bytes <= STACK_ARRAY_BYTES.into() && bytes / ty.dtype.size() <= MOST_ELEMENTS;
        is_small.then_some(Self { value, ty, lengths })
    }

    fn escapes(&self, function: &Function) -> bool {
        let is_passed_on =
            |value: Value| function.blocks.iter().any(|block| block.end.args().contains(&value));
        let users = |value: Value| function.insts().filter(move |inst| inst.args.contains(&value));
        let is_view_for_kernels = |inst: &Inst| {
            inst.dst.filter(|_| inst.op == Op::Pack).is_some_and(|parts| {
                users(parts).all(takes_parts)
                    && !is_passed_on(parts)
                    && !function.states.iter().any(|state| state.uses().contains(&parts))
            })
        };
        let is_harmless = |inst: &Inst| {
            is(inst, &[&p::ARRAY_DATA, &p::ARRAY_STRIDE, &p::ARRAY_LOAD, &p::ARRAY_STORE])
                || takes_parts(inst)
                || is_view_for_kernels(inst)
        };
        let mut recipes =
            function.states.iter().flat_map(|state| &state.deferred).map(|object| &object.recipe);
        is_passed_on(self.value)
            || !users(self.value).all(is_harmless)
            || recipes.any(|recipe| matches!(recipe, Recipe::View(parts) if parts[0] == self.value))
    }

    fn strides(&self) -> Vec<i64> {
        let stride = |axis: usize| self.ty.dtype.size() * self.lengths[axis + 1..].iter().product::<i64>();
        (0..self.ty.rank).map(stride).collect()
    }

    /// The address of its space stands wherever the array would keep memory alive.
    fn move_to_stack(&self, function: &mut Function) {
        let definitions = function.definitions();
        let literal = |value: Value| match definitions[value.index()].map(|inst| &inst.op) {
            Some(Op::Const(literal)) => literal.clone(),
            _ => unreachable!("an axis, and whether to clear an array, are literals"),
        };
        let is_cleared = definitions[self.value.index()].is_some_and(|made| {
            is(made, &[&p::ARRAY_NEW]) && literal(made.args[2]) == frazil_flow::Const::Bool(true)
        });
        let reads = function.insts().filter(|inst| inst.args.first() == Some(&self.value));
        let fields = reads.filter(|inst| is(inst, &[&p::ARRAY_DATA, &p::ARRAY_STRIDE]));
        let fields: Vec<_> = fields
            .filter_map(|read| Some((read.dst?, read.args.get(1).map(|axis| literal(*axis)))))
            .collect();

        let mut entry = Vec::new();
        let [dtype, lengths, strides] = [vec![self.ty.dtype as i64], self.lengths.clone(), self.strides()]
            .map(|ints| {
                ints.into_iter()
                    .map(|int| compute(Size::Literal(int), function, &mut entry))
                    .collect::<Vec<_>>()
            });
        let space = define(function, &mut entry, Op::Primitive(&p::ARRAY_SPACE), Vec::new());
        let replacement = |(read, axis)| match axis {
            Some(frazil_flow::Const::Int(axis)) => (read, strides[axis as usize]),
            _ => (read, space),
        };
        substitute(function, &fields.into_iter().map(replacement).collect());
        let [lengths, strides] = [lengths, strides].map(|ints| define(function, &mut entry, Op::Pack, ints));
        let parts = define(function, &mut entry, Op::Pack, vec![space, space, dtype[0], lengths, strides]);

        for block in 0..function.blocks.len() {
            let mut insts = if block == 0 { std::mem::take(&mut entry) } else { Vec::new() };
            for mut inst in std::mem::take(&mut function.blocks[block].insts) {
                if inst.dst == Some(self.value) {
                    let Op::Kernel(kernel) = &mut inst.op else {
                        if is_cleared {
                            self.clear(space, function, &mut insts);
                        }
                        continue;
                    };
                    let kernel = Rc::make_mut(kernel);
                    (kernel.sink, kernel.target, inst.dst) = (Sink::Store, Target::Fresh, None);
                    inst.args.push(parts);
                } else if inst.args.contains(&self.value) {
                    let stand_in = if takes_parts(&inst) { parts } else { space };
                    inst.args.iter_mut().filter(|arg| **arg == self.value).for_each(|arg| *arg = stand_in);
                    if inst.op == Op::Pack {
                        let fields = inst.args.iter().map(|arg| function.ty(*arg).clone());
                        let ty = Atom::structure(StructKind::Tuple, fields).into();
                        function.values[inst.dst.expect("it has a result").index()] = ty;
                    }
                }
                insts.push(inst);
            }
            function.blocks[block].insts = insts;
        }
        for state in function.states.iter_mut().filter(|state| state.uses().contains(&self.value)) {
            add_recipe(state, self.value, Recipe::Copy(vec![space, lengths]));
        }
    }

    /// Element by element, so that a fast loop can hold these stores.
    fn clear(&self, space: Value, function: &mut Function, insts: &mut Vec<Inst>) {
        let int = compute(Size::Literal(0), function, insts);
        let zero = function.add_value(Atom::NumpyScalar(self.ty.dtype).into());
        insts.push(Inst::new(Some(zero), Op::Primitive(&p::NP_CAST), vec![int]));
        for element in 0..self.lengths.iter().product() {
            let offset = compute(Size::Literal(element * self.ty.dtype.size()), function, insts);
            insts.push(Inst::new(None, Op::Primitive(&p::ARRAY_STORE), vec![space, space, offset, zero]));
        }
    }
}
