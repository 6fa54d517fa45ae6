//! The constant that hooked code holds for each site. A hook with no site does nothing.

use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::ptr::null_mut;

use frazil_sources::cpython::Frame;
use frazil_sources::{LOOP_BROKE, LOOP_DONE, LOOP_RETURNED};
use pyo3::ffi::{self, PyObject};
use pyo3::prelude::*;
use pyo3::{IntoPyObjectExt, intern};

use super::{Tap, TypeCell, new_type, pickling, slot_body, tap};
use crate::activation::{Activation, Ending, Host};
use crate::entry;
use crate::gil::GilLocal;
use crate::program::{Kind, Site};
use crate::shortcut::Taken;

unsafe extern "C" {
    fn PyErr_GetHandledException() -> *mut PyObject;
}

#[repr(C)]
struct Hook {
    header: PyObject,
    site: Option<&'static Site>,
}

static HOOK_TYPE: TypeCell = GilLocal::new(Cell::new(null_mut()));

/// Endings that the user's frames have yet to take, by the frame's address. There can be several, since
/// dropping a loop's iterator may run other loops.
static ENDINGS: GilLocal<RefCell<Vec<(usize, Ending)>>> = GilLocal::new(RefCell::new(Vec::new()));

pub(super) fn create_type(py: Python) -> PyResult<Bound<PyAny>> {
    let method = |name: &'static std::ffi::CStr, function| ffi::PyMethodDef {
        ml_name: name.as_ptr(),
        ml_meth: ffi::PyMethodDefPointer { PyCFunction: function },
        ml_flags: ffi::METH_NOARGS,
        ml_doc: std::ptr::null(),
    };
    let methods = vec![method(c"hide", hide), method(c"__reduce__", reduce), ffi::PyMethodDef::zeroed()];
    let value = ffi::PyGetSetDef { name: c"value".as_ptr(), get: Some(take_value), ..Default::default() };
    let getters = vec![value, ffi::PyGetSetDef::default()];
    let slots = [
        (ffi::Py_nb_matrix_multiply, start_for as *mut c_void),
        (ffi::Py_nb_remainder, end_comprehension as *mut c_void),
        (ffi::Py_nb_invert, while_goes_on as *mut c_void),
        (ffi::Py_nb_negative, has_ending as *mut c_void),
        (ffi::Py_nb_positive, take_ending as *mut c_void),
        (ffi::Py_tp_call, reenter as *mut c_void),
        (ffi::Py_tp_methods, methods.leak().as_mut_ptr().cast()),
        (ffi::Py_tp_getset, getters.leak().as_mut_ptr().cast()),
    ];
    let created = new_type::<Hook>(py, c"frazil._engine.Hook", 0, &slots)?;
    HOOK_TYPE.set(created.as_ptr().cast());
    Ok(created)
}

pub fn new_hook<'py>(py: Python<'py>, site: Option<&'static Site>) -> PyResult<Bound<'py, PyAny>> {
    // SAFETY: the type exists once the module does, and its instances are `Hook`s.
    unsafe {
        let hook = Bound::from_owned_ptr_or_err(py, ffi::PyType_GenericAlloc(HOOK_TYPE.get(), 0))?;
        (*hook.as_ptr().cast::<Hook>()).site = site;
        Ok(hook)
    }
}

/// See [`frazil_sources::set_hook_origin`].
pub fn origin_of(object: &Bound<PyAny>) -> Option<&'static str> {
    // SAFETY: its type has been checked.
    let site = (object.get_type_ptr() == HOOK_TYPE.get()).then(|| unsafe { site_of(object.as_ptr()) })??;
    Some(&site.unit.module.text)
}

/// Offers the user's frame to the engine. Returns whether the engine has run the rest of the call or loop.
pub(super) fn offer(py: Python, site: &'static Site, tap: Option<&Tap>) -> PyResult<bool> {
    let Some(frame) = Frame::current(py) else { return Ok(false) };
    let (frame, host) = match tap {
        Some(tap) if site.kind == Kind::Comprehension => {
            let Some(outer) = frame.around_comprehension() else { return Ok(false) };
            (outer, Host::Comprehension { tap, inner: frame })
        }
        _ => (frame, Host::User(tap)),
    };
    match entry::visit(site, &Activation { py, frame, host })? {
        None => return Ok(false),
        Some(Ending::Done) => {}
        Some(ending) => ENDINGS.borrow_mut().push((frame.address(), ending)),
    }
    Ok(true)
}

