//! The alias checks that a scout can make once, for what the types leave open.

use frazil_ir::{Atom, HeapId, Primitive, Type, primitives as p};

use super::footprint::{Access, Origin, Root, reachable_heaps};
use super::lap::Lap;
use crate::effects::Location;

/// Two arrays that must not overlap, or two objects that must not lead to a common one.
pub type Pair = (Root, Root);

impl Lap<'_> {
    pub fn root_type(&self, root: Root) -> Type {
        match root {
            Root::Made => Type::never(),
            Root::Given(value) => self.function.ty(value).clone(),
            Root::Place(place) => self.program.places[place.index()].1.clone(),
        }
    }

    /// For each of the loop's writes to the same location, the check that shows it to miss what this reads.
    pub fn checks_for(&self, read: &Access) -> impl Iterator<Item = Option<Pair>> {
        let accesses = self.order.iter().flat_map(|node| &self.nodes[node].accesses);
        let writes = accesses.filter(|access| access.is_write && access.location == read.location);
        writes.map(|write| self.check_apart(&read.location, read.origin, write.origin))
    }

    pub fn check_apart(&self, location: &Location, a: Origin, b: Origin) -> Option<Pair> {
        let ty = |origin: Origin| self.root_type(origin.root).without(&Atom::Absent);
        let can_be_compared = |origin: Origin| match location {
            Location::Elements => {
                self.is_fixed(origin) && matches!(ty(origin).single(), Some(Atom::Array(_)))
            }
            Location::Field(heap, _) | Location::Items(heap) | Location::Length(heap) => {
                self.is_fixed(Origin::of(origin.root))
                    && ty(origin).is_pointer()
                    && !(origin.is_deep && self.moves_references_to(*heap))
            }
            Location::Place(_) | Location::Everything => false,
        };
        (a.root != b.root && can_be_compared(a) && can_be_compared(b)).then_some((a.root, b.root))
    }

    /// Whether the loop may change which objects of this type another leads to.
    fn moves_references_to(&self, target: HeapId) -> bool {
        let held = self.written.iter().flat_map(|location| self.types_at(location));
        reachable_heaps(self.program, held).contains(&target)
    }

    /// The types of what an object can hold there.
    pub fn types_at(&self, location: &Location) -> Vec<&Type> {
        let fields = |heap: &HeapId| self.program.heap(*heap).fields.iter();
        match location {
            Location::Field(heap, name) => {
                fields(heap).filter(|field| field.name == *name).map(|field| &field.ty).collect()
            }
            Location::Items(heap) | Location::Length(heap) => fields(heap).map(|field| &field.ty).collect(),
            _ => Vec::new(),
        }
    }
}

pub fn check_of(ty: &Type) -> &'static Primitive {
    if ty.is_pointer() { &p::REQUIRE_DISJOINT } else { &p::REQUIRE_APART }
}
