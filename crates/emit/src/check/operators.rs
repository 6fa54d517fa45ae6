//! Lowers arithmetic and comparisons, with Python's and NumPy's rules for the type of the result.

use super::calls::primitive;
use super::conversions::{cast, unwrap};
use super::*;
use crate::types::{DType, Origin};

/// Decides the tests of rank in the library. The user's arithmetic stays as it is written.
fn fold(left: i64, operator: Operator, right: i64) -> Option<Expr> {
    use Operator::*;
    Some(match operator {
        Add => Expr::int(left.checked_add(right)?),
        Equal => Expr::bool(left == right),
        NotEqual => Expr::bool(left != right),
        Less => Expr::bool(left < right),
        Greater => Expr::bool(left > right),
        _ => return None,
    })
}

impl<'a> Checker<'a> {
    pub(super) fn binary_operation(&mut self, node: &'a ast::ExprBinOp) -> Checked {
        let [left, right] = self.operands([&*node.left, &*node.right])?.try_into().map_err(|_| Stop)?;
        self.arithmetic(left, node.op, right)
    }

    pub(super) fn arithmetic(&mut self, left: Expr, operator: ast::Operator, right: Expr) -> Checked {
        use ast::Operator::*;
        let (left, right) = (unwrap(left), unwrap(right));
        let special = match (&left.ty, operator, &right.ty) {
            (Type::Str, Mod, _) => return self.percent_format(left, right),
            (Type::Str, Add, Type::Str) => return Ok(text::concatenate(vec![left, right])),
            (Type::Number(..), Mult, Type::Str | Type::List(_) | Type::Tuple(_)) => {
                return self.arithmetic(right, Mult, left);
            }
            (Type::Str, Mult, Type::Number(..)) => {
                let count = self.integer(right)?;
                return self.operation("repeat_text", vec![left, count], Type::Str);
            }
            (Type::List(_), Mult, Type::Number(..)) => return self.repeat(left, right),
            (Type::Tuple(_), Mult, _) if right.as_int().is_some() => {
                let items = self.items(left, None)?;
                return Ok(Expr::tuple(
                    (0..right.as_int().unwrap_or(0)).flat_map(|_| items.clone()).collect(),
                ));
            }
            (Type::Tuple(_), Add, Type::Tuple(_)) => {
                return Ok(Expr::tuple([self.items(left, None)?, self.items(right, None)?].concat()));
            }
            (Type::List(_), Add, Type::List(_)) => "concatenated",
            (Type::Set(_), BitOr, Type::Set(_)) => "set_union",
            (Type::Set(_), BitAnd, Type::Set(_)) => "set_intersection",
            (Type::Set(_), Sub, Type::Set(_)) => "set_difference",
            (Type::Object(_), ..) | (.., Type::Object(_)) => return self.overloaded(left, operator, right),
            (_, MatMult, _) => return self.dot(left, right),
            _ => "",
        };
        if !special.is_empty() {
            let operands = self.unify(vec![left, right])?.0;
            return self.library(special, operands);
        }
        let operator = match operator {
            Add => Operator::Add,
            Sub => Operator::Subtract,
            Mult | MatMult => Operator::Multiply,
            Div => Operator::Divide,
            FloorDiv => Operator::FloorDivide,
            Mod => Operator::Modulo,
            Pow => Operator::Power,
            BitAnd => Operator::BitAnd,
            BitOr => Operator::BitOr,
            BitXor => Operator::BitXor,
            LShift => Operator::ShiftLeft,
            RShift => Operator::ShiftRight,
        };
        self.calculate(left, operator, right)
    }

    fn repeat(&mut self, mut list: Expr, count: Expr) -> Checked {
        let count = self.integer(count)?;
        if list.node != Node::Display || list.operands.len() != 1 {
            return self.library("repeated", vec![list, count]);
        }
        if list.operands[0].ty.is_mutable() {
            return self.refuse_here(
                "every item of this list would be the same object",
                "build it with a comprehension",
            );
        }
        let item = list.operands.remove(0);
        if self.is_fortran() && !item.ty.is_number() {
            return self.library("filled_list", vec![item, count]);
        }
        Ok(primitive("repeat_item", vec![item, count], list.ty))
    }

