//! Has a task log its updates, and the loop run them from those logs.

use frazil_ir::{
    Atom, Block, BlockId, CONTENTS, End, Function, HeapKind, HeapType, Inst, Op, Type, Value, primitives as p,
};
use rustc_hash::FxHashMap;

use super::emit::{branch, compute, emit, emit_checked, int, tuple};
use super::footprint::{Origin, Root};
use super::lap::Lap;
use super::outline::{WayOut, list_heap};
use super::part::Part;
use super::schedule::{Schedule, Source, Target, Transition, Update, recomputed};

/// A list of records for each update. A record has its number if it needs one, then the places, then the values.
pub struct Logs<'l> {
    lap: &'l Lap<'l>,
    part: &'l Part,
    pub schedule: Schedule,
    is_numbered: bool,
}

/// What the replay has in place of the part's values.
type Copies = FxHashMap<Value, Value>;

impl<'l> Logs<'l> {
    pub fn new(lap: &'l Lap<'l>, part: &'l Part, schedule: Schedule) -> Self {
        let is_numbered =
            schedule.is_ambiguous() || schedule.updates.iter().any(|update| update.recorded.is_empty());
        Self { lap, part, schedule, is_numbered }
    }

    fn record_type(&self, update: &Update) -> Type {
        let number = self.is_numbered.then(|| frazil_ir::Yields::Int.ty());
        let places =
            self.schedule.logged_places.iter().map(|place| self.lap.program.places[place.index()].1.clone());
        let values = update.recorded.iter().map(|value| self.lap.function.ty(*value).clone());
        tuple(number.into_iter().chain(places).chain(values)).into()
    }

    pub fn heap_types(&self) -> Vec<HeapType> {
        let of_one = |update| {
            let mut list = HeapType::new(HeapKind::List(None));
            list.fields[CONTENTS].ty = self.record_type(update);
            list
        };
        self.schedule.updates.iter().map(of_one).collect()
    }

    /// Whether the records point only at objects that the task's inputs keep alive, for as long as the replay lasts. A
    /// call out might close the window, which holds those inputs.
    pub fn can_be_lent(&self) -> bool {
        let Self { lap, part, schedule, .. } = self;
        let is_older = |origin: &Origin| match origin.root {
            Root::Made => false,
            Root::Given(_) => true,
            Root::Place(place) => !lap.is_written(place),
        };
        let needs_no_count = |value: &Value| {
            let ty = lap.function.ty(*value);
            let origins = || lap.origins_of(Origin::of(Root::Given(*value)));
            !ty.is_counted() || (!ty.holds_python_reference() && origins().iter().all(is_older))
        };
        // The task has set each logged place by the time of each record.
        let is_logged = |store: &&Inst| matches!(store.op, Op::StorePlace(place) if schedule.logged_places.contains(&place));
        let stored = part
            .order
            .iter()
            .filter_map(|node| lap.inst(*node))
            .filter(is_logged)
            .map(|store| &store.args[0]);
        schedule.updates.iter().flat_map(|update| &update.recorded).chain(stored).all(needs_no_count)
            && part.late.nodes.iter().all(|node| !lap.nodes[node].calls_out)
    }

    /// Takes the late nodes out of a task, and gives its lists.
    pub fn write_in(&self, task: &mut Function) -> Vec<Value> {
        let (lap, late, entry) = (self.lap, &self.part.late, BlockId(0));
        late.nodes.iter().for_each(|node| task.block_mut(*node).insts.clear());
        for (node, choice) in &late.choices {
            task.block_mut(*node).end =
                End::Jump(choice.join, choice.passed(lap).next().unwrap_or_default().to_vec());
        }
        let new_list = |index| {
            let (room, ty) = (int(task, entry, 0), Atom::Heap(list_heap(lap, index)).into());
            emit_checked(task, entry, lap, Op::Primitive(&p::LIST_NEW), vec![room], ty)
        };
        let lists: Vec<Value> = (0..self.schedule.updates.len()).map(new_list).collect();
        for (update, &list) in self.schedule.updates.iter().zip(&lists) {
            let (first, last, mut fields) = (update.nodes[0], update.last, Vec::new());
            let own = std::mem::take(&mut task.block_mut(first).insts);
            if self.is_numbered {
                let lengths: Vec<Value> =
                    lists.iter().map(|list| compute(task, first, &p::LIST_LENGTH, &[*list])).collect();
                fields.push(sum(task, first, &lengths));
            }
            for place in &self.schedule.logged_places {
                fields.push(emit(
                    task,
                    first,
                    Op::LoadPlace(*place),
                    Vec::new(),
                    lap.program.places[place.index()].1.clone(),
                ));
            }
            task.block_mut(first).insts.extend(own);
            fields.extend(&update.recorded);
            let record = emit(task, last, Op::Pack, fields, self.record_type(update));
            emit_checked(task, last, lap, Op::Primitive(&p::LIST_RESERVE_ONE), vec![list], Atom::None.into());
            emit(task, last, Op::Primitive(&p::LIST_PUSH), vec![list, record], Atom::None.into());
        }
        lists
    }

