//! Ufuncs and other work on each element. Each becomes a kernel of its own, which a pass may join to others.

use std::rc::Rc;

use frazil_abi::{ArrayType, Cause, DType, Order};
use frazil_flow::Const;
use frazil_ir::{Atom, Kernel, Node, Op, Sink, Target, Type, Value, Work, primitives as p};

use super::casts::conversion;
use super::only_if;
use super::ufuncs::{self, Kind, promote};
use crate::builder::{Builder, Step, Stop};

/// A kernel that is being put together. Its last node is its result so far.
#[derive(Default)]
pub(super) struct Expression {
    nodes: Vec<Node>,
    operands: Vec<Value>,
    arrays: Vec<ArrayType>,
}

impl Expression {
    fn add(&mut self, work: Work, args: Vec<usize>, dtype: DType, may_signal: bool) -> usize {
        self.nodes.push(Node { work, args, dtype, may_signal });
        self.nodes.len() - 1
    }

    fn dtype(&self) -> DType {
        self.nodes.last().expect("it has an operand").dtype
    }

    /// Converts its result as `astype` would.
    pub(super) fn convert(&mut self, to: DType) -> Step<usize> {
        let last = self.nodes.len() - 1;
        if self.dtype() == to {
            return Ok(last);
        }
        let (primitive, may_signal) = conversion(self.dtype(), to)?;
        Ok(self.add(Work::Inline(primitive), vec![last], to, may_signal))
    }

    /// The type of a new array of its elements. Vectors have no say in the layout.
    fn result_type(&self) -> ArrayType {
        let rank = self.arrays.iter().map(|array| array.rank).max().expect("an operand is an array");
        let orders = self.arrays.iter().filter(|array| array.rank > 1).map(|array| match array.order {
            Order::Columns if array.rank < rank => Order::Strided,
            order => order,
        });
        let order = orders.reduce(|a, b| if a == b { a } else { Order::Strided });
        ArrayType::new(self.dtype(), rank, order.unwrap_or(Order::Rows))
    }
}

impl Builder<'_, '_> {
    /// Adds an array or a number, as this dtype, and gives its node.
    pub(super) fn add_operand(
        &mut self,
        expression: &mut Expression,
        value: Value,
        dtype: DType,
    ) -> Step<usize> {
        let array = self.array_type(value).ok();
        let value = if array.is_some() { value } else { self.as_scalar(value, dtype)? };
        expression.add(
            Work::Operand(expression.operands.len()),
            Vec::new(),
            array.map_or(dtype, |array| array.dtype),
            false,
        );
        expression.operands.push(value);
        expression.arrays.extend(array);
        expression.convert(dtype)
    }

    pub(super) fn expression_of(&mut self, value: Value, dtype: DType) -> Step<Expression> {
        let mut expression = Expression::default();
        self.add_operand(&mut expression, value, dtype)?;
        Ok(expression)
    }

    pub(super) fn run_kernel(
        &mut self,
        expression: Expression,
        sink: Sink,
        result: Type,
        cause: Cause,
    ) -> Value {
        let kernel = Kernel { nodes: expression.nodes, sink, target: Target::Fresh };
        self.emit(Op::Kernel(Rc::new(kernel)), &expression.operands, result, Some(cause))
    }

    pub(super) fn evaluate(&mut self, expression: Expression) -> Value {
        let result = Atom::Array(expression.result_type()).into();
        self.run_kernel(expression, Sink::New, result, Cause::Raises)
    }

    /// Stores to an array that nothing else has seen yet, which is harmless to do again.
    pub(super) fn fill_array(&mut self, target: Value, expression: Expression) -> Step {
        self.store_kernel(target, Target::Fresh, expression)
    }

    fn store_kernel(&mut self, target: Value, kind: Target, mut expression: Expression) -> Step {
        let ty = self.array_type(target)?;
        only_if(!ty.may_be_read_only && expression.arrays.iter().all(|array| array.rank <= ty.rank))?;
        expression.convert(ty.dtype)?;
        expression.operands.push(target);
        let kernel = Kernel { nodes: expression.nodes, sink: Sink::Store, target: kind };
        self.push(Op::Kernel(Rc::new(kernel)), &expression.operands, None, Some(Cause::Raises));
        Ok(target)
    }

