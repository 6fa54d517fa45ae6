//! Methods of built-in types. The receiver has been dispatched on, and is the first argument.

use frazil_abi::{DictPart, ORIGINAL, StructKind};
use frazil_ir::{Atom, CONTENTS, HeapKind, Value, primitives as p};

use super::binding::Arguments;
use super::direct::DirectCall;
use super::{Builder, Step, Stop};
use crate::registry::STATIC_METHODS;

impl Builder<'_, '_> {
    pub(super) fn call_builtin_method(&mut self, receiver: &Atom, name: &str, args: &Arguments) -> Step {
        if receiver.is_numpy() {
            return self.call_numpy_method(name, args);
        }
        if let Some(class) = self.builtin_name(receiver).filter(|_| STATIC_METHODS.contains(&name)) {
            let args =
                Arguments { positional: args.positional[1..].to_vec(), keywords: args.keywords.clone() };
            return self.call_builtin(&format!("{class}.{name}"), &args);
        }
        let owner = self.builtin_type_name(receiver).ok_or(Stop::Unsupported)?;
        let owner = if *receiver == Atom::Bool { "builtins.int" } else { owner };
        self.call_builtin(&format!("{owner}.{name}"), args)
    }

    /// Adds to a list, set or dict display.
    pub(super) fn grow_display(&mut self, target: Value, method: &str, value: Value) -> Step {
        self.dispatch(target, &mut |b, target| {
            let display = b.atom(target);
            let fits = |b: &mut Self, atom: &Atom| b.suits_display(&display, method, atom);
            b.dispatch_by(value, fits, &mut |b, value| {
                if !fits(b, &b.atom(value)) {
                    return Err(Stop::Unsupported);
                }
                b.call_builtin_method(&display, method, &Arguments::positional(&[target, value]))
            })
        })
    }

    /// `**` takes fewer things than `update` does, and `*` has a message of its own.
    fn suits_display(&mut self, display: &Atom, method: &str, value: &Atom) -> bool {
        if self.heap_kind(display) == Some(&HeapKind::Dict) {
            return self.builtin_type_name(value) == Some("builtins.dict");
        }
        method != "extend"
            || self.is_iterator(value)
            || self.is_indexable(value)
            || self.overrides(value, "__iter__")
            || matches!(self.heap_kind(value), Some(HeapKind::Dict | HeapKind::Set))
            || matches!(value, Atom::Struct(StructKind::Range | StructKind::DictView(_), _))
    }

    /// Whether the method of this built-in type applies to such receivers.
    pub(super) fn is_receiver_for(&self, owner: &str, atom: &Atom) -> bool {
        match owner {
            "builtins.object" => true,
            "builtins.int" => atom.is_integer(),
            "builtins.list" => self.is_list(atom),
            "_random.Random" => {
                atom.heap().is_some_and(|heap| self.cx.lattice.get(heap).field_index(ORIGINAL).is_some())
            }
            _ => self.builtin_type_name(atom) == Some(owner),
        }
    }

