//! Splits control on a condition or on the atoms of a union, and merges it again.

use std::collections::BTreeSet;

use frazil_flow::{Point, Reg};
use frazil_ir::{Atom, BlockId, End, Type, Value};

use super::exits::Checkpoint;
use super::{Builder, Env, Step, Stop};

/// An open block, and the state of the builder at its end.
#[derive(Clone)]
pub struct Path {
    block: BlockId,
    env: Env,
    point: Point,
    checkpoint: Checkpoint,
    has_effect: bool,
}

/// The paths that have produced a value for the current operation.
pub type Outcomes = Vec<(Path, Value)>;

/// Builds one alternative of an operation on a narrowed value.
pub type Arm<'a, B> = &'a mut dyn FnMut(&mut B, Value) -> Step;

/// Carries a merged operation's value through `merge`.
const RESULT: Reg = Reg(u32::MAX);

impl Builder<'_, '_> {
    pub(super) fn path(&self) -> Path {
        let (env, checkpoint) = (self.env.clone(), self.checkpoint.clone());
        Path { block: self.block, env, point: self.point, checkpoint, has_effect: self.has_effect }
    }

    pub(super) fn follow(&mut self, path: Path) {
        Path {
            block: self.block,
            env: self.env,
            point: self.point,
            checkpoint: self.checkpoint,
            has_effect: self.has_effect,
        } = path;
    }

    /// Ends the block with a branch. A way that cannot be taken gets no path.
    pub(super) fn fork(&mut self, condition: Value) -> [Option<Path>; 2] {
        if let Some(known) = self.known_bool(condition) {
            return [known, !known].map(|taken| taken.then(|| self.path()));
        }
        let (yes, no) = (self.out.add_block(), self.out.add_block());
        self.end(End::Branch(condition, yes, no));
        let start = self.path();
        let test = self.known[condition.index()].test.clone();
        [(yes, true), (no, false)].map(|(block, taken)| {
            self.follow(Path { block, ..start.clone() });
            if let Some(test) =
                test.as_ref().filter(|test| self.env.values().any(|held| *held == test.subject))
            {
                self.narrow(test.subject, if taken { &test.if_true } else { &test.if_false });
            }
            Some(self.path())
        })
    }

    /// One path for each group of the value's atoms that have equal keys.
    pub(super) fn split<K: PartialEq>(
        &mut self,
        value: Value,
        mut key: impl FnMut(&mut Self, &Atom) -> K,
    ) -> Vec<(Path, Value)> {
        let ty = self.ty(value);
        let mut groups: Vec<(K, Vec<Atom>)> = Vec::new();
        for atom in ty.atoms() {
            let key = key(self, atom);
            match groups.iter_mut().find(|(other, _)| *other == key) {
                Some((_, atoms)) => atoms.push(atom.clone()),
                None => groups.push((key, vec![atom.clone()])),
            }
        }
        let mut arms = Vec::new();
        let last = groups.len().saturating_sub(1);
        for (index, (_, atoms)) in groups.into_iter().enumerate() {
            let group: Type = atoms.into_iter().collect();
            let mut rest = None;
            if index < last {
                let matches = self.is_one_of(value, |atom| group.has(atom));
                self.known[matches.index()].test = None;
                let [taken, otherwise] = self.fork(matches);
                self.follow(taken.expect("another group exists, so the test is open"));
                rest = otherwise;
            }
            let narrowed = self.narrow(value, &group);
            arms.push((self.path(), narrowed));
            if let Some(rest) = rest {
                self.follow(rest);
            }
        }
        arms
    }

    /// Builds an operation once for each atom of a value.
    pub(super) fn dispatch(&mut self, value: Value, arm: Arm<Self>) -> Step {
        self.dispatch_by(value, |_, atom| atom.clone(), arm)
    }

    pub(super) fn dispatch_by<K: PartialEq>(
        &mut self,
        value: Value,
        key: impl FnMut(&mut Self, &Atom) -> K,
        arm: Arm<Self>,
    ) -> Step {
        if self.out.ty(value).single().is_some() {
            return arm(self, value);
        }
        let before = self.checkpoint.clone();
        let mut outcomes = Outcomes::new();
        for (path, narrowed) in self.split(value, key) {
            self.follow(path);
            let step = arm(self, narrowed);
            self.record(step, &mut outcomes);
        }
        self.merge_outcomes(outcomes, before)
    }

