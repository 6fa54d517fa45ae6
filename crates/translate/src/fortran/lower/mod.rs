//! Writes a resolved program as Python.
//!
//! Scalars are Python's own numbers, except that single precision is NumPy's. Arrays are NumPy arrays in
//! column order, with Fortran's subscripts less their lower bounds.

mod arrays;
mod calls;
mod directives;
mod expressions;
mod formats;
mod intrinsics;
mod io;
mod loops;
mod objects;
mod routines;
mod sites;
mod statements;
mod storage;

use frazil_diagnostic::Source;
use rustc_hash::FxHashMap;

use super::effects::Conventions;
use super::liveness::Liveness;
use super::program::{Program, Role};
use super::tree::{Errors, Span, SymbolId, UnitId, UnitKind};
use crate::Audience;
use crate::in_place::Sites;
use crate::python::{Names, Py, Stmt};

/// The module's statements, the call of the main program if there is one, and the marked loops.
pub fn lower(
    given: &[Source],
    program: &Program,
    conventions: &Conventions,
    audience: Audience,
    errors: &mut Errors,
) -> (Vec<Stmt>, Option<String>, Sites) {
    let names = global_names(program);
    let (sites, frame) = (Sites::default(), Frame::default());
    let objects = objects::Objects::find(program, audience, errors);
    let mut lowering =
        Lowering { given, program, conventions, objects, audience, errors, names, sites, frame };
    // Modules come first, since their variables are set on import.
    let mut body = Vec::new();
    let mut introduced = Vec::new();
    for &id in program.order.iter().filter(|&&id| program.is_global(id)) {
        let owner = &program.routines[program.symbols[id].owner];
        if owner.kind == UnitKind::Module && !introduced.contains(&owner.symbol) {
            introduced.push(owner.symbol);
            body.push(Stmt::Blank);
            body.extend(lowering.comments(&owner.comments_before));
            body.extend(lowering.comments(&owner.comments_within));
        }
        lowering.declare(id, &mut body);
    }
    for (units, comments) in &program.files {
        for &unit in units {
            let is_introduced = introduced.contains(&program.routines[unit].symbol);
            lowering.unit(unit, is_introduced, &mut body);
        }
        body.extend(lowering.comments(comments));
    }
    lowering.missing_procedures(&mut body);
    let main = program.routines.iter().find(|routine| routine.kind == UnitKind::Program);
    (body, main.map(|main| format!("{}()", lowering.names[main.symbol])), lowering.sites)
}

struct Lowering<'a> {
    given: &'a [Source],
    program: &'a Program,
    conventions: &'a Conventions,
    objects: objects::Objects,
    audience: Audience,
    errors: &'a mut Errors,
    /// Each symbol's name in Python. A local gets its own when its routine is reached.
    names: Vec<String>,
    sites: Sites,
    frame: Frame,
}

/// The state of the function that is being written.
#[derive(Default)]
struct Frame {
    /// `None` at the top level.
    unit: Option<UnitId>,
    names: Names,
    liveness: Liveness,
    results: Vec<SymbolId>,
    /// What must run before the statement whose expressions are being written.
    pending: Vec<Stmt>,
    loops: Vec<loops::Running>,
    /// The variables of other scopes that it assigns.
    rebound: Vec<SymbolId>,
    /// The variable that every `read` holds its record in.
    reader: Option<Py>,
    /// Lower bounds as they were on entry, by array and dimension.
    lower_bounds: FxHashMap<(SymbolId, usize), Py>,
}

/// Procedures choose first, so that they keep their names.
fn global_names(program: &Program) -> Vec<String> {
    let mut taken = Names::default();
    let mut names = vec![String::new(); program.symbols.len()];
    let is_function =
        |unit: UnitId| !matches!(program.routines[unit].kind, UnitKind::Module | UnitKind::BlockData);
    let defined =
        (0..program.routines.len()).filter(|&unit| is_function(unit) && !program.routines[unit].is_interface);
    let procedures = defined.map(|unit| program.routines[unit].symbol).chain(program.missing.iter().copied());
    for id in procedures.chain(program.order.iter().copied()).filter(|&id| program.is_global(id)) {
        let symbol = &program.symbols[id];
        let owner = &program.routines[symbol.owner];
        names[id] = taken.fresh(&match (&symbol.role, owner.kind) {
            (Role::Type(..), _) => symbol.name.split('_').map(capitalized).collect(),
            (Role::Variable | Role::Constant, UnitKind::Subroutine | UnitKind::Function)
                if !symbol.is_common =>
            {
                format!("{}_{}", program.symbols[owner.symbol].name, symbol.name)
            }
            _ => symbol.name.clone(),
        });
        if let Role::Type(fields, _) = &symbol.role {
            let mut taken = Names::default();
            fields.iter().for_each(|&field| names[field] = taken.fresh(&program.symbols[field].name));
        }
    }
    names
}

fn capitalized(word: &str) -> String {
    let (first, rest) = word.split_at(word.len().min(1));
    first.to_ascii_uppercase() + rest
}

impl Lowering<'_> {
    fn name(&self, id: SymbolId) -> Py {
        Py::atom(&self.names[id])
    }

    /// Reports an error, and gives something to go on with.
    fn refuse(&mut self, span: Span, message: impl Into<String>, help: &str) -> Py {
        if self.errors.0.is_empty()
            || !self.frame.unit.is_some_and(|unit| self.program.routines[unit].is_broken)
        {
            self.errors.add(span, message, help);
        }
        Py::atom("None")
    }

    fn temporary(&mut self, stem: &str) -> Py {
        Py::atom(self.frame.names.fresh(stem))
    }

    /// Computes a value once, ahead of the current statement.
    fn hold(&mut self, stem: &str, value: Py) -> Py {
        let name = self.temporary(stem);
        self.frame.pending.push(Stmt::assign(&name, value));
        name
    }

    fn emit(&mut self, stmt: Stmt, block: &mut Vec<Stmt>) {
        block.append(&mut self.frame.pending);
        block.push(stmt);
    }
}
