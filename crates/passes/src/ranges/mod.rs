//! Bounds each 64-bit integer, and drops the checks that the bounds make needless: the overflow check
//! of `i + 1` and the index check of `xs[i]` in `for i in range(len(xs))`.
//!
//! A bound comes from a value's definition and from the comparisons that dominate its use. An index
//! check goes only if nothing in the function can resize the list. It does not follow values through
//! memory or calls.

mod orderings;

use std::rc::Rc;

use frazil_flow::Const;
use frazil_ir::{
    Atom, BlockId, Dominators, End, Function, INT, Inst, Op, Primitive, Program, Value, primitives as p,
};
use rustc_hash::FxHashMap;

use crate::effects::{Effects, Location};
use crate::simplify::{incoming_values, replace_results, simplify};

/// A parameter's bound may move this often before it is given up.
const PATIENCE: u8 = 3;

#[derive(Clone, Copy, PartialEq)]
struct Range {
    low: i128,
    high: i128,
}

const ANY: Range = Range { low: i64::MIN as i128, high: i64::MAX as i128 };
const LENGTH: Range = Range { low: 0, high: 1 << 48 };
/// A bound that keeps moving tries this first, which an index has.
const NEAR_LENGTH: i128 = 2 * LENGTH.high;
const RANGE_BOUND: Range = Range { low: 1 - (1 << 61), high: (1 << 61) - 1 };

impl Range {
    fn spanning(values: [i128; 4]) -> Self {
        Self {
            low: values.into_iter().fold(i128::MAX, i128::min),
            high: values.into_iter().fold(i128::MIN, i128::max),
        }
    }

    fn is_within(self, other: Self) -> bool {
        self.low >= other.low && self.high <= other.high
    }

    fn clamped(self, to: Self) -> Self {
        Self { low: self.low.clamp(to.low, to.high), high: self.high.clamp(to.low, to.high) }
    }
}

/// `low + gap <= high`, and the facts that held before it.
struct Fact {
    low: Value,
    high: Value,
    gap: i128,
    earlier: Facts,
}

type Facts = Option<Rc<Fact>>;

fn each(facts: &Facts) -> impl Iterator<Item = &Fact> {
    std::iter::successors(facts.as_deref(), |fact| fact.earlier.as_deref())
}

pub fn run(program: &mut Program) {
    let effects = Effects::of(program);
    for (index, function) in program.functions.iter_mut().enumerate() {
        simplify(function);
        let original = function.clone();
        let mut analysis = Analysis::new(&original);
        while analysis.visit(|_, _, _, _| {}) {}
        let mut replacements = FxHashMap::default();
        analysis.visit(|analysis, facts, block, position| {
            let inst = &mut function.block_mut(block).insts[position];
            let is_stable = |list: Value| {
                original.ty(list).heaps().all(|heap| !effects.may_change(index, &Location::Length(heap)))
            };
            if analysis.is_identity(inst, facts, is_stable) {
                replacements.extend(inst.dst.map(|dst| (dst, inst.args[0])));
            } else if let Some(cheaper) = analysis.cheaper(inst, facts) {
                inst.guard = inst
                    .guard
                    .take()
                    .filter(|_| matches!(cheaper, Op::Primitive(primitive) if primitive.fails.is_some()));
                if matches!(cheaper, Op::Const(_)) {
                    inst.args.clear();
                }
                inst.op = cheaper;
            }
        });
        replace_results(function, &replacements);
    }
}

struct Analysis<'a> {
    function: &'a Function,
    definitions: Vec<Option<&'a Inst>>,
    dominators: Dominators,
    /// Nothing until a path to the definition has been seen.
    ranges: Vec<Option<Range>>,
    incoming: FxHashMap<Value, Vec<Value>>,
    moves: Vec<u8>,
}

