//! New arrays.

use frazil_abi::{ArrayType, DType, HIGHEST_RANK, Order};
use frazil_ir::{Atom, Op, Value, primitives as p};

use super::indexing::is_index;
use super::only_if;
use super::ufuncs::{Kind, promote};
use crate::builder::{Builder, Step, Stop};

/// A longer display is left to NumPy, since each element is a line of C.
const MOST_LITERAL_ELEMENTS: usize = 64;

fn dtype_named(name: &str) -> Option<DType> {
    const CODES: [&str; 12] = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8", "c16"];
    match name {
        "int" => Some(DType::I64),
        "complex" => Some(DType::C128),
        "float" | "d" | "double" => Some(DType::F64),
        _ => DType::ALL.into_iter().find(|dtype| [dtype.name(), CODES[*dtype as usize]].contains(&name)),
    }
}

impl Builder<'_, '_> {
    /// The dtype that a type, a string or another array's `dtype` names.
    pub(super) fn named_dtype(&self, value: Value) -> Step<DType> {
        if let Some(&[array]) = self.made_by(value, &p::ARRAY_DTYPE) {
            return Ok(self.array_type(array)?.dtype);
        }
        let class = self.out.ty(value).single().and_then(|atom| self.builtin_name(atom));
        let class = class
            .as_ref()
            .and_then(|name| name.strip_prefix("builtins.").or_else(|| name.strip_prefix("numpy.")));
        class.or(self.known_str(value).as_deref()).and_then(dtype_named).ok_or(Stop::Unsupported)
    }

    pub(super) fn dtype_or(&self, value: Option<Value>, default: DType) -> Step<DType> {
        value.map_or(Ok(default), |value| self.named_dtype(value))
    }

    /// The items of a tuple, or of a list that was written out just now and has not been used since.
    pub(super) fn displayed_items(&mut self, value: Value) -> Step<Vec<Value>> {
        if self.out.ty(value).single().is_some_and(Atom::is_fixed_tuple) {
            return Ok(self.parts(value));
        }
        let made = self
            .definition(value)
            .filter(|inst| inst.op == Op::Primitive(&p::LIST_NEW))
            .ok_or(Stop::Unsupported)?;
        let is_temporary = |(register, held): (&frazil_flow::Reg, &Value)| {
            *held != value
                || (!self.is_remembered_global(*register)
                    && self.flow.register(*register).kind == frazil_flow::RegisterKind::Temporary)
        };
        only_if(self.env.iter().all(is_temporary) && self.user_class(&self.atom(value)).is_none())?;
        let since = || self.out.block(self.block).insts.iter().skip_while(|inst| inst.dst != Some(value));
        let uses: Vec<_> =
            since().filter(|inst| inst.args.first() == Some(&value) && inst.op != Op::Widen).collect();
        let is_only_filled = uses.iter().all(|inst| inst.op == Op::Primitive(&p::LIST_PUSH));
        let may_have_changed = since().any(|inst| matches!(inst.op, Op::Call(_) | Op::CallOut { .. }));
        only_if(
            is_only_filled && !may_have_changed && self.known_int(made.args[0]) == Some(uses.len() as i64),
        )?;
        let before_widening = |item: Value| {
            self.definition(item).filter(|inst| inst.op == Op::Widen).map_or(item, |inst| inst.args[0])
        };
        Ok(uses.iter().map(|inst| before_widening(inst.args[1])).collect())
    }

    /// An integer, or a display of them.
    pub(super) fn shape_argument(&mut self, shape: Value) -> Step<Vec<Value>> {
        let lengths = if is_index(&self.ty(shape)) { vec![shape] } else { self.displayed_items(shape)? };
        only_if(
            (1..=HIGHEST_RANK).contains(&lengths.len())
                && lengths.iter().all(|length| is_index(&self.ty(*length))),
        )?;
        lengths.into_iter().map(|length| self.as_int(length)).collect()
    }

    pub(super) fn order_argument(&self, order: Option<Value>) -> Step<Order> {
        match order.map(|order| self.known_str(order)).as_ref().map(Option::as_deref) {
            None | Some(Some("C")) => Ok(Order::Rows),
            Some(Some("F")) => Ok(Order::Columns),
            _ => Err(Stop::Unsupported),
        }
    }

    pub(super) fn new_array(
        &mut self,
        lengths: &[Value],
        dtype: DType,
        order: Order,
        is_zeroed: bool,
    ) -> Value {
        let args =
            [self.int(dtype as i64), self.int(order as i64), self.bool(is_zeroed), self.tuple(lengths)];
        self.prim_as(&p::ARRAY_NEW, &args, Atom::Array(ArrayType::new(dtype, lengths.len(), order)).into())
    }

    /// A new array that a number or another array is broadcast into.
    pub(super) fn full_array(&mut self, lengths: &[Value], value: Value, dtype: DType, order: Order) -> Step {
        self.kind(value)?;
        let expression = self.expression_of(value, dtype)?;
        let array = self.new_array(lengths, dtype, order, false);
        self.fill_array(array, expression)
    }

