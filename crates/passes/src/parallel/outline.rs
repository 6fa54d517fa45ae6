//! Copies a part of a lap into a function, and gives the loop a short cut that takes that function's results.

use std::collections::BTreeSet;

use frazil_ir::{
    Atom, Block, BlockId, End, Function, HeapId, Inst, Op, PlaceId, State, StateId, Step, TaskId, Type, Value,
};

use rustc_hash::FxHashMap;

use super::cells::PrivateCell;
use super::emit::{branch, emit, redirect, tuple, value_of};
use super::footprint::Root;
use super::lap::{Lap, Nodes};
use super::part::Part;
use super::replay::Logs;
use crate::simplify::simplify;
use crate::variable::Variable;

/// An edge from the part to the rest of the lap.
pub struct WayOut {
    pub from: BlockId,
    pub to: BlockId,
    /// What the part defines that is needed from there on.
    pub outputs: Vec<Value>,
    /// What its passengers and its late nodes do.
    pub carried: Vec<Value>,
}

/// Edges that leave the loop are not among them: the loop runs the task of its last lap itself.
pub fn ways_out(lap: &Lap, part: &Part) -> Vec<WayOut> {
    let edges = part
        .order
        .iter()
        .flat_map(|from| lap.function.block(*from).end.successors().into_iter().map(|to| (*from, to)));
    let stays = |(_, to): &(BlockId, BlockId)| !part.members.contains(to) && lap.nodes.contains_key(to);
    let mut ways: Vec<WayOut> = edges
        .filter(stays)
        .map(|(from, to)| WayOut { from, to, outputs: Vec::new(), carried: Vec::new() })
        .collect();
    let uses: Vec<(BlockId, Value)> = uses_outside(lap.function, &part.members);
    let outputs: BTreeSet<Value> = uses
        .iter()
        .map(|(_, value)| *value)
        .filter(|value| part.members.contains(&lap.homes[value]))
        .collect();
    for output in outputs {
        let mut pending: Vec<BlockId> =
            uses.iter().filter(|(_, value)| *value == output).map(|(node, _)| *node).collect();
        let mut needing = Nodes::new();
        while let Some(node) = pending.pop() {
            if !part.members.contains(&node) && needing.insert(node) {
                pending.extend(&lap.predecessors[node.index()]);
            }
        }
        for way in ways.iter_mut().filter(|way| needing.contains(&way.to)) {
            if part.computes(lap, output) { &mut way.outputs } else { &mut way.carried }.push(output);
        }
    }
    for way in &mut ways {
        for cell in cells_set_before(lap, part, way.from) {
            way.outputs.extend(Some(cell.value).filter(|value| !way.outputs.contains(value)));
        }
    }
    ways
}

/// Those that the part itself sets on its way to this node.
fn cells_set_before<'p>(lap: &Lap, part: &'p Part, node: BlockId) -> Vec<&'p PrivateCell> {
    part.cells
        .iter()
        .filter(|cell| cell.is_computed && lap.leading_to([node]).contains(&cell.store))
        .collect()
}

pub fn uses_in(function: &Function, node: BlockId) -> impl Iterator<Item = Value> {
    let block = function.block(node);
    let operands = block.insts.iter().flat_map(|inst| &inst.args).chain(block.end.args()).copied();
    operands.chain(block.guards().flat_map(|guard| function.state(guard).uses()))
}

fn uses_outside(function: &Function, members: &Nodes) -> Vec<(BlockId, Value)> {
    let outside = function.reverse_postorder().into_iter().filter(|node| !members.contains(node));
    outside.flat_map(|node| uses_in(function, node).map(move |value| (node, value))).collect()
}

fn outputs_type(function: &Function, way: &WayOut) -> Atom {
    tuple(way.outputs.iter().map(|value| function.ty(*value).clone()))
}

/// A copy of the lap's function whose entry has only the constants, and whose exits save nothing.
pub fn bare_copy(lap: &Lap, suffix: &str) -> Function {
    let mut copy = lap.function.clone();
    copy.name = format!("{}.{suffix}", copy.name).into();
    copy.states = vec![State::default()];
    copy.blocks.iter_mut().flat_map(Block::guards_mut).for_each(|guard| guard.state = StateId(0));
    let mut constants = Vec::new();
    for node in lap.function.reverse_postorder() {
        if lap.inst(node).and_then(|inst| inst.dst).is_some_and(|dst| lap.is_constant(dst)) {
            constants.append(&mut copy.block_mut(node).insts);
        }
    }
    copy.blocks[0] = Block { insts: constants, ..Block::default() };
    copy
}