    fn overloaded(&mut self, left: Expr, operator: ast::Operator, right: Expr) -> Checked {
        if let Some(method) = self.special_method(&left, operator.dunder()) {
            return self.call_definition(method, vec![left, right]);
        }
        match self.special_method(&right, operator.reflected_dunder()) {
            Some(method) => self.call_definition(method, vec![right, left]),
            None => self.refuse_here(
                format!("`{}` is not defined here", operator.dunder()),
                "add the method to the class",
            ),
        }
    }

    pub(super) fn special_method(&self, object: &Expr, name: &str) -> Option<usize> {
        let Type::Object(class) = object.ty else { return None };
        self.classes[class].methods.get(name).copied()
    }

    /// Applies an operator to numbers or arrays.
    pub(super) fn calculate(&mut self, left: Expr, mut operator: Operator, right: Expr) -> Checked {
        use Operator::*;
        if !(left.ty.is_array() || right.ty.is_array() || left.ty.is_number() && right.ty.is_number()) {
            let message = format!(
                "this operator does not take {} and {}",
                self.describe(&left.ty),
                self.describe(&right.ty)
            );
            return self.refuse_here(message, "convert one of them");
        }
        if let Some(folded) = left
            .as_int()
            .zip(right.as_int())
            .filter(|_| self.frame.is_support)
            .and_then(|(a, b)| fold(a, operator, b))
        {
            return Ok(folded);
        }
        let (left, right) = (self.numeric(left)?, self.numeric(right)?);
        let mut dtype = left.ty.arithmetic(&right.ty).ok_or(Stop)?;
        let is_python = left.ty.is_python_number() && right.ty.is_python_number();
        let is_bitwise = matches!(operator, BitAnd | BitOr | BitXor | ShiftLeft | ShiftRight);
        let needs_real = matches!(operator, FloorDivide | Modulo | Less | LessEqual | Greater | GreaterEqual);
        if is_bitwise && dtype >= DType::F32 || needs_real && dtype.is_complex() {
            return self.refuse_here(
                format!("this operator does not take `{}`", dtype.name()),
                "convert the operands",
            );
        }
        let is_logical = dtype == DType::Bool;
        match operator {
            BitAnd if is_logical => operator = And,
            BitOr if is_logical => operator = Or,
            BitXor if is_logical => operator = NotEqual,
            Multiply if is_logical && !is_python => operator = And,
            Add if is_logical && !is_python => operator = Or,
            Equal | NotEqual if is_logical => {}
            Divide if dtype < DType::F32 => dtype = DType::F64,
            Power
                if dtype < DType::F32
                    && (right.node == Node::Negate || right.as_int().is_some_and(|n| n < 0)) =>
            {
                dtype = DType::F64
            }
            _ if is_logical => dtype = DType::I64,
            // A Python integer is compared by its value, which the narrow type may not hold.
            _ if operator.is_comparison()
                && dtype.is_integer()
                && right.as_int().is_none_or(|n| !(0..128).contains(&n)) =>
            {
                dtype = left.dtype().promote(right.dtype());
            }
            _ => {}
        }
        let keeps_exponent = operator == Power && dtype >= DType::F32 && right.as_int().is_some();
        let right = if keeps_exponent { right } else { cast(right, dtype) };
        let result = if operator.is_comparison() { DType::Bool } else { dtype };
        let (operands, ty) = self.broadcast(vec![cast(left, dtype), right], result)?;
        let ty = if is_python { Type::Number(result, Origin::Python) } else { ty };
        Ok(Expr::new(Node::Binary(operator), operands, ty))
    }