impl<'a> Analysis<'a> {
    fn new(function: &'a Function) -> Self {
        let count = function.values.len();
        Self {
            function,
            definitions: function.definitions(),
            dominators: Dominators::of(function),
            ranges: vec![None; count],
            incoming: incoming_values(function),
            moves: vec![0; count],
        }
    }

    /// Goes through the function once, and says whether a parameter's range grew.
    fn visit(&mut self, mut at_instruction: impl FnMut(&Self, &Facts, BlockId, usize)) -> bool {
        let function = self.function;
        let mut at_end: Vec<Facts> = vec![None; function.blocks.len()];
        let mut changed = false;
        for id in function.reverse_postorder() {
            let (block, parent) = (function.block(id), self.dominators.parent(id));
            let mut facts = at_end[parent.index()].clone().filter(|_| id != parent);
            if let End::Branch(condition, yes, no) = function.block(parent).end
                && (id == yes || id == no)
            {
                self.learn(&mut facts, condition, id == yes);
            }
            for (position, inst) in block.insts.iter().enumerate() {
                at_instruction(self, &facts, id, position);
                if inst.op == Op::Primitive(&p::REQUIRE) {
                    self.learn(&mut facts, inst.args[0], true);
                } else if let Some(dst) = inst.dst.filter(|dst| function.ty(*dst).is(&INT)) {
                    self.ranges[dst.index()] = Some(self.result(inst, &facts));
                }
            }
            if let End::Jump(target, args) = &block.end {
                for (param, arg) in function.block(*target).params.iter().zip(args) {
                    // As in `max(i - 1, 0)` while `i` is thought to be zero, the jump may not be possible yet.
                    let range = Some(self.bounds(*arg, &facts)).filter(|range| range.low <= range.high);
                    changed |= function.ty(*param).is(&INT)
                        && range.is_some_and(|range| self.include(*param, range));
                }
            }
            at_end[id.index()] = facts;
        }
        changed
    }

    fn include(&mut self, param: Value, range: Range) -> bool {
        let old = self.ranges[param.index()];
        let mut new = old.map_or(range, |old| Range::spanning([old.low, old.high, range.low, range.high]));
        if let Some(old) = old.filter(|old| *old != new) {
            self.moves[param.index()] += 1;
            if self.moves[param.index()] > PATIENCE {
                let ceiling = if new.high <= NEAR_LENGTH { NEAR_LENGTH } else { ANY.high };
                new = Range {
                    low: if new.low < old.low { ANY.low } else { old.low },
                    high: if new.high > old.high { ceiling } else { old.high },
                };
            }
        }
        self.ranges[param.index()] = Some(new);
        old != Some(new)
    }

    fn own_range(&self, value: Value) -> Range {
        match self.function.ty(value).single() {
            Some(Atom::NumpyScalar(dtype)) if dtype.is_integer() && dtype.size() < 8 => {
                let [low, high] = dtype.bounds();
                Range { low, high }
            }
            _ => self.ranges[value.index()].unwrap_or(ANY),
        }
    }

    /// It is empty in code that cannot run.
    fn bounds(&self, value: Value, facts: &Facts) -> Range {
        let mut range = self.own_range(value);
        for fact in each(facts) {
            if fact.low == value {
                range.high = range.high.min(self.own_range(fact.high).high - fact.gap);
            } else if fact.high == value {
                range.low = range.low.max(self.own_range(fact.low).low + fact.gap);
            }
        }
        range
    }

    fn range(&self, value: Value, facts: &Facts) -> Range {
        let range = self.bounds(value, facts);
        Range { low: range.low.min(range.high), ..range }.clamped(ANY)
    }

    fn primitive(&self, value: Value) -> Option<(&'static str, &'a [Value])> {
        let inst = self.definitions[value.index()]?;
        if let Op::Primitive(primitive) = inst.op { Some((primitive.name, &inst.args)) } else { None }
    }

