//! Dicts, with `defaultdict`, `OrderedDict` and subclasses, and what sets have in common with them.

use frazil_abi::{DictPart, StructKind, SymbolId};
use frazil_flow::Const;
use frazil_ir::{
    Atom, CONTENTS, DICT_FACTORY, DICT_VALUES, Field, HeapId, HeapKind, Op, Value, primitives as p,
};

use super::binding::Arguments;
use super::classes::Definition;
use super::{Builder, Step, Stop};

/// How many entries `dict.h` first makes room for.
const SMALLEST_DICT: usize = 4;
const DEFAULTDICT: &str = "collections.defaultdict";
const ORDERED_DICT: &str = "collections.OrderedDict";

impl Builder<'_, '_> {
    pub(super) fn is_dict(&self, atom: &Atom) -> bool {
        matches!(self.heap_kind(atom), Some(HeapKind::Dict(_)))
    }

    pub(super) fn is_ordered_dict(&self, atom: &Atom) -> bool {
        self.is_dict(atom)
            && self.user_class(atom).is_some_and(|class| self.derives_from(class, ORDERED_DICT))
    }

    pub(super) fn is_defaultdict(&self, atom: &Atom) -> bool {
        self.is_dict(atom) && self.user_class(atom).is_some_and(|class| self.derives_from(class, DEFAULTDICT))
    }

    /// Whether reading it by the operators gives what CPython gets by going straight to its entries.
    pub(super) fn reads_as_dict(&mut self, atom: &Atom) -> bool {
        const METHODS: &[&str] =
            &["__getitem__", "__iter__", "__len__", "__contains__", "keys", "items", "get"];
        self.is_dict(atom) && !METHODS.iter().any(|method| self.overrides(atom, method))
    }

    /// The dict and a view of it, if the value is either, and no `OrderedDict`.
    pub(super) fn as_view_of_plain_dict(&mut self, value: Value) -> Option<[Value; 2]> {
        let is_view = matches!(self.atom(value), Atom::Struct(StructKind::DictView(_), _));
        let dict = if is_view { self.part(value, 0) } else { value };
        self.ty(dict).single().filter(|atom| self.is_dict(atom) && !self.is_ordered_dict(atom))?;
        Some([dict, if is_view { value } else { self.pack(StructKind::DictView(DictPart::Keys), &[dict]) }])
    }

    /// The entry, and whether there is one.
    pub(super) fn find_entry(&mut self, table: Value, key: Value) -> Step<[Value; 2]> {
        let is_field = self.known_str(key).is_some() && self.is_dict(&self.atom(table));
        let hashed @ [hash, key] = self.key_for(table, key)?;
        let entry = if is_field && !self.comparing_keys_may_fail(table) {
            self.prim(&p::DICT_FIND_LITERAL, &[table, hash, key])
        } else {
            self.search_table(table, hashed)
        };
        Ok([entry, self.number_truth(entry)])
    }

    fn existing_entry(&mut self, table: Value, key: Value) -> Step {
        let [entry, exists] = self.find_entry(table, key)?;
        self.for_want_of_item(|b| b.require(exists))?;
        Ok(entry)
    }

    pub(super) fn has_key(&mut self, table: Value, key: Value) -> Step {
        Ok(self.find_entry(table, key)?[1])
    }

    pub(super) fn entry_part(&mut self, table: Value, entry: Value, part: DictPart) -> Step {
        let (primitive, field) = match part {
            DictPart::Keys => (&p::TABLE_KEY, CONTENTS),
            DictPart::Values => (&p::DICT_VALUE, DICT_VALUES),
            DictPart::Items => {
                let pair = [
                    self.entry_part(table, entry, DictPart::Keys)?,
                    self.entry_part(table, entry, DictPart::Values)?,
                ];
                return Ok(self.tuple(&pair));
            }
        };
        let ty = self.cx.lattice.field_type(self.heap_of(table), field);
        if ty.is_never() {
            return self.raises();
        }
        Ok(self.prim_as(primitive, &[table, entry], ty))
    }

    fn value_under(&mut self, dict: Value, key: Value, entry: Value) -> Step {
        let value = self.entry_part(dict, entry, DictPart::Values)?;
        Ok(self.as_hinted(dict, key, value))
    }

