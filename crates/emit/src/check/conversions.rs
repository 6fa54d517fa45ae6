//! Widens the types of variables, fields and results, and converts values to them.

use std::rc::Rc;

use super::*;
use crate::types::DType;

pub fn cast(value: Expr, dtype: DType) -> Expr {
    let ty = value.ty.with_dtype(dtype);
    match value.node {
        _ if value.dtype() == dtype => value,
        _ if dtype == DType::Bool => {
            let zero = cast(Expr::int(0), value.dtype());
            Expr::new(Node::Binary(Operator::NotEqual), vec![value, zero], ty)
        }
        Node::Int(number) if dtype.is_float() => Expr::leaf(Node::Float(number as f64), ty),
        Node::Int(number) if (0..128).contains(&number) && dtype.is_integer() => {
            Expr::leaf(Node::Int(number), ty)
        }
        Node::Int(number) if i32::try_from(number).is_ok() && dtype == DType::I32 => {
            Expr::leaf(Node::Int(number), ty)
        }
        Node::Float(number) if dtype == DType::F32 => Expr::leaf(Node::Float(f64::from(number as f32)), ty),
        _ => Expr::new(Node::Cast, vec![value], ty),
    }
}

impl Checker<'_> {
    /// Joins a type into the one that `cell` picks. `what` names that for an error.
    pub(super) fn widen(
        &mut self,
        cell: impl Fn(&mut Program) -> &mut Type,
        ty: &Type,
        what: impl Fn(&Program) -> String,
    ) -> Checked<()> {
        let old = cell(&mut self.program).clone();
        let Some(new) = old.join(ty) else {
            let message = format!(
                "{} holds both {} and {}",
                what(&self.program),
                self.describe(&old),
                self.describe(ty)
            );
            return self.refuse_here(message, "give it one type, or use two variables");
        };
        if new != old {
            self.has_learned = true;
            self.is_outdated |= old != Type::Unknown;
            *cell(&mut self.program) = new;
        }
        Ok(())
    }

    pub(super) fn widen_variable(&mut self, id: VariableId, ty: &Type) -> Checked<()> {
        if self.declared.contains(&id) {
            return Ok(());
        }
        self.widen(
            |program| &mut program.variables[id].ty,
            ty,
            |program| format!("`{}`", program.variables[id].name),
        )
    }

    pub(super) fn widen_result(&mut self, id: FunctionId, ty: &Type) -> Checked<()> {
        if self.instances[id].has_declared_result {
            return Ok(());
        }
        let what = |program: &Program| format!("the result of `{}`", program.functions[id].name);
        self.widen(|program| &mut program.functions[id].result, ty, what)
    }

    pub(super) fn widen_field(&mut self, class: ClassId, index: usize, ty: &Type) -> Checked<()> {
        if self.classes[class].declared_fields.contains(&index) {
            return Ok(());
        }
        let what = |program: &Program| format!("the field `{}`", program.classes[class].fields[index].name);
        self.widen(|program| &mut program.classes[class].fields[index].ty, ty, what)
    }

    /// Widens whatever a container comes from, and returns the container with the type that it has then.
    pub(super) fn widen_source(&mut self, mut value: Expr, ty: &Type) -> Checked {
        if value.ty.join(ty).is_some_and(|joined| joined == value.ty) {
            return Ok(value);
        }
        let whole = value.operands.first().map(|whole| whole.ty.clone()).unwrap_or_default();
        let with_part = |index: usize| {
            let mut parts = whole.parts().to_vec();
            parts[index] = ty.clone();
            match whole {
                Type::List(_) => Type::list(ty.clone()),
                Type::Dict(_) => Type::dict(parts[0].clone(), parts[1].clone()),
                Type::Optional(_) => Type::Optional(Rc::new(ty.clone())),
                _ => Type::Tuple(parts.into()),
            }
        };
        let part = match (&value.node, &whole) {
            (&Node::Variable(id), _) => {
                match self.frame.hoisted.get(&id) {
                    Some(call) => drop(self.widen_source(call.clone(), ty)?),
                    None => self.widen_variable(id, ty)?,
                }
                return Ok(self.variable(id));
            }
            (&Node::Call(id), _) if !self.program.functions[id].is_support => {
                self.widen_result(id, ty)?;
                return Ok(Expr { ty: self.program.functions[id].result.clone(), ..value });
            }
            (&Node::Part(index), &Type::Object(class)) => {
                self.widen_field(class, index, ty)?;
                return Ok(Expr { ty: self.program.classes[class].fields[index].ty.clone(), ..value });
            }
            (&Node::Part(index), Type::Tuple(_)) => index,
            (Node::Index, Type::List(_)) if !value.is_list_slice() => 0,
            (Node::Index, Type::Dict(_)) => 1,
            (_, Type::Optional(_)) if value.is_primitive("unwrap") => 0,
            _ => return Ok(value),
        };
        value.operands[0] = self.widen_source(value.operands[0].clone(), &with_part(part))?;
        value.ty = value.operands[0].ty.parts()[part].clone();
        Ok(value)
    }

    /// Converts a value as an assignment does. Nothing is narrowed but a number within its kind.
    pub(super) fn coerce(&mut self, mut value: Expr, wanted: &Type) -> Checked {
        let is_display = value.node == Node::Display && value.ty.same_constructor(wanted);
        match (&value.ty, wanted) {
            (have, _) if have.same(wanted) => return Ok(value),
            (Type::Unknown, _) | (_, Type::Unknown) => return self.doubt(self.frame.range, "this"),
            (Type::Number(from, _), &Type::Number(to, _))
                if *from <= to
                    || from.is_integer() && to.is_integer()
                    || from.real() == DType::F64 && to.real() == DType::F32 =>
            {
                return Ok(cast(value, to));
            }
            (Type::Array(from), Type::Array(to))
                if from.rank == to.rank && from.dtype < to.dtype && value.root().is_none() =>
            {
                return Ok(cast(value, to.dtype));
            }
            (Type::None, Type::Optional(_)) => return Ok(Expr::leaf(Node::Nothing, wanted.clone())),
            _ if is_display || value.node == Node::Select => {
                let parts =
                    if is_display { wanted.parts() } else { &[Type::BOOL, wanted.clone(), wanted.clone()] };
                let items = value.operands.into_iter().zip(parts.iter().cycle());
                let items = items.map(|(item, ty)| self.coerce(item, ty)).collect::<Checked<_>>()?;
                return Ok(Expr::new(value.node, items, wanted.clone()));
            }
            (Type::Optional(_), Type::Optional(_)) => {}
            (Type::Optional(_), _) => return self.coerce(unwrap(value), wanted),
            (_, Type::Optional(inner)) => {
                return Ok(Expr::new(Node::Display, vec![self.coerce(value, inner)?], wanted.clone()));
            }
            (Type::Tuple(_), Type::Tuple(_)) if value.ty.same_constructor(wanted) => {
                let items = self.items(value, None)?;
                return self.coerce(Expr::tuple(items), wanted);
            }
            (Type::List(_), Type::List(element)) if value.is_primitive("repeat_item") => {
                value.operands[0] = self.coerce(value.operands[0].clone(), element)?;
                return Ok(Expr { ty: wanted.clone(), ..value });
            }
            (Type::List(_), Type::List(element)) if value.root().is_none() && value.ty.is_known() => {
                let result = self.spill("converted", Expr::new(Node::Display, Vec::new(), wanted.clone()));
                self.loop_over_value(value, &mut |checker, item| {
                    let item = checker.coerce(item, element)?;
                    checker.mutate("append", result.clone(), vec![item])
                })?;
                return Ok(result);
            }
            _ => {}
        }
        let have = value.ty.clone();
        if !have.parts().is_empty() && have.same_constructor(wanted) {
            value = self.widen_source(value, wanted)?;
        }
        if value.ty.same(wanted) {
            return Ok(value);
        }
        let message = format!("{} is given where {} is needed", self.describe(&have), self.describe(wanted));
        self.refuse_here(message, "convert it, or annotate both sides alike")
    }

    pub(super) fn common_type(&mut self, values: &[Expr]) -> Checked<Type> {
        let mut common = Type::Unknown;
        for value in values {
            let Some(joined) = common.join(&value.ty) else {
                let message =
                    format!("{} and {} are mixed here", self.describe(&common), self.describe(&value.ty));
                return self.refuse_here(
                    message,
                    "give the values one type, or keep them in a tuple or a dataclass",
                );
            };
            common = joined;
        }
        Ok(common)
    }

    pub(super) fn unify(&mut self, values: Vec<Expr>) -> Checked<(Vec<Expr>, Type)> {
        let common = self.common_type(&values)?;
        Ok((values.into_iter().map(|value| self.coerce(value, &common)).collect::<Checked<_>>()?, common))
    }

    pub(super) fn integer(&mut self, value: Expr) -> Checked {
        let value = unwrap(value);
        if value.ty.is_number() && value.dtype() <= DType::I64 {
            return Ok(cast(value, DType::I64));
        }
        let message = format!("an integer is needed here, and this is {}", self.describe(&value.ty));
        self.refuse_here(message, "convert it with `int(...)`, or use `//` where `/` made it")
    }

    pub(super) fn numeric(&mut self, value: Expr) -> Checked {
        let value = unwrap(value);
        match value.ty {
            Type::Number(..) | Type::Array(_) => Ok(value),
            Type::List(_) | Type::Tuple(_) => self.array_from(value, None),
            _ => self.refuse_here(
                format!("a number is needed here, and this is {}", self.describe(&value.ty)),
                "convert it",
            ),
        }
    }

    /// A number or an array in floating point, as the mathematical functions take it.
    pub(super) fn inexact(&mut self, value: Expr) -> Checked {
        let value = self.numeric(value)?;
        Ok(if value.dtype() < DType::F32 { cast(value, DType::F64) } else { value })
    }

    pub(super) fn truth(&mut self, value: Expr) -> Checked {
        let is_filled = |value: Expr| Expr::binary(value.length(0), Operator::Greater, Expr::int(0));
        Ok(match &value.ty {
            Type::Number(..) => cast(value, DType::Bool),
            Type::Str | Type::List(_) | Type::Set(_) | Type::Dict(_) => is_filled(value),
            Type::None => Expr::bool(false),
            Type::Optional(inner) if matches!(**inner, Type::Object(_) | Type::Tuple(_)) => {
                self.is_none(value).negated()
            }
            Type::Optional(_) => {
                let value = self.stable("value", value);
                let is_present = self.is_none(value.clone()).negated();
                return self.short_circuit(is_present, Operator::And, |checker| checker.truth(unwrap(value)));
            }
            other => {
                let message = format!("{} is used as a condition", self.describe(other));
                return self.refuse_here(message, "compare it with something, or call `.any()` or `.all()`");
            }
        })
    }

    pub(super) fn is_none(&mut self, value: Expr) -> Expr {
        match &value.ty {
            Type::Optional(inner) => {
                let name = if matches!(**inner, Type::Object(_)) { "is_null" } else { "is_none" };
                let value = self.addressable(value);
                calls::primitive(name, vec![value], Type::BOOL)
            }
            other => Expr::bool(*other == Type::None),
        }
    }
}

/// The value inside an optional one. Python would raise `TypeError` where it is missing.
pub fn unwrap(value: Expr) -> Expr {
    match value.ty.clone() {
        Type::Optional(inner) => calls::primitive("unwrap", vec![value], (*inner).clone()),
        _ => value,
    }
}
