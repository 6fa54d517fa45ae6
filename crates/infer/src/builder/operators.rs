//! Unary and binary operators and truth, on any operands.

use frazil_abi::{Inert, StructKind};
use frazil_flow::{BinaryOp, Const, UnaryOp};
use frazil_ir::{Atom, HeapKind, Value, primitives as p};

use super::{Builder, Step, Stop, Test};

/// An operator's name in its special methods, and its symbol in messages.
pub fn spelling(op: BinaryOp) -> (&'static str, &'static str) {
    match op {
        BinaryOp::Add => ("add", "+"),
        BinaryOp::Sub => ("sub", "-"),
        BinaryOp::Mul => ("mul", "*"),
        BinaryOp::MatMul => ("matmul", "@"),
        BinaryOp::Div => ("truediv", "/"),
        BinaryOp::FloorDiv => ("floordiv", "//"),
        BinaryOp::Mod => ("mod", "%"),
        BinaryOp::Pow => ("pow", "**"),
        BinaryOp::LShift => ("lshift", "<<"),
        BinaryOp::RShift => ("rshift", ">>"),
        BinaryOp::And => ("and", "&"),
        BinaryOp::Or => ("or", "|"),
        BinaryOp::Xor => ("xor", "^"),
    }
}

impl Builder<'_, '_> {
    pub(super) fn unary(&mut self, op: UnaryOp, value: Value) -> Step {
        let method = match op {
            UnaryOp::Not => return Ok(self.not(value)),
            UnaryOp::Negative => "__neg__",
            UnaryOp::Positive => "__pos__",
            UnaryOp::Invert => "__invert__",
        };
        let value = self.as_plain(value, &[method])?;
        self.dispatch_by(value, self.arithmetic_key(value), &mut |b, value| match b.atom(value) {
            atom if atom.is_number() => b.number_unary(op, value),
            atom if atom.is_numpy() => b.numpy_unary(op, value),
            atom if atom.is_complex() => b.complex_unary(op, value),
            Atom::Object => Err(Stop::Unsupported),
            _ => b.call_special_method(method, &[value]),
        })
    }

    /// Builds an operation for each pair of atoms, with `int | float` kept whole.
    pub(super) fn dispatch_pair(
        &mut self,
        left: Value,
        right: Value,
        arm: &mut dyn FnMut(&mut Self, Value, Value) -> Step,
    ) -> Step {
        self.dispatch_by(left, self.arithmetic_key(left), &mut |b, narrowed| {
            if left == right {
                return arm(b, narrowed, narrowed);
            }
            b.dispatch_by(right, b.arithmetic_key(right), &mut |b, right| arm(b, narrowed, right))
        })
    }

    pub(super) fn binary(&mut self, op: BinaryOp, in_place: bool, left: Value, right: Value) -> Step {
        if self.is_numpy(left) || self.is_numpy(right) {
            return self.numpy_binary(op, in_place, left, right);
        }
        let methods = ["", "r", "i"].map(|prefix| format!("__{prefix}{}__", spelling(op).0));
        let methods = methods.each_ref().map(String::as_str);
        // Formatting and the user's own methods see the class.
        let is_builtin = |b: &Self, value: Value| {
            b.ty(value).all(|atom| !matches!(atom, Atom::Str | Atom::Bytes | Atom::Object | Atom::Heap(_)))
        };
        let (left, right) = match is_builtin(self, left) && is_builtin(self, right) {
            true => (self.as_plain(left, &methods)?, self.as_plain(right, &methods)?),
            false => (left, right),
        };
        self.dispatch_pair(left, right, &mut |b, left, right| match (b.atom(left), b.atom(right)) {
            (x, y) if x.is_number() && y.is_number() => b.arithmetic(op, left, right),
            (x, y) if x.is_real_or_complex() && y.is_real_or_complex() => {
                b.complex_arithmetic(op, left, right)
            }
            (Atom::Str, _) if op == BinaryOp::Mod => b.percent_format(left, right),
            (Atom::Object | Atom::Bytes, _) | (_, Atom::Object) => {
                b.builtin_binary(op, in_place, left, right)
            }
            (_, Atom::Symbol(_))
                if !b.is_nested
                    && let Some(classes) = b.classes_to_test([left, right]) =>
            {
                Ok(classes)
            }
            _ => match b.user_binary(op, in_place, left, right)? {
                Some(result) => Ok(result),
                None => b.builtin_binary(op, in_place, left, right),
            },
        })
    }

