//! Rewrites the body of a function so that it assigns its result and runs to its end.

use ruff_python_ast::Stmt;
use ruff_text_size::{Ranged, TextRange, TextSize};

use super::edits::reindent;
use super::syntax::{any_statement, blocks};
use crate::source::Module;

struct Rewriter<'a> {
    module: &'a Module,
    /// What takes the result, unless nothing does.
    result: Option<&'a str>,
    /// The variable that tells the statements after a loop that it returned.
    flag: &'a str,
    needs_flag: bool,
}

fn returns(statement: &Stmt) -> bool {
    any_statement(std::slice::from_ref(statement), &Stmt::is_return_stmt)
}

fn always_returns(body: &[Stmt]) -> bool {
    body.iter().any(|statement| match statement {
        Stmt::If(branch) => {
            branch.elif_else_clauses.last().is_some_and(|last| last.test.is_none())
                && blocks(statement).into_iter().all(always_returns)
        }
        _ => matches!(statement, Stmt::Return(_) | Stmt::Raise(_)),
    })
}

/// Whether a `return` stands where no `break` or `else` can take its place.
pub fn has_awkward_return(body: &[Stmt]) -> bool {
    any_statement(body, &|statement| match statement {
        Stmt::If(_) | Stmt::Return(_) => false,
        Stmt::For(_) | Stmt::While(_) => blocks(statement)[1].iter().any(returns),
        _ => returns(statement),
    })
}

/// `module` holds just the statements of a body, at no margin.
pub fn without_returns(module: &Module, result: Option<&str>, flag: &str) -> String {
    let mut rewriter = Rewriter { module, result, flag, needs_flag: false };
    // The first pass finds out whether the returns have to set the flag.
    rewriter.block(module.body(), TextSize::new(0), false);
    let mut text = if rewriter.needs_flag { format!("{flag} = False\n") } else { String::new() };
    if let Some(result) = result.filter(|_| !always_returns(module.body())) {
        text += &format!("{result} = None\n");
    }
    text + &rewriter.block(module.body(), TextSize::new(0), false)
}

impl Rewriter<'_> {
    /// The text from `from`, the start of a line or the end of a header, through the statements.
    fn block(&mut self, body: &[Stmt], mut from: TextSize, is_in_loop: bool) -> String {
        let module = self.module;
        let mut text = String::new();
        for (position, statement) in body.iter().enumerate() {
            let end = match body.get(position + 1).filter(|next| !module.starts_line(next.start())) {
                Some(next) => next.start(),
                None => (module.line_end(statement.end()) + TextSize::new(1)).min(TextSize::of(&module.text)),
            };
            text += &self.statement(statement, TextRange::new(from, end), is_in_loop);
            from = end;
            let (rest, margin) = (&body[position + 1..], module.margin(statement.start()));
            if statement.is_return_stmt() {
                break;
            }
            let leaves_loop = |it: &Stmt| (it.is_for_stmt() || it.is_while_stmt()) && returns(it);
            if is_in_loop && leaves_loop(statement) {
                self.needs_flag = true;
                text += &format!("{margin}if {}:\n{margin}    break\n", self.flag);
            } else if !is_in_loop && returns(statement) && !rest.is_empty() {
                let is_guard = statement
                    .as_if_stmt()
                    .is_some_and(|branch| branch.elif_else_clauses.iter().all(|it| it.test.is_some()))
                    && blocks(statement).into_iter().all(always_returns);
                self.needs_flag |= !is_guard;
                let head = if is_guard { "else".into() } else { format!("if not {}", self.flag) };
                return text
                    + &format!("{margin}{head}:\n{}", reindent(&self.block(rest, from, false), "", "    "));
            }
        }
        text
    }

    fn statement(&mut self, statement: &Stmt, lines: TextRange, is_in_loop: bool) -> String {
        let module = self.module;
        let between = |start, end| module.slice(TextRange::new(start, end));
        if let Stmt::Return(exit) = statement {
            let value = between(exit.start(), exit.end())["return".len()..].trim();
            let mut steps = Vec::new();
            match (self.result, exit.value.as_deref()) {
                (Some(result), _) => {
                    steps.push(format!("{result} = {}", if value.is_empty() { "None" } else { value }))
                }
                (None, Some(returned)) if super::syntax::any_part(returned, &|it| it.is_call_expr()) => {
                    steps.push(value.into())
                }
                _ => {}
            }
            steps.extend(self.needs_flag.then(|| format!("{} = True", self.flag)));
            steps.extend(is_in_loop.then(|| "break".into()));
            let separator = if module.starts_line(exit.start()) {
                format!("\n{}", module.margin(exit.start()))
            } else {
                "; ".into()
            };
            let steps = if steps.is_empty() { "pass".into() } else { steps.join(&separator) };
            return format!(
                "{}{steps}{}",
                between(lines.start(), exit.start()),
                between(exit.end(), lines.end())
            );
        }
        let (mut text, mut from) = (String::new(), lines.start());
        for block in blocks(statement).into_iter().filter(|block| block.iter().any(returns)) {
            text += &self.block(block, from, is_in_loop || !statement.is_if_stmt());
            from = (module.line_end(block[block.len() - 1].end()) + TextSize::new(1)).min(lines.end());
        }
        text + between(from, lines.end())
    }
}
