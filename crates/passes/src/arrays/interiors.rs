//! Gives the middle laps of a loop over arrays a copy that knows nothing of the edges.
//!
//! `max(j - 1, 0)`, `(j + 1) % n`, `if j > 0:` and `a[j - 1]` are special only in the first laps or the last. Without
//! them the indexes change steadily, and the copy can be vectorized.

use std::collections::BTreeMap;

use frazil_flow::Const;
use frazil_ir::{BlockId, End, Function, INT, Inst, Op, Primitive, Program, Value, primitives as p};
use rustc_hash::{FxHashMap, FxHashSet};

use super::copies::{copy_loop, is_cheap_to_copy};
use super::is;
use crate::emit::{branch, compute, int, redirect};
use crate::polls::natural_loops;
use crate::simplify::{replace_results, simplify};

const FEWEST_LAPS: i64 = 12;
const MOST_INSTRUCTIONS: usize = 400;
/// A literal this near to zero, or to a literal limit, marks an edge.
const WIDEST_EDGE: i64 = 8;
/// With these limits no sum below can overflow, if its terms pass `IS_MODEST`.
const DEEPEST_SUM: u32 = 2;
const LARGEST_LITERAL: i64 = 1 << 40;

pub fn run(program: &mut Program) {
    for function in super::with_numpy(program) {
        let (original, loops) = (function.clone(), natural_loops(function));
        let is_innermost = |body: &[bool]| loops.iter().filter(|(other, _)| body[other.index()]).count() == 1;
        let innermost = loops.iter().filter(|(_, body)| is_innermost(body));
        let counted = innermost.filter_map(|(header, body)| Counted::at(&original, *header, body));
        let interiors: Vec<_> = counted.filter_map(|counted| Some((counted.interior()?, counted))).collect();
        let mut replacements = FxHashMap::default();
        for (interior, counted) in &interiors {
            counted.add_copy(function, interior, &mut replacements);
        }
        if !interiors.is_empty() {
            replace_results(function, &replacements);
            simplify(function);
        }
    }
}

/// A literal plus multiples of the counter and of values from before the loop.
#[derive(Clone, Default)]
struct Sum {
    literal: i64,
    terms: BTreeMap<Value, i64>,
}

impl Sum {
    fn of_literal(literal: i64) -> Self {
        Self { literal, ..Self::default() }
    }

    fn is_near_zero(&self) -> bool {
        self.terms.is_empty() && self.literal.abs() <= WIDEST_EDGE
    }

    /// Computes it at the end of a block.
    fn emit(&self, function: &mut Function, block: BlockId) -> Value {
        let literal = int(function, block, self.literal);
        self.terms.iter().fold(literal, |total, (term, factor)| {
            let factor = int(function, block, *factor);
            let product = compute(function, block, &p::WRAPPING_MUL, &[*term, factor]);
            compute(function, block, &p::WRAPPING_ADD, &[total, product])
        })
    }

    fn plus(mut self, other: &Self, sign: i64) -> Self {
        self.literal += sign * other.literal;
        other.terms.iter().for_each(|(term, factor)| *self.terms.entry(*term).or_default() += sign * factor);
        self.terms.retain(|_, factor| *factor != 0);
        self
    }
}

/// What an instruction gives in the middle laps.
enum Outcome {
    Truth(bool),
    FirstOperand,
    Difference,
}

/// The laps from the latest of `starts` up to the earliest of `ends`.
#[derive(Default)]
struct Interior {
    starts: Vec<Sum>,
    ends: Vec<Sum>,
    /// Each must be above zero. They keep the loops around this one off their own edges.
    margins: Vec<Sum>,
    outcomes: FxHashMap<Value, Outcome>,
    /// The values that must pass `IS_MODEST`.
    terms: Vec<Value>,
}

/// A loop over `range(start, limit)` that ends only at its header.
struct Counted<'f> {
    function: &'f Function,
    definitions: Vec<Option<&'f Inst>>,
    entry: BlockId,
    /// The header first.
    blocks: Vec<BlockId>,
    inside: FxHashSet<Value>,
    /// The header's test, whose operands are the counter, the limit and the step.
    test: &'f Inst,
    start: Value,
}

