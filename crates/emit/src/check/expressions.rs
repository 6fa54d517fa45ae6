//! Lowers literals, names, attributes, displays and conditional expressions.

use std::rc::Rc;

use super::calls::primitive;
use super::conversions::{cast, unwrap};
use super::declarations::{ClassInfo, Parameter};
use super::*;
use crate::types::DType;

/// The name of the temporaries that hold a condition so far, which the next operand may overwrite.
const FLAG: &str = "holds";

/// Whether an expression may be evaluated where Python would have skipped it.
pub fn is_harmless(expr: &Expr) -> bool {
    use Operator::*;
    !expr.any(&|part| match part.node {
        Node::Index | Node::Call(_) | Node::CallValue => true,
        Node::Binary(FloorDivide | Modulo) => part.operands[1].as_int().is_none_or(|divisor| divisor == 0),
        Node::Binary(Power) => part.ty.is_integer() && part.operands[1].as_int().is_none(),
        Node::Primitive(primitive) => primitive.name == "unwrap" || primitive.fortran.contains("py_"),
        _ => false,
    })
}

impl<'a> Checker<'a> {
    pub(super) fn expr(&mut self, node: &'a ast::Expr) -> Checked {
        use ast::Expr::*;
        type Typed = super::Expr;
        match node {
            NumberLiteral(number) => match &number.value {
                ast::Number::Int(value) => match value.as_i64() {
                    Some(value) => Ok(Typed::int(value)),
                    None => self.refuse(
                        node,
                        "this integer does not fit in 64 bits",
                        "use a float, or a smaller number",
                    ),
                },
                ast::Number::Float(value) => Ok(Typed::float(*value)),
                ast::Number::Complex { real, imag } => {
                    Ok(primitive("complex", vec![Typed::float(*real), Typed::float(*imag)], Type::COMPLEX))
                }
            },
            BooleanLiteral(literal) => Ok(Typed::bool(literal.value)),
            StringLiteral(literal) => Ok(Typed::str(literal.value.to_str())),
            NoneLiteral(_) => Ok(Typed::nothing()),
            FString(string) => self.formatted_string(string),
            Name(_) | Attribute(_) => self.name(node),
            Subscript(subscript) => self.subscript(subscript),
            Call(call) if self.is_iterator(call) => self.collect(node.range(), node, false),
            Call(call) => self.call(call),
            BinOp(operation) => self.binary_operation(operation),
            UnaryOp(operation) => self.unary_operation(operation),
            Compare(comparison) => self.comparison(comparison),
            BoolOp(operation) => self.logical_value(operation.op, &operation.values, node.range()),
            If(choice) => {
                let test = self.condition(&choice.test)?;
                self.choose(node.range(), test, |it| it.expr(&choice.body), |it| it.expr(&choice.orelse))
            }
            Named(named) => {
                let value = self.expr(&named.value)?;
                self.assign(&named.target, value)?;
                self.name(&named.target)
            }
            Tuple(tuple) => self.operands(&tuple.elts).map(Typed::tuple),
            List(list) => self.operands(&list.elts).and_then(|items| self.list(items)),
            Set(set) => {
                let items = self.operands(&set.elts)?;
                self.table(node.range(), Type::Set(Rc::default()), items)
            }
            Dict(dict) => self.dict(dict),
            ListComp(_) | Generator(_) => self.collect(node.range(), node, false),
            SetComp(inner) => self.build(node.range(), Type::Set(Rc::default()), |checker, id| {
                checker.generate(&inner.generators, node.range(), &mut |checker| {
                    let item = checker.expr(&inner.elt)?;
                    checker.container_method(checker.variable(id), "add", vec![item]).map(drop)
                })
            }),
            DictComp(inner) => self.build(node.range(), Type::Dict(Rc::default()), |checker, id| {
                checker.generate(&inner.generators, node.range(), &mut |checker| {
                    let mut entry =
                        checker.operands([&*inner.value].into_iter().chain(inner.key.as_deref()))?;
                    checker.store_entry(checker.variable(id), entry.pop().ok_or(Stop)?, entry.remove(0))
                })
            }),
            Yield(_) | YieldFrom(_) => self.refuse(node, "a generator cannot be translated", "return a list"),
            Lambda(_) => {
                self.refuse(node, "a lambda cannot be translated here", "define a function at the top level")
            }
            _ => self.unsupported(node, "this expression"),
        }
    }

