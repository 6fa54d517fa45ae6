//! Formatting. Strings and 64-bit integers are joined natively; CPython formats the rest.

use frazil_flow::Const;
use frazil_ir::{Atom, CONTENTS, INT, Value, primitives as p};

use super::{Builder, Step, Stop};
use crate::registry::Returns;

/// One piece of a `%` format that has no flags, width or precision.
enum Piece {
    Text(String),
    Field(char),
}

fn parse_simple_format(format: &str) -> Option<Vec<Piece>> {
    let mut pieces = Vec::new();
    let mut characters = format.chars();
    while let Some(character) = characters.next() {
        let field =
            if character == '%' { Some(characters.next()?).filter(|next| *next != '%') } else { None };
        match (field, pieces.last_mut()) {
            (Some(conversion @ ('s' | 'd' | 'i' | 'c')), _) => pieces.push(Piece::Field(conversion)),
            (Some(_), _) => return None,
            (None, Some(Piece::Text(text))) => text.push(character),
            (None, _) => pieces.push(Piece::Text(character.into())),
        }
    }
    Some(pieces)
}

impl Builder<'_, '_> {
    /// `str(value)`.
    pub(super) fn stringify(&mut self, value: Value) -> Step {
        self.dispatch(value, &mut |b, value| match b.atom(value) {
            Atom::Str => Ok(value),
            INT => Ok(b.prim(&p::STR_BUILD, &[value])),
            Atom::Float => Ok(b.prim(&p::STR_FROM_FLOAT, &[value])),
            _ => b.call_out_described(Returns::Str),
        })
    }

    pub(super) fn format_field(
        &mut self,
        value: Value,
        conversion: Option<char>,
        spec: Option<Value>,
    ) -> Step {
        match (conversion, spec) {
            (None | Some('s'), None) => self.stringify(value),
            _ => self.call_out_described(Returns::Str),
        }
    }

    pub(super) fn concatenate(&mut self, pieces: &[Value]) -> Step {
        if !pieces.iter().all(|piece| self.ty(*piece).is(&Atom::Str)) {
            return Err(Stop::Unsupported);
        }
        Ok(self.prim(&p::STR_BUILD, pieces))
    }

    pub(super) fn percent_format(&mut self, format: Value, values: Value) -> Step {
        let pieces =
            self.known_str(format).and_then(|format| parse_simple_format(&format)).unwrap_or_default();
        let values = if self.atom(values).is_fixed_tuple() { self.parts(values) } else { vec![values] };
        let conversions: Vec<char> = pieces
            .iter()
            .filter_map(|piece| if let Piece::Field(c) = piece { Some(*c) } else { None })
            .collect();
        let is_simple = |(conversion, value): (&char, &Value)| {
            self.ty(*value).is(&INT) || (*conversion == 's' && self.ty(*value).is(&Atom::Str))
        };
        if pieces.is_empty()
            || conversions.len() != values.len()
            || !conversions.iter().zip(&values).all(is_simple)
        {
            return self.call_out_described(Returns::Str);
        }
        let mut values = values.into_iter();
        let mut operands = Vec::new();
        for piece in pieces {
            operands.push(match piece {
                Piece::Text(text) => self.literal(Const::Str(text.into())),
                Piece::Field(conversion) => {
                    let value = values.next().expect("the counts agree");
                    if conversion == 'c' { self.prim(&p::CHR, &[value]) } else { value }
                }
            });
        }
        Ok(self.prim(&p::STR_BUILD, &operands))
    }

    pub(super) fn join(&mut self, separator: Value, pieces: Value) -> Step {
        self.dispatch(pieces, &mut |b, pieces| match b.atom(pieces) {
            atom @ Atom::Heap(heap)
                if (b.is_list(&atom) || b.is_tuple(&atom)) && b.user_class(&atom).is_none() =>
            {
                if b.cx.lattice.field_type(heap, CONTENTS).all(|item| *item == Atom::Str) {
                    return Ok(b.prim(&p::STR_JOIN, &[separator, pieces]));
                }
                b.call_out_described(Returns::Str)
            }
            atom if b.is_iterator(&atom) || atom.is_fixed_tuple() => {
                b.call_library("join", &[separator, pieces])
            }
            _ => b.call_out_described(Returns::Str),
        })
    }
}
