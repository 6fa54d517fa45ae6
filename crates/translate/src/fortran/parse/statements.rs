//! The executable statements that hold no block.

use super::Parser;
use super::constructs::concurrent;
use super::cursor::Cursor;
use crate::fortran::tree::{Expr, Io, Op, Result, Stmt, fail, keyword_value};
use crate::python::Label;

/// Statements that have no translation: how each starts, what it is called, and the way forward.
const REFUSED: [(&str, &str, &str); 8] = [
    ("entry", "`entry`", "make it a subroutine of its own"),
    ("assign", "`assign`", "use a computed `go to` or `select case`"),
    ("namelist", "`namelist`", "read the values with list-directed input"),
    ("pointer(", "a Cray pointer", "use an allocatable, or an index into an array"),
    ("selecttype", "`select type`", "give the type a field that says which variant it is"),
    ("backspace", "`backspace`", "read the line into a string, and read from that twice"),
    ("inquire", "`inquire`", "open the file with `iostat=`"),
    ("enum", "`enum`", "declare integer parameters"),
];

pub fn numbered(label: u32) -> Label {
    format!("goto_{label}").into()
}

fn jump(cursor: &mut Cursor) -> Result<Stmt> {
    let start = cursor.at;
    let Some(label) = cursor.digits() else { return cursor.expected("a label") };
    Ok(Stmt::Goto(numbered(label), cursor.span_from(start)))
}

fn compared(value: &Expr, operator: &'static str, number: i64) -> Expr {
    Expr::binary(Op::Compare(operator), value.clone(), Expr::int(number, value.span))
}

fn assignment(cursor: &mut Cursor, mask: Expr) -> Result<Stmt> {
    let target = cursor.primary()?;
    cursor.expect("=")?;
    Ok(Stmt::Assign([target, cursor.value_or_target()?, mask]))
}

impl Parser<'_> {
    pub(super) fn simple_statement(&mut self, cursor: &mut Cursor, block: &mut Vec<Stmt>) -> Result<()> {
        const WORDS: [&str; 21] = [
            "if",
            "call",
            "continue",
            "goto",
            "return",
            "exit",
            "cycle",
            "stop",
            "errorstop",
            "allocate",
            "deallocate",
            "nullify",
            "where",
            "forall",
            "print",
            "read",
            "write",
            "open",
            "close",
            "rewind",
            "flush",
        ];
        if cursor.is_assignment() {
            block.push(assignment(cursor, Expr::default())?);
            return cursor.expect_end();
        }
        match cursor.eat_any(&WORDS) {
            Some("if") => self.if_statement(cursor, block)?,
            Some("call") => block.push(Stmt::Call(cursor.primary()?)),
            Some("continue") => {}
            Some("goto") if cursor.eat("(") => self.computed_jump(cursor, block)?,
            Some("goto") => block.push(jump(cursor)?),
            Some("return") => block.push(Stmt::Return),
            Some(word @ ("exit" | "cycle")) => block.push(self.loop_jump(word, cursor)?),
            Some(word @ ("stop" | "errorstop")) => {
                let code = if cursor.is_done() { Expr::default() } else { cursor.expr()? };
                block.push(Stmt::Stop { code, is_error: word == "errorstop" });
            }
            Some(word @ ("allocate" | "deallocate")) => allocation(word, cursor, block)?,
            Some("nullify") => block.extend(cursor.arguments()?.into_iter().map(|pointer| {
                let nothing = Expr::new(Op::Apply, vec![Expr::name("null", pointer.span)], pointer.span);
                Stmt::Assign([pointer, nothing.wrapped(Op::Target), Expr::default()])
            })),
            Some("where") => {
                let mask = cursor.parenthesized()?;
                block.push(assignment(cursor, mask)?);
            }
            Some("forall") => {
                let mut heading = *cursor;
                cursor.skip_parentheses();
                block.extend(concurrent(&mut heading, vec![assignment(cursor, Expr::default())?], true)?);
            }
            Some(verb) => self.input_or_output(verb, cursor, block)?,
            None => return refuse(cursor),
        }
        cursor.expect_end()
    }

    fn if_statement(&mut self, cursor: &mut Cursor, block: &mut Vec<Stmt>) -> Result<()> {
        let condition = cursor.parenthesized()?;
        if !cursor.rest().first().is_some_and(u8::is_ascii_digit) {
            let mut body = Vec::new();
            self.simple_statement(cursor, &mut body)?;
            block.push(Stmt::If(condition, body, Vec::new()));
            return Ok(());
        }
        let Ok([negative, zero, positive]) = <[Stmt; 3]>::try_from(cursor.separated(jump)?) else {
            return cursor.expected("three labels");
        };
        let same = |a: &Stmt, b: &Stmt| matches!((a, b), (Stmt::Goto(a, _), Stmt::Goto(b, _)) if a == b);
        let when = |test, jump| Stmt::If(test, vec![jump], Vec::new());
        if same(&negative, &zero) {
            block.push(when(compared(&condition, "<=", 0), zero));
        } else if same(&zero, &positive) {
            block.push(when(compared(&condition, "<", 0), negative));
        } else if same(&negative, &positive) {
            block.push(when(compared(&condition, "==", 0), zero));
        } else {
            let value = self.hold("tested", condition, block);
            block.extend([when(compared(&value, "<", 0), negative), when(compared(&value, "==", 0), zero)]);
        }
        block.push(positive);
        Ok(())
    }

    fn computed_jump(&mut self, cursor: &mut Cursor, block: &mut Vec<Stmt>) -> Result<()> {
        let jumps = cursor.separated(jump)?;
        cursor.expect(")")?;
        cursor.eat(",");
        let selector = self.hold("selector", cursor.expr()?, block);
        let cases = (1..).zip(jumps);
        block.extend(
            cases.map(|(number, jump)| Stmt::If(compared(&selector, "==", number), vec![jump], Vec::new())),
        );
        Ok(())
    }

    fn loop_jump(&self, word: &str, cursor: &mut Cursor) -> Result<Stmt> {
        let name = cursor.optional_name();
        let mut open = self.state.open.iter();
        let target = open.rfind(|open| if name.is_some() { open.name == name } else { open.cycle.is_some() });
        match target.and_then(|open| if word == "exit" { Some(&open.exit) } else { open.cycle.as_ref() }) {
            Some(label) => Ok(Stmt::Goto(label.clone(), cursor.whole_span())),
            None => {
                fail(cursor.whole_span(), format!("this `{word}` is not inside its loop"), "move it there")
            }
        }
    }

    fn input_or_output(
        &mut self,
        verb: &'static str,
        cursor: &mut Cursor,
        block: &mut Vec<Stmt>,
    ) -> Result<()> {
        let span = cursor.whole_span();
        let mut options = match verb {
            _ if verb != "print" && cursor.sees("(") => cursor.arguments()?,
            "print" | "read" => vec![Expr::new(Op::Star, Vec::new(), span), cursor.argument()?],
            _ => vec![cursor.expr()?],
        };
        for (option, keyword) in options.iter_mut().zip(["unit", "fmt"]) {
            if !matches!(option.op, Op::Keyword(_)) {
                *option = std::mem::take(option).wrapped(Op::Keyword(keyword.to_owned()));
            }
        }
        cursor.eat(",");
        let items = if cursor.is_done() { Vec::new() } else { cursor.separated(Cursor::expr)? };
        let has = |keyword| keyword_value(&options, keyword).or(keyword_value(&options, "iostat")).is_some();
        let handles = [has("end"), has("err")];
        let mut io = Io { verb: if verb == "print" { "write" } else { verb }, options, items, handles, span };

        // `end=` and `err=` are tests of the status.
        let mut jumps = Vec::new();
        for (keyword, operator) in [("end", "<"), ("err", ">")] {
            let Some(Expr { op: Op::Number(label), span, .. }) = io.option(keyword) else { continue };
            let jump = Stmt::Goto(numbered(label.parse().unwrap_or(0)), *span);
            let status = io.option("iostat").cloned().unwrap_or_else(|| {
                let status = self.hold("status", Expr::int(0, io.span), block);
                io.options.push(status.clone().wrapped(Op::Keyword("iostat".to_owned())));
                status
            });
            jumps.push(Stmt::If(compared(&status, operator, 0), vec![jump], Vec::new()));
        }
        block.push(Stmt::Io(Box::new(io)));
        block.append(&mut jumps);
        Ok(())
    }
}

