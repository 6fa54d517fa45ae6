//! Declares functions, and writes them and lambdas as Python functions.

use std::rc::Rc;

use super::classes::template_argument;
use super::declarators::Declared;
use super::model::{
    Entry, Function, Item, Passing, Place, Result, Scope, Signature, Type, Value, fail, is_output,
};
use super::syntax::{child_of_kind, children, field, items, path, unsupported};
use super::tree::Node;
use super::{Body, Frame, Reader};
use crate::python::{Prec, Py, Stmt};

/// Each operator's word, and the stem of its special method if Python has one that means the same.
const OPERATORS: [(&str, &str, &str); 15] = [
    ("+", "add", "add"),
    ("-", "subtract", "sub"),
    ("*", "multiply", "mul"),
    ("/", "divide", "truediv"),
    ("%", "remainder", "mod"),
    ("<", "is_less", "lt"),
    (">", "is_greater", "gt"),
    ("<=", "is_at_most", "le"),
    (">=", "is_at_least", "ge"),
    ("==", "is_equal", "eq"),
    ("!=", "is_unequal", "ne"),
    ("()", "call", "call"),
    ("[]", "item", "getitem"),
    ("<<", "write", ""),
    ("^", "exclusive_or", "xor"),
];

impl<'a> Reader<'a> {
    pub(super) fn declare_function(
        &mut self,
        node: Node<'a>,
        declarator: Node<'a>,
        generics: &[&'a str],
    ) -> Result<()> {
        let mut name = declarator;
        while name.kind().ends_with("_declarator") {
            name = name
                .child_by_field_name("declarator")
                .or_else(|| children(name).pop())
                .map_or_else(|| unsupported(node), Ok)?;
        }
        let path = path(name)?;
        let is_friend = node.parent().is_some_and(|parent| parent.kind() == "friend_declaration");
        let class = match path.scope.and_then(|scope| self.lookup(self.text(scope))) {
            Some(Entry::Type(Type::Class(class))) => Some(*class),
            _ if path.scope.is_some_and(|scope| scope.kind() == "template_type") => {
                return fail(
                    name,
                    "a member of a template is translated only inside its class",
                    "move it there",
                );
            }
            _ => self.frame.class.filter(|_| !is_friend),
        };
        let is_defaulted = child_of_kind(node, "default_method_clause").is_some();
        let takes_nothing = self.text(declarator).contains("()");
        if path.name.kind() == "destructor_name" {
            return self.check_destructor(node);
        } else if child_of_kind(node, "delete_method_clause").is_some() || is_defaulted && !takes_nothing {
            return Ok(());
        } else if path.name.kind() == "operator_cast" || self.text(path.name).replace(' ', "") == "operator="
        {
            return fail(name, "this operator is not translated", "make it a method with a name");
        }
        let placeholders =
            generics.iter().map(|name| (*name, Entry::Type(Type::Generic((*name).to_owned()))));
        let function = Function {
            name: self.text(path.name),
            node: Some(node),
            class,
            generics: generics.to_vec(),
            ..Function::default()
        };
        let mut function = self.with_signature(function, declarator, placeholders.collect())?;
        function.defaults.resize(function.signature.parameters.len(), None);
        self.add_function(function, name)
    }

    /// Python frees memory by itself, and runs nothing at the end of a scope.
    fn check_destructor(&self, node: Node) -> Result<()> {
        let statements = node.child_by_field_name("body").map(children).unwrap_or_default();
        match statements.into_iter().find(|statement| !self.text(*statement).starts_with("delete")) {
            Some(statement) => fail(
                statement,
                "a destructor that does more than `delete` is not translated",
                "call a method instead",
            ),
            None => Ok(()),
        }
    }

    fn with_signature(
        &mut self,
        mut function: Function<'a>,
        declarator: Node<'a>,
        scope: Scope<'a>,
    ) -> Result<Function<'a>> {
        let Some(node) = function.node else { return Ok(function) };
        let class = function.class.or(self.frame.class);
        let outer =
            std::mem::replace(&mut self.frame, Frame { class, scopes: vec![scope], ..Frame::default() });
        let base = node.child_by_field_name("type").map(|ty| self.type_of(ty)).transpose();
        let parts = base.and_then(|base| {
            function.is_constructor = base.is_none();
            let declared = self.declarator(Some(declarator), base.unwrap_or(Type::Void))?;
            let list = declared.function.map_or_else(|| unsupported(node), Ok)?;
            Ok((self.parameters(list, node.child_by_field_name("body"))?, declared, list))
        });
        self.frame = outer;
        let (parameters, declared, list) = parts?;
        function.defaults = parameters.iter().map(|(declared, _)| declared.value).collect();
        function.returns_reference =
            declared.is_reference && (declared.ty.is_mutable() || !self.has_word(node, "const"));
        function.signature =
            Signature { parameters: parameters.into_iter().map(|(_, it)| it).collect(), result: declared.ty };
        function.is_const = self.has_word(list, "const");
        function.is_static = self.has_word(node, "static");
        function.is_virtual = self.has_word(node, "virtual");
        Ok(function)
    }

