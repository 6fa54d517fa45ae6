//! One running call or loop: where its registers are, and how it can end.

use frazil_abi::{View, World};
use frazil_flow::{Gathering, GatheringVariable, Reg, RegisterKind};
use frazil_runtime::LiveWorld;
use frazil_sources::cpython::Frame;
use pyo3::ffi;
use pyo3::prelude::*;

use crate::hooks::Tap;
use crate::program::{Root, Verdict};

pub type Inputs<'py> = Vec<(Reg, Option<Bound<'py, PyAny>>)>;

pub struct Activation<'a, 'py> {
    pub py: Python<'py>,
    pub frame: Frame<'py>,
    pub host: Host<'a>,
}

#[derive(Clone, Copy)]
pub enum Host<'a> {
    /// The user's own frame. A `for` loop's iterator is in the tap.
    User(Option<&'a Tap>),
    /// The user's own frame, while a comprehension waits for the tap's next item. Before 3.12 that has a frame of its own.
    Comprehension { tap: &'a Tap, inner: Frame<'a> },
    /// A frame of resume code, where every register is a local.
    Resume,
}

pub enum Ending {
    /// The loop ran out, so its `else` clause is next.
    Done,
    Break,
    Return(Py<PyAny>),
    /// The traceback has an entry for the root's frame already.
    Raised(PyErr),
}

impl<'py> Activation<'_, 'py> {
    pub fn inputs(&self, root: &Root) -> Inputs<'py> {
        root.inputs.iter().map(|&reg| (reg, self.read(root, reg))).collect()
    }

    pub fn read(&self, root: &Root, reg: Reg) -> Option<Bound<'py, PyAny>> {
        let function = &root.source.function;
        let register = function.register(reg);
        let is_iterator = root.as_loop().is_some_and(|root| root.iterator == Some(reg));
        match (self.host, register.kind) {
            (Host::User(tap), _) if is_iterator => tap.map(|tap| tap.iterator(self.py)),
            (Host::Comprehension { tap, .. }, _) if is_iterator => Some(tap.iterator(self.py)),
            _ if let Some(gathering) = root.gathering()
                && gathering.has(reg) =>
            {
                self.read_in_comprehension(root, gathering, reg)
            }
            // It is needed only afterwards, and the comprehension's variable may have taken its slot.
            _ if root.gathering().is_some_and(|gathering| gathering.hides(&register.name)) => None,
            // Any other is needed only after the loop. Resume code has it and the user's frame does not,
            // so leaving it out lets one variant serve both.
            (_, RegisterKind::Temporary) if !is_iterator => None,
            // A frame that is under way has since set it.
            _ if root.loop_index.is_none() && !function.is_given(reg) => None,
            // CPython has put a captured parameter in its cell, which the flow function has yet to do.
            (_, RegisterKind::Cell) if root.loop_index.is_none() && !function.free.contains(&reg) => {
                self.frame.get(self.frame.index_of(&register.name)?)
            }
            _ => self.frame.get_register(function, reg),
        }
    }

    fn read_in_comprehension(
        &self,
        root: &Root,
        gathering: &Gathering,
        reg: Reg,
    ) -> Option<Bound<'py, PyAny>> {
        let Host::Comprehension { tap, inner } = self.host else {
            return self.frame.get_register(&root.source.function, reg);
        };
        let value = match gathering.variable(reg) {
            Some(GatheringVariable { name, is_captured, .. }) => {
                let index = inner.index_in_comprehension(name)?;
                if *is_captured { inner.get_raw(index) } else { inner.get(index) }
            }
            // SAFETY: this host exists only while its tap is being asked for an item.
            None => unsafe { inner.beneath(std::ptr::from_ref(tap).cast_mut().cast()) },
        };
        Some(value?.unbind().into_bound(self.py))
    }

    /// Objects to a root that overwrites a variable whose object must die at just that moment. While the
    /// root runs elsewhere, this frame would keep the object alive.
    pub fn objection(&self, root: &Root) -> Option<Verdict> {
        let function = &root.source.function;
        let is_watched = |value: Bound<'py, PyAny>| {
            // SAFETY: a live object has a live type.
            let may_be =
                unsafe { ffi::PyType_HasFeature(value.get_type_ptr(), ffi::Py_TPFLAGS_HEAPTYPE) } != 0;
            may_be && {
                let mut world = LiveWorld::new(self.py);
                let live = world.live(&value);
                matches!(world.view(live), View::Watched)
            }
        };
        let reg = root.overwritten.iter().find(|&&reg| self.read(root, reg).is_some_and(is_watched))?;
        let reason = format!(
            "`{}` holds an object with a `__del__` or a weak reference",
            function.register(*reg).name.split('%').next().unwrap_or_default()
        );
        Some(Verdict::Refused { reason, at: None })
    }

    /// `None` unbinds.
    pub fn store(&self, root: &Root, registers: Vec<(Reg, Option<Py<PyAny>>)>) {
        let iterator = root.as_loop().and_then(|root| root.iterator);
        for (reg, value) in registers {
            let value = value.map(|value| value.into_bound(self.py));
            match (self.host, value) {
                (Host::User(Some(tap)) | Host::Comprehension { tap, .. }, Some(value))
                    if iterator == Some(reg) =>
                {
                    tap.replace_iterator(value);
                }
                (_, value) => self.frame.set_register(&root.source.function, reg, value),
            }
        }
    }
}