    /// Runs the updates from the end of `start`, then jumps to the arrival of the way that the task took, with what
    /// that way carries. Each arrival has the flag that says whether it is the one.
    pub fn replay(
        &self,
        function: &mut Function,
        start: BlockId,
        lists: &[Value],
        ways: &[WayOut],
        arrivals: &[(Value, BlockId)],
    ) {
        let entries: Vec<BlockId> = self.schedule.updates.iter().map(|_| function.add_block()).collect();
        let lengths = lists.iter().map(|list| compute(function, start, &p::LIST_LENGTH, &[*list])).collect();
        let cursors = vec![int(function, start, 0); lists.len()];
        let mut replay = Replay { logs: self, function, lists, lengths, ways, arrivals, entries };
        replay.dispatch(start, &self.schedule.first, &Copies::default(), &Copies::default(), &cursors);
        (0..lists.len()).for_each(|index| replay.write_update(index));
    }
}

fn sum(function: &mut Function, block: BlockId, terms: &[Value]) -> Value {
    let add = |total, term| compute(function, block, &p::WRAPPING_ADD, &[total, term]);
    terms.iter().copied().reduce(add).expect("there is an update")
}

struct Replay<'r> {
    logs: &'r Logs<'r>,
    function: &'r mut Function,
    lists: &'r [Value],
    lengths: Vec<Value>,
    ways: &'r [WayOut],
    arrivals: &'r [(Value, BlockId)],
    /// By update. Each takes its needs, and then a cursor for each list.
    entries: Vec<BlockId>,
}

