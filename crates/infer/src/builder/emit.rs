//! Emits single operations, folding those whose outcome the types already give.

use frazil_abi::{Cause, StructKind, Width};
use frazil_flow::{Const, Name};
use frazil_ir::{Atom, Field, HeapId, HeapKind, INT, Inst, Op, Primitive, Type, Value, primitives as p};

use super::complex::imaginary_literal;
use super::{Builder, Knowledge, Step, Test};

/// Integers below this in magnitude are exact as doubles.
pub const EXACT_IN_DOUBLE: u64 = 1 << 53;

impl Builder<'_, '_> {
    pub(super) fn add_value(&mut self, ty: Type) -> Value {
        self.known.push(Knowledge::default());
        self.out.add_value(ty)
    }

    pub(super) fn ty(&self, value: Value) -> Type {
        self.out.ty(value).clone()
    }

    /// The type of a value that has been dispatched on; of a union, its first atom.
    pub(super) fn atom(&self, value: Value) -> Atom {
        self.out.ty(value).atoms().first().cloned().unwrap_or(Atom::Absent)
    }

    pub(super) fn heap_kind(&self, atom: &Atom) -> Option<&HeapKind> {
        atom.heap().map(|heap| self.cx.lattice.kind(heap))
    }

    pub(super) fn heap_of(&self, value: Value) -> HeapId {
        self.out.ty(value).heaps().next().expect("the value is a heap object")
    }

    pub(super) fn push(
        &mut self,
        op: Op,
        args: &[Value],
        ty: Option<Type>,
        cause: Option<Cause>,
    ) -> Option<Value> {
        let guard = cause.map(|cause| self.guard(cause));
        let dst = ty.map(|ty| self.add_value(ty));
        self.out.block_mut(self.block).insts.push(Inst { dst, op, args: args.to_vec(), guard });
        dst
    }

    pub(super) fn emit(&mut self, op: Op, args: &[Value], ty: Type, cause: Option<Cause>) -> Value {
        self.push(op, args, Some(ty), cause).expect("it has a type, so it has a value")
    }

    /// A primitive whose row gives its result's type, and whose failure CPython would raise for.
    pub(super) fn prim(&mut self, primitive: &'static Primitive, args: &[Value]) -> Value {
        self.prim_or(primitive, args, Cause::Raises)
    }

    pub(super) fn prim_or(&mut self, primitive: &'static Primitive, args: &[Value], cause: Cause) -> Value {
        self.typed_primitive(primitive, args, primitive.result.ty(), cause)
    }

    pub(super) fn prim_as(&mut self, primitive: &'static Primitive, args: &[Value], ty: Type) -> Value {
        self.typed_primitive(primitive, args, ty, Cause::Raises)
    }

    fn typed_primitive(
        &mut self,
        primitive: &'static Primitive,
        args: &[Value],
        ty: Type,
        cause: Cause,
    ) -> Value {
        let is_tried = cause == Cause::Raises && self.can_catch_failure() && primitive.can_be_tried();
        if is_tried && ty.single().is_some() {
            return self.try_primitive(primitive, args, &ty);
        }
        let value = self.emit(Op::Primitive(primitive), args, ty, primitive.fails.map(|_| cause));
        self.has_effect |= primitive.has_effect();
        value
    }

    /// Changes an object that nothing else has seen yet, which is harmless to do again.
    pub(super) fn fill(&mut self, primitive: &'static Primitive, args: &[Value]) {
        self.push(Op::Primitive(primitive), args, None, primitive.fails.map(|_| Cause::Raises));
    }

    pub(super) fn unit(&mut self, atom: Atom) -> Value {
        self.emit(Op::Unit, &[], atom.into(), None)
    }

    pub(super) fn none(&mut self) -> Value {
        self.unit(Atom::None)
    }

