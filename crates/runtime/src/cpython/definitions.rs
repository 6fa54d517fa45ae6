//! What `def` and `class` make.

use std::borrow::Cow;
use std::ffi::{CStr, c_ulong};

use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::{BODY, Object, Owned, adopt, py, status};

unsafe extern "C" {
    fn _PyType_Lookup(class: *mut ffi::PyTypeObject, name: *mut ffi::PyObject) -> *mut ffi::PyObject;
}

/// Functions written in Python.
impl Object {
    pub(crate) fn function_globals(self) -> Self {
        self.address().plus(BODY).get()
    }

    pub(crate) fn function_name(self) -> Self {
        self.address().plus(BODY + 16).get()
    }

    pub(crate) fn function_code(self) -> Self {
        self.address().plus(BODY + 32).get()
    }

    pub(crate) fn function_defaults(self) -> Option<Self> {
        self.member(BODY + 40)
    }

    pub(crate) fn function_keyword_defaults(self) -> Option<Self> {
        self.member(BODY + 48)
    }

    pub(crate) fn function_cells(self) -> Option<Self> {
        self.member(BODY + 56)
    }

    pub(crate) fn function_attributes(self) -> Option<Self> {
        self.member(BODY + 72)
    }

    pub(crate) fn set_function_cells(self, cells: Self) -> PyResult<()> {
        // SAFETY: it is a function, and `cells` is a tuple.
        status(unsafe { ffi::PyFunction_SetClosure(self.pointer(), cells.pointer()) })
    }
}

/// Classes.
impl Object {
    /// Do not keep it across anything that may change the class.
    pub(crate) fn slots(self) -> &'static ffi::PyTypeObject {
        // SAFETY: it is a live class.
        unsafe { &*self.pointer().cast() }
    }

    pub(crate) fn has_flag(self, flag: c_ulong) -> bool {
        // SAFETY: it is a live class.
        unsafe { (*self.pointer().cast::<ffi::PyTypeObject>()).tp_flags & flag != 0 }
    }

    /// Different for every state of every class, or else zero.
    pub(crate) fn version(self) -> u32 {
        self.slots().tp_version_tag
    }

    pub(super) fn heap_type(self) -> Option<&'static ffi::PyHeapTypeObject> {
        // SAFETY: a class with this flag has the longer struct.
        self.has_flag(ffi::Py_TPFLAGS_HEAPTYPE).then(|| unsafe { &*self.pointer().cast() })
    }

    /// A `class` statement points `tp_name` into `__name__`; C code gives it a string of its own.
    pub(crate) fn is_written_in_python(self) -> bool {
        // SAFETY: a heap type's name is a string whose UTF-8 form has been made already.
        self.heap_type()
            .is_some_and(|heap| unsafe { ffi::PyUnicode_AsUTF8(heap.ht_name) } == heap.ht_type.tp_name)
    }

    /// The name that C code gave the class, with its module unless that is `builtins`.
    pub(crate) fn class_name(self) -> Cow<'static, str> {
        // SAFETY: a class's name is a C string that lasts while the class is unchanged.
        unsafe { CStr::from_ptr(self.slots().tp_name) }.to_string_lossy()
    }

    pub(crate) fn class_qualname(self) -> Option<String> {
        Self::new(self.heap_type()?.ht_qualname)?.text()
    }

    /// The dict of a class that is written in Python.
    pub(crate) fn class_dict(self) -> Self {
        Self::new(self.slots().tp_dict).expect("a heap type has a dict")
    }

    /// An entry of any class's own dict.
    pub(crate) fn class_entry(self, name: Self) -> Option<Self> {
        match Self::new(self.slots().tp_dict) {
            Some(dict) => dict.dict_get(name),
            // From 3.12 the interpreter keeps the dicts of its own types elsewhere.
            None => Some(Self::of(&self.owned().getattr("__dict__").ok()?.get_item(name.owned()).ok()?)),
        }
    }

    /// The class itself, then its ancestors.
    pub(crate) fn resolution_order(self) -> impl Iterator<Item = Self> {
        Self::new(self.slots().tp_mro).into_iter().flat_map(Self::items)
    }

    pub(crate) fn class_lookup(self, name: Self) -> Option<Self> {
        // SAFETY: it is a class and `name` is a string. The result is borrowed, and no error is set.
        Self::new(unsafe { _PyType_Lookup(self.pointer().cast(), name.pointer()) })
    }

    /// The class written in C whose layout its instances extend.
    pub(crate) fn c_base(self) -> Self {
        let mut bases = std::iter::successors(Some(self), |class| Self::new(class.slots().tp_base.cast()));
        bases.find(|class| !class.is_written_in_python()).expect("every class derives from `object`")
    }

    /// An instance with no attributes, made without its class's `__new__` and `__init__`.
    pub(crate) fn instantiate(self, arguments: &[Owned]) -> PyResult<Owned> {
        let new = self.c_base().slots().tp_new.expect("a class whose instances are native can make them");
        let arguments = PyTuple::new(py(), arguments)?;
        // SAFETY: the slot is that of the class's base, so it can make the class's instances.
        adopt(unsafe { new(self.pointer().cast(), arguments.as_ptr(), std::ptr::null_mut()) })
    }
}
