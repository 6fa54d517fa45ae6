//! From the tree to flow functions, with CPython's order of evaluation and CPython's positions.

mod builder;
mod calls;
mod comprehensions;
mod conditions;
mod control;
mod definitions;
mod expressions;
mod literals;
mod names;
mod once;
mod patterns;
mod statements;

use std::cell::RefCell;
use std::sync::Arc;

use frazil_tree::{Directives, ParseError, ScopeId, ScopeKind, Scopes, Tree};
use ruff_python_ast::Stmt;
use ruff_python_ast::statement_visitor::{StatementVisitor, walk_stmt};
use ruff_text_size::{Ranged, TextRange, TextSize};
use rustc_hash::FxHashMap;

use crate::{Const, Function, FunctionKind, Meaning, Name, Op, Params, Reg, Span};
use builder::Builder;
use control::Enclosure;

/// The CPython whose behaviour to follow where versions differ: in positions, mostly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Host {
    /// 11 for CPython 3.11.
    pub minor_version: u8,
    /// `python -O`.
    pub optimized: bool,
}

impl Default for Host {
    fn default() -> Host {
        Host { minor_version: 11, optimized: false }
    }
}

pub struct Module {
    /// Every function at any depth, then the module's own loops.
    pub functions: Vec<Arc<Function>>,
}

/// Lowers for the default host.
pub fn lower_module(source: &str) -> Result<Module, ParseError> {
    lower_module_for(source, Host::default())
}

pub fn lower_module_for(source: &str, host: Host) -> Result<Module, ParseError> {
    let tree = Tree::parse(source)?;
    let unit = Unit {
        scopes: Scopes::new(&tree),
        directives: Directives::of(&tree),
        postpones_annotations: tree.postpones_annotations(),
        names_weakref: source.contains("weakref"),
        tree: &tree,
        host,
        lowered: RefCell::default(),
    };
    let function_scopes = unit.scopes.ids().filter(|&id| unit.scopes[id].is_function());
    let mut functions: Vec<_> = function_scopes.map(|id| unit.function(id)).collect();
    let mut loops = OutermostLoops(vec![]);
    loops.visit_body(&tree.module.body);
    functions.extend(loops.0.into_iter().map(|stmt| unit.module_loop(stmt)));
    Ok(Module { functions })
}

struct OutermostLoops<'a>(Vec<&'a Stmt>);

impl<'a> StatementVisitor<'a> for OutermostLoops<'a> {
    fn visit_stmt(&mut self, stmt: &'a Stmt) {
        let orelse = match stmt {
            Stmt::For(for_loop) => &for_loop.orelse,
            Stmt::While(while_loop) => &while_loop.orelse,
            Stmt::FunctionDef(_) | Stmt::ClassDef(_) => return,
            _ if once::site_of(stmt).is_some() => return self.0.push(stmt),
            _ => return walk_stmt(self, stmt),
        };
        self.0.push(stmt);
        self.visit_body(orelse);
    }
}

/// The module being lowered.
struct Unit<'a> {
    tree: &'a Tree,
    scopes: Scopes<'a>,
    directives: Directives,
    host: Host,
    postpones_annotations: bool,
    names_weakref: bool,
    lowered: RefCell<FxHashMap<ScopeId, Arc<Function>>>,
}

impl<'a> Unit<'a> {
    fn span(&self, range: TextRange) -> Span {
        let (start, end) = (self.tree.lines.position(range.start()), self.tree.lines.position(range.end()));
        Span { line: start.line, column: start.column, end_line: end.line, end_column: end.column }
    }

    /// A definition's span starts after its decorators.
    fn definition_span(&self, id: ScopeId) -> Span {
        let scope = &self.scopes[id];
        let ScopeKind::Def(def) = scope.kind else { return self.span(scope.range) };
        let before_name = self.tree.slice(TextRange::new(def.start(), def.name.start()));
        let keyword = before_name.rfind(if def.is_async { "async" } else { "def" }).unwrap_or(0);
        self.span(scope.range.add_start(TextSize::new(keyword as u32)))
    }

