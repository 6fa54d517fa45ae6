//! Finds what every name means and what type every expression has.
//!
//! A unit is declared when it is first needed, so the sources may come in any order.

mod calls;
mod data;
mod declarations;
mod expressions;
mod inquiries;
mod statements;

pub(super) use inquiries::inquiry;
use rustc_hash::FxHashMap;

use super::program::{Program, Role, Routine, Symbol};
use super::tree::{Comment, Errors, Expr, Span, SymbolId, TypeSpec, Unit, UnitId, UnitKind};

type ScopeId = usize;

pub fn resolve(files: Vec<(Vec<Unit>, Vec<Comment>)>, errors: &mut Errors) -> Program {
    let syntax_errors: Vec<_> = errors.0.iter().map(|error| error.span).collect();
    let mut resolver = Resolver {
        program: Program::default(),
        errors,
        scopes: vec![Scope::default()],
        scope: 0,
        units: Vec::new(),
        unfinished: FxHashMap::default(),
        externals: FxHashMap::default(),
        commons: FxHashMap::default(),
        equivalences: Vec::new(),
        loop_variables: Vec::new(),
        lower_bounds: FxHashMap::default(),
    };
    for (units, comments) in files {
        let starts: Vec<_> = units.iter().map(|unit| unit.span).collect();
        let ids: Vec<_> = units.into_iter().map(|unit| resolver.add_external(unit)).collect();
        for error in &syntax_errors {
            let within =
                starts.iter().rposition(|start| start.file == error.file && start.start <= error.end);
            if let Some(index) = within {
                resolver.mark_broken(ids[index]);
            }
        }
        resolver.program.files.push((ids, comments));
    }
    // Statement functions and interfaces are added on the way.
    let mut unit = 0;
    while unit < resolver.units.len() {
        resolver.declare(unit);
        resolver.resolve_body(unit);
        unit += 1;
    }
    resolver.check_equivalences();
    resolver.program
}

struct Resolver<'a> {
    program: Program,
    errors: &'a mut Errors,
    scopes: Vec<Scope>,
    /// The one in which names are now looked up.
    scope: ScopeId,
    /// What is left to resolve of each routine.
    units: Vec<Pending>,
    /// The bounds of the symbols whose declarations have not been resolved yet.
    unfinished: FxHashMap<SymbolId, (ScopeId, Vec<Expr>)>,
    /// The modules and external procedures, and the procedures that are called but not among the sources.
    externals: FxHashMap<String, SymbolId>,
    commons: FxHashMap<String, Vec<SymbolId>>,
    equivalences: Vec<(Span, Vec<SymbolId>)>,
    loop_variables: Vec<SymbolId>,
    /// The lower bound with which each dimension of an array was first seen to be allocated.
    lower_bounds: FxHashMap<(SymbolId, usize), Expr>,
}

struct Pending {
    unit: Unit,
    scope: ScopeId,
    is_declared: bool,
    is_in_body: bool,
}

#[derive(Default)]
struct Scope {
    unit: UnitId,
    parent: Option<ScopeId>,
    names: FxHashMap<String, SymbolId>,
    /// Later rules win. `implicit none` has no type.
    implicit: Vec<(Option<TypeSpec>, (u8, u8))>,
    is_private: bool,
    /// Names that are declared `public` (true) or `private`.
    access: FxHashMap<String, bool>,
    /// It uses a module that is missing, so an unknown name is no further error.
    is_incomplete: bool,
}