    pub(super) fn condition(&mut self, node: &'a ast::Expr) -> Checked {
        let ast::Expr::BoolOp(operation) = node else {
            let value = self.expr(node)?;
            return self.truth(value);
        };
        let operator = if operation.op.is_and() { Operator::And } else { Operator::Or };
        let mut result = self.condition(&operation.values[0])?;
        for operand in &operation.values[1..] {
            result = self.short_circuit(result, operator, |checker| checker.condition(operand))?;
        }
        Ok(result)
    }

    /// Joins two conditions, of which the second is evaluated only if the first does not decide.
    pub(super) fn short_circuit(
        &mut self,
        left: Expr,
        operator: Operator,
        right: impl FnOnce(&mut Self) -> Checked,
    ) -> Checked {
        if let Node::Bool(value) = left.node {
            return if value == (operator == Operator::And) { right(self) } else { Ok(left) };
        }
        let (mut statements, right) = self.capture(right);
        let right = right?;
        // Fortran may evaluate both operands.
        if statements.is_empty() && (!self.is_fortran() || is_harmless(&right)) {
            return Ok(Expr::binary(left, operator, right));
        }
        let is_flag = left.as_variable().is_some_and(|id| {
            self.program.variables[id].is_temporary && self.program.variables[id].name == FLAG
        });
        let flag = if is_flag { left } else { self.spill(FLAG, left) };
        statements.push(Stmt { kind: StmtKind::Assign(flag.clone(), right), range: self.frame.range });
        let test = if operator == Operator::And { flag.clone() } else { flag.clone().negated() };
        self.emit(StmtKind::If(test, statements, Vec::new()));
        Ok(flag)
    }

    /// `a or b` and `a and b`, whose value is one of the operands.
    fn logical_value(
        &mut self,
        operator: ast::BoolOp,
        operands: &'a [ast::Expr],
        range: TextRange,
    ) -> Checked {
        let first = self.expr(&operands[0])?;
        if operands.len() == 1 {
            return Ok(first);
        }
        let range = TextRange::new(operands[0].start(), range.end());
        let rest = |checker: &mut Self| checker.logical_value(operator, &operands[1..], range);
        let is_bool = |value: &Expr| value.ty.same(&Type::BOOL);
        if is_bool(&first) && self.capture(rest).1.as_ref().is_ok_and(is_bool) {
            return self.short_circuit(
                first,
                if operator.is_and() { Operator::And } else { Operator::Or },
                rest,
            );
        }
        let first = self.stable("first", first);
        let test = self.truth(first.clone())?;
        if operator.is_and() {
            self.choose(range, test, rest, |_| Ok(first))
        } else {
            self.choose(range, test, |_| Ok(unwrap(first)), rest)
        }
    }