    pub(super) fn overloads(&self, class: Option<usize>, name: &str) -> Vec<usize> {
        self.overloads.get(&(class, name.replace(' ', ""))).cloned().unwrap_or_default()
    }

    fn add_function(&mut self, mut function: Function<'a>, at: Node<'a>) -> Result<()> {
        let pointed = |(ty, passing): &(Type, Passing)| match (ty, passing) {
            (_, Passing::Address) => Type::Pointer(Rc::new(ty.clone())),
            (Type::Handle(class), _) => Type::Pointer(class.clone()),
            _ => ty.clone(),
        };
        let types =
            |function: &Function| function.signature.parameters.iter().map(pointed).collect::<Vec<_>>();
        let has_body = |function: &Function| {
            function.node.is_some_and(|node| node.child_by_field_name("body").is_some())
        };
        let mut overloads = self.overloads(function.class, function.name);
        if let Some(&id) = overloads.iter().find(|&&id| types(&self.functions[id]) == types(&function)) {
            let earlier = self.functions[id].clone();
            if earlier.is_const == function.is_const && has_body(&earlier) && has_body(&function) {
                return fail(
                    at,
                    format!("`{}` is defined twice, or in two namespaces", function.name),
                    "rename one",
                );
            }
            // Of a method and its `const` twin, the one that can also store serves for both.
            if if earlier.is_const == function.is_const { has_body(&function) } else { earlier.is_const } {
                let (node, signature) = (function.node, function.signature);
                let (returns_reference, is_const) = (function.returns_reference, function.is_const);
                self.functions[id] = Function { node, signature, returns_reference, is_const, ..earlier };
            }
            return Ok(());
        }
        let mut bases = std::iter::successors(function.class, |&class| self.classes[class].base).skip(1);
        let overridden = bases.find_map(|base| {
            let inherited =
                self.overloads(Some(base), function.name).into_iter().map(|id| &self.functions[id]);
            inherited.into_iter().find(|other| other.is_virtual && types(other) == types(&function))
        });
        function.is_virtual |= overridden.is_some();
        function.python_name = match overridden {
            Some(overridden) => overridden.python_name.clone(),
            None if function.generics.is_empty() => self.function_name(&function),
            None => String::new(),
        };
        let id = self.functions.len();
        overloads.push(id);
        self.overloads.insert((function.class, function.name.replace(' ', "")), overloads.clone());
        match function.class.map(|class| &mut self.classes[class]) {
            Some(class) if function.is_constructor => class.constructors.push(id),
            Some(class) => _ = class.members.insert(function.name, Entry::Functions(overloads)),
            None => _ = self.globals.insert(function.name, Entry::Functions(overloads)),
        }
        function
            .class
            .map_or(&mut self.items, |class| &mut self.classes[class].items)
            .push(Item::Function(id));
        self.functions.push(function);
        Ok(())
    }