    fn function(&'a self, id: ScopeId) -> Arc<Function> {
        if let Some(function) = self.lowered.borrow().get(&id) {
            return function.clone();
        }
        let scope = &self.scopes[id];
        let span = self.definition_span(id);
        let mut lowering = Lowering::new(self, id, span);
        let (params, free) = lowering.prologue();
        let mut first_line = span.line;
        match scope.kind {
            ScopeKind::Def(def) => {
                if let Some(decorator) = def.decorator_list.first() {
                    first_line = self.span(decorator.expression.range()).line;
                }
                lowering.statements(&def.body);
            }
            ScopeKind::Lambda(lambda) => {
                lowering.code.start_statement();
                let value = lowering.expression(&lambda.body);
                lowering.return_value(value);
            }
            ScopeKind::Generator(generator) => lowering.generator_body(generator),
            ScopeKind::Module | ScopeKind::Class | ScopeKind::Comprehension => unreachable!("not a function"),
        }
        let yields = scope.has_yield || matches!(scope.kind, ScopeKind::Generator(_));
        let kind = if yields { FunctionKind::Generator } else { FunctionKind::Plain };
        let function = lowering.finish(Heading { kind, span, first_line, params, free });
        self.lowered.borrow_mut().insert(id, function.clone());
        function
    }

    fn module_loop(&'a self, stmt: &'a Stmt) -> Arc<Function> {
        let span = self.span(stmt.range());
        let mut lowering = Lowering::new(self, ScopeId::MODULE, span);
        // The `else` clause is left to the module's own code.
        match (stmt, once::site_of(stmt)) {
            (_, Some(site)) => lowering.run_once(stmt, site),
            (Stmt::For(for_loop), _) => lowering.for_loop(for_loop, &[]),
            (Stmt::While(while_loop), _) => lowering.while_loop(while_loop, &[]),
            _ => unreachable!("it is a loop or a site"),
        }
        let kind = FunctionKind::ModuleLoop;
        lowering.finish(Heading { kind, span, first_line: 1, params: Params::default(), free: vec![] })
    }
}

/// The parts of a function that do not come from its body.
struct Heading {
    kind: FunctionKind,
    span: Span,
    first_line: u32,
    params: Params,
    free: Vec<Reg>,
}

/// One function being lowered.
struct Lowering<'a> {
    unit: &'a Unit<'a>,
    function_scope: ScopeId,
    /// The function's scope, or that of a comprehension in it.
    scope: ScopeId,
    code: Builder,
    variables: FxHashMap<(ScopeId, Name), Reg>,
    enclosures: Vec<Enclosure>,
    children: Vec<Arc<Function>>,
}

impl<'a> Lowering<'a> {
    fn new(unit: &'a Unit<'a>, scope: ScopeId, span: Span) -> Self {
        Lowering {
            unit,
            function_scope: scope,
            scope,
            code: Builder::new(span),
            variables: FxHashMap::default(),
            enclosures: vec![],
            children: vec![],
        }
    }

    fn finish(mut self, heading: Heading) -> Arc<Function> {
        if self.code.is_reachable() {
            let none = self.constant(Const::None);
            self.return_value(none);
        }
        let name = self.unit.scopes[self.function_scope].name.into();
        let qualname = self.unit.scopes.qualname(self.function_scope, self.is_3_11()).into();
        Arc::new(self.code.finish(name, qualname, heading, self.children, self.unit.names_weakref))
    }

    /// CPython 3.11 gives an instruction whichever position its compiler set last. Later versions
    /// choose one for each instruction.
    fn is_3_11(&self) -> bool {
        self.unit.host.minor_version <= 11
    }

    fn span(&self, node: &impl Ranged) -> Span {
        self.unit.span(node.range())
    }

    fn move_to(&mut self, node: &impl Ranged) {
        self.code.here = self.span(node);
    }

    fn move_to_after_3_11(&mut self, node: &impl Ranged) {
        if !self.is_3_11() {
            self.move_to(node);
        }
    }

    /// Lowers something at its own position, and then goes back to the current one.
    fn at<T>(&mut self, span: Span, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.code.here, span);
        let result = lower(self);
        self.code.here = outer;
        result
    }

    fn constant(&mut self, value: Const) -> Reg {
        self.code.value(Op::Const(value))
    }

    fn python(&mut self, meaning: Meaning, expression: &str, operands: &[Reg]) -> Reg {
        self.code.value(Op::Python { meaning, expression: expression.into(), operands: operands.to_vec() })
    }

    fn unsupported(&mut self, what: &str) -> Reg {
        self.code.value(Op::Unsupported(what.into()))
    }
}