    /// Gives nothing if neither class has a method for the operator.
    fn user_binary(
        &mut self,
        op: BinaryOp,
        in_place: bool,
        left: Value,
        right: Value,
    ) -> Step<Option<Value>> {
        let (name, symbol) = spelling(op);
        let (x, y) = (self.atom(left), self.atom(right));
        let update = if in_place { self.special_method(&x, &format!("__i{name}__"))? } else { None };
        let forward = self.special_method(&x, &format!("__{name}__"))?;
        let reflected = if x == y { None } else { self.special_method(&y, &format!("__r{name}__"))? };
        if update.or(forward).or(reflected).is_none() {
            return Ok(None);
        }
        let involves_builtin =
            [&x, &y].into_iter().any(|atom| self.is_list(atom) || self.has_builtin_base(atom));
        let has_builtin_update =
            self.is_list(&x) || self.is_set(&x) || (self.is_dict(&x) && op == BinaryOp::Or);
        let inherits_update = in_place && update.is_none() && has_builtin_update;
        // These take any iterable, or any index.
        let is_open_to_instances =
            self.is_deque(&x) || matches!(x, Atom::Buffer(_) | Atom::Struct(StructKind::DictView(_), _));
        if is_open_to_instances
            || (reflected.is_some() && self.is_subclass_instance(&y, &x))
            || (involves_builtin && forward.or(update).is_none())
            || inherits_update
        {
            return Err(Stop::Unsupported);
        }
        let symbol = match (op, in_place) {
            (_, true) => format!("{symbol}="),
            (BinaryOp::Pow, _) => "** or pow()".into(),
            _ => symbol.into(),
        };
        let [name, symbol] = [name, &symbol].map(|text| self.literal(Const::Str(text.into())));
        let [update, forward, reflected] =
            [update, forward, reflected].map(|method| method.unwrap_or_else(|| self.none()));
        self.call_library("binary", &[left, right, update, forward, reflected, name, symbol]).map(Some)
    }

    fn builtin_binary(&mut self, op: BinaryOp, in_place: bool, left: Value, right: Value) -> Step {
        let (x, y) = (self.atom(left), self.atom(right));
        let is_plain_dict = |atom| self.heap_kind(atom) == Some(&HeapKind::Dict(None));
        match (op, &x, &y) {
            (_, Atom::Object, _) | (_, _, Atom::Object) => Err(Stop::Unsupported),
            (_, Atom::None, _) | (_, _, Atom::None) => self.raises(),
            _ if x.is_from_calendar() || y.is_from_calendar() => self.calendar_arithmetic(op, left, right),
            (BinaryOp::Add, Atom::Str, Atom::Str) => Ok(self.prim(&p::STR_CONCAT, &[left, right])),
            (BinaryOp::Mul, count, _) if count.is_number() => self.repeat(right, left, false),
            (BinaryOp::Mul, _, count) if count.is_number() => self.repeat(left, right, in_place),
            (BinaryOp::Add, Atom::Bytes | Atom::Buffer(_), Atom::Bytes | Atom::Buffer(_)) => {
                Ok(self.concatenate_bytes(left, right, in_place))
            }
            (BinaryOp::Add, ..) if in_place && self.is_list(&x) => {
                self.call_library("extend_in_place", &[left, right])
            }
            (BinaryOp::Add, ..) if self.is_list(&x) && self.is_list(&y) => {
                self.concatenate_sequences(left, right)
            }
            (BinaryOp::Add, ..) if self.is_tuple(&x) && self.is_tuple(&y) => {
                self.concatenate_sequences(left, right)
            }
            (BinaryOp::And | BinaryOp::Or | BinaryOp::Sub, ..)
                if self.is_view_of_keys(&x) && (self.is_view_of_keys(&y) || self.is_set(&y)) =>
            {
                self.keys_operator(op, left, right)
            }
            (BinaryOp::Sub, ..)
                if self.is_view_of_keys(&x)
                    && (self.heap_kind(&y) == Some(&HeapKind::List(None))
                        || matches!(y, Atom::Struct(StructKind::DictView(_), _))) =>
            {
                self.keys_operator(op, left, right)
            }
            (BinaryOp::Sub, ..) if self.is_set(&x) && self.is_view_of_keys(&y) => {
                self.call_library("keys_difference", &[left, right])
            }
            _ if self.is_set(&x) && self.is_set(&y) => self.set_operator(op, in_place, left, right),
            (BinaryOp::Or, ..) if is_plain_dict(&x) && is_plain_dict(&y) => {
                let target = if in_place { left } else { self.copy_dict(left) };
                self.call_library("fill_dict", &[target, right])
            }
            (_, Atom::Struct(StructKind::Derived, _), _) | (_, _, Atom::Struct(StructKind::Derived, _)) => {
                Err(Stop::Unsupported)
            }
            (BinaryOp::Mod, Atom::Bytes, _) => self.call_operator("mod", &[left, right], x.into()),
            _ if x.is_number() || y.is_number() => self.raises(),
            _ => Err(Stop::Unsupported),
        }
    }

