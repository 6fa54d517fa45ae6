//! Numbers, arrays, and the functions and modules that a kernel names: the values that cross the boundary with
//! no bookkeeping. Each is borrowed, and is tested only for being of the same kind as it once was.

use frazil_abi::{Form, NumpyType, ReprId, StructKind, Symbol, SymbolId, Unit};
use pyo3::prelude::*;
use pyo3::types::PyBool;

use super::Session;
use crate::cpython::{self, Object, Owned, py};
use crate::memory::Address;
use crate::numpy::{self, ExactType};
use crate::tables::Tables;

pub(super) enum Expected {
    Absent,
    /// One that is never freed.
    Exactly(Object),
    Bool,
    Int,
    IntAsFloat,
    Float {
        may_be_nan: bool,
    },
    Numpy(ExactType),
    /// By its dict.
    Module(Object),
    Function {
        function: Object,
        code: Owned,
        globals: Object,
        defaults: usize,
    },
}

/// Fills one slot with one arm of its type.
pub(super) struct Reader {
    expected: Expected,
    at: Address,
    tag: Option<(Address, u64)>,
}

impl Session {
    /// For values like the one that has just been read into `filled`. The reader fills `at`.
    pub(super) fn reader(&self, repr: ReprId, filled: Address, at: Address) -> Option<Reader> {
        let expected = match *self.tables.active_form(repr, filled) {
            Form::Unit(Unit::Absent) => Expected::Absent,
            Form::Unit(Unit::None) => Expected::Exactly(Object::none()),
            Form::Unit(Unit::Symbol(symbol)) => self.expected_symbol(symbol)?,
            Form::Bool => Expected::Bool,
            Form::Int => Expected::Int,
            Form::IntAsFloat => Expected::IntAsFloat,
            Form::Float => Expected::Float { may_be_nan: !self.tables.manifest.compares_float_identity },
            Form::Numpy(ty) => Expected::Numpy(ExactType::new(ty)),
            _ => return None,
        };
        let tag = match *self.tables.form(repr) {
            Form::Tagged { tag_offset, .. } => {
                Some((at.plus(tag_offset as usize), filled.plus(tag_offset as usize).get()))
            }
            _ => None,
        };
        Some(Reader { expected, at, tag })
    }

    fn expected_symbol(&self, symbol: SymbolId) -> Option<Expected> {
        let object = self.bindings.object(symbol)?;
        match &self.tables.manifest.symbols[symbol.index()] {
            Symbol::Builtin(_) => Some(Expected::Exactly(object)),
            Symbol::Namespace(_) => Some(Expected::Module(object)),
            Symbol::Function { defaults, keyword_defaults, .. } if keyword_defaults.is_empty() => {
                let (code, globals) = (object.function_code().owned(), object.function_globals());
                Some(Expected::Function { function: object, code, globals, defaults: *defaults as usize })
            }
            _ => None,
        }
    }
}

impl Reader {
    /// Says whether the value is as expected.
    #[inline(always)]
    pub(super) fn read(&self, value: Option<Object>) -> bool {
        let Some(object) = value else { return matches!(self.expected, Expected::Absent) && self.set(()) };
        match self.expected {
            Expected::Numpy(ref exact) => match exact.ty {
                _ if !exact.admits(object) => false,
                NumpyType::Array(_) => self.set(object),
                NumpyType::Scalar(dtype) => {
                    self.at.copy_from(numpy::scalar_address(object), dtype.size() as usize);
                    self.set(())
                }
            },
            Expected::Absent => false,
            Expected::Exactly(wanted) => object == wanted && self.set(()),
            Expected::Bool => object.is_bool() && self.set(object.int_value() == Some(1)),
            Expected::Int => object.is_int() && object.int_value().is_some_and(|int| self.set(int)),
            Expected::IntAsFloat => {
                object.is_int()
                    && object
                        .int_value()
                        .is_some_and(|int| int.unsigned_abs() < 1 << 53 && self.set(int as f64))
            }
            Expected::Float { may_be_nan } => {
                object.is_float()
                    && (may_be_nan || !object.float_value().is_nan())
                    && self.set(object.float_value())
            }
            Expected::Module(dict) => object.is_module() && object.module_dict() == dict && self.set(()),
            Expected::Function { function, ref code, globals, defaults } => {
                object == function
                    && object.is_function()
                    && (object.function_code(), object.function_globals()) == (Object::of(code), globals)
                    && object.function_defaults().map_or(0, Object::length) == defaults
                    && object.function_keyword_defaults().is_none()
                    && self.set(())
            }
        }
    }

    #[inline(always)]
    fn set<T: Copy>(&self, value: T) -> bool {
        self.at.set(value);
        if let Some((at, tag)) = self.tag {
            at.set(tag);
        }
        true
    }

    /// Whether it has just read this very number.
    pub(super) fn has_read(&self, form: &Form, at: Address) -> bool {
        let is_alike = matches!(
            (&self.expected, form),
            (Expected::Int, Form::Int)
                | (Expected::IntAsFloat, Form::IntAsFloat)
                | (Expected::Float { .. }, Form::Float)
        );
        is_alike && self.at.get::<u64>() == at.get::<u64>()
    }
}

impl Tables {
    pub(super) fn is_plain_result(&self, repr: ReprId) -> bool {
        match self.form(repr) {
            Form::Never
            | Form::Unit(Unit::None)
            | Form::Bool
            | Form::Int
            | Form::IntAsFloat
            | Form::Float => true,
            Form::Numpy(_) => true,
            Form::Struct(StructKind::Tuple, fields) => {
                fields.iter().all(|field| self.is_plain_result(field.repr))
            }
            Form::Tagged { arms, .. } => arms.iter().all(|arm| self.is_plain_result(*arm)),
            _ => false,
        }
    }

    /// Takes over the value's references. `original` finds the object that a number came from, if it did.
    #[inline]
    pub(super) fn write_plain_result(
        &self,
        repr: ReprId,
        at: Address,
        original: &impl Fn(&Form, Address) -> Option<Object>,
    ) -> PyResult<Owned> {
        match self.active_form(repr, at) {
            Form::Numpy(NumpyType::Scalar(dtype)) => numpy::new_result(*dtype, at),
            Form::Numpy(NumpyType::Array(_)) => Ok(at.get::<Object>().assume_owned()),
            Form::Unit(_) => Ok(Object::none().owned()),
            Form::Bool => Ok(PyBool::new(py(), at.get::<u8>() != 0).to_owned().into_any()),
            Form::Struct(_, fields) => self.write_plain_tuple(fields, at, original),
            form if let Some(object) = original(form, at) => Ok(object.owned()),
            Form::Int => cpython::new_int(at.get()),
            Form::IntAsFloat => cpython::new_int(at.get::<f64>() as i64),
            _ => cpython::new_float(at.get()),
        }
    }

    /// Making a tuple must not start a collection, whose finalizers could free what was borrowed.
    #[inline(never)]
    fn write_plain_tuple(
        &self,
        fields: &[frazil_abi::Slot],
        at: Address,
        original: &impl Fn(&Form, Address) -> Option<Object>,
    ) -> PyResult<Owned> {
        let _paused = crate::region::PausedInterpreter::new();
        let tuple = cpython::new_tuple(fields.len())?;
        for (index, &field) in fields.iter().enumerate() {
            let item = self.write_plain_result(field.repr, at.slot(field), original)?;
            cpython::exchange(Object::of(&tuple).item_address(index), Some(item));
        }
        Ok(tuple)
    }
}