    /// `object[key]` for anything that is not a sequence.
    pub(super) fn get_mapped(&mut self, object: Value, key: Value) -> Step {
        match self.atom(object) {
            Atom::Struct(StructKind::Keywords(_), _) => self.get_or(object, key, None),
            atom if self.is_dict(&atom)
                && (self.overrides(&atom, "__missing__") || self.is_defaultdict(&atom)) =>
            {
                let [entry, exists] = self.find_entry(object, key)?;
                self.branch(exists, |b| b.value_under(object, key, entry), |b| b.missing(object, key))
            }
            atom if self.is_dict(&atom) => {
                let entry = self.existing_entry(object, key)?;
                self.value_under(object, key, entry)
            }
            atom if atom == Atom::None || atom.is_number() => self.raises(),
            _ => Err(Stop::Unsupported),
        }
    }

    fn missing(&mut self, dict: Value, key: Value) -> Step {
        if self.overrides(&self.atom(dict), "__missing__") {
            return self.call_special_method("__missing__", &[dict, key]);
        }
        let factory = self.load_field(dict, DICT_FACTORY);
        let factory = self.expect(factory, |atom| *atom != Atom::None)?;
        self.call_library("store_default", &[dict, key, factory])
    }

    /// `dict.get`. With no default, a missing key raises.
    pub(super) fn get_or(&mut self, dict: Value, key: Value, default: Option<Value>) -> Step {
        let missing = |b: &mut Self| default.map_or_else(|| b.raises(), Ok);
        if let Atom::Struct(StructKind::Keywords(names), _) = self.atom(dict) {
            let name = self.known_str(key).ok_or(Stop::Unsupported)?;
            return match names.iter().position(|other| *other == name) {
                Some(index) => Ok(self.part(dict, index)),
                None => missing(self),
            };
        }
        let [entry, exists] = self.find_entry(dict, key)?;
        // An empty dict has no type for its values, and no entry either.
        if self.cx.lattice.field_type(self.heap_of(dict), DICT_VALUES).is_never() {
            return missing(self);
        }
        self.branch(exists, |b| b.value_under(dict, key, entry), missing)
    }

    pub(super) fn empty_table(&mut self, heap: HeapId) -> Value {
        self.emit(Op::Primitive(&p::TABLE_NEW), &[], Atom::Heap(heap).into(), None)
    }

    fn empty_dict(&mut self, heap: HeapId, factory: Option<Value>) -> Value {
        if *self.cx.lattice.kind(heap) == HeapKind::Dict(None) {
            return self.empty_table(heap);
        }
        let factory = factory.unwrap_or_else(|| self.none());
        let factory = self.stored_in(heap, DICT_FACTORY, factory);
        let dict = self.empty_table(heap);
        self.push(Op::InitField(Field::positional_name(DICT_FACTORY)), &[dict, factory], None, None);
        dict
    }

    /// `entries` holds keys and values in turn.
    pub(super) fn new_dict(&mut self, class: Option<SymbolId>, entries: &[Value]) -> Step {
        let heap = self.site(HeapKind::Dict(class));
        let dict = self.empty_dict(heap, None);
        if let Some(keys) = entries.iter().step_by(2).map(|key| self.known_str(*key)).collect() {
            self.cx.note_shape(heap, keys);
        }
        if entries.len() / 2 > SMALLEST_DICT {
            let count = self.int(entries.len() as i64 / 2);
            self.fill(&p::DICT_RESERVE, &[dict, count]);
        }
        self.fill_dict(dict, entries)
    }

    fn fill_dict(&mut self, dict: Value, entries: &[Value]) -> Step {
        for pair in entries.chunks(2) {
            self.store_entry(dict, pair[0], pair[1])?;
            self.has_effect = false;
        }
        Ok(dict)
    }

