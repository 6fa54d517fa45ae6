//! Which values can be the keys of native dicts and sets, and the functions that order and compare them.

use frazil_abi::StructKind;
use frazil_flow::Errors;
use frazil_ir::{Atom, CONTENTS, FunctionId, HeapId, HeapKind, KeyMethods, Type, Value, primitives as p};

use super::classes::Definition;
use super::{Builder, Step, Stop};
use crate::inference::Entry;

#[derive(Clone, Copy, Default)]
pub struct Hashing {
    /// CPython would get another hash.
    by_identity: bool,
    by_method: bool,
    /// Comparing two keys may have to be left to CPython.
    pub may_fail: bool,
}

impl Hashing {
    const BY_IDENTITY: Self = Self { by_identity: true, by_method: false, may_fail: false };

    fn and(self, other: Self) -> Self {
        Self {
            by_identity: self.by_identity || other.by_identity,
            by_method: self.by_method || other.by_method,
            may_fail: self.may_fail || other.may_fail,
        }
    }
}

impl Builder<'_, '_> {
    /// `None` if such values cannot all be hashed natively.
    pub(super) fn hashing(&mut self, ty: &Type) -> Option<Hashing> {
        self.hashing_within(ty, &mut Vec::new())
    }

    fn hashing_within(&mut self, ty: &Type, seen: &mut Vec<HeapId>) -> Option<Hashing> {
        ty.atoms()
            .iter()
            .try_fold(Hashing::default(), |all, atom| Some(all.and(self.hashing_of(atom, seen)?)))
    }

    fn hashing_of(&mut self, atom: &Atom, seen: &mut Vec<HeapId>) -> Option<Hashing> {
        let has_methods = self.overrides(atom, "__hash__") || self.overrides(atom, "__eq__");
        match (atom, self.heap_kind(atom).cloned()) {
            (&Atom::Heap(heap), Some(HeapKind::Instance(_))) if has_methods => self.hashing_by_methods(heap),
            _ if has_methods => None,
            (Atom::Struct(StructKind::Tuple, fields), _) => fields
                .iter()
                .try_fold(Hashing::default(), |all, field| Some(all.and(self.hashing_within(field, seen)?))),
            (Atom::Struct(StructKind::Derived, fields), _) => self.hashing_within(&fields[1], seen),
            (Atom::Heap(heap), _) if seen.contains(heap) => Some(Hashing::default()),
            (&Atom::Heap(heap), Some(kind @ (HeapKind::Tuple | HeapKind::FrozenSet))) => {
                seen.push(heap);
                let items = self.hashing_within(&self.cx.lattice.field_type(heap, CONTENTS), seen)?;
                if kind == HeapKind::Tuple {
                    return Some(items);
                }
                (!items.by_identity && !items.by_method).then_some(Hashing { may_fail: true, ..items })
            }
            (Atom::Float | Atom::Struct(StructKind::Complex, _), _) => {
                self.cx.note_float_identity();
                Some(Hashing::default())
            }
            (Atom::None | Atom::Bool | Atom::Int(_) | Atom::Str | Atom::Bytes, _) => Some(Hashing::default()),
            _ if atom.is_like_int() || atom.is_from_calendar() => Some(Hashing::default()),
            (_, Some(HeapKind::Instance(_))) => Some(Hashing::BY_IDENTITY),
            _ => self.compares_by_identity(atom).then_some(Hashing::BY_IDENTITY),
        }
    }

    fn hashing_by_methods(&mut self, class: HeapId) -> Option<Hashing> {
        let atom = Atom::Heap(class);
        let Definition::Place(place) = self.look_up(self.user_class(&atom)?, "__hash__") else { return None };
        if !self.cx.place_type(place).all(|method| self.is_function(method)) {
            return None;
        }
        let key = Type::from(atom.clone());
        let hash = self.library_template("key_hash", std::slice::from_ref(&key));
        let equal = self
            .overrides(&atom, "__eq__")
            .then(|| self.library_template("keys_are_equal", &[key.clone(), key]));
        self.cx.key_methods.insert(class, KeyMethods { class, hash, equal });
        Some(Hashing { by_identity: false, by_method: true, may_fail: equal.is_some() })
    }

