//! Formatting: `str`, `repr`, `format`, f-strings, `%` and `str.format`.

use frazil_abi::{Cause, Width};
use frazil_flow::Const;
use frazil_ir::{Atom, Value, primitives as p};

use super::binding::Arguments;
use super::direct::DirectCall;
use super::templates::{self, Field, Piece, Source, Takes};
use super::{Builder, Step, Stop};
use crate::registry::Returns;

impl Builder<'_, '_> {
    pub(super) fn text(&mut self, text: &str) -> Value {
        self.literal(Const::Str(text.into()))
    }

    /// `str(value)`.
    pub(super) fn stringify(&mut self, value: Value) -> Step {
        self.format_field(value, Some('s'), None)
    }

    pub(super) fn format_field(
        &mut self,
        value: Value,
        conversion: Option<char>,
        spec: Option<Value>,
    ) -> Step {
        self.dispatch(value, &mut |b, value| {
            if let Some(method) =
                b.method_for_text(&b.atom(value), conversion).filter(|_| spec.is_none() && !b.is_nested)
                && let Some(function) = b.special_method(&b.atom(value), method)?
            {
                let method = b.text(if conversion == Some('r') { "__repr__" } else { "__str__" });
                return b.call_library("text_by_method", &[value, function, method]);
            }
            if !b.are_plain_data(&[value])
                || b.is_numpy(value)
                || spec.is_some_and(|spec| !b.ty(spec).is(&Atom::Str))
            {
                return b.call_out_described(Returns::Str);
            }
            b.format_plain_data(value, conversion, spec)
        })
    }

    /// The method of an instance that gives its text.
    fn method_for_text(&mut self, atom: &Atom, conversion: Option<char>) -> Option<&'static str> {
        let is_own =
            |class: &frazil_abi::Class| class.base == Some(frazil_abi::Base::Object) && !class.is_enum;
        self.class(self.user_class(atom)?).filter(|class| is_own(class))?;
        match conversion {
            None if self.overrides(atom, "__format__") => None,
            None | Some('s') if self.overrides(atom, "__str__") => Some("__str__"),
            _ => (conversion != Some('a')).then_some("__repr__"),
        }
    }

    /// The value has been dispatched on.
    fn format_plain_data(&mut self, value: Value, conversion: Option<char>, spec: Option<Value>) -> Step {
        let Some(spec) = spec.filter(|spec| self.known_str(*spec).is_none_or(|spec| !spec.is_empty())) else {
            return self.convert_to_text(value, conversion.unwrap_or('s'));
        };
        let value = conversion.map_or(Ok(value), |conversion| self.convert_to_text(value, conversion))?;
        Ok(match self.atom(value) {
            Atom::Str => self.prim(&p::FORMAT_STR, &[value, spec]),
            Atom::Float => self.prim(&p::FORMAT_FLOAT, &[value, spec]),
            Atom::Int(_) => {
                let big = self.as_big(value);
                self.prim(&p::FORMAT_INT, &[big, spec])
            }
            _ => self.format_by_cpython("{:{}}", &[value, spec]),
        })
    }

    fn convert_to_text(&mut self, value: Value, conversion: char) -> Step {
        Ok(match self.atom(value) {
            Atom::Str if conversion == 's' => value,
            Atom::Str if conversion == 'r' => self.prim(&p::STR_REPR, &[value]),
            Atom::None => self.text("None"),
            Atom::Bool => self.branch(value, |b| Ok(b.text("True")), |b| Ok(b.text("False")))?,
            Atom::Float => self.prim(&p::STR_FROM_FLOAT, &[value]),
            Atom::Int(_) => {
                let big = self.as_big(value);
                self.prim(&p::STR_FROM_INT, &[big])
            }
            _ => self.format_by_cpython(&format!("{{!{conversion}}}"), &[value]),
        })
    }

    /// Through a template, since an f-string does not look up `format` or `repr`, which a program may replace.
    fn format_by_cpython(&mut self, template: &str, args: &[Value]) -> Value {
        let call = DirectCall::new(format!("'{template}'.format"), Atom::Str.into());
        self.call_directly(call, &Arguments::positional(args))
    }

    pub(super) fn concatenate(&mut self, pieces: &[Value]) -> Step {
        if !pieces.iter().all(|piece| self.ty(*piece).is(&Atom::Str)) {
            return Err(Stop::Unsupported);
        }
        Ok(match pieces {
            [] => self.text(""),
            [only] => *only,
            _ => self.prim(&p::STR_BUILD, pieces),
        })
    }

    pub(super) fn percent_format(&mut self, template: Value, values: Value) -> Step {
        let atom = self.atom(values);
        let given = if atom.is_fixed_tuple() { self.parts(values) } else { vec![values] };
        let takes_all = |pieces: &Vec<Piece>| {
            self.is_tuple(&atom) == atom.is_fixed_tuple()
                && pieces.iter().filter(|piece| matches!(piece, Piece::Field(_))).count() == given.len()
        };
        let pieces = self
            .known_str(template)
            .and_then(|template| templates::parse_percent(&template))
            .filter(takes_all);
        pieces
            .and_then(|pieces| self.fill_template(&pieces, &Arguments::positional(&given)))
            .unwrap_or_else(|| self.call_operator("mod", &[template, values], Atom::Str.into()))
    }

    /// `str.format`. Gives nothing unless its template is a literal with simple fields.
    pub(super) fn brace_format(&mut self, args: &Arguments) -> Option<Step> {
        let pieces = templates::parse_braces(&self.known_str(args.positional[0])?)?;
        let positional = args.positional[1..].to_vec();
        self.fill_template(&pieces, &Arguments { positional, ..args.clone() })
    }

    fn field_value(&self, field: &Field, args: &Arguments) -> Option<Value> {
        let value = match &field.source {
            Source::Position(position) => *args.positional.get(*position)?,
            Source::Keyword(keyword) => args.keywords.iter().find(|(name, _)| **name == **keyword)?.1,
        };
        let suits = match field.takes {
            Takes::Anything => self.are_plain_data(&[value]) && !self.is_numpy(value),
            Takes::Number => self.ty(value).all(Atom::is_number),
            Takes::Integer | Takes::CodePoint => self.ty(value).all(Atom::is_integer),
        };
        suits.then_some(value)
    }

    fn fill_template(&mut self, pieces: &[Piece], args: &Arguments) -> Option<Step> {
        let suits =
            |piece: &Piece| !matches!(piece, Piece::Field(field) if self.field_value(field, args).is_none());
        pieces.iter().all(suits).then(|| {
            let texts = pieces.iter().map(|piece| match piece {
                Piece::Text(text) => Ok(self.text(text)),
                Piece::Field(field) => {
                    let value = self.field_value(field, args).expect("every field has one");
                    self.nested(|b| b.dispatch(value, &mut |b, value| b.fill_field(field, value)))
                }
            });
            let texts: Vec<Value> = texts.collect::<Step<_>>()?;
            self.concatenate(&texts)
        })
    }

    fn fill_field(&mut self, field: &Field, value: Value) -> Step {
        let value = match field.takes {
            Takes::Anything => value,
            Takes::Integer => self.as_big(value),
            Takes::Number => self.as_float(value)?,
            Takes::CodePoint => {
                let code = self.resize(value, Width::Bits64, Cause::Raises);
                self.prim(&p::CHR, &[code])
            }
        };
        let specification = self.text(&field.specification);
        self.format_plain_data(value, field.conversion, Some(specification))
    }
}
