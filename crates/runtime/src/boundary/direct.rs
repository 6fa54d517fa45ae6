//! Calls a C function of CPython's on throw-away copies of plain data, with no Python frame in between.
//!
//! The compiler uses this only for functions that run none of the user's code and that change nothing when they
//! fail. So after an error, or a result of another type, CPython can simply make the call again.

use frazil_abi::{Form, ReprId, Slot};
use pyo3::PyResult;
use smallvec::SmallVec;

use super::Session;
use super::read::Origin;
use crate::cpython::{Object, Owned, py};
use crate::memory::Address;

/// `fz_direct_call`.
#[repr(C)]
pub(crate) struct DirectCall {
    function: Object,
    /// The names of the last arguments, as a tuple.
    keywords: Object,
    /// A tuple's struct.
    arguments: Address,
    /// Zeroed space.
    result: Address,
    arguments_repr: u32,
    result_repr: u32,
}

impl Session {
    pub(crate) fn call_directly(&mut self, call: &DirectCall) -> bool {
        let mut arguments = SmallVec::new();
        let result = self
            .copy_arguments(ReprId(call.arguments_repr), call.arguments, &mut arguments)
            .and_then(|()| call.function.call_with_keywords(&arguments, call.keywords));
        let result = match result {
            Ok(result) => result,
            Err(error) => {
                error.restore(py());
                self.clear_error();
                return false;
            }
        };
        let repr = ReprId(call.result_repr);
        // An instance that nothing else holds can be left as it is, as the original of a new `random.Random` must be.
        let is_unshared = |object: Object| object.references() == 1 && object.class().is_written_in_python();
        if matches!(self.tables.form(repr), Form::Object) && is_unshared(Object::of(&result)) {
            call.result.set(result.into_ptr());
            return true;
        }
        let fit = self.read(repr, Some(Object::of(&result)), call.result, Origin::Result);
        let fits = fit.and_then(|()| self.finish_reading()).is_ok();
        if !fits {
            self.abandon_reading();
            self.release_python(Slot { offset: 0, repr }, call.result);
        }
        fits
    }

    fn copy_arguments(
        &mut self,
        repr: ReprId,
        at: Address,
        copies: &mut SmallVec<[Owned; 4]>,
    ) -> PyResult<()> {
        let tables = self.tables;
        let Form::Struct(_, fields) = tables.form(repr) else { unreachable!("the arguments are a tuple") };
        let mut write = |session: &mut Self| {
            fields.iter().try_for_each(|&field| {
                session.write(field.repr, at.slot(field)).map(|copy| copies.push(copy))
            })
        };
        if tables.holds(repr).native {
            return self.write_copies(write);
        }
        self.writing.is_throw_away = true;
        let written = write(self);
        self.writing.is_throw_away = false;
        written
    }
}