    pub(super) fn unary_operation(&mut self, node: &'a ast::ExprUnaryOp) -> Checked {
        if node.op.is_not() {
            return Ok(self.condition(&node.operand)?.negated());
        }
        let operand = self.expr(&node.operand)?;
        if let Some(method) = self.special_method(&operand, "__neg__").filter(|_| node.op.is_u_sub()) {
            return self.call_definition(method, vec![operand]);
        }
        let operand = self.numeric(operand)?;
        if node.op.is_invert() && operand.dtype() == DType::Bool && !operand.ty.is_python_number() {
            return Ok(Expr::new(Node::Not, vec![operand.clone()], operand.ty));
        }
        let operand = if operand.dtype() == DType::Bool { cast(operand, DType::I64) } else { operand };
        let ty = operand.ty.clone();
        Ok(match (node.op, &operand.node) {
            (ast::UnaryOp::USub, Node::Int(value)) => Expr::leaf(Node::Int(-value), ty),
            (ast::UnaryOp::USub, Node::Float(value)) => Expr::leaf(Node::Float(-value), ty),
            (ast::UnaryOp::USub, _) => Expr::new(Node::Negate, vec![operand], ty),
            (ast::UnaryOp::Invert, _) => primitive("invert", vec![operand], ty),
            _ => operand,
        })
    }

    pub(super) fn comparison(&mut self, node: &'a ast::ExprCompare) -> Checked {
        let left = self.expr(&node.left)?;
        self.comparison_chain(left, &node.ops, &node.comparators)
    }

    fn comparison_chain(
        &mut self,
        mut left: Expr,
        operators: &[ast::CmpOp],
        rest: &'a [ast::Expr],
    ) -> Checked {
        use ast::CmpOp::*;
        let is_negated = matches!(operators[0], NotIn | IsNot);
        let mut right = self.after(std::slice::from_mut(&mut left), |checker| checker.expr(&rest[0]))?;
        if rest.len() > 1 {
            right = self.stable("middle", right);
        }
        let result = match operators[0] {
            In | NotIn => self.contains(right.clone(), left),
            Is | IsNot => self.identical(left, right.clone()),
            Eq => self.compare(left, Operator::Equal, right.clone()),
            NotEq => self.compare(left, Operator::NotEqual, right.clone()),
            Lt => self.compare(left, Operator::Less, right.clone()),
            LtE => self.compare(left, Operator::LessEqual, right.clone()),
            Gt => self.compare(left, Operator::Greater, right.clone()),
            GtE => self.compare(left, Operator::GreaterEqual, right.clone()),
        }?;
        let result = if is_negated { result.negated() } else { result };
        if rest.len() == 1 {
            return Ok(result);
        }
        self.short_circuit(result, Operator::And, |checker| {
            checker.comparison_chain(right, &operators[1..], &rest[1..])
        })
    }

    fn identical(&mut self, left: Expr, right: Expr) -> Checked {
        match (&left.ty, &right.ty) {
            (_, Type::None) => Ok(self.is_none(left)),
            (Type::Number(DType::Bool, _), Type::Number(DType::Bool, _)) => {
                self.calculate(left, Operator::Equal, right)
            }
            _ if matches!(unwrap(left.clone()).ty, Type::Object(_)) => {
                let operands =
                    self.unify(vec![left, right])?.0.into_iter().map(|it| self.addressable(it)).collect();
                Ok(primitive("identical", operands, Type::BOOL))
            }
            _ => self.refuse_here("`is` compares only objects, and anything with `None`", "use `==`"),
        }
    }

