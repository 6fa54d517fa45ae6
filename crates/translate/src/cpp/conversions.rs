//! Conversions between types, unsigned wrap-around, and copies.

use std::rc::Rc;

use super::Reader;
use super::model::{Result, Sign, Type, Value, fail};
use super::tree::Node;
use crate::python::{Py, Sum};

/// An unsigned integer, from its value before it wraps.
pub fn wrapped(exact: Sum, ty: Type) -> Value {
    let bits = if let Type::Int(bits, _) = ty { bits } else { 64 };
    let py = match exact.constant() {
        Some(value) => Py::int(value.rem_euclid(1 << bits)),
        None => exact.py().binary("&", &Py::atom(format!("0x{:X}", u64::MAX >> (64 - bits)))),
    };
    Value { is_wrapped: py.text != exact.py().text, exact: Some(exact), ..Value::new(py, ty) }
}

fn resized(value: Value, to: &Type) -> Value {
    let (Type::Int(from_bits, from_sign), Type::Int(bits, sign)) = (value.ty.clone(), to.clone()) else {
        return value;
    };
    let same = |py, exact| Value {
        py,
        exact,
        is_natural: value.is_natural || sign != Sign::Signed,
        ..Value::new(Py::int(0), to.clone())
    };
    let is_small = value
        .py
        .as_int()
        .is_some_and(|value| value.unsigned_abs() >> (bits - 1) == 0 && (value >= 0 || sign == Sign::Signed));
    // What has wrapped at fewer bits must stay wrapped.
    let exact = if value.is_wrapped && from_bits < bits { value.py.clone().into() } else { value.sum() };
    let is_wider =
        bits > from_bits || bits == from_bits && (sign == Sign::Signed) == (from_sign == Sign::Signed);
    match (from_sign, sign) {
        _ if is_small => same(value.py.clone(), None),
        // A size is taken to fit, and a size that went below zero comes back as the negative number.
        (Sign::Size, Sign::Signed) if bits >= 32 => {
            Value { is_natural: !value.is_wrapped, ..Value::of_sum(exact, to.clone()) }
        }
        (Sign::Signed, Sign::Size) if exact.constant().is_none() => {
            Value { is_natural: value.is_natural, ..Value::of_sum(exact, to.clone()) }
        }
        (_, Sign::Signed) if is_wider => same(value.py.clone(), Some(exact)),
        (_, Sign::Signed) => Value::new(Py::call("_signed", [exact.py(), Py::int(bits)]), to.clone()),
        _ if bits >= from_bits && value.is_natural => {
            Value { is_wrapped: value.is_wrapped && bits == from_bits, ..same(value.py.clone(), Some(exact)) }
        }
        _ => wrapped(exact, to.clone()),
    }
}

impl<'a> Reader<'a> {
    /// Converts as C++ does by itself, or under `static_cast`.
    pub(super) fn convert(&mut self, value: Value, to: &Type, at: Node<'a>) -> Result<Value> {
        let py = value.py.clone();
        let converted = match (&value.ty, to) {
            (from, to) if from == to || *to == Type::Auto => return Ok(value),
            (Type::Unknown, _) | (_, Type::Unknown) => return fail(at, "", ""),
            (_, Type::Void) => return Ok(Value { ty: Type::Void, ..value }),
            (Type::Int(..), Type::Int(..)) => return Ok(resized(value, to)),
            (Type::Bool | Type::Char, _) if to.is_number() => {
                let number = match &*py.text {
                    "True" | "False" => Py::int(py.text == "True"),
                    _ => py.inside(if value.ty == Type::Char { "ord" } else { "int" }),
                };
                return self.convert(
                    Value { is_natural: true, ..Value::new(number, Type::Int(16, Sign::Signed)) },
                    to,
                    at,
                );
            }
            (Type::Int(..), Type::Bool) if py.as_int().is_some() => Py::bool(py.text != "0"),
            (Type::Int(..) | Type::Float(_), Type::Bool) => py.compare("!=", &Py::int(0), true),
            (Type::Int(..), Type::Char) => {
                wrapped(value.sum(), Type::Int(8, Sign::Unsigned)).py.inside("chr")
            }
            (Type::Float(_), Type::Int(..)) => py.inside("int"),
            (Type::Int(..) | Type::Float(_), Type::Float(32)) => py.inside("np.float32"),
            (Type::Int(..) | Type::Float(_), Type::Float(_)) => {
                py.as_int().map_or_else(|| py.inside("float"), |it| Py::float(it as f64))
            }
            (Type::Int(..) | Type::Float(_), Type::Complex) => py.inside("complex"),
            (Type::Handle(_) | Type::Pointer(_) | Type::Optional(_) | Type::Function(_), Type::Bool) => {
                py.binary("is not", &Py::atom("None"))
            }
            (Type::Int(..), Type::Handle(_) | Type::Pointer(_)) if py.text == "0" => Py::atom("None"),
            (Type::Null, Type::Handle(_) | Type::Pointer(_) | Type::Optional(_) | Type::Function(_)) => py,
            (Type::List(_, item) | Type::Pointer(item), Type::Pointer(wanted)) if item == wanted => py,
            (Type::List(_, item), Type::List(_, wanted)) if item == wanted => {
                return Ok(Value { ty: to.clone(), ..value });
            }
            (Type::Handle(own), Type::Handle(wanted)) if self.is_subtype(own, wanted) => py,
            (Type::Class(_), Type::Class(_)) if self.is_subtype(&value.ty, to) => return Ok(value),
            (Type::Function(own), Type::Function(wanted))
                if self.result_hint(own) == self.result_hint(wanted) =>
            {
                py
            }
            (Type::Char, Type::Text) => py,
            (_, Type::Optional(wanted)) => {
                let value = self.convert(value, wanted, at)?;
                self.owned(value).py
            }
            (Type::Tuple(own), Type::Tuple(wanted)) if own.len() == wanted.len() => {
                let is_same = own.iter().zip(wanted).all(|(own, wanted)| self.hint(own) == self.hint(wanted));
                let whole = Value::new(
                    if is_same || py.is_simple() { py } else { self.hold("parts", py) },
                    value.ty.clone(),
                );
                let parts = wanted.iter().enumerate().map(|(index, ty)| {
                    Ok(self.nth_part(&whole, index, at).and_then(|part| self.convert(part, ty, at))?.py)
                });
                let parts = parts.collect::<Result<_>>()?;
                if is_same { whole.py } else { Py::tuple(parts) }
            }
            (_, Type::Class(class)) if !self.is_aggregate(*class) => {
                return self.construct_from(*class, value, at);
            }
            (from, to) => {
                let message =
                    format!("converting `{}` to `{}` is not translated", self.hint(from), self.hint(to));
                return fail(at, message, "use one type throughout");
            }
        };
        Ok(Value::new(converted, to.clone()))
    }

