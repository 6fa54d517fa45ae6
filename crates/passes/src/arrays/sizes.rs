//! Symbolic sizes: which lengths of arrays are equal to each other, to a number or to a literal.
//!
//! They are followed through expressions, around loops, into calls and out of them. After `d = np.empty(3)` or
//! `step(x, np.zeros(len(x)))`, the ranges pass and the C compiler can then drop the checks of indexes and of shapes,
//! since two lengths that must be equal are one value.

use std::collections::BTreeMap;

use frazil_abi::Algebra;
use frazil_flow::Const;
use frazil_ir::{Atom, CallGraph, End, Function, INT, Inst, Op, Program, Sink, Value, primitives as p};
use rustc_hash::{FxHashMap, FxHashSet};

use super::is;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Size {
    Literal(i64),
    Number(Value),
    /// The length of an array along an axis.
    Axis(Value, usize),
}

impl Size {
    pub fn literal(self) -> Option<i64> {
        if let Self::Literal(int) = self { Some(int) } else { None }
    }
}

/// What is known in one function. Each size is mapped to the earliest that it equals.
#[derive(Default)]
pub struct Sizes {
    origins: BTreeMap<Size, Size>,
}

/// The lengths of the arrays that a function returns, by their place in a tuple and their axis. Each is a literal or
/// comes from a parameter.
type Results = FxHashMap<(Option<usize>, usize), Size>;

/// One for each function.
pub fn of(program: &Program) -> Vec<Sizes> {
    let graph = CallGraph::of(program);
    let mut results = vec![Results::default(); program.functions.len()];
    for &id in graph.bottom_up.iter().filter(|id| !graph.is_recursive(**id)) {
        let function = &program.functions[id.index()];
        if function.result.holds(&Atom::is_numpy) {
            let inference = Inference::run(program, function, &results, BTreeMap::new());
            results[id.index()] = inference.results();
        }
    }

    // The sizes of the arguments of each call, in the order of `sizes_in`.
    let mut calls: Vec<Vec<Vec<Size>>> = vec![Vec::new(); program.functions.len()];
    let mut all: Vec<Sizes> = program.functions.iter().map(|_| Sizes::default()).collect();
    let roots = program.roots();
    for &id in graph.bottom_up.iter().rev() {
        let function = &program.functions[id.index()];
        let is_open = roots.contains(&id) || graph.is_recursive(id);
        let given = if is_open { BTreeMap::new() } else { common_to(&calls[id.index()], function) };
        let sizes = Inference::run(program, function, &results, given).sizes;
        for inst in function.insts() {
            if let Op::Call(callee) = inst.op {
                calls[callee.index()]
                    .push(sizes_in(function, &inst.args).map(|it| sizes.origin(it)).collect());
            }
        }
        all[id.index()] = sizes;
    }
    all
}

fn sizes_in<'a>(function: &'a Function, values: &'a [Value]) -> impl Iterator<Item = Size> + 'a {
    values.iter().flat_map(|&value| {
        let number = function.ty(value).is(&INT).then_some(Size::Number(value));
        (0..rank(function, value)).map(move |axis| Size::Axis(value, axis)).chain(number)
    })
}

/// Zero unless it is an array.
fn rank(function: &Function, value: Value) -> usize {
    if let Some(Atom::Array(array)) = function.ty(value).single() { array.rank } else { 0 }
}

/// What every call says of the parameters' sizes.
fn common_to(calls: &[Vec<Size>], function: &Function) -> BTreeMap<Size, Size> {
    let own: Vec<Size> = sizes_in(function, function.params()).collect();
    let origin = |position: usize| {
        let first = calls.first()?[position];
        if first.literal().is_some() && calls.iter().all(|call| call[position] == first) {
            return Some(first);
        }
        let equal = (0..position).find(|&other| calls.iter().all(|call| call[other] == call[position]));
        equal.map(|other| own[other])
    };
    own.iter().enumerate().filter_map(|(position, size)| Some((*size, origin(position)?))).collect()
}

impl Sizes {
    pub fn origin(&self, size: Size) -> Size {
        self.origins.get(&size).copied().unwrap_or(size)
    }