    fn function_name(&mut self, function: &Function) -> String {
        let symbol = function
            .name
            .strip_prefix("operator")
            .map(str::trim)
            .filter(|it| !it.starts_with(char::is_alphanumeric));
        let operands = function.signature.parameters.len() + usize::from(function.class.is_some());
        let find = |symbol| OPERATORS.iter().find(|(own, ..)| *own == symbol);
        let (word, special) = match symbol {
            _ if function.is_constructor => ("construct".to_owned(), "init"),
            None => (function.name.to_owned(), ""),
            Some("-") if operands == 1 => ("negate".to_owned(), "neg"),
            Some(symbol) => match (
                find(symbol).filter(|_| operands > 1 || symbol == "()"),
                find(symbol.trim_end_matches('=')),
            ) {
                (Some((_, word, special)), _) => ((*word).to_owned(), *special),
                (_, Some((_, word, _))) => (format!("{word}_in_place"), ""),
                _ => ("operator".to_owned(), ""),
            },
        };
        let Some(class) = function.class else { return self.global_names.fresh(&word) };
        let name = format!("__{special}__");
        let is_rival = |other: &Function| {
            other.class.is_some_and(|it| it == class || special != "init" && self.is_derived_from(class, it))
        };
        let is_taken = || self.functions.iter().any(|other| other.python_name == name && is_rival(other));
        let has_outputs = function.signature.parameters.iter().any(is_output);
        if special.is_empty() || is_taken() || has_outputs {
            self.classes[class].names.fresh(&word)
        } else {
            name
        }
    }

    /// The instance of a function template for these arguments.
    pub(super) fn function_instance(
        &mut self,
        template: usize,
        arguments: Vec<Type>,
        at: Node<'a>,
    ) -> Result<usize> {
        let instance_of = Some((template, arguments));
        if let Some(id) = self.functions.iter().position(|function| function.instance_of == instance_of) {
            return Ok(id);
        }
        if self
            .functions
            .iter()
            .filter(|it| it.instance_of.as_ref().is_some_and(|it| it.0 == template))
            .count()
            == 50
        {
            return fail(at, "this template has too many instances", "make its parameter an ordinary one");
        }
        let function = Function {
            instance_of,
            generics: Vec::new(),
            is_started: false,
            ..self.functions[template].clone()
        };
        let declarator = field(function.node.unwrap_or(at), "declarator")?;
        let scope = self.template_scope(&function);
        let mut function = self.with_signature(function, declarator, scope)?;
        function.python_name = self.function_name(&function);
        self.frame.names.reserve(&function.python_name);
        self.functions.push(function);
        Ok(self.functions.len() - 1)
    }

