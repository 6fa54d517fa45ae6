//! `write` as a plain `print`, which the other languages can take up. The numbers are the same as
//! Fortran's, but their layout is Python's.

use super::Lowering;
use crate::fortran::tree::{Expr, Io, Op, Type};
use crate::python::{Py, Stmt, quoted};

#[derive(Clone)]
enum Piece {
    Text(String),
    /// A value, with Python's specification of its format.
    Field(String),
}

impl Lowering<'_> {
    pub(super) fn plain_write(&mut self, io: &Io, block: &mut Vec<Stmt>) {
        let stream = match io.option("unit").map(|unit| (&unit.op, self.program.constant(unit))) {
            Some((Op::Star, _) | (_, Some(6))) => Some(None),
            Some((_, Some(0))) => Some(Some(Py::atom("file=sys.stderr"))),
            _ => None,
        };
        let arguments = match io.option("fmt").map(|format| &format.op) {
            _ if io.items.iter().any(|item| item.op == Op::ImpliedDo || item.ty.is_derived()) => None,
            Some(Op::Star) => Some(self.exprs(&io.items)),
            Some(Op::Text(format)) if io.items.iter().all(|item| item.rank == 0) => {
                pieces(&mut format.as_str())
                    .and_then(|pieces| self.formatted(&pieces, &io.items, block))
                    .map(|text| vec![text])
            }
            _ => None,
        };
        let (Some(stream), Some(arguments)) = (stream, arguments) else {
            let help = "write scalars to unit `*` with a constant format, or translate to Python";
            self.refuse(io.span, "this `write` is translated only to Python", help);
            return;
        };
        let stays = io
            .option("advance")
            .is_some_and(|it| matches!(&it.op, Op::Text(text) if text.eq_ignore_ascii_case("no")));
        let call =
            Py::call("print", arguments.into_iter().chain(stays.then(|| Py::atom("end=\"\""))).chain(stream));
        self.emit(Stmt::Line(call.text), block);
    }

    fn formatted(&mut self, pieces: &[Piece], items: &[Expr], block: &mut Vec<Stmt>) -> Option<Py> {
        let (mut text, mut items) = (String::new(), items.iter());
        for piece in pieces {
            match piece {
                Piece::Text(literal) => text += &quoted(literal).replace('{', "{{").replace('}', "}}"),
                Piece::Field(specification) => {
                    let Some(item) = items.next() else { break };
                    let mut value = self.expr(item);
                    if item.ty == Type::Logical {
                        value = Py::choice(&value, &Py::string("T"), &Py::string("F"));
                    }
                    // Before Python 3.12, an f-string holds no quotes of its own kind.
                    if value.text.contains(['"', '\\']) {
                        value = self.hold("field", value);
                        block.append(&mut self.frame.pending);
                    }
                    text += &format!(
                        "{{{value}{}{specification}}}",
                        if specification.is_empty() { "" } else { ":" }
                    );
                }
            }
        }
        items.next().is_none().then(|| Py::atom(format!("f\"{text}\"")))
    }
}

fn number(format: &mut &str) -> Option<usize> {
    let (digits, rest) = format.split_at(format.find(|c: char| !c.is_ascii_digit()).unwrap_or(format.len()));
    *format = rest;
    digits.parse().ok().filter(|number| *number < 1000)
}

/// The pieces of a format or of a group in it, up to the closing parenthesis.
fn pieces(format: &mut &str) -> Option<Vec<Piece>> {
    *format = format.trim_start().strip_prefix('(')?;
    let mut all = Vec::new();
    loop {
        *format = format.trim_start_matches([' ', ',']);
        let count = number(format).unwrap_or(1);
        let letter = format.chars().next()?.to_ascii_lowercase();
        if letter == '(' {
            let group = pieces(format)?;
            all.extend(std::iter::repeat_n(group, count).flatten());
            continue;
        }
        *format = &format[letter.len_utf8()..];
        let piece = match letter {
            ')' => return Some(all),
            'p' => continue,
            'x' => Piece::Text(" ".to_owned()),
            '/' => Piece::Text("\n".to_owned()),
            '\'' | '"' => {
                let (text, rest) = format.split_once(letter)?;
                *format = rest;
                Piece::Text(text.chars().chain(rest.starts_with(letter).then_some(letter)).collect())
            }
            'a' | 'l' | 'i' | 'f' | 'e' | 'd' | 'g' => Piece::Field(specification(letter, format)),
            _ => return None,
        };
        all.extend(std::iter::repeat_n(piece, count));
    }
}

fn specification(letter: char, format: &mut &str) -> String {
    *format = format.trim_start_matches(['s', 'S']);
    let width = number(format).filter(|width| *width > 0).map(|width| width.to_string()).unwrap_or_default();
    let mut after =
        |mark: &[char]| format.strip_prefix(mark).and_then(|rest| (*format = rest, number(format)).1);
    let digits = after(&['.']);
    after(&['e', 'E']);
    match (letter, digits) {
        ('a' | 'l', _) if !width.is_empty() => format!(">{width}"),
        ('f' | 'g', Some(digits)) => format!("{width}.{digits}{letter}"),
        ('e' | 'd', Some(digits)) => format!("{width}.{digits}E"),
        _ => width,
    }
}
