//! The intrinsics that leave no call: conversions, and questions about a type.

use super::Resolver;
use super::calls::arranged;
use super::expressions::complex;
use crate::fortran::tree::{Expr, Op, Result, Span, Type, fail};

const INQUIRIES: [&str; 11] = [
    "kind",
    "epsilon",
    "huge",
    "tiny",
    "radix",
    "digits",
    "precision",
    "range",
    "minexponent",
    "maxexponent",
    "bit_size",
];

impl Resolver<'_> {
    /// The call's value, if `name` is one of these intrinsics.
    pub(super) fn conversion_or_inquiry(
        &mut self,
        name: &str,
        arguments: &[Expr],
        span: Span,
    ) -> Option<Result<Expr>> {
        let arrange = |keywords: &[(&str, bool)]| arranged(name, keywords, arguments.to_vec(), span);
        let target = match name {
            "int" | "ifix" | "idint" => Type::INT,
            "real" if matches!(arguments, [Expr { ty: Type::Complex(8), .. }]) => Type::DOUBLE,
            "real" | "float" | "sngl" => Type::SINGLE,
            "dble" | "dfloat" | "dreal" => Type::DOUBLE,
            "logical" => Type::Logical,
            "cmplx" | "dcmplx" => {
                let base = Type::Complex(if name == "cmplx" { 4 } else { 8 });
                let arguments = arrange(&[("x", false), ("y", true), ("kind", true)]);
                return Some(arguments.and_then(|arguments| self.complex_number(base, arguments, span)));
            }
            "selected_int_kind" | "selected_real_kind" => {
                let keywords = [("p", true), ("r", true)];
                let arguments = arrange(&keywords[usize::from(name == "selected_int_kind")..]);
                return Some(arguments.and_then(|arguments| self.selected_kind(arguments, span)));
            }
            "lge" | "lgt" | "lle" | "llt" => {
                let operators = [("lge", ">="), ("lgt", ">"), ("lle", "<="), ("llt", "<")];
                let op = Op::Compare(operators.iter().find(|(known, _)| *known == name)?.1);
                let arguments = arrange(&[("string_a", false), ("string_b", false)]);
                return Some(
                    arguments.map(|arguments| Expr::new(op, arguments, span).typed(Type::Logical, 0)),
                );
            }
            _ if INQUIRIES.contains(&name) => {
                return Some(
                    arrange(&[("x", false)]).and_then(|arguments| inquiry(name, arguments[0].ty, span)),
                );
            }
            _ => return None,
        };
        Some(arrange(&[("a", false), ("kind", true)]).and_then(|mut arguments| {
            let ty = self.with_kind(target, arguments.remove(1))?;
            let value = arguments.remove(0);
            // The result is no variable, even if nothing is converted.
            if value.ty == ty { Ok(value.wrapped(Op::Parentheses)) } else { self.assignable(value, ty) }
        }))
    }

    fn complex_number(&mut self, base: Type, mut arguments: Vec<Expr>, span: Span) -> Result<Expr> {
        let ty = self.with_kind(base, arguments.remove(2))?;
        Ok(if arguments[1].is_given() {
            complex(arguments, ty.kind(), span)
        } else {
            arguments.remove(0).converted(ty)
        })
    }

    /// From the decimal range of an integer, or the precision and the range of a real.
    fn selected_kind(&mut self, arguments: Vec<Expr>, span: Span) -> Result<Expr> {
        let wanted =
            arguments.into_iter().map(|it| if it.is_given() { self.constant_int(it) } else { Ok(0) });
        let kind = match wanted.collect::<Result<Vec<_>>>()?[..] {
            [..=2] => 1,
            [..=4] => 2,
            [..=9] | [..=6, ..=37] => 4,
            [..=18] | [..=15, ..=307] => 8,
            _ => 16,
        };
        Ok(Expr::int(kind, span))
    }
}

pub(crate) fn inquiry(name: &str, ty: Type, span: Span) -> Result<Expr> {
    let bits = 8 * i64::from(ty.kind());
    let real = |single: f32, double: f64| {
        let value = if ty.is_single() { single.into() } else { double };
        Ok(Expr::new(Op::Real(value), Vec::new(), span).typed(ty, 0))
    };
    let by_kind = |single, double| if ty.is_single() { single } else { double };
    let number = match (name, ty) {
        ("kind", _) => ty.kind().into(),
        ("radix", _) => 2,
        ("huge", Type::Int(_)) => return Ok(Expr::int(i64::MAX >> (64 - bits), span).typed(ty, 0)),
        ("bit_size", Type::Int(_)) => bits,
        ("digits", Type::Int(_)) => bits - 1,
        ("range", Type::Int(_)) => (i64::MAX >> (64 - bits)).ilog10().into(),
        ("huge", Type::Real(_)) => return real(f32::MAX, f64::MAX),
        ("tiny", Type::Real(_)) => return real(f32::MIN_POSITIVE, f64::MIN_POSITIVE),
        ("epsilon", Type::Real(_)) => return real(f32::EPSILON, f64::EPSILON),
        ("digits", Type::Real(_)) => by_kind(24, 53),
        ("minexponent", Type::Real(_)) => by_kind(-125, -1021),
        ("maxexponent", Type::Real(_)) => by_kind(128, 1024),
        ("precision", Type::Real(_) | Type::Complex(_)) => by_kind(6, 15),
        ("range", Type::Real(_) | Type::Complex(_)) => by_kind(37, 307),
        _ => return fail(span, format!("`{name}` does not apply to this type"), "check its argument"),
    };
    Ok(Expr::int(number, span))
}
