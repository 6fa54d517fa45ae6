//! Sets and frozensets. Each operation adds keys in the order that CPython does, which decides the result's.

use frazil_abi::{DictPart, StructKind};
use frazil_flow::BinaryOp;
use frazil_ir::{Atom, CONTENTS, HeapKind, Value, primitives as p};

use super::{Builder, Step, Stop};

impl Builder<'_, '_> {
    pub(super) fn is_set(&self, atom: &Atom) -> bool {
        matches!(self.heap_kind(atom), Some(HeapKind::Set | HeapKind::FrozenSet))
    }

    pub(super) fn new_set(&mut self, keys: &[Value]) -> Step {
        let heap = self.site(HeapKind::Set);
        let set = self.empty_table(heap);
        for key in keys {
            self.add_key(set, *key)?;
            self.has_effect = false;
        }
        Ok(set)
    }

    fn add_key(&mut self, set: Value, key: Value) -> Step {
        let [hash, key] = self.key_to_store(set, key)?;
        Ok(self.prim(&p::SET_ADD, &[set, hash, key]))
    }

    /// Adds the keys, and gives `result`. CPython sizes the table beforehand for a set or a dict.
    fn merge_into_set(&mut self, set: Value, keys: Value, result: Value) -> Step {
        let is_new = set == result;
        self.dispatch(keys, &mut |b, keys| match b.atom(keys) {
            atom if b.is_set(&atom) => {
                b.cx.lattice.share_contents(b.heap_of(set), b.heap_of(keys));
                if !is_new && b.comparing_keys_may_fail(set) {
                    return b.call_library("add_all_of_table", &[set, keys, result]);
                }
                b.prim(&p::SET_MERGE, &[set, keys]);
                Ok(result)
            }
            atom if b.heap_kind(&atom) == Some(&HeapKind::Dict(None)) => {
                b.call_library("add_all_of_table", &[set, keys, result])
            }
            Atom::Object | Atom::Struct(StructKind::Keywords(_), _) => Err(Stop::Unsupported),
            _ => b.call_library("add_all", &[set, keys, result]),
        })
    }

    /// `set(keys)`.
    pub(super) fn set_from(&mut self, keys: Value) -> Step {
        let set = self.new_set(&[])?;
        self.merge_into_set(set, keys, set)
    }

    /// `frozenset(keys)`.
    pub(super) fn frozenset_from(&mut self, keys: Option<Value>) -> Step {
        let Some(keys) = keys else { return self.new_set(&[]).map(|set| self.freeze(set)) };
        self.dispatch(keys, &mut |b, keys| match b.heap_kind(&b.atom(keys)) {
            Some(HeapKind::FrozenSet) => Ok(keys),
            _ => b.call_library("frozenset_from", &[keys]),
        })
    }

    /// Moves the table of a set that nothing else has seen.
    pub(super) fn freeze(&mut self, set: Value) -> Value {
        let heap = self.site(HeapKind::FrozenSet);
        self.cx.lattice.share_contents(heap, self.heap_of(set));
        let frozen = self.empty_table(heap);
        self.prim(&p::SET_SWAP, &[frozen, set]);
        frozen
    }

    pub(super) fn is_view_of_keys(&self, atom: &Atom) -> bool {
        matches!(atom, Atom::Struct(StructKind::DictView(DictPart::Keys), dict)
            if dict[0].all(|dict| self.heap_kind(dict) == Some(&HeapKind::Dict(None))))
    }

    pub(super) fn keys_operator(&mut self, op: BinaryOp, keys: Value, other: Value) -> Step {
        let function = match op {
            BinaryOp::Or => "keys_union",
            BinaryOp::Sub => "keys_difference",
            _ => "keys_intersection",
        };
        let dict = self.part(keys, 0);
        self.call_library(function, &[dict, other])
    }

    pub(super) fn set_operator(&mut self, op: BinaryOp, in_place: bool, left: Value, right: Value) -> Step {
        let changes = in_place && self.heap_kind(&self.atom(left)) == Some(&HeapKind::Set);
        let function = match (op, changes) {
            (BinaryOp::Or, true) => "set_unite",
            (BinaryOp::Or, false) => "set_union",
            (BinaryOp::And, true) => "set_intersect",
            (BinaryOp::And, false) => "set_intersection",
            (BinaryOp::Sub, true) => "set_subtract",
            (BinaryOp::Sub, false) => "set_difference",
            (BinaryOp::Xor, true) => "set_toggle",
            (BinaryOp::Xor, false) => "set_symmetric_difference",
            _ => return self.raises(),
        };
        self.call_set_function(function, &[left, right])
    }

    fn call_set_function(&mut self, function: &str, args: &[Value]) -> Step {
        self.range_as_long_as(function, args).map_or_else(|| self.call_library(function, args), Ok)
    }