    pub(super) fn literal(&mut self, constant: Const) -> Value {
        let atom = match &constant {
            Const::None => return self.none(),
            Const::Bool(_) => Atom::Bool,
            Const::Int(_) => INT,
            Const::BigInt(digits) if digits.parse::<i128>().is_ok() => Atom::Int(Width::Bits128),
            Const::BigInt(_) => Atom::Int(Width::Unbounded),
            Const::Float(_) => Atom::Float,
            Const::Str(_) => Atom::Str,
            Const::Bytes(_) => Atom::Bytes,
            Const::Other(text) if text.contains(['"', '\'']) => Atom::Str,
            Const::Other(text) if let Some(part) = imaginary_literal(text) => {
                return self.complex_literal(part);
            }
            Const::Other(_) => Atom::Object,
        };
        let value = self.emit(Op::Const(constant.clone()), &[], atom.into(), None);
        self.known[value.index()].constant = Some(constant);
        value
    }

    pub(super) fn int(&mut self, value: i64) -> Value {
        self.literal(Const::Int(value))
    }

    pub(super) fn bool(&mut self, value: bool) -> Value {
        self.literal(Const::Bool(value))
    }

    pub(super) fn constant(&self, value: Value) -> Option<&Const> {
        self.known[value.index()].constant.as_ref()
    }

    pub(super) fn known_int(&self, value: Value) -> Option<i64> {
        if let Some(Const::Int(int)) = self.constant(value) { Some(*int) } else { None }
    }

    pub(super) fn known_bool(&self, value: Value) -> Option<bool> {
        if let Some(Const::Bool(bool)) = self.constant(value) { Some(*bool) } else { None }
    }

    pub(super) fn known_str(&self, value: Value) -> Option<Name> {
        if let Some(Const::Str(text)) = self.constant(value) { Some(text.clone()) } else { None }
    }

    pub(super) fn not(&mut self, condition: Value) -> Value {
        if let Some(known) = self.known_bool(condition) {
            return self.bool(!known);
        }
        let negated = self.prim(&p::NOT, &[condition]);
        self.known[negated.index()].test = self.known[condition.index()].test.clone().map(|test| Test {
            subject: test.subject,
            if_true: test.if_false,
            if_false: test.if_true,
        });
        negated
    }

    /// Converts to a type that holds the value's.
    pub(super) fn widen(&mut self, value: Value, to: &Type) -> Value {
        let from = self.ty(value);
        if from == *to {
            return value;
        }
        if let (Some(Atom::Struct(..)), Some(Atom::Struct(kind, fields))) = (from.single(), to.single()) {
            let parts = self.parts(value).into_iter().zip(fields.iter());
            let parts: Vec<Value> = parts.map(|(part, field)| self.widen(part, field)).collect();
            return self.pack(kind.clone(), &parts);
        }
        let is_small = self.known_int(value).is_some_and(|int| int.unsigned_abs() < EXACT_IN_DOUBLE);
        let may_fail = self.ints_as_floats() && !is_small && self.turns_int_into_float(&from, to);
        self.emit(Op::Widen, &[value], to.clone(), may_fail.then_some(Cause::LargeIntAmongFloats))
    }

    pub(super) fn ints_as_floats(&self) -> bool {
        !self.cx.facts.large_ints_among_floats
    }

    fn turns_int_into_float(&self, from: &Type, to: &Type) -> bool {
        from.any(|atom| match (atom, to.counterpart(atom)) {
            (&INT, _) => to.could_hold_int_as_float() && !from.could_hold_int_as_float(),
            (Atom::Struct(_, fields), Some(Atom::Struct(_, wider))) => {
                fields.iter().zip(wider.iter()).any(|(field, wider)| self.turns_int_into_float(field, wider))
            }
            (Atom::Struct(_, fields), None) => {
                let homes = to.heaps().filter(|heap| *self.cx.lattice.kind(*heap) == HeapKind::Tuple);
                let mut items = homes.map(|heap| self.cx.lattice.get(heap).contents());
                items.any(|item| fields.iter().any(|field| self.turns_int_into_float(field, item)))
            }
            _ => false,
        })
    }

    /// Converts to some of the value's atoms, which a test has shown it to be one of.
    pub(super) fn narrow(&mut self, value: Value, to: &Type) -> Value {
        self.narrow_or(value, to, None)
    }

