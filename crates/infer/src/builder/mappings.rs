//! Dicts and sets, whose keys must hash and compare without running the user's code.

use frazil_abi::{DictPart, StructKind};
use frazil_ir::{Atom, CONTENTS, DICT_VALUES, HeapId, HeapKind, Op, Type, Value, primitives as p};

use super::{Builder, Step, Stop};

impl Builder<'_, '_> {
    fn hashes_natively(&mut self, ty: &Type, seen: &mut Vec<HeapId>) -> bool {
        ty.all(|atom| match atom {
            Atom::Struct(StructKind::Tuple, fields) => {
                fields.iter().all(|field| self.hashes_natively(field, seen))
            }
            Atom::Heap(heap) if self.is_tuple(atom) => {
                seen.contains(heap) || {
                    seen.push(*heap);
                    self.hashes_natively(&self.cx.lattice.field_type(*heap, CONTENTS), seen)
                }
            }
            Atom::Float | Atom::Struct(StructKind::Complex, _) => {
                self.cx.compares_float_identity = true;
                true
            }
            _ => {
                atom.is_number()
                    || atom.is_like_int()
                    || matches!(atom, Atom::Str | Atom::Bytes)
                    || (self.compares_by_identity(atom) && !self.overrides(atom, "__hash__"))
            }
        })
    }

    /// The key as the table holds it, and its hash.
    fn key_for(&mut self, table: Value, key: Value) -> Step<[Value; 2]> {
        let heap = self.heap_of(table);
        if !self.hashes_natively(&self.cx.lattice.field_type(heap, CONTENTS), &mut Vec::new()) {
            self.refuse("it uses a dict or a set whose keys are hashed by Python code or stay in CPython");
            return self.raises();
        }
        let native = self.ty(key).filter(|atom| self.hashes_natively(&atom.clone().into(), &mut Vec::new()));
        if native.is_never() {
            return self
                .exit_because(format!("`{}` is not hashed natively", self.cx.type_name(&self.ty(key))));
        }
        let key = self.expect(key, |atom| native.has(atom))?;
        let key = self.stored_in(heap, CONTENTS, key);
        Ok([self.prim(&p::KEY_HASH, &[table, key]), key])
    }

    fn find_entry(&mut self, table: Value, key: Value) -> Step<[Value; 2]> {
        let [hash, key] = self.key_for(table, key)?;
        let entry = self.prim(&p::TABLE_FIND, &[table, hash, key]);
        Ok([entry, self.number_truth(entry)])
    }

    fn existing_entry(&mut self, table: Value, key: Value) -> Step {
        let [entry, exists] = self.find_entry(table, key)?;
        self.require(exists)?;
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

    /// `object[key]` for anything that is not a sequence.
    pub(super) fn get_mapped(&mut self, object: Value, key: Value) -> Step {
        match self.atom(object) {
            Atom::Struct(StructKind::Keywords(_), _) => self.get_or(object, key, None),
            atom if self.heap_kind(&atom) == Some(&HeapKind::Dict) => {
                let entry = self.existing_entry(object, key)?;
                self.entry_part(object, entry, DictPart::Values)
            }
            atom if atom == Atom::None || atom.is_number() => self.raises(),
            _ => Err(Stop::Unsupported),
        }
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
        self.branch(exists, |b| b.entry_part(dict, entry, DictPart::Values), missing)
    }

    fn new_table(&mut self, kind: HeapKind) -> Value {
        let heap = self.site(kind);
        self.emit(Op::Primitive(&p::TABLE_NEW), &[], Atom::Heap(heap).into(), None)
    }

    /// `entries` holds keys and values in turn.
    pub(super) fn new_dict(&mut self, entries: &[Value]) -> Step {
        let dict = self.new_table(HeapKind::Dict);
        for pair in entries.chunks(2) {
            self.store_entry(dict, pair[0], pair[1])?;
            self.has_effect = false;
        }
        Ok(dict)
    }

    pub(super) fn new_set(&mut self, keys: &[Value]) -> Step {
        let set = self.new_table(HeapKind::Set);
        for key in keys {
            self.add_key(set, *key)?;
            self.has_effect = false;
        }
        Ok(set)
    }

    pub(super) fn store_entry(&mut self, dict: Value, key: Value, value: Value) -> Step {
        let [hash, key] = self.key_for(dict, key)?;
        let value = self.stored_in(self.heap_of(dict), DICT_VALUES, value);
        Ok(self.prim(&p::DICT_STORE, &[dict, hash, key, value]))
    }

    pub(super) fn add_key(&mut self, set: Value, key: Value) -> Step {
        let [hash, key] = self.key_for(set, key)?;
        Ok(self.prim(&p::SET_ADD, &[set, hash, key]))
    }

    pub(super) fn remove_entry(&mut self, table: Value, key: Value) -> Step {
        let entry = self.existing_entry(table, key)?;
        Ok(self.prim(&p::TABLE_REMOVE, &[table, entry]))
    }

    pub(super) fn discard_key(&mut self, set: Value, key: Value) -> Step {
        let [entry, exists] = self.find_entry(set, key)?;
        self.branch(exists, |b| Ok(b.prim(&p::TABLE_REMOVE, &[set, entry])), |b| Ok(b.none()))
    }

    pub(super) fn pop_key(&mut self, set: Value) -> Step {
        let key = self.cx.lattice.field_type(self.heap_of(set), CONTENTS);
        if key.is_never() { self.raises() } else { Ok(self.prim_as(&p::SET_POP, &[set], key)) }
    }

    /// CPython sizes the table beforehand for a set or a dict, which changes the order that results.
    fn merge_into_set(&mut self, set: Value, keys: Value, by_loop: &str) -> Step {
        self.dispatch(keys, &mut |b, keys| match b.heap_kind(&b.atom(keys)) {
            Some(HeapKind::Set) => {
                b.cx.lattice.share_contents(b.heap_of(set), b.heap_of(keys));
                b.prim(&p::SET_MERGE, &[set, keys]);
                Ok(if by_loop == "fill_set" { set } else { b.none() })
            }
            Some(HeapKind::Dict) => Err(Stop::Unsupported),
            _ if matches!(b.atom(keys), Atom::Object | Atom::Struct(StructKind::Keywords(_), _)) => {
                Err(Stop::Unsupported)
            }
            _ => b.call_library(by_loop, &[set, keys]),
        })
    }

    pub(super) fn update_set(&mut self, set: Value, keys: Value) -> Step {
        self.merge_into_set(set, keys, "update_set")
    }

    /// `set(keys)`.
    pub(super) fn set_from(&mut self, keys: Value) -> Step {
        let set = self.new_table(HeapKind::Set);
        self.merge_into_set(set, keys, "fill_set")
    }
}
