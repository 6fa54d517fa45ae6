//! What each function may change, counting the functions that it calls.

use std::collections::BTreeSet;

use frazil_abi::Reach;
use frazil_flow::Name;
use frazil_ir::{Effect, Function, HeapId, Inst, Op, PlaceId, Program, Step, Task, Yields, primitives as p};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Location {
    Field(HeapId, Name),
    Items(HeapId),
    Length(HeapId),
    Place(PlaceId),
    /// The memory of any array or buffer.
    Elements,
    /// CPython ran code that could reach anything.
    Everything,
}

impl Location {
    pub fn heap(&self) -> Option<HeapId> {
        match self {
            Self::Field(heap, _) | Self::Items(heap) | Self::Length(heap) => Some(*heap),
            _ => None,
        }
    }
}

/// Where the result of an instruction is held, if it is a load.
pub fn loaded_from(function: &Function, inst: &Inst) -> Option<Vec<Location>> {
    let heaps = || function.ty(inst.args[0]).heaps();
    match &inst.op {
        Op::LoadField(name) => Some(heaps().map(|heap| Location::Field(heap, name.clone())).collect()),
        Op::LoadPlace(place) => Some(vec![Location::Place(*place)]),
        Op::Primitive(primitive) if primitive.result == Yields::Item => {
            Some(heaps().map(Location::Items).collect())
        }
        _ => None,
    }
}

/// Whether CPython does it, and may change something.
pub fn is_foreign(inst: &Inst) -> bool {
    matches!(inst.op, Op::CallOut { .. }) || inst.op == Op::Primitive(&p::DIRECT_CHANGE)
}

/// The locations whose old contents each function may lose.
pub struct Effects {
    of_functions: Vec<BTreeSet<Location>>,
    of_tasks: Vec<Vec<Location>>,
}

impl Effects {
    pub fn of(program: &Program) -> Self {
        let stores = |task: &Task| task.stores.iter().copied().map(Location::Place).collect();
        let mut effects = Self {
            of_functions: vec![BTreeSet::new(); program.functions.len()],
            of_tasks: program.tasks.list.iter().map(stores).collect(),
        };
        loop {
            let of_function = |function: &Function| {
                function.insts().flat_map(|inst| effects.overwritten_by(function, inst)).collect()
            };
            let next: Vec<BTreeSet<Location>> = program.functions.iter().map(of_function).collect();
            if next == effects.of_functions {
                return effects;
            }
            effects.of_functions = next;
        }
    }

    pub fn may_change(&self, function: usize, location: &Location) -> bool {
        self.of_functions[function].contains(location)
            || self.of_functions[function].contains(&Location::Everything)
    }

    pub fn overwritten_by(&self, function: &Function, inst: &Inst) -> Vec<Location> {
        let heaps = || function.ty(inst.args[0]).heaps();
        match &inst.op {
            Op::StoreField(name) | Op::TakeField(name) => {
                heaps().map(|heap| Location::Field(heap, name.clone())).collect()
            }
            Op::StorePlace(place) => vec![Location::Place(*place)],
            Op::Primitive(primitive) if [&p::LIST_SET, &p::LIST_SWAP].contains(primitive) => {
                heaps().map(Location::Items).collect()
            }
            Op::Primitive(primitive) => match primitive.effect {
                Effect::None => Vec::new(),
                Effect::Changes => heaps().map(Location::Length).collect(),
                Effect::Drops => {
                    heaps().flat_map(|heap| [Location::Items(heap), Location::Length(heap)]).collect()
                }
            },
            Op::Call(callee) => self.of_functions[callee.index()].iter().cloned().collect(),
            Op::Task(task, Step::Collect) => self.of_tasks[task.index()].clone(),
            Op::CallOut { reach: Reach::Anything, .. } => vec![Location::Everything],
            _ => Vec::new(),
        }
    }
}