    /// A call of a class whose `__init__` is that of `dict`, `defaultdict` or `OrderedDict`.
    pub(super) fn construct_dict(&mut self, class: Option<SymbolId>, args: &Arguments) -> Step {
        let has_factory = class.is_some_and(|class| self.derives_from(class, DEFAULTDICT));
        let (factory, sources) =
            args.positional.split_at(args.positional.len().min(usize::from(has_factory)));
        let keywords =
            args.keywords.iter().flat_map(|(name, value)| [self.literal(Const::Str(name.clone())), *value]);
        let keywords: Vec<Value> = keywords.collect();
        if !factory.iter().all(|factory| {
            self.ty(*factory).all(|atom| *atom == Atom::None || self.is_callable(atom) == Some(true))
        }) {
            return Err(Stop::Unsupported);
        }
        // Unlike `dict`, an `OrderedDict` stores its first entries through the subclass.
        if let Some(class) =
            class.filter(|class| !keywords.is_empty() && self.derives_from(*class, ORDERED_DICT))
            && matches!(self.look_up(class, "__setitem__"), Definition::Place(_))
        {
            return Err(Stop::Unsupported);
        }
        match sources {
            [] if factory.is_empty() => self.new_dict(class, &keywords),
            &[source]
                if class.is_none()
                    && self.ty(source).single().and_then(|atom| self.heap_kind(atom))
                        == Some(&HeapKind::Dict(None)) =>
            {
                let copy = self.copy_dict(source);
                self.fill_dict(copy, &keywords)
            }
            [] | [_] => {
                let heap = self.site(HeapKind::Dict(class));
                let dict = self.empty_dict(heap, factory.first().copied());
                match sources {
                    [] => self.fill_dict(dict, &keywords),
                    &[source] if keywords.is_empty() && self.can_update(dict, source) => {
                        self.call_library("fill_dict", &[dict, source])
                    }
                    _ => Err(Stop::Unsupported),
                }
            }
            _ => Err(Stop::Unsupported),
        }
    }

    /// Whether the library's `dict_update` does what CPython would.
    pub(super) fn can_update(&mut self, dict: Value, source: Value) -> bool {
        !self.overrides(&self.atom(dict), "__setitem__")
            && self.ty(source).all(|atom| {
                // An instance may have a `keys` method.
                let is_pairs = self.user_class(atom).is_none()
                    && !matches!(atom, Atom::Object | Atom::Struct(StructKind::Keywords(_), _));
                is_pairs || self.reads_as_dict(atom)
            })
    }

    /// The copy has the same class.
    pub(super) fn copy_dict(&mut self, dict: Value) -> Value {
        let factory = self.user_class(&self.atom(dict)).map(|_| self.load_field(dict, DICT_FACTORY));
        let copy = self.empty_dict(self.heap_of(dict), factory);
        self.fill(&p::DICT_COPY, &[copy, dict]);
        copy
    }

    pub(super) fn store_entry(&mut self, dict: Value, key: Value, value: Value) -> Step {
        let value = self.box_iterator(value)?;
        self.note_store(dict, Some(key), value);
        let [hash, key] = self.key_to_store(dict, key)?;
        let value = self.stored_in(self.heap_of(dict), DICT_VALUES, value);
        Ok(self.prim(&p::DICT_STORE, &[dict, hash, key, value]))
    }

    pub(super) fn remove_entry(&mut self, table: Value, key: Value) -> Step {
        let entry = self.existing_entry(table, key)?;
        Ok(self.prim(&p::TABLE_REMOVE, &[table, entry]))
    }

    pub(super) fn get_and_move_to_end(&mut self, dict: Value, key: Value, default: Value) -> Step {
        let [entry, exists] = self.find_entry(dict, key)?;
        let take = |b: &mut Self| {
            let value = b.entry_part(dict, entry, DictPart::Values)?;
            b.prim(&p::DICT_MOVE_TO_END, &[dict, entry]);
            Ok(value)
        };
        self.branch(exists, take, |_| Ok(default))
    }

    pub(super) fn pop_entry(&mut self, dict: Value, is_last: Value) -> Step {
        let length = self.prim(&p::TABLE_LENGTH, &[dict]);
        let has_entries = self.number_truth(length);
        self.require(has_entries)?;
        let first = |b: &mut Self| {
            let position = b.prim(&p::DICT_FIRST_POSITION, &[dict]);
            Ok(b.prim(&p::TABLE_NEXT, &[dict, position]))
        };
        let entry = self.nested(|b| b.branch(is_last, |b| Ok(b.prim(&p::DICT_LAST, &[dict])), first))?;
        let item = self.entry_part(dict, entry, DictPart::Items)?;
        self.prim(&p::TABLE_REMOVE, &[dict, entry]);
        Ok(item)
    }

