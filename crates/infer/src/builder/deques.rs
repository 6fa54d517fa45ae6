//! `collections.deque`, which is a list with room at its front.

use frazil_abi::StructKind;
use frazil_flow::CompareOp;
use frazil_ir::{Atom, CONTENTS, HeapKind, Value, primitives as p};

use super::binding::Arguments;
use super::{Builder, Step, Stop};

const UNBOUNDED: i64 = -1;

impl Builder<'_, '_> {
    pub(super) fn is_deque(&self, atom: &Atom) -> bool {
        self.heap_kind(atom) == Some(&HeapKind::Deque)
    }

    pub(super) fn construct_deque(&mut self, args: &Arguments) -> Step {
        let [items, bound] = args.by_name(["iterable", "maxlen"]).ok_or(Stop::Unsupported)?;
        let bound = bound.unwrap_or_else(|| self.none());
        let bound = self.nested(|b| {
            b.dispatch_by(bound, |_, atom| *atom == Atom::None, &mut |b, bound| {
                if b.atom(bound) == Atom::None {
                    return Ok(b.int(UNBOUNDED));
                }
                let (bound, zero) = (b.as_int(bound)?, b.int(0));
                let is_natural = b.compare_numbers(CompareOp::Ge, bound, zero);
                b.require(is_natural).map(|()| bound)
            })
        })?;
        let heap = self.site(HeapKind::Deque);
        let deque = self.prim_as(&p::DEQUE_NEW, &[bound], Atom::Heap(heap).into());
        items.map_or(Ok(deque), |items| self.call_library("fill_deque", &[deque, items]))
    }

    pub(super) fn deque_bound(&mut self, deque: Value) -> Step {
        let (bound, unbounded) = (self.prim(&p::DEQUE_BOUND, &[deque]), self.int(UNBOUNDED));
        let is_unbounded = self.compare_numbers(CompareOp::Eq, bound, unbounded);
        self.branch(is_unbounded, |b| Ok(b.none()), |_| Ok(bound))
    }

    pub(super) fn deque_iterator(&mut self, deque: Value) -> Value {
        let parts = [
            deque,
            self.int(0),
            self.prim(&p::DEQUE_CHANGES, &[deque]),
            self.prim(&p::LIST_LENGTH, &[deque]),
        ];
        self.pack(StructKind::DequeIterator, &parts)
    }

    /// Gives nothing for a method that has no code of its own here.
    pub(super) fn deque_method(&mut self, method: &str, args: &[Value]) -> Option<Step> {
        let deque = args[0];
        Some(match (method, &args[1..]) {
            ("append", &[item]) => self.push_on_deque(deque, item, [&p::LIST_RESERVE_ONE, &p::DEQUE_PUSH]),
            ("appendleft", &[item]) => {
                self.push_on_deque(deque, item, [&p::DEQUE_RESERVE_FRONT, &p::DEQUE_PUSH_FRONT])
            }
            ("pop" | "popleft", []) => {
                let index = self.int(if method == "pop" { -1 } else { 0 });
                self.take_from_deque(deque, index)
            }
            ("clear", []) => {
                self.clear_list(deque);
                Ok(self.prim(&p::DEQUE_NOTE_CHANGE, &[deque]))
            }
            ("rotate", [] | [_]) => {
                let steps = args.get(1).copied().unwrap_or_else(|| self.int(1));
                self.as_int(steps).map(|steps| self.prim(&p::DEQUE_ROTATE, &[deque, steps]))
            }
            ("copy", []) => self.call_library("copy_deque", args),
            ("count", [_]) => self.call_library("sequence_count", args),
            ("extend", [_]) => self.call_library("extend_deque", args),
            ("extendleft", [_]) => self.call_library("extend_deque_leftward", args),
            ("remove", [_]) => self.call_library("deque_remove", args),
            _ => return None,
        })
    }

    pub(super) fn take_from_deque(&mut self, deque: Value, index: Value) -> Step {
        let item = self.pop_item(deque, index)?;
        self.prim(&p::DEQUE_NOTE_CHANGE, &[deque]);
        Ok(item)
    }

    fn push_on_deque(
        &mut self,
        deque: Value,
        item: Value,
        [reserve, push]: [&'static frazil_ir::Primitive; 2],
    ) -> Step {
        let item = self.box_iterator(item)?;
        let item = self.stored_in(self.heap_of(deque), CONTENTS, item);
        self.fill(reserve, &[deque]);
        Ok(self.prim(push, &[deque, item]))
    }
}
