//! Unrolls, vectorizes and parallelizes loops over a `range`.

use ruff_python_ast::{Expr, Operator, Stmt, StmtFor};
use ruff_text_size::{Ranged, TextRange};

use super::dependence::{Clauses, Counting, analyze, polynomial, split_subscripts};
use super::edits::*;
use super::scope::{Scope, fresh, is_scalar_type, scopes};
use super::syntax::*;
use super::{Factor, Outcome};
use crate::check::Bindings;
use crate::directives;
use crate::source::{Module, Problem};

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Unrolled,
    Vectorized,
}

/// Visits the loops of a block from the outside in. `visit` returns whether to go into the loop.
fn each_loop<'a>(body: &'a [Stmt], visit: &mut impl FnMut(&'a StmtFor) -> bool) {
    for statement in body {
        if statement.as_for_stmt().is_none_or(&mut *visit) {
            blocks(statement).into_iter().for_each(|block| each_loop(block, visit));
        }
    }
}

fn directives_in(module: &Module, range: TextRange) -> impl Iterator<Item = &str> {
    (module.comment_from(range.start())..module.comment_from(range.end()))
        .filter_map(|index| directives::recognize(module.comment(index)))
}

pub fn parallelize(module: &Module, all: &[Module]) -> Vec<Edit> {
    let mut edits = Vec::new();
    each_parallel(module, all, |node, clauses| {
        let directive = format!("# omp parallel for{clauses}\n{}", module.margin(node.start()));
        edits.push((TextRange::empty(node.start()), directive));
        true
    });
    edits
}

/// `take` returns whether the loop gets its directive, which rules out those inside it.
pub fn each_parallel(module: &Module, all: &[Module], mut take: impl FnMut(&StmtFor, Clauses) -> bool) {
    for scope in scopes(module, all) {
        each_loop(scope.body, &mut |node| {
            let above = TextRange::new(comments_above(module, node.start()), node.start());
            if directives_in(module, above).next().is_some() {
                return false;
            }
            // OpenMP needs to know the direction of the loop, and threads do not nest.
            let counting = Counting::of(node).filter(|it| {
                it.literal_step().is_some()
                    && directives_in(module, node.range()).all(|it| it.starts_with("omp simd"))
            });
            let clauses = counting.and_then(|counting| analyze(&scope, &counting, i64::MAX).ok());
            !clauses.is_some_and(|clauses| take(node, clauses))
        });
    }
}

/// Splits each loop over a variable into one that takes several iterations a lap, and one for those left over.
pub fn split(module: &Module, all: &[Module], factor: &Factor, style: Style) -> Outcome {
    let (mut edits, mut problems) = (Vec::new(), Vec::new());
    for scope in scopes(module, all) {
        let mut taken = scope.words();
        each_loop(scope.body, &mut |node| {
            if module.slice(&*node.target) != factor.variable {
                return true;
            }
            let splitter = Counting::of(node).map(|counting| Splitter {
                scope: &scope,
                counting,
                count: factor.count.into(),
                taken: &mut taken,
            });
            match splitter
                .ok_or("it does not run over a `range`".into())
                .and_then(|splitter| splitter.split(style))
            {
                Ok(more) => edits.extend(more),
                Err(reason) => {
                    let verb = if style == Style::Unrolled { "unrolled" } else { "vectorized" };
                    let message = format!("this loop cannot be {verb}: {reason}");
                    problems.push(Problem::new(
                        node,
                        message,
                        "rewrite the loop, or give it another variable to leave it out",
                    ));
                }
            }
            false
        });
    }
    if problems.is_empty() { Ok(edits) } else { Err(problems) }
}

struct Splitter<'s, 'a> {
    scope: &'s Scope<'a>,
    counting: Counting<'a>,
    count: i64,
    taken: &'s mut rustc_hash::FxHashSet<String>,
}

