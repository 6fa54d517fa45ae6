//! Types `row["mass"]` and `row[-1]` by what records have been seen to hold under that key.

use frazil_abi::Cause;
use frazil_flow::Const;
use frazil_ir::{Atom, Value};

use super::Builder;

impl Builder<'_, '_> {
    pub(super) fn note_store(&mut self, container: Value, key: Option<Value>, item: Value) {
        let key = key.and_then(|key| self.constant(key)).cloned();
        self.cx.note_store(self.heap_of(container), key.as_ref(), &self.ty(item));
    }

    pub(super) fn note_display(&mut self, list: Value, items: &[Value]) {
        for (item, index) in items.iter().zip(0..) {
            for key in [index, index - items.len() as i64] {
                self.cx.note_store(self.heap_of(list), Some(&Const::Int(key)), &self.ty(*item));
            }
        }
    }

    /// A function that has been wrong twice would most likely be so again, at one compile each time.
    fn trusts_hints(&self) -> bool {
        let mut mistakes =
            self.cx.facts.wrong_guesses.iter().filter(|site| site.fingerprint == self.flow.fingerprint);
        self.can_guess() && mistakes.nth(1).is_none()
    }

    pub(super) fn as_hinted(&mut self, container: Value, key: Value, item: Value) -> Value {
        let ty = self.ty(item);
        // A wrong guess costs a compile, which is too much to pay for knowing that a number is a float.
        let is_mixed =
            ty.single().is_none() && (!ty.all(Atom::is_number) || self.is_dict(&self.atom(container)));
        let (Some(key), Some(heap)) = (self.constant(key).cloned(), self.atom(container).heap()) else {
            return item;
        };
        if !is_mixed
            || ty.is_pointer() && self.is_list(&self.atom(container))
            || !self.trusts_hints()
            || self.has_effect
        {
            return item;
        }
        let hinted = self.cx.hint(heap, &key, &ty);
        if hinted.is_never() { item } else { self.narrow_or(item, &hinted, Some(Cause::WrongGuess)) }
    }
}
