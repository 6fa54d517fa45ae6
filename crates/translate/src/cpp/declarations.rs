//! The top level of the sources, and the declarations of variables.

use super::Reader;
use super::declarators::Declared;
use super::model::{Entry, Item, Place, Result, Type, Value, fail};
use super::syntax::{children, field, fields, items, unsupported};
use super::tree::Node;
use crate::python::{Py, Stmt};

impl<'a> Reader<'a> {
    /// The module's statements, and the call of `main` if there is one.
    pub(super) fn translation_unit(&mut self, root: Node<'a>) -> (Vec<Stmt>, Option<String>) {
        self.top_level(&items(root));
        // Writing a function may make instances of templates.
        let mut next = 0;
        while next < self.functions.len() {
            self.write_function(next);
            next += 1;
        }
        let items = std::mem::take(&mut self.items);
        let body = items.into_iter().flat_map(|item| self.item(item)).collect();
        let main = self.functions.iter().find(|function| function.name == "main" && function.class.is_none());
        let call = |arguments| {
            format!("sys.exit(main({}))", if arguments == 0 { "" } else { "len(sys.argv), sys.argv" })
        };
        (body, main.map(|main| call(main.signature.parameters.len())))
    }

    pub(super) fn item(&mut self, item: Item) -> Vec<Stmt> {
        match item {
            Item::Statements(statements) => statements,
            Item::Function(id) => {
                let functions = self.functions.iter_mut().enumerate();
                let own = functions.filter(|(own, function)| {
                    *own == id || function.instance_of.as_ref().is_some_and(|it| it.0 == id)
                });
                own.flat_map(|(_, function)| std::mem::take(&mut function.python)).collect()
            }
            Item::Classes(start) => {
                let own: Vec<_> =
                    (0..self.classes.len()).filter(|&class| self.classes[class].origin.0 == start).collect();
                own.into_iter().map(|class| self.class_statement(class)).collect()
            }
        }
    }

    fn top_level(&mut self, nodes: &[Node<'a>]) {
        for (index, &node) in nodes.iter().enumerate() {
            let comments = self.comments_at(nodes, index);
            let is_simple = node.kind() == "declaration";
            let comments = comments.into_iter().map(|it| match it {
                Stmt::Remark(text) if !is_simple => Stmt::Comment(text),
                other => other,
            });
            self.items.push(Item::Statements(comments.collect()));
            let result = self.top_level_item(node, &[]);
            self.note(result);
            self.items.push(Item::Statements(std::mem::take(&mut self.frame.pending)));
        }
    }

    fn top_level_item(&mut self, node: Node<'a>, generics: &[&'a str]) -> Result<()> {
        match node.kind() {
            "function_definition" => self.declare_function(node, field(node, "declarator")?, generics),
            "template_declaration" => {
                if let Some((name, lambda)) = self.elementwise_lambda(node) {
                    self.define(name, Entry::Elementwise(lambda));
                    return Ok(());
                }
                let (generics, inner) = self.template(node)?;
                self.top_level_item(inner, &generics)
            }
            "struct_specifier" | "class_specifier" if !generics.is_empty() => {
                self.items.push(Item::Classes(node.start_byte()));
                self.globals
                    .insert(self.text(field(node, "name")?), Entry::ClassTemplate(generics.to_vec(), node));
                Ok(())
            }
            "declaration" if !generics.is_empty() => {
                self.declare_function(node, field(node, "declarator")?, generics)
            }
            _ if !generics.is_empty() => unsupported(node),
            "namespace_definition" | "linkage_specification" => {
                let body = field(node, "body")?;
                self.top_level(&if body.kind() == "declaration_list" { items(body) } else { vec![body] });
                Ok(())
            }
            "preproc_ifdef" => {
                let taken = self.conditional_items(node);
                self.top_level(&taken);
                Ok(())
            }
            "expression_statement" if children(node).is_empty() => Ok(()),
            _ => self.declaration(node),
        }
    }

