//! Sends each flow instruction to the code that knows its topic.

use std::cell::Cell;

use frazil_abi::{LONGEST_FIXED_TUPLE, StructKind};
use frazil_flow::{Growth, Instr, Op, Reg, Terminator};
use frazil_ir::{Atom, HeapKind, Value};

use super::{Builder, Step, Stop};

/// A callee is specialized in the middle of its caller, which takes C stack.
const DEEPEST_CALL: usize = 150;
/// Each `t = (t, t)` doubles the size of a type.
const MOST_PARTS: usize = 1000;

impl Builder<'_, '_> {
    pub(super) fn build_instruction(&mut self, instr: &Instr, terminator: &Terminator) -> Step<()> {
        if instr.starts_statement {
            self.set_checkpoint(self.point);
        }
        if self.cx.facts.exits.contains(&self.current_site()) {
            return self
                .exit_because(format!("{} changes what native code relies on", self.describe_instruction()));
        }
        if self.cx.stack.len() > DEEPEST_CALL {
            return self.exit_because(format!("a chain of more than {DEEPEST_CALL} different calls"));
        }
        if self.swallow_raise().is_some() {
            return Err(Stop::Ended);
        }
        self.catches_failures = self.is_worth_catching(&instr.op);
        let step = match (&instr.op, terminator) {
            (Op::Next(iterator), Terminator::IfExhausted { item, done, body }) => {
                return self.build_next(*iterator, *item, *done, *body);
            }
            (op, _) => self.box_shared_iterators(op).and_then(|()| self.build_operation(op)),
        };
        let value = self.or_call_out(step)?;
        if let Some(dst) = instr.dst {
            self.assign(dst, value);
        }
        Ok(())
    }

    fn have_too_many_parts(&self, values: &[Value]) -> bool {
        let parts = Cell::new(0);
        values.iter().any(|value| self.out.ty(*value).holds(&|_| parts.replace(parts.get() + 1) > MOST_PARTS))
    }

    fn read_all(&mut self, registers: &[Reg]) -> Step<Vec<Value>> {
        registers.iter().map(|register| self.read(*register)).collect()
    }

    fn build_operation(&mut self, op: &Op) -> Step {
        let v = self.read_all(&op.operands())?;
        match op {
            Op::Const(constant) => Ok(self.literal(constant.clone())),
            Op::Copy(_) => self.expect(v[0], |atom| *atom != Atom::Absent),
            Op::Delete(register) => self.delete_variable(*register, v[0]),
            Op::LoadGlobal(name) => self.load_global(name),
            Op::StoreGlobal(name, _) => {
                self.note_assignment(name.clone(), v[0]);
                self.store_global(name, v[0])
            }
            Op::NewCell(_) => {
                let contents = v.first().copied().unwrap_or_else(|| self.unit(Atom::Absent));
                Ok(self.new_record(HeapKind::Cell, &[contents]))
            }
            Op::LoadCell(_) => self.load_cell(v[0]),
            Op::StoreCell { cell, value } => {
                let (cell, value) = (self.read(*cell)?, self.read(*value)?);
                self.store_cell(cell, value)
            }
            Op::Unary(op, _) => self.unary(*op, v[0]),
            Op::Binary { op, in_place, .. } => self.binary(*op, *in_place, v[0], v[1]),
            Op::Compare(op, ..) => self.compare(*op, v[0], v[1]),
            Op::Truth(_) => self.truth(v[0]),
            Op::GetAttr { name, .. } => self.get_attribute(v[0], name),
            Op::SetAttr { name, .. } => self.set_attribute(v[0], name, v[1]),
            Op::GetItem { .. } => self.get_item(v[0], v[1]),
            Op::SetItem { .. } => self.set_item(v[0], v[1], v[2]),
            Op::DeleteItem { .. } => self.delete_item(v[0], v[1]),
            Op::Slice(_) => Ok(self.pack(StructKind::Slice, &v)),
            Op::Tuple(_) if v.len() <= LONGEST_FIXED_TUPLE && self.have_too_many_parts(&v) => {
                self.exit_because(format!("a tuple with more than {MOST_PARTS} parts"))
            }
            Op::Tuple(_) => Ok(self.tuple(&v)),
            Op::List(_) => {
                let list = self.new_sequence(HeapKind::List(None), &v);
                self.note_display(list, &v);
                Ok(list)
            }
            Op::Set(_) => self.new_set(&v),
            Op::Dict(_) => self.new_dict(None, &v),
            Op::Grow { how, .. } => {
                let method = match how {
                    Growth::ListAppend => "append",
                    Growth::ListExtend => "extend",
                    Growth::SetAdd => "add",
                    Growth::SetUpdate | Growth::DictUpdate => "update",
                };
                self.grow_display(v[0], method, v[1])
            }
            Op::ListToTuple(_) => self.copy_sequence(v[0], HeapKind::Tuple),
            Op::Unpack { count, star, .. } => {
                self.unpack(v[0], *count as usize, star.map(|star| star as usize))
            }
            Op::Pick(_, index) => {
                let index = self.int(i64::from(*index));
                self.get_item(v[0], index)
            }
            Op::Call { args, .. } => self.call_with_arguments(v[0], args, &v[1..]),
            Op::Format { conversion, .. } => self.format_field(v[0], *conversion, v.get(1).copied()),
            Op::Concat(_) => self.concatenate(&v),
            Op::Iter(_) => self.iterate(v[0]),
            Op::MakeFunction(function) => self.make_function(function),
            Op::Yield(_) => self.suspend_generator(v[0], None),
            Op::YieldFrom(register) => self.delegate(*register, v[0]),
            Op::ContextMethod { name, .. } => self.context_method(v[0], name),
            Op::Python { meaning, .. } => self.rare_operation(meaning, &v),
            Op::DeleteAttr { name, .. } if self.is_entering_own_manager(v[0]) => {
                let none = self.none();
                self.set_field(v[0], name, none)
            }
            Op::DeleteGlobal(_) | Op::DeleteAttr { .. } => Err(Stop::Unsupported),
            Op::DeleteCell(_) | Op::Next(_) | Op::Unsupported(_) => {
                self.exit_because(self.describe_instruction())
            }
        }
    }
}
