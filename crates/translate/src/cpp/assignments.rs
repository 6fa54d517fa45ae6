//! Assignments, increments, and expressions that stand as statements.

use super::Reader;
use super::expressions::pointer_arithmetic;
use super::loops::Access;
use super::model::{Place, Result, Type, Value, fail};
use super::syntax::{children, field, first_child};
use super::tree::Node;
use crate::python::{Py, Stmt, Sum};

impl<'a> Reader<'a> {
    /// An expression whose value is not used.
    pub(super) fn effect(&mut self, node: Node<'a>) -> Result<()> {
        match node.kind() {
            "comma_expression" | "parenthesized_expression" => {
                children(node).into_iter().try_for_each(|part| self.effect(part))
            }
            "assignment_expression" | "update_expression" => self.change(node, false).map(drop),
            _ => self.expr(node).map(|value| self.discard(value)),
        }
    }

    pub(super) fn discard(&mut self, value: Value) {
        if !value.py.is_simple() {
            self.emit(Stmt::Line(value.py.text));
        }
    }

    /// An assignment or an increment.
    pub(super) fn change(&mut self, node: Node<'a>, is_used: bool) -> Result<Value> {
        let operator = self.text(field(node, "operator")?);
        let left = node.child_by_field_name("left").map_or_else(|| field(node, "argument"), Ok)?;
        if left.kind() == "call_expression"
            && self.text(field(left, "function")?).trim_start_matches("std::") == "tie"
        {
            return self.tie(&children(field(left, "arguments")?), field(node, "right")?);
        }
        self.frame.is_reused = is_used || operator != "=";
        let target = self.expr(left);
        self.frame.is_reused = false;
        let target = target?;
        let operand = match node.child_by_field_name("right") {
            Some(right) if operator == "=" => self.value_of(right, &target.ty)?,
            Some(right) => self.expr(right)?,
            None => Value::new(Py::int(1), Type::INT),
        };
        if operator == "=" {
            return self.store(&target, operand, node).map(|()| target);
        }
        match target.ty {
            Type::Class(_) if node.kind() == "update_expression" => {
                return fail(node, "this operator is not translated", "call a method");
            }
            Type::Class(_) => {
                return self
                    .overloaded(operator, vec![target.clone(), operand], node)
                    .map(|call| (self.discard(call), target).1);
            }
            Type::Array(..) => return Ok(self.update_array(&target, operator, operand.py)),
            Type::Pointer(_) | Type::Handle(_) => return pointer_arithmetic(node),
            _ => {}
        }
        let is_postfix = node.kind() == "update_expression" && node.start_byte() == left.start_byte();
        let old = (is_used && is_postfix)
            .then(|| Value::new(self.hold("old", target.py.clone()), target.ty.clone()));
        let symbol = &operator[..operator.len() - 1];
        let value = self.binary(
            symbol,
            Value {
                is_natural: target.is_natural
                    && !matches!(target.ty, Type::Int(_, super::model::Sign::Signed)),
                ..target.clone()
            },
            operand.clone(),
            node,
        )?;
        let value = self.convert(value, &target.ty, node)?;
        let is_plain = |text: &str| text == target.py.binary(symbol, &operand.py).text;
        let is_sum = value.exact.is_some()
            && !value.is_wrapped
            && ["+", "-"].contains(&symbol)
            && matches!(operand.ty, Type::Int(..))
            && value.ty.promoted(&operand.ty) == value.ty;
        match self.plain_place(&target) {
            Some(place) if is_sum && !operand.is_wrapped || is_plain(&value.py.text) => {
                self.written(&target);
                self.emit(Stmt::Assign(format!("{place} {symbol}="), operand.py));
            }
            _ => self.store(&target, value, node)?,
        }
        Ok(old.unwrap_or(target))
    }

