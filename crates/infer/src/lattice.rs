//! Joins types, and merges the allocation sites that meet in them.
//!
//! Everything here only grows. `changed` tells the driver that another round is needed.

use frazil_abi::StructKind;
use frazil_ir::{Atom, CONTENTS, Field, HeapId, HeapKind, HeapType, Type};
use indexmap::{IndexMap, IndexSet};

/// Past these limits tuples stop being values and move to the heap, so that recursive ones have a type.
const DEEPEST_TUPLE: usize = 4;
const MOST_TUPLE_LENGTHS: usize = 3;
const OVERSIZED_TUPLES: HeapId = HeapId(0);

#[derive(Default)]
pub struct Lattice {
    pub heap: Vec<HeapType>,
    merged_into: Vec<HeapId>,
    pub changed: bool,
    /// The items of tuples that have just moved to the heap. They join it only once the join under way is
    /// stored, since they may hold that very tuple.
    arriving: Vec<(HeapId, Type)>,
    /// What those tuples had at each position.
    pub positions: IndexSet<(HeapId, usize, Atom)>,
    /// By the class of a recursive named tuple.
    homes: IndexMap<Type, HeapId>,
}

impl Lattice {
    pub fn new() -> Self {
        let mut lattice = Self::default();
        lattice.add(HeapKind::Tuple);
        lattice
    }

    pub fn add(&mut self, kind: HeapKind) -> HeapId {
        let id = HeapId::new(self.heap.len());
        self.heap.push(HeapType::new(kind));
        self.merged_into.push(id);
        id
    }

    pub fn find(&self, mut id: HeapId) -> HeapId {
        while self.merged_into[id.index()] != id {
            id = self.merged_into[id.index()];
        }
        id
    }

    pub fn get(&self, id: HeapId) -> &HeapType {
        &self.heap[self.find(id).index()]
    }

    pub fn kind(&self, id: HeapId) -> &HeapKind {
        &self.get(id).kind
    }

    pub fn field_mut(&mut self, id: HeapId, index: usize) -> &mut Field {
        let id = self.find(id);
        &mut self.heap[id.index()].fields[index]
    }

    pub fn field_type(&self, id: HeapId, index: usize) -> Type {
        self.resolve(&self.get(id).fields[index].ty)
    }

    /// The same type, with merged sites under their current names.
    pub fn resolve(&self, ty: &Type) -> Type {
        if !ty.holds(&|atom| atom.heap().is_some_and(|id| self.find(id) != id)) {
            return ty.clone();
        }
        let resolve = |atom: &Atom| match atom {
            Atom::Heap(id) => Atom::Heap(self.find(*id)),
            Atom::Struct(kind, fields) => {
                Atom::structure(kind.clone(), fields.iter().map(|ty| self.resolve(ty)))
            }
            other => other.clone(),
        };
        ty.atoms().iter().map(resolve).collect()
    }

    /// Joins `ty` into a variable, and says whether that grew.
    pub fn grow(&mut self, variable: &mut Type, ty: &Type) -> bool {
        let joined = self.join(variable, ty);
        let grew = joined != self.resolve(variable);
        *variable = joined;
        grew
    }

    /// Joins `ty` into a field, and gives the field's type.
    pub fn grow_field(&mut self, id: HeapId, index: usize, ty: &Type) -> Type {
        self.join_into_field(id, index, ty);
        self.take_in_arrivals();
        self.field_type(id, index)
    }

    fn join_into_field(&mut self, id: HeapId, index: usize, ty: &Type) {
        loop {
            let before = self.field_type(id, index);
            let joined = self.join_atoms(&before, ty);
            // Joining can merge sites, and so change this very field.
            if self.field_type(id, index) == self.resolve(&before) {
                self.changed |= joined != self.resolve(&before);
                self.field_mut(id, index).ty = joined;
                return;
            }
        }
    }

    fn take_in_arrivals(&mut self) {
        while let Some((home, item)) = self.arriving.pop() {
            self.join_into_field(home, CONTENTS, &item);
        }
    }

