//! Globals, class attributes and defaults.

use frazil_abi::{Form, Place, Unit};
use pyo3::prelude::*;

use super::Session;
use super::read::Origin;
use crate::Misfit;
use crate::cpython::{self, Object, Owned};
use crate::outcome::Fit;
use crate::tables::place_key;

/// `owner` is the object of the place's symbol, and `name` is the place's.
pub(crate) fn place_value(place: &Place, owner: Object, name: Object) -> Option<Object> {
    match place {
        Place::Global(..) => owner.dict_get(name),
        Place::ClassAttribute(..) => owner.class_entry(name),
        Place::Module(..) => cpython::modules()?.dict_get(name),
        Place::Default(_, index) => owner.function_defaults()?.items().nth(*index as usize),
        Place::KeywordDefault(..) => owner.function_keyword_defaults()?.dict_get(name),
        Place::DefiningClass(_) => owner.function_cells()?.items().next()?.cell_contents(),
    }
}

fn named_after(place: &Place) -> impl FnOnce(Box<Misfit>) -> Box<Misfit> {
    move |misfit| match place_key(place).1 {
        "" => misfit,
        name => misfit.under(name),
    }
}

impl Session {
    /// The owner, the name and the value.
    pub(super) fn look_at_place(&self, index: usize) -> (Object, Object, Option<Object>) {
        let place = &self.tables.manifest.places[index].place;
        let owner =
            self.bindings.object(place_key(place).0).expect("a place is loaded after its symbol is met");
        let name = Object::of(&self.tables.place_names[index]);
        (owner, name, place_value(place, owner, name))
    }

    /// Loads the places of the next symbol that has been met, if there is one.
    pub(super) fn load_more_places(&mut self) -> Fit<bool> {
        let Some(&symbol) = self.bindings.met.get(self.bindings.loaded) else { return Ok(false) };
        self.bindings.loaded += 1;
        let tables = self.tables;
        for &index in &tables.places_of[symbol.index()] {
            let place = &tables.manifest.places[index];
            let at = self.exports.places.slot(place.slot);
            at.zero(tables.size(place.slot.repr));
            self.loaded_places.push(index);
            let value = self.look_at_place(index).2;
            match value.filter(|_| place.is_watched && !place.written) {
                Some(object) => at.set(Object::leak(object.owned())),
                None => self
                    .read(place.slot.repr, value, at, Origin::Shared)
                    .map_err(named_after(&place.place))?,
            }
            value.into_iter().filter(|_| !place.written).for_each(|value| self.originals.note(value));
        }
        Ok(true)
    }

    pub(crate) fn have_places_changed(&self) -> bool {
        self.loaded_places.iter().any(|&index| {
            let slot = self.tables.manifest.places[index].slot;
            !self.is_same(slot.repr, self.exports.places.slot(slot), self.look_at_place(index).2)
        })
    }

    pub(super) fn read_places_again(&mut self) -> Fit {
        (0..self.loaded_places.len())
            .try_for_each(|position| self.read_place_again(self.loaded_places[position]))
    }

    pub(super) fn read_place_again(&mut self, index: usize) -> Fit {
        let place = &self.tables.manifest.places[index];
        self.refresh(place.slot.repr, self.look_at_place(index).2, self.exports.places.slot(place.slot))
            .map_err(named_after(&place.place))
    }

    /// The method that native code looked up, which a call out may since have replaced on the class or hidden.
    pub(super) fn method_as_assumed(&self, receiver: &Owned, name: &str) -> PyResult<Owned> {
        let object = Object::of(receiver);
        for class in object.class().resolution_order().take_while(|class| class.is_written_in_python()) {
            match self.assumed_attribute(class, name).filter(|_| !object.is_class()) {
                Some(Form::Unit(Unit::Absent)) => {}
                Some(&Form::Unit(Unit::Symbol(symbol)))
                    if let Some(function) = self.bindings.object(symbol).filter(|own| own.is_function()) =>
                {
                    return function.bind_to(object);
                }
                _ => break,
            }
        }
        receiver.getattr(name)
    }

    fn assumed_attribute(&self, class: Object, name: &str) -> Option<&Form> {
        let place =
            self.loaded_places.iter().map(|&index| &self.tables.manifest.places[index]).find(|place| {
                matches!(&place.place, Place::ClassAttribute(owner, own)
                if **own == *name && self.bindings.object(*owner) == Some(class))
            })?;
        Some(self.tables.active_form(place.slot.repr, self.exports.places.slot(place.slot)))
    }

    pub(super) fn write_places(&mut self) -> PyResult<()> {
        for position in 0..self.loaded_places.len() {
            let index = self.loaded_places[position];
            if self.tables.manifest.places[index].written && !self.exposure.places.contains(&index) {
                self.write_place(index)?;
            }
        }
        Ok(())
    }

    pub(super) fn write_place(&mut self, index: usize) -> PyResult<()> {
        let place = &self.tables.manifest.places[index];
        let ((owner, name, old), at) = (self.look_at_place(index), self.exports.places.slot(place.slot));
        if self.is_same(place.slot.repr, at, old) {
            return Ok(());
        }
        let (old, new) = (old.map(Object::owned), self.write_or_absent(place.slot.repr, at)?);
        match (&place.place, &new) {
            (Place::Global(..), _) => owner.dict_set(name, new.as_ref().map(Object::of))?,
            (Place::ClassAttribute(_, name), Some(new)) => owner.owned().setattr(&**name, new)?,
            (Place::ClassAttribute(_, name), None) => owner.owned().delattr(&**name)?,
            (other, _) => unreachable!("native code cannot write {other:?}"),
        }
        old.into_iter().for_each(|old| self.discard(old));
        Ok(())
    }
}
