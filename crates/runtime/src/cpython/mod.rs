//! CPython's objects, read and written without running any of the user's code.
//!
//! The offsets here are those of 64-bit CPython 3.11 to 3.14. [`self_test`] checks them at start-up.

pub(crate) mod attributes;
pub(crate) mod caches;
pub(crate) mod collections;
mod definitions;
pub(crate) mod iterators;
mod referents;
mod self_test;
pub(crate) mod sets;

use std::ffi::c_int;
use std::ptr::NonNull;

use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyString};
pub(crate) use self_test::{power_margin, self_test, twister_is_as_expected};

use crate::memory::Address;

unsafe extern "C" {
    static mut PyMethod_Type: ffi::PyTypeObject;
    static mut PyCell_Type: ffi::PyTypeObject;
    fn PyMethod_New(function: *mut ffi::PyObject, receiver: *mut ffi::PyObject) -> *mut ffi::PyObject;
    fn PyCell_New(value: *mut ffi::PyObject) -> *mut ffi::PyObject;
}

/// Where an object's own fields start.
pub(crate) const BODY: usize = 16;

pub(crate) type Owned = Bound<'static, PyAny>;

pub(crate) fn py() -> Python<'static> {
    // SAFETY: every way into this crate that touches an object takes a token, and none detaches.
    unsafe { Python::assume_attached() }
}

#[inline]
pub(crate) fn minor_version() -> u8 {
    frazil_sources::cpython::minor_version(py())
}

/// Takes over what a C API function returned.
fn adopt(result: *mut ffi::PyObject) -> PyResult<Owned> {
    // SAFETY: callers pass a new reference, or null with an error set.
    unsafe { Bound::from_owned_ptr_or_err(py(), result) }
}

/// Calls a method of `arguments[0]`.
pub(crate) fn call_method(name: Object, arguments: &[Owned]) -> PyResult<Owned> {
    adopt(try_method(name, arguments))
}

/// The same, giving a new reference, or null with CPython's error set.
pub(crate) fn try_method(name: Object, arguments: &[Owned]) -> *mut ffi::PyObject {
    let (start, keywords) = (arguments.as_ptr().cast(), std::ptr::null_mut());
    // SAFETY: a `Bound` is a transparent pointer, so the slice is a vector of live arguments.
    unsafe { ffi::PyObject_VectorcallMethod(name.pointer(), start, arguments.len(), keywords) }
}

pub(crate) fn intern(text: &str) -> Owned {
    PyString::intern(py(), text).into_any()
}

/// An interned string, made once.
macro_rules! name {
    ($text:literal) => {
        $crate::cpython::Object::of(pyo3::intern!($crate::cpython::py(), $text).as_any())
    };
}
pub(crate) use name;

/// A borrowed object.
///
/// Whoever holds one must know that something else keeps the object alive, and must check its type
/// before using a method that is named for one. The safety of everything below rests on that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub(crate) struct Object(NonNull<ffi::PyObject>);

macro_rules! exact_type_tests {
    ($($method:ident: $class:expr,)*) => {
        $(pub(crate) fn $method(self) -> bool {
            self.class().pointer() == (&raw mut $class).cast()
        })*
    };
}

impl Object {
    exact_type_tests! {
        is_bool: ffi::PyBool_Type,
        is_int: ffi::PyLong_Type,
        is_float: ffi::PyFloat_Type,
        is_complex: ffi::PyComplex_Type,
        is_any_exact_str: ffi::PyUnicode_Type,
        is_bytes: ffi::PyBytes_Type,
        is_tuple: ffi::PyTuple_Type,
        is_list: ffi::PyList_Type,
        is_dict: ffi::PyDict_Type,
        is_set: ffi::PySet_Type,
        is_frozenset: ffi::PyFrozenSet_Type,
        is_module: ffi::PyModule_Type,
        is_function: ffi::PyFunction_Type,
        is_member_descriptor: ffi::PyMemberDescr_Type,
        is_method_descriptor: ffi::PyMethodDescr_Type,
        is_method: PyMethod_Type,
        is_cell: PyCell_Type,
    }

