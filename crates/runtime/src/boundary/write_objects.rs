//! Makes originals for native objects, and makes them agree with those.

use frazil_abi::{CodeId, Field, Form, LayoutKind, ReprId, Slot, StructKind};
use frazil_flow::Name;
use frazil_sources::{GeneratorStart, GeneratorState};
use pyo3::exceptions::PyRuntimeError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PySet};

use super::Session;
use super::write::PendingGenerator;
use crate::cpython::{self, BODY, Object, Owned, collections, py, sets};
use crate::memory::Address;

impl Session {
    pub(super) fn write_object(&mut self, native: Address) -> PyResult<Owned> {
        if let Some(original) = self.links.original_of(native) {
            return Ok(original.owned());
        }
        let kind = &self.tables.layout(native.layout()).kind;
        let original = match kind {
            LayoutKind::Free => unreachable!("a value points at a freed object"),
            LayoutKind::List { class: None, .. } => cpython::new_list(native.list().length.get())?,
            LayoutKind::Tuple { .. } => cpython::new_tuple(native.list().length.get())?,
            LayoutKind::Deque { .. } => collections::new_deque(native.deque().bound.get())?,
            LayoutKind::Dict { class: None, .. } => PyDict::new(py()).into_any(),
            LayoutKind::Set { is_frozen: false, .. } => PySet::empty(py())?.into_any(),
            LayoutKind::Set { .. } => sets::new_frozenset()?,
            LayoutKind::Instance { fields, .. }
                if let Some(index) = self.tables.attributes[native.layout().index()]
                    .fields
                    .iter()
                    .position(Option::is_none) =>
            {
                let original = native.slot(fields[index].slot).get::<Object>().owned();
                // This state cannot be copied, and the original must not be filled with throw-away copies.
                if self.writing.is_throw_away {
                    return Ok(original);
                }
                original
            }
            LayoutKind::List { class: Some(class), .. }
            | LayoutKind::Dict { class: Some((class, _)), .. }
            | LayoutKind::Instance { class, .. } => {
                Object::of(&self.bindings.value(*class)?).instantiate(&[])?
            }
            LayoutKind::Cell(_) => cpython::new_cell(None)?,
            LayoutKind::Closure { code, .. } => {
                let (source, globals) = self.bindings.running(*code);
                let code = source.code(py()).ok_or_else(|| {
                    PyRuntimeError::new_err("frazil has no code object for a function that it made")
                })?;
                cpython::new_function(Object::of(&code), globals)?
            }
            &LayoutKind::Generator { code, state } => {
                let start = self.writing.running.get(&native).copied().unwrap_or(
                    match self.tables.active_form(state.repr, native.slot(state)) {
                        Form::Struct(StructKind::Suspended { at, .. }, _) => {
                            at.map_or(GeneratorStart::Unstarted, GeneratorStart::AtYield)
                        }
                        _ => GeneratorStart::Finished,
                    },
                );
                let (generator, state) = self.new_generator(code, start)?;
                self.writing.generator_states.insert(native, state);
                generator.into_bound(py())
            }
            &LayoutKind::Iterator(state) => self.write(state.repr, native.slot(state))?,
        };
        let is_plain = matches!(kind, LayoutKind::List { .. } | LayoutKind::Dict { .. });
        if is_plain && self.writing.unlinked_levels > 0 && native.head().count.get() == 1 {
            self.hand_over(native, Object::of(&original))?;
        } else {
            self.links.add(native, original.clone());
        }
        Ok(original)
    }

    /// Nothing else leads to this container, and native code is over. So its original is filled while both are in the
    /// cache, and CPython can use its memory for the next.
    fn hand_over(&mut self, native: Address, original: Object) -> PyResult<()> {
        let (tables, kind) = (self.tables, &self.tables.layout(native.layout()).kind);
        self.writing.unlinked_levels -= 1;
        let written = self.write_contents(native, original, true);
        self.writing.unlinked_levels += 1;
        if written.is_ok() && matches!(kind, LayoutKind::Dict { .. }) {
            tables.each_reference_in_entries(native, &mut |reference| self.discard_reference(reference));
            self.heap.delete_storage(native, kind);
        }
        written
    }

