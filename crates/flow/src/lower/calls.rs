//! Calls and their arguments.

use frazil_tree::{ScopeId, ScopeKind};
use ruff_python_ast::helpers::{any_over_body, any_over_expr};
use ruff_python_ast::{self as ast, Expr};

use super::Lowering;
use crate::{Arg, Growth, Meaning, Op, Reg};

/// With this many arguments CPython no longer treats a call as a method call.
const TOO_MANY_FOR_A_METHOD: usize = 30;

impl<'a> Lowering<'a> {
    pub(super) fn call(&mut self, call: &'a ast::ExprCall) -> Reg {
        let arguments = &call.arguments;
        let callee = match &*call.func {
            Expr::Name(name) if name.id.as_str() == "super" && arguments.is_empty() => {
                return self.bare_super();
            }
            Expr::Name(name)
                if is_given_a_namespace(&name.id, &arguments.args) && self.is_builtin(&name.id) =>
            {
                self.at(self.span(name), |this| this.code.value(Op::LoadGlobal(name.id.as_str().into())))
            }
            Expr::Attribute(attribute) if attribute.attr.as_str() == "set_trace" => {
                self.unsupported("`set_trace`, which debugs the caller's frame")
            }
            Expr::Attribute(attribute) => {
                if self.is_method_call(attribute, arguments) {
                    self.code.here = self.starting_at_attribute(self.code.here, attribute);
                }
                self.attribute(attribute, true)
            }
            other => self.expression(other),
        };
        let mut args = self.positional_arguments(arguments);
        for (index, keyword) in arguments.keywords.iter().enumerate() {
            let mut value = self.expression(&keyword.value);
            // `**mapping` is read before the next argument is evaluated.
            if keyword.arg.is_none()
                && arguments.keywords[index + 1..].iter().any(|later| has_call(&later.value))
            {
                let target = self.code.value(Op::Dict(Vec::new()));
                self.code.effect(Op::Grow { how: Growth::DictUpdate, target, value });
                value = target;
            }
            args.push(
                keyword
                    .arg
                    .as_ref()
                    .map_or(Arg::DoubleStar(value), |name| Arg::Keyword(name.as_str().into(), value)),
            );
        }
        self.code.value(Op::Call { callee, args })
    }

    pub(super) fn call_with(&mut self, callee: Reg, args: &[Reg]) -> Reg {
        self.code.value(Op::Call { callee, args: args.iter().copied().map(Arg::Positional).collect() })
    }

    fn positional_arguments(&mut self, arguments: &'a ast::Arguments) -> Vec<Arg> {
        let unstarred = |arg: &'a Expr| arg.as_starred_expr().map_or(arg, |starred| &starred.value);
        // A generator expression is drained here, so that native code can do that and pass the items.
        if arguments.keywords.is_empty()
            && arguments.args.iter().any(|arg| arg.is_starred_expr() && unstarred(arg).is_generator_expr())
        {
            return vec![Arg::Star(self.tuple(&arguments.args))];
        }
        // Among other positional arguments, `*items` is consumed before the next argument is evaluated.
        let mut is_taken_early = false;
        if let Some(star) = arguments.args.iter().position(Expr::is_starred_expr)
            && arguments.args.len() > 1
        {
            let keywords = arguments.keywords.iter().map(|keyword| &keyword.value);
            let mut later = arguments.args[star + 1..].iter().map(unstarred).chain(keywords);
            is_taken_early = !later.all(|arg| arg.is_name_expr() || arg.is_literal_expr());
            if is_taken_early && arguments.args[star + 1..].iter().any(Expr::is_starred_expr) {
                return vec![Arg::Star(self.tuple(&arguments.args))];
            }
        }
        let lower = |arg: &'a Expr| {
            let value = self.expression(unstarred(arg));
            match arg.is_starred_expr() {
                true if is_taken_early => Arg::Star(self.python(Meaning::Spread, "(*{0},)", &[value])),
                true => Arg::Star(value),
                false => Arg::Positional(value),
            }
        };
        arguments.args.iter().map(lower).collect()
    }

    /// Whether CPython compiles a method call here, which has a position of its own kind.
    fn is_method_call(&self, attribute: &ast::ExprAttribute, arguments: &ast::Arguments) -> bool {
        let module = &self.unit.scopes[ScopeId::MODULE];
        !attribute.value.as_name_expr().is_some_and(|name| module.imports(&name.id))
            && arguments.len() + usize::from(!arguments.keywords.is_empty()) < TOO_MANY_FOR_A_METHOD
            && !arguments.args.iter().any(Expr::is_starred_expr)
            && arguments.keywords.iter().all(|keyword| keyword.arg.is_some())
    }

    fn bare_super(&mut self) -> Reg {
        let parameters = match self.unit.scopes[self.scope].kind {
            ScopeKind::Def(def) => Some(&*def.parameters),
            ScopeKind::Lambda(lambda) => lambda.parameters.as_deref(),
            _ => None,
        };
        let receiver =
            parameters.and_then(|parameters| parameters.posonlyargs.iter().chain(&parameters.args).next());
        let has_class = self.unit.scopes[self.scope].free.contains("__class__");
        let Some(receiver) = receiver.filter(|_| has_class && self.is_builtin("super")) else {
            return self.unsupported("`super()` outside the body of a method");
        };
        let deletes_it = |expr: &Expr| matches!(expr, Expr::Name(name) if name.ctx.is_del() && [&*receiver.parameter.name.id, "__class__"].contains(&&*name.id));
        if matches!(self.unit.scopes[self.scope].kind, ScopeKind::Def(def) if any_over_body(&def.body, deletes_it))
        {
            return self.unsupported("`super()` in a method that deletes its first argument or `__class__`");
        }
        let callee = self.code.value(Op::LoadGlobal("super".into()));
        let args = [self.load_name("__class__"), self.load_name(&receiver.parameter.name)];
        self.call_with(callee, &args)
    }
}

/// Whether evaluating it is likely to change what an earlier operand holds.
pub(super) fn has_call(expr: &Expr) -> bool {
    any_over_expr(expr, Expr::is_call_expr)
}

/// Whether this is a call of a built-in that has no need to look at its caller's frame, for once.
fn is_given_a_namespace(name: &str, args: &[Expr]) -> bool {
    match name {
        _ if args.iter().any(Expr::is_starred_expr) => false,
        "vars" | "dir" | "super" => args.first().is_some_and(|arg| !arg.is_none_literal_expr()),
        // A variable may hold `None`, which stands for the caller's own.
        "eval" | "exec" => args.iter().skip(1).any(is_plainly_a_dict),
        _ => false,
    }
}

fn is_plainly_a_dict(expr: &Expr) -> bool {
    match expr {
        Expr::Dict(_) | Expr::DictComp(_) => true,
        Expr::Call(call) => {
            call.func.as_name_expr().is_some_and(|name| matches!(name.id.as_str(), "dict" | "globals"))
        }
        _ => false,
    }
}
