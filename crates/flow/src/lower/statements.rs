//! Statements that do not enclose a way out, and the targets of assignments.

use frazil_tree::ScopeId;
use ruff_python_ast::{self as ast, Expr, Stmt};
use ruff_text_size::{Ranged, TextRange};

use super::Lowering;
use super::control::Exit;
use super::expressions::binary_op;
use crate::{Const, Meaning, Op, Reg, Terminator};

impl<'a> Lowering<'a> {
    pub(super) fn statements(&mut self, body: &'a [Stmt]) {
        for stmt in body {
            if self.code.is_reachable() {
                self.move_to(stmt);
                self.code.start_statement();
                match (!self.code.is_in_loop()).then(|| super::once::site_of(stmt)).flatten() {
                    Some(site) => self.run_once(stmt, site),
                    None => self.statement(stmt),
                }
            }
        }
    }

    pub(super) fn statement(&mut self, stmt: &'a Stmt) {
        match stmt {
            Stmt::Expr(stmt) if stmt.value.is_literal_expr() => {}
            Stmt::Expr(stmt) => _ = self.expression(&stmt.value),
            Stmt::Assign(assign) => self.assignment(assign),
            Stmt::AugAssign(assign) => self.augmented_assignment(assign),
            Stmt::AnnAssign(assign) => self.annotated_assignment(assign),
            Stmt::Delete(delete) => delete.targets.iter().for_each(|target| self.delete(target)),
            Stmt::If(stmt) => self.if_statement(stmt),
            Stmt::For(for_loop) => self.for_loop(for_loop, &for_loop.orelse),
            Stmt::While(while_loop) => self.while_loop(while_loop, &while_loop.orelse),
            Stmt::Try(stmt) => self.try_statement(stmt),
            Stmt::With(stmt) => self.with_statement(stmt, &stmt.items),
            Stmt::Match(stmt) => self.match_statement(stmt),
            Stmt::Break(_) => self.leave(Exit::Break),
            Stmt::Continue(_) => self.leave(Exit::Continue),
            Stmt::Return(stmt) => {
                let value = self.expression_or_none(stmt.value.as_deref());
                self.return_value(value);
            }
            Stmt::Raise(raise) => {
                let exception = raise.exc.as_ref().map(|exception| self.expression(exception));
                let cause = raise.cause.as_ref().map(|cause| self.expression(cause));
                self.code.terminate(Terminator::Raise { exception, cause });
            }
            Stmt::Assert(_) if self.unit.host.optimized => {}
            Stmt::Assert(assertion) => self.assertion(assertion),
            Stmt::FunctionDef(def) => self.def(def),
            Stmt::ClassDef(class) => self.unsupported_binding("a class definition", &class.name),
            Stmt::Import(import) => self.import(import),
            Stmt::ImportFrom(import) => self.import_from(import),
            Stmt::TypeAlias(alias) => {
                let value = self.unsupported("a `type` statement");
                self.assign(&alias.name, value);
            }
            Stmt::IpyEscapeCommand(_) => _ = self.unsupported("an IPython command"),
            Stmt::Global(_) | Stmt::Nonlocal(_) | Stmt::Pass(_) => {}
        }
    }

    fn if_statement(&mut self, stmt: &'a ast::StmtIf) {
        let end = self.code.label();
        let first = (stmt.start(), Some(&*stmt.test), &stmt.body);
        let others =
            stmt.elif_else_clauses.iter().map(|clause| (clause.start(), clause.test.as_ref(), &clause.body));
        for (start, test, body) in [first].into_iter().chain(others) {
            let next = self.code.label();
            if let Some(test) = test {
                self.move_to(&TextRange::new(start, stmt.end()));
                self.code.start_statement();
                self.require(test, next);
            }
            self.statements(body);
            self.code.jump(end);
            // The way past the body must not have the position of its last line.
            self.move_to(stmt);
            self.code.place(next);
        }
        self.code.place(end);
    }

    fn assertion(&mut self, assertion: &'a ast::StmtAssert) {
        let (holds, fails) = (self.code.label(), self.code.label());
        self.condition(&assertion.test, holds, fails);
        self.code.place(fails);
        // The statement ignores a variable named `AssertionError`.
        let mut exception = self.python(Meaning::AssertionError, "{AssertionError}", &[]);
        if let Some(message) = &assertion.msg {
            let message = self.expression(message);
            exception = self.call_with(exception, &[message]);
        }
        self.move_to_after_3_11(&*assertion.test);
        self.code.terminate(Terminator::Raise { exception: Some(exception), cause: None });
        self.code.place(holds);
    }

