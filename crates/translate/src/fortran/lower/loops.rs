//! `do` loops. One that subscripts arrays counts from 0, if nothing outside it sees its variable.

use super::Lowering;
use crate::Audience;
use crate::fortran::tree::{self, Expr, Op, SymbolId};
use crate::python::{Head, Py, Stmt, Sum};

pub(super) struct Running {
    pub variable: SymbolId,
    /// Python's variable is one less than Fortran's.
    pub is_shifted: bool,
    pub least: Option<i64>,
}

impl Lowering<'_> {
    pub(super) fn running(&self, variable: SymbolId) -> Option<&Running> {
        self.frame.loops.iter().rfind(|running| running.variable == variable)
    }

    pub(super) fn counts_from_zero(&self, variable: SymbolId) -> bool {
        self.running(variable).is_some_and(|running| running.is_shifted)
    }

    pub(super) fn do_loop(&mut self, control: &[Expr], body: &[tree::Stmt], block: &mut Vec<Stmt>) {
        let Some(variable) = control[0].variable() else { return };
        let liveness = &self.frame.liveness;
        let is_seen = liveness.after_loop.contains(&control[0].span)
            || liveness.outside_loop.contains(&control[0].span);
        let mut is_shifted = false;
        tree::Stmt::walk_exprs(body, &mut |expr| {
            is_shifted = is_shifted || !is_seen && self.subscripts_from_one(expr, variable)
        });
        self.counted_loop(control, is_shifted, block, |this| this.block(body));
        // After a parallel loop, its variable has no value.
        if self.audience == Audience::Analysis
            && !is_seen
            && let Some(site) = self.site(&control[0], body)
        {
            block.insert(block.len() - 1, self.sites.mark(site));
        }
    }

    pub(super) fn counted_loop(
        &mut self,
        control: &[Expr],
        is_shifted: bool,
        block: &mut Vec<Stmt>,
        body: impl FnOnce(&mut Self) -> Vec<Stmt>,
    ) {
        let Some(variable) = control[0].variable() else { return };
        let name = self.rebind(variable);
        let (range, orelse) = if self.frame.liveness.after_loop.contains(&control[0].span) {
            let (range, last) = self.range_and_final_value(control);
            (range, vec![Stmt::assign(&name, last)])
        } else {
            (self.range(&control[1..], is_shifted), Vec::new())
        };
        // A directive must stay next to its loop.
        let place = block.iter().rposition(Stmt::is_code).map_or(0, |last| last + 1);
        let place = place
            .max(block.iter().rposition(|stmt| matches!(stmt, Stmt::Label(_))).map_or(0, |last| last + 1));
        block.splice(place..place, self.frame.pending.drain(..));

        self.frame.loops.push(Running { variable, is_shifted, least: self.least_in(&control[1..]) });
        let body = body(self);
        self.frame.loops.pop();
        block.push(Stmt::Loop { head: Head::For(name.text, range), body, orelse });
    }

    pub(super) fn while_loop(&mut self, condition: &Expr, body: &[tree::Stmt]) -> Stmt {
        let Some(condition) = condition.given().map(|condition| self.expr(condition)) else {
            return Stmt::repeat(Head::Forever, self.block(body));
        };
        let mut preparation = std::mem::take(&mut self.frame.pending);
        if preparation.is_empty() {
            return Stmt::repeat(Head::While(condition), self.block(body));
        }
        preparation.push(Stmt::If(condition.negated(), vec![Stmt::Break], Vec::new()));
        preparation.extend(self.block(body));
        Stmt::repeat(Head::Forever, preparation)
    }

    /// Whether this is an element of an array that starts at 1, with the variable as a term of a subscript.
    pub(super) fn subscripts_from_one(&self, expr: &Expr, variable: SymbolId) -> bool {
        fn has_term(sum: &Expr, variable: SymbolId) -> bool {
            match sum.op {
                Op::Arithmetic("+") => sum.args.iter().any(|term| has_term(term, variable)),
                Op::Arithmetic("-") | Op::Parentheses => has_term(&sum.args[0], variable),
                _ => sum.variable() == Some(variable),
            }
        }
        let starts_at_one =
            |axis| self.program.constant(&self.declared_lower(&expr.args[0], axis)) == Some(1);
        let mut subscripts = expr.args.iter().skip(1).enumerate();
        matches!(expr.op, Op::Index | Op::Substring)
            && subscripts.any(|(axis, it)| has_term(it, variable) && starts_at_one(axis))
    }

    /// The least value that the variable takes, given its start, end and step.
    pub(super) fn least_in(&self, bounds: &[Expr]) -> Option<i64> {
        self.least(&bounds[usize::from(self.program.constant(&bounds[2])? < 0)])
    }

    pub(super) fn range(&mut self, bounds: &[Expr], is_shifted: bool) -> Py {
        let [start, end] = [0, 1].map(|index| self.sum(&bounds[index]) - i64::from(is_shifted));
        let mut step = self.sum(&bounds[2]);
        if bounds[2].any(&mut |part| matches!(part.op, Op::Call(_))) {
            step = self.hold("step", step.py()).into();
        }
        Sum::range(&start, &(end + self.direction(&bounds[2], &step)), &step)
    }

    /// 1 or -1, by the sign of the step.
    fn direction(&self, step: &Expr, value: &Sum) -> Sum {
        match self.program.constant(step) {
            Some(step) => step.signum().into(),
            None if self.is_at_least(step, 0) => Sum::from(1),
            None => Py::choice(&value.py().binary(">", &Py::int(0)), &Py::int(1), &Py::int(-1)).into(),
        }
    }

    /// Fortran leaves the variable one step past its last value, and at the start if there was no lap.
    pub(super) fn range_and_final_value(&mut self, control: &[Expr]) -> (Py, Py) {
        let [start, end, step] = [(1, "first"), (2, "last"), (3, "step")].map(|(index, stem)| {
            let value = self.sum(&control[index]);
            if self.is_steady(&control[index]) { value } else { self.hold(stem, value.py()).into() }
        });
        let stop = end + self.direction(&control[3], &step);
        let range = Sum::range(&start, &stop, &step);
        let last = match step.constant() {
            Some(1) => Py::call("max", [start.py(), stop.py()]),
            Some(-1) => Py::call("min", [start.py(), stop.py()]),
            _ => (start + step.py().binary("*", &range.clone().inside("len"))).py(),
        };
        (range, last)
    }
}
