//! What a task adds to the program.

use frazil_ir::{BlockId, Function, FunctionId, HeapId, HeapKind, HeapType, Note, Op, Program, Task, TaskId};

use super::buffers::Buffer;
use super::footprint::reachable_heaps;
use super::lap::{Lap, Nodes, split_into_nodes};
use super::outline::{Outline, ways_out};
use super::part::{Part, can_be_moved};
use super::replay::Logs;
use super::schedule::Schedule;
use super::{feeds, notes, scout};
use crate::effects::Location;

pub struct Plan {
    pub members: Nodes,
    /// The loop is over an iterator that stays in CPython, which may prove to have no shadow.
    pub is_fed: bool,
    pub task: Task,
    /// The loop's, with the short cut.
    function: Function,
    added: [Function; 2],
    logs: Vec<HeapType>,
    shared: Vec<HeapId>,
    note: Note,
}

impl Plan {
    pub fn new(lap: &Lap, part: &Part) -> Option<Self> {
        let (program, ways, stores) = (lap.program, ways_out(lap, part), part.stores(lap));
        let stored_types = || stores.iter().map(|place| &program.places[place.index()].1);
        let output_types = || ways.iter().flat_map(|way| &way.outputs).map(|value| lap.function.ty(*value));
        let given_back = reachable_heaps(program, output_types().chain(stored_types()));
        let leaks_a_cell = part.cells.iter().any(|cell| given_back.contains(&cell.heap));
        if ways.is_empty()
            || leaks_a_cell
            || leaves_record_unfilled(lap, part)
            || !can_be_moved(lap, output_types().chain(stored_types()))
        {
            return None;
        }
        let has_logs = !part.late.nodes.is_empty();
        let logs = if has_logs { Some(Logs::new(lap, part, Schedule::of(lap, part, &ways)?)) } else { None };
        let is_echoed =
            |place: &_| logs.as_ref().is_some_and(|logs| logs.schedule.echoed_places.contains(place));
        let lists = logs
            .as_ref()
            .map_or_else(|| part.buffers.iter().map(Buffer::heap_type).collect(), Logs::heap_types);
        let logged = reachable_heaps(program, lists.iter().map(HeapType::contents));
        let (id, first) = (TaskId::new(program.tasks.list.len()), program.functions.len());
        let (scout, scout_args) = scout::scout_function(lap, part, id);
        let outline = Outline { lap, part, ways: &ways, logs: logs.as_ref(), id };
        let mut function = outline.with_short_cut(scout_args);
        let new_blocks = (lap.function.blocks.len()..function.blocks.len()).map(BlockId::new);
        split_into_nodes(&mut function, new_blocks);
        Some(Self {
            members: part.members.clone(),
            is_fed: feeds::item_types(lap).next().is_some(),
            task: Task {
                function: FunctionId::new(first),
                scout: FunctionId::new(first + 1),
                stores: stores.iter().copied().filter(|place| !is_echoed(place)).collect(),
                claims: part.claims.iter().map(|claim| claim.row.is_some()).collect(),
                has_logs: !lists.is_empty(),
                lends_logs: logs.as_ref().is_some_and(Logs::can_be_lent),
                reads_arrays: part.accesses(lap).any(|access| access.location == Location::Elements),
                counts_shared_objects: false,
                twins: if part.claims.is_empty() {
                    feeds::twins(lap, &(&given_back | &logged))
                } else {
                    Vec::new()
                },
                code: lap.guard.code,
                point: lap.guard.site.point,
            },
            function,
            added: [outline.task_function(), scout],
            logs: lists,
            // A store releases what the place held, which a worker has not made.
            shared: part
                .shared_heaps(lap)
                .into_iter()
                .chain(reachable_heaps(program, stored_types()))
                .collect(),
            note: notes::parallel(lap, part),
        })
    }

    /// Gives the loop's function.
    pub fn add_to(self, program: &mut Program) -> Function {
        program.functions.extend(self.added);
        program.heap.extend(self.logs);
        program.tasks.list.push(self.task);
        program.tasks.shared.extend(self.shared);
        program.notes.push(self.note);
        self.function
    }
}

/// Whether it ends between making a closure, a cell or the like and filling it. Only an instance says which of its
/// fields are set, so no other could be copied from the worker.
fn leaves_record_unfilled(lap: &Lap, part: &Part) -> bool {
    let later =
        lap.order.iter().filter(|node| !part.members.contains(node)).filter_map(|node| lap.inst(*node));
    later.filter(|inst| matches!(inst.op, Op::InitField(_))).any(|inst| {
        let is_instance = |heap| matches!(lap.program.heap(heap).kind, HeapKind::Instance(_));
        part.computes(lap, inst.args[0]) && !lap.function.ty(inst.args[0]).heaps().all(is_instance)
    })
}
