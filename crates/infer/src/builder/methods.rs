//! Methods of built-in types. The receiver has been dispatched on, and is the first argument.

use frazil_abi::{ORIGINAL, StructKind};
use frazil_flow::CompareOp;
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
        if STATIC_METHODS.contains(&name) {
            let class = self.builtin_name(receiver).ok_or(Stop::Unsupported)?;
            let args = Arguments { positional: args.positional[1..].to_vec(), ..args.clone() };
            return self.call_builtin(&format!("{class}.{name}"), &args);
        }
        if let ("__next__", &[iterator], []) = (name, &args.positional[..], &args.keywords[..])
            && self.is_iterator(receiver)
            && !self.is_nested
        {
            return self.next_item(iterator, None);
        }
        if let Some(&HeapKind::Generator(code)) = self.heap_kind(receiver) {
            return self.call_generator_method(code, name, args);
        }
        if let (Atom::Buffer(frazil_abi::Buffer::Array(_)), "extend", &[_, items]) =
            (receiver, name, &args.positional[..])
            && args.keywords.is_empty()
            && self.ty(items).all(|atom| self.is_iterator(atom) || self.is_list(atom))
        {
            return self.call_library("extend_typed_array", &args.positional);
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
        if self.is_dict(display) {
            return self.builtin_type_name(value) == Some("builtins.dict") || self.reads_as_dict(value);
        }
        method != "extend" || self.is_surely_iterable(value)
    }

    pub(super) fn is_surely_iterable(&mut self, value: &Atom) -> bool {
        self.is_iterator(value)
            || self.is_indexable(value)
            || self.overrides(value, "__iter__")
            || value.heap().is_some_and(|_| self.is_dict(value) || self.is_set(value) || self.is_deque(value))
            || self.is_named_tuple(value)
            || matches!(value, Atom::Struct(StructKind::Range | StructKind::DictView(_), _))
    }

    /// Whether the method of this built-in type applies to such receivers.
    pub(super) fn is_receiver_for(&self, owner: &str, atom: &Atom) -> bool {
        match owner {
            "builtins.object" => true,
            "builtins.int" => atom.is_integer(),
            "builtins.list" => self.is_list(atom),
            "builtins.dict" if self.is_dict(atom) => true,
            "collections.defaultdict" => self.is_defaultdict(atom),
            "collections.OrderedDict" => self.is_ordered_dict(atom),
            "_random.Random" => {
                atom.heap().is_some_and(|heap| self.cx.lattice.get(heap).field_index(ORIGINAL).is_some())
            }
            _ => self.builtin_type_name(atom) == Some(owner),
        }
    }

    /// Gives nothing for a method that has no code of its own here.
    pub(super) fn native_method(&mut self, name: &str, args: &[Value]) -> Option<Step> {
        match name.rsplit_once('.')? {
            ("builtins.list" | "builtins.tuple" | "builtins.str", "__getitem__")
                if let &[items, index] = args =>
            {
                return self.user_class(&self.atom(items)).is_none().then(|| self.get_item(items, index));
            }
            ("builtins.set" | "builtins.frozenset", "__contains__") if let &[set, key] = args => {
                return Some(self.compare(CompareOp::In, key, set));
            }
            ("builtins.set" | "builtins.frozenset", method) => return self.set_method(method, args),
            ("collections.deque", method) => return self.deque_method(method, args),
            _ => {}
        }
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
            ("list.copy", &[list]) if self.is_plain_sequence(&self.atom(list)) => {
                self.copy_sequence(list, HeapKind::List(None))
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
            ("_random.Random.seed", &[random, seed]) if self.ty(seed).all(Atom::is_integer) => {
                Ok(self.seed_random(random, seed))
            }
            ("_random.Random.getrandbits", &[random, count]) => self.random_bits(random, count),
            _ => return None,
        })
    }

    fn insert_item(&mut self, list: Value, index: Option<Value>, item: Value) -> Step {
        let item = self.box_iterator(item)?;
        self.note_store(list, None, item);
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
