//! What the syntax of one function, or of the top level, tells about its names and its calls.

use std::collections::BTreeSet;

use ruff_python_ast::{Expr, ExprCall, Stmt, StmtFunctionDef};
use ruff_text_size::{Ranged, TextRange};
use rustc_hash::FxHashSet;

use super::syntax::{any_expression, any_statement, each_expression, each_statement};
use crate::check::{Bindings, Webs};
use crate::source::Module;

pub struct Scope<'a> {
    pub module: &'a Module,
    pub all: &'a [Module],
    pub function: Option<&'a StmtFunctionDef>,
    pub body: &'a [Stmt],
    pub bindings: Bindings<'a>,
    webs: Webs<'a>,
}

const PURE_BUILTINS: [&str; 13] =
    ["abs", "bool", "complex", "divmod", "float", "int", "len", "max", "min", "pow", "range", "round", "sum"];
const IMPURE_NUMPY: [&str; 9] = ["random", "put", "place", "copyto", "fill", "save", "load", "file", ".at"];

pub fn scopes<'a>(module: &'a Module, all: &'a [Module]) -> Vec<Scope<'a>> {
    let mut scopes = Vec::new();
    let mut pending = vec![(None::<&StmtFunctionDef>, module.body())];
    while let Some((function, body)) = pending.pop() {
        each_statement(body, &mut |statement: &'a Stmt| {
            let members =
                statement.as_class_def_stmt().map_or(std::slice::from_ref(statement), |class| &class.body);
            pending.extend(
                members
                    .iter()
                    .filter_map(Stmt::as_function_def_stmt)
                    .map(|inner| (Some(inner), &inner.body[..])),
            );
        });
        let parameters = function.iter().flat_map(|function| function.parameters.iter());
        let parameters: Vec<_> = parameters.map(|it| (it.name().as_str(), it.name().range())).collect();
        scopes.push(Scope {
            module,
            all,
            function,
            body,
            bindings: Bindings::of(body),
            webs: Webs::build(&parameters, body, |_| false),
        });
    }
    scopes
}

pub fn find_function<'a>(all: &'a [Module], name: &str) -> Option<(&'a Module, &'a StmtFunctionDef)> {
    all.iter().find_map(|module| {
        let mut functions = module.body().iter().filter_map(Stmt::as_function_def_stmt);
        Some((module, functions.find(|function| function.name.as_str() == name)?))
    })
}

/// The name that a subscript or an attribute is taken from.
pub fn root_name(expr: &Expr) -> Option<&str> {
    match expr {
        Expr::Name(name) => Some(&name.id),
        Expr::Subscript(inner) => root_name(&inner.value),
        Expr::Attribute(inner) => root_name(&inner.value),
        _ => None,
    }
}

pub fn is_pure_call(module: &Module, all: &[Module], call: &ExprCall, active: &mut Vec<String>) -> bool {
    let name = module.slice(&*call.func);
    if let Some((module, function)) = find_function(all, name) {
        return active.iter().any(|it| it == name) || is_pure_function(module, all, function, active);
    }
    let is_numpy = (name.starts_with("np.") || name.starts_with("numpy."))
        && !IMPURE_NUMPY.iter().any(|word| name.contains(word));
    let is_from_math = || {
        module.text.lines().any(|line| {
            line.starts_with("from math import") && line.split([' ', ',']).any(|word| word == name)
        })
    };
    let is_reduction =
        [".sum", ".min", ".max", ".mean", ".copy", ".conjugate"].iter().any(|method| name.ends_with(method));
    call.arguments.find_keyword("out").is_none()
        && (PURE_BUILTINS.contains(&name)
            || name.starts_with("math.")
            || is_numpy
            || is_reduction
            || is_from_math())
}

/// Whether a function changes nothing but its own scalars.
pub fn is_pure_function(
    module: &Module,
    all: &[Module],
    function: &StmtFunctionDef,
    active: &mut Vec<String>,
) -> bool {
    let is_scalar_parameter = |name: &str| {
        function
            .parameters
            .find(name)
            .map(|it| it.annotation().is_some_and(|ty| is_scalar_type(module.slice(ty))))
    };
    let mut is_pure = !any_statement(&function.body, &|statement| match statement {
        Stmt::AugAssign(update) => root_name(&update.target).and_then(is_scalar_parameter) == Some(false),
        Stmt::Expr(inner) => inner.value.is_ellipsis_literal_expr(),
        _ => matches!(
            statement,
            Stmt::Global(_)
                | Stmt::Nonlocal(_)
                | Stmt::Raise(_)
                | Stmt::Assert(_)
                | Stmt::Delete(_)
                | Stmt::With(_)
        ),
    });
    active.push(function.name.to_string());
    each_expression(&function.body, |expr| match expr {
        Expr::Call(call) => is_pure = is_pure && is_pure_call(module, all, call, active),
        Expr::Subscript(inner) => is_pure &= inner.ctx.is_load(),
        Expr::Attribute(inner) => is_pure &= inner.ctx.is_load(),
        _ => is_pure &= !matches!(expr, Expr::Yield(_) | Expr::YieldFrom(_)),
    });
    is_pure
}

