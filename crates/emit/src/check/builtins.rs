//! Lowers calls of Python's built-in functions, and of `math`, `random`, `sys` and `time`.

use std::rc::Rc;

use super::calls::{as_python, primitive};
use super::conversions::{cast, unwrap};
use super::subscripts::table_part;
use super::*;
use crate::primitives;
use crate::types::DType;

impl<'a> Checker<'a> {
    pub(super) fn builtin(&mut self, path: &str, call: &'a ast::ExprCall) -> Checked {
        let (arguments, range) = (&call.arguments.args[..], call.range());
        if let Some(name) = path.strip_prefix("numpy.") {
            return self.numpy(name, call);
        }
        match (path, arguments) {
            ("print", _) => return self.print(call),
            ("min" | "max", [_, ..]) => return self.extreme(path, call),
            ("sorted", [items]) => {
                let items = self.listed(items)?;
                return self.sorted(items, call);
            }
            _ => self.allow_keywords(call, &[])?,
        }
        match (path, arguments) {
            ("sys.exit" | "exit", _) => self.exit(arguments.first()).map(|()| Expr::nothing()),
            ("list", [items]) if items.is_generator_expr() || items.is_call_expr() => {
                self.collect(range, items, false)
            }
            ("set" | "frozenset", [items]) => self.collect(range, items, true),
            ("sum", [items, start @ ..])
                if items.is_generator_expr() || items.is_list_comp_expr() || !start.is_empty() =>
            {
                let total = self.accumulator(range, "total");
                let start = start.first().map_or(Ok(Expr::int(0)), |start| self.expr(start))?;
                self.assign_variable(total, start)?;
                self.each_item(items, &mut |checker, item| {
                    let sum = checker.arithmetic(checker.variable(total), ast::Operator::Add, item)?;
                    checker.assign_variable(total, sum)
                })?;
                Ok(self.variable(total))
            }
            ("any" | "all", [items]) => self.quantifier(path == "any", items),
            _ => {
                let arguments = self.operands(arguments)?;
                self.plain_builtin(path, arguments, range)
            }
        }
    }

    fn quantifier(&mut self, is_any: bool, items: &'a ast::Expr) -> Checked {
        let flag = self.spill(if is_any { "found" } else { "holds" }, Expr::bool(!is_any));
        let is_nested = items.as_generator_expr().is_some_and(|generator| generator.generators.len() > 1);
        let mut decide = |checker: &mut Self, item: Expr| {
            let test = checker.truth(item)?;
            let (body, ()) = checker.capture(|checker| {
                checker.emit(StmtKind::Assign(flag.clone(), Expr::bool(is_any)));
                checker.emit(StmtKind::Break);
            });
            checker.emit(StmtKind::If(if is_any { test } else { test.negated() }, body, Vec::new()));
            Ok(())
        };
        if items.is_generator_expr() && !is_nested {
            self.each_item(items, &mut decide)?;
        } else {
            let list = self.listed(items)?;
            self.loop_over_value(list, &mut decide)?;
        }
        Ok(flag)
    }

    /// The result of `key=` for each of the items, if the call has one.
    fn keys(&mut self, items: &Expr, call: &'a ast::ExprCall) -> Checked<Option<Expr>> {
        let Some(key) = call.arguments.find_keyword("key") else { return Ok(None) };
        let keys = self.build(key.range(), Type::List(Rc::default()), |checker, id| {
            checker.loop_over_value(items.clone(), &mut |checker, item| {
                let key = checker.apply(&key.value, item)?;
                checker.container_method(checker.variable(id), "append", vec![key]).map(drop)
            })
        });
        keys.map(Some)
    }

    pub(super) fn sorted(&mut self, items: Expr, call: &'a ast::ExprCall) -> Checked {
        self.allow_keywords(call, &["key", "reverse"])?;
        let items = self.stable("items", items);
        let reverse = call
            .arguments
            .find_keyword("reverse")
            .map_or(Ok(Expr::bool(false)), |it| self.condition(&it.value))?;
        let keys = self.keys(&items, call)?.unwrap_or(items.clone());
        self.library("sorted_by", vec![items, keys, reverse])
    }