impl<'f> Counted<'f> {
    fn at(function: &'f Function, header: BlockId, body: &[bool]) -> Option<Self> {
        let (definitions, head) = (function.definitions(), function.block(header));
        let End::Branch(condition, first, _) = head.end else { return None };
        let test = definitions[condition.index()].filter(|test| is(test, &[&p::RANGE_CONTINUES]))?;
        let position = head.params.iter().position(|param| *param == test.args[0])?;
        let given_by = |source: BlockId| function.block(source).end.args()[position];
        let (latches, entries): (Vec<BlockId>, Vec<BlockId>) =
            function.predecessors()[header.index()].iter().partition(|source| body[source.index()]);
        let &[entry] = &entries[..] else { return None };
        let advances = |latch: &BlockId| {
            definitions[given_by(*latch).index()].is_some_and(|sum| {
                is(sum, &[&p::INT_ADD, &p::WRAPPING_ADD]) && sum.args == [test.args[0], test.args[2]]
            })
        };
        let mut blocks = function.reverse_postorder();
        blocks.retain(|id| body[id.index()]);
        let stays_inside =
            |id: &BlockId| function.block(*id).end.successors().iter().all(|it| body[it.index()]);
        let insts = || blocks.iter().flat_map(|id| &function.block(*id).insts);
        let params = blocks.iter().flat_map(|id| &function.block(*id).params).copied();
        let inside: FxHashSet<Value> = insts().filter_map(|inst| inst.dst).chain(params).collect();
        let is_suitable = body[first.index()]
            && definitions[test.args[2].index()].is_some_and(|step| step.op == Op::Const(Const::Int(1)))
            && !inside.contains(&test.args[1])
            && head.insts.iter().all(|inst| inst.dst == test.dst || matches!(inst.op, Op::Poll { .. }))
            && latches.iter().all(advances)
            && blocks[1..].iter().all(stays_inside)
            && insts().any(|inst| is(inst, &[&p::ARRAY_LOAD]))
            && insts().all(is_cheap_to_copy)
            && insts().count() <= MOST_INSTRUCTIONS;
        is_suitable.then(|| Self {
            function,
            definitions,
            entry,
            blocks,
            inside,
            test,
            start: given_by(entry),
        })
    }

    fn sum(&self, value: Value, depth: u32) -> Option<Sum> {
        match self.definitions[value.index()] {
            _ if !self.function.ty(value).is(&INT) => None,
            Some(&Inst { op: Op::Const(Const::Int(literal)), .. }) => {
                (-LARGEST_LITERAL..LARGEST_LITERAL).contains(&literal).then(|| Sum::of_literal(literal))
            }
            Some(inst) if is(inst, &[&p::RANGE_BOUND]) => self.sum(inst.args[0], depth),
            Some(inst)
                if depth > 0 && is(inst, &[&p::INT_ADD, &p::WRAPPING_ADD, &p::INT_SUB, &p::WRAPPING_SUB]) =>
            {
                let sign = if is(inst, &[&p::INT_ADD, &p::WRAPPING_ADD]) { 1 } else { -1 };
                Some(self.sum(inst.args[0], depth - 1)?.plus(&self.sum(inst.args[1], depth - 1)?, sign))
            }
            _ => (value == self.test.args[0] || !self.inside.contains(&value))
                .then(|| Sum { literal: 0, terms: [(value, 1)].into() }),
        }
    }

    /// What the value has beyond the counter, if it has the counter just once.
    fn offset(&self, value: Value) -> Option<Sum> {
        let mut sum = self.sum(value, DEEPEST_SUM)?;
        (sum.terms.remove(&self.test.args[0])? == 1).then_some(sum)
    }

    fn invariant(&self, value: Value) -> Option<Sum> {
        self.sum(value, DEEPEST_SUM).filter(|sum| !sum.terms.contains_key(&self.test.args[0]))
    }