    pub(super) fn library_template(&mut self, name: &str, params: &[Type]) -> FunctionId {
        let function = self.cx.world.library(name).and_then(|symbol| self.code_of(&Atom::Symbol(symbol)));
        self.cx.template(function.expect("the library has it"), Entry::Call, params, Errors::NONE, &[])
    }

    /// The boundary hashes the keys of every table that it copies in, whether or not the code looks into it.
    pub(super) fn prepare_all_keys(&mut self) {
        let mut index = 0;
        while let Some(heap) = self.cx.lattice.heap.get(index) {
            if heap.is_table() && !heap.fields.is_empty() {
                self.hashing(&self.cx.lattice.field_type(HeapId::new(index), CONTENTS));
            }
            index += 1;
        }
    }

    /// The built-in `hash`.
    pub(super) fn hash(&mut self, value: Value) -> Step {
        match self.hashing(&self.ty(value)) {
            Some(hashing) if !hashing.by_identity => Ok(self.prim(&p::HASH, &[value])),
            _ => Err(Stop::Unsupported),
        }
    }

    /// The key as the table holds it, and its hash.
    pub(super) fn key_for(&mut self, table: Value, key: Value) -> Step<[Value; 2]> {
        let heap = self.heap_of(table);
        if self.hashing(&self.cx.lattice.field_type(heap, CONTENTS)).is_none() {
            self.refuse("it uses a dict or a set whose keys stay in CPython");
            return self.raises();
        }
        let key = self.without_unhashable_parts(key)?;
        let native = self.ty(key).filter(|atom| self.hashing(&atom.clone().into()).is_some());
        if native.is_never() {
            return self
                .exit_because(format!("`{}` is not hashed natively", self.cx.type_name(&self.ty(key))));
        }
        let key = self.expect(key, |atom| native.has(atom))?;
        let key = self.stored_in(heap, CONTENTS, key);
        Ok([self.prim(&p::KEY_HASH, &[table, key]), key])
    }

    /// The fields of a tuple may be unions, of which only some arms can be hashed.
    fn without_unhashable_parts(&mut self, key: Value) -> Step {
        if !self.ty(key).single().is_some_and(Atom::is_fixed_tuple) || self.hashing(&self.ty(key)).is_some() {
            return Ok(key);
        }
        let mut parts = self.parts(key);
        for part in &mut parts {
            let native = self.ty(*part).filter(|atom| self.hashing(&atom.clone().into()).is_some());
            if !native.is_never() {
                *part = self.expect(*part, |atom| native.has(atom))?;
            }
        }
        Ok(self.tuple(&parts))
    }

    pub(super) fn comparing_keys_may_fail(&mut self, table: Value) -> bool {
        self.hashing(&self.cx.lattice.field_type(self.heap_of(table), CONTENTS))
            .is_none_or(|hashing| hashing.may_fail)
    }

    /// The address of the key's entry, or zero.
    pub(super) fn search_table(&mut self, table: Value, [hash, key]: [Value; 2]) -> Value {
        let entry = self.prim(&p::TABLE_FIND, &[table, hash, key]);
        if self.comparing_keys_may_fail(table) {
            self.fill(&p::KEYS_WERE_COMPARED, &[entry]);
        }
        entry
    }

    /// As [`Self::key_for`]. Storing cannot be undone, so any comparison that could fail is made here first.
    pub(super) fn key_to_store(&mut self, table: Value, key: Value) -> Step<[Value; 2]> {
        let hashed = self.key_for(table, key)?;
        if self.comparing_keys_may_fail(table) {
            self.search_table(table, hashed);
        }
        Ok(hashed)
    }

    /// Whether comparing two of a list's items changes nothing, so that the runtime may sort by it.
    pub(super) fn has_pure_order(&mut self, keys: Value) -> bool {
        let list = self.heap_of(keys);
        let key = self.cx.lattice.field_type(list, CONTENTS);
        if key.is_never() {
            return true;
        }
        let less = self.library_template("key_is_less", &[key.clone(), key]);
        let is_pure = !self.cx.impure_orders.contains(&less) && self.cx.is_pure(less);
        if is_pure {
            self.cx.orders.insert(list, less);
        } else {
            self.cx.lattice.changed |= self.cx.impure_orders.insert(less);
        }
        is_pure
    }
}
