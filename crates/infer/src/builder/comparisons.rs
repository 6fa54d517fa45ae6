//! Equality, ordering, identity and membership.

use frazil_abi::{DictPart, StructKind};
use frazil_flow::{CompareOp, Const};
use frazil_ir::{Atom, HeapKind, Type, Value, primitives as p};

use super::numbers::{holds, mirrored};
use super::{Builder, Step, Stop};

/// The longest tuples that the library's `fields_lt` takes.
const LONGEST_UNROLLED: usize = 4;

/// A comparison's name in its special method, and its symbol in messages.
fn spelling(op: CompareOp) -> (&'static str, &'static str) {
    match op {
        CompareOp::Lt => ("lt", "<"),
        CompareOp::Le => ("le", "<="),
        CompareOp::Gt => ("gt", ">"),
        CompareOp::Ge => ("ge", ">="),
        CompareOp::Ne => ("ne", "!="),
        _ => ("eq", "=="),
    }
}

fn is_equality(op: CompareOp) -> bool {
    matches!(op, CompareOp::Eq | CompareOp::Ne)
}

/// Whether it is held by value, though CPython compares such objects by identity.
fn equals_only_itself(atom: &Atom) -> bool {
    use StructKind::*;
    matches!(
        atom,
        Atom::Struct(
            DictView(DictPart::Values)
                | Partial(_)
                | ItemGetter(_)
                | AttributeGetter(_)
                | Property
                | StaticMethod
                | ClassMethod
                | Super,
            _
        )
    )
}

impl Builder<'_, '_> {
    pub(super) fn compare(&mut self, op: CompareOp, left: Value, right: Value) -> Step {
        match op {
            CompareOp::Is | CompareOp::IsNot => {
                let same = self.nested(|b| b.identity(left, right))?;
                Ok(self.negated_if(op == CompareOp::IsNot, same))
            }
            CompareOp::In | CompareOp::NotIn => {
                let right = self.as_plain(right, &["__contains__"])?;
                self.dispatch(right, &mut |b, container| b.contains(container, left, op == CompareOp::NotIn))
            }
            _ if self.is_numpy(left) || self.is_numpy(right) => self.numpy_compare(op, left, right),
            _ if is_equality(op) && self.is_equality_identity(left, right) => {
                self.compare(if op == CompareOp::Eq { CompareOp::Is } else { CompareOp::IsNot }, left, right)
            }
            _ => {
                let methods = [op, mirrored(op)].map(|op| format!("__{}__", spelling(op).0));
                let methods = methods.each_ref().map(String::as_str);
                let (left, right) = (self.as_plain(left, &methods)?, self.as_plain(right, &methods)?);
                self.dispatch_pair(left, right, &mut |b, left, right| b.compare_atoms(op, left, right))
            }
        }
    }

    fn negated_if(&mut self, negate: bool, condition: Value) -> Value {
        if negate { self.not(condition) } else { condition }
    }

    /// Whether objects of this kind equal only themselves.
    pub(super) fn compares_by_identity(&mut self, atom: &Atom) -> bool {
        match self.heap_kind(atom) {
            Some(HeapKind::Instance(_)) => !self.overrides(atom, "__eq__") && !self.overrides(atom, "__ne__"),
            Some(kind) => {
                matches!(kind, HeapKind::Closure { .. } | HeapKind::Generator(_) | HeapKind::Iterator)
            }
            None => matches!(atom, Atom::None | Atom::Symbol(_)),
        }
    }

    fn is_equality_identity(&mut self, left: Value, right: Value) -> bool {
        let (left, right) = (self.ty(left), self.ty(right));
        [(&left, &right), (&right, &left)].into_iter().any(|(one, other)| {
            one.all(|atom| self.compares_by_identity(atom))
                && other.all(|atom| {
                    *atom != Atom::Object
                        && !self.overrides(atom, "__eq__")
                        && !self.overrides(atom, "__ne__")
                })
        })
    }

