//! Tells `frazil explain` which loops are parallel, and what keeps the others serial.

use std::collections::BTreeSet;

use frazil_abi::Place;
use frazil_ir::{BlockId, Frame, Inst, Note, Op, Value};

use super::choose::Objection;
use super::footprint::{Root, places};
use super::lap::{Lap, Nodes};
use super::part::Part;
use super::traits::Hindrance;
use super::weight::WORTH_A_TASK;
use crate::effects::Location;

pub fn parallel(lap: &Lap, part: &Part) -> Note {
    let carried = lap.function.block(lap.header()).params.iter().filter(|param| !lap.can_foresee(**param));
    let merged = part.order.iter().flat_map(|node| &lap.function.block(*node).params);
    let late = merged.filter(|param| part.late.values.contains(param));
    let mut updated: BTreeSet<Root> = carried.chain(late).copied().map(Root::Given).collect();
    for node in lap.order.iter().filter(|node| !part.members.contains(node) || part.late.nodes.contains(node))
    {
        let accesses = &lap.nodes[node].accesses;
        let is_carried = |place: &_| !lap.can_foresee_place(*place) && !lap.set_before[node].contains(place);
        updated.extend(places(accesses, false).filter(is_carried).map(Root::Place));
        let writes = accesses
            .iter()
            .filter(|access| access.is_write && !matches!(access.location, Location::Place(_)));
        updated.extend(writes.map(|access| access.origin.root));
    }
    let mut note = Note { is_of_loop: true, ..Note::at(lap.guard, String::new()) };
    note.text = "parallel: the work of each lap is shared between the threads".into();
    for claim in &part.claims {
        let holder = name(lap, claim.holder, &mut note).unwrap_or_else(|| "object".into());
        note.text += &format!(
            ", each lap writes to its own {}{holder}",
            if claim.row.is_some() { "row of " } else { "" }
        );
    }
    for buffer in &part.buffers {
        let holder = name(lap, buffer.holder, &mut note).unwrap_or_else(|| "a buffer".into());
        note.text += &format!(", each thread has its own copy of {holder}");
    }
    let names: Vec<String> = updated.into_iter().filter_map(|root| name(lap, root, &mut note)).collect();
    if !names.is_empty() {
        note.text += &format!(", and its results go into {} in the laps' order", names.join(", "));
    }
    note
}

pub fn serial(lap: &Lap, objections: &[(BlockId, Objection)]) -> Note {
    let guard = lap.guard;
    let heavy = || lap.order.iter().copied().filter(|node| lap.nodes[node].weight > 0);
    if heavy().map(|node| lap.nodes[&node].weight).fold(0, u64::saturating_add) < WORTH_A_TASK {
        return Note::at(guard, "serial: a lap does too little to be worth another thread".into());
    }
    let before_work = lap.leading_to(heavy());
    let telling =
        objections.iter().filter(|(node, _)| before_work.contains(node)).map(|(node, objection)| {
            match objection {
                Objection::Carried(root) => {
                    (lap.nodes[node].weight, trace(lap, *node, *root, &mut Nodes::new()))
                }
                _ => (lap.nodes[node].weight, (*node, objection.clone())),
            }
        });
    let Some((_, (node, objection))) = telling.rev().max_by_key(|(weight, _)| *weight) else {
        return Note::at(guard, "serial: its work is spread between steps that must keep their order".into());
    };
    let later = lap.order.iter().skip_while(|other| **other != node);
    let mut note = Note::at(
        later.filter_map(|node| lap.inst(*node)?.guard.as_ref()).next().unwrap_or(guard),
        String::new(),
    );
    let mut subject = |root| name(lap, root, &mut note).unwrap_or_else(|| "an object".into());
    const DRAWS: &str = "random numbers are drawn here, and must keep their order";
    let reason = match objection {
        Objection::Hindered(Hindrance::Random) => DRAWS.into(),
        Objection::Conflict(access) if access.is_draw() => DRAWS.into(),
        Objection::Hindered(Hindrance::Callout | Hindrance::Interpreter) => {
            "this needs CPython, which only one thread can run".into()
        }
        Objection::Hindered(Hindrance::WholeArrays) => {
            "this works on whole arrays in a loop that also grows one".into()
        }
        Objection::Conflict(access) if access.is_write => {
            format!("{} is changed here, in the middle of the work", subject(access.origin.root))
        }
        Objection::Conflict(access) => {
            format!("{} is read here, and other laps may change it", subject(access.origin.root))
        }
        Objection::Detached => {
            "a step that must keep its order comes between this and the making of its data".into()
        }
        Objection::Carried(root) => format!("this needs {} from the lap before", subject(root)),
    };
    note.text = format!("serial loop: {reason}");
    note
}

/// Follows a value that cannot be foreseen back to the cause of that.
fn trace(lap: &Lap, user: BlockId, root: Root, seen: &mut Nodes) -> (BlockId, Objection) {
    let home = match root {
        Root::Given(value) if lap.homes[&value] != lap.header() && seen.insert(lap.homes[&value]) => {
            lap.homes[&value]
        }
        _ => return (user, Objection::Carried(root)),
    };
    let node = &lap.nodes[&home];
    let incoming =
        lap.predecessors[home.index()].iter().flat_map(|source| lap.function.block(*source).end.args());
    let mut sources = lap.operands(home).chain(incoming.copied()).filter(|value| !lap.can_foresee(*value));
    let changing = node.accesses.iter().find(|access| lap.written.contains(&access.location));
    match (node.hindrance.filter(|hindrance| *hindrance != Hindrance::WholeArrays), sources.next(), changing)
    {
        (Some(hindrance), ..) => (home, Objection::Hindered(hindrance)),
        (_, Some(source), _) => trace(lap, user, Root::Given(source), seen),
        (.., Some(access)) => match access.location {
            Location::Place(place) => (user, Objection::Carried(Root::Place(place))),
            _ => (home, Objection::Conflict(access.clone())),
        },
        _ => (user, Objection::Detached),
    }
}

/// How the note's text can name a variable, if the value is one.
fn name(lap: &Lap, root: Root, note: &mut Note) -> Option<String> {
    match root {
        Root::Made => None,
        Root::Place(place) => match &lap.program.places[place.index()].0 {
            Place::Global(_, name) | Place::ClassAttribute(_, name) => Some(format!("`{name}`")),
            _ => None,
        },
        Root::Given(value) => {
            let converted =
                lap.function.insts().filter(|inst| is_conversion_of(inst, value)).filter_map(|inst| inst.dst);
            let forms: Vec<Value> = converted.chain([value]).collect();
            let guards = lap.order.iter().flat_map(|node| lap.function.block(*node).guards());
            let variable =
                guards.flat_map(|guard| lap.function.state(guard).frames.iter().rev()).find_map(|frame| {
                    match frame {
                        Frame::Python { code, registers, .. } => registers
                            .iter()
                            .find(|(_, held)| forms.contains(held))
                            .map(|(register, _)| (*code, *register)),
                        Frame::Constructor(_) => None,
                    }
                })?;
            let is_new = !note.variables.contains(&variable);
            note.variables.extend(is_new.then_some(variable));
            is_new.then(|| Note::VARIABLE.into())
        }
    }
}

fn is_conversion_of(inst: &Inst, value: Value) -> bool {
    matches!(inst.op, Op::Widen | Op::Narrow) && inst.args == [value]
}
