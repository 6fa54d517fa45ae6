//! Expressions, for their values.

use ruff_python_ast::{self as ast, Expr};
use ruff_text_size::Ranged;

use super::Lowering;
use crate::{BinaryOp, Const, Growth, Meaning, Op, Reg, Span, UnaryOp};

impl<'a> Lowering<'a> {
    pub(super) fn expression(&mut self, expr: &'a Expr) -> Reg {
        self.at(self.span(expr), |this| match this.literal(expr) {
            Some(value) => this.constant(value),
            None => this.operation(expr),
        })
    }

    pub(super) fn expression_or_none(&mut self, expr: Option<&'a Expr>) -> Reg {
        match expr {
            Some(expr) => self.expression(expr),
            None => self.constant(Const::None),
        }
    }

    pub(super) fn expressions(&mut self, exprs: &'a [Expr]) -> Vec<Reg> {
        exprs.iter().map(|expr| self.expression(expr)).collect()
    }

    fn operation(&mut self, expr: &'a Expr) -> Reg {
        let op = match expr {
            Expr::Name(name) => return self.load_name(&name.id),
            Expr::Named(named) => {
                let value = self.expression(&named.value);
                self.assign(&named.target, value);
                return value;
            }
            Expr::BoolOp(operation) => return self.boolean_value(operation),
            Expr::Compare(comparison) => return self.comparison_value(comparison, false),
            Expr::If(choice) => return self.choice_value(choice),
            Expr::Call(call) => return self.call(call),
            Expr::Attribute(attribute) if attribute.attr.as_str() == "f_locals" => {
                return self.unsupported("`f_locals`");
            }
            Expr::Attribute(attribute) => return self.attribute(attribute, false),
            Expr::FString(string) => return self.f_string(string),
            Expr::Tuple(tuple) => return self.tuple(&tuple.elts),
            Expr::List(list) => return self.list(&list.elts),
            Expr::Set(set) => return self.set(set),
            Expr::Dict(dict) => return self.dict(dict),
            Expr::ListComp(_) | Expr::SetComp(_) | Expr::DictComp(_) => return self.comprehension(expr),
            Expr::Generator(generator) => return self.generator(generator),
            Expr::Lambda(lambda) => {
                return self.make_function(lambda.range(), lambda.parameters.as_deref(), None);
            }
            Expr::UnaryOp(unary) => {
                let op = match unary.op {
                    ast::UnaryOp::Not => return self.negation_value(&unary.operand),
                    ast::UnaryOp::Invert => UnaryOp::Invert,
                    ast::UnaryOp::UAdd => UnaryOp::Positive,
                    ast::UnaryOp::USub => UnaryOp::Negative,
                };
                Op::Unary(op, self.expression(&unary.operand))
            }
            Expr::BinOp(binary) if let Some(text) = self.early_percent_format(binary) => return text,
            Expr::BinOp(binary) => {
                let (left, right) = (self.expression(&binary.left), self.expression(&binary.right));
                Op::Binary { op: binary_op(binary.op), in_place: false, left, right }
            }
            Expr::Subscript(subscript) => Op::GetItem {
                object: self.expression(&subscript.value),
                index: self.expression(&subscript.slice),
            },
            Expr::Slice(slice) => Op::Slice(
                [&slice.lower, &slice.upper, &slice.step]
                    .map(|part| self.expression_or_none(part.as_deref())),
            ),
            Expr::Yield(yielded) => {
                let value = self.expression_or_none(yielded.value.as_deref());
                return self.suspend(Op::Yield(value));
            }
            Expr::YieldFrom(delegation) => {
                let value = self.expression(&delegation.value);
                return self.suspend(Op::YieldFrom(value));
            }
            Expr::Await(_) => Op::Unsupported("`await`".into()),
            _ => Op::Unsupported("this kind of expression".into()),
        };
        self.code.value(op)
    }

    pub(super) fn suspend(&mut self, op: Op) -> Reg {
        let sent = self.code.value(op);
        let resumed = self.code.label();
        self.code.place(resumed);
        sent
    }

    pub(super) fn attribute(&mut self, attribute: &'a ast::ExprAttribute, called: bool) -> Reg {
        let object = self.expression(&attribute.value);
        let name = self.mangle(&attribute.attr);
        self.at(self.attribute_span(attribute), |this| this.code.value(Op::GetAttr { object, name, called }))
    }

    pub(super) fn attribute_span(&self, attribute: &ast::ExprAttribute) -> Span {
        self.starting_at_attribute(self.span(attribute), attribute)
    }