    /// A comparison of integers as `low + gap <= high`.
    fn ordering(&self, name: &str, args: &[Value]) -> Option<(Value, Value, i128)> {
        let (a, b) = (*args.first().filter(|a| self.function.ty(**a).is(&INT))?, *args.get(1)?);
        match name {
            "LT" => Some((a, b, 1)),
            "LE" => Some((a, b, 0)),
            "GT" => Some((b, a, 1)),
            "GE" => Some((b, a, 0)),
            "RANGE_CONTINUES" if self.own_range(args[2]).low > 0 => Some((a, b, 1)),
            "RANGE_CONTINUES" if self.own_range(args[2]).high < 0 => Some((b, a, 1)),
            _ => None,
        }
    }

    fn learn(&self, facts: &mut Facts, condition: Value, holds: bool) {
        match self.primitive(condition) {
            Some(("NOT", args)) => self.learn(facts, args[0], !holds),
            Some(("BOTH", args)) if holds => args.iter().for_each(|part| self.learn(facts, *part, true)),
            Some((name, args)) => {
                if let Some((low, high, gap)) = self.ordering(name, args) {
                    let (low, high, gap) = if holds { (low, high, gap) } else { (high, low, 1 - gap) };
                    *facts = Some(Rc::new(Fact { low, high, gap, earlier: facts.take() }));
                }
            }
            None => {}
        }
    }

    /// The result of an operation that may overflow, before it is checked or wrapped.
    fn exact(&self, name: &str, args: &[Value], facts: &Facts) -> Option<Range> {
        let operation: fn(i128, i128) -> i128 = match name.split_once('_')? {
            ("INT" | "WRAPPING", "ADD") => |a, b| a + b,
            ("INT" | "WRAPPING", "SUB") => |a, b| a - b,
            ("INT" | "WRAPPING", "MUL") => |a, b| a * b,
            ("INT", "SHIFT_LEFT") if self.range(args[1], facts).is_within(Range { low: 0, high: 62 }) => {
                |a, b| a << b
            }
            _ => return None,
        };
        let (a, b) = (self.range(args[0], facts), self.range(args[1], facts));
        Some(Range::spanning([
            operation(a.low, b.low),
            operation(a.low, b.high),
            operation(a.high, b.low),
            operation(a.high, b.high),
        ]))
    }

    fn result(&self, inst: &Inst, facts: &Facts) -> Range {
        let name = match &inst.op {
            Op::Const(Const::Int(int)) => return Range { low: (*int).into(), high: (*int).into() },
            Op::Primitive(primitive) => primitive.name,
            _ => return ANY,
        };
        if let Some(exact) = self.exact(name, &inst.args, facts) {
            return if inst.guard.is_some() || exact.is_within(ANY) { exact.clamped(ANY) } else { ANY };
        }
        let operand = |index: usize| self.range(inst.args[index], facts);
        let up_to = |high: i128| Range { low: 0, high };
        match name {
            "LIST_LENGTH" | "STR_LENGTH" | "BYTES_LENGTH" | "BUFFER_LENGTH" | "ARRAY_LENGTH"
            | "TABLE_LENGTH" => LENGTH,
            // A range can be far longer than anything in memory.
            "INDEX" => up_to((operand(1).high - 1).max(0)),
            "RANGE_BOUND" => operand(0).clamped(RANGE_BOUND),
            "RANGE_LENGTH" | "RANDOM_BITS" | "INT_GCD" => up_to(ANY.high),
            "NP_CAST" => operand(0),
            "INT_FROM_BOOL" => up_to(1),
            "BYTES_ITEM" => up_to(255),
            "ORD" => up_to(0x10_ffff),
            "INT_BIT_LENGTH" | "INT_BIT_COUNT" => up_to(64),
            "INT_MODULO" | "WIDE_MODULO_INT" if operand(1).low >= 0 => up_to((operand(1).high - 1).max(0)),
            "INT_FLOOR_DIVIDE" | "INT_SHIFT_RIGHT" if operand(1).low >= 0 => {
                Range { low: operand(0).low.min(0), high: operand(0).high.max(0) }
            }
            "INT_AND" => [operand(0), operand(1)]
                .into_iter()
                .filter(|mask| mask.low >= 0)
                .map(|mask| mask.high)
                .min()
                .map_or(ANY, up_to),
            "INT_OR" | "INT_XOR" if operand(0).low >= 0 && operand(1).low >= 0 => {
                up_to((1 << (128 - operand(0).high.max(operand(1).high).leading_zeros())) - 1)
            }
            _ => ANY,
        }
    }

