//! Which live objects are NumPy's arrays, scalars and functions.

use std::cell::Cell;

use frazil_abi::{ArrayType, DType, HIGHEST_RANK, NumpyType, Order};
use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;

use super::Shared;
use super::api::{self, api};
use super::array::{ALIGNED, Array, PLAIN_FLAGS, WRITEABLE};
use crate::cpython::{BODY, Object, Owned, name};
use crate::memory::Address;
use crate::view::classes::{Nature, nature_of};

/// The most exact type of an array or a scalar that native code can use.
pub(crate) fn type_of(object: Object) -> Option<NumpyType> {
    let api = api::find()?;
    if object.class() != api.array_class {
        return DType::ALL
            .into_iter()
            .rfind(|dtype| api.scalar_class(*dtype) == object.class())
            .map(NumpyType::Scalar);
    }
    let array = Array::of(object);
    let is_usable =
        array.flags() & (!PLAIN_FLAGS | ALIGNED) == ALIGNED && (1..=HIGHEST_RANK).contains(&array.rank());
    let dtype = array.dtype_if_supported().filter(|_| is_usable)?;
    let order = [Order::Rows, Order::Columns].into_iter().find(|order| has_order(array, *order));
    Some(NumpyType::Array(ArrayType {
        dtype,
        rank: array.rank(),
        order: order.unwrap_or(Order::Strided),
        may_be_read_only: array.flags() & WRITEABLE == 0,
    }))
}

fn has_order(array: Array, order: Order) -> bool {
    order.dense_axis(array.rank()).is_none_or(|axis| {
        let stride = array.strides()[axis];
        // Even one element gets other bits from some ufuncs if its stride is negative.
        stride == array.dtype().size() || (array.lengths()[axis] == 1 && stride >= 0) || array.count() == 0
    })
}

/// Whether code that was compiled for this type can take the object.
pub(crate) fn suits(wanted: NumpyType, object: Object) -> bool {
    match (wanted, type_of(object)) {
        (NumpyType::Array(wanted), Some(NumpyType::Array(own))) => {
            (own.dtype, own.rank) == (wanted.dtype, wanted.rank)
                && own.may_be_read_only <= wanted.may_be_read_only
                && has_order(Array::of(object), wanted.order)
        }
        (_, own) => own == Some(wanted),
    }
}

/// A test of a type that takes only a few loads, and refuses some objects that [`suits`] takes.
#[derive(Clone, Copy)]
pub(crate) struct ExactType {
    pub(crate) ty: NumpyType,
    class: Object,
    descriptor: Object,
    /// The flags that an array is judged by, of which it must have only the alignment and the right to write.
    flags: u32,
    /// The axis along which an array's elements must be side by side, and their size.
    dense: Option<(usize, i64)>,
}

impl ExactType {
    pub(crate) fn new(ty: NumpyType) -> Self {
        let (dtype, class, flags) = match ty {
            NumpyType::Scalar(dtype) => (dtype, api().scalar_class(dtype), 0),
            NumpyType::Array(array) => {
                let needed = if array.may_be_read_only { ALIGNED } else { ALIGNED | WRITEABLE };
                (array.dtype, api().array_class, !PLAIN_FLAGS | needed)
            }
        };
        let axis = if let NumpyType::Array(array) = ty { array.order.dense_axis(array.rank) } else { None };
        Self {
            ty,
            class,
            descriptor: api().descriptor(dtype),
            flags,
            dense: axis.map(|axis| (axis, dtype.size())),
        }
    }

    #[inline]
    pub(crate) fn admits(&self, object: Object) -> bool {
        let (NumpyType::Array(ty), true) = (self.ty, object.class() == self.class) else {
            return object.class() == self.class;
        };
        let array = Array::of(object);
        (array.descriptor() == self.descriptor || array.dtype_if_supported() == Some(ty.dtype))
            && array.rank() == ty.rank
            && array.flags() & self.flags == (ALIGNED | WRITEABLE) & self.flags
            && object.member(super::array::WEAK_REFERENCES).is_none()
            && self.dense.is_none_or(|(axis, size)| array.strides().get(axis) == Some(&size))
    }
}

/// Where a scalar object has its number.
pub(crate) fn scalar_address(scalar: Object) -> Address {
    scalar.address().plus(BODY)
}

#[inline]
pub(crate) fn new_scalar(dtype: DType, value: Address) -> PyResult<Owned> {
    api().scalar(dtype, value).ok_or_else(|| PyMemoryError::new_err(()))
}

/// The same, for the result of a short call, which has often been dropped by the time of the next but one.
#[inline]
pub(crate) fn new_result(dtype: DType, value: Address) -> PyResult<Owned> {
    static LATEST: Shared<Cell<[Option<Object>; 2]>> = Shared(Cell::new([None; 2]));
    if dtype != DType::F64 {
        return new_scalar(dtype, value);
    }
    let [last, before] = LATEST.0.get();
    if let Some(spare) = last.into_iter().chain(before).find(|scalar| scalar.references() == 1) {
        scalar_address(spare).set(value.get::<f64>());
        return Ok(spare.owned());
    }
    let scalar = new_scalar(dtype, value)?;
    LATEST.0.set([Some(Object::leak(scalar.clone())), last]);
    drop(before.map(Object::assume_owned));
    Ok(scalar)
}

pub(crate) fn is_random_generator(object: Object) -> bool {
    let class = object.class().class_name();
    matches!(&*class, "numpy.random._generator.Generator" | "numpy.random.mtrand.RandomState")
}

fn is_theirs(module: &str) -> bool {
    matches!(module.split('.').next(), Some("numpy" | "scipy"))
}

/// A quick test for the functions of NumPy and SciPy that are not plain C functions. `nature` is that of
/// the object's class.
pub(crate) fn may_be_function(object: Object, nature: Nature) -> bool {
    match nature {
        Nature::Ufunc | Nature::ArrayFunction => true,
        Nature::Function => {
            let globals = Some(object.function_globals()).filter(|globals| globals.is_dict());
            globals
                .and_then(|globals| globals.dict_get(name!("__name__"))?.text())
                .is_some_and(|module| is_theirs(&module))
        }
        Nature::Method => object.member(BODY + 8).is_some_and(is_random_generator),
        _ => object.is_class() && object.class_name() == "ndindex",
    }
}

/// The public name that a function of NumPy or SciPy claims to have. Native code knows these functions by
/// name, and never compiles their own Python.
pub(crate) fn function_name(function: Object) -> Option<String> {
    let attribute = |name| Object::of(&function.owned().getattr(name).ok()?).text();
    let nature = nature_of(function.class()).nature;
    let is_candidate = nature == Nature::CFunction || may_be_function(function, nature);
    let module = match is_candidate.then(|| attribute("__module__"))? {
        None if nature == Nature::Ufunc => "scipy.special".to_owned(),
        module => module.filter(|module| is_theirs(module))?,
    };
    Some(format!("{module}.{}", attribute("__name__")?))
}
