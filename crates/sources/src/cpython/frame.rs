//! The locals of a running frame, read and written in place.

use std::borrow::Cow;

use frazil_flow::{Function, Reg, Register, RegisterKind};
use pyo3::ffi::{self, PyObject};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyString, PyTuple};

use super::code::cell_storage;
use super::layout::{
    CODE_LOCAL_KINDS, CODE_LOCAL_NAMES, FIRST_SHIM_OWNER, FRAME_TOP, KINDS_OF_CELL, field, layout,
};
use super::reference::FrameReference;
use super::thread::thread_state;
use super::{comprehensions_have_frames, minor_version};

const WORD: usize = size_of::<usize>();

/// A running Python frame. Use it only while the call that got it is still running.
#[derive(Clone, Copy)]
pub struct Frame<'py> {
    py: Python<'py>,
    /// A `_PyInterpreterFrame`.
    raw: *mut u8,
}

/// A register's name in resume code. A temporary's is too long for "Did you mean" to suggest it.
pub(crate) fn local_name(register: &Register) -> Cow<'_, str> {
    match register.kind {
        RegisterKind::Temporary => format!("<temporary {}>", register.name).into(),
        RegisterKind::Variable | RegisterKind::Cell => Cow::Borrowed(&register.name),
    }
}

fn is_named(local: &Bound<'_, PyAny>, name: &str) -> bool {
    local.cast::<PyString>().is_ok_and(|local| local == name)
}

impl<'py> Frame<'py> {
    /// The innermost Python frame: in a slot or a C function, its caller's.
    pub fn current(py: Python<'py>) -> Option<Self> {
        let layout = layout(py);
        // SAFETY: the self-test has checked the offsets. A thread always has a `_PyCFrame`.
        unsafe {
            let first: *mut u8 = *field(thread_state(py), layout.current_frame);
            Frame::first_from(py, layout.cframe_current_frame.map_or(first, |offset| *field(first, offset)))
        }
    }

    /// # Safety
    /// `raw` is a frame that CPython is about to start or resume.
    pub(super) unsafe fn about_to_run(py: Python<'py>, raw: *mut u8) -> Self {
        Frame { py, raw }
    }

