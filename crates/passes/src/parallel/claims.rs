//! Finds the memory that a lap has to itself: one row of an array, or the numbers in one object. A task may write
//! straight to that. The runtime sees to it that no two laps claim the same, and undoes what the loop does not collect.

use std::collections::{BTreeMap, BTreeSet};

use frazil_flow::Const;
use frazil_ir::{Atom, BlockId, HeapKind, Inst, Op, Primitive, Value, primitives as p};

use super::apart::Pair;
use super::footprint::{Access, Origin, Root, Tracer};
use super::lap::{Lap, Nodes};
use crate::effects::Location;

#[derive(Clone)]
pub struct Claim {
    /// The array or the object.
    pub holder: Root,
    /// Its index on the array's first axis.
    pub row: Option<Value>,
    locations: BTreeSet<Location>,
    /// Those that touch the memory. None may come before the task, or it would see a worker's writes.
    pub nodes: Nodes,
    /// What shows that the other nodes do not.
    pub checks: Vec<Pair>,
}

impl Claim {
    pub fn covers(&self, access: &Access) -> bool {
        self.locations.contains(&access.location)
            && !access.is_draw()
            && (self.row.is_none() || access.origin.root == self.holder)
    }

    /// What the runtime needs in order to find the memory.
    pub fn inputs(&self) -> impl Iterator<Item = Root> + use<> {
        std::iter::once(self.holder).chain(self.row.map(Root::Given))
    }
}

pub fn of_lap(lap: &Lap) -> Vec<Claim> {
    let accesses = lap.order.iter().flat_map(|node| &lap.nodes[node].accesses);
    let written = accesses.filter(|access| access.is_write && access.location == Location::Elements);
    let arrays: BTreeSet<Origin> = written.map(|access| access.origin).collect();
    arrays.into_iter().filter_map(|array| of_row(lap, array)).chain(of_objects(lap)).collect()
}

fn of_row(lap: &Lap, array: Origin) -> Option<Claim> {
    let ty = lap.root_type(array.root).without(&Atom::Absent);
    if !lap.is_fixed(array) || !matches!(ty.single(), Some(Atom::Array(_))) {
        return None;
    }
    let locations = [Location::Elements].into();
    let mut claim =
        Claim { holder: array.root, row: None, locations, nodes: Nodes::new(), checks: Vec::new() };
    for &node in &lap.order {
        for access in lap.nodes[&node].accesses.iter().filter(|access| access.location == Location::Elements)
        {
            if access.origin != array {
                claim.checks.push(lap.check_apart(&Location::Elements, array, access.origin)?);
                continue;
            }
            let row = row_touched(lap, lap.inst(node)?, array.root)?;
            if *claim.row.get_or_insert(row) != row {
                return None;
            }
            claim.nodes.insert(node);
        }
    }
    claim.row.is_some_and(|row| is_chosen_by_lap(lap, row)).then_some(claim)
}

fn is_chosen_by_lap(lap: &Lap, value: Value) -> bool {
    lap.is_made_in_loop(value) && lap.can_foresee(value) && !lap.is_constant(value)
}

/// The index in an address of the form `data + index(i, length) * stride + ...`, for the array's first axis.
/// With that axis's whole length in the check, no other term can move along it.
fn row_touched(lap: &Lap, inst: &Inst, array: Root) -> Option<Value> {
    if ![Op::Primitive(&p::ARRAY_LOAD), Op::Primitive(&p::ARRAY_STORE)].contains(&inst.op) {
        return None;
    }
    let operands = |value: Value, primitive: &'static Primitive| {
        lap.inst(lap.homes[&value]).filter(|inst| inst.op == Op::Primitive(primitive)).map(|inst| &inst.args)
    };
    let is_zero =
        |value: &Value| lap.inst(lap.homes[value]).is_some_and(|inst| inst.op == Op::Const(Const::Int(0)));
    let tells = |value: Value, primitive| {
        operands(value, primitive)
            .is_some_and(|args| source(lap, args[0]) == array && args[1..].iter().all(is_zero))
    };
    let is_vector = lap.root_type(array).any(|atom| matches!(atom, Atom::Array(array) if array.rank == 1));
    let (mut pending, mut terms) = (inst.args[1..3].to_vec(), Vec::new());
    while let Some(term) = pending.pop() {
        match operands(term, &p::WRAPPING_ADD) {
            Some(parts) => pending.extend(parts),
            None => terms.push(term),
        }
    }
    let row = terms.iter().find_map(|term| {
        let &[position, stride] = &operands(*term, &p::WRAPPING_MUL)?[..] else { return None };
        let index = operands(position, &p::INDEX)?;
        let is_first_axis =
            tells(stride, &p::ARRAY_STRIDE) || (is_vector && terms.len() == 2 && lap.is_constant(stride));
        let Root::Given(row) = source(lap, index[0]) else { return None };
        (is_first_axis
            && tells(index[1], &p::ARRAY_LENGTH)
            && lap.function.ty(row) == lap.function.ty(position))
        .then_some(row)
    });
    row.filter(|_| terms.iter().any(|term| tells(*term, &p::ARRAY_DATA)))
}