    pub(crate) fn of<T>(object: &Bound<'_, T>) -> Self {
        Self(NonNull::new(object.as_ptr()).expect("a Bound is not null"))
    }

    pub(crate) fn new(pointer: *mut ffi::PyObject) -> Option<Self> {
        NonNull::new(pointer).map(Self)
    }

    pub(crate) fn none() -> Self {
        // SAFETY: it only takes the address of a static, which is not null.
        Self(unsafe { NonNull::new_unchecked(ffi::Py_None()) })
    }

    pub(crate) fn object_type() -> Self {
        Self::new((&raw mut ffi::PyBaseObject_Type).cast()).expect("a static has an address")
    }

    pub(crate) fn pointer(self) -> *mut ffi::PyObject {
        self.0.as_ptr()
    }

    pub(crate) fn address(self) -> Address {
        Address::of(self.pointer())
    }

    /// The object that this one's field at `offset` refers to.
    pub(crate) fn member(self, offset: usize) -> Option<Self> {
        self.address().plus(offset).get()
    }

    pub(crate) fn owned(self) -> Owned {
        // SAFETY: the object is alive.
        unsafe { Bound::from_borrowed_ptr(py(), self.pointer()) }
    }

    /// Takes over a reference that was kept in raw memory.
    pub(crate) fn assume_owned(self) -> Owned {
        // SAFETY: the caller gives up a reference that it owns.
        unsafe { Bound::from_owned_ptr(py(), self.pointer()) }
    }

    /// Gives up a reference, to be kept in raw memory.
    pub(crate) fn leak(object: Owned) -> Self {
        Self::new(object.into_ptr()).expect("a Bound is not null")
    }

    pub(crate) fn references(self) -> isize {
        self.address().get()
    }

    pub(crate) fn class(self) -> Self {
        self.address().plus(8).get()
    }

    pub(crate) fn is_none(self) -> bool {
        self == Self::none()
    }

    /// A string whose characters follow its header, as `text.h` needs.
    pub(crate) fn is_str(self) -> bool {
        const COMPACT: u32 = 1 << 5;
        self.is_any_exact_str() && self.address().plus(32).get::<u32>() & COMPACT != 0
    }

    pub(crate) fn is_any_set(self) -> bool {
        self.is_set() || self.is_frozenset()
    }

    pub(crate) fn is_class(self) -> bool {
        self.class().has_flag(ffi::Py_TPFLAGS_TYPE_SUBCLASS)
    }

    pub(crate) fn has_weak_references(self) -> bool {
        let offset = self.class().slots().tp_weaklistoffset;
        offset != 0 && self.member(offset as usize).is_some()
    }

    pub(crate) fn hash(self) -> i64 {
        // SAFETY: the object is alive.
        unsafe { ffi::PyObject_Hash(self.pointer()) as i64 }
    }

    pub(crate) fn call(self, arguments: &[Owned]) -> PyResult<Owned> {
        // SAFETY: a `Bound` is a transparent pointer, so the slice is a vector of live arguments.
        adopt(unsafe {
            ffi::PyObject_Vectorcall(
                self.pointer(),
                arguments.as_ptr().cast(),
                arguments.len(),
                std::ptr::null_mut(),
            )
        })
    }

    /// `keywords` is a tuple of the names of the last arguments.
    pub(crate) fn call_with_keywords(self, arguments: &[Owned], keywords: Self) -> PyResult<Owned> {
        let names = if keywords.length() == 0 { std::ptr::null_mut() } else { keywords.pointer() };
        // SAFETY: as in `call`, and there is an argument for each name.
        adopt(unsafe {
            ffi::PyObject_Vectorcall(
                self.pointer(),
                arguments.as_ptr().cast(),
                arguments.len() - keywords.length(),
                names,
            )
        })
    }

    pub(crate) fn float_value(self) -> f64 {
        self.address().plus(BODY).get()
    }

    pub(crate) fn int_value(self) -> Option<i64> {
        let mut overflow: c_int = 0;
        // SAFETY: it is an int, so this cannot raise.
        let value = unsafe { ffi::PyLong_AsLongLongAndOverflow(self.pointer(), &raw mut overflow) };
        (overflow == 0).then_some(value)
    }