    /// When a chain of attributes covers several lines, CPython points at the line of the name.
    pub(super) fn starting_at_attribute(&self, span: Span, attribute: &ast::ExprAttribute) -> Span {
        let Span { end_line, end_column, .. } = self.span(attribute);
        if span.line == end_line {
            return span;
        }
        Span {
            line: end_line,
            column: end_column.saturating_sub(attribute.attr.chars().count() as u32),
            ..span
        }
    }

    pub(super) fn tuple(&mut self, items: &'a [Expr]) -> Reg {
        let op = match items.iter().any(Expr::is_starred_expr) {
            true => Op::ListToTuple(self.list(items)),
            false => Op::Tuple(self.expressions(items)),
        };
        self.code.value(op)
    }

    fn list(&mut self, items: &'a [Expr]) -> Reg {
        self.display(items, Op::List, Growth::ListAppend, Growth::ListExtend)
    }

    /// CPython copies a display of three or more constants from a frozenset, which changes its order.
    fn set(&mut self, set: &'a ast::ExprSet) -> Reg {
        if set.elts.len() > 2 && self.is_constant_set(set) {
            let escaped = self.unit.tree.slice(set.range()).replace('{', "{{");
            return self.python(Meaning::ConstantSet, &escaped, &[]);
        }
        self.unordered_set(set)
    }

    pub(super) fn is_constant_set(&self, set: &ast::ExprSet) -> bool {
        set.elts.iter().all(|item| self.is_folded_by_cpython(item))
    }

    pub(super) fn unordered_set(&mut self, set: &'a ast::ExprSet) -> Reg {
        self.display(&set.elts, Op::Set, Growth::SetAdd, Growth::SetUpdate)
    }

    fn is_folded_by_cpython(&self, expr: &Expr) -> bool {
        match expr {
            Expr::Tuple(tuple) => tuple.elts.iter().all(|item| self.is_folded_by_cpython(item)),
            Expr::UnaryOp(unary) => self.is_folded_by_cpython(&unary.operand),
            Expr::BinOp(binary) => {
                self.is_folded_by_cpython(&binary.left) && self.is_folded_by_cpython(&binary.right)
            }
            _ => expr.is_literal_expr(),
        }
    }

    fn display(&mut self, items: &'a [Expr], make: fn(Vec<Reg>) -> Op, add: Growth, extend: Growth) -> Reg {
        let (plain, rest) =
            items.split_at(items.iter().position(Expr::is_starred_expr).unwrap_or(items.len()));
        let op = make(self.expressions(plain));
        let target = self.code.value(op);
        for item in rest {
            let (how, value) = match item {
                Expr::Starred(starred) => (extend, self.expression(&starred.value)),
                _ => (add, self.expression(item)),
            };
            self.code.effect(Op::Grow { how, target, value });
        }
        target
    }

    fn dict(&mut self, dict: &'a ast::ExprDict) -> Reg {
        let mut runs =
            dict.items.chunk_by(|first, second| first.key.is_some() && second.key.is_some()).peekable();
        let target = self.dict_entries(runs.next_if(|run| run[0].key.is_some()).unwrap_or_default());
        for run in runs {
            let value =
                if run[0].key.is_some() { self.dict_entries(run) } else { self.expression(&run[0].value) };
            self.code.effect(Op::Grow { how: Growth::DictUpdate, target, value });
        }
        target
    }

    fn dict_entries(&mut self, items: &'a [ast::DictItem]) -> Reg {
        let entries = items
            .iter()
            .map(|item| (self.expression_or_none(item.key.as_ref()), self.expression(&item.value)));
        let op = Op::Dict(entries.collect());
        self.code.value(op)
    }
}

pub(super) fn binary_op(op: ast::Operator) -> BinaryOp {
    match op {
        ast::Operator::Add => BinaryOp::Add,
        ast::Operator::Sub => BinaryOp::Sub,
        ast::Operator::Mult => BinaryOp::Mul,
        ast::Operator::MatMult => BinaryOp::MatMul,
        ast::Operator::Div => BinaryOp::Div,
        ast::Operator::Mod => BinaryOp::Mod,
        ast::Operator::Pow => BinaryOp::Pow,
        ast::Operator::LShift => BinaryOp::LShift,
        ast::Operator::RShift => BinaryOp::RShift,
        ast::Operator::BitOr => BinaryOp::Or,
        ast::Operator::BitXor => BinaryOp::Xor,
        ast::Operator::BitAnd => BinaryOp::And,
        ast::Operator::FloorDiv => BinaryOp::FloorDiv,
    }
}
