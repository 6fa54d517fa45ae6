//! Lowers blocks, branches and the simple statements.

use super::declarations::{docstring, is_main_guard};
use super::*;

impl<'a> Checker<'a> {
    pub(super) fn block(&mut self, statements: &'a [ast::Stmt]) -> Block {
        let range = self.frame.range;
        let (block, ()) = self.capture(|checker| checker.statements(statements));
        self.frame.range = range;
        comments::nest_regions(block)
    }

    pub(super) fn statements(&mut self, statements: &'a [ast::Stmt]) {
        let source = self.source();
        for statement in statements {
            if self.is_module_definition(statement) {
                self.frame.next_comment = source.comment_from(self.end_with_comments(statement, 1));
                continue;
            }
            if !self.frame.is_support {
                self.frame.range = statement.range();
            }
            let is_compound = !crate::transform::blocks(statement).is_empty();
            self.comments_before(statement.start());
            self.blank_line_before(statement.start());
            if !self.frame.directives.is_empty() && !statement.is_for_stmt() {
                self.frame.directives.clear();
                let _ = self.refuse_here::<()>(
                    "a loop directive stands above this",
                    "put it right above a `for` loop",
                );
            }
            let _ = self.statement(statement);
            if !is_compound {
                self.comments_before(source.line_end(statement.end()));
            }
        }
        if let Some(last) = statements.last().filter(|last| source.starts_line(last.start())) {
            self.comments_before(self.end_with_comments(last, 0));
        }
    }

    fn is_module_definition(&self, statement: &ast::Stmt) -> bool {
        matches!(statement, ast::Stmt::FunctionDef(_) | ast::Stmt::ClassDef(_))
            && self.source().margin(statement.start()).is_empty()
    }

    fn statement(&mut self, statement: &'a ast::Stmt) -> Checked<()> {
        use ast::Stmt::*;
        match statement {
            Assign(assign) => return self.assignment(&assign.targets, &assign.value),
            AnnAssign(ast::StmtAnnAssign { target, value: Some(value), .. }) => {
                return self.assignment(std::slice::from_ref(target), value);
            }
            AugAssign(update) => return self.update(update),
            For(inner) => return self.for_statement(inner),
            While(inner) => return self.while_statement(inner),
            If(branch) if is_main_guard(statement) => self.statements(&branch.body),
            If(branch) => return self.branches(&branch.test, &branch.body, &branch.elif_else_clauses),
            Return(exit) => {
                let value =
                    exit.value.as_deref().map_or(Ok(super::Expr::nothing()), |value| self.expr(value))?;
                return self.return_value(value);
            }
            Expr(_) if docstring(statement).is_some() => {
                let lines = docstring(statement).into_iter().flat_map(comments::docstring_lines);
                lines.for_each(|line| self.emit(StmtKind::Comment(line)));
            }
            Expr(inner) if inner.value.is_ellipsis_literal_expr() => {}
            Expr(inner) => {
                let value = self.expr(&inner.value)?;
                let value = self.unhoist(value);
                if matches!(value.node, Node::Call(_) | Node::CallValue) {
                    self.discard(value);
                }
            }
            Break(_) => {
                if let Some(Some(flag)) = self.frame.loop_flags.last() {
                    self.emit(StmtKind::Assign(flag.clone(), super::Expr::bool(false)));
                }
                self.emit(StmtKind::Break);
            }
            Continue(_) => self.emit(StmtKind::Continue),
            Raise(raise) => return self.raise(raise),
            Assert(assert) => {
                let test = self.condition(&assert.test)?;
                let (body, outcome) =
                    self.capture(|checker| checker.fail("AssertionError", assert.msg.as_deref()));
                self.emit(StmtKind::If(test.negated(), body, Vec::new()));
                return outcome;
            }
            Delete(delete) => return delete.targets.iter().try_for_each(|target| self.delete(target)),
            Import(_) | ImportFrom(_) => self.declare_import(statement),
            AnnAssign(_) | Pass(_) | Global(_) => {}
            FunctionDef(inner) => {
                let help = "move it to the top level, and pass what it uses as arguments";
                return self.refuse(&inner.name, "a nested function cannot be translated", help);
            }
            Try(_) => {
                return self
                    .refuse_here("`try` cannot be translated", "test for the condition before it arises");
            }
            _ => {
                let keyword = self.source().slice(statement).split_whitespace().next().unwrap_or_default();
                return self.unsupported(statement, format!("`{keyword}`"));
            }
        }
        Ok(())
    }

