//! The standard library's free functions and constants.

use std::rc::Rc;

use super::Reader;
use super::model::{Passing, Place, Result, Sign, Signature, Type, Value, fail};
use super::syntax::Path;
use super::tree::Node;
use crate::python::{Py, Stmt};

/// The functions of `<cmath>` that Python's `math` has under the same name.
const MATH: &str = "sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh asinh acosh \
    atanh erf erfc lgamma fabs pow atan2 hypot fmod copysign remainder nextafter";

const CONSTANTS: [(&str, &str); 12] = [
    ("M_PI", "math.pi"),
    ("M_E", "math.e"),
    ("M_PI_2", "(math.pi / 2)"),
    ("M_PI_4", "(math.pi / 4)"),
    ("M_SQRT2", "math.sqrt(2.0)"),
    ("M_LN2", "math.log(2.0)"),
    ("INFINITY", "math.inf"),
    ("HUGE_VAL", "math.inf"),
    ("NAN", "math.nan"),
    ("DBL_EPSILON", "2.220446049250313e-16"),
    ("DBL_MAX", "1.7976931348623157e308"),
    ("DBL_MIN", "2.2250738585072014e-308"),
];

impl<'a> Reader<'a> {
    pub(super) fn library_constant(&mut self, name: &str, at: Node<'a>) -> Result<Value> {
        let int = |value: i128, ty| Ok(Value::new(Py::int(value), ty));
        match name {
            "cout" | "cerr" | "clog" => {
                Ok(Value::new(Py::atom(if name == "cout" { "_COUT" } else { "_CERR" }), Type::Stream)
                    .at(Place::Shared))
            }
            "arguments" if self.text(at).starts_with("py::") => {
                let words = Type::List(super::model::Sequence::Vector, Rc::new(Type::Text));
                Ok(Value::new(Py::atom("sys.argv"), words).at(Place::Shared))
            }
            "nullopt" => Ok(Value::new(Py::atom("None"), Type::Null)),
            "EXIT_SUCCESS" | "EXIT_FAILURE" => int((name == "EXIT_FAILURE").into(), Type::INT),
            "INT_MAX" => int(i32::MAX.into(), Type::INT),
            "INT_MIN" => int(i32::MIN.into(), Type::INT),
            "UINT_MAX" | "UINT32_MAX" => int(u32::MAX.into(), Type::Int(32, Sign::Unsigned)),
            "LLONG_MAX" | "LONG_MAX" | "INT64_MAX" => int(i64::MAX.into(), Type::LONG),
            "npos" | "SIZE_MAX" | "UINT64_MAX" => int(u64::MAX.into(), Type::Int(64, Sign::Unsigned)),
            _ if MATH.split(' ').any(|known| known == name) => {
                let signature =
                    Signature { parameters: vec![(Type::DOUBLE, Passing::Value)], result: Type::DOUBLE };
                Ok(Value::new(Py::atom(format!("math.{name}")), Type::Function(Rc::new(signature))))
            }
            _ => match CONSTANTS.iter().find(|(own, _)| *own == name) {
                Some((_, python)) => Ok(Value::new(Py::atom(*python), Type::DOUBLE)),
                None => self.unknown(name, at),
            },
        }
    }

    pub(super) fn unknown<T>(&self, name: &str, at: Node) -> Result<T> {
        let is_refused_macro = self
            .errors
            .iter()
            .any(|error| self.text[error.span.clone()].starts_with(&format!("#define {name}")));
        let message = if is_refused_macro {
            String::new()
        } else {
            format!("`{name}` is not declared, or is not translated")
        };
        fail(at, message, "add the file that defines it, or write it yourself")
    }