    pub(super) fn store_elements(&mut self, target: Value, expression: Expression) -> Step {
        self.store_kernel(target, Target::Seen, expression)?;
        self.has_effect = true;
        Ok(target)
    }

    /// `array.astype(dtype)`, which copies.
    pub(super) fn converted(&mut self, array: Value, dtype: DType) -> Step {
        self.array_type(array)?;
        let expression = self.expression_of(array, dtype)?;
        Ok(self.evaluate(expression))
    }

    pub(super) fn with_dtype(&mut self, array: Value, dtype: DType) -> Step {
        if self.array_type(array)?.dtype == dtype { Ok(array) } else { self.converted(array, dtype) }
    }

    /// A new array with the shape and layout of another, filled with one number.
    pub(super) fn filled_like(&mut self, model: Value, number: Value, dtype: DType) -> Step {
        only_if(!self.is_array(number) && self.kind(number).is_ok())?;
        let mut expression = self.expression_of(model, self.array_type(model)?.dtype)?;
        self.add_operand(&mut expression, number, dtype)?;
        Ok(self.evaluate(expression))
    }

    /// The operands have been dispatched on.
    pub(super) fn ufunc(&mut self, name: &str, args: &[Value], out: Option<Value>) -> Step {
        let args = &self.adopt_complex_operands(args)[..];
        let mut kinds: Vec<Kind> = args.iter().map(|arg| self.kind(*arg)).collect::<Step<_>>()?;
        let has_array = args.iter().any(|arg| self.is_array(*arg));
        let common = promote(&kinds);
        // A Python integer outside a dtype's range can still be compared with it.
        for (kind, arg) in
            kinds.iter_mut().zip(args).filter(|_| ufuncs::is_comparison(name) && common.is_integer())
        {
            if *kind == Kind::WeakInt
                && common != DType::U64
                && !self.known_int(*arg).is_some_and(|int| common.holds(int))
            {
                *kind = Kind::Strong(DType::I64);
            }
        }
        let (name, count) = if name == "power" && self.is_array(args[0]) {
            self.power_of_array(args, common)?
        } else {
            (name, args.len())
        };
        let kinds = if count < args.len() { vec![Kind::Strong(common)] } else { kinds };
        let plan = ufuncs::plan(name, &kinds).ok_or(Stop::Unsupported)?;
        if !has_array && out.is_none() {
            let args: Vec<Value> =
                args.iter().map(|arg| self.as_scalar(*arg, plan.input)).collect::<Step<_>>()?;
            return self.scalar_ufunc(plan, &args);
        }
        if plan.work == Work::Inline(&p::NP_INT_POWER) {
            only_if(!self.is_array(args[1]))?;
            let exponent = self.as_scalar(args[1], plan.input)?;
            let is_natural = self.prim(&p::IS_NATURAL, &[exponent]);
            self.require(is_natural)?;
        }
        // Which of two zeros these give depends on where an element falls in NumPy's own sweep.
        only_if(has_array && !(plan.input.is_float() && matches!(name, "fmin" | "fmax")))?;
        if matches!(plan.work, Work::Loop(_)) && plan.input.is_inexact() {
            args.iter().chain(&out).try_for_each(|operand| self.guess_runs_forward(*operand))?;
            if name == "power" {
                self.guess_is_not_broadcast(args[1])?;
            }
            if plan.input.is_complex() && matches!(name, "multiply" | "square") {
                self.guess_has_several_products(args, out)?;
            }
        }
        let mut expression = Expression::default();
        let nodes = args[..count]
            .iter()
            .map(|arg| self.add_operand(&mut expression, *arg, plan.input))
            .collect::<Step<_>>()?;
        expression.add(plan.work, nodes, plan.output, plan.may_signal);
        let Some(out) = out else { return Ok(self.evaluate(expression)) };
        only_if(plan.output.is_assignable_to(self.array_type(out)?.dtype))?;
        self.store_elements(out, expression)
    }

