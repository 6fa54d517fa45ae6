//! The namespace `py`, which frazil puts into the C++ that it writes. Its text is skipped, and its uses
//! go back to being Python and NumPy.

use std::ops::Range;
use std::rc::Rc;

use super::Reader;
use super::model::{Result, Sequence, Sign, Type, Value, fail};
use super::syntax::{Path, children, field, first_child, path};
use super::tree::Node;
use crate::python::{Py, Stmt};

/// Where the namespace lies in a text, with the comment above it.
pub fn extent(text: &str) -> Option<Range<usize>> {
    const END: &str = "\n}  // namespace py\n";
    let start = text.find("// What Python has and C++ lacks.\nnamespace py {\n")?;
    Some(start..start + text[start..].find(END)? + END.len())
}

pub fn dtype(item: &Type) -> String {
    match item {
        Type::Int(bits, sign) => format!("np.{}int{bits}", if *sign == Sign::Signed { "" } else { "u" }),
        Type::Float(bits) => format!("np.float{bits}"),
        Type::Complex => "np.complex128".to_owned(),
        _ => "np.bool_".to_owned(),
    }
}

/// An array of this rank, or for rank 0 a number.
fn array(py: Py, item: &Type, rank: usize) -> Value {
    match rank {
        0 if matches!(item, Type::Int(..)) => Value::new(py.inside("int"), item.clone()),
        0 => Value::new(py, item.clone()),
        _ => Value::new(py, Type::Array(Rc::new(item.clone()), rank)),
    }
}

fn item_and_rank(ty: &Type) -> (Type, usize) {
    match ty {
        Type::Array(item, rank) => ((**item).clone(), *rank),
        Type::List(_, inner) => (item_and_rank(inner).0, item_and_rank(inner).1 + 1),
        other => (other.clone(), 0),
    }
}

impl<'a> Reader<'a> {
    /// The lambda of a function that only maps it over any operands.
    pub(super) fn elementwise_lambda(&self, template: Node<'a>) -> Option<(&'a str, Node<'a>)> {
        let function = children(template).pop().filter(|_| self.text(template).contains("operands...);"))?;
        let name = field(field(function, "declarator").ok()?, "declarator").ok()?;
        let call = first_child(first_child(field(function, "body").ok()?).ok()?).ok()?;
        Some((self.text(name), first_child(field(call, "arguments").ok()?).ok()?))
    }

