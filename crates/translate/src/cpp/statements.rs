//! Statements other than loops, and the comments between them. Each leaves its Python pending.

use super::Reader;
use super::model::{Entry, Place, Result, Scope, Type, Value, fail};
use super::syntax::{child_of_kind, children, field, first_child, items, path, unsupported};
use super::tree::Node;
use crate::python::{self, Label, Py, Stmt, comment_block};

/// Python's own limits on nesting are lower than a thread's stack allows.
pub const DEEPEST_NESTING: usize = 190;

const EXCEPTIONS: [(&str, &str); 6] = [
    ("exception", "Exception"),
    ("runtime_error", "RuntimeError"),
    ("logic_error", "(ValueError, IndexError)"),
    ("invalid_argument", "ValueError"),
    ("domain_error", "ValueError"),
    ("out_of_range", "IndexError"),
];

impl<'a> Reader<'a> {
    pub(super) fn statements(&mut self, nodes: &[Node<'a>]) {
        let mut region = None;
        for (index, &node) in nodes.iter().enumerate() {
            let comments = self.comments_at(nodes, index);
            self.frame.pending.extend(comments);
            let result = self.statement(node);
            self.note(result);
            // Python has no braces to show how far a directive reaches, so its end is marked as in Fortran.
            if node.kind() == "preproc_call" {
                let words: Vec<_> =
                    self.text(node).split([' ', '(', '\n']).filter(|word| !word.is_empty()).skip(1).collect();
                let is_region = matches!(
                    words[..],
                    ["omp" | "acc", "parallel" | "critical" | "single" | "master" | "data" | "kernels", ..]
                );
                region = (is_region && !matches!(words.get(2), Some(&("for" | "loop"))))
                    .then(|| format!("{} end {}", words[0], words[1]));
            } else if node.kind() != "comment" {
                self.frame.pending.extend(region.take().map(|end| Stmt::directive(&end)));
            }
        }
    }

    /// What goes before one of a list of nodes: a blank line, the comment beside or within it, or the
    /// comment that it is.
    pub(super) fn comments_at(&self, nodes: &[Node<'a>], index: usize) -> Vec<Stmt> {
        let is_beside = |index: usize| {
            let previous = index
                .checked_sub(1)
                .map(|it| nodes[it])
                .filter(|it| it.kind() != "comment" && !it.kind().starts_with("preproc"));
            nodes[index].kind() == "comment"
                && previous
                    .is_some_and(|it| !self.text[it.start_byte()..nodes[index].start_byte()].contains('\n'))
        };
        let node = nodes[index];
        let is_spaced =
            index > 0 && self.text[nodes[index - 1].end_byte()..node.start_byte()].matches('\n').count() > 1;
        let mut block: Vec<_> = is_spaced.then_some(Stmt::Blank).into_iter().collect();
        if node.kind() == "comment" {
            block.extend(if is_beside(index) { Vec::new() } else { self.comment(node) });
            return block;
        }
        self.inner_comments(node, &mut block);
        if index + 1 < nodes.len() && is_beside(index + 1) {
            let lines = self.comment(nodes[index + 1]).into_iter();
            block.extend(lines.filter_map(|line| {
                if let Stmt::Comment(text) = line { Some(Stmt::Remark(text)) } else { None }
            }));
        }
        block
    }

    /// The comments within a statement that lie in no block of its own.
    fn inner_comments(&self, node: Node<'a>, block: &mut Vec<Stmt>) {
        const LISTS: [&str; 5] = [
            "compound_statement",
            "field_declaration_list",
            "declaration_list",
            "case_statement",
            "preproc_ifdef",
        ];
        let mut pending = vec![node];
        while let Some(node) = pending.pop() {
            if node.kind() == "comment" {
                block.extend(self.comment(node));
            } else if !LISTS.contains(&node.kind())
                && (self.text(node).contains("//") || self.text(node).contains("/*"))
            {
                pending.extend(items(node).into_iter().rev());
            }
        }
    }

    fn comment(&self, node: Node) -> Vec<Stmt> {
        let text = self.text(node);
        let Some(inside) = text.strip_prefix("/*") else {
            let line = text.trim_start_matches(['/', '!', '<']);
            return if line.trim().is_empty() {
                vec![Stmt::Comment("#".to_owned())]
            } else {
                comment_block(&[line])
            };
        };
        let lines =
            inside.trim_end_matches("*/").lines().map(|line| line.trim_start().trim_start_matches('*'));
        comment_block(&lines.collect::<Vec<_>>())
            .into_iter()
            .filter(|stmt| !matches!(stmt, Stmt::Blank))
            .collect()
    }

    pub(super) fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.frame.scopes.push(Scope::default());
        let result = work(self);
        let level = self.frame.body.level;
        let variables =
            self.frame.scopes.pop().into_iter().flatten().filter_map(|(name, entry)| match entry {
                Entry::Variable(Value { py, ty, place: Some(Place::Variable(own)), .. }) if own == level => {
                    Some((name, (py, ty)))
                }
                Entry::Variable(Value { py, ty, place: Some(Place::Shared), .. }) => Some((name, (py, ty))),
                _ => None,
            });
        // An alias has the name of another variable, which lives on.
        self.frame.retired.extend(variables.filter(|(name, (py, _))| {
            py.is_simple()
                && py.text.trim_end_matches(|c: char| c == '_' || c.is_ascii_digit())
                    == name.trim_end_matches(|c: char| c == '_' || c.is_ascii_digit())
                && !py.text.contains('.')
        }));
        result
    }

    /// The Python of a statement that runs only sometimes, or many times.
    pub(super) fn branch(&mut self, node: Node<'a>) -> Vec<Stmt> {
        self.frame.style.depth += 1;
        self.forget_style();
        let (result, block) = self.apart(|this| this.scoped(|this| this.statement(node)));
        self.note(result);
        self.frame.style.depth -= 1;
        self.forget_style();
        block
    }

    pub(super) fn label(&mut self, stem: &str) -> Label {
        self.frame.labels += 1;
        format!("{stem}_{}", self.frame.labels).into()
    }

    pub(super) fn structured(&mut self, body: Vec<Stmt>, at: Node) -> Result<Vec<Stmt>> {
        let help = "keep each jump within its block, and within its `try`";
        python::structure(body, &mut self.frame.names)
            .or_else(|_| fail(at, "a jump in here is not translated", help))
    }

    pub(super) fn statement(&mut self, node: Node<'a>) -> Result<()> {
        if self.depth > DEEPEST_NESTING {
            return fail(node, "this is nested too deeply", "split it up");
        }
        self.depth += 1;
        let result = self.statement_of_kind(node);
        self.depth -= 1;
        result
    }

    fn statement_of_kind(&mut self, node: Node<'a>) -> Result<()> {
        match node.kind() {
            "compound_statement" => self.scoped(|this| this.statements(&items(node))),
            "expression_statement" => children(node).into_iter().try_for_each(|expr| self.effect(expr))?,
            "if_statement" => self.scoped(|this| this.if_statement(node))?,
            "switch_statement" => self.scoped(|this| this.switch(node))?,
            "while_statement" | "do_statement" | "for_statement" | "for_range_loop" => {
                self.scoped(|this| this.any_loop(node))?
            }
            "break_statement" | "continue_statement" => {
                let mut exits = self.frame.body.exits.iter().rev();
                let label = exits.find_map(|(leave, next)| {
                    if node.kind() == "break_statement" { Some(leave) } else { next.as_ref() }
                });
                self.emit(Stmt::Goto(label.cloned().map_or_else(|| unsupported(node), Ok)?));
            }
            "goto_statement" => {
                self.emit(Stmt::Goto(format!("goto_{}", self.text(field(node, "label")?)).into()))
            }
            "labeled_statement" => {
                self.facts.has_scattered_settings = true;
                self.emit(Stmt::Label(format!("goto_{}", self.text(field(node, "label")?)).into()));
                children(node).into_iter().skip(1).try_for_each(|inner| self.statement(inner))?;
            }
            "return_statement" => self.return_statement(node)?,
            "throw_statement" => self.throw(node)?,
            "try_statement" => self.try_statement(node)?,
            "attributed_statement" => {
                children(node).pop().into_iter().try_for_each(|inner| self.statement(inner))?
            }
            "preproc_ifdef" => self.statements(&self.conditional_items(node)),
            _ => self.declaration(node)?,
        }
        Ok(())
    }

    /// The value of a condition clause, after its declarations.
    pub(super) fn clause(&mut self, clause: Node<'a>) -> Result<Value> {
        if let Some(initializer) = clause.child_by_field_name("initializer") {
            self.statement(first_child(initializer)?)?;
        }
        let value = clause
            .child_by_field_name("value")
            .filter(|_| clause.kind() == "condition_clause")
            .unwrap_or(clause);
        if value.kind() != "declaration" {
            return self.expr(value);
        }
        self.declaration(value)?;
        self.expr(field(value, "declarator")?)
    }

    pub(super) fn condition(&mut self, clause: Node<'a>) -> Py {
        let condition = self.clause(clause).and_then(|value| self.convert(value, &Type::Bool, clause));
        self.note(condition).map_or(Py::bool(false), |condition| condition.py)
    }

    fn if_statement(&mut self, node: Node<'a>) -> Result<()> {
        let condition = self.condition(field(node, "condition")?);
        let body = self.branch(field(node, "consequence")?);
        let orelse = node.child_by_field_name("alternative").map(first_child).transpose()?;
        let orelse = orelse.map(|orelse| self.branch(orelse)).unwrap_or_default();
        self.emit(Stmt::If(condition, body, orelse));
        Ok(())
    }

    /// Cases that do not fall through are a chain of `if`s. Otherwise each test jumps to its case.
    fn switch(&mut self, node: Node<'a>) -> Result<()> {
        let mut selector = self.clause(field(node, "condition")?)?;
        if !selector.py.is_simple() {
            selector = Value::new(self.hold("selector", selector.py), selector.ty);
        }
        let leave = self.label("leave_switch");
        self.frame.body.exits.push((leave.clone(), None));
        self.frame.style.depth += 1;
        // Each case's test, whether it is the default, and its statements.
        let mut cases: Vec<(Option<Py>, bool, Vec<Stmt>)> = Vec::new();
        for case in items(field(node, "body")?) {
            let mut statements = if case.kind() == "case_statement" { items(case) } else { vec![case] };
            if cases
                .last()
                .is_none_or(|(.., body)| body.iter().any(Stmt::is_code) && case.kind() == "case_statement")
            {
                cases.push((None, false, Vec::new()));
            }
            let value = case.child_by_field_name("value").filter(|_| case.kind() == "case_statement");
            statements.retain(|statement| Some(*statement) != value);
            let test = value.map(|value| {
                self.expr(value).and_then(|value| self.binary("==", selector.clone(), value, case))
            });
            let test = test.and_then(|test| self.note(test)).map(|test| test.py);
            self.forget_style();
            let ((), mut block) = self.apart(|this| this.statements(&statements));
            let Some((tests, is_default, body)) = cases.last_mut() else { continue };
            *is_default |= case.kind() == "case_statement" && value.is_none();
            *tests = tests.take().into_iter().chain(test).reduce(|a, b| a.binary("or", &b));
            body.append(&mut block);
        }
        self.frame.body.exits.pop();
        self.frame.style.depth -= 1;
        self.forget_style();
        if let Some((.., last)) = cases.last_mut() {
            last.push(Stmt::Goto(leave.clone()));
        }
        if cases.iter().any(|(.., body)| Stmt::falls_through(body)) {
            let labels: Vec<_> = cases.iter().map(|_| self.label("case")).collect();
            let default = cases
                .iter()
                .position(|(_, is_default, _)| *is_default)
                .map_or(&leave, |index| &labels[index]);
            let tests = cases
                .iter()
                .zip(&labels)
                .filter_map(|((test, ..), label)| Some((test.clone()?, Stmt::Goto(label.clone()))));
            self.frame.pending.extend(
                tests
                    .map(|(test, jump)| Stmt::If(test, vec![jump], Vec::new()))
                    .chain([Stmt::Goto(default.clone())]),
            );
            self.frame.pending.extend(
                labels
                    .into_iter()
                    .zip(cases)
                    .flat_map(|(label, (.., body))| [Stmt::Label(label)].into_iter().chain(body)),
            );
        } else {
            cases.sort_by_key(|(_, is_default, _)| *is_default);
            self.frame.pending.extend(cases.into_iter().rfold(
                Vec::new(),
                |orelse, (test, is_default, body)| match test {
                    Some(test) if !is_default => vec![Stmt::If(test, body, orelse)],
                    _ => body,
                },
            ));
        }
        self.emit(Stmt::Label(leave));
        Ok(())
    }

    fn return_statement(&mut self, node: Node<'a>) -> Result<()> {
        let Some(&expr) = children(node).first() else {
            self.leave(None);
            return Ok(());
        };
        let wanted = self.frame.body.result.clone();
        let mut value = self.expr_for(expr, &wanted)?;
        if let Some(stored) = self.frame.body.stored.clone() {
            self.store(&value, stored, node)?;
            self.emit(Stmt::Leave("return".to_owned()));
            return Ok(());
        }
        if wanted == Type::Auto {
            self.frame.body.result = value.ty.clone();
        } else {
            value = self.convert(value, &wanted, expr)?;
        }
        let is_moved = matches!(value.place, Some(Place::Variable(level)) if level == self.frame.body.level);
        if value.ty == Type::Void {
            self.discard(value);
            self.leave(None);
        } else if is_moved || self.frame.body.returns_reference {
            self.leave(Some(value.py));
        } else {
            let value = self.owned(value);
            self.leave(Some(value.py));
        }
        Ok(())
    }

    pub(super) fn leave(&mut self, value: Option<Py>) {
        let body = &self.frame.body;
        let results = value
            .into_iter()
            .chain(body.returns_self.then(|| Py::atom("self")))
            .chain(body.outputs.iter().cloned());
        self.emit(Stmt::Leave(format!("return {}", Py::commas(results)).trim_end().to_owned()));
    }

    fn exception(&self, node: Node<'a>) -> Result<&'static str> {
        let name = self.text(path(node)?.name);
        let found = EXCEPTIONS.iter().find(|(own, _)| *own == name).map(|(_, python)| *python);
        found.map_or_else(|| fail(node, "this exception is not translated", "use one from <stdexcept>"), Ok)
    }

    fn throw(&mut self, node: Node<'a>) -> Result<()> {
        let Some(&thrown) = children(node).first() else {
            self.emit(Stmt::Leave("raise".to_owned()));
            return Ok(());
        };
        let class = self.exception(field(thrown, "function")?)?;
        let message = self.expr(first_child(field(thrown, "arguments")?)?)?;
        self.emit(Stmt::Leave(format!(
            "raise {}({})",
            if class.starts_with('(') { "ValueError" } else { class },
            message.py
        )));
        Ok(())
    }

    fn try_statement(&mut self, node: Node<'a>) -> Result<()> {
        let body = self.guarded(field(node, "body")?)?;
        self.emit(Stmt::Suite("try".to_owned(), body));
        for clause in children(node).into_iter().filter(|clause| clause.kind() == "catch_clause") {
            let parameter = child_of_kind(field(clause, "parameters")?, "parameter_declaration");
            let class =
                parameter.map_or(Ok("Exception"), |parameter| self.exception(field(parameter, "type")?))?;
            let name = parameter.and_then(|it| it.child_by_field_name("declarator")?.subtree().last());
            let (name, body) = self.scoped(|this| {
                let name = name
                    .filter(|name| name.kind() == "identifier")
                    .map(|name| this.new_variable(name, Type::Exception));
                (
                    name.map(|name| format!(" as {}", name.py)).unwrap_or_default(),
                    field(clause, "body").and_then(|body| this.guarded(body)),
                )
            });
            self.emit(Stmt::Suite(format!("except {class}{name}"), body?));
        }
        Ok(())
    }

    /// A block that is given its structure by itself.
    fn guarded(&mut self, node: Node<'a>) -> Result<Vec<Stmt>> {
        let mut body = self.branch(node);
        // A last statement keeps a `return` before it from being taken for the function's last.
        body.push(Stmt::Line(String::new()));
        let mut body = self.structured(body, node)?;
        body.retain(|stmt| !matches!(stmt, Stmt::Line(text) if text.is_empty()));
        Ok(body)
    }
}
