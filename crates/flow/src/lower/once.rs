//! The statements outside any loop at whose start native code may take over. The hooks of `frazil._instrument` are on
//! some of these, and on no others.

use ruff_python_ast::visitor::{Visitor, walk_expr};
use ruff_python_ast::{self as ast, Expr, Stmt};
use ruff_text_size::{Ranged, TextRange};

/// The built-ins whose iterators can be taken over midway.
const PLAIN_ITERABLES: &[&str] = &[
    "enumerate",
    "int",
    "len",
    "list",
    "max",
    "min",
    "open",
    "range",
    "reversed",
    "set",
    "sorted",
    "tuple",
    "zip",
];

const CONSUMERS: &[&str] = &["Counter", "dict", "list", "max", "min", "set", "sorted", "sum", "tuple"];

/// Where the site is said to be, if the statement is one.
pub(super) fn site_of(stmt: &Stmt) -> Option<TextRange> {
    let (is_site, range) = match stmt {
        Stmt::Expr(_) | Stmt::Assign(_) | Stmt::AugAssign(_) | Stmt::AnnAssign(_) | Stmt::Return(_) => {
            (finds(repeats, |search| search.visit_stmt(stmt)), stmt.range())
        }
        Stmt::For(it) if it.orelse.is_empty() => {
            (finds(may_make_generator, |search| search.visit_expr(&it.iter)), it.iter.range())
        }
        _ => return None,
    };
    let yields = |expr: &Expr| matches!(expr, Expr::Yield(_) | Expr::YieldFrom(_));
    (is_site && !finds(yields, |search| search.visit_stmt(stmt))).then_some(range)
}

fn repeats(expr: &Expr) -> bool {
    match expr {
        Expr::ListComp(_) | Expr::SetComp(_) | Expr::DictComp(_) | Expr::Generator(_) => true,
        Expr::Call(call) => applies_function(call) || may_drain_generator(call),
        _ => false,
    }
}

/// Such as `map(f, items)` or `min(items, key=f)`.
fn applies_function(call: &ast::ExprCall) -> bool {
    let is_mapping =
        |name: &ast::ExprName| matches!(name.id.as_str(), "map" | "filter" | "reduce" | "starmap");
    call.func.as_name_expr().is_some_and(is_mapping) || call.arguments.find_keyword("key").is_some()
}

/// Such as `list(records(path))`.
fn may_drain_generator(call: &ast::ExprCall) -> bool {
    let is_consumer = call.func.as_name_expr().is_some_and(|name| CONSUMERS.contains(&name.id.as_str()));
    is_consumer && call.arguments.args.first().is_some_and(may_make_generator)
}

/// A generator that CPython has started stays in CPython, so a loop over one is best entered before it is made.
fn may_make_generator(expr: &Expr) -> bool {
    match expr {
        Expr::Generator(_) => true,
        Expr::Call(call) => match &*call.func {
            Expr::Name(name) => !PLAIN_ITERABLES.contains(&name.id.as_str()),
            Expr::Attribute(method) => method.value.as_name_expr().is_some_and(|it| it.id == "itertools"),
            _ => false,
        },
        _ => false,
    }
}

struct Search {
    test: fn(&Expr) -> bool,
    is_found: bool,
}

impl Visitor<'_> for Search {
    fn visit_expr(&mut self, expr: &Expr) {
        self.is_found |= (self.test)(expr);
        walk_expr(self, expr);
    }
}

fn finds(test: fn(&Expr) -> bool, visit: impl FnOnce(&mut Search)) -> bool {
    let mut search = Search { test, is_found: false };
    visit(&mut search);
    search.is_found
}
