//! Questions about Python's syntax tree.

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, Stmt};

/// The blocks of a branch or a loop, and of the other statements that stay in their function.
pub fn blocks(statement: &Stmt) -> Vec<&[Stmt]> {
    match statement {
        Stmt::If(branch) => [&branch.body[..]]
            .into_iter()
            .chain(branch.elif_else_clauses.iter().map(|it| &it.body[..]))
            .collect(),
        Stmt::For(inner) => vec![&inner.body, &inner.orelse],
        Stmt::While(inner) => vec![&inner.body, &inner.orelse],
        Stmt::With(inner) => vec![&inner.body],
        Stmt::Match(inner) => inner.cases.iter().map(|case| &case.body[..]).collect(),
        Stmt::Try(inner) => {
            let handlers = inner
                .handlers
                .iter()
                .filter_map(|handler| handler.as_except_handler())
                .map(|it| &it.body[..]);
            [&inner.body[..]]
                .into_iter()
                .chain(handlers)
                .chain([&inner.orelse[..], &inner.finalbody[..]])
                .collect()
        }
        _ => Vec::new(),
    }
}

pub fn any_statement(body: &[Stmt], test: &impl Fn(&Stmt) -> bool) -> bool {
    body.iter().any(|statement| {
        test(statement) || blocks(statement).into_iter().any(|block| any_statement(block, test))
    })
}

/// Like `any_statement`, but for a loop's own statements: not those of the loops inside it.
pub fn has_own(body: &[Stmt], test: &impl Fn(&Stmt) -> bool) -> bool {
    body.iter().any(|statement| {
        let is_loop = statement.is_for_stmt() || statement.is_while_stmt();
        test(statement)
            || blocks(statement).into_iter().skip(usize::from(is_loop)).any(|block| has_own(block, test))
    })
}

struct Walker<F>(F);

impl<'a, F: FnMut(&'a Expr)> Visitor<'a> for Walker<F> {
    fn visit_expr(&mut self, expr: &'a Expr) {
        self.0(expr);
        visitor::walk_expr(self, expr);
    }
}

/// Visits every expression in a block, each before its parts.
pub fn each_expression<'a>(body: &'a [Stmt], visit: impl FnMut(&'a Expr)) {
    Walker(visit).visit_body(body);
}

pub fn each_part<'a>(expr: &'a Expr, visit: impl FnMut(&'a Expr)) {
    Walker(visit).visit_expr(expr);
}

pub fn any_expression(body: &[Stmt], test: &impl Fn(&Expr) -> bool) -> bool {
    let mut found = false;
    each_expression(body, |expr| found |= test(expr));
    found
}

pub fn any_part(expr: &Expr, test: &impl Fn(&Expr) -> bool) -> bool {
    let mut found = false;
    each_part(expr, |part| found |= test(part));
    found
}

pub fn mentions(expr: &Expr, name: &str) -> bool {
    any_part(expr, &|part| part.as_name_expr().is_some_and(|it| it.id == name))
}

/// Visits the statements of a block and of the blocks in it, but not those of functions and classes.
pub fn each_statement<'a>(body: &'a [Stmt], visit: &mut impl FnMut(&'a Stmt)) {
    for statement in body {
        visit(statement);
        blocks(statement).into_iter().for_each(|block| each_statement(block, visit));
    }
}

/// The value of an integer literal, with its sign.
pub fn integer(expr: &Expr) -> Option<i64> {
    match expr {
        Expr::UnaryOp(negative) if negative.op.is_u_sub() => integer(&negative.operand).map(|value| -value),
        _ => expr.as_number_literal_expr()?.value.as_int()?.as_i64(),
    }
}