/// The arguments of a task, with those that are in places loaded at the end of this block.
pub fn gather_inputs(function: &mut Function, block: BlockId, lap: &Lap, part: &Part) -> Vec<Value> {
    part.arguments().map(|root| value_of(function, block, lap, root)).collect()
}

/// The types of a task's logs or buffers are to follow the program's.
pub fn list_heap(lap: &Lap, index: usize) -> HeapId {
    HeapId::new(lap.program.heap.len() + index)
}

pub struct Outline<'o> {
    pub lap: &'o Lap<'o>,
    pub part: &'o Part,
    pub ways: &'o [WayOut],
    pub logs: Option<&'o Logs<'o>>,
    pub id: TaskId,
}

impl Outline<'_> {
    /// What each field of the results holds if it is present: one for each way, and then one for any logs
    /// or buffers.
    fn result_fields(&self) -> Vec<Atom> {
        let ways = self.ways.iter().map(|way| outputs_type(self.lap.function, way));
        let lists = self.logs.map_or(self.part.buffers.len(), |logs| logs.schedule.updates.len());
        let list = |index| Atom::Heap(list_heap(self.lap, index)).into();
        ways.chain((lists > 0).then(|| tuple((0..lists).map(list)))).collect()
    }

    fn results_type(&self) -> Type {
        tuple(self.result_fields().into_iter().map(|field| [Atom::Absent, field].into_iter().collect()))
            .into()
    }

    pub fn task_function(&self) -> Function {
        let Self { lap, part, ways, .. } = *self;
        let (mut task, entry) = (bare_copy(lap, "task"), BlockId(0));
        task.result = self.results_type();
        task.block_mut(entry).params.clone_from(&part.inputs);
        task.block_mut(entry).end = End::Jump(part.entry(), Vec::new());
        let others = part.arguments().skip(part.inputs.len()).map(|root| task.add_value(lap.root_type(root)));
        let others: Vec<Value> = others.collect();
        task.block_mut(entry).params.extend(&others);
        let mut others = others.into_iter();
        for (place, value) in part.input_places.iter().zip(&mut others) {
            task.block_mut(entry).insts.push(Inst::new(None, Op::StorePlace(*place), vec![value]));
        }
        for cell in &part.cells {
            let value = if cell.is_computed { cell.value } else { others.next().expect("it is an argument") };
            cell.replace_in(&mut task, value);
        }
        let buffers = part.buffers.iter().zip(others).enumerate();
        let blanks = buffers
            .map(|(index, (buffer, holder))| {
                buffer.replace_in(&mut task, lap, &part.members, holder, list_heap(lap, index))
            })
            .collect();
        part.passengers.iter().for_each(|node| task.block_mut(*node).insts.clear());
        let lists = self.logs.map_or(blanks, |logs| logs.write_in(&mut task));
        for from in part.order.iter().copied().filter(|node| !part.late.nodes.contains(node)) {
            for to in
                lap.function.block(from).end.successors().into_iter().filter(|to| !part.members.contains(to))
            {
                let ending = redirect(&mut task, from, to);
                task.block_mut(ending).end =
                    match ways.iter().position(|way| (way.from, way.to) == (from, to)) {
                        Some(taken) => End::Return(self.pack_results(&mut task, ending, taken, &lists)),
                        None => End::Exit(lap.bare_guard()),
                    };
            }
        }
        simplify(&mut task);
        task
    }

    fn pack_results(&self, task: &mut Function, block: BlockId, taken: usize, lists: &Vec<Value>) -> Value {
        let ty = self.results_type();
        let field = |(index, present): (usize, Atom)| {
            let values =
                self.ways.get(index).map_or(Some(lists), |way| (index == taken).then_some(&way.outputs));
            let contents = match values {
                Some(values) => emit(task, block, Op::Pack, values.clone(), present.into()),
                None => emit(task, block, Op::Unit, Vec::new(), Atom::Absent.into()),
            };
            emit(task, block, Op::Widen, vec![contents], ty.fields()[index].clone())
        };
        let fields = self.result_fields().into_iter().enumerate().map(field).collect();
        emit(task, block, Op::Pack, fields, ty)
    }

    fn step(&self, step: Step) -> Op {
        Op::Task(self.id, step)
    }

    /// The lap's function with the steps of a task added.
    pub fn with_short_cut(&self, scout_args: Vec<Value>) -> Function {
        let Self { lap, part, ways, .. } = *self;
        let mut function = lap.function.clone();
        let start = redirect(&mut function, lap.header(), lap.successors(lap.header())[0]);
        let is_running = emit(&mut function, start, self.step(Step::BeginLap), scout_args, Atom::Bool.into());
        for &from in &lap.order {
            for to in
                lap.function.block(from).end.successors().into_iter().filter(|to| !lap.nodes.contains_key(to))
            {
                let leaving = redirect(&mut function, from, to);
                function.block_mut(leaving).insts.push(Inst::new(
                    None,
                    self.step(Step::LeaveLoop),
                    Vec::new(),
                ));
            }
        }

        let fork = function.add_block();
        for source in &function.predecessors()[part.entry().index()] {
            function
                .block_mut(*source)
                .end
                .for_each_target(|target| *target = if *target == part.entry() { fork } else { *target });
        }
        let (mut testing, resting) = branch(&mut function, fork, is_running);
        function.block_mut(resting).end = End::Jump(part.entry(), Vec::new());
        let repeats = repeat_passengers(&mut function, &mut testing, lap, part);
        let inputs = gather_inputs(&mut function, testing, lap, part);
        let results = emit(&mut function, testing, self.step(Step::Collect), inputs, self.results_type());
        let arrivals: Vec<BlockId> = ways.iter().map(|_| function.add_block()).collect();
        let mut copies = Vec::new();
        for (index, (way, &arrival)) in ways.iter().zip(&arrivals).enumerate() {
            let carried = way.carried.iter().map(|value| function.add_value(lap.function.ty(*value).clone()));
            let params: Vec<Value> = carried.collect();
            function.block_mut(arrival).params.clone_from(&params);
            let outputs = self.unpack(&mut function, arrival, results, index);
            for cell in cells_set_before(lap, part, way.from) {
                let position = way.outputs.iter().position(|it| *it == cell.value).expect("it is an output");
                function.block_mut(arrival).insts.push(cell.store_of(outputs[position]));
            }
            let values = way.carried.iter().chain(&way.outputs).zip(params.into_iter().chain(outputs));
            copies.extend(values.map(|(value, copy)| (*value, arrival, copy)));
            redirect(&mut function, way.from, way.to);
            function.block_mut(arrival).end = End::Jump(way.to, Vec::new());
        }
        if let Some(logs) = self.logs {
            testing = self.replay(&mut function, testing, logs, results, &arrivals);
        } else {
            for (index, way) in ways.iter().enumerate() {
                let is_taken = self.is_present(&mut function, testing, results, index);
                let taken;
                (taken, testing) = branch(&mut function, testing, is_taken);
                let taken = self.copy_buffers_back(&mut function, taken, results);
                function.block_mut(taken).end =
                    End::Jump(arrivals[index], way.carried.iter().map(|value| repeats[value]).collect());
            }
        }
        function.block_mut(testing).end = End::Jump(part.entry(), Vec::new());
        merge_outputs(&mut function, part, &copies);
        function
    }

    /// Gives the block that comes after that.
    fn copy_buffers_back(&self, function: &mut Function, block: BlockId, results: Value) -> BlockId {
        if self.part.buffers.is_empty() {
            return block;
        }
        let buffers = self.part.buffers.iter().zip(self.unpack(function, block, results, self.ways.len()));
        let done =
            buffers.fold(block, |block, (buffer, list)| buffer.copy_back(function, self.lap, block, list));
        function.block_mut(done).insts.push(Inst::new(None, self.step(Step::EndReplay), Vec::new()));
        done
    }

    /// Gives the block to which the loop comes if there are no results.
    fn replay(
        &self,
        function: &mut Function,
        block: BlockId,
        logs: &Logs,
        results: Value,
        arrivals: &[BlockId],
    ) -> BlockId {
        let has_results = self.is_present(function, block, results, self.ways.len());
        let (start, missing) = branch(function, block, has_results);
        let lists = self.unpack(function, start, results, self.ways.len());
        // Collecting has given these their last values, and the replay takes them back to earlier ones.
        let restore = |place: &PlaceId| {
            let last = emit(
                function,
                start,
                Op::LoadPlace(*place),
                Vec::new(),
                self.lap.root_type(Root::Place(*place)),
            );
            Inst::new(None, Op::StorePlace(*place), vec![last])
        };
        let mut endings: Vec<Inst> = logs.schedule.logged_places.iter().map(restore).collect();
        endings.push(Inst::new(None, self.step(Step::EndReplay), Vec::new()));
        let flagged = |(index, &arrival): (usize, &BlockId)| {
            function.block_mut(arrival).insts.extend(endings.iter().cloned());
            (self.is_present(function, start, results, index), arrival)
        };
        let arrivals: Vec<(Value, BlockId)> = arrivals.iter().enumerate().map(flagged).collect();
        logs.replay(function, start, &lists, self.ways, &arrivals);
        missing
    }

    fn field(&self, function: &mut Function, block: BlockId, results: Value, index: usize) -> Value {
        emit(function, block, Op::Extract(index), vec![results], self.results_type().fields()[index].clone())
    }

    fn is_present(&self, function: &mut Function, block: BlockId, results: Value, index: usize) -> Value {
        let field = self.field(function, block, results, index);
        emit(
            function,
            block,
            Op::Is(self.result_fields().swap_remove(index).into()),
            vec![field],
            Atom::Bool.into(),
        )
    }

    /// The values in a field of the results that is known to be present.
    fn unpack(&self, function: &mut Function, block: BlockId, results: Value, index: usize) -> Vec<Value> {
        let (field, ty) = (
            self.field(function, block, results, index),
            Type::from(self.result_fields().swap_remove(index)),
        );
        let all = emit(function, block, Op::Narrow, vec![field], ty.clone());
        let value = |(position, ty): (usize, &Type)| {
            emit(function, block, Op::Extract(position), vec![all], ty.clone())
        };
        ty.fields().iter().enumerate().map(value).collect()
    }
}

