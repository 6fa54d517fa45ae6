//! One walk over the tree, which notes what each scope binds, declares and uses.

use std::borrow::Cow;

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, Comprehension, ExceptHandler, Expr, Parameters, Pattern, Stmt};
use ruff_text_size::{Ranged, TextRange};

use crate::{Scope, ScopeId, ScopeKind, Scopes, Tree};

pub(crate) fn scopes(tree: &Tree) -> Scopes<'_> {
    let mut collector = Collector {
        scopes: Scopes { all: vec![], by_node: Default::default() },
        current: ScopeId::MODULE,
        postpones_annotations: tree.postpones_annotations(),
    };
    collector.within(ScopeKind::Module, "<module>", TextRange::default(), |this| {
        this.visit_body(&tree.module.body);
    });
    collector.scopes
}

struct Collector<'a> {
    scopes: Scopes<'a>,
    current: ScopeId,
    postpones_annotations: bool,
}

impl<'a> Collector<'a> {
    fn scope(&mut self) -> &mut Scope<'a> {
        &mut self.scopes.all[self.current.0]
    }

    fn within(
        &mut self,
        kind: ScopeKind<'a>,
        name: &'a str,
        range: TextRange,
        visit: impl FnOnce(&mut Self),
    ) {
        let (outer, id) = (self.current, ScopeId(self.scopes.all.len()));
        let parent = (id != ScopeId::MODULE).then_some(outer);
        let class = match kind {
            ScopeKind::Class => Some(name),
            _ => parent.and_then(|parent| self.scopes[parent].class),
        };
        self.scopes.all.push(Scope {
            kind,
            name,
            parent,
            range,
            class,
            has_yield: false,
            is_async: false,
            captured: Default::default(),
            free: Default::default(),
            bound: Default::default(),
            imported: Default::default(),
            globals: Default::default(),
            nonlocals: Default::default(),
            used: Default::default(),
        });
        self.scopes.by_node.insert(range, id);
        self.current = id;
        visit(self);
        self.current = outer;
    }

    fn mangle(&self, name: &'a str) -> Cow<'a, str> {
        self.scopes[self.current].mangle(name)
    }

    fn bind(&mut self, name: &'a str) {
        let name = self.mangle(name);
        self.scope().bound.insert(name);
    }

    fn note_use(&mut self, name: &'a str) {
        let name = self.mangle(name);
        self.scope().used.insert(name);
    }

    /// The innermost scope around the current one that `skip` does not accept.
    fn enclosing(&mut self, skip: impl Fn(ScopeKind<'a>) -> bool) -> &mut Scope<'a> {
        let mut id = self.current;
        while skip(self.scopes[id].kind) {
            id = self.scopes[id].parent.unwrap_or(ScopeId::MODULE);
        }
        &mut self.scopes.all[id.0]
    }

    fn note_async(&mut self) {
        self.enclosing(|kind| matches!(kind, ScopeKind::Comprehension)).is_async = true;
    }

    /// Defaults and annotations belong to the scope around the function.
    fn visit_signature(&mut self, parameters: &'a Parameters) {
        for parameter in parameters {
            parameter.default().into_iter().for_each(|default| self.visit_expr(default));
            parameter.annotation().into_iter().for_each(|annotation| self.visit_annotation(annotation));
        }
    }

    fn bind_parameters(&mut self, parameters: &'a Parameters) {
        parameters.iter().for_each(|parameter| self.bind(parameter.name().as_str()));
    }

    fn visit_def(&mut self, def: &'a ast::StmtFunctionDef) {
        self.bind(def.name.as_str());
        def.decorator_list.iter().for_each(|decorator| self.visit_decorator(decorator));
        self.visit_signature(&def.parameters);
        def.returns.iter().for_each(|annotation| self.visit_annotation(annotation));
        self.within(ScopeKind::Def(def), def.name.as_str(), def.range(), |this| {
            this.scope().is_async = def.is_async;
            this.bind_parameters(&def.parameters);
            this.visit_body(&def.body);
        });
    }

    fn visit_clauses(
        &mut self,
        (kind, name): (ScopeKind<'a>, &'a str),
        node: &'a Expr,
        clauses: &'a [Comprehension],
        elements: impl IntoIterator<Item = &'a Expr>,
    ) {
        self.visit_expr(&clauses[0].iter);
        self.within(kind, name, node.range(), |this| {
            for (index, clause) in clauses.iter().enumerate() {
                if clause.is_async {
                    this.note_async();
                }
                if index > 0 {
                    this.visit_expr(&clause.iter);
                }
                this.visit_expr(&clause.target);
                clause.ifs.iter().for_each(|condition| this.visit_expr(condition));
            }
            elements.into_iter().for_each(|element| this.visit_expr(element));
        });
    }
}

impl<'a> Visitor<'a> for Collector<'a> {
    fn visit_stmt(&mut self, stmt: &'a Stmt) {
        match stmt {
            Stmt::FunctionDef(def) => self.visit_def(def),
            Stmt::ClassDef(class) => {
                self.bind(class.name.as_str());
                class.decorator_list.iter().for_each(|decorator| self.visit_decorator(decorator));
                class.arguments.iter().for_each(|arguments| self.visit_arguments(arguments));
                self.within(ScopeKind::Class, class.name.as_str(), class.range(), |this| {
                    this.visit_body(&class.body);
                });
            }
            Stmt::Global(global) => {
                for name in &global.names {
                    let name = self.mangle(name.as_str());
                    self.scope().globals.insert(name);
                }
            }
            Stmt::Nonlocal(nonlocal) => {
                for name in &nonlocal.names {
                    self.note_use(name.as_str());
                    let name = self.mangle(name.as_str());
                    self.scope().nonlocals.insert(name);
                }
            }
            // `(x): int` does not make `x` local.
            Stmt::AnnAssign(assign)
                if !assign.simple && assign.value.is_none() && assign.target.is_name_expr() =>
            {
                self.visit_annotation(&assign.annotation);
            }
            _ => visitor::walk_stmt(self, stmt),
        }
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        let inlined = |name| (ScopeKind::Comprehension, name);
        match expr {
            Expr::Name(name) if name.ctx.is_load() => {
                self.note_use(name.id.as_str());
                if name.id.as_str() == "super" && !matches!(self.scope().kind, ScopeKind::Class) {
                    self.note_use("__class__");
                }
            }
            Expr::Name(name) => self.bind(name.id.as_str()),
            Expr::Named(named) => {
                self.visit_expr(&named.value);
                let Expr::Name(target) = &*named.target else { return };
                self.note_use(target.id.as_str());
                let name = self.mangle(target.id.as_str());
                let is_comprehension =
                    |kind| matches!(kind, ScopeKind::Comprehension | ScopeKind::Generator(_));
                self.enclosing(is_comprehension).bound.insert(name);
            }
            Expr::Lambda(lambda) => {
                lambda.parameters.iter().for_each(|parameters| self.visit_signature(parameters));
                self.within(ScopeKind::Lambda(lambda), "<lambda>", lambda.range(), |this| {
                    lambda.parameters.iter().for_each(|parameters| this.bind_parameters(parameters));
                    this.visit_expr(&lambda.body);
                });
            }
            Expr::ListComp(list) => {
                self.visit_clauses(inlined("<listcomp>"), expr, &list.generators, [&*list.elt])
            }
            Expr::SetComp(set) => {
                self.visit_clauses(inlined("<setcomp>"), expr, &set.generators, [&*set.elt])
            }
            Expr::DictComp(dict) => {
                let elements = dict.key.as_deref().into_iter().chain([&*dict.value]);
                self.visit_clauses(inlined("<dictcomp>"), expr, &dict.generators, elements);
            }
            Expr::Generator(generator) => {
                let kind = (ScopeKind::Generator(generator), "<genexpr>");
                self.visit_clauses(kind, expr, &generator.generators, [&*generator.elt]);
            }
            _ => {
                match expr {
                    Expr::Yield(_) | Expr::YieldFrom(_) => self.scope().has_yield = true,
                    Expr::Await(_) => self.note_async(),
                    _ => {}
                }
                visitor::walk_expr(self, expr);
            }
        }
    }

    fn visit_arguments(&mut self, arguments: &'a ast::Arguments) {
        visitor::walk_arguments(self, arguments);
        if let [Expr::Generator(generator)] = &*arguments.args
            && !generator.parenthesized
        {
            let id = self.scopes.opened_by(generator.range());
            self.scopes.all[id.0].range = arguments.range();
        }
    }

    fn visit_annotation(&mut self, annotation: &'a Expr) {
        if !self.postpones_annotations {
            self.visit_expr(annotation);
        }
    }

    fn visit_alias(&mut self, alias: &'a ast::Alias) {
        let name = alias.asname.as_ref().unwrap_or(&alias.name).as_str();
        let name = name.split('.').next().unwrap_or(name);
        self.bind(name);
        self.scope().imported.insert(name.into());
    }

    fn visit_except_handler(&mut self, handler: &'a ExceptHandler) {
        let ExceptHandler::ExceptHandler(clause) = handler;
        clause.name.iter().for_each(|name| self.bind(name.as_str()));
        visitor::walk_except_handler(self, handler);
    }

    fn visit_pattern(&mut self, pattern: &'a Pattern) {
        if let Pattern::MatchAs(ast::PatternMatchAs { name: Some(name), .. })
        | Pattern::MatchStar(ast::PatternMatchStar { name: Some(name), .. })
        | Pattern::MatchMapping(ast::PatternMatchMapping { rest: Some(name), .. }) = pattern
        {
            self.bind(name.as_str());
        }
        visitor::walk_pattern(self, pattern);
    }
}
