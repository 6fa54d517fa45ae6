//! Tells which loops could take a directive in the Fortran itself, and what their variables are called there.

use rustc_hash::FxHashMap;

use super::Lowering;
use crate::fortran::in_place::starts_line;
use crate::fortran::tree::{Expr, Stmt, SymbolId};
use crate::in_place::Site;

impl Lowering<'_> {
    pub(super) fn site(&self, variable: &Expr, body: &[Stmt]) -> Option<Site> {
        let (file, offset) = (variable.span.file as usize, variable.span.start as usize);
        // An included file is not printed.
        let source = self.given.get(file)?;
        // OpenMP is forbidden in `do concurrent`, whose variables are inner ones, and in pure procedures.
        let is_concurrent =
            self.frame.loops.iter().any(|outer| self.program.symbols[outer.variable].is_inner);
        if is_concurrent || self.program.routines[self.frame.unit?].is_pure || !starts_line(source, offset) {
            return None;
        }
        let mut own: Vec<SymbolId> = Vec::new();
        Stmt::walk(body, &mut |stmt| match stmt {
            Stmt::Declare(symbols) => own.extend(symbols),
            Stmt::Let(target, _) => own.extend(target.variable()),
            _ => {}
        });
        let mut variables = FxHashMap::default();
        Stmt::walk_exprs(body, &mut |expr| {
            let Some(id) = expr.variable().filter(|id| !own.contains(id)) else { return };
            // `associate` and `use` can give a variable another name.
            let (name, span) = (&self.program.symbols[id].name, expr.span);
            let written = source.text.get(span.start as usize..span.end as usize);
            let written = written.filter(|it| {
                span.file as usize == file && span.start as usize > offset && it.eq_ignore_ascii_case(name)
            });
            let known = variables.entry(self.names[id].clone()).or_insert(written.map(str::to_owned));
            known.take_if(|_| written.is_none());
        });
        Some(Site { file, offset, variables })
    }
}
