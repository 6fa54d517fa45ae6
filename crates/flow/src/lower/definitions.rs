//! Nested functions, annotations and imports.

use std::sync::Arc;

use ruff_python_ast::{self as ast, Expr, Parameters};
use ruff_text_size::{Ranged, TextRange};

use super::Lowering;
use crate::{Const, MakeFunction, Meaning, Op, Reg};

impl<'a> Lowering<'a> {
    pub(super) fn def(&mut self, def: &'a ast::StmtFunctionDef) {
        self.code.here = self.unit.definition_span(self.unit.scopes.opened_by(def.range()));
        if def.type_params.is_some() {
            return self.unsupported_binding("a function with type parameters", &def.name);
        }
        let decorators = def.decorator_list.iter().map(|decorator| &decorator.expression);
        let decorators: Vec<_> = decorators.map(|expr| (self.span(expr), self.expression(expr))).collect();
        let mut function = self.make_function(def.range(), Some(&def.parameters), def.returns.as_deref());
        for (span, decorator) in decorators.into_iter().rev() {
            function = self.at(span, |this| this.call_with(decorator, &[function]));
        }
        self.store_name(&def.name, function);
    }

    pub(super) fn unsupported_binding(&mut self, what: &str, name: &str) {
        let value = self.unsupported(what);
        self.store_name(name, value);
    }

    pub(super) fn make_function(
        &mut self,
        node: TextRange,
        parameters: Option<&'a Parameters>,
        returns: Option<&'a Expr>,
    ) -> Reg {
        let scope = self.unit.scopes.opened_by(node);
        let function = self.unit.function(scope);
        let child =
            self.children.iter().position(|child| Arc::ptr_eq(child, &function)).unwrap_or_else(|| {
                self.children.push(function);
                self.children.len() - 1
            });
        let mut make = MakeFunction {
            child: child as u32,
            cells: self.unit.scopes[scope].free.iter().map(|name| self.captured_cell(scope, name)).collect(),
            defaults: vec![],
            keyword_defaults: vec![],
            annotations: vec![],
        };
        parameters.into_iter().for_each(|parameters| self.signature(parameters, &mut make));
        make.annotations.extend(returns.map(|annotation| ("return".into(), self.annotation(annotation))));
        self.code.value(Op::MakeFunction(make))
    }

    fn signature(&mut self, parameters: &'a Parameters, make: &mut MakeFunction) {
        let Parameters { posonlyargs, args, vararg, kwonlyargs, kwarg, .. } = parameters;
        for default in posonlyargs.iter().chain(args).filter_map(|parameter| parameter.default()) {
            make.defaults.push(self.expression(default));
        }
        for parameter in kwonlyargs {
            if let Some(default) = parameter.default() {
                make.keyword_defaults.push((self.mangle(parameter.name()), self.expression(default)));
            }
        }
        // CPython takes the positional-only parameters second.
        let positional = args.iter().chain(posonlyargs).map(|parameter| &parameter.parameter);
        let keyword_only = kwonlyargs.iter().map(|parameter| &parameter.parameter);
        for parameter in positional.chain(vararg.as_deref()).chain(keyword_only).chain(kwarg.as_deref()) {
            if let Some(annotation) = parameter.annotation() {
                make.annotations.push((self.mangle(&parameter.name), self.annotation(annotation)));
            }
        }
    }

    pub(super) fn annotation(&mut self, annotation: &'a Expr) -> Reg {
        if self.defers_annotations() && !self.is_timeless(annotation) {
            return self.unsupported("an annotation that CPython evaluates only on demand");
        }
        if !self.unit.postpones_annotations {
            return self.expression(annotation);
        }
        match annotation_text(annotation) {
            Some(text) => self.constant(Const::Str(text.into())),
            None => self.unsupported("a postponed annotation of this form"),
        }
    }

    pub(super) fn defers_annotations(&self) -> bool {
        self.unit.host.minor_version >= 14 && !self.unit.postpones_annotations
    }

