//! Proves that the iterations of a loop are independent, or says why they may not be.
//!
//! A scalar that the body assigns must be *private*, set before it is read on each lap, or a *reduction*.
//! Two uses of an array, of which one writes, must differ along some axis whenever their iterations do,
//! which affine subscripts can show. Different parameters are taken to be different arrays.

use std::collections::{BTreeMap, BTreeSet};

use ruff_python_ast::{Expr, Operator, Stmt, StmtFor};
use ruff_text_size::Ranged;

use super::scope::{Scope, is_scalar_type, root_name};
use super::syntax::*;
use crate::check::Bindings;

/// The bounds of `for variable in range(...)`.
pub struct Counting<'a> {
    pub node: &'a StmtFor,
    pub variable: &'a str,
    pub start: Option<&'a Expr>,
    pub stop: &'a Expr,
    pub step: Option<&'a Expr>,
}

impl<'a> Counting<'a> {
    pub fn of(node: &'a StmtFor) -> Option<Self> {
        let call = node
            .iter
            .as_call_expr()
            .filter(|call| call.func.as_name_expr().is_some_and(|it| it.id == "range"))?;
        let (start, stop, step) = match &call.arguments.args[..] {
            bounds if bounds.iter().any(Expr::is_starred_expr) => return None,
            [stop] => (None, stop, None),
            [start, stop] => (Some(start), stop, None),
            [start, stop, step] => (Some(start), stop, Some(step)),
            _ => return None,
        };
        Some(Self { node, variable: &node.target.as_name_expr()?.id, start, stop, step })
    }

    pub fn literal_step(&self) -> Option<i64> {
        self.step.map_or(Some(1), integer)
    }
}

/// The clauses under which the iterations are independent.
#[derive(Default)]
pub struct Clauses {
    pub private: Vec<String>,
    /// The variables for each operator.
    pub reductions: BTreeMap<&'static str, Vec<String>>,
}

impl std::fmt::Display for Clauses {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        if !self.private.is_empty() {
            write!(formatter, " private({})", self.private.join(", "))?;
        }
        self.reductions.iter().try_for_each(|(operator, names)| {
            write!(formatter, " reduction({operator}:{})", names.join(", "))
        })
    }
}

/// A sum of products of factors, with their coefficients. The empty product is the constant.
pub type Polynomial<'a> = BTreeMap<Vec<&'a str>, i64>;

/// One use of something that may be an array.
struct Access<'a> {
    /// The text before the subscripts, such as `grid` or `self.cells`.
    base: &'a str,
    root: &'a str,
    subscripts: Vec<&'a Expr>,
    text: &'a str,
    is_write: bool,
}

struct Analysis<'s, 'a> {
    scope: &'s Scope<'a>,
    counting: &'s Counting<'a>,
    assigned: BTreeSet<&'a str>,
    accesses: Vec<Access<'a>>,
    /// Iterations at least this many apart may depend on each other.
    window: i64,
}

pub fn analyze<'a>(scope: &Scope<'a>, counting: &Counting<'a>, window: i64) -> Result<Clauses, String> {
    let body = &counting.node.body;
    let assigned = Bindings::of(body).assigned.into_keys().collect();
    let mut analysis = Analysis { scope, counting, assigned, accesses: Vec::new(), window };
    analysis.check_control()?;
    let clauses = analysis.classify_scalars()?;
    analysis.collect_accesses();
    analysis.collect_reads_of_callees()?;
    analysis.check_arrays()?;
    Ok(clauses)
}

pub fn polynomial<'a>(scope: &Scope<'a>, expr: &'a Expr) -> Polynomial<'a> {
    let mut terms = Polynomial::new();
    let mut add = |factors: Vec<&'a str>, coefficient: i64| {
        let total = terms.entry(factors).or_default();
        *total = total.saturating_add(coefficient);
    };
    match (expr, integer(expr)) {
        (_, Some(value)) => add(Vec::new(), value),
        (Expr::BinOp(sum), _) if matches!(sum.op, Operator::Add | Operator::Sub) => {
            let sign = if sum.op == Operator::Add { 1 } else { -1 };
            polynomial(scope, &sum.left).into_iter().for_each(|(factors, it)| add(factors, it));
            polynomial(scope, &sum.right).into_iter().for_each(|(factors, it)| add(factors, sign * it));
        }
        (Expr::BinOp(product), _) if product.op == Operator::Mult => {
            for (left, a) in polynomial(scope, &product.left) {
                for (right, b) in polynomial(scope, &product.right) {
                    let mut factors = [&left[..], &right].concat();
                    factors.sort_unstable();
                    add(factors, a.saturating_mul(b));
                }
            }
        }
        _ => add(vec![scope.module.slice(expr)], 1),
    }
    terms.retain(|_, coefficient| *coefficient != 0);
    terms
}

