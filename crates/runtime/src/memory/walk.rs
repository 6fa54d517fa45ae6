//! Finds the references that native values and objects hold.

use frazil_abi::{Form, LayoutKind, ReprId, Slot};

use super::Address;
use crate::cpython::Object;
use crate::tables::Tables;
use crate::values::Text;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Reference {
    Native(Address),
    Python(Object),
}

impl Reference {
    pub(crate) fn retain(self) {
        match self {
            Self::Native(object) => object.head().retain(),
            Self::Python(object) => _ = Object::leak(object.owned()),
        }
    }
}

impl Tables {
    /// The value's representation, or that of the arm that it has if it is tagged.
    pub(crate) fn active_form(&self, repr: ReprId, at: Address) -> &Form {
        match self.form(repr) {
            Form::Tagged { tag_offset, arms } => {
                self.form(arms[at.plus(*tag_offset as usize).get::<usize>()])
            }
            form => form,
        }
    }

    /// The index of the first arm that `examine` gives something for, and that. An untagged value has one arm.
    pub(crate) fn find_arm<T>(
        &self,
        repr: ReprId,
        examine: impl Fn(&Form) -> Option<T>,
    ) -> Option<(usize, T)> {
        match self.form(repr) {
            Form::Tagged { arms, .. } => {
                arms.iter().enumerate().find_map(|(index, &arm)| Some((index, examine(self.form(arm))?)))
            }
            form => Some((0, examine(form)?)),
        }
    }

    #[inline]
    pub(crate) fn set_arm<T: Copy>(&self, repr: ReprId, at: Address, arm: usize, payload: T) {
        if let Form::Tagged { tag_offset, .. } = self.form(repr) {
            at.plus(*tag_offset as usize).set(arm);
        }
        at.set(payload);
    }

    /// Null references are passed over, so a value that is only partly filled is safe.
    pub(crate) fn each_reference(&self, repr: ReprId, at: Address, visit: &mut impl FnMut(Reference)) {
        if !self.holds(repr).anything() {
            return;
        }
        let reference = match self.active_form(repr, at) {
            Form::Big => at.plus(8).get::<Option<Object>>().map(Reference::Python),
            Form::Str => at.get::<Text>().owner().map(Reference::Python),
            Form::Numpy(frazil_abi::NumpyType::Array(_))
            | Form::Bytes
            | Form::Buffer(_)
            | Form::Inert(_)
            | Form::Object => at.get::<Option<Object>>().map(Reference::Python),
            Form::Pointer { .. } => {
                Some(at.get::<Address>()).filter(|object| !object.is_null()).map(Reference::Native)
            }
            Form::Struct(_, fields) => {
                return fields
                    .iter()
                    .for_each(|&field| self.each_reference(field.repr, at.slot(field), visit));
            }
            _ => None,
        };
        if let Some(reference) = reference {
            visit(reference);
        }
    }

    pub(crate) fn each_reference_in(&self, object: Address, visit: &mut impl FnMut(Reference)) {
        self.each_value_in(object, &mut |repr, at| self.each_reference(repr, at, visit));
    }

    /// All but those of a dict's `default_factory`.
    pub(crate) fn each_reference_in_entries(&self, object: Address, visit: &mut impl FnMut(Reference)) {
        self.each_value_in_entries(object, &mut |repr, at| self.each_reference(repr, at, visit));
    }

    /// It may pass over those that hold no reference.
    pub(crate) fn each_value_in(&self, object: Address, visit: &mut impl FnMut(ReprId, Address)) {
        if let LayoutKind::Dict { class: Some((_, factory)), .. } = self.layout(object.layout()).kind {
            visit(factory.repr, object.slot(factory));
        }
        self.each_value_in_entries(object, visit);
    }

    fn each_value_in_entries(&self, object: Address, visit: &mut impl FnMut(ReprId, Address)) {
        let mut slot = |base: Address, slot: Slot| visit(slot.repr, base.slot(slot));
        match &self.layout(object.layout()).kind {
            LayoutKind::Free => {}
            &LayoutKind::List { item, stride, .. }
            | &LayoutKind::Tuple { item, stride }
            | &LayoutKind::Deque { item, stride } => {
                let list = object.list();
                if self.holds(item).anything() {
                    (0..list.length.get())
                        .for_each(|index| slot(list.item(index, stride), Slot { offset: 0, repr: item }));
                }
            }
            &LayoutKind::Dict { key, value, stride, .. } => {
                if self.holds(key.repr).anything() || self.holds(value.repr).anything() {
                    for entry in object.dict().entries(stride) {
                        slot(entry, key);
                        slot(entry, value);
                    }
                }
            }
            &LayoutKind::Set { key, stride, .. } => {
                if self.holds(key.repr).anything() {
                    object.set_table().entries(0, stride).for_each(|entry| slot(entry, key));
                }
            }
            LayoutKind::Instance { fields, .. } => {
                let present = object.presence().get();
                for (index, field) in fields.iter().enumerate() {
                    if present >> index & 1 != 0 {
                        slot(object, field.slot);
                    }
                }
            }
            LayoutKind::Cell(value)
            | LayoutKind::Iterator(value)
            | LayoutKind::Generator { state: value, .. } => slot(object, *value),
            LayoutKind::Closure { cells, defaults, keyword_defaults, annotations, attributes, .. } => {
                let named =
                    keyword_defaults.iter().chain(annotations).chain(attributes).map(|(_, value)| value);
                cells.iter().chain(defaults).chain(named).for_each(|&value| slot(object, value));
            }
        }
    }
}