impl<'a> Splitter<'_, 'a> {
    fn split(mut self, style: Style) -> Result<Vec<Edit>, String> {
        let (module, Counting { node, variable, .. }) = (self.scope.module, &self.counting);
        let (node, variable, count) = (*node, *variable, self.count);
        self.check(style)?;
        let margin = module.margin(node.start());
        let inner = format!("{margin}    ");
        let mut before = String::new();
        let start = self.bound(self.counting.start, "0", "start", &mut before);
        let stop = self.bound(Some(self.counting.stop), "", "stop", &mut before);
        let step = self.bound(self.counting.step, "1", "step", &mut before);
        let times = |count: i64| {
            self.counting
                .literal_step()
                .map_or(format!("{count} * {step}"), |step| (count * step).to_string())
        };
        let (stride, rest) = (times(count), fresh(&format!("{variable}_rest"), self.taken));
        let laps = match (start.as_str(), step.as_str()) {
            ("0", "1") => format!("max({stop}, 0)"),
            (_, "1") => format!("max({stop} - {start}, 0)"),
            _ => format!("max(-(({start} - {stop}) // {step}), 0)"),
        };
        before += &format!(
            "{rest} = {}{laps} // {count} * {stride}\n",
            if start == "0" { String::new() } else { format!("{start} + ") }
        );

        let (counter, body) = match style {
            Style::Unrolled => {
                let copy = |lap| match (lap, self.counting.literal_step()) {
                    (0, _) => self.body(&inner, Vec::new()),
                    (_, Some(step)) => self.body(&inner, self.substitute(&plus(variable, lap * step))),
                    _ => self.body(&inner, self.substitute(&format!("{variable} + {}", times(lap)))),
                };
                (variable.to_owned(), (0..count).map(copy).collect())
            }
            Style::Vectorized => self.vector_body(&inner, &step, &stride)?,
        };
        let remark =
            module.comment_after(node.iter.end()).filter(|_| module.starts_line(node.body[0].start()));
        let remark =
            remark.map_or(String::new(), |index| format!("  {}", module.slice(module.comments[index])));
        let mut text = format!("for {counter} in range({start}, {rest}, {stride}):{remark}\n{body}");
        if self.scope.outlives(variable, node.range()) {
            text += &format!("{margin}if {rest} != {start}:\n{inner}{variable} = {rest} - {step}\n");
        }
        let step = if step == "1" { String::new() } else { format!(", {step}") };
        text += &format!(
            "{margin}for {variable} in range({rest}, {stop}{step}):\n{}",
            self.body(&inner, Vec::new())
        );
        Ok(vec![
            (TextRange::empty(comments_above(module, node.start())), reindent(&before, "", margin)),
            (TextRange::new(node.start(), module.line_end(node.end())), text.trim_end().into()),
        ])
    }

    fn check(&self, style: Style) -> Result<(), String> {
        let (module, Counting { node, variable, .. }) = (self.scope.module, &self.counting);
        let skips = |statement: &Stmt| {
            statement.is_break_stmt() || statement.is_continue_stmt() && style == Style::Unrolled
        };
        let captures = |expr: &Expr| {
            (expr.is_lambda_expr() || expr.is_generator_expr() || expr.is_list_comp_expr())
                && any_part(expr, &|it| {
                    it.as_name_expr()
                        .is_some_and(|it| it.id == *variable && (it.ctx.is_store() || expr.is_lambda_expr()))
                })
        };
        let above = TextRange::new(comments_above(module, node.start()), node.start());
        Err(match () {
            _ if has_own(&node.body, &skips) || !node.orelse.is_empty() => {
                "it has a `break`, a `continue` or an `else`".into()
            }
            _ if Bindings::of(&node.body).assigned.contains_key(variable) => {
                format!("it assigns to `{variable}`")
            }
            _ if any_expression(&node.body, &captures)
                || any_statement(&node.body, &Stmt::is_function_def_stmt) =>
            {
                format!("an inner scope uses `{variable}`")
            }
            _ if has_long_string(module, &node.body) => "it holds a string of several lines".into(),
            _ if directives_in(module, above).any(|it| it.contains("collapse")) => {
                "its directive collapses it with the next".into()
            }
            _ => return Ok(()),
        })
    }

    /// A bound as an operand that can be repeated: Python evaluates it once, before the loop.
    fn bound(&mut self, bound: Option<&Expr>, default: &str, role: &str, before: &mut String) -> String {
        let Some(bound) = bound else { return default.into() };
        let (module, assigned) = (self.scope.module, Bindings::of(&self.counting.node.body).assigned);
        let is_fixed = |name: &str| {
            !assigned.contains_key(name) && name != self.counting.variable && self.scope.is_local(name)
        };
        if integer(bound).is_some() || bound.as_name_expr().is_some_and(|name| is_fixed(&name.id)) {
            return operand(module, bound);
        }
        let name = fresh(&format!("{}_{role}", self.counting.variable), self.taken);
        *before += &format!(
            "{name} = {}\n",
            if module.slice(bound).contains('\n') {
                operand(module, bound)
            } else {
                module.slice(bound).into()
            }
        );
        name
    }

    fn body(&self, margin: &str, edits: Vec<Edit>) -> String {
        let (range, own) = block_lines(self.scope.module, &self.counting.node.body);
        reindent(&apply(self.scope.module, range, edits), own, margin)
    }

    fn substitute(&self, value: &str) -> Vec<Edit> {
        let mut edits = Vec::new();
        each_expression(&self.counting.node.body, |expr| {
            if expr.as_name_expr().is_some_and(|name| name.id == self.counting.variable) {
                edits.push((expr.range(), fitted(self.scope.module, expr.range(), value, true)));
            }
        });
        edits
    }

    /// The variable and the body of a loop that works on slices, or else on a short loop marked `omp simd`.
    fn vector_body(&mut self, margin: &str, step: &str, stride: &str) -> Result<(String, String), String> {
        let variable = self.counting.variable;
        let clauses = analyze(self.scope, &self.counting, self.count)?;
        let mut edits = Vec::new();
        if self.counting.literal_step() == Some(1)
            && self.counting.node.body.iter().all(|statement| self.slice_statement(statement, &mut edits))
        {
            return Ok((variable.into(), self.body(margin, edits)));
        }
        let block = fresh(&format!("{variable}_block"), self.taken);
        let step = if step == "1" { String::new() } else { format!(", {step}") };
        let head = format!(
            "{margin}# omp simd{clauses}\n{margin}for {variable} in range({block}, {block} + {stride}{step}):\n"
        );
        Ok((block, head + &self.body(&format!("{margin}    "), Vec::new())))
    }

    fn slice_statement(&self, statement: &'a Stmt, edits: &mut Vec<Edit>) -> bool {
        let (target, value) = match statement {
            Stmt::Assign(assign) if assign.targets.len() == 1 => (&assign.targets[0], &*assign.value),
            Stmt::AugAssign(update) => (&*update.target, &*update.value),
            _ => return false,
        };
        target.is_subscript_expr()
            && mentions(target, self.counting.variable)
            && self.slice_expression(target, edits)
            && self.slice_expression(value, edits)
    }

    /// Turns `a[i + 1]` into `a[i + 1:i + 5]`, if the annotations show that this means the same for each element.
    fn slice_expression(&self, expr: &'a Expr, edits: &mut Vec<Edit>) -> bool {
        let (module, variable) = (self.scope.module, self.counting.variable);
        match expr {
            Expr::NumberLiteral(_) => true,
            Expr::Name(name) => {
                name.id != variable && self.scope.annotation(&name.id).is_some_and(is_scalar_type)
            }
            Expr::UnaryOp(inner) => inner.op.is_u_sub() && self.slice_expression(&inner.operand, edits),
            Expr::BinOp(inner) => {
                matches!(inner.op, Operator::Add | Operator::Sub | Operator::Mult | Operator::Div)
                    && self.slice_expression(&inner.left, edits)
                    && self.slice_expression(&inner.right, edits)
            }
            Expr::Subscript(inner) if inner.value.is_name_expr() => {
                let (base, subscripts) = split_subscripts(expr);
                let annotation = self.scope.annotation(module.slice(base)).unwrap_or_default();
                let is_real_array = annotation.contains(&format!("ndarray[{},", subscripts.len()))
                    && (annotation.contains("float") || annotation.contains("double"));
                let moving: Vec<_> = subscripts.iter().filter(|it| mentions(it, variable)).collect();
                let [&subscript] = moving[..] else { return false };
                let mut terms = polynomial(self.scope, subscript);
                let offset = terms.remove(&Vec::new()).unwrap_or(0);
                edits.push((
                    subscript.range(),
                    format!("{}:{}", plus(variable, offset), plus(variable, offset + self.count)),
                ));
                // A slice from -1 would be empty, where an index counts from the end.
                let is_forward =
                    self.counting.start.map_or(Some(0), integer).is_some_and(|start| start + offset >= 0);
                is_real_array
                    && is_forward
                    && terms == [(vec![variable], 1)].into()
                    && !subscripts.iter().any(|it| it.is_slice_expr())
            }
            _ => false,
        }
    }
}
