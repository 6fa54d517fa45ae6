//! Reads the templates of `%` and `str.format` at compile time, into what an f-string would have.

use std::iter::Peekable;
use std::str::Chars;

pub enum Piece {
    Text(String),
    Field(Field),
}

pub struct Field {
    pub source: Source,
    pub takes: Takes,
    /// `s`, `r` or `a`.
    pub conversion: Option<char>,
    pub specification: String,
}

pub enum Source {
    Position(usize),
    Keyword(String),
}

/// The values on which a field of a `%` template means what its specification does.
#[derive(Clone, Copy, PartialEq)]
pub enum Takes {
    Anything,
    Integer,
    Number,
    /// An integer, to be shown as the character of that code.
    CodePoint,
}

fn push_text(pieces: &mut Vec<Piece>, character: char) {
    match pieces.last_mut() {
        Some(Piece::Text(text)) => text.push(character),
        _ => pieces.push(Piece::Text(character.into())),
    }
}

fn take_while(characters: &mut Peekable<Chars>, accept: impl Fn(char) -> bool) -> String {
    std::iter::from_fn(|| characters.next_if(|character| accept(*character))).collect()
}

/// Gives nothing for a template that is invalid, or that has a field with no equivalent.
pub fn parse_percent(template: &str) -> Option<Vec<Piece>> {
    let (mut characters, mut pieces, mut positions) = (template.chars().peekable(), Vec::new(), 0..);
    while let Some(character) = characters.next() {
        if character != '%' || characters.next_if_eq(&'%').is_some() {
            push_text(&mut pieces, character);
        } else {
            pieces.push(Piece::Field(percent_field(&mut characters, positions.next()?)?));
        }
    }
    Some(pieces)
}

fn percent_field(characters: &mut Peekable<Chars>, position: usize) -> Option<Field> {
    let flags = take_while(characters, |flag| "-+ 0#".contains(flag));
    let width = take_while(characters, |digit| digit.is_ascii_digit());
    let precision =
        characters.next_if_eq(&'.').map(|_| take_while(characters, |digit| digit.is_ascii_digit()));
    let precision = precision.map(|digits| format!(".{digits:0>1}")).unwrap_or_default();
    let (takes, conversion, kind) = match characters.next()? {
        conversion @ ('s' | 'r' | 'a') => (Takes::Anything, Some(conversion), String::new()),
        'c' if precision.is_empty() => (Takes::CodePoint, None, String::new()),
        'd' | 'i' | 'u' if precision.is_empty() => (Takes::Integer, None, String::new()),
        kind @ ('x' | 'X' | 'o') if precision.is_empty() => (Takes::Integer, None, kind.into()),
        kind @ ('e' | 'E' | 'f' | 'F' | 'g' | 'G') => (Takes::Number, None, kind.into()),
        _ => return None,
    };
    let is_number = matches!(takes, Takes::Integer | Takes::Number);
    let flag = |flag: &'static str| (is_number && flags.contains(flag)).then_some(flag);
    let (align, zeros) = match () {
        () if width.is_empty() => ("", ""),
        () if flags.contains('-') => ("<", ""),
        () => flag("0").map_or((">", ""), |zeros| ("", zeros)),
    };
    let (sign, alternate) = (flag("+").or(flag(" ")).unwrap_or_default(), flag("#").unwrap_or_default());
    let specification = format!("{align}{sign}{alternate}{zeros}{width}{precision}{kind}");
    Some(Field { source: Source::Position(position), takes, conversion, specification })
}

/// Gives nothing for a template that is invalid, or whose fields nest or take attributes or items.
pub fn parse_braces(template: &str) -> Option<Vec<Piece>> {
    let (mut characters, mut pieces) = (template.chars().peekable(), Vec::new());
    let (mut unnumbered, mut is_numbered) = (0, false);
    while let Some(character) = characters.next() {
        if !"{}".contains(character) || characters.next_if_eq(&character).is_some() {
            push_text(&mut pieces, character);
            continue;
        }
        let name = take_while(&mut characters, |letter| letter.is_ascii_alphanumeric() || letter == '_');
        let source = match name.parse() {
            Ok(position) => {
                is_numbered = true;
                Source::Position(position)
            }
            Err(_) if name.is_empty() => {
                unnumbered += 1;
                Source::Position(unnumbered - 1)
            }
            Err(_) => Source::Keyword(name),
        };
        let conversion = match characters.next_if_eq(&'!') {
            Some(_) => Some(characters.next_if(|conversion| "sra".contains(*conversion))?),
            None => None,
        };
        let specification =
            characters.next_if_eq(&':').map(|_| take_while(&mut characters, |c| !"{}".contains(c)));
        characters.next_if(|last| (character, *last) == ('{', '}'))?;
        let specification = specification.unwrap_or_default();
        pieces.push(Piece::Field(Field { source, takes: Takes::Anything, conversion, specification }));
    }
    (unnumbered == 0 || !is_numbered).then_some(pieces)
}