    fn extreme(&mut self, name: &str, call: &'a ast::ExprCall) -> Checked {
        self.allow_keywords(call, &["key"])?;
        let items = match &call.arguments.args[..] {
            [items] => self.listed(items)?,
            several => {
                let values: Vec<_> = self.operands(several)?.into_iter().map(unwrap).collect();
                if call.arguments.keywords.is_empty() && values.iter().all(|value| value.ty.is_number()) {
                    let values = self
                        .unify(values)?
                        .0
                        .into_iter()
                        .map(|it| if it.dtype() == DType::Bool { cast(it, DType::I64) } else { it });
                    let pick = |a: Expr, b: Expr| {
                        primitive(
                            name,
                            vec![a.clone(), b.clone()],
                            a.ty.join(&b.ty).unwrap_or_default().with_dtype(a.dtype()),
                        )
                    };
                    return values.reduce(pick).ok_or(Stop);
                }
                self.list(values)?
            }
        };
        let items = self.stable("items", items);
        let keys = self.keys(&items, call)?.unwrap_or(items.clone());
        let position = self.library(&format!("position_of_{name}"), vec![keys])?;
        self.item(items, position)
    }

    /// A function that needs only the values of its arguments.
    pub(super) fn plain_builtin(&mut self, path: &str, arguments: Vec<Expr>, range: TextRange) -> Checked {
        let first = arguments.first().cloned().map(unwrap).unwrap_or_else(Expr::nothing);
        let empty = |ty| Ok(Expr::new(Node::Display, Vec::new(), ty));
        if let Some(name) = path.strip_prefix("math.") {
            return self.math(name, arguments, range);
        }
        if let Some(method) = self.special_method(&first, &format!("__{path}__")) {
            return self.call_definition(method, vec![first]);
        }
        match (path, &arguments[..]) {
            ("len", [_]) => match &first.ty {
                Type::Tuple(parts) => Ok(Expr::int(parts.len() as i64)),
                Type::Dict(_) | Type::Set(_) if self.is_fortran() => {
                    Ok(table_part(&self.addressable(first), 0).length(0))
                }
                Type::Str | Type::List(_) | Type::Dict(_) | Type::Set(_) | Type::Array(_) => {
                    Ok(first.length(0))
                }
                other => {
                    self.refuse(range, format!("{} has no length", self.describe(other)), "pass a container")
                }
            },
            ("int", [_]) => self.convert(first, Type::INT),
            ("float", [_]) => self.convert(first, Type::FLOAT),
            ("complex", [_]) => self.convert(first, Type::COMPLEX),
            ("complex", [_, imaginary]) => {
                let parts =
                    vec![self.convert(first, Type::FLOAT)?, self.convert(imaginary.clone(), Type::FLOAT)?];
                Ok(primitive("complex", parts, Type::COMPLEX))
            }
            ("bool", [value]) => self.truth(value.clone()),
            ("str", [value]) => self.text(value.clone()),
            ("repr", [value]) => self.repr(value.clone()),
            ("format", [value, Expr { node: Node::Str(spec), .. }]) => self.format(value.clone(), spec),
            ("ord", [_]) => Ok(primitive("ord", vec![self.addressable(first)], Type::INT)),
            ("chr", [_]) => Ok(primitive("chr", vec![self.integer(first)?], Type::Str)),
            ("abs", [_]) => self.absolute(first),
            ("round", [_]) if first.ty.is_integer() => Ok(first),
            ("round", [_]) => {
                self.elementwise("rint", vec![first]).and_then(|rounded| self.convert(rounded, Type::INT))
            }
            ("round", [_, _]) => self.library("round_to", arguments),
            ("pow", [_, exponent]) => self.calculate(first, Operator::Power, exponent.clone()),
            ("pow", [_, _, _]) => self.library("power_modulo", arguments),
            ("divmod", [_, divisor]) => {
                let (a, b) = (self.stable("dividend", first), self.stable("divisor", divisor.clone()));
                Ok(Expr::tuple(vec![
                    self.calculate(a.clone(), Operator::FloorDivide, b.clone())?,
                    self.calculate(a, Operator::Modulo, b)?,
                ]))
            }
            ("sum", [_]) => self.as_list(first).and_then(|items| self.library("sum_of", vec![items])),
            ("list", []) => empty(Type::List(Rc::default())),
            ("set", []) => empty(Type::Set(Rc::default())),
            ("dict", []) => empty(Type::Dict(Rc::default())),
            ("list" | "dict" | "copy.copy", [_])
                if matches!(
                    (path, &first.ty),
                    (_, Type::List(_)) | ("dict" | "copy.copy", Type::Dict(_))
                ) =>
            {
                self.container_method(first, "copy", Vec::new())
            }
            ("list", [_]) if matches!(first.ty, Type::Tuple(_)) => self.as_list(first),
            ("list", [_]) => self.library("list_of", vec![first]),
            ("tuple", [_]) if matches!(first.ty, Type::Tuple(_)) => Ok(first),
            ("time.time" | "time.perf_counter" | "time.monotonic", []) => {
                self.note_effect();
                Ok(self.hoist("now", primitive("clock", Vec::new(), Type::FLOAT)))
            }
            ("sys.stdout.write" | "sys.stderr.write", [_]) => {
                self.write(first, path.contains("stderr"), false)
            }
            _ if self.frame.is_support && path.starts_with('_') => {
                self.private_builtin(&path[1..], arguments)
            }
            _ => match path
                .strip_prefix("random.")
                .filter(|name| self.library_definition(&format!("random_{name}")).is_some())
            {
                Some(name) => {
                    let arguments = arguments
                        .into_iter()
                        .map(|it| if matches!(it.ty, Type::Tuple(_)) { self.as_list(it) } else { Ok(it) });
                    arguments
                        .collect::<Checked<_>>()
                        .and_then(|arguments| self.library(&format!("random_{name}"), arguments))
                }
                None => self.unsupported(range, format!("this call of `{path}`")),
            },
        }
    }