    pub(super) fn compare(&mut self, left: Expr, operator: Operator, right: Expr) -> Checked {
        use Operator::*;
        if operator == NotEqual && left.ty.dtype().is_none() && right.ty.dtype().is_none() {
            return Ok(self.compare(left, Equal, right)?.negated());
        }
        match (&left.ty, &right.ty) {
            (_, Type::None) if matches!(operator, Equal | NotEqual) => {
                let is_none = self.is_none(left);
                Ok(if operator == Equal { is_none } else { is_none.negated() })
            }
            (Type::Optional(_), _) | (_, Type::Optional(_)) if matches!(operator, Equal | NotEqual) => {
                let operands = self.unify(vec![left, right])?.0;
                let is_equal = self.library("equal_optionals", operands)?;
                Ok(if operator == Equal { is_equal } else { is_equal.negated() })
            }
            (Type::Optional(_), _) | (_, Type::Optional(_)) => {
                self.compare(unwrap(left), operator, unwrap(right))
            }
            (Type::Str, Type::Str) => {
                let is_letter = |text: &Expr| match &text.node {
                    Node::Str(text) => text.len() == 1,
                    node => *node == Node::Index && text.operands[0].ty == Type::Str && !text.is_list_slice(),
                };
                // Fortran pads the shorter string with blanks, and C++ would compare two literals as pointers.
                if (self.is_fortran() || left.is_literal() && right.is_literal())
                    && !(self.is_fortran() && is_letter(&left) && is_letter(&right))
                {
                    return Ok(Expr::binary(
                        primitive("compare_text", vec![left, right], Type::INT),
                        operator,
                        Expr::int(0),
                    ));
                }
                Ok(Expr::binary(left, operator, right))
            }
            (Type::Tuple(a), Type::Tuple(b)) if a.len() == b.len() && !a.is_empty() => {
                let (left, right) = (self.items(left, None)?, self.items(right, None)?);
                self.compare_in_turn(&left, operator, &right)
            }
            (Type::List(_), Type::List(_)) if operator == Equal => {
                self.library("equal_lists", vec![left, right])
            }
            (Type::Object(_), _) => {
                let names = [
                    (Equal, "__eq__"),
                    (Less, "__lt__"),
                    (LessEqual, "__le__"),
                    (Greater, "__gt__"),
                    (GreaterEqual, "__ge__"),
                ];
                let name = names.iter().find(|entry| entry.0 == operator).map_or("__eq__", |entry| entry.1);
                match self.special_method(&left, name) {
                    Some(method) => self.call_definition(method, vec![left, right]),
                    None => self.refuse_here(
                        format!("the class has no `{name}`"),
                        "define it, or compare the fields",
                    ),
                }
            }
            _ => self.calculate(left, operator, right),
        }
    }

    /// Compares tuples: the first items that differ decide.
    fn compare_in_turn(&mut self, left: &[Expr], operator: Operator, right: &[Expr]) -> Checked {
        use Operator::*;
        let (a, b) = (left[0].clone(), right[0].clone());
        if left.len() == 1 {
            return self.compare(a, operator, b);
        }
        let tie = |checker: &mut Self| {
            let is_equal = checker.compare(a.clone(), Equal, b.clone())?;
            checker.short_circuit(is_equal, And, |checker| {
                checker.compare_in_turn(&left[1..], operator, &right[1..])
            })
        };
        if operator == Equal {
            return tie(self);
        }
        let decides = self.compare(
            a.clone(),
            if matches!(operator, Less | LessEqual) { Less } else { Greater },
            b.clone(),
        )?;
        self.short_circuit(decides, Or, tie)
    }

    fn contains(&mut self, container: Expr, item: Expr) -> Checked {
        let container = unwrap(container);
        match &container.ty {
            Type::Tuple(_) | Type::List(_) if container.node == Node::Display => {
                let item = self.stable("item", item);
                container.operands.into_iter().try_fold(Expr::bool(false), |found, candidate| {
                    self.short_circuit(found, Operator::Or, |checker| {
                        checker.compare(item.clone(), Operator::Equal, candidate)
                    })
                })
            }
            Type::Set(_) | Type::Dict(_) => {
                let (table, key) = self.keyed(container, item)?;
                self.operation("has_key", vec![table, key], Type::BOOL)
            }
            Type::Str => Ok(Expr::binary(
                self.library("str_find", vec![container, item])?,
                Operator::GreaterEqual,
                Expr::int(0),
            )),
            _ => {
                let list = self.as_list(container)?;
                let list = if list.ty.is_known() {
                    list
                } else {
                    self.widen_source(list, &Type::list(item.ty.clone()))?
                };
                self.library("is_in", vec![item, list])
            }
        }
    }
}
