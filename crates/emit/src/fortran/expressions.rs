//! Fortran expressions.
//!
//! An integer literal and a `size` have the default kind. That is harmless beside a 64-bit operand and in
//! an assignment, where they are printed *loose*. An actual argument has to be exact.

use std::borrow::Cow;

use super::declarations::{is_allocatable, kind};
use super::*;
use crate::analysis::lower_bound;
use crate::primitives::Primitive;
use crate::writer::{Binding, Code, Hole, expand, float_digits};

/// Whether the loose form of an expression has the default kind.
fn is_narrow(expr: &Expr) -> bool {
    match expr.node {
        Node::Int(value) => i32::try_from(value).is_ok(),
        Node::Length(_) => true,
        Node::Negate | Node::Binary(Operator::Add | Operator::Subtract) => {
            expr.operands.iter().all(is_narrow)
        }
        _ => false,
    }
}

/// A literal that fits on a line, with control characters by name.
fn quote(text: &str) -> Code {
    const CHUNK: usize = 60;
    let mut pieces = Vec::new();
    let mut run = String::new();
    for character in text.chars() {
        if character.is_ascii_control() || run.len() >= CHUNK {
            pieces.extend((!run.is_empty()).then(|| format!("'{}'", std::mem::take(&mut run))));
        }
        match character {
            '\n' => pieces.push("new_line('a')".into()),
            '\'' => run.push_str("''"),
            _ if character.is_ascii_control() => pieces.push(format!("achar({})", character as u8)),
            _ => run.push(character),
        }
    }
    pieces.extend((!run.is_empty() || pieces.is_empty()).then(|| format!("'{run}'")));
    Code::new(pieces.join(" // "), if pieces.len() > 1 { Binding::Sum } else { Binding::Atom })
}

fn signed(digits: String) -> Code {
    let binding = if digits.starts_with('-') { Binding::Sum } else { Binding::Atom };
    Code::new(digits, binding)
}

/// Brings a 64-bit integer into the range of an unsigned type.
fn wrapped(value: &str, dtype: DType) -> Code {
    let bits = match dtype {
        DType::U8 => 8,
        DType::U16 => 16,
        _ => 32,
    };
    Code::atom(format!("int(iand({value}, {}_int64), {})", (1u64 << bits) - 1, kind(dtype)))
}

