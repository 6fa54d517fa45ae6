//! Subroutines, functions and the main program, as Python functions.

use rustc_hash::FxHashSet;

use super::{Frame, Lowering};
use crate::Audience;
use crate::fortran::liveness;
use crate::fortran::program::Routine;
use crate::fortran::tree::{self, Attribute, Expr, Op, SymbolId, Type, UnitId, UnitKind};
use crate::python::{self, Py, Stmt, Sum};

impl Lowering<'_> {
    /// `is_introduced` says that the unit's own comments have been written with its variables.
    pub(super) fn unit(&mut self, unit: UnitId, is_introduced: bool, block: &mut Vec<Stmt>) {
        let routine = &self.program.routines[unit];
        if !is_introduced {
            block.extend(self.comments(&routine.comments_before));
        }
        let is_function = !matches!(routine.kind, UnitKind::Module | UnitKind::BlockData);
        if is_function {
            let outer = std::mem::replace(&mut self.frame, Frame { unit: Some(unit), ..Frame::default() });
            self.frame.lower_bounds.clone_from(&outer.lower_bounds);
            block.push(self.function(unit));
            self.frame = outer;
        } else if !is_introduced {
            block.extend(self.comments(&routine.comments_within));
        }
        for &inner in routine.contained.iter().filter(|&&inner| !self.program.is_nested(inner)) {
            self.unit(inner, false, block);
        }
        for stmt in routine.body.iter().filter(|_| !is_function) {
            if let tree::Stmt::Comments(comments) = stmt {
                block.extend(self.comments(comments));
            }
        }
    }

    fn function(&mut self, unit: UnitId) -> Stmt {
        let program = self.program;
        let routine = &program.routines[unit];
        let dummies = routine.dummies.iter().enumerate();
        let passings: Vec<_> =
            dummies.map(|(at, &id)| (id, self.conventions.passing(routine.symbol, at))).collect();
        let returned = passings.iter().filter(|(_, passing)| passing.is_returned).map(|(id, _)| *id);
        self.frame.results = routine.result.into_iter().chain(returned).collect();
        self.frame.liveness = liveness::find(program, self.conventions, unit, &self.frame.results);
        let parameters: Vec<_> =
            passings.iter().filter(|(_, passing)| !passing.is_dropped).map(|(id, _)| *id).collect();
        self.name_locals(unit);

        let mut body = self.comments(&routine.comments_within);
        let whole = self.arrays_used_whole(unit);
        let locals =
            routine.locals.iter().filter(|&&id| !program.is_global(id) && !program.symbols[id].is_inner);
        let mut locals: Vec<_> = locals.copied().collect();
        // No declaration depends on a number that has no value yet, so those can stand together, last.
        locals.sort_by_key(|&id| {
            let symbol = &program.symbols[id];
            symbol.is_scalar() && symbol.ty != Type::Character && !symbol.is_initialized()
        });
        for id in locals {
            self.keep_lower_bounds(id, &mut body);
            match parameters.contains(&id) {
                true => self.receive(id, whole.contains(&id), &mut body),
                false => self.declare(id, &mut body),
            }
        }
        for &inner in routine.contained.iter().filter(|&&inner| program.is_nested(inner)) {
            self.unit(inner, false, &mut body);
        }
        let statements = self.block(&routine.body);
        match python::structure(statements, &mut self.frame.names) {
            Ok(statements) => body.extend(statements),
            Err(label) => self.refuse_jump(routine, &label),
        }
        body.splice(0..0, self.scope_statements());
        if let [Stmt::Assign(target, value), Stmt::Leave(last)] = &body[..]
            && last.strip_prefix("return ").is_some_and(|result| target.strip_suffix(" =") == Some(result))
        {
            body = vec![Stmt::Leave(format!("return {value}"))];
        }
        Stmt::Suite(self.heading(routine, &parameters), body)
    }

    fn heading(&self, routine: &Routine, parameters: &[SymbolId]) -> String {
        let required = parameters.iter().rposition(|&id| !self.program.symbols[id].has(Attribute::Optional));
        let parameters = parameters.iter().enumerate().map(|(at, &id)| {
            let default = if required.is_none_or(|last| at > last) { " = None" } else { "" };
            format!("{}: {}{default}", self.names[id], self.hint(id))
        });
        let result = results_hint(self.frame.results.iter().map(|&id| self.hint(id)).collect());
        format!(
            "def {}({}) -> {result}",
            self.names[routine.symbol],
            parameters.collect::<Vec<_>>().join(", ")
        )
    }

    /// Names the locals so that they hide nothing that the routine uses from outside.
    fn name_locals(&mut self, unit: UnitId) {
        let program = self.program;
        let routine = &program.routines[unit];
        let mut used = Vec::new();
        self.walk_routine(unit, &mut |expr| {
            used.extend(if let Op::Var(id) | Op::Call(id) = expr.op { Some(id) } else { None });
        });
        used.iter().for_each(|&id| self.frame.names.reserve(&self.names[id]));
        let nested = routine.contained.iter().map(|&inner| program.routines[inner].symbol);
        for id in routine.dummies.iter().chain(&routine.locals).copied().chain(nested) {
            let name = &program.symbols[id].name;
            if self.names[id].is_empty() {
                let is_unnamed_result =
                    Some(id) == routine.result && *name == program.symbols[routine.symbol].name;
                self.names[id] = self.frame.names.fresh(if is_unnamed_result { "result" } else { name });
            }
        }
    }

    /// Visits the expressions of a routine's declarations and body, and of the routines in it.
    fn walk_routine(&self, unit: UnitId, visit: &mut impl FnMut(&Expr)) {
        let routine = &self.program.routines[unit];
        for symbol in routine.locals.iter().map(|&id| &self.program.symbols[id]) {
            let bounds = symbol.dimensions.iter().flat_map(|dimension| [&dimension.lower, &dimension.upper]);
            bounds.chain([&symbol.length, &symbol.value]).for_each(|expr| expr.walk(visit));
        }
        tree::Stmt::walk_exprs(&routine.body, visit);
        routine.contained.iter().for_each(|&inner| self.walk_routine(inner, visit));
    }

    /// The arrays whose last extent matters: they are not only subscripted or passed on as sequences.
    fn arrays_used_whole(&self, unit: UnitId) -> FxHashSet<SymbolId> {
        let (mut whole, mut harmless) = (FxHashSet::default(), FxHashSet::default());
        self.walk_routine(unit, &mut |expr| match expr.op {
            Op::Index
                if expr.args.last().is_some_and(|last| last.op != Op::Range || last.args[1].is_given()) =>
            {
                harmless.insert(std::ptr::from_ref(&expr.args[0]));
            }
            Op::Call(callee) => {
                let is_sequence =
                    |at: &usize| self.dummy(callee, *at).is_none_or(|dummy| dummy.is_sequence());
                harmless.extend(
                    (0..expr.args.len()).filter(is_sequence).map(|at| std::ptr::from_ref(&expr.args[at])),
                );
            }
            Op::Var(id) if expr.rank > 0 && !harmless.remove(&std::ptr::from_ref(expr)) => {
                _ = whole.insert(id)
            }
            _ => {}
        });
        whole
    }

    /// A bound is fixed on entry, whatever then becomes of the variables in it.
    pub(super) fn keep_lower_bounds(&mut self, id: SymbolId, block: &mut Vec<Stmt>) {
        let symbol = &self.program.symbols[id];
        for (axis, dimension) in symbol.dimensions.iter().enumerate() {
            if !symbol.has(Attribute::Allocatable) && !self.is_steady(&dimension.lower) {
                let lower = self.expr(&dimension.lower);
                let held = self.hold(&format!("{}_first", symbol.name), lower);
                self.frame.lower_bounds.insert((id, axis), held);
                block.append(&mut self.frame.pending);
            }
        }
    }

    /// Makes an argument what its declaration says.
    fn receive(&mut self, id: SymbolId, is_used_whole: bool, block: &mut Vec<Stmt>) {
        let (symbol, name) = (&self.program.symbols[id], self.name(id));
        let mut value = name.clone();
        let mut steps = Vec::new();
        if symbol.is_sequence() && symbol.is_used {
            let mut extents = self.extents(id);
            let last = extents
                .pop()
                .filter(|_| is_used_whole && symbol.dimensions[extents.len()].upper.op != Op::Star);
            let leading = ":, ".repeat(extents.len());
            if self.audience != Audience::People {
                let checks = extents
                    .iter()
                    .enumerate()
                    .map(|(axis, extent)| format!("assert {name}.shape[{axis}] == {extent}"));
                steps.extend(checks.map(Stmt::Line));
            } else if !extents.is_empty() {
                value = Py::call(
                    if extents.len() == 1 { "_matrix" } else { "_shaped" },
                    [value].into_iter().chain(extents),
                );
            }
            if let Some(last) = last {
                value = value.index(format!("{leading}{}", Sum::slice(None, Some(&last.into()))));
            }
        } else if symbol.is_scalar() && symbol.length.ty.is_int() && symbol.is_used {
            value = value.index(Sum::slice(None, Some(&self.sum(&symbol.length))));
        } else if symbol.ty.is_derived() && symbol.has(Attribute::Value) {
            value = value.inside("copy.deepcopy");
        } else if symbol.ty.is_derived()
            && symbol.rank() == 0
            && symbol.has(Attribute::Out)
            && !symbol.has(Attribute::Pointer)
            && self.has_defaults(symbol.ty)
        {
            steps.push(Stmt::Line(
                Py::call("_assign", [name.clone(), self.zero(symbol.ty, &symbol.length)]).text,
            ));
        }
        if value.text != name.text {
            steps.push(Stmt::assign(&name, value));
        }
        block.append(&mut self.frame.pending);
        if symbol.has(Attribute::Optional) && !steps.is_empty() {
            steps = vec![Stmt::If(name.binary("is not", &Py::atom("None")), steps, Vec::new())];
        }
        block.append(&mut steps);
    }

    fn has_defaults(&self, ty: Type) -> bool {
        let mut fields = self.program.fields(ty).iter().map(|&field| &self.program.symbols[field]);
        fields.any(|field| field.is_initialized() || field.can_be_allocated() || self.has_defaults(field.ty))
    }

    fn scope_statements(&self) -> Vec<Stmt> {
        let statement = |(keyword, is_global)| {
            let ids = self.frame.rebound.iter().filter(|&&id| self.program.is_global(id) == is_global);
            let names: Vec<_> = ids.map(|&id| &*self.names[id]).collect();
            names
                .chunks(8)
                .map(|names| Stmt::Line(format!("{keyword} {}", names.join(", "))))
                .collect::<Vec<_>>()
        };
        [("global", true), ("nonlocal", false)].into_iter().flat_map(statement).collect()
    }

    fn refuse_jump(&mut self, routine: &Routine, label: &str) {
        let (mut span, mut exists) = (self.program.symbols[routine.symbol].span, false);
        tree::Stmt::walk(&routine.body, &mut |stmt| match stmt {
            tree::Stmt::Goto(target, at) if **target == *label => span = *at,
            tree::Stmt::Label(own) => exists |= **own == *label,
            _ => {}
        });
        let number = label.trim_start_matches("goto_");
        match exists {
            true => self.refuse(
                span,
                format!("a jump to {number} enters a block"),
                "move the label out of the block",
            ),
            false => self.refuse(span, format!("there is no label {number}"), "add it"),
        };
    }

    /// A procedure that is called but not among the sources raises an error, until someone fills it in.
    pub(super) fn missing_procedures(&mut self, block: &mut Vec<Stmt>) {
        for &id in &self.program.missing {
            let symbol = &self.program.symbols[id];
            let message = format!("{} is not among the translated sources", symbol.name);
            if self.audience == Audience::Printers {
                self.errors.add(symbol.span, &message, "add its file");
            }
            let (parameters, result) = self.signature_hints(id).unwrap_or((Vec::new(), "None".to_owned()));
            let parameters: Vec<_> =
                (1..).zip(parameters).map(|(number, hint)| format!("arg{number}: {hint}")).collect();
            let raise = Stmt::Leave(format!("raise NotImplementedError({})", Py::string(&message)));
            block.push(Stmt::Suite(
                format!("def {}({}) -> {result}", self.names[id], parameters.join(", ")),
                vec![raise],
            ));
        }
    }
}

pub(super) fn results_hint(mut hints: Vec<String>) -> String {
    match hints.len() {
        0 => "None".to_owned(),
        1 => hints.remove(0),
        _ => format!("tuple[{}]", hints.join(", ")),
    }
}
