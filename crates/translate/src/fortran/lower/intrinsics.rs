//! Intrinsic procedures: the rows of the table, and those that need more than a row.

use super::Lowering;
use super::storage::dtype;
use crate::Audience;
use crate::fortran::intrinsics::{self, Intrinsic, Shape};
use crate::fortran::resolve::inquiry;
use crate::fortran::tree::{Expr, Op, Type};
use crate::python::{Prec, Py, Stmt, Sum};

impl Lowering<'_> {
    pub(super) fn intrinsic(&mut self, name: &str, call: &Expr) -> Py {
        let row = intrinsics::find(name).expect("resolution found it");
        let Some(value) = self.by_hand(row, call).or_else(|| self.by_row(row, call)) else {
            return self.refuse(
                call.span,
                format!("`{name}` with these arguments is not translated"),
                "write it as a loop",
            );
        };
        // NumPy and `math` give some results in another type than Fortran's.
        let has_array = call.args.iter().any(|argument| argument.rank > 0);
        let is_inquiry = ["size", "len", "lbound", "ubound"].contains(&name);
        let changes_type = call.args.first().is_some_and(|first| first.ty != call.ty);
        match call.ty {
            Type::Int(_) if call.rank == 0 && has_array && !is_inquiry => value.inside("int"),
            Type::Int(_)
                if call.rank > 0 && (changes_type || row.shape != Shape::Elemental || name == "sign") =>
            {
                value.then(format_args!(".astype({})", dtype(call.ty)))
            }
            Type::SINGLE
                if call.rank == 0
                    && (value.text.starts_with("math.") || ["dim", "ieee_value"].contains(&name)) =>
            {
                value.inside("np.float32")
            }
            _ => value,
        }
    }

    fn by_row(&mut self, row: &Intrinsic, call: &Expr) -> Option<Py> {
        let is_complex =
            |argument: &Expr| matches!(argument.ty, Type::Complex(_)) && row.on_scalars.starts_with("math.");
        let on_arrays = call.args.iter().any(|argument| argument.rank > 0 || is_complex(argument));
        let template = if on_arrays { row.on_arrays } else { row.on_scalars };
        (!template.is_empty()).then(|| self.filled(template, &call.args))
    }

    fn filled(&mut self, template: &str, arguments: &[Expr]) -> Py {
        let mut pieces = template.split('{');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for (slot, rest) in pieces.filter_map(|piece| piece.split_once('}')) {
            match slot.trim_end_matches('.').parse::<usize>() {
                Ok(index) if slot.ends_with('.') => text += &self.expr(&arguments[index]).at(Prec::Atom),
                Ok(index) => text += &self.expr(&arguments[index]).text,
                Err(_) => text += &(8 * arguments[0].ty.kind()).to_string(),
            }
            text += rest;
        }
        let mut depth = 0;
        let outside: String = template
            .chars()
            .filter(|c| (depth += i32::from(*c == '(') - i32::from(*c == ')'), depth == 0).1)
            .collect();
        let operators = [
            (" == ", Prec::Compare),
            (" >> ", Prec::Shift),
            (" + ", Prec::Sum),
            (" - ", Prec::Sum),
            (" ", Prec::Product),
        ];
        Py::new(
            text,
            operators.iter().find(|(operator, _)| outside.contains(operator)).map_or(Prec::Atom, |it| it.1),
        )
    }

    fn by_hand(&mut self, row: &Intrinsic, call: &Expr) -> Option<Py> {
        let args = &call.args;
        let is_int = call.ty.is_int() && call.rank == 0;
        let template = match row.name {
            _ if row.shape == Shape::Reduction => return self.reduction(row, call),
            _ if row.shape == Shape::Location => return self.location(row, call),
            "max" | "min" if call.rank == 0 => return Some(Py::call(row.name, self.exprs(args))),
            "max" | "min" => {
                let function = format!("np.{}imum", row.name);
                return self.exprs(args).into_iter().reduce(|left, right| Py::call(&function, [left, right]));
            }
            "iand" | "ior" | "ieor" => {
                let operator = if row.name == "iand" {
                    "&"
                } else if row.name == "ior" {
                    "|"
                } else {
                    "^"
                };
                return Some(self.expr(&args[0]).binary(operator, &self.expr(&args[1])));
            }
            "not" => return Some(self.expr(&args[0]).unary("~")),
            "modulo" => return Some(self.expr(&args[0]).binary("%", &self.expr(&args[1]))),
            "mod" if is_int && args.iter().all(|argument| self.is_at_least(argument, 0)) => {
                return Some(self.expr(&args[0]).binary("%", &self.expr(&args[1])));
            }
            "merge" if call.rank == 0 => {
                return Some(Py::choice(&self.expr(&args[2]), &self.expr(&args[0]), &self.expr(&args[1])));
            }
            "associated" if args[1].is_given() => {
                let pointer = self.expr(&args[0]);
                let is_set = pointer.binary("is not", &Py::atom("None"));
                return Some(is_set.binary("and", &pointer.binary("is", &self.expr(&args[1]))));
            }
            "present" | "allocated" | "associated" => {
                return Some(self.expr(&args[0]).binary("is not", &Py::atom("None")));
            }
            "size" => return Some(self.extent(&args[0], &args[1])),
            "lbound" | "ubound" => return self.bounds(row.name == "ubound", call),
            "reshape" => {
                let extents = match args[1].op {
                    Op::Array => Py::tuple(self.exprs(&args[1].args)),
                    _ => self.expr(&args[1]),
                };
                return Some(self.expr(&args[0]).then(format_args!(".reshape({extents}, order=\"F\")")));
            }
            "exp" if call.ty == Type::DOUBLE && call.rank == 0 && self.audience == Audience::People => {
                "_exp({0})"
            }
            "mod" if is_int => "_rem({0}, {1})",
            "sign" if is_int => "_sign({0}, {1})",
            "dim" if is_int => "max({0.} - {1.}, 0)",
            "ishft" | "shiftl" if is_int => "_shift({0}, {1}, {bits})",
            "shiftr" if is_int => "_shift({0}, -{1.}, {bits})",
            "index" if args[2].is_given() => "({0.}.rfind if {2.} else {0.}.find)({1}) + 1",
            "scan" if call.rank == 0 => "_scan({0}, {1}, True, {2})",
            "verify" if call.rank == 0 => "_scan({0}, {1}, False, {2})",
            "dot_product" if call.ty == Type::Logical => "np.any({0.} & {1.})",
            "dot_product" if matches!(call.ty, Type::Complex(_)) => "np.vdot({0}, {1})",
            "spread" => "np.repeat(np.expand_dims({0}, {1.} - 1), {2}, {1.} - 1)",
            "cshift" if args[1].rank == 0 && args[2].is_given() => "np.roll({0}, -{1.}, {2.} - 1)",
            "cshift" if args[1].rank == 0 => "np.roll({0}, -{1.}, 0)",
            _ => return None,
        };
        Some(self.filled(template, args))
    }

    fn axis(&mut self, dim: &Expr) -> Option<Py> {
        dim.given().map(|dim| Py::atom(format!("axis={}", (self.sum(dim) - 1).py())))
    }

    fn extent(&mut self, array: &Expr, dim: &Expr) -> Py {
        let array = self.expr(array);
        if dim.is_given() {
            array.then(".shape").index((self.sum(dim) - 1).py())
        } else {
            array.then(".size")
        }
    }

    fn bounds(&mut self, is_upper: bool, call: &Expr) -> Option<Py> {
        let (array, dim) = (&call.args[0], &call.args[1]);
        let constant = self.program.constant(dim);
        let mut bound = |axis: usize| match self.lower_bound(array, axis) {
            lower if is_upper => (lower + self.extent(array, &Expr::int(axis as i64 + 1, dim.span)) - 1).py(),
            lower => lower.py(),
        };
        if let Some(dim) = constant {
            return Some(bound(usize::try_from(dim - 1).ok()?));
        }
        let all = Py::list((0..array.rank).map(bound).collect::<Vec<_>>());
        Some(if dim.is_given() { all.index((self.sum(dim) - 1).py()) } else { all.inside("np.array") })
    }

    fn reduction(&mut self, row: &Intrinsic, call: &Expr) -> Option<Py> {
        let mut arguments = vec![self.expr(&call.args[0])];
        arguments.extend(self.axis(&call.args[1]));
        let mask = call.args.get(2).and_then(Expr::given);
        arguments.extend(mask.map(|mask| Py::atom(format!("where={}", self.expr(mask)))));
        if ["maxval", "minval"].contains(&row.name) {
            // This is the result for no elements.
            let huge = inquiry("huge", call.ty, call.span).ok().map(|huge| self.weak(&huge))?;
            let lowest = if call.ty.is_int() { (-Sum::from(huge.clone()) - 1).py() } else { huge.unary("-") };
            let is_filled =
                mask.is_none() && call.args[0].whole().and_then(|id| self.program.size(id)) > Some(0);
            arguments.extend(
                (!is_filled).then(|| {
                    Py::atom(format!("initial={}", if row.name == "maxval" { lowest } else { huge }))
                }),
            );
        }
        Some(Py::call(row.on_arrays, arguments))
    }

    fn location(&mut self, row: &Intrinsic, call: &Expr) -> Option<Py> {
        let [array, dim, mask, _] = &call.args[..] else { return None };
        if dim.is_given() && array.rank > 1 {
            let found = Py::call(row.on_arrays, [self.expr(array)].into_iter().chain(self.axis(dim)));
            return (!mask.is_given()).then(|| found.binary("+", &Py::int(1)));
        }
        let mask = mask.given().map(|mask| self.expr(mask));
        let found = Py::call("_locate", [Py::atom(row.on_arrays), self.expr(array)].into_iter().chain(mask));
        Some(if dim.is_given() { found.index(0) } else { found })
    }

    pub(super) fn intrinsic_subroutine(&mut self, call: &Expr, block: &mut Vec<Stmt>) {
        let Some(row) = (if let Op::Intrinsic(name) = call.op { intrinsics::find(name) } else { None })
        else {
            return;
        };
        let args = &call.args;
        let values = match row.name {
            "system_clock" => {
                ["int(time.perf_counter() * 1000) % 2147483648", "1000", "2147483647"].map(Py::atom).to_vec()
            }
            "get_command_argument" => {
                let word = Py::atom("sys.argv").index(self.expr(&args[0]));
                if args[1].is_given() {
                    let fitted = Py::call("_fit", [word.clone(), self.expr(&args[1]).inside("len")]);
                    self.store(&args[1], fitted, block);
                }
                return args[2]
                    .given()
                    .into_iter()
                    .for_each(|length| self.store(length, word.clone().inside("len"), block));
            }
            "move_alloc" => {
                let (array, nothing) = (self.expr(&args[0]), args[0].whole().map(|id| self.first_value(id)));
                if (0..args[0].rank)
                    .any(|axis| self.declared_lower(&args[0], axis) != self.declared_lower(&args[1], axis))
                {
                    self.refuse(
                        call.span,
                        "these arrays have different lower bounds",
                        "allocate both with the same",
                    );
                }
                self.store(&args[1], array, block);
                nothing.into_iter().collect()
            }
            _ => self.by_row(row, call).into_iter().collect(),
        };
        for (target, value) in args.iter().zip(values).filter(|(target, _)| target.is_given()) {
            if target.rank > 0 && row.name != "move_alloc" {
                let place = self.elementwise_place(target);
                self.emit(Stmt::assign(place, value), block);
            } else {
                self.store(
                    target,
                    if target.ty.is_single() && target.rank == 0 {
                        value.inside("np.float32")
                    } else {
                        value
                    },
                    block,
                );
            }
        }
    }
}
