//! Names, members, subscripts and the other expressions that are neither operators nor calls.

use std::rc::Rc;

use super::Reader;
use super::functions::setter_name;
use super::literals::{number, unescaped};
use super::loops::Access;
use super::model::{Entry, Place, Result, Type, Value, fail};
use super::statements::DEEPEST_NESTING;
use super::syntax::{Path, children, field, first_child, path, unsupported};
use super::tree::Node;
use crate::python::{Py, Stmt};

pub fn pointer_arithmetic<T>(at: Node) -> Result<T> {
    fail(
        at,
        "pointer arithmetic is not translated",
        "keep the pointer at the start of its array, and use an index",
    )
}

impl<'a> Reader<'a> {
    pub(super) fn expr(&mut self, node: Node<'a>) -> Result<Value> {
        if self.depth > DEEPEST_NESTING {
            return fail(node, "this is nested too deeply", "split it up");
        }
        self.depth += 1;
        let value = self.expr_of_kind(node);
        self.depth -= 1;
        let value = value?;
        if value.place.is_some() {
            self.frame.reads.push(Access::of(&value));
            self.frame.reads.extend(
                value
                    .origin
                    .is_some_and(|it| self.facts.changed_elsewhere.contains(&it))
                    .then(Access::globals),
            );
        }
        if value.ty == Type::Unknown { fail(node, "", "") } else { Ok(value) }
    }

    /// An expression, or a list in braces or parentheses that makes a value of the type.
    pub(super) fn expr_for(&mut self, node: Node<'a>, ty: &Type) -> Result<Value> {
        match (node.kind(), ty) {
            ("initializer_list" | "argument_list", _) => self.construct(ty, node),
            ("lambda_expression", Type::Function(signature)) => self.lambda(
                node,
                None,
                &signature.parameters.iter().map(|(ty, _)| ty.clone()).collect::<Vec<_>>(),
            ),
            _ => self.expr(node),
        }
    }

    /// The same, converted to the type, and as a value that no variable holds.
    pub(super) fn value_of(&mut self, node: Node<'a>, ty: &Type) -> Result<Value> {
        let value = self.expr_for(node, ty)?;
        self.kept(value, ty, node)
    }

    pub(super) fn kept(&mut self, value: Value, ty: &Type, at: Node<'a>) -> Result<Value> {
        let value = self.convert(value, ty, at)?;
        if matches!(ty, Type::Class(_)) && value.ty != *ty {
            return fail(
                at,
                "copying the base part of an object is not translated",
                "use a reference or a pointer",
            );
        }
        Ok(self.owned(value))
    }

    fn expr_of_kind(&mut self, node: Node<'a>) -> Result<Value> {
        let text = self.text(node);
        match node.kind() {
            "number_literal" => number(text, node),
            "true" | "false" => Ok(Value::new(Py::bool(node.kind() == "true"), Type::Bool)),
            "null" | "nullptr" => Ok(Value::new(Py::atom("None"), Type::Null)),
            "char_literal" => Ok(Value::new(Py::string(&unescaped(text)), Type::Char)),
            "string_literal" | "concatenated_string" => {
                Ok(Value::new(Py::string(&self.string(node)?), Type::Text))
            }
            "this" => Ok(Value::new(
                Py::atom("self"),
                Type::Handle(Rc::new(self.frame.class.map(Type::Class).unwrap_or_default())),
            )),
            "identifier" | "qualified_identifier" => self.name(node),
            "parenthesized_expression" => self.expr(first_child(node)?),
            "comma_expression" => {
                self.effect(field(node, "left")?).and_then(|()| self.expr(field(node, "right")?))
            }
            "field_expression" => {
                let object = self.object(node)?;
                self.field_of(&object, field(node, "field")?)
            }
            "subscript_expression" => self.subscript(node),
            "pointer_expression" if text.starts_with('*') => self.dereference(field(node, "argument")?),
            "pointer_expression" => self.address(field(node, "argument")?),
            "unary_expression" => self.unary(node),
            "binary_expression" => self.binary_expression(node),
            "conditional_expression" => self.conditional(node),
            "assignment_expression" | "update_expression" => self.change(node, true),
            "call_expression" => self.call(node),
            "cast_expression" => {
                let ty = self.type_of(field(node, "type")?)?;
                self.value_of(field(node, "value")?, &ty)
            }
            "compound_literal_expression" => {
                let ty = self.type_of(field(node, "type")?)?;
                self.construct(&ty, field(node, "value")?)
            }
            "new_expression" => self.new_expression(node),
            "delete_expression" => Ok(Value::void()),
            "lambda_expression" => self.lambda(node, None, &[]),
            "initializer_list" => self.construct(&Type::Auto, node),
            _ => unsupported(node),
        }
    }