    fn tie(&mut self, targets: &[Node<'a>], right: Node<'a>) -> Result<Value> {
        let value = self.expr(right)?;
        let whole = Value::new(self.hold("parts", value.py), value.ty);
        for (index, &target) in
            targets.iter().enumerate().filter(|(_, it)| !self.text[it.byte_range()].ends_with("ignore"))
        {
            let (place, part) = (self.expr(target)?, self.nth_part(&whole, index, target)?);
            let part = self.kept(part, &place.ty, target)?;
            self.store(&place, part, target)?;
        }
        Ok(Value::void())
    }

    /// What stands on the left of `=`, if assigning to that is all that storing takes.
    pub(super) fn plain_place(&mut self, target: &Value) -> Option<Py> {
        let is_referred_to =
            target.ty.is_mutable() && self.facts.referred_to.contains(&self.hint(&target.ty));
        match target.place.as_ref().filter(|_| !is_referred_to)? {
            Place::Part(place) => (place.text == target.py.text).then(|| place.clone()),
            Place::Variable(level) => {
                let statement = format!("{} {}", if *level == 0 { "global" } else { "nonlocal" }, target.py);
                if *level != self.frame.body.level && !self.frame.body.rebound.contains(&statement) {
                    self.frame.body.rebound.push(statement);
                }
                Some(target.py.clone())
            }
            _ => None,
        }
    }

    /// Records that a place may change.
    pub(super) fn written(&mut self, target: &Value) {
        self.frame.writes.push(Access::of(target));
        self.facts.changed.extend(target.origin);
        self.facts.changed_elsewhere.extend(target.origin.filter(|origin| *origin < self.frame.body.start));
    }

    /// Stores a value that has the target's type, and that no variable holds.
    pub(super) fn store(&mut self, target: &Value, value: Value, at: Node<'a>) -> Result<()> {
        self.written(target);
        let stmt = match (self.plain_place(target), &target.place, &target.ty) {
            (Some(place), ..) => Stmt::assign(place, value.py),
            // Whatever refers to the object must see its new value.
            (_, Some(_), Type::List(..)) => Stmt::assign(target.py.then("[:]"), value.py),
            (_, Some(_), ty) if ty.is_mutable() => {
                Stmt::Line(Py::call("_overwrite", [target.py.clone(), value.py]).text)
            }
            (_, Some(Place::Part(place)), _) => Stmt::assign(place, value.py),
            (_, Some(Place::Setter(setter, arguments)), _) => {
                Stmt::Line(Py::call(setter, arguments.iter().cloned().chain([value.py])).text)
            }
            (_, Some(Place::Within(whole, index)), _) => {
                let (before, after) = (Sum::from(index.clone()), Sum::from(index.clone()) + 1);
                let py = match &whole.ty {
                    Type::Tuple(items) => {
                        let item = |at: usize| {
                            if index.as_int() == Some(at as i64) {
                                value.py.clone()
                            } else {
                                whole.py.index(at)
                            }
                        };
                        Py::tuple((0..items.len()).map(item).collect())
                    }
                    _ => whole
                        .py
                        .index(Sum::slice(None, Some(&before)))
                        .binary("+", &value.py)
                        .binary("+", &whole.py.index(Sum::slice(Some(&after), None))),
                };
                return self.store(whole, Value::new(py, whole.ty.clone()), at);
            }
            _ => {
                return fail(
                    at,
                    "assigning to this is not translated",
                    "assign to a variable, an element or a field",
                );
            }
        };
        self.emit(stmt);
        Ok(())
    }

    pub(super) fn swap(&mut self, first: Value, second: Value, at: Node<'a>) -> Result<Value> {
        if let (Some(left), Some(right)) = (self.plain_place(&first), self.plain_place(&second)) {
            [&first, &second].into_iter().for_each(|target| self.written(target));
            self.emit(Stmt::assign(format!("{left}, {right}"), Py::atom(format!("{right}, {left}"))));
        } else {
            let (kept, other) = (self.owned(first.clone()), self.owned(second.clone()));
            let kept = Value::new(self.hold("swapped", kept.py), kept.ty);
            self.store(&first, other, at)?;
            self.store(&second, kept, at)?;
        }
        Ok(Value::void())
    }

    /// The operand of `&`, or the pointer parameter that is passed on.
    pub(super) fn pointee(&mut self, pointer: Node<'a>) -> Result<Value> {
        if self.text(pointer).starts_with('&') {
            self.expr(first_child(pointer)?)
        } else {
            self.dereference(pointer)
        }
    }
}