    /// Making one runs frazil's own Python code, where a waiting signal's handler may raise.
    fn new_generator(
        &mut self,
        code: CodeId,
        start: GeneratorStart,
    ) -> PyResult<(Py<PyAny>, GeneratorState)> {
        let (source, globals) = self.bindings.running(code);
        let globals = globals.owned().cast_into::<PyDict>()?;
        frazil_sources::new_generator(py(), &source, &globals, start).or_else(|error| {
            let made = frazil_sources::new_generator(py(), &source, &globals, start)?;
            self.deferred_error = Some(error);
            Ok(made)
        })
    }

    /// `is_new` says that [`Self::write_object`] has only just made the original.
    pub(super) fn write_contents(&mut self, native: Address, original: Object, is_new: bool) -> PyResult<()> {
        match &self.tables.layout(native.layout()).kind {
            &LayoutKind::List { item, stride, .. } => self.write_items(native, original, item, stride),
            &LayoutKind::Deque { item, stride } => self.write_deque(native, original, item, stride),
            &LayoutKind::Dict { class, key, value, stride } => {
                if let Some((_, factory)) = class
                    && !self.is_same(
                        factory.repr,
                        native.slot(factory),
                        Some(collections::default_factory(original)),
                    )
                {
                    collections::set_default_factory(
                        original,
                        self.write(factory.repr, native.slot(factory))?,
                    );
                }
                self.write_dict(native, original, [key, value], stride)
            }
            &LayoutKind::Set { is_frozen, key, stride } if is_new || !is_frozen => {
                self.write_set(native, original, key, stride)
            }
            LayoutKind::Instance { fields, .. } => self.write_fields(native, original, fields, is_new),
            &LayoutKind::Cell(value) => {
                self.store(value.repr, native.slot(value), original.address().plus(BODY))
            }
            LayoutKind::Closure { attributes, .. } if !is_new => {
                self.write_function_attributes(native, original, attributes)
            }
            _ if !is_new => Ok(()),
            &LayoutKind::Tuple { item, stride } => self.write_items(native, original, item, stride),
            LayoutKind::Closure { cells, defaults, keyword_defaults, annotations, attributes, .. } => {
                self.write_function_attributes(native, original, attributes)?;
                if !cells.is_empty() {
                    original.set_function_cells(Object::of(&self.write_tuple(cells, native)?))?;
                }
                if !defaults.is_empty() {
                    original.owned().setattr("__defaults__", self.write_tuple(defaults, native)?)?;
                }
                self.write_named(original, "__kwdefaults__", keyword_defaults, native)?;
                self.write_named(original, "__annotations__", annotations, native)
            }
            // One that is running is filled from its saved frames.
            LayoutKind::Generator { .. } if self.writing.running.contains_key(&native) => Ok(()),
            &LayoutKind::Generator { state, .. } => {
                let (at, mut registers) = (native.slot(state), Vec::new());
                if let Form::Struct(StructKind::Suspended { registers: names, .. }, fields) =
                    self.tables.active_form(state.repr, at)
                {
                    for (&reg, &field) in names.iter().zip(fields) {
                        registers.extend(
                            self.write_or_absent(field.repr, at.slot(field))?
                                .map(|value| (reg, value.unbind())),
                        );
                    }
                }
                let state =
                    self.writing.generator_states.remove(&native).expect("a new generator has a state");
                self.writing.generators.push(PendingGenerator { state, registers, inner_frames: Vec::new() });
                Ok(())
            }
            LayoutKind::Free | LayoutKind::Iterator(_) | LayoutKind::Set { .. } => Ok(()),
        }
    }

    /// Makes a field of an object agree with a native value.
    #[inline]
    fn store(&mut self, repr: ReprId, at: Address, field: Address) -> PyResult<()> {
        if !self.is_same(repr, at, field.get())
            && let Some(old) = cpython::exchange(field, self.write_or_absent(repr, at)?)
        {
            self.discard(old);
        }
        Ok(())
    }