    pub(super) fn branch(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Self) -> Step,
        otherwise: impl FnOnce(&mut Self) -> Step,
    ) -> Step {
        let (mut then, mut otherwise) = (Some(then), Some(otherwise));
        self.either(condition, &mut |b, holds| match holds {
            true => then.take().expect("each way is built once")(b),
            false => otherwise.take().expect("each way is built once")(b),
        })
    }

    /// Builds an operation once for each value that the condition can have.
    pub(super) fn either(&mut self, condition: Value, arm: &mut dyn FnMut(&mut Self, bool) -> Step) -> Step {
        let before = self.checkpoint.clone();
        let mut outcomes = Outcomes::new();
        for (path, holds) in self.fork(condition).into_iter().zip([true, false]) {
            if let Some(path) = path {
                self.follow(path);
                let step = arm(self, holds);
                self.record(step, &mut outcomes);
            }
        }
        self.merge_outcomes(outcomes, before)
    }

    /// Builds a value that is only a part of the instruction's work.
    pub(super) fn nested<T>(&mut self, build: impl FnOnce(&mut Self) -> Step<T>) -> Step<T> {
        let outer = std::mem::replace(&mut self.is_nested, true);
        let step = build(self);
        self.is_nested = outer;
        step
    }

    /// Finishes one alternative, asking CPython if native code could not do it.
    pub(super) fn record(&mut self, step: Step, outcomes: &mut Outcomes) {
        let Ok(value) = self.or_call_out(step) else { return };
        let mut path = self.path();
        if self.has_effect {
            let mut env = self.env.clone();
            env.extend(self.instr().and_then(|instr| instr.dst).map(|dst| (dst, value)));
            path.checkpoint = Checkpoint::new(self.next_point(), env);
        }
        outcomes.push((path, value));
    }

    pub(super) fn merge_outcomes(&mut self, outcomes: Outcomes, before: Checkpoint) -> Step {
        if outcomes.is_empty() {
            return Err(Stop::Ended);
        }
        let has_effect = outcomes.iter().any(|(path, _)| path.has_effect);
        let paths = outcomes.into_iter().map(|(mut path, value)| {
            path.env.insert(RESULT, value);
            path
        });
        self.merge(paths.collect());
        self.checkpoint = before;
        self.has_effect = has_effect;
        Ok(self.env.remove(&RESULT).expect("every path has a result"))
    }

    /// Carries on in one block that all the paths lead to. The caller sets the checkpoint.
    pub(super) fn merge(&mut self, mut paths: Vec<Path>) {
        if paths.len() == 1 {
            return self.follow(paths.remove(0));
        }
        let block = self.out.add_block();
        let mut env = Env::new();
        let mut differing = Vec::new();
        for register in paths.iter().flat_map(|path| path.env.keys().copied()).collect::<BTreeSet<Reg>>() {
            let values: Vec<Option<Value>> =
                paths.iter().map(|path| path.env.get(&register).copied()).collect();
            if values.contains(&None) && self.is_remembered_global(register) {
                continue;
            }
            let mut ty = Type::never();
            for value in &values {
                let incoming = value.map_or(Atom::Absent.into(), |value| self.ty(value));
                self.cx.lattice.grow(&mut ty, &incoming);
            }
            let value = self.common_origin(&values).unwrap_or_else(|| {
                let param = self.add_value(ty.clone());
                self.out.block_mut(block).params.push(param);
                differing.push((register, ty));
                param
            });
            env.insert(register, value);
        }
        for path in paths {
            self.follow(path);
            self.has_effect = false;
            self.jump(block, &differing);
        }
        self.block = block;
        self.env = env;
    }

    /// The nearest value that all of these are, or are narrowed from.
    fn common_origin(&self, values: &[Option<Value>]) -> Option<Value> {
        let lineage =
            |value: Option<Value>| std::iter::successors(value, |value| self.known[value.index()].origin);
        lineage(values[0])
            .find(|candidate| values.iter().all(|value| lineage(*value).any(|step| step == *candidate)))
    }

    /// Ends the block with a jump that passes these registers as these types.
    pub(super) fn jump(&mut self, target: BlockId, registers: &[(Reg, Type)]) {
        let mut args = Vec::new();
        for (register, ty) in registers {
            let value = self.env.get(register).copied().unwrap_or_else(|| self.unit(Atom::Absent));
            args.push(self.widen(value, ty));
        }
        self.end(End::Jump(target, args));
    }
}
