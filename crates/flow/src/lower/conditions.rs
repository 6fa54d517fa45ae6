//! Conditions as branches, and the expressions that branch inside.

use ruff_python_ast::{self as ast, BoolOp, CmpOp, Expr};

use super::Lowering;
use super::builder::Label;
use crate::{CompareOp, Op, Reg, Span, Terminator, UnaryOp};

/// What becomes of an operand that settles an `and` or an `or`.
#[derive(Clone, Copy)]
struct Exit {
    /// Where it is stored.
    result: Option<Reg>,
    target: Label,
    /// That of an outer test which would have seen it again. CPython 3.14 gives the inner test this position.
    position: Option<Span>,
}

impl<'a> Lowering<'a> {
    /// Goes to `otherwise` if the condition is false, and carries on if it is true.
    pub(super) fn require(&mut self, condition: &'a Expr, otherwise: Label) {
        let then = self.code.label();
        self.condition(condition, then, otherwise);
        self.code.place(then);
    }

    pub(super) fn require_value(&mut self, value: Reg, otherwise: Label) {
        let then = self.code.label();
        self.branch(value, then, otherwise);
        self.code.place(then);
    }

    pub(super) fn branch(&mut self, value: Reg, then: Label, otherwise: Label) {
        let condition = self.code.value(Op::Truth(value));
        self.code.terminate(Terminator::Branch { condition, then, otherwise });
    }

    /// Like CPython 3.11, this leaves the position at the last comparison that it met.
    pub(super) fn condition(&mut self, expr: &'a Expr, then: Label, otherwise: Label) {
        if let Some(truth) = self.constant_truth(expr) {
            return self.code.jump(if truth { then } else { otherwise });
        }
        match expr {
            Expr::UnaryOp(ast::ExprUnaryOp { op: ast::UnaryOp::Not, operand, .. }) => {
                if let Some(comparison) = invertible(operand) {
                    self.move_to(comparison);
                    let value = self.comparison_value(comparison, true);
                    return self.branch(value, then, otherwise);
                }
                self.condition(operand, otherwise, then);
            }
            Expr::BoolOp(operation) => {
                let (last, others) = operation.values.split_last().expect("an operator has operands");
                for operand in others {
                    let next = self.code.label();
                    match operation.op {
                        BoolOp::And => self.condition(operand, next, otherwise),
                        BoolOp::Or => self.condition(operand, then, next),
                    }
                    self.code.place(next);
                }
                self.condition(last, then, otherwise);
            }
            Expr::If(choice) => {
                let second = self.code.label();
                self.require(&choice.test, second);
                self.condition(&choice.body, then, otherwise);
                self.code.place(second);
                self.condition(&choice.orelse, then, otherwise);
            }
            Expr::Compare(comparison) => {
                self.move_to(expr);
                let last = self
                    .comparison_chain(comparison, false, |this, link| this.require_value(link, otherwise));
                self.branch(last, then, otherwise);
            }
            _ => {
                let value = self.expression(expr);
                self.move_to_after_3_11(expr);
                self.branch(value, then, otherwise);
            }
        }
    }

    /// Calls `check` on the result of each link but the last, which it returns.
    fn comparison_chain(
        &mut self,
        comparison: &'a ast::ExprCompare,
        inverted: bool,
        mut check: impl FnMut(&mut Self, Reg),
    ) -> Reg {
        let mut left = self.expression(&comparison.left);
        let mut result = None;
        for (&op, operand) in comparison.ops.iter().zip(&comparison.comparators) {
            result.into_iter().for_each(|link| check(self, link));
            let right = match (op, operand) {
                (CmpOp::In | CmpOp::NotIn, Expr::Set(set)) => {
                    self.at(self.span(set), |this| this.unordered_set(set))
                }
                _ => self.expression(operand),
            };
            let op = compare_op(if inverted { op.negate() } else { op });
            result = Some(self.code.value(Op::Compare(op, left, right)));
            left = right;
        }
        result.expect("a comparison has an operator")
    }

    pub(super) fn comparison_value(&mut self, comparison: &'a ast::ExprCompare, inverted: bool) -> Reg {
        if comparison.ops.len() == 1 {
            return self.comparison_chain(comparison, inverted, |_, _| {});
        }
        let (result, end) = (self.code.temporary(), self.code.label());
        let last = self.comparison_chain(comparison, inverted, |this, link| {
            this.short_circuit(link, BoolOp::And, Some(result), end);
        });
        self.code.copy(result, last);
        self.code.place(end);
        result
    }

