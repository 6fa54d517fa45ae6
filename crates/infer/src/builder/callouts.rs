//! Hands one instruction to CPython without leaving native code.

use frazil_abi::{Cause, Reach, RemarkKind, StructKind};
use frazil_flow::{self as flow, CompareOp};
use frazil_ir::{Atom, CONTENTS, HeapId, HeapKind, INT, Inst, Op, Type, Value};

use super::{Builder, Step, Stop};
use crate::registry::Returns;

impl Builder<'_, '_> {
    pub(super) fn operand_values(&mut self) -> Step<Vec<Value>> {
        let operands = self.instr().map(|instr| instr.op.operands()).unwrap_or_default();
        operands.into_iter().map(|register| self.read(register)).collect()
    }

    /// Gives what native code could not do to CPython.
    pub(super) fn or_call_out(&mut self, step: Step) -> Step {
        if !matches!(step, Err(Stop::Unsupported)) {
            return step;
        }
        let expected = match self.instr().map(|instr| &instr.op) {
            Some(flow::Op::Truth(_) | flow::Op::Compare(CompareOp::In | CompareOp::NotIn, ..)) => {
                Atom::Bool.into()
            }
            Some(flow::Op::Format { .. } | flow::Op::Concat(_)) => Atom::Str.into(),
            Some(
                flow::Op::Iter(_) | flow::Op::ContextMethod { .. } | flow::Op::GetAttr { called: true, .. },
            ) => Atom::Object.into(),
            _ => Type::never(),
        };
        let operands = self.operand_values()?;
        let is_flat = |value: &Value| !self.ty(*value).holds(&|atom| atom.heap().is_some());
        let is_call = matches!(
            self.instr().map(|instr| &instr.op),
            Some(flow::Op::Call { .. } | flow::Op::Python { .. } | flow::Op::DeleteGlobal(_))
        );
        let is_harmless = !is_call && operands.iter().all(is_flat) && self.are_plain_data(&operands);
        self.call_out(if is_harmless { Reach::Operands } else { Reach::Anything }, expected)
    }

    /// For an operation that neither changes nor keeps a native container, and whose result has this type.
    pub(super) fn call_out_for(&mut self, expected: Type) -> Step {
        let mut operands = self.operand_values()?;
        if matches!(self.instr().map(|instr| &instr.op), Some(flow::Op::Call { .. }))
            && self.is_builtin_function(operands[0])
        {
            operands.remove(0);
        }
        let reach = if self.are_plain_data(&operands) { Reach::Operands } else { Reach::Anything };
        self.call_out(reach, expected)
    }

    /// Such as `len`, or `int.from_bytes`, which is bound to its type.
    fn is_builtin_function(&self, callee: Value) -> bool {
        self.ty(callee).all(|atom| match atom {
            Atom::Struct(StructKind::Method(_), receiver) => {
                receiver[0].all(|atom| self.builtin_name(atom).is_some())
            }
            _ => self.builtin_name(atom).is_some(),
        })
    }

    pub(super) fn call_out_described(&mut self, returns: Returns) -> Step {
        let expected = self.described_type(returns);
        self.call_out_for(expected)
    }

    pub(super) fn described_type(&mut self, returns: Returns) -> Type {
        match returns {
            Returns::Unknown => Type::never(),
            Returns::None => Atom::None.into(),
            Returns::Bool => Atom::Bool.into(),
            Returns::Int => INT.into(),
            Returns::Float => Atom::Float.into(),
            Returns::Complex => Atom::complex().into(),
            Returns::Str => Atom::Str.into(),
            Returns::Bytes => Atom::Bytes.into(),
            Returns::Object => Atom::Object.into(),
            Returns::Buffer(buffer) => Atom::Buffer(buffer).into(),
            Returns::Tuple(fields) => {
                Atom::structure(StructKind::Tuple, fields.iter().map(|field| self.described_type(*field)))
                    .into()
            }
            Returns::List(item) => {
                let item = self.described_type(*item);
                self.list_of(&item)
            }
        }
    }

    pub(super) fn list_of(&mut self, item: &Type) -> Type {
        let list = self.site(HeapKind::List(None));
        self.cx.lattice.grow_field(list, CONTENTS, item);
        Atom::Heap(list).into()
    }

    /// Whether CPython can work on copies of these values without running any of the user's code.
    pub(super) fn are_plain_data(&self, values: &[Value]) -> bool {
        values.iter().all(|value| self.is_plain_data(self.out.ty(*value), &mut Vec::new()))
    }

