//! `numpy.concatenate`, and the functions that come down to it.

use frazil_abi::{ArrayType, Order};
use frazil_flow as flow;
use frazil_ir::{Atom, Op, Value, primitives as p};

use super::only_if;
use super::ufuncs::{Kind, promote};
use crate::builder::{Builder, Step, Stop};

impl Builder<'_, '_> {
    /// A number becomes a vector of one.
    fn at_least_vector(&mut self, value: Value) -> Step {
        if self.is_array(value) || self.kind(value).is_err() {
            return self.as_array(value);
        }
        let dtype = self.common_dtype(&[value])?;
        self.vector_of(&[value], dtype)
    }

    /// `name` is that of `concatenate`, `stack` or one of their variants.
    pub(super) fn join_display(&mut self, name: &str, display: Value, axis: Option<Value>) -> Step {
        let mut parts = Vec::new();
        for item in self.displayed_items(display)? {
            let part = if matches!(name, "concatenate" | "stack") {
                self.as_array(item)?
            } else {
                self.at_least_vector(item)?
            };
            let rank = self.array_type(part)?.rank;
            parts.push(match name {
                "vstack" if rank == 1 => self.with_new_axis(part, 0)?,
                "column_stack" if rank == 1 => self.with_new_axis(part, 1)?,
                "stack" => {
                    let position = axis.map_or(Ok(0), |axis| self.axis_number(axis, rank + 1))?;
                    self.with_new_axis(part, position)?
                }
                _ => part,
            });
        }
        let rank = self.array_type(*parts.first().ok_or(Stop::Unsupported)?)?.rank;
        let axis = match (name, axis) {
            ("hstack" | "column_stack", _) => usize::from(rank > 1),
            (_, Some(axis)) => self.axis_number(axis, rank)?,
            _ => 0,
        };
        self.join_arrays(&parts, axis)
    }

    /// `numpy.append`.
    pub(super) fn append_to_array(&mut self, head: Value, tail: Value, axis: Option<Value>) -> Step {
        let head = self.as_array(head)?;
        if let Some(axis) = axis {
            let (tail, axis) = (self.as_array(tail)?, self.axis_number(axis, self.array_type(head)?.rank)?);
            return self.join_arrays(&[head, tail], axis);
        }
        // Any number at all leaves doubles as they are, so it does not matter which kind it is.
        let dtype = self.array_type(head)?.dtype;
        let is_absorbed = dtype == frazil_abi::DType::F64
            && !self.is_array(tail)
            && self.kind(tail).is_ok()
            && !self.has_complex_dtype(tail);
        let tail = if is_absorbed { self.vector_of(&[tail], dtype)? } else { self.at_least_vector(tail)? };
        let parts = [self.as_vector(head)?, self.as_vector(tail)?];
        self.join_arrays(&parts, 0)
    }

    fn join_arrays(&mut self, parts: &[Value], axis: usize) -> Step {
        let types: Vec<ArrayType> = parts.iter().map(|part| self.array_type(*part)).collect::<Step<_>>()?;
        let dtype = promote(&types.iter().map(|ty| Kind::Strong(ty.dtype)).collect::<Vec<_>>());
        let result = ArrayType::new(dtype, types[0].rank, Order::Rows);
        only_if(
            types.iter().all(|ty| ty.rank == result.rank) && parts.len() <= frazil_abi::LONGEST_FIXED_TUPLE,
        )?;
        let parts: Vec<Value> =
            parts.iter().map(|part| self.with_dtype(*part, dtype)).collect::<Step<_>>()?;
        let (&[head, tail], 0, false) = (&parts[..], axis, self.is_nested) else {
            let args = [self.tuple(&parts), self.int(axis as i64)];
            return self.guess(&p::ARRAY_CONCATENATE, &args, Some(result));
        };
        self.guess(&p::REQUIRE_APPENDABLE, &[head, tail], None)?;
        let replaced = self.about_to_be_replaced(head).unwrap_or_else(|| self.none());
        let rows_to_come = self.int(0);
        // It counts as an effect, so that no later exit needs the old array.
        Ok(self.prim_as(&p::ARRAY_APPEND, &[head, tail, replaced, rows_to_come], Atom::Array(result).into()))
    }

    /// What the global or the attribute that this instruction's result goes to holds now, if that may be `array`.
    fn about_to_be_replaced(&mut self, array: Value) -> Option<Value> {
        // The object that gets an attribute is fetched after the value.
        let (result, rest) = (
            self.instr()?.dst?,
            &self.flow.block(self.point.block).instrs[self.next_point().index as usize..],
        );
        let (store, fetched) = match rest {
            [flow::Instr { dst: Some(copy), op: flow::Op::Copy(source), .. }, store, ..]
                if *source != result =>
            {
                (store, Some((*copy, *source)))
            }
            _ => (rest.first()?, None),
        };
        let held = match store.op.clone() {
            flow::Op::StoreGlobal(name, value) if value == result => {
                let globals = self.cx.world.codes()[self.code.index()].globals;
                let place = self.cx.demand_place(frazil_abi::Place::Global(globals, name));
                let ty = self.cx.place_type(place);
                ty.has(&self.atom(array)).then(|| self.emit(Op::LoadPlace(place), &[], ty, None))?
            }
            flow::Op::SetAttr { object, name, value } if value == result => {
                let variable =
                    fetched.filter(|(copy, _)| *copy == object).map_or(object, |(_, source)| source);
                let object = *self.env.get(&variable)?;
                let is_field =
                    |inst: &frazil_ir::Inst| inst.op == Op::LoadField(name.clone()) && inst.args == [object];
                self.definition(array)
                    .is_some_and(is_field)
                    .then(|| self.load_attribute(object, &name, None))?
            }
            _ => return None,
        };
        let wanted = self.atom(array);
        self.expect(held, |atom| *atom == wanted).ok()
    }
}