    fn write_items(&mut self, native: Address, original: Object, item: ReprId, stride: u32) -> PyResult<()> {
        let (list, old_length) = (native.list(), original.length());
        let length = list.length.get();
        for index in 0..length.min(old_length) {
            self.store(item, list.item(index, stride), original.item_address(index))?;
        }
        if length == old_length {
            return Ok(());
        }
        let original_list = original.owned().cast_into::<PyList>()?;
        for index in old_length..length {
            original_list.append(self.write(item, list.item(index, stride))?)?;
        }
        for index in length..old_length {
            cpython::exchange(original.item_address(index), Some(Object::none().owned()))
                .into_iter()
                .for_each(|old| self.discard(old));
        }
        original.truncate_list(length)
    }

    fn write_deque(&mut self, native: Address, original: Object, item: ReprId, stride: u32) -> PyResult<()> {
        let (list, deque) = (native.list(), original.owned());
        let old: Vec<Owned> = collections::deque_items(original).map(Object::owned).collect();
        // Assigning to items, unlike any other change, does not upset CPython's iterators over it.
        let is_in_place = old.len() == list.length.get() && native.deque().changes.get() <= 1;
        let differs = |session: &Self, index: usize| {
            !session.is_same(item, list.item(index, stride), old.get(index).map(Object::of))
        };
        if old.len() == list.length.get() && !(0..old.len()).any(|index| differs(self, index)) {
            return Ok(());
        }
        if !is_in_place {
            deque.call_method0("clear")?;
        }
        for index in 0..list.length.get() {
            if !is_in_place {
                deque
                    .call_method1(intern!(py(), "append"), (self.write(item, list.item(index, stride))?,))?;
            } else if differs(self, index) {
                deque.set_item(index, self.write(item, list.item(index, stride))?)?;
            }
        }
        old.into_iter().for_each(|old| self.discard(old));
        Ok(())
    }

    fn write_fields(
        &mut self,
        native: Address,
        original: Object,
        fields: &[Field],
        is_new: bool,
    ) -> PyResult<()> {
        let attributes = &self.tables.attributes[native.layout().index()].fields;
        let (present, order) = (native.presence().get(), self.orders.of(native));
        if !is_new {
            for (index, attribute) in attributes.iter().enumerate() {
                if let Some(attribute) = attribute
                    && fields[index].written
                    && (!present | order.removed) >> index & 1 != 0
                {
                    attribute.replace(original, None)?.into_iter().for_each(|old| self.discard(old));
                }
            }
        }
        for index in order.arrange(present) {
            let (Field { slot, written, .. }, Some(attribute)) = (&fields[index], &attributes[index]) else {
                continue;
            };
            if is_new || *written && !self.is_same(slot.repr, native.slot(*slot), attribute.get(original)) {
                attribute
                    .replace(original, self.write_or_absent(slot.repr, native.slot(*slot))?)?
                    .into_iter()
                    .for_each(|old| self.discard(old));
            }
        }
        Ok(())
    }

    fn write_function_attributes(
        &mut self,
        native: Address,
        function: Object,
        slots: &[(Name, Slot)],
    ) -> PyResult<()> {
        for (name, slot) in slots {
            let (name, dict) = (cpython::intern(name), cpython::attributes::materialized_dict(function));
            let old = dict.and_then(|dict| dict.dict_get(Object::of(&name)));
            if !self.is_same(slot.repr, native.slot(*slot), old) {
                let old = old.map(Object::owned);
                function.owned().setattr(
                    name.cast_into::<pyo3::types::PyString>()?,
                    self.write(slot.repr, native.slot(*slot))?,
                )?;
                old.into_iter().for_each(|old| self.discard(old));
            }
        }
        Ok(())
    }

    fn write_named(
        &mut self,
        function: Object,
        attribute: &str,
        slots: &[(Name, Slot)],
        native: Address,
    ) -> PyResult<()> {
        if slots.is_empty() {
            return Ok(());
        }
        let dict = PyDict::new(py());
        for (name, slot) in slots {
            dict.set_item(cpython::intern(name), self.write(slot.repr, native.slot(*slot))?)?;
        }
        function.owned().setattr(attribute, dict)
    }
}