    /// Gives nothing unless the loop has edges.
    fn interior(&self) -> Option<Interior> {
        let (start, limit) = (self.invariant(self.start)?, self.invariant(self.test.args[1])?);
        let laps = limit.clone().plus(&start, -1);
        if laps.terms.is_empty() && laps.literal < 2 * FEWEST_LAPS {
            return None;
        }
        let mut interior = Interior::default();
        for inst in self.blocks[1..].iter().flat_map(|id| &self.function.block(*id).insts) {
            let outcome = match inst.op {
                Op::Primitive(primitive) if *primitive == p::INT_MODULO => {
                    self.in_one_period(inst, &mut interior)
                }
                Op::Primitive(primitive) if *primitive == p::INDEX => {
                    self.counted_from_front(inst, &start, &mut interior)
                }
                Op::Primitive(primitive) => self.clear_of_edge(primitive, inst, &limit, &mut interior),
                _ => None,
            };
            if let Some((dst, outcome)) = inst.dst.zip(outcome) {
                interior.outcomes.insert(dst, outcome);
                let sums = inst.args.iter().filter_map(|arg| self.sum(*arg, DEEPEST_SUM));
                interior.terms.extend(sums.flat_map(|sum| sum.terms.into_keys()));
            }
        }
        interior.terms.retain(|term| *term != self.test.args[0]);
        interior.terms.extend([self.start, self.test.args[1]]);
        interior.terms.sort();
        interior.terms.dedup();
        (!interior.starts.is_empty() || !interior.ends.is_empty()).then_some(interior)
    }

    /// For `(j + 1) % n` and `(j - 1 + n) % n`.
    fn in_one_period(&self, inst: &Inst, interior: &mut Interior) -> Option<Outcome> {
        let (mut offset, period) = (self.offset(inst.args[0])?, self.invariant(inst.args[1])?);
        if period.terms.is_empty() && period.literal < 2 * FEWEST_LAPS {
            return None;
        }
        let has_period = match period.terms.keys().next() {
            Some(term) => offset.terms.contains_key(term),
            None => offset.literal > period.literal / 2,
        };
        if has_period {
            offset = offset.plus(&period, -1);
        }
        interior.starts.push(Sum::default().plus(&offset, -1));
        interior.ends.push(period.plus(&offset, -1));
        Some(if has_period { Outcome::Difference } else { Outcome::FirstOperand })
    }

    /// For `a[j - 1]`, which counts from the end in the first lap. Its check stays.
    fn counted_from_front(&self, inst: &Inst, start: &Sum, interior: &mut Interior) -> Option<Outcome> {
        let offset = self.offset(inst.args[0]).filter(|offset| offset.terms.is_empty())?;
        if start.terms.is_empty() && (-WIDEST_EDGE..0).contains(&(start.literal + offset.literal)) {
            interior.starts.push(Sum::of_literal(-offset.literal));
        }
        None
    }

    /// For a comparison with zero or with the limit, or with something near either.
    fn clear_of_edge(
        &self,
        primitive: &Primitive,
        inst: &Inst,
        limit: &Sum,
        interior: &mut Interior,
    ) -> Option<Outcome> {
        // The answers if the first operand is the less, and if it is the greater.
        let answers = match primitive.name {
            "LT" | "LE" => [true, false],
            "GT" | "GE" => [false, true],
            "EQ" => [false, false],
            "NE" => [true, true],
            _ => return None,
        };
        let is_past_edge = |moving: usize, interior: &mut Interior| {
            let (value, edge) = (inst.args[moving], self.invariant(inst.args[1 - moving])?);
            let is_at_limit = |limit: &Sum| edge.clone().plus(limit, -1).is_near_zero();
            if let Some(offset) = self.offset(value) {
                let meeting = edge.clone().plus(&offset, -1);
                match edge.is_near_zero() {
                    true => interior.starts.push(meeting.plus(&Sum::of_literal(1), 1)),
                    false => interior.ends.push(Some(meeting).filter(|_| is_at_limit(limit))?),
                }
            } else {
                let value = self.invariant(value)?;
                let limits = self.limits_of_counters_in(&value);
                match edge.is_near_zero() && !limits.is_empty() {
                    true => interior.margins.push(value.plus(&edge, -1)),
                    false => interior
                        .margins
                        .push(limits.iter().any(is_at_limit).then(|| edge.clone().plus(&value, -1))?),
                }
            }
            Some(edge.is_near_zero())
        };
        let is_first_greater = is_past_edge(0, interior).or_else(|| Some(!is_past_edge(1, interior)?))?;
        Some(Outcome::Truth(answers[usize::from(is_first_greater)]))
    }