    /// Gives nothing for a method that has no code of its own here.
    pub(super) fn native_method(&mut self, name: &str, args: &[Value]) -> Option<Step> {
        let is_dict = self.heap_kind(&self.atom(args[0])) == Some(&HeapKind::Dict);
        Some(match (name.strip_prefix("builtins.").unwrap_or(name), args) {
            ("object.__init__", [_]) => Ok(self.none()),
            ("list.__init__" | "list.clear", &[list]) => Ok(self.clear_list(list)),
            ("list.append", &[list, item]) => self.insert_item(list, None, item),
            ("list.insert", &[list, index, item]) => self.insert_item(list, Some(index), item),
            ("list.extend", &[list, items]) => self.extend_list(list, items),
            ("list.pop", &[list, index]) => self.pop_item(list, index),
            ("list.pop", &[list]) => {
                let last = self.int(-1);
                self.pop_item(list, last)
            }
            ("list.copy", &[list]) if !self.overrides(&self.atom(list), "__iter__") => {
                self.copy_sequence(list, HeapKind::List(None))
            }
            ("dict.get", &[dict, key, ref default @ ..]) if default.len() < 2 => {
                let default = default.first().copied().unwrap_or_else(|| self.none());
                self.box_iterator(default).and_then(|default| self.get_or(dict, key, Some(default)))
            }
            ("dict.keys", &[dict]) if is_dict => Ok(self.pack(StructKind::DictView(DictPart::Keys), &[dict])),
            ("dict.values", &[dict]) if is_dict => {
                Ok(self.pack(StructKind::DictView(DictPart::Values), &[dict]))
            }
            ("dict.items", &[dict]) if is_dict => {
                Ok(self.pack(StructKind::DictView(DictPart::Items), &[dict]))
            }
            ("dict.clear" | "set.clear", &[table]) => Ok(self.prim(&p::TABLE_CLEAR, &[table])),
            ("set.add", &[set, key]) => self.add_key(set, key),
            ("set.remove", &[set, key]) => self.remove_entry(set, key),
            ("set.discard", &[set, key]) => self.discard_key(set, key),
            ("set.pop", &[set]) => self.pop_key(set),
            ("set.update", &[set, keys]) => self.update_set(set, keys),
            ("set.copy", &[set]) => self.set_from(set),
            ("set.difference_update", &[set, keys])
                if self.ty(keys).is(&Atom::structure(StructKind::Tuple, [])) =>
            {
                Ok(self.prim(&p::SET_SHED_DUMMIES, &[set]))
            }
            (method, &[_, other])
                if let Some(function) = set_operation(method)
                    && self.ty(other).single().and_then(|atom| self.heap_kind(atom))
                        == Some(&HeapKind::Set) =>
            {
                self.call_library(function, args)
            }
            ("array.array.append" | "bytearray.append", &[buffer, item])
                if self.ty(item).all(Atom::is_number) =>
            {
                self.append_to_buffer(buffer, item)
            }

            ("int.bit_length", &[int]) => Ok(self.bit_length(int)),
            ("int.bit_count", &[int]) if self.atom(int) == frazil_ir::INT => {
                Ok(self.prim(&p::INT_BIT_COUNT, &[int]))
            }
            ("int.bit_count", &[_]) => self.on_bigs(&p::BIG_BIT_COUNT, args),
            ("_random.Random.random", &[random]) => {
                let state = self.load_attribute(random, &ORIGINAL.into(), None);
                Ok(self.prim(&p::RANDOM_FLOAT, &[state]))
            }
            ("_random.Random.getrandbits", &[random, count]) => self.random_bits(random, count),
            _ => return None,
        })
    }

    fn insert_item(&mut self, list: Value, index: Option<Value>, item: Value) -> Step {
        let item = self.box_iterator(item)?;
        let item = self.stored_in(self.heap_of(list), CONTENTS, item);
        let index = index.map(|index| self.as_int(index)).transpose()?;
        self.fill(&p::LIST_RESERVE_ONE, &[list]);
        let Some(index) = index else { return Ok(self.prim(&p::LIST_PUSH, &[list, item])) };
        let length = self.prim(&p::LIST_LENGTH, &[list]);
        let position = self.prim(&p::INSERTION_INDEX, &[index, length]);
        Ok(self.prim(&p::LIST_INSERT, &[list, position, item]))
    }

    /// CPython grows the buffer when it is full.
    fn append_to_buffer(&mut self, buffer: Value, item: Value) -> Step {
        let (item, position) = (self.buffer_item(buffer, item)?, self.prim(&p::BUFFER_LENGTH, &[buffer]));
        let has_room = self.prim(&p::BUFFER_HAS_ROOM, &[buffer]);
        let append = |b: &mut Self| {
            b.prim(&p::BUFFER_GROW, &[buffer]);
            Ok(b.prim(&p::BUFFER_SET, &[buffer, position, item]))
        };
        let grow = |b: &mut Self| {
            let owner = b.builtin_type_name(&b.atom(buffer)).expect("a buffer's type has a name");
            let call = DirectCall::named(&format!("{owner}.append"), Atom::None.into()).with_effect(true);
            Ok(b.call_directly(call, &Arguments::positional(&[buffer, item])))
        };
        self.branch(has_room, append, grow)
    }
}

/// The library's function for a method of sets whose argument is a set too.
fn set_operation(method: &str) -> Option<&'static str> {
    Some(match method {
        "set.union" => "set_union",
        "set.intersection" => "set_intersection",
        "set.difference" => "set_difference",
        "set.issubset" => "set_le",
        "set.issuperset" => "set_ge",
        _ => return None,
    })
}