fn ending_index(py: Python) -> Option<usize> {
    let address = Frame::current(py)?.address();
    ENDINGS.borrow().iter().rposition(|&(frame, _)| frame == address)
}

fn pop_ending(py: Python) -> Option<(usize, Ending)> {
    ending_index(py).map(|index| ENDINGS.borrow_mut().remove(index))
}

/// # Safety
/// The object is a hook.
unsafe fn site_of(hook: *mut PyObject) -> Option<&'static Site> {
    // SAFETY: the caller's promise.
    unsafe { (*hook.cast::<Hook>()).site }
}

fn boolean(value: bool) -> *mut PyObject {
    // SAFETY: slots run with the GIL held, and the two singletons always exist.
    unsafe {
        let object = if value { ffi::Py_True() } else { ffi::Py_False() };
        ffi::Py_INCREF(object);
        object
    }
}

/// `K @ items`
unsafe extern "C" fn start_for(hook: *mut PyObject, items: *mut PyObject) -> *mut PyObject {
    // SAFETY: CPython passes two live objects. It also calls this slot for `other @ hook`.
    unsafe {
        if ffi::Py_TYPE(hook) != HOOK_TYPE.get() {
            return ffi::Py_NewRef(ffi::Py_NotImplemented());
        }
        match site_of(hook) {
            Some(site) if !site.gate.is_closed() => tap::wrap_if_worthwhile(site, items),
            _ => ffi::Py_NewRef(items),
        }
    }
}

/// `[...] % K`
unsafe extern "C" fn end_comprehension(container: *mut PyObject, hook: *mut PyObject) -> *mut PyObject {
    // SAFETY: CPython holds the GIL and passes two live objects. It also calls this slot for `hook % other`.
    unsafe {
        if ffi::Py_TYPE(hook) != HOOK_TYPE.get() {
            return ffi::Py_NewRef(ffi::Py_NotImplemented());
        }
        if !ENDINGS.borrow().is_empty()
            && let Some((frame, Ending::Raised(error))) = pop_ending(Python::assume_attached())
        {
            // This tells the handler that the exception is not the statement's own.
            ENDINGS.borrow_mut().push((frame, Ending::Break));
            return slot_body(|_| Err(error));
        }
        ffi::Py_NewRef(container)
    }
}

/// `~K`
unsafe extern "C" fn while_goes_on(hook: *mut PyObject) -> *mut PyObject {
    // SAFETY: CPython calls a slot with the GIL held, on an instance of its type.
    unsafe {
        match site_of(hook) {
            Some(site) if site.gate.tick() => slot_body(|py| (!offer(py, site, None)?).into_py_any(py)),
            _ => boolean(true),
        }
    }
}

/// `-K`
unsafe extern "C" fn has_ending(hook: *mut PyObject) -> *mut PyObject {
    // SAFETY: as above.
    unsafe {
        match site_of(hook) {
            Some(site) if site.kind == Kind::Entry && site.gate.tick() => match site.shortcut.take() {
                Taken::Returned => boolean(true),
                Taken::Failed => null_mut(),
                other => offer_call(site, other),
            },
            Some(site) if site.kind != Kind::Entry && !ENDINGS.borrow().is_empty() => {
                boolean(ending_index(Python::assume_attached()).is_some())
            }
            _ => boolean(false),
        }
    }
}

/// # Safety
/// The caller holds the GIL.
#[inline(never)]
unsafe fn offer_call(site: &'static Site, taken: Taken) -> *mut PyObject {
    let body = |py: Python| {
        let (Taken::Exited(way), Some(frame)) = (taken, Frame::current(py)) else {
            return offer(py, site, None)?.into_py_any(py);
        };
        let ending = entry::leave_shortcut(site, &Activation { py, frame, host: Host::User(None) }, *way)?;
        ENDINGS.borrow_mut().push((frame.address(), ending));
        true.into_py_any(py)
    };
    // SAFETY: the caller's promise.
    unsafe { slot_body(body) }
}

