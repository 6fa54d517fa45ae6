//! Reads from a plain file, or writes a row of plain data with a `csv.writer`, with no Python frame.

use frazil_abi::{Callout, Form, LayoutKind, Slot, StructKind};
use pyo3::prelude::*;

use super::callout::{Stop, raised};
use super::{Session, harmless};
use crate::cpython::{self, Object, Owned, name};
use crate::memory::Address;

impl Session {
    /// For a call with only positional arguments. Gives nothing, having done nothing, if it is not one of these.
    pub(super) fn call_file_method(
        &mut self,
        callout: &Callout,
        buffer: Address,
    ) -> Option<Result<(), Box<Stop>>> {
        let (&method, arguments) = callout.operands.split_first()?;
        let Form::Struct(StructKind::Method(name), parts) =
            self.tables.active_form(method.repr, buffer.slot(method))
        else {
            return None;
        };
        let file: Object = (*self.tables.form(parts[0].repr) == Form::Object)
            .then(|| buffer.slot(method).slot(parts[0]).get())?;
        let name = match &**name {
            "read" => name!("read"),
            "readline" => name!("readline"),
            "writerow" => name!("writerow"),
            _ => return None,
        };
        let is_plain = self.graveyard.is_empty()
            && self.is_undisturbed()
            && (file.address() == self.exports.context.plain_file.get()
                || harmless::is_harmless_object(file, 0))
            && arguments.iter().all(|&argument| self.is_harmless_to_read(argument, buffer));
        is_plain.then(|| match self.call_on_copies(file, name, arguments, buffer) {
            Ok(result) => self.deliver(callout, Ok(result), buffer),
            Err(error) => Err(Box::new(raised(error))),
        })
    }

    /// A row may be a list, since it is only read.
    fn is_harmless_to_read(&self, argument: Slot, buffer: Address) -> bool {
        let at = buffer.slot(argument);
        if let Form::Pointer { .. } = self.tables.active_form(argument.repr, at)
            && let Some(row) = Some(at.get::<Address>()).filter(|row| !row.is_null())
            && let LayoutKind::List { class: None, item, stride } = self.tables.layout(row.layout()).kind
        {
            return (0..row.list().length.get())
                .all(|index| self.is_harmless(item, row.list().item(index, stride)));
        }
        self.is_harmless(argument.repr, at)
    }

    fn call_on_copies(
        &mut self,
        file: Object,
        name: Object,
        arguments: &[Slot],
        buffer: Address,
    ) -> PyResult<Owned> {
        self.calls.operands.push(file.owned());
        let copy = |session: &mut Self| session.push_operands(arguments, buffer);
        let result = self.write_copies(copy).and_then(|()| cpython::call_method(name, &self.calls.operands));
        self.discard_operands();
        result
    }
}
