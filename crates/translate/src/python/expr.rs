//! Expressions, as text that knows when it needs parentheses.

use std::borrow::Cow;
use std::fmt::{self, Write};

/// Python's precedence levels, loosest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Prec {
    Conditional,
    Or,
    And,
    Not,
    Compare,
    BitOr,
    BitXor,
    BitAnd,
    Shift,
    Sum,
    Product,
    Unary,
    Power,
    Atom,
}

#[derive(Clone, Debug)]
pub struct Py {
    pub text: String,
    pub prec: Prec,
    /// A plainer way to write the negation than `not`, where there is one.
    opposite: Option<Box<Py>>,
}

impl Py {
    pub fn new(text: impl Into<String>, prec: Prec) -> Self {
        Self { text: text.into(), prec, opposite: None }
    }

    pub fn atom(text: impl Into<String>) -> Self {
        Self::new(text, Prec::Atom)
    }

    pub fn int(value: impl Into<i128>) -> Self {
        Self::number(value.into().to_string())
    }

    pub fn float(value: f64) -> Self {
        Self::number(format!("{value:?}").replace("inf", "math.inf").replace("NaN", "math.nan"))
    }

    /// The shortest literal that rounds to this single-precision number.
    pub fn single(value: f32) -> Self {
        Self::float(format!("{value:?}").parse().unwrap_or(value.into()))
    }

    fn number(text: String) -> Self {
        let prec = if text.starts_with('-') { Prec::Unary } else { Prec::Atom };
        Self::new(text, prec)
    }

    pub fn bool(value: bool) -> Self {
        Self::atom(if value { "True" } else { "False" })
    }

    pub fn string(value: &str) -> Self {
        Self::atom(format!("\"{}\"", quoted(value)))
    }

    pub fn call(function: &str, arguments: impl IntoIterator<Item = Py>) -> Self {
        Self::atom(format!("{function}({})", Self::commas(arguments)))
    }

    pub fn list(items: impl IntoIterator<Item = Py>) -> Self {
        Self::atom(format!("[{}]", Self::commas(items)))
    }

    pub fn tuple(items: Vec<Py>) -> Self {
        let comma = if items.len() == 1 { "," } else { "" };
        Self::atom(format!("({}{comma})", Self::commas(items)))
    }

    pub fn commas(items: impl IntoIterator<Item = Py>) -> String {
        items.into_iter().map(|item| item.text).collect::<Vec<_>>().join(", ")
    }

    /// `function(self)`.
    pub fn inside(self, function: &str) -> Self {
        Self::call(function, [self])
    }

    /// An attribute, a subscript or a method call: `tail` starts with `.`, `[` or `(`.
    pub fn then(&self, tail: impl fmt::Display) -> Self {
        Self::atom(format!("{}{tail}", self.at(Prec::Atom)))
    }

    pub fn index(&self, subscript: impl fmt::Display) -> Self {
        self.then(format_args!("[{subscript}]"))
    }

    /// The text, in parentheses if it binds more loosely than `prec`.
    pub fn at(&self, prec: Prec) -> Cow<'_, str> {
        if self.prec >= prec { Cow::Borrowed(&self.text) } else { Cow::Owned(format!("({})", self.text)) }
    }

    /// The text, in parentheses unless it binds more tightly than `prec`.
    pub fn above(&self, prec: Prec) -> Cow<'_, str> {
        if self.prec > prec { Cow::Borrowed(&self.text) } else { Cow::Owned(format!("({})", self.text)) }
    }

    pub fn binary(&self, operator: &str, right: &Py) -> Self {
        let prec = match operator {
            "**" => {
                return Self::new(format!("{}**{}", self.at(Prec::Atom), right.at(Prec::Unary)), Prec::Power);
            }
            "or" | "and" => return self.logical(operator == "and", right),
            "|" => Prec::BitOr,
            "^" => Prec::BitXor,
            "&" => Prec::BitAnd,
            "<<" | ">>" => Prec::Shift,
            "+" | "-" => Prec::Sum,
            "*" | "/" | "//" | "%" | "@" => Prec::Product,
            _ => return self.compare(operator, right, false),
        };
        Self::new(format!("{} {operator} {}", self.at(prec), right.above(prec)), prec)
    }

    fn logical(&self, is_and: bool, right: &Py) -> Self {
        let join = |left: &Py, right: &Py, is_and: bool| {
            let side = |side: &Py| match (side.prec, is_and) {
                (Prec::And, true) | (Prec::Or, false) => side.text.clone(),
                _ => side.at(Prec::Not).into_owned(),
            };
            let (word, prec) = if is_and { ("and", Prec::And) } else { ("or", Prec::Or) };
            Self::new(format!("{} {word} {}", side(left), side(right)), prec)
        };
        let opposites = self.opposite.as_ref().zip(right.opposite.as_ref());
        let opposite = opposites.map(|(left, right)| Box::new(join(left, right, !is_and)));
        Self { opposite, ..join(self, right, is_and) }
    }

    /// `is_total` says that no operand can be NaN, so that `>=` is the opposite of `<`.
    pub fn compare(&self, operator: &str, right: &Py, is_total: bool) -> Self {
        const OPPOSITES: [(&str, &str); 5] =
            [("==", "!="), ("is", "is not"), ("in", "not in"), ("<", ">="), (">", "<=")];
        let with = |operator| {
            let text = format!("{} {operator} {}", self.above(Prec::Compare), right.above(Prec::Compare));
            Self::new(text, Prec::Compare)
        };
        let mut pairs = OPPOSITES[..if is_total { 5 } else { 3 }].iter().flat_map(|&(a, b)| [(a, b), (b, a)]);
        let opposite = pairs.find(|pair| pair.0 == operator).map(|pair| Box::new(with(pair.1)));
        Self { opposite, ..with(operator) }
    }

    /// `-self` or `~self`.
    pub fn unary(&self, operator: &str) -> Self {
        Self::new(format!("{operator}{}", self.above(Prec::Unary)), Prec::Unary)
    }

    /// The negation of a `bool`.
    pub fn negated(mut self) -> Self {
        let negation = match self.opposite.take() {
            Some(opposite) => *opposite,
            None => Self::new(format!("not {}", self.above(Prec::Compare)), Prec::Not),
        };
        Self { opposite: Some(Box::new(self)), ..negation }
    }

    pub fn choice(condition: &Py, yes: &Py, no: &Py) -> Self {
        Self::new(format!("{} if {} else {no}", yes.at(Prec::Or), condition.at(Prec::Or)), Prec::Conditional)
    }

    pub fn as_int(&self) -> Option<i64> {
        self.text.parse().ok()
    }

    /// Whether it is a name, an attribute or a number, which may be written twice.
    pub fn is_simple(&self) -> bool {
        self.text.trim_start_matches('-').chars().all(|c| c.is_alphanumeric() || c == '_' || c == '.')
    }
}

impl fmt::Display for Py {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

/// The inside of a string literal in double quotes.
pub fn quoted(value: &str) -> String {
    let mut text = String::new();
    for character in value.chars() {
        match character {
            '"' | '\\' => text.extend(['\\', character]),
            '\n' => text.push_str("\\n"),
            '\t' => text.push_str("\\t"),
            _ if character.is_control() => _ = write!(text, "\\x{:02x}", u32::from(character)),
            _ => text.push(character),
        }
    }
    text
}
