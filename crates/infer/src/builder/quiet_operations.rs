//! Tells whether the body of an `except` clause can neither raise nor run the program's own code.

use frazil_abi::{Place, StructKind, Symbol};
use frazil_flow::{self as flow, Arg, BinaryOp, Const, Name, Op, Reg, RegisterKind};
use frazil_ir::{Atom, DICT_FACTORY, DICT_VALUES, HeapKind, INT, Type, Value};
use rustc_hash::FxHashMap;

use super::Builder;
use super::classes::Definition;

/// The types of the registers that a clause has set so far. Those that do not matter are empty.
type Assigned = FxHashMap<Reg, Type>;

impl Builder<'_, '_> {
    /// The attributes that must be there for the block to be quiet. Gives nothing if that is not enough.
    pub(super) fn attributes_for_quiet(
        &mut self,
        block: &flow::Block,
        caught: Reg,
    ) -> Option<Vec<(Value, Name)>> {
        let (mut assigned, mut known, mut attributes) = (Assigned::default(), self.env.clone(), Vec::new());
        for instr in &block.instrs {
            (!instr.op.operands().contains(&caught) && !self.overwrites_object(instr)).then_some(())?;
            let ty = self.quiet_result(&instr.op, &assigned)?;
            if let Op::GetAttr { object, name, called: false } | Op::SetAttr { object, name, .. } = &instr.op
            {
                attributes.push((*known.get(object)?, name.clone()));
            }
            let Some(dst) = instr.dst else { continue };
            let copied = if let Op::Copy(source) = instr.op { known.get(&source).copied() } else { None };
            known.remove(&dst);
            known.extend(copied.map(|value| (dst, value)));
            assigned.insert(dst, ty);
        }
        Some(attributes)
    }

    pub(super) fn global_type(&mut self, name: &Name) -> Type {
        let place = self.cx.demand_place(Place::Global(self.globals(), name.clone()));
        self.cx.place_type(place)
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
        let nothing = Some(Type::never());
        match op {
            Op::Const(Const::Str(_)) => Some(Atom::Str.into()),
            Op::Const(Const::Int(_)) => Some(INT.into()),
            Op::Const(Const::Float(_)) => Some(Atom::Float.into()),
            Op::Const(_) | Op::List(_) => nothing,
            Op::Dict(_) if operands.is_empty() => nothing,
            Op::Copy(_) => operands.into_iter().next(),
            Op::Tuple(_) if operands.iter().all(is_simple_key) => {
                Some(Atom::structure(StructKind::Tuple, operands).into())
            }
            Op::Tuple(_) => nothing,
            Op::LoadGlobal(name) => Some(self.global_type(name)).filter(|ty| !ty.has(&Atom::Absent)),
            Op::StoreGlobal(name, _) if is_number(&self.global_type(name)) => nothing,
            Op::Binary { op: BinaryOp::Add | BinaryOp::Sub, .. } if operands.iter().all(is_number) => {
                Some(Type::number())
            }
            Op::GetItem { .. } if self.is_tally(&operands[0]) && is_simple_key(&operands[1]) => Some(Type::number()),
            Op::SetItem { .. } if self.is_plain_dict(&operands[0]) || self.is_tally(&operands[0]) => {
                nothing.filter(|_| is_simple_key(&operands[1]))
            }
            Op::GetAttr { name, called: true, .. } if &**name == "append" && self.is_plain_list(&operands[0]) => {
                Some(Atom::structure(StructKind::Method(name.clone()), operands).into())
            }
            Op::GetAttr { name, called: false, .. } => self.present_field(&operands[0], name),
            Op::SetAttr { name, .. } if !self.overrides(operands[0].single()?, "__setattr__") => {
                self.present_field(&operands[0], name).filter(is_number).and(nothing)
            }
            Op::Call { args, .. } => match (operands[0].single()?, &args[..]) {
                (Atom::Struct(StructKind::Method(name), list), [Arg::Positional(_)]) => {
                    nothing.filter(|_| &**name == "append" && self.is_plain_list(&list[0]))
                }
                (&Atom::Symbol(id), []) => nothing.filter(|_| {
                    matches!(self.cx.symbol(id), Symbol::Function { library_name: Some(name), .. } if &**name == "end_of_items")
                }),
                _ => None,
            },
            _ => None,
        }
    }

    fn is_plain_list(&self, ty: &Type) -> bool {
        !ty.is_never() && ty.all(|atom| self.heap_kind(atom) == Some(&HeapKind::List(None)))
    }

    /// Whether it is a `Counter` or a `defaultdict(int)` of numbers, which has one for every key.
    fn is_tally(&self, ty: &Type) -> bool {
        let Some(atom @ &Atom::Heap(heap)) = ty.single() else { return false };
        let Some(&HeapKind::Dict(Some(class))) = self.heap_kind(atom) else { return false };
        let is_named = |atom: &Atom, name: &str| self.builtin_name(atom).as_deref() == Some(name);
        let fills_gaps = match self.class(class) {
            Some(class) => (&*class.module, &*class.qualname) == ("collections", "Counter"),
            None => {
                let factory = self.cx.lattice.field_type(heap, DICT_FACTORY);
                is_named(&Atom::Symbol(class), "collections.defaultdict")
                    && factory.single().is_some_and(|atom| is_named(atom, "builtins.int"))
            }
        };
        fills_gaps && self.cx.lattice.field_type(heap, DICT_VALUES).all(is_small_number)
    }

    /// The type of an attribute that instances are seen to have, and that its class has no say in.
    fn present_field(&mut self, ty: &Type, name: &Name) -> Option<Type> {
        let atom = ty.single().filter(|atom| self.is_instance_atom(atom))?;
        let definition = self.look_up(self.user_class(atom)?, name);
        let (heap, field) = self.instance_field(atom, name)?;
        let is_present = matches!(definition, Definition::Missing | Definition::Slot)
            && !self.cx.lattice.get(heap).fields[field].may_be_missing;
        Some(self.cx.lattice.field_type(heap, field)).filter(|ty| is_present && !ty.is_never())
    }
}

fn is_small_number(atom: &Atom) -> bool {
    matches!(*atom, INT | Atom::Float | Atom::Bool)
}

fn is_number(ty: &Type) -> bool {
    !ty.is_never() && ty.all(is_small_number)
}

fn is_simple_key(ty: &Type) -> bool {
    !ty.is_never()
        && ty.all(|atom| match atom {
            Atom::Struct(StructKind::Tuple, fields) => fields.iter().all(is_simple_key),
            _ => matches!(atom, Atom::Int(_) | Atom::Str | Atom::Float | Atom::Bool | Atom::None),
        })
}
