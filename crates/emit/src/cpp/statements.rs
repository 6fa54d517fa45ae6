//! C++ statements, and the declarations of local variables.

use super::*;
use crate::analysis::lower_bound;
use crate::directives;
use crate::writer::Binding;

impl Printer<'_> {
    pub(super) fn block(&mut self, block: &[Stmt]) {
        let outer = self.visible.len();
        block.iter().for_each(|statement| self.statement(statement));
        self.visible.truncate(outer);
    }

    fn braced(&mut self, head: String, body: &[Stmt]) {
        self.out.open(head + " {");
        self.block(body);
        self.out.close("}");
    }

    fn statement(&mut self, statement: &Stmt) {
        let is_new = |id: &&VariableId| !self.visible.contains(&self.names.variables[**id]);
        let mut fresh: Vec<_> = self.scopes.declared_at(statement).iter().filter(is_new).copied().collect();
        let initialized = match &statement.kind {
            StmtKind::Assign(..) | StmtKind::Unpack(..) => statement.assigned(),
            _ => Vec::new(),
        };
        let declares = !initialized.is_empty() && initialized.iter().all(|id| fresh.contains(id));
        fresh.retain(|id| !(declares && initialized.contains(id)));
        for id in fresh {
            if !self.visible.contains(&self.names.variables[id]) {
                self.out.line(format!(
                    "{}{} {}{{}};",
                    self.unused(id),
                    self.spell(&self.program.variables[id].ty),
                    self.names.variables[id]
                ));
                self.visible.push(self.names.variables[id].clone());
            }
        }
        self.visible
            .extend(initialized.iter().filter(|_| declares).map(|&id| self.names.variables[id].clone()));
        if self.mentions_unborn_object(statement) {
            let help = "hand the object on after it is made";
            self.problems.push(Problem::new(
                statement.range,
                "`self` is shared before its constructor is through",
                help,
            ));
        }
        if let Some(line) = self.simple_statement(statement, declares) {
            self.out.line(line + ";");
        }
    }

    /// `shared_from_this` does not work in a constructor.
    fn mentions_unborn_object(&self, statement: &Stmt) -> bool {
        let Kind::Constructor(class, receiver) = self.program.functions[self.function].kind else {
            return false;
        };
        let escapes = |expr: &Expr| {
            let is_member = matches!(expr.node, Node::Part(_))
                || matches!(expr.node, Node::Call(id) if self.program.functions[id].kind == Kind::Method(class));
            expr.operands
                .iter()
                .skip(usize::from(is_member))
                .any(|operand| operand.as_variable() == Some(receiver))
        };
        self.program.classes[class].is_shared
            && statement.expressions().iter().any(|it| it.as_variable() == Some(receiver) || it.any(&escapes))
    }

    /// Returns the text of a statement of one line, and prints any other.
    fn simple_statement(&mut self, statement: &Stmt, declares: bool) -> Option<String> {
        match &statement.kind {
            StmtKind::Assign(target, value) => return Some(self.assignment(target, value, declares)),
            StmtKind::Update(target, operator, value) => return Some(self.update(target, *operator, value)),
            StmtKind::Fill(target, value) => {
                use Operator::*;
                return Some(match value.node {
                    Node::Binary(operator @ (Add | Subtract | Multiply | Divide))
                        if value.operands[0] == *target =>
                    {
                        self.update(target, operator, &value.operands[1])
                    }
                    _ => format!("{}.assign({})", self.postfix(target), self.text(value)),
                });
            }
            StmtKind::Unpack(targets, value) => {
                let (names, value) = (self.list(targets), self.text(value));
                let is_read =
                    targets.iter().filter_map(Expr::as_variable).any(|id| self.unused(id).is_empty());
                let unused = if is_read { "" } else { "[[maybe_unused]] " };
                return Some(if declares {
                    format!("{unused}auto [{names}] = {value}")
                } else {
                    format!("std::tie({names}) = {value}")
                });
            }
            StmtKind::Swap(a, b) => return Some(format!("std::swap({}, {})", self.text(a), self.text(b))),
            StmtKind::Evaluate(call) => return Some(self.text(call)),
            StmtKind::Break => return Some("break".into()),
            StmtKind::Continue => return Some("continue".into()),
            StmtKind::Return(None) => return Some("return".into()),
            StmtKind::Return(Some(value)) => return Some(format!("return {}", self.initializer(value))),
            StmtKind::Print { pieces, to_stderr, ends_line } => {
                return Some(self.print(pieces, *to_stderr, *ends_line));
            }
            StmtKind::Fail(exception, message) => {
                let class = match exception.as_str() {
                    "ValueError" | "TypeError" => "invalid_argument",
                    "IndexError" | "KeyError" => "out_of_range",
                    "AssertionError" => "logic_error",
                    _ => "runtime_error",
                };
                let message = if *message == Expr::str("") {
                    format!("{exception:?}")
                } else {
                    self.loose(message).text
                };
                return Some(format!("throw std::{class}({message})"));
            }
            StmtKind::Blank => self.out.blank(),
            StmtKind::Comment(text) => self.out.comment(text),
            StmtKind::Remark(text) => self.out.remark(text),
            StmtKind::Directive(directive, body) => {
                self.directive(directive, body, None);
                if !body.is_empty() {
                    self.out.open("{");
                    self.in_parallel(|printer| printer.block(body));
                    self.out.close("}");
                }
            }
            StmtKind::If(..) => self.branches(statement),
            StmtKind::While(test, body) => {
                let test = self.text(test);
                self.braced(format!("while ({test})"), body);
            }
            StmtKind::Count(count) => self.count(count),
            StmtKind::Each(id, container, body) => {
                let variable = &self.program.variables[*id];
                let ty = match variable.role {
                    Role::Reference => self.reference(variable),
                    _ if matches!(variable.ty, Type::Tuple(_) | Type::Str)
                        && variable.is_temporary
                        && !variable.ty.is_mutable() =>
                    {
                        "const auto&".into()
                    }
                    _ if matches!(container.ty, Type::Dict(_)) => "auto".into(),
                    _ => self.spell(&variable.ty),
                };
                let container = self.text(container);
                self.braced(
                    format!("for ({}{ty} {} : {container})", self.unused(*id), self.names.variables[*id]),
                    body,
                );
            }
        }
        None
    }

    fn reference(&self, variable: &Variable) -> String {
        if variable.is_mutated { "auto&" } else { "const auto&" }.into()
    }

    fn assignment(&mut self, target: &Expr, value: &Expr, declares: bool) -> String {
        let Some((id, variable)) = target.as_variable().map(|id| (id, &self.program.variables[id])) else {
            return format!("{} = {}", self.text(target), self.initializer(value));
        };
        let (name, ty) = (self.names.variables[id].clone(), self.spell(&variable.ty));
        let initializer = self.initializer(value);
        if variable.role == Role::Constant {
            let is_literal = variable.ty.is_number()
                && !value.any(&|part| {
                    part.as_variable().is_some_and(|_| !part.ty.is_integer())
                        || matches!(part.node, Node::Primitive(_) | Node::Binary(Operator::Power))
                });
            return format!("{} {ty} {name} = {initializer}", if is_literal { "constexpr" } else { "const" });
        }
        if !declares {
            return format!("{name} = {initializer}");
        }
        let is_fixed = variable.assignments == 1 && self.uses[&name].0 == 1 && variable.ty.is_number();
        let unused = self.unused(id);
        match () {
            _ if variable.role == Role::Reference => {
                format!("{unused}{} {name} = {initializer}", self.reference(variable))
            }
            _ if initializer == "{}" => format!("{unused}{ty} {name}"),
            _ if initializer.starts_with(&format!("{ty}(")) => format!("{unused}auto {name} = {initializer}"),
            _ => format!("{unused}{}{ty} {name} = {initializer}", if is_fixed { "const " } else { "" }),
        }
    }

    /// A value for a place whose type is known, where a display needs only its braces.
    fn initializer(&mut self, value: &Expr) -> String {
        match (&value.node, &value.ty) {
            (Node::Display, Type::List(_) | Type::Tuple(_) | Type::Set(_) | Type::Dict(_)) => {
                format!("{{{}}}", self.list(&value.operands))
            }
            (_, Type::Optional(_)) => self.text(value),
            _ => self.loose(value).text,
        }
    }

    fn update(&mut self, target: &Expr, operator: Operator, value: &Expr) -> String {
        match (operator, value.as_int().filter(|_| target.ty.is_number())) {
            (Operator::Add, Some(1)) => format!("++{}", self.text(target)),
            (Operator::Subtract, Some(1)) => format!("--{}", self.text(target)),
            _ => format!(
                "{} {}= {}",
                self.text(target),
                expressions::symbol(operator).0,
                self.loose(value).text
            ),
        }
    }

    fn print(&mut self, pieces: &[Expr], to_stderr: bool, ends_line: bool) -> String {
        let mut pieces: Vec<_> =
            pieces.iter().map(|piece| self.loose(piece).at_least(Binding::Sum)).collect();
        let is_empty = pieces.is_empty();
        match pieces.last_mut().filter(|last| last.starts_with('"') && last.ends_with('"')) {
            Some(last) if ends_line => last.insert_str(last.len() - 1, r"\n"),
            _ if ends_line => pieces.push(r"'\n'".into()),
            _ if is_empty => pieces.push("std::flush".into()),
            _ => {}
        }
        format!("std::{} << {}", if to_stderr { "cerr" } else { "cout" }, pieces.join(" << "))
    }

    fn branches(&mut self, mut statement: &Stmt) {
        let mut is_first = true;
        while let StmtKind::If(test, then, otherwise) = &statement.kind {
            let test = self.text(test);
            if std::mem::take(&mut is_first) {
                self.out.open(format!("if ({test}) {{"))
            } else {
                self.out.reopen(format!("}} else if ({test}) {{"))
            }
            self.block(then);
            match &otherwise[..] {
                [next @ Stmt { kind: StmtKind::If(..), .. }] if self.scopes.declared_at(next).is_empty() => {
                    statement = next
                }
                [] => break,
                _ => {
                    self.out.reopen("} else {");
                    self.block(otherwise);
                    break;
                }
            }
        }
        self.out.close("}");
    }

    fn count(&mut self, count: &Count) {
        count
            .directives
            .iter()
            .for_each(|directive| self.directive(directive, &count.body, Some(count.counter)));
        let name = self.names.variables[count.counter].clone();
        let (start, stop) = (self.text(&count.start), self.expr(&count.stop).at_least(Binding::Sum));
        let step = self.expr(&count.step).at_least(Binding::Sum);
        let inclusive = |printer: &mut Self, amount| {
            printer.expr(&count.stop.clone().plus(amount)).at_least(Binding::Sum)
        };
        let (test, advance) = match (count.step.as_int(), count.stop.split_offset()) {
            (Some(1), (Some(_), 1)) => (format!("{name} <= {}", inclusive(self, -1)), format!("++{name}")),
            (Some(1), _) => (format!("{name} < {stop}"), format!("++{name}")),
            (Some(-1), (_, -1)) => (format!("{name} >= {}", inclusive(self, 1)), format!("--{name}")),
            (Some(-1), _) => (format!("{name} > {stop}"), format!("--{name}")),
            (Some(step @ ..=0), _) => (format!("{name} > {stop}"), format!("{name} -= {}", -step)),
            _ if lower_bound(self.program, &count.step) >= 0 => {
                (format!("{name} < {stop}"), format!("{name} += {step}"))
            }
            _ => (format!("{step} > 0 ? {name} < {stop} : {name} > {stop}"), format!("{name} += {step}")),
        };
        let head = format!("for (std::int64_t {name} = {start}; {test}; {advance})");
        if count.directives.is_empty() {
            self.braced(head, &count.body)
        } else {
            self.in_parallel(|it| it.braced(head, &count.body))
        }
    }

    /// What threads assign must be declared among them, not shared with an outer variable of its name.
    fn in_parallel(&mut self, print: impl FnOnce(&mut Self)) {
        let outer = std::mem::take(&mut self.visible);
        print(self);
        self.visible = outer;
    }

    /// A variable that is declared inside the body is private already, and no clause can name it.
    fn directive(&mut self, directive: &str, body: &[Stmt], counter: Option<VariableId>) {
        let inside = self.scopes.inside(body);
        let text =
            directives::rewrite(
                directive,
                crate::Target::Cpp,
                |clause, name| match directives::variable_named(self.program, body, name) {
                    Some(id)
                        if inside.contains(&id)
                            || Some(id) == counter
                            || self.program.variables[id].role == Role::Constant
                                && directives::lists_variables(clause) =>
                    {
                        None
                    }
                    Some(id) => Some(self.names.variables[id].clone()),
                    None => (!directives::lists_variables(clause)).then(|| name.into()),
                },
            );
        self.out.verbatim(&format!("#pragma {text}"));
    }
}
