//! `<algorithm>` and `<numeric>`, over lists. Most become the loop that they stand for.

use std::rc::Rc;

use super::Reader;
use super::calls::Argument;
use super::loops::in_order;
use super::model::{Place, Result, Type, Value, fail};
use super::syntax::{children, field};
use super::tree::Node;
use crate::python::{Head, Py, Stmt, Sum};

/// The items between two iterators.
pub struct Span {
    pub container: Value,
    start: Sum,
    /// `None` is the container's end.
    stop: Option<Sum>,
}

impl Span {
    pub fn item(&self) -> Type {
        self.container.ty.item().cloned().unwrap_or_default()
    }

    pub fn place(&self) -> Py {
        self.container.py.index(Sum::slice(Some(&self.start), self.stop.as_ref()))
    }

    pub fn items(&self) -> Py {
        if self.start.constant() == Some(0) && self.stop.is_none() {
            in_order(&self.container, ".items()")
        } else {
            self.place()
        }
    }

    fn stop(&self) -> Sum {
        self.stop.clone().unwrap_or_else(|| self.container.py.clone().inside("len").into())
    }

    /// The item that lies this far from the start.
    fn at(&self, distance: &Py) -> Value {
        self.container
            .part(self.container.py.index((self.start.clone() + distance.clone()).py()), self.item())
    }

    fn position(&self, distance: Py) -> Value {
        let ty = Type::Position(self.container.py.text.clone(), Rc::new(self.container.ty.clone()));
        Value { origin: self.container.origin, ..Value::of_sum(self.start.clone() + distance, ty) }
    }
}

impl<'a> Reader<'a> {
    pub(super) fn is_position(&mut self, node: Node<'a>) -> bool {
        self.apart(|this| this.span_from(node)).0.is_ok()
    }

    /// From an iterator, or a pointer with an offset, to the end.
    fn span_from(&mut self, node: Node<'a>) -> Result<Span> {
        if let Some(operator) = node
            .child_by_field_name("operator")
            .map(|it| self.text(it))
            .filter(|_| node.kind() == "binary_expression")
        {
            let (span, offset) =
                (self.span_from(field(node, "left")?)?, self.expr(field(node, "right")?)?.sum());
            return Ok(Span {
                start: if operator == "-" { span.start - offset } else { span.start + offset },
                ..span
            });
        }
        if self.text(node).ends_with("begin()") && !self.text(node).ends_with("rbegin()") {
            return Ok(Span {
                container: self.object(field(node, "function")?)?,
                start: Sum::from(0),
                stop: None,
            });
        }
        let value = self.expr(node)?;
        let (container, start) = match &value.ty {
            Type::Position(name, ty) => (
                Value {
                    origin: value.origin,
                    ..Value::new(Py::atom(name), (**ty).clone()).at(Place::Shared)
                },
                value.sum(),
            ),
            Type::List(..) | Type::Pointer(_) => (value, Sum::from(0)),
            _ => return fail(node, "this iterator is not translated", "write a loop"),
        };
        Ok(Span { container, start, stop: None })
    }

    pub(super) fn span(&mut self, first: Node<'a>, last: Node<'a>) -> Result<Span> {
        let (span, end) = (self.span_from(first)?, self.span_from(last)?.start);
        let is_whole = [&*span.container.py.clone().inside("len").text, super::operators::END]
            .contains(&&*end.py().text);
        Ok(Span { stop: (!is_whole).then_some(end), ..span })
    }