    /// The names of a template's parameters, and what it declares.
    pub(super) fn template(&self, node: Node<'a>) -> Result<(Vec<&'a str>, Node<'a>)> {
        let name = |parameter: Node<'a>| match parameter.kind() {
            "type_parameter_declaration" => super::syntax::first_child(parameter),
            "parameter_declaration" => field(parameter, "declarator"),
            _ => unsupported(parameter),
        };
        let names =
            children(field(node, "parameters")?).into_iter().map(|it| name(it).map(|it| self.text(it)));
        match (names.collect::<Result<Vec<_>>>()?, children(node).pop()) {
            (names, Some(inner)) if !names.is_empty() => Ok((names, inner)),
            _ => fail(node, "a specialization is not translated", "overload the function instead"),
        }
    }

    /// What an `#ifdef` or `#ifndef` lets through.
    pub(super) fn conditional_items(&self, node: Node<'a>) -> Vec<Node<'a>> {
        let mut inner = items(node);
        let name = self.text(inner.remove(0));
        let otherwise = inner.pop_if(|last| Some(*last) == node.child_by_field_name("alternative"));
        let is_defined = self.globals.contains_key(name) || ["__cplusplus", "M_PI"].contains(&name);
        match otherwise {
            _ if is_defined == self.text(node).starts_with("#ifdef") => inner,
            Some(otherwise) if otherwise.kind() == "preproc_else" => items(otherwise),
            other => other.into_iter().collect(),
        }
    }

    /// What may be declared at the top level, in a class or in a block.
    pub(super) fn declaration(&mut self, node: Node<'a>) -> Result<()> {
        match node.kind() {
            "comment" | "preproc_include" | "using_declaration" | "static_assert_declaration" => Ok(()),
            "preproc_def" if node.child_by_field_name("value").is_none() => {
                self.globals.insert(self.text(field(node, "name")?), Entry::Type(Type::Void));
                Ok(())
            }
            "preproc_call" if self.text(node).starts_with("#pragma") => {
                let words = self.text(node)["#pragma".len()..].replace("\\\n", " ");
                let words: Vec<_> = words.split_whitespace().collect();
                if let Some(&("omp" | "acc")) = words.first() {
                    self.emit(Stmt::directive(&words.join(" ")));
                }
                Ok(())
            }
            "alias_declaration" => {
                let ty = self.type_of(field(node, "type")?);
                self.define(
                    self.text(field(node, "name")?),
                    Entry::Type(ty.as_ref().cloned().unwrap_or_default()),
                );
                ty.map(drop)
            }
            "type_definition" => {
                let base = self.type_of(field(node, "type")?)?;
                let declared = self.declarator(node.child_by_field_name("declarator"), base)?;
                declared
                    .name
                    .into_iter()
                    .for_each(|name| self.define(self.text(name), Entry::Type(declared.ty.clone())));
                Ok(())
            }
            "struct_specifier" | "class_specifier" if node.child_by_field_name("body").is_none() => {
                self.class_named(node).map(drop)
            }
            "struct_specifier" | "class_specifier" | "enum_specifier" => self.type_of(node).map(drop),
            "declaration" => {
                let base = self.type_of(field(node, "type")?);
                let base = self.note(base).unwrap_or_default();
                for declarator in fields(node, "declarator") {
                    let mut declared = self.declarator(Some(declarator), base.clone())?;
                    declared.value = declared.value.or(node.child_by_field_name("value"));
                    match declared.function {
                        Some(_) => self.declare_function(node, declarator, &[])?,
                        None => self.variable(node, declared)?,
                    }
                }
                Ok(())
            }
            _ => unsupported(node),
        }
    }

    pub(super) fn variable(&mut self, declaration: Node<'a>, declared: Declared<'a>) -> Result<()> {
        let Some(name) = declared.name else { return unsupported(declaration) };
        let is_static = self.frame.body.level > 0 && self.has_word(declaration, "static");
        let is_const = self.has_word(declaration, "const") || self.has_word(declaration, "constexpr");
        let result = match (self.has_word(declaration, "extern"), is_static && !is_const) {
            (true, _) if declared.value.is_none() => Ok(()),
            (_, true) => self.static_variable(name, &declared),
            _ => self.initialize(name, &declared, is_const),
        };
        if result.is_err() {
            let names =
                if name.kind() == "structured_binding_declarator" { children(name) } else { vec![name] };
            names.into_iter().for_each(|name| {
                self.define(self.text(name), Entry::Variable(Value::new(Py::atom("_"), Type::Unknown)))
            });
        }
        result
    }

    /// It is set on import, which is sound as long as its first value needs nothing of the function's.
    fn static_variable(&mut self, name: Node<'a>, declared: &Declared<'a>) -> Result<()> {
        let frame = std::mem::take(&mut self.frame);
        let hides = |it: Node| {
            frame.scopes.iter().any(|scope| matches!(scope.get(self.text(it)), Some(Entry::Variable(_))))
        };
        let uses_local = declared.value.into_iter().flat_map(Node::subtree).any(hides);
        self.frame.scopes.push(Default::default());
        let result = match uses_local {
            true => fail(name, "a `static` that starts from a local is not translated", "make it a global"),
            false => self.initialize(name, declared, false),
        };
        let mut own = std::mem::replace(&mut self.frame, frame);
        self.items.push(Item::Statements(own.pending));
        if let Some(Entry::Variable(variable)) = own.scopes[0].remove(self.text(name)) {
            self.frame.names.reserve(&variable.py.text);
            self.define(self.text(name), Entry::Variable(variable));
        }
        result
    }

    fn initialize(&mut self, name: Node<'a>, declared: &Declared<'a>, is_const: bool) -> Result<()> {
        if declared.ty == Type::Unknown {
            return fail(name, "", "");
        }
        if self.frame.scopes.is_empty()
            && matches!(self.globals.get(self.text(name)), Some(Entry::Variable(_)))
        {
            return fail(
                name,
                format!("`{}` is declared twice, or in two namespaces", self.text(name)),
                "rename one",
            );
        }
        let is_binding = name.kind() == "structured_binding_declarator";
        if let Some(value) = declared.value.filter(|_| declared.is_reference || is_binding) {
            let may_be_alias = declared.is_reference
                && self
                    .apart(|this| this.expr_for(value, &declared.ty))
                    .0
                    .is_ok_and(|it| !it.ty.is_mutable());
            self.frame.is_aliased = may_be_alias;
            let value = self.expr_for(value, &declared.ty);
            self.frame.is_aliased = false;
            return self.bind(name, value?, &declared.ty, declared.is_reference, is_const);
        }
        // A lambda that is held in a `std::function` may call itself.
        if let (Type::Function(_), Some("lambda_expression")) =
            (&declared.ty, declared.value.map(|value| value.kind()))
        {
            let variable = self.new_variable(name, declared.ty.clone());
            let value = self.initial_value(&declared.ty, declared.value, name)?;
            self.emit(Stmt::assign(variable.py, value.py));
            return Ok(());
        }
        let value = match declared.value.filter(|value| value.kind() == "lambda_expression") {
            Some(lambda) => self.lambda(lambda, Some(self.text(name)), &[])?,
            None => self.initial_value(&declared.ty, declared.value, name)?,
        };
        if declared.value.is_some_and(|value| value.kind() == "lambda_expression") {
            self.define(self.text(name), Entry::Variable(value.at(Place::Variable(self.frame.body.level))));
            return Ok(());
        }
        let mut variable = self.new_variable(name, value.ty.clone());
        if !self.facts.changed.contains(&name.start_byte()) && value.is_natural {
            variable.is_natural = true;
            self.define(self.text(name), Entry::Variable(variable.clone()));
        }
        let is_empty = ["[]", "{}", "set()", "None"].contains(&&*value.py.text);
        let hint = if is_empty { format!(": {}", self.hint(&value.ty)) } else { String::new() };
        self.emit(Stmt::assign(format!("{}{hint}", variable.py), value.py));
        Ok(())
    }

    /// Declares a reference to a value, a copy of it, or a structured binding of its parts.
    pub(super) fn bind(
        &mut self,
        name: Node<'a>,
        value: Value,
        ty: &Type,
        is_reference: bool,
        is_const: bool,
    ) -> Result<()> {
        let value = if *ty == Type::Auto || *ty == value.ty { value } else { self.convert(value, ty, name)? };
        if name.kind() == "structured_binding_declarator" {
            let mut whole = if is_reference { value } else { self.owned(value) };
            if !whole.py.is_simple() && (whole.place.is_none() || is_const) {
                whole.py = self.hold("parts", whole.py.clone());
            }
            for (index, name) in children(name).into_iter().enumerate() {
                let part = self.nth_part(&whole, index, name)?;
                self.bind(name, part, &Type::Auto, is_reference, is_const)?;
            }
        } else if is_reference && !value.ty.is_mutable() && value.place.is_some() {
            // Python has no reference to a number, so the name stands for the place.
            self.define(self.text(name), Entry::Variable(value));
        } else if is_reference && value.place.is_some() {
            self.facts.referred_to.insert(self.hint(&value.ty));
            let variable =
                Value { origin: value.origin, ..self.new_variable(name, value.ty).at(Place::Shared) };
            self.emit(Stmt::assign(&variable.py, value.py));
            self.define(self.text(name), Entry::Variable(variable));
        } else {
            let value = self.owned(value);
            let variable = self.new_variable(name, value.ty);
            self.emit(Stmt::assign(variable.py, value.py));
        }
        Ok(())
    }

    pub(super) fn new_variable(&mut self, name: Node<'a>, ty: Type) -> Value {
        let text = self.text(name);
        let py = match self.frame.retired.remove(text) {
            Some((py, earlier)) if self.hint(&earlier) == self.hint(&ty) => py,
            _ => self.fresh(text),
        };
        let variable = Value {
            origin: Some(name.start_byte()),
            ..Value::new(py, ty).at(Place::Variable(self.frame.body.level))
        };
        self.define(text, Entry::Variable(variable.clone()));
        variable
    }

    /// An enumeration is a set of integer constants.
    pub(super) fn enumeration(&mut self, node: Node<'a>) -> Result<Type> {
        let name = node.child_by_field_name("name").map(|name| self.text(name));
        let is_scoped = self.has_word(node, "class") || self.has_word(node, "struct");
        let mut next = Value::new(Py::int(0), Type::INT).sum();
        for item in node.child_by_field_name("body").map(children).unwrap_or_default() {
            if let Some(value) = item.child_by_field_name("value") {
                let value = self.expr(value)?;
                next = self.convert(value, &Type::INT, item)?.sum();
            }
            let own = self.text(field(item, "name")?);
            if matches!(self.lookup(own), Some(Entry::Variable(_))) {
                return fail(item, format!("`{own}` is declared twice"), "rename one");
            }
            let py = self
                .fresh(&name.filter(|_| is_scoped).map_or(own.to_owned(), |name| format!("{name}_{own}")));
            self.emit(Stmt::assign(&py, next.py()));
            self.define(own, Entry::Variable(Value::new(py, Type::INT)));
            next = next + 1;
        }
        name.into_iter().for_each(|name| self.define(name, Entry::Type(Type::INT)));
        Ok(Type::INT)
    }
}