    /// On an array that runs backwards, NumPy's loops call libm instead of their vector code, and get other bits.
    fn guess_runs_forward(&mut self, operand: Value) -> Step<()> {
        let is_new = self.definition(operand).is_some_and(|inst| matches!(inst.op, Op::Kernel(_)));
        let is_dense = |array: ArrayType| array.rank == 1 && array.order != Order::Strided;
        if is_new || !self.array_type(operand).is_ok_and(|array| !is_dense(array)) {
            return Ok(());
        }
        // NumPy passes over a dense axis of length one, so any of the others may be its innermost.
        for axis in self.view_of(operand)?.axes.into_iter().filter(|axis| !axis.is_dense) {
            let is_forward = self.prim(&p::IS_NATURAL, &[axis.stride]);
            self.guess(&p::REQUIRE, &[is_forward], None)?;
        }
        Ok(())
    }

    /// NumPy does not fuse a lone product of complex numbers if it is stored in place, or broadcast.
    fn guess_has_several_products(&mut self, args: &[Value], out: Option<Value>) -> Step<()> {
        let mut ranks: Vec<_> =
            args.iter().filter_map(|arg| Some((self.array_type(*arg).ok()?.rank, *arg))).collect();
        ranks.sort();
        let highest = ranks.last().filter(|(rank, _)| *rank != ranks[0].0).map(|(_, array)| *array);
        let Some(array) = out.or(highest) else { return Ok(()) };
        let (count, minus_one) = (self.element_count(array)?, self.int(-1));
        let others = self.prim(&p::WRAPPING_ADD, &[count, minus_one]);
        let has_others = self.prim(&p::NONZERO, &[others]);
        self.guess(&p::REQUIRE, &[has_others], None).map(drop)
    }

    /// NumPy takes short cuts along an axis that an exponent is broadcast on.
    fn guess_is_not_broadcast(&mut self, exponent: Value) -> Step<()> {
        if !self.is_array(exponent) {
            return Ok(());
        }
        let minus_one = self.int(-1);
        for axis in self.view_of(exponent)?.axes {
            let others = self.prim(&p::WRAPPING_ADD, &[axis.length, minus_one]);
            let span = self.prim(&p::WRAPPING_MUL, &[others, axis.stride]);
            let moves = self.prim(&p::NONZERO, &[span]);
            self.guess(&p::REQUIRE, &[moves], None)?;
        }
        Ok(())
    }

    /// The ufunc that NumPy uses for a power of an array, and how many of the operands it takes.
    fn power_of_array(&self, args: &[Value], dtype: DType) -> Step<(&'static str, usize)> {
        // Among matrices, `guess_is_not_broadcast` would often be wrong.
        let is_broadcast = self.is_array(args[1])
            && args.iter().any(|arg| self.array_type(*arg).is_ok_and(|array| array.rank > 1));
        only_if(self.array_type(args[0])?.dtype != DType::Bool && !dtype.is_complex() && !is_broadcast)?;
        let exponent = match self.constant(args[1]) {
            Some(&Const::Int(int)) => int as f64,
            Some(&Const::Float(bits)) => f64::from_bits(bits),
            _ => f64::NAN,
        };
        Ok(match exponent {
            2.0 => ("square", 1),
            0.5 if dtype.is_float() => ("sqrt", 1),
            _ => ("power", 2),
        })
    }

    /// `numpy.where` with three operands, as an expression of this dtype.
    pub(super) fn selection(&mut self, [condition, yes, no]: [Value; 3], dtype: DType) -> Step<Expression> {
        let mut expression = Expression::default();
        let nodes = [(condition, DType::Bool), (yes, dtype), (no, dtype)];
        let nodes = nodes
            .into_iter()
            .map(|(value, dtype)| self.add_operand(&mut expression, value, dtype))
            .collect::<Step<_>>()?;
        expression.add(
            Work::Inline(if dtype.is_float() { &p::NP_BLEND } else { &p::NP_SELECT }),
            nodes,
            dtype,
            false,
        );
        Ok(expression)
    }

    pub(super) fn choose(&mut self, operands: [Value; 3]) -> Step {
        let [_, yes, no] = [self.kind(operands[0])?, self.kind(operands[1])?, self.kind(operands[2])?];
        only_if(operands.iter().any(|operand| self.is_array(*operand)))?;
        let expression = self.selection(operands, promote(&[yes, no]))?;
        Ok(self.evaluate(expression))
    }
}