    /// Whether an annotation can be evaluated now, with the value that it would have later.
    fn is_timeless(&self, annotation: &Expr) -> bool {
        const SCALARS: [&str; 7] = ["bool", "bytes", "complex", "float", "int", "object", "str"];
        const CONTAINERS: [&str; 5] = ["dict", "frozenset", "list", "set", "tuple"];
        let is_among = |names: &[&str], expr: &Expr| {
            expr.as_name_expr().is_some_and(|name| names.contains(&&*name.id) && self.is_builtin(&name.id))
        };
        let is_type =
            |expr: &Expr| (expr.is_name_expr() || expr.is_subscript_expr()) && self.is_timeless(expr);
        match annotation {
            Expr::NoneLiteral(_) | Expr::EllipsisLiteral(_) | Expr::StringLiteral(_) => true,
            Expr::Name(name) => {
                is_among(&SCALARS, annotation)
                    || is_among(&CONTAINERS, annotation)
                    || self.is_earlier_class(name)
            }
            Expr::Tuple(items) => items.iter().all(|item| self.is_timeless(item)),
            Expr::Subscript(generic) => {
                is_among(&CONTAINERS, &generic.value) && self.is_timeless(&generic.slice)
            }
            Expr::BinOp(union) => {
                union.op == ast::Operator::BitOr
                    && is_type(&union.left)
                    && (is_type(&union.right) || union.right.is_none_literal_expr())
            }
            _ => false,
        }
    }

    fn is_earlier_class(&self, name: &ast::ExprName) -> bool {
        let mut classes = self.unit.tree.module.body.iter().filter_map(ast::Stmt::as_class_def_stmt);
        self.unit.scopes.owner(self.scope, &name.id).is_none()
            && classes.any(|class| class.name.id == name.id && class.end() <= name.start())
    }

    pub(super) fn import(&mut self, import: &ast::StmtImport) {
        for alias in &import.names {
            let path = self.mangle(&alias.name);
            let mut statement = format!("import {path} as {{result}}");
            let name = match (&alias.asname, alias.name.split_once('.')) {
                (Some(name), _) => name.as_str(),
                (None, None) => alias.name.as_str(),
                (None, Some((package, _))) => {
                    statement += &format!("; import {package} as {{result}}");
                    package
                }
            };
            let meaning =
                if path.contains('.') { Meaning::Other } else { Meaning::Import((*path).into(), None) };
            let module = self.python(meaning, &statement, &[]);
            self.store_name(name, module);
        }
    }

    pub(super) fn import_from(&mut self, import: &ast::StmtImportFrom) {
        let dots = ".".repeat(import.level as usize);
        let module = self.mangle(import.module.as_ref().map_or("", |module| module.as_str()));
        for alias in &import.names {
            if alias.name.as_str() == "*" {
                self.unsupported("`import *`");
                continue;
            }
            let name = self.mangle(&alias.name);
            let meaning = if dots.is_empty() {
                Meaning::Import((*module).into(), Some((*name).into()))
            } else {
                Meaning::Other
            };
            let value =
                self.python(meaning, &format!("from {dots}{module} import {name} as {{result}}"), &[]);
            self.store_name(alias.asname.as_ref().unwrap_or(&alias.name), value);
        }
    }
}

/// The string that CPython keeps for a postponed annotation, for the forms that types usually take.
fn annotation_text(expr: &Expr) -> Option<String> {
    let list =
        |items: &[Expr]| Some(items.iter().map(annotation_text).collect::<Option<Vec<_>>>()?.join(", "));
    let operand = |expr: &Expr| annotation_text(expr).filter(|_| !expr.is_bin_op_expr());
    Some(match expr {
        Expr::Name(name) => name.id.to_string(),
        Expr::NoneLiteral(_) => "None".to_owned(),
        Expr::EllipsisLiteral(_) => "...".to_owned(),
        Expr::Attribute(attribute) => format!("{}.{}", operand(&attribute.value)?, attribute.attr),
        Expr::List(items) => format!("[{}]", list(&items.elts)?),
        Expr::BinOp(union) if union.op == ast::Operator::BitOr => {
            format!("{} | {}", annotation_text(&union.left)?, operand(&union.right)?)
        }
        Expr::Subscript(subscript) => {
            let index = match &*subscript.slice {
                Expr::Tuple(tuple) if tuple.elts.len() > 1 => list(&tuple.elts)?,
                index => annotation_text(index)?,
            };
            format!("{}[{index}]", operand(&subscript.value)?)
        }
        _ => return None,
    })
}