    /// Replaces each length that is read, and each number that is passed in, by its origin. The reads must then be
    /// moved to where their arrays are defined.
    pub fn apply(&self, function: &mut Function) {
        let mut replacements = FxHashMap::default();
        for block in 0..function.blocks.len() {
            let mut insts = Vec::new();
            for param in function.blocks[block].params.clone() {
                self.replace(param, function, &mut insts, &mut replacements);
            }
            for inst in std::mem::take(&mut function.blocks[block].insts) {
                let read = inst.dst.filter(|_| is(&inst, &[&p::ARRAY_LENGTH]));
                insts.push(inst);
                read.into_iter().for_each(|read| self.replace(read, function, &mut insts, &mut replacements));
            }
            function.blocks[block].insts = insts;
        }
        crate::simplify::substitute(function, &replacements);
        crate::simplify::simplify(function);
    }

    fn replace(
        &self,
        value: Value,
        function: &mut Function,
        insts: &mut Vec<Inst>,
        replacements: &mut FxHashMap<Value, Value>,
    ) {
        if let Some(origin) = self.origins.get(&Size::Number(value)) {
            replacements.insert(value, compute(*origin, function, insts));
        }
    }
}

/// Adds the instructions that give a size, if it needs any.
pub fn compute(size: Size, function: &mut Function, insts: &mut Vec<Inst>) -> Value {
    let (op, args) = match size {
        Size::Number(value) => return value,
        Size::Literal(int) => (Op::Const(Const::Int(int)), Vec::new()),
        Size::Axis(array, axis) => {
            let axis = compute(Size::Literal(axis as i64), function, insts);
            (Op::Primitive(&p::ARRAY_LENGTH), vec![array, axis])
        }
    };
    let value = function.add_value(INT.into());
    insts.push(Inst::new(Some(value), op, args));
    value
}

struct Inference<'a> {
    program: &'a Program,
    function: &'a Function,
    definitions: Vec<Option<&'a Inst>>,
    callees: &'a [Results],
    sizes: Sizes,
}

impl<'a> Inference<'a> {
    /// It starts by assuming that no loop changes a length, and takes back what turns out to be false.
    fn run(
        program: &'a Program,
        function: &'a Function,
        callees: &'a [Results],
        given: BTreeMap<Size, Size>,
    ) -> Self {
        let (definitions, sizes) = (function.definitions(), Sizes::default());
        let mut inference = Self { program, function, definitions, callees, sizes };
        let mut varying = FxHashSet::default();
        loop {
            inference.sizes.origins = given.clone();
            let known = varying.len();
            varying.extend(inference.walk(&varying));
            if varying.len() == known {
                return inference;
            }
        }
    }

    /// Gives the lengths of the blocks' parameters that differ from one way in to another.
    fn walk(&mut self, varying: &FxHashSet<Size>) -> Vec<Size> {
        let (function, mut differing) = (self.function, Vec::new());
        for block in function.reverse_postorder().into_iter().map(|id| function.block(id)) {
            block.insts.iter().for_each(|inst| self.visit(inst));
            let End::Jump(target, args) = &block.end else { continue };
            for (&param, &arg) in function.block(*target).params.iter().zip(args) {
                for axis in
                    (0..rank(function, param)).filter(|axis| !varying.contains(&Size::Axis(param, *axis)))
                {
                    let (own, brought) = (Size::Axis(param, axis), self.length(arg, axis));
                    differing.extend(
                        (*self.sizes.origins.entry(own).or_insert(brought) != brought).then_some(own),
                    );
                }
            }
        }
        differing
    }

    fn visit(&mut self, inst: &Inst) {
        let Some(dst) = inst.dst else { return };
        let number = match inst.op {
            Op::Const(Const::Int(int)) => Some(Size::Literal(int)),
            _ if is(inst, &[&p::ARRAY_LENGTH]) => {
                self.number(inst.args[1]).literal().map(|axis| self.length(inst.args[0], axis as usize))
            }
            _ => None,
        };
        self.sizes.origins.extend(number.map(|number| (Size::Number(dst), number)));
        for (axis, length) in self.lengths_made_by(inst, rank(self.function, dst)).into_iter().enumerate() {
            self.sizes.origins.extend(length.map(|length| (Size::Axis(dst, axis), length)));
        }
    }

