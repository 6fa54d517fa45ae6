//! Finds NumPy's C API, and tests that its objects are laid out as this module expects.

use std::ffi::{CStr, c_int, c_uint};
use std::sync::OnceLock;

use frazil_abi::DType;
use pyo3::ffi;
use pyo3::prelude::*;

use super::Shared;
use super::array::Array;
use crate::cpython::{self, BODY, Object, Owned, name};
use crate::memory::Address;

/// Positions in the table `_ARRAY_API`, which NumPy keeps fixed.
const ARRAY_TYPE: usize = 2;
const DESCR_FROM_TYPE: usize = 45;
const SCALAR: usize = 60;
const NEW_FROM_DESCR: usize = 94;
const ZEROS: usize = 183;
const FEATURE_VERSION: usize = 211;
const DEFAULT_HANDLER: usize = 306;
const ARRAY_FUNCTIONS: usize = 365;

/// NumPy 2.3. Earlier releases raise arrays to powers, and buffer reductions, by other rules.
const OLDEST_FEATURE_VERSION: c_uint = 0x14;

pub(super) struct Api {
    table: Address,
    /// The namespace of `numpy._core._multiarray_umath`.
    pub(super) core: Object,
    pub(super) array_class: Object,
    pub(super) default_handler: Object,
    /// The context variable behind `numpy.errstate`.
    pub(super) errstate_variable: Object,
    /// By dtype.
    descriptors: [Object; DType::ALL.len()],
}

static API: Shared<OnceLock<Option<Api>>> = Shared(OnceLock::new());

/// Nothing until NumPy has been imported, or if it is a release that native code cannot use.
#[inline]
pub(super) fn find() -> Option<&'static Api> {
    API.0.get().map_or_else(find_at_first, Option::as_ref)
}

#[cold]
fn find_at_first() -> Option<&'static Api> {
    let core = cpython::imported("numpy._core._multiarray_umath")?;
    _ = API.0.set(Api::load(core).filter(|api| api.passes_self_test() == Some(true)));
    API.0.get()?.as_ref()
}

/// For the functions that generated code calls.
#[inline]
pub(super) fn api() -> &'static Api {
    API.0.get().and_then(Option::as_ref).expect("a region with arrays is entered only once NumPy is found")
}

/// What a capsule holds.
pub(super) fn capsule_contents(capsule: Object, name: Option<&CStr>) -> Option<Address> {
    // SAFETY: the object is alive, and CPython checks its type and its name.
    let contents =
        unsafe { ffi::PyCapsule_GetPointer(capsule.pointer(), name.map_or(std::ptr::null(), CStr::as_ptr)) };
    succeeded((!contents.is_null()).then(|| Address::of(contents)))
}

/// Clears CPython's error if a call gave nothing.
fn succeeded<T>(result: Option<T>) -> Option<T> {
    if result.is_none() {
        drop(PyErr::take(cpython::py()));
    }
    result
}

pub(super) fn type_number(dtype: DType) -> u8 {
    // `longlong` and `ulonglong` come before the floats, and `longdouble` and `complex64` after them.
    dtype as u8 + 2 * u8::from(dtype.is_inexact()) + 2 * u8::from(dtype.is_complex())
}

#[inline]
pub(super) fn dtype_numbered(number: i32) -> Option<DType> {
    match number {
        0..=8 => Some(DType::ALL[number as usize]),
        11 => Some(DType::F32),
        12 => Some(DType::F64),
        15 => Some(DType::C128),
        _ => None,
    }
}

impl Api {
    fn load(core: Object) -> Option<Self> {
        let table = capsule_contents(core.dict_get(name!("_ARRAY_API"))?, None)?;
        let entry = |index: usize| table.plus(index * 8);
        if entry(FEATURE_VERSION).get::<extern "C" fn() -> c_uint>()() < OLDEST_FEATURE_VERSION {
            return None;
        }
        let descriptor = entry(DESCR_FROM_TYPE).get::<extern "C" fn(c_int) -> Object>();
        Some(Self {
            table,
            core: Object::leak(core.owned()),
            array_class: entry(ARRAY_TYPE).get(),
            default_handler: entry(DEFAULT_HANDLER).get::<Address>().get(),
            errstate_variable: Object::leak(core.dict_get(name!("_extobj_contextvar"))?.owned()),
            descriptors: DType::ALL.map(|dtype| descriptor(type_number(dtype).into())),
        })
    }

