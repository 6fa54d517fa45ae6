//! `except KeyError: counts[word] = 1`, `except StopIteration: return False` and the like, with no exception made.
//!
//! Such a clause can neither raise nor call, so it has no way to see the exception. A blank one stands in for it.

use frazil_abi::{Place, StructKind};
use frazil_flow::{self as flow, Const, Meaning, Op, Reg, RegisterKind, Terminator};
use frazil_ir::{Atom, HeapKind, INT, Type};
use rustc_hash::FxHashMap;

use super::Builder;

/// The types of the registers that a clause has set so far. Those that do not matter are empty.
type Assigned = FxHashMap<Reg, Type>;

impl Builder<'_, '_> {
    /// The current instruction has not found its item. Gives nothing, having done nothing, if CPython must raise.
    pub(super) fn skip_to_quiet_clause(&mut self) -> Option<()> {
        let flow = self.flow.clone();
        let error = match self.instr()?.op {
            Op::GetItem { object, .. } if self.is_plain_dict(&self.ty(*self.env.get(&object)?)) => "KeyError",
            Op::Call { callee, .. }
                if self.builtin_name(self.ty(*self.env.get(&callee)?).single()?)?
                    == "builtins.next".into() =>
            {
                "StopIteration"
            }
            _ => return None,
        };
        let (caught, blocks) =
            self.handlers().next().map(|handler| (handler.caught, handler.blocks.clone()))?;
        let test = flow.block(blocks.start);
        let ([class, matching, _truth], &Terminator::Branch { then: clause, .. }) =
            (&test.instrs[..], &test.terminator)
        else {
            return None;
        };
        let (Op::LoadGlobal(name), Op::Python { meaning: Meaning::ExceptionMatches, .. }) =
            (&class.op, &matching.op)
        else {
            return None;
        };
        let body = flow.block(clause);
        let leaves = match body.terminator {
            Terminator::Jump(target) => !blocks.contains(&target),
            Terminator::Return(_) => true,
            _ => false,
        };
        (&**name == error && leaves && self.is_built_in(name)).then_some(())?;
        let mut assigned = Assigned::default();
        for instr in &body.instrs {
            (!instr.op.operands().contains(&caught) && !self.overwrites_object(instr)).then_some(())?;
            let ty = self.quiet_result(&instr.op, &assigned)?;
            assigned.extend(instr.dst.map(|dst| (dst, ty)));
        }
        let blank = self.python_constant(format!("__import__('builtins').{error}()"));
        self.env.insert(caught, blank);
        self.go_to(clause);
        Some(())
    }

    pub(super) fn is_plain_dict(&self, ty: &Type) -> bool {
        !ty.is_never() && ty.all(|atom| self.heap_kind(atom) == Some(&HeapKind::Dict(None)))
    }

    /// Its finalizer would see the exception.
    fn overwrites_object(&self, instr: &flow::Instr) -> bool {
        instr.dst.and_then(|dst| self.env.get(&dst)).is_some_and(|old| self.ty(*old).has(&Atom::Object))
    }

    /// Gives nothing if the operation might raise.
    fn quiet_result(&mut self, op: &Op, assigned: &Assigned) -> Option<Type> {
        let bound = |reg: &Reg| {
            let is_temporary = self.flow.register(*reg).kind == RegisterKind::Temporary;
            let ty = assigned.get(reg).cloned().or_else(|| self.env.get(reg).map(|value| self.ty(*value)));
            ty.or(is_temporary.then(Type::never)).filter(|ty| !ty.has(&Atom::Absent))
        };
        let operands: Vec<Type> = op.operands().iter().map(bound).collect::<Option<_>>()?;
        match op {
            Op::Const(Const::Str(_)) => Some(Atom::Str.into()),
            Op::Const(Const::Int(_)) => Some(INT.into()),
            Op::Const(_) | Op::List(_) => Some(Type::never()),
            Op::Dict(_) if operands.is_empty() => Some(Type::never()),
            Op::Copy(_) => operands.into_iter().next(),
            Op::Tuple(_) if operands.iter().all(is_simple_key) => {
                Some(Atom::structure(StructKind::Tuple, operands).into())
            }
            Op::LoadGlobal(name) => {
                let place = self.cx.demand_place(Place::Global(self.globals(), name.clone()));
                Some(self.cx.place_type(place)).filter(|ty| !ty.has(&Atom::Absent))
            }
            Op::SetItem { .. } if self.is_plain_dict(&operands[0]) && is_simple_key(&operands[1]) => {
                Some(Type::never())
            }
            _ => None,
        }
    }
}

fn is_simple_key(ty: &Type) -> bool {
    !ty.is_never()
        && ty.all(|atom| match atom {
            Atom::Struct(StructKind::Tuple, fields) => fields.iter().all(is_simple_key),
            _ => matches!(atom, Atom::Int(_) | Atom::Str | Atom::Float | Atom::Bool | Atom::None),
        })
}
