//! Loops, `try` and `with`: the statements that `break`, `continue` and `return` must pass through.
//!
//! Each of them catches those exits at a *pad*, a block just outside it. The pad does the statement's
//! clean-up, and passes the exit on to the next statement out.

use std::ops::BitOr;

use ruff_python_ast::{self as ast, ExceptHandler, Expr, Stmt};
use ruff_text_size::TextRange;

use super::Lowering;
use super::builder::Label;
use crate::{Const, Errors, Loop, LoopKind, Meaning, Node, Op, Reg, Span, Terminator};

#[derive(Clone, Copy)]
pub(super) enum Exit {
    Break,
    Continue,
    Return(Reg),
}

/// The pads of a statement that is being lowered.
pub(super) struct Enclosure {
    on_break: Label,
    on_continue: Label,
    on_return: Label,
    returned: Option<Reg>,
}

/// What must happen on every way out of a protected body.
#[derive(Clone, Copy)]
enum Cleanup<'a> {
    Finally(&'a [Stmt]),
    /// The end of `except ... as name`.
    Unbind(&'a str),
    /// Holds the bound `__exit__`.
    ExitContext(Reg, Span),
}

const RERAISE: Terminator = Terminator::Raise { exception: None, cause: None };

impl<'a> Lowering<'a> {
    pub(super) fn return_value(&mut self, value: Reg) {
        self.leave(Exit::Return(value));
    }

    pub(super) fn leave(&mut self, exit: Exit) {
        if !self.code.is_reachable() {
            return;
        }
        match (exit, self.enclosures.last_mut()) {
            (Exit::Break, Some(enclosure)) => self.code.jump(enclosure.on_break),
            (Exit::Continue, Some(enclosure)) => self.code.jump(enclosure.on_continue),
            (Exit::Return(value), Some(enclosure)) => {
                let returned = *enclosure.returned.get_or_insert_with(|| self.code.temporary());
                self.code.copy(returned, value);
                self.code.jump(enclosure.on_return);
            }
            (Exit::Return(value), None) => self.code.terminate(Terminator::Return(value)),
            (_, None) => _ = self.unsupported("`break` or `continue` outside a loop"),
        }
    }

    fn enclose(&mut self, on_continue: Label, body: impl FnOnce(&mut Self)) -> Enclosure {
        let (on_break, on_return) = (self.code.label(), self.code.label());
        self.enclosures.push(Enclosure { on_break, on_continue, on_return, returned: None });
        body(self);
        self.enclosures.pop().expect("it was pushed above")
    }

    pub(super) fn for_loop(&mut self, stmt: &'a ast::StmtFor, orelse: &'a [Stmt]) {
        let iterator = self.iterator(&stmt.iter);
        self.lower_loop(LoopKind::Statement, self.span(stmt), Some(iterator), orelse, |this, _, done| {
            let item = this.at(this.iteration_span(&stmt.iter), |this| this.next_item(iterator, done));
            if stmt.is_async {
                this.unsupported("`async for`");
            }
            this.assign(&stmt.target, item);
            this.statements(&stmt.body);
        });
    }

    pub(super) fn while_loop(&mut self, stmt: &'a ast::StmtWhile, orelse: &'a [Stmt]) {
        self.lower_loop(LoopKind::Statement, self.span(stmt), None, orelse, |this, _, done| {
            this.require(&stmt.test, done);
            this.statements(&stmt.body);
        });
    }

    pub(super) fn run_once(&mut self, stmt: &'a Stmt, site: TextRange) {
        self.lower_loop(LoopKind::Once, self.span(&site), None, &[], |this, _, done| {
            this.statement(stmt);
            this.code.jump(done);
        });
    }

    pub(super) fn next_item(&mut self, iterator: Reg, done: Label) -> Reg {
        let (item, body) = (self.code.value(Op::Next(iterator)), self.code.label());
        self.code.terminate(Terminator::IfExhausted { item, done, body });
        self.code.place(body);
        item
    }

    /// `lap` lowers one lap, from the header on, given the labels of the header and of `orelse`.
    pub(super) fn lower_loop(
        &mut self,
        kind: LoopKind,
        span: Span,
        iterator: Option<Reg>,
        orelse: &'a [Stmt],
        lap: impl FnOnce(&mut Self, Label, Label),
    ) {
        if !self.code.is_reachable() {
            return;
        }
        let (header, on_done) = (self.code.label(), self.code.label());
        self.code.jump(header);
        let (index, first) = (self.code.loops.len(), self.code.next_block());
        self.code.loops.push(Loop {
            span,
            kind,
            is_declared_parallel: self.unit.directives.parallel_loops.contains(&span.line),
            header: first,
            end: first,
            iterator,
            gathering: None,
            on_done,
            on_break: None,
            on_return: None,
        });
        let outer_nodes = self.code.begin_nodes();
        self.code.place(header);
        self.code.start_statement();
        let pads = self.enclose(header, |this| lap(this, header, on_done));
        self.code.jump(header);
        let body = self.code.end_nodes(outer_nodes);
        self.code.add_node(Node::Loop { index: index as u32, body });
        self.code.loops[index].end = self.code.next_block();
        self.code.here = span;

        if let Some(returned) = pads.returned {
            self.code.loops[index].on_return = Some((pads.on_return, returned));
            self.code.place(pads.on_return);
            self.return_value(returned);
        }
        self.code.place_always(on_done);
        if !self.code.is_target(on_done) {
            // Every loop has this block, even `while True`. Here nothing leads to it or from it.
            self.code.terminate(RERAISE);
        }
        self.statements(orelse);
        if self.code.is_target(pads.on_break) {
            self.code.loops[index].on_break = Some(pads.on_break);
            self.code.place(pads.on_break);
        }
    }

    /// Lays out a `Node::Try`. Both parts must end by going somewhere.
    fn guard(&mut self, catches: Errors, body: impl FnOnce(&mut Self), handler: impl FnOnce(&mut Self, Reg)) {
        if !self.code.is_reachable() {
            return;
        }
        let (start, on_error, caught) = (self.code.label(), self.code.label(), self.code.temporary());
        self.code.jump(start);
        let outer_handler = self.code.handler.replace(on_error);
        let outer_nodes = self.code.begin_nodes();
        self.code.place(start);
        body(self);
        let body = self.code.begin_nodes();
        self.code.handler = outer_handler;
        self.code.place_always(on_error);
        handler(self, caught);
        let handler = self.code.end_nodes(outer_nodes);
        self.code.add_node(Node::Try { body, caught, catches, handler });
    }

    fn protect(&mut self, cleanup: Cleanup<'a>, body: impl FnOnce(&mut Self)) {
        let (on_continue, finished, end) = (self.code.label(), self.code.label(), self.code.label());
        let mut pads = None;
        let suppressed =
            if let Cleanup::ExitContext(..) = cleanup { Errors::SUPPRESSED } else { Errors::NONE };
        self.guard(
            Errors::CLOSING | suppressed,
            |this| {
                pads = Some(this.enclose(on_continue, body));
                this.code.jump(finished);
            },
            |this, caught| this.clean_up_after_error(cleanup, caught, end),
        );
        let Some(pads) = pads else { return };
        let returning = pads.returned.map(|returned| (pads.on_return, Exit::Return(returned)));
        for (pad, exit) in
            [(pads.on_break, Exit::Break), (on_continue, Exit::Continue)].into_iter().chain(returning)
        {
            self.code.place(pad);
            self.clean_up(cleanup);
            self.leave(exit);
        }
        self.code.place(finished);
        self.clean_up(cleanup);
        if self.code.is_target(end) {
            self.code.place(end);
        }
    }

    fn clean_up(&mut self, cleanup: Cleanup<'a>) {
        if !self.code.is_reachable() {
            return;
        }
        match cleanup {
            Cleanup::Finally(body) => self.statements(body),
            Cleanup::Unbind(name) => {
                let none = self.constant(Const::None);
                self.store_name(name, none);
                self.delete_name(name);
            }
            Cleanup::ExitContext(exit, span) => {
                self.code.here = span;
                self.code.start_statement();
                let nones = [(); 3].map(|()| self.constant(Const::None));
                self.call_with(exit, &nones);
            }
        }
    }

    fn clean_up_after_error(&mut self, cleanup: Cleanup<'a>, caught: Reg, suppressed: Label) {
        if let Cleanup::ExitContext(exit, span) = cleanup {
            self.code.here = span;
            let verdict =
                self.python(Meaning::Other, "{0}({type}({1}), {1}, {1}.__traceback__)", &[exit, caught]);
            let reraise = self.code.label();
            self.branch(verdict, suppressed, reraise);
            self.code.place(reraise);
        } else {
            self.clean_up(cleanup);
        }
        self.code.terminate(RERAISE);
    }

    pub(super) fn try_statement(&mut self, stmt: &'a ast::StmtTry) {
        match (&stmt.handlers[..], &stmt.finalbody[..]) {
            (_, []) => self.try_except(stmt),
            ([], finally) => self.protect(Cleanup::Finally(finally), |this| this.statements(&stmt.body)),
            (_, finally) => self.protect(Cleanup::Finally(finally), |this| this.try_except(stmt)),
        }
    }

    fn try_except(&mut self, stmt: &'a ast::StmtTry) {
        let (orelse, end) = (self.code.label(), self.code.label());
        let clauses = stmt.handlers.iter().map(|ExceptHandler::ExceptHandler(clause)| {
            clause.type_.as_deref().map_or(Errors::named("BaseException"), errors_named_by)
        });
        self.guard(
            clauses.fold(Errors::NONE, BitOr::bitor),
            |this| {
                this.statements(&stmt.body);
                this.code.jump(orelse);
            },
            |this, caught| {
                for ExceptHandler::ExceptHandler(clause) in &stmt.handlers {
                    this.move_to(clause);
                    if stmt.is_star {
                        this.unsupported("`except*`");
                    }
                    this.except_clause(clause, caught, end);
                }
                this.code.terminate(RERAISE);
            },
        );
        self.code.place(orelse);
        self.statements(&stmt.orelse);
        self.code.place(end);
    }

    fn except_clause(&mut self, clause: &'a ast::ExceptHandlerExceptHandler, caught: Reg, end: Label) {
        let next = self.code.label();
        if let Some(class) = &clause.type_ {
            let class = self.expression(class);
            let matches =
                self.python(Meaning::ExceptionMatches, "{exception_matches}[{0}, {1}]", &[caught, class]);
            self.require_value(matches, next);
        }
        match &clause.name {
            Some(name) => {
                self.store_name(name, caught);
                self.protect(Cleanup::Unbind(name), |this| this.statements(&clause.body));
            }
            None => self.statements(&clause.body),
        }
        self.code.jump(end);
        self.code.place(next);
    }

    pub(super) fn with_statement(&mut self, stmt: &'a ast::StmtWith, items: &'a [ast::WithItem]) {
        let Some((item, inner_items)) = items.split_first() else { return self.statements(&stmt.body) };
        if stmt.is_async {
            self.unsupported("`async with`");
        }
        let manager = self.expression(&item.context_expr);
        self.move_to_after_3_11(&item.context_expr);
        let is_exit_first = self.unit.host.minor_version >= 14;
        let mut look_up = |name: &str| self.code.value(Op::ContextMethod { manager, name: name.into() });
        let early_exit = is_exit_first.then(|| look_up("__exit__"));
        let enter = look_up("__enter__");
        let exit = early_exit.unwrap_or_else(|| look_up("__exit__"));
        let value = self.call_with(enter, &[]);
        self.protect(Cleanup::ExitContext(exit, self.code.here), |this| {
            item.optional_vars.iter().for_each(|target| this.assign(target, value));
            this.with_statement(stmt, inner_items);
        });
    }
}

fn errors_named_by(classes: &Expr) -> Errors {
    match classes {
        Expr::Name(name) => Errors::named(&name.id),
        Expr::Attribute(attribute) => Errors::named(&attribute.attr),
        Expr::Tuple(tuple) => tuple.elts.iter().map(errors_named_by).fold(Errors::NONE, BitOr::bitor),
        _ => Errors::OTHER | Errors::CLOSING,
    }
}