impl Printer<'_> {
    pub(super) fn text(&mut self, expr: &Expr) -> String {
        self.expr(expr, true).text
    }

    pub(super) fn loose(&mut self, expr: &Expr) -> Code {
        self.expr(expr, false)
    }

    pub(super) fn list(&mut self, items: &[Expr]) -> String {
        items.iter().map(|item| self.text(item)).collect::<Vec<_>>().join(", ")
    }

    fn expr(&mut self, expr: &Expr, is_exact: bool) -> Code {
        let (operands, dtype) = (&expr.operands[..], expr.dtype());
        Code::atom(match &expr.node {
            Node::Int(value) if !is_exact && is_narrow(expr) && matches!(dtype, DType::I32 | DType::I64) => {
                return signed(value.to_string());
            }
            Node::Int(value) => return signed(format!("{value}_{}", kind(dtype))),
            Node::Float(value) if value.is_nan() => {
                format!("ieee_value(0.0_{}, ieee_quiet_nan)", kind(dtype))
            }
            Node::Float(value) if value.is_infinite() => {
                return signed(format!(
                    "{}ieee_value(0.0_{}, ieee_positive_inf)",
                    if *value < 0.0 { "-" } else { "" },
                    kind(dtype)
                ));
            }
            Node::Float(value) => {
                return signed(format!("{}_{}", float_digits(*value, dtype == DType::F32), kind(dtype)));
            }
            Node::Bool(value) => format!(".{value}."),
            Node::Str(text) => return quote(text),
            Node::Nothing if expr.ty == Type::None => ".false.".into(),
            Node::Nothing if self.program.shared_class(&expr.ty).is_some() => {
                format!("{}(null())", self.derived_type(&expr.ty, Form::Stored))
            }
            Node::Nothing => self.construct(&expr.ty, Form::Stored, &[]),
            Node::Variable(id) if self.procedure.shifted.contains(id) => return self.offset(expr, 0),
            Node::Variable(id) if self.procedure.boxes.contains(id) => {
                format!("{}%items", self.names.variables[*id])
            }
            Node::Variable(id) => self.names.variables[*id].clone(),
            Node::Function(id) => self.names.functions[*id].clone(),
            Node::Part(index) => {
                let pointer = if self.program.shared_class(&operands[0].ty).is_some() { "%p" } else { "" };
                format!(
                    "{}{pointer}%{}",
                    self.text(&operands[0]),
                    self.components(&operands[0].ty, Form::Stored)[*index].0
                )
            }
            Node::Index => self.index(expr),
            Node::Slice => unreachable!("a slice is printed with its container"),
            Node::Length(axis) => self.length(&operands[0], *axis, is_exact),
            Node::Negate if dtype.is_unsigned() => {
                return wrapped(&format!("-int({}, int64)", self.text(&operands[0])), dtype);
            }
            Node::Negate => {
                return Code::new(
                    format!("-{}", self.expr(&operands[0], is_exact).at_least(Binding::Product)),
                    Binding::Sum,
                );
            }
            Node::Not if operands[0].is_primitive("is_null") => {
                format!("associated({}%p)", self.text(&operands[0].operands[0]))
            }
            Node::Not if operands[0].is_primitive("is_none") => {
                format!("{}%is_present", self.text(&operands[0].operands[0]))
            }
            Node::Not => {
                return Code::new(
                    format!(".not. {}", self.loose(&operands[0]).at_least(Binding::Atom)),
                    Binding::Not,
                );
            }
            Node::Binary(operator) => return self.binary(expr, *operator, is_exact),
            Node::Cast => return self.cast(&operands[0], dtype),
            Node::Select => format!("merge({}, {})", self.list(&operands[1..]), self.text(&operands[0])),
            Node::Display if self.program.shared_class(&expr.ty).is_some() => {
                return self.expr(&operands[0], true);
            }
            Node::Display => self.display(expr),
            Node::Call(id) => format!("{}({})", self.names.functions[*id].clone(), self.list(operands)),
            Node::CallValue => format!("{}({})", self.text(&operands[0]), self.list(&operands[1..])),
            Node::Primitive(primitive) => return self.primitive(primitive, expr, is_exact),
        })
    }

    fn display(&mut self, expr: &Expr) -> String {
        let Type::List(item) = &expr.ty else {
            let values: Vec<_> = expr.operands.iter().map(|value| self.text(value)).collect();
            return self.construct(&expr.ty, Form::Stored, &values);
        };
        let states_type = expr.operands.is_empty() || item.is_integer();
        let items = expr.operands.iter().map(|value| {
            let value = self.expr(value, !states_type).text;
            if is_allocatable(item) { self.construct(item, Form::Boxed, &[value]) } else { value }
        });
        let items = items.collect::<Vec<_>>().join(", ");
        let ty = self.base_type(&expr.ty);
        let ty = ty.strip_prefix("type(").and_then(|name| name.strip_suffix(')')).unwrap_or(&ty);
        if states_type {
            format!("[{}]", format!("{ty} :: {items}").trim_end())
        } else {
            format!("[{items}]")
        }
    }

    fn cast(&mut self, value: &Expr, to: DType) -> Code {
        let (text, kind) = (self.loose(value).text, kind(to));
        Code::atom(match value.dtype() {
            DType::Bool if to.is_complex() => format!("cmplx(merge(1, 0, {text}), kind={kind})"),
            DType::Bool if to.is_float() => format!("merge(1.0_{kind}, 0.0_{kind}, {text})"),
            DType::Bool => format!("merge(1_{kind}, 0_{kind}, {text})"),
            from if to.is_unsigned() && !(from.is_unsigned() && from < to) => {
                return wrapped(&format!("int({text}, int64)"), to);
            }
            _ if to.is_integer() => format!("int({text}, {kind})"),
            _ if to.is_float() => format!("real({text}, {kind})"),
            _ => format!("cmplx({text}, kind={kind})"),
        })
    }

    fn helper_call(&mut self, helper: &str, operands: &[Expr]) -> Code {
        let suffix = self.instantiate(helper, &operands[0].ty);
        Code::atom(format!("{helper}_{suffix}({})", self.list(operands)))
    }

    fn binary(&mut self, expr: &Expr, operator: Operator, is_exact: bool) -> Code {
        use Operator::*;
        let (operands, dtype) = (&expr.operands[..], expr.operands[0].dtype());
        let (left, right) = (&operands[0], &operands[1]);
        let is_text = left.ty == Type::Str;
        if expr.ty.is_integer()
            && expr
                .split_offset()
                .0
                .and_then(Expr::as_variable)
                .is_some_and(|id| self.procedure.shifted.contains(&id))
        {
            return self.offset(expr, 0);
        }
        if dtype.is_unsigned() && matches!(operator, Add | Subtract | Multiply | Power | ShiftLeft) {
            let wide = |operand: &Expr| {
                Expr::new(Node::Cast, vec![operand.clone()], operand.ty.with_dtype(DType::I64))
            };
            let wide = Expr::new(
                expr.node.clone(),
                operands.iter().map(wide).collect(),
                expr.ty.with_dtype(DType::I64),
            );
            return wrapped(&self.text(&wide), dtype);
        }
        let is_natural = |operand: &Expr| lower_bound(self.program, operand) >= 0;
        // The compiler warns of a division of constants that leaves a remainder.
        let is_constant = || {
            !expr.any(&|part| {
                part.as_variable().is_some_and(|id| self.program.variables[id].role != Role::Constant)
            })
        };
        let function =
            |printer: &mut Self, name: &str| Code::atom(format!("{name}({})", printer.list(operands)));
        let equality = if dtype.is_complex() { "py_same" } else { "py_equal" };
        let (symbol, binding) = match operator {
            Add if is_text => ("//", Binding::Sum),
            Add => ("+", Binding::Sum),
            Subtract => ("-", Binding::Sum),
            Multiply => ("*", Binding::Product),
            Divide => ("/", Binding::Product),
            FloorDivide if is_natural(left) && is_natural(right) && !is_constant() => ("/", Binding::Product),
            FloorDivide => {
                return self
                    .helper_call(if dtype.is_integer() { "py_floor_div" } else { "py_quotient" }, operands);
            }
            Power if dtype.is_integer() && !is_natural(right) => {
                return self.helper_call("py_power", operands);
            }
            Power => ("**", Binding::Power),
            Modulo => return function(self, "modulo"),
            BitAnd => return function(self, "iand"),
            BitOr => return function(self, "ior"),
            BitXor => return function(self, "ieor"),
            ShiftLeft | ShiftRight => {
                let name = if operator == ShiftLeft { "shiftl" } else { "shifta" };
                return Code::atom(format!("{name}({}, {})", self.text(left), self.loose(right).text));
            }
            Equal if dtype >= DType::F32 => return self.helper_call(equality, operands),
            NotEqual if dtype >= DType::F32 => {
                return Code::new(
                    format!(".not. {}", self.helper_call(equality, operands).text),
                    Binding::Not,
                );
            }
            Equal if dtype == DType::Bool && !is_text => (".eqv.", Binding::Choice),
            NotEqual if dtype == DType::Bool && !is_text => (".neqv.", Binding::Choice),
            Equal => ("==", Binding::Comparison),
            NotEqual => ("/=", Binding::Comparison),
            Less => ("<", Binding::Comparison),
            LessEqual => ("<=", Binding::Comparison),
            Greater => (">", Binding::Comparison),
            GreaterEqual => (">=", Binding::Comparison),
            And => (".and.", Binding::And),
            Or => (".or.", Binding::Or),
        };
        let stays_narrow = is_narrow(left) && is_narrow(right) && !operator.is_comparison();
        let widens_left = stays_narrow && (is_exact || !matches!(operator, Add | Subtract));
        let (left, right) = self.without_conversion(left, operator, right);
        let (left, right) = (self.expr(&left, widens_left), self.loose(&right));
        let text = match binding {
            Binding::Power => format!("{}**{}", left.at_least(Binding::Atom), right.at_least(Binding::Atom)),
            Binding::Comparison | Binding::Choice => {
                format!("{} {symbol} {}", left.at_least(Binding::Sum), right.at_least(Binding::Sum))
            }
            Binding::Product
                if left.text.starts_with('-')
                    && (operands[0].is_literal() || operands[0].node == Node::Negate) =>
            {
                return Code::new(
                    format!("{} {symbol} {}", left.text, right.tighter_than(binding)),
                    Binding::Sum,
                );
            }
            Binding::And | Binding::Or => {
                format!("{} {symbol} {}", left.at_least(binding), right.at_least(binding))
            }
            _ => format!("{} {symbol} {}", left.at_least(binding), right.tighter_than(binding)),
        };
        Code::new(text, binding)
    }

    /// Beside a `real64`, an integer converts by itself, and `2 * x` reads better than `2.0_real64 * x`.
    fn without_conversion<'e>(
        &self,
        left: &'e Expr,
        operator: Operator,
        right: &'e Expr,
    ) -> (Cow<'e, Expr>, Cow<'e, Expr>) {
        let integer = |operand: &'e Expr| match operand.node {
            _ if operand.dtype() != DType::F64 || operator == Operator::Power => None,
            Node::Cast if operand.operands[0].dtype().is_integer() => {
                Some(Cow::Borrowed(&operand.operands[0]))
            }
            Node::Float(value)
                if value.fract() == 0.0 && value.abs() < 1e6 && value.to_bits() != (-0f64).to_bits() =>
            {
                Some(Cow::Owned(Expr::int(value as i64)))
            }
            _ => None,
        };
        match (integer(left), integer(right)) {
            (_, Some(right)) => (Cow::Borrowed(left), right),
            (Some(left), None) => (left, Cow::Borrowed(right)),
            (None, None) => (Cow::Borrowed(left), Cow::Borrowed(right)),
        }
    }

    fn primitive(&mut self, primitive: &'static Primitive, expr: &Expr, is_exact: bool) -> Code {
        let operands = &expr.operands;
        match primitive.name {
            "unwrap" if self.program.shared_class(&expr.ty).is_some() => {
                return self.expr(&operands[0], true);
            }
            "array" | "tolist" | "copy" | "copy_array" if !is_exact || operands[0].root().is_none() => {
                return self.expr(&operands[0], true);
            }
            "invert" if expr.dtype().is_unsigned() => {
                return wrapped(&format!("not(int({}, int64))", self.text(&operands[0])), expr.dtype());
            }
            "sum"
                if operands[0].node == Node::Cast
                    && operands[0].operands[0].dtype() == DType::Bool
                    && expr.ty.is_integer() =>
            {
                return Code::atom(format!("count({}, kind=int64)", self.text(&operands[0].operands[0])));
            }
            "full" => {
                let mut lengths: Vec<_> =
                    operands[1..].iter().map(|length| self.loose(length).text).collect();
                if self.settings.is_column_major {
                    lengths.reverse();
                }
                let value = self.text(&operands[0]);
                return Code::atom(
                    lengths.into_iter().fold(value, |inner, length| format!("spread({inner}, 1, {length})")),
                );
            }
            _ => {}
        }
        let template = primitive.fortran;
        let mut code = expand(template, |hole| match hole {
            Hole::Exact(position) => self.expr(&operands[position], true),
            Hole::Loose(position) => self.loose(&operands[position]),
            Hole::Other('*') => Code::atom(self.shape(&operands[1..])),
            Hole::Other('K') => Code::atom(kind(expr.dtype())),
            Hole::Other('D') => {
                let axis = operands[1].as_int().unwrap_or(0) as usize;
                Code::atom(self.dimension(axis, expr.ty.rank().max(operands[0].ty.rank())).to_string())
            }
            Hole::Other(_) => {
                let helper = words(template)
                    .find_map(|word| word.strip_suffix('_').filter(|it| it.starts_with("py_")));
                Code::atom(self.instantiate(helper.unwrap_or_default(), &operands.first().unwrap_or(expr).ty))
            }
        });
        // Parentheses make a value of a variable, so that a callee cannot change it.
        if matches!(primitive.name, "array" | "tolist" | "copy" | "copy_array") {
            code = Code::atom(format!("({})", code.text));
        }
        code
    }
}