pub fn is_scalar_type(annotation: &str) -> bool {
    crate::types::DType::from_name(annotation.rsplit('.').next().unwrap_or_default()).is_some()
}

impl<'a> Scope<'a> {
    pub fn is_pure(&self, call: &ExprCall) -> bool {
        is_pure_call(self.module, self.all, call, &mut Vec::new())
    }

    pub fn is_parameter(&self, name: &str) -> bool {
        self.function.is_some_and(|function| function.parameters.includes(name))
    }

    pub fn is_local(&self, name: &str) -> bool {
        self.is_parameter(name)
            || self.bindings.assigned.contains_key(name) && !self.bindings.declared_global.contains(name)
    }

    /// Whether it is a local, or is assigned at the top level: no function, module or built-in.
    pub fn is_variable(&self, name: &str) -> bool {
        self.is_local(name) || Bindings::of(self.module.body()).assigned.contains_key(name)
    }

    /// Whether its annotation or its values show that a name holds a number.
    pub fn is_number(&self, name: &str) -> bool {
        let literals = self.values(name).into_iter().filter(|value| value.is_number_literal_expr()).count();
        self.annotation(name).is_some_and(is_scalar_type)
            || !self.is_parameter(name) && self.is_local(name) && self.bindings.assigned[name] == literals
    }

    /// The names of the top level that the functions which a block calls may read, directly or not.
    pub fn globals_of_callees(&self, block: &'a [Stmt]) -> BTreeSet<&'a str> {
        let (mut globals, mut seen) = (BTreeSet::new(), BTreeSet::new());
        let mut pending = Vec::from_iter(Bindings::of(block).mentioned);
        while let Some(name) = pending.pop() {
            let Some((_, function)) = find_function(self.all, name).filter(|_| seen.insert(name)) else {
                continue;
            };
            let Bindings { assigned, mentioned, .. } = Bindings::of(&function.body);
            let is_free = |name: &&str| !assigned.contains_key(name) && !function.parameters.includes(name);
            let free: Vec<_> = mentioned.into_iter().filter(is_free).collect();
            globals.extend(free.iter().filter(|name| self.function.is_none() || !self.is_local(name)));
            pending.extend(free);
        }
        globals
    }

    pub fn annotation(&self, name: &str) -> Option<&'a str> {
        let mut found = self.function.and_then(|function| function.parameters.find(name)?.annotation());
        // A name that a function does not assign is the top level's, unless an outer function has it.
        let is_global = !self.is_local(name)
            && self.function.is_some_and(|own| self.module.body().iter().any(|it| it.range() == own.range()));
        each_statement(if is_global { self.module.body() } else { self.body }, &mut |statement| {
            let declaration =
                statement.as_ann_assign_stmt().filter(|it| self.module.slice(&*it.target) == name);
            found = found.or(declaration.map(|it| &*it.annotation));
        });
        found.map(|annotation| self.module.slice(annotation))
    }

    /// The values that are assigned to a name.
    pub fn values(&self, name: &str) -> Vec<&'a Expr> {
        let mut values = Vec::new();
        each_statement(self.body, &mut |statement| match statement {
            Stmt::Assign(assign) if assign.targets.iter().any(|it| self.module.slice(it) == name) => {
                values.push(&*assign.value)
            }
            Stmt::AnnAssign(assign) if self.module.slice(&*assign.target) == name => {
                values.extend(assign.value.as_deref())
            }
            _ => {}
        });
        values
    }

    /// Whether a value that a name gets within a range may be read outside it.
    pub fn outlives(&self, name: &str, within: TextRange) -> bool {
        let escapes = |expr: &Expr| {
            let is_assigned = expr.as_name_expr().is_some_and(|it| it.id == name && it.ctx.is_store())
                && within.contains_range(expr.range());
            is_assigned
                && self
                    .webs
                    .at
                    .get(&expr.start())
                    .is_none_or(|&web| !within.contains_range(self.webs.webs[web].span))
        };
        let is_captured = any_statement(self.body, &|statement| match statement {
            Stmt::FunctionDef(inner) => {
                let bindings = Bindings::of(&inner.body);
                let is_own = bindings.assigned.contains_key(name) && !bindings.declared_global.contains(name)
                    || inner.parameters.includes(name);
                bindings.mentioned.contains(name) && !is_own
            }
            _ => false,
        });
        is_captured || any_expression(self.body, &escapes)
    }

    /// Every word of the scope's text, so that a new name can avoid them.
    pub fn words(&self) -> FxHashSet<String> {
        let text = self.function.map_or(&*self.module.text, |function| self.module.slice(function));
        text.split(|c: char| !c.is_alphanumeric() && c != '_').map(str::to_lowercase).collect()
    }
}

/// A name like `wanted` that is not taken, even to a language that ignores case.
pub fn fresh(wanted: &str, taken: &mut FxHashSet<String>) -> String {
    let mut candidates =
        (1..).map(|number| if number == 1 { wanted.into() } else { format!("{wanted}_{number}") });
    candidates.find(|name: &String| taken.insert(name.to_lowercase())).unwrap_or_default()
}
