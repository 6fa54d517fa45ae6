//! Proves that an index is below a length by a chain of inequalities, as for `xs[j + 1]` where `j` counts down
//! from `i - 1` and `i < len(xs)`.

use frazil_ir::Value;

use super::{ANY, Analysis, Facts, each};

const LONGEST_CHAIN: u32 = 6;
/// Facts can chain in many ways, and a proof that exists is mostly among the first.
const MOST_STEPS: u32 = 64;

struct Proof<'a, IsStable> {
    analysis: &'a Analysis<'a>,
    facts: &'a Facts,
    length: Value,
    /// Says whether a list keeps its size.
    is_stable: &'a IsStable,
    steps: u32,
}

impl Analysis<'_> {
    pub(super) fn is_below(
        &self,
        index: Value,
        length: Value,
        facts: &Facts,
        is_stable: &impl Fn(Value) -> bool,
    ) -> bool {
        Proof { analysis: self, facts, length, is_stable, steps: 0 }.holds(index, 1, LONGEST_CHAIN)
    }
}

impl<IsStable: Fn(Value) -> bool> Proof<'_, IsStable> {
    /// Whether `value + gap <= length`.
    fn holds(&mut self, value: Value, gap: i128, links: u32) -> bool {
        let range = |value| self.analysis.range(value, self.facts);
        if (gap <= 0 && self.is_length(value)) || range(value).high + gap <= range(self.length).low {
            return true;
        }
        self.steps += 1;
        let known = each(self.facts).filter(|fact| fact.low == value).map(|fact| (fact.high, -fact.gap));
        let ceilings: Vec<_> = known.chain(self.ceiling(value)).collect();
        links > 0
            && self.steps <= MOST_STEPS
            && ceilings.into_iter().any(|(ceiling, excess)| self.holds(ceiling, gap + excess, links - 1))
    }

    /// Whether it is the same number: the length itself, or another look at it.
    fn is_length(&self, value: Value) -> bool {
        match (self.analysis.primitive(value), self.analysis.primitive(self.length)) {
            _ if value == self.length => true,
            (Some(("STR_LENGTH" | "BYTES_LENGTH", one)), Some(("STR_LENGTH" | "BYTES_LENGTH", other))) => {
                one == other
            }
            (Some(("LIST_LENGTH", one)), Some(("LIST_LENGTH", other))) => {
                one == other && (self.is_stable)(one[0])
            }
            _ => false,
        }
    }

    /// Another value, and the most by which this one's definition lets it exceed that.
    fn ceiling(&self, value: Value) -> Option<(Value, i128)> {
        let Some(sources) = self.analysis.incoming.get(&value) else { return self.ceiling_of_result(value) };
        // A loop's counter that never grows is at most what it started from. The facts do not speak of its earlier laps.
        let never_grows = |source: &Value| {
            *source == value
                || self.sum(*source, &None).is_some_and(|(base, step)| base == value && step <= 0)
        };
        let mut starts = sources.iter().filter(|source| !never_grows(source));
        starts.next().filter(|_| starts.next().is_none()).map(|start| (*start, 0))
    }

    fn sum(&self, value: Value, facts: &Facts) -> Option<(Value, i128)> {
        let (name, args) = self.analysis.primitive(value)?;
        let is_exact = name.starts_with("INT_") || self.analysis.exact(name, args, facts)?.is_within(ANY);
        match name.split_once('_').filter(|_| is_exact)?.1 {
            "ADD" => Some((args[0], self.analysis.range(args[1], facts).high)),
            "SUB" => Some((args[0], -self.analysis.range(args[1], facts).low)),
            _ => None,
        }
    }

    fn ceiling_of_result(&self, value: Value) -> Option<(Value, i128)> {
        let (name, args) = self.analysis.primitive(value)?;
        let is_natural = |position: usize| self.analysis.range(args[position], self.facts).low >= 0;
        match name {
            "RANGE_BOUND" => Some((args[0], 0)),
            "INDEX" => Some((args[1], -1)),
            "INT_MODULO" if is_natural(1) => Some((args[1], -1)),
            "INT_FLOOR_DIVIDE" | "INT_SHIFT_RIGHT" if is_natural(0) && is_natural(1) => Some((args[0], 0)),
            _ => self.sum(value, self.facts),
        }
    }
}