    fn discard(&mut self, call: Expr) {
        if self.is_fortran() && call.ty != Type::None {
            self.spill("ignored", call);
        } else {
            self.emit(StmtKind::Evaluate(call));
        }
    }

    fn branches(
        &mut self,
        test: &'a ast::Expr,
        body: &'a [ast::Stmt],
        rest: &'a [ast::ElifElseClause],
    ) -> Checked<()> {
        let test = self.condition(test);
        let otherwise = |checker: &mut Self| match rest {
            [] => Ok(()),
            [ast::ElifElseClause { test: Some(test), body, .. }, rest @ ..] => {
                checker.branches(test, body, rest)
            }
            [last, ..] => {
                let body = checker.block(&last.body);
                checker.frame.out.extend(body);
                Ok(())
            }
        };
        // The library picks its code by the rank of an array, and the other branch may not even type.
        match test {
            Ok(Expr { node: Node::Bool(true), .. }) if self.frame.is_support => self.statements(body),
            Ok(Expr { node: Node::Bool(false), .. }) if self.frame.is_support => return otherwise(self),
            _ => {
                let body = self.block(body);
                let (otherwise, outcome) = self.capture(otherwise);
                self.emit(StmtKind::If(test?, body, otherwise));
                return outcome;
            }
        }
        Ok(())
    }

    pub(super) fn return_value(&mut self, value: Expr) -> Checked<()> {
        let id = self.frame.function;
        if matches!(self.program.functions[id].kind, Kind::Constructor(..)) {
            self.emit(StmtKind::Return(None));
            return Ok(());
        }
        self.widen_result(id, &value.ty)?;
        let result = self.program.functions[id].result.clone();
        let value = self.coerce(value, &result)?;
        let mut value = self.unhoist(value);
        if result == Type::None {
            if !value.is_literal() && value.root().is_none() {
                self.discard(value);
            }
            self.emit(StmtKind::Return(None));
            return Ok(());
        }
        if self.is_fortran() && matches!(result, Type::Tuple(_)) {
            value = Expr::tuple(self.items(value, None)?);
        }
        self.emit(StmtKind::Return(Some(value)));
        Ok(())
    }

    fn raise(&mut self, raise: &'a ast::StmtRaise) -> Checked<()> {
        let (class, message) = match raise.exc.as_deref() {
            Some(ast::Expr::Call(call)) => (Some(&*call.func), call.arguments.args.first()),
            class => (class, None),
        };
        match class.and_then(|class| self.path(class)) {
            Some(name) if name == "SystemExit" => self.exit(message),
            Some(name) => self.fail(&name, message),
            None => {
                self.refuse_here("only a built-in exception can be raised", "raise `ValueError` or the like")
            }
        }
    }

    pub(super) fn exit(&mut self, status: Option<&'a ast::Expr>) -> Checked<()> {
        let mut status = status.map_or(Ok(Expr::int(0)), |status| self.expr(status))?;
        if status.ty == Type::Str {
            self.emit(StmtKind::Print { pieces: vec![status], to_stderr: true, ends_line: true });
            status = Expr::int(1);
        }
        let status = if status.ty == Type::None { Expr::int(0) } else { self.integer(status)? };
        self.note_effect();
        self.hoist("", calls::primitive("exit", vec![status], Type::None));
        Ok(())
    }

    fn fail(&mut self, exception: &str, message: Option<&'a ast::Expr>) -> Checked<()> {
        let message = message.map_or(Ok(Expr::str("")), |message| self.expr(message))?;
        let message = self.text(message)?;
        self.emit(StmtKind::Fail(exception.into(), message));
        Ok(())
    }

    fn delete(&mut self, target: &'a ast::Expr) -> Checked<()> {
        match target {
            ast::Expr::Name(_) => Ok(()),
            ast::Expr::Subscript(subscript) if !subscript.slice.is_slice_expr() => {
                let mut operands = self.operands([&*subscript.value, &*subscript.slice])?;
                let container = operands.remove(0);
                self.container_method(container, "pop", operands).map(drop)
            }
            _ => self.unsupported(target, "this `del`"),
        }
    }
}
