//! Literals and f-strings.

use ruff_python_ast::{self as ast, Expr, FStringPart, InterpolatedStringElement, Number};
use ruff_text_size::Ranged;

use super::Lowering;
use super::calls::has_call;
use crate::{BinaryOp, Const, Op, Reg};

/// What the parser puts in place of a lone surrogate.
const REPLACEMENT: char = '\u{fffd}';
/// CPython refuses to read much longer decimal numbers.
const LONGEST_DECIMAL: usize = 600;

/// The pieces of an f-string so far, with adjacent text joined.
#[derive(Default)]
struct Pieces {
    regs: Vec<Reg>,
    text: String,
}

impl<'a> Lowering<'a> {
    /// The value of a literal, or of a number with a minus sign.
    pub(super) fn literal(&self, expr: &Expr) -> Option<Const> {
        let as_written = || Const::Other(format!("({})", self.unit.tree.slice(expr.range())).into());
        Some(match expr {
            Expr::NoneLiteral(_) => Const::None,
            Expr::BooleanLiteral(literal) => Const::Bool(literal.value),
            Expr::EllipsisLiteral(_) => as_written(),
            Expr::NumberLiteral(literal) => number(&literal.value, "").unwrap_or_else(as_written),
            Expr::UnaryOp(ast::ExprUnaryOp { op: ast::UnaryOp::USub, operand, .. }) => {
                number(&operand.as_number_literal_expr()?.value, "-").unwrap_or_else(as_written)
            }
            Expr::StringLiteral(literal) if literal.value.to_str().contains(REPLACEMENT) => as_written(),
            Expr::StringLiteral(literal) => Const::Str(literal.value.to_str().into()),
            Expr::BytesLiteral(literal) => Const::Bytes(literal.value.bytes().collect()),
            _ => return None,
        })
    }

    pub(super) fn constant_truth(&self, expr: &Expr) -> Option<bool> {
        match self.literal(expr)? {
            Const::None => Some(false),
            Const::Bool(value) => Some(value),
            Const::Int(value) => Some(value != 0),
            Const::Float(bits) => Some(f64::from_bits(bits) != 0.0),
            Const::Str(text) => Some(!text.is_empty()),
            Const::Bytes(bytes) => Some(!bytes.is_empty()),
            Const::BigInt(_) | Const::Other(_) => None,
        }
    }

    pub(super) fn f_string(&mut self, string: &'a ast::ExprFString) -> Reg {
        let mut pieces = Pieces::default();
        for part in &string.value {
            match part {
                FStringPart::Literal(literal) => pieces.text.push_str(&literal.value),
                FStringPart::FString(part) => self.add_elements(&mut pieces, &part.elements),
            }
        }
        self.join(pieces)
    }

    /// CPython compiles `"%s %r" % (a, f())` as an f-string, so `a` becomes text before `f` can change it.
    pub(super) fn early_percent_format(&mut self, binary: &'a ast::ExprBinOp) -> Option<Reg> {
        let items = &binary.right.as_tuple_expr().filter(|_| binary.op.is_mod())?.elts;
        let Const::Str(template) = self.literal(&binary.left)? else { return None };
        let (template, conversions) = without_conversions(&template)?;
        let is_order_visible = items.iter().skip(1).any(has_call);
        if !is_order_visible || conversions.len() != items.len() || items.iter().any(Expr::is_starred_expr) {
            return None;
        }
        let left = self.constant(Const::Str(template.into()));
        let texts = items.iter().zip(conversions).map(|(item, conversion)| {
            let value = self.expression(item);
            let op = Op::Format { value, conversion: Some(conversion), spec: None };
            self.at(self.span(item), |this| this.code.value(op))
        });
        let op = Op::Tuple(texts.collect());
        let right = self.code.value(op);
        Some(self.code.value(Op::Binary { op: BinaryOp::Mod, in_place: false, left, right }))
    }

    fn add_elements(&mut self, pieces: &mut Pieces, elements: &'a [InterpolatedStringElement]) {
        for element in elements {
            match element {
                InterpolatedStringElement::Literal(literal) => pieces.text.push_str(&literal.value),
                InterpolatedStringElement::Interpolation(field) => {
                    pieces.text.extend(field.debug_text.as_ref().map(|debug| debug.as_str()));
                    self.flush_text(pieces);
                    let span = if self.is_3_11() { self.code.here } else { self.span(field) };
                    pieces.regs.push(self.at(span, |this| this.field(field)));
                }
            }
        }
    }

