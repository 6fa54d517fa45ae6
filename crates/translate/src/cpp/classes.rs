//! Structs and classes. One with no constructor is a data class.

use super::model::{Class, Entry, Item, Place, Result, Type, Value, fail};
use super::syntax::{child_of_kind, children, field, fields, first_child, items};
use super::tree::Node;
use super::{Frame, Reader};
use crate::python::{Py, Stmt};

impl<'a> Reader<'a> {
    pub(super) fn member(&self, class: usize, name: &str) -> Option<&Entry<'a>> {
        let class = &self.classes[class];
        class.members.get(name).or_else(|| self.member(class.base?, name))
    }

    pub(super) fn is_derived_from(&self, class: usize, base: usize) -> bool {
        class == base || self.classes[class].base.is_some_and(|own| self.is_derived_from(own, base))
    }

    /// The class that a declaration names, which is made if this is its first.
    pub(super) fn class_named(&mut self, node: Node<'a>) -> Result<usize> {
        let alias = node
            .parent()
            .filter(|parent| parent.kind() == "type_definition")
            .and_then(|it| it.child_by_field_name("declarator"));
        let name = self.text(
            alias
                .filter(|_| node.child_by_field_name("name").is_none())
                .map_or_else(|| field(node, "name"), Ok)?,
        );
        if let Some(Entry::Type(Type::Class(class))) = self.lookup(name) {
            return Ok(*class);
        }
        self.classes.push(Class {
            name: self.global_names.fresh(name),
            origin: (usize::MAX, Vec::new()),
            ..Class::default()
        });
        self.define(name, Entry::Type(Type::Class(self.classes.len() - 1)));
        Ok(self.classes.len() - 1)
    }

    pub(super) fn define_class(&mut self, node: Node<'a>) -> Result<Type> {
        let class = self.class_named(node)?;
        match std::mem::replace(&mut self.classes[class].origin.0, node.start_byte()) {
            usize::MAX => self.class_body(class, node)?,
            earlier if earlier == node.start_byte() => return Ok(Type::Class(class)),
            _ => return fail(node, "this class is defined twice, or in two namespaces", "rename one"),
        }
        self.items.push(Item::Classes(node.start_byte()));
        Ok(Type::Class(class))
    }

    pub(super) fn class_instance(
        &mut self,
        node: Node<'a>,
        generics: &[&'a str],
        arguments: Vec<Type>,
    ) -> Result<Type> {
        if arguments.len() != generics.len() || self.classes.len() > 1000 {
            return fail(node, "the arguments of this template are not known", "give them all");
        }
        let origin = (node.start_byte(), arguments.clone());
        if let Some(class) = self.classes.iter().position(|class| class.origin == origin) {
            return Ok(Type::Class(class));
        }
        let (name, class) = (self.text(field(node, "name")?), self.classes.len());
        let members = generics.iter().copied().zip(arguments.into_iter().map(template_argument)).collect();
        self.classes.push(Class { name: self.global_names.fresh(name), origin, members, ..Class::default() });
        self.classes[class].members.insert(name, Entry::Type(Type::Class(class)));
        self.class_body(class, node).map(|()| Type::Class(class))
    }

    fn class_body(&mut self, class: usize, node: Node<'a>) -> Result<()> {
        if let Some(clause) = child_of_kind(node, "base_class_clause")
            .filter(|it| !self.text(*it).contains("enable_shared_from_this"))
        {
            let bases: Vec<_> =
                children(clause).into_iter().filter(|base| base.kind() != "access_specifier").collect();
            let (1, Type::Class(base)) = (bases.len(), self.type_of(bases[0])?) else {
                return fail(
                    clause,
                    "only one base class, of the program's own, is translated",
                    "hold the others in fields",
                );
            };
            if self.is_derived_from(base, class) {
                return fail(clause, "this class derives from itself", "remove the base");
            }
            (self.classes[class].base, self.classes[class].names) =
                (Some(base), self.classes[base].names.clone());
        }
        let members = items(field(node, "body")?);
        let outer = std::mem::replace(&mut self.frame, Frame { class: Some(class), ..Frame::default() });
        for (index, &member) in members.iter().enumerate() {
            let comments = self.comments_at(&members, index);
            self.classes[class].items.push(Item::Statements(comments));
            self.frame.scopes.push(Default::default());
            let result = self.class_member(class, member, &[]);
            self.note(result);
            self.classes[class].members.extend(self.frame.scopes.pop().into_iter().flatten());
            self.items.push(Item::Statements(std::mem::take(&mut self.frame.pending)));
        }
        self.frame = outer;
        Ok(())
    }

    fn class_member(&mut self, class: usize, node: Node<'a>, generics: &[&'a str]) -> Result<()> {
        match node.kind() {
            "access_specifier" => Ok(()),
            "friend_declaration" => {
                let friend = first_child(node)?;
                friend
                    .child_by_field_name("declarator")
                    .map_or(Ok(()), |it| self.declare_function(friend, it, generics))
            }
            "template_declaration" => {
                self.template(node).and_then(|(generics, inner)| self.class_member(class, inner, &generics))
            }
            "function_definition" | "declaration" => {
                self.declare_function(node, field(node, "declarator")?, generics)
            }
            "field_declaration" => {
                let base = self.type_of(field(node, "type")?);
                let base = self.note(base).unwrap_or_default();
                for declarator in fields(node, "declarator") {
                    let mut declared = self.declarator(Some(declarator), base.clone())?;
                    let mut later = declarator.later_named_siblings();
                    declared.value = later
                        .find(|it| it.kind() != "comment")
                        .filter(|it| fields(node, "default_value").contains(it));
                    match (declared.function, declared.name) {
                        (Some(_), _) => self.declare_function(node, declarator, generics)?,
                        _ if self.has_word(node, "static") => self.variable(node, declared)?,
                        (_, Some(name))
                            if !declared.is_reference && child_of_kind(node, "bitfield_clause").is_none() =>
                        {
                            self.field(class, self.text(name), declared.ty, declared.value);
                        }
                        _ => {
                            return fail(
                                node,
                                "a reference or a bit field in a class is not translated",
                                "hold a pointer or a whole number",
                            );
                        }
                    }
                }
                Ok(())
            }
            _ => self.declaration(node),
        }
    }

    fn field(&mut self, class: usize, name: &'a str, ty: Type, initializer: Option<Node<'a>>) {
        let hint = self.hint(&ty);
        let class = &mut self.classes[class];
        let python_name = class.names.fresh(name);
        class.items.push(Item::Statements(vec![Stmt::Line(format!("{python_name}: {hint}"))]));
        class.members.insert(name, Entry::Field(python_name.clone(), ty.clone()));
        class.fields.push((name, python_name, ty, initializer));
    }

    /// The fields of a class and of its bases, with their names in Python and their initializers.
    pub(super) fn all_fields(&self, class: usize) -> Vec<(String, Type, Option<Node<'a>>)> {
        let mut all = self.classes[class].base.map(|base| self.all_fields(base)).unwrap_or_default();
        all.extend(
            self.classes[class].fields.iter().map(|(_, name, ty, value)| (name.clone(), ty.clone(), *value)),
        );
        all
    }

    pub(super) fn is_aggregate(&self, class: usize) -> bool {
        let class = &self.classes[class];
        class.constructors.is_empty() && class.base.is_none_or(|base| self.is_aggregate(base))
    }

    pub(super) fn class_statement(&mut self, class: usize) -> Stmt {
        let items = std::mem::take(&mut self.classes[class].items);
        let mut body: Vec<_> = items.into_iter().flat_map(|item| self.item(item)).collect();
        let name = self.classes[class].name.clone();
        if self.facts.copied.contains(&name) {
            body.push(Stmt::Suite(format!("def copy(self) -> {name}"), self.copy_body(class)));
        }
        let base =
            self.classes[class].base.map(|base| format!("({})", self.classes[base].name)).unwrap_or_default();
        let decorator = if self.is_aggregate(class) { "@dataclasses.dataclass(eq=False)\n" } else { "" };
        Stmt::Suite(format!("{decorator}class {name}{base}"), body)
    }

    fn copy_body(&mut self, class: usize) -> Vec<Stmt> {
        let this = Value::new(Py::atom("self"), Type::Class(class)).at(Place::Shared);
        self.frame = Frame::default();
        self.frame.body.level = 1;
        if let Some(constructor) = self.copy_constructor(class) {
            return vec![Stmt::Leave(format!(
                "return {}",
                self.constructor_call(constructor, vec![this.py])
            ))];
        }
        let copies = self.all_fields(class).into_iter().map(|(name, ty, _)| {
            let copy = self.owned(this.part(Py::atom(format!("self.{name}")), ty));
            (name, copy.py)
        });
        let copies: Vec<_> = copies.collect();
        if self.is_aggregate(class) {
            let copy = Py::call(&self.classes[class].name, copies.into_iter().map(|(_, copy)| copy));
            return vec![Stmt::Leave(format!("return {copy}"))];
        }
        let deep = copies
            .into_iter()
            .filter(|(_, copy)| !copy.is_simple())
            .map(|(name, copy)| Stmt::assign(format!("other.{name}"), copy));
        let start = Stmt::assign("other", Py::atom("copy.copy(self)"));
        [start].into_iter().chain(deep).chain([Stmt::Leave("return other".to_owned())]).collect()
    }

    fn copy_constructor(&self, class: usize) -> Option<usize> {
        let takes_own = |id: &usize| matches!(self.functions[*id].signature.parameters[..], [(Type::Class(own), super::model::Passing::Constant)] if own == class);
        self.classes[class].constructors.iter().copied().find(takes_own)
    }

    /// Makes an object. Python has one `__init__`, so further constructors are methods that return `self`.
    pub(super) fn constructor_call(&self, constructor: usize, arguments: Vec<Py>) -> Py {
        let function = &self.functions[constructor];
        let class = function.class.map_or("", |class| &self.classes[class].name);
        match &*function.python_name {
            "__init__" => Py::call(class, arguments),
            method => Py::call(&format!("object.__new__({class}).{method}"), arguments),
        }
    }

    /// Sets the base and the fields at the start of a constructor.
    pub(super) fn initialize_members(&mut self, class: usize, constructor: Node<'a>) -> Result<()> {
        let mut given = Vec::new();
        for initializer in
            child_of_kind(constructor, "field_initializer_list").map(children).unwrap_or_default()
        {
            let parts = children(initializer);
            given.push((parts[0], parts[parts.len() - 1]));
        }
        let is_field =
            |this: &Self, name: Node| matches!(this.member(class, this.text(name)), Some(Entry::Field(..)));
        let other = given.iter().find(|(name, _)| !is_field(self, *name)).copied();
        let is_delegating = other.is_some_and(|(name, _)| {
            self.text(name) == self.functions[self.classes[class].constructors[0]].name
        });
        if let Some(base) = if is_delegating { Some(class) } else { self.classes[class].base } {
            let arguments = other.map(|(_, list)| children(list)).unwrap_or_default();
            if self.is_aggregate(base) {
                let values = self.aggregate_fields(base, &arguments, constructor)?;
                let names = self.all_fields(base).into_iter().map(|(name, ..)| format!("self.{name}"));
                names.zip(values).for_each(|(name, value)| self.emit(Stmt::assign(name, value)));
            } else {
                let (chosen, arguments) = self.choose_constructor(base, &arguments, constructor)?;
                let owner = if is_delegating {
                    self.classes[class].name.clone()
                } else {
                    self.classes[base].name.clone()
                };
                let method = format!("{owner}.{}", self.functions[chosen].python_name);
                self.emit(Stmt::Line(
                    Py::call(&method, [Py::atom("self")].into_iter().chain(arguments)).text,
                ));
            }
        }
        for (name, python_name, ty, default) in
            self.classes[class].fields.clone().into_iter().filter(|_| !is_delegating)
        {
            let value = match given.iter().find(|(own, _)| self.text(*own) == name) {
                Some((_, list)) => self.initial_value(&ty, Some(*list), constructor)?,
                None => self.default_member(class, &ty, default, constructor)?,
            };
            self.emit(Stmt::assign(format!("self.{python_name}"), value.py));
        }
        Ok(())
    }

    /// A field's own initializer, which sees the class and no local.
    pub(super) fn default_member(
        &mut self,
        class: usize,
        ty: &Type,
        value: Option<Node<'a>>,
        at: Node<'a>,
    ) -> Result<Value> {
        let outer = (std::mem::take(&mut self.frame.scopes), self.frame.class.replace(class));
        let value = self.initial_value(ty, value, at);
        (self.frame.scopes, self.frame.class) = outer;
        value
    }
}

pub fn template_argument<'a>(argument: Type) -> Entry<'a> {
    match argument {
        Type::Constant(text) if text.contains(' ') => {
            Entry::Variable(Value::new(Py::atom(format!("({text})")), Type::INT))
        }
        Type::Constant(text) => Entry::Variable(Value::new(Py::atom(text), Type::INT)),
        ty => Entry::Type(ty),
    }
}
