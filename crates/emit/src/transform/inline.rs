//! Replaces the calls of a function with its body.

use ruff_python_ast::{Expr, ExprCall, Stmt, StmtFunctionDef};
use ruff_text_size::{Ranged, TextRange};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Outcome;
use super::edits::*;
use super::returns::{has_awkward_return, without_returns};
use super::scope::{Scope, find_function, fresh, is_pure_function, is_scalar_type, scopes};
use super::syntax::*;
use crate::check::Bindings;
use crate::source::{Module, Problem};

struct Callee<'a> {
    module: &'a Module,
    node: &'a StmtFunctionDef,
    /// Without the docstring.
    body: &'a [Stmt],
    bindings: Bindings<'a>,
    is_pure: bool,
}

/// A parameter's name, and the argument for it with the module that this is written in.
type Argument<'a> = (&'a str, &'a Module, &'a Expr);

/// Inlines the first call in each statement.
pub fn inline(module: &Module, all: &[Module], name: &str) -> Outcome {
    let Some((home, node)) = find_function(all, name) else { return Ok(Vec::new()) };
    let has_docstring = node.body.len() > 1
        && node.body[0].as_expr_stmt().is_some_and(|it| it.value.is_string_literal_expr());
    let body = &node.body[usize::from(has_docstring)..];
    let callee = Callee {
        module: home,
        node,
        body,
        bindings: Bindings::of(body),
        is_pure: is_pure_function(home, all, node, &mut Vec::new()),
    };
    let (mut edits, mut problems) = (Vec::new(), Vec::new());
    for scope in scopes(module, all).iter().filter(|scope| scope.function.is_none() || !scope.is_local(name))
    {
        let mut taken = scope.words();
        taken.extend(callee.free_names().map(str::to_lowercase));
        each_statement(scope.body, &mut |statement| {
            let mut calls = Vec::new();
            for expr in own_expressions(statement) {
                each_part(expr, |part| {
                    calls.extend(part.as_call_expr().filter(|call| module.slice(&*call.func) == name))
                });
            }
            let Some(call) = calls.into_iter().min_by_key(|call| call.end()) else { return };
            match callee.check(scope).and_then(|()| callee.expand(scope, statement, call, &mut taken)) {
                Ok(more) => edits.extend(more),
                Err(reason) => {
                    let help = "change the call or the function, or leave it as a call";
                    problems.push(Problem::new(
                        call,
                        format!("`{name}` cannot be inlined here: {reason}"),
                        help,
                    ));
                }
            }
        });
    }
    if problems.is_empty() { Ok(edits) } else { Err(problems) }
}

/// The expressions of a statement that are not in its blocks. One that is evaluated first, and once, leads.
fn own_expressions(statement: &Stmt) -> Vec<&Expr> {
    match statement {
        Stmt::Assign(it) => [&*it.value].into_iter().chain(&it.targets).collect(),
        Stmt::AugAssign(it) => vec![&it.value, &it.target],
        Stmt::AnnAssign(it) => it.value.as_deref().into_iter().collect(),
        Stmt::Expr(it) => vec![&it.value],
        Stmt::Return(it) => it.value.as_deref().into_iter().collect(),
        Stmt::Raise(it) => it.exc.as_deref().into_iter().collect(),
        Stmt::Assert(it) => [&*it.test].into_iter().chain(it.msg.as_deref()).collect(),
        Stmt::For(it) => vec![&it.iter],
        Stmt::While(it) => vec![&it.test],
        Stmt::If(it) => [&*it.test]
            .into_iter()
            .chain(it.elif_else_clauses.iter().filter_map(|clause| clause.test.as_ref()))
            .collect(),
        Stmt::With(it) => it.items.iter().map(|item| &item.context_expr).collect(),
        _ => Vec::new(),
    }
}

/// Whether a call inside an expression is evaluated exactly once.
fn is_unconditional(expr: &Expr, call: &ExprCall) -> bool {
    let holds = |part: &Expr| part.range().contains_range(call.range());
    !any_part(expr, &|part| match part {
        Expr::BoolOp(it) => it.values[1..].iter().any(holds),
        Expr::If(it) => holds(&it.body) || holds(&it.orelse),
        Expr::Compare(it) => it.comparators[1..].iter().any(holds),
        _ => {
            holds(part)
                && matches!(
                    part,
                    Expr::Lambda(_)
                        | Expr::ListComp(_)
                        | Expr::SetComp(_)
                        | Expr::DictComp(_)
                        | Expr::Generator(_)
                )
        }
    })
}

impl<'a> Callee<'a> {
    fn is_own(&self, name: &str) -> bool {
        self.node.parameters.includes(name) || self.bindings.assigned.contains_key(name)
    }