    fn is_plain_data(&self, ty: &Type, seen: &mut Vec<HeapId>) -> bool {
        ty.all(|atom| match atom {
            Atom::Object | Atom::Symbol(_) => false,
            Atom::Struct(
                StructKind::Tuple
                | StructKind::Complex
                | StructKind::Range
                | StructKind::Slice
                | StructKind::Method(_)
                | StructKind::Keywords(_)
                | StructKind::DictView(_),
                fields,
            ) => fields.iter().all(|field| self.is_plain_data(field, seen)),
            Atom::Struct(..) => false,
            Atom::Heap(heap) if seen.contains(heap) => true,
            Atom::Heap(heap) => {
                seen.push(*heap);
                let heap = self.cx.lattice.get(*heap);
                matches!(heap.kind, HeapKind::List(None) | HeapKind::Tuple | HeapKind::Dict | HeapKind::Set)
                    && heap.fields.iter().all(|field| self.is_plain_data(&field.ty, seen))
            }
            _ => true,
        })
    }

    /// The result has the expected type, or one that the instruction has been seen to give.
    pub(super) fn call_out(&mut self, reach: Reach, mut expected: Type) -> Step {
        let what = self.describe_instruction();
        if self.is_nested {
            return self.exit_because(what);
        }
        let is_used = self.instr().is_some_and(|instr| instr.dst.is_some());
        if is_used {
            let seen = self.cx.observe_results(self.current_site());
            let has_run = seen.is_some();
            self.cx.lattice.grow(&mut expected, &seen.unwrap_or_default());
            if expected.all(|atom| *atom == Atom::Exhausted) {
                if has_run {
                    return self.exit_because(format!(
                        "{what} gives an object with a `__del__` or a weak reference"
                    ));
                }
                self.remark(RemarkKind::Unseen, what);
                return self.exit(Cause::Unseen);
            }
        }
        self.remark(
            if reach == Reach::Operands { RemarkKind::CheapCallout } else { RemarkKind::Callout },
            what,
        );
        let args = self.operand_values()?;
        let guard = Some(self.pending_guard(None));
        let dst = is_used.then(|| self.add_value(expected));
        let op = Op::CallOut { code: self.code, point: self.point, reach };
        self.out.block_mut(self.block).insts.push(Inst { dst, op, args, guard });
        self.has_effect = true;
        if reach == Reach::Anything {
            self.cx.lattice.changed |= !std::mem::replace(&mut self.cx.reaches_anything, true);
            self.forget_globals(true);
        }
        Ok(dst.unwrap_or_else(|| self.none()))
    }

    /// Names the current instruction and the types of its operands, for `frazil explain`.
    pub(super) fn describe_instruction(&self) -> String {
        let Some(instr) = self.instr() else { return "this statement".into() };
        let operand = |index: usize| {
            let value = instr.op.operands().get(index).and_then(|register| self.env.get(register).copied());
            value.map_or_else(Type::never, |value| self.ty(value))
        };
        let name = |index| format!("`{}`", self.cx.type_name(&operand(index)).replace(['<', '>'], ""));
        match &instr.op {
            flow::Op::Call { .. } => match operand(0).single() {
                Some(Atom::Struct(StructKind::Method(method), receiver)) => {
                    format!("the call of `{}.{method}`", self.cx.type_name(&receiver[0]))
                }
                Some(Atom::Object) => "a call of an object that stays in CPython".into(),
                _ => format!("the call of {}", name(0)),
            },
            flow::Op::Binary { op, .. } => {
                format!("`{}` on {} and {}", super::operators::spelling(*op).1, name(0), name(1))
            }
            flow::Op::Compare(..) => format!("the comparison of {} with {}", name(0), name(1)),
            flow::Op::GetAttr { name: attribute, .. }
            | flow::Op::SetAttr { name: attribute, .. }
            | flow::Op::DeleteAttr { name: attribute, .. } => {
                format!("the attribute `{attribute}` of {}", name(0))
            }
            flow::Op::GetItem { .. } | flow::Op::SetItem { .. } | flow::Op::DeleteItem { .. } => {
                format!("indexing {} with {}", name(0), name(1))
            }
            flow::Op::Iter(_) | flow::Op::Next(_) | flow::Op::Unpack { .. } => {
                format!("iterating over {}", name(0))
            }
            flow::Op::Format { .. } => format!("formatting {}", name(0)),
            flow::Op::ContextMethod { .. } => format!("`with` on {}", name(0)),
            flow::Op::Unsupported(what) => what.to_string(),
            _ if instr.op.operands().is_empty() => "this operation".into(),
            _ => format!("this operation on {}", name(0)),
        }
    }
}