    /// Gives two containers one item type, so that items can be copied between them as they are.
    pub fn share_contents(&mut self, a: HeapId, b: HeapId) {
        let joined = self.grow_field(a, CONTENTS, &self.field_type(b, CONTENTS));
        self.grow_field(b, CONTENTS, &joined);
    }

    pub fn join(&mut self, a: &Type, b: &Type) -> Type {
        let joined = self.join_atoms(a, b);
        if self.arriving.is_empty() {
            return joined;
        }
        self.take_in_arrivals();
        self.resolve(&joined)
    }

    fn join_atoms(&mut self, a: &Type, b: &Type) -> Type {
        if a == b {
            return self.resolve(a);
        }
        let mut atoms = a.atoms().to_vec();
        for atom in b.atoms() {
            self.insert(&mut atoms, atom);
        }
        self.move_tuples_to_heap(&mut atoms);
        atoms.iter_mut().for_each(|atom| self.move_if_recursive(atom));
        self.resolve(&atoms.into_iter().collect())
    }

    fn insert(&mut self, atoms: &mut Vec<Atom>, new: &Atom) {
        for old in atoms.iter_mut() {
            match (&*old, new) {
                (Atom::Heap(a), Atom::Heap(b)) if self.kind(*a) == self.kind(*b) => {
                    return self.merge(*a, *b);
                }
                (Atom::Struct(kind, fields), Atom::Struct(_, others)) if old.is_same_shape(new) => {
                    let fields: Vec<Type> =
                        fields.iter().zip(others.iter()).map(|(a, b)| self.join_atoms(a, b)).collect();
                    *old = Atom::structure(kind.clone(), fields);
                    return;
                }
                (Atom::Array(a), Atom::Array(b)) if old.is_same_shape(new) => {
                    *old = Atom::Array(a.join(*b));
                    return;
                }
                _ if old.is_same_shape(new) => {
                    *old = new.max(old).clone();
                    return;
                }
                _ => {}
            }
        }
        atoms.push(new.clone());
    }

    fn move_tuples_to_heap(&mut self, atoms: &mut Vec<Atom>) {
        let lengths = atoms.iter().filter(|atom| atom.is_fixed_tuple()).count();
        if lengths == 0 {
            return;
        }
        let home = atoms.iter().filter_map(Atom::heap).find(|id| *self.kind(*id) == HeapKind::Tuple);
        let oversized =
            lengths > MOST_TUPLE_LENGTHS || atoms.iter().any(|atom| tuple_depth(atom) > DEEPEST_TUPLE);
        let Some(home) = home.or(oversized.then_some(OVERSIZED_TUPLES)) else { return };
        let tuples: Vec<Atom> = atoms.extract_if(.., |atom| atom.is_fixed_tuple()).collect();
        atoms.push(Atom::Heap(home));
        tuples.into_iter().for_each(|tuple| self.send_items(&tuple.into(), home));
    }

    /// A named tuple that holds its own kind gets a place on the heap that it shares with no other.
    fn move_if_recursive(&mut self, atom: &mut Atom) {
        let Atom::Struct(StructKind::Derived, parts) = atom else { return };
        let (class, items) = (parts[0].clone(), parts[1].clone());
        let is_of_class =
            |other: &Atom| matches!(other, Atom::Struct(StructKind::Derived, it) if it[0] == class);
        if items.single().is_some_and(Atom::is_fixed_tuple) && items.holds(&is_of_class) {
            let home = self.homes.get(&class).copied().unwrap_or_else(|| self.add(HeapKind::Tuple));
            self.homes.insert(class.clone(), home);
            self.send_items(&items, home);
            *atom = Atom::structure(StructKind::Derived, [class, Atom::Heap(home).into()]);
        }
    }

    fn send_items(&mut self, tuple: &Type, home: HeapId) {
        for (position, item) in tuple.fields().iter().enumerate() {
            self.positions.extend(item.atoms().iter().map(|atom| (home, position, atom.clone())));
            self.arriving.push((home, item.clone()));
        }
    }