    /// Exits unless the value is one of the atoms that `keep` accepts.
    pub(super) fn expect(&mut self, value: Value, keep: impl FnMut(&Atom) -> bool) -> Step {
        let kept = self.ty(value).filter(keep);
        if kept.is_never() {
            return self.raises();
        }
        if self.can_catch_failure() && self.cx.facts.raising.contains(&self.current_site()) {
            let is_kept = self.is_one_of(value, |atom| kept.has(atom));
            self.require_or_raise(is_kept)?;
            return Ok(self.narrow(value, &kept));
        }
        Ok(self.narrow_or(value, &kept, Some(Cause::Raises)))
    }

    pub(super) fn narrow_or(&mut self, value: Value, to: &Type, cause: Option<Cause>) -> Value {
        if self.out.ty(value) == to {
            return value;
        }
        let narrowed = self.emit(Op::Narrow, &[value], to.clone(), cause);
        self.known[narrowed.index()].origin = Some(value);
        self.env.values_mut().filter(|held| **held == value).for_each(|held| *held = narrowed);
        narrowed
    }

    /// Whether the value is one of the atoms that `accept` takes. A branch on the answer narrows it.
    pub(super) fn is_one_of(&mut self, value: Value, accept: impl FnMut(&Atom) -> bool) -> Value {
        let ty = self.ty(value);
        let if_true = ty.filter(accept);
        let if_false = ty.filter(|atom| !if_true.has(atom));
        if if_true.is_never() || if_false.is_never() {
            return self.bool(if_false.is_never());
        }
        let answer = self.emit(Op::Is(if_true.clone()), &[value], Atom::Bool.into(), None);
        self.known[answer.index()].test = Some(Test { subject: value, if_true, if_false });
        answer
    }

    pub(super) fn pack(&mut self, kind: StructKind, parts: &[Value]) -> Value {
        let ty = Atom::structure(kind, parts.iter().map(|part| self.ty(*part))).into();
        let value = self.emit(Op::Pack, parts, ty, None);
        self.known[value.index()].parts = Some(parts.to_vec());
        value
    }

    pub(super) fn part(&mut self, value: Value, index: usize) -> Value {
        match &self.known[value.index()].parts {
            Some(parts) => parts[index],
            None => self.emit(Op::Extract(index), &[value], self.out.ty(value).fields()[index].clone(), None),
        }
    }

    pub(super) fn parts(&mut self, value: Value) -> Vec<Value> {
        (0..self.out.ty(value).fields().len()).map(|index| self.part(value, index)).collect()
    }

    /// The allocation site of the current instruction.
    pub(super) fn site(&mut self, kind: HeapKind) -> HeapId {
        self.cx.site(self.id, self.point, kind)
    }

    /// The value as a field of `heap` holds it. The field's type grows to take it.
    pub(super) fn stored_in(&mut self, heap: HeapId, field: usize, value: Value) -> Value {
        let ty = self.cx.lattice.grow_field(heap, field, &self.ty(value));
        self.widen(value, &ty)
    }

    /// A cell, a closure, a generator or a boxed iterator.
    pub(super) fn new_record(&mut self, kind: HeapKind, fields: &[Value]) -> Value {
        let heap = self.site(kind);
        let fields: Vec<Value> =
            fields.iter().enumerate().map(|(index, value)| self.stored_in(heap, index, *value)).collect();
        let record = self.emit(Op::New, &[], Atom::Heap(heap).into(), None);
        for (index, value) in fields.into_iter().enumerate() {
            self.push(Op::InitField(Field::positional_name(index)), &[record, value], None, None);
        }
        record
    }

    pub(super) fn load_field(&mut self, record: Value, index: usize) -> Value {
        let ty = self.cx.lattice.field_type(self.heap_of(record), index);
        self.emit(Op::LoadField(Field::positional_name(index)), &[record], ty, None)
    }

    pub(super) fn store_field(&mut self, record: Value, index: usize, value: Value) {
        let value = self.stored_in(self.heap_of(record), index, value);
        self.push(Op::StoreField(Field::positional_name(index)), &[record, value], None, None);
        self.has_effect = true;
    }
}