    pub(super) fn algorithm(
        &mut self,
        name: &str,
        arguments: &[Node<'a>],
        at: Node<'a>,
    ) -> Result<Option<Value>> {
        const NAMES: &str = "sort stable_sort reverse fill iota accumulate inner_product max_element min_element \
            transform copy count count_if any_of all_of none_of find find_if for_each generate lower_bound upper_bound partial_sum";
        let ([first, last, rest @ ..], true) = (arguments, NAMES.split(' ').any(|known| known == name))
        else {
            return Ok(None);
        };
        let span = self.span(*first, *last)?;
        if !matches!(span.container.ty, Type::List(..) | Type::Pointer(_)) {
            return Ok(None);
        }
        let (item, items) = (span.item(), span.items());
        let replaced = match (name, rest) {
            ("sort" | "stable_sort", [] | [_]) => {
                Py::call("sorted", [items].into_iter().chain(self.order(&item, rest.first(), at)?))
            }
            ("reverse", []) => items.then("[::-1]"),
            ("fill", [value]) => {
                self.repeated(&item, Some(*value), (span.stop() - span.start.clone()).py(), at)?
            }
            ("max_element" | "min_element", [] | [_]) => {
                let best = Py::call(
                    &name[..3],
                    [items.clone()].into_iter().chain(self.order(&item, rest.first(), at)?),
                );
                return Ok(Some(span.position(Py::call("_position", [items, best]))));
            }
            ("lower_bound" | "upper_bound", [value]) if self.is_ordered(&item) => {
                let function =
                    if name == "lower_bound" { "bisect.bisect_left" } else { "bisect.bisect_right" };
                return Ok(Some(span.position(Py::call(function, [items, self.expr(*value)?.py]))));
            }
            _ => return self.looped(name, &span, rest, at),
        };
        self.written(&span.at(&Py::int(0)));
        self.emit(Stmt::assign(span.place(), replaced));
        Ok(Some(Value::void()))
    }

    /// The `key=` that orders items as a comparison does, or as their `<` does.
    fn order(&mut self, item: &Type, less: Option<&Node<'a>>, at: Node<'a>) -> Result<Option<Py>> {
        if less.is_none() && self.is_ordered(item) {
            return Ok(None);
        }
        let pair = ["a", "b"].map(|name| Value::new(self.fresh(name), item.clone()).at(Place::Shared));
        let operation = less.map(|less| self.operation(*less, &[item.clone(), item.clone()])).transpose()?;
        let (test, effects) = self.apart(|this| {
            this.apply(operation.as_ref().unwrap_or(&Operation::Operator("<")), pair.to_vec(), at)
        });
        if !effects.is_empty() {
            return fail(
                at,
                "a comparison that changes its arguments is not translated",
                "make them `const`",
            );
        }
        Ok(Some(Py::atom(format!("key=_order(lambda {}, {}: {})", pair[0].py, pair[1].py, test?.py))))
    }

    /// A function object, named so that a loop can call it.
    fn operation(&mut self, node: Node<'a>, parameters: &[Type]) -> Result<Operation> {
        const STANDARD: [(&str, &str); 5] =
            [("less<", "<"), ("greater<", ">"), ("plus<", "+"), ("minus<", "-"), ("multiplies<", "*")];
        if let Some((_, operator)) =
            STANDARD.iter().find(|(name, _)| self.text(node).trim_start_matches("std::").starts_with(name))
        {
            return Ok(Operation::Operator(operator));
        }
        let mut function = if node.kind() == "lambda_expression" {
            self.lambda(node, Some("function"), parameters)?
        } else {
            self.expr(node)?
        };
        if !function.py.is_simple() {
            function.py = self.hold("function", function.py.clone());
        }
        Ok(Operation::Call(function))
    }

    fn apply(&mut self, operation: &Operation, mut operands: Vec<Value>, at: Node<'a>) -> Result<Value> {
        match operation {
            Operation::Operator(operator) if operands.len() == 2 => {
                self.binary(operator, operands.remove(0), operands.remove(0), at)
            }
            Operation::Operator(_) => fail(at, "this needs a function of one argument", "pass a lambda"),
            Operation::Call(function) => self.call_value(
                function.clone(),
                operands.into_iter().map(|value| Argument { node: at, value: Some(value) }).collect(),
                at,
            ),
        }
    }

    fn looped(&mut self, name: &str, span: &Span, rest: &[Node<'a>], at: Node<'a>) -> Result<Option<Value>> {
        let index = self.fresh("k");
        let count = (span.stop() - span.start.clone()).py();
        let item = span.at(&index);
        let (result, body) = match (name, rest) {
            ("accumulate", [start] | [start, _]) | ("inner_product", [_, start]) => {
                let start = self.value_of(*start, &Type::Auto)?;
                let total = Value::new(self.hold("total", start.py), start.ty)
                    .at(Place::Variable(self.frame.body.level));
                let other = (name == "inner_product").then(|| self.span_from(rest[0])).transpose()?;
                let given = rest
                    .get(1)
                    .filter(|_| other.is_none())
                    .map(|it| self.operation(*it, &[total.ty.clone(), span.item()]));
                let operation = given.transpose()?.unwrap_or(Operation::Operator("+"));
                let body = self.lap(|this| {
                    let term = other
                        .map_or(Ok(item.clone()), |other| this.binary("*", item, other.at(&index), at))?;
                    let sum = this.apply(&operation, vec![total.clone(), term], at)?;
                    this.assign(&total, sum, at)
                })?;
                (Value { place: None, ..total }, body)
            }
            ("iota", [start]) => {
                let start = self.expr(*start)?;
                (
                    Value::void(),
                    self.lap(|this| {
                        this.binary("+", start, Value::new(index.clone(), Type::INT), at)
                            .and_then(|it| this.assign(&item, it, at))
                    })?,
                )
            }
            ("generate" | "for_each", [function]) => {
                let operands = if name == "generate" { Vec::new() } else { vec![item.clone()] };
                let function = self.operation(*function, &[span.item()])?;
                let body = self.lap(|this| {
                    let value = this.apply(&function, operands, at)?;
                    if name == "generate" {
                        return this.assign(&item, value, at);
                    }
                    this.discard(value);
                    Ok(())
                })?;
                (Value::void(), body)
            }
            ("copy" | "partial_sum", [output]) | ("transform", [output, _] | [_, output, _]) => {
                let mut operands = vec![item];
                operands.extend(
                    (rest.len() == 3)
                        .then(|| self.span_from(rest[0]))
                        .transpose()?
                        .map(|other| other.at(&index)),
                );
                let types: Vec<_> = operands.iter().map(|operand| operand.ty.clone()).collect();
                let function = rest
                    .last()
                    .filter(|_| name == "transform")
                    .map(|it| self.operation(*it, &types))
                    .transpose()?;
                let zero =
                    (name == "partial_sum").then(|| self.initial_value(&types[0], None, at)).transpose()?;
                let total = zero.map(|zero| {
                    Value::new(self.hold("total", zero.py), zero.ty)
                        .at(Place::Variable(self.frame.body.level))
                });
                let body = self.lap(|this| {
                    let mut value = function
                        .map_or(Ok(operands[0].clone()), |function| this.apply(&function, operands, at))?;
                    if let Some(total) = total {
                        this.binary("+", total.clone(), value, at)
                            .and_then(|sum| this.assign(&total, sum, at))?;
                        value = total;
                    }
                    this.output(*output, &index, value)
                })?;
                (Value::void(), body)
            }
            (_, [wanted]) => return self.search(name, span, *wanted, &index, at),
            _ => return Ok(None),
        };
        self.emit(Stmt::repeat(Head::For(index.text, count.inside("range")), body));
        Ok(Some(result))
    }

    /// The algorithms that test each item.
    fn search(
        &mut self,
        name: &str,
        span: &Span,
        wanted: Node<'a>,
        index: &Py,
        at: Node<'a>,
    ) -> Result<Option<Value>> {
        let (operation, mut operands) = match name {
            "count" | "find" => (Operation::Operator("=="), vec![self.expr(wanted)?]),
            _ => (self.operation(wanted, &[span.item()])?, Vec::new()),
        };
        operands.insert(0, span.at(index));
        let (test, effects) = self.apart(|this| {
            this.apply(&operation, operands, at).and_then(|it| this.convert(it, &Type::Bool, at))
        });
        let (test, count) = (test?.py, (span.stop() - span.start.clone()).py());
        let laps = format!("for {index} in range({count})");
        Ok(effects.is_empty().then(|| match name {
            "count" | "count_if" => Value::new(
                Py::atom(format!("len([{index} {laps} if {}])", test.at(crate::python::Prec::Or))),
                Type::LONG,
            ),
            "find" | "find_if" => span.position(Py::atom(format!(
                "next(({index} {laps} if {}), {count})",
                test.at(crate::python::Prec::Or)
            ))),
            "none_of" => Value::new(Py::atom(format!("any({test} {laps})")).negated(), Type::Bool),
            _ => Value::new(Py::atom(format!("{}({test} {laps})", &name[..3])), Type::Bool),
        }))
    }

    /// Writes through an output iterator.
    fn output(&mut self, iterator: Node<'a>, index: &Py, value: Value) -> Result<()> {
        if !self.text(iterator).trim_start_matches("std::").starts_with("back_inserter") {
            let target = self.span_from(iterator)?.at(index);
            return self.assign(&target, value, iterator);
        }
        let list = self.expr(children(field(iterator, "arguments")?).pop().unwrap_or(iterator))?;
        let value = self.kept(value, list.ty.item().unwrap_or(&Type::Unknown), iterator)?;
        self.written(&list);
        self.emit(Stmt::Line(list.py.then(format_args!(".append({})", value.py)).text));
        Ok(())
    }

    fn assign(&mut self, target: &Value, value: Value, at: Node<'a>) -> Result<()> {
        let value = self.kept(value, &target.ty, at)?;
        self.store(target, value, at)
    }

    fn lap(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<Vec<Stmt>> {
        let (result, body) = self.apart(work);
        result.map(|()| body)
    }
}

enum Operation {
    Operator(&'static str),
    Call(Value),
}