    pub(super) fn library_function(
        &mut self,
        path: &Path<'a>,
        arguments: &[Node<'a>],
        at: Node<'a>,
    ) -> Result<Value> {
        let name = self.text(path.name);
        if let Some(scope) = path.scope.filter(|scope| self.text(*scope).starts_with("numeric_limits")) {
            let ty = super::syntax::path(scope)?
                .arguments
                .first()
                .map(|it| self.type_of(*it))
                .transpose()?
                .unwrap_or_default();
            return limit(name, &ty).map_or_else(|| self.unknown(name, at), Ok);
        }
        if let Some(value) = self.algorithm(name, arguments, at)? {
            return Ok(value);
        }
        let given = path.arguments.first().map(|it| self.type_of(*it)).transpose()?;
        Ok(match (name, given, arguments) {
            ("static_cast", Some(ty), [value]) => self.value_of(*value, &ty)?,
            (
                "make_shared" | "make_unique",
                Some(Type::List(super::model::Sequence::Array(None), item)),
                [count],
            ) => {
                let count = self.index(*count)?;
                Value::new(self.repeated(&item, None, count, at)?, Type::Pointer(item))
            }
            ("make_shared" | "make_unique", Some(ty), _) if ty.is_mutable() => {
                Value::new(self.make(&ty, arguments, false, at)?.py, Type::Handle(Rc::new(ty)))
            }
            ("get", Some(Type::Constant(index)), [tuple]) => self
                .expr(*tuple)
                .and_then(|it| self.nth_part(&it, index.parse().unwrap_or(usize::MAX), at))?,
            ("shared_from_this", _, []) => Value::new(
                Py::atom("self"),
                Type::Handle(Rc::new(self.frame.class.map(Type::Class).unwrap_or_default())),
            ),
            ("move", _, [value]) => self.moved(*value)?,
            ("ref" | "cref", _, [value]) => self.expr(*value)?,
            ("size" | "begin" | "end" | "empty", _, [container]) => {
                self.expr(*container).and_then(|it| self.library_method(it, name, &[], at))?
            }
            ("swap", _, [first, second]) => {
                self.frame.is_reused = true;
                let (first, second) = (self.expr(*first), self.expr(*second));
                self.frame.is_reused = false;
                self.swap(first?, second?, at)?
            }
            ("printf" | "fprintf" | "puts" | "putchar", ..) => self.print_formatted(name, arguments, at)?,
            ("assert", _, [condition]) => {
                let condition = condition
                    .child_by_field_name("left")
                    .filter(|_| self.text(*condition).ends_with('"'))
                    .unwrap_or(*condition);
                let condition = self.value_of(condition, &Type::Bool)?.py;
                (self.emit(Stmt::Line(format!("assert {condition}"))), Value::void()).1
            }
            ("exit", _, [status]) => {
                let status = self.index(*status)?;
                (self.emit(Stmt::Leave(status.inside("sys.exit").text)), Value::void()).1
            }
            ("min" | "max", ty, [list]) => {
                self.function_of_values(name, ty, &super::syntax::children(*list), at)?
            }
            (_, ty, _) => self.function_of_values(name, ty, arguments, at)?,
        })
    }

    /// What is moved from may be looked at again, and is then empty.
    fn moved(&mut self, node: Node<'a>) -> Result<Value> {
        let value = self.expr(node)?;
        let mut after = std::iter::successors(node.parent(), |it| it.parent())
            .find(|it| it.kind() == "function_definition");
        let is_last_use = after.take().is_some_and(|function| {
            let rest = &self.text[node.end_byte()..function.end_byte()];
            !rest.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == self.text(node))
        });
        let is_own = matches!(value.place, Some(Place::Variable(level)) if level == self.frame.body.level);
        if is_own && is_last_use && self.frame.body.exits.is_empty() {
            return Ok(Value { place: None, ..value });
        }
        if !matches!(value.ty, Type::Handle(_) | Type::List(super::model::Sequence::Vector, _))
            || value.place.is_none()
        {
            return Ok(self.owned(value));
        }
        let kept =
            if self.plain_place(&value).is_some() { value.py.clone() } else { self.owned(value.clone()).py };
        let (kept, empty) = (self.hold("moved", kept), self.initial_value(&value.ty, None, node)?);
        self.store(&value, empty, node).map(|()| Value::new(kept, value.ty))
    }

