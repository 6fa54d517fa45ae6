//! Finds the elements that every lap reads and writes, as in `c[i, j] += a[i, k] * b[k, j]`.
//!
//! Such an element can stay in a register, since the loop checks beforehand that no other access reaches it.

use frazil_ir::{BlockId, Inst, Op, Role, Value};

use super::{Planner, primitive_name};

impl Planner<'_> {
    pub(super) fn keep_elements(&self, blocks: &mut [(BlockId, Vec<Role>)]) {
        let mut accesses: Vec<(&Inst, &mut Role, bool)> = Vec::new();
        for (id, roles) in blocks {
            let is_conditional = self.is_conditional(*id);
            for (inst, role) in self.function.block(*id).insts.iter().zip(roles) {
                match primitive_name(inst) {
                    "ARRAY_LOAD" if *role == Role::Invariant => {}
                    "ARRAY_LOAD" if *role != Role::Load => return,
                    name if name.starts_with("BUFFER_GET") => return,
                    "ARRAY_LOAD" | "ARRAY_STORE" => accesses.push((inst, role, is_conditional)),
                    _ => {}
                }
            }
        }
        let mut count = 0;
        for index in 0..accesses.len() {
            let (store, is_conditional) = (accesses[index].0, accesses[index].2);
            if is_conditional || *accesses[index].1 != Role::IrregularStore {
                continue;
            }
            let is_read = |(other, role, _): &(&Inst, &mut Role, bool)| {
                **role == Role::Load && self.is_same_element(store, other)
            };
            if accesses.iter().any(is_read) {
                for (_, role, _) in
                    accesses.iter_mut().filter(|(other, ..)| self.is_same_element(store, other))
                {
                    **role = Role::Kept(count);
                }
                count += 1;
            }
        }
    }

    fn is_same_element(&self, store: &Inst, other: &Inst) -> bool {
        let element = *other.args.get(3).or(other.dst.as_ref()).expect("it stores or loads a value");
        self.function.ty(element) == self.function.ty(store.args[3])
            && (1..=2).all(|operand| self.is_same_invariant(store.args[operand], other.args[operand]))
    }

    fn is_same_invariant(&self, a: Value, b: Value) -> bool {
        match (self.definitions[a.index()], self.definitions[b.index()]) {
            _ if self.varying.contains(&a) || self.varying.contains(&b) => false,
            _ if a == b => true,
            // What was computed before the loop may have read something that has changed since.
            (Some(one), Some(other))
                if !self.is_from_outside(self.this, a) && !self.is_from_outside(self.this, b) =>
            {
                (&one.op, one.args.len()) == (&other.op, other.args.len())
                    && (one.op != Op::Narrow || self.function.ty(a) == self.function.ty(b))
                    && one.args.iter().zip(&other.args).all(|(a, b)| self.is_same_invariant(*a, *b))
            }
            _ => false,
        }
    }
}