    fn passes_self_test(&self) -> Option<bool> {
        let array = self.allocate(DType::I16, &[3, 5])?;
        let object = array.object().assume_owned();
        let interface = object.getattr("__array_interface__").ok()?;
        let (data, _): (usize, bool) = interface.get_item("data").ok()?.extract().ok()?;
        let row = object.get_item(1).ok()?;
        let number = self.scalar(DType::F64, Address::of(&1.5f64))?;
        let settings = self.core.dict_get(name!("_get_extobj_dict"))?.call(&[]).ok()?;
        Some(
            array.data().0 == data
                && array.dtype_if_supported() == Some(DType::I16)
                && (array.lengths(), array.strides()) == (&[3, 5][..], &[10, 2][..])
                && array.flags()
                    == object.getattr("flags").ok()?.getattr("num").ok()?.extract::<u32>().ok()?
                && Object::of(&row).member(super::array::BASE) == Some(array.object())
                && self.array_class.slots().tp_weaklistoffset == super::array::WEAK_REFERENCES as isize
                && self.array_class.slots().tp_basicsize >= super::array::HANDLER as isize + 8
                && Object::of(&number).class() == self.scalar_class(DType::F64)
                && Object::of(&number).float_value() == 1.5
                && super::errors::errstate(self)?.buffer_size
                    == settings.get_item("bufsize").ok()?.extract::<isize>().ok()?,
        )
    }

    fn function<F: Copy>(&self, index: usize) -> F {
        self.table.plus(index * 8).get()
    }

    pub(super) fn descriptor(&self, dtype: DType) -> Object {
        self.descriptors[dtype as usize]
    }

    /// A reference for a function that takes one over.
    fn new_descriptor(&self, dtype: DType) -> Object {
        Object::leak(self.descriptors[dtype as usize].owned())
    }

    pub(super) fn scalar_class(&self, dtype: DType) -> Object {
        self.descriptors[dtype as usize].address().plus(BODY).get()
    }

    #[inline]
    pub(super) fn scalar(&self, dtype: DType, value: Address) -> Option<Owned> {
        if dtype == DType::F64 {
            return self.double(value.get());
        }
        let scalar: extern "C" fn(Address, Object, Address) -> Option<Object> = self.function(SCALAR);
        succeeded(scalar(value, self.descriptors[dtype as usize], Address::NULL)).map(Object::assume_owned)
    }

    /// As `PyArrayScalar_New` makes one.
    #[inline]
    fn double(&self, value: f64) -> Option<Owned> {
        let class = self.scalar_class(DType::F64);
        // SAFETY: the slot is the class's own.
        let scalar = succeeded(Object::new(unsafe { class.slots().tp_alloc?(class.pointer().cast(), 0) }))?;
        scalar.address().plus(BODY).set(value);
        Some(scalar.assume_owned())
    }

    /// A new reference to an array in C order that owns its memory.
    pub(super) fn allocate(&self, dtype: DType, lengths: &[i64]) -> Option<Array> {
        self.wrap(dtype, lengths, Address::NULL)
    }

    /// The same over memory that something else owns, unless `data` is null.
    pub(super) fn wrap(&self, dtype: DType, lengths: &[i64], data: Address) -> Option<Array> {
        type New = extern "C" fn(
            Object,
            Object,
            c_int,
            *const i64,
            Address,
            Address,
            c_int,
            Address,
        ) -> Option<Array>;
        let (descriptor, rank) = (self.new_descriptor(dtype), lengths.len() as c_int);
        let new: New = self.function(NEW_FROM_DESCR);
        succeeded(new(
            self.array_class,
            descriptor,
            rank,
            lengths.as_ptr(),
            Address::NULL,
            data,
            0,
            Address::NULL,
        ))
    }

    pub(super) fn zeros(&self, dtype: DType, lengths: &[i64]) -> Option<Array> {
        crate::gil::take();
        let zeros: extern "C" fn(c_int, *const i64, Object, c_int) -> Option<Array> = self.function(ZEROS);
        succeeded(zeros(lengths.len() as c_int, lengths.as_ptr(), self.new_descriptor(dtype), 0))
    }

    /// The dtype's `PyArray_ArrFuncs`.
    pub(super) fn array_functions(&self, dtype: DType) -> Address {
        self.function::<extern "C" fn(Object) -> Address>(ARRAY_FUNCTIONS)(self.descriptors[dtype as usize])
    }
}