    pub(crate) fn wide_value(self) -> Option<i128> {
        self.int_value().map(i128::from).or_else(|| self.owned().extract().ok())
    }

    /// The text of a string, or `None` for anything else.
    pub(crate) fn text(self) -> Option<String> {
        Some(self.owned().cast_exact::<PyString>().ok()?.to_str().ok()?.to_owned())
    }

    /// The length of a list, a tuple, a string or a dict.
    pub(crate) fn length(self) -> usize {
        self.address().plus(BODY).get()
    }

    /// Where a list or a tuple keeps its item at `index`.
    pub(crate) fn item_address(self, index: usize) -> Address {
        let items = match self.class().has_flag(ffi::Py_TPFLAGS_TUPLE_SUBCLASS) {
            true => self.address().plus(std::mem::offset_of!(ffi::PyTupleObject, ob_item)),
            false => self.address().plus(BODY + 8).get(),
        };
        items.plus(index * 8)
    }

    /// The items of a list or a tuple.
    pub(crate) fn items(self) -> impl ExactSizeIterator<Item = Self> + DoubleEndedIterator {
        (0..self.length()).map(move |index| self.item_address(index).get())
    }

    /// It does nothing to a list that is no longer than that.
    pub(crate) fn truncate_list(self, length: usize) -> PyResult<()> {
        // SAFETY: it is a list, and a null replacement deletes.
        status(unsafe {
            ffi::PyList_SetSlice(self.pointer(), length as isize, isize::MAX, std::ptr::null_mut())
        })
    }

    pub(crate) fn dict_get(self, key: Self) -> Option<Self> {
        // SAFETY: it is a dict, and both objects are alive.
        Self::new(unsafe { ffi::PyDict_GetItem(self.pointer(), key.pointer()) })
    }

    /// Sets a dict's entry, or deletes one that exists.
    pub(crate) fn dict_set(self, key: Self, value: Option<Self>) -> PyResult<()> {
        // SAFETY: it is a dict, and all the objects are alive.
        status(unsafe {
            match value {
                Some(value) => ffi::PyDict_SetItem(self.pointer(), key.pointer(), value.pointer()),
                None => ffi::PyDict_DelItem(self.pointer(), key.pointer()),
            }
        })
    }

    pub(crate) fn dict_entries(self) -> DictEntries {
        DictEntries { dict: self, position: 0 }
    }

    pub(crate) fn module_dict(self) -> Self {
        self.address().plus(BODY).get()
    }

    /// What a cell holds.
    pub(crate) fn cell_contents(self) -> Option<Self> {
        self.member(BODY)
    }

    /// Binds a function or a descriptor to `receiver`.
    pub(crate) fn bind_to(self, receiver: Self) -> PyResult<Owned> {
        let getter = self
            .class()
            .slots()
            .tp_descr_get
            .filter(|_| !self.is_function() && !self.class().is_written_in_python());
        // SAFETY: the objects are alive, and the slot is this object's own.
        adopt(unsafe {
            match getter {
                Some(get) => get(self.pointer(), receiver.pointer(), receiver.class().pointer()),
                None => PyMethod_New(self.pointer(), receiver.pointer()),
            }
        })
    }
}

pub(crate) struct DictEntries {
    dict: Object,
    position: isize,
}

impl Iterator for DictEntries {
    type Item = (Object, Object);

    fn next(&mut self) -> Option<Self::Item> {
        let (mut key, mut value) = (std::ptr::null_mut(), std::ptr::null_mut());
        // SAFETY: it is a live dict, and CPython checks the position.
        let found = unsafe {
            ffi::PyDict_Next(self.dict.pointer(), &raw mut self.position, &raw mut key, &raw mut value)
        };
        Object::new(key).zip(Object::new(value)).filter(|_| found != 0)
    }
}

fn status(code: c_int) -> PyResult<()> {
    if code < 0 { Err(PyErr::fetch(py())) } else { Ok(()) }
}

/// Its items are null until they are stored.
pub(crate) fn new_tuple(length: usize) -> PyResult<Owned> {
    // SAFETY: any length is allowed.
    adopt(unsafe { ffi::PyTuple_New(length as isize) })
}

