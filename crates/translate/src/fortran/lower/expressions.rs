//! Expressions, with Fortran's arithmetic.

use super::Lowering;
use super::storage::{dtype, dtype_argument, order_argument};
use crate::Audience;
use crate::fortran::program::Role;
use crate::fortran::tree::{Expr, Op, Type};
use crate::python::{Prec, Py, Sum};

/// The value of a number that is written out.
fn literal(expr: &Expr) -> Option<f64> {
    let value = match expr.op {
        Op::Int(value) => value as f64,
        Op::Real(value) => value,
        Op::Negate => -literal(&expr.args[0])?,
        Op::Parentheses => literal(&expr.args[0])?,
        Op::Convert if matches!(expr.ty, Type::Real(_)) => literal(&expr.args[0])?,
        _ => return None,
    };
    Some(if expr.ty == Type::SINGLE { (value as f32).into() } else { value })
}

impl Lowering<'_> {
    pub(super) fn expr(&mut self, expr: &Expr) -> Py {
        if let (Type::Real(kind), Some(value)) = (expr.ty, literal(expr)) {
            return if kind == 4 { Py::single(value as f32).inside("np.float32") } else { Py::float(value) };
        }
        let args = &expr.args;
        let is_int = expr.ty.is_int() && expr.rank == 0;
        match &expr.op {
            Op::Int(value) => Py::int(*value),
            Op::Bool(value) => Py::bool(*value),
            Op::Text(text) => Py::string(text),
            Op::Var(_) | Op::Negate | Op::Arithmetic("+" | "-") if is_int => self.sum(expr).py(),
            Op::Var(id) => self.variable(*id),
            Op::Parentheses | Op::Target => self.expr(&args[0]),
            // Rounding is symmetric, so the sign may go with the first factor.
            Op::Negate if !expr.ty.is_int() && matches!(args[0].op, Op::Arithmetic("*" | "/")) => {
                Py::new(format!("-{}", self.expr(&args[0])), Prec::Product)
            }
            Op::Negate => self.expr(&args[0]).unary("-"),
            Op::Not if expr.rank > 0 => self.expr(&args[0]).unary("~"),
            Op::Not => self.expr(&args[0]).negated(),
            Op::Arithmetic(operator) => self.arithmetic(operator, expr),
            Op::Compare(operator) => self.comparison(operator, &args[0], &args[1]),
            Op::Logic(word) => {
                let operator = if expr.rank == 0 {
                    word
                } else if *word == "and" {
                    "&"
                } else {
                    "|"
                };
                self.expr(&args[0]).binary(operator, &self.expr(&args[1]))
            }
            Op::Concatenate => self.expr(&args[0]).binary("+", &self.expr(&args[1])),
            Op::Complex if expr.rank > 0 => Py::call("_complex", self.exprs(args)),
            Op::Complex if expr.ty.is_single() => {
                Py::call("complex", self.weak_all(args)).inside("np.complex64")
            }
            Op::Complex => Py::call("complex", self.exprs(args)),
            Op::Array => {
                let dtype = (expr.ty != Type::DOUBLE).then(|| dtype_argument(expr.ty));
                Py::call("np.array", [self.elements(args)].into_iter().chain(dtype))
            }
            Op::Field(id) if args[0].rank > 0 => {
                let item = self.temporary("item");
                let objects = self.expr(&args[0]);
                let values = format!("[{item}.{} for {item} in {objects}]", self.names[*id]);
                Py::call("np.array", [Py::atom(values), dtype_argument(expr.ty)])
            }
            Op::Field(id) => self.expr(&args[0]).then(format_args!(".{}", self.names[*id])),
            // NumPy's narrow integers would wrap where a wider operand asks them not to.
            Op::Index if is_int => self.indexed(expr).inside("int"),
            Op::Index => self.indexed(expr),
            Op::Substring => self.substring(expr),
            Op::Call(callee) => self.function_call(*callee, expr),
            Op::Intrinsic(name) => self.intrinsic(name, expr),
            Op::Structure => self.structure(expr),
            Op::Convert => self.conversion(&args[0], expr.ty),
            Op::Fit => self.fit(&args[0], &args[1]),
            Op::Absent => Py::atom("None"),
            _ => self.refuse(expr.span, "this is not a value", "check that a compiler accepts the file"),
        }
    }

    pub(super) fn exprs(&mut self, exprs: &[Expr]) -> Vec<Py> {
        exprs.iter().map(|expr| self.expr(expr)).collect()
    }

    fn variable(&mut self, id: usize) -> Py {
        let symbol = &self.program.symbols[id];
        // A routine's constant does not exist yet when its saved variables are made.
        let is_out_of_reach = self.frame.unit.is_none() && !self.program.is_global(id);
        if is_out_of_reach && symbol.role == Role::Constant { self.first_value(id) } else { self.name(id) }
    }

    /// A value that nothing else refers to, in column order.
    pub(super) fn owned(&mut self, expr: &Expr) -> Py {
        let value = self.expr(expr);
        let is_new = matches!(expr.op, Op::Call(_) | Op::Structure) && !self.program.is_pointer(expr);
        if expr.op == Op::Target {
            value
        } else if expr.ty.is_derived() && !is_new && !self.objects.is_frozen(expr.ty) {
            value.inside("copy.deepcopy")
        } else if expr.rank > 1 && !is_new || expr.rank == 1 && may_be_view(expr) {
            Py::call("np.array", [value].into_iter().chain(order_argument(expr.rank)))
        } else {
            value
        }
    }

    /// The value where Python converts it by itself: beside a number of its type, or on its way into an array.
    pub(super) fn weak(&mut self, expr: &Expr) -> Py {
        match (&expr.op, literal(expr)) {
            (_, Some(value)) if expr.ty == Type::SINGLE => Py::single(value as f32),
            (Op::Index, _) => self.indexed(expr),
            _ => self.expr(expr),
        }
    }

    fn weak_all(&mut self, exprs: &[Expr]) -> Vec<Py> {
        exprs.iter().map(|expr| self.weak(expr)).collect()
    }

    /// The operands of an operation on numbers, without a conversion that the other operand brings about.
    pub(super) fn operands(&mut self, left: &Expr, right: &Expr) -> (Py, Py) {
        let is_implied = |expr: &Expr| match (&expr.op, expr.args.first()) {
            _ if expr.ty.is_int() => false,
            _ if literal(expr).is_some() => expr.ty.is_single(),
            (Op::Convert, Some(from)) => {
                from.rank == 0 && (from.ty.is_int() || from.ty == Type::Real(expr.ty.kind()))
            }
            _ => false,
        };
        let mut operand = |expr: &Expr, is_weak: bool| match is_weak {
            true if literal(expr).is_some() => self.weak(expr),
            true => self.expr(&expr.args[0]),
            false => self.expr(expr),
        };
        let is_right_weak = is_implied(right);
        (
            operand(left, is_implied(left) && !is_right_weak && left.ty == right.ty),
            operand(right, is_right_weak),
        )
    }

    fn arithmetic(&mut self, operator: &str, expr: &Expr) -> Py {
        let (left, right) = self.operands(&expr.args[0], &expr.args[1]);
        let [left_is_natural, right_is_natural] = [0, 1].map(|side| self.is_at_least(&expr.args[side], 0));
        let is_product = expr.rank == 0
            && !expr.ty.is_int()
            && expr.args[1].ty.is_int()
            && self.audience == Audience::People;
        match operator {
            "/" if expr.ty.is_int() && expr.rank > 0 => Py::call("_quotients", [left, right]),
            "/" if expr.ty.is_int() && left_is_natural && right_is_natural => left.binary("//", &right),
            "/" if expr.ty.is_int() => Py::call("_div", [left, right]),
            "**" if expr.ty.is_int() && expr.rank == 0 && !right_is_natural => {
                Py::call("_power", [left, right])
            }
            // Fortran multiplies, which rounds in another way than `pow`, and overflows without an error.
            "**" if is_product && right.text == "2" && left.is_simple() => left.binary("*", &left),
            "**" if is_product && right.text == "2" => left.inside("_square"),
            "**" if is_product => Py::call("_raised", [left, right]),
            "**" if expr.ty.is_single() && expr.args[1].rank > 0 => {
                left.binary("**", &right).then(format_args!(".astype({})", dtype(expr.ty)))
            }
            _ => left.binary(operator, &right),
        }
    }

    fn comparison(&mut self, operator: &str, left: &Expr, right: &Expr) -> Py {
        if left.ty == Type::Character {
            let length = self.program.length(left);
            let are_even = length.is_some() && length == self.program.length(right);
            let [left, right] = [left, right].map(|side| match &side.op {
                _ if are_even => self.expr(side),
                Op::Text(text) => Py::string(text.trim_end_matches(' ')),
                Op::Intrinsic("trim") => self.expr(side),
                _ if side.rank > 0 => Py::call("_each", [Py::atom("str.rstrip"), self.expr(side)]),
                _ => self.expr(side).then(".rstrip(\" \")"),
            });
            return left.compare(operator, &right, true);
        }
        let is_total = left.ty.is_int();
        // Whether a remainder is zero does not depend on its sign.
        if left.op == Op::Intrinsic("mod")
            && is_total
            && right.op == Op::Int(0)
            && ["==", "!="].contains(&operator)
        {
            let remainder = self.expr(&left.args[0]).binary("%", &self.expr(&left.args[1]));
            return remainder.compare(operator, &Py::int(0), true);
        }
        let (left, right) =
            if is_total { (self.weak(left), self.weak(right)) } else { self.operands(left, right) };
        left.compare(operator, &right, is_total)
    }

    fn conversion(&mut self, from: &Expr, to: Type) -> Py {
        let mut value = self.expr(from);
        if matches!(from.ty, Type::Complex(_)) && !matches!(to, Type::Complex(_)) {
            value = value.then(".real");
            if to == Type::Real(from.ty.kind()) {
                return value;
            }
        }
        match to {
            _ if from.rank > 0 => value.then(format_args!(".astype({})", dtype(to))),
            Type::Int(_) if from.ty.is_int() => value,
            Type::Int(_) => value.inside("int"),
            _ if to.is_single() => value.inside(&dtype(to)),
            Type::Real(_) => value.inside("float"),
            _ => value.inside("complex"),
        }
    }

    fn structure(&mut self, expr: &Expr) -> Py {
        let Type::Derived(id) = expr.ty else { return Py::atom("None") };
        let Role::Type(fields, _) = &self.program.symbols[id].role else { return Py::atom("None") };
        let values =
            fields.iter().zip(&expr.args).filter(|(_, value)| value.is_given()).map(|(&field, value)| {
                let symbol = &self.program.symbols[field];
                let value = if symbol.rank() > value.rank {
                    let extents = self.extents(field);
                    self.new_array(symbol.ty, &symbol.length, extents, Some(value))
                } else {
                    self.owned(value)
                };
                Py::atom(format!("{}={value}", self.names[field]))
            });
        let values: Vec<_> = values.collect();
        Py::call(&self.names[id], values)
    }

    fn substring(&mut self, expr: &Expr) -> Py {
        let [string, start, end] = &expr.args[..] else { unreachable!("a substring has two bounds") };
        let (string, first) = (self.expr(string), self.sum(start) - 1);
        if start == end {
            return string.index(first.py());
        }
        let stop = end.given().map(|end| self.slice_stop(end, &Expr::int(1, end.span), Sum::from(1)));
        string.index(Sum::slice(Some(&first), stop.as_ref()))
    }

    fn fit(&mut self, string: &Expr, length: &Expr) -> Py {
        match (&string.op, self.program.constant(length).map(usize::try_from)) {
            (Op::Text(text), Some(Ok(length))) if length <= text.chars().count() + 8 => {
                Py::string(&format!("{text:length$.length$}"))
            }
            (Op::Text(text), Some(Ok(length))) => Py::string(text).then(format_args!(".ljust({length})")),
            _ if string.rank > 0 => {
                Py::call("_each", [Py::atom("_fit"), self.expr(string), self.expr(length)])
            }
            _ => Py::call("_fit", [self.expr(string), self.expr(length)]),
        }
    }

    /// An integer expression, with its constants gathered.
    pub(super) fn sum(&mut self, expr: &Expr) -> Sum {
        let args = &expr.args;
        match expr.op {
            _ if expr.rank > 0 || !expr.ty.is_int() => self.expr(expr).into(),
            Op::Var(id) => Sum::from(self.variable(id)) + i64::from(self.counts_from_zero(id)),
            Op::Parentheses => self.sum(&args[0]),
            Op::Negate => -self.sum(&args[0]),
            Op::Arithmetic("+") => self.sum(&args[0]) + self.sum(&args[1]),
            Op::Arithmetic("-") => self.sum(&args[0]) - self.sum(&args[1]),
            _ => self.expr(expr).into(),
        }
    }

    /// Whether an expression has the same value throughout the routine, or the current lap of its loops.
    pub(super) fn is_steady(&self, expr: &Expr) -> bool {
        !expr.any(&mut |part| match part.op {
            Op::Var(id) => self.program.symbols[id].is_written && self.running(id).is_none(),
            Op::Call(_) => true,
            _ => false,
        })
    }

    pub(super) fn is_at_least(&self, expr: &Expr, bound: i64) -> bool {
        self.least(expr).is_some_and(|least| least >= bound)
    }

    /// A value that an integer is known not to fall below.
    pub(super) fn least(&self, expr: &Expr) -> Option<i64> {
        let arg = |index: usize| self.least(&expr.args[index]);
        let natural = |index| arg(index).filter(|least| *least >= 0);
        self.program.constant(expr).or_else(|| match expr.op {
            _ if !expr.ty.is_int() => None,
            Op::Var(id) => {
                self.running(id).and_then(|running| running.least).or(self.is_extent(id).then_some(0))
            }
            Op::Parentheses | Op::Convert => arg(0),
            Op::Arithmetic("+") => arg(0)?.checked_add(arg(1)?),
            Op::Arithmetic("-") => arg(0)?.checked_sub(self.program.constant(&expr.args[1])?),
            Op::Arithmetic("*") => natural(0)?.checked_mul(natural(1)?),
            Op::Arithmetic("/" | "**") => natural(0).and(natural(1)).and(Some(0)),
            Op::Intrinsic("mod") => natural(0).and(Some(0)),
            Op::Intrinsic("max") => expr.args.iter().map(|arg| self.least(arg)).max()?,
            Op::Intrinsic("min") => expr.args.iter().map(|arg| self.least(arg)).min()?,
            Op::Intrinsic("abs" | "size" | "len" | "len_trim" | "index" | "ichar" | "count") => Some(0),
            _ => None,
        })
    }

    /// Whether it never changes, and gives the extent of one of its routine's arrays.
    fn is_extent(&self, id: usize) -> bool {
        let symbol = &self.program.symbols[id];
        let arrays =
            self.program.routines[symbol.owner].locals.iter().map(|&local| &self.program.symbols[local]);
        let mut dimensions = arrays.flat_map(|array| &array.dimensions);
        !symbol.is_written
            && dimensions.any(|it| it.upper.variable() == Some(id) && it.lower.op == Op::Int(1))
    }
}

fn may_be_view(expr: &Expr) -> bool {
    match expr.op {
        Op::Parentheses | Op::Convert => may_be_view(&expr.args[0]),
        Op::Intrinsic(name) => ["aimag", "reshape"].contains(&name),
        _ => expr.root().is_some(),
    }
}
