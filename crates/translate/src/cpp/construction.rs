//! Makes values: by default, from a list in braces or parentheses, and with `new`.

use std::rc::Rc;

use super::Reader;
use super::calls::Argument;
use super::model::{Result, Sequence, Type, Value, fail};
use super::syntax::{children, field};
use super::tree::Node;
use crate::python::{Py, Sum};

impl<'a> Reader<'a> {
    /// The value of a new variable, with or without an initializer.
    pub(super) fn initial_value(
        &mut self,
        ty: &Type,
        initializer: Option<Node<'a>>,
        at: Node<'a>,
    ) -> Result<Value> {
        match initializer {
            Some(initializer) => self.value_of(initializer, ty),
            None => self.make(ty, &[], false, at),
        }
    }

    pub(super) fn construct(&mut self, ty: &Type, list: Node<'a>) -> Result<Value> {
        self.make(ty, &children(list), self.text(list).starts_with('{'), list)
    }

    pub(super) fn make(
        &mut self,
        ty: &Type,
        items: &[Node<'a>],
        is_braced: bool,
        at: Node<'a>,
    ) -> Result<Value> {
        let py = match (ty, items) {
            (Type::Unknown, _) => return fail(at, "", ""),
            (Type::Class(class), _) => return self.object_from(*class, items, is_braced, at),
            (Type::Auto, _) if is_braced && !items.is_empty() => {
                return self.list(&Sequence::Vector, ty, items, true, at);
            }
            (Type::List(kind, item), _) => return self.list(kind, item, items, is_braced, at),
            (Type::Map { key, .. } | Type::Set { item: key, .. }, _) if key.is_mutable() => {
                return fail(
                    at,
                    "a key of this type is not translated",
                    "use numbers, strings or tuples of them as keys",
                );
            }
            (Type::Map { .. }, []) => Py::atom("{}"),
            (Type::Set { .. }, []) => Py::atom("set()"),
            (Type::Map { key, value, .. }, _) if is_braced => {
                let pair = Type::Tuple(vec![(**key).clone(), (**value).clone()]);
                Py::list(self.values_of(items, &pair)?).inside("dict")
            }
            (Type::Set { item, .. }, _) if is_braced => {
                Py::atom(format!("{{{}}}", Py::commas(self.values_of(items, item)?)))
            }
            (Type::Set { .. }, [first, last]) => self.span(*first, *last)?.items().inside("set"),
            (Type::Tuple(types), _) if items.is_empty() || items.len() == types.len() => {
                let parts = types
                    .iter()
                    .enumerate()
                    .map(|(index, ty)| Ok(self.initial_value(ty, items.get(index).copied(), at)?.py));
                Py::tuple(parts.collect::<Result<_>>()?)
            }
            (Type::Complex, [_, _]) => Py::call("complex", self.values_of(items, &Type::DOUBLE)?),
            (Type::Text, [count, character]) => {
                self.value_of(*character, &Type::Char)?.py.binary("*", &self.index(*count)?)
            }
            (Type::Random(name, given), _) => Py::call(name, self.values_of(items, given)?),
            (_, [only]) => return self.value_of(*only, ty),
            (Type::Array(item, rank), []) => Py::call(
                "np.zeros",
                [Py::tuple(vec![Py::int(0); *rank]), Py::atom(super::support::dtype(item))],
            ),
            (Type::Stream, []) => Py::atom("_Stream()"),
            (Type::Text, []) => Py::string(""),
            (Type::Char, []) => Py::string("\0"),
            (_, []) if ty.is_number() => return self.convert(Value::new(Py::int(0), Type::INT), ty, at),
            (Type::Pointer(_) | Type::Handle(_) | Type::Optional(_) | Type::Function(_), []) => {
                Py::atom("None")
            }
            _ => {
                return fail(
                    at,
                    "making a value in this way is not translated",
                    "name its type, and assign its parts",
                );
            }
        };
        Ok(Value::new(py, ty.clone()))
    }

    fn values_of(&mut self, nodes: &[Node<'a>], ty: &Type) -> Result<Vec<Py>> {
        nodes.iter().map(|&node| Ok(self.value_of(node, ty)?.py)).collect()
    }

    fn list(
        &mut self,
        kind: &Sequence,
        item: &Type,
        items: &[Node<'a>],
        is_braced: bool,
        at: Node<'a>,
    ) -> Result<Value> {
        let listed = |py, item: &Type| Ok(Value::new(py, Type::List(kind.clone(), Rc::new(item.clone()))));
        let length = if let Sequence::Array(Some(length)) = kind {
            Some(Py::new(length, crate::python::Prec::Sum))
        } else {
            None
        };
        match items {
            [] => listed(
                if let Some(length) = length {
                    self.repeated(item, None, Py::atom(length.text), at)?
                } else {
                    Py::atom("[]")
                },
                item,
            ),
            // The inner braces of `std::array<double, 2> a = {{1, 2}}`.
            [only]
                if only.kind() == "initializer_list"
                    && length.is_some()
                    && (!item.is_mutable()
                        || children(*only).iter().all(|it| it.kind() == "initializer_list")
                            && !matches!(item, Type::List(_, inner) if inner.is_mutable())) =>
            {
                self.list(kind, item, &children(*only), true, at)
            }
            [only] if only.kind() != "initializer_list" => {
                let value = self.expr(*only)?;
                if matches!(&value.ty, Type::List(_, own) if **own == *item || *item == Type::Auto && !is_braced)
                {
                    return Ok(self.owned(value));
                }
                if !is_braced {
                    let count = self.as_index(value, *only)?;
                    return listed(self.repeated(item, None, count, at)?, item);
                }
                let value = self.kept(value, item, at)?;
                listed(self.padded(vec![value.py], &value.ty, length, at)?, &value.ty)
            }
            _ if is_braced => {
                let values =
                    items.iter().map(|&node| self.value_of(node, item)).collect::<Result<Vec<_>>>()?;
                let item = if *item == Type::Auto { values[0].ty.clone() } else { item.clone() };
                listed(
                    self.padded(values.into_iter().map(|value| value.py).collect(), &item, length, at)?,
                    &item,
                )
            }
            [first, last] if self.is_position(*first) => {
                let span = self.span(*first, *last)?;
                let copy = self.copy(&span.items(), &span.container.ty).filter(|_| item.is_mutable());
                let py = copy.unwrap_or_else(|| span.items().inside("list"));
                self.convert(
                    Value::new(py, Type::List(kind.clone(), Rc::new(span.item()))),
                    &listed(Py::int(0), item)?.ty,
                    at,
                )
            }
            [count, fill] => {
                let count = self.index(*count)?;
                listed(self.repeated(item, Some(*fill), count, at)?, item)
            }
            _ => fail(at, "making a container in this way is not translated", "give it a size and a value"),
        }
    }

    /// The items, and default values up to an array's length.
    fn padded(&mut self, items: Vec<Py>, item: &Type, length: Option<Py>, at: Node<'a>) -> Result<Py> {
        let missing = length
            .map(|length| Sum::from(length) - items.len() as i64)
            .filter(|missing| missing.constant() != Some(0));
        let Some(missing) = missing else { return Ok(Py::list(items)) };
        Ok(Py::list(items).binary("+", &self.repeated(item, None, missing.py(), at)?))
    }

    /// A list of copies of a value, or of the default one.
    pub(super) fn repeated(
        &mut self,
        item: &Type,
        fill: Option<Node<'a>>,
        count: Py,
        at: Node<'a>,
    ) -> Result<Py> {
        let calls = self.frame.calls;
        let mut fill = self.initial_value(item, fill, at).map(|value| (value.py, fill.is_some()))?;
        let Some(_) = self.copy_if_needed(item) else {
            let count =
                if count.text.contains(' ') { Py::new(count.text, crate::python::Prec::Sum) } else { count };
            return Ok(Py::list([fill.0]).binary("*", &count));
        };
        // C++ computes the value once, and copies it.
        if fill.1 && self.frame.calls > calls {
            let held = self.hold("model", fill.0);
            fill.0 = self.copy(&held, item).unwrap_or(held);
        }
        Ok(Py::atom(format!("[{} for _ in range({count})]", fill.0)))
    }

    fn copy_if_needed(&self, ty: &Type) -> Option<()> {
        match ty {
            Type::Tuple(items) => items.iter().find_map(|item| self.copy_if_needed(item)),
            Type::Optional(item) => self.copy_if_needed(item),
            _ => ty.is_mutable().then_some(()),
        }
    }

    fn object_from(
        &mut self,
        class: usize,
        items: &[Node<'a>],
        is_braced: bool,
        at: Node<'a>,
    ) -> Result<Value> {
        let ty = Type::Class(class);
        if let [only] = items
            && only.kind() != "initializer_list"
            && self.apart(|this| this.expr(*only)).0.is_ok_and(|value| value.ty == ty)
        {
            return self.value_of(*only, &ty);
        }
        if self.is_aggregate(class) {
            let values = self.aggregate_fields(class, items, at)?;
            return Ok(Value::new(Py::call(&self.classes[class].name, values), ty));
        }
        let takes_list = |id: &usize| {
            self.functions[*id]
                .node
                .and_then(|it| it.child_by_field_name("declarator"))
                .is_some_and(|it| self.text(it).contains("initializer_list"))
        };
        let is_list =
            is_braced && !items.is_empty() && self.classes[class].constructors.iter().any(takes_list);
        let (id, arguments) =
            match self.classes[class].constructors.iter().copied().find(takes_list).filter(|_| is_list) {
                Some(id) => {
                    (id, vec![self.value_of(at, &self.functions[id].signature.parameters[0].0.clone())?.py])
                }
                None => self.choose_constructor(class, items, at)?,
            };
        Ok(Value::new(self.constructor_call(id, arguments), ty))
    }

    /// An object from one value of another type.
    pub(super) fn construct_from(&mut self, class: usize, value: Value, at: Node<'a>) -> Result<Value> {
        if self.depth > super::statements::DEEPEST_NESTING {
            return fail(at, "this conversion is not translated", "call a constructor");
        }
        self.depth += 1;
        let found = self.constructor_for(class, vec![Argument { node: at, value: Some(value) }], at);
        self.depth -= 1;
        found.map(|(id, arguments)| Value::new(self.constructor_call(id, arguments), Type::Class(class)))
    }

    /// A value for each field of a class that has no constructor.
    pub(super) fn aggregate_fields(
        &mut self,
        class: usize,
        items: &[Node<'a>],
        at: Node<'a>,
    ) -> Result<Vec<Py>> {
        let fields = self.all_fields(class);
        if items.len() > fields.len() || fields.iter().any(|(_, ty, _)| *ty == Type::Class(class)) {
            return fail(
                at,
                "these values do not match the fields",
                "put each field's values in braces of their own",
            );
        }
        let value =
            |(index, (_, ty, default)): (usize, &(String, Type, Option<Node<'a>>))| match items.get(index) {
                Some(&item) => Ok(self.value_of(item, ty)?.py),
                None => match self.default_member(class, ty, *default, at)?.py {
                    py if py.text.contains("self.") => {
                        fail(at, "a field that starts from another needs a constructor", "write one")
                    }
                    py => Ok(py),
                },
            };
        fields.iter().enumerate().map(value).collect()
    }

    pub(super) fn new_expression(&mut self, node: Node<'a>) -> Result<Value> {
        let mut ty = self.type_of(field(node, "type")?)?;
        let list = node.child_by_field_name("arguments");
        if let Some(declarator) = node.child_by_field_name("declarator") {
            if super::syntax::child_of_kind(declarator, "new_declarator").is_some() {
                return fail(
                    node,
                    "`new` with several dimensions is not translated",
                    "use a vector of vectors",
                );
            }
            let length = self.index(field(declarator, "length")?)?;
            let items = list.map(children).unwrap_or_default();
            let array = self.list(&Sequence::Array(Some(length.text)), &ty, &items, true, node)?;
            return Ok(Value::new(array.py, Type::Pointer(Rc::new(ty))));
        }
        let value = self.initial_value(&ty, list, node)?.py;
        let py = if ty.is_mutable() { value } else { Py::list([value]) };
        ty = if ty.is_mutable() { Type::Handle(Rc::new(ty)) } else { Type::Pointer(Rc::new(ty)) };
        Ok(Value::new(py, ty))
    }
}