    fn field(&mut self, field: &'a ast::InterpolatedElement) -> Reg {
        let mut value = self.expression(&field.expression);
        let implied = (field.debug_text.is_some() && field.format_spec.is_none()).then_some('r');
        let mut conversion = field.conversion.to_char().or(implied);
        let spec = field.format_spec.as_ref().map(|spec| {
            // Later versions convert before they evaluate the fields in the specification.
            if conversion.is_some() && !self.is_3_11() && spec.elements.interpolations().next().is_some() {
                value = self.code.value(Op::Format { value, conversion: conversion.take(), spec: None });
            }
            let mut pieces = Pieces::default();
            self.add_elements(&mut pieces, &spec.elements);
            self.join(pieces)
        });
        self.code.value(Op::Format { value, conversion, spec })
    }

    fn flush_text(&mut self, pieces: &mut Pieces) {
        let text = std::mem::take(&mut pieces.text);
        if text.contains(REPLACEMENT) {
            pieces.regs.push(self.unsupported("an f-string that may hold a lone surrogate"));
        } else if !text.is_empty() {
            pieces.regs.push(self.constant(Const::Str(text.into())));
        }
    }

    fn join(&mut self, mut pieces: Pieces) -> Reg {
        self.flush_text(&mut pieces);
        match pieces.regs[..] {
            [] => self.constant(Const::Str("".into())),
            [only] => only,
            _ => self.code.value(Op::Concat(pieces.regs)),
        }
    }
}

/// The template with `%s` for each field, and what each field had, if CPython would make an f-string of it.
fn without_conversions(template: &str) -> Option<(String, Vec<char>)> {
    let (mut rewritten, mut conversions, mut rest) = (String::new(), Vec::new(), template);
    while let Some((text, field)) = rest.split_once('%') {
        let end =
            field.find(|character: char| !character.is_ascii_digit() && !"-+ #.".contains(character))?;
        let (layout, conversion) = (&field[..end], field[end..].chars().next()?);
        let sizes = layout.trim_start_matches(['-', '+', ' ', '#', '0']);
        let is_short = |size: &str| size.len() <= 2 && size.bytes().all(|digit| digit.is_ascii_digit());
        match conversion {
            '%' if layout.is_empty() => rewritten.extend([text, "%%"]),
            's' | 'r' | 'a' if sizes.splitn(2, '.').all(is_short) => {
                rewritten.extend([text, "%", layout, "s"]);
                conversions.push(conversion);
            }
            _ => return None,
        }
        rest = &field[end + 1..];
    }
    Some((rewritten + rest, conversions))
}

fn number(number: &Number, sign: &str) -> Option<Const> {
    match number {
        Number::Int(int) => {
            let text = format!("{sign}{}", decimal(&int.to_string())?);
            Some(text.parse().map_or_else(|_| Const::BigInt(text.into()), Const::Int))
        }
        Number::Float(value) => Some(Const::Float(if sign.is_empty() { *value } else { -value }.to_bits())),
        Number::Complex { .. } => None,
    }
}

/// The decimal digits of an integer token in any base.
fn decimal(token: &str) -> Option<String> {
    let token = token.to_ascii_lowercase();
    let (radix, digits) = match token.split_at_checked(2) {
        Some(("0x", digits)) => (16, digits),
        Some(("0o", digits)) => (8, digits),
        Some(("0b", digits)) => (2, digits),
        _ => (10, &token[..]),
    };
    let mut reversed = vec![0];
    for mut carry in digits.chars().filter_map(|digit| digit.to_digit(radix)) {
        for digit in &mut reversed {
            carry += *digit * radix;
            (*digit, carry) = (carry % 10, carry / 10);
        }
        while carry > 0 {
            reversed.push(carry % 10);
            carry /= 10;
        }
        if reversed.len() > LONGEST_DECIMAL {
            return None;
        }
    }
    reversed.iter().rev().map(|&digit| char::from_digit(digit, 10)).collect()
}