    fn identity(&mut self, left: Value, right: Value) -> Step {
        for (subject, other) in [(left, right), (right, left)] {
            if let Some(unit) = self.ty(other).single().filter(|atom| atom.is_unit()) {
                return Ok(self.is_one_of(subject, |atom| atom == unit));
            }
        }
        if self.ty(left).is_pointer() && self.ty(right).is_pointer() {
            return Ok(self.prim(&p::SAME_POINTER, &[left, right]));
        }
        self.dispatch(left, &mut |b, left| {
            b.dispatch(right, &mut |b, right| match (b.atom(left), b.atom(right)) {
                (Atom::Heap(_), Atom::Heap(_)) => Ok(b.prim(&p::SAME_POINTER, &[left, right])),
                (x, y) if b.is_tuple(&x) && b.is_tuple(&y) => b.identity_of_values(),
                (x, y) if !x.is_same_shape(&y) => Ok(b.bool(false)),
                (x, _) if x.is_unit() => Ok(b.bool(true)),
                (Atom::Bool | Atom::NumpyScalar(frazil_abi::DType::Bool), _) => {
                    Ok(b.prim(&p::EQ, &[left, right]))
                }
                (Atom::Int(_), _) => b.identity_of_integers(left, right),
                // An enum has one member for each value.
                (Atom::Struct(StructKind::Derived, parts), _) if parts[1].all(Atom::is_integer) => {
                    let [left, right] = [left, right].map(|member| b.part(member, 1));
                    Ok(b.compare_numbers(CompareOp::Eq, left, right))
                }
                (Atom::Float | Atom::Str | Atom::NumpyScalar(_) | Atom::Struct(..), _) => {
                    b.identity_of_values()
                }
                _ => Ok(b.prim(&p::SAME_POINTER, &[left, right])),
            })
        })
    }

    /// Small integers are shared, and unequal ones are distinct. The standard library relies on that
    /// alone, but a user's test of two large ones would depend on where each was made.
    fn identity_of_integers(&mut self, left: Value, right: Value) -> Step {
        let is_shared = |value| self.known_int(value).is_some_and(|int| (-5..=256).contains(&int));
        if !is_shared(left) && !is_shared(right) && !self.is_in_module("random") {
            return self.identity_of_values();
        }
        let operands = [self.as_int(left)?, self.as_int(right)?];
        Ok(self.prim(&p::INT_IDENTITY, &operands))
    }

    fn identity_of_values(&mut self) -> Step {
        self.refuse("`is` on numbers, strings or tuples asks where CPython allocated them; use `==`");
        self.raises()
    }

    /// The shortcut that containers take before `==`. It matters only for heap objects and for NaN.
    pub(super) fn identical(&mut self, left: Value, right: Value) -> Step {
        if self.ty(left).is_pointer() && self.ty(right).is_pointer() {
            return Ok(self.prim(&p::SAME_POINTER, &[left, right]));
        }
        if self.ints_as_floats() && [left, right].iter().all(|value| self.ty(*value) == Type::number()) {
            let reals = [left, right].map(|number| self.prim(&p::NUMBER_VALUE, &[number]));
            return self.identical(reals[0], reals[1]);
        }
        let key = |_: &mut Self, atom: &Atom| {
            (
                atom.is_numpy().then(|| atom.clone()),
                atom.heap().is_some(),
                *atom == Atom::Object,
                *atom == Atom::Float,
                atom.is_complex(),
            )
        };
        self.dispatch_by(left, key, &mut |b, left| {
            b.dispatch_by(right, key, &mut |b, right| match (b.atom(left), b.atom(right)) {
                (Atom::Heap(_), Atom::Heap(_))
                | (Atom::Array(_), Atom::Array(_))
                | (Atom::Object, Atom::Object) => Ok(b.prim(&p::SAME_POINTER, &[left, right])),
                (x, y) if x.is_complex() && y.is_complex() => {
                    let sums = [left, right].map(|number| {
                        let parts = b.parts(number);
                        b.prim(&p::FLOAT_ADD, &parts)
                    });
                    b.fill(&p::NOT_BOTH_NAN, &sums);
                    Ok(b.bool(false))
                }
                (Atom::NumpyScalar(x), Atom::NumpyScalar(y)) if x == y && x.is_complex() => {
                    let (left, right) = (b.as_python_number(left)?, b.as_python_number(right)?);
                    b.identical(left, right)
                }
                (Atom::NumpyScalar(x), Atom::NumpyScalar(y)) if x == y && x.is_float() => {
                    b.fill(&p::NOT_BOTH_NAN, &[left, right]);
                    Ok(b.bool(false))
                }
                (Atom::Float, Atom::Float) => {
                    b.cx.note_float_identity();
                    b.fill(&p::NOT_BOTH_NAN, &[left, right]);
                    Ok(b.bool(false))
                }
                _ => Ok(b.bool(false)),
            })
        })
    }