    /// What only the library calls.
    fn private_builtin(&mut self, name: &str, mut arguments: Vec<Expr>) -> Checked {
        match name {
            "keys" => Ok(table_part(&arguments[0], 0)),
            "values" => Ok(table_part(&arguments[0], 1)),
            "slots" => Ok(table_part(&arguments[0], arguments[0].ty.parts().len())),
            "present" => Ok(unwrap(arguments.remove(0))),
            "assign" => self.store(arguments.remove(0), arguments.remove(0)).map(|()| Expr::nothing()),
            "clock" => Ok(primitive(name, arguments, Type::FLOAT)),
            "is_dict" => Ok(Expr::bool(matches!(arguments[0].ty, Type::Dict(_)))),
            "is_whole" => Ok(Expr::bool(arguments[0].dtype() < DType::F32)),
            "drop_last" | "discard" => {
                self.mutate(name, arguments.remove(0), arguments).map(|()| Expr::nothing())
            }
            "hash" => self.hash(arguments.remove(0)),
            _ => self.unsupported(self.frame.range, name),
        }
    }

    fn hash(&mut self, key: Expr) -> Checked {
        match key.ty {
            Type::Tuple(_) => self.items(key, None)?.into_iter().try_fold(Expr::int(0), |hash, item| {
                let item = self.hash(item)?;
                self.library("mixed_hash", vec![hash, item])
            }),
            Type::Str => self.library("text_hash", vec![key]),
            _ => self.convert(key, Type::INT),
        }
    }

    pub(super) fn absolute(&mut self, value: Expr) -> Checked {
        let value = self.numeric(value)?;
        let ty = value.ty.with_dtype(value.dtype().real());
        Ok(if value.dtype() == DType::Bool || value.dtype().is_unsigned() {
            value
        } else {
            primitive("abs", vec![value], ty)
        })
    }

    fn math(&mut self, name: &str, arguments: Vec<Expr>, range: TextRange) -> Checked {
        if matches!(name, "isqrt" | "factorial" | "comb" | "gcd") {
            let arguments = arguments.into_iter().map(|it| self.integer(it)).collect::<Checked<_>>()?;
            return self.operation(name, arguments, Type::INT);
        }
        if let ("floor" | "ceil" | "trunc", [whole]) = (name, &arguments[..])
            && (whole.ty.is_integer() || name == "trunc")
        {
            return self.convert(whole.clone(), Type::INT);
        }
        let values =
            arguments.into_iter().map(|it| self.convert(it, Type::FLOAT)).collect::<Checked<Vec<_>>>()?;
        match (name, &values[..]) {
            ("floor" | "ceil", [_]) => Ok(primitive(&format!("{name}_int"), values, Type::INT)),
            ("pow", [base, exponent]) => self.calculate(base.clone(), Operator::Power, exponent.clone()),
            ("log", [value, base]) => {
                let (value, base) = (
                    self.math("log", vec![value.clone()], range)?,
                    self.math("log", vec![base.clone()], range)?,
                );
                self.calculate(value, Operator::Divide, base)
            }
            ("radians", [angle]) => {
                self.calculate(angle.clone(), Operator::Multiply, Expr::float(1f64.to_radians()))
            }
            ("degrees", [angle]) => {
                self.calculate(angle.clone(), Operator::Multiply, Expr::float(1f64.to_degrees()))
            }
            _ if primitives::is_function_of(name, values.len()) => {
                self.elementwise(name, values).map(as_python)
            }
            _ => self.unsupported(range, format!("this call of `math.{name}`")),
        }
    }
}