    /// Gives nothing for a method that has no code of its own here.
    pub(super) fn dict_method(&mut self, name: &str, args: &Arguments) -> Option<Step> {
        let (dict, atom) = (args.positional[0], self.atom(args.positional[0]));
        let (owner, method) = name.rsplit_once('.')?;
        let mut rest = args.positional[1..].to_vec();
        match &args.keywords[..] {
            [] => {}
            // If one store exits, CPython harmlessly repeats those before it.
            keywords
                if name == "builtins.dict.update"
                    && rest.is_empty()
                    && self.user_class(&atom).is_none()
                    && self.is_dict(&atom) =>
            {
                let entries: Vec<Value> =
                    keywords.iter().flat_map(|(name, value)| [self.text(name), *value]).collect();
                let filled = self.fill_dict(dict, &entries).map(|_| self.none());
                self.has_effect = true;
                return Some(filled);
            }
            [(keyword, last)] if &**keyword == "last" && owner == ORDERED_DICT => rest.push(*last),
            _ => return None,
        }
        let is_bool = |b: &Self, value: Value| b.ty(value).is(&Atom::Bool);
        let has_own_items =
            ["__getitem__", "__setitem__", "__delitem__"].iter().any(|method| self.overrides(&atom, method));
        let view = |b: &mut Self, part| Ok(b.pack(StructKind::DictView(part), &[dict]));
        Some(match (method, &rest[..]) {
            ("get", &[key, ref default @ ..]) if default.len() < 2 => {
                let default = default.first().copied().unwrap_or_else(|| self.none());
                self.box_iterator(default).and_then(|default| self.get_or(dict, key, Some(default)))
            }
            _ if !self.is_dict(&atom) => return None,
            ("__getitem__", &[key]) => self.get_mapped(dict, key),
            ("__contains__", &[key]) => self.has_key(dict, key),
            ("__len__", []) => self.builtin_length(dict),
            ("__init__", []) if owner != DEFAULTDICT => Ok(self.none()),
            ("__init__", &[factory])
                if owner == DEFAULTDICT
                    && self.ty(factory).all(|atom| self.is_callable(atom) == Some(true)) =>
            {
                self.store_field(dict, DICT_FACTORY, factory);
                Ok(self.none())
            }
            // A plain dict's methods would not keep an `OrderedDict` in order.
            _ if self.is_ordered_dict(&atom) && owner != ORDERED_DICT => return None,
            ("keys", []) => view(self, DictPart::Keys),
            ("values", []) => view(self, DictPart::Values),
            ("items", []) => view(self, DictPart::Items),
            ("__setitem__", &[key, value]) => self.store_entry(dict, key, value),
            ("__delitem__", &[key]) => self.remove_entry(dict, key),
            ("clear", []) => Ok(self.prim(&p::TABLE_CLEAR, &[dict])),
            ("copy", []) if self.type_symbol(&atom) == self.cx.world.builtin(owner) => {
                Ok(self.copy_dict(dict))
            }
            ("move_to_end", &[key, ref last @ ..])
                if last.iter().all(|last| self.known_bool(*last) == Some(true)) =>
            {
                self.existing_entry(dict, key).map(|entry| self.prim(&p::DICT_MOVE_TO_END, &[dict, entry]))
            }
            ("popitem", []) => {
                let is_last = self.bool(true);
                self.pop_entry(dict, is_last)
            }
            ("popitem", &[is_last]) if owner == ORDERED_DICT && is_bool(self, is_last) => {
                self.pop_entry(dict, is_last)
            }
            ("update" | "__init__", &[source]) if owner != DEFAULTDICT && self.can_update(dict, source) => {
                self.call_library("dict_update", &[dict, source])
            }
            _ if has_own_items || self.overrides(&atom, "get") => return None,
            _ if owner == ORDERED_DICT && self.overrides(&atom, "__contains__") => return None,
            ("setdefault", [_] | [_, _]) => self.call_library("dict_setdefault", &args.positional),
            ("pop", [_] | [_, _]) if owner == ORDERED_DICT => self.call_library("dict_pop", &args.positional),
            // CPython then raises in one call out, where the library's `raise` takes several.
            ("pop", &[key])
                if self.can_catch_failure() && self.heap_kind(&atom) == Some(&HeapKind::Dict(None)) =>
            {
                self.existing_entry(dict, key).and_then(|_| self.call_library("dict_pop", &args.positional))
            }
            ("pop", [_] | [_, _]) => self.call_library("plain_dict_pop", &args.positional),
            _ => return None,
        })
    }
}