    fn compare_atoms(&mut self, op: CompareOp, left: Value, right: Value) -> Step {
        let (x, y) = (self.atom(left), self.atom(right));
        if x.is_number() && y.is_number() {
            return Ok(self.compare_numbers(op, left, right));
        }
        if x.is_real_or_complex() && y.is_real_or_complex() {
            return self.compare_complex(op, left, right);
        }
        if x == Atom::Object || y == Atom::Object {
            return Err(Stop::Unsupported);
        }
        if let Some(result) = self.user_comparison(op, left, right)? {
            return Ok(result);
        }
        if is_equality(op) && (self.compares_by_identity(&x) || self.compares_by_identity(&y)) {
            return self.compare(
                if op == CompareOp::Eq { CompareOp::Is } else { CompareOp::IsNot },
                left,
                right,
            );
        }
        let is_simple =
            |atom: &Atom| atom.is_number() || *atom == Atom::Str || self.is_list(atom) || self.is_tuple(atom);
        match (&x, &y) {
            (Atom::Str, Atom::Str) | (Atom::Bytes, Atom::Bytes) if is_equality(op) => {
                let equal =
                    self.prim(if x == Atom::Str { &p::STR_EQUAL } else { &p::BYTES_EQUAL }, &[left, right]);
                Ok(self.negated_if(op == CompareOp::Ne, equal))
            }
            _ if x == y && x.is_from_calendar() => Ok(self.compare_in_calendar(op, left, right)),
            (Atom::Str, Atom::Str) => {
                let (order, zero) = (self.prim(&p::STR_COMPARE, &[left, right]), self.int(0));
                Ok(self.compare_numbers(op, order, zero))
            }
            _ if (self.is_tuple(&x) && self.is_tuple(&y)) || (self.is_list(&x) && self.is_list(&y)) => {
                self.compare_sequences(op, left, right)
            }
            _ if is_equality(op)
                && [&x, &y].into_iter().all(|atom| self.heap_kind(atom) == Some(&HeapKind::Dict(None))) =>
            {
                let negate = self.bool(op == CompareOp::Ne);
                self.call_library("dict_eq", &[left, right, negate])
            }
            _ if self.is_set(&x) && self.is_set(&y) => {
                self.call_library(&format!("set_{}", spelling(op).0), &[left, right])
            }
            (Atom::Bytes | Atom::Buffer(_), Atom::Bytes | Atom::Buffer(_)) => {
                self.call_operator(spelling(op).0, &[left, right], Atom::Bool.into())
            }
            _ if is_equality(op) && x.is_same_shape(&y) && equals_only_itself(&x) => {
                self.refuse("it compares two objects by identity, and native code holds them by value");
                self.raises()
            }
            _ if is_simple(&x) && is_simple(&y) && is_equality(op) => Ok(self.bool(op == CompareOp::Ne)),
            _ if (is_simple(&x) && is_simple(&y))
                || self.compares_by_identity(&x)
                || self.compares_by_identity(&y) =>
            {
                self.raises()
            }
            _ => self.call_out_for(Atom::Bool.into()),
        }
    }

    /// Gives nothing if neither class has a method for the comparison.
    fn user_comparison(&mut self, op: CompareOp, left: Value, right: Value) -> Step<Option<Value>> {
        let (x, y) = (self.atom(left), self.atom(right));
        let mut methods = vec![
            self.special_method(&x, &format!("__{}__", spelling(op).0))?,
            self.special_method(&y, &format!("__{}__", spelling(mirrored(op)).0))?,
        ];
        if op == CompareOp::Ne {
            methods.extend([self.special_method(&x, "__eq__")?, self.special_method(&y, "__eq__")?]);
        }
        if methods.iter().all(Option::is_none) {
            return Ok(None);
        }
        // A built-in base's own methods stand in for the missing ones, and a built-in may accept what has one.
        let is_builtin = y != Atom::None && self.user_class(&y).is_none();
        if self.is_subclass_instance(&y, &x)
            || (self.has_builtin_base(&x) && (methods[0].is_none() || is_builtin))
            || (self.has_builtin_base(&y) && (methods[0].is_none() || methods[1].is_none()))
        {
            return Err(Stop::Unsupported);
        }
        let mut args = vec![left, right];
        args.extend(methods.into_iter().map(|method| method.unwrap_or_else(|| self.none())));
        let function = match op {
            CompareOp::Eq => "equal",
            CompareOp::Ne => "unequal",
            _ => {
                args.push(self.literal(Const::Str(spelling(op).1.into())));
                "ordered"
            }
        };
        self.call_library(function, &args).map(Some)
    }

    /// Whether comparing such values calls nothing, so that a tuple of them can be compared in line.
    fn compares_inline(&mut self, ty: &Type, op: CompareOp) -> bool {
        ty.all(|atom| match atom {
            Atom::Struct(StructKind::Tuple, fields) => {
                fields.iter().all(|field| self.compares_inline(field, op))
            }
            Atom::Struct(StructKind::Derived, parts) if parts[1].all(Atom::is_integer) => {
                !["__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__"]
                    .iter()
                    .any(|method| self.overrides(atom, method))
            }
            _ => {
                atom.is_number()
                    || matches!(atom, Atom::Str | Atom::None)
                    || (is_equality(op) && self.compares_by_identity(atom))
            }
        })
    }

