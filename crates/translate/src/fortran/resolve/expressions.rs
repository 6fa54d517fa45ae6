//! Resolves the names in expressions, and makes every conversion explicit.

use super::Resolver;
use crate::fortran::program::Role;
use crate::fortran::tree::{Expr, Op, Result, Span, SymbolId, Type, fail};

impl Resolver<'_> {
    /// Resolving an expression twice changes nothing.
    pub(super) fn expr(&mut self, mut expr: Expr) -> Result<Expr> {
        let span = expr.span;
        match &expr.op {
            _ if expr.ty != Type::Unknown && expr.args.is_empty() => return Ok(expr),
            Op::Name(name) => return self.name(name, span),
            Op::Number(text) => return self.number(text, expr.args.remove(0), span),
            Op::Apply => return self.apply(expr, false),
            Op::Var(_) | Op::Field(_) | Op::Index | Op::Call(_) | Op::Intrinsic(_) | Op::Convert => {
                return Ok(expr);
            }
            _ => expr.args = self.exprs(expr.args)?,
        }
        let (ty, rank) = expr.args.first().map_or((Type::Unknown, 0), |first| (first.ty, first.rank));
        match &expr.op {
            Op::Bool(_) => Ok(expr.typed(Type::Logical, 0)),
            Op::Text(_) => Ok(expr.typed(Type::Character, 0)),
            Op::Member(name) => self.field(expr.args.remove(0), name, span),
            Op::Negate | Op::Arithmetic(_) | Op::Compare(_) | Op::Logic(_) | Op::Not | Op::Concatenate => {
                self.operation(expr)
            }
            Op::Complex => {
                let is_double = expr.args.iter().any(|part| part.ty == Type::DOUBLE);
                Ok(complex(expr.args, if is_double { 8 } else { 4 }, span))
            }
            Op::Array => Ok(expr.typed(ty, 1)),
            Op::ImpliedDo => {
                let ty = expr.args[4].ty;
                Ok(expr.typed(ty, 1))
            }
            Op::Typed(spec) => {
                let (ty, mut array) = (self.type_of(spec)?, expr.args.remove(0));
                let length = self.expr(spec.length.clone())?;
                let fit = |item| if length.is_given() { self.fitted(item, length.clone()) } else { item };
                array.args = array
                    .args
                    .into_iter()
                    .map(fit)
                    .map(|item| if item.rank == 0 { item.converted(ty) } else { item })
                    .collect();
                Ok(array.typed(ty, 1))
            }
            Op::Parentheses | Op::Keyword(_) | Op::Target => Ok(expr.typed(ty, rank)),
            _ => Ok(expr),
        }
    }

    pub(super) fn exprs(&mut self, exprs: Vec<Expr>) -> Result<Vec<Expr>> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect()
    }

    fn name(&mut self, name: &str, span: Span) -> Result<Expr> {
        let id = match self.lookup(name) {
            Some(id) => id,
            None if self.enclosing_scopes().any(|scope| scope.is_incomplete)
                || self.implicit_type(name).is_none() =>
            {
                return self.unknown_name(name, span);
            }
            None => self.in_scope(self.units[self.unit()].scope, |this| this.local(name, span)),
        };
        self.finish(id);
        match self.program.symbols[id].role {
            Role::Alias => Ok(Expr { span, ..self.symbol(id).value.clone() }),
            Role::Procedure(_) => Ok(Expr::new(Op::Var(self.procedure(id)), Vec::new(), span)),
            Role::Variable | Role::Constant if self.program.symbols[id].ty == Type::Unknown => {
                self.unknown_name(name, span)
            }
            Role::Variable | Role::Constant => Ok(self.reference(id, span)),
            _ => fail(
                span,
                format!("`{name}` is not translated as a value"),
                "pass a function of your own that calls it",
            ),
        }
    }

    pub(super) fn reference(&mut self, id: SymbolId, span: Span) -> Expr {
        let unit = self.unit();
        let is_in_body = self.units[unit].is_in_body;
        let symbol = self.symbol(id);
        symbol.is_used |= is_in_body;
        symbol.is_captured |= symbol.owner != unit;
        Expr::new(Op::Var(id), Vec::new(), span).typed(symbol.ty, symbol.rank())
    }

    fn number(&mut self, text: &str, kind: Expr, span: Span) -> Result<Expr> {
        let base = match text.bytes().find(|byte| !byte.is_ascii_digit()) {
            None => Type::INT,
            Some(_) if text.contains('d') => Type::DOUBLE,
            Some(_) => Type::SINGLE,
        };
        let ty = self.with_kind(base, kind)?;
        let op = match ty {
            Type::Int(_) => text.parse().ok().map(Op::Int),
            Type::SINGLE => text.parse::<f32>().ok().map(|value| Op::Real(value.into())),
            _ => text.replace('d', "e").parse().ok().map(Op::Real),
        };
        let Some(op) = op else { return fail(span, "this number is too large", "make it a real number") };
        Ok(Expr::new(op, Vec::new(), span).typed(ty, 0))
    }

    pub(super) fn field(&mut self, object: Expr, name: &str, span: Span) -> Result<Expr> {
        if let (Type::Complex(kind), "re" | "im") = (object.ty, name) {
            let op = if name == "re" { Op::Convert } else { Op::Intrinsic("aimag") };
            return Ok(Expr { ty: Type::Real(kind), ..object.wrapped(op) });
        }
        let mut fields = self.program.fields(object.ty).iter().copied();
        let Some(id) = fields.find(|&id| self.program.symbols[id].name == name) else {
            let message = format!("{} has no field `{name}`", self.program.describe(object.ty));
            let is_doubtful = self.program.routines.iter().any(|routine| routine.is_broken);
            return fail(span, if is_doubtful { String::new() } else { message }, "check its spelling");
        };
        let (ty, rank) = (self.symbol(id).ty, self.symbol(id).rank());
        if object.rank > 1 || object.rank == 1 && rank > 0 {
            return fail(
                span,
                "this field of a whole array is not translated",
                "write a loop over the elements",
            );
        }
        let rank = rank + object.rank;
        Ok(Expr::new(Op::Field(id), vec![object], span).typed(ty, rank))
    }

    /// An element, a section or a substring.
    pub(super) fn subscripted(&mut self, base: Expr, mut subscripts: Vec<Expr>, span: Span) -> Result<Expr> {
        if let (Type::Character, 0, [Expr { op: Op::Range, args, .. }]) =
            (base.ty, base.rank, &mut subscripts[..])
        {
            let start = if args[0].is_given() { std::mem::take(&mut args[0]) } else { Expr::int(1, span) };
            let args = vec![base, start, std::mem::take(&mut args[1])];
            return Ok(Expr::new(Op::Substring, args, span).typed(Type::Character, 0));
        }
        let is_subscript =
            |it: &Expr| it.op == Op::Range || it.ty.is_int() && !matches!(it.op, Op::Keyword(_));
        if subscripts.len() != base.rank || !subscripts.iter().all(is_subscript) {
            return fail(
                span,
                format!("this needs {} integer subscripts", base.rank),
                "check its declaration",
            );
        }
        let vectors = subscripts.iter().filter(|subscript| subscript.rank > 0).count();
        if vectors > 1 || vectors == 1 && base.rank > 2 {
            return fail(span, "these vector subscripts are not translated", "write a loop");
        }
        let (ty, rank) = (base.ty, vectors + subscripts.iter().filter(|it| it.op == Op::Range).count());
        subscripts.insert(0, base);
        Ok(Expr::new(Op::Index, subscripts, span).typed(ty, rank))
    }

    fn operation(&mut self, mut expr: Expr) -> Result<Expr> {
        let rank = expr.args.iter().map(|operand| operand.rank).max().unwrap_or(0);
        let (left, right) = (expr.args[0].ty, expr.args[expr.args.len() - 1].ty);
        let are_numbers = left.is_number() && right.is_number();
        let common = left.promoted(right);
        let ty = match expr.op {
            Op::Negate | Op::Arithmetic(_) if are_numbers => common,
            Op::Compare(_) if are_numbers || left == right && !left.is_derived() => Type::Logical,
            Op::Logic(_) | Op::Not if (left, right) == (Type::Logical, Type::Logical) => left,
            Op::Concatenate if (left, right) == (Type::Character, Type::Character) => left,
            _ => return self.overloaded(expr),
        };
        let keeps_exponent = expr.op == Op::Arithmetic("**") && right.is_int();
        for operand in expr.args.iter_mut().take(if keeps_exponent { 1 } else { 2 }) {
            *operand = std::mem::take(operand).converted(common);
        }
        Ok(expr.typed(ty, rank))
    }

    fn overloaded(&mut self, expr: Expr) -> Result<Expr> {
        let spellings: &[&str] = match &expr.op {
            Op::Compare("==") => &["==", ".eq."],
            Op::Compare("!=") => &["/=", ".ne."],
            Op::Arithmetic(operator) | Op::Compare(operator) => std::slice::from_ref(operator),
            Op::Concatenate => &["//"],
            Op::Negate => &["-"],
            _ => &[],
        };
        let mut generics =
            spellings.iter().filter_map(|operator| self.lookup(&format!("operator({operator})")));
        if let Some(specific) = generics.next().and_then(|generic| self.specific(generic, &expr.args)) {
            return self.call(specific, expr.args, expr.span, false);
        }
        let types: Vec<_> = expr.args.iter().map(|operand| self.program.describe(operand.ty)).collect();
        fail(
            expr.span,
            format!("this operator does not apply to {}", types.join(" and ")),
            "convert an operand",
        )
    }

    /// The value as it is stored in a variable of the type.
    pub(super) fn assignable(&self, value: Expr, ty: Type) -> Result<Expr> {
        let value = value.converted(ty);
        if value.ty == ty {
            return Ok(value);
        }
        let [given, wanted] = [value.ty, ty].map(|ty| self.program.describe(ty));
        fail(value.span, format!("this is {given}, where {wanted} is needed"), "convert it")
    }

    /// The object that a pointer of the type is made to point at.
    pub(super) fn pointed_at(&self, mut object: Expr, ty: Type) -> Result<Expr> {
        if object.op == Op::Target {
            object = object.args.remove(0);
        }
        if object.op == Op::Intrinsic("null") {
            object.ty = ty;
        }
        Ok(self.assignable(object, ty)?.wrapped(Op::Target))
    }

    /// A string cut or padded to a length. Anything else stays as it is.
    pub(super) fn fitted(&self, mut value: Expr, length: Expr) -> Expr {
        let known = self.program.constant(&length);
        if value.ty != Type::Character || known.is_some() && known == self.program.length(&value) {
            return value;
        }
        value = value.wrapped(Op::Fit);
        value.args.push(length);
        value
    }
}

/// A complex number of its two parts.
pub(super) fn complex(parts: Vec<Expr>, kind: u8, span: Span) -> Expr {
    let rank = parts.iter().map(|part| part.rank).max().unwrap_or(0);
    let parts = parts.into_iter().map(|part| part.converted(Type::Real(kind)));
    Expr::new(Op::Complex, parts.collect(), span).typed(Type::Complex(kind), rank)
}