/// What is subscripted, and the subscripts of `a[i, j]` and of `a[i][j]` alike.
pub fn split_subscripts(expr: &Expr) -> (&Expr, Vec<&Expr>) {
    let Expr::Subscript(inner) = expr else { return (expr, Vec::new()) };
    let (base, mut subscripts) = split_subscripts(&inner.value);
    // After a slice, a subscript no longer belongs to the next axis.
    if !subscripts.iter().any(|it| it.is_slice_expr() || it.is_literal_expr() && !it.is_number_literal_expr())
    {
        subscripts.extend(
            inner.slice.as_tuple_expr().map_or(std::slice::from_ref(&*inner.slice), |tuple| &tuple.elts),
        );
    }
    (base, subscripts)
}

impl<'a> Analysis<'_, 'a> {
    fn body(&self) -> &'a [Stmt] {
        &self.counting.node.body
    }

    fn check_control(&self) -> Result<(), String> {
        use Stmt::*;
        let is_odd = |it: &Stmt| {
            !matches!(
                it,
                Assign(_)
                    | AugAssign(_)
                    | AnnAssign(_)
                    | If(_)
                    | For(_)
                    | While(_)
                    | Pass(_)
                    | Break(_)
                    | Continue(_)
                    | Expr(_)
            )
        };
        if has_own(self.body(), &Stmt::is_break_stmt)
            || !self.counting.node.orelse.is_empty()
            || any_statement(self.body(), &is_odd)
        {
            return Err("it may be left before its end".into());
        }
        let mut outcome = Ok(());
        each_expression(self.body(), |expr| match expr {
            ruff_python_ast::Expr::Call(call) if !self.scope.is_pure(call) => {
                outcome = Err(format!("`{}` may have side effects", self.scope.module.slice(&*call.func)));
            }
            _ if expr.is_yield_expr() || expr.is_yield_from_expr() || expr.is_named_expr() => {
                outcome = Err("it yields, or assigns in an expression".into())
            }
            _ => {}
        });
        outcome
    }

    fn classify_scalars(&self) -> Result<Clauses, String> {
        let (mut clauses, variable, range) =
            (Clauses::default(), self.counting.variable, self.counting.node.range());
        if self.assigned.contains(variable) || self.scope.outlives(variable, range) {
            return Err(format!("`{variable}` is assigned in the loop, or is used after it"));
        }
        for &name in &self.assigned {
            if let Some(operator) = self.reduction(name) {
                clauses.reductions.entry(operator).or_default().push(name.into());
            } else if first_use(self.body(), name) == Some(true) {
                return Err(format!("`{name}` carries a value from one iteration to the next"));
            } else if self.scope.outlives(name, range) {
                return Err(format!("`{name}` is used after the loop"));
            } else {
                clauses.private.push(name.into());
            }
        }
        Ok(clauses)
    }

    /// The operator, if a number is used only in statements such as `name += x` and `name = max(name, x)`.
    fn reduction(&self, name: &str) -> Option<&'static str> {
        let text = |expr: &Expr| self.scope.module.slice(expr);
        let symbol = |operator| match operator {
            Operator::Add | Operator::Sub => Some("+"),
            Operator::Mult => Some("*"),
            _ => None,
        };
        let (mut operators, mut explained, mut mentioned) = (BTreeSet::new(), 0, 0);
        each_expression(self.body(), |expr| {
            mentioned += usize::from(expr.is_name_expr() && text(expr) == name)
        });
        each_statement(self.body(), &mut |statement| {
            let (operator, count) = match statement {
                Stmt::AugAssign(update) if text(&update.target) == name => (symbol(update.op), 1),
                Stmt::Assign(assign) if assign.targets.len() == 1 && text(&assign.targets[0]) == name => {
                    match &*assign.value {
                        Expr::BinOp(operation) => {
                            let mut first = operation;
                            while let Some(inner) =
                                first.left.as_bin_op_expr().filter(|it| symbol(it.op) == symbol(operation.op))
                            {
                                first = inner;
                            }
                            let is_operand = text(&first.left) == name
                                || operation.op != Operator::Sub && text(&operation.right) == name;
                            (symbol(operation.op).filter(|_| is_operand), 2)
                        }
                        Expr::Call(call) if call.arguments.args.iter().any(|it| text(it) == name) => {
                            (["min", "max"].into_iter().find(|it| *it == text(&call.func)), 2)
                        }
                        _ => (None, 0),
                    }
                }
                _ => return,
            };
            operators.insert(operator);
            explained += count;
        });
        let is_container = |value: &&Expr| {
            text(value).starts_with(['[', '"', '\'', '{'])
                || text(value).starts_with("np.")
                    && !value.as_call_expr().is_some_and(|call| is_scalar_type(text(&call.func)))
                || text(value).ends_with(".copy()")
        };
        let is_number = self.scope.annotation(name).map_or_else(
            || !self.scope.is_parameter(name) && !self.scope.values(name).iter().any(is_container),
            is_scalar_type,
        );
        operators
            .first()
            .copied()
            .flatten()
            .filter(|_| is_number && operators.len() == 1 && explained == mentioned)
    }

    fn collect_accesses(&mut self) {
        let module = self.scope.module;
        let mut covered = BTreeSet::new();
        each_expression(self.body(), |expr| {
            let is_inquiry = match expr {
                // What it is a part of comes next.
                Expr::Attribute(part) if part.ctx.is_load() && matches!(&*part.attr, "real" | "imag") => {
                    return;
                }
                Expr::Attribute(inner) => matches!(inner.attr.as_str(), "shape" | "size" | "ndim" | "dtype"),
                Expr::Call(call) if module.slice(&*call.func) == "len" => {
                    covered
                        .extend(call.arguments.args.iter().filter(|it| it.is_name_expr()).map(Ranged::start));
                    return;
                }
                _ => false,
            };
            // The parts of `a.b[i][j]` all start where it does.
            if let Some(root) = root_name(expr).filter(|_| covered.insert(expr.start())) {
                let (base, subscripts) = split_subscripts(expr);
                let is_write = expr.as_subscript_expr().is_some_and(|it| it.ctx.is_store())
                    || expr.as_attribute_expr().is_some_and(|it| it.ctx.is_store());
                if !is_inquiry && !module.slice(base).ends_with(".shape") {
                    self.accesses.push(Access {
                        base: module.slice(base),
                        root,
                        subscripts,
                        text: module.slice(expr),
                        is_write,
                    });
                }
            }
        });
        // `row = a[i]; row += 1` may write to `a[i]`.
        each_statement(self.body(), &mut |statement| {
            let Some(name) = statement.as_aug_assign_stmt().and_then(|update| update.target.as_name_expr())
            else {
                return;
            };
            for value in self
                .scope
                .values(&name.id)
                .into_iter()
                .filter(|value| may_be_view(self.scope, &name.id, value))
            {
                self.accesses
                    .iter_mut()
                    .filter(|access| access.text == module.slice(value))
                    .for_each(|access| access.is_write = true);
            }
        });
    }

    /// A function that changes nothing may still read a global that the loop changes.
    fn collect_reads_of_callees(&mut self) -> Result<(), String> {
        for name in self.scope.globals_of_callees(self.body()) {
            if self.assigned.contains(name) {
                return Err(format!("a function that it calls reads `{name}`"));
            }
            self.accesses.push(Access {
                base: name,
                root: name,
                subscripts: Vec::new(),
                text: name,
                is_write: false,
            });
        }
        Ok(())
    }

    /// The names that a name may be a view of, itself among them.
    fn owners(&self, name: &'a str) -> BTreeSet<&'a str> {
        let (mut owners, mut pending) = (BTreeSet::new(), vec![name]);
        while let Some(name) = pending.pop() {
            if owners.insert(name) {
                for value in
                    self.scope.values(name).into_iter().filter(|value| may_be_view(self.scope, name, value))
                {
                    each_part(value, |part| {
                        pending.extend(part.as_name_expr().map(|it| it.id.as_str()).filter(|it| {
                            self.scope.is_variable(it)
                                && !self.scope.annotation(it).is_some_and(is_scalar_type)
                        }))
                    });
                }
            }
        }
        owners
    }

    fn check_arrays(&self) -> Result<(), String> {
        for write in self.accesses.iter().filter(|access| access.is_write) {
            let values = self.scope.values(write.root);
            if self.assigned.contains(write.root) {
                if values.is_empty() || values.iter().any(|value| may_be_view(self.scope, write.root, value))
                {
                    return Err(format!("`{}` may be a view of another array", write.root));
                }
                continue;
            }
            self.check_container(write, &values)?;
            let owners = self.owners(write.root);
            for other in self.accesses.iter().filter(|other| !self.assigned.contains(other.root)) {
                let is_part =
                    |a: &str, b: &str| a.strip_prefix(b).is_some_and(|rest| rest.starts_with(['.', '[']));
                let conflicts = match other.base == write.base {
                    true => !write
                        .subscripts
                        .iter()
                        .zip(&other.subscripts)
                        .take_while(|(a, b)| is_positional(a) && is_positional(b))
                        .any(|(a, b)| self.separates(a, b)),
                    false if other.root == write.root => {
                        is_part(write.base, other.base)
                            || is_part(other.base, write.base)
                            || write.base.contains('[')
                    }
                    false => !owners.is_disjoint(&self.owners(other.root)),
                };
                if conflicts && write.text == other.text {
                    return Err(format!("several iterations may write `{}`", write.text));
                } else if conflicts {
                    return Err(format!(
                        "one iteration may write `{}` where another uses `{}`",
                        write.text, other.text
                    ));
                }
            }
        }
        Ok(())
    }

    /// Threads cannot write side by side in a dict, nor in the bits of C++'s `vector<bool>`.
    fn check_container(&self, write: &Access<'a>, values: &[&Expr]) -> Result<(), String> {
        let module = self.scope.module;
        let evidence: Vec<_> = values
            .iter()
            .map(|value| module.slice(*value))
            .chain(self.scope.annotation(write.root))
            .collect();
        let is_unfit = |text: &str| {
            ["{", "dict", "Dict", "[False]", "[True]", "list[bool]", "List[bool]"]
                .iter()
                .any(|mark| text.contains(mark))
        };
        let module_has_one = || {
            any_expression(module.body(), &|it| {
                matches!(it, Expr::Dict(_) | Expr::DictComp(_) | Expr::List(_)) && is_unfit(module.slice(it))
            })
        };
        if evidence.iter().any(|text| is_unfit(text)) || evidence.is_empty() && module_has_one() {
            return Err(format!("`{}` may be a dict, or a list of booleans", write.base));
        }
        Ok(())
    }

    /// Whether two subscripts differ in any two iterations that could run together.
    fn separates(&self, a: &'a Expr, b: &'a Expr) -> bool {
        let variable = self.counting.variable;
        let (mut a, mut b) = (polynomial(self.scope, a), polynomial(self.scope, b));
        let distance = a.remove(&Vec::new()).unwrap_or(0) - b.remove(&Vec::new()).unwrap_or(0);
        let varies = |factor: &&str| {
            let is_written =
                |word: &str| self.accesses.iter().any(|access| access.is_write && access.root == word);
            factor.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| {
                word == variable
                    || self.assigned.contains(word)
                    || is_written(word) && !factor.contains("shape") && !factor.contains("len(")
            })
        };
        let varying: Vec<_> = a
            .iter()
            .filter(|(factors, _)| factors.iter().any(varies))
            .map(|(factors, &it)| (&factors[..], it))
            .collect();
        match varying[..] {
            _ if a != b => false,
            [([factor], coefficient)] if *factor == variable => {
                let stride = coefficient.saturating_mul(self.counting.literal_step().unwrap_or(1));
                distance == 0
                    || stride != 0
                        && (distance % stride != 0
                            || self.counting.literal_step().is_some()
                                && (distance / stride).abs() >= self.window)
            }
            [(first, 1), (second, 1)] => {
                distance == 0 && (self.is_flattened(first, second) || self.is_flattened(second, first))
            }
            _ => false,
        }
    }

    /// Whether the terms are `i * n` and `j`, where `j` runs only over `range(n)`.
    fn is_flattened(&self, row: &[&str], column: &[&str]) -> bool {
        let ([x, y], [inner]) = (row, column) else { return false };
        let Some(width) = [(x, y), (y, x)]
            .into_iter()
            .find(|(it, _)| **it == self.counting.variable)
            .map(|(_, width)| *width)
        else {
            return false;
        };
        let mut loops = 0;
        each_statement(self.body(), &mut |statement| {
            let counting = statement.as_for_stmt().and_then(Counting::of);
            loops += usize::from(counting.is_some_and(|it| {
                it.variable == *inner && it.start.is_none() && self.scope.module.slice(it.stop) == width
            }));
        });
        width != self.counting.variable
            && !self.assigned.contains(width)
            && Bindings::of(self.body()).assigned.get(inner) == Some(&loops)
    }
}

