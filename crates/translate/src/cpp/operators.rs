//! Operators, with C++'s conversions, division and wrap-around.

use super::Reader;
use super::conversions::wrapped;
use super::expressions::pointer_arithmetic;
use super::model::{Result, Sign, Type, Value, fail};
use super::support::array_operator;
use super::syntax::field;
use super::tree::Node;
use crate::python::{Py, Stmt, Sum};

const COMPARISONS: [&str; 6] = ["==", "!=", "<", "<=", ">", ">="];
/// The key of a map's or a set's `end()`.
pub const END: &str = "None";

impl<'a> Reader<'a> {
    pub(super) fn unary(&mut self, node: Node<'a>) -> Result<Value> {
        let (operator, value) = (self.text(field(node, "operator")?), self.expr(field(node, "argument")?)?);
        if let Type::Class(_) = value.ty {
            return self.overloaded(operator, vec![value], node);
        }
        if let Type::Array(..) = value.ty {
            return Ok(Value::new(value.py.unary(if operator == "!" { "~" } else { operator }), value.ty));
        }
        let ty = if ["!", "not"].contains(&operator) { Type::Bool } else { value.ty.promoted(&value.ty) };
        let value = self.convert(value, &ty, node)?;
        Ok(match (operator, &ty) {
            ("+", _) => self.owned(value),
            (_, Type::Bool) => Value::new(value.py.negated(), ty),
            ("-", Type::Int(..)) => integer(-value.sum(), ty, true),
            (_, Type::Int(..)) => integer(value.sum().py().unary("~").into(), ty, true),
            _ => Value::new(value.py.unary("-"), ty),
        })
    }

    pub(super) fn binary_expression(&mut self, node: Node<'a>) -> Result<Value> {
        let (left, operator, right) =
            (field(node, "left")?, self.text(field(node, "operator")?), field(node, "right")?);
        if let Some(stream) = self.stream_expression(node)? {
            return Ok(stream);
        }
        if !["&&", "||", "and", "or"].contains(&operator) {
            let (left, right) = (self.expr(left)?, self.expr(right)?);
            return self.binary(operator, left, right, node);
        }
        let is_and = ["&&", "and"].contains(&operator);
        let left = self.expr(left)?;
        if let Type::Array(..) = left.ty {
            return array_operator(operator, &left, &self.expr(right)?, node);
        }
        let left = self.convert(left, &Type::Bool, node)?.py;
        let (right, mut before) = self.apart(|this| this.value_of(right, &Type::Bool));
        if before.is_empty() {
            return Ok(Value::new(left.binary(if is_and { "and" } else { "or" }, &right?.py), Type::Bool));
        }
        let result = self.hold("condition", left);
        before.push(Stmt::assign(&result, right?.py));
        self.emit(Stmt::If(
            if is_and { result.clone() } else { result.clone().negated() },
            before,
            Vec::new(),
        ));
        Ok(Value::new(result, Type::Bool))
    }

    pub(super) fn binary(
        &mut self,
        operator: &str,
        left: Value,
        right: Value,
        at: Node<'a>,
    ) -> Result<Value> {
        let is_comparison = COMPARISONS.contains(&operator);
        let is_pointer = |ty: &Type| matches!(ty, Type::Pointer(_) | Type::Handle(_) | Type::Null);
        let test = |py| Ok(Value::new(py, Type::Bool));
        match (&left.ty, &right.ty) {
            (Type::Class(_), _) | (_, Type::Class(_)) => self.overloaded(operator, vec![left, right], at),
            (Type::Array(..), _) | (_, Type::Array(..)) => array_operator(operator, &left, &right, at),
            (Type::Position(..), _) => self.position_operator(operator, left, right, at),
            (a, b) if (is_pointer(a) || is_pointer(b)) && ["==", "!="].contains(&operator) => {
                let right = if right.py.text == "0" { Py::atom("None") } else { right.py };
                test(left.py.binary(if operator == "==" { "is" } else { "is not" }, &right))
            }
            (Type::Pointer(_) | Type::Handle(_) | Type::List(..), Type::Int(..) | Type::Pointer(_))
            | (_, Type::Pointer(_)) => pointer_arithmetic(at),
            (Type::Text | Type::Char, Type::Text) | (Type::Text, Type::Char) if operator == "+" => {
                Ok(Value::new(left.py.binary("+", &right.py), Type::Text))
            }
            (a, b)
                if is_comparison
                    && self.hint(a) == self.hint(b)
                    && (!a.is_number() || *a == Type::Char)
                    && self.is_comparable(a) =>
            {
                test(left.py.compare(operator, &right.py, *a == Type::Char))
            }
            (a, b) if a.is_number() && b.is_number() => self.arithmetic(operator, left, right, at),
            _ => self.overloaded(operator, vec![left, right], at),
        }
    }

