//! The methods of the standard library's types.

use std::rc::Rc;

use super::Reader;
use super::model::{Result, Sequence, Type, Value, fail};
use super::operators::END;
use super::tree::Node;
use crate::python::{Py, Stmt, Sum};

const READERS: [&str; 24] = [
    "view", "copy", "size", "length", "empty", "at", "front", "back", "top", "data", "begin", "end",
    "cbegin", "cend", "find", "count", "contains", "c_str", "substr", "get", "real", "imag", "reserve",
    "value",
];

impl<'a> Reader<'a> {
    pub(super) fn library_method(
        &mut self,
        object: Value,
        name: &str,
        arguments: &[Node<'a>],
        at: Node<'a>,
    ) -> Result<Value> {
        if !READERS.contains(&name) {
            self.written(&object);
        }
        let py = object.py.clone();
        let is_container = object.ty.item().is_some() || matches!(object.ty, Type::Map { .. });
        let is_keyed = matches!(object.ty, Type::Map { .. } | Type::Set { .. });
        let position = |at: Py| Value {
            origin: object.origin,
            ..Value::new(at, Type::Position(py.text.clone(), Rc::new(object.ty.clone())))
        };
        let found = match (&object.ty, name, arguments) {
            (Type::Array(..), ..) => self.array_method(&object, name, arguments)?,
            (_, "size" | "length", []) if is_container => {
                Some(Value::new(py.clone().inside("len"), Type::SIZE))
            }
            (_, "empty", []) if is_container => {
                Some(Value::new(py.clone().inside("len").compare("==", &Py::int(0), true), Type::Bool))
            }
            (_, "at", [index]) => Some(self.element(&object, *index, false)?),
            (_, "begin" | "cbegin", []) if is_container && !is_keyed => Some(position(Py::int(0))),
            (_, "end" | "cend", []) if is_container => {
                Some(position(if is_keyed { Py::atom(END) } else { py.clone().inside("len") }))
            }
            (_, "reserve" | "shrink_to_fit", _) => Some(Value::void()),
            (_, "swap", [other]) => {
                Some(self.expr(*other).and_then(|other| self.swap(object.clone(), other, at))?)
            }
            (Type::Map { key, .. } | Type::Set { item: key, .. }, "find", [wanted]) => {
                Some(position(self.value_of(*wanted, key)?.py))
            }
            (Type::Text, ..) => self.text_method(&object, name, arguments, at)?,
            (_, "clear", []) => self.statement_value(py.then(".clear()")),
            (Type::List(kind, item), ..) => self.list_method(&object, kind, item, name, arguments, at)?,
            (Type::Map { .. } | Type::Set { .. }, ..) => self.keyed_method(&object, name, arguments, at)?,
            (Type::Stream, ..) => self.stream_method(&object, name, arguments)?,
            (Type::Complex, "real" | "imag", []) => {
                Some(Value::new(py.then(format_args!(".{name}")), Type::DOUBLE))
            }
            (Type::Exception, "what", []) => Some(Value::new(py.inside("str"), Type::Text)),
            (Type::Handle(_) | Type::Pointer(_), "get", []) => Some(object.clone()),
            (Type::Handle(_) | Type::Pointer(_) | Type::Optional(_), "reset", [] | [_]) => {
                let value = self.initial_value(&object.ty, arguments.first().copied(), at)?;
                Some(self.store(&object, value, at).map(|()| Value::void())?)
            }
            (Type::Optional(_), "has_value", []) => Some(self.convert(object.clone(), &Type::Bool, at)?),
            (Type::Optional(item), "value", []) => Some(Value { ty: (**item).clone(), ..object.clone() }),
            (Type::Optional(item), "value_or", [other]) => {
                let (own, other) =
                    (Value::new(self.hold("found", py), (**item).clone()), self.value_of(*other, item)?);
                let py = Py::choice(
                    &own.py.binary("is", &Py::atom("None")),
                    &other.py,
                    &self.copy(&own.py, item).unwrap_or(own.py.clone()),
                );
                Some(Value { py, ..own })
            }
            _ => None,
        };
        let help = "use a loop, or a method that the manual lists";
        found.map_or_else(|| fail(at, format!("`{name}` is not translated for this type"), help), Ok)
    }

    fn statement_value(&mut self, call: Py) -> Option<Value> {
        self.emit(Stmt::Line(call.text));
        Some(Value::void())
    }

    fn list_method(
        &mut self,
        list: &Value,
        kind: &Sequence,
        item: &Type,
        name: &str,
        arguments: &[Node<'a>],
        at: Node<'a>,
    ) -> Result<Option<Value>> {
        let py = &list.py;
        let takes_last = matches!(kind, Sequence::Stack | Sequence::Heap(false));
        let element = |index: i64| Ok(Some(list.part(py.index(index), item.clone())));
        let call = match (name, arguments) {
            ("front", []) => return element(0),
            ("back", []) => return element(-1),
            ("top", []) => return element(-i64::from(takes_last)),
            ("data", []) => {
                return Ok(Some(Value {
                    origin: list.origin,
                    ..Value::new(py.clone(), Type::Pointer(Rc::new(item.clone())))
                }));
            }
            ("push_back" | "push" | "emplace_back" | "emplace" | "push_front", _) => {
                let value = match arguments {
                    [only] if name.starts_with("push") => self.value_of(*only, item)?,
                    _ => self.make(item, arguments, false, at)?,
                };
                match (kind, name) {
                    (Sequence::Heap(_), _) if !self.is_ordered(item) => return Ok(None),
                    (Sequence::Heap(_), _) => Py::call("bisect.insort", [py.clone(), value.py]),
                    (_, "push_front") => py.then(format_args!(".insert(0, {})", value.py)),
                    _ => py.then(format_args!(".append({})", value.py)),
                }
            }
            ("pop_back", []) => py.then(".pop()"),
            ("pop" | "pop_front", []) => py.then(if takes_last { ".pop()" } else { ".pop(0)" }),
            ("fill", [value]) => return self.refill(list, Some(*value), py.clone().inside("len"), at),
            ("assign", [first, _]) if !self.is_position(*first) => {
                return self.index(*first).and_then(|count| self.refill(list, Some(arguments[1]), count, at));
            }
            ("assign", _) => {
                return self
                    .make(&list.ty, arguments, false, at)
                    .and_then(|value| self.store(list, value, at))
                    .map(|()| Some(Value::void()));
            }
            ("resize", [count, ..]) => {
                let count = self.index(*count)?;
                let count = if count.is_simple() { count } else { self.hold("size", count) };
                self.emit(Stmt::Line(format!(
                    "del {}",
                    py.index(Sum::slice(Some(&count.clone().into()), None))
                )));
                let added = self.repeated(
                    item,
                    arguments.get(1).copied(),
                    (Sum::from(count) - py.clone().inside("len")).py(),
                    at,
                )?;
                py.then(format_args!(".extend({added})"))
            }
            ("insert", [place, value]) if value.kind() != "initializer_list" || item.is_mutable() => py.then(
                format_args!(".insert({}, {})", self.expr(*place)?.py, self.value_of(*value, item)?.py),
            ),
            ("insert", [place, rest @ ..]) => {
                let place = self.expr(*place)?.sum();
                let added = if let [only] = rest {
                    self.value_of(*only, &list.ty)?
                } else {
                    self.make(&list.ty, rest, false, at)?
                };
                Py::atom(format!("{} = {}", py.index(Sum::slice(Some(&place), Some(&place))), added.py))
            }
            ("erase", [place]) => {
                let place = self.expr(*place)?;
                self.emit(Stmt::Line(format!("del {}", py.index(&place.py))));
                return Ok(Some(Value {
                    py: if place.py.is_simple() { place.py } else { Py::atom("") },
                    ..place
                }));
            }
            ("erase", [first, last]) => Py::atom(format!("del {}", self.span(*first, *last)?.place())),
            _ => return Ok(None),
        };
        Ok(self.statement_value(call))
    }

    /// Whether Python's `<` orders them as C++'s does.
    pub(super) fn is_ordered(&self, ty: &Type) -> bool {
        self.is_comparable(ty)
            || self
                .functions
                .iter()
                .any(|it| it.class.map(Type::Class).as_ref() == Some(ty) && it.python_name == "__lt__")
    }

    fn refill(
        &mut self,
        list: &Value,
        fill: Option<Node<'a>>,
        count: Py,
        at: Node<'a>,
    ) -> Result<Option<Value>> {
        let items = self.repeated(list.ty.item().unwrap_or(&Type::Unknown), fill, count, at)?;
        self.emit(Stmt::assign(list.py.then("[:]"), items));
        Ok(Some(Value::void()))
    }

    fn keyed_method(
        &mut self,
        object: &Value,
        name: &str,
        arguments: &[Node<'a>],
        at: Node<'a>,
    ) -> Result<Option<Value>> {
        let (Type::Map { key, .. } | Type::Set { item: key, .. }) = &object.ty else { return Ok(None) };
        let py = &object.py;
        let call = match (&object.ty, name, arguments) {
            (_, "count" | "contains", [wanted]) => {
                return Ok(Some(Value::new(self.value_of(*wanted, key)?.py.binary("in", py), Type::Bool)));
            }
            (_, "erase", [wanted]) => {
                let wanted = self.expr_for(*wanted, key)?;
                let wanted =
                    if let Type::Position(..) = wanted.ty { wanted } else { self.convert(wanted, key, at)? }
                        .py;
                py.then(if let Type::Set { .. } = object.ty {
                    format!(".discard({wanted})")
                } else {
                    format!(".pop({wanted}, None)")
                })
            }
            (Type::Set { .. }, "insert" | "emplace", [item]) => {
                py.then(format_args!(".add({})", self.value_of(*item, key)?.py))
            }
            (Type::Map { value, .. }, "insert" | "emplace", [_] | [_, _]) => {
                let pair =
                    self.make(&Type::Tuple(vec![(**key).clone(), (**value).clone()]), arguments, false, at)?;
                py.then(format_args!(".setdefault(*{})", pair.py))
            }
            _ => return Ok(None),
        };
        Ok(self.statement_value(call))
    }

    fn text_method(
        &mut self,
        text: &Value,
        name: &str,
        arguments: &[Node<'a>],
        at: Node<'a>,
    ) -> Result<Option<Value>> {
        let py = &text.py;
        let changed = match (name, arguments) {
            ("c_str" | "data", []) => return Ok(Some(Value::new(py.clone(), Type::Text))),
            ("front" | "back", []) => {
                return Ok(Some(Value::new(py.index(-i32::from(name == "back")), Type::Char)));
            }
            ("substr", [start, rest @ ..]) => {
                let tail = py.index(Sum::slice(Some(&self.index(*start)?.into()), None));
                let count = rest.first().map(|count| self.value_of(*count, &Type::SIZE)).transpose()?;
                return Ok(Some(Value::new(
                    count.map_or(tail.clone(), |count| tail.index(format_args!(":{}", count.py))),
                    Type::Text,
                )));
            }
            ("find", [part]) => {
                let found = py.then(format_args!(".find({})", self.value_of(*part, &Type::Text)?.py));
                return Ok(Some(super::conversions::wrapped(found.into(), Type::SIZE)));
            }
            ("push_back" | "append", [part]) => py.binary("+", &self.value_of(*part, &Type::Text)?.py),
            ("compare", [other]) => {
                return Ok(Some(Value::new(
                    Py::call("_compare", [py.clone(), self.expr(*other)?.py]),
                    Type::INT,
                )));
            }
            ("pop_back", []) => py.then("[:-1]"),
            ("clear", []) => Py::string(""),
            _ => return Ok(None),
        };
        self.store(text, Value::new(changed, Type::Text), at).map(|()| Some(Value::void()))
    }
}
