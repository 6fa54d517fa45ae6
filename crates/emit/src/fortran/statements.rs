//! Fortran statements.

use super::declarations::{is_allocatable, rank};
use super::*;
use crate::analysis::lower_bound;
use crate::directives;
use crate::writer::Binding;

/// Whether an assignment is printed as an `allocate` statement.
pub fn allocates(target: &Expr, value: &Expr, names: &Names) -> bool {
    if value.node == Node::Display {
        return value.operands.is_empty() && matches!(value.ty, Type::List(_));
    }
    let name = |expr: &Expr| expr.as_variable().map(|id| &names.variables[id]);
    let root = target.root().map(|id| &names.variables[id]);
    (value.is_primitive("full") || value.is_primitive("repeat_item"))
        && !value.any(&|part| name(part) == root)
}

impl Printer<'_> {
    pub(super) fn block(&mut self, block: &[Stmt]) {
        self.tail_block(block, false);
    }

    /// `is_last` tells that the procedure ends with this block, so that it needs no `return`.
    pub(super) fn tail_block(&mut self, block: &[Stmt], is_last: bool) {
        let (depth, last) = (self.out.depth, block.iter().rposition(|statement| !statement.is_note()));
        for (position, statement) in block.iter().enumerate() {
            self.procedure.range = statement.range;
            self.statement(statement, is_last && Some(position) == last);
        }
        while self.out.depth > depth {
            self.out.close("end associate");
        }
    }

    fn statement(&mut self, statement: &Stmt, is_last: bool) {
        match &statement.kind {
            StmtKind::Blank => self.out.blank(),
            StmtKind::Comment(text) => self.out.comment(text),
            StmtKind::Remark(text) => self.out.remark(text),
            StmtKind::Directive(directive, body) => {
                self.directive(directive, body, None);
                self.block(body);
                if directives::opens_region(directive) {
                    let words = directives::construct(directive);
                    let name = directive
                        .find('(')
                        .filter(|_| words[1] == "critical")
                        .map_or("", |start| &directive[start..]);
                    self.out.verbatim(&format!("!${} end {}{name}", words[0], words[1..].join(" ")));
                }
            }
            StmtKind::Assign(target, value) => self.assignment(target, value),
            StmtKind::If(..) => self.branches(statement, is_last),
            StmtKind::While(test, body) => {
                let head = if test.node == Node::Bool(true) {
                    "do".into()
                } else {
                    format!("do while ({})", self.text(test))
                };
                self.out.open(head);
                self.block(body);
                self.out.close("end do");
            }
            StmtKind::Count(count) => self.count(count),
            StmtKind::Each(..) => unreachable!("Fortran loops by position"),
            StmtKind::Swap(a, b) => self.swap(a, b),
            StmtKind::Return(value) => {
                let values = value.as_ref().map_or(&[][..], |it| {
                    if matches!(it.ty, Type::Tuple(_)) { &it.operands } else { std::slice::from_ref(it) }
                });
                for (result, value) in self.procedure.results.clone().into_iter().zip(values) {
                    let value = self.loose(value).text;
                    self.out.line(format!("{result} = {value}"));
                }
                if !is_last {
                    self.out.line("return");
                }
            }
            StmtKind::Fail(exception, message) => {
                let separator = if *message == Expr::str("") { "" } else { ": " };
                if let Node::Str(text) = &message.node {
                    let text = self.text(&Expr::str(format!("{exception}{separator}{text}")));
                    return self.out.line(format!("error stop {text}"));
                }
                let message = self.text(message);
                self.out.line(format!("write (error_unit, '(2a)') '{exception}: ', {message}"));
                self.out.line("error stop 1");
            }
            _ => {
                let line = self.action(statement).unwrap_or_default();
                self.out.line(line);
            }
        }
    }

    /// The text of a statement that may follow `if (...)` on its line.
    fn action(&mut self, statement: &Stmt) -> Option<String> {
        Some(match &statement.kind {
            StmtKind::Break => "exit".into(),
            StmtKind::Continue => "cycle".into(),
            StmtKind::Return(None) => "return".into(),
            StmtKind::Assign(target, value) if target.ty.is_number() => {
                format!("{} = {}", self.text(target), self.loose(value).text)
            }
            StmtKind::Update(target, operator, value) => {
                format!(
                    "{} = {}",
                    self.text(target),
                    self.loose(&Expr::binary(target.clone(), *operator, value.clone())).text
                )
            }
            StmtKind::Fill(target, value) if value.is_primitive("where") && value.operands[2] == *target => {
                format!(
                    "where ({}) {} = {}",
                    self.text(&value.operands[0]),
                    self.text(target),
                    self.text(&value.operands[1])
                )
            }
            StmtKind::Fill(target, value) => format!("{} = {}", self.text(target), self.loose(value).text),
            StmtKind::Evaluate(call) if matches!(call.node, Node::Primitive(_)) => self.text(call),
            StmtKind::Evaluate(call) => format!("call {}", self.text(call)),
            StmtKind::Unpack(targets, call) => {
                let call = Expr::new(call.node.clone(), [&call.operands[..], targets].concat(), Type::None);
                format!("call {}", self.text(&call))
            }
            StmtKind::Print { pieces, to_stderr, ends_line } => {
                let descriptors: Vec<_> =
                    pieces.iter().map(|piece| if piece.ty == Type::Str { "a" } else { "i0" }).collect();
                let format = if descriptors.contains(&"i0") {
                    format!("'({})'", descriptors.join(", "))
                } else {
                    "'(*(a))'".into()
                };
                let items = if pieces.is_empty() { "''".into() } else { self.list(pieces) };
                match (to_stderr, ends_line) {
                    (false, true) => format!("print {format}, {items}"),
                    (true, true) => format!("write (error_unit, {format}) {items}"),
                    (_, false) => format!(
                        "write ({}_unit, {format}, advance='no') {items}",
                        if *to_stderr { "error" } else { "output" }
                    ),
                }
            }
            _ => return None,
        })
    }

    fn assignment(&mut self, target: &Expr, value: &Expr) {
        let name = self.text(target);
        let line = match target.as_variable().map(|id| (id, self.program.variables[id].role)) {
            Some((_, Role::Constant)) => {
                let ty =
                    if target.ty == Type::Str { "character(*)".into() } else { self.base_type(&target.ty) };
                format!("{ty}, parameter :: {name} = {}", self.loose(value).text)
            }
            Some((id, Role::Reference)) => {
                let mut place = self.text(value);
                if self.program.variables[id].is_resized && place.ends_with("%items") {
                    place.truncate(place.len() - "%items".len());
                    self.procedure.boxes.insert(id);
                }
                return self.out.open(format!("associate ({name} => {place})"));
            }
            _ if allocates(target, value, &self.names) => {
                if !self.procedure.allocated_once.contains(&name) {
                    self.out.line(format!("if (allocated({name})) deallocate ({name})"));
                }
                match &value.operands[..] {
                    [item, lengths @ ..] => {
                        format!("allocate ({name}({}), source={})", self.shape(lengths), self.text(item))
                    }
                    [] => format!("allocate ({name}(0))"),
                }
            }
            _ => format!("{name} = {}", self.loose(value).text),
        };
        self.out.line(line);
    }

    fn swap(&mut self, a: &Expr, b: &Expr) {
        let (first, second) = (self.text(a), self.text(b));
        let declaration = self.declaration(&a.ty, Form::Stored, "", &["py_saved"]);
        self.out.open("block");
        self.out.line(declaration);
        if rank(&a.ty) > 0 && a.as_variable().is_some() && b.as_variable().is_some() {
            self.out.line(format!("call move_alloc({first}, py_saved)"));
            self.out.line(format!("call move_alloc({second}, {first})"));
            self.out.line(format!("call move_alloc(py_saved, {second})"));
        } else {
            self.out.line(if is_allocatable(&a.ty) {
                format!("allocate (py_saved, source={first})")
            } else {
                format!("py_saved = {first}")
            });
            self.out.line(format!("{first} = {second}"));
            self.out.line(format!("{second} = py_saved"));
        }
        self.out.close("end block");
    }

    fn branches(&mut self, mut statement: &Stmt, is_last: bool) {
        const SHORT_LINE: usize = 80;
        let mut is_first = true;
        while let StmtKind::If(test, then, otherwise) = &statement.kind {
            let test = self.text(test);
            if let (true, [only], []) = (is_first, &then[..], &otherwise[..])
                && let Some(action) =
                    self.action(only).filter(|action| test.len() + action.len() < SHORT_LINE)
            {
                return self.out.line(format!("if ({test}) {action}"));
            }
            if std::mem::take(&mut is_first) {
                self.out.open(format!("if ({test}) then"))
            } else {
                self.out.reopen(format!("else if ({test}) then"))
            }
            self.tail_block(then, is_last);
            match &otherwise[..] {
                [next @ Stmt { kind: StmtKind::If(..), .. }] => statement = next,
                [] => break,
                _ => {
                    self.out.reopen("else");
                    self.tail_block(otherwise, is_last);
                    break;
                }
            }
        }
        self.out.close("end if");
    }

    fn count(&mut self, count: &Count) {
        count
            .directives
            .iter()
            .for_each(|directive| self.directive(directive, &count.body, Some(count.counter)));
        let shift = i64::from(self.reads_better_from_one(count));
        let first = self.offset(&count.start, shift).text;
        let last = match count.step.as_int() {
            Some(..0) => self.offset(&count.stop, shift + 1).text,
            _ if lower_bound(self.program, &count.step) >= 0 => self.offset(&count.stop, shift - 1).text,
            _ => format!(
                "{} - sign(1_int64, {})",
                self.offset(&count.stop, shift).at_least(Binding::Sum),
                self.text(&count.step)
            ),
        };
        let step = if count.step.as_int() == Some(1) {
            String::new()
        } else {
            format!(", {}", self.loose(&count.step).text)
        };
        self.out.open(format!("do {} = {first}, {last}{step}", self.names.variables[count.counter]));
        self.procedure.shifted.extend((shift == 1).then_some(count.counter));
        self.block(&count.body);
        self.out.close("end do");
    }

    /// Whether a counter should count as Fortran does: it is mostly a subscript, is unused, or came from Fortran.
    fn reads_better_from_one(&self, count: &Count) -> bool {
        let (mut uses, mut as_subscript) = (0, 0);
        walk_expressions(&count.body, &mut |expr| {
            uses += usize::from(expr.as_variable() == Some(count.counter));
            if expr.node == Node::Index && !matches!(expr.operands[0].ty, Type::Dict(_)) {
                as_subscript += expr.operands[1..]
                    .iter()
                    .filter(|key| key.split_offset().0.and_then(Expr::as_variable) == Some(count.counter))
                    .count();
            }
        });
        let starts_at_zero = count.start.as_int() == Some(0);
        if uses == 0 || self.settings.is_column_major { starts_at_zero } else { 4 * as_subscript >= 3 * uses }
    }

    /// Fortran's variables belong to the whole procedure, so those of the body have to be made private.
    fn directive(&mut self, directive: &str, body: &[Stmt], counter: Option<VariableId>) {
        const WIDTH: usize = 100;
        let mut listed: FxHashSet<_> = counter.iter().map(|&id| self.names.variables[id].clone()).collect();
        let mut text = directives::rewrite(directive, crate::Target::Fortran, |clause, name| {
            match directives::variable_named(self.program, body, name) {
                Some(id)
                    if matches!(self.program.variables[id].role, Role::Reference | Role::Constant)
                        && directives::lists_variables(clause) =>
                {
                    None
                }
                Some(id) => {
                    listed.insert(self.names.variables[id].clone());
                    Some(self.names.variables[id].clone())
                }
                None => (!directives::lists_variables(clause)).then(|| name.into()),
            }
        });
        let own = self
            .scopes
            .inside(body)
            .into_iter()
            .filter(|&id| self.program.variables[id].role != Role::Reference);
        let own: Vec<_> = own
            .map(|id| self.names.variables[id].clone())
            .filter(|name| listed.insert(name.clone()))
            .collect();
        if !own.is_empty() && directives::accepts_private(directive) {
            match text.find(" private(") {
                Some(start) => text.insert_str(start + " private(".len(), &(own.join(", ") + ", ")),
                None => text += &format!(" private({})", own.join(", ")),
            }
        }
        let sentinel = text[..3].to_owned();
        while let Some(end) = text.get(..WIDTH).and_then(|head| head.rfind(' ')).filter(|&end| end > 4) {
            self.out.verbatim(&format!("!${} &", &text[..end]));
            text = format!("{sentinel}{}", &text[end..]);
        }
        self.out.verbatim(&format!("!${text}"));
    }
}