    fn function_of_values(
        &mut self,
        name: &str,
        given: Option<Type>,
        nodes: &[Node<'a>],
        at: Node<'a>,
    ) -> Result<Value> {
        let values = nodes.iter().map(|node| self.expr(*node)).collect::<Result<Vec<_>>>()?;
        let Some(first) = values.first().cloned() else { return self.unknown(name, at) };
        let all = || values.iter().map(|value| value.py.clone());
        let double = |py| Ok(Value::new(py, Type::DOUBLE));
        let is_single = values.iter().all(|value| value.ty == Type::Float(32));
        let real = |py: Py| {
            if is_single { Ok(Value::new(py.inside("np.float32"), Type::Float(32))) } else { double(py) }
        };
        match (name, &first.ty) {
            ("make_pair" | "make_tuple", _) => {
                let (parts, types) =
                    values.iter().map(|value| (self.owned(value.clone()).py, value.ty.clone())).unzip();
                Ok(Value::new(Py::tuple(parts), Type::Tuple(types)))
            }
            ("min" | "max" | "fmin" | "fmax" | "clamp", ty) if values.len() > 1 && self.is_comparable(ty) => {
                let ty = given.unwrap_or(if name.starts_with('f') && !is_single {
                    Type::DOUBLE
                } else {
                    ty.clone()
                });
                let mut all = values
                    .iter()
                    .map(|value| Ok(self.kept(value.clone(), &ty, at)?.py))
                    .collect::<Result<Vec<_>>>()?;
                let py = match name {
                    "clamp" => Py::call("min", [Py::call("max", all.drain(..2))].into_iter().chain(all)),
                    "fmin" | "fmax" => Py::call(&format!("_{name}"), all),
                    _ => Py::call(name, all),
                };
                Ok(Value::new(py, ty))
            }
            ("distance", Type::Position(..)) if values.len() == 2 => {
                self.binary("-", values[1].clone(), first, at)
            }
            ("to_string", Type::Float(_)) => {
                Ok(Value::new(Py::call("format", [first.py, Py::string("f")]), Type::Text))
            }
            ("to_string", _) => Ok(Value::new(
                self.convert(first.clone(), &first.ty.promoted(&Type::INT), at)?.py.inside("str"),
                Type::Text,
            )),
            ("stoi" | "atoi" | "stol" | "stoll", _) => Ok(Value::new(
                first.py.inside("int"),
                if name.ends_with('i') { Type::INT } else { Type::LONG },
            )),
            ("stod" | "atof", _) => double(first.py.inside("float")),
            ("abs", Type::Complex) => double(first.py.inside("abs")),
            ("real" | "imag", Type::Complex) => double(first.py.then(format_args!(".{name}"))),
            ("arg", Type::Complex) => double(first.py.inside("cmath.phase")),
            ("norm", Type::Complex) => double(first.py.inside("_norm")),
            ("conj", Type::Complex) => Ok(Value::new(first.py.then(".conjugate()"), Type::Complex)),
            ("pow", Type::Complex) if values.len() == 2 => {
                Ok(Value::new(first.py.binary("**", &values[1].py), Type::Complex))
            }
            ("exp" | "sqrt" | "log" | "sin" | "cos", Type::Complex) => {
                Ok(Value::new(first.py.inside(&format!("cmath.{name}")), Type::Complex))
            }
            _ if !values.iter().all(|value| matches!(value.ty, Type::Int(..) | Type::Float(_))) => {
                self.unknown(name, at)
            }
            ("polar", _) => Ok(Value::new(Py::call("cmath.rect", all()), Type::Complex)),
            ("abs" | "labs" | "llabs", ty) => {
                Ok(Value { is_natural: true, ..Value::new(first.py.clone().inside("abs"), ty.promoted(ty)) })
            }
            ("gcd" | "lcm", ty) => Ok(Value::new(
                Py::call(&format!("math.{name}"), all()),
                ty.promoted(&values[values.len() - 1].ty),
            )),
            ("isnan" | "isinf" | "isfinite", _) => {
                Ok(Value::new(first.py.inside(&format!("math.{name}")), Type::Bool))
            }
            ("signbit", _) => Ok(Value::new(first.py.inside("_is_negative"), Type::Bool)),
            ("lround" | "llround", _) => Ok(Value::new(first.py.inside("_round"), Type::LONG)),
            ("round", _) => real(first.py.inside("_round").inside("float")),
            ("floor" | "ceil" | "trunc", _) => real(first.py.inside(&format!("math.{name}")).inside("float")),
            ("rint" | "nearbyint", _) => real(first.py.inside("round").inside("float")),
            ("exp", _) => real(first.py.inside("_exp")),
            ("tgamma", _) => real(first.py.inside("math.gamma")),
            ("ldexp", _) => real(Py::call("math.ldexp", all())),
            _ if MATH.split(' ').any(|known| known == name) => real(Py::call(&format!("math.{name}"), all())),
            _ => self.unknown(name, at),
        }
    }
}

/// A member of `std::numeric_limits`.
fn limit(name: &str, ty: &Type) -> Option<Value> {
    let real = |single: f32, double| {
        Some(if *ty == Type::DOUBLE { Py::float(double) } else { Py::single(single).inside("np.float32") })
    };
    let py = match (ty, name) {
        (Type::Int(bits, sign), "max") => Py::int(u64::MAX >> (64 - bits + u8::from(*sign == Sign::Signed))),
        (Type::Int(bits, sign), "min" | "lowest") => {
            Py::int(if *sign == Sign::Signed { i64::MIN >> (64 - bits) } else { 0 })
        }
        (Type::Float(_), "max") => real(f32::MAX, f64::MAX)?,
        (Type::Float(_), "lowest") => real(f32::MIN, f64::MIN)?,
        (Type::Float(_), "min") => real(f32::MIN_POSITIVE, f64::MIN_POSITIVE)?,
        (Type::Float(_), "epsilon") => real(f32::EPSILON, f64::EPSILON)?,
        (Type::Float(_), "infinity") => real(f32::INFINITY, f64::INFINITY)?,
        (Type::Float(_), "quiet_NaN") => real(f32::NAN, f64::NAN)?,
        _ => return None,
    };
    Some(Value::new(py, ty.clone()))
}
