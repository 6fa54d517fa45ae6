//! Finds the loops whose heavy part other threads can do ahead of time, and gives each a task and a scout.
//!
//! `frazil_ir::Task` says why that leaves the results alone. It looks from the outermost loop inward, and last at
//! the loops whose laps are light.

mod apart;
mod buffers;
mod cells;
mod choose;
mod claims;
pub mod contention;
mod emit;
mod feeds;
mod footprint;
mod foresight;
mod lap;
mod late;
mod notes;
mod outline;
mod part;
mod plan;
mod replay;
mod schedule;
mod scout;
mod strips;
mod terms;
mod traits;
mod weight;

use std::collections::BTreeMap;

use frazil_ir::{BlockId, CallGraph, Function, FunctionId, Note, Op, Program, Value};

use self::choose::{Chooser, Method};
use self::footprint::{Footprints, called};
use self::lap::{Lap, Nodes, split_into_nodes};
use self::outline::ways_out;
use self::part::Part;
use self::plan::Plan;
use crate::arrays::fast_loops::loops_in_lanes;
use crate::arrays::stack;
use crate::polls::natural_loops;
use crate::simplify::simplify;

/// Each task is one more copy of some code to compile.
const MOST_TASKS: usize = 4;
const EVERY_METHOD: &[Method] = &[Method::Pure, Method::Cells, Method::Claims, Method::Buffers, Method::Logs];

pub fn run(program: &mut Program) {
    if !program.tasks.are_wanted {
        return;
    }
    let graph = CallGraph::of(program);
    let footprints = Footprints::of(program, &graph);
    let on_stack = stack::candidates(program);
    let (mut functions, mut searches) = (vec![(FunctionId(0), true)], Vec::new());
    while let Some(&(id, is_outermost)) = functions.get(searches.len()) {
        // The runtime follows one run of a loop at a time.
        let function = &program.functions[id.index()];
        let mut search = Search::new(function, is_outermost, graph.is_recursive(id));
        search.in_lanes = loops_in_lanes(function, program.fastmath);
        search.on_stack = on_stack[id.index()].clone();
        search.share_laps(program, &footprints);
        for (callee, is_in_loop) in search.callees_outside_tasks() {
            if functions.iter().all(|(other, _)| *other != callee) {
                functions.push((callee, is_outermost && !is_in_loop));
            }
        }
        searches.push(search);
    }
    for ((id, _), mut search) in functions.into_iter().zip(searches) {
        search.share_strips(program, &footprints);
        program.notes.extend(search.serial.into_values().flatten());
        if search.has_tasks {
            simplify(&mut search.function);
            terms::put_back(&mut search.function, &search.terms);
            program.functions[id.index()] = search.function;
        }
    }
}

/// The search of one function.
struct Search {
    /// Split into nodes.
    function: Function,
    /// The arrays that hold what has been taken out of fused stores.
    terms: Vec<Value>,
    headers: Vec<BlockId>,
    /// Those of them that get a task only if the user asks for one.
    in_lanes: Vec<BlockId>,
    /// The small arrays, which could not stay on the stack if a task gave them.
    on_stack: Vec<Value>,
    /// No loop of the region lies around the function.
    is_outermost: bool,
    has_tasks: bool,
    /// The nodes that tasks have.
    taken: Nodes,
    /// Those of them whose loops may have tasks of their own, in case the outer loop has too few laps to share.
    open: Nodes,
    /// The loops that have no task, each with the reason if the user should hear it.
    serial: BTreeMap<BlockId, Option<Note>>,
}