/// `None` and `...` shift the axes after them.
fn is_positional(subscript: &Expr) -> bool {
    !subscript.is_none_literal_expr() && !subscript.is_ellipsis_literal_expr()
}

/// Whether assigning this value may make a name another way to an array that exists already.
fn may_be_view(scope: &Scope, name: &str, value: &Expr) -> bool {
    let text = scope.module.slice(value);
    match value {
        _ if scope.annotation(name).is_some_and(is_scalar_type)
            || text.contains(".shape") && !value.is_call_expr()
            || text.ends_with(".size") =>
        {
            false
        }
        Expr::Subscript(_) => {
            let (base, subscripts) = split_subscripts(value);
            let annotation = scope.annotation(scope.module.slice(base)).unwrap_or_default();
            let is_full = annotation.contains(&format!("ndarray[{},", subscripts.len()))
                || annotation.matches("list[").count() == subscripts.len();
            !is_full || subscripts.iter().any(|it| it.is_slice_expr())
        }
        Expr::Call(call) => {
            let callee = scope.module.slice(&*call.func);
            ["reshape", "ravel", "asarray", "transpose", "view", "strided"]
                .iter()
                .any(|word| callee.contains(word))
                || super::scope::find_function(scope.all, callee).is_some()
        }
        Expr::Name(other) => !scope.is_number(&other.id),
        _ => matches!(value, Expr::Attribute(_) | Expr::If(_)),
    }
}

