//! C++ expressions.

use super::*;
use crate::analysis::lower_bound;
use crate::primitives::{Effect, Primitive};
use crate::writer::{Binding, Code, Hole, expand, float_digits};

/// Functions of `std` that a call would find through its arguments, and might prefer to the user's.
const FOUND_BY_ARGUMENT: &str = "accumulate advance apply begin clamp conj copy count data distance empty end equal \
    exchange fill find format generate get invoke max merge min move next norm partition prev print reduce ref replace \
    reverse rotate sample search shuffle size sort swap transform unique visit sum prod any all len at map full array \
    reshape transpose power mod repr slice wrap along";

pub fn symbol(operator: Operator) -> (&'static str, Binding) {
    use Operator::*;
    match operator {
        Add => ("+", Binding::Sum),
        Subtract => ("-", Binding::Sum),
        Multiply | Power => ("*", Binding::Product),
        Divide | FloorDivide => ("/", Binding::Product),
        Modulo => ("%", Binding::Product),
        BitAnd => ("&", Binding::Bitwise),
        BitOr => ("|", Binding::Bitwise),
        BitXor => ("^", Binding::Bitwise),
        ShiftLeft => ("<<", Binding::Bitwise),
        ShiftRight => (">>", Binding::Bitwise),
        Equal => ("==", Binding::Comparison),
        NotEqual => ("!=", Binding::Comparison),
        Less => ("<", Binding::Comparison),
        LessEqual => ("<=", Binding::Comparison),
        Greater => (">", Binding::Comparison),
        GreaterEqual => (">=", Binding::Comparison),
        And => ("&&", Binding::And),
        Or => ("||", Binding::Or),
    }
}

fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => quoted.extend(['\\', character]),
            '\n' => quoted.push_str(r"\n"),
            '\t' => quoted.push_str(r"\t"),
            // Two question marks would start a trigraph.
            '?' if quoted.ends_with('?') => quoted.push_str(r"\?"),
            _ if character.is_ascii_control() => quoted.push_str(&format!("\\{:03o}", character as u8)),
            _ => quoted.push(character),
        }
    }
    quoted + "\""
}

/// The largest size that an expression can have if C++ would compute it in a plain `int`.
fn narrow_size(expr: &Expr) -> Option<i64> {
    let size = |position: usize| narrow_size(&expr.operands[position]);
    let size = match expr.node {
        Node::Int(value) => value.checked_abs()?,
        Node::Negate => size(0)?,
        Node::Select => size(1)?.max(size(2)?),
        Node::Binary(
            Operator::Add | Operator::Subtract | Operator::BitAnd | Operator::BitOr | Operator::BitXor,
        ) => size(0)? + size(1)?,
        Node::Binary(Operator::Multiply) => size(0)? * size(1)?,
        Node::Binary(Operator::FloorDivide | Operator::Modulo) => size(0)?.max(size(1)?),
        _ => return None,
    };
    (size <= i32::MAX.into()).then_some(size)
}

