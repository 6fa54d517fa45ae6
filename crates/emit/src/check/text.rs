//! Lowers `print`, `str`, `repr` and the three ways of formatting, so that they give Python's text.

use super::calls::primitive;
use super::conversions::{cast, unwrap};
use super::*;
use crate::types::DType;

pub fn concatenate(parts: Vec<Expr>) -> Expr {
    let mut pieces: Vec<Expr> = Vec::new();
    for piece in parts.into_iter().flat_map(split) {
        match (pieces.last_mut().map(|last| &mut last.node), &piece.node) {
            (_, Node::Str(text)) if text.is_empty() => {}
            (Some(Node::Str(last)), Node::Str(text)) => last.push_str(text),
            _ => pieces.push(piece),
        }
    }
    pieces.into_iter().reduce(|left, right| Expr::binary(left, Operator::Add, right)).unwrap_or(Expr::str(""))
}

fn split(text: Expr) -> Vec<Expr> {
    if text.node == Node::Binary(Operator::Add) {
        text.operands.into_iter().flat_map(split).collect()
    } else {
        vec![text]
    }
}

/// `[[fill]align][sign][0][width][,][.precision][kind]`
#[derive(Default)]
struct Specification {
    fill: Option<char>,
    align: Option<char>,
    sign: Option<char>,
    width: Option<Expr>,
    is_grouped: bool,
    precision: Option<Expr>,
    kind: Option<char>,
}

impl Specification {
    /// Each `{}` in the text stands for the next of the `nested` values.
    fn parse(text: &str, nested: Vec<Expr>) -> Option<Self> {
        let take = |rest: &mut &str, among: &str| {
            let found = rest.chars().next().filter(|&first| among.contains(first))?;
            *rest = &rest[1..];
            Some(found)
        };
        let mut nested = nested.into_iter();
        let mut number = |rest: &mut &str| {
            if let Some(after) = rest.strip_prefix("{}") {
                *rest = after;
                return nested.next();
            }
            let (digits, after) =
                rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
            *rest = after;
            digits.parse().ok().map(Expr::int)
        };
        let (mut specification, mut rest) = (Self::default(), text);
        if text.is_ascii() && text.chars().nth(1).is_some_and(|second| "<>^=".contains(second)) {
            (specification.fill, rest) = (text.chars().next(), &text[1..]);
        }
        specification.align = take(&mut rest, "<>^=");
        specification.sign = take(&mut rest, "+- ").filter(|&sign| sign != '-');
        if take(&mut rest, "0").is_some() {
            specification.fill.get_or_insert('0');
            specification.align.get_or_insert('=');
        }
        specification.width = number(&mut rest);
        specification.is_grouped = take(&mut rest, ",").is_some();
        specification.precision = take(&mut rest, ".").and_then(|_| number(&mut rest));
        specification.kind = take(&mut rest, "sdfFeEgG%xXbo");
        rest.is_empty().then_some(specification)
    }
}

impl<'a> Checker<'a> {
    pub(super) fn print(&mut self, call: &'a ast::ExprCall) -> Checked {
        self.allow_keywords(call, &["sep", "end", "file", "flush"])?;
        let option = |name| call.arguments.find_keyword(name).map(|keyword| &keyword.value);
        let to_stderr = match option("file").map(|file| (file, self.path(file))) {
            None => false,
            Some((_, Some(path))) if path == "sys.stdout" || path == "sys.stderr" => path == "sys.stderr",
            Some((file, _)) => {
                return self.refuse(
                    file,
                    "only the standard streams can be written",
                    "print, and redirect the output",
                );
            }
        };
        let separator = option("sep").map_or(Ok(Expr::str(" ")), |node| self.expr(node))?;
        let mut pieces = Vec::new();
        if let [ast::Expr::Starred(items)] = &call.arguments.args[..]
            && !matches!(self.capture(|checker| checker.expr(&items.value)).1?.ty, Type::Tuple(_))
        {
            let items = self.listed(&items.value)?;
            pieces.push(self.library("joined_texts", vec![separator, items])?);
        } else {
            for (position, value) in self.operands(&call.arguments.args)?.into_iter().enumerate() {
                pieces.extend((position > 0).then(|| separator.clone()));
                pieces.push(self.text(value)?);
            }
        }
        pieces.extend(option("end").map(|node| self.expr(node)).transpose()?);
        self.write(concatenate(pieces), to_stderr, option("end").is_none())
    }