/// `Some(true)` if a name may be read before it is assigned, and `Some(false)` if it is always assigned first.
fn first_use(body: &[Stmt], name: &str) -> Option<bool> {
    let reads = |expr: &Expr| {
        any_part(expr, &|it| it.as_name_expr().is_some_and(|it| it.id == name && it.ctx.is_load()))
    };
    body.iter().find_map(|statement| {
        let inner: Vec<_> = blocks(statement).into_iter().map(|block| first_use(block, name)).collect();
        let is_read_inside = inner.contains(&Some(true));
        match statement {
            Stmt::If(branch) => {
                let is_read = reads(&branch.test)
                    || branch.elif_else_clauses.iter().filter_map(|it| it.test.as_ref()).any(reads);
                let has_else = branch.elif_else_clauses.last().is_some_and(|last| last.test.is_none());
                if is_read || is_read_inside {
                    Some(true)
                } else {
                    (has_else && inner.iter().all(Option::is_some)).then_some(false)
                }
            }
            Stmt::For(inner) => {
                (reads(&inner.iter) || is_read_inside && !mentions(&inner.target, name)).then_some(true)
            }
            Stmt::While(inner) => (reads(&inner.test) || is_read_inside).then_some(true),
            Stmt::AugAssign(update) => {
                (mentions(&update.target, name) || reads(&update.value)).then_some(true)
            }
            Stmt::AnnAssign(declaration) if declaration.value.is_none() => None,
            _ if any_expression(std::slice::from_ref(statement), &|it| it.is_name_expr() && reads(it)) => {
                Some(true)
            }
            _ => Bindings::of(std::slice::from_ref(statement)).assigned.contains_key(name).then_some(false),
        }
    })
}
