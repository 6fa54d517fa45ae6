//! What dicts and lists that are used as records hold under each literal key.
//!
//! These are only hints. Code that narrows a type by one has a guard, so nothing here has to be complete.

use frazil_abi::Live;
use frazil_flow::{Const, Name};
use frazil_ir::{Atom, HeapId, Type};
use indexmap::IndexSet;

use crate::inference::Inference;

const MOST_WITNESSES: usize = 256;
const LONGEST_RECORD: usize = 16;

#[derive(Default)]
pub struct Records {
    /// The containers that have been observed.
    pub witnesses: Vec<(HeapId, Live)>,
    /// What native code stores. `None` stands for a key that is not a literal.
    stores: IndexSet<(HeapId, Option<Const>, Atom)>,
    /// The keys of dict displays.
    shapes: IndexSet<(HeapId, Vec<Name>)>,
}

impl Inference<'_> {
    pub fn note_store(&mut self, container: HeapId, key: Option<&Const>, ty: &Type) {
        let container = self.lattice.find(container);
        for atom in self.lattice.resolve(ty).atoms() {
            let is_new = self.records.stores.insert((container, key.cloned(), atom.clone()));
            self.lattice.changed |=
                is_new && self.hinted.iter().any(|heap| self.lattice.find(*heap) == container);
        }
    }

    pub fn note_shape(&mut self, dict: HeapId, keys: Vec<Name>) {
        self.records.shapes.insert((dict, keys));
    }

    fn witnesses_of(&self, container: HeapId) -> Vec<Live> {
        let witnesses =
            self.records.witnesses.iter().filter(|(heap, _)| self.lattice.find(*heap) == container);
        witnesses.map(|(_, witness)| *witness).take(MOST_WITNESSES).collect()
    }

    /// Those atoms of the container's items that have been seen under this key.
    pub fn hint(&mut self, container: HeapId, key: &Const, items: &Type) -> Type {
        let container = self.lattice.find(container);
        self.hinted.insert(container);
        let stores = self.records.stores.iter().filter(|(heap, stored_under, _)| {
            self.lattice.find(*heap) == container && stored_under.as_ref().is_none_or(|other| other == key)
        });
        let mut seen: Vec<Atom> = stores.map(|(.., atom)| atom.clone()).collect();
        let is_here = |(heap, position, _): &&(HeapId, usize, Atom)| {
            self.lattice.find(*heap) == container && *key == Const::Int(*position as i64)
        };
        seen.extend(self.lattice.positions.iter().filter(is_here).map(|(.., atom)| atom.clone()));
        for witness in self.witnesses_of(container) {
            if let Some(item) = self.world.item(witness, key) {
                seen.extend_from_slice(self.observe(item).atoms());
            }
        }
        let is_like = |atom: &Atom, other: &Atom| match (atom, other) {
            (Atom::Heap(heap), Atom::Heap(other)) => self.lattice.kind(*heap) == self.lattice.kind(*other),
            (Atom::Heap(heap), other) => other.is_fixed_tuple() && self.lattice.get(*heap).is_sequence(),
            _ => atom.is_same_shape(other),
        };
        items.filter(|atom| seen.iter().any(|other| is_like(atom, other)))
    }

    /// The keys of these dicts, if those that have been seen agree and they could be the names of parameters.
    pub fn record_keys(&mut self, dict: HeapId) -> Option<Vec<Name>> {
        let dict = self.lattice.find(dict);
        let witnesses = self.witnesses_of(dict);
        let keys = match witnesses.first() {
            Some(first) => {
                let keys = self.world.attribute_names(*first);
                witnesses.iter().all(|other| self.world.attribute_names(*other) == keys).then_some(keys)?
            }
            None => self.records.shapes.iter().find(|(heap, _)| self.lattice.find(*heap) == dict)?.1.clone(),
        };
        // A comprehension starts from an empty display.
        if keys.is_empty() && self.records.stores.iter().any(|(heap, ..)| self.lattice.find(*heap) == dict) {
            return None;
        }
        let is_name = |key: &Name| key.chars().all(|letter| letter == '_' || letter.is_alphanumeric());
        (keys.len() <= LONGEST_RECORD && keys.iter().all(is_name)).then_some(keys)
    }
}