    pub(super) fn write(&mut self, text: Expr, to_stderr: bool, ends_line: bool) -> Checked {
        let bare =
            |mut piece: Expr| if piece.is_primitive("int_text") { piece.operands.remove(0) } else { piece };
        let pieces = split(text).into_iter().filter(|piece| *piece != Expr::str("")).map(bare).collect();
        self.note_effect();
        self.frame.effects += 1;
        self.emit(StmtKind::Print { pieces, to_stderr, ends_line });
        Ok(Expr::nothing())
    }

    /// Python's `str`.
    pub(super) fn text(&mut self, value: Expr) -> Checked {
        if let Some(method) = self.special_method(&value, "__str__") {
            return self.call_definition(method, vec![value]);
        }
        Ok(match value.ty {
            Type::Str => value,
            Type::Optional(_) => return self.library("optional_text", vec![value]),
            Type::Number(DType::Bool, _) => return self.library("bool_text", vec![value]),
            Type::Number(dtype, _) if dtype.is_complex() => return self.library("complex_text", vec![value]),
            Type::Number(dtype, _) if dtype.is_float() => primitive("float_text", vec![value], Type::Str),
            Type::Number(DType::U64, _) => primitive("int_text", vec![value], Type::Str),
            Type::Number(..) => primitive("int_text", vec![cast(value, DType::I64)], Type::Str),
            _ => return self.repr(value),
        })
    }

    pub(super) fn repr(&mut self, value: Expr) -> Checked {
        if let Some(method) = self.special_method(&value, "__repr__") {
            return self.call_definition(method, vec![value]);
        }
        match value.ty {
            Type::None => Ok(Expr::str("None")),
            Type::Number(..) => self.text(value),
            Type::Str => self.library("quoted", vec![value]),
            Type::Optional(_) => self.library("optional_repr", vec![value]),
            Type::List(_) => self.library("list_text", vec![value]),
            Type::Dict(_) => self.library("dict_text", vec![value]),
            Type::Tuple(_) => {
                let items: Vec<_> =
                    self.items(value, None)?.into_iter().map(|item| (String::new(), item)).collect();
                self.enclosed("(", if items.len() == 1 { ",)" } else { ")" }, items)
            }
            Type::Object(class) if self.definitions[self.classes[class].constructor].node.is_none() => {
                let (object, is_record) = (self.stable("object", value), self.classes[class].is_record);
                let label = |field: &Field| {
                    if is_record { format!("'{}': ", field.name) } else { format!("{}=", field.name) }
                };
                let labels: Vec<_> = self.program.classes[class].fields.iter().map(label).collect();
                let items = labels
                    .into_iter()
                    .enumerate()
                    .map(|(index, label)| (label, self.field(object.clone(), class, index)))
                    .collect();
                let opening = format!("{}(", self.program.classes[class].name);
                if is_record { self.enclosed("{", "}", items) } else { self.enclosed(&opening, ")", items) }
            }
            _ => {
                let message = format!("{} has no printed form here", self.describe(&value.ty));
                self.refuse_here(
                    message,
                    "print an array's `.tolist()`, a set's `sorted(...)`, or an object's fields",
                )
            }
        }
    }

    fn enclosed(&mut self, opening: &str, closing: &str, items: Vec<(String, Expr)>) -> Checked {
        let mut pieces = vec![Expr::str(opening)];
        for (position, (label, item)) in items.into_iter().enumerate() {
            pieces.extend([
                Expr::str(if position > 0 { ", " } else { "" }),
                Expr::str(label),
                self.repr(item)?,
            ]);
        }
        pieces.push(Expr::str(closing));
        Ok(concatenate(pieces))
    }

