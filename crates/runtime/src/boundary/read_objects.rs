//! Makes a native object agree with its original. A new one is empty, so the first copy and the reading again
//! after a call out are the same work.

use frazil_abi::{Field, LayoutKind, ReprId, Slot, SymbolId};
use frazil_flow::Name;
use pyo3::prelude::*;

use super::Session;
use super::prefetch::prefetching;
use super::read::Origin;
use crate::Misfit;
use crate::cpython::{self, Object, attributes, collections, name, sets};
use crate::memory::{Address, FieldOrders, REMOVED};
use crate::outcome::Fit;
use crate::view::{Kind, classify};

fn no_memory() -> Box<Misfit> {
    Misfit::because("there is no memory for a copy")
}

/// Notes that a misfit lies under this item of a container.
fn through(item: Object) -> impl FnOnce(Box<Misfit>) -> Box<Misfit> {
    move |mut misfit| {
        misfit.trail.push(item.address().0);
        misfit
    }
}

impl Session {
    /// Looks at every place and every linked object again, after Python code has run.
    pub(super) fn read_everything_again(&mut self) -> Fit {
        self.reading.has_changed = false;
        self.bindings.check_again()?;
        let linked = self.links.len();
        self.read_places_again()?;
        for index in 0..linked {
            let (native, original) = self.links.get(index);
            self.read_again(native, original)?;
        }
        self.finish_reading()
    }

    pub(super) fn read_again(&mut self, native: Address, original: Object) -> Fit {
        self.read_changes(native, original).map_err(|mut misfit| {
            misfit.is_trail_broken = true;
            misfit
        })
    }

    fn read_changes(&mut self, native: Address, original: Object) -> Fit {
        let kind = &self.tables.layout(native.layout()).kind;
        let is_still_native = match kind {
            LayoutKind::Instance { .. } => matches!(classify(original), Kind::Instance | Kind::Bare),
            LayoutKind::Dict { class: Some(_), .. } => matches!(classify(original), Kind::Dict),
            LayoutKind::List { class: Some(_), .. } => matches!(classify(original), Kind::List),
            LayoutKind::Closure { code, .. } => {
                !original.has_weak_references() && self.bindings.suits_code(*code, original).is_some()
            }
            _ => !original.has_weak_references(),
        };
        if !is_still_native {
            return Err(Misfit::because(format!(
                "an object of type `{}` must now stay in CPython",
                original.class().class_name()
            )));
        }
        match kind {
            LayoutKind::Tuple { .. } | LayoutKind::Set { is_frozen: true, .. } => Ok(()),
            // A table that was hashed again cannot be compared slot by slot, and must not move under a loop.
            LayoutKind::Set { .. }
                if self.reading.set_stamps.get(&original) == Some(&sets::stamp(original)) =>
            {
                Ok(())
            }
            &LayoutKind::Cell(value) => {
                self.refresh(value.repr, original.cell_contents(), native.slot(value))
            }
            LayoutKind::Closure { cells, defaults, keyword_defaults, attributes, .. } => {
                closure_parts(original, [cells, defaults], keyword_defaults, attributes)?
                    .into_iter()
                    .try_for_each(|(slot, part)| self.refresh(slot.repr, Some(part), native.slot(slot)))
            }
            &LayoutKind::Generator { state, .. }
                if original.owned().getattr("gi_frame").is_ok_and(|frame| frame.is_none()) =>
            {
                self.refresh(state.repr, Some(Object::none()), native.slot(state))
            }
            LayoutKind::Generator { .. } | LayoutKind::Iterator(_) => {
                Err(Misfit::because("an iterator has been handed to CPython"))
            }
            _ => self.read_contents(native, original, Origin::Shared),
        }
    }

