//! Conversions between Python's numbers and NumPy's scalars.

use frazil_abi::{DType, Width};
use frazil_flow::Const;
use frazil_ir::{Atom, INT, Primitive, Type, Value, primitives as p};

use super::ufuncs::Kind;
use super::{only_if, scalar_type};
use crate::builder::{Builder, Step, Stop};

/// How an element is converted, and whether that can raise a flag. NumPy's result for a float that does not
/// fit an unsigned word depends on its compiler.
pub(super) fn conversion(from: DType, to: DType) -> Step<(&'static Primitive, bool)> {
    Ok(match to {
        DType::Bool => (&p::NONZERO, false),
        DType::C128 => (&p::NP_CAST, false),
        _ if from.is_complex() => return Err(Stop::Unsupported),
        DType::U32 | DType::U64 if from.is_float() => return Err(Stop::Unsupported),
        _ if from.is_float() && to.size() < 4 => (&p::NP_CAST_THROUGH_INT32, true),
        _ => (&p::NP_CAST, from.is_float() && to != DType::F64),
    })
}

impl Builder<'_, '_> {
    /// For a value that has been dispatched on. Of numbers that were kept together, any one will do.
    pub(super) fn kind(&self, value: Value) -> Step<Kind> {
        only_if(self.out.ty(value).all(|atom| Kind::of(atom).is_some()))?;
        self.out.ty(value).atoms().last().and_then(Kind::of).ok_or(Stop::Unsupported)
    }

    /// Whether a union keeps each of its atoms as a double, so that reading one needs no test.
    fn is_all_real(&self, ty: &Type) -> bool {
        let holds_int = self.ints_as_floats() && ty.could_hold_int_as_float();
        ty.single().is_none() && ty.all(|atom| atom.is_double() || (holds_int && *atom == INT))
    }

    /// A number as a scalar of this dtype. It exits where storing the number in an array would raise or warn,
    /// or would wrap it around.
    pub(super) fn as_scalar(&mut self, value: Value, to: DType) -> Step {
        if to == DType::F64 && self.is_all_real(&self.ty(value)) {
            return Ok(self.prim_as(&p::NUMBER_VALUE, &[value], scalar_type(to)));
        }
        let value = self.expect(value, |atom| Kind::of(atom).is_some() && !matches!(atom, Atom::Array(_)))?;
        self.nested(|b| b.dispatch(value, &mut |b, value| b.convert_scalar(value, to)))
    }

    fn convert_scalar(&mut self, value: Value, to: DType) -> Step {
        let (atom, from, ty) = (self.atom(value), self.kind(value)?.dtype(), scalar_type(to));
        let is_wide = atom == Atom::Int(Width::Bits128);
        Ok(match to {
            _ if atom == Atom::NumpyScalar(to) => value,
            DType::Bool => self.prim_as(&p::NONZERO, &[value], ty),
            _ if from.is_complex() => return self.raises(),
            DType::C128 => {
                let real = self.convert_scalar(value, DType::F64)?;
                self.prim_as(&p::NP_CAST, &[real], ty)
            }
            DType::F64 => self.prim_as(&p::NP_CAST, &[value], ty),
            DType::F32 if from.is_float() || matches!(atom, Atom::Int(_)) => {
                let double = self.convert_scalar(value, DType::F64)?;
                let single = self.prim_as(&p::NP_CAST, &[double], ty);
                let is_moderate = matches!(self.constant(value), Some(&Const::Float(bits)) if f64::from_bits(bits).abs() < 1e38);
                if !is_moderate && atom != INT {
                    self.fill(&p::NP_CHECK, &[single]);
                }
                single
            }
            _ if from.is_float() => {
                let whole = self.prim(&p::FLOAT_TO_INT, &[value]);
                self.convert_scalar(whole, to)?
            }
            _ if to == DType::F32
                || (from.fits_in(to) && !is_wide)
                || self.known_int(value).is_some_and(|int| to.holds(int)) =>
            {
                self.prim_as(&p::NP_CAST, &[value], ty)
            }
            _ => self.prim_as(&p::NP_FIT, &[value], ty),
        })
    }

    /// Turns each NumPy scalar that `is_wanted` takes into the number that `item()` gives.
    fn with_python_numbers(&mut self, value: Value, is_wanted: fn(DType) -> bool) -> Step {
        let dtype_of = move |atom: &Atom| {
            if let Atom::NumpyScalar(dtype) = *atom {
                Some(dtype).filter(|dtype| is_wanted(*dtype))
            } else {
                None
            }
        };
        if !self.out.ty(value).any(|atom| dtype_of(atom).is_some()) {
            return Ok(value);
        }
        if self.ty(value).all(Atom::is_double) && self.is_all_real(&self.ty(value)) {
            return Ok(self.prim(&p::NUMBER_VALUE, &[value]));
        }
        self.nested(|b| {
            b.dispatch_by(value, |_, atom| dtype_of(atom), &mut |b, value| {
                Ok(match dtype_of(&b.atom(value)) {
                    None => value,
                    Some(DType::Bool) => b.prim(&p::NONZERO, &[value]),
                    Some(DType::C128) => b.as_python_complex(value),
                    Some(DType::U64) => b.prim_as(&p::NP_FIT, &[value], INT.into()),
                    Some(dtype) => b.prim_as(
                        &p::NP_CAST,
                        &[value],
                        if dtype.is_float() { Atom::Float } else { INT }.into(),
                    ),
                })
            })
        })
    }

    pub(in crate::builder) fn as_python_number(&mut self, value: Value) -> Step {
        self.with_python_numbers(value, |_| true)
    }

    /// What `__index__` makes of NumPy's integers.
    pub(in crate::builder) fn as_python_index(&mut self, value: Value) -> Step {
        self.with_python_numbers(value, DType::is_integer)
    }
}