fn allocation(word: &str, cursor: &mut Cursor, block: &mut Vec<Stmt>) -> Result<()> {
    cursor.expect("(")?;
    let spec = cursor.attempt(|cursor| cursor.type_spec().ok().flatten().filter(|_| cursor.eat("::")));
    let arguments = cursor.separated(Cursor::argument)?;
    let (options, objects): (Vec<_>, _) =
        arguments.into_iter().partition(|argument| matches!(argument.op, Op::Keyword(_)));
    let span = cursor.whole_span();
    let option = |name| keyword_value(&options, name).cloned().unwrap_or_default();
    let source = match spec.filter(|spec| spec.length.is_given()) {
        Some(spec) => {
            let blank = Expr::new(Op::Text(" ".to_owned()), Vec::new(), span);
            Expr::new(Op::Apply, vec![Expr::name("repeat", span), blank, spec.length], span)
        }
        None => option("source"),
    };
    block.extend(objects.into_iter().map(|object| match word {
        "allocate" => Stmt::Allocate([object, source.clone(), option("mold")]),
        _ => Stmt::Deallocate(object),
    }));
    block.extend(
        keyword_value(&options, "stat")
            .map(|stat| Stmt::Assign([stat.clone(), Expr::int(0, span), Expr::default()])),
    );
    cursor.expect(")")
}

fn refuse(cursor: &mut Cursor) -> Result<()> {
    let span = cursor.whole_span();
    if let Some((_, what, help)) = REFUSED.iter().find(|(start, ..)| cursor.sees(start)) {
        fail(span, format!("{what} is not translated"), *help)
    } else if ["end", "else", "case"].iter().any(|word| cursor.sees(word)) {
        fail(span, "this statement matches no open construct", "check the constructs above it")
    } else if matches!(cursor.declaration(), Ok(Some(_))) {
        fail(span, "this declaration follows an executable statement", "move it up")
    } else {
        fail(span, "this statement is not understood", "check that a compiler accepts the file")
    }
}