    pub(super) fn read_contents(&mut self, native: Address, original: Object, origin: Origin) -> Fit {
        match &self.tables.layout(native.layout()).kind {
            &LayoutKind::List { class, item, stride } => {
                class.map_or(Ok(()), |class| self.bindings.meet(class, original.class()))?;
                self.read_items(native, original.length(), original.items(), (item, stride), origin)
            }
            &LayoutKind::Tuple { item, stride } => {
                self.read_items(native, original.length(), original.items(), (item, stride), origin)
            }
            &LayoutKind::Deque { item, stride } => {
                let (deque, old_length) = (native.deque(), native.list().length.get());
                deque.bound.set(collections::deque_bound(original));
                deque.changes.set(deque.changes.get() + i64::from(old_length != original.length()));
                self.read_items(
                    native,
                    original.length(),
                    collections::deque_items(original),
                    (item, stride),
                    origin,
                )
            }
            &LayoutKind::Dict { class, key, value, stride } => {
                self.read_dict(native, original, [key, value], stride, origin)?;
                let Some((class, factory)) = class else { return Ok(()) };
                self.bindings.meet(class, original.class())?;
                self.refresh(factory.repr, Some(collections::default_factory(original)), native.slot(factory))
            }
            &LayoutKind::Set { key, stride, .. } => self.read_set(native, original, key, stride, origin),
            LayoutKind::Instance { class, fields, absent, is_whole } => {
                self.read_instance(native, original, *class, fields, absent)?;
                if *is_whole { self.read_order_of_fields(native, original) } else { Ok(()) }
            }
            &LayoutKind::Cell(value) => {
                self.read(value.repr, original.cell_contents(), native.slot(value), Origin::Shared)
            }
            LayoutKind::Closure { code, cells, defaults, keyword_defaults, annotations, attributes } => {
                self.bindings.meet_code(*code, original)?;
                let mut parts = closure_parts(original, [cells, defaults], keyword_defaults, attributes)?;
                if !annotations.is_empty() {
                    let given = original.owned().getattr("__annotations__").ok();
                    parts.extend(named_parts(given.as_ref().map(Object::of), annotations)?);
                }
                parts.into_iter().try_for_each(|(slot, part)| {
                    self.read(slot.repr, Some(part), native.slot(slot), Origin::Shared)
                })
            }
            kind @ (LayoutKind::Free | LayoutKind::Generator { .. } | LayoutKind::Iterator(_)) => {
                unreachable!("nothing is viewed as {kind:?}")
            }
        }
    }

    fn read_items(
        &mut self,
        native: Address,
        length: usize,
        items: impl Iterator<Item = Object>,
        (item, stride): (ReprId, u32),
        origin: Origin,
    ) -> Fit {
        let list = native.list();
        let kept = list.length.get().min(length);
        self.reading.has_changed |= list.length.get() != length;
        for index in length..list.length.get() {
            self.release(item, list.item(index, stride));
        }
        list.length.set(kept);
        self.heap.lengthen_list(list, length, stride).ok_or_else(no_memory)?;
        for (index, object) in prefetching(items, |item| *item).enumerate() {
            let at = list.item(index, stride);
            if index < kept {
                self.refresh(item, Some(object), at)
            } else {
                self.read(item, Some(object), at, origin)
            }
            .map_err(through(object))?;
        }
        Ok(())
    }

    /// Empties a dict or a set that is about to be read afresh.
    fn empty_table(&mut self, native: Address) {
        let tables = self.tables;
        tables.each_reference_in_entries(native, &mut |reference| self.release_reference(reference));
        self.heap.delete_storage(native, &tables.layout(native.layout()).kind);
        self.reading.has_changed = true;
        self.reading.unhashed.push(native);
    }

    fn read_dict(
        &mut self,
        native: Address,
        original: Object,
        [key, value]: [Slot; 2],
        stride: u32,
        origin: Origin,
    ) -> Fit {
        let dict = native.dict();
        let pairs = || dict.entries(stride).zip(collections::entries(original));
        if dict.length.get() == original.length()
            && pairs().all(|(entry, (object, _))| self.is_same(key.repr, entry.slot(key), Some(object)))
        {
            return pairs().try_for_each(|(entry, (_, object))| {
                self.refresh(value.repr, Some(object), entry.slot(value)).map_err(through(object))
            });
        }
        self.empty_table(native);
        self.heap.size_dict(dict, original.length(), stride).ok_or_else(no_memory)?;
        for (key_object, value_object) in prefetching(collections::entries(original), |(_, value)| *value) {
            let entry = dict.push(stride);
            self.read(key.repr, Some(key_object), entry.slot(key), origin).map_err(through(key_object))?;
            self.read(value.repr, Some(value_object), entry.slot(value), origin)
                .map_err(through(value_object))?;
        }
        Ok(())
    }

    fn read_set(&mut self, native: Address, original: Object, key: Slot, stride: u32, origin: Origin) -> Fit {
        let (set, shape) = (native.set_table(), sets::shape(original));
        self.empty_table(native);
        self.heap.size_set(set, shape.mask as usize, stride).ok_or_else(no_memory)?;
        set.length.set(shape.length);
        set.fill.set(shape.fill);
        set.finger.set(sets::finger(original).get());
        for (slot, given) in set.slots(stride).zip(sets::slots(original)) {
            if given.is_dummy() {
                slot.set(REMOVED);
            } else if let Some(object) = given.key() {
                slot.zero(stride as usize);
                if let Err(misfit) = self.read(key.repr, Some(object), slot.slot(key), origin) {
                    self.release(key.repr, slot.slot(key));
                    slot.set(REMOVED);
                    return Err(through(object)(misfit));
                }
                slot.set(given.hash);
            }
        }
        Ok(())
    }