    /// Whether Python compares two of them as C++ does.
    pub(super) fn is_comparable(&self, ty: &Type) -> bool {
        match ty {
            Type::List(_, item) => self.is_comparable(item),
            Type::Tuple(items) => items.iter().all(|item| self.is_comparable(item)),
            _ => ty.is_number() || *ty == Type::Text,
        }
    }

    fn arithmetic(&mut self, operator: &str, left: Value, right: Value, at: Node<'a>) -> Result<Value> {
        let is_shift = ["<<", ">>"].contains(&operator);
        let ty = left.ty.promoted(if is_shift { &left.ty } else { &right.ty });
        if !ty.is_integral() {
            // Python brings an integer to the other operand's type by itself.
            let [left, right] = [left, right].map(|it| {
                if matches!(it.ty, Type::Int(..)) || ty == Type::Complex {
                    Ok(it)
                } else {
                    self.convert(it, &ty, at)
                }
            });
            let py = left?.py.binary(operator, &right?.py);
            return Ok(Value::new(py, if COMPARISONS.contains(&operator) { Type::Bool } else { ty }));
        }
        let (left, right) = (
            self.convert(left, &ty, at)?,
            self.convert(right, if is_shift { &Type::LONG } else { &ty }, at)?,
        );
        let are_natural = left.is_natural && right.is_natural;
        // An `int` that has become a size is wrapped only here, where its sign would show.
        let [a, b] = [&left, &right].map(|it| {
            if it.is_natural || it.ty != Type::SIZE {
                it.py.clone()
            } else {
                wrapped(it.sum(), Type::SIZE).py
            }
        });
        let is_wrapped = left.is_wrapped || right.is_wrapped || !are_natural;
        let is_signed = matches!(ty, Type::Int(_, Sign::Signed));
        let (value, is_natural) = match operator {
            _ if COMPARISONS.contains(&operator) => {
                return Ok(Value::new(a.compare(operator, &b, true), Type::Bool));
            }
            "+" => {
                (integer(left.sum() + right.sum(), ty.clone(), ty != Type::SIZE || is_wrapped), are_natural)
            }
            "-" => (integer(left.sum() - right.sum(), ty, true), false),
            "*" => (integer(left.sum().py().binary("*", &right.sum().py()).into(), ty, true), are_natural),
            "<<" => (integer(left.sum().py().binary("<<", &b).into(), ty, true), are_natural),
            "/" | "%" if is_signed && !are_natural => (
                Value::new(Py::call(if operator == "/" { "_div" } else { "_rem" }, [a, b]), ty),
                operator == "%" && left.is_natural,
            ),
            "/" => (Value::new(a.binary("//", &b), ty), true),
            "&" => (Value::new(a.binary("&", &b), ty), left.is_natural || right.is_natural),
            _ => (Value::new(a.binary(operator, &b), ty), are_natural),
        };
        Ok(Value { is_natural: is_natural || value.is_natural, ..value })
    }

    /// An iterator of a list is an index, and one of a map or a set is a key.
    fn position_operator(
        &mut self,
        operator: &str,
        left: Value,
        right: Value,
        at: Node<'a>,
    ) -> Result<Value> {
        let Type::Position(container, ty) = &left.ty else { return pointer_arithmetic(at) };
        match (&**ty, operator) {
            (Type::Map { .. } | Type::Set { .. }, "==" | "!=") if right.py.text == END => Ok(Value::new(
                left.py.binary(if operator == "==" { "not in" } else { "in" }, &Py::atom(container)),
                Type::Bool,
            )),
            (Type::Map { .. } | Type::Set { .. }, _) => {
                fail(at, "stepping through a map or a set is not translated", "use a range-based `for`")
            }
            (_, "+") => {
                Ok(Value { origin: left.origin, ..Value::of_sum(left.sum() + right.sum(), left.ty.clone()) })
            }
            (_, "-") if right.ty.is_integral() => {
                Ok(Value { origin: left.origin, ..Value::of_sum(left.sum() - right.sum(), left.ty.clone()) })
            }
            (_, "-") => Ok(Value::of_sum(left.sum() - right.sum(), Type::LONG)),
            _ => Ok(Value::new(left.py.compare(operator, &right.py, true), Type::Bool)),
        }
    }
}

/// The result of an operation that may leave the type's range. Signed overflow is undefined, so only
/// unsigned results wrap.
fn integer(exact: Sum, ty: Type, may_wrap: bool) -> Value {
    if may_wrap && !matches!(ty, Type::Int(_, Sign::Signed)) {
        wrapped(exact, ty)
    } else {
        Value::of_sum(exact, ty)
    }
}
