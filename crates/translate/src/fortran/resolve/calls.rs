//! Tells subscripts from calls, and matches a call's arguments with the procedure's.

use super::Resolver;
use crate::fortran::intrinsics::{self, Gives, Intrinsic, Shape};
use crate::fortran::program::{Role, Symbol};
use crate::fortran::tree::{Attribute, Expr, Op, Result, Span, SymbolId, Type, UnitId, UnitKind, fail};

impl Resolver<'_> {
    /// Resolves `base(arguments)`. `is_statement` says that it follows `call`.
    pub(super) fn apply(&mut self, expr: Expr, is_statement: bool) -> Result<Expr> {
        let span = expr.span;
        let mut arguments = if expr.op == Op::Apply { expr.args } else { vec![expr] };
        let mut base = arguments.remove(0);
        let mut arguments = self.exprs(arguments)?;
        match &base.op {
            Op::Name(name) => {
                let is_substring = arguments.iter().any(|argument| argument.op == Op::Range);
                let is_data = |symbol: &Symbol| {
                    symbol.role == Role::Alias
                        || !symbol.is_procedure() && (symbol.rank() > 0 || is_substring)
                };
                let found = self.lookup(name).inspect(|&id| self.finish(id));
                if !found.map_or(is_substring, |id| is_data(&self.program.symbols[id])) {
                    return self.named_call(name, found, arguments, span, is_statement);
                }
            }
            Op::Member(name) => {
                let object = self.expr(base.args.remove(0))?;
                if let Some(procedure) = self.binding(object.ty, name) {
                    arguments.insert(0, object);
                    return self.call(procedure, arguments, span, is_statement);
                }
                base = self.field(object, name, base.span)?;
            }
            _ => {}
        }
        let base = self.expr(base)?;
        self.subscripted(base, arguments, span)
    }

    fn binding(&self, ty: Type, name: &str) -> Option<SymbolId> {
        let Type::Derived(id) = ty else { return None };
        let Role::Type(_, bindings) = &self.program.symbols[id].role else { return None };
        bindings.iter().find(|(bound, _)| bound == name).map(|(_, procedure)| *procedure)
    }

    fn named_call(
        &mut self,
        name: &str,
        found: Option<SymbolId>,
        arguments: Vec<Expr>,
        span: Span,
        is_statement: bool,
    ) -> Result<Expr> {
        let routine = &self.program.routines[self.unit()];
        // Inside a function, its name is its result, unless it is called.
        let found = found.map(|id| if Some(id) == routine.result { routine.symbol } else { id });
        if let Some(specific) = found.and_then(|id| self.specific(id, &arguments)) {
            return self.call(specific, arguments, span, is_statement);
        }
        let symbol = found.map(|id| &self.program.symbols[id]);
        if let (Some(id), Some(Role::Type(..))) = (found, symbol.map(|symbol| &symbol.role)) {
            return self.structure(id, arguments, span);
        }
        if symbol.is_none_or(|symbol| !symbol.is_procedure() && !symbol.is_dummy) {
            let is_certain =
                symbol.is_some_and(|symbol| matches!(symbol.role, Role::Intrinsic | Role::Generic));
            if let Some(row) =
                intrinsics::find(name).filter(|row| (row.gives == Gives::Nothing) == is_statement)
            {
                return self.intrinsic(row, arguments, span);
            }
            if let Some(result) = self.conversion_or_inquiry(name, &arguments, span).filter(|_| !is_statement)
            {
                return result;
            }
            if is_certain || intrinsics::is_refused(name) && !self.externals.contains_key(name) {
                return fail(
                    span,
                    format!("this call of `{name}` is not translated"),
                    "write it as a procedure of your own",
                );
            }
        }
        let id = match found {
            Some(id) => id,
            None if self.enclosing_scopes().any(|scope| scope.is_incomplete) => {
                return self.unknown_name(name, span);
            }
            None => self.local(name, span),
        };
        if !self.symbol(id).is_procedure() {
            self.symbol(id).role = Role::Procedure(None);
        }
        self.finish(id);
        self.call(id, arguments, span, is_statement)
    }

    /// The one symbol that stands for a procedure in all units.
    pub(super) fn procedure(&mut self, id: SymbolId) -> SymbolId {
        let unit = self.unit();
        let symbol = &self.program.symbols[id];
        let is_defined =
            matches!(symbol.role, Role::Procedure(Some(it)) if !self.program.routines[it].is_interface);
        if symbol.is_dummy || is_defined {
            self.symbol(id).is_captured |= symbol.owner != unit;
            return id;
        }
        *self.externals.entry(symbol.name.clone()).or_insert_with(|| {
            let missing = Symbol { role: Role::Procedure(None), ..self.program.symbols[id].clone() };
            self.program.missing.push(self.program.symbols.len());
            self.program.symbols.push(missing);
            self.program.symbols.len() - 1
        })
    }

    /// The definition or the interface of a procedure.
    fn routine_of(&mut self, id: SymbolId) -> Option<UnitId> {
        let Role::Procedure(Some(unit)) = self.symbol(id).role else { return None };
        self.declare(unit);
        Some(unit)
    }

    pub(super) fn call(
        &mut self,
        id: SymbolId,
        arguments: Vec<Expr>,
        span: Span,
        is_statement: bool,
    ) -> Result<Expr> {
        let callee = self.procedure(id);
        let (name, declared) = (self.symbol(id).name.clone(), self.symbol(id).ty);
        let Some(unit) = self.routine_of(callee).or_else(|| self.routine_of(id)) else {
            if !is_statement && declared == Type::Unknown {
                return self.unknown_name(&name, span);
            }
            if let Some(keyword) = arguments.iter().find(|argument| matches!(argument.op, Op::Keyword(_))) {
                return fail(
                    keyword.span,
                    format!("the keywords of `{name}` are not known"),
                    "add its source",
                );
            }
            return Ok(Expr::new(Op::Call(callee), arguments, span)
                .typed(if is_statement { Type::Unknown } else { declared }, 0));
        };
        let (routine, symbols) = (&self.program.routines[unit], &self.program.symbols);
        let wanted = if is_statement { UnitKind::Subroutine } else { UnitKind::Function };
        if routine.kind != wanted {
            let kind = if is_statement { "subroutine" } else { "function" };
            return fail(span, format!("`{name}` is not a {kind}"), "check its definition");
        }
        let arguments = arranged(&name, &self.keywords(unit), arguments, span)?;
        let (ty, mut rank) =
            routine.result.map_or((Type::Unknown, 0), |it| (symbols[it].ty, symbols[it].rank()));
        if !is_statement
            && symbols[id].role == Role::Procedure(None)
            && ![ty, Type::Unknown].contains(&declared)
        {
            let [ty, declared] = [ty, declared].map(|ty| self.program.describe(ty));
            return fail(
                span,
                format!("`{name}` returns {ty}, but is {declared} here"),
                "correct its declaration",
            );
        }
        if routine.is_elemental {
            rank = arguments.iter().map(|argument| argument.rank).max().unwrap_or(0);
        }
        Ok(Expr::new(Op::Call(callee), arguments, span).typed(ty, rank))
    }

    /// The name of each dummy argument, and whether it is optional.
    fn keywords(&self, unit: UnitId) -> Vec<(&str, bool)> {
        let dummies = self.program.routines[unit].dummies.iter().map(|&id| &self.program.symbols[id]);
        dummies.map(|dummy| (&*dummy.name, dummy.has(Attribute::Optional))).collect()
    }

    /// The procedure of a generic name that takes these arguments.
    pub(super) fn specific(&mut self, generic: SymbolId, arguments: &[Expr]) -> Option<SymbolId> {
        self.symbol(generic).specifics.clone().into_iter().find(|&id| {
            let Some(unit) = self.routine_of(id) else { return false };
            let routine = &self.program.routines[unit];
            let fits = |(argument, &dummy): (&Expr, &SymbolId)| {
                let dummy = &self.program.symbols[dummy];
                let has_rank = argument.rank == dummy.rank() || routine.is_elemental;
                !argument.is_given() || dummy.is_procedure() || argument.ty == dummy.ty && has_rank
            };
            let arranged = arranged("", &self.keywords(unit), arguments.to_vec(), Span::default());
            arranged.is_ok_and(|arguments| arguments.iter().zip(&routine.dummies).all(fits))
        })
    }

    fn structure(&mut self, id: SymbolId, arguments: Vec<Expr>, span: Span) -> Result<Expr> {
        let fields = self.program.fields(Type::Derived(id)).to_vec();
        let keywords: Vec<_> =
            fields.iter().map(|&field| (&*self.program.symbols[field].name, true)).collect();
        let arguments = arranged(&self.program.symbols[id].name, &keywords, arguments, span)?;
        let values = fields.into_iter().zip(arguments);
        let values = values.map(
            |(field, value)| if value.is_given() { self.initial_value(field, value) } else { Ok(value) },
        );
        Ok(Expr::new(Op::Structure, values.collect::<Result<_>>()?, span).typed(Type::Derived(id), 0))
    }

    fn intrinsic(&mut self, row: &'static Intrinsic, mut arguments: Vec<Expr>, span: Span) -> Result<Expr> {
        let (required, optional) = row.keywords.split_once('?').unwrap_or((row.keywords, ""));
        let required = required.split_whitespace().map(|keyword| (keyword, false));
        let keywords: Vec<_> =
            required.chain(optional.split_whitespace().map(|keyword| (keyword, true))).collect();
        let position = |name| keywords.iter().position(|(keyword, _)| *keyword == name);
        // In `sum(a, a > 0)` the second argument is the mask.
        if let (Some(1), Some(2), Some(second)) = (position("dim"), position("mask"), arguments.get_mut(1))
            && second.ty == Type::Logical
            && !matches!(second.op, Op::Keyword(_))
        {
            *second = std::mem::take(second).wrapped(Op::Keyword("mask".to_owned()));
        }
        if row.keywords != "..." || arguments.is_empty() {
            arguments = arranged(row.name, &keywords, arguments, span)?;
        }
        let (first, first_rank) =
            arguments.first().map_or((Type::Unknown, 0), |first| (first.ty, first.rank));
        let kind = position("kind").map(|index| std::mem::take(&mut arguments[index])).unwrap_or_default();
        let ty = match (row.gives, first) {
            (Gives::Common, _) => {
                arguments.iter().fold(first, |common, argument| common.promoted(argument.ty))
            }
            (Gives::Part, Type::Complex(kind)) => Type::Real(kind),
            (Gives::First | Gives::Part, _) => first,
            (Gives::Integer, _) => self.with_kind(Type::INT, kind)?,
            (Gives::Double, _) => Type::DOUBLE,
            (Gives::Logical, _) => Type::Logical,
            (Gives::Character, _) => Type::Character,
            (Gives::Nothing, _) => Type::Unknown,
        };
        if row.gives == Gives::Common {
            arguments = arguments.into_iter().map(|argument| argument.converted(ty)).collect();
        }
        let has_dim = position("dim").is_some_and(|index| arguments[index].is_given());
        let rank = match (row.shape, row.name) {
            (Shape::Elemental, _) => arguments.iter().map(|argument| argument.rank).max().unwrap_or(0),
            (Shape::Reduction | Shape::Location, _) if has_dim => first_rank.saturating_sub(1),
            (Shape::PerDimension | Shape::Location, _) => usize::from(!has_dim),
            (Shape::Scalar | Shape::Reduction, _) => 0,
            (Shape::Rank(rank), _) => rank,
            (Shape::Special, "matmul") => (first_rank + arguments[1].rank).saturating_sub(2),
            (Shape::Special, "spread") => first_rank + 1,
            (Shape::Special, "reshape") => self.element_count(&arguments[1])?,
            (Shape::Special, _) => first_rank,
        };
        if row.gives == Gives::Nothing {
            arguments
                .iter()
                .skip(usize::from(row.name == "get_command_argument"))
                .for_each(|target| _ = self.program.mark_written(target, row.name == "move_alloc"));
        }
        Ok(Expr::new(Op::Intrinsic(row.name), arguments, span).typed(ty, rank))
    }

    fn element_count(&self, shape: &Expr) -> Result<usize> {
        let count = match shape.op {
            Op::Array if shape.args.iter().all(|extent| extent.rank == 0) => Some(shape.args.len()),
            Op::Intrinsic("shape") => Some(shape.args[0].rank),
            _ => shape.whole().and_then(|array| self.program.size(array)?.try_into().ok()),
        };
        count
            .map_or_else(|| fail(shape.span, "the length of this shape is not known", "list its extents"), Ok)
    }
}

/// The arguments in the order of `keywords`, which are names and whether they are optional.
pub(super) fn arranged(
    name: &str,
    keywords: &[(&str, bool)],
    arguments: Vec<Expr>,
    span: Span,
) -> Result<Vec<Expr>> {
    let mut slots = vec![Expr::default(); keywords.len()];
    for (index, mut argument) in arguments.into_iter().enumerate() {
        let at = argument.span;
        let (slot, value) = match &argument.op {
            Op::Keyword(given) => {
                (keywords.iter().position(|(keyword, _)| keyword == given), argument.args.remove(0))
            }
            _ => (Some(index), argument),
        };
        match slot.and_then(|slot| slots.get_mut(slot)) {
            Some(slot) if !matches!(value.op, Op::Range | Op::Star) => *slot = value,
            _ => {
                return fail(
                    at,
                    format!("this argument of `{name}` is not translated"),
                    "check it against the procedure's arguments",
                );
            }
        }
    }
    match slots.iter().zip(keywords).find(|(slot, (_, is_optional))| !slot.is_given() && !is_optional) {
        Some((_, (keyword, _))) => fail(span, format!("`{name}` needs its argument `{keyword}`"), "pass it"),
        None => Ok(slots),
    }
}