    fn assignment(&mut self, assign: &'a ast::StmtAssign) {
        let plain_items =
            |expr: &'a Expr| sequence_items(expr).filter(|items| !items.iter().any(Expr::is_starred_expr));
        if let [target] = &assign.targets[..]
            && let (Some(targets), Some(values)) = (plain_items(target), plain_items(&assign.value))
            && targets.len() == values.len()
        {
            let values = self.expressions(values);
            return targets.iter().zip(values).for_each(|(target, value)| self.assign(target, value));
        }
        let value = self.expression(&assign.value);
        assign.targets.iter().for_each(|target| self.assign(target, value));
    }

    pub(super) fn assign(&mut self, target: &'a Expr, value: Reg) {
        self.at(self.span(target), |this| match target {
            Expr::Name(name) => this.store_name(&name.id, value),
            Expr::Starred(starred) => this.assign(&starred.value, value),
            Expr::Attribute(attribute) => {
                let object = this.expression(&attribute.value);
                this.code.here = this.attribute_span(attribute);
                this.code.effect(Op::SetAttr { object, name: this.mangle(&attribute.attr), value });
            }
            Expr::Subscript(subscript) => {
                let (object, index) = (this.expression(&subscript.value), this.expression(&subscript.slice));
                this.code.effect(Op::SetItem { object, index, value });
            }
            _ => {
                let targets = sequence_items(target).unwrap_or_default();
                let items = this.unpack(value, targets.len(), targets.iter().position(Expr::is_starred_expr));
                targets.iter().zip(items).for_each(|(target, item)| this.assign(target, item));
            }
        });
    }

    pub(super) fn unpack(&mut self, value: Reg, count: usize, star: Option<usize>) -> Vec<Reg> {
        let count = count as u32;
        let items = self.code.value(Op::Unpack { value, count, star: star.map(|star| star as u32) });
        (0..count).map(|index| self.code.value(Op::Pick(items, index))).collect()
    }

    fn augmented_assignment(&mut self, assign: &'a ast::StmtAugAssign) {
        let update = |this: &mut Self, left| {
            let right = this.expression(&assign.value);
            let op = Op::Binary { op: binary_op(assign.op), in_place: true, left, right };
            this.at(this.span(assign), |this| this.code.value(op))
        };
        match &*assign.target {
            Expr::Attribute(attribute) => {
                let (object, name) = (self.expression(&attribute.value), self.mangle(&attribute.attr));
                self.code.here = self.attribute_span(attribute);
                let old = self.code.value(Op::GetAttr { object, name: name.clone(), called: false });
                let value = update(self, old);
                self.code.effect(Op::SetAttr { object, name, value });
            }
            Expr::Subscript(subscript) => {
                let (object, index) = (self.expression(&subscript.value), self.expression(&subscript.slice));
                self.move_to(subscript);
                let old = self.code.value(Op::GetItem { object, index });
                let value = update(self, old);
                self.code.effect(Op::SetItem { object, index, value });
            }
            name => {
                let old = self.expression(name);
                let value = update(self, old);
                self.assign(name, value);
            }
        }
    }

    fn annotated_assignment(&mut self, assign: &'a ast::StmtAnnAssign) {
        match (&assign.value, &*assign.target) {
            (Some(value), target) => {
                let value = self.expression(value);
                self.assign(target, value);
            }
            (None, Expr::Attribute(attribute)) => _ = self.expression(&attribute.value),
            (None, Expr::Subscript(subscript)) => {
                _ = (self.expression(&subscript.value), self.expression(&subscript.slice))
            }
            (None, _) => {}
        }
        if self.function_scope == ScopeId::MODULE && self.defers_annotations() {
            self.unsupported("an annotated global, which CPython notes for later");
        } else if self.function_scope == ScopeId::MODULE {
            let value = self.annotation(&assign.annotation);
            if let Some(name) = assign.target.as_name_expr().filter(|_| assign.simple) {
                let object = self.code.value(Op::LoadGlobal("__annotations__".into()));
                let index = self.constant(Const::Str(name.id.as_str().into()));
                self.code.effect(Op::SetItem { object, index, value });
            }
        }
    }

    fn delete(&mut self, target: &'a Expr) {
        self.at(self.span(target), |this| match target {
            Expr::Name(name) => this.delete_name(&name.id),
            Expr::Attribute(attribute) => {
                let object = this.expression(&attribute.value);
                this.code.here = this.attribute_span(attribute);
                this.code.effect(Op::DeleteAttr { object, name: this.mangle(&attribute.attr) });
            }
            Expr::Subscript(subscript) => {
                let (object, index) = (this.expression(&subscript.value), this.expression(&subscript.slice));
                this.code.effect(Op::DeleteItem { object, index });
            }
            _ => sequence_items(target).unwrap_or_default().iter().for_each(|target| this.delete(target)),
        });
    }
}

fn sequence_items(expr: &Expr) -> Option<&[Expr]> {
    match expr {
        Expr::Tuple(tuple) => Some(&tuple.elts),
        Expr::List(list) => Some(&list.elts),
        _ => None,
    }
}