    fn template_scope(&self, function: &Function) -> Scope<'a> {
        let Some((template, arguments)) = &function.instance_of else { return Scope::default() };
        self.functions[*template]
            .generics
            .iter()
            .copied()
            .zip(arguments.iter().cloned().map(template_argument))
            .collect()
    }

    pub(super) fn write_function(&mut self, id: usize) {
        if std::mem::replace(&mut self.functions[id].is_started, true)
            || !self.functions[id].generics.is_empty()
        {
            return;
        }
        let function = self.functions[id].clone();
        let has_setter = function.returns_reference
            && !function.signature.result.is_mutable()
            && function.signature.result != Type::Auto;
        for is_setter in [false, true].into_iter().take(1 + usize::from(has_setter)) {
            let scopes = vec![self.template_scope(&function)];
            // A friend that is defined in a class sees the class's types.
            let class = function.class.or_else(|| {
                let mut classes = function
                    .signature
                    .parameters
                    .iter()
                    .filter_map(|it| if let Type::Class(class) = it.0 { Some(class) } else { None });
                classes.next().filter(|_| {
                    function
                        .node
                        .and_then(|it| it.parent())
                        .is_some_and(|it| it.kind() == "friend_declaration")
                })
            });
            let frame = Frame { class, scopes, names: self.global_names.for_function(), ..Frame::default() };
            let outer = std::mem::replace(&mut self.frame, frame);
            let result = self.function(id, &function, is_setter);
            self.frame = outer;
            let python = self.note(result);
            self.functions[id].python.extend(python);
        }
    }

    fn function(&mut self, id: usize, function: &Function<'a>, is_setter: bool) -> Result<Stmt> {
        let node = function.node.expect("every function is declared somewhere");
        let declarator =
            node.child_by_field_name("declarator").filter(|_| node.kind() == "function_definition");
        let list = self.declarator(declarator, Type::Void)?.function;
        let declared = list
            .map(|list| self.parameters(list, None))
            .transpose()?
            .into_iter()
            .flatten()
            .map(|(declared, _)| declared);
        self.frame.body = Body {
            level: 1,
            key: node.start_byte(),
            start: node.start_byte(),
            result: function.signature.result.clone(),
            returns_reference: function.returns_reference,
            returns_self: function.is_constructor && function.python_name != "__init__",
            is_main: function.name == "main" && function.class.is_none(),
            ..Body::default()
        };
        let mut parameters = self.receive(&declared.collect::<Vec<_>>(), &function.signature);
        if is_setter {
            let stored = Value::new(self.fresh("value"), function.signature.result.clone());
            parameters.push(format!("{}: {}", stored.py, self.hint(&stored.ty)));
            self.frame.body.stored = Some(stored);
        }
        if let Some(class) = function.class.filter(|_| function.is_constructor) {
            self.initialize_members(class, node)?;
        }
        let body = match node.child_by_field_name("body") {
            Some(body) => self.function_body(body)?,
            None if function.is_constructor => self.function_body(node)?,
            None => vec![Stmt::Leave(format!(
                "raise NotImplementedError({})",
                Py::string(&format!("{} has no definition", function.name))
            ))],
        };
        let signature = Signature { result: self.frame.body.result.clone(), ..function.signature.clone() };
        let result = match function.class {
            _ if is_setter => "None".to_owned(),
            Some(class) if self.frame.body.returns_self => self.classes[class].name.clone(),
            _ => self.result_hint(&signature),
        };
        self.functions[id].signature = signature;
        let is_static = function.class.is_some() && function.is_static;
        parameters.splice(0..0, function.class.filter(|_| !is_static).map(|_| "self".to_owned()));
        let name = if is_setter { setter_name(&function.python_name) } else { function.python_name.clone() };
        let decorator = if is_static { "@staticmethod\n" } else { "" };
        Ok(Stmt::Suite(format!("{decorator}def {name}({}) -> {result}", parameters.join(", ")), body))
    }

    /// Declares the parameters, and copies those that are passed by value.
    fn receive(&mut self, declared: &[Declared<'a>], signature: &Signature) -> Vec<String> {
        let receive = |(index, parameter): (usize, &(Type, Passing))| {
            let (ty, passing) = parameter;
            let name = declared.get(index).and_then(|declared| declared.name);
            let mut variable = match name {
                Some(name) => self.new_variable(name, ty.clone()),
                None => Value::new(self.fresh("unused"), ty.clone()),
            };
            if *passing != Passing::Value && ty.is_mutable() {
                variable.place = Some(Place::Shared);
            } else if *passing == Passing::Value {
                let copy = self.owned(variable.clone()).py;
                self.frame
                    .pending
                    .extend((copy.text != variable.py.text).then(|| Stmt::assign(&variable.py, copy)));
            }
            self.frame.body.outputs.extend(is_output(parameter).then(|| variable.py.clone()));
            let text = format!("{}: {}", variable.py, self.hint(ty));
            let entry = if *passing == Passing::Address {
                Entry::Address(variable)
            } else {
                Entry::Variable(variable)
            };
            name.into_iter().for_each(|name| self.define(self.text(name), entry.clone()));
            text
        };
        signature.parameters.iter().enumerate().map(receive).collect()
    }

    fn function_body(&mut self, node: Node<'a>) -> Result<Vec<Stmt>> {
        match node.kind() {
            "compound_statement" => self.statements(&items(node)),
            "try_statement" => self.statement(node)?,
            // A constructor that is `= default`.
            _ if child_of_kind(node, "default_method_clause").is_some() => {}
            _ => return fail(node, "this constructor has no plain body", "define it among the sources"),
        }
        if self.frame.body.result == Type::Auto {
            self.frame.body.result = Type::Void;
        }
        if Stmt::falls_through(&self.frame.pending)
            && (self.frame.body.result == Type::Void || self.frame.body.is_main)
        {
            self.leave(self.frame.body.is_main.then(|| Py::int(0)));
        }
        let body = std::mem::take(&mut self.frame.pending);
        let body = self.structured(body, node)?;
        Ok(self.frame.body.rebound.drain(..).map(Stmt::Line).chain(body).collect())
    }

    /// A lambda as a nested function, or as Python's `lambda` if it is one expression and has no name.
    /// `given` holds the types of its `auto` parameters.
    pub(super) fn lambda(&mut self, node: Node<'a>, name: Option<&str>, given: &[Type]) -> Result<Value> {
        let declared = self.declarator(node.child_by_field_name("declarator"), Type::Auto)?;
        let parameters =
            declared.function.map(|list| self.parameters(list, None)).transpose()?.unwrap_or_default();
        let (declared_parameters, mut parameters): (Vec<_>, Vec<_>) = parameters.into_iter().unzip();
        for (index, (ty, _)) in parameters.iter_mut().enumerate().filter(|(_, (ty, _))| *ty == Type::Auto) {
            *ty = given.get(index).cloned().map_or_else(
                || fail(node, "the type of an `auto` parameter is not known here", "write it out"),
                Ok,
            )?;
        }
        let mut signature = Signature { parameters, result: declared.ty };
        let own_name = name.map(|name| self.fresh(name));
        self.frame.scopes.push(Scope::default());
        let captures = self.captures(node);
        let body = Body {
            level: self.frame.body.level + 1,
            key: self.frame.body.key,
            start: node.start_byte(),
            result: signature.result.clone(),
            ..Body::default()
        };
        let outer = (
            std::mem::replace(&mut self.frame.body, body),
            self.frame.names.clone(),
            std::mem::take(&mut self.frame.retired),
        );
        let style = std::mem::take(&mut self.frame.style);
        let (written, _) = self.apart(|this| {
            let parameters = this.receive(&declared_parameters, &signature);
            Ok((parameters, captures?, this.function_body(field(node, "body")?)?))
        });
        self.frame.scopes.pop();
        signature.result = self.frame.body.result.clone();
        (self.frame.body, self.frame.names, self.frame.retired, self.frame.style) =
            (outer.0, outer.1, outer.2, style);
        let (parameters, captures, body): (Vec<String>, Vec<String>, _) = written?;

        let py = match (&body[..], own_name) {
            ([Stmt::Leave(only)], None) if only.starts_with("return ") => {
                let names = parameters
                    .iter()
                    .filter_map(|it| it.split(':').next())
                    .chain(captures.iter().map(String::as_str));
                let heading = format!("lambda {}", names.collect::<Vec<_>>().join(", "));
                Py::new(format!("{}: {}", heading.trim_end(), &only["return ".len()..]), Prec::Conditional)
            }
            (_, name) => {
                let name = name.unwrap_or_else(|| self.fresh("function"));
                let parameters = [parameters, captures].concat().join(", ");
                self.emit(Stmt::Suite(
                    format!("def {name}({parameters}) -> {}", self.result_hint(&signature)),
                    body,
                ));
                name
            }
        };
        Ok(Value::new(py, Type::Function(Rc::new(signature))))
    }

    /// What a lambda captures by value becomes a parameter's default, which Python computes at once.
    fn captures(&mut self, node: Node<'a>) -> Result<Vec<String>> {
        let list = self.text(field(node, "captures")?);
        let list: Vec<_> =
            list[1..list.len() - 1].split(',').map(|capture| capture.replace(' ', "")).collect();
        if list.iter().any(|it| it.len() > 1 && it.contains('='))
            || node.child_by_field_name("declarator").is_some_and(|it| self.has_word(it, "mutable"))
        {
            return fail(node, "a lambda with state of its own is not translated", "make it a struct");
        }
        let names = field(node, "body")?.subtree().filter(|it| it.kind() == "identifier");
        let mut names: Vec<_> = names.map(|it| self.text(it)).collect();
        names.sort_unstable();
        names.dedup();
        let mut defaults = Vec::new();
        for name in names {
            let is_copied =
                list.iter().any(|it| it == name) || list[0] == "=" && !list.contains(&format!("&{name}"));
            let local = self.frame.scopes.iter().rev().find_map(|scope| scope.get(name));
            if let (true, Some(Entry::Variable(variable))) =
                (is_copied && self.frame.body.level > 0, local.cloned())
            {
                let own = if variable.py.text == name { variable.py.clone() } else { self.fresh(name) };
                defaults.push(format!("{own}={}", self.owned(variable.clone()).py));
                self.define(name, Entry::Variable(Value::new(own, variable.ty).at(Place::Shared)));
            }
        }
        Ok(defaults)
    }
}

/// The method that stores where another one returns a reference to.
pub fn setter_name(getter: &str) -> String {
    match getter {
        "__getitem__" => "__setitem__".to_owned(),
        "__call__" => "set".to_owned(),
        _ => format!("set_{getter}"),
    }
}