    pub(super) fn mapped(&mut self, lambda: Node<'a>, operands: &[Node<'a>]) -> Result<Value> {
        let operands = operands.iter().map(|node| self.expr(*node)).collect::<Result<Vec<_>>>()?;
        let (items, ranks): (Vec<_>, Vec<_>) = operands.iter().map(|it| item_and_rank(&it.ty)).unzip();
        let function = self.lambda(lambda, None, &items)?;
        let Type::Function(signature) = &function.ty else { return fail(lambda, "", "") };
        let call = format!("np.vectorize({}, [{}])", function.py, dtype(&signature.result));
        let py = Py::call(&call, operands.into_iter().map(|operand| operand.py));
        Ok(array(py, &signature.result, ranks.into_iter().max().unwrap_or(0)))
    }

    pub(super) fn support_function(
        &mut self,
        name: &Path<'a>,
        nodes: &[Node<'a>],
        at: Node<'a>,
    ) -> Result<Value> {
        let given = name.arguments.first().map(|it| self.type_of(*it)).transpose()?;
        let name = self.text(name.name);
        match (name, nodes) {
            ("map", [lambda, operands @ ..]) => return self.mapped(*lambda, operands),
            ("clock", []) => return Ok(Value::new(Py::atom("time.perf_counter()"), Type::DOUBLE)),
            ("at", [sequence, index]) => {
                return self.expr(*sequence).and_then(|it| self.element(&it, *index, false));
            }
            ("slice", [sequence, key]) => {
                let sequence = self.expr(*sequence)?;
                let part = sequence.py.index(self.key(*key)?.0);
                let copy =
                    sequence.ty.item().is_some_and(Type::is_mutable).then(|| self.copy(&part, &sequence.ty));
                return Ok(Value::new(copy.flatten().unwrap_or(part), sequence.ty));
            }
            ("along", [reduction, operand, axis]) => {
                let function = format!("np.{}", self.text(path(*reduction)?.name));
                let (operand, axis) = (self.expr(*operand)?, self.index(*axis)?);
                let (item, rank) = item_and_rank(&operand.ty);
                return Ok(array(Py::call(&function, [operand.py, axis]), &item, rank.saturating_sub(1)));
            }
            _ => {}
        }
        let values = nodes.iter().map(|node| self.expr(*node)).collect::<Result<Vec<_>>>()?;
        let Some((first, rest)) = values.split_first() else { return self.unknown(name, at) };
        let (py, (item, rank)) = (first.py.clone(), item_and_rank(&first.ty));
        let others = || rest.iter().map(|value| value.py.clone());
        let numpy = || Py::call(&format!("np.{name}"), [py.clone()].into_iter().chain(others()));
        Ok(match (name, given, rest) {
            ("len", ..) => Value { is_natural: true, ..Value::new(py.inside("len"), Type::LONG) },
            ("repr", ..) => Value::new(py.inside("str"), Type::Text),
            ("format", _, [style, digits]) => {
                Value::new(Py::call("_styled", [py, style.py.clone(), digits.py.clone()]), Type::Text)
            }
            ("parse_int", ..) => Value::new(py.inside("int"), Type::LONG),
            ("parse_float", ..) => Value::new(py.inside("float"), Type::DOUBLE),
            ("mod" | "floor_div" | "power", _, [right]) => {
                let operator = [("mod", "%"), ("floor_div", "//")]
                    .iter()
                    .find(|it| it.0 == name)
                    .map_or("**", |it| it.1);
                Value::new(py.binary(operator, &right.py), first.ty.promoted(&right.ty))
            }
            ("minimum" | "maximum", given, [_]) => array(numpy(), &given.unwrap_or(item), 0),
            ("full", Some(item), _) => {
                let py = Py::call("np.full", [Py::tuple(others().collect()), py, Py::atom(dtype(&item))]);
                array(py, &item, rest.len())
            }
            ("astype", Some(item), []) => {
                array(py.then(format_args!(".astype({})", dtype(&item))), &item, rank)
            }
            ("array", given, []) => {
                let item = given.unwrap_or(item);
                array(Py::call("np.array", [py, Py::atom(dtype(&item))]), &item, rank)
            }
            ("sum" | "prod" | "amin" | "amax" | "any" | "all", _, []) => array(numpy(), &item, 0),
            ("reshape", ..) => {
                array(py.then(format_args!(".reshape({})", Py::commas(others()))), &item, rest.len())
            }
            ("transpose", _, []) => array(py.then(".T"), &item, rank),
            ("expand_dims", _, [_]) => array(numpy(), &item, rank + 1),
            ("to_list", _, []) => {
                let ty = (0..rank).fold(item, |inner, _| Type::List(Sequence::Vector, Rc::new(inner)));
                Value::new(py.then(".tolist()"), ty)
            }
            _ => return self.unknown(name, at),
        })
    }

    /// A subscript, and whether it is a slice.
    fn key(&mut self, node: Node<'a>) -> Result<(String, bool)> {
        let text = self.text(node);
        if !text.starts_with("py::Slice") {
            return if text == "py::whole" {
                Ok((":".to_owned(), true))
            } else {
                Ok((self.index(node)?.text, false))
            };
        }
        let bounds = children(field(node, "value")?).into_iter();
        let bounds = bounds
            .map(|it| if self.text(it) == "py::none" { Ok(String::new()) } else { Ok(self.index(it)?.text) });
        let mut bounds = bounds.collect::<Result<Vec<_>>>()?;
        bounds.resize(bounds.len().max(2), String::new());
        Ok((bounds.join(":"), true))
    }

    pub(super) fn array_method(
        &mut self,
        object: &Value,
        name: &str,
        nodes: &[Node<'a>],
    ) -> Result<Option<Value>> {
        let (py, (item, rank)) = (&object.py, item_and_rank(&object.ty));
        Ok(Some(match (name, nodes) {
            ("at" | "view", _) => {
                let keys = nodes.iter().map(|node| self.key(*node)).collect::<Result<Vec<_>>>()?;
                let place = py.index(keys.iter().map(|key| &*key.0).collect::<Vec<_>>().join(", "));
                let Value { py, ty, .. } =
                    array(place.clone(), &item, keys.iter().filter(|key| key.1).count());
                Value { py, ..object.part(place, ty) }
            }
            ("size", []) => Value::new(py.then(".size"), Type::LONG),
            ("copy", []) => array(py.then(".copy()"), &item, rank),
            ("assign", [value]) => {
                let value = self.expr(*value)?.py;
                self.update_array(object, "=", value)
            }
            _ => return Ok(None),
        }))
    }

    /// Changes the elements, which every view of them then shows.
    pub(super) fn update_array(&mut self, target: &Value, operator: &str, value: Py) -> Value {
        self.written(&target.part(target.py.index(0), item_and_rank(&target.ty).0));
        self.emit(Stmt::Assign(format!("{} {operator}", target.py.index(":")), value));
        Value::void()
    }
}

/// An operator of which at least one operand is an array.
pub fn array_operator(operator: &str, left: &Value, right: &Value, at: Node) -> Result<Value> {
    let [(left_item, left_rank), (right_item, right_rank)] = [left, right].map(|it| item_and_rank(&it.ty));
    let item = if left_rank > 0 { left_item } else { right_item };
    let (operator, item) = match operator {
        "/" if item.is_integral() => {
            return fail(at, "dividing integer arrays is not translated", "write a loop");
        }
        "+" | "-" | "*" | "/" => (operator, item),
        "&&" | "||" => (&operator[1..], Type::Bool),
        _ => (operator, Type::Bool),
    };
    let py = left.py.binary(operator, &right.py);
    Ok(array(Py::new(py.text, py.prec), &item, left_rank.max(right_rank)))
}
