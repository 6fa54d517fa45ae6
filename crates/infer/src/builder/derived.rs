//! Named tuples and members of integer enums: a plain value, with a class beside it.

use frazil_abi::{Base, StructKind, SymbolId};
use frazil_flow::CompareOp;
use frazil_ir::{Atom, PlaceId, Value};

use super::binding::Arguments;
use super::classes::Definition;
use super::{Builder, Step, Stop};

impl Builder<'_, '_> {
    /// The plain value in place of any derived one whose class defines none of these methods.
    pub(super) fn as_plain(&mut self, value: Value, methods: &[&str]) -> Step {
        let inherits = |b: &mut Self, atom: &Atom| {
            matches!(atom, Atom::Struct(StructKind::Derived, _))
                && !methods.iter().any(|method| b.overrides(atom, method))
        };
        if !self.ty(value).any(|atom| inherits(self, atom)) {
            return Ok(value);
        }
        self.nested(|b| {
            b.dispatch_by(value, |b, atom| inherits(b, atom).then(|| atom.clone()), &mut |b, value| {
                Ok(if inherits(b, &b.atom(value)) { b.part(value, 1) } else { value })
            })
        })
    }

    pub(super) fn tuple_field(&mut self, named: Value, index: u32) -> Step {
        let (items, index) = (self.part(named, 1), self.int(index.into()));
        let item = self.nested(|b| b.get_item(items, index))?;
        // One that holds its own kind lies on the heap, where all its fields have one type.
        Ok(if self.ty(items).single().is_some() { self.as_hinted(items, index, item) } else { item })
    }

    /// `tuple.__new__(class, items)`.
    pub(super) fn new_derived_tuple(&mut self, class: Value, items: Value) -> Step {
        let Some(&Atom::Symbol(id)) = self.ty(class).single() else { return Err(Stop::Unsupported) };
        if self.class(id).and_then(|class| class.base) != Some(Base::Tuple) {
            return Err(Stop::Unsupported);
        }
        self.dispatch(items, &mut |b, items| {
            let atom = b.atom(items);
            if atom.is_fixed_tuple() {
                return Ok(b.pack(StructKind::Derived, &[class, items]));
            }
            let count = b.field_count(id).filter(|_| b.is_plain_sequence(&atom)).ok_or(Stop::Unsupported)?;
            let (length, expected) = (b.builtin_length(items)?, b.int(count as i64));
            let fits = b.compare_numbers(CompareOp::Eq, length, expected);
            b.require(fits)?;
            let fields = b.nested(|b| b.leading_items(items, count))?;
            let fields = b.tuple(&fields);
            Ok(b.pack(StructKind::Derived, &[class, fields]))
        })
    }

    fn field_count(&mut self, class: SymbolId) -> Option<usize> {
        let Definition::Place(place) = self.look_up(class, "_fields") else { return None };
        let names = self.cx.place_type(place);
        names.all(Atom::is_fixed_tuple).then(|| names.fields().len())
    }

    /// A named tuple's `_replace`.
    pub(super) fn replace_fields(&mut self, args: &Arguments) -> Step {
        let &[named] = &args.positional[..] else { return Err(Stop::Unsupported) };
        self.dispatch(named, &mut |b, named| {
            let atom = b.atom(named);
            let is_fixed = matches!(&atom, Atom::Struct(StructKind::Derived, parts) if parts[1].single().is_some_and(Atom::is_fixed_tuple));
            let class = b.user_class(&atom).filter(|_| is_fixed && !b.overrides(&atom, "__iter__")).ok_or(Stop::Unsupported)?;
            let [class_value, items] = [0, 1].map(|index| b.part(named, index));
            let mut items = b.parts(items);
            for (name, value) in &args.keywords {
                let Definition::Place(place) = b.look_up(class, name) else { return Err(Stop::Unsupported) };
                let Some(&Atom::Struct(StructKind::TupleField(index), _)) = b.cx.place_type(place).single() else {
                    return Err(Stop::Unsupported);
                };
                *items.get_mut(index as usize).ok_or(Stop::Unsupported)? = b.box_iterator(*value)?;
            }
            let items = b.tuple(&items);
            Ok(b.pack(StructKind::Derived, &[class_value, items]))
        })
    }

    /// Native code holds only the value of an integer enum's member, and none of the attributes that it has itself.
    pub(super) fn member_may_hide(
        &mut self,
        member: Value,
        class: SymbolId,
        place: PlaceId,
        name: &str,
    ) -> bool {
        const SETTINGS: [&str; 5] =
            ["_member_type_", "_flag_mask_", "_singles_mask_", "_all_bits_", "_boundary_"];
        matches!(self.atom(member), Atom::Struct(StructKind::Derived, _))
            && self.class(class).is_some_and(|class| class.is_enum)
            && !SETTINGS.contains(&name)
            && self.cx.place_type(place).any(|atom| self.descriptor_key(atom).is_none())
    }

    /// `member.value` or `member.name`, which `Enum` defines as descriptors.
    pub(super) fn enum_attribute(&mut self, member: Value, class: SymbolId, name: &str) -> Option<Step> {
        let is_enum = self.class(class)?.is_enum;
        if is_enum && name == "_value_" && matches!(self.atom(member), Atom::Struct(StructKind::Derived, _)) {
            return Some(Ok(self.part(member, 1)));
        }
        let own_classes: Vec<SymbolId> = self
            .resolution_order(class)
            .into_iter()
            .filter(|id| self.class(*id).is_some_and(|class| &*class.module != "enum"))
            .collect();
        if !is_enum
            || !matches!(name, "name" | "value")
            || self.look_up_in(&own_classes, name) != Definition::Missing
        {
            return None;
        }
        Some(match (self.atom(member), name) {
            (Atom::Heap(_), _) => self.get_attribute(member, &format!("_{name}_").into()),
            (_, "value") => Ok(self.part(member, 1)),
            _ => self.call_out(frazil_abi::Reach::Operands, Atom::Str.into()),
        })
    }
}
