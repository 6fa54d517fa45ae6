//! Finds where a routine's scalars may still be read.
//!
//! Python needs a first value for a variable that may be read before it is set, if only to pass it on.
//! And a loop may count from 0 only if nothing outside it sees its variable.

use rustc_hash::{FxHashMap, FxHashSet};

use super::effects::Conventions;
use super::program::Program;
use super::tree::{Expr, Op, Span, Stmt, SymbolId, UnitId};
use crate::python::Label;

#[derive(Default)]
pub struct Liveness {
    pub on_entry: FxHashSet<SymbolId>,
    /// The loops, by the span of their variable, after whose last lap it may be read.
    pub after_loop: FxHashSet<Span>,
    /// The loops whose variable may be read after a jump out of them, or by another routine.
    pub outside_loop: FxHashSet<Span>,
}

pub fn find(program: &Program, conventions: &Conventions, unit: UnitId, results: &[SymbolId]) -> Liveness {
    let routine = &program.routines[unit];
    let is_private = |id: &&SymbolId| !program.is_global(**id) && !program.symbols[**id].is_captured;
    let tracked: Vec<_> = routine.locals.iter().filter(is_private).copied().collect();
    let nothing = Set(vec![0; tracked.len().div_ceil(64)]);
    let mut analysis = Analysis {
        conventions,
        slots: tracked.iter().enumerate().map(|(slot, id)| (*id, slot)).collect(),
        on_return: nothing.clone(),
        at_labels: FxHashMap::default(),
        at_loop_heads: Vec::new(),
        loops_seen: 0,
        running: Vec::new(),
        has_changed: true,
        found: Liveness::default(),
    };
    results
        .iter()
        .filter_map(|id| analysis.slots.get(id))
        .for_each(|&slot| analysis.on_return.set(slot, true));
    let mut live = nothing;
    while std::mem::take(&mut analysis.has_changed) {
        analysis.loops_seen = 0;
        analysis.block(&routine.body, &mut live);
    }
    let is_live = |id: &&SymbolId| analysis.slots.get(*id).is_none_or(|&slot| live.has(slot));
    Liveness { on_entry: routine.locals.iter().filter(is_live).copied().collect(), ..analysis.found }
}

#[derive(Clone, PartialEq)]
struct Set(Vec<u64>);

impl Set {
    fn has(&self, slot: usize) -> bool {
        self.0[slot / 64] >> (slot % 64) & 1 == 1
    }

    fn set(&mut self, slot: usize, value: bool) {
        self.0[slot / 64] = self.0[slot / 64] & !(1 << (slot % 64)) | u64::from(value) << (slot % 64);
    }

    fn add(&mut self, other: &Set) {
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own |= other);
    }
}

struct Analysis<'a> {
    conventions: &'a Conventions,
    slots: FxHashMap<SymbolId, usize>,
    on_return: Set,
    at_labels: FxHashMap<Label, Set>,
    /// In the order in which the loops are met.
    at_loop_heads: Vec<Set>,
    loops_seen: usize,
    /// The variables of the loops around here. Reading one does not count.
    running: Vec<SymbolId>,
    has_changed: bool,
    found: Liveness,
}

impl Analysis<'_> {
    /// Turns what is live after the block into what is live before it.
    fn block(&mut self, block: &[Stmt], live: &mut Set) {
        for stmt in block.iter().rev() {
            match stmt {
                Stmt::Label(label) => {
                    self.has_changed |=
                        self.at_labels.insert(label.clone(), live.clone()).as_ref() != Some(live);
                }
                Stmt::Goto(label, _) => match self.at_labels.get(label) {
                    Some(there) => live.clone_from(there),
                    None => live.0.fill(0),
                },
                Stmt::Return => live.clone_from(&self.on_return),
                Stmt::Stop { .. } => live.0.fill(0),
                Stmt::Let(target, value) | Stmt::Assign([target, value, _])
                    if target.variable().is_some() && target.rank == 0 =>
                {
                    self.define(target, live);
                    self.read(value, live);
                    continue;
                }
                Stmt::If(_, body, orelse) => {
                    let mut otherwise = live.clone();
                    self.block(body, live);
                    self.block(orelse, &mut otherwise);
                    live.add(&otherwise);
                }
                Stmt::While(condition, body) => {
                    self.read(condition, live);
                    self.laps(body, live);
                }
                Stmt::Do([variable, bounds @ ..], body) => {
                    self.end_of_loop(variable, live);
                    self.running.extend(variable.variable());
                    self.laps(body, live);
                    self.running.pop();
                    if self.is_live(variable, live) {
                        self.found.outside_loop.insert(variable.span);
                    }
                    self.define(variable, live);
                    bounds.iter().for_each(|bound| self.read(bound, live));
                    continue;
                }
                Stmt::Io(io) => {
                    io.items
                        .iter()
                        .filter(|item| item.op == Op::ImpliedDo)
                        .for_each(|item| self.end_of_loop(&item.args[0], live));
                }
                _ => {}
            }
            stmt.exprs().for_each(|expr| self.read(expr, live));
        }
    }

    fn laps(&mut self, body: &[Stmt], live: &mut Set) {
        let index = self.loops_seen;
        self.loops_seen += 1;
        if index == self.at_loop_heads.len() {
            self.at_loop_heads.push(live.clone());
        }
        let mut lap = live.clone();
        lap.add(&self.at_loop_heads[index]);
        self.block(body, &mut lap);
        live.add(&lap);
        self.has_changed |= self.at_loop_heads[index] != *live;
        self.at_loop_heads[index] = live.clone();
    }

    fn end_of_loop(&mut self, variable: &Expr, live: &mut Set) {
        if self.is_live(variable, live) {
            self.found.after_loop.insert(variable.span);
        }
        self.define(variable, live);
    }

    fn is_live(&self, variable: &Expr, live: &Set) -> bool {
        variable.variable().and_then(|id| self.slots.get(&id)).is_none_or(|&slot| live.has(slot))
    }

    fn define(&self, target: &Expr, live: &mut Set) {
        if let Some(&slot) = target.variable().and_then(|id| self.slots.get(&id)) {
            live.set(slot, false);
        }
    }

    fn read(&mut self, expr: &Expr, live: &mut Set) {
        match expr.op {
            Op::Var(id) if !self.running.contains(&id) => {
                self.slots.get(&id).into_iter().for_each(|&slot| live.set(slot, true))
            }
            Op::ImpliedDo => {
                self.running.extend(expr.args[0].variable());
                expr.args[4..].iter().for_each(|item| self.read(item, live));
                self.running.pop();
                expr.args[1..4].iter().for_each(|bound| self.read(bound, live));
            }
            Op::Call(callee) => {
                let conventions = self.conventions;
                let is_result = |(at, argument): &(usize, &Expr)| {
                    conventions.passing(callee, *at).is_dropped && argument.variable().is_some()
                };
                let (results, inputs): (Vec<_>, Vec<_>) = expr.args.iter().enumerate().partition(is_result);
                // A function's results are set somewhere within its statement, so they end no life.
                if expr.ty == super::tree::Type::Unknown {
                    results.into_iter().for_each(|(_, result)| self.define(result, live));
                }
                inputs.into_iter().for_each(|(_, input)| self.read(input, live));
            }
            _ => expr.args.iter().for_each(|arg| self.read(arg, live)),
        }
    }
}