    pub(super) fn format(&mut self, value: Expr, specification: &str) -> Checked {
        self.format_with(value, specification, Vec::new())
    }

    fn format_with(&mut self, value: Expr, text: &str, nested: Vec<Expr>) -> Checked {
        if text.is_empty() {
            return self.text(value);
        }
        let Some(Specification { fill, align, sign, width, is_grouped, precision, kind }) =
            Specification::parse(text, nested)
        else {
            return self.unsupported(self.frame.range, format!("the format `{text}`"));
        };
        let value = unwrap(value);
        let (is_number, is_whole) = (value.ty.is_number(), value.dtype() < DType::F32);
        let mut result = match (kind, precision) {
            (None | Some('s'), None) if value.ty == Type::Str => value,
            (None | Some('d'), None) if is_number && is_whole => self.text(cast(value, DType::I64))?,
            (None, None) if is_number => self.text(value)?,
            (Some(kind @ ('x' | 'X' | 'b' | 'o')), None) if is_number && is_whole => {
                let digits = match kind {
                    'x' => "0123456789abcdef",
                    'X' => "0123456789ABCDEF",
                    'o' => "01234567",
                    _ => "01",
                };
                self.library("digits_of", vec![cast(value, DType::I64), Expr::str(digits)])?
            }
            (Some(kind @ ('f' | 'F' | 'e' | 'E' | 'g' | 'G' | '%')), precision)
                if is_number && !value.dtype().is_complex() =>
            {
                let mut value = cast(value, DType::F64);
                if kind == '%' {
                    value = Expr::binary(value, Operator::Multiply, Expr::float(100.0));
                }
                let style = Expr::str(if kind == '%' { 'f' } else { kind.to_ascii_lowercase() });
                let digits = primitive(
                    "format_float",
                    vec![value, style, precision.unwrap_or(Expr::int(6))],
                    Type::Str,
                );
                let digits =
                    if kind.is_uppercase() { self.library("str_upper", vec![digits])? } else { digits };
                concatenate(vec![digits, Expr::str(if kind == '%' { "%" } else { "" })])
            }
            _ => {
                return self.unsupported(
                    self.frame.range,
                    format!("the format `{text}` for {}", self.describe(&value.ty)),
                );
            }
        };
        if is_grouped {
            result = self.library("with_commas", vec![result])?;
        }
        if let Some(sign) = sign {
            result = self.library("with_sign", vec![result, Expr::str(sign)])?;
        }
        let Some(width) = width else { return Ok(result) };
        let function = match align.unwrap_or(if is_number { '>' } else { '<' }) {
            '>' => "str_rjust",
            '<' => "str_ljust",
            '^' => "centered",
            _ => "str_zfill",
        };
        self.library(function, vec![result, width, Expr::str(fill.unwrap_or(' '))])
    }

    pub(super) fn formatted_string(&mut self, node: &'a ast::ExprFString) -> Checked {
        let mut pieces = Vec::new();
        for part in &node.value {
            match part {
                ast::FStringPart::Literal(literal) => pieces.push(Expr::str(&*literal.value)),
                ast::FStringPart::FString(string) => {
                    for element in &string.elements {
                        let piece = self.after(&mut pieces, |checker| checker.string_element(element))?;
                        pieces.push(piece);
                    }
                }
            }
        }
        Ok(concatenate(pieces))
    }