/// Looks through conversions, and through a global that the lap sets once.
pub fn source(lap: &Lap, value: Value) -> Root {
    let home = lap.homes[&value];
    match lap.inst(home) {
        Some(inst) if matches!(inst.op, Op::Narrow | Op::Widen) => source(lap, inst.args[0]),
        Some(&Inst { op: Op::LoadPlace(place), .. }) if lap.is_made_in_loop(value) => {
            let writes = |node: &&BlockId| {
                lap.nodes[node]
                    .accesses
                    .iter()
                    .any(|access| access.is_write && access.location == Location::Place(place))
            };
            match lap.order.iter().filter(writes).filter_map(|node| lap.inst(*node)).collect::<Vec<_>>()[..] {
                [] => Root::Place(place),
                [store] if store.op == Op::StorePlace(place) && lap.set_before[&home].contains(&place) => {
                    source(lap, store.args[0])
                }
                _ => Root::Given(value),
            }
        }
        _ => Root::Given(value),
    }
}

fn of_objects(lap: &Lap) -> Vec<Claim> {
    let is_holder = |value: Value| {
        let is_pointer = |value: &Value| lap.function.ty(*value).without(&Atom::Absent).is_pointer();
        let is_a_copy = lap.inst(lap.homes[&value]).is_some_and(|inst| match inst.op {
            Op::Narrow | Op::Widen => inst.args.iter().all(is_pointer),
            _ => matches!(inst.op, Op::LoadPlace(_)),
        });
        lap.function.ty(value).is_pointer() && !is_a_copy && is_chosen_by_lap(lap, value)
    };
    let is_set = |node: BlockId, place| lap.set_before[&node].contains(&place);
    let tracer = Tracer::run(lap.program, lap.footprints, lap.function, &lap.order, &is_set, &is_holder);
    let of_node = |node: &BlockId| {
        let node = *node;
        lap.inst(node)
            .into_iter()
            .flat_map(|inst| tracer.accesses(node, inst))
            .map(|access| (node, access))
            .collect::<Vec<_>>()
    };
    let accesses: Vec<(BlockId, Access)> = lap.order.iter().flat_map(of_node).collect();
    let mut written = BTreeMap::<Value, BTreeSet<Location>>::new();
    for (_, access) in accesses.iter().filter(|(_, access)| access.is_write && !access.origin.is_deep) {
        if let Root::Given(holder) = access.origin.root
            && is_holder(holder)
        {
            written.entry(holder).or_default().insert(access.location.clone());
        }
    }
    written
        .into_iter()
        .filter_map(|(holder, locations)| of_object(lap, holder, locations, &accesses))
        .collect()
}

fn of_object(
    lap: &Lap,
    holder: Value,
    locations: BTreeSet<Location>,
    accesses: &[(BlockId, Access)],
) -> Option<Claim> {
    let can_be_undone = |location: &Location| {
        let is_in_place = match location {
            Location::Items(heap) => matches!(lap.program.heap(*heap).kind, HeapKind::List(_)),
            Location::Field(heap, name) => {
                let class = lap.program.heap(*heap);
                class.is_instance() && class.fields.iter().any(|field| field.name == *name && field.required)
            }
            _ => false,
        };
        is_in_place && !lap.types_at(location).into_iter().any(|ty| ty.is_counted())
    };
    if !locations.iter().all(can_be_undone) {
        return None;
    }
    let own = Origin::of(Root::Given(holder));
    let mut claim = Claim { holder: own.root, row: None, locations, nodes: Nodes::new(), checks: Vec::new() };
    for (node, access) in accesses {
        // Undoing puts the whole object back.
        let changes_its_kind = access.is_write
            && access.location.heap().is_some_and(|heap| lap.function.ty(holder).has(&Atom::Heap(heap)));
        if !changes_its_kind && !claim.locations.contains(&access.location) {
            continue;
        }
        if access.origin == own {
            claim.nodes.insert(*node);
            continue;
        }
        for other in lap.origins_of(access.origin) {
            for one in lap.origins_of(own) {
                claim
                    .checks
                    .push(lap.check_apart(&access.location, one, other).filter(|_| !access.is_write)?);
            }
        }
    }
    Some(claim)
}