    pub(super) fn string(&self, node: Node<'a>) -> Result<String> {
        match node.kind() {
            "string_literal" | "char_literal" => Ok(unescaped(self.text(node))),
            "concatenated_string" => children(node).into_iter().map(|part| self.string(part)).collect(),
            _ => fail(node, "this must be a string literal", "write it out"),
        }
    }

    /// What the program has declared under a name. Namespaces are ignored, but for `std`.
    pub(super) fn entry(&mut self, path: &Path<'a>) -> Result<Option<Entry<'a>>> {
        let name = self.text(path.name);
        let Some(scope) = path.scope else { return Ok(self.lookup(name).cloned()) };
        Ok(match self.try_named_type(scope)? {
            Some(Type::Class(class)) => self.member(class, name).cloned(),
            _ if ["std", "py"].contains(&self.text(scope)) || scope.kind() == "template_type" => None,
            _ => self.globals.get(name).or_else(|| self.lookup(name)).cloned(),
        })
    }

    fn name(&mut self, node: Node<'a>) -> Result<Value> {
        let path = path(node)?;
        match self.entry(&path)? {
            Some(Entry::Variable(value)) => Ok(value),
            Some(Entry::Field(name, ty)) => Ok(Value::void().part(Py::atom(format!("self.{name}")), ty)),
            Some(Entry::Address(_)) => fail(
                node,
                "this pointer to one value is used in another way than as `*p`",
                "make it a reference",
            ),
            Some(Entry::Functions(ids)) if ids.len() == 1 && self.functions[ids[0]].generics.is_empty() => {
                let signature = self.signature(ids[0]);
                Ok(Value::new(Py::atom(self.function_path(ids[0])), Type::Function(Rc::new(signature))))
            }
            Some(_) => fail(node, "this is not translated as a value", "wrap it in a lambda"),
            None => self.library_constant(self.text(path.name), node),
        }
    }

    /// What stands before the `.` or the `->` of a member.
    pub(super) fn object(&mut self, member: Node<'a>) -> Result<Value> {
        let argument = field(member, "argument")?;
        if self.text(field(member, "operator")?) == "->" {
            self.dereference(argument)
        } else {
            self.expr(argument)
        }
    }

    fn field_of(&mut self, object: &Value, name: Node<'a>) -> Result<Value> {
        let text = self.text(name);
        match (&object.ty, text) {
            (Type::Array(..), "shape") => {
                Ok(Value::new(object.py.then(".shape"), Type::Pointer(Rc::new(Type::LONG))))
            }
            (Type::Tuple(_), "first" | "second") => {
                self.nth_part(object, usize::from(text == "second"), name)
            }
            (Type::Class(class), _) => match self.member(*class, text) {
                Some(Entry::Field(name, ty)) => {
                    Ok(object.part(object.py.then(format_args!(".{name}")), ty.clone()))
                }
                Some(Entry::Variable(shared)) => Ok(shared.clone()),
                _ => fail(
                    name,
                    if self.errors.is_empty() {
                        format!("there is no field `{text}`")
                    } else {
                        String::new()
                    },
                    "check its spelling",
                ),
            },
            _ => fail(name, format!("`{text}` is not translated for this type"), "use a struct of your own"),
        }
    }

    /// A part of a tuple, a struct or an array, as a structured binding counts them.
    pub(super) fn nth_part(&mut self, whole: &Value, index: usize, at: Node) -> Result<Value> {
        let part = match (&whole.ty, &whole.place) {
            (Type::Tuple(_), Some(Place::Entry(parts))) => parts.get(index).cloned(),
            (Type::Tuple(items), _) => items.get(index).map(|ty| {
                whole
                    .part(whole.py.index(index), ty.clone())
                    .at(Place::Within(Box::new(whole.clone()), Py::int(index as u64)))
            }),
            (Type::List(_, item), _) => Some(whole.part(whole.py.index(index), (**item).clone())),
            (Type::Class(class), _) => self
                .all_fields(*class)
                .get(index)
                .map(|(name, ty, _)| whole.part(whole.py.then(format_args!(".{name}")), ty.clone())),
            _ => None,
        };
        part.map_or_else(|| fail(at, "the value has no such part", "check its type"), Ok)
    }

    fn subscript(&mut self, node: Node<'a>) -> Result<Value> {
        let container = self.expr(field(node, "argument")?)?;
        let index = first_child(field(node, "indices")?)?;
        match container.ty {
            Type::Class(_) => self.method_call(container, "operator[]", &[index], node),
            _ => self.element(&container, index, true),
        }
    }

    /// `container[index]`. In a map, `may_insert` makes a missing entry.
    pub(super) fn element(&mut self, container: &Value, index: Node<'a>, may_insert: bool) -> Result<Value> {
        let (calls, is_reused) = (self.frame.calls, std::mem::take(&mut self.frame.is_reused));
        let key = match &container.ty {
            Type::Map { key, .. } => self.value_of(index, key).map(|key| key.py),
            _ => self.index(index),
        };
        self.frame.is_reused = is_reused;
        let mut key = key?;
        if is_reused && self.frame.calls > calls || self.frame.is_aliased && !self.is_fixed(index) {
            key = self.hold("index", key);
        }
        match &container.ty {
            Type::Map { value, .. } if may_insert => {
                let zero = self.initial_value(value, None, index)?.py;
                let entry = container.part(container.py.index(&key), (**value).clone());
                Ok(Value { py: container.py.then(format_args!(".setdefault({key}, {zero})")), ..entry })
            }
            Type::Map { value: item, .. } | Type::List(_, item) | Type::Pointer(item) => {
                Ok(container.part(container.py.index(&key), (**item).clone()))
            }
            Type::Text => Ok(container
                .part(container.py.index(&key), Type::Char)
                .at(Place::Within(Box::new(container.clone()), key))),
            _ => fail(
                index,
                "a subscript of this type is not translated",
                "hold the elements in a `std::vector`",
            ),
        }
    }

    /// Whether an expression reads only variables that never change.
    fn is_fixed(&self, node: Node<'a>) -> bool {
        match (node.kind(), self.lookup(self.text(node))) {
            (_, Some(Entry::Variable(variable))) => {
                variable.origin.is_some_and(|origin| !self.facts.changed.contains(&origin))
            }
            ("binary_expression", _) => children(node).into_iter().all(|operand| self.is_fixed(operand)),
            (kind, _) => kind == "number_literal",
        }
    }

    /// An index or a count.
    pub(super) fn index(&mut self, node: Node<'a>) -> Result<Py> {
        let value = self.expr(node)?;
        self.as_index(value, node)
    }

    pub(super) fn as_index(&mut self, value: Value, at: Node<'a>) -> Result<Py> {
        Ok(match value.ty {
            Type::Int(64, super::model::Sign::Size) => value.sum().py(),
            Type::Int(..) => value.py,
            _ => self.convert(value, &Type::LONG, at)?.py,
        })
    }

    pub(super) fn dereference(&mut self, pointer: Node<'a>) -> Result<Value> {
        if let Some(Entry::Address(target)) = self.lookup(self.text(pointer)) {
            return Ok(target.clone());
        }
        let value = self.expr(pointer)?;
        match &value.ty {
            Type::Handle(target) => Ok(Value {
                origin: value.origin,
                ..Value::new(value.py.clone(), (**target).clone()).at(Place::Shared)
            }),
            Type::Optional(target) => Ok(Value { ty: (**target).clone(), ..value.clone() }),
            Type::Pointer(item) | Type::List(_, item) => Ok(value.part(value.py.index(0), (**item).clone())),
            Type::Position(container, ty) => {
                let container =
                    Value { origin: value.origin, ..Value::new(Py::atom(container), (**ty).clone()) };
                Ok(match &**ty {
                    Type::Map { key, value: item, .. } => {
                        let parts = vec![
                            Value::new(value.py.clone(), (**key).clone()),
                            container.part(container.py.index(&value.py), (**item).clone()),
                        ];
                        let pair = Py::tuple(parts.iter().map(|part| part.py.clone()).collect());
                        Value::new(pair, Type::Tuple(vec![(**key).clone(), (**item).clone()]))
                            .at(Place::Entry(parts))
                    }
                    Type::Set { item, .. } => Value::new(value.py.clone(), (**item).clone()),
                    ty => {
                        container.part(container.py.index(&value.py), ty.item().cloned().unwrap_or_default())
                    }
                })
            }
            _ => fail(pointer, "dereferencing this is not translated", "use a subscript"),
        }
    }

    fn address(&mut self, target: Node<'a>) -> Result<Value> {
        if target.kind() == "subscript_expression" && self.text(target).ends_with("[0]") {
            let array = self.expr(field(target, "argument")?)?;
            if let Some(item) = array.ty.item().filter(|item| !item.is_mutable()) {
                return Ok(Value::new(array.py.clone(), Type::Pointer(Rc::new(item.clone()))));
            }
        }
        let value = self.expr(target)?;
        match value.ty {
            Type::Function(_) => Ok(value),
            Type::Class(_) => {
                self.facts.referred_to.insert(self.hint(&value.ty));
                self.written(&value);
                Ok(Value::new(value.py, Type::Handle(Rc::new(value.ty))))
            }
            _ if target.kind() == "subscript_expression" => pointer_arithmetic(target),
            _ => fail(target, "the address of this value is not translated", "use a reference"),
        }
    }

    fn conditional(&mut self, node: Node<'a>) -> Result<Value> {
        let condition = self.value_of(field(node, "condition")?, &Type::Bool)?.py;
        let [(yes, before_yes), (no, before_no)] =
            ["consequence", "alternative"].map(|name| self.apart(|this| this.expr(field(node, name)?)));
        let (yes, no) = (yes?, no?);
        let ty = match (&yes.ty, &no.ty) {
            (a, b) if a != b && a.is_number() && b.is_number() => a.promoted(b),
            (Type::Null, ty) | (ty, _) => ty.clone(),
        };
        let is_shared = ty.is_mutable() && (yes.place.is_some() || no.place.is_some());
        let (yes, no) = (self.convert(yes, &ty, node)?.py, self.convert(no, &ty, node)?.py);
        let py = if before_yes.is_empty() && before_no.is_empty() {
            Py::choice(&condition, &yes, &no)
        } else {
            let chosen = self.fresh("chosen");
            let [yes, no] = [(before_yes, yes), (before_no, no)]
                .map(|(before, value)| [before, vec![Stmt::assign(&chosen, value)]].concat());
            self.emit(Stmt::If(condition, yes, no));
            chosen
        };
        Ok(Value { place: is_shared.then_some(Place::Shared), ..Value::new(py, ty) })
    }

    /// The place that a call of a function that returns a reference stands for.
    pub(super) fn referred_place(&self, id: usize, callee: &str, call: &Py, arguments: Vec<Py>) -> Place {
        let function = &self.functions[id];
        match &*function.python_name {
            _ if function.signature.result.is_mutable() => Place::Shared,
            "__getitem__" => Place::Part(call.clone()),
            name => Place::Setter(
                format!("{}{}", &callee[..callee.len() - name.len()], setter_name(name)),
                arguments,
            ),
        }
    }
}