    fn free_names(&self) -> impl Iterator<Item = &'a str> {
        let mut names = Vec::new();
        each_expression(self.body, |expr| {
            names.extend(expr.as_name_expr().map(|it| it.id.as_str()).filter(|name| !self.is_own(name)))
        });
        names.into_iter()
    }

    fn check(&self, caller: &Scope) -> Result<(), String> {
        let Self { module, node, body, .. } = self;
        let has_scope = |it: &Stmt| {
            matches!(it, Stmt::FunctionDef(_) | Stmt::ClassDef(_) | Stmt::Global(_) | Stmt::Nonlocal(_))
        };
        let is_wrapped =
            node.decorator_list.iter().any(|it| !module.slice(&it.expression).starts_with("frazil."));
        let mut comprehended = FxHashSet::default();
        each_expression(body, |it| {
            comprehended.extend(it.as_name_expr().filter(|it| it.ctx.is_store()).map(|it| it.id.as_str()))
        });
        let hidden = self
            .free_names()
            .find(|name| caller.function.is_some() && caller.is_local(name) && !comprehended.contains(name));
        Err(match hidden {
            _ if self.bindings.mentioned.contains(node.name.as_str()) => "it is recursive".into(),
            _ if node.is_async
                || any_expression(body, &|it| matches!(it, Expr::Yield(_) | Expr::YieldFrom(_))) =>
            {
                "it is a generator".into()
            }
            _ if is_wrapped || node.parameters.vararg.is_some() || node.parameters.kwarg.is_some() => {
                "it has a decorator, `*args` or `**kwargs`".into()
            }
            _ if any_statement(body, &has_scope) || any_expression(body, &Expr::is_lambda_expr) => {
                "it defines functions, or assigns to outer variables".into()
            }
            _ if matches!(body, [Stmt::Expr(only)] if only.value.is_ellipsis_literal_expr()) => {
                "it is only declared".into()
            }
            _ if has_awkward_return(body) => {
                "it returns from a `try`, a `with` or the `else` of a loop".into()
            }
            _ if has_long_string(module, body) => "it holds a string of several lines".into(),
            Some(name) => format!("it uses the global `{name}`, which the caller hides"),
            None => return Ok(()),
        })
    }

    /// The arguments in the order of their evaluation, and then the default values.
    fn arguments(&self, module: &'a Module, call: &'a ExprCall) -> Result<Vec<Argument<'a>>, String> {
        let parameters: Vec<_> = self.node.parameters.iter_non_variadic_params().collect();
        let mut arguments: Vec<Argument> = parameters
            .iter()
            .zip(&call.arguments.args)
            .map(|(it, value)| (it.name().as_str(), module, value))
            .collect();
        arguments.extend(
            call.arguments
                .keywords
                .iter()
                .map(|keyword| (keyword.arg.as_deref().unwrap_or_default(), module, &keyword.value)),
        );
        for parameter in parameters
            .iter()
            .filter(|it| arguments.iter().all(|(name, ..)| *name != it.name().as_str()))
            .collect::<Vec<_>>()
        {
            let default = parameter.default().filter(|it| it.is_literal_expr() || it.is_unary_op_expr());
            arguments.push((
                parameter.name().as_str(),
                self.module,
                default.ok_or(format!(
                    "`{}` needs an argument, or a literal as its default",
                    parameter.name()
                ))?,
            ));
        }
        let fits = arguments.len() == parameters.len()
            && call.arguments.args.len() <= parameters.len()
            && !call.arguments.args.iter().any(Expr::is_starred_expr);
        if fits { Ok(arguments) } else { Err("the arguments do not match the parameters one by one".into()) }
    }

    fn rename(&self, range: TextRange, names: &FxHashMap<&str, String>) -> String {
        let mut edits = Vec::new();
        each_expression(self.body, |expr| {
            edits.extend(
                expr.as_name_expr().and_then(|it| Some((it.range(), names.get(it.id.as_str())?.clone()))),
            )
        });
        for index in self.module.comment_from(range.start())..self.module.comment_from(range.end()) {
            if let Some(directive) = crate::directives::recognize(self.module.comment(index)) {
                let renamed = crate::directives::rewrite(directive, crate::Target::Cpp, |_, name| {
                    Some(names.get(name).map_or(name, String::as_str).into())
                });
                edits.push((self.module.comments[index], format!("# {renamed}")));
            }
        }
        apply(self.module, range, edits)
    }

    /// A function that is one `return` becomes an expression, if its arguments can be repeated or moved.
    fn as_expression(&self, caller: &Scope, call: &ExprCall, arguments: &[Argument]) -> Option<Edit> {
        let [Stmt::Return(exit)] = self.body else { return None };
        let value = exit
            .value
            .as_deref()
            .filter(|value| !any_part(value, &|it| it.as_name_expr().is_some_and(|it| it.ctx.is_store())))?;
        let is_movable = |&(name, _, argument): &Argument| {
            let mut uses = 0;
            each_part(value, |it| uses += usize::from(it.as_name_expr().is_some_and(|it| it.id == name)));
            let has_call = any_part(argument, &|it| {
                it.as_call_expr().is_some_and(|call| uses > 1 || !caller.is_pure(call))
            });
            argument.is_literal_expr() || self.is_pure && !has_call && !argument.is_list_expr()
        };
        if !arguments.iter().all(is_movable)
            || self.module.comment_from(self.node.start())
                != self.module.comment_from(self.module.line_end(self.node.end()))
        {
            return None;
        }
        let text = self.rename(
            value.range(),
            &arguments.iter().map(|&(name, module, value)| (name, operand(module, value))).collect(),
        );
        let is_bare = !text.contains('\n') && !value.is_tuple_expr();
        Some((
            call.range(),
            if is_atom(value) {
                text
            } else if is_bare {
                fitted(caller.module, call.range(), &text, false)
            } else {
                format!("({text})")
            },
        ))
    }

    fn expand(
        &self,
        caller: &Scope<'a>,
        statement: &'a Stmt,
        call: &'a ExprCall,
        taken: &mut FxHashSet<String>,
    ) -> Result<Vec<Edit>, String> {
        let (module, name) = (caller.module, self.node.name.as_str());
        let arguments = self.arguments(module, call)?;
        if let Some(edit) = self.as_expression(caller, call, &arguments) {
            return Ok(vec![edit]);
        }
        let first = own_expressions(statement)[0];
        if statement.is_while_stmt()
            || !first.range().contains_range(call.range())
            || !is_unconditional(first, call)
            || !module.starts_line(statement.start())
        {
            return Err(
                "it is not called exactly once when its line starts, so give the call a statement of its own"
                    .into(),
            );
        }
        let (mut text, mut edits) = (String::new(), Vec::new());
        let has_effects =
            |expr: &Expr| any_part(expr, &|it| it.as_call_expr().is_some_and(|call| !caller.is_pure(call)));
        let may_change_things = !self.is_pure || arguments.iter().any(|(.., value)| has_effects(value));
        if statement
            .as_aug_assign_stmt()
            .is_some_and(|it| has_effects(&it.target) || may_change_things && !it.target.is_name_expr())
        {
            return Err("the target is read before the call, and the call may change it".into());
        }
        // What Python evaluates before the call has to stay before it.
        let mut earlier: Vec<&Expr> = Vec::new();
        each_part(first, |part| {
            let is_inside = earlier.last().is_some_and(|last| last.range().contains_range(part.range()));
            let is_callee = module.text[part.end().to_usize()..].starts_with('(');
            let is_value = !is_callee
                && !part.is_name_expr()
                && !part.is_literal_expr()
                && !part.is_slice_expr()
                && !part.is_starred_expr();
            earlier.extend(
                (part.end() <= call.start()
                    && !is_inside
                    && is_value
                    && (may_change_things || has_effects(part)))
                .then_some(part),
            );
        });
        for part in earlier {
            let saved = fresh("before", taken);
            text += &format!("{saved} = {}\n", operand(module, part));
            edits.push((part.range(), saved));
        }

        let mut names = FxHashMap::default();
        let mut own_name = |local: &str| {
            if taken.contains(&local.to_lowercase()) {
                fresh(&format!("{local}_{name}"), taken)
            } else {
                fresh(local, taken)
            }
        };
        for &(parameter, home, value) in &arguments {
            let is_steady = value.is_literal_expr()
                || value.as_name_expr().is_some_and(|it| {
                    caller.function.is_some() && caller.is_local(&it.id) || !may_change_things
                });
            let annotation = self
                .node
                .parameters
                .find(parameter)
                .and_then(|it| it.annotation())
                .map(|it| self.module.slice(it))
                .filter(|it| is_scalar_type(it));
            if is_steady && !self.bindings.assigned.contains_key(parameter) {
                names.insert(parameter, home.slice(value).to_owned());
            } else {
                let (local, value) = (
                    own_name(parameter),
                    if home.slice(value).contains('\n') {
                        operand(home, value)
                    } else {
                        home.slice(value).into()
                    },
                );
                text += &format!(
                    "{local}{} = {value}\n",
                    annotation.map_or(String::new(), |it| format!(": {it}"))
                );
                names.insert(parameter, local);
            }
        }
        let mut locals = Vec::new();
        each_expression(self.body, |it| {
            locals.extend(it.as_name_expr().filter(|it| it.ctx.is_store()).map(|it| it.id.as_str()))
        });
        locals.into_iter().for_each(|local| _ = names.entry(local).or_insert_with(|| own_name(local)));

        let is_discarded = statement.is_expr_stmt() && first.range() == call.range();
        let result = (!is_discarded).then(|| fresh(&format!("{name}_result"), taken));
        let (range, margin) = block_lines(self.module, self.body);
        let body = Module::parse(reindent(&self.rename(range, &names), margin, ""))
            .map_err(|problem| problem.message)?;
        text += &without_returns(&body, result.as_deref(), &fresh(&format!("{name}_returned"), taken));
        let text = reindent(&text, "", module.margin(statement.start()));
        edits.extend(match result {
            Some(result) => vec![
                (TextRange::empty(comments_above(module, statement.start())), text),
                (call.range(), result),
            ],
            None => vec![(statement.range(), text.trim().to_owned())],
        });
        Ok(edits)
    }
}