/// Its items are null until they are stored.
pub(crate) fn new_list(length: usize) -> PyResult<Owned> {
    // SAFETY: any length is allowed.
    adopt(unsafe { ffi::PyList_New(length as isize) })
}

pub(crate) fn new_int(value: i64) -> PyResult<Owned> {
    // SAFETY: any value is allowed.
    adopt(unsafe { ffi::PyLong_FromLongLong(value) })
}

pub(crate) fn new_float(value: f64) -> PyResult<Owned> {
    // SAFETY: any value is allowed.
    adopt(unsafe { ffi::PyFloat_FromDouble(value) })
}

pub(crate) fn new_cell(contents: Option<Object>) -> PyResult<Owned> {
    // SAFETY: the contents are alive, or null for an empty cell.
    adopt(unsafe { PyCell_New(contents.map_or(std::ptr::null_mut(), Object::pointer)) })
}

pub(crate) fn new_function(code: Object, globals: Object) -> PyResult<Owned> {
    // SAFETY: they are a code object and a dict.
    adopt(unsafe { ffi::PyFunction_New(code.pointer(), globals.pointer()) })
}

/// Stores a reference in a field of an object, and returns the one that was there.
pub(crate) fn exchange(field: Address, value: Option<Owned>) -> Option<Owned> {
    let old: Option<Object> = field.get();
    field.set(value.map(Object::leak));
    old.map(Object::assume_owned)
}

/// The dict of the module `sys`.
pub(crate) fn system_namespace() -> Object {
    static NAMESPACE: PyOnceLock<Py<PyDict>> = PyOnceLock::new();
    let find = || py().import("sys").expect("`sys` is always imported").dict().unbind();
    Object::of(NAMESPACE.get_or_init(py(), find).bind(py()))
}

/// `sys.modules`.
pub(crate) fn modules() -> Option<Object> {
    system_namespace().dict_get(name!("modules")).filter(|modules| modules.is_dict())
}

/// The dict of a module that has been imported already.
pub(crate) fn imported(name: &str) -> Option<Object> {
    let module = modules()?.dict_get(Object::of(&intern(name)))?;
    module.is_module().then(|| module.module_dict())
}

/// Switches the cyclic collector, and says whether it was on.
pub(crate) fn set_collector(enabled: bool) -> bool {
    // SAFETY: these only set a flag.
    unsafe { if enabled { ffi::PyGC_Enable() != 0 } else { ffi::PyGC_Disable() != 0 } }
}

/// Runs `call` as if in an `except` clause for the exception.
pub(crate) fn while_handling<T>(exception: Object, call: impl FnOnce() -> T) -> T {
    unsafe extern "C" {
        fn PyErr_GetHandledException() -> *mut ffi::PyObject;
        fn PyErr_SetHandledException(exception: *mut ffi::PyObject);
    }
    // SAFETY: the first gives a new reference or null, and the second borrows an exception or takes null.
    unsafe {
        let outer = PyErr_GetHandledException();
        PyErr_SetHandledException(exception.pointer());
        let result = call();
        PyErr_SetHandledException(outer);
        ffi::Py_XDECREF(outer);
        result
    }
}

/// Whether Ctrl-C has been pressed, and CPython has yet to act on it.
pub(crate) fn is_ctrl_c_waiting() -> bool {
    // SAFETY: the first may be called on any thread. The second takes the signal, and the third puts it back.
    unsafe {
        let is_waiting = ffi::PyGILState_Check() != 0 && ffi::PyOS_InterruptOccurred() != 0;
        if is_waiting {
            ffi::PyErr_SetInterrupt();
        }
        is_waiting
    }
}

/// Has the interpreter raise `error` when it next checks for signals.
pub fn raise_later(error: PyErr) {
    extern "C" fn raise(error: *mut std::ffi::c_void) -> c_int {
        // SAFETY: it is the box made below, and a pending call runs once.
        unsafe { Box::from_raw(error.cast::<PyErr>()) }.restore(py());
        -1
    }
    // SAFETY: the function has the signature of a pending call.
    unsafe { ffi::Py_AddPendingCall(Some(raise), Box::into_raw(Box::new(error)).cast()) };
}
