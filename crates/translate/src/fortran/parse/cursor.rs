//! Reads one statement's words and expressions. Blanks are gone, so keywords are matched as prefixes.

use crate::fortran::lines::Line;
use crate::fortran::tree::{Expr, Op, Result, Span, Type, TypeSpec, fail};

/// Python refuses more nested parentheses than this.
const DEEPEST_NESTING: usize = 150;
/// Each is a level of the tree, and Python refuses a few thousand.
const MOST_OPERANDS: usize = 1000;

const COMPARISONS: [(&str, &str); 12] = [
    ("==", "=="),
    ("/=", "!="),
    ("<=", "<="),
    (">=", ">="),
    ("<", "<"),
    (">", ">"),
    (".eq.", "=="),
    (".ne.", "!="),
    (".le.", "<="),
    (".ge.", ">="),
    (".lt.", "<"),
    (".gt.", ">"),
];

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    line: &'a Line,
    pub at: usize,
    depth: usize,
    /// So far in the statement, but for those in items of lists that have ended.
    operands: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(line: &'a Line) -> Self {
        Self { line, at: 0, depth: 0, operands: 0 }
    }

    pub fn rest(&self) -> &'a [u8] {
        &self.line.text[self.at..]
    }

    pub fn is_done(&self) -> bool {
        self.rest().is_empty()
    }

    pub fn sees(&self, text: &str) -> bool {
        self.rest().starts_with(text.as_bytes())
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let is_there = self.sees(text);
        self.at += if is_there { text.len() } else { 0 };
        is_there
    }

    pub fn eat_any(&mut self, words: &[&'static str]) -> Option<&'static str> {
        words.iter().copied().find(|word| self.eat(word))
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { self.expected(&format!("`{text}`")) }
    }

    pub fn expect_end(&self) -> Result<()> {
        if self.is_done() { Ok(()) } else { self.expected("the end of the statement") }
    }

    pub fn expected<T>(&self, what: &str) -> Result<T> {
        fail(
            self.line.span(self.at, self.at + 1),
            format!("expected {what}"),
            "check that a compiler accepts the file",
        )
    }

    pub fn span_from(&self, start: usize) -> Span {
        self.line.span(start, self.at)
    }

    pub fn whole_span(&self) -> Span {
        self.line.span(0, self.line.text.len())
    }

    /// Runs `parse`, and goes back if it finds nothing.
    pub fn attempt<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        parse(&mut ahead).inspect(|_| *self = ahead)
    }

    fn take_while(&mut self, test: impl Fn(u8) -> bool) -> &'a str {
        let (start, rest) = (self.at, self.rest());
        let mut length = rest.iter().position(|&byte| !test(byte)).unwrap_or(rest.len());
        if let Some(gap) = self.line.gaps.iter().find(|&&gap| gap > start) {
            length = length.min(gap - start);
        }
        self.at += length;
        std::str::from_utf8(&rest[..length]).unwrap_or_default()
    }

    pub fn optional_name(&mut self) -> Option<String> {
        let starts = self.rest().first()?.is_ascii_alphabetic();
        starts
            .then(|| self.take_while(|byte| byte.is_ascii_alphanumeric() || b"_$".contains(&byte)).to_owned())
    }

    pub fn name(&mut self) -> Result<String> {
        self.optional_name().map_or_else(|| self.expected("a name"), Ok)
    }

    pub fn digits(&mut self) -> Option<u32> {
        self.attempt(|cursor| cursor.take_while(|byte| byte.is_ascii_digit()).parse().ok())
    }

    /// The bytes outside strings and parentheses, with their distance from here. The outermost
    /// parentheses are among them.
    pub fn outermost(&self) -> impl Iterator<Item = (usize, u8)> + use<'a> {
        let (mut quote, mut depth) = (None, 0);
        self.rest().iter().copied().enumerate().filter(move |&(_, byte)| {
            match (quote, byte) {
                (Some(open), _) => quote = (byte != open).then_some(open),
                (None, b'\'' | b'"') => quote = Some(byte),
                (None, b'(' | b'[') => {
                    depth += 1;
                    return depth == 1;
                }
                (None, _) => {
                    depth -= i32::from(matches!(byte, b')' | b']'));
                    return depth == 0;
                }
            }
            false
        })
    }

    /// Skips what is in parentheses here, if anything is.
    pub fn skip_parentheses(&mut self) -> bool {
        let close = self.sees("(").then(|| self.outermost().nth(1)).flatten();
        close.inspect(|(distance, _)| self.at += distance + 1).is_some()
    }

    /// Whether the rest is a variable, `=` and one expression.
    pub fn is_assignment(&self) -> bool {
        let mut ahead = *self;
        while ahead.optional_name().is_some() {
            while ahead.skip_parentheses() {}
            if !ahead.eat("%") {
                return ahead.eat("=") && !ahead.outermost().any(|(_, byte)| byte == b',');
            }
        }
        false
    }

    pub fn separated<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let (mut items, operands) = (Vec::new(), self.operands);
        while items.is_empty() || self.eat(",") {
            items.push(item(self)?);
            self.operands = operands;
        }
        Ok(items)
    }

    pub fn parenthesized(&mut self) -> Result<Expr> {
        self.expect("(")?;
        let expr = self.expr()?;
        self.expect(")").map(|()| expr)
    }

    pub fn expr(&mut self) -> Result<Expr> {
        if self.depth == DEEPEST_NESTING {
            return fail(self.span_from(self.at), "this expression is nested too deeply", "split it up");
        }
        self.depth += 1;
        let expr = self.operators(0);
        self.depth -= 1;
        expr
    }

    /// An expression whose operators bind at least as tightly as `level`.
    fn operators(&mut self, level: u8) -> Result<Expr> {
        let start = self.at;
        if self.operands == MOST_OPERANDS {
            let message = format!("this expression has more than {MOST_OPERANDS} operands");
            return fail(self.span_from(start), message, "split it up");
        }
        self.operands += 1;
        let mut left = match self.eat_any(&[".not.", "-", "+"]) {
            Some(".not.") => self.operators(3)?.wrapped(Op::Not),
            Some("-") => self.operators(level.max(7))?.wrapped(Op::Negate),
            Some(_) => self.operators(level.max(7))?,
            None => self.primary()?,
        };
        left.span = self.span_from(start);
        while let Some((op, own)) = self.attempt(|cursor| cursor.operator().filter(|(_, own)| *own >= level))
        {
            let right = self.operators(if op == Op::Arithmetic("**") { own } else { own + 1 })?;
            left = Expr::binary(op, left, right);
        }
        Ok(left)
    }

    fn operator(&mut self) -> Option<(Op, u8)> {
        if matches!(self.rest(), [] | [b',' | b')', ..] | [b'/', b')', ..]) {
            return None;
        }
        if let Some((_, operator)) = COMPARISONS.iter().find(|(text, _)| self.eat(text)) {
            return Some((Op::Compare(operator), 4));
        }
        let words = ["**", "//", "*", "/", "+", "-", ".and.", ".or.", ".eqv.", ".neqv.", ".xor."];
        Some(match self.eat_any(&words)? {
            "**" => (Op::Arithmetic("**"), 8),
            "//" => (Op::Concatenate, 5),
            operator @ ("*" | "/") => (Op::Arithmetic(operator), 7),
            operator @ ("+" | "-") => (Op::Arithmetic(operator), 6),
            ".and." => (Op::Logic("and"), 2),
            ".or." => (Op::Logic("or"), 1),
            ".eqv." => (Op::Compare("=="), 0),
            _ => (Op::Compare("!="), 0),
        })
    }

    pub fn primary(&mut self) -> Result<Expr> {
        let start = self.at;
        let mut expr = match self.rest() {
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => return self.number(),
            [b'\'' | b'"', ..] => Expr::new(Op::Text(self.string()?), Vec::new(), self.span_from(start)),
            [b'b' | b'o' | b'z', b'\'' | b'"', ..] => return self.bit_pattern(),
            [b'[', ..] | [b'(', b'/', ..] => return self.array(),
            [b'(', ..] => return self.group(),
            [b'.', ..] => {
                let Some(word) = self.eat_any(&[".true.", ".false."]) else {
                    return self.expected("a value");
                };
                self.kind_suffix();
                return Ok(Expr::new(Op::Bool(word == ".true."), Vec::new(), self.span_from(start)));
            }
            _ => match self.optional_name() {
                Some(name) => Expr::name(name, self.span_from(start)),
                None => return self.expected("a value"),
            },
        };
        loop {
            expr = if self.sees("(") {
                let args = [expr].into_iter().chain(self.arguments()?).collect();
                Expr::new(Op::Apply, args, self.span_from(start))
            } else if self.eat("%") {
                Expr::new(Op::Member(self.name()?), vec![expr], self.span_from(start))
            } else {
                return Ok(expr);
            };
        }
    }

    /// Arguments, subscripts or bounds, with their parentheses.
    pub fn arguments(&mut self) -> Result<Vec<Expr>> {
        self.expect("(")?;
        let arguments = if self.sees(")") { Vec::new() } else { self.separated(Self::argument)? };
        self.expect(")").map(|()| arguments)
    }

    pub fn argument(&mut self) -> Result<Expr> {
        let start = self.at;
        let keyword =
            self.attempt(|cursor| cursor.optional_name().filter(|_| !cursor.sees("==") && cursor.eat("=")));
        let mut parts = vec![self.bound()?];
        while parts.len() < 3 && self.eat(":") {
            parts.push(self.bound()?);
        }
        let value = match parts.len() {
            1 if !parts[0].is_given() => return self.expected("a value"),
            1 => parts.remove(0),
            _ => {
                parts.resize_with(3, Expr::default);
                Expr::new(Op::Range, parts, self.span_from(start))
            }
        };
        Ok(match keyword {
            Some(keyword) => Expr::new(Op::Keyword(keyword), vec![value], self.span_from(start)),
            None => value,
        })
    }

    fn bound(&mut self) -> Result<Expr> {
        let start = self.at;
        match self.rest() {
            [b':' | b',' | b')', ..] => Ok(Expr::default()),
            [b'*', b'0'..=b'9', ..] => fail(
                self.span_from(start),
                "alternate returns are not translated",
                "return a status and branch on it",
            ),
            _ if self.eat("*") => Ok(Expr::new(Op::Star, Vec::new(), self.span_from(start))),
            _ => self.expr(),
        }
    }

    /// A parenthesized expression, a complex number or an implied `do`.
    fn group(&mut self) -> Result<Expr> {
        let start = self.at;
        self.expect("(")?;
        let mut items = vec![self.expr()?];
        let mut op = Op::Parentheses;
        while op != Op::ImpliedDo && self.eat(",") {
            let mut ahead = *self;
            if ahead.optional_name().is_some() && ahead.sees("=") && !ahead.sees("==") {
                items.splice(0..0, self.control(",")?);
                op = Op::ImpliedDo;
            } else {
                items.push(self.expr()?);
                op = Op::Complex;
            }
        }
        if op == Op::Complex && items.len() > 2 {
            return self.expected("the control of an implied `do`");
        }
        self.expect(")")?;
        Ok(Expr::new(op, items, self.span_from(start)))
    }

    /// `i = start, end[, step]`.
    pub fn control(&mut self, separator: &str) -> Result<[Expr; 4]> {
        let at = self.at;
        let variable = Expr::name(self.name()?, self.span_from(at));
        self.expect("=")?;
        let start = self.expr()?;
        self.expect(separator)?;
        let end = self.expr()?;
        let step = if self.eat(separator) { self.expr()? } else { Expr::int(1, end.span) };
        Ok([variable, start, end, step])
    }

    fn array(&mut self) -> Result<Expr> {
        let start = self.at;
        let close = if self.eat_any(&["[", "(/"]) == Some("[") { "]" } else { "/)" };
        let spec = self.attempt(|cursor| cursor.type_spec().ok().flatten().filter(|_| cursor.eat("::")));
        let spec = spec.or_else(|| {
            self.attempt(|cursor| {
                let kind = Expr::name(cursor.name().ok()?, cursor.span_from(start));
                cursor.eat("::").then(|| TypeSpec { base: Type::Unknown, kind, length: Expr::default() })
            })
        });
        let items = if self.sees(close) { Vec::new() } else { self.separated(Self::expr)? };
        self.expect(close)?;
        let array = Expr::new(Op::Array, items, self.span_from(start));
        Ok(match spec {
            Some(spec) => array.wrapped(Op::Typed(Box::new(spec))),
            None => array,
        })
    }

    fn number(&mut self) -> Result<Expr> {
        let start = self.at;
        let skip_digits = |cursor: &mut Self| cursor.take_while(|byte| byte.is_ascii_digit());
        skip_digits(self);
        // In `1.eq.2` the point belongs to the operator.
        if let [b'.', after @ ..] = self.rest() {
            let letters = after.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
            if letters == 0 || after.get(letters) != Some(&b'.') {
                self.at += 1;
                skip_digits(self);
            }
        }
        if let [b'e' | b'd', b'0'..=b'9', ..] | [b'e' | b'd', b'+' | b'-', b'0'..=b'9', ..] = self.rest() {
            self.at += 1;
            self.eat_any(&["+", "-"]);
            skip_digits(self);
        }
        let text = String::from_utf8_lossy(&self.line.text[start..self.at]).into_owned();
        Ok(Expr::new(Op::Number(text), vec![self.kind_suffix()], self.span_from(start)))
    }

    fn kind_suffix(&mut self) -> Expr {
        let start = self.at;
        if !self.eat("_") {
            return Expr::default();
        }
        match self.digits() {
            Some(kind) => Expr::int(kind.into(), self.span_from(start)),
            None => Expr::name(self.optional_name().unwrap_or_default(), self.span_from(start)),
        }
    }

    fn bit_pattern(&mut self) -> Result<Expr> {
        let start = self.at;
        let radix = match self.eat_any(&["b", "o", "z"]) {
            Some("b") => 2,
            Some("o") => 8,
            _ => 16,
        };
        match u64::from_str_radix(&self.string()?, radix) {
            Ok(bits) => {
                Ok(Expr::int(bits as i64, self.span_from(start)).typed(crate::fortran::tree::Type::Int(8), 0))
            }
            Err(_) => fail(self.span_from(start), "this is not a 64-bit pattern", "check its digits"),
        }
    }

    fn string(&mut self) -> Result<String> {
        let (start, quote) = (self.at, self.rest()[0]);
        let mut bytes = Vec::new();
        self.at += 1;
        loop {
            match *self.rest() {
                [] => {
                    return fail(self.span_from(start), "this string does not end", "close it with a quote");
                }
                [first, second, ..] if first == quote && second == quote => self.at += 1,
                [first, ..] if first == quote => break,
                _ => {}
            }
            bytes.push(self.rest()[0]);
            self.at += 1;
        }
        self.at += 1;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}
