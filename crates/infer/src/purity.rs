//! Whether a function changes nothing, so that the runtime may call it and forget any exit from it.

use std::collections::BTreeSet;

use frazil_abi::Refusal;
use frazil_ir::{Atom, Function, FunctionId, INT, Op, Value, primitives as p};

use crate::inference::Inference;

impl Inference<'_> {
    /// A function that has not been built yet counts as pure, so ask again when the round is over.
    pub fn is_pure(&self, id: FunctionId) -> bool {
        let (mut seen, mut waiting) = (BTreeSet::from([id]), vec![id]);
        while let Some(id) = waiting.pop() {
            let Some(built) = &self.templates[id.index()].specialized else { continue };
            if has_effect(&built.function) {
                return false;
            }
            waiting.extend(built.function.callees().filter(|callee| seen.insert(*callee)));
        }
        true
    }

    pub fn is_pure_test(&self, id: FunctionId) -> bool {
        self.is_pure(id) && self.templates[id.index()].result.is(&Atom::Bool)
    }

    pub fn check_orders(&mut self) {
        for less in self.orders.clone().into_values() {
            if !self.is_pure_test(less) {
                self.lattice.changed |= self.impure_orders.insert(less);
            }
        }
    }

    pub fn check_key_methods(&self) -> Result<(), Refusal> {
        let are_pure = self.key_methods.values().all(|methods| {
            self.is_pure(methods.hash)
                && self.templates[methods.hash.index()].result.is(&INT)
                && methods.equal.is_none_or(|equal| self.is_pure_test(equal))
        });
        let reason = "a key's `__hash__` or `__eq__` changes something, or needs CPython";
        are_pure.then_some(()).ok_or_else(|| Refusal {
            code: self.templates[0].code,
            point: None,
            reason: reason.into(),
        })
    }
}

fn has_effect(function: &Function) -> bool {
    let allocates = |op: &Op| match op {
        Op::Primitive(primitive) => [&p::LIST_NEW, &p::TABLE_NEW].contains(primitive),
        _ => *op == Op::New,
    };
    let own: BTreeSet<Value> =
        function.insts().filter(|inst| allocates(&inst.op)).filter_map(|inst| inst.dst).collect();
    function.insts().any(|inst| match &inst.op {
        Op::CallOut { .. } | Op::StorePlace(_) | Op::Kernel(_) | Op::FastLoop(_) => true,
        Op::StoreField(_) | Op::TakeField(_) => !own.contains(&inst.args[0]),
        Op::Primitive(primitive) => {
            primitive.has_effect() && !inst.args.first().is_some_and(|arg| own.contains(arg))
        }
        _ => false,
    })
}
