//! Streams and `printf`.
//!
//! A stream's settings last until they are changed. Where they are known, a value is written with a
//! plain format specification. Elsewhere the stream is an object that carries them at run time.

use std::collections::BTreeMap;

use super::Reader;
use super::model::{Result, Type, Value, fail};
use super::syntax::{children, field, path};
use super::tree::Node;
use crate::python::{Prec, Py, Stmt, quoted};

/// Each setting of `_Stream`, with its first value.
const DEFAULTS: [(&str, &str); 7] = [
    ("notation", "g"),
    ("precision", "6"),
    ("align", ">"),
    ("fill", " "),
    ("sign", ""),
    ("words", ""),
    ("base", "d"),
];

/// Each manipulator, with the setting that it changes and its value.
const MANIPULATORS: [(&str, &str, &str); 12] = [
    ("fixed", "notation", "f"),
    ("scientific", "notation", "e"),
    ("defaultfloat", "notation", "g"),
    ("left", "align", "<"),
    ("right", "align", ">"),
    ("showpos", "sign", "+"),
    ("noshowpos", "sign", ""),
    ("boolalpha", "words", "yes"),
    ("noboolalpha", "words", ""),
    ("hex", "base", "x"),
    ("oct", "base", "o"),
    ("dec", "base", "d"),
];

#[derive(Default)]
pub struct Style {
    /// The settings that have been made, by stream. `None` is a value that only the running program knows.
    known: BTreeMap<(String, &'static str), Option<String>>,
    /// How many branches and loops are around here.
    pub depth: usize,
}

/// Text on its way to a stream.
#[derive(Default)]
struct Output {
    plain: String,
    /// The same with its fields, as the inside of an f-string.
    formatted: String,
    has_fields: bool,
    width: Option<Py>,
}

impl<'a> Reader<'a> {
    /// Called where control may have come another way, or run other code.
    pub(super) fn forget_style(&mut self) {
        if self.facts.has_scattered_settings {
            self.frame.style.known.clear();
        }
    }

    pub(super) fn note_printing(&mut self) {
        self.facts.has_printing_callback |= !self.frame.body.is_main;
        self.facts.printing.insert(self.frame.body.key);
    }

    /// A chain of `<<` into a stream, or of `>>` out of `cin`.
    pub(super) fn stream_expression(&mut self, node: Node<'a>) -> Result<Option<Value>> {
        let operator = self.text(field(node, "operator")?);
        let (mut first, mut operands) = (node, Vec::new());
        while first.kind() == "binary_expression"
            && ["<<", ">>"].contains(&self.text(field(first, "operator")?))
        {
            operands.insert(0, field(first, "right")?);
            first = field(first, "left")?;
        }
        if operator == ">>" && self.text(first).trim_start_matches("std::") == "cin" {
            return self.input(&operands).map(Some);
        }
        let is_name = operator == "<<" && ["identifier", "qualified_identifier"].contains(&first.kind());
        let Some(stream) = is_name.then(|| self.expr(first)).transpose()?.filter(|it| it.ty == Type::Stream)
        else {
            return Ok(None);
        };
        self.note_printing();
        let mut output = Output::default();
        for operand in operands {
            self.insert(&stream, operand, &mut output)?;
        }
        if output.width.is_some() {
            return fail(
                node,
                "a width that is set for a later statement is not translated",
                "put `setw` just before its value",
            );
        }
        self.flush(&stream, &mut output);
        Ok(Some(stream))
    }