    fn string_element(&mut self, element: &'a ast::InterpolatedStringElement) -> Checked {
        use ast::InterpolatedStringElement::*;
        let field = match element {
            Literal(literal) => return Ok(Expr::str(&*literal.value)),
            Interpolation(field) => field,
        };
        let mut value = self.expr(&field.expression)?;
        let is_debug = field.debug_text.is_some() && field.format_spec.is_none();
        if field.conversion.is_str() {
            value = self.text(value)?;
        } else if is_debug || !field.conversion.is_none() {
            value = self.repr(value)?;
        }
        let (mut specification, mut nested) = (String::new(), Vec::new());
        for element in field.format_spec.iter().flat_map(|specification| &specification.elements) {
            match element {
                Literal(literal) => specification.push_str(&literal.value),
                Interpolation(inner) => {
                    specification.push_str("{}");
                    nested.push(self.expr(&inner.expression).and_then(|number| self.integer(number))?);
                }
            }
        }
        let label = field.debug_text.as_ref().map_or("", |debug| debug.as_str());
        Ok(concatenate(vec![Expr::str(label), self.format_with(value, &specification, nested)?]))
    }

    fn template(&mut self, template: Expr) -> Checked<String> {
        match template.node {
            Node::Str(text) => Ok(text),
            _ => self.refuse_here("the format is not a literal", "write it in place"),
        }
    }

    pub(super) fn percent_format(&mut self, template: Expr, values: Expr) -> Checked {
        let template = self.template(template)?;
        let mut values =
            if matches!(values.ty, Type::Tuple(_)) { self.items(values, None)? } else { vec![values] }
                .into_iter();
        let (mut pieces, mut rest) = (Vec::new(), template.as_str());
        while let Some((literal, after)) = rest.split_once('%') {
            pieces.push(Expr::str(literal));
            let end = after.find(|c: char| c.is_ascii_alphabetic() || c == '%').unwrap_or(after.len());
            let (options, kind) = (&after[..end], after.get(end..=end).unwrap_or_default());
            rest = &after[end + kind.len()..];
            if kind == "%" {
                pieces.push(Expr::str("%"));
                continue;
            }
            let Some(value) = values.next() else {
                return self.refuse_here("the format needs more values", "add them");
            };
            let (value, kind) = match kind {
                "s" => (self.text(value)?, "s"),
                "r" => (self.repr(value)?, "s"),
                "d" | "i" => (self.convert(value, Type::INT)?, "d"),
                _ => (value, kind),
            };
            let align = if options.contains('-') {
                "<"
            } else if kind == "s" {
                ">"
            } else {
                ""
            };
            pieces.push(self.format(value, &format!("{align}{}{kind}", options.replace('-', "")))?);
        }
        pieces.push(Expr::str(rest));
        Ok(concatenate(pieces))
    }

    pub(super) fn format_method(&mut self, template: Expr, call: &'a ast::ExprCall) -> Checked {
        let template = self.template(template)?;
        let mut values = self
            .operands(call.arguments.args.iter().chain(call.arguments.keywords.iter().map(|it| &it.value)))?;
        let named = values.split_off(values.len() - call.arguments.keywords.len());
        let (mut pieces, mut rest, mut next) = (Vec::new(), template.as_str(), 0);
        while let Some((literal, after)) = rest.split_once('{') {
            pieces.push(Expr::str(literal.replace("}}", "}")));
            if let Some(after) = after.strip_prefix('{') {
                pieces.push(Expr::str("{"));
                rest = after;
                continue;
            }
            let (field, after) = after.split_once('}').unwrap_or((after, ""));
            let (name, specification) = field.split_once(':').unwrap_or((field, ""));
            let keyword =
                call.arguments.keywords.iter().position(|keyword| keyword.arg.as_deref() == Some(name));
            let position = if name.is_empty() { Some(next) } else { name.parse().ok() };
            let Some(value) =
                keyword.map(|index| &named[index]).or(position.and_then(|index: usize| values.get(index)))
            else {
                return self.unsupported(call, format!("the field `{{{field}}}`"));
            };
            pieces.push(self.format(value.clone(), specification)?);
            (rest, next) = (after, next + 1);
        }
        pieces.push(Expr::str(rest.replace("}}", "}")));
        Ok(concatenate(pieces))
    }
}
