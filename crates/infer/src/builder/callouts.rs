//! Hands one instruction to CPython without leaving native code.

use frazil_abi::{Cause, Raising, Reach, RemarkKind, StructKind};
use frazil_flow::{self as flow, BinaryOp, CompareOp};
use frazil_ir::{Atom, CONTENTS, HeapId, HeapKind, INT, Inst, Op, Type, Value};

use super::exceptions::Raiser;
use super::{Builder, Step, Stop};
use crate::registry::{Returns, is_manager_helper};

impl Builder<'_, '_> {
    pub(super) fn operand_values(&mut self) -> Step<Vec<Value>> {
        let operands = self.flow.operands_at(self.point);
        operands.into_iter().map(|register| self.read(register)).collect()
    }

    /// Gives what native code could not do to CPython.
    pub(super) fn or_call_out(&mut self, step: Step) -> Step {
        if !matches!(step, Err(Stop::Unsupported)) {
            return step;
        }
        if self.is_arithmetic_on_text() {
            return self.raises();
        }
        let expected = match self.instr().map(|instr| &instr.op) {
            Some(flow::Op::Truth(_) | flow::Op::Compare(CompareOp::In | CompareOp::NotIn, ..)) => {
                Atom::Bool.into()
            }
            Some(flow::Op::Format { .. } | flow::Op::Concat(_)) => Atom::Str.into(),
            Some(
                flow::Op::Iter(_) | flow::Op::ContextMethod { .. } | flow::Op::GetAttr { called: true, .. },
            ) => Atom::Object.into(),
            Some(flow::Op::Call { callee, .. })
                if self.env.get(callee).is_some_and(|callee| self.makes_objects(*callee)) =>
            {
                Atom::Object.into()
            }
            // Only a path is divided by a string.
            Some(flow::Op::Binary { op: BinaryOp::Div, right, .. })
                if self.env.get(right).is_some_and(|name| self.ty(*name).is(&Atom::Str)) =>
            {
                Atom::Object.into()
            }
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

    /// Such as `"a" - 1`, which one arm of a union leads to. It would never be seen to run.
    fn is_arithmetic_on_text(&self) -> bool {
        let Some(&flow::Op::Binary { op, left, right, .. }) = self.instr().map(|instr| &instr.op) else {
            return false;
        };
        let atom = |register| self.ty(*self.env.get(&register)?).single().cloned();
        match (op, atom(left), atom(right)) {
            (BinaryOp::Add, Some(Atom::Str), Some(Atom::Str)) | (BinaryOp::Mod, Some(Atom::Str), _) => false,
            (BinaryOp::Mul, Some(Atom::Str), Some(count)) | (BinaryOp::Mul, Some(count), Some(Atom::Str))
                if count.is_integer() =>
            {
                false
            }
            (_, Some(Atom::Str), Some(other)) | (_, Some(other), Some(Atom::Str)) => {
                other.is_number() || matches!(other, Atom::Str | Atom::None)
            }
            _ => false,
        }
    }

    /// For an operation that neither changes nor keeps a native container, and whose result has this type.
    pub(super) fn call_out_for(&mut self, expected: Type) -> Step {
        let operands = self.operand_values()?;
        self.call_out(self.reach_of(&operands), expected)
    }

    /// That of such an operation on these operands.
    pub(super) fn reach_of(&self, operands: &[Value]) -> Reach {
        let is_call = matches!(self.instr().map(|instr| &instr.op), Some(flow::Op::Call { .. }));
        let data = &operands[usize::from(is_call && self.is_builtin_function(operands[0]))..];
        let is_spent = |value: &Value| matches!(self.atom(*value), Atom::Struct(StructKind::Forward, parts) if parts[0].fields().is_empty() && parts[0].all(Atom::is_fixed_tuple));
        if data.iter().all(|value| is_spent(value) || self.are_plain_data(&[*value])) {
            Reach::Operands
        } else {
            Reach::Anything
        }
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
            // It warns when it is taken as a real number, and a warning needs the user's frame.
            Atom::NumpyScalar(dtype) => !dtype.is_complex(),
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
                matches!(
                    heap.kind,
                    HeapKind::List(None)
                        | HeapKind::Tuple
                        | HeapKind::Dict(None)
                        | HeapKind::Set
                        | HeapKind::FrozenSet
                        | HeapKind::Deque
                ) && heap.fields.iter().all(|field| self.is_plain_data(&field.ty, seen))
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
        let mut gives_object = false;
        if is_used {
            let known = self.instr().and_then(|instr| {
                crate::registry::result_in(self.cx.module_of(self.code), &self.flow.qualname, &instr.op)
            });
            let known = self.described_type(known.unwrap_or(Returns::Unknown));
            self.cx.lattice.grow(&mut expected, &known);
            let seen = self.cx.observe_results(self.current_site());
            let has_run = seen.is_some();
            self.cx.lattice.grow(&mut expected, &seen.unwrap_or_default());
            if expected.is_never() && !has_run && matches!(self.only_use(), Some(flow::Op::Truth(_))) {
                expected = Atom::Bool.into();
            }
            let reads_text = self.flow.reads_text_line(self.point) || self.flow.reads_whole_text(self.point);
            if !has_run && (reads_text || self.steps_for_map()) {
                self.cx.lattice.grow(&mut expected, &Atom::Str.into());
            }
            // Most likely a file, which is often written only after the hot part.
            let is_context = (!has_run && self.enters_context()) || self.flow.gives_manager(self.point);
            gives_object = (expected.is_never() && !has_run && self.is_only_shown()) || self.makes_manager();
            if (expected.is_never() && is_context) || gives_object {
                expected = Atom::Object.into();
            }
            self.merge_closures_with_operands(&expected)?;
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
        let (args, mut raising) = (self.operand_values()?, Raising { gives_object, ..self.raising() });
        if raising.is_caught {
            raising.drops_value = !is_used;
            let value = if is_used { expected } else { Atom::Absent.into() };
            expected = self.cx.lattice.join(&value, &super::raised().into());
        }
        let result = (is_used || raising.is_caught).then(|| self.cx.lattice.resolve(&expected));
        let outcome = self.emit_call_out(reach, args, result, raising);
        let value = outcome.map(|outcome| self.unless_raised(outcome, Raiser::CallOut)).transpose()?;
        Ok(value.filter(|_| is_used).unwrap_or_else(|| self.none()))
    }

    /// Whether the result goes into an f-string or to `print`, and nowhere else. Reports come after the hot part, so
    /// they have seldom been seen to run.
    fn is_only_shown(&mut self) -> bool {
        let (flow, Some(result)) = (self.flow.clone(), self.instr().and_then(|instr| instr.dst)) else {
            return false;
        };
        let block = flow.block(self.point.block);
        let mut later = block.instrs.iter().zip(0..).skip(self.point.index as usize + 1);
        let Some((user, index)) = later.find(|(instr, _)| instr.op.operands().contains(&result)) else {
            return false;
        };
        let is_print = |callee| {
            let loaded = block.instrs[..index as usize].iter().rfind(|instr| instr.dst == Some(callee));
            matches!(loaded.map(|instr| &instr.op), Some(flow::Op::LoadGlobal(name)) if &**name == "print")
        };
        let shows = match &user.op {
            &flow::Op::Format { spec, .. } => spec != Some(result),
            flow::Op::Call { callee, args } => {
                is_print(*callee)
                    && args.iter().any(|arg| matches!(arg, flow::Arg::Positional(reg) if *reg == result))
                    && self.is_built_in(&"print".into())
            }
            _ => false,
        };
        let is_dead_after = !flow.live_at(flow::Point { index: index + 1, ..self.point }).contains(&result);
        shows && is_dead_after && flow.register(result).kind == flow::RegisterKind::Temporary
    }

    /// What a `map` or a `filter` takes from CPython is most often the lines of a file.
    fn steps_for_map(&self) -> bool {
        self.cx.is_library(self.code)
            && matches!(&*self.flow.name, "mapped" | "filtered")
            && matches!(self.instr().map(|instr| &instr.op), Some(flow::Op::Next(_)))
    }

    /// Whether it calls a `contextmanager` for a `with` statement. Its generator stays in CPython, so the rest may too.
    fn makes_manager(&self) -> bool {
        let Some(flow::Op::Call { callee, .. }) = self.instr().map(|instr| &instr.op) else { return false };
        let is_helper = |atom: &Atom| {
            self.code_of(atom).is_some_and(|code| {
                is_manager_helper(self.cx.module_of(code), &self.cx.world.function(code).qualname)
            })
        };
        self.flow.gives_manager(self.point)
            && self.env.get(callee).is_some_and(|it| self.ty(*it).all(is_helper))
    }

    /// Whether the instruction calls the `__enter__` of a `with` statement.
    fn enters_context(&self) -> bool {
        let Some(&flow::Op::Call { callee, .. }) = self.instr().map(|instr| &instr.op) else { return false };
        self.flow.block(self.point.block).instrs.iter().any(|instr| {
            instr.dst == Some(callee)
                && matches!(&instr.op, flow::Op::ContextMethod { name, .. } if &**name == "__enter__")
        })
    }

    /// A decorator gives back the function that it was given, inside something else.
    fn merge_closures_with_operands(&mut self, result: &Type) -> Step<()> {
        let held = result
            .atoms()
            .iter()
            .flat_map(|atom| if let Atom::Struct(_, fields) = atom { &fields[..] } else { &[] });
        let returned: Vec<HeapId> = held.chain([result]).flat_map(Type::heaps).collect();
        for operand in self.operand_values()? {
            for given in self.ty(operand).heaps() {
                let kind = self.cx.lattice.kind(given).clone();
                for heap in &returned {
                    if matches!(kind, HeapKind::Closure { .. }) && *self.cx.lattice.kind(*heap) == kind {
                        self.cx.lattice.join(&Atom::Heap(given).into(), &Atom::Heap(*heap).into());
                    }
                }
            }
        }
        Ok(())
    }

    pub(super) fn emit_call_out(
        &mut self,
        reach: Reach,
        args: Vec<Value>,
        result: Option<Type>,
        raising: Raising,
    ) -> Option<Value> {
        let guard = Some(self.pending_guard(None));
        let dst = result.map(|ty| self.add_value(ty));
        let op = Op::CallOut { code: self.code, point: self.point, reach, raising };
        self.while_handling(|b| b.out.block_mut(b.block).insts.push(Inst { dst, op, args, guard }));
        self.has_effect = true;
        if reach == Reach::Anything {
            self.cx.lattice.changed |= !std::mem::replace(&mut self.cx.reaches_anything, true);
            self.forget_globals(true);
        }
        dst
    }

    /// Names the current instruction and the types of its operands, for `frazil explain`.
    pub(super) fn describe_instruction(&self) -> String {
        let Some(instr) = self.instr() else { return "this statement".into() };
        let operand = |index: usize| {
            let value = instr.op.operands().get(index).and_then(|register| self.env.get(register).copied());
            value.map_or_else(Type::never, |value| self.ty(value))
        };
        let name = |index| {
            format!(
                "`{}`",
                self.cx
                    .type_name(&operand(index))
                    .replace('<', "")
                    .replace("->", "returning")
                    .replace('>', "")
            )
        };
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