    fn merge(&mut self, a: HeapId, b: HeapId) {
        let (a, b) = (self.find(a), self.find(b));
        if a == b {
            return;
        }
        let (kept, merged) = (a.min(b), a.max(b));
        self.merged_into[merged.index()] = kept;
        self.changed = true;
        for (index, field) in std::mem::take(&mut self.heap[merged.index()].fields).iter().enumerate() {
            self.join_into_field(kept, index, &field.ty);
        }
    }

    /// The heap's types under their final names.
    pub fn into_heap(self) -> Vec<HeapType> {
        let mut heap = self.heap.clone();
        for field in heap.iter_mut().flat_map(|heap| &mut heap.fields) {
            field.ty = self.resolve(&field.ty);
        }
        heap
    }
}

fn tuple_depth(atom: &Atom) -> usize {
    let Atom::Struct(kind, fields) = atom else { return 0 };
    let inner = fields.iter().flat_map(Type::atoms).map(tuple_depth).max().unwrap_or(0);
    inner + usize::from(*kind == StructKind::Tuple)
}

#[cfg(test)]
mod tests {
    use frazil_abi::Width;
    use frazil_ir::INT;
    use proptest::prelude::*;

    use super::*;

    fn types() -> impl Strategy<Value = Type> {
        let scalars = vec![Atom::None, Atom::Bool, INT, Atom::Int(Width::Unbounded), Atom::Float, Atom::Str];
        proptest::sample::select(scalars).prop_map(Type::from).prop_recursive(2, 8, 2, |inner| {
            prop::collection::vec(inner, 1..3)
                .prop_map(|fields| Atom::structure(StructKind::Tuple, fields).into())
        })
    }

    proptest! {
        #[test]
        fn join_is_commutative_and_associative(a in types(), b in types(), c in types()) {
            let mut lattice = Lattice::new();
            let (ab, bc) = (lattice.join(&a, &b), lattice.join(&b, &c));
            prop_assert_eq!(&ab, &lattice.join(&b, &a));
            prop_assert_eq!(lattice.join(&ab, &c), lattice.join(&a, &bc));
            prop_assert_eq!(&ab, &lattice.join(&ab, &a));
        }
    }

    #[test]
    fn lists_that_meet_share_their_items() {
        let mut lattice = Lattice::new();
        let (ints, floats) = (lattice.add(HeapKind::List(None)), lattice.add(HeapKind::List(None)));
        lattice.grow_field(ints, CONTENTS, &INT.into());
        lattice.grow_field(floats, CONTENTS, &Atom::Float.into());
        assert_eq!(
            lattice.join(&Atom::Heap(floats).into(), &Atom::Heap(ints).into()),
            Atom::Heap(ints).into()
        );
        assert_eq!(lattice.field_type(floats, CONTENTS), Type::number());
    }

    #[test]
    fn a_recursive_tuple_reaches_a_fixed_point() {
        let mut lattice = Lattice::new();
        let mut tree = Type::from(Atom::None);
        let steps = (0..20).take_while(|_| {
            let node = Atom::structure(StructKind::Tuple, [tree.clone(), tree.clone()]);
            lattice.grow(&mut tree, &node.into())
        });
        assert!(steps.count() < 20);
        assert_eq!(tree, [Atom::None, Atom::Heap(OVERSIZED_TUPLES)].into_iter().collect());
    }

    #[test]
    fn a_tuple_may_move_into_a_field_that_holds_it() {
        let mut lattice = Lattice::new();
        let class = Type::from(Atom::Symbol(frazil_abi::SymbolId(0)));
        let named =
            |items: Atom| Type::from(Atom::structure(StructKind::Derived, [class.clone(), items.into()]));
        let holding = |item: Type| named(Atom::structure(StructKind::Tuple, [item]));
        let on_heap = named(Atom::Heap(OVERSIZED_TUPLES));
        lattice.field_mut(OVERSIZED_TUPLES, CONTENTS).ty = holding(on_heap.clone());
        assert_eq!(lattice.grow_field(OVERSIZED_TUPLES, CONTENTS, &on_heap), on_heap);
    }
}