impl Printer<'_> {
    pub(super) fn text(&mut self, expr: &Expr) -> String {
        self.expr(expr).text
    }

    pub(super) fn postfix(&mut self, expr: &Expr) -> String {
        self.expr(expr).at_least(Binding::Atom)
    }

    pub(super) fn list(&mut self, items: &[Expr]) -> String {
        items.iter().map(|item| self.loose(item).text).collect::<Vec<_>>().join(", ")
    }

    /// Code for a place that converts it anyway, so that a literal needs no type.
    pub(super) fn loose(&mut self, expr: &Expr) -> Code {
        if let Node::Str(text) = &expr.node { Code::atom(quote(text)) } else { self.expr(expr) }
    }

    /// Code for a place that deduces a type from it.
    fn typed(&mut self, expr: &Expr) -> Code {
        match narrow_size(expr) {
            Some(_) => Code::atom(format!("{}{{{}}}", self.spell(&expr.ty), self.text(expr))),
            None => self.expr(expr),
        }
    }

    fn is_receiver(&self, expr: &Expr) -> bool {
        let function = &self.program.functions[self.function];
        match function.kind {
            Kind::Plain => false,
            Kind::Method(_) => expr.as_variable() == Some(function.parameters[0]),
            Kind::Constructor(_, receiver) => expr.as_variable() == Some(receiver),
        }
    }

    fn member(&mut self, object: &Expr, name: &str) -> String {
        match () {
            _ if self.is_receiver(object) && self.uses.contains_key(name) => format!("this->{name}"),
            _ if self.is_receiver(object) => name.into(),
            _ if self.program.shared_class(&object.ty).is_some() => {
                format!("{}->{name}", self.postfix(object))
            }
            _ => format!("{}.{name}", self.postfix(object)),
        }
    }

    /// A global's name, qualified where a member of the class, or the library, has the same.
    fn global(&self, name: &str) -> String {
        let is_hidden = match self.program.functions[self.function].kind {
            Kind::Method(class) | Kind::Constructor(class, _) => {
                let is_method = |id: &FunctionId| {
                    self.program.functions[*id].kind == Kind::Method(class)
                        && self.names.functions[*id] == name
                };
                self.names.fields[class].iter().any(|field| field == name)
                    || self.program.order.iter().any(is_method)
            }
            Kind::Plain => false,
        };
        if is_hidden { format!("::{name}") } else { name.into() }
    }

    pub(super) fn expr(&mut self, expr: &Expr) -> Code {
        let operands = &expr.operands[..];
        let is_shared = self.program.shared_class(&expr.ty).is_some();
        Code::atom(match &expr.node {
            Node::Int(value @ ..0) => return Code::new(value.to_string(), Binding::Prefix),
            Node::Int(value) => value.to_string(),
            Node::Float(value) => return self.float(*value, expr.dtype()),
            Node::Bool(value) => value.to_string(),
            Node::Str(text) => format!("std::string({})", quote(text)),
            Node::Nothing if is_shared || expr.ty == Type::None => "nullptr".into(),
            Node::Nothing => format!("{}()", self.spell(&expr.ty)),
            Node::Variable(_) if self.is_receiver(expr) && is_shared => "shared_from_this()".into(),
            Node::Variable(_) if self.is_receiver(expr) => return Code::new("*this", Binding::Prefix),
            Node::Variable(id)
                if matches!(self.program.variables[*id].role, Role::Global | Role::Constant) =>
            {
                self.global(&self.names.variables[*id])
            }
            Node::Variable(id) => self.names.variables[*id].clone(),
            Node::Function(id) => self.global(&self.names.functions[*id]),
            Node::Part(index) => match operands[0].ty {
                Type::Object(class) => self.member(&operands[0], &self.names.fields[class][*index].clone()),
                _ => format!("std::get<{index}>({})", self.text(&operands[0])),
            },
            Node::Index => self.index(expr),
            Node::Slice => {
                let given =
                    operands.iter().rposition(|bound| bound.node != Node::Nothing).map_or(0, |last| last + 1);
                let bounds = operands[..given]
                    .iter()
                    .map(|it| if it.node == Node::Nothing { "py::none".into() } else { self.text(it) });
                if given == 0 {
                    "py::whole".into()
                } else {
                    format!("py::Slice{{{}}}", bounds.collect::<Vec<_>>().join(", "))
                }
            }
            Node::Length(axis) if operands[0].ty.is_array() => {
                format!("{}.shape[{axis}]", self.postfix(&operands[0]))
            }
            Node::Length(_) => format!("py::len({})", self.text(&operands[0])),
            Node::Negate => {
                return self.narrowed(expr, |it| {
                    Code::new(format!("-{}", it.postfix(&operands[0])), Binding::Prefix)
                });
            }
            Node::Not if operands[0].is_primitive("is_none") || operands[0].is_primitive("is_null") => {
                let value = &operands[0].operands[0];
                if operands[0].is_primitive("is_none") {
                    format!("{}.has_value()", self.postfix(value))
                } else {
                    return Code::new(format!("{} != nullptr", self.postfix(value)), Binding::Comparison);
                }
            }
            Node::Not => return Code::new(format!("!{}", self.postfix(&operands[0])), Binding::Not),
            Node::Binary(operator) => {
                return self.narrowed(expr, |it| it.binary(&operands[0], *operator, &operands[1], &expr.ty));
            }
            Node::Cast if expr.ty.is_array() => {
                format!("py::astype<{}>({})", number_type(expr.dtype()), self.text(&operands[0]))
            }
            Node::Cast => format!("static_cast<{}>({})", number_type(expr.dtype()), self.text(&operands[0])),
            Node::Select => {
                let [test, then, otherwise] = [0, 1, 2].map(|position| self.expr(&operands[position]));
                let text = format!(
                    "{} ? {} : {}",
                    test.at_least(Binding::Or),
                    then.at_least(Binding::Or),
                    otherwise.text
                );
                return Code::new(text, Binding::Choice);
            }
            Node::Display if is_shared => return self.expr(&operands[0]),
            Node::Display => format!("{}{{{}}}", self.spell(&expr.ty), self.list(operands)),
            Node::Call(id) => self.call(*id, operands),
            Node::CallValue => format!("{}({})", self.postfix(&operands[0]), self.list(&operands[1..])),
            Node::Primitive(primitive) => return self.primitive(primitive, expr),
        })
    }

    fn float(&self, value: f64, dtype: DType) -> Code {
        let limits = format!("std::numeric_limits<{}>", number_type(dtype));
        let digits = match value.abs() {
            size if size.is_nan() => format!("{limits}::quiet_NaN()"),
            f64::INFINITY => format!("{limits}::infinity()"),
            size => float_digits(size, dtype == DType::F32) + if dtype == DType::F32 { "f" } else { "" },
        };
        if value.is_sign_negative() {
            Code::new(format!("-{digits}"), Binding::Prefix)
        } else {
            Code::atom(digits)
        }
    }

    /// C++ computes with small integers in an `int`, where NumPy wraps around.
    fn narrowed(&mut self, expr: &Expr, print: impl FnOnce(&mut Self) -> Code) -> Code {
        let code = print(self);
        let is_small = expr.ty.is_integer() && expr.dtype() < DType::U32;
        if is_small {
            Code::atom(format!("static_cast<{}>({})", number_type(expr.dtype()), code.text))
        } else {
            code
        }
    }

    fn call(&mut self, id: FunctionId, arguments: &[Expr]) -> String {
        let name = self.names.functions[id].clone();
        match self.program.functions[id].kind {
            Kind::Method(_) => {
                format!("{}({})", self.member(&arguments[0], &name), self.list(&arguments[1..]))
            }
            Kind::Constructor(class, _) if self.program.classes[class].is_shared => {
                format!("std::make_shared<{name}>({})", self.list(arguments))
            }
            Kind::Plain
                if arguments.iter().any(|it| !it.ty.is_number())
                    && FOUND_BY_ARGUMENT.split(' ').any(|word| word == name) =>
            {
                format!("::{name}({})", self.list(arguments))
            }
            Kind::Plain => format!("{}({})", self.global(&name), self.list(arguments)),
            Kind::Constructor(..) => format!("{name}({})", self.list(arguments)),
        }
    }

    fn is_nonnegative(&self, index: &Expr) -> bool {
        lower_bound(self.program, index) >= 0 || self.settings.trusts_indices && index.as_int().is_none()
    }

    fn index(&mut self, expr: &Expr) -> String {
        let (container, keys) = (&expr.operands[0], &expr.operands[1..]);
        let (whole, list) = (self.postfix(container), self.list(keys));
        let is_direct = keys.iter().all(|key| self.is_nonnegative(key));
        let item = match container.ty {
            Type::Dict(_) => format!("{whole}.at({list})"),
            Type::Array(_) if expr.ty.is_array() => format!("{whole}.view({list})"),
            Type::Array(_) if is_direct => format!("{whole}({list})"),
            Type::Array(_) => format!("{whole}.at({list})"),
            _ if expr.is_list_slice() => return format!("py::slice({whole}, {list})"),
            _ if is_direct => format!("{whole}[{list}]"),
            _ if list == "-1" => format!("{whole}.back()"),
            _ => format!("py::at({whole}, {list})"),
        };
        if container.ty == Type::Str { format!("std::string(1, {item})") } else { item }
    }

    fn binary(&mut self, left: &Expr, operator: Operator, right: &Expr, ty: &Type) -> Code {
        use Operator::*;
        let is_whole = left.dtype().is_integer();
        let is_natural =
            is_whole && lower_bound(self.program, left) >= 0 && lower_bound(self.program, right) >= 0;
        let function = match operator {
            FloorDivide if !is_natural || ty.is_array() => Some(("floor_div", "py::floor_div($0, $1)")),
            Modulo if !is_natural || ty.is_array() => Some(("mod", "py::mod($0, $1)")),
            Power if left.dtype() == DType::F64 && !ty.is_array() => Some(("power", "std::pow($0, $1)")),
            Power => Some(("power", "py::power($0, $1)")),
            BitAnd if ty.is_array() => Some(("bitwise_and", "decltype(x0)(x0 & x1)")),
            BitOr if ty.is_array() => Some(("bitwise_or", "decltype(x0)(x0 | x1)")),
            BitXor if ty.is_array() => Some(("bitwise_xor", "decltype(x0)(x0 ^ x1)")),
            ShiftLeft if ty.is_array() => Some(("left_shift", "decltype(x0)(x0 << x1)")),
            ShiftRight if ty.is_array() => Some(("right_shift", "decltype(x0)(x0 >> x1)")),
            _ => None,
        };
        if let Some((name, template)) = function {
            let operands = [self.typed(left).text, self.text(right)];
            if ty.is_array() {
                return self.array_function(name, template, &operands);
            }
            return expand(template, |hole| {
                Code::atom(&operands[usize::from(matches!(hole, Hole::Exact(1)))])
            });
        }
        let (symbol, binding) = symbol(operator);
        let sizes = narrow_size(left).zip(narrow_size(right));
        let overflows = match operator {
            ShiftLeft | ShiftRight => true,
            Multiply => sizes.is_some_and(|(a, b)| a * b > i32::MAX.into()),
            _ => sizes.is_some_and(|(a, b)| a + b > i32::MAX.into()),
        };
        // Beside a `double`, an integer converts by itself.
        let is_converted = |it: &Expr| {
            it.node == Node::Cast
                && it.ty.is_number()
                && it.dtype() == DType::F64
                && it.operands[0].ty.is_integer()
        };
        let (left, right) = match (is_converted(left), is_converted(right)) {
            (_, true) if left.ty.is_number() => (left, &right.operands[0]),
            (true, false) if right.ty.is_number() => (&left.operands[0], right),
            _ => (left, right),
        };
        let left = match () {
            _ if overflows => self.typed(left),
            _ if right.is_literal() => self.expr(left),
            _ => self.loose(left),
        };
        let right = self.loose(right);
        // The compilers ask for more parentheses than the grammar does.
        let (left, right) = match binding {
            Binding::Bitwise => (left.at_least(Binding::Prefix), right.at_least(Binding::Prefix)),
            Binding::Comparison => (left.tighter_than(binding), right.tighter_than(binding)),
            Binding::Or if left.binding == Binding::Or => (left.text, right.tighter_than(Binding::And)),
            Binding::Or => (left.tighter_than(Binding::And), right.tighter_than(Binding::And)),
            _ => (left.at_least(binding), right.tighter_than(binding)),
        };
        Code::new(format!("{left} {symbol} {right}"), binding)
    }

    fn array_function(&mut self, name: &'static str, template: &str, operands: &[String]) -> Code {
        let element = expand(template, |hole| match hole {
            Hole::Exact(position) | Hole::Loose(position) => Code::atom(format!("x{position}")),
            Hole::Other(_) if name == "complex" => Code::atom("std::complex"),
            Hole::Other(_) => Code::atom("decltype(x0)"),
        });
        self.array_functions.insert(name, (operands.len(), element.text));
        Code::atom(format!("np::{name}({})", operands.join(", ")))
    }

    fn primitive(&mut self, primitive: &'static Primitive, expr: &Expr) -> Code {
        let operands = &expr.operands;
        if primitive.effect == Effect::Elementwise && expr.ty.is_array() {
            let operands: Vec<_> = operands.iter().map(|operand| self.typed(operand).text).collect();
            return self.array_function(primitive.name, primitive.cpp, &operands);
        }
        match primitive.name {
            "unwrap" if self.program.shared_class(&expr.ty).is_some() => return self.expr(&operands[0]),
            "is_null" => {
                return Code::new(format!("{} == nullptr", self.postfix(&operands[0])), Binding::Comparison);
            }
            "array" if operands[0].node == Node::Display => {
                return Code::atom(format!(
                    "py::array<{}>({{{}}})",
                    number_type(expr.dtype()),
                    self.list(&operands[0].operands)
                ));
            }
            "min" | "max"
                if operands.iter().all(|it| narrow_size(it).is_none() && it.node != Node::Select) =>
            {
                return Code::atom(format!("std::{}({})", primitive.name, self.list(operands)));
            }
            _ => {}
        }
        expand(primitive.cpp, |hole| match hole {
            Hole::Exact(0) => self.expr(&operands[0]),
            Hole::Exact(position) | Hole::Loose(position) => self.loose(&operands[position]),
            Hole::Other('*') => Code::atom(self.list(&operands[1..])),
            Hole::Other('K') => Code::atom(number_type(expr.dtype())),
            Hole::Other(_) => Code::atom(self.spell(&expr.ty)),
        })
    }
}