    fn lengths_made_by(&self, inst: &Inst, rank: usize) -> Vec<Option<Size>> {
        match &inst.op {
            _ if rank == 0 => Vec::new(),
            _ if is(inst, &[&p::ARRAY_NEW, &p::ARRAY_VIEW]) => self.numbers(inst.args[3]),
            _ if is(inst, &[&p::ARRAY_ALGEBRA]) => {
                let routine = self.number(inst.args[2]).literal();
                if routine.is_none_or(|routine| routine == Algebra::Determinant as i64) {
                    return Vec::new();
                }
                // The others all have the shape of a product.
                let (mut left, right) = (self.lengths(inst.args[0]), self.lengths(inst.args[1]));
                left.pop();
                left.into_iter().chain(right.into_iter().skip(1)).collect()
            }
            Op::Widen | Op::Narrow => self.lengths(inst.args[0]),
            Op::Kernel(kernel) => {
                let mut lengths = self.broadcast(&inst.args);
                if let Sink::Reduce(_, Some(axis)) = kernel.sink {
                    lengths.remove(axis);
                }
                lengths
            }
            Op::Call(_) => (0..rank).map(|axis| self.returned_by(inst, None, axis)).collect(),
            Op::Extract(field) => {
                let call = self.definitions[inst.args[0].index()];
                (0..rank).map(|axis| self.returned_by(call?, Some(*field), axis)).collect()
            }
            _ => Vec::new(),
        }
    }

    fn number(&self, value: Value) -> Size {
        self.sizes.origin(Size::Number(value))
    }

    fn length(&self, array: Value, axis: usize) -> Size {
        self.sizes.origin(Size::Axis(array, axis))
    }

    fn field(&self, tuple: Value, index: usize) -> Option<Value> {
        self.definitions[tuple.index()].filter(|inst| inst.op == Op::Pack).map(|inst| inst.args[index])
    }

    fn numbers(&self, tuple: Value) -> Vec<Option<Size>> {
        let fields = 0..self.function.ty(tuple).fields().len();
        fields.map(|index| Some(self.number(self.field(tuple, index)?))).collect()
    }

    /// An operand of a kernel is a scalar, an array, or the parts of a view.
    fn lengths(&self, operand: Value) -> Vec<Option<Size>> {
        match self.function.ty(operand).single() {
            Some(Atom::Struct(_, parts)) => match self.field(operand, 3) {
                Some(lengths) => self.numbers(lengths),
                None => vec![None; parts[3].fields().len()],
            },
            _ => (0..rank(self.function, operand)).map(|axis| Some(self.length(operand, axis))).collect(),
        }
    }

    fn broadcast(&self, operands: &[Value]) -> Vec<Option<Size>> {
        let shapes: Vec<_> = operands.iter().map(|operand| self.lengths(*operand)).collect();
        let length = |from_end: usize| {
            let mut lengths: Vec<_> = shapes.iter().filter_map(|it| it.iter().nth_back(from_end)).collect();
            lengths.retain(|length| **length != Some(Size::Literal(1)));
            lengths.dedup();
            match lengths[..] {
                [] => Some(Size::Literal(1)),
                [only] => *only,
                // Any of the others may be 1.
                _ => lengths.into_iter().flatten().copied().find(|length| length.literal().is_some()),
            }
        };
        (0..shapes.iter().map(Vec::len).max().unwrap_or(0)).rev().map(length).collect()
    }

    fn returned_by(&self, call: &Inst, field: Option<usize>, axis: usize) -> Option<Size> {
        let Op::Call(callee) = call.op else { return None };
        let params = self.program.functions[callee.index()].params();
        let argument = |param: Value| Some(call.args[params.iter().position(|other| *other == param)?]);
        Some(match *self.callees[callee.index()].get(&(field, axis))? {
            Size::Number(param) => self.number(argument(param)?),
            Size::Axis(param, axis) => self.length(argument(param)?, axis),
            literal => literal,
        })
    }

    fn results(&self) -> Results {
        let returned = |block: &frazil_ir::Block| {
            let End::Return(result) = block.end else { return None };
            let fields = match self.definitions[result.index()] {
                Some(Inst { op: Op::Pack, args, .. }) => (0..).map(Some).zip(args.iter().copied()).collect(),
                _ => vec![(None, result)],
            };
            let lengths = |(field, value)| {
                (0..rank(self.function, value)).map(move |axis| ((field, axis), self.length(value, axis)))
            };
            Some(fields.into_iter().flat_map(lengths).collect::<Results>())
        };
        let agreed = self.function.blocks.iter().filter_map(returned).reduce(|mut all, own| {
            all.retain(|key, size| own.get(key) == Some(size));
            all
        });
        agreed.unwrap_or_default()
    }
}
