//! Input and output. The helpers in `records.py` interpret formats, so the text is what gfortran writes.

use super::Lowering;
use super::storage::dtype;
use crate::Audience;
use crate::fortran::tree::{Expr, Io, Op, Type};
use crate::python::{Py, Stmt};

/// The options that each statement takes, beside `unit`, `iostat`, `end` and `err`.
const OPTIONS: [(&str, &[&str]); 4] = [
    ("write", &["fmt", "advance"]),
    ("read", &["fmt"]),
    ("open", &["file", "status", "action", "position", "newunit"]),
    ("close", &["status"]),
];

impl Lowering<'_> {
    pub(super) fn io(&mut self, io: &Io, block: &mut Vec<Stmt>) {
        self.check_options(io);
        let mut body = Vec::new();
        match io.verb {
            "write" if self.audience == Audience::Printers => self.plain_write(io, &mut body),
            _ if self.audience == Audience::Printers => {
                self.refuse(
                    io.span,
                    format!("`{}` is translated only to Python", io.verb),
                    "take the values as arguments",
                );
            }
            "write" => self.write(io, &mut body),
            "read" => self.read(io, &mut body),
            _ => self.file_statement(io, &mut body),
        }
        let Some(status) = io.option("iostat") else { return block.append(&mut body) };
        self.store(status, Py::int(0), block);
        block.push(Stmt::Suite("try".to_owned(), body));
        let outcomes = [("except EOFError", -1), ("except (OSError, ValueError)", 1)];
        for ((clause, value), _) in outcomes.into_iter().zip(io.handles).filter(|(_, is_handled)| *is_handled)
        {
            let mut handler = Vec::new();
            self.store(status, Py::int(value), &mut handler);
            block.push(Stmt::Suite(clause.to_owned(), handler));
        }
    }

    fn check_options(&mut self, io: &Io) {
        let own = OPTIONS.iter().find(|(verb, _)| *verb == io.verb).map_or(&[][..], |(_, options)| options);
        for option in &io.options {
            let Op::Keyword(keyword) = &option.op else { continue };
            let is_default = |text: &str| ["formatted", "sequential"].contains(&&*text.to_ascii_lowercase());
            let is_default =
                matches!(&option.args[0].op, Op::Text(text) if is_default(text)) && io.verb == "open";
            if !own.contains(&&**keyword)
                && !["unit", "iostat", "end", "err"].contains(&&**keyword)
                && !is_default
            {
                self.refuse(
                    option.span,
                    format!("`{keyword}=` is not translated"),
                    "use sequential, formatted records",
                );
            }
        }
        let format = io.option("fmt");
        let has_format =
            format.is_some_and(|it| it.op == Op::Star || it.ty == Type::Character && it.rank == 0);
        if ["read", "write"].contains(&io.verb) && !has_format {
            self.refuse(
                io.span,
                format!("a `{}` with no format string is not translated", io.verb),
                "give it `*` or a format",
            );
        }
    }

    fn unit_of(&mut self, io: &Io) -> Py {
        match io.option("unit") {
            Some(unit) if unit.rank > 0 => {
                self.refuse(unit.span, "an array as a file is not translated", "use one string")
            }
            Some(unit) if unit.op != Op::Star => self.expr(unit),
            _ if io.verb == "open" => Py::atom("None"),
            _ => Py::int(if io.verb == "read" { 5 } else { 6 }),
        }
    }

    fn format_of(&mut self, io: &Io) -> Py {
        io.option("fmt")
            .filter(|format| format.op != Op::Star)
            .map_or(Py::string("*"), |format| self.expr(format))
    }

    fn write(&mut self, io: &Io, block: &mut Vec<Stmt>) {
        let (unit, format) = (self.unit_of(io), self.format_of(io));
        let is_list_directed = format.text == "\"*\"";
        // The width of a list-directed integer depends on its kind.
        let each = &mut |this: &mut Self, item: &Expr| match item.ty {
            Type::Int(1 | 2 | 8) if is_list_directed && item.rank == 0 => {
                this.expr(item).inside(&dtype(item.ty))
            }
            _ => this.expr(item),
        };
        let items = io.items.iter().map(|item| {
            if item.op == Op::ImpliedDo { self.comprehension(item, each) } else { each(self, item) }
        });
        let mut arguments: Vec<_> = [format].into_iter().chain(items).collect();
        if let Some(string) = io.option("unit").filter(|unit| unit.ty == Type::Character) {
            let text = Py::call("_fit", [Py::call("_format", arguments), unit.inside("len")]);
            self.store(string, text, block);
        } else {
            arguments.extend(
                io.option("advance").map(|advance| Py::atom(format!("advance={}", self.expr(advance)))),
            );
            let call = match is_list_directed && unit.text == "6" {
                true => Py::call("_print", arguments.into_iter().skip(1)),
                false => Py::call("_write", [unit].into_iter().chain(arguments)),
            };
            self.emit(Stmt::Line(call.text), block);
        }
        for item in io.items.iter().filter(|item| item.op == Op::ImpliedDo) {
            if self.frame.liveness.after_loop.contains(&item.args[0].span) {
                let (_, last) = self.range_and_final_value(&item.args[..4]);
                self.store(&item.args[0], last, block);
            }
        }
    }

    fn read(&mut self, io: &Io, block: &mut Vec<Stmt>) {
        let reader = Py::call("_Reader", [self.unit_of(io), self.format_of(io)]);
        if io.items.is_empty() {
            return self.emit(Stmt::Line(reader.text), block);
        }
        let record = self.frame.reader.take().unwrap_or_else(|| self.temporary("record"));
        self.emit(Stmt::assign(&record, reader), block);
        self.read_items(&record, &io.items, block);
        self.frame.reader = Some(record);
    }

    fn read_items(&mut self, record: &Py, items: &[Expr], block: &mut Vec<Stmt>) {
        for item in items {
            let value = match item.ty {
                _ if item.op == Op::ImpliedDo => {
                    let body = |this: &mut Self| {
                        let mut body = Vec::new();
                        this.read_items(record, &item.args[4..], &mut body);
                        body
                    };
                    self.counted_loop(&item.args[..4], false, block, body);
                    continue;
                }
                Type::Derived(_) | Type::Complex(_) => {
                    self.refuse(item.span, "reading this type is not translated", "read its parts")
                }
                _ if item.rank > 0 => {
                    let (array, place) = (self.expr(item), self.elementwise_place(item));
                    self.emit(Stmt::assign(place, record.then(format_args!(".like({array})"))), block);
                    continue;
                }
                Type::Int(_) => record.then(".integer()"),
                Type::SINGLE => record.then(".real()").inside("np.float32"),
                Type::Logical => record.then(".logical()"),
                Type::Character => record.then(format_args!(".text(len({}))", self.expr(item))),
                _ => record.then(".real()"),
            };
            self.store(item, value, block);
        }
    }

    fn file_statement(&mut self, io: &Io, block: &mut Vec<Stmt>) {
        let mut arguments = vec![self.unit_of(io)];
        for keyword in ["file", "status", "action", "position"] {
            arguments
                .extend(io.option(keyword).map(|value| Py::atom(format!("{keyword}={}", self.expr(value)))));
        }
        let call = Py::call(&format!("_{}", io.verb), arguments);
        match io.option("newunit") {
            Some(unit) => self.store(unit, call, block),
            None => self.emit(Stmt::Line(call.text), block),
        }
    }
}