/// `+K`
unsafe extern "C" fn take_ending(hook: *mut PyObject) -> *mut PyObject {
    // SAFETY: CPython calls a slot with the GIL held, on an instance of its type.
    unsafe {
        let entry = site_of(hook).filter(|site| site.kind == Kind::Entry);
        entry
            .and_then(|site| site.shortcut.take_result())
            .unwrap_or_else(|| take_ordinary_ending(entry.is_some()))
    }
}

/// # Safety
/// The caller holds the GIL.
#[inline(never)]
unsafe fn take_ordinary_ending(is_entry: bool) -> *mut PyObject {
    let body = |py: Python| match pop_ending(py) {
        Some((_, Ending::Raised(error))) => Err(error),
        Some((_, Ending::Return(value))) if is_entry => Ok(value),
        Some(returned @ (_, Ending::Return(_))) => {
            ENDINGS.borrow_mut().push(returned);
            true.into_py_any(py)
        }
        _ => false.into_py_any(py),
    };
    // SAFETY: the caller's promise.
    unsafe { slot_body(body) }
}

/// `K.value`
unsafe extern "C" fn take_value(_: *mut PyObject, _: *mut c_void) -> *mut PyObject {
    let body = |py: Python| match pop_ending(py) {
        Some((_, Ending::Return(value))) => Ok(value),
        _ => Ok(py.None()),
    };
    // SAFETY: CPython calls a getter with the GIL held.
    unsafe { slot_body(body) }
}

/// `K.hide()`: drops the newest entry of the traceback, which the resume frame's entry stands for.
unsafe extern "C" fn hide(_: *mut PyObject, _: *mut PyObject) -> *mut PyObject {
    // SAFETY: as above. Both calls return a new reference or null, and the setter accepts a traceback.
    unsafe {
        slot_body(|py| {
            if let Some(error) = Bound::from_owned_ptr_or_opt(py, PyErr_GetHandledException())
                && let Some(newest) =
                    Bound::from_owned_ptr_or_opt(py, ffi::PyException_GetTraceback(error.as_ptr()))
                && let Ok(rest) = newest.getattr(intern!(py, "tb_next"))
                && !rest.is_none()
            {
                ffi::PyException_SetTraceback(error.as_ptr(), rest.as_ptr());
            }
            Ok(py.None())
        })
    }
}

unsafe extern "C" fn reduce(hook: *mut PyObject, _: *mut PyObject) -> *mut PyObject {
    // SAFETY: CPython calls a method with the GIL held, on a live object.
    unsafe { slot_body(|py| pickling::reduce(&Bound::from_borrowed_ptr(py, hook), site_of(hook))) }
}

/// `K()`, from resume code: see [`frazil_sources::set_loop_hook`].
unsafe extern "C" fn reenter(hook: *mut PyObject, _: *mut PyObject, _: *mut PyObject) -> *mut PyObject {
    // SAFETY: CPython calls a slot with the GIL held, on an instance of its type.
    unsafe {
        match site_of(hook).filter(|site| !site.gate.is_closed()) {
            None => boolean(false),
            Some(site) if site.gate.tick() => slot_body(|py| offer_resume_frame(py, site)),
            Some(_) => ffi::Py_NewRef(ffi::Py_None()),
        }
    }
}

fn offer_resume_frame(py: Python, site: &'static Site) -> PyResult<Py<PyAny>> {
    let Some(frame) = Frame::current(py) else { return Ok(py.None()) };
    match entry::visit(site, &Activation { py, frame, host: Host::Resume })? {
        None => Ok(py.None()),
        Some(Ending::Done) => LOOP_DONE.into_py_any(py),
        Some(Ending::Break) => LOOP_BROKE.into_py_any(py),
        Some(Ending::Raised(error)) => Err(error),
        Some(Ending::Return(value)) => {
            if let Some(root) = site.known_root()
                && let Some((_, register)) = root.as_loop().and_then(|root| root.on_return)
            {
                frame.set_register(&root.source.function, register, Some(value.into_bound(py)));
            }
            LOOP_RETURNED.into_py_any(py)
        }
    }
}
