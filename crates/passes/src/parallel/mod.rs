//! Finds the loops whose heavy part other threads can do ahead of time, and gives each a task and a scout.
//!
//! `frazil_ir::Task` says why that leaves the results alone. It looks from the outermost loop inward, and does not
//! look inside a task.

mod choose;
mod footprint;
mod foresight;
mod lap;
mod notes;
mod outline;
mod scout;
mod traits;
mod weight;

use std::collections::VecDeque;

use frazil_ir::{BlockId, CallGraph, Function, FunctionId, Guard, Program, Task, TaskId};

use self::choose::{Chooser, Part, can_be_moved};
use self::footprint::{Footprints, called, reachable_heaps};
use self::lap::{Lap, Nodes, split_into_nodes};
use crate::polls::natural_loops;
use crate::simplify::simplify;

/// Each task is one more copy of some code to compile.
const MOST_TASKS: usize = 4;

pub fn run(program: &mut Program) {
    if !program.tasks.are_wanted {
        return;
    }
    let graph = CallGraph::of(program);
    let footprints = Footprints::of(program, &graph);
    let (mut queue, mut seen) = (VecDeque::from([(FunctionId(0), true)]), vec![FunctionId(0)]);
    while let Some((id, is_outermost)) = queue.pop_front() {
        let mut search = Search::new(&program.functions[id.index()], is_outermost);
        // The runtime follows one run of a loop at a time.
        if !graph.is_recursive(id) {
            search.run(program, &footprints);
        }
        for (callee, is_in_loop) in search.callees_outside_tasks() {
            if !seen.contains(&callee) {
                seen.push(callee);
                queue.push_back((callee, is_outermost && !is_in_loop));
            }
        }
        if !search.taken.is_empty() {
            simplify(&mut search.function);
            program.functions[id.index()] = search.function;
        }
    }
}

/// The search of one function.
struct Search {
    /// Split into nodes.
    function: Function,
    /// No loop of the region lies around the function.
    is_outermost: bool,
    /// The nodes that tasks have.
    taken: Nodes,
}

impl Search {
    fn new(function: &Function, is_outermost: bool) -> Self {
        let mut function = function.clone();
        split_into_nodes(&mut function);
        Self { function, is_outermost, taken: Nodes::new() }
    }

    fn run(&mut self, program: &mut Program, footprints: &Footprints) {
        let mut loops = natural_loops(&self.function);
        for header in loops.iter().map(|(header, _)| *header).collect::<Vec<BlockId>>() {
            let is_outermost =
                self.is_outermost && loops.iter().filter(|(_, body)| body[header.index()]).count() == 1;
            let mut has_task = false;
            while program.tasks.list.len() < MOST_TASKS && !self.taken.contains(&header) {
                let (_, body) =
                    loops.iter().find(|(other, _)| *other == header).expect("a loop keeps its header");
                if !self.add_task(program, footprints, body, is_outermost && !has_task) {
                    break;
                }
                (has_task, loops) = (true, natural_loops(&self.function));
            }
        }
    }

    /// Says whether the loop had room for one more.
    fn add_task(
        &mut self,
        program: &mut Program,
        footprints: &Footprints,
        body: &[bool],
        explains: bool,
    ) -> bool {
        let lap = Lap::new(program, footprints, &self.function, body);
        let Some(guard) = lap.order.iter().find_map(|node| lap.inst(*node)?.guard.clone()) else {
            return false;
        };
        let mut chooser = Chooser::new(&lap, &self.taken);
        let Some(part) = chooser.best() else {
            let note = explains.then(|| notes::serial(&lap, &chooser.objections, &guard));
            program.notes.extend(note);
            return false;
        };
        let Some(plan) = Plan::new(&lap, &part, &guard) else { return false };
        self.taken.extend(&part.members);
        self.function = plan.function;
        program.functions.extend(plan.added);
        program.tasks.list.push(plan.task);
        program.tasks.shared.extend(plan.shared);
        program.notes.push(plan.note);
        true
    }

    /// Each says whether the call is in a loop.
    fn callees_outside_tasks(&self) -> Vec<(FunctionId, bool)> {
        let loops = natural_loops(&self.function);
        let nodes = self.function.reverse_postorder().into_iter().filter(|node| !self.taken.contains(node));
        let call = |node: BlockId| {
            let callee = self.function.block(node).insts.iter().find_map(called)?;
            Some((callee, loops.iter().any(|(_, body)| body[node.index()])))
        };
        nodes.filter_map(call).collect()
    }
}

/// What a task adds to the program.
struct Plan {
    function: Function,
    added: [Function; 2],
    task: Task,
    shared: Vec<frazil_ir::HeapId>,
    note: frazil_ir::Note,
}

impl Plan {
    fn new(lap: &Lap, part: &Part, guard: &Guard) -> Option<Self> {
        let (program, ways, stores) = (lap.program, outline::ways_out(lap, part), part.stores(lap));
        let stored_types = || stores.iter().map(|place| &program.places[place.index()].1);
        let output_types = ways.iter().flat_map(|way| &way.outputs).map(|value| lap.function.ty(*value));
        if ways.is_empty() || !can_be_moved(lap, output_types.chain(stored_types())) {
            return None;
        }
        let (id, first) = (TaskId::new(program.tasks.list.len()), program.functions.len());
        let (scout, scout_args) = scout::scout_function(lap, part, id, guard);
        Some(Self {
            function: outline::with_short_cut(lap, part, &ways, id, scout_args),
            added: [outline::task_function(lap, part, &ways), scout],
            // A store releases what the place held, which a worker has not made.
            shared: part
                .shared_heaps(lap)
                .into_iter()
                .chain(reachable_heaps(program, stored_types()))
                .collect(),
            task: Task {
                function: FunctionId::new(first),
                scout: FunctionId::new(first + 1),
                stores: stores.iter().copied().collect(),
                code: guard.code,
                point: guard.site.point,
            },
            note: notes::parallel(lap, part, guard),
        })
    }
}