    pub(super) fn choose(
        &mut self,
        range: TextRange,
        test: Expr,
        then: impl FnOnce(&mut Self) -> Checked,
        otherwise: impl FnOnce(&mut Self) -> Checked,
    ) -> Checked {
        if let Node::Bool(value) = test.node {
            return if value { then(self) } else { otherwise(self) };
        }
        let destination = self.frame.destination.take();
        let mut arms = [self.capture(then), self.capture(otherwise)];
        self.frame.destination = destination;
        if let [(_, Ok(known)), (_, Err(_))] | [(_, Err(_)), (_, Ok(known))] = &arms {
            // The base case of a recursion gives the type for the next round.
            return Ok(known.clone());
        }
        let values: Vec<_> = arms.iter().flat_map(|arm| &arm.1).cloned().collect();
        let ty = if values.is_empty() { return Err(Stop) } else { self.common_type(&values)? };
        let is_plain = |value: &Expr| !self.is_fortran() || ty.is_number() && is_harmless(value);
        if arms.iter().all(|arm| arm.0.is_empty()) && values.iter().all(is_plain) {
            let (conversions, unified) = self.capture(|checker| checker.unify(values.clone()));
            if conversions.is_empty() {
                return Ok(Expr::new(Node::Select, [vec![test], unified?.0].concat(), ty));
            }
        }
        let id = self.accumulator(range, "choice");
        self.widen_variable(id, &ty)?;
        for ((statements, _), value) in arms.iter_mut().zip(values) {
            std::mem::swap(&mut self.frame.out, statements);
            let outcome = self.assign_variable(id, value);
            std::mem::swap(&mut self.frame.out, statements);
            outcome?;
        }
        let [(then, _), (otherwise, _)] = arms;
        self.emit(StmtKind::If(test, then, otherwise));
        Ok(self.variable(id))
    }

    fn name(&mut self, node: &'a ast::Expr) -> Checked {
        let text = self.source().slice(node);
        match (self.resolve(node), self.path(node), node) {
            (Some(Global::Variable(id)), ..) => match self.program.variables[id].ty {
                Type::Unknown => self.doubt(node, format!("`{text}`")),
                Type::None => Ok(Expr::nothing()),
                _ => Ok(self.variable(id)),
            },
            (Some(_), ..) => self.refuse(
                node,
                format!("`{text}` is used as a value"),
                "call it, or pass it right to a function",
            ),
            (_, Some(path), _) => self.constant(node, &path),
            (_, _, ast::Expr::Attribute(attribute)) => {
                let object = unwrap(self.expr(&attribute.value)?);
                self.attribute(object, &attribute.attr)
            }
            _ => Err(Stop),
        }
    }

    fn constant(&mut self, node: &ast::Expr, path: &str) -> Checked {
        use std::f64::consts;
        let name = path.strip_prefix("math.").or(path.strip_prefix("numpy.")).unwrap_or(path);
        Ok(match name {
            _ if !path.contains('.') => {
                return self.refuse(
                    node,
                    format!("`{name}` is not defined"),
                    "define it, or add its file to the sources",
                );
            }
            "pi" => Expr::float(consts::PI),
            "e" => Expr::float(consts::E),
            "tau" => Expr::float(consts::TAU),
            "inf" => Expr::float(f64::INFINITY),
            "nan" => Expr::float(f64::NAN),
            "sys.float_info.epsilon" => Expr::float(f64::EPSILON),
            "sys.float_info.max" => Expr::float(f64::MAX),
            "sys.float_info.min" => Expr::float(f64::MIN_POSITIVE),
            "sys.maxsize" => Expr::int(i64::MAX),
            "sys.argv" => primitive("arguments", Vec::new(), Type::list(Type::Str)),
            _ => return self.unsupported(node, format!("`{path}`")),
        })
    }

    fn attribute(&mut self, object: Expr, name: &'a ast::Identifier) -> Checked {
        let Type::Object(class) = object.ty else { return self.array_attribute(object, name) };
        if let Some(&getter) =
            self.classes[class].methods.get(name.as_str()).filter(|&&it| self.definitions[it].is_property)
        {
            return self.call_definition(getter, vec![object]);
        }
        let fields = &self.program.classes[class].fields;
        match fields.iter().position(|field| field.name == name.as_str() && field.ty != Type::Unknown) {
            Some(index) if fields[index].ty == Type::None => Ok(Expr::nothing()),
            Some(index) => Ok(self.field(object, class, index)),
            None => self.doubt(name, format!("the field `{name}`")),
        }
    }