impl Resolver<'_> {
    fn add_external(&mut self, unit: Unit) -> UnitId {
        let (name, span, kind) = (unit.name.clone(), unit.span, unit.kind);
        let id = self.add_unit(unit, None);
        let key = if kind == UnitKind::Program { "the main program".to_owned() } else { name };
        if kind != UnitKind::BlockData
            && self.externals.insert(key.clone(), self.program.routines[id].symbol).is_some()
        {
            let what = if kind == UnitKind::Program { key } else { format!("`{key}`") };
            self.errors.add(span, format!("{what} is defined twice"), "leave one of them out");
        }
        id
    }

    /// Registers a unit and those that it contains.
    fn add_unit(&mut self, mut unit: Unit, parent: Option<ScopeId>) -> UnitId {
        let (id, scope) = (self.units.len(), self.scopes.len());
        let host = parent.map(|parent| self.scopes[parent].unit);
        self.scopes.push(Scope { unit: id, parent, ..Scope::default() });
        let (name, role) = (unit.name.clone(), Role::Procedure(Some(id)));
        self.program.symbols.push(Symbol {
            name,
            span: unit.span,
            owner: host.unwrap_or(id),
            role,
            ..Symbol::default()
        });
        self.program.routines.push(Routine {
            kind: unit.kind,
            symbol: self.program.symbols.len() - 1,
            host,
            is_elemental: unit.is_elemental,
            is_pure: unit.is_pure || unit.is_elemental,
            comments_before: std::mem::take(&mut unit.comments_before),
            comments_within: std::mem::take(&mut unit.comments_within),
            ..Routine::default()
        });
        let contained = std::mem::take(&mut unit.contained);
        self.units.push(Pending { unit, scope, is_declared: false, is_in_body: false });
        contained.into_iter().for_each(|unit| _ = self.add_contained(unit, scope));
        id
    }

    fn add_contained(&mut self, unit: Unit, scope: ScopeId) -> UnitId {
        let name = unit.name.clone();
        let id = self.add_unit(unit, Some(scope));
        self.scopes[scope].names.insert(name, self.program.routines[id].symbol);
        self.program.routines[self.scopes[scope].unit].contained.push(id);
        id
    }

    fn mark_broken(&mut self, unit: UnitId) {
        self.program.routines[unit].is_broken = true;
        self.scopes[self.units[unit].scope].is_incomplete = true;
        self.program.routines[unit].contained.clone().into_iter().for_each(|inner| self.mark_broken(inner));
    }

    fn unit(&self) -> UnitId {
        self.scopes[self.scope].unit
    }

    fn in_scope<T>(&mut self, scope: ScopeId, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scope, scope);
        (work(self), self.scope = outer).0
    }

    /// A scope within the current one, for a `block` or an `associate`.
    fn inner_scope(&mut self) -> ScopeId {
        self.scopes.push(Scope { unit: self.unit(), parent: Some(self.scope), ..Scope::default() });
        self.scopes.len() - 1
    }

    fn enclosing_scopes(&self) -> impl Iterator<Item = &Scope> {
        std::iter::successors(Some(&self.scopes[self.scope]), |scope| Some(&self.scopes[scope.parent?]))
    }

    fn lookup(&self, name: &str) -> Option<SymbolId> {
        self.enclosing_scopes().find_map(|scope| scope.names.get(name)).copied()
    }

    /// The symbol of that name in the current scope, which is made if there is none.
    fn local(&mut self, name: &str, span: Span) -> SymbolId {
        if let Some(&id) = self.scopes[self.scope].names.get(name) {
            return id;
        }
        let id = self.program.symbols.len();
        // A made-up name is a word and a number.
        let shown = name.split(' ').next().unwrap_or(name).to_owned();
        self.program.symbols.push(Symbol { name: shown, span, owner: self.unit(), ..Symbol::default() });
        self.scopes[self.scope].names.insert(name.to_owned(), id);
        self.unfinished.insert(id, (self.scope, Vec::new()));
        id
    }

    fn symbol(&mut self, id: SymbolId) -> &mut Symbol {
        &mut self.program.symbols[id]
    }

    /// Storage that is shared under one name alone needs no translation.
    fn check_equivalences(&mut self) {
        for (span, members) in std::mem::take(&mut self.equivalences) {
            let matters = |id: &&SymbolId| self.program.symbols[**id].is_used || self.program.is_global(**id);
            if members.iter().filter(matters).count() > 1 {
                self.errors.add(
                    span,
                    "`equivalence` is not translated",
                    "use one of the variables throughout",
                );
            }
        }
    }
}
