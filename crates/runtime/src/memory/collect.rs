//! Finds cyclic garbage by trial deletion.
//!
//! Take away the counts that objects give each other, and whatever still has a count is held from outside:
//! by the C stack, a place or a link. What those objects cannot reach is garbage.

use frazil_abi::{Form, LayoutId, LayoutKind};

use super::{Address, Heap, Reference};
use crate::tables::Tables;

const REACHED: u16 = 2;
/// A collection has paid if it frees an object for each this many bytes of heap.
const BYTES_WORTH_A_SWEEP: usize = 1024;

/// How to find the references from one layout's objects to objects that could be in a cycle.
enum Children {
    /// It cannot be in a cycle itself.
    Innocent,
    /// It holds no native object.
    Nothing,
    /// Plain pointers at these offsets, each there if the presence word has its bit.
    Fields(Vec<(usize, u64)>),
    /// A list of plain pointers.
    Items,
    Other,
}

pub(crate) struct Suspects<'t> {
    tables: &'t Tables,
    children: Vec<Children>,
}

impl<'t> Suspects<'t> {
    pub(crate) fn of(tables: &'t Tables) -> Self {
        Self::among(tables, tables.layouts_in_cycles())
    }

    pub(crate) fn everything(tables: &'t Tables) -> Self {
        Self::among(tables, vec![true; tables.manifest.layouts.len()])
    }

    fn among(tables: &'t Tables, are_suspects: Vec<bool>) -> Self {
        let is_pointer = |repr| matches!(tables.form(repr), Form::Pointer { .. });
        let describe = |(id, is_suspect): (LayoutId, bool)| match &tables.layout(id).kind {
            _ if !is_suspect => Children::Innocent,
            _ if tables.layouts_held_by(id).is_empty() => Children::Nothing,
            LayoutKind::List { item, .. } if is_pointer(*item) => Children::Items,
            LayoutKind::Instance { fields, .. }
                if fields
                    .iter()
                    .all(|field| is_pointer(field.slot.repr) || !tables.holds(field.slot.repr).native) =>
            {
                let pointers = fields.iter().enumerate().filter(|(_, field)| is_pointer(field.slot.repr));
                Children::Fields(
                    pointers.map(|(bit, field)| (field.slot.offset as usize, 1 << bit)).collect(),
                )
            }
            _ => Children::Other,
        };
        Self { tables, children: (0..).map(LayoutId::new).zip(are_suspects).map(describe).collect() }
    }

    pub(crate) fn include(&self, object: Address) -> bool {
        !matches!(self.children[object.layout().index()], Children::Innocent)
    }

    /// Undoes what finding the garbage did to its counts.
    pub(crate) fn reprieve(&self, garbage: &[Address]) {
        garbage.iter().for_each(|&object| self.each_child(object, |child| child.head().retain()));
    }

    fn each_child(&self, object: Address, mut visit: impl FnMut(Address)) {
        let mut offer = |child: Address| {
            if !child.is_null() && self.include(child) {
                visit(child);
            }
        };
        match &self.children[object.layout().index()] {
            Children::Innocent | Children::Nothing => {}
            Children::Fields(fields) => {
                let present = object.presence().get();
                fields
                    .iter()
                    .filter(|(_, bit)| present & bit != 0)
                    .for_each(|(offset, _)| offer(object.plus(*offset).get()));
            }
            Children::Items => {
                (0..object.list().length.get()).for_each(|index| offer(object.list().item(index, 8).get()))
            }
            Children::Other => self.tables.each_reference_in(object, &mut |reference| {
                if let Reference::Native(child) = reference {
                    offer(child);
                }
            }),
        }
    }
}

impl Heap {
    /// Returns the garbage, whose references to suspects no longer count, and whether it is most of the suspects
    /// and enough to pay for the search.
    pub(crate) fn find_garbage(&self, suspects: &Suspects) -> (Vec<Address>, bool) {
        if suspects.children.iter().all(|children| matches!(children, Children::Innocent)) {
            return (Vec::new(), false);
        }
        let is_reached = |object: Address| object.head().flags.get() & REACHED != 0;
        let flip = |object: Address| object.head().flags.set(object.head().flags.get() ^ REACHED);
        let mut candidates: Vec<Address> =
            self.objects().filter(|object| suspects.include(*object)).collect();
        for &object in &candidates {
            suspects.each_child(object, |child| _ = child.head().decrement());
        }
        let mut pending = Vec::new();
        for &root in &candidates {
            if root.head().count.get() == 0 || is_reached(root) {
                continue;
            }
            flip(root);
            pending.push(root);
            while let Some(object) = pending.pop() {
                suspects.each_child(object, |child| {
                    child.head().retain();
                    if !is_reached(child) {
                        flip(child);
                        pending.push(child);
                    }
                });
            }
        }
        let all = candidates.len();
        candidates.retain(|&object| {
            let is_garbage = !is_reached(object);
            if !is_garbage {
                flip(object);
            }
            is_garbage
        });
        let is_plenty = 2 * candidates.len() >= all && candidates.len() * BYTES_WORTH_A_SWEEP >= self.size();
        (candidates, is_plenty)
    }
}

impl Tables {
    /// For each layout, whether its type lets an object reach itself.
    fn layouts_in_cycles(&self) -> Vec<bool> {
        let count = self.manifest.layouts.len();
        let children: Vec<_> = (0..count).map(|index| self.layouts_held_by(LayoutId::new(index))).collect();
        let reaches_itself = |start: usize| {
            let (mut seen, mut pending) = (vec![false; count], vec![start]);
            while let Some(layout) = pending.pop() {
                pending.extend(
                    children[layout]
                        .iter()
                        .map(|child| child.index())
                        .filter(|&child| !std::mem::replace(&mut seen[child], true)),
                );
            }
            seen[start]
        };
        (0..count).map(reaches_itself).collect()
    }
}