    fn compare_sequences(&mut self, op: CompareOp, left: Value, right: Value) -> Step {
        if self.redefines_items(&self.atom(left)) || self.redefines_items(&self.atom(right)) {
            return Err(Stop::Unsupported);
        }
        let are_fixed = self.atom(left).is_fixed_tuple() && self.atom(right).is_fixed_tuple();
        if are_fixed && self.compares_inline(&self.ty(left), op) && self.compares_inline(&self.ty(right), op)
        {
            let (left, right) = (self.parts(left), self.parts(right));
            return self.nested(|b| b.compare_items(op, &left, &right));
        }
        // Field by field keeps their types apart, which a loop over the items would not.
        let length = self.ty(left).fields().len();
        let by_field =
            are_fixed && (1..=LONGEST_UNROLLED).contains(&length) && length == self.ty(right).fields().len();
        if by_field && op == CompareOp::Lt {
            return self.call_library("fields_lt", &[left, right]);
        }
        self.call_library(&format!("sequence_{}", spelling(op).0), &[left, right])
    }

    fn same_item(&mut self, left: Value, right: Value) -> Step {
        self.identical(left, right)?;
        self.compare(CompareOp::Eq, left, right)
    }

    fn compare_items(&mut self, op: CompareOp, left: &[Value], right: &[Value]) -> Step {
        let (Some((x, left_rest)), Some((y, right_rest))) = (left.split_first(), right.split_first()) else {
            return Ok(self.bool(holds(op, left.len().cmp(&right.len()))));
        };
        let same = self.same_item(*x, *y)?;
        self.branch(
            same,
            |b| b.compare_items(op, left_rest, right_rest),
            |b| if is_equality(op) { Ok(b.bool(op == CompareOp::Ne)) } else { b.compare(op, *x, *y) },
        )
    }

    fn is_among(&mut self, item: Value, candidates: &[Value]) -> Step {
        let Some((first, rest)) = candidates.split_first() else { return Ok(self.bool(false)) };
        let same = self.same_item(*first, item)?;
        self.branch(same, |b| Ok(b.bool(true)), |b| b.is_among(item, rest))
    }

    fn contains(&mut self, container: Value, item: Value, negate: bool) -> Step {
        let atom = self.atom(container);
        let by_library = |b: &mut Self, function: &str, extra: Option<Value>| {
            let negate = b.bool(negate);
            b.call_library(function, &[container, item, negate].into_iter().chain(extra).collect::<Vec<_>>())
        };
        if let Some(method) = self.special_method(&atom, "__contains__")? {
            return by_library(self, "contains_by_method", Some(method));
        }
        let is_inline = self.compares_inline(&atom.clone().into(), CompareOp::Eq)
            && self.compares_inline(&self.ty(item), CompareOp::Eq);
        let found = match (&atom, self.heap_kind(&atom).cloned()) {
            (_, Some(HeapKind::Dict(_) | HeapKind::Set | HeapKind::FrozenSet)) => {
                self.has_key(container, item)?
            }
            (Atom::Struct(StructKind::DictView(DictPart::Keys), _), _) => {
                let dict = self.part(container, 0);
                self.nested(|b| b.dispatch(dict, &mut |b, dict| b.has_key(dict, item)))?
            }
            (Atom::Struct(StructKind::Keywords(names), _), _) => {
                let name = self.known_str(item).ok_or(Stop::Unsupported)?;
                self.bool(names.contains(&name))
            }
            (Atom::Str, _) => {
                let part = self.expect(item, |atom| *atom == Atom::Str)?;
                self.prim(&p::STR_CONTAINS, &[container, part])
            }
            (Atom::Struct(StructKind::Tuple, _), _) if is_inline => {
                let candidates = self.parts(container);
                self.nested(|b| b.is_among(item, &candidates))?
            }
            (Atom::Struct(StructKind::Range, _), _) if self.ty(item).all(Atom::is_integer) => {
                return by_library(self, "range_contains", None);
            }
            (Atom::Struct(StructKind::Tuple | StructKind::DictView(DictPart::Values), _), _)
            | (_, Some(HeapKind::List(_) | HeapKind::Tuple | HeapKind::Deque | HeapKind::Generator(_)))
                if !self.overrides(&atom, "__iter__") =>
            {
                return by_library(self, "contains", None);
            }
            (Atom::Bytes | Atom::Buffer(_), _) if self.are_plain_data(&[item]) => {
                self.call_operator("contains", &[container, item], Atom::Bool.into())?
            }
            (Atom::None, _) => return self.raises(),
            _ => return self.call_out_for(Atom::Bool.into()),
        };
        Ok(self.negated_if(negate, found))
    }
}