    fn read_instance(
        &mut self,
        native: Address,
        original: Object,
        class: SymbolId,
        fields: &[Field],
        absent: &[Name],
    ) -> Fit {
        self.bindings.meet(class, original.class())?;
        FieldOrders::forget(native);
        let (attributes, present) = (&self.tables.attributes[native.layout().index()], native.presence());
        if let Some(index) = attributes.absent.iter().position(|attribute| attribute.get(original).is_some())
        {
            return Err(
                Misfit::because("the instance has an attribute that hides its class's").under(&absent[index])
            );
        }
        for (index, (field, attribute)) in fields.iter().zip(&attributes.fields).enumerate() {
            let (bit, repr, at) = (1 << index, field.slot.repr, native.slot(field.slot));
            let was_present = present.get() & bit != 0;
            let value = attribute.as_ref().map_or(Some(original), |attribute| attribute.get(original));
            self.reading.has_changed |= was_present != value.is_some();
            let fit = match (value, was_present) {
                (None, _) if field.required => {
                    let mut misfit = Misfit::because("the instance lacks the attribute");
                    misfit.scalar = Some(frazil_abi::Scalar::Absent);
                    Err(misfit)
                }
                (None, false) => continue,
                (None, true) => {
                    present.set(present.get() & !bit);
                    self.release(repr, at);
                    continue;
                }
                (Some(_), true) => self.refresh(repr, value, at),
                (Some(_), false) => {
                    at.zero(self.tables.size(repr));
                    present.set(present.get() | bit);
                    if attribute.is_none() {
                        at.set(Object::leak(original.owned()));
                        continue;
                    }
                    self.read(repr, value, at, Origin::Shared)
                }
            };
            fit.map_err(|misfit| misfit.under(&field.name))?;
        }
        Ok(())
    }

    /// A native copy of the instance must have all its attributes, in their order.
    fn read_order_of_fields(&mut self, native: Address, original: Object) -> Fit {
        let reducers =
            cpython::imported("copyreg").and_then(|module| module.dict_get(name!("dispatch_table")));
        if reducers.is_some_and(|table| !table.is_dict() || table.dict_get(original.class()).is_some()) {
            return Err(Misfit::because("`copyreg` says how an instance is to be copied"));
        }
        let names = attributes::names_in_order(original).ok_or_else(no_memory)?;
        let (present, mut fit) = (native.presence().replace(0), Ok(()));
        for name in &names {
            let Some(field) = self.tables.attributes[native.layout().index()]
                .fields
                .iter()
                .position(|known| known.as_ref().is_some_and(|known| known.is_named(*name)))
            else {
                fit = Err(Misfit::because("an instance that may be copied has a new attribute"));
                break;
            };
            if native.presence().get() >> field != 0 {
                self.orders.note(native, field as u32);
            }
            native.presence().set(native.presence().get() | 1 << field);
        }
        native.presence().set(present);
        fit
    }
}

fn other_shape() -> Box<Misfit> {
    Misfit::because("a function has other defaults or annotations than it had")
}

/// Each slot of a closure, with the object that belongs in it.
fn closure_parts(
    function: Object,
    [cells, defaults]: [&[Slot]; 2],
    keyword_defaults: &[(Name, Slot)],
    attributes: &[(Name, Slot)],
) -> Fit<Vec<(Slot, Object)>> {
    let mut parts = named_parts(function.function_keyword_defaults(), keyword_defaults)?;
    for (slots, tuple) in [(cells, function.function_cells()), (defaults, function.function_defaults())] {
        if tuple.map_or(0, Object::length) != slots.len() {
            return Err(other_shape());
        }
        parts.extend(slots.iter().copied().zip(tuple.into_iter().flat_map(Object::items)));
    }
    let dict = cpython::attributes::materialized_dict(function);
    for (name, slot) in attributes {
        let value = dict.and_then(|dict| dict.dict_get(Object::of(&cpython::intern(name))));
        parts.push((*slot, value.ok_or_else(other_shape)?));
    }
    Ok(parts)
}

fn named_parts(dict: Option<Object>, slots: &[(Name, Slot)]) -> Fit<Vec<(Slot, Object)>> {
    let part =
        |(name, slot): &(Name, Slot)| Some((*slot, dict?.dict_get(Object::of(&cpython::intern(name)))?));
    slots
        .iter()
        .map(part)
        .collect::<Option<_>>()
        .filter(|_| dict.map_or(0, Object::length) == slots.len())
        .ok_or_else(other_shape)
}