/// Gives the copy of each value. Where a check fails, the loop runs the part itself, and so exits in the right place.
fn repeat_passengers(
    function: &mut Function,
    block: &mut BlockId,
    lap: &Lap,
    part: &Part,
) -> FxHashMap<Value, Value> {
    let mut copies = FxHashMap::default();
    for inst in part.repeated(lap).into_iter().flatten().filter_map(|node| lap.inst(node)) {
        let dst = inst.dst.expect("it is a load or a conversion");
        let args: Vec<Value> = inst.args.iter().map(|arg| *copies.get(arg).unwrap_or(arg)).collect();
        let test = match &inst.op {
            Op::Narrow => Some(Op::Is(function.ty(dst).clone())),
            Op::LoadField(name) if inst.guard.is_some() => Some(Op::HasField(name.clone())),
            _ => None,
        };
        if let Some(test) = test {
            let passes = emit(function, *block, test, args.clone(), Atom::Bool.into());
            let failed;
            (*block, failed) = branch(function, *block, passes);
            function.block_mut(failed).end = End::Jump(part.entry(), Vec::new());
        }
        copies.insert(dst, emit(function, *block, inst.op.clone(), args, lap.function.ty(dst).clone()));
    }
    copies
}

/// Makes each use of an output take whichever of its definitions reaches it. An arrival is an output, a block of
/// the short cut, and what that has in its place.
fn merge_outputs(function: &mut Function, part: &Part, arrivals: &[(Value, BlockId, Value)]) {
    let (predecessors, uses) = (function.predecessors(), uses_outside(function, &part.members));
    for output in arrivals.iter().map(|(output, ..)| *output).collect::<BTreeSet<Value>>() {
        let mut variable = Variable::new(function.ty(output).clone());
        variable.at_end.extend(part.order.iter().map(|node| (*node, output)));
        variable.at_end.extend(
            arrivals.iter().filter(|(other, ..)| *other == output).map(|(_, block, value)| (*block, *value)),
        );
        for node in
            uses.iter().filter(|(_, value)| *value == output).map(|(node, _)| *node).collect::<Nodes>()
        {
            let merged = variable.on_entry(function, &predecessors, node);
            replace_in(function, node, output, merged);
        }
    }
}

fn replace_in(function: &mut Function, node: BlockId, old: Value, new: Value) {
    let replace = |value: &mut Value| *value = if *value == old { new } else { *value };
    let mut block = std::mem::take(function.block_mut(node));
    block.insts.iter_mut().flat_map(|inst| &mut inst.args).chain(block.end.args_mut()).for_each(replace);
    for guard in block.guards_mut() {
        let mut state = function.state(guard).clone();
        state.for_each_value(replace);
        guard.state = function.add_state(state);
    }
    *function.block_mut(node) = block;
}