    pub(super) fn field(&mut self, object: Expr, class: ClassId, index: usize) -> Expr {
        let object = self.addressable(object);
        Expr::new(Node::Part(index), vec![object], self.program.classes[class].fields[index].ty.clone())
    }

    pub(super) fn list(&mut self, items: Vec<Expr>) -> Checked {
        let (items, element) = self.unify(items)?;
        let element = element.with_dtype(element.dtype().unwrap_or(DType::Bool));
        Ok(Expr::new(Node::Display, items, Type::list(element)))
    }

    fn dict(&mut self, node: &'a ast::ExprDict) -> Checked {
        if node.items.iter().any(|item| item.key.is_none()) {
            return self.unsupported(node, "`**`");
        }
        let entries =
            self.operands(node.items.iter().flat_map(|item| item.key.iter().chain([&item.value])))?;
        let values: Vec<_> = entries.iter().skip(1).step_by(2).cloned().collect();
        let names =
            node.items.iter().map(|item| Some(item.key.as_ref()?.as_string_literal_expr()?.value.to_str()));
        let is_word = |name: &&str| {
            name.starts_with(char::is_alphabetic)
                && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        match names.collect::<Option<Vec<_>>>().filter(|names| names.iter().all(is_word)) {
            Some(names) if values.iter().any(|value| !value.ty.same(&values[0].ty)) => {
                self.record(&names, values)
            }
            _ => self.table(node.range(), Type::Dict(Rc::default()), entries),
        }
    }

    /// A dict whose values differ in type becomes a struct, with a field for each key.
    fn record(&mut self, names: &[&'a str], values: Vec<Expr>) -> Checked {
        let has_fields = |class: &ClassInfo| {
            self.definitions[class.constructor].parameters[1..]
                .iter()
                .map(|it| it.name)
                .eq(names.iter().copied())
        };
        let class =
            self.classes.iter().position(|class| class.is_record && has_fields(class)).unwrap_or_else(|| {
                let field = |(position, &name): (usize, &&'a str)| Parameter {
                    name,
                    range: TextRange::empty((position as u32 + 1).into()),
                    annotation: None,
                    default: None,
                };
                self.add_class(
                    "Record",
                    ClassInfo { is_record: true, ..ClassInfo::default() },
                    names.iter().enumerate().map(field).collect(),
                )
            });
        self.call_definition(self.classes[class].constructor, values)
    }

    /// A set from its items, or a dict from its keys and values in turn.
    pub(super) fn table(&mut self, range: TextRange, empty: Type, entries: Vec<Expr>) -> Checked {
        if entries.is_empty() {
            return Ok(Expr::new(Node::Display, entries, empty));
        }
        self.build(range, empty.clone(), |checker, id| {
            entries.chunks(empty.parts().len()).try_for_each(|entry| match entry {
                [key, value] => checker.store_entry(checker.variable(id), key.clone(), value.clone()),
                _ => checker.container_method(checker.variable(id), "add", entry.to_vec()).map(drop),
            })
        })
    }

    /// Converts a number, or parses a string, as `int(...)` and `np.float32(...)` do.
    pub(super) fn convert(&mut self, value: Expr, ty: Type) -> Checked {
        let dtype = ty.dtype().ok_or(Stop)?;
        let value = match unwrap(value) {
            Expr { node: Node::Str(text), .. } if dtype.is_float() && text.parse::<f64>().is_ok() => {
                Expr::float(text.parse().map_err(|_| Stop)?)
            }
            text if text.ty == Type::Str && dtype.is_integer() => {
                primitive("parse_int", vec![text], Type::INT)
            }
            text if text.ty == Type::Str => primitive("parse_float", vec![text], Type::FLOAT),
            value => self.numeric(value)?,
        };
        if value.dtype().is_complex() && !dtype.is_complex() {
            return self.refuse_here("a complex number is converted to a real one", "take its `.real`");
        }
        let value = cast(value, dtype);
        Ok(if value.ty.is_number() { Expr { ty, ..value } } else { value })
    }
}