    /// In `len(a & b)` and `if a - b:`, a range of the right length serves as well as the set.
    fn range_as_long_as(&mut self, function: &str, args: &[Value]) -> Option<Value> {
        // How many times the result's length has in it that of each operand, and the number of common keys.
        let weights = match function {
            "set_intersection" => [0, 0, 1],
            "set_union" => [1, 1, -1],
            "set_difference" => [1, 0, -1],
            "set_symmetric_difference" => [1, 1, -2],
            _ => return None,
        };
        let &[left, right] = args else { return None };
        let keys_of = |set: Value| {
            self.ty(set).single().filter(|atom| self.is_set(atom))?;
            Some(self.cx.lattice.field_type(self.heap_of(set), CONTENTS))
        };
        let keys = keys_of(left).filter(|keys| Some(keys) == keys_of(right).as_ref())?;
        let is_plain = !keys.is_never() && !keys.holds(&|atom| atom.heap().is_some());
        if !is_plain || !self.is_only_measured() || self.comparing_keys_may_fail(left) {
            return None;
        }
        let [first, second] = [left, right].map(|set| self.prim(&p::TABLE_LENGTH, &[set]));
        let common = self.prim(&p::SET_COUNT_COMMON, &[left, right]);
        let (zero, one) = (self.int(0), self.int(1));
        let length = [first, second, common].into_iter().zip(weights).fold(zero, |sum, (count, weight)| {
            let weight = self.int(weight);
            let term = self.prim(&p::WRAPPING_MUL, &[count, weight]);
            self.prim(&p::WRAPPING_ADD, &[sum, term])
        });
        Some(self.pack(StructKind::Range, &[zero, length, one]))
    }

    /// Whether the current instruction is the operation itself, and its result goes only to `len` or to a test of truth.
    fn is_only_measured(&self) -> bool {
        use frazil_flow::{Arg, Op};
        !self.is_nested
            && match self.only_use() {
                Some(Op::Truth(_)) => true,
                Some(Op::Call { callee, args }) => {
                    matches!(args[..], [Arg::Positional(_)]) && self.holds_built_in(*callee, "builtins.len")
                }
                _ => false,
            }
    }

    /// Gives nothing for a method that has no code of its own here.
    pub(super) fn set_method(&mut self, method: &str, args: &[Value]) -> Option<Step> {
        let set = args[0];
        let is_set = |b: &Self, value: Value| b.ty(value).all(|atom| b.is_set(atom));
        // CPython has cases of its own for dicts.
        let is_iterable = |b: &mut Self, value: Value| {
            b.is_simply_iterable(value) && !b.ty(value).any(|atom| b.is_dict(atom))
        };
        let function = match (method, &args[1..]) {
            ("add", &[key]) => return Some(self.add_key(set, key)),
            ("remove", &[key]) => return Some(self.remove_entry(set, key)),
            ("discard", &[key]) => return Some(self.discard_key(set, key)),
            ("pop", []) => return Some(self.pop_key(set)),
            ("clear", []) => return Some(Ok(self.prim(&p::TABLE_CLEAR, &[set]))),
            ("copy", []) if self.heap_kind(&self.atom(set)) == Some(&HeapKind::FrozenSet) => {
                return Some(Ok(set));
            }
            ("copy", []) => return Some(self.set_from(set)),
            ("update", &[keys]) => {
                let none = self.none();
                return Some(self.merge_into_set(set, keys, none));
            }
            ("difference_update", &[keys]) if self.ty(keys).is(&Atom::structure(StructKind::Tuple, [])) => {
                return Some(Ok(self.prim(&p::SET_SHED_DUMMIES, &[set])));
            }
            ("union", &[other]) if self.is_simply_iterable(other) => "set_union",
            (_, &[other]) if is_iterable(self, other) => match (method, is_set(self, other)) {
                ("intersection", _) => "set_intersection",
                ("difference", _) => "set_difference",
                ("isdisjoint", _) => "set_is_disjoint",
                ("difference_update", _) => "set_difference_update",
                ("intersection_update", _) => "set_intersection_update",
                ("symmetric_difference", true) => "set_symmetric_difference",
                ("issubset", true) => "set_le",
                ("issuperset", true) => "set_ge",
                _ => return None,
            },
            _ => return None,
        };
        Some(self.call_set_function(function, args))
    }

    fn discard_key(&mut self, set: Value, key: Value) -> Step {
        let [entry, exists] = self.find_entry(set, key)?;
        self.branch(exists, |b| Ok(b.prim(&p::TABLE_REMOVE, &[set, entry])), |b| Ok(b.none()))
    }

    fn pop_key(&mut self, set: Value) -> Step {
        let key = self.cx.lattice.field_type(self.heap_of(set), CONTENTS);
        if key.is_never() { self.raises() } else { Ok(self.prim_as(&p::SET_POP, &[set], key)) }
    }
}