impl Search {
    fn new(function: &Function, is_outermost: bool, is_recursive: bool) -> Self {
        let mut function = function.clone();
        let terms = terms::take_out(&mut function);
        let blocks = (0..function.blocks.len()).map(BlockId::new);
        split_into_nodes(&mut function, blocks);
        let headers = natural_loops(&function)
            .into_iter()
            .map(|(header, _)| header)
            .filter(|_| !is_recursive)
            .collect();
        Self {
            function,
            terms,
            headers,
            in_lanes: Vec::new(),
            on_stack: Vec::new(),
            is_outermost,
            has_tasks: false,
            taken: Nodes::new(),
            open: Nodes::new(),
            serial: BTreeMap::new(),
        }
    }

    fn share_laps(&mut self, program: &mut Program, footprints: &Footprints) {
        for header in self.headers.clone() {
            let mut has_task = false;
            while program.tasks.list.len() < MOST_TASKS {
                let is_inside = self.taken.contains(&header);
                if is_inside && (has_task || !self.open.contains(&header)) {
                    break;
                }
                let (methods, taken) = if is_inside {
                    (&[Method::Pure][..], &Nodes::new())
                } else {
                    (EVERY_METHOD, &self.taken)
                };
                let Some(lap) = Lap::at(program, footprints, &self.function, header) else { break };
                if self.in_lanes.contains(&header) && !lap.is_declared {
                    break;
                }
                let Some(plan) = self.best_plan(&lap, methods, taken) else {
                    if !has_task && !is_inside {
                        let is_telling = lap.is_declared || (self.is_outermost && lap.is_outermost);
                        let note = is_telling.then(|| notes::serial(&lap, &Chooser::objections(&lap, taken)));
                        self.serial.insert(header, note);
                    }
                    break;
                };
                let is_fed = plan.is_fed;
                self.adopt(program, plan);
                if is_fed {
                    break;
                }
                has_task = true;
            }
        }
    }

    fn share_strips(&mut self, program: &mut Program, footprints: &Footprints) {
        for header in self.headers.clone() {
            if program.tasks.list.len() >= MOST_TASKS || !self.serial.contains_key(&header) {
                continue;
            }
            let lap = Lap::at(program, footprints, &self.function, header).filter(weight::is_worth_strips);
            let Some((function, outer)) = lap.and_then(|lap| strips::cut(&lap)) else { continue };
            let lap = Lap::at(program, footprints, &function, outer);
            if let Some(plan) =
                lap.and_then(|lap| self.best_plan(&lap, &[Method::Pure, Method::Logs], &self.taken))
            {
                self.adopt(program, plan);
                self.serial.remove(&header);
            }
        }
    }

    /// Of equally heavy parts it takes that of the first method.
    fn best_plan(&self, lap: &Lap, methods: &[Method], taken: &Nodes) -> Option<Plan> {
        let parts = methods.iter().filter_map(|method| Chooser::new(lap, *method, taken)?.best());
        let mut parts: Vec<_> = parts.filter(|part| !self.gives_small_array(lap, part)).collect();
        // Logs cost more, so they must win by a margin.
        parts.sort_by_key(|part| std::cmp::Reverse(part.weight >> u32::from(!part.late.nodes.is_empty())));
        parts.iter().find_map(|part| Plan::new(lap, part))
    }

    fn gives_small_array(&self, lap: &Lap, part: &Part) -> bool {
        let is_small = |value: &Value| self.on_stack.contains(value);
        let is_view_of_small = |value: &Value| {
            lap.inst(lap.homes[value])
                .is_some_and(|inst| inst.op == Op::Pack && inst.args.iter().any(is_small))
        };
        !self.on_stack.is_empty()
            && ways_out(lap, part)
                .iter()
                .flat_map(|way| &way.outputs)
                .any(|value| is_small(value) || is_view_of_small(value))
    }

    fn adopt(&mut self, program: &mut Program, plan: Plan) {
        self.open.retain(|node| !plan.members.contains(node));
        self.open.extend(plan.members.iter().filter(|_| plan.task.has_logs));
        self.taken.extend(plan.members.iter().filter(|_| !plan.is_fed));
        self.has_tasks = true;
        self.function = plan.add_to(program);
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
