//! Generators that yield inside `with` or `try`. One that is dropped unfinished is handed to CPython, which closes it.

use frazil_abi::{Form, LayoutKind, StructKind, Unit};
use pyo3::prelude::*;

use super::Session;
use crate::memory::{Address, Reference};

impl Session {
    pub(crate) fn watch_generator(&mut self, generator: Address) {
        // A loop that makes one in each lap may never call out.
        while let Some(&last) = self.open_generators.last()
            && !self.may_need_closing(last)
            && last.head().count.get() == 1
        {
            self.open_generators.pop();
            self.release_reference(Reference::Native(last));
        }
        generator.head().retain();
        self.open_generators.push(generator);
    }

    fn may_need_closing(&self, generator: Address) -> bool {
        let LayoutKind::Generator { state, .. } = self.tables.layout(generator.layout()).kind else {
            unreachable!("only generators are watched")
        };
        !matches!(
            self.tables.active_form(state.repr, generator.slot(state)),
            Form::Unit(Unit::None) | Form::Struct(StructKind::Suspended { at: None, .. }, _)
        )
    }

    /// Leaves those that native code has dropped in the graveyard, so that they are closed before the next call out.
    pub(super) fn bury_dropped_generators(&mut self) -> PyResult<()> {
        let is_dropped = |generator: &Address| generator.head().count.get() == 1;
        while let Some(index) = self.open_generators.iter().position(is_dropped) {
            let generator = self.open_generators.remove(index);
            let is_open = self.may_need_closing(generator);
            if is_open {
                self.start_writing();
                self.write_object(generator)?;
                self.finish_writing()?;
                self.links.index_originals();
            }
            self.release_reference(Reference::Native(generator));
            if is_open {
                self.drop_unheld_links(true)?;
            }
        }
        Ok(())
    }

    /// At the end of a run. Any that nothing else holds are closed with the rest of the graveyard.
    pub(super) fn write_open_generators(&mut self) -> PyResult<()> {
        for generator in std::mem::take(&mut self.open_generators) {
            if self.may_need_closing(generator) {
                self.write_object(generator)?;
            }
        }
        Ok(())
    }
}