    pub(super) fn truth(&mut self, value: Value) -> Step {
        let is_optional = self.ty(value).has(&Atom::None);
        let value = if is_optional { value } else { self.as_plain(value, &["__bool__", "__len__"])? };
        let ty = self.ty(value);
        let always_true: Vec<Atom> =
            ty.atoms().iter().filter(|atom| self.is_always_true(atom)).cloned().collect();
        if ty.all(|atom| *atom == Atom::None || always_true.contains(atom)) {
            return Ok(self.is_one_of(value, |atom| *atom != Atom::None));
        }
        let truth =
            self.dispatch_by(value, self.arithmetic_key(value), &mut |b, value| match b.atom(value) {
                atom if always_true.contains(&atom) => Ok(b.bool(true)),
                atom if atom.is_number() => Ok(b.number_truth(value)),
                atom if atom.is_complex() => b.complex_truth(value),
                atom if atom.is_numpy() => b.numpy_truth(value),
                Atom::None => Ok(b.bool(false)),
                Atom::Inert(Inert::TimeDelta) => {
                    let rank = b.calendar_rank(value);
                    Ok(b.number_truth(rank))
                }
                atom => {
                    if let Some(method) = b.special_method(&atom, "__bool__")? {
                        return b.call_library("truth_by_method", &[value, method]);
                    }
                    if let Some(method) = b.special_method(&atom, "__len__")? {
                        return b.call_library("truth_by_length", &[value, method]);
                    }
                    if let Atom::Struct(StructKind::Derived, _) = atom {
                        let plain = b.part(value, 1);
                        return b.truth(plain);
                    }
                    let length = b.builtin_length(value)?;
                    Ok(b.number_truth(length))
                }
            })?;
        if ty.has(&Atom::None) && self.known[truth.index()].constant.is_none() && !self.has_effect {
            let if_false = ty.filter(|atom| !always_true.contains(atom));
            self.known[truth.index()].test =
                Some(Test { subject: value, if_true: ty.without(&Atom::None), if_false });
        }
        Ok(truth)
    }

    fn is_always_true(&mut self, atom: &Atom) -> bool {
        match self.heap_kind(atom) {
            Some(HeapKind::Instance(_)) => {
                !self.overrides(atom, "__bool__") && !self.overrides(atom, "__len__")
            }
            Some(kind) => {
                matches!(kind, HeapKind::Closure { .. } | HeapKind::Generator(_) | HeapKind::Iterator)
            }
            None if *atom == Atom::Inert(Inert::TimeDelta) => false,
            None => {
                use StructKind::{AttributeGetter, Bound, Cached, ItemGetter, Method, Partial};
                matches!(
                    atom,
                    Atom::Inert(_)
                        | Atom::Struct(
                            Method(_) | Bound | Cached | Partial(_) | ItemGetter(_) | AttributeGetter(_),
                            _
                        )
                ) || (matches!(atom, Atom::Symbol(_))
                    && self.builtin_name(atom).as_deref() != Some("builtins.NotImplemented"))
            }
        }
    }
}