    pub(super) fn negation_value(&mut self, operand: &'a Expr) -> Reg {
        if let Some(comparison) = invertible(operand) {
            if self.unit.host.minor_version < 14 {
                self.move_to(comparison);
            }
            return self.comparison_value(comparison, true);
        }
        let value = self.expression(operand);
        let truth = self.code.value(Op::Truth(value));
        self.code.value(Op::Unary(UnaryOp::Not, truth))
    }

    pub(super) fn choice_value(&mut self, choice: &'a ast::ExprIf) -> Reg {
        let (result, second, end) = (self.code.temporary(), self.code.label(), self.code.label());
        self.require(&choice.test, second);
        let value = self.expression(&choice.body);
        self.code.copy(result, value);
        self.code.jump(end);
        self.code.place(second);
        let value = self.expression(&choice.orelse);
        self.code.copy(result, value);
        self.code.place(end);
        result
    }

    pub(super) fn boolean_value(&mut self, operation: &'a ast::ExprBoolOp) -> Reg {
        let (result, end) = (self.code.temporary(), self.code.label());
        let last =
            self.boolean_operands(operation, [Exit { result: Some(result), target: end, position: None }; 2]);
        self.code.copy(result, last);
        self.code.place(end);
        result
    }

    /// Tests all operands but the last, which it returns. `exits` are for `and` and then for `or`.
    ///
    /// In `(a and b) or c`, CPython 3.14 does not test a false `a` again. Nor does 3.11, if both start on one line.
    fn boolean_operands(&mut self, operation: &'a ast::ExprBoolOp, exits: [Exit; 2]) -> Reg {
        let own = usize::from(operation.op == BoolOp::Or);
        let position = exits[own].position.filter(|_| !self.is_3_11()).unwrap_or(self.code.here);
        let (last, others) = operation.values.split_last().expect("an operator has operands");
        for operand in others {
            let next = self.code.label();
            let mut inner_exits = [Exit { result: None, target: next, position: None }; 2];
            inner_exits[own] = Exit { position: Some(position), ..exits[own] };
            let value = self.boolean_operand(operand, inner_exits);
            self.at(position, |this| {
                this.short_circuit(value, operation.op, exits[own].result, exits[own].target)
            });
            if self.code.is_target(next) {
                self.code.place(next);
            }
        }
        self.boolean_operand(last, exits)
    }

    fn boolean_operand(&mut self, operand: &'a Expr, exits: [Exit; 2]) -> Reg {
        let span = self.span(operand);
        let is_threaded =
            self.unit.host.minor_version >= 14 || (self.is_3_11() && span.line == self.code.here.line);
        match operand {
            Expr::BoolOp(inner) if is_threaded => self.at(span, |this| this.boolean_operands(inner, exits)),
            _ => self.expression(operand),
        }
    }

    /// Goes to `end`, with `value` in `result`, if `value` settles an `and` or an `or`.
    fn short_circuit(&mut self, value: Reg, op: BoolOp, result: Option<Reg>, end: Label) {
        let (settled, next) = (self.code.label(), self.code.label());
        match op {
            BoolOp::And => self.branch(value, next, settled),
            BoolOp::Or => self.branch(value, settled, next),
        }
        self.code.place(settled);
        result.into_iter().for_each(|result| self.code.copy(result, value));
        self.code.jump(end);
        self.code.place(next);
    }
}

/// CPython reads `not a in b` as `a not in b`, and the same for `is`.
fn invertible(expr: &Expr) -> Option<&ast::ExprCompare> {
    let comparison = expr.as_compare_expr()?;
    matches!(*comparison.ops, [CmpOp::In | CmpOp::NotIn | CmpOp::Is | CmpOp::IsNot]).then_some(comparison)
}

fn compare_op(op: CmpOp) -> CompareOp {
    match op {
        CmpOp::Eq => CompareOp::Eq,
        CmpOp::NotEq => CompareOp::Ne,
        CmpOp::Lt => CompareOp::Lt,
        CmpOp::LtE => CompareOp::Le,
        CmpOp::Gt => CompareOp::Gt,
        CmpOp::GtE => CompareOp::Ge,
        CmpOp::Is => CompareOp::Is,
        CmpOp::IsNot => CompareOp::IsNot,
        CmpOp::In => CompareOp::In,
        CmpOp::NotIn => CompareOp::NotIn,
    }
}