    pub(super) fn identity_matrix(&mut self, size: Value) -> Step {
        let (size, one) = (self.as_int(size)?, self.int(1));
        let matrix = self.new_array(&[size, size], DType::F64, Order::Rows, true);
        let mut diagonal = self.view_of(matrix)?;
        let (rows, columns) = (diagonal.axes.remove(0), &mut diagonal.axes[0]);
        (columns.stride, columns.is_dense) =
            (self.prim(&p::WRAPPING_ADD, &[rows.stride, columns.stride]), false);
        let (diagonal, ones) = (self.value_of(&diagonal)?, self.expression_of(one, DType::F64)?);
        self.fill_array(diagonal, ones).map(|_| matrix)
    }

    /// `array.copy()`, which is in C order whatever the original is.
    pub(super) fn copied(&mut self, array: Value) -> Step {
        let lengths = self.lengths(array)?;
        self.full_array(&lengths, array, self.array_type(array)?.dtype, Order::Rows)
    }

    pub(super) fn vector_of(&mut self, numbers: &[Value], dtype: DType) -> Step {
        self.array_of(&[numbers.len()], numbers, dtype)
    }

    fn array_of(&mut self, lengths: &[usize], numbers: &[Value], dtype: DType) -> Step {
        let numbers: Vec<Value> =
            numbers.iter().map(|number| self.as_scalar(*number, dtype)).collect::<Step<_>>()?;
        let lengths: Vec<Value> = lengths.iter().map(|length| self.int(*length as i64)).collect();
        let array = self.new_array(&lengths, dtype, Order::Rows, false);
        let mut flat = self.view_of(array)?;
        flat.axes.drain(..lengths.len() - 1);
        for (position, number) in (0..).zip(numbers) {
            let position = self.int(position);
            let element = self.view_at(flat.clone(), position);
            self.store_element(&element, number)?;
        }
        Ok(array)
    }

    /// `numpy.array` of a display of numbers, or of such displays.
    pub(super) fn literal_array(&mut self, display: Value, dtype: Option<DType>) -> Step {
        let (mut lengths, mut items) = (Vec::new(), vec![display]);
        while items.first().is_some_and(|first| self.kind(*first).is_err()) {
            let rows: Vec<Vec<Value>> =
                items.iter().map(|item| self.displayed_items(*item)).collect::<Step<_>>()?;
            only_if(rows.iter().all(|row| row.len() == rows[0].len()))?;
            lengths.push(rows[0].len());
            items = rows.concat();
        }
        let is_number = |atom: &Atom| {
            Kind::of(atom).is_some()
                && !matches!(atom, Atom::Array(_) | Atom::Int(frazil_abi::Width::Bits128))
        };
        only_if((1..=HIGHEST_RANK).contains(&lengths.len()) && items.len() <= MOST_LITERAL_ELEMENTS)?;
        only_if(items.iter().all(|item| self.ty(*item).all(is_number)))?;
        let dtype = dtype.map_or_else(|| self.common_dtype(&items), Ok)?;
        self.array_of(&lengths, &items, dtype)
    }

    /// The dtype of an array of these numbers, if that does not depend on which atom each of them is.
    pub(super) fn common_dtype(&self, numbers: &[Value]) -> Step<DType> {
        let dtypes = |number: &Value| -> Vec<Kind> {
            self.out
                .ty(*number)
                .atoms()
                .iter()
                .filter_map(Kind::of)
                .map(|kind| Kind::Strong(kind.dtype()))
                .collect()
        };
        let certain: Vec<Kind> = numbers
            .iter()
            .map(dtypes)
            .filter(|kinds| kinds.iter().all(|kind| *kind == kinds[0]))
            .flatten()
            .collect();
        let dtype = promote(&numbers.iter().flat_map(dtypes).collect::<Vec<_>>());
        only_if(promote(&certain) == dtype)?;
        Ok(if numbers.is_empty() { DType::F64 } else { dtype })
    }

    /// An array as it is, or a display as one.
    pub(super) fn as_array(&mut self, value: Value) -> Step {
        if self.is_array(value) { Ok(value) } else { self.literal_array(value, None) }
    }

    /// `numpy.arange` of integers.
    pub(super) fn array_range(&mut self, bounds: &[Value], dtype: Option<Value>) -> Step {
        let dtype = self.dtype_or(dtype, DType::I64)?;
        let is_word = |atom: &Atom| matches!(*atom, frazil_ir::INT | Atom::NumpyScalar(DType::I64));
        only_if(
            matches!(dtype, DType::I64 | DType::F64)
                && bounds.iter().all(|bound| self.ty(*bound).all(is_word)),
        )?;
        let mut parts = vec![self.int(0), self.int(0), self.int(1)];
        for (part, bound) in parts[usize::from(bounds.len() == 1)..].iter_mut().zip(bounds) {
            // NumPy works the length out in floats, which is exact only for modest bounds.
            let bound = self.as_int(*bound)?;
            *part = self.guess_modest(bound)?;
        }
        let is_moving = self.number_truth(parts[2]);
        self.require(is_moving)?;
        let count = self.prim(&p::RANGE_LENGTH, &parts);
        let ty = Atom::Array(ArrayType::new(DType::I64, 1, Order::Rows)).into();
        let integers = self.prim_as(&p::ARRAY_RANGE, &[parts[0], parts[2], count], ty);
        self.with_dtype(integers, dtype)
    }

    fn guess_modest(&mut self, int: Value) -> Step {
        self.may_guess()?;
        let ty = super::scalar_type(DType::I32);
        self.emit(Op::Primitive(&p::NP_FIT), &[int], ty, Some(frazil_abi::Cause::WrongGuess));
        Ok(int)
    }
}