    /// Whether a check always passes and gives back its first operand.
    fn is_identity(&self, inst: &Inst, facts: &Facts, is_stable: impl Fn(Value) -> bool) -> bool {
        match (&inst.op, &inst.args[..]) {
            (op, &[bound]) if *op == Op::Primitive(&p::RANGE_BOUND) => {
                self.range(bound, facts).is_within(RANGE_BOUND)
            }
            (op, &[index, length]) if *op == Op::Primitive(&p::INDEX) => {
                self.range(index, facts).low >= 0 && self.is_below(index, length, facts, &is_stable)
            }
            _ => false,
        }
    }

    fn is_fixed(&self, value: Value, facts: &Facts) -> bool {
        match self.primitive(value) {
            Some(("NP_CAST", &[source])) => self.is_fixed(source, facts),
            _ => self.range(value, facts).low == self.range(value, facts).high,
        }
    }

    /// A sum or a difference, with no product among its terms.
    fn is_plain_sum(&self, value: Value) -> bool {
        let is_product = |term: &Value| self.primitive(*term).is_some_and(|(name, _)| name.ends_with("_MUL"));
        self.primitive(value).is_some_and(|(name, terms)| match name {
            "NP_CAST" => self.is_plain_sum(terms[0]),
            _ => (name.ends_with("_ADD") || name.ends_with("_SUB")) && !terms.iter().any(is_product),
        })
    }

    fn cheaper(&self, inst: &Inst, facts: &Facts) -> Option<Op> {
        let Op::Primitive(primitive) = inst.op else { return None };
        let operand = |index: usize| self.range(inst.args[index], facts);
        if let Some((low, high, gap)) = self.ordering(primitive.name, &inst.args) {
            let (low, high) = (self.range(low, facts), self.range(high, facts));
            let is_known = low.high + gap <= high.low || low.low + gap > high.high;
            return is_known.then_some(Op::Const(Const::Bool(low.high + gap <= high.low)));
        }
        let fits = self.exact(primitive.name, &inst.args, facts).is_some_and(|exact| exact.is_within(ANY));
        let cheaper: &'static Primitive = match primitive.name {
            "INT_ADD" if fits => &p::WRAPPING_ADD,
            "INT_SUB" if fits => &p::WRAPPING_SUB,
            "INT_MUL" if fits => &p::WRAPPING_MUL,
            "INT_SHIFT_LEFT" if fits => &p::WRAPPING_SHIFT_LEFT,
            "INT_FLOOR_DIVIDE" if operand(0).low >= 0 && operand(1).low >= 0 => &p::NATURAL_DIVIDE,
            "INT_FLOOR_DIVIDE" if operand(0).low > ANY.low || operand(1).low >= 0 => {
                &p::INT_FLOOR_DIVIDE_SAFE
            }
            "INT_MODULO" if !self.is_fixed(inst.args[1], facts) && self.is_plain_sum(inst.args[0]) => {
                &p::NEAR_MODULO
            }
            "INT_MODULO" if operand(0).low >= 0 && operand(1).low >= 0 => &p::NATURAL_MODULO,
            "INDEX" if operand(0).low >= 0 => &p::NATURAL_INDEX,
            _ => return None,
        };
        Some(Op::Primitive(cheaper))
    }
}