    /// Those of the loops around this one.
    fn limits_of_counters_in(&self, sum: &Sum) -> Vec<Sum> {
        let tests = self.function.insts().filter(|inst| is(inst, &[&p::RANGE_CONTINUES]));
        let counting = tests.filter(|test| sum.terms.get(&test.args[0]) == Some(&1));
        counting.filter_map(|test| self.invariant(test.args[1])).collect()
    }

    /// The loop goes to the copy when its counter reaches the interior, and the copy comes back to its header.
    fn add_copy(
        &self,
        function: &mut Function,
        interior: &Interior,
        replacements: &mut FxHashMap<Value, Value>,
    ) {
        let (header, counter) = (self.blocks[0], self.test.args[0]);
        let (first, end) = self.compute_bounds(function, interior);
        let (copies, renamed) = copy_loop(function, self.function, &self.blocks);
        let outcomes: FxHashMap<Value, &Outcome> =
            interior.outcomes.iter().map(|(value, outcome)| (renamed[value], outcome)).collect();
        for id in &copies {
            let block = function.block_mut(*id);
            block.end.for_each_target(|target| *target = if *target == header { copies[0] } else { *target });
            for inst in &mut block.insts {
                match inst.dst.and_then(|dst| outcomes.get(&dst)) {
                    Some(Outcome::Truth(truth)) => {
                        *inst = Inst::new(inst.dst, Op::Const(Const::Bool(*truth)), Vec::new())
                    }
                    Some(Outcome::FirstOperand) => replacements.extend(inst.dst.zip(Some(inst.args[0]))),
                    Some(Outcome::Difference) => inst.op = Op::Primitive(&p::WRAPPING_SUB),
                    None if inst.dst == self.test.dst.map(|test| renamed[&test]) => inst.args[1] = end,
                    None => {}
                }
            }
        }

        let back = function.add_block();
        let [params, own_params] = [header, copies[0]].map(|id| function.block(id).params.clone());
        let (End::Branch(_, _, after_copy), End::Branch(_, lap, _)) =
            (&mut function.block_mut(copies[0]).end, &self.function.block(header).end)
        else {
            unreachable!("a header tests its range")
        };
        *after_copy = back;
        function.block_mut(back).end = End::Jump(header, own_params);
        let fork = redirect(function, header, *lap);
        let has_arrived = compute(function, fork, &p::EQ, &[counter, first]);
        let (to_copy, to_lap) = branch(function, fork, has_arrived);
        function.block_mut(to_copy).end = End::Jump(copies[0], params);
        function.block_mut(to_lap).end = End::Jump(*lap, Vec::new());
    }

    /// Gives the first lap of the interior and its end. The first is the loop's limit if the interior is too short.
    fn compute_bounds(&self, function: &mut Function, interior: &Interior) -> (Value, Value) {
        let (entry, limit) = (self.entry, self.test.args[1]);
        let mut fold = |choose, initial, bounds: &[Sum]| {
            bounds.iter().fold(initial, |best, bound| {
                let bound = bound.emit(function, entry);
                compute(function, entry, choose, &[best, bound])
            })
        };
        let first = fold(&p::LATER_START, self.start, &interior.starts);
        let end = fold(&p::EARLIER_END, limit, &interior.ends);
        let spare_laps = Sum { literal: 1 - FEWEST_LAPS, terms: [(end, 1), (first, -1)].into() };
        let (mut tests, zero) = (Vec::new(), int(function, entry, 0));
        for margin in interior.margins.iter().chain([&spare_laps]) {
            let margin = margin.emit(function, entry);
            tests.push(compute(function, entry, &p::GT, &[margin, zero]));
        }
        tests.extend(interior.terms.iter().map(|term| compute(function, entry, &p::IS_MODEST, &[*term])));
        let unless_failed = |first, test| compute(function, entry, &p::INT_CHOICE, &[test, first, limit]);
        (tests.into_iter().fold(first, unless_failed), end)
    }
}