    /// The locals and then the value stack of a frame that is not executing. Some may be null.
    pub fn held(&self) -> impl Iterator<Item = *mut PyObject> + use<'py> {
        let (frame, locals) = (*self, layout(self.py).frame_locals);
        // SAFETY: the field is inside every frame.
        let count = unsafe {
            match minor_version(self.py) {
                ..14 => (*field::<i32, _>(self.raw, FRAME_TOP)).max(0) as usize,
                _ => (*field::<usize, _>(self.raw, FRAME_TOP)).saturating_sub(self.address() + locals) / WORD,
            }
        };
        (0..count).map(move |index| frame.object(locals + index * WORD))
    }

    pub fn back(&self) -> Option<Self> {
        // SAFETY: this frame is running, and so are those behind it.
        unsafe { Frame::first_from(self.py, *field(self.raw, layout(self.py).frame_previous)) }
    }

    /// For a frame that is running a list, set or dict comprehension: that of the code around it.
    pub fn around_comprehension(&self) -> Option<Self> {
        if comprehensions_have_frames(self.py) { self.back() } else { Some(*self) }
    }

    /// What lies just under the iterator on the value stack.
    ///
    /// # Safety
    /// The frame is waiting for that iterator's next item. Only the slots up to it are then known to be in use.
    pub unsafe fn beneath(&self, iterator: *mut PyObject) -> Option<Bound<'py, PyAny>> {
        let size: usize = self.code().getattr(intern!(self.py, "co_stacksize")).ok()?.extract().ok()?;
        let at = |index| self.object(layout(self.py).frame_locals + (self.slot_count() + index) * WORD);
        let index = (0..size).find(|&index| at(index) == iterator)?.checked_sub(1)?;
        // SAFETY: the caller's promise.
        unsafe { Bound::from_borrowed_ptr_or_opt(self.py, at(index)) }
    }

    /// Skips the shims that mark calls from C.
    ///
    /// # Safety
    /// `raw` is null or a running frame.
    unsafe fn first_from(py: Python<'py>, mut raw: *mut u8) -> Option<Self> {
        // SAFETY: the caller's promise holds for each frame of the chain.
        unsafe {
            while !raw.is_null() && *field::<u8, _>(raw, layout(py).frame_owner) >= FIRST_SHIM_OWNER {
                raw = *field(raw, layout(py).frame_previous);
            }
        }
        (!raw.is_null()).then_some(Frame { py, raw })
    }

    /// Tells it from every other frame that is running.
    pub fn address(&self) -> usize {
        self.raw.addr()
    }

    pub(super) fn pointer(&self, offset: usize) -> *mut PyObject {
        // SAFETY: the frame is running, and callers pass offsets of pointers inside it.
        unsafe { *field(self.raw, offset) }
    }

    /// It may be null.
    pub(super) fn object(&self, offset: usize) -> *mut PyObject {
        // SAFETY: as above.
        unsafe { *field::<FrameReference, _>(self.raw, offset) }.object()
    }

    /// Follows no pointer in the frame, so the self-test can ask before it trusts the layout.
    pub(super) fn runs(&self, code: &Bound<'_, PyAny>, globals: &Bound<'_, PyAny>) -> bool {
        let layout = layout(self.py);
        self.object(layout.frame_code) == code.as_ptr()
            && self.pointer(layout.frame_globals) == globals.as_ptr()
    }

    pub fn code(&self) -> Bound<'py, PyAny> {
        // SAFETY: a running frame holds its code object.
        unsafe { Bound::from_borrowed_ptr(self.py, self.object(layout(self.py).frame_code)) }
    }

    pub fn globals(&self) -> Bound<'py, PyDict> {
        // SAFETY: a running frame's globals are a live dict.
        unsafe {
            Bound::from_borrowed_ptr(self.py, self.pointer(layout(self.py).frame_globals))
                .cast_into_unchecked()
        }
    }

    fn code_field<T>(&self, offset: usize) -> Bound<'py, T> {
        let code = self.object(layout(self.py).frame_code);
        // SAFETY: the two callers name a field of the code object together with its type.
        unsafe { Bound::from_borrowed_ptr(self.py, *field(code, offset)).cast_into_unchecked() }
    }

    /// How many locals, cells and free variables it has.
    pub fn slot_count(&self) -> usize {
        self.code_field::<PyTuple>(CODE_LOCAL_NAMES).len()
    }

    /// The same in every frame of one code object, so it can be cached.
    pub fn index_of(&self, name: &str) -> Option<usize> {
        let names = self.code_field::<PyTuple>(CODE_LOCAL_NAMES);
        // From the end, because an inlined comprehension's variable may hide a free one of its name.
        names.as_slice().iter().rposition(|local| is_named(local, name))
    }

    /// The same, for a variable of the comprehension that is running.
    pub fn index_in_comprehension(&self, name: &str) -> Option<usize> {
        let names = self.code_field::<PyTuple>(CODE_LOCAL_NAMES);
        names.as_slice().iter().position(|local| is_named(local, name))
    }

    /// Whether CPython keeps this variable in a cell.
    pub fn is_cell(&self, index: usize) -> bool {
        self.code_field::<PyBytes>(CODE_LOCAL_KINDS).as_bytes()[index] & KINDS_OF_CELL != 0
    }

    fn slot(&self, index: usize) -> *mut FrameReference {
        assert!(index < self.slot_count(), "the frame has no local {index}");
        field(self.raw, layout(self.py).frame_locals + index * WORD)
    }

    /// Where the variable's cell keeps its value, if it has a cell.
    fn cell_storage(&self, index: usize) -> Option<*mut *mut PyObject> {
        self.get_raw(index).filter(|_| self.is_cell(index)).as_ref().and_then(cell_storage)
    }

    /// The slot itself: the cell, for a cell variable.
    pub fn get_raw(&self, index: usize) -> Option<Bound<'py, PyAny>> {
        // SAFETY: the slot holds null or a live object.
        unsafe { Bound::from_borrowed_ptr_or_opt(self.py, (*self.slot(index)).object()) }
    }

    /// The variable's value, through its cell if it has one.
    pub fn get(&self, index: usize) -> Option<Bound<'py, PyAny>> {
        let Some(storage) = self.cell_storage(index) else { return self.get_raw(index) };
        // SAFETY: a cell holds null or a live object.
        unsafe { Bound::from_borrowed_ptr_or_opt(self.py, *storage) }
    }

    /// Through its cell if it has one. `None` unbinds.
    pub fn set(&self, index: usize, value: Option<Bound<'py, PyAny>>) {
        // SAFETY: the old reference is taken out first. It goes last, since that can run a finalizer.
        unsafe {
            match self.cell_storage(index) {
                Some(storage) => {
                    ffi::Py_XDECREF(storage.replace(value.map_or(std::ptr::null_mut(), Bound::into_ptr)))
                }
                None => self.slot(index).replace(FrameReference::new(self.py, value)).release(),
            }
        }
    }

    /// A register's value, in the user's frame or in resume code: the cell for a Cell register.
    /// `None` if it is unbound or the frame has no such local.
    pub fn get_register(&self, function: &Function, reg: Reg) -> Option<Bound<'py, PyAny>> {
        let register = function.register(reg);
        let index = self.index_of(&local_name(register))?;
        if register.kind == RegisterKind::Cell { self.get_raw(index) } else { self.get(index) }
    }

    /// Does nothing if the frame has no such local (a temporary, in the user's frame). A frame keeps
    /// the cells that it began with, so it does nothing for a Cell register either.
    pub fn set_register(&self, function: &Function, reg: Reg, value: Option<Bound<'py, PyAny>>) {
        let register = function.register(reg);
        if register.kind != RegisterKind::Cell
            && let Some(index) = self.index_of(&local_name(register))
        {
            self.set(index, value);
        }
    }
}