    pub(super) fn is_subtype(&self, own: &Type, wanted: &Type) -> bool {
        matches!((own, wanted), (Type::Class(own), Type::Class(base)) if self.is_derived_from(*own, *base))
            || own == wanted
    }

    /// How well a type converts to another: 0 is exactly, and `None` not at all.
    pub(super) fn distance(&self, from: &Type, to: &Type) -> Option<u32> {
        let kind = std::mem::discriminant;
        Some(match (from, to) {
            _ if from == to => 0,
            (Type::Int(own, Sign::Size | Sign::Unsigned), Type::Int(bits, Sign::Size | Sign::Unsigned))
                if own == bits =>
            {
                0
            }
            _ if from.is_number() && from.promoted(&Type::INT) == *to
                || (from, to) == (&Type::Float(32), &Type::DOUBLE) =>
            {
                1
            }
            _ if from.is_number() && to.is_number() && *from != Type::Complex => 2,
            (Type::Class(_), Type::Class(_)) if self.is_subtype(from, to) => 2,
            (Type::Handle(own), Type::Handle(wanted)) if self.is_subtype(own, wanted) => 2,
            (Type::List(_, item) | Type::Pointer(item), Type::List(_, wanted) | Type::Pointer(wanted))
                if item == wanted =>
            {
                1
            }
            (Type::Null, _) => 3,
            (Type::Function(_) | Type::Tuple(_), _) if kind(from) == kind(to) => 3,
            (_, Type::Optional(_)) => 8,
            (_, Type::Class(class)) if from.is_number() && !self.is_aggregate(*class) => 8,
            _ => return None,
        })
    }

    /// A value that no variable holds. A temporary is one already.
    pub(super) fn owned(&mut self, value: Value) -> Value {
        if value.place.is_none() {
            return value;
        }
        let py = self.copy(&value.py, &value.ty).unwrap_or(value.py);
        Value { py, place: None, origin: None, ..value }
    }

    /// A copy, or `None` if sharing the value is as good.
    pub(super) fn copy(&mut self, py: &Py, ty: &Type) -> Option<Py> {
        let mut element = |item: &Rc<Type>| {
            let depth = py.text.strip_prefix("item").map_or(0, |rest| 1 + rest.len());
            let name = Py::atom(format!("item{}", "_".repeat(depth)));
            self.copy(&name, item).map(|copy| (name, copy))
        };
        Some(match ty {
            Type::List(_, item) => match element(item) {
                Some((name, copy)) => Py::atom(format!("[{copy} for {name} in {py}]")),
                None => py.then("[:]"),
            },
            Type::Map { value, .. } => match element(value) {
                Some((name, copy)) => {
                    Py::atom(format!("{{key: {copy} for key, {name} in {}}}", py.then(".items()")))
                }
                None => py.clone().inside("dict"),
            },
            Type::Set { .. } => py.clone().inside("set"),
            Type::Class(class) => {
                self.facts.copied.insert(self.classes[*class].name.clone());
                // Its own copy needs those of its fields.
                self.all_fields(*class)
                    .iter()
                    .filter(|_| py.text != "self")
                    .for_each(|(_, ty, _)| self.mark_copied(ty));
                py.then(".copy()")
            }
            Type::Random(..) => py.clone().inside("copy.deepcopy"),
            Type::Optional(item) => {
                Py::choice(&py.binary("is", &Py::atom("None")), &Py::atom("None"), &self.copy(py, item)?)
            }
            Type::Tuple(items) => {
                let copies: Vec<_> =
                    items.iter().enumerate().map(|(index, ty)| self.copy(&py.index(index), ty)).collect();
                copies.iter().any(Option::is_some).then_some(())?;
                Py::tuple(
                    copies
                        .into_iter()
                        .enumerate()
                        .map(|(index, copy)| copy.unwrap_or_else(|| py.index(index)))
                        .collect(),
                )
            }
            _ => return None,
        })
    }

    fn mark_copied(&mut self, ty: &Type) {
        if !matches!(ty, Type::Class(class) if self.facts.copied.contains(&self.classes[*class].name)) {
            match ty {
                Type::List(_, item) | Type::Optional(item) | Type::Map { value: item, .. } => {
                    self.mark_copied(item)
                }
                Type::Tuple(items) => items.iter().for_each(|item| self.mark_copied(item)),
                Type::Class(_) => _ = self.copy(&Py::atom("_"), ty),
                _ => {}
            }
        }
    }
}