    fn input(&mut self, targets: &[Node<'a>]) -> Result<Value> {
        for &node in targets {
            let target = self.expr(node)?;
            let word = Py::atom("_word()");
            let value = match target.ty {
                Type::Int(..) => Value::new(word.inside("int"), target.ty.clone()),
                Type::Float(_) => {
                    self.convert(Value::new(word.inside("float"), Type::DOUBLE), &target.ty, node)?
                }
                Type::Text => Value::new(word, Type::Text),
                _ => return fail(node, "reading this type is not translated", "read numbers and strings"),
            };
            self.store(&target, value, node)?;
        }
        Ok(Value::void())
    }

    fn insert(&mut self, stream: &Value, node: Node<'a>, output: &mut Output) -> Result<()> {
        let callee = node.child_by_field_name("function").unwrap_or(node);
        let path = path(callee)?;
        let is_standard =
            ["identifier", "qualified_identifier"].contains(&callee.kind()) && self.entry(&path)?.is_none();
        let name = if is_standard { self.text(path.name) } else { "" };
        let argument = node.child_by_field_name("arguments").and_then(|list| children(list).pop());
        match (name, argument, MANIPULATORS.iter().find(|(own, ..)| *own == name)) {
            ("flush", ..) => {}
            ("endl", ..) => output.text("\n"),
            ("setw", Some(width), _) => output.width = Some(self.index(width)?),
            ("setprecision" | "setfill", Some(value), _) => {
                let (setting, py) =
                    (if name == "setfill" { "fill" } else { "precision" }, self.expr(value)?.py);
                let known = py
                    .as_int()
                    .map(|it| it.to_string())
                    .or(self.string(value).ok().filter(|it| !it.contains(['"', '\\', '{', '}'])));
                self.set(stream, setting, known, py, output);
            }
            (.., Some((_, setting, value))) => {
                self.set(stream, setting, Some((*value).to_owned()), Py::string(value), output)
            }
            _ if output.width.is_none()
                && ["string_literal", "char_literal", "concatenated_string"].contains(&node.kind()) =>
            {
                output.text(&self.string(node)?);
            }
            _ => {
                let printing = self.frame.printing_calls;
                let (value, effects) = self.apart(|this| this.expr(node));
                let value = value?;
                if !effects.is_empty()
                    || self.frame.printing_calls > printing
                    || !value.ty.is_number() && value.ty != Type::Text
                {
                    self.flush(stream, output);
                }
                self.frame.pending.extend(effects);
                if !value.ty.is_number() && value.ty != Type::Text {
                    if output.width.is_some() {
                        return fail(
                            node,
                            "a width for a type of the program's own is not translated",
                            "set it in its `operator<<`",
                        );
                    }
                    return self
                        .overloaded("<<", vec![stream.clone(), value], node)
                        .map(|call| self.discard(call));
                }
                self.field_into(stream, value, output);
            }
        }
        Ok(())
    }

    fn set(
        &mut self,
        stream: &Value,
        setting: &'static str,
        known: Option<String>,
        value: Py,
        output: &mut Output,
    ) {
        self.facts.settings.insert(setting);
        self.facts.has_scattered_settings |= !self.frame.body.is_main || self.frame.style.depth > 0;
        self.frame.style.known.insert((stream.py.text.clone(), setting), known);
        if self.facts.has_dynamic_settings {
            self.flush(stream, output);
            self.emit(Stmt::assign(stream.py.then(format_args!(".{setting}")), value));
        }
    }

    fn setting(&self, stream: &Value, setting: &'static str) -> Option<String> {
        let is_untouched = !self.facts.settings.contains(setting)
            || self.frame.body.is_main && !self.facts.has_scattered_settings;
        match self.frame.style.known.get(&(stream.py.text.clone(), setting)) {
            Some(known) => known.clone(),
            None => DEFAULTS
                .iter()
                .find(|(own, _)| *own == setting && is_untouched)
                .map(|(_, value)| (*value).to_owned()),
        }
    }

    /// The format specification of a value, if the settings that bear on it are known.
    fn specification(&self, stream: &Value, ty: &Type, width: Option<&Py>) -> Option<String> {
        let setting = |name| self.setting(stream, name);
        let padding = match width {
            Some(width) if width.as_int().is_some() => {
                format!("{}{}", setting("fill")?.trim(), setting("align")?)
            }
            Some(_) => return None,
            None => String::new(),
        };
        let width = width.map_or("", |width| &width.text);
        match ty {
            Type::Float(_) => {
                let (notation, precision) = (setting("notation")?, setting("precision")?);
                let precision =
                    if notation == "g" && precision == "6" { String::new() } else { format!(".{precision}") };
                Some(format!("{padding}{}{width}{precision}{notation}", setting("sign")?))
            }
            Type::Bool => (setting("words")?.is_empty() && setting("sign")?.is_empty())
                .then(|| format!("{padding}{width}d")),
            Type::Int(8, _) | Type::Complex => None,
            Type::Int(..) => {
                (setting("base")? == "d" && setting("sign")?.is_empty()).then(|| format!("{padding}{width}"))
            }
            _ => Some(format!("{padding}{width}")),
        }
    }

    fn field_into(&mut self, stream: &Value, value: Value, output: &mut Output) {
        let width = output.width.take();
        let mut py = match value.ty {
            Type::Int(8, _) => value.py.binary("%", &Py::int(256)).inside("chr"),
            _ => value.py,
        };
        let specification = self.specification(stream, &value.ty, width.as_ref()).unwrap_or_else(|| {
            self.facts.has_dynamic_settings = true;
            py = stream.py.then(format_args!(".text({})", Py::commas([py.clone()].into_iter().chain(width))));
            String::new()
        });
        // Before Python 3.12, an f-string holds neither its own quotes nor a backslash.
        if py.text.contains(['\\', '\'', '#', '{']) || py.text.contains("lambda") {
            self.flush(stream, output);
            py = self.hold("text", py);
        }
        let colon = if specification.is_empty() { "" } else { ":" };
        output.formatted += &format!("{{{}{colon}{specification}}}", py.at(Prec::Or).replace('"', "'"));
        output.has_fields = true;
    }

    fn flush(&mut self, stream: &Value, output: &mut Output) {
        let Output { plain, formatted, has_fields, width } = std::mem::take(output);
        output.width = width;
        let file = match &*stream.py.text {
            "_COUT" => None,
            "_CERR" => Some("sys.stderr"),
            own => Some(own),
        };
        if !formatted.is_empty() {
            let (prefix, inside) = if has_fields { ("f", formatted) } else { ("", quoted(&plain)) };
            self.print((prefix, &inside, ""), file);
        }
    }

    /// Prints a string literal, given as its prefix, its inside, and what follows it.
    fn print(&mut self, (prefix, inside, after): (&str, &str, &str), file: Option<&str>) {
        let line = inside
            .strip_suffix("\\n")
            .filter(|rest| (rest.len() - rest.trim_end_matches('\\').len()) % 2 == 0);
        let text =
            Some(format!("{prefix}\"{}\"{after}", line.unwrap_or(inside))).filter(|text| text != "\"\"");
        let arguments =
            [text, line.is_none().then(|| "end=\"\"".to_owned()), file.map(|file| format!("file={file}"))];
        self.emit(Stmt::Line(Py::call("print", arguments.into_iter().flatten().map(Py::atom)).text));
    }

    pub(super) fn stream_method(
        &mut self,
        stream: &Value,
        name: &str,
        arguments: &[Node<'a>],
    ) -> Result<Option<Value>> {
        match (name, arguments) {
            ("str", []) => return Ok(Some(Value::new(stream.py.then(".written"), Type::Text))),
            ("flush", []) => {}
            ("precision", [digits]) => {
                let digits = self.index(*digits)?;
                self.set(
                    stream,
                    "precision",
                    digits.as_int().map(|it| it.to_string()),
                    digits,
                    &mut Output::default(),
                );
            }
            _ => return Ok(None),
        }
        Ok(Some(Value::void()))
    }

    pub(super) fn print_formatted(
        &mut self,
        name: &str,
        arguments: &[Node<'a>],
        at: Node<'a>,
    ) -> Result<Value> {
        self.note_printing();
        let (file, arguments) = match (name, arguments) {
            ("fprintf", [file, rest @ ..]) if ["stdout", "stderr"].contains(&self.text(*file)) => {
                ((self.text(*file) == "stderr").then_some("sys.stderr"), rest)
            }
            _ => (None, arguments),
        };
        let (format, nodes) = match (name, arguments) {
            ("puts", _) => ("%s\n".to_owned(), arguments),
            ("putchar", _) => ("%c".to_owned(), arguments),
            (_, [format, rest @ ..]) => (self.string(*format)?, rest),
            _ => return fail(at, "this needs a format", "pass one"),
        };
        let (mut python, mut rest, mut nodes, mut values) =
            (String::new(), format.as_str(), nodes.iter(), Vec::new());
        while let Some((before, after)) = rest.split_once('%') {
            let end = after
                .find(|c: char| "diuxXocsfFeEgG%aApn".contains(c))
                .filter(|&end| !"aApn".contains(&after[end..=end]));
            let Some(end) = end else {
                return fail(at, "this format is not translated", "use %d, %f, %e, %g or %s");
            };
            let (flags, letter) = (&after[..end], &after[end..=end]);
            let bits = if flags.contains(['l', 'z', 'j', 't']) { 64 } else { 32 };
            let ty = match letter {
                "u" | "x" | "X" | "o" => Type::Int(bits, super::model::Sign::Unsigned),
                "d" | "i" => Type::Int(bits, super::model::Sign::Signed),
                _ => Type::Auto,
            };
            for ty in std::iter::repeat_n(Type::INT, flags.matches('*').count())
                .chain((letter != "%").then_some(ty))
            {
                let Some(&node) = nodes.next() else {
                    return fail(at, "the format needs more values", "pass them");
                };
                values.push(self.value_of(node, &ty)?.py);
            }
            python.extend([
                before,
                "%",
                flags.trim_end_matches(char::is_alphabetic),
                if "ui".contains(letter) { "d" } else { letter },
            ]);
            rest = &after[end + 1..];
        }
        let python = python + rest;
        match values.is_empty() {
            true => self.print(("", &quoted(&python.replace("%%", "%")), ""), file),
            false => self.print(("", &quoted(&python), &format!(" % {}", Py::tuple(values))), file),
        }
        Ok(Value::void())
    }
}

impl Output {
    fn text(&mut self, text: &str) {
        self.plain += text;
        self.formatted += &quoted(text).replace('{', "{{").replace('}', "}}");
    }
}