impl Replay<'_> {
    fn add_param(&mut self, block: BlockId, like: Value) -> Value {
        let param = self.function.add_value(self.function.ty(like).clone());
        self.function.block_mut(block).params.push(param);
        param
    }

    fn field(&mut self, block: BlockId, record: Value, index: usize) -> Value {
        let ty = self.function.ty(record).fields()[index].clone();
        emit(self.function, block, Op::Extract(index), vec![record], ty)
    }

    fn record(&mut self, block: BlockId, index: usize, cursor: Value) -> Value {
        let ty = self.logs.record_type(&self.logs.schedule.updates[index]);
        emit(self.function, block, Op::Primitive(&p::LIST_GET), vec![self.lists[index], cursor], ty)
    }

    /// The replay's form of a value, computed at the end of the block if need be.
    fn copy(&mut self, block: BlockId, copies: &Copies, value: Value) -> Value {
        let (lap, part) = (self.logs.lap, self.logs.part);
        if let Some(copy) = copies.get(&value) {
            return *copy;
        }
        if !part.members.contains(&lap.homes[&value]) {
            return value;
        }
        let inst = recomputed(lap, part, value).expect("the record has all else");
        let args = inst.args.iter().map(|arg| self.copy(block, copies, *arg)).collect();
        emit(self.function, block, inst.op.clone(), args, lap.function.ty(value).clone())
    }

    fn write_update(&mut self, index: usize) {
        let Logs { lap, part, schedule, is_numbered } = self.logs;
        let (update, entry) = (&schedule.updates[index], self.entries[index]);
        let mut copies: Copies =
            update.needs.iter().map(|need| (*need, self.add_param(entry, *need))).collect();
        let mut cursors: Vec<Value> =
            self.lengths.clone().into_iter().map(|like| self.add_param(entry, like)).collect();
        let (record, mut fields) = (self.record(entry, index, cursors[index]), usize::from(*is_numbered)..);
        for (place, field) in schedule.logged_places.iter().zip(&mut fields) {
            let value = self.field(entry, record, field);
            self.function.block_mut(entry).insts.push(Inst::new(None, Op::StorePlace(*place), vec![value]));
        }
        let first_value = usize::from(*is_numbered) + schedule.logged_places.len();
        for (value, field) in update.recorded.iter().zip(first_value..) {
            copies.insert(*value, self.field(entry, record, field));
        }
        let one = int(self.function, entry, 1);
        cursors[index] = compute(self.function, entry, &p::WRAPPING_ADD, &[cursors[index], one]);

        let mut blocks: FxHashMap<BlockId, BlockId> =
            update.nodes.iter().map(|node| (*node, self.function.add_block())).collect();
        self.function.block_mut(entry).end = End::Jump(blocks[&update.nodes[0]], Vec::new());
        let after = self.function.add_block();
        blocks.insert(update.exit, after);
        let late_params =
            lap.function.block(update.exit).params.iter().filter(|param| part.late.values.contains(param));
        let passed: Copies = late_params.map(|param| (*param, self.add_param(after, *param))).collect();
        update.nodes.iter().for_each(|node| self.copy_node(*node, update, &blocks, &mut copies));
        self.dispatch(after, &update.next, &copies, &passed, &cursors);
    }

    fn copy_node(
        &mut self,
        node: BlockId,
        update: &Update,
        blocks: &FxHashMap<BlockId, BlockId>,
        copies: &mut Copies,
    ) {
        let (lap, part, block) = (self.logs.lap, self.logs.part, blocks[&node]);
        let mut copy: Block = lap.function.block(node).clone();
        for param in std::mem::take(&mut copy.params) {
            copies.insert(param, self.add_param(block, param));
        }
        copy.insts.retain(|inst| Update::runs(part, node, inst));
        if let End::Jump(target, args) = &mut copy.end
            && *target == update.exit
        {
            let mut params = lap.function.block(*target).params.iter();
            args.retain(|_| params.next().is_some_and(|param| part.late.values.contains(param)));
        }
        copy.end.for_each_target(|target| *target = blocks[target]);
        for operand in copy.insts.iter_mut().flat_map(|inst| &mut inst.args).chain(copy.end.args_mut()) {
            *operand = self.copy(block, copies, *operand);
        }
        for guard in copy.guards_mut() {
            let mut state = lap.function.state(guard).clone();
            let saved: Copies =
                state.uses().into_iter().map(|value| (value, self.copy(block, copies, value))).collect();
            state.for_each_value(|value| *value = *saved.get(value).unwrap_or(value));
            guard.state = self.function.add_state(state);
        }
        for dst in copy.insts.iter_mut().filter_map(|inst| inst.dst.as_mut()) {
            let new = self.function.add_value(lap.function.ty(*dst).clone());
            copies.insert(std::mem::replace(dst, new), new);
        }
        self.function.block_mut(block).insts.extend(copy.insts);
        self.function.block_mut(block).end = copy.end;
    }

    /// Goes on to the update whose record is next, or else to the way that the task took.
    fn dispatch(
        &mut self,
        mut block: BlockId,
        next: &[Transition],
        copies: &Copies,
        passed: &Copies,
        cursors: &[Value],
    ) {
        for (position, transition) in next.iter().enumerate() {
            let (mut taken, other) = (block, self.function.add_block());
            let require = |replay: &mut Self, taken: BlockId, condition: Value| {
                let (yes, no) = branch(replay.function, taken, condition);
                replay.function.block_mut(no).end = End::Jump(other, Vec::new());
                yes
            };
            let is_last = position + 1 == next.len();
            let (target, extra) = match transition.to {
                Target::Update(index) => {
                    if !is_last {
                        let has_more =
                            compute(self.function, taken, &p::LT, &[cursors[index], self.lengths[index]]);
                        taken = require(self, taken, has_more);
                    }
                    if !is_last && self.logs.is_numbered {
                        let record = self.record(taken, index, cursors[index]);
                        let numbers = [self.field(taken, record, 0), sum(self.function, taken, cursors)];
                        let is_next = compute(self.function, taken, &p::EQ, &numbers);
                        taken = require(self, taken, is_next);
                    }
                    (self.entries[index], cursors)
                }
                Target::Way(index) => {
                    if !is_last {
                        taken = require(self, taken, self.arrivals[index].0);
                    }
                    (self.arrivals[index].1, &[][..])
                }
            };
            let needs = self.logs.schedule.needs(transition.to, self.ways);
            let argument = |need| match transition.source(need) {
                Source::Value(value) => self.copy(taken, copies, value),
                Source::Passed(param) => passed[&param],
                Source::Unknown => unreachable!("the schedule has ruled that out"),
            };
            let args = needs.into_iter().map(argument).chain(extra.iter().copied()).collect();
            self.function.block_mut(taken).end = End::Jump(target, args);
            block = other;
        }
    }
}
